-- Draws an array as text, for dew.show: a line plot of one axis, or an image of two. The array's device shrinks it to
-- the size of the drawing, and only that much is fetched. Like sugar.lua, this uses no standard library.

---@class dew.Canvas
---@field width integer  in characters
---@field height integer
---@field height_given boolean
---@field color boolean
---@field figure fun(number: number): string  to four digits
---@field character fun(code: integer): string  in UTF-8
---@field fail fun(message: string)  raises at the user's line

---@type dew, dew.Canvas, dew.Array, string, string
local dew, canvas, array, shape, component = ...
local figure, HUGE, PLOT_ROWS = canvas.figure, 1 / 0, 12

local function least(a, b) return a < b and a or b end
local function most(a, b) return a > b and a or b end
local function span(low, high) return " from " .. figure(low) .. " to " .. figure(high) end

---@param number number
---@return integer
local function rounded(number) return (number + 0.5) // 1 | 0 end

---@param text string
---@param width integer
---@return string
local function padded(text, width)
   for _ = #text + 1, width do text = " " .. text end
   return text
end

---@param value string  an expression over `a`, in f64
---@return number? low  nil if no value is finite
---@return number high
---@return string remark  on those that are not
local function finite_range(value)
   local kept = "let v = " .. value .. "; let kept = if isfinite(v) then v else nan(); "
   local low, high, others = dew.reduce({ "min", "max", "count" }, kept .. "(kept, kept, isnan(kept))", { a = array })
   return low == low and low or nil, high, others > 0 and ", " .. others .. " not finite" or ""
end

---Where a value lies between the ends, from 0 to 1. Halves keep the widest range finite.
local SCALED = "(if high > low then (v/2 - low/2) / (high/2 - low/2) else 0.5)"

---For each column of dots, the least and greatest of the scaled values that fall in it, so that no spike is lost.
---@return number[] lows  infinite where none is finite
---@return number[] highs
local function envelope(value, low, high, count)
   local options = { type = "f64", device = array.device }
   local lows, highs = dew.scatter({ "min", "max" }, "1 + (i64(index()) - 1) * count // size()",
      "let v = " .. value .. "; let t = if isfinite(v) then " .. SCALED .. " else nan(); (t, t)",
      { a = array, count = count, low = dew.fn.f64(low), high = dew.fn.f64(high) },
      { out = { dew.full(count, HUGE, options), dew.full(count, -HUGE, options) } })
   return lows:totable(), highs:totable()
end

---A Braille character is two dots wide and four high. These are the bits of each column, from the top.
local DOTS = { [0] = { [0] = 1, 2, 4, 64 }, { [0] = 8, 16, 32, 128 } }

---@return table<integer, integer> cells  the dots of each character, row by row from 0
local function trace(lows, highs, columns, rows)
   local cells, last_x, last_y = {}, 2 * columns - 1, 4 * rows - 1
   local function stroke(x, from, to)
      for y = rounded((1 - most(from, to)) * last_y), rounded((1 - least(from, to)) * last_y) do
         local at = y // 4 * columns + x // 2
         cells[at] = (cells[at] or 0) | DOTS[x % 2][y % 4]
      end
   end
   local function place(i) return rounded((i - 1) * last_x / most(#lows - 1, 1)) end
   for i = 1, #lows do
      if lows[i] < HUGE then stroke(place(i), lows[i], highs[i]) end
      if i > 1 and lows[i] < HUGE and lows[i - 1] < HUGE then
         -- The nearest ends of the two columns are joined.
         local from = least(most(lows[i], lows[i - 1]), highs[i - 1])
         local to, left, right = least(most(from, lows[i]), highs[i]), place(i - 1), place(i)
         local function at(x) return from + (to - from) * least(most((x - left) / (right - left), 0), 1) end
         for x = left, right do stroke(x, at(x - 0.5), at(x + 0.5)) end
      end
   end
   return cells
end

---@param title string
---@param value string  an expression over `a`, in f64
---@param rows integer
---@return string
local function plot(title, value, rows)
   local low, high, remark = finite_range(value)
   if not low then return title .. remark end
   local labels = { [rows] = figure(low), [1] = figure(high) }
   if low == high then labels = { [rounded((4 * rows - 1) / 2) // 4 + 1] = figure(low) } end
   local margin = most(9, most(#figure(low), #figure(high)))
   local columns = most(canvas.width - margin - 2, 1)
   local lows, highs = envelope(value, low, high, least(#array, 2 * columns))
   local cells, text = trace(lows, highs, columns, rows), title .. "," .. span(low, high) .. remark
   for row = 1, rows do
      local line = ""
      for at = row * columns - 1, (row - 1) * columns, -1 do
         line = (cells[at] and canvas.character(0x2800 + cells[at]) or line ~= "" and " " or "") .. line
      end
      text = text .. "\n" .. padded(labels[row] or "", margin) .. (labels[row] and " \u{2524}" or " \u{2502}") .. line
   end
   return text .. "\n" .. padded("1", margin + 3) .. (#array > 1 and padded(" " .. #array, columns - 1) or "")
end

local PARTS = {
   vec2 = { "x", "y" }, vec3 = { "x", "y", "z" }, vec4 = { "x", "y", "z", "w" }, quat = { "x", "y", "z", "w" },
   complex = { "re", "im" },
}

---@param title string
---@return string
local function plots(title)
   local parts = PARTS[shape]
   if not parts then
      return plot(title, "f64(a)", canvas.height_given and canvas.height or least(canvas.height, PLOT_ROWS))
   end
   local rows = most(least(canvas.height // #parts - 2, canvas.height_given and HUGE or PLOT_ROWS), 1)
   for i = 1, #parts do title = title .. "\n" .. plot(parts[i], "f64(a." .. parts[i] .. ")", rows) end
   return title
end

-- An image is cut into a grid of blocks, no finer than itself. This is the block that an element falls in.
local BLOCK = "(i64(index(1)) * rows - 1) // size(1) * columns + (i64(index(2)) * columns - 1) // size(2) + 1"
-- The mean colour of the block under each pixel, from 0 to 255, and then how light it is.
local MEANS = [[
   let (rows, columns) = (i64(len(sums, 1)), i64(len(sums, 2)));
   let (i, j) = ((index(1) - 1) * rows // size(1) + 1, (index(2) - 1) * columns // size(2) + 1);
   let high = i * height // rows - (i - 1) * height // rows;
   let wide = j * width // columns - (j - 1) * width // columns;
   let mean = sums[i, j] / (high * wide);
   (i32(round(255 * mean)), dot(mean, vec3(0.2126, 0.7152, 0.0722)))
]]
-- From dark purple through red to pale yellow, ever lighter.
local RAMP = "vec3(min(0.05 + 1.6*t, 1), 0.02 + 0.95*t*t, 0.15 + 0.4*sin(tau()*t)*(1 - t) + 0.55*t^4)"

---@return string colour  an expression over the element `a`, of vec3 from 0 to 1
---@return table<string, any> variables
---@return string remark
local function colouring()
   if shape == "vec3" or shape == "vec4" then
      local scale = (component == "f32" or component == "f64") and "1" or "255"
      return "let c = saturate(f64(a) / " .. scale .. "); c.xyz" .. (shape == "vec4" and " * c.w" or ""), {}, ""
   end
   local value = shape == "scalar" and "f64(a)" or shape == "complex" and "abs(f64(a))" or "length(f64(a))"
   local low, high, remark = finite_range(value)
   local range = low and (shape == "scalar" and "," or ", magnitude") .. span(low, high)
   return "let v = " .. value .. "; let t = saturate(" .. SCALED .. "); if isnan(v) then vec3(0) else "
      .. (canvas.color and RAMP or "vec3(t)"), { low = dew.fn.f64(low or 0), high = dew.fn.f64(low and high or 0) },
      (range or "") .. remark
end

local SHADES = { " ", ".", ":", "-", "=", "+", "*", "#", "%", "@" }

---@param layer integer  38 for the character, 48 for its background
---@param rgb dew.Value?
---@return string
local function paint(layer, rgb)
   return rgb and "\27[" .. layer .. ";2;" .. rgb.x .. ";" .. rgb.y .. ";" .. rgb.z .. "m" or ""
end

---A character is twice as high as it is wide. In colour its halves are two pixels.
---@param title string
---@param height integer
---@param width integer
---@return string
local function image(title, height, width)
   local zoom = least(canvas.width / width, 2 * canvas.height / height)
   if zoom > 1 then zoom = zoom // 1 end
   local per_row = canvas.color and 2 or 1
   local rows, columns = most(rounded(height * zoom * per_row / 2), 1), most(rounded(width * zoom), 1)
   local colour, variables, remark = colouring()
   variables.a = array:reshape { height, width }
   variables.rows, variables.columns = least(rows, height), least(columns, width)
   local sums = dew.zeros({ variables.rows, variables.columns }, { type = "vec3<f64>", device = array.device })
   dew.scatter("sum", BLOCK, colour, variables, { out = sums })
   local colours, lights = dew.map(MEANS, { sums = sums, height = height, width = width },
      { shape = { rows, columns } })
   local pixels, text = (canvas.color and colours or lights):totable(), title .. remark
   for y = 1, rows, per_row do
      local line, below = "\n", pixels[y + 1] or {}
      for x = 1, columns do
         line = line .. (canvas.color and paint(38, pixels[y][x]) .. paint(48, below[x]) .. "\u{2580}"
            or SHADES[1 + rounded(9 * pixels[y][x])])
      end
      text = text .. line .. (canvas.color and "\27[0m" or "")
   end
   return text
end

local lengths, long, title = array.shape, {}, array.type .. "["
for i = 1, #lengths do
   if lengths[i] > 1 then long[#long + 1] = lengths[i] end
   title = title .. (i > 1 and ", " or "") .. lengths[i]
end
title = title .. "] on " .. array.device.name

if shape ~= "scalar" and not PARTS[shape] then canvas.fail("cannot show matrices: map them to numbers or vectors") end
if #array == 0 then return title .. ", empty" end
if #long > 2 then canvas.fail("cannot show " .. #long .. " axes: take one slice, as with a:slice(1)") end
return #long == 2 and image(title, long[1], long[2]) or plots(title)
