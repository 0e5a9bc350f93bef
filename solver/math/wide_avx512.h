// The primitives of wide_vector.h for AVX-512, whose masks are one bit a lane.
#ifndef SINEW_MATH_WIDE_AVX512_H
#define SINEW_MATH_WIDE_AVX512_H

#include <immintrin.h>

#define X86(operation) _mm512_##operation

INLINE wmask wide_less_than(wfloat a, wfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
INLINE wmask wide_at_most(wfloat a, wfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
INLINE wmask wide_equal(wfloat a, wfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
INLINE unsigned lane_bits(wmask mask) { return mask; }
INLINE wmask lanes_of(unsigned bits) { return (wmask)bits; }
INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) { return _mm512_mask_blend_ps(mask, b, a); }
INLINE wfloat only(wmask mask, wfloat value) { return _mm512_maskz_mov_ps(mask, value); }

INLINE wfloat join_parts(const float4 parts[PARTS]) {
    __m512 low = _mm512_insertf32x4(_mm512_castps128_ps512(parts[0]), parts[1], 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(low, parts[2], 2), parts[3], 3);
}

INLINE void split_parts(float4 parts[PARTS], wfloat value) {
    parts[0] = _mm512_castps512_ps128(value);
    parts[1] = _mm512_extractf32x4_ps(value, 1);
    parts[2] = _mm512_extractf32x4_ps(value, 2);
    parts[3] = _mm512_extractf32x4_ps(value, 3);
}

#include "solver/math/wide_x86_shared.h"

#endif
