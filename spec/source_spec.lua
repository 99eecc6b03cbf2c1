-- The text that dew emits. What it computes is in semantics_spec.lua, and how it compiles in compilers_spec.lua.
local common = require "spec.support.common"
local dew = require "dew"

local fails = common.fails

for _, target in ipairs { "hip", "cuda" } do
   describe("source for " .. target, function()
      local emit, emit_fn = dew["emit_" .. target], dew["emit_" .. target .. "_fn"]

      it("is the recorded text", function()
         local cases = common.cases("emit")
         assert.equal(69, #cases)
         for _, case in ipairs(cases) do
            local source = case.fn and emit_fn(case.fn, case.expr, case.params) or emit(case.expr, case.types)
            assert.equal(case.code, source.code)
            assert.equal(case.code, tostring(source))
         end
      end)

      it("spells constants in the type that they meet", function()
         for text, want in pairs {
            ["x * pi()"] = "(x * (float)M_PI)", ["d * pi()"] = "(d * M_PI)", ["d * 0.1"] = "(d * 0.1)",
            ["x * (2 * pi())"] = "(x * (2.0f * (float)M_PI))", ["x + (1e9 + 1 - 1e9)"] = "(x + 1.0f)",
            ["x * 1e39"] = "(x * INFINITY)", ["u & 0xff"] = "(u & 255u)", ["x * u"] = "(x * ((float)u))",
         } do
            assert.equal(want, emit(text, { x = "f32", d = "f64", u = "u32" }).code)
         end
      end)

      it("has just the helpers that it needs", function()
         assert.equal("", emit("sin(x) + 1").helpers)
         local source, guards = emit("length(v)", { v = "vec3" }), {}
         for name in source.helpers:gmatch("#ifndef DEW_HAS_(%S+)") do guards[#guards + 1] = name end
         assert.same({ "dot3", "length3" }, guards)
         assert.equal("f32", source.type)
      end)

      it("makes locals of lets, and never replaces a name as text", function()
         assert.equal("sinf(x)", emit("let s = x; sin(s)").code)
         assert.equal("__device__ float f(float x) {\n    float s = sinf(x);\n    float x_1 = (s + x);\n"
            .. "    return (x_1 * s);\n}", emit_fn("f", "let s = sin(x); let x = s + x; x * s", { "x" }).code)
      end)

      it("calls a helper where it needs statements", function()
         local source = emit("let s = sin(x); s * s + y")
         local name = assert(source.code:match("^(expr_%x+)%(x, y%)$"))
         assert.matches(name .. "(float x, float y) {\n    float s = sinf(x);", source.helpers, 1, true)
      end)

      it("returns several results in a struct", function()
         local source = emit_fn("f", "(v, x > 0)", { "x", "v: vec2" })
         assert.equal("__device__ f_result f(float x, float2 v) {\n    return {v, (x > 0.0f)};\n}", source.code)
         assert.matches("struct f_result {\n    float2 r0;\n    bool r1;\n};", source.helpers, 1, true)
         assert.equal("(vec2, bool)", source.type)
      end)

      it("renames what the target reserves", function()
         assert.equal("(((double_ + threadIdx_) + sinf(sinf_)) + (i * n))",
            emit("double + threadIdx + sin(sinf) + i * n").code)
         assert.equal("(int__1 + int_)", emit("int + int_").code)
         assert.equal("dot3(dot3_, dot3_)", emit("dot(dot3, dot3)", { dot3 = "vec3" }).code)
         assert.matches("float norm_(float y1)", emit_fn("norm", "y1", { "y1" }).code, 1, true)
      end)

      it("takes a prefix, and then defines no operators", function()
         local types = { a = "vec3", m = "mat3" }
         assert.matches("operator+", emit("a + a", types).helpers, 1, true)
         local source = emit("cross(a + a, m * a)", types, { prefix = "my_" })
         assert.equal("my_cross(my_add_vec3(a, a), my_mat3_mul_vec3(m, a))", source.code)
         assert.not_matches("operator", source.helpers)
         assert.equal("my_fract_f32(x)", emit("fract(x)", { prefix = "my_" }).code)
         assert.equal("(-prefix)", emit("-prefix", { prefix = "f64" }).code)
      end)

      it("nests little, and grows in step with its expression", function()
         local function emitted(terms) return emit_fn("f", "x" .. (" + fract(x)"):rep(terms), { "x" }).code end
         local depth, deepest = 0, 0
         for mark in emitted(1000):gmatch("[()]") do
            depth = depth + (mark == "(" and 1 or -1)
            deepest = math.max(deepest, depth)
         end
         assert.is_true(deepest <= 65)
         assert.is_true(#emitted(10000) < 10.5 * #emitted(1000))
      end)

      it("explains a kernel's arguments and launch", function()
         local code = dew.emit_kernel(target, "advance", "p + v * dt", { "p: vec3[]", "v: vec3[]", "dt" }).code
         for _, part in ipairs { "in1: v, n packed elements of vec3", "value0: dt, one f32", "blocks of 256 threads",
            "advance(const float *in0, const float *in1, float *out0, float value0, unsigned long long n)" } do
            assert.matches(part, code, 1, true)
         end
         code = dew.emit_kernel(target, "k", "x", { "x: f32[]" }, { reduce = "max" }).code
         assert.matches("A reduction by max", code)
      end)

      it("lists a kernel's arguments in the order of its signature", function()
         for _, options in ipairs { {}, { reduce = "sum" } } do
            local code = dew.emit_kernel(target, "f", "a[k] + x", { "k: i32", "a: f32[]", "x: f32[]" }, options).code
            local listed, taken = {}, {}
            for name in code:gmatch("//   (%w+):") do table.insert(listed, name) end
            for name in code:match(" f(%b())"):gmatch("(%w+)[,)]") do table.insert(taken, name) end
            assert.equal(6, #taken)
            assert.same(taken, listed)
         end
      end)

      it("refuses mistakes", function()
         fails(function() emit("x + y", { x = "f32" }) end, "'y' has no type")
         fails(function() emit_fn("a b", "x", { "x" }) end, "a b")
         fails(function() emit_fn("f", "x + y", { "x" }) end, "'y' is not among the parameters")
         fails(function() emit_fn("f", "x", { "x: f32[]" }) end, "'[]'")
         fails(function() emit_fn("f", "x", { "x" }, { prefx = "a" }) end, "prefx")
         fails(function() emit("x", nil, { prefix = "1 " }) end, "prefix")
         fails(function() dew.emit_kernel(target, "k", "x", { "x: f32[]" }, { reduce = "total" }) end, "total")
         fails(function() dew.emit(target .. "x", "x") end, "unknown target")
      end)
   end)
end
