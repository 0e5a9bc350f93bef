// The primitives of wide_vector.h for NEON on 64-bit ARM.
#ifndef SINEW_WIDE_NEON_H
#define SINEW_WIDE_NEON_H

#include <arm_neon.h>

INLINE unsigned lane_bits(wmask mask) {
    return vaddvq_u32((uint32x4_t)(mask & (wmask){1, 2, 4, 8}));
}

INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) {
    return (wfloat)vbslq_f32((uint32x4_t)mask, (float32x4_t)a, (float32x4_t)b);
}

// Not vminq and vmaxq, which treat NaN and signed zero otherwise than x86 does.
INLINE wfloat wide_min(wfloat a, wfloat b) { return wide_pick(a < b, a, b); }
INLINE wfloat wide_max(wfloat a, wfloat b) { return wide_pick(a > b, a, b); }
INLINE wfloat root(wfloat value) { return (wfloat)vsqrtq_f32((float32x4_t)value); }

INLINE wfloat join_parts(const float4 parts[PARTS]) { return parts[0]; }
INLINE void split_parts(float4 parts[PARTS], wfloat value) { parts[0] = value; }

INLINE quad transpose(wfloat a, wfloat b, wfloat c, wfloat d) {
    float32x4x2_t even = vzipq_f32((float32x4_t)a, (float32x4_t)c);
    float32x4x2_t odd = vzipq_f32((float32x4_t)b, (float32x4_t)d);
    float32x4x2_t low = vzipq_f32(even.val[0], odd.val[0]);
    float32x4x2_t high = vzipq_f32(even.val[1], odd.val[1]);
    return (quad){{(wfloat)low.val[0], (wfloat)low.val[1], (wfloat)high.val[0]},
                  (wfloat)high.val[1]};
}

#endif
