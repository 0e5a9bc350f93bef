// x, y, z and a spare, handled at once whatever the width of the kernels.
#ifndef SINEW_MATH_FLOAT4_H
#define SINEW_MATH_FLOAT4_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef float float4 __attribute__((vector_size(16), aligned(4)));
typedef int32_t int4 __attribute__((vector_size(16), aligned(4)));

static inline float min_float(float a, float b) { return a < b ? a : b; }
static inline float max_float(float a, float b) { return a > b ? a : b; }

static inline float4 load_float4(const float *at) { return (float4){at[0], at[1], at[2], 0}; }
static inline float4 splat_float4(float value) { return (float4){value, value, value, 0}; }

static inline float4 pick_float4(int4 mask, float4 a, float4 b) {
    return (float4)((mask & (int4)a) | (~mask & (int4)b));
}

// With the spare cleared.
static inline float4 xyz(float4 a) { return (float4)((int4)a & (int4){-1, -1, -1, 0}); }

// Quicker than load_float4, where a fourth float may be read.
static inline float4 load_xyz(const void *at) {
    float4 value;
    memcpy(&value, at, sizeof value);
    return xyz(value);
}

// A field of three floats, and the one that follows it.
#define FOUR_FLOATS(owner, field) ((char *)(owner) + offsetof(__typeof__(*(owner)), field))

static inline void store_xyzw(void *at, float4 value, float w) {
    value = (float4)((int4)xyz(value) | (int4)(float4){0, 0, 0, w});
    memcpy(at, &value, sizeof value);
}

static inline float4 abs_float4(float4 a) { return (float4)((int4)a & 0x7fffffff); }

// A frame is three columns, then the origin.
static inline float4 along_frame(const float4 frame[3], float4 way) {
    return frame[0] * way[0] + frame[1] * way[1] + frame[2] * way[2];
}

static inline float4 in_frame(const float4 frame[4], float4 at) {
    return frame[0] * at[0] + frame[1] * at[1] + (frame[2] * at[2] + frame[3]);
}

#ifdef __SSE2__
static inline float4 min_float4(float4 a, float4 b) { return _mm_min_ps(a, b); }
static inline float4 max_float4(float4 a, float4 b) { return _mm_max_ps(a, b); }
static inline float4 root_float4(float4 a) { return _mm_sqrt_ps(a); }
static inline bool all_of_three(int4 mask) { return (_mm_movemask_ps((__m128)mask) & 7) == 7; }
#else
static inline float4 min_float4(float4 a, float4 b) { return pick_float4(a < b, a, b); }
static inline float4 max_float4(float4 a, float4 b) { return pick_float4(a > b, a, b); }
static inline float4 root_float4(float4 a) {
    for (int i = 0; i < 4; i++) a[i] = __builtin_sqrtf(a[i]);
    return a;
}
static inline bool all_of_three(int4 mask) { return mask[0] & mask[1] & mask[2]; }
#endif

static inline float dot_float4(float4 a, float4 b) {
    float4 products = a * b;
    return products[0] + products[1] + products[2];
}

static inline float square_float4(float4 a) { return dot_float4(a, a); }
static inline float norm_float4(float4 a) { return __builtin_sqrtf(square_float4(a)); }

static inline float4 cross_float4(float4 a, float4 b) {
    float4 turned = a * (float4){b[1], b[2], b[0], b[3]} - (float4){a[1], a[2], a[0], a[3]} * b;
    return (float4){turned[1], turned[2], turned[0], turned[3]};
}

#endif
