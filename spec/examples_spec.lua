-- Each example, run small, against an answer that is known by other means.
local common = require "spec.support.common"
local dew = require "dew"
local needing = require "spec.support.needing"

-- What an example prints, on the current device.
---@param name string
---@param ... number|string
---@return string text
local function run(name, ...)
   local lines, print = {}, print
   _G.print = function(line) lines[#lines + 1] = line end
   local ran, message = pcall(assert(loadfile("examples/" .. name .. ".lua", "t",
      setmetatable({ arg = { ... } }, { __index = _G }))))
   _G.print = print
   assert(ran, message)
   return table.concat(lines, "\n")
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

for _, device in ipairs(common.few_devices) do
   describe(("the example on %s #device"):format(device), function()
      local scratch = require "spec.support.scratch" ()
      before_each(function() dew.use(device) end)
      after_each(function() dew.use("cpu") end)

      needing("png", it)("mandelbrot finds the set's area, and its spike along the real axis", function()
         local text = run("mandelbrot", 186, 500, scratch.path("set.png"))
         assert.near(1.5066, numbers(text, "area #"), 0.02)
         -- The middle row is the real axis, where the set runs from -2 to 1/4.
         local axis = dew.load(scratch.path("set.png"), "u8"):view(78, 78)
         local black = dew.filter("shade == 0", "index()", { shade = axis })
         assert.near(16, black[1], 1)
         assert.same({ 155, 156 - black[1] }, { black[#black], #black })
      end)

      needing("png", it)("raymarch sees the ball at its distance, lit as its normal says", function()
         local text = run("raymarch", 41, scratch.path("ball.png"))
         local depth, light = numbers(text, "depth #, light #")
         assert.near(4, depth, 0.001)
         assert.near(0.15 + 0.85 * 1.5 / math.sqrt(7.25), light, 0.001)
         local picture = dew.load(scratch.path("ball.png"))
         assert.near((0.9 * light) ^ (1 / 2.2), picture:get(13, 21).x, 0.003)
         assert.is_true(picture[1].z > picture[1].x)
      end)

      needing("png", it)("heat follows the Fourier series, and keeps its heat", function()
         local text = run("heat", 32, 0.05, scratch.path("plate.png"))
         local coldest, hottest, mean = numbers(text, "coldest #, hottest #, mean #")
         local edge = 0.5
         for n = 1, 9, 2 do
            local k = n * math.pi
            edge = edge + 2 / k * math.sin(k / 2) * math.cos(k / 64) * math.exp(-k * k * 0.05)
         end
         assert.near(edge ^ 2, hottest, 0.001)
         assert.near((1 - edge) ^ 2, coldest, 0.001)
         assert.equal(0.25, mean)
         local picture = dew.load(scratch.path("plate.png"))
         assert.equal(dew.vec4(1), picture[1])
         assert.near(3 * coldest / hottest, picture[#picture].x, 0.003)
      end)

      needing("png", it)("fluid keeps its mass, and loses energy as fast as its viscosity says", function()
         local function energy_after(steps)
            local text = run("fluid", 16, steps, scratch.path("fluid.png"), 0.1)
            local density, energy = numbers(text, "step " .. steps .. ": mean density #, kinetic energy #")
            assert.near(1, density, 1e-7)
            return energy
         end
         -- Soon only the longest wave is left.
         local wave_number = 2 * math.pi / 16
         assert.near(2 * 0.1 * wave_number ^ 2, math.log(energy_after(30) / energy_after(60)) / 30, 0.001)
      end)

      needing("png", it)("grade spreads a dull photo's tones from black to white", function()
         -- Its tones are 50 + 100 t^2 for an even t, so that grading gives t.
         local t = dew.linspace(0, 1, 4000, { shape = { 40, 100 } })
         assert(dew.save(scratch.path("dull.png"), t:map("(50 + 100 * t^2) / 255")))
         local text = run("grade", scratch.path("dull.png"), scratch.path("graded.png"))
         assert.same({ 50, 75, 149 }, { numbers(text, "before: black #, median #, white #") })
         local graded = dew.load(scratch.path("graded.png"), "f32")
         assert.near(0, dew.reduce("mean", "abs(graded - t)", { graded = graded, t = t }), 0.015)
      end)

      needing("png", it)("grade paints a photo when it has none", function()
         local text = run("grade", nil, scratch.path("painted.png"))
         local black, white = numbers(text, "before: black #, median %d+, white #")
         assert.is_true(white - black < 128)
         assert.near(128, numbers(text, "after: black %d+, median #"), 4)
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

      it("crowd finds through its grid the pairs that a search of all finds, and pushes them apart", function()
         local text = run("crowd", 300, 20)
         local discs = dew.map("random2(1)", nil, { shape = 300, device = "cpu" }):totable()
         local width, touching = 0.8 / math.sqrt(300), 0
         for i = 1, 300 do
            for j = 1, i - 1 do
               if dew.fn.distance(discs[i], discs[j]) < width then touching = touching + 1 end
            end
         end
         local pairs_before, depth_before = numbers(text, "step 0: # pairs overlap, by # of")
         assert.equal(touching, pairs_before)
         assert.is_true(select(2, numbers(text, "step 20: # pairs overlap, by # of")) < depth_before / 4)
      end)

      needing("lapack", it)("climate finds the trend and the period of the table that it makes", function()
         local text = run("climate", nil, scratch.path("made.csv"))
         assert.near(0.3, numbers(text, "trend # in 100 rows"), 0.05)
         assert.near(12, numbers(text, "period # rows"), 0.01)
         assert.near(8, numbers(text, "swing #"), 0.15)
         assert.near(0.6745 * 0.5, numbers(text, "median error #"), 0.06)
      end)

      needing("lapack", it)("climate fits a table with gaps exactly", function()
         local lines = { "day;depth" }
         for i = 1, 140 do
            local depth = ("%.6f"):format(5 - 0.02 * i + 2 * math.sin(2 * math.pi * i / 7 + 1)):gsub("%.", ",")
            lines[#lines + 1] = i .. ";" .. (i % 25 == 0 and "" or depth)
         end
         local text = run("climate", scratch.write("depths.csv", table.concat(lines, "\r\n")))
         assert.same({ 135, 5 }, { numbers(text, "depth: # values, # missing") })
         assert.same({ -2, 7, 2, 0 }, { numbers(text, "trend # in 100 rows, period # rows, swing #, median error #") })
      end)

      needing("png", it)("deblur finds the rings that its photos have smeared", function()
         local text = run("deblur", 16, 30, scratch.path("rings.png"))
         assert.is_true(numbers(text, "first photo: rms error #") > 0.1)
         assert.near(0, numbers(text, "recovered: rms error #"), 0.02)
         local rings = dew.load(scratch.path("rings.png"), "f32")
         for j = 1, 16 do assert.near(0.5 + 0.5 * math.cos((j - 8) ^ 2 / 8), rings:get(8, 16 + j), 0.05) end
      end)

      it("classify starts from a guess among three, and learns the spirals", function()
         local text = run("classify", 90, 80)
         assert.near(math.log(3), numbers(text, "step 1: loss #"), 0.05)
         assert.is_true(numbers(text, "right on #%%") > 95)
      end)

      it("fit recovers the curve, down to the noise", function()
         local got = { numbers(run("fit", 1000, 150), "fit: height #, centre #, width #, background #, rms error #") }
         for i, want in ipairs { 2, 0.7, 0.8, 0.5, 0.1 } do assert.near(want, got[i], 0.03) end
      end)
   end)
end
