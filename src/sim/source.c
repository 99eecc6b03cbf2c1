// Plain macros serve for most of a GPU's language. The rest needs a scan: each kernel gets a record after
// its body, for which the compiler works out the parameters; the names of shared variables are listed; and
// an `extern __shared__` array becomes a reference to the launch's dynamic shared memory.

#include "source.h"
#include "base/cxx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char sim_prelude[], sim_library[];

// Blocks run one at a time, so one copy of a shared variable serves them all. `used` tells the optimiser
// that somebody else writes to it: the simulator does, with poison.
static const char keywords[] = "#define __global__ __attribute__((visibility(\"default\")))\n"
                               "#define __launch_bounds__(...)\n"
                               "#define dew_sim_alignas(...) __attribute__((aligned(__VA_ARGS__)))\n"
                               "#define __shared__ __attribute__((used)) static\n";

struct writer {
    FILE *out, *shared_names;
    const char *copied; // how far the text has been written
};

static char *finish(FILE *out, char **text) {
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return *text;
    free(*text);
    return NULL;
}

char *source_join(const struct source *source, size_t *size) {
    char *unit = NULL;
    FILE *out = open_memstream(&unit, size);
    if (!out) return NULL;
    if (source->vendor == HIP) {
        fputs("#define __HIP__ 1\n#define __HIPCC__ 1\n#define __HIPCC_RTC__ 1\n#define __HIP_DEVICE_COMPILE__ 1\n",
              out);
    } else {
        fputs("#define __CUDACC__ 1\n#define __CUDACC_RTC__ 1\n", out);
        fprintf(out, "#define __CUDA_ARCH__ %s0\n", strchr(source->architecture, '_') + 1);
    }
    bool is_module = source_has_word(source->text, "dew_portable");
    fprintf(out, "#line 1 \"prelude\"\n%s%s#line 1 \"", sim_prelude, is_module ? sim_library : "");
    for (const char *at = source->name; *at; at++) fputc(strchr("\"\\\r\n", *at) ? '_' : *at, out);
    fprintf(out, "\"\n%s\n", source->text);
    return finish(out, &unit);
}

// An include guard does not count, which spares most of dew's own kernels a run of the preprocessor.
bool source_has_macros(const struct source *source) {
    for (CxxToken token = cxx_first(source->text); token.length; token = cxx_next(token))
        if (token.in_directive && cxx_is(token, "define") && cxx_next_code(cxx_next(token)).length) return true;
    return false;
}

bool source_has_word(const char *text, const char *words) {
    for (CxxToken token = cxx_first(text); token.length; token = cxx_next(token))
        if (cxx_is(token, words)) return true;
    return false;
}

static void copy_to(struct writer *writer, const char *end) {
    if (end < writer->copied) return; // a declaration without its semicolon has been taken too far
    fwrite(writer->copied, 1, end - writer->copied, writer->out);
    writer->copied = end;
}

static void drop(struct writer *writer, CxxToken token) {
    copy_to(writer, token.start);
    fprintf(writer->out, "%*s", token.length, "");
    writer->copied = cxx_end(token);
}

// The first argument of the __launch_bounds__ that stands between `token` and a kernel's name, or 0.
static void write_bound(FILE *out, CxxToken token, CxxToken name) {
    while (token.start < name.start && !cxx_is(token, "__launch_bounds__")) token = cxx_next_code(token);
    if (token.start >= name.start) fputc('0', out);
    token = cxx_next_code(cxx_next_code(token));
    for (int depth = 0; token.start < name.start && (depth || !cxx_is(token, ", )")); token = cxx_next_code(token)) {
        depth += cxx_is(token, "(") - cxx_is(token, ")");
        fprintf(out, "%.*s", token.length + (*cxx_end(token) == ' '), token.start);
    }
}

static void write_record(FILE *out, CxxToken first, CxxToken name) {
    fprintf(out, " extern \"C\" __global__ const dew_sim_kernel dew_sim_kernel_%.*s = ", name.length, name.start);
    fprintf(out, "dew_sim::entry<&%.*s>::record(\"%.*s\", (", name.length, name.start, name.length, name.start);
    write_bound(out, first, name);
    fputs("));", out);
}

// The token after the current one in a declaration, which passes over the body of a struct.
static CxxToken next_in_declaration(CxxToken token) {
    if (cxx_is(token, ";")) return (CxxToken){0};
    return cxx_next_code(cxx_is(token, "{") ? cxx_closing(token) : token);
}

// Rewrites the declaration that starts at `first`.
static void translate_shared(struct writer *writer, CxxToken first) {
    bool dynamic = false, unbound = false;
    for (CxxToken token = first; token.length; token = next_in_declaration(token)) dynamic |= cxx_is(token, "extern");
    for (CxxToken token = first; token.length; token = next_in_declaration(token)) {
        CxxToken next = cxx_next_code(token);
        if (cxx_is(token, dynamic ? "extern __shared__" : "static")) {
            drop(writer, token);
        } else if (cxx_is(token, "alignas") && token.start != first.start) {
            copy_to(writer, token.start);
            fputs("dew_sim_", writer->out); // since GCC takes the keyword only at the start
        } else if (!dynamic && cxx_is_word(token) && cxx_is(next, "[ , ; __align__ __attribute__")) {
            fprintf(writer->shared_names, "\"%d%.*s\", ", token.length, token.length, token.start);
        } else if (dynamic && cxx_is(next, "[") && cxx_is(cxx_next_code(next), "]")) {
            copy_to(writer, token.start);
            fprintf(writer->out, "(&%.*s)", token.length, token.start);
            writer->copied = cxx_end(token);
            unbound = true;
        } else if (unbound && cxx_is(token, ", ;")) {
            copy_to(writer, token.start);
            fputs(" = dew_sim::dynamic_shared()", writer->out);
            unbound = false;
        }
    }
}

static void translate(struct writer *writer) {
    CxxToken first = {0}, kernel_first = {0}; // of the current declaration, and of the kernel around it
    CxxFunction kernel = {0};
    bool generic = false; // a template has no one address, so it gets no record
    for (CxxToken token = cxx_first(writer->copied); token.length; token = cxx_next(token)) {
        if (token.in_directive) continue;
        if (!first.length) first = token;
        generic |= cxx_is(token, "template");
        CxxFunction found;
        if (cxx_is(token, "__global__") && !generic && cxx_read_function(token, &found)) {
            kernel = found;
            kernel_first = first;
        }
        if (cxx_is(token, "__shared__") && first.start >= writer->copied) translate_shared(writer, first);
        if (token.start == kernel.last.start && cxx_is(token, "}")) {
            copy_to(writer, cxx_end(token));
            write_record(writer->out, kernel_first, kernel.name);
        }
        if (cxx_is(token, "; { }")) {
            first.length = 0;
            generic = false;
        }
    }
    fputs(writer->copied, writer->out);
}

char *source_translate(const char *joined, size_t *size) {
    char *unit = NULL, *names = NULL;
    size_t names_size;
    struct writer writer = {open_memstream(&unit, size), open_memstream(&names, &names_size), joined};
    if (writer.out && writer.shared_names) {
        fputs(keywords, writer.out);
        translate(&writer);
    }
    names = writer.shared_names ? finish(writer.shared_names, &names) : NULL;
    if (writer.out && names)
        fprintf(writer.out, "\nextern \"C\" __global__ const char *const dew_sim_shared_names[] = {%s0};\n", names);
    unit = writer.out ? finish(writer.out, &unit) : NULL;
    if (!names) {
        free(unit);
        unit = NULL;
    }
    free(names);
    return unit;
}
