/* Runs the stages, and answers for the names in what they have made. */
#include <string.h>

#include "emit/module/stages.h"

static bool begin(Portable *portable, Status *status) {
    portable->joined = portable->blanked = portable->sifted = portable->source = buffer_new(status);
    return table_add(&portable->spaces, "", 0, status) != NOT_FOUND;
}

static bool finish(Portable *portable, Status *status) {
    buffer_put(&portable->blanked, buffer_text(&portable->joined));
    bool owns_half = status_ok(status) && portable_sift(portable);
    if (status_ok(status)) portable_write_prelude(portable, owns_half);
    if (status_ok(status)) portable_write_kernels(portable);
    return status_ok(status);
}

bool portable_make(Portable *portable, PortableInput input, Status *status) {
    if (begin(portable, status)) portable_join(portable, input);
    return finish(portable, status);
}

void portable_free(Portable *portable) {
    buffer_free(&portable->source);
    buffer_free(&portable->joined);
    buffer_free(&portable->blanked);
    buffer_free(&portable->sifted);
    table_free(&portable->spaces);
    table_free(&portable->absent);
    free(portable->kernels.items);
    free(portable->variables.items);
    *portable = (Portable){0};
}

void portable_remark(Status *status, const char *remark) {
    char *line_end = status->code == STATUS_ERROR ? strchr(status->message, '\n') : NULL;
    if (!line_end) return;
    char log[sizeof status->message];
    memcpy(log, line_end, strlen(line_end) + 1);
    *line_end = '\0';
    status_append(status, "\n%s%s", remark, log);
}

void portable_explain(const Portable *portable, Status *status) {
    enum { MOST_LISTED = 12 };
    if (status->code != STATUS_ERROR) return;
    bool clashes = strstr(status->message, "conflicting") || strstr(status->message, "more than one instance");
    if (clashes && strstr(status->message, PORTABLE_KERNEL)) portable_remark(status, "no two kernels may share a name");
    if (!portable->absent.entries.count) return;
    Buffer list = buffer_new(status);
    buffer_put(&list, "these headers are not in 'paths', and were passed over:");
    for (uint32_t i = 0; i < size_min(portable->absent.entries.count, MOST_LISTED); i++)
        buffer_format(&list, " %.80s", table_key(&portable->absent, i));
    if (portable->absent.entries.count > MOST_LISTED) buffer_put(&list, " ...");
    portable_remark(status, buffer_text(&list));
    buffer_free(&list);
}

/* Templates */

#define PORTABLE_INSTANCE "instance_"

/* instance = {name "::"} name ["<" arguments ">"] */
static CxxToken bare_name(const char *instance) {
    CxxToken name = cxx_first(instance);
    while (cxx_is(cxx_next(name), "::")) name = cxx_next(cxx_next(name));
    return name;
}

const PortableKernel *portable_find_template(const Portable *portable, const char *instance) {
    CxxToken name = bare_name(instance);
    const PortableKernel *of_macro = NULL;
    for (uint32_t i = 0; i < portable->kernels.count; i++) {
        const PortableKernel *kernel = &portable->kernels.items[i];
        if (kernel->is_in_macro)
            of_macro = kernel;
        else if (kernel->is_template && cxx_same(kernel->function.name, name))
            return kernel;
    }
    return cxx_is_word(name) && cxx_is(cxx_next(name), "<") ? of_macro : NULL;
}

/* Nothing may close the brackets that it is written in, or start a line of its own. */
static bool has_only_arguments(CxxToken name) {
    CxxToken token = cxx_next(name), last = token;
    int depth = 0;
    if (token.length && !cxx_is(token, "<")) return false;
    for (; token.length; token = cxx_next(token)) {
        depth += cxx_is(token, "(") - cxx_is(token, ")");
        bool is_open_quote = token.kind == CXX_STRING && (token.length < 2 || cxx_end(token)[-1] != *token.start);
        if (depth < 0 || is_open_quote || cxx_is(token, "; { } # \\")) return false;
        last = token;
    }
    return !depth && (!last.length || cxx_is(last, "> >>"));
}

static void write_instance(Buffer *out, const Portable *portable, const char *instance, unsigned threads) {
    CxxToken name = bare_name(instance);
    bool is_qualified = name.start != cxx_first(instance).start;
    const char *space =
        is_qualified ? "" : table_key(&portable->spaces, portable_find_template(portable, instance)->space);
    buffer_put(out, "#line 1 \"instance\"\n");
    if (*space) buffer_format(out, "namespace %.*s { ", (int)(strlen(space) - strlen("::")), space);
    buffer_format(out, "DEW_INSTANCE(" PORTABLE_INSTANCE "%.*s, ", name.length, name.start);
    if (threads) buffer_format(out, "__launch_bounds__(%u)", threads);
    buffer_put(out, ", ");
    editor_repeat(&(Editor){.out = out}, instance, instance + strlen(instance));
    buffer_format(out, "%s)%s\n", cxx_next(name).length ? "" : "<>", *space ? " }" : "");
}

bool portable_make_instance(Portable *own, const Portable *portable, const char *instance, unsigned threads,
                            Status *status) {
    CxxToken name = bare_name(instance);
    if (!has_only_arguments(name))
        return status_fail(status, "'%.100s' is not a template with its arguments, such as '%.*s<float, 256>'",
                           instance, name.length, name.start);
    if (!begin(own, status)) return false;
    /* Its arguments may name types and constants that nothing else on the device does. */
    buffer_format(&own->joined, "%sstatic_assert(DEW_MENTION(", buffer_text(&portable->joined));
    editor_repeat(&(Editor){.out = &own->joined}, instance, instance + strlen(instance));
    buffer_put(&own->joined, "));\n");
    if (finish(own, status)) write_instance(&own->source, portable, instance, threads);
    return status_ok(status);
}

void portable_name_instance(Buffer *out, const char *instance) {
    CxxToken name = bare_name(instance);
    buffer_format(out, PORTABLE_INSTANCE "%.*s", name.length, name.start);
}

/* Variables */

void portable_name_variable(Buffer *out, const Portable *portable, const PortableVariable *variable) {
    for (CxxToken part = cxx_first(table_key(&portable->spaces, variable->space)); part.length; part = cxx_next(part))
        if (cxx_is_word(part) && !cxx_is(part, UNNAMED_SPACE)) buffer_format(out, "%.*s::", part.length, part.start);
    buffer_add(out, variable->name.start, (size_t)variable->name.length);
}

/* By the Itanium ABI, which both vendors follow. */
void portable_mangle_variable(Buffer *out, const Portable *portable, const PortableVariable *variable) {
    CxxToken name = variable->name;
    if (!variable->space) {
        buffer_add(out, name.start, (size_t)name.length);
        return;
    }
    buffer_put(out, "_ZN");
    for (CxxToken part = cxx_first(table_key(&portable->spaces, variable->space)); part.length; part = cxx_next(part))
        if (cxx_is_word(part)) buffer_format(out, "%d%.*s", part.length, part.length, part.start);
    buffer_format(out, "%d%.*sE", name.length, name.length, name.start);
}

/* Parameters */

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
