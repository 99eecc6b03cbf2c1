/* Makes kernels that can be found. A plain one gets C linkage and a prefix, and after its body comes its companion. A
 * template becomes a device function, for the kernel of an instance to call. */
#include <string.h>

#include "emit/module/stages.h"

static const char linkage[] = "static extern \"C\" inline __inline__ __forceinline__";
static const char attributes[] = "__launch_bounds__ __attribute__";

/* What a macro stands for among a kernel's specifiers. */
enum { MEANS_GLOBAL = 1, MEANS_BOUNDS = 2, MEANS_VOID = 4 };

typedef struct {
    Portable *portable;
    Editor editor;
    Table macros;             /* with those flags as their values */
    CxxToken macro;           /* whose body is being read; or empty */
    CxxToken first;           /* of the specifiers just read, or empty */
    bool in_template;         /* the declaration that is being read has begun with `template` */
    CxxFunction kernel;       /* whose body is being read */
    const char *body_end;     /* of the latest braces that are no namespace's */
    const char *read_in_vain; /* how far a kernel has been looked for, which is not done twice */
    Nesting nesting;
} Writer;

static unsigned meaning_of(const Writer *writer, CxxToken token) {
    if (cxx_is(token, "__global__")) return MEANS_GLOBAL;
    if (cxx_is(token, "__launch_bounds__ __maxnreg__")) return MEANS_BOUNDS;
    return table_value(&writer->macros, token.start, (size_t)token.length);
}

static void note_meaning(Writer *writer, unsigned meaning) {
    CxxToken macro = writer->macro;
    uint32_t number = table_add(&writer->macros, macro.start, (size_t)macro.length, writer->editor.out->status);
    if (number != NOT_FOUND) writer->macros.entries.items[number].value = meaning;
}

/* Gives the directive's last token; or for a macro, the last before its body. */
static CxxToken read_directive(Writer *writer, CxxToken hash) {
    writer->macro = macro_defined_by(hash);
    if (!writer->macro.length) return last_of_directive(hash);
    writer->in_template = false;
    CxxToken head_end = macro_head_end(writer->macro);
    if (meaning_of(writer, cxx_next_code(head_end)) == MEANS_BOUNDS) note_meaning(writer, MEANS_BOUNDS);
    return head_end;
}

/* Plain kernels */

static void drop_linkage(Writer *writer, CxxToken token, const char *end) {
    for (; token.length && (!end || token.start < end); token = cxx_next_code(token))
        if (cxx_is(token, linkage)) editor_drop(&writer->editor, token);
}

static void write_signature(Writer *writer) {
    buffer_put(writer->editor.out, " DEW_SIGNATURE(");
    editor_repeat(&writer->editor, writer->kernel.name.start, cxx_end(writer->kernel.name));
    buffer_put(writer->editor.out, ")");
}

static void write_kernel(Writer *writer) {
    const CxxFunction *kernel = &writer->kernel;
    Editor *editor = &writer->editor;
    editor_copy_to(editor, writer->first.start);
    size_t head = buffer_size(editor->out);
    buffer_put(editor->out, "extern \"C\" ");
    drop_linkage(writer, writer->first, kernel->name.start);
    editor_copy_to(editor, kernel->name.start);
    buffer_put(editor->out, "DEW_KERNEL(");
    editor_copy_to(editor, cxx_end(kernel->name));
    buffer_put(editor->out, ")");
    if (kernel->last.length || !writer->macro.length || cxx_next_code(kernel->close).length) return;
    /* The macro is a kernel's head, and its body will follow. So it becomes a declaration, and then the head again. */
    editor_copy_to(editor, cxx_end(kernel->close));
    size_t size = buffer_size(editor->out) - head;
    char *again = memory_copy(buffer_text(editor->out) + head, size + 1, editor->out->status);
    buffer_put(editor->out, ";");
    write_signature(writer);
    if (again) editor_repeat(editor, again, again + size);
    free(again);
}

/* Templates */

/* Gives whether it had launch bounds, which only a kernel may have. */
static bool write_template(Writer *writer, CxxToken name) {
    Editor *editor = &writer->editor;
    bool has_bounds = false;
    for (CxxToken token = writer->first; token.start < name.start; token = cxx_next(token)) {
        unsigned meaning = token.in_directive && !writer->macro.length ? 0 : meaning_of(writer, token);
        if (!meaning) continue;
        editor_drop(editor, token);
        if (meaning & MEANS_GLOBAL)
            buffer_put(editor->out, meaning & MEANS_VOID ? "DEW_TEMPLATE void" : "DEW_TEMPLATE");
        if (meaning & MEANS_BOUNDS && cxx_is(cxx_next_code(token), "(")) buffer_put(editor->out, " DEW_NOTHING");
        has_bounds |= (meaning & MEANS_BOUNDS) != 0;
    }
    return has_bounds;
}

/* Of a macro that has __global__ in it, but no kernel's name. */
static void read_alias(Writer *writer) {
    unsigned meaning = MEANS_GLOBAL;
    for (CxxToken token = writer->first; token.length; token = cxx_next_code(token))
        meaning |= cxx_is(token, "void") ? MEANS_VOID : meaning_of(writer, token);
    note_meaning(writer, meaning);
    drop_linkage(writer, writer->first, NULL);
}

/* Gives the last token that it has dealt with. */
static CxxToken read_kernel(Writer *writer, CxxToken global) {
    PortableKernel kernel = {.is_template = writer->in_template, .space = nesting_space(&writer->nesting)};
    if (global.start < writer->read_in_vain) return global;
    bool is_function = cxx_read_function(global, &kernel.function);
    if (!is_function || !kernel.function.last.length) writer->read_in_vain = kernel.function.last.start;
    if (!is_function) {
        if (writer->macro.length) read_alias(writer);
        return global;
    }
    if (kernel.is_template) {
        kernel.has_bounds = write_template(writer, kernel.function.name);
    } else {
        writer->kernel = kernel.function;
        write_kernel(writer);
    }
    kernel.is_in_macro = writer->macro.length > 0;
    if (kernel.is_in_macro ? kernel.is_template : cxx_is(kernel.function.last, "}"))
        (void)LIST_PUSH(writer->portable->kernels, kernel, writer->editor.out->status);
    return kernel.function.open;
}

/* Gives the last token that it has dealt with. */
static CxxToken follow_nesting(Writer *writer, CxxToken token) {
    Status *status = writer->editor.out->status;
    if (token.start < writer->body_end) return token;
    if (cxx_is(token, "}") && writer->nesting.count) writer->nesting.count--;
    if (cxx_is(token, "{")) writer->body_end = cxx_end(cxx_closing(token));
    CxxToken brace = nesting_enter(&writer->nesting, &writer->portable->spaces, token, status);
    if (!brace.length) return token;
    if (cxx_is(token, "namespace") && cxx_next_code(token).start == brace.start) {
        editor_drop(&writer->editor, token);
        buffer_put(writer->editor.out, "inline namespace " UNNAMED_SPACE);
    }
    return brace;
}

static CxxToken read_token(Writer *writer, CxxToken token) {
    if (token.opens_line && writer->macro.length) {
        writer->macro = writer->first = (CxxToken){0};
        writer->in_template = false;
    }
    if (opens_directive(token)) return read_directive(writer, token);
    if (!writer->macro.length) token = follow_nesting(writer, token);

    unsigned meaning = meaning_of(writer, token);
    bool is_attribute = meaning == MEANS_BOUNDS || cxx_is(token, attributes);
    if (meaning & MEANS_GLOBAL || is_attribute || cxx_is(token, linkage) || cxx_is(token, "void")) {
        if (!writer->first.length) writer->first = token;
        if (is_attribute && cxx_is(cxx_next_code(token), "(")) return cxx_closing(cxx_next_code(token));
        if (!(meaning & MEANS_GLOBAL)) return token;
        token = read_kernel(writer, token);
    } else if (token.start == writer->kernel.last.start && cxx_is(token, "}")) {
        editor_copy_to(&writer->editor, cxx_end(token));
        write_signature(writer);
    }
    writer->first.length = 0;
    if (cxx_is(token, "template ; { }")) writer->in_template = cxx_is(token, "template");
    return token;
}

void portable_write_kernels(Portable *portable) {
    const char *text = buffer_text(&portable->sifted);
    Writer writer = {.portable = portable,
                     .editor = {.out = &portable->source, .copied = text},
                     .body_end = text,
                     .read_in_vain = text};
    for (CxxToken token = cxx_first(text); token.length;) token = cxx_next(read_token(&writer, token));
    buffer_put(&portable->source, writer.editor.copied);
    table_free(&writer.macros);
    free(writer.nesting.items);
}
