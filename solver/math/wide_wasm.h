// The primitives of wide_vector.h for WebAssembly's SIMD.
#ifndef SINEW_MATH_WIDE_WASM_H
#define SINEW_MATH_WIDE_WASM_H

#include <wasm_simd128.h>

INLINE unsigned lane_bits(wmask mask) { return wasm_i32x4_bitmask((v128_t)mask); }
INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) { return pick_float4(mask, a, b); }
INLINE wfloat wide_min(wfloat a, wfloat b) { return (wfloat)wasm_f32x4_pmin((v128_t)b, (v128_t)a); }
INLINE wfloat wide_max(wfloat a, wfloat b) { return (wfloat)wasm_f32x4_pmax((v128_t)b, (v128_t)a); }
INLINE wfloat root(wfloat value) { return (wfloat)wasm_f32x4_sqrt((v128_t)value); }
INLINE wfloat join_parts(const float4 parts[PARTS]) { return parts[0]; }
INLINE void split_parts(float4 parts[PARTS], wfloat value) { parts[0] = value; }

INLINE quad transpose(wfloat a, wfloat b, wfloat c, wfloat d) {
    wfloat ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    wfloat ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    wfloat cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    wfloat cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    return (quad){{__builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5),
                   __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7),
                   __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5)},
                  __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7)};
}

#endif
