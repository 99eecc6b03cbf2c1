-- Emitted source and launched kernels through the vendors' real compilers.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"
local edges = require "spec.support.edges"
local extremes = require "bench.extremes"
local kernels = require "spec.support.kernels"
local runners = require "spec.support.runners"

local function whole(source) return source.helpers .. source.code .. "\n" end

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

local AWKWARD_NAMES = [[double i n threadIdx sinf float3 make_float3 dot3 mat2 M_PI M_PIf NAN INT32_MAX _Complex errno
   hipThreadIdx_x cudaStreamDefault __global__ norm y1 min lerp main first aligned in0 uint]]

-- A function for every built-in at every type, and then functions, expressions and kernels of every sort.
local function everything(target, prefix)
   local parts, options = {}, { prefix = prefix }
   for _, cases in ipairs { runners.recorded("f32"), runners.recorded("f64"), edges.integers, edges.casts, edges.floats,
      edges.functions } do
      for _, case in ipairs(cases) do
         local source = dew.emit_fn(target, "case" .. #parts, case.expr, runners.parameters(case), options)
         parts[#parts + 1] = whole(source)
      end
   end
   for name in AWKWARD_NAMES:gmatch("%S+") do
      local text = ("(sin(%s) * pi() + nan(), length(vec3(%s)), mat2(%s, 0, 0, 1))"):format(name, name, name)
      parts[#parts + 1] = whole(dew.emit_fn(target, "named" .. #parts, text, { name }, options))
   end
   local deep = dew.emit(target, "x" .. (" + x"):rep(1000), nil, options)
   parts[#parts + 1] = ("%s__device__ float deep(float x) { return %s; }\n"):format(deep.helpers, deep.code)
   for _, name in ipairs { "norm", "y1", "dew_angle" } do
      parts[#parts + 1] = whole(dew.emit_kernel(target, name, "cos(x)", { "x" }, options))
   end
   parts[#parts + 1] = whole(dew.emit_fn(target, "narrow", "(if a then a else 200, pi())", { "a: u8" }, options))
   parts[#parts + 1] = whole(dew.emit_kernel(target, "halves", "(f16(sample(h, t)), i8(s.x), bits(t))",
      { "h: vec3<f16>[]", "s: vec2<u16>[]", "t: f32[]" }, options))
   parts[#parts + 1] = whole(dew.emit_kernel(target, "mixed", "(u8(c * k), b, i // j, f64(z))",
      { "c: vec3<u8>[]", "b: bool[]", "i: i64[]", "z: complex[]", "k: vec3", "j: u32" }, options))
   options.reduce = { "sum", "prod", "min", "max", "mean", "variance", "argmin", "argmax", "any", "all", "count" }
   for _, name in ipairs { "f32", "u32" } do
      parts[#parts + 1] = whole(dew.emit_kernel(target, "fold_" .. name, "x", { ("x: %s[]"):format(name) }, options))
   end
   return table.concat(parts)
end

for _, compiler in ipairs(compilers.targets) do
   local target, arch = compiler.target, compiler.arch
   describe("dew.compile for " .. arch .. " #compilers #" .. target, function()
      it("takes all that dew emits, in one file", function()
         compilers.require(target)
         local object = dew.compile(target, everything(target, arch == "gfx1030" and "my_" or nil), { arch = arch })
         assert.equal("\127ELF", object:sub(1, 4))
         assert.truthy(object:find("fold_u32", 1, true))
      end)

      it("takes a very long kernel, which for HIP comes in pieces", function()
         compilers.require(target)
         local text = "for i = 1, n with s = 0 do let x = x + s + a[i]; " .. extremes.scene(200)
         local source = dew.emit_kernel(target, "k", text, { "x: f32[]", "a: f32[]", "n: i32" }, { reduce = "sum" })
         assert.equal(target == "hip", count(source.code, "noinline") > 2)
         assert.equal("\127ELF", dew.compile(target, source, { arch = arch }):sub(1, 4))
      end)

      it("reports the compiler's log", function()
         compilers.require(target)
         common.fails(function() dew.compile(target, "__global__ void k() { missing_name; }", { arch = arch }) end,
            arch, "missing_name")
      end)
   end)
end

-- A kernel of each pattern, for every kind of fold and bin.
local COLLECT_EVERYTHING = [[
   local vars = { x = dew.zeros { 2, 2 }, u = dew.zeros({ 2, 2 }, "u32"), v = dew.zeros(2, "vec2<f64>"), k = 2 }
   local heavy = "for i = 1, k with s = x do sin(s) + u[i, 1]"
   for _, text in ipairs { "x", "u" } do
      dew.reduce({ "sum", "prod", "min", "max", "mean", "variance", "argmin", "argmax", "any", "all", "count" }, text,
         vars, { axis = 1 })
   end
   dew.reduce("sum", ("(v, %s)"):format(heavy), vars, { axis = 2 })
   dew.scan({ "sum", "prod", "min", "max", "sum" }, "(x, u, u8(u), x > k, v)", vars)
   dew.filter("x > k", ("(v, x < 1, %s)"):format(heavy), vars)
   local out = {}
   for i, type in ipairs { "f32", "vec2<f64>", "u32", "f32", "i64", "bool" } do out[i] = dew.zeros(3, type) end
   dew.scatter({ "sum", "sum", "sum", "min", "min", "max" }, "u", "(x, v, u, x, u, x > k)", vars, { out = out })
]]

describe("the kernels of axis reductions, scans, filters and scatters #compilers", function()
   for _, compiler in ipairs(compilers.targets) do
      it(("compile for %s #%s"):format(compiler.arch, compiler.target), function()
         compilers.require(compiler.target)
         local sources = kernels.launched_by(compiler.device, COLLECT_EVERYTHING)
         assert.equal(6, #sources)
         for _, source in ipairs(sources) do
            assert.equal("\127ELF", dew.compile(compiler.target, source, { arch = compiler.arch }):sub(1, 4))
            -- Any other counts its finished blocks at most, so that its result cannot depend on their order.
            local others = source:gsub("atomicAdd%(finished, 1u%)", "")
            assert.equal(source:find("Bins", 1, true) ~= nil, others:find("atomic%u") ~= nil)
         end
      end)
   end
end)

describe("the kernels of a sort, of noise and of a Fourier transform #compilers", function()
   for _, compiler in ipairs(compilers.targets) do
      it(("compile for %s #%s"):format(compiler.arch, compiler.target), function()
         compilers.require(compiler.target)
         local sources = kernels.launched_by(compiler.device, [[
            dew.zeros(3):sort()
            dew.zeros(3, "f64"):argsort()
            dew.map("noise(p, hash(index()))", { p = dew.zeros(3, "vec3") })
            dew.fft(dew.zeros(80, "complex"))]])
         assert.equal(6, #sources)
         for _, source in ipairs(sources) do
            assert.equal("\127ELF", dew.compile(compiler.target, source, { arch = compiler.arch }):sub(1, 4))
         end
      end)
   end
end)

describe("the kernel of a gradient by an indexed array #compilers", function()
   for _, compiler in ipairs(compilers.targets) do
      it(("compiles for %s #%s"):format(compiler.arch, compiler.target), function()
         compilers.require(compiler.target)
         local depositors = 0
         for _, source in ipairs(kernels.launched_by(compiler.device, [[
            local text = "for i = 1, n with s = 1 do sin(s) * sample(a, i / 2).x"
            for _, type in ipairs { "vec2", "vec2<f64>" } do
               dew.grad(function(a) return dew.reduce("sum", text, { a = a, n = dew.zeros(3, "i32") }) end,
                  dew.zeros(4, type))
            end]])) do
            if source:find("Depositor<Result0>", 1, true) then
               assert.equal("\127ELF", dew.compile(compiler.target, source, { arch = compiler.arch }):sub(1, 4))
               depositors = depositors + 1
            end
         end
         assert.equal(2, depositors)
      end)
   end
end)

describe("dew.compile #compilers", function()
   for target, names in pairs {
      hip = { "", "gfx", "gfx9999", "gfx90", "GFX90A", "sm_90", "gfx90a:", "gfx90a:bogus+", "gfx90a:xnack",
         "gfx90a:xnack+:xnack-", "gfx1030:xnack+", "gfx90a,gfx908", "gfx90a ", ("gfx"):rep(100) },
      cuda = { "", "sm_", "sm_1", "sm_9999", "gfx90a", "compute_", "sm_90 -G", ("sm_"):rep(100) },
   } do
      it("survives architectures that " .. target .. " lacks #" .. target, function()
         compilers.require(target)
         for _, arch in ipairs(names) do
            common.fails(function() dew.compile(target, "__global__ void k() {}", { arch = arch }) end, "arch")
         end
         common.fails(function() dew.compile(target, "") end, "'arch' is needed")
      end)
   end
end)

describe("the offline compiler #compilers", function()
   -- Functions that come first must bring their own header.
   local function source(target)
      return whole(dew.emit_fn(target, "top", "x + inf()", { "x" })) .. everything(target)
   end

   it("nvcc takes all that dew emits", function()
      compilers.require_program("nvcc")
      assert.matches(".entry fold_u32", compilers.run(
         "nvcc -w -x cu -arch=sm_90 -ptx -o FILE.ptx FILE && cat FILE.ptx && rm FILE.ptx", source("cuda")))
   end)

   it("hipcc takes all that dew emits", function()
      compilers.require_program("hipcc")
      assert.matches("fold_u32:", compilers.run(
         "HIP_PLATFORM=amd hipcc -w -x hip --offload-arch=gfx90a --cuda-device-only -S -o - FILE", source("hip")))
   end)
end)

common.on_each_device("sin, cos and tan in f32", function()
   it("are within 4 ULP at every magnitude, and beside the multiples of pi/2", function()
      local angles = { 16367173 * 2.0 ^ 72, 65535.996, 65536 }
      math.randomseed(3)
      for exponent = -30, 126 do
         for _ = 1, 8 do angles[#angles + 1] = (math.random() * 4 - 2) * 2.0 ^ exponent end
      end
      for quarters = 1, 60000, 37 do angles[#angles + 1] = quarters * math.pi / 2 end
      local x = dew.array(angles)
      local results = { dew.map("(sin(x), cos(x), tan(x))", { x = x }) }
      for which, reference in ipairs { math.sin, math.cos, math.tan } do
         local got = results[which]:totable()
         for i, angle in ipairs(x:totable()) do
            local want = reference(angle)
            local ulp = 2.0 ^ (math.floor(math.log(math.abs(want), 2)) - 23)
            if math.abs(got[i] - want) > 4 * ulp or got[i] ~= got[i] then
               error(("function %d of %a gave %a, not %a"):format(which, angle, got[i], want))
            end
         end
      end
      assert.same({ true, true, true, true }, dew.map("if x == 0 then 1 / sin(x) == 1 / x and 1 / tan(x) == 1 / x"
         .. " else isnan(sin(x)) and isnan(cos(x))", { x = dew.array { 0.0, -0.0, math.huge, 0 / 0 } }):totable())
   end)
end)
