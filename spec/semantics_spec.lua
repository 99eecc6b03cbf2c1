-- What the operators and functions compute: the same through eval, on every device, and in emitted functions.
local common = require "spec.support.common"
local edges = require "spec.support.edges"
local exactness = require "spec.support.exactness"
local runners = require "spec.support.runners"

local GROUPS = {
   { "the recorded values in f32", runners.recorded("f32") },
   { "the recorded values in f64", runners.recorded("f64") },
   { "integers and bools at their edges", edges.integers },
   { "casts", edges.casts },
   { "f16", edges.halves },
   { "floats at their edges", edges.floats },
   { "the remaining functions", edges.functions },
   { "what too early a rounding would spoil", exactness },
}

describe("eval", function()
   it("gives the recorded values in f64 from plain Lua values", function() runners.eval(runners.recorded("f64")) end)

   for _, group in ipairs(GROUPS) do
      it("gives " .. group[1], function() runners.eval(group[2], true) end)
   end
end)

common.on_each_device("map", function()
   for _, group in ipairs(GROUPS) do
      it("gives " .. group[1], function() runners.map(group[2]) end)
   end
end)

describe("emitted functions", function()
   for _, group in ipairs(GROUPS) do
      it("for cuda give " .. group[1], function() runners.emitted(group[2], "sim-cuda") end)
      it("for hip give " .. group[1], function() runners.emitted(group[2], "sim-hip64") end)
   end

   it("with a prefix give the recorded values", function() runners.emitted(GROUPS[1][2], "sim-hip32", "my_") end)
end)
