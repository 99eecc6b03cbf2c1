-- Hand-written kernels. Most are in spec/support/handwritten.cu, which each device compiles once.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"
local process = require "spec.support.process"
local sim = require "spec.simulator"

local TEXT = assert(io.open("spec/support/handwritten.cu")):read("a")
local ONE = { grid = 1, block = 1 }
local SET = "__global__ void set(int *out) { *out = 7; }"
local BROKEN = [[
#include <cuda_runtime.h>
#define HEAD(name) __global__ void \
   name(int *x)
__global__ void k(int *x,
                  int n) {
   *x = missing;
}]]

local SHADE = dew.emit_hip_fn("shade", "m * (2 * n + n) * pi()", { "m: mat3", "n: vec3" })
local TURN = dew.emit_cuda_fn("turn", "z * z + 1", { "z: complex" })
local CALLER = [[__global__ void both(float3 *n, mat3 m, float2 *z) { *n = shade(m, *n), *z = turn(*z); }]]

local modules = {}
local function module_on(device)
   modules[device] = modules[device] or dew.module(TEXT, { device = device })
   return modules[device]
end

-- What a kernel leaves in its first argument, a new array.
local function output(module, name, options, count, type, ...)
   local out = dew.zeros(count, type)
   module:launch(name, options, out, ...)
   return out:totable()
end

common.on_each_device("a module", function(device)
   if device == "cpu" then
      it("is refused, and the simulator is named", function()
         common.fails(function() dew.module(SET) end, "module_spec.lua", "CPU", "simulator", "sim-hip64")
      end)
      return
   end
   local m, lanes
   before_each(function() m, lanes = module_on(device), dew.device(device).warp_size end)

   it("runs on views, and what was read before is read afresh", function()
      local x, y = dew.array { 1, 2, 3 }, dew.array { 10, 20, 30, 40 }
      local before = dew.stats()
      assert.equal(20, y[2])
      m:launch("saxpy", { grid = 2, block = 1 }, #x, 0.5, x, y:view(2, 4))
      assert.same({ 10, 20.5, 31, 41.5 }, { y[1], y[2], y[3], y[4] })
      assert.same({ before.launches + 1, before.compiles }, { dew.stats().launches, dew.stats().compiles })
      m:launch("saxpy", ONE, 0, 1, dew.array {}, dew.array {})
      assert.equal(dew.device(device), m.device)
   end)

   it("finds a kernel however it is declared", function()
      for i, name in ipairs { "with_linkage", "with_bounds", "void_first", "by_alias", "in_block", "in_namespace",
         "set_seven", "norm", "by_head", "per_vendor" } do
         assert.same({ i }, output(m, name, ONE, 1, "i32"))
      end
      m:launch("nothing", ONE)
      for _, name in ipairs { "dropped", "in_a_comment", "block_sum", "", "saxpy norm" } do
         common.fails(function() m:launch(name, ONE) end, "has no kernel '" .. name .. "'", "with_bounds, void_first")
      end
      assert.same({ 3 }, output(m, "generic<3>", ONE, 1, "i32"))
   end)

   it("passes each kind of number", function()
      assert.same({ 1, -128, 255, -32768, -7, 0xffffffff, -(1 << 40), 1e12, 0.5, 0.1, 1 },
         output(m, "scalars", ONE, 11, "f64", true, -128, 255, -32768, -7.0, 0xffffffff, -(1 << 40), 1e12, 0.5, 0.1, 1))
   end)

   it("passes vectors, which have HIP's arithmetic", function()
      local p, v = dew.array({ 1, 1, 1, 0, 0, 0 }, "vec3"), dew.array({ 0, 0, 0, 0, 1, 2, 3, 8 }, "vec4")
      m:launch("vectors", { grid = 1, block = 2 }, p, v, dew.vec3(1, 0, 1), dew.complex(5, 4), { 6, 7 })
      assert.same({ dew.vec3(11, 13, 15), dew.vec3(6, 8, 6) }, { p[1], p[2] })
   end)

   it("passes structs and null pointers", function()
      local range = string.pack("fi", 0.5, 3)
      assert.same({ 3.5, 9, 1, 1 }, output(m, "structs", ONE, 4, "f32", range, dew.array { 0, 0, 9, 0 }, false))
   end)

   it("has grids and blocks of three dimensions", function()
      local want = {}
      for z = 0, 7 do for y = 0, 5 do for x = 0, 9 do want[#want + 1] = 10000 * z + 100 * y + x end end end
      assert.same(want, output(m, "positions", { grid = { 2, 3, 4 }, block = { 5, 2, 2 } }, #want, "i32"))
   end)

   it("has dynamic shared memory, and device variables that last", function()
      local x = dew.array { 1, 2, 3, 4, 5, 6 }
      m:launch("reverse", { grid = 2, block = 3, shared = 12 }, x)
      assert.same({ 3, 2, 1, 6, 5, 4 }, x:totable())
      local first = output(m, "count_launches", ONE, 1, "i32")[1]
      assert.same({ first + 10 }, output(m, "count_launches", ONE, 1, "i32"))
   end)

   it("shuffles and votes over the whole warp, in both dialects", function()
      assert.same({ lanes // 2, lanes // 2, lanes, 1, 0, 1, 1, lanes - 1, 2, 0, 5, 3, 0, 7 },
         output(m, "votes", { grid = 1, block = lanes }, 14, "i32"))
   end)

   it("sums rightly by the warp's size or by 32 throughout, and wrongly on wave 64 by a mixture", function()
      local x = dew.frombytes(string.pack("f", 1):rep(512))
      local function sum(...)
         local total = dew.array { 0 }
         m:launch("sum", { grid = 2, block = 256 }, x, total, ...)
         return total[1]
      end
      assert.same({ 512, 512, lanes == 64 and 256 or 512 }, { sum(lanes, lanes // 2), sum(32, 16), sum(lanes, 16) })
   end)

   it("has the common intrinsics", function()
      local got = output(m, "intrinsics", ONE, 10, "f32", 0.5, 12)
      for i, want in ipairs { math.exp(0.5), math.tan(0.5), 1, 0.5 ^ 0.5, 0.25, 3, 28, 48, 2, 7 } do
         assert.near(want, got[i], 1e-5)
      end
   end)

   it("calls functions that dew emitted for either vendor", function()
      local both <close> = dew.module(CALLER, { include = { SHADE, TURN } })
      local n, z = dew.array { dew.vec3(1, 2, 3) }, dew.array { dew.complex(1, 2) }
      both:launch("both", ONE, n, dew.mat3(0, 1, 0, 1, 0, 0, 0, 0, 2), z)
      assert.is_true(dew.compare(n, dew.array { dew.vec3(6, 3, 18) * math.pi }))
      assert.equal(dew.complex(-2, 4), z[1])
   end)

   it("reports an error at the text's own line", function()
      local message = common.fails(function() dew.module(BROKEN, { include = SHADE }) end, "module_spec.lua", "missing")
      assert.matches("module[:(]6[:)]", message)
   end)
end)

describe("a module", function()
   local DEVICE = { device = "sim-cuda" }
   local m
   before_each(function() m = module_on(dew.use("sim-cuda").name) end)
   after_each(function() dew.use("cpu") end)

   local function refuses(message, ...)
      local arguments, launches = table.pack(...), dew.stats().launches
      common.fails(function() m:launch(table.unpack(arguments, 1, arguments.n)) end, "module_spec.lua", message)
      assert.equal(launches, dew.stats().launches)
   end

   it("checks arrays against pointers", function()
      local x, freed = dew.zeros(8), dew.zeros(8)
      freed:free()
      refuses("'saxpy' takes 4 arguments, not 3", "saxpy", ONE, 8, 1, x)
      refuses("'nothing' takes 0 arguments, not 1", "nothing", ONE, x)
      refuses("argument 4 of 'saxpy' (real *__restrict__ y): an array of f32 is needed, not an array of f64",
         "saxpy", ONE, 8, 1, x, dew.zeros(8, "f64"))
      refuses("(INPUT(real) x): an array is needed, not the number 2", "saxpy", ONE, 8, 1, 2, x)
      refuses("an array is needed, not nil", "saxpy", ONE, 8, 1, x, nil)
      refuses("the array is on cpu, but the module is on sim-cuda", "saxpy", ONE, 8, 1, x, x:to("cpu"))
      refuses("the array has been freed", "saxpy", ONE, 8, 1, x, freed)
      refuses("argument 1 of 'set_seven': an array of i32 is needed", "set_seven", ONE, dew.zeros(1, "u32"))
      refuses("an array of vec3 is needed, not an array of vec4", "vectors", ONE, dew.zeros(1, "vec4"), 0, 0, 0, 0)
      refuses("12 bytes are not a whole number of elements of 8", "structs", ONE, x, ("x"):rep(8), x:view(1, 3), x)
      refuses("does not start at a multiple of 4", "structs", ONE, x, ("x"):rep(8), dew.zeros(9, "u8"):view(2), x)
   end)

   it("checks values against their types", function()
      local function scalar(at, value, message)
         local values = { dew.zeros(11, "f64"), true, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }
         values[at] = value
         refuses(message, "scalars", ONE, table.unpack(values))
      end
      scalar(2, "yes", "(bool b): a boolean is needed")
      scalar(3, 128, "(int8_t c): 128 does not fit a signed integer of 8 bits")
      scalar(4, 256, "256 does not fit an unsigned integer of 8 bits")
      scalar(5, -32769, "does not fit a signed integer of 16 bits")
      scalar(6, 1 << 31, "does not fit a signed integer of 32 bits")
      scalar(6, 1.5, "1.5 is not a whole number")
      scalar(9, -1, "(size_t z): -1 is negative")
      scalar(10, dew.zeros(1), "(float f): a number is needed, not an array of f32")
      scalar(10, "1", "a number is needed, not the string '1'")
      scalar(11, true, "a boolean is not of type f64")
      local p, v = dew.zeros(1, "vec3"), dew.zeros(1, "vec4")
      refuses("(float3 wind): a vec2 is not of type vec3", "vectors", ONE, p, v, { 1, 2 }, 0, 0)
      refuses("(Range range): a string or a dew value of 8 bytes is needed", "structs", ONE, v, "short", v, v)
   end)

   it("checks the grid and the block", function()
      refuses("the options must be a table", "nothing")
      refuses("the option 'block' is needed", "nothing", { grid = 1 })
      refuses("unknown option 'threads'", "nothing", { grid = 1, threads = 1 })
      refuses("grid must be from 1 to 2147483647 along x, not 0", "nothing", { grid = 0, block = 1 })
      refuses("grid must be from 1 to 65535 along y", "nothing", { grid = { 1, 65536 }, block = 1 })
      refuses("grid must be a whole number", "nothing", { grid = 1.5, block = 1 })
      refuses("one to three counts, not 4", "nothing", { grid = 1, block = { 1, 1, 1, 1 } })
      refuses("a block of 1056 threads is past the limit of 1024", "nothing", { grid = 1, block = { 33, 32 } })
      refuses("shared must be a count of bytes", "nothing", { grid = 1, block = 1, shared = -1 })
      refuses("the kernel's name must be a string", ONE)
      common.fails(function() m.launch("nothing", ONE) end, "call the method with ':'")
      common.fails(function() dew.module(42) end, "the source must be a string")
      common.fails(function() dew.module(SET, { include = { 1 } }) end, "a text to include must be a string")
   end)

   it("asks CUDA once for dynamic shared memory past 48 KiB", function()
      local x, before = dew.array { 1, 2, 3, 4 }, sim.calls("cuFuncSetAttribute")
      for _ = 1, 3 do m:launch("reverse", { grid = 1, block = 4, shared = 200 << 10 }, x) end
      assert.same({ { 4, 3, 2, 1 }, before + 1 }, { x:totable(), sim.calls("cuFuncSetAttribute") })
   end)

   it("refuses on HIP a grid whose threads along an axis pass 32 bits", function()
      local module <close> = dew.module("__global__ void nothing() {}", { device = "sim-hip32" })
      local before = sim.calls("hipModuleLaunchKernel")
      common.fails(function() module:launch("nothing", { grid = 1 << 22, block = 1024 }) end,
         "4294967296 threads along x", "limit of 4294967295")
      assert.equal(before + 1, sim.calls("hipModuleLaunchKernel")) -- which read the kernel's parameters
   end)

   it("passes on what the simulator catches", function()
      local x = dew.array { 1, 2, 3, 4 }
      local function reverse(shared)
         return function() m:launch("reverse", { grid = 1, block = 4, shared = shared }, x) end
      end
      assert.same({ -2, -1, -1 }, output(m, "unwritten", ONE, 3, "i32"))
      common.fails(function() m:launch("structs", ONE, x, string.pack("fi", 0, 0), x, x) end, "the assertion at line")
      common.fails(reverse(12), "wrote to byte 12 of 12 bytes of dynamic shared memory")
      common.fails(reverse(nil), "wrote to byte 0 of 0 bytes")
      common.fails(reverse(232449), "where a block may have 232448", "dynamic shared memory for 'reverse'")
      common.fails(function() m:launch("with_bounds", { grid = 1, block = 129 }, dew.zeros(1, "i32")) end, "1 to 128")
   end)

   it("has the simulator catch a write just past an array, in new memory or reused", function()
      local fill = dew.module("__global__ void fill(int *out) { out[threadIdx.x] = 1; }", { device = "sim-cuda" })
      for _, count in ipairs { 3, 1001, 1000, 1000 } do
         local out <close> = dew.zeros(count, { type = "i32", device = "sim-cuda" })
         fill:launch("fill", { grid = 1, block = count }, out)
         assert.equal(count, out:sum())
         common.fails(function() return fill:launch("fill", { grid = 1, block = count + 1 }, out), out:sum() end,
            ("byte %d of an allocation of %d"):format(4 * count, 4 * count))
      end
   end)

   it("takes a byte-order mark and CRLF, and finds dynamic shared memory unwritten", function()
      local text = "\xef\xbb\xbf#define K \\\r\n __global__\r\nextern __shared__ int s[];\r\n"
         .. "K void k(int *out) { out[blockIdx.x] = s[1]; s[1] = 0; } // \xe9"
      assert.same({ -1, -1 }, output(dew.module(text), "k", { grid = 2, block = 1, shared = 8 }, 2, "i32"))
   end)

   it("takes nothing in a raw or continued string for code, and joins lines past trailing blanks", function()
      for _, before in ipairs {
         '__device__ const char *s = R"x(")" /*\n)x";\n',
         '__device__ const char *s = "a\\\r\n/*";\r\n',
         "#define UNUSED \\ \n __global__ void set(int *out) {}\n",
      } do
         local module <close> = dew.module(before .. SET)
         assert.same({ 7 }, output(module, "set", ONE, 1, "i32"))
      end
   end)

   it("closes two lists of template arguments at >>", function()
      local module <close> = dew.module [[
template <class T> struct Box { T item; };
template <class T = Box<int>> __global__ void generic(T *out) {}
__global__ void boxed(Box<Box<int>> box, int count) {}]]
      common.fails(function() module:launch("generic", ONE, 1) end, "(T *out): an array is needed")
      common.fails(function() module:launch("boxed", ONE, string.pack("i", 1), 0.5) end, "int count")
   end)

   it("runs a kernel that dew emitted", function()
      local y = dew.zeros(3)
      dew.module(dew.emit_kernel("hip", "scale", "a * x", { "x: f32[]", "a" }))
         :launch("scale", { grid = 1, block = 256 }, dew.array { 1, 2, 3 }, y, 2, 3)
      assert.same({ 2, 4, 6 }, y:totable())
   end)

   it("is unloaded when it is freed or collected, and leaves nothing after any failure", function()
      local out = dew.array({ 0 }, "i32")
      collectgarbage()
      local live = sim.live()
      local function use()
         local module <close> = dew.module(SET, DEVICE)
         module:launch("set", ONE, out)
         return module
      end
      local freed = use()
      common.fails(function() freed:launch("set", ONE, out) end, "the module has been freed")
      dew.module(SET, DEVICE)
      collectgarbage()
      for _, call in ipairs { "cuModuleGetFunction", "cuMemAlloc_v2", "cuLaunchKernel", "cuMemcpyDtoHAsync_v2" } do
         sim.fail(call)
         common.fails(use, call)
      end
      assert.same(live, sim.live())
   end)

   it("comes from the disk cache in a later process, which exits with it alive", function()
      local folder = process.make_folder()
      finally(function() process.remove_folder(folder) end)
      local code = ([[m, out = dew.module(%q), dew.zeros(1, "i32") m:launch("set", { grid = 1, block = 1 }, out)
         print(out[1], dew.stats().compiles, dew.stats().cache_hits)]]):format(SET)
      local environment = { DEW_DEVICE = "sim-hip32", DEW_CACHE_DIR = folder }
      assert.equal("7\t1\t0", process.lua(code, environment))
      assert.equal("7\t0\t1", process.lua(code, environment))
   end)

   it("warns of the audit's findings on wave 64 alone", function()
      local text = "__global__ void k(float *x) {\n*x += __shfl_down_sync(0xffffffff, *x, 16);\n}"
      local code = ([[warn("@on") dew.module(%q)]]):format(text)
      local want = {}
      for i, finding in ipairs(dew.audit(text)) do
         want[i] = ("Lua warning: (command line):1: line %d of the module: %s"):format(finding.line, finding.message)
      end
      assert.is_true(#want > 0)
      assert.equal(table.concat(want, "\n"), process.lua(code, { DEW_DEVICE = "sim-hip64" }))
      assert.equal("", process.lua(code, { DEW_DEVICE = "sim-hip32" }))
      local own = ([[function warn(text) print(text:match "line %%d") end dew.module(%q)]]):format(text)
      assert.matches("^line 2", process.lua(own, { DEW_DEVICE = "sim-hip64" }))
      local bare = ([[math = nil print(dew.module(%q).device)]]):format(text)
      assert.equal("sim-hip64", process.lua(bare, { DEW_DEVICE = "sim-hip64" }))
   end)
end)

-- The real compilers' code cannot run here, but they can be asked what it would say of a parameter.
local FACTS = [[

template <class T, class P = dew_portable::parameter<T>>
constexpr int facts = P::pointer * 10000 + P::constant * 1000 + P::count * 100 + P::size;
template <class T, int K> constexpr bool of_kind = (int)dew_portable::parameter<T>::kind == K;
static_assert(facts<const float3 *> == 11312 && of_kind<float3, dew_portable::is_float>, "float3");
static_assert(facts<count_t> == 108 && of_kind<count_t, dew_portable::is_unsigned>, "size_t");
static_assert(facts<Range *> == 10108 && of_kind<Range, dew_portable::is_other>, "a struct");
]]

for _, compiler in ipairs(compilers.targets) do
   describe(("a module for %s #compilers #%s"):format(compiler.arch, compiler.target), function()
      it("compiles, with a symbol for each kernel, or fails at the text's own line", function()
         compilers.require(compiler.target)
         local options = { arch = compiler.arch, module = true, include = { SHADE, TURN } }
         local code = dew.compile(compiler.target, TEXT .. CALLER .. FACTS, options)
         for name in ("saxpy with_bounds by_alias in_namespace set_seven norm by_head both"):gmatch("%S+") do
            assert.truthy(code:find("\0dew_kernel_" .. name .. "\0", 1, true), name)
            assert.truthy(code:find("\0dew_signature_" .. name .. "\0", 1, true), name)
         end
         local message = common.fails(function() dew.compile(compiler.target, BROKEN, options) end, "missing")
         assert.matches("module[:(]6[:)]", message)
         assert.not_matches("warning", message)
      end)
   end)
end
