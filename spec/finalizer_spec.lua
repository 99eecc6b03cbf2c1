-- Lua does not promise to call a finalizer. It skips those of objects that are made while it closes. Lua 5.4 also skips
-- those that fall due at its limit of nested C calls, which 5.5 only puts off.
local process = require "spec.support.process"

local SKIPPING = [[
   local function skip_finalizers()
      local called = false
      setmetatable({}, { __gc = function() called = true end })
      local function descend() return pcall(descend) or collectgarbage() end
      descend()
      assert(not called, "Lua has called a finalizer at its limit")
      collectgarbage()
      assert(called == (_VERSION ~= "Lua 5.4"), "Lua 5.4 skips the finalizer, and later ones call it now")
   end
]]

describe("an object whose finalizer Lua skips", function()
   local MAKE = [[
      local function make()
         local x, kernel = dew.zeros(3, { device = "sim-cuda" }), dew.kernel("x + y", { "x", "y" })
         local module = dew.module("__global__ void k(float *x) {}", { device = "sim-cuda" })
         module:launch("k", { grid = 1, block = 1 }, kernel(x, 1))
         assert(dew.parse("x * x"):diff("x"):eval { x = 2 } == 4)
      end
   ]]

   local function left_after(code)
      return process.lua(([[
         local host, sim = require "spec.host", require "spec.simulator"
         local function blocks(code)
            host.run("local rationed, dew = require 'rationed', require 'dew' " .. code)
            return host.run "return require 'rationed'.blocks()"
         end
         local before = blocks(%q)
         print(blocks(%q) - before, sim.live().bytes, sim.live().modules)]]):format(MAKE .. "make()", MAKE .. code))
   end

   it("is released when the state closes", function()
      assert.equal("0\t0\t0", left_after(SKIPPING .. "collectgarbage('stop') make() skip_finalizers()"))
   end)

   it("is released too if another finalizer has made it while the state closes", function()
      assert.equal("0\t0\t0", left_after("kept = setmetatable({}, { __gc = make })"))
   end)

   it("is not taken for what is next at its address", function()
      assert.equal("", process.lua(SKIPPING .. [[
         local host, matches = require "spec.host", 0
         for _, case in ipairs {
            { function() return dew.zeros(3, { device = "cpu" }) end, "sum" },
            { function() return dew.parse("1") end, "eval" },
            { function() return dew.kernel("1", {}) end, "with", {} },
         } do
            local make, name, argument = table.unpack(case)
            local method, addresses = make()[name], {}
            collectgarbage("stop")
            for _ = 1, 100 do
               local object = make()
               method(object, argument)
               addresses[("%p"):format(object)] = true
            end
            skip_finalizers()
            for user_values = 0, 2 do
               for size = 0, 256, 8 do
                  for _ = 1, 100 do
                     local foreign = host.userdata(size, user_values)
                     if addresses[("%p"):format(foreign)] then
                        matches = matches + 1
                        assert(select(2, pcall(method, foreign, argument)):find("self must be"), name)
                     end
                  end
               end
               collectgarbage()
            end
         end
         -- AddressSanitizer's allocator holds freed addresses back.
         assert(matches > 0 or os.getenv("DEW_SPEC_SANITIZED"), "no address has been used again")]]))
   end)
end)
