// Picks the kernels for this machine.
#include "solver/step/kernel.h"

extern const kernel sinew_kernel_scalar, sinew_kernel_sse2, sinew_kernel_avx2, sinew_kernel_avx512,
    sinew_kernel_neon, sinew_kernel_wasm;

const char *sinew_simd_name(sinew_simd simd) {
    static const char *const names[] = {"auto", "scalar", "sse2", "avx2", "neon", "avx512", "wasm"};
    return (unsigned)simd < sizeof names / sizeof *names ? names[simd] : NULL;
}

const kernel *sinew_find_kernel(sinew_simd simd) {
    bool best = simd == SINEW_SIMD_AUTO;
#if defined(__x86_64__)
#ifndef SINEW_NARROW
    if ((best || simd == SINEW_SIMD_AVX512) && __builtin_cpu_supports("avx512f"))
        return &sinew_kernel_avx512;
    if ((best || simd == SINEW_SIMD_AVX2) && __builtin_cpu_supports("avx2"))
        return &sinew_kernel_avx2;
#endif
    if (best || simd == SINEW_SIMD_SSE2) return &sinew_kernel_sse2;
#elif defined(__aarch64__)
    if (best || simd == SINEW_SIMD_NEON) return &sinew_kernel_neon;
#elif defined(__wasm_simd128__)
    // A page has no use for a second kernel, which would double the module's size.
    return best || simd == SINEW_SIMD_WASM ? &sinew_kernel_wasm : NULL;
#endif
    return best || simd == SINEW_SIMD_SCALAR ? &sinew_kernel_scalar : NULL;
}
