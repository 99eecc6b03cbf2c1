-- The GPU benchmark's collectives, grids, library and transfers: the call in dew, and the inputs and result. Each works
-- on a matrix `x` that repeats a pattern, chosen so that plain Lua can vouch for every element of a large result.
-- Values are small whole numbers where the order of a sum would otherwise show.
local reference = require "bench.reference"

local PERIOD = reference.PERIOD

---@class GpuProgram
---@field type? string of the inputs, if not f32
---@field result? string its type, if not theirs
---@field is_scalar? boolean the call returns a number
---@field needs_room_for_all? boolean its output is as long as its input, whatever the result's length
---@field smaller_by? integer how many times fewer elements it has than the others
---@field reference fun(rows: integer, side: integer): Reference
---@field dew? fun(dew: table, out: dew.Array, x: dew.Array, y?: dew.Array): fun(): any gives the call

---@type table<string, GpuProgram>
local programs = {}

---A list from 0.
---@param count integer
---@param value fun(i: integer): number
---@return number[]
local function list(count, value)
   local values = {}
   for i = 0, count - 1 do values[i] = value(i) end
   return values
end

local function whole_numbers(count, low, high)
   math.randomseed(count)
   return list(count, function() return math.random(low, high) end)
end

---@param values number[]
---@param type string
local function pack(values, type)
   local packed = {}
   for i = 0, #values do packed[i + 1] = reference.types[type].format:pack(values[i]) end
   return table.concat(packed)
end

---The result repeats `expected` until it has `results` numbers, or has just those.
---@param program GpuProgram
---@param inputs number[][]
---@param expected number[]
---@param results? integer
---@return Reference
local function expect(program, inputs, expected, results)
   local type = program.type or "f32"
   return {
      type = program.result or type, names = { "x", inputs[2] and "y" }, expected = expected,
      patterns = { pack(inputs[1], type), inputs[2] and pack(inputs[2], type) },
      period = #expected + 1, results = results or #expected + 1,
   }
end

---The sum of `term` over the first `count` elements.
local function total(pattern, count, term)
   local sum = 0
   for i = 0, PERIOD - 1 do sum = sum + term(pattern[i]) * (count // PERIOD + (i < count % PERIOD and 1 or 0)) end
   return sum
end

---@param op "sum"|"variance"
---@param type string
local function whole(op, type)
   local program = { type = type, is_scalar = true }
   function program.reference(rows, side)
      local x, count = whole_numbers(PERIOD, 0, 7), rows * side
      local sum, squares = total(x, count, function(v) return v end), total(x, count, function(v) return v * v end)
      return expect(program, { x }, { [0] = op == "sum" and sum or squares / count - (sum / count) ^ 2 })
   end
   function program.dew(_, _, x) return function() return x[op](x) end end
   return program
end

programs.sum, programs.sum_f64, programs.variance = whole("sum", "f32"), whole("sum", "f64"), whole("variance", "f32")

---The period is prime, so steps of any one size visit all of the pattern in a cycle. Gives the values round that cycle
---and on for `length` more, and where each place of the pattern comes in it.
local function cycle(pattern, step, length)
   local places = {}
   for i = 0, PERIOD - 1 do places[i * step % PERIOD] = i end
   return list(PERIOD + length, function(i) return pattern[i * step % PERIOD] end), places
end

---Each gives a function from the start of a run of `length` values to the run's result.
local runs = {}

function runs.sum(values, length)
   local before = { [0] = 0 }
   for i = 0, #values do before[i + 1] = before[i] + values[i] end
   return function(start) return before[start + length] - before[start] end
end

function runs.argmax(values, length)
   local next_greater = {}
   for i = #values, 0, -1 do
      local later = i + 1
      while values[later] and values[later] <= values[i] do later = next_greater[later] end
      next_greater[i] = later
   end
   return function(start)
      local best = start
      while next_greater[best] < start + length do best = next_greater[best] end
      return best - start + 1
   end
end

---@param op "sum"|"argmax"
---@param axis 1|2
local function along(op, axis)
   local program = { result = op == "argmax" and "i64" or nil }
   function program.reference(rows, side)
      local x = whole_numbers(PERIOD, 0, op == "sum" and 7 or 1 << 20)
      local count, length, step, apart = rows, side, 1, side
      if axis == 1 then count, length, step, apart = side, rows, side, 1 end
      local values, places = cycle(x, step, length)
      local result = runs[op](values, length)
      return expect(program, { x }, list(count, function(i) return result(places[i * apart % PERIOD]) end))
   end
   function program.dew(_, out, x)
      local options = { axis = axis, out = out }
      return function() return x[op](x, options) end
   end
   return program
end

programs.row_sums, programs.column_sums = along("sum", 2), along("sum", 1)
programs.row_argmax, programs.column_argmax = along("argmax", 2), along("argmax", 1)

-- The input is the differences of the result, which ends its period at zero.
programs.scan = {
   reference = function(rows, side)
      local sums = whole_numbers(PERIOD, -100, 100)
      sums[PERIOD - 1] = 0
      local x = list(PERIOD, function(i) return sums[i] - (sums[i - 1] or 0) end)
      return expect(programs.scan, { x }, sums, rows * side)
   end,
   dew = function(dew, out, x) return function() return dew.scan("sum", "x", { x = x }, { out = out }) end end,
}

-- It keeps half, at random.
programs.filter = {
   needs_room_for_all = true,
   reference = function(rows, side)
      local x, kept, count = whole_numbers(PERIOD, -99, 100), {}, 0
      for i = 0, PERIOD - 1 do
         if x[i] > 0 then kept[count], count = x[i], count + 1 end
      end
      return expect(programs.filter, { x }, kept, total(x, rows * side, function(v) return v > 0 and 1 or 0 end))
   end,
   dew = function(dew, out, x) return function() return dew.filter("x > 0", "x", { x = x }, { out = out }) end end,
}

---@param bins integer
local function histogram(bins)
   local program = { type = "i32" }
   function program.reference(rows, side)
      local x = whole_numbers(PERIOD, 0, bins - 1)
      return expect(program, { x }, list(bins, function(bin)
         return total(x, rows * side, function(v) return v == bin and 1 or 0 end)
      end))
   end
   function program.dew(dew, out, x)
      return function() return dew.scatter("sum", "x + 1", 1, { x = x }, { out = out:fill(0) }) end
   end
   return program
end

programs.histogram_4, programs.histogram_256 = histogram(4), histogram(256)

-- Its rows go A B B A, so that clamping at the top and the bottom gives what repeating the pattern would.
programs.stencil = {
   reference = function(rows, side)
      local two_rows = whole_numbers(2 * side, 0, 99)
      local function at(row, column)
         return two_rows[(row + 1) % 4 // 2 * side + math.max(0, math.min(column, side - 1))]
      end
      local function mean(i)
         local row, column = i // side, i % side
         return (at(row - 1, column) + at(row + 1, column) + at(row, column - 1) + at(row, column + 1)) / 4
      end
      local x = list(4 * side, function(i) return at(i // side, i % side) end)
      return expect(programs.stencil, { x }, list(4 * side, mean), rows * side)
   end,
   dew = function(dew, out, x)
      local kernel = dew.kernel("let i = index(1); let j = index(2);"
         .. "0.25 * (x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1])", { "x" })
      local grid = out:reshape(x.shape)
      return function() return kernel:into(grid, x) end
   end,
}

programs.broadcast = {
   reference = function(rows, side)
      local x, y = whole_numbers(3 * side, 0, 99), whole_numbers(side, 0, 99)
      local sums = list(3 * side, function(i) return x[i] + y[i % side] end)
      return expect(programs.broadcast, { x, y }, sums, rows * side)
   end,
   dew = function(dew, out, x, y)
      local kernel, grid = dew.kernel("x + y", { "x", "y" }), out:reshape(x.shape)
      return function() return kernel:into(grid, x, y) end
   end,
}

-- The input repeats a block of 4 rows and 8 columns, so the result repeats after 8 rows.
programs.transpose = {
   reference = function(rows, side)
      local x = whole_numbers(4 * 8, 0, 1 << 20)
      local function at(row, column) return x[row % 4 * 8 + column % 8] end
      local input = list(4 * side, function(i) return at(i // side, i % side) end)
      return expect(programs.transpose, { input }, list(8 * rows, function(i) return at(i % rows, i // rows) end),
         rows * side)
   end,
   dew = function(dew, out, x)
      local kernel, turned = dew.kernel("x", { "x" }), x:transpose()
      local grid = out:reshape(turned.shape)
      return function() return kernel:into(grid, turned) end
   end,
}

-- Each row is read backwards.
programs.flip = {
   reference = function(rows, side)
      local x = whole_numbers(3 * side, 0, 1 << 20)
      local flipped = list(3 * side, function(i) return x[i // side * side + side - 1 - i % side] end)
      return expect(programs.flip, { x }, flipped, rows * side)
   end,
   dew = function(dew, out, x)
      local kernel = dew.kernel("x", { "x" })
      local flipped, grid = x:slice({}, { -1, 1, -1 }), out:reshape(x.shape)
      return function() return kernel:into(grid, flipped) end
   end,
}

-- The input repeats 4 rows, so each of its values has as many copies in the result.
programs.sort = {
   smaller_by = 64,
   reference = function(rows, side)
      local x = whole_numbers(4 * side, -(1 << 23), 1 << 23)
      local sorted = table.move(x, 0, #x, 1, {})
      table.sort(sorted)
      return expect(programs.sort, { x }, list(rows * side, function(i) return sorted[i // (rows // 4) + 1] end))
   end,
   dew = function(_, out, x)
      local flat = x:reshape(-1)
      return function() return flat:sort { out = out } end
   end,
}

-- Each row is the numbers from 0, shuffled.
programs.sort_rows = {
   smaller_by = 16,
   reference = function(rows, side)
      local x = list(3 * side, function(i) return (i * 40503 + i // side) % side end)
      return expect(programs.sort_rows, { x }, list(side, function(i) return i end), rows * side)
   end,
   dew = function(_, out, x)
      local options = { out = out:reshape(x.shape) }
      return function() return x:sort(options) end
   end,
}

-- The input, which repeats 3 rows, by the transpose of its leading square.
programs.matmul = {
   smaller_by = 16,
   reference = function(rows, side)
      local x = whole_numbers(3 * side, -3, 3)
      local products = list(9, function(pair)
         local sum = 0
         for i = 0, side - 1 do sum = sum + x[pair // 3 * side + i] * x[pair % 3 * side + i] end
         return sum
      end)
      local expected = list(3 * side, function(i) return products[i // side * 3 + i % side % 3] end)
      return expect(programs.matmul, { x }, expected, rows * side)
   end,
   dew = function(dew, out, x)
      local turned, options = x:view(1, x.shape[2]):transpose(), { out = out:reshape(x.shape) }
      return function() return dew.matmul(x, turned, options) end
   end,
}

-- Pairs of floats are complex numbers. Each row is a wave of its own frequency, which transforms to a single 1.
programs.fft = {
   smaller_by = 4,
   reference = function(rows, side)
      local length = side // 2
      local function frequency(i) return 5 * (i // side) + 3 end
      local x = list(3 * side, function(i)
         local angle = 2 * math.pi * frequency(i) * (i % side // 2) / length
         return (i % 2 == 0 and math.cos(angle) or math.sin(angle)) / length
      end)
      local spikes = list(3 * side, function(i) return i % side == 2 * frequency(i) and 1 or 0 end)
      return expect(programs.fft, { x }, spikes, rows * side)
   end,
   dew = function(dew, _, x)
      local signal, spectrum = x:reshape { x.shape[1], -1, 2 }:group "complex", nil
      return function()
         if spectrum then spectrum:free() end
         spectrum = dew.fft(signal)
         return spectrum
      end
   end,
}

local function copied(rows, side)
   local x = whole_numbers(PERIOD, 0, 1 << 20)
   return expect({}, { x }, x, rows * side)
end

---Each call frees the copy before, whose memory the next takes from the pool.
local function move(from, device)
   local copy
   return function()
      if copy then copy:free() end
      copy = from:to(device)
      return copy
   end
end

programs.one_copy = { reference = copied }
programs.upload = { reference = copied, dew = function(_, _, x) return move(x:to("cpu"), x.device) end }
programs.download = { reference = copied, dew = function(_, _, x) return move(x, "cpu") end }

return programs
