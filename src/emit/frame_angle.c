/* The f32 sin, cos and tan of kernels, for a target whose own reduce a huge angle in f64 and through a local array.
 * These use f32 and integers alone, and keep within CUDA's bounds: 2 ULP for sin and cos, and 4 for tan. */
#include "emit/frame.h"

static const char angle_members[] =
    "    float sine, cosine;\n"
    "    // Takes whole quarter turns off a >= 0: in floats, or for a huge one by 96 bits of 2/pi.\n"
    "    __device__ static float reduced(float a, int &quarters) {\n"
    "        if (a < 65536.0f) {\n"
    "            const float k = rintf(a * 0.63661975f);\n"
    "            quarters = (int)k;\n"
    "            return fmaf(k, 1.7151245e-15f, fmaf(k, 4.371139e-8f, fmaf(k, -1.5707964f, a)));\n"
    "        }\n"
    "        typedef unsigned long long word;\n"
    "        const word w0 = 0xA2F9836E, w1 = 0x4E441529FC2757D1, w2 = 0xF534DDC0DB629599, w3 = 0x3C439041FE5163AB;\n"
    "        const unsigned bits = __float_as_uint(a), skip = (bits >> 23) - 120, shift = skip % 64;\n"
    "        const word first = skip < 64 ? w0 : skip < 128 ? w1 : w2, second = skip < 64 ? w1 : skip < 128 ? w2 : w3;\n"
    "        const word high = first << shift | second >> 1 >> (63 - shift);\n"
    "        const word low = (second << shift | (skip < 64 ? w2 : w3) >> 1 >> (63 - shift)) >> 32;\n"
    "        const word digits = (bits & 0x7FFFFF) | 0x800000, turns = digits * high + (digits * low >> 32);\n"
    "        quarters = (int)((turns + (1ull << 61)) >> 62);\n"
    "        const long long rest = (long long)(turns << 2), eighth_turn = 0xC90FDAA2;\n"
    "        const long long angle = (rest >> 32) * eighth_turn + (long long)((word)(unsigned)rest * eighth_turn >> 32);\n"
    "        return fmaf((float)angle, 1.0842022e-19f, a * 0.0f);\n"
    "    }\n"
    "    __device__ void set(float x) {\n"
    "        int quarters;\n"
    "        const float r = reduced(fabsf(x), quarters), z = r * r;\n"
    "        float s = fmaf(fmaf(fmaf(z, 1.0f / 362880, -1.0f / 5040), z, 1.0f / 120), z, -1.0f / 6);\n"
    "        float c = fmaf(fmaf(fmaf(z, -1.0f / 3628800, 1.0f / 40320), z, -1.0f / 720), z, 1.0f / 24);\n"
    "        s = fmaf(r * z, s, r);\n"
    "        c = fmaf(fmaf(c, z, -0.5f), z, 1.0f);\n"
    "        sine = quarters & 1 ? c : s;\n"
    "        cosine = quarters & 1 ? s : c;\n"
    "        if ((quarters & 2) != (__float_as_int(x) < 0 ? 2 : 0)) sine = -sine;\n"
    "        if ((quarters + 1) & 2) cosine = -cosine;\n"
    "    }\n"
    "    __device__ float tangent() const { return sine / cosine; }\n";

bool angle_spelling(Unit *unit, const Instruction *instruction, Name *text) {
    Op op = instruction->op;
    const char *member = op == OP_SIN ? "sine" : op == OP_COS ? "cosine" : op == OP_TAN ? "tangent()" : NULL;
    if (!member || instruction->component != F32 || !unit->target->own_angles) return false;
    *text = unit_name(unit, "dew_angle($0).%s", member);
    Name name = unit_name(unit, "dew_angle");
    if (!unit_lacks(unit, name.text)) return true;
    Buffer helper = buffer_new(unit->status);
    buffer_format(&helper, "struct %s {\n%s    __device__ explicit %s(float x) { set(x); }\n};\n", name.text,
                  angle_members, name.text);
    unit_add_helper(unit, name.text, buffer_text(&helper));
    buffer_free(&helper);
    return true;
}
