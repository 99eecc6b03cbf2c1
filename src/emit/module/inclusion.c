/* Puts the text of the project's own headers in place of each #include, and drops the others. The whole of a module is
 * then one text, by which the disk cache knows it. Each `#if 0` goes too, since it need not hold C++. */
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "emit/module/stages.h"

enum { MOST_NESTED_HEADERS = 64 };

/* What a kernel takes from these, it has from the compiler or from headers/. */
static const char bridged_headers[] =
    "cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h device_atomic_functions.h "
    "vector_types.h vector_functions.h math_constants.h cuda_fp16.h cuda_bf16.h cuda_profiler_api.h "
    "cooperative_groups.h cooperative_groups/reduce.h cooperative_groups/scan.h hip/hip_runtime.h "
    "hip/hip_runtime_api.h hip/device_functions.h hip/hip_vector_types.h hip/math_functions.h hip/hip_fp16.h "
    "hip/hip_cooperative_groups.h math.h float.h limits.h stddef.h stdint.h stdio.h stdlib.h string.h assert.h time.h";

/* A branch of an #if that is open: the `depth`th of them, and the `serial`th that there has been. */
typedef struct {
    uint32_t depth, serial;
} Branch;

typedef struct {
    bool is_open;     /* it is being included */
    bool is_guarded;  /* it has been, and a second time would add nothing */
    Branch inclusion; /* where that was */
} Header;

typedef struct {
    Portable *portable;
    const char *folders;
    Status *status;
    Table paths;
    LIST(Header) headers; /* one for each path */
    LIST(uint32_t) branches;
    uint32_t serial;
    unsigned depth;
    size_t bytes; /* of the headers so far */
} Joiner;

/* One text as it is copied. */
typedef struct {
    Joiner *joiner;
    Editor editor;
    const char *name, *path; /* for messages; and of a header, as it was found */
    const char *counted;
    unsigned line;
    const char *guard; /* the # of its include guard, or NULL */
    unsigned conditions;
    bool has_grown; /* its lines no longer have their own numbers unless they are told */
} File;

static void write_file(File *file, const char *text);

/* Drops all from a token up to the end of another. */
static void drop_range(File *file, CxxToken first, CxxToken last) {
    first.length = (int)(cxx_end(last) - first.start);
    editor_drop(&file->editor, first);
}

static void write_line_number(File *file) {
    Buffer *out = file->editor.out;
    for (; file->counted < file->editor.copied; file->counted++) file->line += *file->counted == '\n';
    buffer_format(out, "#line %u \"", file->line);
    for (const char *at = file->name; *at; at++) buffer_add(out, strchr("\"\\\r\n", *at) ? "_" : at, 1);
    buffer_put(out, "\"\n");
}

/* Guards */

/* The # that ends the branch which a directive opens. */
static CxxToken end_of_branch(CxxToken hash) {
    int depth = 0;
    for (hash = cxx_next(hash); hash.length; hash = cxx_next(hash)) {
        if (!opens_directive(hash)) continue;
        CxxToken name = cxx_next_code(hash);
        if (!depth && cxx_is(name, "else elif endif")) break;
        depth += cxx_is(name, "if ifdef ifndef") - cxx_is(name, "endif");
    }
    return hash;
}

static bool is_pragma_once(CxxToken hash) {
    CxxToken name = cxx_next_code(hash);
    return opens_directive(hash) && cxx_is(name, "pragma") && cxx_is(cxx_next_code(name), "once");
}

static bool has_pragma_once(const char *text) {
    for (CxxToken token = cxx_first(text); token.length; token = cxx_next(token))
        if (token.opens_line && is_pragma_once(token)) return true;
    return false;
}

/* guard = "#ifndef" name "#define" name ... "#endif", round the whole text */
static const char *find_guard(const char *text) {
    CxxToken hash = cxx_first(text), name = cxx_next_code(hash);
    if (!opens_directive(hash) || !cxx_is(name, "ifndef")) return NULL;
    CxxToken tested = cxx_next_code(name), defined = macro_defined_by(cxx_next(tested)), end = end_of_branch(hash);
    bool is_whole = cxx_is(cxx_next_code(end), "endif") && !cxx_next(last_of_directive(end)).length;
    return is_whole && tested.length && cxx_same(tested, defined) ? hash.start : NULL;
}

static Branch current_branch(const Joiner *joiner) {
    uint32_t depth = joiner->branches.count;
    return (Branch){.depth = depth, .serial = depth ? joiner->branches.items[depth - 1] : 0};
}

static bool is_still_open(const Joiner *joiner, Branch branch) {
    if (!branch.depth) return true;
    return branch.depth <= joiner->branches.count && joiner->branches.items[branch.depth - 1] == branch.serial;
}

/* Headers */

static bool try_path(char path[PATH_MAX], const char *folder, size_t folder_size, CxxToken name) {
    const char *slash = folder_size && folder[folder_size - 1] != '/' ? "/" : "";
    int size = snprintf(path, PATH_MAX, "%.*s%s%.*s", (int)folder_size, folder, slash, name.length, name.start);
    struct stat facts;
    return size < PATH_MAX && !stat(path, &facts) && !S_ISDIR(facts.st_mode);
}

/* As a compiler does: a name in quotes is looked for beside the header that has it, before the folders. */
static bool find_header(const File *file, CxxToken name, bool is_quoted, char path[PATH_MAX]) {
    if (*name.start == '/') return try_path(path, "", 0, name);
    if (!is_quoted && cxx_is(name, bridged_headers)) return false;
    const char *slash = file->path ? strrchr(file->path, '/') : NULL;
    if (is_quoted && slash && try_path(path, file->path, (size_t)(slash + 1 - file->path), name)) return true;
    for (const char *folder = file->joiner->folders; *folder; folder += strlen(folder) + 1)
        if (try_path(path, folder, strlen(folder), name)) return true;
    return false;
}

/* Whether a header may have device code, as the host's have not. */
static bool may_matter(CxxToken name, bool is_quoted) {
    static const char *const starts[] = {"cu", "nv", "hip", "roc", "coop", "thrust", "mma", "helper_"};
    if (cxx_is(name, bridged_headers)) return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strncmp(name.start, starts[i], strlen(starts[i]))) return true;
    return is_quoted;
}

/* For the caller to free; or NULL. */
static char *read_header(Joiner *joiner, const char *path) {
    Status *status = joiner->status;
    InputFile input;
    char *text = NULL;
    if (input_open(&input, path, status)) {
        joiner->bytes += input.size + 1;
        if (joiner->bytes > LIMIT_TEXT_BYTES)
            status_fail(status, "the headers are past the limit of %d bytes", LIMIT_TEXT_BYTES);
        else
            text = NEW(char, input.size + 1, status);
        if (text && input_read(&input, text, input.size, status) && strlen(text) < input.size)
            status_fail(status, "the header has zero bytes (save UTF-16 as UTF-8)");
        fclose(input.stream);
    }
    if (status_ok(status)) return text;
    status_append(status, ", in reading '%s'", path);
    free(text);
    return NULL;
}

/* The header's number, or NOT_FOUND after a failure. */
static uint32_t note_header(Joiner *joiner, const char *path) {
    char real[PATH_MAX];
    const char *key = realpath(path, real) ? real : path;
    uint32_t number = table_add(&joiner->paths, key, strlen(key), joiner->status);
    if (number == joiner->headers.count && !LIST_PUSH(joiner->headers, (Header){0}, joiner->status)) return NOT_FOUND;
    return number;
}

static void write_header(Joiner *joiner, uint32_t number, const char *path, const char *text) {
    Buffer *out = &joiner->portable->joined;
    File file = {.joiner = joiner, .name = path, .path = path, .guard = find_guard(text)};
    bool is_once = has_pragma_once(text);
    joiner->headers.items[number] =
        (Header){.is_open = true, .is_guarded = is_once || file.guard, .inclusion = current_branch(joiner)};
    buffer_put(out, "\n");
    if (is_once) buffer_format(out, "#ifndef DEW_ONCE_%u\n#define DEW_ONCE_%u\n", number, number);
    joiner->depth++;
    write_file(&file, text);
    joiner->depth--;
    if (is_once) buffer_put(out, "#endif\n");
    joiner->headers.items[number].is_open = false;
}

static void include(File *file, CxxToken written) {
    Joiner *joiner = file->joiner;
    CxxToken name = {.start = written.start + 1, .length = written.length - 2};
    bool is_quoted = *written.start == '"';
    char path[PATH_MAX];
    if (!find_header(file, name, is_quoted, path)) {
        if (may_matter(name, is_quoted))
            table_add(&joiner->portable->absent, name.start, (size_t)name.length, joiner->status);
        return;
    }
    uint32_t number = note_header(joiner, path);
    if (number == NOT_FOUND) return;
    Header header = joiner->headers.items[number];
    if (header.is_open || (header.is_guarded && is_still_open(joiner, header.inclusion))) return;
    if (joiner->depth == MOST_NESTED_HEADERS)
        status_fail(joiner->status, "'%s' is past the limit of %d nested headers", path, MOST_NESTED_HEADERS);
    char *text = status_ok(joiner->status) ? read_header(joiner, path) : NULL;
    if (text) write_header(joiner, number, path, text);
    free(text);
    write_line_number(file);
    file->has_grown = true;
}

/* Conditions */

static void follow_condition(File *file, CxxToken hash, CxxToken name) {
    Joiner *joiner = file->joiner;
    if (hash.start == file->guard) return;
    if (!cxx_is(name, "if ifdef ifndef")) {
        if (!file->conditions) return;
        file->conditions--;
        joiner->branches.count--;
    }
    if (!cxx_is(name, "endif") && LIST_PUSH(joiner->branches, ++joiner->serial, joiner->status)) file->conditions++;
}

static bool is_never(CxxToken name) {
    CxxToken operand = cxx_next_code(name);
    return cxx_is(name, "if") && cxx_is(operand, "0") && !cxx_next_code(operand).length;
}

/* The next branch becomes the first, which is the one that later stages follow. Gives the last token dealt with. */
static CxxToken drop_never(File *file, CxxToken hash) {
    CxxToken end = end_of_branch(hash), name = cxx_next_code(end);
    if (!end.length) return end;
    drop_range(file, hash, name);
    if (cxx_is(name, "endif")) return name;
    buffer_put(file->editor.out, cxx_is(name, "else") ? "#if 1" : "#if");
    follow_condition(file, hash, cxx_next_code(hash));
    return last_of_directive(name);
}

/* Gives the last token that it has dealt with. */
static CxxToken read_directive(File *file, CxxToken hash) {
    CxxToken name = cxx_next_code(hash), operand = cxx_next_code(name), last = last_of_directive(hash);
    if (is_never(name)) return drop_never(file, hash);
    bool includes = cxx_is(name, "include") && operand.kind == CXX_HEADER;
    if (includes || is_pragma_once(hash)) drop_range(file, hash, last);
    if (includes) include(file, operand);
    if (cxx_is(name, "if ifdef ifndef elif else endif")) follow_condition(file, hash, name);
    /* The branch before may have been skipped, with a header's text and the line number after that. */
    if (file->has_grown && cxx_is(name, "elif else endif")) {
        editor_copy_to(&file->editor, cxx_end(last));
        buffer_put(file->editor.out, "\n");
        write_line_number(file);
    }
    return last;
}

static void write_file(File *file, const char *text) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    Joiner *joiner = file->joiner;
    if (!strncmp(text, byte_order_mark, strlen(byte_order_mark))) text += strlen(byte_order_mark);
    file->editor = (Editor){.out = &joiner->portable->joined, .copied = text};
    file->counted = text;
    file->line = 1;
    write_line_number(file);
    for (CxxToken token = cxx_first(text); token.length && status_ok(joiner->status); token = cxx_next(token))
        if (opens_directive(token)) token = read_directive(file, token);
    buffer_put(file->editor.out, file->editor.copied);
    buffer_put(file->editor.out, "\n\n");
    joiner->branches.count -= file->conditions;
}

void portable_join(Portable *portable, PortableInput input) {
    Joiner joiner = {.portable = portable, .folders = input.folders, .status = portable->joined.status};
    write_file(&(File){.joiner = &joiner, .name = "include"}, input.included);
    write_file(&(File){.joiner = &joiner, .name = "module"}, input.text);
    table_free(&joiner.paths);
    free(joiner.headers.items);
    free(joiner.branches.items);
}
