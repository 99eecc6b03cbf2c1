-- Each allocation and each vendor's call fails in turn, at each stop of spec/support/tour.lua.
local host = require "spec.host"
local process = require "spec.support.process"
local sim = require "spec.simulator"

-- A few stops take thousands of steps. Past the usual count they are only sampled, unless DEW_SPEC_SEEDS is set.
local function next_step(hardship, step)
   local usual = hardship == "Lua's" and 64 or 256
   return step + ((step < usual or os.getenv("DEW_SPEC_SEEDS")) and 1 or step // 8)
end

-- The copy of dew that can be starved is kept out of this Lua state, which other specs may share.
local function blocks() return host.run("return require 'rationed'.blocks()") end
local stops = host.run [[
   local names = {}
   for name in pairs(require "spec.support.tour".stops) do names[#names + 1] = name end
   table.sort(names)
   return table.concat(names, " ")]]
local device_stops = host.run "return table.concat(require 'spec.support.tour'.on_device, ' ')"

describe("a failure", function()
   local scratch = require "spec.support.scratch"()

   local function visit(name, hardship, step, device)
      local code = "return require 'spec.support.tour'.visit(%q, %q, %d, %q, %q)"
      local ok, result = pcall(host.run, code:format(name, hardship, step, scratch.folder, device or "cpu"))
      if not ok then error(("after %d steps: %s"):format(step, result), 0) end
      return result:find("^true") ~= nil, result:match("%x+$")
   end

   -- Gives how many visits met a failure.
   local function visit_at_each_step(name, hardship, device)
      local _, expected = visit(name, hardship, 1 << 27, device)
      local held, live, step = blocks(), sim.live(), 0
      for count = 0, math.huge do
         local refused, digest = visit(name, hardship, step, device)
         assert(digest == expected, ("after %d steps the next call gave another result"):format(step))
         assert(blocks() == held, ("after %d steps a block is lost"):format(step))
         assert.same(live, sim.live())
         assert.same({ 0, 0 }, { sim.current() })
         if not refused then return count end
         step = next_step(hardship, step)
      end
   end

   for name in stops:gmatch("%S+") do
      for _, whose in ipairs { "Lua's", "dew's", "one of dew's" } do
         it(("of allocations is reported and does no harm: %s, in %s"):format(whose, name), function()
            local in_lua_alone = whose ~= "Lua's" and (name == "help" or name == "hipify")
            assert(visit_at_each_step(name, whose) > 0 or in_lua_alone, "none failed")
         end)
      end
   end

   for name in device_stops:gmatch("%S+") do
      for _, device in ipairs { "sim-hip64", "sim-cuda" } do
         it(("of a vendor's call is reported and does no harm: on %s, in %s"):format(device, name), function()
            assert(visit_at_each_step(name, "a vendor's call", device) > 0, "none failed")
         end)
      end

      it("of the device's memory is reported and does no harm: in " .. name, function()
         assert(visit_at_each_step(name, "the device's", "sim-cuda") > 0 or name == "show", "none failed")
      end)
   end

   it("of allocations leaves no half-written file", function()
      for _, name in ipairs { "npy", "png", "jpeg", "npz", "csv" } do
         local step = 0
         while visit(name, "dew's", step) do step = step + 1 end
      end
      assert.equal("", process.shell("find %s -type f ! -name 'm.[a-z][a-z][a-z]'", scratch.folder))
   end)
end)
