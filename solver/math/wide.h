// The wide type: WIDTH floats, one to a lane. At width 1 it is a plain float, so scalar code shares
// all the maths that is built on it. Every operation rounds alike at every width.
#ifndef SINEW_WIDE_H
#define SINEW_WIDE_H

#include "solver/math/float4.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef WIDTH
#define WIDTH 1
#endif

#define INLINE static inline __attribute__((always_inline))

// For a large function with several callers. A page must download each copy.
#ifdef __wasm__
#define INLINE_NATIVELY static __attribute__((noinline, unused))
#else
#define INLINE_NATIVELY INLINE
#endif

// A mask is made by a comparison, and joined with &, |, ^ and ~.
#if WIDTH == 1
typedef float wfloat;
typedef int32_t wmask; // all ones, or zero
#define LANE(wide_value, lane) ((&(wide_value))[(lane)&0])
#else
typedef float wfloat __attribute__((vector_size(4 * WIDTH)));
#if WIDTH == 16 && defined(__AVX512F__)
typedef uint16_t wmask; // a bit a lane
#else
typedef int32_t wmask __attribute__((vector_size(4 * WIDTH)));
#endif
#define LANE(wide_value, lane) ((wide_value)[lane])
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
#define ALL_LANES ((wmask)~NO_LANES)

#define less(a, b) wide_less_than(WIDE(a), WIDE(b))
#define at_most(a, b) wide_at_most(WIDE(a), WIDE(b))
#define equal(a, b) wide_equal(WIDE(a), WIDE(b))
#define pick(mask, a, b) wide_pick(mask, WIDE(a), WIDE(b))
#define lesser(a, b) wide_min(WIDE(a), WIDE(b))
#define greater(a, b) wide_max(WIDE(a), WIDE(b))
#define clamp(value, low, high) lesser(greater(value, low), high)

#if WIDTH == 1
#include "solver/math/wide_scalar.h"
#else
#include "solver/math/wide_vector.h"
#endif

INLINE bool any(wmask mask) { return lane_bits(mask) != 0; }
INLINE bool has_lane(wmask mask, unsigned lane) { return lane_bits(mask) >> lane & 1U; }
INLINE unsigned first_lane(wmask mask) { return (unsigned)__builtin_ctz(lane_bits(mask)); }
INLINE wmask lanes_if(bool condition) { return condition ? ALL_LANES : NO_LANES; }
INLINE wmask first_lanes(unsigned count) { return lanes_of((1U << count) - 1); }

INLINE wfloat load_wide(const float *at) {
    wfloat value;
    memcpy(&value, at, sizeof value);
    return value;
}

INLINE void store_wide(float *at, wfloat value) { memcpy(at, &value, sizeof value); }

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
