/* Three changes are made, none of which adds a line: the includes that portable.hpp stands in for are dropped; a kernel
 * gets C linkage and a prefix; and after its body comes its companion. Macros' bodies are changed like any other text,
 * so the preprocessor is left to the vendor. */
#include "emit/portable.h"

#include <string.h>

extern const char embedded_portable[];

static const char bridged_headers[] =
    "cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h device_atomic_functions.h "
    "vector_types.h vector_functions.h hip/hip_runtime.h hip/hip_runtime_api.h hip/device_functions.h "
    "hip/hip_vector_types.h hip/math_functions.h math.h cmath float.h cfloat limits.h climits stddef.h cstddef stdint.h "
    "cstdint stdio.h cstdio stdlib.h cstdlib string.h cstring assert.h cassert";
static const char linkage[] = "static extern \"C\" inline __forceinline__";
static const char attributes[] = "__launch_bounds__ __attribute__";

typedef struct {
    Buffer *out;
    const char *copied; /* how far the text has been written */
    PortableKernels *kernels;
    LIST(CxxToken) aliases; /* macros that stand for __global__, perhaps among other specifiers */
    CxxToken macro;         /* whose body is being read; or empty */
    CxxToken first, before; /* the first of the specifiers just read, or empty; and what came before them */
    CxxFunction kernel;     /* whose body is being read */
} Writer;

static void copy_to(Writer *writer, const char *end) {
    if (end <= writer->copied) return;
    buffer_add(writer->out, writer->copied, (size_t)(end - writer->copied));
    writer->copied = end;
}

static void drop(Writer *writer, const char *start, const char *end) {
    copy_to(writer, start);
    for (; writer->copied < end; writer->copied++) buffer_put(writer->out, *writer->copied == '\n' ? "\n" : " ");
}

/* Gives the directive's last token; or for a macro, the last before its body. */
static CxxToken read_directive(Writer *writer, CxxToken hash) {
    CxxToken name = cxx_next_code(hash), operand = cxx_next_code(name), last = hash;
    if (cxx_is(name, "define") && operand.length) {
        writer->macro = operand;
        return *cxx_end(operand) == '(' ? cxx_closing(cxx_next(operand)) : operand;
    }
    while (cxx_next_code(last).length) last = cxx_next_code(last);
    if (!cxx_is(name, "include") || operand.kind != CXX_HEADER) return last;
    CxxToken header = {.start = operand.start + 1, .length = operand.length - 2};
    if (cxx_is(header, bridged_headers)) drop(writer, hash.start, cxx_end(last));
    return last;
}

static bool means_global(const Writer *writer, CxxToken token) {
    for (uint32_t i = 0; i < writer->aliases.count; i++) {
        CxxToken alias = writer->aliases.items[i];
        if (alias.length == token.length && !memcmp(alias.start, token.start, (size_t)token.length)) return true;
    }
    return cxx_is(token, "__global__");
}

static void drop_linkage(Writer *writer, CxxToken token, const char *end) {
    for (; token.length && (!end || token.start < end); token = cxx_next_code(token))
        if (cxx_is(token, linkage)) drop(writer, token.start, cxx_end(token));
}

/* Repeats some text on one line. */
static void repeat(Writer *writer, const char *start, const char *end) {
    for (CxxToken token = cxx_first_of(start, (size_t)(end - start)); token.length; token = cxx_next(token)) {
        if (token.start != start) buffer_put(writer->out, " ");
        buffer_add(writer->out, token.start, (size_t)token.length);
        start = cxx_end(token);
    }
}

static void write_signature(Writer *writer) {
    buffer_put(writer->out, " DEW_SIGNATURE(");
    repeat(writer, writer->kernel.name.start, cxx_end(writer->kernel.name));
    buffer_put(writer->out, ")");
}

static void write_kernel(Writer *writer) {
    const CxxFunction *kernel = &writer->kernel;
    copy_to(writer, writer->first.start);
    size_t head = buffer_size(writer->out);
    buffer_put(writer->out, "extern \"C\" ");
    drop_linkage(writer, writer->first, kernel->name.start);
    copy_to(writer, kernel->name.start);
    buffer_put(writer->out, "DEW_KERNEL(");
    copy_to(writer, cxx_end(kernel->name));
    buffer_put(writer->out, ")");
    if (kernel->last.length || !writer->macro.length || cxx_next_code(kernel->close).length) return;
    /* The macro is a kernel's head, and its body will follow. So it becomes a declaration, and then the head again. */
    copy_to(writer, cxx_end(kernel->close));
    size_t size = buffer_size(writer->out) - head;
    char *again = memory_copy(buffer_text(writer->out) + head, size + 1, writer->out->status);
    buffer_put(writer->out, ";");
    write_signature(writer);
    if (again) repeat(writer, again, again + size);
    free(again);
}

/* Gives the last token that it has dealt with. */
static CxxToken read_kernel(Writer *writer, CxxToken global) {
    Status *status = writer->out->status;
    PortableKernel kernel = {.is_template = cxx_is(writer->before, "> >> template")};
    if (!cxx_read_function(global, &kernel.function)) {
        if (writer->macro.length && LIST_PUSH(writer->aliases, writer->macro, status))
            drop_linkage(writer, writer->first, NULL);
        return global;
    }
    if (writer->kernels && !writer->macro.length && cxx_is(kernel.function.last, "}"))
        (void)LIST_PUSH(*writer->kernels, kernel, status);
    if (kernel.is_template) return global;
    writer->kernel = kernel.function;
    write_kernel(writer);
    return kernel.function.open;
}

static CxxToken read_token(Writer *writer, CxxToken token) {
    if (token.opens_line && (token.in_directive || writer->macro.length))
        writer->macro = writer->first = writer->before = (CxxToken){0};
    if (token.opens_line && token.in_directive) return read_directive(writer, token);
    bool global = means_global(writer, token), attribute = cxx_is(token, attributes);
    if (global || attribute || cxx_is(token, linkage) || cxx_is(token, "void")) {
        if (!writer->first.length) writer->first = token;
        if (attribute && cxx_is(cxx_next_code(token), "(")) return cxx_closing(cxx_next_code(token));
        if (!global) return token;
        token = read_kernel(writer, token);
    } else if (token.start == writer->kernel.last.start && cxx_is(token, "}")) {
        copy_to(writer, cxx_end(token));
        write_signature(writer);
    }
    writer->first.length = 0;
    return writer->before = token;
}

static void write_text(Writer *writer, const char *name, const char *text) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    writer->copied = strncmp(text, byte_order_mark, 3) ? text : text + 3;
    writer->macro = writer->first = writer->before = (CxxToken){0};
    buffer_format(writer->out, "#line 1 \"%s\"\n", name);
    for (CxxToken token = cxx_first(writer->copied); token.length;) token = cxx_next(read_token(writer, token));
    buffer_put(writer->out, writer->copied);
    buffer_put(writer->out, "\n\n");
}

void portable_write(Buffer *out, const char *included, const char *text, PortableKernels *kernels) {
    Writer writer = {out, .kernels = kernels};
    buffer_put(out, "#line 1 \"portability header\"\n");
    buffer_put(out, embedded_portable);
    write_text(&writer, "include", included);
    write_text(&writer, "module", text);
    free(writer.aliases.items);
}

void portable_spell_parameter(Buffer *out, const CxxFunction *function, size_t index, size_t count) {
    size_t size = buffer_size(out), commas = 0;
    CxxToken previous = function->open;
    int depth = 0;
    for (CxxToken token = cxx_next_code(previous); token.start < function->close.start;
         previous = token, token = cxx_next_code(token)) {
        depth += cxx_is(token, "( < {") - cxx_is(token, ") > }");
        if (cxx_is(token, ">>")) depth -= 2;
        if (!depth && cxx_is(token, ",")) {
            commas++;
        } else if (commas == index) {
            if (buffer_size(out) > size && cxx_end(previous) != token.start) buffer_put(out, " ");
            buffer_add(out, token.start, (size_t)token.length);
        }
    }
    if (commas + 1 != count) out->bytes.count = (uint32_t)size;
}
