// A unit is the dialect's macros, the prelude, the text itself, and a table of its kernels. The table
// needs only their names, which a scan for __global__ finds; the compiler works out their parameters.

#include "source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char sim_prelude[];

static const char word_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

// A word, a string, or any other single character. Its length is 0 at the end of the text.
struct token {
    const char *start;
    int length;
};

struct kernel {
    struct token name, bound;
};

static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static struct token next_token(struct token previous) {
    const char *start = skip_blanks(previous.start + previous.length);
    size_t length = *start == '"' ? 1 + strcspn(start + 1, "\"\n") : strspn(start, word_characters);
    if (start[length] && (length == 0 || *start == '"')) length++;
    return (struct token){start, (int)length};
}

static bool is(struct token token, const char *text) {
    return (size_t)token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

// "(" first {"," other} ")". Leaves `token` on the closing parenthesis, and returns all of `first`.
static struct token first_argument(struct token *token) {
    struct token first = {token->start + 1, 0};
    for (int depth = 0; token->length; *token = next_token(*token)) {
        depth += is(*token, "(") - is(*token, ")");
        if (!first.length && (depth == 0 || (depth == 1 && is(*token, ","))))
            first.length = (int)(token->start - first.start);
        if (depth == 0) break;
    }
    return first;
}

// Advances to the next declaration of the form: ... "__global__" ... name "(". A template has no one
// address, so it is passed over.
static bool next_kernel(struct token *token, struct kernel *kernel) {
    bool global = false, generic = false;
    *kernel = (struct kernel){.bound = {"0", 1}};
    while ((*token = next_token(*token)).length) {
        if (is(*token, ";") || is(*token, "{") || is(*token, "}") || is(*token, "#")) {
            global = generic = false;
            kernel->bound = (struct token){"0", 1};
        } else if (is(*token, "(") && is(kernel->name, "__launch_bounds__")) {
            kernel->bound = first_argument(token);
        } else if (is(*token, "(") && is(kernel->name, "__attribute__")) {
            first_argument(token);
        } else if (is(*token, "(") && global && !generic) {
            return true;
        }
        global = global || is(*token, "__global__");
        generic = generic || is(*token, "template");
        kernel->name = *token;
    }
    return false;
}

static void write_dialect(FILE *out, const struct source *source) {
    if (source->vendor == HIP) {
        fputs("#define __HIP__ 1\n#define __HIPCC__ 1\n#define __HIPCC_RTC__ 1\n", out);
    } else {
        fputs("#define __CUDACC__ 1\n#define __CUDACC_RTC__ 1\n", out);
        fprintf(out, "#define __CUDA_ARCH__ %s0\n", strchr(source->architecture, '_') + 1);
    }
}

// The scan ignores #if, so a name may be undeclared. ::name then finds a stand-in by the using-directive.
static void write_table(FILE *out, const char *text) {
    struct kernel kernel;
    fputs("\n\n#line 1 \"table of kernels\"\nnamespace dew_sim_absent {\n", out);
    for (struct token token = {text, 0}; next_kernel(&token, &kernel);)
        fprintf(out, "extern char %.*s;\n", kernel.name.length, kernel.name.start);
    fputs("}\nusing namespace dew_sim_absent;\n"
          "#define DEW_SIM_ROW(name, bound) \\\n"
          "    {#name, dew_sim::entry<&::name>::run, dew_sim::entry<&::name>::parameters, bound},\n"
          "extern \"C\" __global__ const dew_sim_kernel dew_sim_kernels[] = {\n",
          out);
    for (struct token token = {text, 0}; next_kernel(&token, &kernel);)
        fprintf(out, "DEW_SIM_ROW(%.*s, (%.*s))\n", kernel.name.length, kernel.name.start, kernel.bound.length,
                kernel.bound.start);
    fputs("{}};\n", out);
}

char *source_expand(const struct source *source, size_t *size) {
    char *unit = NULL;
    FILE *out = open_memstream(&unit, size);
    if (!out) return NULL;
    write_dialect(out, source);
    fprintf(out, "#line 1 \"prelude\"\n%s#line 1 \"", sim_prelude);
    for (const char *at = source->name; *at; at++) fputc(strchr("\"\\\r\n", *at) ? '_' : *at, out);
    fprintf(out, "\"\n%s", source->text);
    write_table(out, source->text);

    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return unit;
    free(unit);
    return NULL;
}
