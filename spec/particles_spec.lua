-- examples/particles.lua, run as a user runs it, against answers worked out without dew.
local common = require "spec.support.common"
local process = require "spec.support.process"

local GRAVITY, DT = 9.81, 1 / 240

-- What particles.lua prints: its first line, and the figures at the start and at the end.
local function particles(device, arguments)
   local output = process.shell("DEW_DEVICE=%s lua5.4 examples/particles.lua " .. arguments, device)
   local reports = {}
   for line in output:gmatch(": bounds ([^\n]*)") do
      local figures = {}
      for figure in line:gmatch("%-?%d+%.%d+") do table.insert(figures, tonumber(figure)) end
      assert.equal(8, #figures, output)
      table.insert(reports, { low = { table.unpack(figures, 1, 3) }, high = { table.unpack(figures, 4, 6) },
         energy = figures[7], speed = figures[8] })
   end
   assert.equal(2, #reports, output)
   return output:match("[^\n]*"), reports[1], reports[2]
end

-- The same figures in plain Lua, a particle and an axis at a time.
local function simulate(count, steps)
   local low, high, energy, speed = { 1, 1, 1 }, { -1, -1, -1 }, 0, 0
   for i = 0, count - 1 do
      local t = i / (count - 1)
      local cos, sin = math.cos(400 * math.pi * t), math.sin(400 * math.pi * t)
      local squared = 0
      for axis, start in ipairs { { 0.9 * t * cos, -2 * sin, 0 }, { 0.5, 3 * t, -GRAVITY },
         { 0.9 * t * sin, 2 * cos, 0 } } do
         local p, v, a = table.unpack(start)
         for _ = 1, steps do
            p, v = p + v * DT + a * DT ^ 2 / 2, v + a * DT
            if p > 1 then v = -math.abs(v) elseif p < -1 then v = math.abs(v) end
         end
         low[axis], high[axis] = math.min(low[axis], p), math.max(high[axis], p)
         squared, energy = squared + v ^ 2, energy + v ^ 2 / 2 - a * (p + 1)
      end
      speed = math.max(speed, math.sqrt(squared))
   end
   return { low = low, high = high, energy = energy / count, speed = speed }
end

-- Each tolerance is half of the last printed digit, and a little for f32.
local function assert_close(expected, printed)
   for axis = 1, 3 do
      assert.near(expected.low[axis], printed.low[axis], 0.0055)
      assert.near(expected.high[axis], printed.high[axis], 0.0055)
   end
   assert.near(expected.energy, printed.energy, 0.001)
   assert.near(expected.speed, printed.speed, 0.001)
end

common.on_each_device("particles.lua", function(device)
   it("prints the bounds, energy and speed that plain Lua finds", function()
      local title, before, after = particles(device, "1013 200")
      assert.matches("1013 particles on " .. device, title, 1, true)
      assert_close(simulate(1013, 0), before)
      assert_close(simulate(1013, 200), after)
   end)
end)

describe("particles.lua", function()
   it("steps a million particles unless told, and keeps their energy", function()
      local title, before, after = particles("cpu", "")
      assert.matches("^1000000 particles on cpu", title)
      -- Each starts 1.5 above the floor, at a speed of 2 across and 3t up, and the mean of t^2 is a third.
      local energy = (2 ^ 2 + 3 ^ 2 / 3) / 2 + GRAVITY * 1.5
      assert_close({ low = { -0.9, 0.5, -0.9 }, high = { 0.9, 0.5, 0.9 }, energy = energy, speed = math.sqrt(13) },
         before)
      assert.near(energy, after.energy, 0.001)
   end)
end)
