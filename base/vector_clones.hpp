// Compiles a function for AVX2 as well as portably; the processor picks one as the program loads.
#pragma once

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define NPUSIM_VECTOR_CLONES [[gnu::target_clones("avx2", "default")]]
// For integers alone: this target also fuses products of floats, which changes their rounding.
#define NPUSIM_WIDE_CLONES [[gnu::target_clones("arch=x86-64-v4", "avx2", "default")]]
#else
#define NPUSIM_WIDE_CLONES
#define NPUSIM_VECTOR_CLONES
#endif
