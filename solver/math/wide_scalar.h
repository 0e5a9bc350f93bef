// The primitives of wide.h at width 1.
#ifndef SINEW_WIDE_SCALAR_H
#define SINEW_WIDE_SCALAR_H

INLINE unsigned lane_bits(wmask mask) { return (unsigned)mask & 1U; }
INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) { return mask ? a : b; }
INLINE wfloat wide_min(wfloat a, wfloat b) { return a < b ? a : b; }
INLINE wfloat wide_max(wfloat a, wfloat b) { return a > b ? a : b; }
INLINE wfloat root(wfloat value) { return sqrtf(value); }

// Reads four floats for each lane, `offset` bytes past its address, at any alignment.
INLINE quad gather(const void *const at[WIDTH], size_t offset) {
    quad result;
    memcpy(&result, (const char *)at[0] + offset, sizeof result);
    return result;
}

INLINE void scatter(void *const at[WIDTH], size_t offset, quad value) {
    memcpy((char *)at[0] + offset, &value, sizeof value);
}

#endif
