// The wide type: WIDTH floats, one to a lane. At width 1 it is a plain float, so scalar code shares
// all the maths that is built on it. Every operation rounds alike at every width.
#ifndef SINEW_WIDE_H
#define SINEW_WIDE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef WIDTH
#define WIDTH 1
#endif

#define INLINE static inline __attribute__((always_inline))

#if WIDTH == 1
typedef float wfloat;
typedef int32_t wmask; // all ones, or zero
#define LANE(wide_value, lane) ((&(wide_value))[(lane)&0])
#define AS_MASK(comparison) (-(wmask)(comparison))
#else
typedef float wfloat __attribute__((vector_size(4 * WIDTH)));
typedef int32_t wmask __attribute__((vector_size(4 * WIDTH)));
#define LANE(wide_value, lane) ((wide_value)[lane])
#define AS_MASK(comparison) (comparison)
#endif

typedef struct {
    wfloat x, y, z;
} vec3;

// A quaternion, or any four floats that lie together in memory.
typedef struct {
    vec3 v;
    wfloat w;
} quad;

// Accepts a float or a wfloat.
#define WIDE(value) ((value) - (wfloat){0})
#define NO_LANES ((wmask){0})
#define ALL_LANES (~NO_LANES)

#define less(a, b) AS_MASK(WIDE(a) < WIDE(b))
#define at_most(a, b) AS_MASK(WIDE(a) <= WIDE(b))
#define equal(a, b) AS_MASK(WIDE(a) == WIDE(b))
#define pick(mask, a, b) wide_pick(mask, WIDE(a), WIDE(b))
#define lesser(a, b) wide_min(WIDE(a), WIDE(b))
#define greater(a, b) wide_max(WIDE(a), WIDE(b))
#define clamp(value, low, high) lesser(greater(value, low), high)

// Each instruction set supplies: lane_bits, wide_pick, wide_min, wide_max, root, gather, scatter.
#if WIDTH == 1
#include "solver/math/wide_scalar.h"
#elif defined(__aarch64__)
#include "solver/math/wide_neon.h"
#else
#include "solver/math/wide_x86.h"
#endif

INLINE bool any(wmask mask) { return lane_bits(mask) != 0; }
INLINE wmask lanes_if(bool condition) { return condition ? ALL_LANES : NO_LANES; }

#if WIDTH == 1
INLINE wfloat only(wmask mask, wfloat value) { return mask ? value : 0; }
INLINE wfloat absolute(wfloat value) { return fabsf(value); }
#else
// `value` in the lanes of `mask`, and zero elsewhere, whatever was there.
INLINE wfloat only(wmask mask, wfloat value) { return (wfloat)(mask & (wmask)value); }
INLINE wfloat absolute(wfloat value) { return (wfloat)((wmask)value & 0x7fffffff); }
#endif

// For magnitudes below 2^22.
INLINE wfloat nearest_whole(wfloat value) { return (value + 12582912.0f) - 12582912.0f; }

// Denormals are slow, and the sign of a zero may depend on which branches the other lanes took.
INLINE wfloat snap(wfloat value, wfloat tiny) {
    return only(~at_most(absolute(value), tiny), value);
}

#define FOR_LANES(lane, mask)                                                  \
    for (unsigned lane##_rest = lane_bits(mask), lane = 0;                     \
         lane##_rest && ((lane) = (unsigned)__builtin_ctz(lane##_rest), true); \
         lane##_rest &= lane##_rest - 1)

#endif
