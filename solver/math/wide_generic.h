// The primitives of wide_vector.h on the compiler's own vectors. With them the tests run width 16
// on any machine.
#ifndef SINEW_MATH_WIDE_GENERIC_H
#define SINEW_MATH_WIDE_GENERIC_H

INLINE unsigned lane_bits(wmask mask) {
    unsigned bits = 0;
    for (int lane = 0; lane < WIDTH; lane++) bits |= (unsigned)(mask[lane] & 1) << lane;
    return bits;
}

INLINE wfloat wide_pick(wmask mask, wfloat a, wfloat b) {
    return (wfloat)((mask & (wmask)a) | (~mask & (wmask)b));
}

INLINE wfloat wide_min(wfloat a, wfloat b) { return wide_pick(a < b, a, b); }
INLINE wfloat wide_max(wfloat a, wfloat b) { return wide_pick(a > b, a, b); }

INLINE wfloat root(wfloat value) {
    for (int lane = 0; lane < WIDTH; lane++) value[lane] = sqrtf(value[lane]);
    return value;
}

INLINE wfloat join_parts(const float4 parts[PARTS]) {
    wfloat value;
    memcpy(&value, parts, sizeof value);
    return value;
}

INLINE void split_parts(float4 parts[PARTS], wfloat value) { memcpy(parts, &value, sizeof value); }

INLINE quad transpose(wfloat a, wfloat b, wfloat c, wfloat d) {
    const wfloat from[4] = {a, b, c, d};
    wfloat to[4];
    for (int row = 0; row < 4; row++)
        for (int lane = 0; lane < WIDTH; lane++) to[row][lane] = from[lane & 3][(lane & ~3) + row];
    return (quad){{to[0], to[1], to[2]}, to[3]};
}

#endif
