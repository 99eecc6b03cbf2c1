-- What the vendors' real compilers make of dew's kernels. With no GPU to time them on, this is what holds their speed.
local compilers = require "spec.support.compilers"
local dew = require "dew"
local kernels = require "spec.support.kernels"
local listings = require "spec.support.listings"

local function whole(source) return source.helpers .. source.code .. "\n" end

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

-- f32 maps: the expression, its parameters, and the 16-byte loads and stores that a thread's group comes to.
local MAPS = {
   { "a * x + y", { "x: f32[]", "y: f32[]", "a" }, 2, 1 },
   { "p + v * dt", { "p: vec3[]", "v: vec3[]", "dt" }, 6, 3 },
   { "m * v", { "m: mat3[]", "v: vec3[]" }, 12, 3 },
   { "inverse(m)", { "m: mat4[]" }, 4, 4 },
   { "sin(x) + cos(x) * pi() + tan(0.1 * x)", { "x: f32[]" }, 1, 1 },
   { "asin(v.x) + acos(v.x) + atan(v.x) + atan2(v.x, v.y) + sinh(v.x) + cosh(v.x) + tanh(v.x) + asinh(v.x) + acosh(v.x)"
      .. "+ atanh(v.x) + exp(v.x) + exp2(v.x) + expm1(v.x) + log(v.x) + log2(v.x) + log10(v.x) + log1p(v.x) + v.x ^ v.y"
      .. "+ sqrt(v.z) + rsqrt(v.z) + cbrt(v.z) + hypot(v.x, v.y) + erf(v.x) + erfc(v.x) + v.x % v.w + v.x // v.y"
      .. "+ round(v.x) + i32(v.x) + u32(v.x) + u8(v.x) + v / inf()", { "v: vec4[]" }, 1, 1 },
}

local function compiled_map(target, arch, map)
   return dew.compile(target, whole(dew.emit_kernel(target, "k", map[1], map[2])), { arch = arch })
end

describe("an f32 map #compilers", function()
   for _, map in ipairs(MAPS) do
      local title = map[1]:sub(1, 24)

      it("for cuda has wide accesses, and no f64 or local memory: " .. title, function()
         compilers.require("cuda")
         compilers.require_program("ptxas")
         local ptx = compiled_map("cuda", "compute_90", map):gsub("\0", "")
         assert.same({ map[3], map[4] }, { count(ptx, "ld%.global%.v4%.[fb]32"), count(ptx, "st%.global%.v4%.[fb]32") })
         assert.not_matches("%.f64", ptx)
         assert.not_matches("%.local", ptx)
         assert.matches(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads",
            compilers.run("ptxas -v -arch=sm_90 -o /dev/null FILE", ptx))
      end)

      it("for hip has wide accesses, and no f64 or scratch: " .. title .. " #hip", function()
         compilers.require("hip")
         compilers.require_program("llvm-objdump")
         local object = compiled_map("hip", "gfx90a", map)
         local listing = compilers.run("llvm-objdump -d --mcpu=gfx90a FILE", object)
         -- Clang may widen the accesses of the unaligned path too.
         assert.is_true(count(listing, "global_load_dwordx4") >= map[3])
         assert.is_true(count(listing, "global_store_dwordx4") >= map[4])
         assert.not_matches("_f64", listing)
         -- The notes are in MessagePack, where a small number is one byte after its key.
         assert.equal("\0", object:match("%.private_segment_fixed_size(.)"))
      end)
   end
end)

local VARIABLES = [[
   local x, d = dew.zeros { 2, 2 }, dew.zeros({ 2, 2 }, "f64")
   local vars = { x = x, y = x, d = d, v = dew.zeros(4, "vec3"), i = dew.zeros(4, "i32") }
]]

local function histogram(op, type)
   return ("dew.scatter(%q, 'i', 1, vars, { out = dew.zeros(4, %q) })"):format(op, type)
end

-- `wide` and `narrow` are the most loads of 16 and of 4 bytes that are in flight together. `f64` is the most f64
-- instructions for each element of a batch that has `elements`. A sum multiplies only once it has overflowed, so that
-- way is `avoided`.
local COLLECTIVES = {
   { "a sum", [[x:sum()]], wide = 4 },
   { "a sum of two arrays", [[dew.reduce("sum", "(x - y)^2", vars)]], wide = 4 },
   { "a sum of vec3", [[dew.reduce("sum", "dot(v, v)", vars)]], wide = 6 },
   { "a sum of f64", [[d:sum()]], wide = 4, elements = 8, f64 = 2, avoided = "f64_product" },
   { "a variance", [[x:variance()]], wide = 4, elements = 16, f64 = 3.25 },
   { "a sum along an axis", [[x:sum { axis = 1 }]], wide = 4, narrow = 16 },
   { "an argmax along an axis", [[x:argmax { axis = 1 }]], wide = 4, narrow = 16 },
   { "a scan", [[dew.scan("sum", "x", vars)]], wide = 4, wide_stores = 4 },
   { "a scan of f64", [[dew.scan("sum", "d", vars)]], wide = 4, wide_stores = 4, elements = 8, f64 = 18,
      avoided = "f64_product" },
   { "a filter", [[dew.filter("x > 0", "x", vars)]], wide = 4, narrow = 16 },
   { "a histogram of i32", histogram("sum", "i32"), wide = 4, native_atomics = true },
   { "a histogram of i64", histogram("sum", "i64"), wide = 4, native_atomics = true },
   { "a scatter of f32 maxima", histogram("max", "f32"), wide = 4, native_atomics = true },
}

for _, compiler in ipairs { compilers.targets[1], compilers.targets[2] } do
   describe(("for %s #compilers #%s"):format(compiler.arch, compiler.target), function()
      for _, case in ipairs(COLLECTIVES) do
         it(case[1] .. " has its loads in flight, and no spills", function()
            local listing = listings.of(compiler, function()
               return kernels.launched_by(compiler.device, VARIABLES .. case[2])[1]
            end)
            assert.equal(0, listing.scratch_bytes)
            assert.equal(case.wide, listing:most_in_flight(16))
            if case.narrow then assert.equal(case.narrow, listing:most_in_flight(4)) end
            if case.wide_stores then assert.is_true(listing:count("wide_store") >= case.wide_stores) end
            if case.f64 then
               local each = listing:most_in_a_loop("f64", case.avoided) / case.elements
               assert.is_true(each > case.f64 / 2 and each <= case.f64, each .. " f64 instructions for each element")
            end
            if case.native_atomics then
               assert.is_true(listing:count("shared_atomic") >= 16)
               assert.same({ 0, 0 }, { listing:count("compare_and_swap"), listing:count("generic_atomic") })
            end
         end)
      end

      it("the listing shows loads that wait for each other, a spill, and an atomic that is not native", function()
         local listing = listings.of(compiler, function()
            return [[extern "C" __global__ void k(float4 *x, double *out, int n) {
               __shared__ double bins[64];
               float4 seen[64];
               for (int i = 0; i < 4; i++) seen[i * n] = x[i ? (int)seen[(i - 1) * n].x : threadIdx.x];
               atomicMax((unsigned long long *)bins, n);
               for (unsigned long long old = 0; atomicCAS((unsigned long long *)bins + n, old, 1ull) != old;) old++;
               __syncthreads();
               *out = bins[n] + seen[n].x + seen[n].y + seen[n].z + seen[n].w;
            }]]
         end)
         assert.equal(1, listing:most_in_flight(16))
         assert.is_true(listing.scratch_bytes > 0 and listing:count("compare_and_swap") > 0)
      end)
   end)
end

describe("a float scatter #compilers", function()
   local function text()
      return kernels.launched_by("sim-cuda", [[
         local out = { dew.zeros(4), dew.zeros(4, "f64") }
         dew.scatter("sum", "i", "(1.5, 1.5)", { i = dew.zeros(4, "i32") }, { out = out })]])[1]
   end

   it("needs no atomic addition of f64 before compute capability 6.0", function()
      compilers.require("cuda")
      local pretence = "#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ 520\n"
      local source = text()
      assert.matches("%.add%.f64", dew.compile("cuda", source, { arch = "compute_90" }))
      assert.not_matches("%.add%.f64", dew.compile("cuda", pretence .. source, { arch = "compute_90" }))
   end)
end)
