-- Usage: seeds.lua FOLDER. Writes the fuzzers' first inputs into its folders expression, npy, npz, csv, jpeg and
-- porting, and the words that they may put into them.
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

for _, text in ipairs {
   '\u{FEFF}Title,,\r\n\r\nid,"a ""b""",\r\n007,-1.5e3,NA\r\n\'=x,"1,234.5",inf\r\n',
   "sep=;\n# note\nx;2020\n1.234,5;\"a\nb\"\n\u{2212}1\u{A0}000;'1\n", "\255\254a\0\t\0b\0\r\0001\0\t\0002\0",
} do
   write("csv", text)
end

-- These two formats may have been left out of the build, and their readers then refuse everything.
local ramp = dew.map("vec3(f32(index()) / 99, 0, 1)", nil, { shape = { 9, 11 }, device = "cpu" })
for _, compress in ipairs { false, true } do
   dew.save(path("npz", ".npz"), { a = ramp:slice(1, { 1, 2 }), b = ramp.x:slice(1, 1) }, { compress = compress })
end
local photo = path("jpeg", ".jpg")
if dew.save(path("jpeg", ".jpg"), ramp.x) and dew.save(photo, ramp) then
   local exif = "Exif\0\0II*\0" .. ("<I4I2I2I2I4I4"):pack(8, 1, 0x112, 3, 1, 6)
   local rest = assert(io.open(photo, "rb")):read("a"):sub(3)
   write("jpeg", "\255\216\255\225" .. (">I2"):pack(#exif + 2) .. exif .. rest)
end

write("porting", assert(io.open("examples/porting/sum.cu")):read("a"))
write("porting", assert(io.open("spec/support/project/program.cu")):read("a"):sub(1, 2000))
write("porting", "namespace a { struct B { B() : c{1} {} int c; }; __device__ B d[2]; "
   .. "template <int N> __global__ void k() {} }")
write("porting", [[
#if !defined(__HIP__) && 0
#include <cudnn.h>
#elif X
#define WARP_SIZE (32)
#endif
typedef struct { enum E { A } *cudaA, b[2]; } S; R"x(")x" '\''
unsigned f(volatile int *s) { int lane = threadIdx.x & 31; asm("trap;"); return __ballot_sync(~0u, 1 << lane); }]])
