// The primitives of wide.h for NEON on 64-bit ARM.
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

INLINE quad transpose(const float32x4_t rows[4]) {
    float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
    float32x4x2_t low = vzipq_f32(even.val[0], odd.val[0]);
    float32x4x2_t high = vzipq_f32(even.val[1], odd.val[1]);
    return (quad){{(wfloat)low.val[0], (wfloat)low.val[1], (wfloat)high.val[0]},
                  (wfloat)high.val[1]};
}

INLINE quad gather(const void *const at[WIDTH], size_t offset) {
    float32x4_t rows[4];
    for (int lane = 0; lane < 4; lane++)
        memcpy(&rows[lane], (const char *)at[lane] + offset, sizeof *rows);
    return transpose(rows);
}

INLINE void scatter(void *const at[WIDTH], size_t offset, quad value) {
    quad turned = transpose((float32x4_t[]){(float32x4_t)value.v.x, (float32x4_t)value.v.y,
                                            (float32x4_t)value.v.z, (float32x4_t)value.w});
    const wfloat rows[4] = {turned.v.x, turned.v.y, turned.v.z, turned.w};
    for (int lane = 0; lane < 4; lane++)
        memcpy((char *)at[lane] + offset, &rows[lane], sizeof *rows);
}

#endif
