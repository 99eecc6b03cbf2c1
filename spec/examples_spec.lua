-- Each example, run small, against an answer that is known by other means.
local common = require "spec.support.common"
local dew = require "dew"

-- What an example prints, on the current device.
---@param name string
---@param ... number
---@return string text
---@return string[] lines
local function run(name, ...)
   local lines = {}
   local globals = { arg = { ... }, print = function(line) lines[#lines + 1] = line end }
   assert(loadfile("examples/" .. name .. ".lua", "t", setmetatable(globals, { __index = _G })))()
   return table.concat(lines, "\n"), lines
end

---@param text string
---@param pattern string  in which # stands for a number
---@return number ...
local function numbers(text, pattern)
   local found = { text:match((pattern:gsub("#", " *([-%%d.]+)"))) }
   assert(found[1], ("no %q in:\n%s"):format(pattern, text))
   for i, digits in ipairs(found) do found[i] = tonumber(digits) end
   return table.unpack(found)
end

-- The simulator compiles slowly, and these differ from the other specs in nothing that depends on the vendor.
local devices = {}
for _, device in ipairs(common.devices) do
   if not device:find("^sim") or device == "sim-hip64" or #common.devices == 1 then table.insert(devices, device) end
end

for _, device in ipairs(devices) do
   describe(("the example on %s #device"):format(device), function()
      before_each(function() dew.use(device) end)
      after_each(function() dew.use("cpu") end)

      it("mandelbrot finds the set's area, and its spike along the real axis", function()
         local text, lines = run("mandelbrot", 180, 500)
         assert.near(1.5066, numbers(text, "area #"), 0.02)
         assert.matches("^      " .. ("@"):rep(59) .. "[^@]", lines[16])
      end)

      it("raymarch sees the ball at its distance, lit as its normal says", function()
         local text, lines = run("raymarch", 41)
         local depth, light = numbers(text, "depth #, light #")
         assert.near(4, depth, 0.001)
         assert.near(0.15 + 0.85 * 1.5 / math.sqrt(7.25), light, 0.001)
         assert.equal((" "):rep(41), lines[1])
      end)

      it("heat follows the Fourier series, and keeps its heat", function()
         local coldest, hottest, mean = numbers(run("heat", 32, 0.05), "coldest #, hottest #, mean #")
         local edge = 0.5
         for n = 1, 9, 2 do
            local k = n * math.pi
            edge = edge + 2 / k * math.sin(k / 2) * math.cos(k / 64) * math.exp(-k * k * 0.05)
         end
         assert.near(edge ^ 2, hottest, 0.001)
         assert.near((1 - edge) ^ 2, coldest, 0.001)
         assert.equal(0.25, mean)
      end)

      it("nbody conserves its energy while the cluster collapses", function()
         local text = run("nbody", 64, 100)
         local kinetic, potential, total = numbers(text, "start: kinetic #, potential #, total #")
         local later_kinetic, later_total = numbers(text, "steps: kinetic #, .*, total #")
         local stars, want = dew.map("0.5 * normal3(1)", nil, { shape = 64, device = "cpu" }):totable(), 0
         for i = 1, 64 do
            for j = 1, i - 1 do want = want - (dew.fn.distance(stars[i], stars[j]) ^ 2 + 0.01) ^ -0.5 / 64 ^ 2 end
         end
         assert.near(want, potential, 1e-4)
         assert.is_true(later_kinetic > 3 * kinetic)
         assert.near(total, later_total, 5e-4)
      end)

      it("options agrees with Black and Scholes", function()
         local text = run("options", 2e4, 3)
         for name, want in pairs { price = 8.0214, delta = 0.5422, vega = 39.6705, rho = 46.2015, theta = -6.2771 } do
            local estimate, spread, exact = numbers(text, name .. "# %+%-#, exactly#")
            assert.equal(want, exact)
            assert.near(want, estimate, 4 * spread)
            assert.is_true(spread < 0.02 * math.abs(want))
         end
      end)

      it("kmeans finds the centres that the points were drawn around", function()
         local found = {}
         for line in run("kmeans", 2000):gmatch("%([^\n]*") do
            local x, y, size = numbers(line, "%(#,#%) has#")
            assert.near(500, size, 2)
            assert.near(0, math.abs(x - math.floor(x + 0.5)) + math.abs(y - math.floor(y + 0.5)), 0.15)
            found[#found + 1] = ("%d,%d"):format(math.floor(x + 0.5), math.floor(y + 0.5))
         end
         table.sort(found)
         assert.equal("-3,0 0,4 1,-3 4,1", table.concat(found, " "))
      end)

      it("fit recovers the curve, down to the noise", function()
         local got = { numbers(run("fit", 1000, 150), "fit: height #, centre #, width #, background #, rms error #") }
         for i, want in ipairs { 2, 0.7, 0.8, 0.5, 0.1 } do assert.near(want, got[i], 0.03) end
      end)
   end)
end
