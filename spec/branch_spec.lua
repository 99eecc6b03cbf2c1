-- A costly arm of an `if` is skipped where nothing takes it.
local common = require "spec.support.common"
local dew = require "dew"

-- Each is a condition and two arms, of an f32 `x` and an f64 `y` from 0 to 1, and a threshold `c`.
local CASES = {
   { "x > c", "x^2.4*sin(9*x) + exp(cos(5*x))*log(1 + x)", "0.5*x" },
   { "y > c", "sin(1e6*x) + exp(200*y)*log(y)", "cbrt(y) + log10(x)" },
   { "x > c", "vec3(sin(x), cos(x)*index(), sin(x)*exp(x))", "vec3(x)" },
   { "x > c", "exp(x)*(if y > 0.5 then log(x)*tanh(x) + asinh(x) else cos(x))", "x" },
   { "x > c", "sin(x) > cos(y)", "y > 0.5" },
   { "x > c", "for i = 1, i32(5*y) with s = x do if s > 0.7 then sin(s)*exp(-s) else s + 0.2", "x" },
   { "x > c", "sin(x[index() + 1])*exp(x[i32(100*y)])", "x" },
}

common.on_each_device("a branch", function(device)
   it("gives each element its own arm's bits, however many take it", function()
      local shape = { shape = device == "cpu" and 20011 or 300 }
      local x, y = dew.map("(random(1), f64(random(2)))", {}, shape)
      for _, case in ipairs(CASES) do
         local whole = ("if %s then (%s) else (%s)"):format(table.unpack(case))
         local yes, no = dew.map(case[2], { x = x, y = y }):copy(), dew.map(case[3], { x = x, y = y }):copy()
         yes:bytes()
         no:bytes()
         for _, c in ipairs { 2.0, 0.99, 0.9, 0.5, -1.0 } do
            local vars = { x = x, y = y, c = c, yes = yes, no = no }
            local expected = dew.map(("if %s then yes else no"):format(case[1]), vars)
            assert.is_true(expected:bytes() == dew.map(whole, vars):bytes(), whole .. " at " .. c)
         end
      end
   end)

   it("does not run a loop that no element reaches", function()
      local endless = "for i = 1, 2000000000 with a = x do for j = 1, 2000000000 with b = a do sin(b) + 1"
      local x = dew.range(1, 100, "f32")
      assert.same(x:totable(), dew.map("if x < 0 then (" .. endless .. ") else x", { x = x }):totable())
      assert.equal(0, dew.reduce("count", "x < 0 and (" .. endless .. ") > 1", { x = x }))
   end)
end)

describe("a branch in source", function()
   local TUPLE = "let (a, b) = if x > 0 then (let s = sin(x); (s*s, s + 1)) else (x, 2.0); 3*a + 5*b"

   it("is a statement where its arm has a local, and holds all the parts of a tuple", function()
      assert.equal([[
float f(float x) {
    bool t = x > 0.0f;
    float a;
    float b;
    if (t) {
        float s = sinf(x);
        a = s * s;
        b = s + 1.0f;
    } else {
        a = x;
        b = 2.0f;
    }
    return (3.0f * a) + (5.0f * b);
}]], dew.emit_fn("c", "f", TUPLE, { "x" }).code)
   end)

   it("is an expression where that skips the other arm, or the arms are cheap", function()
      assert.equal("((x > 0.0f) ? sinf(x) : x)", dew.emit("cuda", "if x > 0 then sin(x) else x").code)
      local function wgsl(text) return dew.emit_fn("wgsl", "f", text, { "x" }).code end
      assert.matches("select(", wgsl "if x > 0 then x*x else x", 1, true)
      assert.matches("if x > 0.0 {\n        t = sin(x);", wgsl "if x > 0 then sin(x) else x", 1, true)
   end)

   it("calls nothing in the arm that is not taken", function()
      local calls = 0
      local function sin(x)
         calls = calls + 1
         return math.sin(x)
      end
      local source = dew.emit_fn("lua", "f", TUPLE, { "x" })
      local f = load(source.helpers .. source.code .. " return f", "f", "t", { math = { sin = sin } })()
      assert.same({ 7, 0 }, { f(-1), calls })
      assert.same({ 3 * math.sin(1) ^ 2 + 5 * (math.sin(1) + 1), 1 }, { f(1), calls })
   end)

   it("is in kernels too", function()
      for _, target in ipairs { "hip", "cuda" } do
         local element = dew.emit_kernel(target, "k", TUPLE, { "x: f32[]" }).code:match("const auto element.-\n    };")
         assert.matches("if %(t%d+%) {\n[^\n]*sin", element)
      end
   end)
end)
