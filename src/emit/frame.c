/* A thread takes a group of neighbouring elements, and then strides by the whole grid. A full group of
 * aligned arrays moves in 16-byte accesses, and any other a value at a time; the arithmetic between is the
 * same code, so alignment changes neither a result nor the order of a reduction. */
#include "emit/frame.h"

#include "ir/passes.h"

/* Past these, a group would cost more in compile time and registers than its wide accesses save. */
enum { MOST_GROUPED_INSTRUCTIONS = 1000, MOST_GROUP_BYTES = 512 };

typedef struct {
    Unit *unit;
    const Kernel *kernel;
    Buffer *out;
    unsigned group;
} Frame;

/* The widest access, of at most 16 bytes, that divides `bytes`. */
static unsigned access_size(size_t bytes) { return (unsigned)size_min(16, bytes & -bytes); }

bool frame_is_heavy(const Kernel *kernel) {
    return kernel->code.instructions.count > MOST_GROUPED_INSTRUCTIONS || code_has(&kernel->code, OP_LOOP);
}

unsigned frame_group_size(const Kernel *kernel) {
    size_t of_words = 0, of_bytes = 1, element = 0;
    for (size_t i = 0; i < kernel_array_count(kernel); i++) {
        Type type = kernel_array_type(kernel, i);
        size_t *group = component_size(type.component) > 1 ? &of_words : &of_bytes;
        *group = size_max(*group, 16 / access_size(type_size(type)));
        element += type_size(type);
    }
    /* Sixteen elements for the sake of a u8 array would spread a warp's accesses to the others too thinly. */
    size_t group = of_words ? size_max(of_words, size_min(of_bytes, 4)) : of_bytes;
    /* The last group computes elements that do not exist, and a loop might never end for those. */
    return frame_is_heavy(kernel) || group * element > MOST_GROUP_BYTES ? 1 : (unsigned)group;
}

static const char *scalar_name(const Frame *frame, Component component) {
    return frame->unit->target->types[component].scalar;
}

/* Any byte may stand in a bool array, which C's bool would not allow. */
static const char *stored_name(const Frame *frame, Component component) {
    return scalar_name(frame, component == BOOL ? U8 : component);
}

static void write_array_name(const Frame *frame, size_t i) {
    size_t inputs = frame->kernel->inputs.count;
    buffer_format(frame->out, i < inputs ? "in%zu" : "out%zu", i < inputs ? i : i - inputs);
}

static void add_group_helpers(Unit *unit) {
    Name name = unit_name(unit, "dew_group");
    unit_need_runtime(unit);
    if (!unit_lacks(unit, name.text)) return;
    Buffer text = buffer_new(unit->status);
    buffer_format(&text,
                  "// N values that move together, in accesses of A bytes; or the first `count` of them, one by one.\n"
                  "template <typename T, int N, int A> struct alignas(A) %s {\n"
                  "    T at[N];\n"
                  "#ifdef __HIP__\n"
                  "    // Clang would split a struct's copy, and merge a part of it with the accesses below.\n"
                  "    typedef T Access __attribute__((vector_size(A)));\n"
                  "    enum { M = A / sizeof(T) };\n"
                  "    __device__ void load(const T *from) {\n"
                  "#pragma unroll\n"
                  "        for (int i = 0; i < N / M; i++) ((Access *)at)[i] = ((const Access *)from)[i];\n"
                  "    }\n"
                  "    __device__ void store(T *to) const {\n"
                  "#pragma unroll\n"
                  "        for (int i = 0; i < N / M; i++) ((Access *)to)[i] = ((const Access *)at)[i];\n"
                  "    }\n"
                  "#else\n"
                  "    __device__ void load(const T *from) { *this = *(const %s *)from; }\n"
                  "    __device__ void store(T *to) const { *(%s *)to = *this; }\n"
                  "#endif\n"
                  "    __device__ void load(const T *from, int count) {\n"
                  "#pragma unroll\n"
                  "        for (int i = 0; i < N; i++) at[i] = i < count ? from[i] : 0;\n"
                  "    }\n"
                  "    __device__ void store(T *to, int count) const {\n"
                  "#pragma unroll\n"
                  "        for (int i = 0; i < N; i++)\n"
                  "            if (i < count) to[i] = at[i];\n"
                  "    }\n"
                  "};\n",
                  name.text, name.text, name.text);
    unit_add_helper(unit, name.text, buffer_text(&text));
    buffer_free(&text);
}

static void write_signature(const Frame *frame, const char *name) {
    const Kernel *kernel = frame->kernel;
    Buffer *out = frame->out;
    buffer_format(out, "extern \"C\" __global__ void __launch_bounds__(%d) %s%s(", FRAME_THREADS, name,
                  unit_reserves(frame->unit, name, true) ? "_" : "");
    for (size_t i = 0; i < (kernel->pattern ? kernel->inputs.count : kernel_array_count(kernel)); i++) {
        buffer_format(out, "%s%s *", i < kernel->inputs.count ? "const " : "",
                      stored_name(frame, kernel_array_type(kernel, i).component));
        write_array_name(frame, i);
        buffer_put(out, ", ");
    }
    for (uint32_t i = 0; i < kernel->sinks.count; i++)
        buffer_format(out, "%s *out%u, ", stored_name(frame, kernel->sinks.items[i].type.component), i);
    for (uint32_t i = 0; i < kernel->tables.count; i++)
        buffer_format(out, "const %s *__restrict__ table%u, ", stored_name(frame, kernel->tables.items[i].component),
                      i);
    if (kernel->folds.count || kernel->pattern) buffer_put(out, "char *partials, ");
    for (size_t i = 0; i < size_min(kernel->uniforms.count, FRAME_DIRECT_UNIFORMS); i++)
        buffer_format(out, "%s value%zu, ", scalar_name(frame, kernel->uniforms.items[i]), i);
    if (kernel->uniforms.count > FRAME_DIRECT_UNIFORMS) buffer_put(out, "const char *values, ");
    buffer_put(out, "unsigned long long n");
    if (kernel->pattern)
        buffer_put(out, ", unsigned long long outer, unsigned long long rows, unsigned long long inner, "
                        "unsigned long long span, unsigned pass, unsigned columns, unsigned team");
    buffer_put(out, ") {\n");
}

static void write_alignment_test(const Frame *frame) {
    buffer_put(frame->out, "    const bool aligned = true");
    for (size_t i = 0; i < kernel_array_count(frame->kernel); i++) {
        buffer_put(frame->out, " && (unsigned long long)");
        write_array_name(frame, i);
        buffer_format(frame->out, " %% %u == 0",
                      access_size(frame->group * type_size(kernel_array_type(frame->kernel, i))));
    }
    buffer_put(frame->out, ";\n");
}

static void write_groups(const Frame *frame) {
    for (size_t i = 0; i < kernel_array_count(frame->kernel); i++) {
        Type type = kernel_array_type(frame->kernel, i);
        buffer_format(frame->out, "        %s<%s, %u, %u> g%zu;\n", unit_name(frame->unit, "dew_group").text,
                      stored_name(frame, type.component), frame->group * shape_count(type.shape),
                      access_size(frame->group * type_size(type)), i);
    }
}

static void write_transfers(const Frame *frame, const char *verb, size_t first, size_t end) {
    if (first == end) return;
    for (int partial = 0; partial < 2; partial++) {
        buffer_put(frame->out, partial ? "        } else {\n" : "        if (whole) {\n");
        for (size_t i = first; i < end; i++) {
            unsigned width = shape_count(kernel_array_type(frame->kernel, i).shape);
            buffer_format(frame->out, "            g%zu.%s(", i, verb);
            write_array_name(frame, i);
            buffer_format(frame->out, " + first * %u", width);
            if (partial) buffer_format(frame->out, ", count * %u", width);
            buffer_put(frame->out, ");\n");
        }
    }
    buffer_put(frame->out, "        }\n");
}

static void write_results(const Frame *frame) {
    const Kernel *kernel = frame->kernel;
    const Ref *result = kernel->code.results.items;
    for (size_t i = kernel->inputs.count; i < kernel_array_count(kernel); i++)
        for (unsigned part = 0, width = shape_count(kernel_array_type(kernel, i).shape); part < width; part++) {
            buffer_format(frame->out, "            g%zu.at[k * %u + %u] = ", i, width, part);
            element_expand(frame->unit, kernel, "$0;\n", result++);
        }
    for (uint32_t i = 0; i < kernel->folds.count; i++) {
        buffer_format(frame->out, "            if (k < count) fold%u.merge({", i);
        element_expand(frame->unit, kernel, fold_of_one(kernel->folds.items[i]), result++);
        buffer_put(frame->out, "});\n");
    }
}

static void write_accumulators(const Frame *frame) {
    for (uint32_t i = 0; i < frame->kernel->folds.count; i++) {
        Fold fold = frame->kernel->folds.items[i];
        buffer_format(frame->out, "    %s fold%u = ", fold_add_helpers(frame->unit, fold).text, i);
        fold_write_identity(frame->unit, fold);
        buffer_put(frame->out, ";\n");
    }
}

static void write_block_folds(const Frame *frame) {
    uint32_t count = frame->kernel->folds.count;
    if (!count) return;
    /* warpSize is no constant expression, so there is room for warps far narrower than any GPU has. */
    buffer_format(frame->out, "    __shared__ long long warps[%d / 8][%d];\n", FRAME_THREADS, FRAME_SLOT_BYTES / 8);
    buffer_format(frame->out, "    partials += blockIdx.x * %lluull;\n", (unsigned long long)count * FRAME_SLOT_BYTES);
    for (uint32_t i = 0; i < count; i++)
        buffer_format(frame->out, "    %s(fold%u, warps, partials + %u);\n",
                      unit_name(frame->unit, "dew_fold_block").text, i, i * FRAME_SLOT_BYTES);
}

void frame_write(Unit *unit, const Kernel *kernel, const char *name) {
    Frame frame = {unit, kernel, &unit->code, frame_group_size(kernel)};
    if (kernel->pattern) {
        unit_need_runtime(unit);
        write_signature(&frame, name);
        collect_write_body(unit, kernel);
        buffer_put(frame.out, "}\n");
        return;
    }
    add_group_helpers(unit);
    for (uint32_t i = 0; i < kernel->folds.count; i++) fold_add_helpers(unit, kernel->folds.items[i]);
    /* The helpers come first, so that the kernel's name keeps clear of theirs. */
    for (Ref ref = 0; ref < kernel->code.instructions.count; ref++)
        angle_spelling(unit, &kernel->code.instructions.items[ref], &(Name){0});
    write_signature(&frame, name);
    write_accumulators(&frame);
    write_alignment_test(&frame);
    buffer_format(
        frame.out,
        "    const unsigned long long group = %u, threads = blockDim.x, stride = gridDim.x * threads * group;\n"
        "    for (unsigned long long first = (blockIdx.x * threads + threadIdx.x) * group; first < n; first += stride) {\n"
        "        const int count = (int)(n - first < group ? n - first : group);\n"
        "        const bool whole = aligned && count == (int)group;\n",
        frame.group);
    write_groups(&frame);
    write_transfers(&frame, "load", 0, kernel->inputs.count);
    buffer_format(frame.out, "#pragma unroll\n        for (int k = 0; k < %u; k++) {\n", frame.group);
    element_write(unit, kernel);
    write_results(&frame);
    buffer_put(frame.out, "        }\n");
    write_transfers(&frame, "store", kernel->inputs.count, kernel_array_count(kernel));
    buffer_put(frame.out, "    }\n");
    write_block_folds(&frame);
    buffer_put(frame.out, "}\n");
}
