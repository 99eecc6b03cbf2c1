// Plain macros serve for most of a GPU's language. Two things need a scan: each kernel gets a record after
// its body, for which the compiler works out the parameters; and an `extern __shared__` array becomes a
// reference to the launch's dynamic shared memory.

#include "source.h"
#include "base/cxx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char sim_prelude[];

// Blocks run one at a time, so one copy of a shared variable serves them all. `used` tells the optimiser
// that somebody else writes to it: the simulator does, with poison, and knows it by the tag in its symbol.
static const char keywords[] = "#define __global__ __attribute__((visibility(\"default\")))\n"
                               "#define __launch_bounds__(...)\n"
                               "#define __shared__ __attribute__((used, abi_tag(\"dew_sim_shared\"))) static\n";

struct writer {
    FILE *out;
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
    fprintf(out, "#line 1 \"prelude\"\n%s#line 1 \"", sim_prelude);
    for (const char *at = source->name; *at; at++) fputc(strchr("\"\\\r\n", *at) ? '_' : *at, out);
    fprintf(out, "\"\n%s\n", source->text);
    return finish(out, &unit);
}

// An include guard does not count, which spares dew's own kernels a run of the preprocessor.
bool source_has_macros(const struct source *source) {
    for (CxxToken token = cxx_first(source->text); token.length; token = cxx_next(token))
        if (token.in_directive && cxx_is(token, "define") && cxx_next_code(cxx_next(token)).length) return true;
    return false;
}

static void copy_to(struct writer *writer, const char *end) {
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

// Rewrites the declaration that starts at `token`, and returns its semicolon. One outside all functions may
// be in an extern "C" block, where it could have no tag.
static CxxToken translate_shared(struct writer *writer, CxxToken token, bool outside) {
    copy_to(writer, token.start);
    if (outside) fputs("extern \"C++\" { ", writer->out);
    bool dynamic = false, unbound = false;
    for (CxxToken at = token; at.length && !cxx_is(at, ";"); at = cxx_next_code(at)) dynamic |= cxx_is(at, "extern");
    for (; token.length; token = cxx_next_code(token)) {
        CxxToken next = cxx_next_code(token);
        if (cxx_is(token, dynamic ? "extern __shared__" : "static")) {
            drop(writer, token);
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
        if (cxx_is(token, ";")) break;
    }
    copy_to(writer, cxx_end(token));
    if (outside) fputs(" }", writer->out);
    return token;
}

static void translate(struct writer *writer) {
    CxxToken first = {0}, kernel_first = {0}; // of the current declaration, and of the kernel around it
    CxxToken previous = {0};
    CxxFunction kernel = {0};
    bool generic = false; // a template has no one address, so it gets no record
    int depth = 0;        // of braces, without those of namespaces and extern "C"
    for (CxxToken token = cxx_first(writer->copied); token.length; token = cxx_next(token)) {
        if (token.in_directive) continue;
        if (!first.length) first = token;
        generic |= cxx_is(token, "template");
        if (cxx_is(token, "__global__") && !generic && cxx_read_function(token, &kernel)) kernel_first = first;
        if (cxx_is(token, "__shared__") && first.start >= writer->copied)
            token = translate_shared(writer, first, !depth);
        if (token.start == kernel.last.start && kernel.name.length && cxx_is(token, "}")) {
            copy_to(writer, cxx_end(token));
            write_record(writer->out, kernel_first, kernel.name);
        }
        if (cxx_is(token, "{") && (depth || !(cxx_is(first, "namespace") || cxx_is(previous, "\"C\"")))) depth++;
        if (cxx_is(token, "}") && depth) depth--;
        if (cxx_is(token, "; { }")) first.length = 0, generic = false;
        previous = token;
    }
    fputs(writer->copied, writer->out);
}

char *source_translate(const char *joined, size_t *size) {
    char *unit = NULL;
    struct writer writer = {open_memstream(&unit, size), joined};
    if (!writer.out) return NULL;
    fputs(keywords, writer.out);
    translate(&writer);
    return finish(writer.out, &unit);
}
