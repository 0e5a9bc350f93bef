// The primitives of wide.h for SSE2 (width 4) and AVX2 (width 8).
#ifndef SINEW_WIDE_X86_H
#define SINEW_WIDE_X86_H

#if WIDTH == 8
#include <immintrin.h>
#define X86(operation) _mm256_##operation
#else
#include <emmintrin.h>
#define X86(operation) _mm_##operation
#endif

INLINE unsigned lane_bits(wmask mask) { return (unsigned)X86(movemask_ps)((wfloat)mask); }

// These two are defined as compare and select, for NaN and signed zero too.
INLINE wfloat wide_min(wfloat a, wfloat b) { return X86(min_ps)(a, b); }
INLINE wfloat wide_max(wfloat a, wfloat b) { return X86(max_ps)(a, b); }
INLINE wfloat root(wfloat value) { return X86(sqrt_ps)(value); }

INLINE __m128 load_four(const void *at, size_t offset) {
    __m128 result;
    memcpy(&result, (const char *)at + offset, sizeof result);
    return result;
}

INLINE void store_four(void *at, size_t offset, __m128 value) {
    memcpy((char *)at + offset, &value, sizeof value);
}

#if WIDTH == 8
INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) {
    return _mm256_blendv_ps(b, a, (wfloat)mask);
}

INLINE wfloat load_row(const void *const at[WIDTH], int row, size_t offset) {
    return _mm256_set_m128(load_four(at[row + 4], offset), load_four(at[row], offset));
}

INLINE void store_row(void *const at[WIDTH], int row, size_t offset, wfloat value) {
    store_four(at[row], offset, _mm256_castps256_ps128(value));
    store_four(at[row + 4], offset, _mm256_extractf128_ps(value, 1));
}
#else
INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) {
    return (wfloat)((mask & (wmask)a) | (~mask & (wmask)b));
}

INLINE wfloat load_row(const void *const at[WIDTH], int row, size_t offset) {
    return load_four(at[row], offset);
}

INLINE void store_row(void *const at[WIDTH], int row, size_t offset, wfloat value) {
    store_four(at[row], offset, value);
}
#endif

INLINE quad transpose(wfloat a, wfloat b, wfloat c, wfloat d) {
    wfloat ab_low = X86(unpacklo_ps)(a, b), ab_high = X86(unpackhi_ps)(a, b);
    wfloat cd_low = X86(unpacklo_ps)(c, d), cd_high = X86(unpackhi_ps)(c, d);
    return (quad){{X86(shuffle_ps)(ab_low, cd_low, 0x44), X86(shuffle_ps)(ab_low, cd_low, 0xEE),
                   X86(shuffle_ps)(ab_high, cd_high, 0x44)},
                  X86(shuffle_ps)(ab_high, cd_high, 0xEE)};
}

INLINE quad gather(const void *const at[WIDTH], size_t offset) {
    return transpose(load_row(at, 0, offset), load_row(at, 1, offset), load_row(at, 2, offset),
                     load_row(at, 3, offset));
}

INLINE void scatter(void *const at[WIDTH], size_t offset, quad value) {
    quad rows = transpose(value.v.x, value.v.y, value.v.z, value.w);
    store_row(at, 0, offset, rows.v.x);
    store_row(at, 1, offset, rows.v.y);
    store_row(at, 2, offset, rows.v.z);
    store_row(at, 3, offset, rows.w);
}

#endif
