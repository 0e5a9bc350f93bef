// Trigonometry in doubles, from arithmetic and square roots alone. Those round alike on every
// platform, and libm's functions do not. Each result is within about 1e-15 of the true value.
#ifndef SINEW_TRIGONOMETRY_H
#define SINEW_TRIGONOMETRY_H

#include <math.h>

#define HALF_TURN 3.14159265358979323846
#define FULL_TURN (2 * HALF_TURN)

// The sine of `radians` plus a number of quarter turns, for magnitudes up to a million.
static inline double shifted_sine(double radians, int quarter_turns) {
    // Cody and Waite's reduction: the high part of pi/2 is short, so its multiples are exact.
    const double high = 0x1.921fb544p0, low = 0x1.0b4611a626331p-34;
    double quarters = rint(radians / (HALF_TURN / 2));
    if (!(fabs(quarters) < 1e9)) return NAN;
    double x = radians - quarters * high - quarters * low;
    unsigned quadrant = (unsigned)((int)quarters + quarter_turns) & 3U;
    double sum = 1; // Taylor's series, by Horner's rule
    for (int power = quadrant & 1U ? 18 : 19; power > 1; power -= 2)
        sum = 1 - sum * x * x / (power * (power - 1));
    if (!(quadrant & 1U)) sum *= x;
    return quadrant & 2U ? -sum : sum;
}

static inline double portable_sin(double radians) { return shifted_sine(radians, 0); }
static inline double portable_cos(double radians) { return shifted_sine(radians, 1); }

static inline double portable_atan2(double y, double x) {
    double rise = fabs(y), run = fabs(x);
    double t = rise > run ? run / rise : rise == 0 ? 0 : rise / run;
    // Halving the angle twice brings it where the series converges fast.
    for (int i = 0; i < 2; i++) t /= 1 + sqrt(1 + t * t);
    double sum = 0;
    for (int power = 23; power > 0; power -= 2) sum = 1.0 / power - sum * t * t;
    double angle = 4 * t * sum;
    if (rise > run) angle = HALF_TURN / 2 - angle;
    return copysign(signbit(x) ? HALF_TURN - angle : angle, y);
}

// A cosine beyond -1 or 1 counts as that.
static inline double portable_acos(double cosine) {
    return portable_atan2(sqrt(fmax((1 - cosine) * (1 + cosine), 0)), cosine);
}

#endif
