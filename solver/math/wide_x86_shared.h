// The primitives that SSE2, AVX2 and AVX-512 spell alike, but for the prefix X86.
#ifndef SINEW_MATH_WIDE_X86_SHARED_H
#define SINEW_MATH_WIDE_X86_SHARED_H

INLINE wfloat wide_min(wfloat a, wfloat b) { return X86(min_ps)(a, b); }
INLINE wfloat wide_max(wfloat a, wfloat b) { return X86(max_ps)(a, b); }
INLINE wfloat root(wfloat value) { return X86(sqrt_ps)(value); }

INLINE quad transpose(wfloat a, wfloat b, wfloat c, wfloat d) {
    wfloat ab_low = X86(unpacklo_ps)(a, b), ab_high = X86(unpackhi_ps)(a, b);
    wfloat cd_low = X86(unpacklo_ps)(c, d), cd_high = X86(unpackhi_ps)(c, d);
    return (quad){{X86(shuffle_ps)(ab_low, cd_low, 0x44), X86(shuffle_ps)(ab_low, cd_low, 0xEE),
                   X86(shuffle_ps)(ab_high, cd_high, 0x44)},
                  X86(shuffle_ps)(ab_high, cd_high, 0xEE)};
}

#endif
