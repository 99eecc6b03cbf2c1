/* The bins of a scatter: accumulators that any thread may add to, atomically. A bin of zeros is empty, and has the
 * fields of 8 bytes that fold_wide_field_count says. */
#include "emit/frame.h"

/* clang-format off */
static const char integer_sum[] =
    "    unsigned long long a;\n"
    "    __device__ static $0 of($T x) { return {(unsigned long long)x}; }\n"
    "    __device__ void add($0 next) { if (next.a != 0) atomicAdd(&a, next.a); }\n"
    "    __device__ $T value() const { return ($T)a; }\n";

static const char single_sum[] =
    "    double a;\n"
    "    __device__ static $0 of(float x) { return {x}; }\n"
    "    __device__ void add($0 next) { if (next.a != 0) atomicAdd(&a, next.a); }\n"
    "    __device__ double value() const { return a; }\n";

/* An atomic addition gives what it added to, from which follows what its rounding has lost. */
static const char double_sum[] =
    "    double a, b;\n"
    "    __device__ static $0 of(double x) { return {x, 0}; }\n"
    "    __device__ void add($0 next) {\n"
    "        if (next.a != 0) {\n"
    "            const double old = atomicAdd(&a, next.a), sum = old + next.a, taken = sum - old;\n"
    "            next.b += (old - (sum - taken)) + (next.a - taken);\n"
    "        }\n"
    "        if (next.b != 0) atomicAdd(&b, next.b);\n"
    "    }\n"
    "    __device__ double value() const { return b != 0 && isfinite(b) ? a + b : a; }\n";

/* An extreme is kept as a key that is the greater for the better value. $1 inverts it for a minimum. */
#define EXTREME(key, value) \
    "    unsigned long long a;\n" \
    "    __device__ static $0 of($T x) {\n" key "    }\n" \
    "    __device__ void add($0 next) { if (next.a > *(volatile unsigned long long *)&a) atomicMax(&a, next.a); }\n" \
    "    __device__ $R value() const {\n" value "    }\n"

static const char integer_extreme[] = EXTREME(
    "        return {$1((unsigned long long)(long long)x ^ 1ull << 63)};\n",
    "        return (long long)($1a ^ 1ull << 63);\n");

static const char float_extreme[] = EXTREME(
    "        const unsigned long long bits = __double_as_longlong(x);\n"
    "        return {x != x ? 0 : $1(bits >> 63 ? ~bits : bits | 1ull << 63)};\n",
    "        return __longlong_as_double($1a >> 63 ? $1a ^ 1ull << 63 : ~$1a);\n");
/* clang-format on */

static void write_word(void *words, Buffer *out, unsigned index) { buffer_put(out, ((const char **)words)[index]); }

Name bin_add_helper(Unit *unit, Fold fold) {
    bool sums = fold.kind == FOLD_SUM, least = fold.kind == FOLD_MIN, real = is_float(fold.component);
    Name name = unit_name(unit, "dew_bin_%s_%s", sums ? "sum" : least ? "min" : "max", component_name(fold.component));
    if (!unit_lacks(unit, name.text)) return name;
    const char *members = !sums                   ? (real ? float_extreme : integer_extreme)
                          : fold.component == F64 ? double_sum
                          : real                  ? single_sum
                                                  : integer_sum;
    Buffer text = buffer_new(unit->status);
    buffer_format(&text, "struct %s {\n", name.text);
    unit_expand(unit, &text, members, fold.component, real ? F64 : I64, write_word,
                (const char *[]){name.text, least ? "~" : ""});
    buffer_put(&text, "};\n");
    unit_add_helper(unit, name.text, buffer_text(&text));
    buffer_free(&text);
    return name;
}
