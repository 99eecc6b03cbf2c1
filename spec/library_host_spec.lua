-- A host's caps, its hook and a fork hold for sorting, linear algebra and the FFT.
local dew = require "dew"
local host = require "spec.host"
local hosted = require "spec.support.hosted"
local needing = require "spec.support.needing"
local process = require "spec.support.process"

-- Each is a call on a square `a` of f32, and says what it needs.
local CALLS = {
   ["a:reshape(-1):sort()"] = "",
   ["a:argsort { axis = 1 }"] = "",
   ["a:quantile { 0, 0.2, 0.4, 0.6, 0.8, 1 }"] = "",
   ["dew.matmul(a, a)"] = "",
   ["dew.fft(a, { axis = { 1, 2 } })"] = "",
   ["dew.solve(a, a)"] = "lapack",
   ["dew.lstsq(a:reshape { -1, 8 }, a:reshape { -1, 8 })"] = "lapack",
}

local function square(side)
   return ("local a = dew.map('normal(1)', nil, { shape = { %d, %d } }) "):format(side, side)
end

for call, needs in pairs(CALLS) do
   needing(needs, describe)(call, function()
      it("is refused past a cap on memory, and keeps nothing", function()
         assert.matches("the host allows %d+.* 0$", host.run([[
            local dew = require "spec.embed".open { memory = 1500000 }
            dew.use "cpu"]] .. square(512) .. [[
            local before = dew.stats().bytes
            local _, message = pcall(function() return ]] .. call .. [[ end)
            collectgarbage()
            return message .. " " .. dew.stats().bytes - before]]))
      end)

      it("is stopped in C by a hook, and works afterwards", function()
         local code = "local dew = ... " .. square(2400) .. "return function() return " .. call .. " end"
         local work = assert(load(code))(dew)
         assert.is_true(hosted.is_stopped(work))
         assert.equal(1, dew.array { 2, 1 }:sort()[1])
      end)

      it("keeps to a cap on threads, and works in the child of a fork #fork", function()
         if process.emulator ~= "" then return pending("the emulator has threads of its own") end
         local output = process.lua(("print(require 'spec.host'.run(%q))"):format([[
            local dew, host = require "spec.embed".open { threads = 2 }, require "spec.host"
            dew.use "cpu"]] .. square(400) .. [[
            local function work() return (]] .. call .. [[):bytes() end
            local first = work()
            local threads = io.open("/proc/self/status"):read("a"):match("Threads:%s*(%d+)")
            return threads .. " " .. (host.fork() or host.leave(work() == first))]]))
         assert.matches("^[12] 0$", output)
      end)
   end)
end
