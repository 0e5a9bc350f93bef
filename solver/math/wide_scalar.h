// The primitives of wide.h at width 1. wide_vector.h says what each one does.
#ifndef SINEW_MATH_WIDE_SCALAR_H
#define SINEW_MATH_WIDE_SCALAR_H

INLINE wmask wide_less_than(wfloat a, wfloat b) { return -(wmask)(a < b); }
INLINE wmask wide_at_most(wfloat a, wfloat b) { return -(wmask)(a <= b); }
INLINE wmask wide_equal(wfloat a, wfloat b) { return -(wmask)(a == b); }
INLINE unsigned lane_bits(wmask mask) { return (unsigned)mask & 1U; }
INLINE wmask lanes_of(unsigned bits) { return -(wmask)(bits & 1U); }
INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) { return mask ? a : b; }
INLINE wfloat only(wmask mask, wfloat value) { return mask ? value : 0; }
INLINE wfloat wide_min(wfloat a, wfloat b) { return a < b ? a : b; }
INLINE wfloat wide_max(wfloat a, wfloat b) { return a > b ? a : b; }
INLINE wfloat root(wfloat value) { return sqrtf(value); }
INLINE float least_lane(wfloat value) { return value; }
INLINE wfloat absolute(wfloat value) { return fabsf(value); }

INLINE quad gather(const void *const at[WIDTH], size_t offset) {
    quad result;
    memcpy(&result, (const char *)at[0] + offset, sizeof result);
    return result;
}

INLINE void scatter(void *const at[WIDTH], size_t offset, quad value) {
    memcpy((char *)at[0] + offset, &value, sizeof value);
}

INLINE unsigned record_of(unsigned lane) { return lane; }

INLINE quad load_records(const float4 *at) {
    return (quad){{(*at)[0], (*at)[1], (*at)[2]}, (*at)[3]};
}

INLINE void store_records(float4 *at, quad value) {
    *at = (float4){value.v.x, value.v.y, value.v.z, value.w};
}

INLINE quad gather_records(const float4 *records, const uint32_t index[WIDTH]) {
    return load_records(records + index[0]);
}

#endif
