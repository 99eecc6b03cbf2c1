/* The bodies of kernels with a pattern. Each is one text, which is launched once for each of its passes.
 *
 * In these texts a line that begins with * is written for each component that is folded, and one with + for each that
 * has a sink. @ stands for the statements that compute element `first + k`. */
#include <string.h>

#include "emit/frame.h"

/* clang-format off */

/* A team of threads shares some columns of a slab, and each of its threads takes every so many rows of one. */
static const char axis_text[] =
    "    __shared__ long long slots[$threads][4];\n"
    "    const unsigned long long teams = blockDim.x / team, top = blockIdx.z * span + threadIdx.x % team / columns;\n"
    "    const unsigned long long bottom = (blockIdx.z + 1) * span < rows ? (blockIdx.z + 1) * span : rows;\n"
    "    const unsigned own_team = threadIdx.x / team, own_column = threadIdx.x % columns, step = team / columns;\n"
    "    const int k = 0;\n"
    "    for (unsigned long long slabs = blockIdx.y * teams; slabs < outer; slabs += gridDim.y * teams)\n"
    "    for (unsigned long long strip = blockIdx.x; strip * columns < inner; strip += gridDim.x) {\n"
    "        const unsigned long long slab = slabs + own_team, column = strip * columns + own_column;\n"
    "        const unsigned long long at = slab * inner + column, end = slab < outer && column < inner ? bottom : 0;\n"
    "*        $type own$n = $identity;\n"
    "        if (pass == $LAST) for (unsigned long long row = top; row < end; row += step) {\n"
    "*            own$n.merge(*(const $type *)(partials + (row * inner + column) * $stride + $offset));\n"
    "        }\n"
    "        else $unroll for (unsigned long long row = top; row < end; row += step) {\n"
    "            const unsigned long long first = (slab * rows + row) * inner + column;\n"
    "@"
    "*            own$n.merge($one);\n"
    "        }\n"
    "*        dew_fold_team(own$n, slots, columns, team);\n"
    "        if (slab >= outer || column >= inner || threadIdx.x % team >= columns) continue;\n"
    "        if (pass == $FIRST) {\n"
    "*            *($type *)(partials + (blockIdx.z * outer * inner + at) * $stride + $offset) = own$n;\n"
    "        } else {\n"
    "+            $sink = $result;\n"
    "        }\n"
    "    }\n";

/* A block has a span of the elements. Its first pass gives their total. Its last starts from the totals before it, and
 * goes through them again, the highest thread first. */
#define RUNNING_TEXT(declare, hold, write) \
    "    __shared__ long long slots[$threads / 8][4];\n" \
    "    const unsigned long long begin = blockIdx.x * span, end = begin + span < n ? begin + span : n, row = 0;\n" \
    "*    $type carry$n = $identity, own$n = $identity;\n" \
    "    if (pass == $LAST) for (unsigned long long block = threadIdx.x; block < blockIdx.x; block += blockDim.x) {\n" \
    "*        own$n.merge(*(const $type *)(partials + block * $stride + $offset));\n" \
    "    }\n" \
    "    else $unroll for (unsigned long long first = begin + threadIdx.x; first < end; first += blockDim.x) {\n" \
    "            const int k = 0;\n" \
    "@" \
    "*            own$n.merge($one);\n" \
    "    }\n" \
    "*    dew_scan_block(own$n, carry$n, slots);\n" \
    "    if (pass == $FIRST) {\n" \
    "*        if (threadIdx.x == 0) *($type *)(partials + (unsigned long long)blockIdx.x * $stride + $offset) = carry$n;\n" \
    "        return;\n" \
    "    }\n" \
    "    for (unsigned long long tile = begin; tile < end; tile += blockDim.x * $group) {\n" \
    "        const unsigned long long first = tile + (blockDim.x - 1 - threadIdx.x) * $group;\n" \
    "*        $type one$n[$group] = {};\n" \
    "*        own$n = $identity;\n" \
    declare \
    "#pragma unroll\n" \
    "        for (int k = 0; k < $group; k++) if (first + k < end) {\n" \
    "@" \
    "*            own$n.merge(one$n[k] = $one);\n" \
    hold \
    "        }\n" \
    "*        own$n = dew_scan_block(own$n, carry$n, slots);\n" \
    "#pragma unroll\n" \
    "        for (int k = 0; k < $group; k++) if (first + k < end) {\n" \
    write \
    "        }\n" \
    "    }\n"

static const char scan_text[] = RUNNING_TEXT("", "",
    "            const unsigned long long at = first + k;\n"
    "*            own$n.merge(one$n[k]);\n"
    "+            $sink = $result;\n");

/* A filter is a scan of its condition. */
static const char filter_text[] = RUNNING_TEXT(
    "+        $stored held$n[$group] = {};\n",
    "+            held$n[k] = $value;\n",
    "            if (!one0[k].a) continue;\n"
    "            const unsigned long long at = own0.a++;\n"
    "+            $sink = held$n[k];\n");

/* Threads that meet in few bins would queue for them, so each block then has its own. */
static const char scatter_text[] =
    "    struct Bins {\n"
    "+        $bin of$n;\n"
    "    } *const bins = (Bins *)partials;\n"
    "    const unsigned long long threads = blockDim.x, start = blockIdx.x * threads + threadIdx.x;\n"
    "    if (pass != $ONLY) {\n"
    "        for (unsigned long long at = start; at < inner; at += gridDim.x * threads) {\n"
    "+            if (pass == $FIRST) bins[at].of$n = $bin::of($old); else $sink = ($stored)bins[at].of$n.value();\n"
    "        }\n"
    "        return;\n"
    "    }\n"
    "    enum { FEW = 16384 / sizeof(Bins) + 1 };\n"
    "    __shared__ Bins shared[FEW];\n"
    "    const unsigned few = inner <= FEW ? (unsigned)inner : 0;\n"
    "    for (unsigned at = threadIdx.x; at < few; at += blockDim.x) shared[at] = Bins();\n"
    "    __syncthreads();\n"
    "    for (unsigned long long first = start; first < n; first += gridDim.x * threads) {\n"
    "            const int k = 0;\n"
    "@"
    "            const unsigned long long at = (unsigned long long)$guide - 1;\n"
    "            if (at >= inner) continue;\n"
    "+            if (few) shared[at].of$n.add($bin::of($value)); else bins[at].of$n.add($bin::of($value));\n"
    "    }\n"
    "    __syncthreads();\n"
    "    for (unsigned at = threadIdx.x; at < few; at += blockDim.x) {\n"
    "+        bins[at].of$n.add(shared[at].of$n);\n"
    "    }\n";

static const char team_helper[] =
    "// Merges the accumulators of a team's threads that are `columns` apart into the first. Both are powers of two.\n"
    "template <typename A, typename Slot>\n"
    "__device__ inline void dew_fold_team(A &own, Slot *slots, unsigned columns, unsigned team) {\n"
    "    unsigned apart = team / 2;\n"
    "    for (; apart >= columns && apart >= (unsigned)warpSize; apart /= 2) {\n"
    "        *(A *)slots[threadIdx.x] = own;\n"
    "        __syncthreads();\n"
    "        if (threadIdx.x % team < apart) own.merge(*(const A *)slots[threadIdx.x + apart]);\n"
    "        __syncthreads();\n"
    "    }\n"
    "    for (; apart >= columns; apart /= 2) own.merge(own.shuffled(apart));\n"
    "}\n";

static const char scan_helper[] =
    "// Gives `carry` merged with the accumulators of the block's higher threads, and then merges all into `carry`.\n"
    "template <typename A, typename Slot> __device__ inline A dew_scan_block(A own, A &carry, Slot *warps) {\n"
    "    const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;\n"
    "    for (int apart = 1; apart < warpSize; apart *= 2) {\n"
    "        const A higher = own.shuffled(apart);\n"
    "        if (lane + apart < warpSize) own.merge(higher);\n"
    "    }\n"
    "    const A neighbour = own.shuffled(1);\n"
    "    if (lane == 0) *(A *)warps[warp] = own;\n"
    "    __syncthreads();\n"
    "    A before = carry;\n"
    "    for (int other = blockDim.x / warpSize; other--;) {\n"
    "        if (other == warp) before = carry;\n"
    "        carry.merge(*(const A *)warps[other]);\n"
    "    }\n"
    "    __syncthreads();\n"
    "    if (lane + 1 < warpSize) before.merge(neighbour);\n"
    "    return before;\n"
    "}\n";
/* clang-format on */

/* A line's component of an output. */
typedef struct {
    Unit *unit;
    const Kernel *kernel;
    unsigned number, part;
    const Ref *result;
    Sink sink;
    uint32_t output;
} Line;

static const Sink counter = {{SCALAR, I64, false}, REDUCE_SUM, {FOLD_SUM, I64}};

size_t frame_fold_count(const Kernel *kernel) {
    return kernel->pattern == PATTERN_FILTER ? 1 : kernel->code.results.count;
}

size_t frame_bin_bytes(const Kernel *kernel) {
    size_t bytes = 0;
    for (const Sink *sink = kernel->sinks.items; sink < kernel->sinks.items + kernel->sinks.count; sink++)
        bytes += 8 * fold_wide_field_count(sink->fold) * shape_count(sink->type.shape);
    return bytes;
}

static void write_value(const Line *line) { element_expand(line->unit, line->kernel, "$0", line->result); }

static void write_operand_of_one(void *line, Buffer *out, unsigned index) {
    index ? buffer_put(out, "(long long)row + 1") : write_value(line);
}

static void write_sink(const Line *line) {
    buffer_format(&line->unit->code, "out%u[at * %u + %u]", line->output, shape_count(line->sink.type.shape),
                  line->part);
}

static void write_accumulator(void *line, Buffer *out, unsigned index) {
    buffer_format(out, "own%u.%c", ((const Line *)line)->number, 'a' + index);
}

/* As reduction_value, of the fields $0 to $3. A float sum is finished in $R, so an output of f64 gets all its digits.
 */
static const char *result_text(Sink sink) {
#define TOTAL(T) "(isfinite($1) ? (" T ")$0 + $1 : $0)"
#define VARIANCE "($3 - $2 * ($2 / n)) / n"
    bool real = is_float(sink.fold.component);
    switch (sink.op) {
    case REDUCE_SUM: return real ? TOTAL("$R") : "$0";
    case REDUCE_MEAN: return real ? TOTAL("double") " / n" : "(double)$0 / n";
    case REDUCE_VARIANCE: return VARIANCE " < 0 ? 0 : " VARIANCE;
    case REDUCE_ARGMIN:
    case REDUCE_ARGMAX: return "$1";
    case REDUCE_ANY: return "$0 != 0";
    case REDUCE_ALL: return "(unsigned long long)$0 == n";
    default: return "$0";
    }
}

static bool eat(const char **text, const char *word) {
    return !strncmp(*text, word, strlen(word)) && (*text += strlen(word));
}

/* Writes what the word at `*text` stands for, and passes over it. */
static void write_word(Line *line, const char **text) {
    Unit *unit = line->unit;
    const Kernel *kernel = line->kernel;
    Buffer *out = &unit->code;
    Fold fold = line->sink.fold;
    Component component = line->sink.type.component;
    const char *stored = unit->target->types[component == BOOL ? U8 : component].scalar;
    const struct {
        const char *word;
        size_t value;
    } numbers[] = {{"n", line->number},
                   {"offset", (size_t)line->number * FRAME_SLOT_BYTES},
                   {"stride", frame_fold_count(kernel) * FRAME_SLOT_BYTES},
                   {"group", frame_group_size(kernel)},
                   {"threads", FRAME_THREADS},
                   {"ONLY", PASS_ONLY},
                   {"FIRST", PASS_FIRST},
                   {"LAST", PASS_LAST}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (eat(text, numbers[i].word)) {
            buffer_format(out, "%zu", numbers[i].value);
            return;
        }
    if (eat(text, "unroll"))
        buffer_put(out, frame_is_heavy(kernel) ? "" : "\n#pragma unroll 4\n       ");
    else if (eat(text, "type"))
        buffer_put(out, fold_add_helpers(unit, fold).text);
    else if (eat(text, "bin"))
        buffer_put(out, bin_add_helper(unit, fold).text);
    else if (eat(text, "identity"))
        fold_write_identity(unit, fold);
    else if (eat(text, "stored"))
        buffer_put(out, stored);
    else if (eat(text, "value"))
        write_value(line);
    else if (eat(text, "guide"))
        element_expand(unit, kernel, "$0", &kernel->code.results.items[kernel->code.results.count - 1]);
    else if (eat(text, "sink"))
        write_sink(line);
    else if (eat(text, "old"))
        write_sink(line), buffer_put(out, component == BOOL ? " != 0" : "");
    else if (eat(text, "one")) {
        buffer_put(out, "{");
        unit_expand(unit, out, fold_of_one(fold), fold.component, fold.component, write_operand_of_one, line);
        buffer_put(out, "}");
    } else if (eat(text, "result")) {
        buffer_format(out, "(%s)(", stored);
        unit_expand(unit, out, result_text(line->sink), fold.component, component, write_accumulator, line);
        buffer_put(out, ")");
    }
}

static void write_line(Line line, const char *text, const char *end) {
    for (const char *mark; (mark = memchr(text, '$', (size_t)(end - text)));) {
        buffer_add(&line.unit->code, text, (size_t)(mark - text));
        text = mark + 1;
        write_word(&line, &text);
    }
    buffer_add(&line.unit->code, text, (size_t)(end - text));
}

static void write_for_sinks(Unit *unit, const Kernel *kernel, const char *text, const char *end) {
    Line line = {unit, kernel, .result = kernel->code.results.items};
    for (; line.output < kernel->sinks.count; line.output++) {
        line.sink = kernel->sinks.items[line.output];
        for (line.part = 0; line.part < shape_count(line.sink.type.shape); line.part++, line.number++, line.result++)
            write_line(line, text, end);
    }
}

void collect_write_body(Unit *unit, const Kernel *kernel) {
    static const char *const texts[] = {[PATTERN_AXIS] = axis_text,
                                        [PATTERN_SCAN] = scan_text,
                                        [PATTERN_FILTER] = filter_text,
                                        [PATTERN_SCATTER] = scatter_text};
    Line guide = {unit, kernel, .result = &kernel->code.results.items[kernel->code.results.count - 1], counter};
    if (kernel->pattern == PATTERN_AXIS)
        unit_add_helper(unit, "dew_fold_team", team_helper);
    else if (kernel->pattern != PATTERN_SCATTER)
        unit_add_helper(unit, "dew_scan_block", scan_helper);
    for (const char *text = texts[kernel->pattern], *end; *text; text = end) {
        end = *text == '@' ? text + 1 : strchr(text, '\n') + 1;
        if (*text == '@')
            element_write(unit, kernel);
        else if (*text == '+' || (*text == '*' && kernel->pattern != PATTERN_FILTER))
            write_for_sinks(unit, kernel, text + 1, end);
        else
            write_line(guide, text + (*text == '*'), end);
    }
}
