-- A file as people keep it, with host code, headers, templates and variables: spec/support/project.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"
local process = require "spec.support.process"
local sim = require "spec.simulator"

local TEXT = assert(io.open("spec/support/project/program.cu")):read("a")
local PATHS = { "spec/support", "spec/support/project/include" }
local ONE, fails = { grid = 1, block = 1 }, common.fails

common.on_each_device("a whole program", function(device)
   if device == "cpu" then return end
   local m
   before_each(function() m = dew.module(TEXT, { paths = PATHS }) end)
   after_each(function() m:free() end)

   local function read_variables()
      local out = dew.zeros(1)
      m:launch("read_variables", ONE, out)
      return out[1]
   end

   it("runs its kernels, with the types and constants that they need", function()
      local out = dew.zeros(7, "i32")
      m:launch("mixed", ONE, out, string.pack("fi", 2, 0))
      assert.same({ 12, 8, 11, 7, 50, 255, 1 }, out:totable())
   end)

   it("has variables that can be set from any array or value, and read", function()
      m:set("taps", dew.array({ { 1, 2 }, { 3, 4 } }, { device = "cpu" }):transpose())
      m:set("circles", dew.array { 0, 0, 10, 0 })
      m:set("b::level", dew.vec2(0, 100))
      m:set("a::level", 3)
      assert.equal(312, read_variables())
      m:set("taps", dew.array { 5 })
      assert.same({ 5, 3, 2, 4 }, m:get("taps"):totable())
      assert.same({ 7, 8, 9 }, m:get("unused"):totable())
      assert.same({ "i16", dew.vec2(0, 100), m.device },
         { m:get("a::level").type, m:get("b::level")[1], m:get("taps").device })
      assert.equal(dew.vec2(10, 0), m:get("circles", "vec2")[2])
      assert.equal(device:find("hip") and 1 or 2, m:get("vendor")[1])
   end)

   it("launches instances of templates, which all see the same variables", function()
      local x, total = dew.array({ 1, 2 }, "f16"), dew.zeros(1, "f64")
      m:set("taps", dew.array { 0, 1000 })
      read_variables()
      m:launch("scale<half, TILE - 1>", { grid = 1, block = 2 }, x, x)
      read_variables()
      m:launch("scale<half, TILE - 1>", { grid = 1, block = 2 }, x, x)
      m:launch("apply<Negate>", ONE, 1, total, "x", 20, dew.vec3(0, 0, 300))
      assert.same({ { 9, 18 }, -1321, 4 }, { x:totable(), total[1], m:get("launches")[1] })
   end)
end)

describe("a whole program", function()
   local m
   lazy_setup(function() m = dew.module(TEXT, { device = "sim-cuda", paths = PATHS }) end)
   lazy_teardown(function() m:free() end)
   before_each(function() dew.use("sim-cuda") end)
   after_each(function() dew.use("cpu") end)

   it("has each instance compiled once, and again only for a block past its launch bound", function()
      local function loads(name, block, ...)
         local before = sim.calls("cuModuleLoadData")
         m:launch(name, { grid = 1, block = block }, ...)
         return sim.calls("cuModuleLoadData") - before
      end
      local out = dew.zeros(1, "i32")
      assert.same({ 1, 0, -1 }, { loads("scale<int, 0>", 1, out, out), loads("scale<int, 0>", 1, out, out), out[1] })
      local function apply(block)
         return loads("inner::apply<Negate, 8>", block, 0, dew.zeros(2, "f64"), "x", 0, { 0, 0, 0 })
      end
      assert.same({ 1, 0 }, { apply(1), apply(1) })
      fails(function() apply(2) end, "a race")
   end)

   it("keeps the fields and constants that macros declare", function()
      local module <close> = dew.module [[
         #define FIELD(T, name) T name
         #define ALIGNED(bytes) alignas(bytes)
         #define CONSTANT(name, value) const int name = value
         CONSTANT(WIDE, 16);
         struct Record { FIELD(int, unused); ALIGNED(WIDE) float padded; int wanted; void print() const; };
         __global__ void k(int *out) { *out = sizeof(Record); }]]
      local out = dew.zeros(1, "i32")
      module:launch("k", ONE, out)
      assert.equal(32, out[1])
   end)

   it("tells the host's declarations from the device's, however they are written", function()
      local module <close> = dew.module [[
         #define TEMPLATE(name) template <int N> __global__ void name(int *out) { *out = N; }
         int width = 4;
         const int size = width * width, count = atoi(getenv("N"));
         const int A = 1, B(A * 2), C = A < B ? 4 : 0, D = 8;
         typedef const int Fixed;
         Fixed E = 16;
         struct Base {
            static int made;
            virtual void print() { std::string s; }
            __device__ static int f() { return 32; }
         };
         int Base::made = rand();
         #if CUDA_VERSION >= 9000
         __global__ auto k(int *out) -> void {
            cudaGridDependencySynchronize();
            int size = 64, count = A + B + C + D + E;
            *out = size + count + Base::f();
         }
         #endif
         TEMPLATE(from_macro)]]
      local out = dew.zeros(2, "i32")
      module:launch("k", ONE, out)
      module:launch("from_macro<9>", ONE, out:view(2))
      assert.same({ 127, 9 }, out:totable())
      fails(function() dew.module "__global__ void k(int) {} __global__ void k(float) {}" end,
         "no two kernels may share")
   end)

   it("keeps pointers to its variables and functions right in every instance", function()
      local module <close> = dew.module [[
         constexpr int START = 1;
         __device__ int cells[2], *cursor = cells, step(START);
         __device__ void add() { *cursor += step; }
         __device__ void (*action)() = add;
         __global__ void move() { cursor++, step = 10; }
         template <int N> __global__ void act() { action(), cells[0] += N; }]]
      for _, name in ipairs { "act<100>", "move", "act<1000>", "act<100>" } do module:launch(name, ONE) end
      assert.same({ 1201, 20 }, module:get("cells"):totable())
   end)

   it("keeps a variable of a namespace apart from a shared one of its name", function()
      local module <close> = dew.module [[
         namespace outer { __device__ int cell; }
         __global__ void k() { __shared__ int cell; cell = 1; outer::cell += cell; }]]
      module:launch("k", ONE)
      assert.equal(1, module:get("cell")[1])
   end)

   it("says what is wrong with an instance, and loses nothing by it", function()
      local live = sim.live().modules
      fails(function() m:launch("scale", ONE) end, "is a template: give its arguments")
      fails(function() m:launch("scale<Absent, 1>", ONE) end, "Absent")
      fails(function() m:launch("scales<int, 1>", ONE) end, "no kernel 'scales<int, 1>'",
         "read_variables, scale<...>, apply")
      for _, name in ipairs { "scale<int, 1>) int x(", "scale<int, 1>;", "scale<\n#error\n>", 'scale<">', "scale x" } do
         fails(function() m:launch(name, ONE) end, "is not a template with its arguments")
      end
      assert.equal(live, sim.live().modules)
      fails(function() m:launch("scale<int, 0>", ONE, dew.zeros(1), false) end, "(T *out): an array of i32 is needed")
   end)

   it("checks what a variable is set to and read as", function()
      fails(function() m:get("tap") end, "no __device__ or __constant__ variable 'tap'", "taps, launches")
      fails(function() m:get("start_time") end, "no __device__ or __constant__ variable")
      fails(function() m:get("level") end, "several variables are named 'level'")
      fails(function() m:set("fixed", 1) end, "'fixed' is const")
      fails(function() m:set("pointer", dew.zeros(2)) end, "is a pointer")
      fails(function() m:set("taps", dew.zeros(5)) end, "'taps': it has 16 bytes, and the array 20")
      fails(function() m:set("taps", dew.zeros(2, "f64")) end, "an array of f32 is needed, not an array of f64")
      fails(function() m:set("taps", 1) end, "must be an array")
      fails(function() m:set("launches", 0.5) end, "0.5 is not a whole number")
      fails(function() m:set("launches") end, "a number is needed, not nil")
      fails(function() m:get("circles") end, "give one to read it as")
      fails(function() m:get("unused", "f64") end, "12 bytes do not divide into elements of f64")
      assert.same({ 0, 0, 0, 0 }, m:get("taps"):totable())
   end)

   it("keeps its variables when a vendor's call fails", function()
      for _, call in ipairs { "cuModuleGetGlobal_v2", "cuMemcpyDtoDAsync_v2" } do
         local module <close> = dew.module "__device__ int n = 5; template <int N> __global__ void add() { n += N; }"
         sim.fail(call)
         fails(function() module:launch("add<1>", ONE) end, call)
         module:launch("add<1>", ONE)
         assert.equal(6, module:get("n")[1])
      end
   end)
end)

describe("a module's headers", function()
   local folder
   before_each(function() folder = process.make_folder() end)
   after_each(function() process.remove_folder(folder) end)

   local function write(name, text) assert(assert(io.open(folder .. "/" .. name, "wb")):write(text)):close() end

   local function value_of(text)
      local module <close> = dew.module(text .. "\n__global__ void k(int *out) { *out = VALUE; }",
         { device = "sim-cuda", paths = { folder } })
      local out = dew.zeros(1, { type = "i32", device = "sim-cuda" })
      module:launch("k", ONE, out)
      return out[1]
   end

   it("are read afresh, however they have been saved", function()
      write("a\\b c.h", "\239\187\191#pragma once\r\nconst int VALUE = 1; // caf\233 \\")
      assert.equal(1, value_of('#if 0\n#include "a\\b c.h"\n#else\n#include "a\\b c.h"\n#endif\n#include "a\\b c.h"'))
      write("a\\b c.h", "X(1) X(2)")
      assert.equal(33,
         value_of('#define X(n) + n\nenum { VALUE = 10 * (\n#include "a\\b c.h"\n)\n#include "a\\b c.h"\n};'))
   end)

   it("serve every branch that includes them, and are not repeated without end", function()
      for i = 1, 40 do write(i .. ".h", ('#pragma once\n#include "%d.h"\n#include "%d.h"\n'):format(i + 1, i + 1)) end
      write("41.h", '#include "1.h"\n#define VALUE 41')
      assert.equal(41, value_of('#ifdef ABSENT\n#include "1.h"\n#endif\n#include "1.h"'))
      for i = 1, 40 do write(i .. ".h", ('#include "%d.h"\n'):format(i + 1):rep(2) .. (" "):rep(9000)) end
      fails(function() value_of '#include "1.h"' end, "the headers are past the limit of 16777216 bytes")
   end)

   it("are named in an error, at their own lines, as are those that are missing", function()
      write("bad.h", "\n\n__device__ int f() { return first_fault; }")
      write("skipped.h", ("\n"):rep(50))
      local message = fails(function()
         value_of [[
#include "bad.h"
#ifdef A
#include "skipped.h"
#endif
#include <cub/cub.cuh>
#include <map>
#define VALUE f()
__device__ int second = fault;]]
      end, "bad.h:3:", "first_fault", "module:8:")
      assert.matches("passed over: cub/cub.cuh\n", message)
      write("wide.h", "\255\254i\0n\0t\0")
      fails(function() value_of '#include "wide.h"' end, "zero bytes", "wide.h")
      fails(function() dew.module("", { device = "sim-cuda", paths = { folder .. "/bad.h" } }) end, "is no folder")
      fails(function() dew.module("", { device = "sim-cuda", paths = folder }) end, "a list of folders")
   end)
end)

for _, compiler in ipairs(compilers.targets) do
   describe(("a whole program for %s #compilers #%s"):format(compiler.arch, compiler.target), function()
      it("compiles, with an instance, and with the symbols by which its variables are found", function()
         compilers.require(compiler.target)
         -- The host lays the arguments out by this rule.
         local layout = [[
            typedef decltype(dew_portable::arguments_of(&inner::apply<Negate>)) All;
            static_assert(sizeof(All) == 32, "");]]
         local options = { arch = compiler.arch, module = true, paths = PATHS, instance = "apply<Negate>" }
         local code = dew.compile(compiler.target, TEXT .. layout, options)
         for name in ([[dew_kernel_instance_apply dew_signature_instance_apply dew_kernel_mixed dew_variable_1 taps
            launches unused vendor _ZN1a5levelE _ZN1b11dew_unnamed5levelE]]):gmatch("%S+") do
            assert.truthy(code:find(name .. "\0", 1, true), name)
         end
      end)
   end)
end
