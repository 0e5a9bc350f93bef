// Picks the kernels for this machine.
#include "solver/step/kernel.h"

extern const kernel sinew_kernel_scalar, sinew_kernel_sse2, sinew_kernel_avx2, sinew_kernel_neon;

const char *sinew_simd_name(sinew_simd simd) {
    static const char *const names[] = {"auto", "scalar", "sse2", "avx2", "neon"};
    return (unsigned)simd < sizeof names / sizeof *names ? names[simd] : NULL;
}

const kernel *sinew_find_kernel(sinew_simd simd) {
    bool best = simd == SINEW_SIMD_AUTO;
#if defined(__x86_64__)
    if ((best || simd == SINEW_SIMD_AVX2) && __builtin_cpu_supports("avx2"))
        return &sinew_kernel_avx2;
    if (best || simd == SINEW_SIMD_SSE2) return &sinew_kernel_sse2;
#elif defined(__aarch64__)
    if (best || simd == SINEW_SIMD_NEON) return &sinew_kernel_neon;
#endif
    return best || simd == SINEW_SIMD_SCALAR ? &sinew_kernel_scalar : NULL;
}
