/* x86-64 with AVX2 or AVX-512, as native.c sees it. */
#include "device/cpu/native/x86/x86.h"

const NativeTarget x86_target = {
    .vector_bytes = x86_vector_bytes,
    .passes_through_longs = x86_passes_through_longs,
    .needs_calls = x86_needs_calls,
    .select = x86_select,
    .encode = x86_encode,
};
