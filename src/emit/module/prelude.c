/* Chooses the headers that stand before a text. Most kernels need few, and each takes time to compile. */
#include <string.h>

#include "base/bundle.h"
#include "emit/module/stages.h"

extern const char embedded_portable[], embedded_types[];

enum {
    NEEDS_STANDARD = 1,
    NEEDS_HALVES = 2,
    NEEDS_GROUPS = 4,
    NEEDS_HINTS = 8,
    HAS_WARP_CALLS = 16,
    HAS_ACTIVE_MASK = 32
};

static const char hints[] = "__ldca __ldcg __ldcs __ldlu __stcg __stcs __stwb __stwt __nanosleep __dp4a";

bool prelude_has_standard(CxxToken name) {
    for (CxxToken token = cxx_first(bundle_text(embedded_portable, "standard.hpp")); token.length;
         token = cxx_next(token))
        if (cxx_same(token, name)) return true;
    return false;
}

static bool contains(CxxToken word, const char *part) {
    return memmem(word.start, (size_t)word.length, part, strlen(part));
}

static unsigned needs_of(CxxToken word, bool owns_half) {
    if (cxx_is(word, "std")) return NEEDS_STANDARD;
    if (cxx_is(word, hints)) return NEEDS_HINTS;
    if (cxx_is(word, "cooperative_groups")) return NEEDS_GROUPS | HAS_WARP_CALLS;
    if (cxx_is(word, "coalesced_threads __activemask")) return HAS_WARP_CALLS | HAS_ACTIVE_MASK;
    if (cxx_is(word, "half half2")) return owns_half ? 0 : NEEDS_HALVES;
    if (cxx_is(word, "nv_bfloat16 nv_bfloat162")) return NEEDS_HALVES;
    if (word.length < 2 || memcmp(word.start, "__", 2) != 0) return 0;
    if (contains(word, "half") || contains(word, "bfloat16")) return NEEDS_HALVES;
    bool is_warp_call = contains(word, "__shfl") || contains(word, "_sync") || cxx_is(word, "__ballot __any __all");
    return is_warp_call || cxx_is(word, "__syncwarp") ? HAS_WARP_CALLS : 0;
}

static void write_header(Buffer *out, const char *name) {
    buffer_format(out, "#line 1 \"portability header %s\"\n", name);
    buffer_put(out, bundle_text(embedded_portable, name));
}

void portable_write_prelude(Portable *portable, bool owns_half) {
    Buffer *out = &portable->source;
    unsigned needs = 0;
    for (CxxToken token = cxx_first(buffer_text(&portable->sifted)); token.length; token = cxx_next(token))
        if (cxx_is_word(token)) needs |= needs_of(token, owns_half);

    write_header(out, "portable.hpp");
    write_header(out, "signature.hpp");
    if (needs & (HAS_WARP_CALLS | NEEDS_HALVES)) write_header(out, "warp.hpp");
    if (needs & NEEDS_HALVES) {
        buffer_format(out, "namespace dew_portable {\n%s}\n", bundle_text(embedded_types, "emit/half.hpp"));
        if (owns_half) buffer_put(out, "#define DEW_OWN_HALF\n");
        write_header(out, "halves.hpp");
    }
    if (needs & NEEDS_HINTS) write_header(out, "hints.hpp");
    if (needs & NEEDS_GROUPS) write_header(out, "groups.hpp");
    if (needs & NEEDS_STANDARD) write_header(out, "standard.hpp");

    /* By this name the simulator follows each lane's path, where no mask says which lanes take part in a call. */
    if (needs & HAS_WARP_CALLS)
        buffer_format(out, "#if defined(__HIP__) || %d\nenum { dew_lanes_in_step };\n#endif\n",
                      (needs & HAS_ACTIVE_MASK) != 0);
}
