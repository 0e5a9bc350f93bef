// Each bone's turn away from its animated rotation, with the twist that it carries along.
#ifndef SINEW_KERNEL_FRAMES_H
#define SINEW_KERNEL_FRAMES_H

#include "solver/kernel/lanes.h"

// How fast a bone's twist eases back to the animated one, per second.
#define UNTWIST_RATE 6.0f

INLINE wfloat untwist_share(wfloat seconds) {
    wfloat amount = UNTWIST_RATE * seconds;
    return amount / (1.0f + amount);
}

// The bone's own X and Z, carried by the shortest arc from the nearer of +Y and -Y to its
// direction.
static void find_axes(row *own) {
    vec3 pole = pick3(less(own->axis.y, -1e-4f), negate(UNIT_Y), UNIT_Y);
    quad carry = quad_unit(arc(pole, own->axis, WIDE(1.0f)));
    own->axis_x = rotate(carry, UNIT_X);
    own->axis_z = rotate(carry, UNIT_Z);
}

// The frame that the bone has if only its parent is simulated.
INLINE mat3 rest_frame_at(const row *own, mat3 parent, float left) {
    quad posed = left > 0 ? quad_blend(own->pose.rotation, own->posed_before, WIDE(left))
                          : own->pose.rotation;
    return product(parent, turn_matrix(posed));
}

// Swings the last turn on to `chord`, by the shortest arc from where it pointed. Untwisting follows
// the slope of the turn's size, which fades where the bone opposes its animated direction and
// twist has no meaning.
INLINE quad aim(const row *own, mat3 rest_frame, vec3 chord, wfloat untwist) {
    vec3 wanted = unapply(rest_frame, chord);
    quad turn = compose(arc(rotate(own->turn, own->axis), wanted, norm(wanted)), own->turn);
    wfloat twist = dot(own->axis, turn.v) * turn.w / quad_dot(turn, turn);
    return quad_unit(compose(turn, (quad){times(own->axis, -untwist * twist), WIDE(1.0f)}));
}

INLINE mat3 parent_frame_at(const pack *vector, float left) {
    return rewind_matrix(vector->strands.parent_now, vector->parent_before, WIDE(left));
}

// The frame that the next row hangs from, if this one's is `turned`.
INLINE mat3 frame_after(const pack *vector, const row *own, mat3 parent, mat3 turned) {
    mat3 beyond = frame_beyond(&vector->strands, &own->pose, turned);
    return vector->strands.needs & NEEDS_PIECES ? pick_matrix(own->ends_bone, beyond, parent)
                                                : beyond;
}

// The same for the row's own turn. Also finds the side of a box.
INLINE mat3 next_frame(const pack *vector, row *own, mat3 parent, mat3 rest_frame) {
    mat3 turned = product(rest_frame, turn_matrix(own->turn));
    if (any(vector->box))
        own->volume.side = unit(across(apply(turned, own->axis_x), unit(own->edge)));
    return frame_after(vector, own, parent, turned);
}

// From the head of the row's bone to the row's far end.
INLINE vec3 extend_chord(const pack *vector, const row *own, vec3 chord, vec3 edge) {
    return vector->strands.needs & NEEDS_PIECES ? add(only3(~own->starts_bone, chord), edge) : edge;
}

#endif
