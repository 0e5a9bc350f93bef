// The primitives of wide_vector.h for SSE2 (width 4) and AVX2 (width 8).
#ifndef SINEW_MATH_WIDE_X86_H
#define SINEW_MATH_WIDE_X86_H

#if WIDTH == 8
#include <immintrin.h>
#define X86(operation) _mm256_##operation

INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) {
    return _mm256_blendv_ps(b, a, (wfloat)mask);
}

INLINE wfloat join_parts(const float4 parts[PARTS]) { return _mm256_set_m128(parts[1], parts[0]); }

INLINE void split_parts(float4 parts[PARTS], wfloat value) {
    parts[0] = _mm256_castps256_ps128(value);
    parts[1] = _mm256_extractf128_ps(value, 1);
}
#else
#define X86(operation) _mm_##operation

INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) { return pick_float4(mask, a, b); }
INLINE wfloat join_parts(const float4 parts[PARTS]) { return parts[0]; }
INLINE void split_parts(float4 parts[PARTS], wfloat value) { parts[0] = value; }
#endif

INLINE unsigned lane_bits(wmask mask) { return (unsigned)X86(movemask_ps)((wfloat)mask); }

#include "solver/math/wide_x86_shared.h"

#endif
