// Trigonometry by polynomials, good to about 1e-6: libm's differs from one platform to the next.
#ifndef SINEW_ANGLE_H
#define SINEW_ANGLE_H

#include "solver/math/algebra.h"

#define RADIANS_PER_DEGREE (PI / 180)

// The sine of a number of whole turns.
INLINE wfloat sine_of_turns(wfloat turns) {
    wfloat part = turns - nearest_whole(turns);
    part = greater(lesser(part, 0.5f - part), -0.5f - part);
    wfloat x = part * (2 * PI), s = x * x;
    wfloat tail = 1.0f / 5040 - s * (1.0f / 362880 - s * (1.0f / 39916800));
    return x * (1.0f - s * (1.0f / 6 - s * (1.0f / 120 - s * tail)));
}

INLINE wfloat sine(wfloat radians) { return sine_of_turns(radians * (0.5f / PI)); }
INLINE wfloat cosine(wfloat radians) { return sine_of_turns(radians * (0.5f / PI) + 0.25f); }

// The angle, 0 to pi, of a point with `y` >= 0.
INLINE wfloat angle_of(wfloat y, wfloat x) {
    wfloat run = absolute(x), low = lesser(y, run), high = greater(y, run) + TINY;
    // Halving the angle brings it where the series converges fast.
    wfloat t = low / (high + root(low * low + high * high)), s = t * t;
    wfloat tail = 1.0f / 7 - s * (1.0f / 9 - s * (1.0f / 11 - s * (1.0f / 13)));
    wfloat angle = 2.0f * t * (1.0f - s * (1.0f / 3 - s * (1.0f / 5 - s * tail)));
    angle = pick(less(run, y), PI / 2 - angle, angle);
    return pick(less(x, 0.0f), PI - angle, angle);
}

// A share of a rotation, the short way round.
INLINE quad partial_turn(quad q, wfloat share) {
    q = signed_like(q, NO_TURN);
    wfloat half = angle_of(norm(q.v), q.w) * share;
    return (quad){with_length(q.v, sine(half)), cosine(half)};
}

// The rotation by an axis times its angle.
INLINE quad turn_by(vec3 swing) {
    wfloat half = 0.5f * norm(swing);
    return (quad){with_length(swing, sine(half)), cosine(half)};
}

// Undoes turn_by, the short way round.
INLINE vec3 swing_of(quad q) {
    q = signed_like(q, NO_TURN);
    return with_length(q.v, 2.0f * angle_of(norm(q.v), q.w));
}

// The axis of the shortest turn between two unit vectors, times its angle.
INLINE vec3 swing_between(vec3 from, vec3 to) {
    vec3 axis = cross(from, to);
    wfloat height = norm(axis), width = dot(from, to);
    wmask opposed = less(height, 1e-6f) & less(width, 0.0f);
    if (any(opposed)) axis = pick3(opposed, perpendicular(from), axis);
    return with_length(axis, angle_of(height, width));
}

// Undoes swing_between.
INLINE vec3 swung(vec3 from, vec3 swing) {
    wfloat angle = norm(swing);
    return add_times(with_length(cross(swing, from), sine(angle)), from, cosine(angle));
}

#endif
