-- What a person at the prompt uses: printing, help, show, source and time.
local common = require "spec.support.common"
local dew = require "dew"
local process = require "spec.support.process"

local fails, refused = common.fails, common.refused

local function has(text, ...)
   for _, part in ipairs { ... } do assert.matches(part, text, 1, true) end
end

describe("printing", function()
   it("shows what each table holds", function()
      assert.equal("{2, 3}", tostring(dew.zeros { 2, 3 }.shape))
      assert.equal('{"x", "y"}', tostring(dew.parse("y + x"):vars()))
      assert.equal("{column = 3, line = 1}", tostring(select(3, dew.check("x $"))))
      assert.matches("^{bytes = %d+, cache_hits = %d+, compiles = ", tostring(dew.stats()))
      assert.matches(", threads = %d+}$", tostring(dew.config()))
      assert.matches("^{.*cpu}$", tostring((dew.devices())))
      has(tostring(dew), dew.version, "dew.help")
      has(tostring(dew.fn), "dew.help")
   end)

   it("shows comparisons and what the porting tools find", function()
      assert.equal("{index = 1, max_abs = 2.0, max_ulp = 2, mismatches = 1}",
         tostring(select(2, dew.compare(dew.array({ 1 }, "i32"), dew.array({ 3 }, "i32")))))
      assert.equal('{{line = 1, name = "cudaOdd"}}', tostring(select(2, dew.hipify("cudaOdd();"))))
      has(tostring(dew.audit("#define WARP_SIZE 32")), '{{kind = "warp-literal", line = 1, message = "WARP_SIZE is')
   end)

   it("shows a module's device, and help knows its methods", function()
      local module = dew.module("__global__ void nothing() {}", { device = "sim-hip32" })
      assert.equal("module on sim-hip32", tostring(module))
      has(dew.help(module), "launch set get free")
      has(dew.help(), " launch ")
      assert.equal(dew.help("m:launch"), dew.help(module.launch))
      assert.is_nil(dew.help("m:free"):find("Array"))
      module:free()
      assert.equal("module (freed)", tostring(module))
   end)

   it("shows a kernel's parameters and the start of its expression", function()
      assert.equal("kernel(p: vec3[], dt) p * dt", tostring(dew.kernel("p*dt", { "p: vec3[]", "dt" })))
      local long = tostring(dew.kernel(("x + "):rep(1000) .. "x", { "x" }))
      assert.is_true(#long < 100 and long:find("%.%.%.$") ~= nil)
   end)
end)

describe("dew.help", function()
   it("knows every function, by name or by itself", function()
      local overview = dew.help():gsub("\n", " ")
      for prefix, functions in pairs { ["dew."] = dew, ["fn."] = dew.fn } do
         for name, value in pairs(functions) do
            if type(value) == "function" then
               has(overview, " " .. name .. " ")
               has(dew.help(prefix .. name), name)
               assert.equal(dew.help(prefix .. name), dew.help(value))
            end
         end
      end
   end)

   it("gives each signature of a built-in, an operator or a defined function", function()
      has(dew.help("clamp"), "clamp(x, lo, hi) = min(max(x, lo), hi)", "by component")
      has(dew.help("dot"), "dot(a: vec2, b: vec2)", "dot(a: quat, b: quat)")
      has(dew.help("mix"), "mix is lerp\nlerp(a, b, t)")
      has(dew.help("*"), "(m: mat3, v: vec3)")
      assert.equal("normal(seed, k?)", dew.help("normal"))
      dew.define("first", { "a" }, "a")
      dew.define("second", { "a", "b" }, "b")
      assert.equal("second(a, b)", dew.help("second"))
   end)

   it("gives parameters, options and methods", function()
      has(dew.help("reduce"), "dew.reduce(op, expr, vars, options)", '"argmax"', "axis?", "out?", "Kernel:reduce(")
      assert.equal(dew.help("a:view"), dew.help(dew.zeros(1).view))
      has(dew.help("max"), "Array:max(", "max(a, b, ...)")
      has(dew.help(dew.kernel("x", { "x" })), "into reduce with source")
   end)

   it("shows the syntax for a keyword", function()
      has(dew.help("for"), "for i = first, last with")
      has(dew.help("let"), "let a = x;")
   end)

   it("guesses at a name that it does not know", function()
      refused("did you mean 'smoothstep'", dew.help("smothstep"))
      refused("no help on ''", dew.help(""))
      fails(function() dew.help(print) end, "repl_spec.lua", "the topic must be")
   end)
end)

common.on_each_device("at the prompt", function(device)
   local function drawn(array, width, height, color)
      return dew.show(array, { width = width, height = height, color = color, print = false })
   end

   it("a plot joins its points, and leaves a gap for what is not finite", function()
      assert.equal(("f32[5] on %s, from 0 to 1, 1 not finite\n"):format(device) .. [[
        1 ┤⢠⠇ ⠸⡄
        0 ┤⡞   ⢳
           1   5]], drawn(dew.array { 0, 1, 0 / 0, 1, 0 }, 16, 2))
   end)

   it("a plot keeps a lone spike", function()
      local a = dew.zeros(100001)
      a[50001] = -3
      assert.matches("\n +%-3 ┤ +[\x80-\xff]+\n", drawn(a, 40, 4))
   end)

   it("an image averages its blocks, in shades or in colour", function()
      local a = dew.map("f32(index(2) > 20 and (index(1) > 20 or index(2) % 2 == 0))", nil, { shape = { 40, 40 } })
      assert.equal(("f32[40, 40] on %s, from 0 to 1\n  ++\n  @@"):format(device), drawn(a, 4, 2))
      local pixels = dew.array({ { { 255, 0, 0, 255 }, { 0, 0, 0, 0 } }, { { 0, 200, 0, 51 }, { 1, 2, 3, 255 } } },
         "vec4<u8>")
      assert.equal("\27[38;2;255;0;0m\27[48;2;0;40;0m▀\27[38;2;0;0;0m\27[48;2;1;2;3m▀\27[0m",
         drawn(pixels, 2, 1, true):match("\n(.*)"))
   end)

   it("k:source shows what the latest call ran", function()
      local k = dew.kernel(function(x, t) return dew.fn.exp(x) * dew.fn.cos(t) end)
      has(k:source(), "Not yet called", "cos")
      k(dew.zeros(3, "f64"), 2)
      has(k:source(), "x: f64[], in0", device == "cpu" and "f64 = exp(t1)" or "__global__")
      assert.is_nil(k:source():find("cos", 1, true)) -- the host works that out
      has(k:source("cuda"), "const double *in0")
      k:reduce("max", dew.zeros(3, "f64"), 2)
      has(k:source("hip"), "reducing by max", "partials")
   end)
end)

describe("dew.show", function()
   it("prints, unless told not to", function()
      assert.equal("f32[0] on cpu, empty\n0", process.lua("print(select('#', dew.show(dew.zeros(0))))",
         { DEW_DEVICE = "cpu" }))
   end)

   it("draws every type and size within the room that it is given", function()
      for _, type in ipairs { "f32", "f64", "i64", "u8", "bool", "vec2", "vec3<i32>", "vec4", "complex", "quat" } do
         for _, shape in ipairs { {}, { 2 }, { 1, 900, 1 }, { 2, 2 }, { 3, 700 }, { 700, 1, 3 } } do
            local a = dew.zeros(shape, type)
            local lines = 0
            for line in dew.show(a, { width = 30, height = 12, print = false }):gmatch("\n([^\n]*)") do
               lines = lines + 1
               assert.is_true(utf8.len(line) <= 30)
            end
            assert.is_true(lines >= 1 and lines <= 13)
         end
      end
      has(dew.show(dew.array({ -1.7e308, 1.7e308 }, "f64"), { print = false }), "from -1.7e+308 to 1.7e+308")
      has(dew.show(dew.full({ 2, 2 }, 0 / 0), { print = false, color = true }), "4 not finite")
   end)

   it("says what it cannot draw", function()
      fails(function() dew.show { 1, 2 } end, "must be an array")
      fails(function() dew.show(dew.zeros { 2, 2, 2 }) end, "repl_spec.lua", "3 axes")
      fails(function() dew.show(dew.zeros(2, "mat2")) end, "matrices")
      fails(function() dew.show(dew.zeros(2), { width = 0 }) end, "width must be from 1")
   end)
end)

describe("k:source", function()
   it("lists any instruction for the CPU", function()
      local count = 0
      for _, case in ipairs(common.cases("emit")) do
         if not case.types and dew.check(case.expr) then
            assert.is_nil(dew.kernel(case.expr, dew.parse(case.expr):vars()):source("cpu"):find("(null)", 1, true))
            count = count + 1
         end
      end
      assert.is_true(count > 10)
      has(dew.kernel("for i = 1, 9 with s = 0 do s + p[i].y", { "p: vec2[]" }):source("cpu"), "loop(", "].2", "final(")
   end)

   it("needs the types where f32 will not do", function()
      local k = dew.kernel("length(v)", { "v" })
      fails(function() k:source() end, "call it first")
      fails(function() k:source("metal") end, "unknown target", "cpu")
      for target in ("c opencl glsl wgsl lua rust"):gmatch("%S+") do
         fails(function() dew.kernel("x", { "x" }):source(target) end, target .. "' has no kernels")
      end
   end)
end)

describe("dew.time", function()
   it("gives the least of its runs, on the clock", function()
      local pauses = { "0.6", "0.05", "0.6" }
      local seconds, remark = dew.time(function() process.shell("sleep %s", table.remove(pauses)) end, { runs = 3 })
      assert.is_true(seconds >= 0.05 and seconds < 0.6 and #pauses == 0 and remark == nil)
      fails(function() dew.time(print, { runs = 0 }) end, "1 or more")
      fails(function() dew.time(function() error("inside") end) end, "inside")
   end)

   it("counts the work that its function queues, and none that came before", function()
      local x = dew.zeros(4096, { device = "sim-cuda" })
      local slow = dew.kernel("for i = 1, 2000 with s = x do sin(s) + 1", { "x" })
      local function queue() slow:into(x, x) end
      assert.matches("compiling 1 kernel", (select(2, dew.time(queue))))
      local seconds = dew.time(queue)
      queue()
      assert.is_true(dew.time(function() end) < seconds / 4)
      assert.is_true(seconds > 4096 * 2000 * 1e-9)
   end)
end)

describe("with no standard library", function()
   it("all of this works, and show gives its text", function()
      assert.equal("true", process.lua([[
         local print, name = print, os.tmpname()
         os.remove(name)
         local remove = os.remove
         debug.setmetatable("", nil)
         local pairs, globals = pairs, _G
         for key in pairs(globals) do globals[key] = nil end
         local a = dew.array { { 1, 0 }, { 0, 1 } }
         print(#dew.show(a) > 40 and #dew.show(a:reshape(4)) > 40 and #dew.help() > 40 and #dew.help("map") > 40
            and dew.time(dew.sync) < 1 and dew.save(name .. ".npy", a) and #dew.load(name .. ".npy") == 4)
         remove(name .. ".npy")]], { DEW_DEVICE = "cpu" }))
   end)
end)
