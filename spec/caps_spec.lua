-- The limits that a host opens dew with, and a script's attempts to lift them.
local common = require "spec.support.common"
local dew = require "dew"
local host = require "spec.host"
local process = require "spec.support.process"

local fails = common.fails

-- Runs code in a new Lua state, in which `refuses(text, f, ...)` asserts an error.
local function opening(limits)
   return ([[
      local embed = require "spec.embed"
      local dew = embed.open { %s }
      local function refuses(text, ...)
         local ok, message = pcall(...)
         assert(not ok and message:find(text, 1, true), ok and "no error with: " .. text or message)
      end ]]):format(limits)
end

local function capped(limits, code, device)
   return host.run(("%s dew.use(%q) %s"):format(opening(limits), device or "cpu", code))
end

common.on_each_device("the cap on operations", function(device)
   it("refuses a larger kernel before it is compiled, and writes nothing", function()
      assert.equal("3.0 0 3.0", capped("operations = 4", [[
         local x = dew.array { 1 }
         local vars = { a = 2, x = x, y = x }
         local out = dew.map("a * x + y", vars)
         local first, compiled, longer = out[1], dew.stats().compiles, "-(a * x + y)"
         local refusal = "the kernel has 5 operations, and the host does not allow over 4"
         refuses(refusal, dew.map, longer, vars, { out = out })
         refuses(refusal, dew.reduce, "sum", longer, vars)
         refuses(refusal, dew.reduce, "sum", longer, vars, { axis = 1 })
         refuses(refusal, dew.scan, "sum", longer, vars)
         refuses("does not allow over 4", dew.filter, "x > 0", longer, vars)
         refuses("does not allow over 4", dew.scatter, "sum", "i32(x)", longer, vars, { out = out })
         return first .. " " .. dew.stats().compiles - compiled .. " " .. out[1] ]], device))
   end)
end)

common.on_each_device("the cap on rounds", function(device)
   -- Each takes exactly 100 rounds for the given n, and more for the next.
   for name, case in pairs {
      ["a bound"] = { "for i = 1, n with s = 0 do s + i", 100 },
      ["a condition"] = { "for i = 1, 2000000000 with s = 0.0 while s < n do s + 1", 100 },
      ["nested loops"] = { "for i = 1, n with s = 0 do for j = 1, 9 with t = s do t + j", 10 },
      ["loops in turn"] = { "(for i = 1, n with s = 1 do s + i) + (for i = 1, 30 with t = n do t * 3 % 7)", 70 },
      ["a loop in the condition of one that ends by its bound"] = {
         "for i = 1, 2 with s = 0 while (for j = 1, n with t = s do t) < 9 do s + 1", 49 },
      ["a loop in a condition"] = {
         "for i = 1, 999 with s = 0 while (for j = 1, 49 + (i > 1) * n with t = s do t) < 1 do s + 1", 1 },
   } do
      it("counts " .. name .. " alike in a map, for a value or an array, and in eval", function()
         local text, n = table.unpack(case)
         local want = dew.map(text, { n = dew.array({ 1, n }, "i32") })[2]
         assert.equal(("%s "):format(want):rep(3), capped("rounds = 100", ([[
            local text, n, results = %q, %d, ""
            for _, run in ipairs {
               function(n) return dew.map(text, { n = dew.array({ 1, n }, "i32") })[2] end,
               function(n) return dew.map(text, { n = n }, { shape = 2 })[2] end,
               function(n) return dew.parse(text):eval { n = n } end,
            } do
               results = results .. run(n) .. " "
               refuses("more than the 100 rounds that the host allows", run, n + 1)
            end
            return results]]):format(text, n), device))
      end)
   end

   it("ends loops that would never end, wherever they hide", function()
      assert.equal("done", capped("rounds = 1000", [[
         local x = dew.full(3, 1)
         for _, form in ipairs { "do #", "while (#) > 0 do s + 1" } do
            local text = "s + 1"
            for _ = 1, 8 do text = "for i = 1, 2e9 with s = s " .. form:gsub("#", text) end
            refuses("1000 rounds", dew.map, text, { s = x })
            refuses("1000 rounds", dew.parse(text).eval, dew.parse(text), { s = 1 })
         end
         refuses("1000 rounds", dew.define("spin", { "x" }, "for i = 1, 2e9 with s = x do s + 1"), 1)
         refuses("1000 rounds", dew.fn.spin, x)
         return "done"]], device))
   end)

   it("holds for every kind of call, which then writes nothing", function()
      assert.equal("7.0 7.0 7.0 | 6.0 6.0", capped("rounds = 3", [[
         local text, out = "for i = 1, n with s = 0.0 do s + w[i]", dew.full(3, 7)
         local vars = { n = dew.array({ 1, 4, 2 }, "i32"), w = dew.full(4, 1) }
         refuses("3 rounds", dew.map, text, vars, { out = out })
         refuses("3 rounds", dew.reduce, "sum", text, vars)
         refuses("3 rounds", dew.reduce, "sum", text, vars, { axis = 1 })
         refuses("3 rounds", dew.scan, "sum", text, vars, { out = out })
         refuses("3 rounds", dew.filter, "n > 0", text, vars, { out = out })
         refuses("3 rounds", dew.scatter, "sum", "n", text, vars, { out = out })
         vars.n[2] = 3
         return table.concat(out:totable(), " ") .. " | " .. dew.reduce("sum", text, vars) .. " "
            .. dew.scan("sum", text, vars)[3] ]], device))
   end)

   it("changes no result, and costs a second launch only where the bounds do not settle it", function()
      local code = [[
         local c = dew.map("complex(x, 0.3)", { x = dew.linspace(-2, 1, 3001) })
         local before = dew.stats().launches
         local z = dew.map("for i = 1, n with z = 0 while abs(z) < 2 and i <= 50 do z * z + c", { c = c, n = %d })
         return (dew.stats().launches - before) .. z:bytes():gsub(".", string.byte):sub(-4000)]]
      local free = capped("", code:format(50), device)
      assert.equal(free, capped("rounds = 50", code:format(50), device))
      assert.equal("2" .. free:sub(2), capped("rounds = 50", code:format(51), device))
      assert.equal("2" .. free:sub(2), capped("rounds = 1 << 30", code:format(2e9), device))
   end)
end)

common.on_each_device("the cap on memory", function(device)
   it("can be lowered, but not raised", function()
      assert.equal("1048576", capped("memory = 1 << 20", [[
         refuses("the host allows 1048576", dew.zeros, 300000)
         refuses("the host does not allow a memory_limit above 1048576", dew.config, { memory_limit = 2 << 20 })
         dew.config { memory_limit = 1000 }
         refuses("memory_limit is 1000", dew.zeros, 1000)
         for _, none in ipairs { false, 0, math.huge } do
            dew.config { memory_limit = none }
            refuses("not enough memory", dew.zeros, 300000)
         end
         for _ = 1, 20 do dew.zeros(200000) end
         local bins = dew.zeros(500000, "u8")
         refuses("the host allows", dew.scatter, "max", "index()", "x", { x = bins }, { out = bins })
         dew.scatter("max", "1", "x", { x = dew.zeros(1, "u8") }, { out = bins }) -- its scratch follows its input
         return dew.config(dew.config()).memory_limit]], device))
   end)
end)

describe("a host's limits", function()
   it("leave a large scatter fewer copies of its bins", function()
      assert.equal("40 40", capped("memory = 64 << 20", [[
         local bins = dew.zeros(1e6)
         for _, held in ipairs { 1, 11e6 } do
            local _ <close> = dew.zeros(held)
            dew.scatter("sum", "index() % 1000000 + 1", 0.5, nil, { out = bins, shape = 4e7 })
         end
         return ("%d %d"):format(bins:min(), bins:max())]]))
   end)

   it("let a large image be shown with no rounds to spare", function()
      local code = [[return dew.show(dew.map("f32(index(1) > 540)", nil, { shape = { 1080, 1920 } }),
         { print = false, width = 8 })]]
      assert.equal("f32[1080, 1920] on cpu, from 0 to 1\n        \n@@@@@@@@", capped("rounds = 1", code))
   end)

   it("count the expressions that a script keeps, and not those that it drops", function()
      for _, make in ipairs {
         [[dew.parse(("x + "):rep(500) .. i)]],
         [[dew.parse((" "):rep(50000) .. i)]],
         [[big:subs { x = i }]],
         [[(function(e) return e:eval { x = 1 } and e end)(big + i)]],
      } do
         assert.equal("true", capped("memory = 1 << 20", ([[
            local big, kept = dew.parse(("sin(x) + "):rep(500) .. "1"), {}
            local function make(i) return %s end
            for i = 1, 200 do make(i) end
            refuses("the host allows", function() for i = 1, 200 do kept[i] = make(i) end end)
            kept, big = nil
            return #dew.zeros(250000) > 0]]):format(make)))
      end
   end)

   it("count the functions that a script defines, until it replaces them", function()
      assert.equal("true", capped("memory = 1 << 20", [[
         local x = dew.var("x")
         for _ = 1, 20000 do dew.define("f", { "x" }, x) end
         collectgarbage()
         assert(#dew.zeros(250000) > 0)
         refuses("the host allows", function() for i = 1, 20000 do dew.define("g" .. i, { "x" }, x) end end)
         return true]]))
   end)

   it("are not used up by the cache of texts", function()
      assert.equal("600.0", capped("memory = 100000", [[
         local x, last = dew.zeros(1)
         for i = 1, 600 do last = dew.parse("x + " .. i):eval { x = 0 } and dew.map("x + " .. i, { x = x })[1] end
         return last]]))
   end)

   it("set the threads", function()
      assert.equal("3 2 3", capped("threads = 3", [[
         local first = dew.config().threads
         refuses("the host does not allow threads above 3", dew.config, { threads = 4 })
         return first .. " " .. dew.config { threads = 2 }.threads .. " " .. dew.config { threads = 3 }.threads]]))
   end)

   it("forbid native code", function()
      if dew.device("cpu").arch == "portable" then return pending("this processor gets no native code") end
      local function makes_code(limits)
         return process.lua(("print(require 'spec.host'.run(%q))"):format(opening(limits) .. [[
            dew.zeros(1e5, { device = "cpu" }):map("x + 1")
            return io.open("/proc/self/maps"):read("a"):find("r%-xp 00000000 00:00 0 *\n") ~= nil]]), { DEW_JIT = "1" })
      end
      assert.equal("true", makes_code("forbidden = embed.UNTRUSTED"))
      assert.equal("false", makes_code("forbidden = embed.NO_NATIVE_CODE"))
   end)

   it("forbid each way out, under its own flags only", function()
      local attempts = {
         ["dew.zeros(1):pointer()"] = "NO_POINTERS",
         ["dew.use('sim-cuda')"] = "NO_SIMULATOR NO_FILES NO_NATIVE_CODE",
         ["dew.zeros(1):to('sim-hip32')"] = "NO_SIMULATOR NO_FILES NO_NATIVE_CODE",
         ["dew.config { cache_dir = 'elsewhere' }"] = "NO_FILES",
         ["dew.load('absent/a.npy')"] = "NO_FILES",
         ["dew.save('absent/a.npy', dew.zeros(1))"] = "NO_FILES",
         ["dew.load('absent/a.csv')"] = "NO_FILES",
         ["dew.save('absent/a.npz', {})"] = "NO_FILES",
         ["dew.compile('cuda', '')"] = "NO_KERNELS NO_FILES",
         ["dew.module('')"] = "NO_KERNELS NO_FILES",
      }
      for attempt, flags in pairs(attempts) do
         for flag in ("NO_FILES NO_POINTERS NO_SIMULATOR NO_KERNELS NO_NATIVE_CODE UNTRUSTED"):gmatch("%S+") do
            local message = capped("forbidden = embed." .. flag,
               ("return select(2, pcall(function() %s end))"):format(attempt))
            assert.equal(flag == "UNTRUSTED" or flags:find(flag) ~= nil, message:find("the host does not allow") ~= nil,
               attempt .. " under " .. flag)
         end
      end
   end)

   it("keep a GPU's kernels off the disk when files are forbidden", function()
      local folder = process.make_folder()
      finally(function() process.remove_folder(folder) end)
      local function entries(limits)
         local code = opening(limits) .. "dew.config(dew.config()) return dew.full(3, 1, { device = 'cuda' }):sum()"
         assert.equal("3.0", process.lua(("print(require 'spec.host'.run(%q))"):format(code),
            { DEW_CACHE_DIR = folder, DEW_CUDA_LIBRARY = process.simulator, DEW_NVRTC_LIBRARY = process.simulator }))
         return process.shell("ls %s", folder)
      end
      assert.equal("", entries("forbidden = embed.UNTRUSTED"))
      assert.not_equal("", entries(""))
   end)

   it("outlast loading dew again", function()
      assert.equal("true", capped("threads = 1", [[
         assert(require "dew" == dew)
         package.loaded.dew = nil
         refuses("already open", embed.open, {})
         return require "dew" == dew]]))
   end)

   it("are refused if this dew does not know them", function()
      fails(function() capped("forbidden = 1 << 17", "") end, "unknown flag")
      fails(function() capped("reserved = 1", "") end, "reserved field")
   end)
end)
