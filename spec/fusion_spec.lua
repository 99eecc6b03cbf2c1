-- Operators that fuse: a chain is one launch, and a script cannot tell but by speed.
local common = require "spec.support.common"
local dew = require "dew"
local embed = require "spec.embed"
local host = require "spec.host"
local operators = require "spec.support.operators"
local thread = require "spec.thread"

local fails, fn = common.fails, dew.fn

-- The simulator compiles each chain, so it has only the first few specs unless it is asked for by name.
local function is_spared(device) return device:find("^sim") and not os.getenv("DEW_SPEC_DEVICES") end

local function noise(count, seed, type)
   local text = ("%s(random(%d) * 4 - 1.3)"):format(type or "f32", seed)
   return dew.map(text, {}, { shape = count, device = "cpu" }):to(dew.device())
end

-- How much each of the statistics rises, and then what `action` gives.
local function cost_of(action)
   local before = dew.stats()
   local result = action()
   local rise = dew.stats()
   for name, count in pairs(before) do rise[name] = rise[name] - count end
   return rise, result
end

local function launches_of(action) return cost_of(action).launches end

local function bits_of(result)
   return type(result) == "number" and ("%q"):format(result) or result.type .. result:bytes()
end

-- `make` gives the arguments anew, since those of the second run can never be read by a pending array again.
local function assert_same_bits(work, make)
   local fused = bits_of(work(make()))
   assert(fused == bits_of(operators.one_at_a_time(work, make())), "the bits differ")
end

-- Runs code in a new Lua state, whose statistics start from nothing.
local function fresh(device, code, limits)
   local opening = "local dew = require 'spec.embed'.open { %s }; local fn = dew.fn; dew.use(%q); "
   return host.run(opening:format(limits or "", device) .. code)
end

common.on_each_device("a chain of operators", function(device)
   it("is one launch with no temporary, and compiles nothing for new numbers", function()
      assert.equal("7000.0 8000.0 2 1 0", fresh(device, [[
         local function full(x) return dew.frombytes(("f"):pack(x):rep(1000)) end
         local a, b, c = full(1), full(3), full(3)
         local first, second = (fn.abs(a - b) * c + 1):sum(), (fn.abs(a - b) * c + 2):sum()
         local stats = dew.stats()
         return table.concat({ first, second, stats.launches, stats.compiles, stats.peak_bytes - 12000 }, " ")]]))
   end)

   if is_spared(device) and device ~= "sim-cuda" then return end

   it("is summed in the order of the computed array, whatever its inputs' types", function()
      local function make() return noise(5003, 1), noise(5003, 2, "f64") end
      assert_same_bits(function(a, b) return (a / b):sum() end, make)
      assert_same_bits(function(a, b) return dew.scan("sum", "x", { x = a / b }) end, make)
   end)

   it("agrees in random programs with one operator at a time", function()
      local first, last = (os.getenv("DEW_SPEC_SEEDS") or ""):match("(%d+)%s+(%d+)")
      local length = is_spared(device) and 6 or 40
      first, last = tonumber(first or 1), tonumber(last or device == "cpu" and 300 or 2)
      local passed, launches, plain_launches = 0, 0, 0
      for seed = first, last do
         local lines = operators.make(seed, length, 4)
         local seen, count, expected
         launches = launches + launches_of(function() seen, count = operators.run(lines) end)
         plain_launches = plain_launches
            + launches_of(function() expected = operators.one_at_a_time(operators.run, lines) end)
         for i, text in ipairs(expected) do
            local function bare(message) return message and message:gsub("^.-:%d+: ", "") end
            assert.equal(bare(text), bare(seen[i]), ("seed %d:\n%s"):format(seed, table.concat(lines, "\n")))
         end
         assert.equal(#expected, #seen)
         passed = passed + count
      end
      assert(passed > (last - first + 1) * length / 2, "most statements were mistakes")
      assert(launches < plain_launches, "nothing was fused")
   end)

   it("keeps its value when a hand-written kernel writes its input, and is computed for one", function()
      if device == "cpu" then return fails(function() dew.module("") end, "sim") end
      local module <close> = dew.module("__global__ void k(float *to, const float *from) { *to = *from; }")
      local a, b = dew.array { 1 }, dew.array { 4.0 }:astype("f64")
      local old = a / b
      module:launch("k", { grid = 1, block = 1 }, a, fn.f32(b))
      assert.same({ 4, 0.25 }, { a[1], old[1] })
   end)

   if is_spared(device) then return end

   describe("gives the bits of one operator at a time:", function()
      local function floats() return noise(999, 1), noise(999, 2), noise(999, 3) end

      it("no multiply and add are fused across steps, and those within one stay so", function()
         assert_same_bits(function(a, b, c) return a * b + c end, floats)
         assert_same_bits(function(a, b, c) return fn.lerp(a, b, c) + (b - a) * c + a * (1 - c) end, floats)
         assert_same_bits(function(a, b, c) return fn.dot(fn.vec2(a, b), fn.vec2(c, a)) + a * c end, floats)
         if dew.device().arch == "portable" then return end
         local a, b, c = floats()
         assert.are_not.equal(dew.map("a * b + c", { a = a, b = b, c = c }):bytes(), (a * b + c):bytes())
      end)

      it("each step has its own type, and its own Lua numbers", function()
         assert_same_bits(function(a, b) return fn.f16(a) * fn.f16(b) + fn.f16(a * 1e5) end, floats)
         assert_same_bits(function(a, b) return fn.u8(fn.u8(a * 200) + fn.i8(b * 100)) * 3 end, floats)
         assert_same_bits(function(a, b) return fn.i32(a * 1000) / 3 * 0.1 + fn.f64(b) end, floats)
         assert_same_bits(function(a) return dew.zeros(999, "f64"):fill(fn.i32(a * 99) * 0.1) end, floats)
         assert_same_bits(function(a) return fn.sin(fn.vec2(a, 0.7)) end, floats)
      end)

      it("a function of the position or the shape sees its own call's", function()
         local placed = dew.define("spec_placed", { "x" }, "x + random(3) + index() / size()")
         local function make() return noise(5, 1), noise({ 4, 5 }, 2) end
         assert_same_bits(function(row, grid) return placed(row * 2) + grid end, make)
      end)

      it("in reductions, scans, filters and scatters", function()
         local function make() return noise({ 37, 41 }, 1), noise({ 41, 37 }, 2):transpose(), noise(41, 3, "f16") end
         for _, finish in ipairs {
            function(x) return x:sum() end,
            function(x) return x:variance() end,
            function(x) return x:sum { axis = 1 } end,
            function(x) return x:mean { axis = 2 } end,
            function(x) return dew.scan("sum", "x", { x = x }, { axis = 2 }) end,
            function(x) return dew.filter("x > 0", "x", { x = x }) end,
            function(x) return dew.scatter("max", "index(2)", "x", { x = x }, { out = dew.zeros(9) }) end,
         } do
            assert_same_bits(function(a, b, c) return finish(a * b + c) end, make)
         end
      end)
   end)

   it("raises each mistake on its own line", function()
      local a, freed = dew.array({ 1, 2 }, "i32") + 1, dew.zeros(2) + 1
      freed:free()
      local other = dew.zeros(2, { device = device == "cpu" and "sim-cuda" or "cpu" })
      for message, mistake in pairs {
         ["cannot take"] = function() return a * 0.5 & 1 end,
         ["the lengths differ"] = function() return a + dew.zeros(3) end,
         ["has been freed"] = function() return a + freed end,
         ["move an array"] = function() return a + other end,
         ["does not fit i32"] = function() return a + (1 << 40) end,
      } do
         fails(mistake, message, ("fusion_spec.lua:%d:"):format(debug.getinfo(mistake).linedefined))
      end
      fails(function() return dew.zeros { 1 << 21, 1 } + dew.zeros(1 << 21) end, "not enough memory")
      assert.same({ 2, 3 }, a:totable())
   end)

   describe("is not changed by", function()
      local ones = dew.kernel("x * 0 + 1", { "x" })
      for name, write in pairs {
         ["out"] = function(a) dew.map("1", {}, { out = a }) end,
         ["a kernel in place"] = function(a) ones:into(a, a) end,
         ["fill"] = function(a) a:fill(1) end,
         ["a view's fill"] = function(a) a:view(1, 1):fill(1) end,
         ["an element's store"] = function(a) a[1] = 1 end,
         ["a scatter"] = function(a) dew.scatter("set", 1, 1, {}, { out = a, shape = 1 }) end,
         ["a scan"] = function(a) dew.scan("sum", 1, {}, { out = a, shape = 3 }) end,
         ["a filter"] = function(a) dew.filter(1, 1, {}, { out = a, shape = 1 }) end,
         ["a reduction's output"] = function(a) dew.reduce("sum", 1, {}, { out = a:view(1, 1), shape = 1 }) end,
      } do
         it(name .. ", with one reader or with many", function()
            for _, count in ipairs { 1, 4 } do
               local a, readers = dew.array { 5, 6, 7 }, {}
               local view = a:view(1)
               for i = 1, count do readers[i] = a * i + 1 end
               write(a)
               assert.same({ 1, 1 }, { a[1], view[1] })
               for i = 1, count do assert.same({ 5 * i + 1, 6 * i + 1, 7 * i + 1 }, readers[i]:totable()) end
            end
         end)
      end

      local function lend_at(data)
         return embed.lend { data = data, bytes = 4, type = "f32", shape = { 1 }, device = device }
      end

      for name, expose in pairs {
         ["a pointer"] = function(a) return tonumber(("%p"):format(a:pointer())) end,
         ["dew_toarray"] = function(a) return embed.inspect(a).data end,
         ["a tensor"] = function(a)
            local exported = embed.export(a)
            embed.delete(exported.tensor)
            return exported.data
         end,
      } do
         it("a host that writes through " .. name .. ", before or after it is made", function()
            local a = dew.array { 2 } + 3
            local before = a * 2
            local alias = lend_at(expose(a))
            local after, of_lent = a * 3, alias * 4
            assert.equal(5, alias[1])
            alias[1] = 1
            embed.revoke(embed.inspect(alias).data)
            assert.same({ 1, 10, 15, 20 }, { a[1], before[1], after[1], of_lent[1] })
         end)
      end

      it("a write that fails, which changes no array either", function()
         local a = dew.array { 5, 6, 7 }
         local twice, checked = a * 2, dew.zeros(3):edge "error"
         fails(function() dew.map("t + e[4]", { t = twice, e = checked }, { out = a }) end, "outside 'e'")
         assert.same({ { 5, 6, 7 }, { 10, 12, 14 } }, { a:totable(), twice:totable() })
      end)

      it("freeing an input or a step", function()
         local a = dew.array { 1, 2 }
         local step = a * 2
         local last = step + a
         a:free()
         step:free()
         assert.same({ 3, 6 }, last:totable())
         fails(function() return step[1] end, "freed")
      end)

      it("a new definition of its function", function()
         local a = dew.array { 1, 2 }
         local scaled = dew.define("spec_scaled", { "x" }, "x * 2")
         local old = scaled(a) + 1
         dew.define("spec_scaled", { "x" }, "x * 10")
         collectgarbage()
         assert.same({ { 3, 5 }, { 11, 21 } }, { old:totable(), (scaled(a) + 1):totable() })
      end)
   end)

   it("has views, and takes writes", function()
      local a = dew.array { { 1, 2 }, { 3, 4 } }
      local sum = a * 2 + 1
      local column, later = sum:slice({}, 2), sum + 1
      assert.same({ { 4, 8 }, { 6, 10 } }, (sum:transpose() + 1):totable())
      column:fill(0)
      assert.same({ { { 3, 0 }, { 7, 0 } }, { { 4, 6 }, { 8, 10 } } }, { sum:totable(), later:totable() })
      local unread = a + 1
      unread[1] = 9
      assert.same({ { 9, 3 }, { 4, 5 } }, unread:totable())
   end)

   it("is taken into maps, kernels, fills and reductions, with no temporary", function()
      local a, out, kernel = noise({ 8, 8 }, 1), dew.zeros { 8, 8 }, dew.kernel("x * t", { "x", "t" })
      local row = dew.zeros(8)
      for _, use in ipairs {
         function(x) out:fill(x) end,
         function(x) dew.map("x + y", { x = x, y = x * 2 }, { out = out }) end,
         function(x) kernel:into(out, x, 2) end,
         function(x) dew.reduce({ "min", "max" }, "x * x", { x = x }) end,
         function(x) x:sum { axis = 1, out = row } end,
      } do
         collectgarbage()
         local cost = cost_of(function() use(a * a + 1) end)
         assert.same({ 1, 0 }, { cost.launches, cost.bytes })
      end
   end)

   it("is computed once if it is indexed, used often, or costly and broadcast", function()
      local a, grid = noise(2000, 1), dew.zeros { 3, 2000 }
      local function is_kept(array, use)
         collectgarbage()
         return cost_of(function() use(array) end).bytes == 8000
      end
      assert.is_true(is_kept(a + 1, function(x) dew.reduce("sum", "x[index() + 1]", { x = x }) end))
      assert.is_true(is_kept(fn.exp(a), function(x) (grid * x):sum() end))
      assert.is_false(is_kept(a + 1, function(x) (grid * x):sum() end))
      assert.is_false(is_kept(fn.exp(a), function(x) (x / x:sum()):max() end))
      assert.is_true(is_kept(fn.exp(a), function(x) for i = 1, 3 do (x * i):sum() end end))
   end)

   it("is computed by dew.sync and dew.time if nothing has read it, without its steps", function()
      local a = noise(100, 1)
      dew.sync()
      local kept = a * a + 1
      assert.equal(1, launches_of(dew.sync))
      assert.equal(0, launches_of(function() return kept[1] end))
      assert.equal(2, launches_of(function() dew.time(function() return a * a + 1 end, { runs = 2 }) end))
      assert.equal(1, launches_of(function() dew.time(function() return (a * a + 1):sum() end) end))
   end)

   describe("in a long loop", function()
      local rounds = device:find("^sim") and 300 or 10000
      -- Gives the launches, the compiles and the most arrays at once. Those follow the pace of Lua's collector, so Lua
      -- 5.5 is given that of 5.4.
      local function loop(body, count)
         local code = [[
            if _VERSION ~= "Lua 5.4" then collectgarbage("param", "pause", 200) end
            local x, y = dew.zeros(%d), dew.zeros(%d)
            for _ = 1, %d do %s end
            assert(x[1] == 0)
            local stats = dew.stats()
            return ("return %%d, %%d, %%d"):format(stats.launches, stats.compiles, stats.peak_bytes)]]
         return load(fresh(device, code:format(count, count, rounds, body)))()
      end

      for body, most_launches in pairs {
         ["x = x * 0.5 + y"] = 0.1,
         ["x:fill(x + 0.1 * (x * x - y))"] = 1,
         ["x:view(2, 999):fill(0.5 * (x:view(1, 998) + x:view(3, 1000)) - x:view(2, 999))"] = 1,
         ["x = x * 0.5 + y; x:max()"] = 2,
      } do
         it("takes few launches, compiles and bytes: " .. body, function()
            local launches, compiles, peak = loop(body, 1000)
            assert(launches <= most_launches * rounds + 1, launches)
            assert(compiles <= 6, compiles)
            assert(peak <= 16 << 20, peak)
         end)
      end

      it("does not keep alive what has been freed, even with the collector stopped", function()
         local peak = tonumber(fresh(device, [[
            collectgarbage("stop")
            local total, corners = dew.zeros(1 << 20), {}
            for i = 1, 20 do
               local big <close> = dew.zeros(1 << 20)
               local corner <close> = big:view(1, 1)
               local old <close> = total
               total, corners[i] = old + big, corner + 1
            end
            return dew.stats().peak_bytes]]))
         assert(peak <= 40 << 20, peak)
      end)
   end)

   describe("under a limit on memory", function()
      for name, limit in pairs { memory_limit = "", ["a host's cap"] = "memory = 3500000" } do
         it("counts from its own line, and so can always be computed: " .. name, function()
            assert.equal("2.0 3.0 200.0", fresh(device, [[
               if dew.config().memory_limit == math.huge then dew.config { memory_limit = 3500000 } end
               local a = dew.zeros(250000)
               local b, c = a + 2, a + 3
               local ok, message = pcall(function() return a + 4 end)
               assert(not ok and message:find("not enough memory"), message)
               a:fill(0)
               local first, second = b[1], c[1]
               b, c = nil, nil
               for _ = 1, 100 do a = a + 1 + 1 end
               return table.concat({ first, second, a[1] }, " ")]], limit))
         end)
      end
   end)

   it("is cut to fit a host's cap on operations, which refuses only a single operator", function()
      assert.equal("31.0 62.0", fresh(device, [[
         local x = dew.array { 0, 0 }
         local ok, message = pcall(fn.smoothstep, 0, x, x)
         assert(not ok and message:find("does not allow over 4"), message)
         for _ = 1, 5 do x = x * 2 + 1 end
         return (x + 0)[1] .. " " .. (x * 1 + 0):sum()]], "operations = 4"))
   end)

   it("meets a host's cap on rounds on its own line", function()
      assert.matches("more than the 5 rounds", fresh(device, [[
         local slow = dew.define("slow", { "x" }, "for i = 1, 9 with s = x do s * x")
         return select(2, pcall(slow, dew.zeros(2) + 1))]], "rounds = 5"))
   end)
end)

describe("a pending array", function()
   it("stays pending and usable when a hook stops its computation", function()
      local a = noise(1 << 21, 1)
      local function slow() return fn.erf(fn.atan(fn.tan(fn.cbrt(fn.asinh(a))))) end
      local pending = slow()
      collectgarbage()
      local cost = cost_of(function()
         fails(function()
            debug.sethook(function() error("enough") end, "", 5000)
            return pending[1]
         end, "enough")
         debug.sethook()
      end)
      assert.equal(0, cost.bytes)
      assert(pending:bytes() == slow():bytes())
   end)

   it("is computed in the default floating-point mode when a host asks for it", function()
      local a = noise(99, 1)
      local third = a / 3
      assert.is_true((thread.in_mode("upward", embed.inspect, third)))
      assert.equal((a / 3):bytes(), third:bytes())
   end)

   it("may have more operands than one kernel takes", function()
      local variables, names = {}, {}
      for i = 1, 120 do
         names[i] = "x" .. i
         variables[names[i]] = dew.array { i } * 2
      end
      assert.equal(120 * 121, dew.reduce("sum", table.concat(names, " + "), variables))
      assert.equal(120 * 121, dew.reduce("sum", table.concat(names, " + ", 1, 60), variables) + 60 * 181)
   end)

   it("outlasts the record of the chains that have been launched", function()
      local a = dew.array { 1 }
      for bits = 1, 600 do
         local x, expected = a, 1
         for place = 0, 9 do
            local adds = bits >> place & 1 == 1
            x, expected = adds and x + 1 or x * 2, adds and expected + 1 or expected * 2
         end
         assert.equal(expected, x[1])
      end
   end)
end)
