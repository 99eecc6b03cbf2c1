#include "io/npy_header.h"

#include <string.h>

#include "base/memory.h"

static const char signature[6] = "\x93NUMPY";
#define OWN_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

/* Only padding, or a structured dtype, makes a header longer than is read. */
enum { MOST_HEADER_READ = 4096, ALIGNMENT = 64 };
/* The signature, the version and the size of the text, in version 1 and in the later ones. */
enum { SHORT_PREFIX = 10, LONG_PREFIX = 12 };

static Dtype dtype_of(Type type) {
    char kind = (char)(type.structure == COMPLEX ? 'c' : component_kind(type.component));
    return (Dtype){kind, (unsigned)component_size(type.component), type.component};
}

static unsigned item_size(Dtype dtype) { return dtype.kind == 'c' ? 2 * dtype.size : dtype.size; }

static bool refuse_dtype(char kind, size_t size, Status *status) {
    static const char kinds[] = "iufcSUVOMm";
    static const char *const names[] = {"int", "uint", "float",  "complex",    "bytes",
                                        "str", "void", "object", "datetime64", "timedelta64"};
    const char *found = kind ? strchr(kinds, kind) : NULL;
    if (!found) return false;
    status_fail(status, "dew has no type for NumPy's %s", names[found - kinds]);
    if (strchr("iufc", kind)) status_append(status, "%zu", 8 * size);
    status_append(status, " (convert it with astype before saving)");
    return false;
}

/* The parser's functions give false with no message where the text is malformed. */

static bool take(const char **at, const char *word) {
    *at += strspn(*at, " \t\r\n");
    return !strncmp(*at, word, strlen(word)) && (*at += strlen(word), true);
}

static bool take_string(const char **at, char text[32]) {
    const char *quote = take(at, "'") ? "'" : take(at, "\"") ? "\"" : NULL;
    size_t size = quote ? strcspn(*at, quote) : 0;
    if (!quote || size >= 32) return false;
    memcpy(text, *at, size);
    text[size] = 0;
    *at += size;
    return take(at, quote);
}

/* One too large for a size_t gives the largest. */
static bool take_count(const char **at, size_t *count) {
    if (!take(at, "") || **at < '0' || **at > '9') return false;
    char *end;
    *count = strtoull(*at, &end, 10);
    *at = end;
    return true;
}

static bool take_dtype(const char **at, NpyHeader *header, Status *status) {
    char text[32] = "";
    if (take(at, "[")) return status_fail(status, "dew has no type for a structured dtype (save each field alone)");
    if (!take_string(at, text) || !*text) return false;
    const char *kind = strchr("<>|=", *text) ? text + 1 : text, *rest = *kind ? kind + 1 : kind;
    header->swapped = (*text == '<' || *text == '>') && *text != OWN_ORDER;
    size_t size = 0;
    take_count(&rest, &size);
    bool is_complex = *kind == 'c';
    Component component;
    if (!component_find(is_complex ? NUMBER_FLOAT : (NumberKind)*kind, is_complex ? size / 2 : size, &component))
        return refuse_dtype(*kind, size, status);
    Type type = type_of(is_complex ? COMPLEX : SCALAR, component);
    if (!type_exists(type) || type_size(type) != size) return refuse_dtype(*kind, size, status);
    header->dtype = dtype_of(type);
    return !*rest;
}

static bool take_shape(const char **at, NpyHeader *header, Status *status) {
    if (!take(at, "(")) return false;
    for (header->rank = 0; !take(at, ")");) {
        if (header->rank == NPY_AXES) return status_fail(status, "its shape is past the limit of %d axes", LIMIT_AXES);
        if (!take_count(at, &header->shape[header->rank++])) return false;
        take(at, "L"); /* as Python 2 wrote it */
        if (!take(at, ",")) return take(at, ")");
    }
    return true;
}

static bool take_dictionary(const char *at, NpyHeader *header, Status *status) {
    bool has_dtype = false, has_order = false, has_shape = false;
    char key[32];
    for (bool more = take(&at, "{"); more && take_string(&at, key); more = take(&at, ",")) {
        bool taken = false;
        if (!take(&at, ":")) return false;
        if (!strcmp(key, "descr")) taken = has_dtype = take_dtype(&at, header, status);
        if (!strcmp(key, "shape")) taken = has_shape = take_shape(&at, header, status);
        if (!strcmp(key, "fortran_order"))
            taken = has_order = (header->fortran = take(&at, "True")) || take(&at, "False");
        if (!taken) return false;
    }
    return has_dtype && has_order && has_shape && take(&at, "}");
}

/* NumPy lets more follow, such as a second array. */
static bool check_holds(const NpyHeader *header, size_t held, Status *status) {
    size_t claimed = item_size(header->dtype);
    for (unsigned i = 0; i < header->rank; i++)
        if (__builtin_mul_overflow(claimed, header->shape[i], &claimed)) claimed = SIZE_MAX;
    return claimed <= held ||
           status_fail(status, "the file is cut short: its shape %s needs %s%zu bytes, but %zu follow the header",
                       npy_shape_text(header->shape, header->rank).text, claimed == SIZE_MAX ? "over " : "", claimed,
                       held);
}

/* Reads all `size` bytes, and keeps the first of them. */
static bool read_text(InputFile *file, size_t size, char text[MOST_HEADER_READ], char *last, Status *status) {
    char padding[MOST_HEADER_READ];
    for (size_t done = 0; done < size; done += MOST_HEADER_READ) {
        char *piece = done ? padding : text;
        size_t length = size_min(size - done, MOST_HEADER_READ);
        if (!input_read(file, piece, length, status)) return false;
        *last = piece[length - 1];
    }
    return true;
}

bool npy_read_header(InputFile *file, NpyHeader *header, Status *status) {
    uint8_t start[LONG_PREFIX] = {0};
    size_t held = size_min(file->size, SHORT_PREFIX);
    if (!input_read(file, start, held, status)) return false;
    if (memcmp(start, signature, sizeof signature) != 0)
        return status_fail(status, memcmp(start, "PK", 2) ? "it is not a .npy file"
                                                          : "it is a zip archive: unzip it, or name it .npz");
    if (file->size >= sizeof start && (start[6] < 1 || start[6] > 3 || start[7]))
        return status_fail(status, "it is a .npy file of version %d.%d, and dew reads 1.0 to 3.0", start[6], start[7]);
    size_t offset = start[6] == 1 ? SHORT_PREFIX : LONG_PREFIX, size = 0;
    if (!input_read(file, start + held, size_min(file->size, offset) - held, status)) return false;
    for (size_t i = offset; i-- > 8;) size = size << 8 | start[i];
    if (offset + size > file->size) return status_fail(status, "the file is cut short inside its header");
    char text[MOST_HEADER_READ + 1] = "", last = 0;
    if (!read_text(file, size, text, &last, status)) return false;
    /* The newline that ends it shows that its size is right, and so where the numbers start. */
    if (!take_dictionary(text, header, status) || last != '\n') return status_fail(status, "its header is damaged");
    return check_holds(header, file->size - offset - size, status);
}

NpyShapeText npy_shape_text(const size_t *shape, unsigned rank) {
    NpyShapeText shown = {"("};
    size_t size = 1;
    for (unsigned i = 0; i < rank; i++)
        size += (size_t)snprintf(shown.text + size, sizeof shown.text - size, "%s%zu", i ? ", " : "", shape[i]);
    snprintf(shown.text + size, sizeof shown.text - size, rank == 1 ? ",)" : ")");
    return shown;
}

size_t npy_write_header(char text[NPY_HEADER_BYTES], Type type, const size_t *shape, unsigned rank) {
    enum { OFFSET = SHORT_PREFIX };
    Dtype dtype = dtype_of(type);
    size_t used = OFFSET + (size_t)snprintf(text + OFFSET, NPY_HEADER_BYTES - OFFSET,
                                            "{'descr': '%c%c%u', 'fortran_order': False, 'shape': %s, }",
                                            dtype.size == 1 ? '|' : OWN_ORDER, dtype.kind, item_size(dtype),
                                            npy_shape_text(shape, rank).text);
    size_t size = size_round_up(used + 1, ALIGNMENT);
    memcpy(text, signature, sizeof signature);
    memcpy(text + sizeof signature, (uint8_t[]){1, 0, (uint8_t)(size - OFFSET), (uint8_t)((size - OFFSET) >> 8)}, 4);
    memset(text + used, ' ', size - used);
    text[size - 1] = '\n';
    return size;
}
