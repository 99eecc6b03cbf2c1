-- Each allocation fails in turn, Lua's and dew's own, at each stop of spec/support/tour.lua.
local host = require "spec.host"
local process = require "spec.support.process"

-- A few stops make thousands of allocations. Past the usual count they are only sampled, unless DEW_SPEC_SEEDS is set.
local function next_step(whose, step)
   local usual = whose == "Lua's" and 64 or 256
   return step + ((step < usual or os.getenv("DEW_SPEC_SEEDS")) and 1 or step // 8)
end

-- The copy of dew that can be starved is kept out of this Lua state, which other specs may share.
local function blocks() return host.run("return require 'rationed'.blocks()") end
local stops = host.run [[
   local names = {}
   for name in pairs(require "spec.support.tour".stops) do names[#names + 1] = name end
   table.sort(names)
   return table.concat(names, " ")]]

describe("failed allocations", function()
   local scratch = require "spec.support.scratch"()

   local function visit(name, whose, step)
      local code = "return require 'spec.support.tour'.visit(%q, %q, %d, %q)"
      local ok, result = pcall(host.run, code:format(name, whose, step, scratch.folder))
      if not ok then error(("after %d allocations: %s"):format(step, result), 0) end
      return result:find("^true") ~= nil, result:match("%x+$")
   end

   for name in stops:gmatch("%S+") do
      for _, whose in ipairs { "Lua's", "dew's", "one of dew's" } do
         it(("are reported and do no harm: %s, in %s"):format(whose, name), function()
            local _, expected = visit(name, whose, 1 << 40)
            local held, step = blocks(), 0
            repeat
               local refused, digest = visit(name, whose, step)
               assert(digest == expected, ("after %d allocations the next call gave another result"):format(step))
               assert(blocks() == held, ("after %d allocations a block is lost"):format(step))
               assert(refused or step > 0 or whose ~= "Lua's" and (name == "help" or name == "hipify"), "none failed")
               step = next_step(whose, step)
            until not refused
         end)
      end
   end

   it("leave no half-written file", function()
      for _, name in ipairs { "npy", "png" } do
         local step = 0
         while visit(name, "dew's", step) do step = step + 1 end
      end
      assert.equal("", process.shell("find %s -type f ! -name m.npy ! -name m.png", scratch.folder))
   end)
end)
