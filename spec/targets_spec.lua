-- The source targets other than HIP and CUDA: what their text looks like, and what it computes.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"
local edges = require "spec.support.edges"
local languages = require "spec.support.languages"
local needing = require "spec.support.needing"
local runners = require "spec.support.runners"

local TARGETS = { "c", "opencl", "glsl", "wgsl", "lua", "rust" }
local SHADERS = { glsl = true, wgsl = true }

local function whole(source) return source.helpers .. source.code .. "\n" end

describe("the other targets", function()
   it("use their own types and built-ins where those mean the same", function()
      local types = { a = "vec3", b = "vec3", m = "mat3", t = "f32", i = "i32", z = "complex" }
      for _, case in ipairs {
         { "sin(t + 1) * 2", c = "(sinf(t + 1.0f) * 2.0f)", opencl = "(sin(t + 1.0f) * 2.0f)",
            glsl = "(sin(t + 1.0) * 2.0)",
            lua = "(math.sin(t + 1.0) * 2.0)", rust = "((t + 1.0f32).sin() * 2.0f32)" },
         { "dot(a, b * t)", c = "dot3(a, mul_vec3_scalar(b, t))", opencl = "dot(a, b * t)", wgsl = "dot(a, b * t)" },
         { "lerp(m * a, vec3(t), 0.5)", glsl = "mix(m * a, vec3(t), 0.5)", wgsl = "mix(m * a, vec3<f32>(t), 0.5)" },
         { "max(a.zyx, 0)", glsl = "max(a.zyx, vec3(0.0))", opencl = "fmax(a.zyx, ((float3)(0.0f)))" },
         { "saturate(a) + clamp(a, -b, b)", glsl = "(clamp(a, 0.0, 1.0) + min(max(a, -b), b))",
            wgsl = "(saturate(a) + min(max(a, -b), b))" },
         { "vec2(t, a.y)", c = "(vec2){t, a.y}", lua = "({t, a[2]})", rust = "[t, a[1]]" },
         { "if t < 0 then i else 2", wgsl = "select(2, i, (t < 0.0))", rust = "(if t < 0.0f32 { i } else { 2i32 })" },
         { "t % 2 + sign(t) + round(t)", glsl = "((fmod_f32(t, 2.0) + copysign_f32(1.0, t)) + round_f32(t))" },
         { "t^2 + t^t", glsl = "((t * t) + pow_f32(t, t))", lua = "((t ^ 2.0) + (t ^ t))" },
         { "i // i + (i << 3)", glsl = "(idiv_i32(i, i) + (i << uint(3)))" },
         { "z * z + z", glsl = "(complex_mul(z, z) + z)" },
      } do
         for _, target in ipairs(TARGETS) do
            if case[target] then assert.equal(case[target], dew.emit(target, case[1], types).code) end
         end
      end
      assert.equal("", dew.emit("glsl", "normalize(cross(a, b))", types).helpers)
   end)

   it("write statements in their own way", function()
      local function code(target)
         return dew.emit_fn(target, "f", "for i = 1, 3 with s = x while s < 9 do s * s", { "x" }).code
      end
      assert.equal("local function f(x)\n    local s = x\n    for i = 1, 3 do\n"
         .. "        if not (s < 9.0) then break end\n        s = s * s\n    end\n    return s\nend", code("lua"))
      assert.equal("fn f(x: f32) -> f32 {\n    var s = x;\n    for (var i = 1; i <= 3; i++) {\n"
         .. "        if !(s < 9.0) { break; }\n        s = s * s;\n    }\n    return s;\n}", code("wgsl"))
   end)

   it("name a type or a feature that they lack", function()
      for target in pairs(SHADERS) do
         for _, name in ipairs { "f64", "i64", "u8", "i16" } do
            local message = ("the target '%s' has no %s"):format(target, name)
            common.fails(function() dew.emit(target, "f32(" .. name .. "(x) + x)") end, message)
            common.fails(function() dew.emit_fn(target, "f", "1", { ("unused: vec2<%s>"):format(name) }) end, message)
         end
         common.fails(function() dew.emit(target, "a[1]") end, "has no indexed arrays", "'a'")
      end
      for _, target in ipairs(TARGETS) do
         common.fails(function() dew.emit_kernel(target, "k", "x", { "x: f32[]" }) end, target .. "' has no kernels")
         common.fails(function() dew.compile(target, "", { arch = "sm_90" }) end, "only for hip and cuda")
      end
   end)

   it("give Lua several results, arrays, and more locals than it can have", function()
      local function compile(text, params)
         return assert(load(whole(dew.emit_fn("lua", "f", text, params)) .. "return f"))()
      end
      assert.same({ 3.0, true, { 1.0, 1.0 } }, { compile("(x + 2, x > 0, vec2(x))", { "x" })(1.0) })
      assert.equal(1230, compile("a * 100 + a[index() - 9] * 10 + a[9]", { "a: i32[]" })({ 3, 12, 0 }, 3, 2))
      assert.equal(9.0, compile("sample(a, t)", { "a: f32[]", "t" })({ 3.0, 12.0, 0.0 }, 3, 2.25))
      local text = "let s = x; " .. ("let s = for i = 1, 2 with t = s do t + i; "):rep(500) .. "s"
      assert.equal(1501.0, compile(text, { "x" })(1.0))
      assert.equal(5001.0, compile("x" .. (" + 1"):rep(5000), { "x" })(1.0))
      local expression = dew.emit("lua", "let d = x - 1; d * d")
      assert.equal(4.0, load("local x = 3.0\n" .. expression.helpers .. "return " .. expression.code)())
   end)

   it("give Lua the functions that it lacks, to thirteen digits", function()
      math.randomseed(1)
      for name in ("erf erfc expm1 log1p cbrt sinh cosh tanh asinh acosh atanh round trunc"):gmatch("%S+") do
         local expr = dew.parse(name .. "(x)")
         local f = load(whole(dew.emit_fn("lua", "f", expr, { "x: f64" })) .. "return f")()
         for i = 1, 2000 do
            local x = (i % 2 == 0 and math.random() * 5 or 2 ^ (math.random() * 80 - 40)) * (i % 4 < 2 and 1 or -1)
            local want, got = expr:eval { x = x }, f(x)
            assert(got == want or got ~= got and want ~= want
               or math.abs(got - want) <= 1e-13 * math.abs(want) + 1e-300,
               ("%s(%.17g) gave %.17g, not %.17g"):format(name, x, got, want))
         end
      end
   end)
end)

local function finite(value)
   if type(value) ~= "table" then return math.abs(value) < math.huge end
   for _, part in pairs(value) do
      if not finite(part) then return false end
   end
   return true
end

-- What docs/targets.md says that a target's own arithmetic does differently is allowed for here, and nothing else.
local function checker(target)
   return function(case, row, name, got)
      local component = runners.split(name)
      local inexact = SHADERS[target] and component == "f32" or target == "lua" and component == "f32"
      if case.expr:find("^fma") and (inexact or target == "lua") then
         case = setmetatable({ approximate = true }, { __index = case })
      elseif SHADERS[target] and (not finite(row) or case.expr:find("nan%(") or case.expr:find("inf%(")) then
         return
      elseif inexact then
         local tolerance = not case.approximate and 1e-6 or SHADERS[target] and case.expr:find("asin") and 5e-4 or nil
         case = setmetatable({ approximate = true, tolerance = tolerance }, { __index = case })
      end
      runners.check(case, row, name, got)
   end
end

-- Loops, random numbers and derivatives, whose answers are the CPU's. Random numbers take the position as an argument.
local function programs()
   local cases = {}
   for i, text in ipairs {
      "let (z, k) = for i = 1, 30 with z = complex(0, 0), k = 0 while abs2(z) < 4 do (z*z + complex(x, 0.3), i); k",
      "let (p, q) = for i = n, 6 with p = 0, q = 1 do (q, p + q); p",
      "for i = 1, n with s = 0 do s + (for j = i, 4 with t = x do t * j)",
      "for i = 2147483646, 2147483647 with s = n do s + 1", "random4(n) + vec4(random2(7, n), normal2(0x123456789))",
      "diff(x^3 * erf(x), x)", "det(if n > 1 then mat2(x, 1, 2, 3) else -mat2(1, x, 0, 2) / 2)",
      "x^n + (-x)^3 + atan2(0, x)",
      "expm1(x / 1e4) * 1e4 + log1p(x / 1e4) * 1e4 + cbrt(x) + hypot(x, n) + erfc(3 * x)",
      "i32(2147483647) + 1 + n // 0 + (n << 40)", "hash(n, 7) >> 8",
      "vec4(noise(x), noise(vec2(x, 2 * x), n), noise(vec3(x, 0.3, -x), 5), diff(noise(vec2(x, 0.6)), x))",
   } do
      local xs, ns = dew.array { -1.5, -0.4, 0.25, 0.7, 1.1 }, dew.array({ -2, 0, 1, 3, 5 }, "i32")
      local results = dew.map(text, { x = xs, n = ns }, { shape = 5 })
      local case = { expr = text, names = { "x", "n" }, types = { "f32", "i32" }, rows = {}, approximate = true }
      case.types[3] = text:find("random") and "i32" or nil
      for j = 1, 5 do
         local want = results[j]
         case.rows[j] = { xs[j], ns[j], j, want = type(want) == "number" and want or { table.unpack(want) } }
      end
      cases[i] = case
   end
   return cases
end

local AWKWARD_NAMES = [[_ __x gl_Position sin mix select math end local type fn in out input half kernel global self
   double float3 vec3 mat2 int32_t loop main dot3 locals t f32 Some M_PI]]

-- Functions that are only compiled: awkward names, tuples, arrays, and expressions that need a helper of their own.
local function oddities(target)
   local parts = {}
   local function add(name, text, params)
      local prefix = (target == "wgsl" or target == "rust") and ("odd%d_"):format(#parts) or nil
      local text_of = whole(dew.emit_fn(target, name, text, params, { prefix = prefix }))
      parts[#parts + 1] = target == "lua" and "do\n" .. text_of .. "end\n" or text_of
   end
   for name in AWKWARD_NAMES:gmatch("%S+") do
      add("named" .. #parts,
         (("(sin(#) * pi() + nan(), # < 1, # > inf(), lerp(vec3(#), vec3(1), 2), mat2(#, 0, 0, 1))"):gsub("#", name)),
            { name })
      if name ~= "_" then add(name, "1", {}) end
   end
   add("hit", "let hit_result = x * x; (hit_result, saturate(clamp) + saturate)", { "x", "clamp", "saturate" })
   add("miss", "(miss_result, 1)", { "miss_result" })
   add("deep", "x" .. (" + x"):rep(300), { "x" })
   if not SHADERS[target] then
      add("blur", "a + a[index(1) - 1, index(2)] * size()", { "a: vec2[]" })
      add("texture", "sample(a, p.x, p.y)", { "a: vec3<u16>[]", "p: vec2" })
   end
   return table.concat(parts)
end

local function expressible(target, groups)
   local cases = {}
   for _, group in ipairs(groups) do
      for _, case in ipairs(group) do
         local types = table.concat(case.types, " ") .. " " .. case.expr .. " " .. (case.type or "")
         local mixed = types:find("u32") and table.concat(case.types):find("i32")
            and not case.expr:find("<<") -- by way of i64
         local lacking = types:find("[fi]64") or types:find("[iu]8") or types:find("[iu]16") or mixed
         if not (SHADERS[target] and lacking) then table.insert(cases, case) end
      end
   end
   return cases
end

for _, target in ipairs(TARGETS) do
   describe(target .. " #compilers", function()
      local function gives(title, groups, extra)
         it("gives " .. title, function()
            languages.require(target)
            languages.run(target, expressible(target, groups), checker(target), extra and extra(target))
         end)
      end
      gives("the recorded values in f32", { runners.recorded("f32") })
      if not SHADERS[target] then gives("the recorded values in f64", { runners.recorded("f64") }) end
      gives("the values at the edges", { edges.integers, edges.casts, edges.floats, edges.functions })
      if not SHADERS[target] and target ~= "lua" then
         gives("what too early a rounding would spoil", { require "spec.support.exactness" })
      end
      -- A shader has its own functions for some, and need not keep the ends of the range.
      local title = SHADERS[target] and "runs the guarded functions" or "is right over the whole range"
      needing("mpfr", it)(title, function()
         local sweeps = require "spec.support.sweeps"
         local groups = { sweeps(SHADERS[target] and "f32" or "f64", 2) }
         if not SHADERS[target] and target ~= "lua" then groups[3], groups[4] = sweeps("f32", 2) end
         languages.require(target)
         languages.run(target, expressible(target, groups), function(case, row, name, got)
            local needs_fma = target == "lua" and case.expr == "log(a)"
            if SHADERS[target] or needs_fma then return assert.equal(#row.want, #got) end
            runners.check(case, row, name, got)
         end)
      end)
      gives("the results of programs, beside functions of every sort", { programs() }, oddities)
   end)
end

describe("glslangValidator #compilers", function()
   for _, version in ipairs { "330 core", "300 es", "460 core" } do
      it("takes every function as GLSL " .. version, function()
         compilers.require_program("glslangValidator")
         local parts = { "#version " .. version .. "\n", oddities("glsl") }
         for i, case in ipairs(expressible("glsl", { runners.recorded("f32"), edges.integers, edges.casts, edges.floats,
            edges.functions, programs() })) do
            parts[#parts + 1] = whole(dew.emit_fn("glsl", "case" .. i, case.expr, runners.parameters(case)))
         end
         compilers.run("glslangValidator -S frag FILE", table.concat(parts) .. "void main() {}\n")
      end)
   end
end)
