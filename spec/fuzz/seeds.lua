-- Usage: seeds.lua FOLDER. Writes the fuzzers' first inputs into its folders expression, npy and porting, and
-- the words that they may put into them.
local dew = require "dew"

local folder, count = ..., 0

local function path(reader, ending)
   count = count + 1
   return ("%s/%s/seed-%d%s"):format(folder, reader, count, ending or "")
end

local function write(reader, bytes) assert(io.open(path(reader), "wb")):write(bytes):close() end

for line in io.lines("spec/cases/emit.jsonl") do write("expression", line:match('"expr": "(.-)"')) end
for _, text in ipairs {
   "let (z, k) = for i = 1, 9 with z = z0, k = 0 while abs2(z) < 4 do (z*z + z0, k + 1); (k, z.re)",
   "a[index(1) - 1, index(2)] + len(a, 2) * size() + random(7) + normal3(i, 2).z", "diff(x^3 * erf(x), x) -- note\n",
   "if b then m * v else q * v.zyx", "(u << 3 | 0xff) // c % l + ~i", "slerp(q, conj(q), d)",
   "twice(sweep(a, i))",
} do
   write("expression", text)
end

local words = assert(io.open(folder .. "/words", "w"))
for name in pairs(dew.fn) do words:write('"', name, '("\n') end
for word in ([[let if then else and or not for with while do true false 'descr' 'shape' 'fortran_order' #if #elif #endif
   #define #include __shfl_down_sync( __ballot( warpSize threadIdx.x cudaMalloc asm( <<<]]):gmatch("%S+") do
   words:write('"', word, ' "\n')
end
words:close()

for _, type in ipairs { "f32", "bool", "i64", "complex<f64>", "mat2", "vec3<u8>" } do
   assert(dew.save(path("npy", ".npy"), dew.zeros({ 2, 3 }, { type = type, device = "cpu" })))
end
local header = "{'descr': '>f2', 'fortran_order': True, 'shape': (2, 2), }\n"
write("npy", "\147NUMPY\2\0" .. ("<s4"):pack(header) .. ("\1"):rep(8))

write("porting", assert(io.open("examples/porting/sum.cu")):read("a"))
write("porting", [[
#if !defined(__HIP__) && 0
#include <cudnn.h>
#elif X
#define WARP_SIZE (32)
#endif
typedef struct { enum E { A } *cudaA, b[2]; } S; R"x(")x" '\''
unsigned f(volatile int *s) { int lane = threadIdx.x & 31; asm("trap;"); return __ballot_sync(~0u, 1 << lane); }]])
