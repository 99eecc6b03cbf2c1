-- Stencils, broadcasts and transposes at the sizes where a device changes its way through a grid.
local common = require "spec.support.common"
local dew = require "dew"

-- Each element is its own position, so a result says where it was read.
local function numbered(shape, type)
   local count = 1
   for _, length in ipairs(shape) do count = count * length end
   return dew.range(1, count, type or "i32"):reshape(shape)
end

local function flat(array) return array:copy():reshape({ #array }):totable() end

local function each_place(rows, columns, value)
   local values = {}
   for i = 1, rows do
      for j = 1, columns do values[#values + 1] = value(i, j) end
   end
   return values
end

-- Each gives the position that an index reads, or nil.
local edges = {}
function edges.clamp(i, length) return math.max(1, math.min(i, length)) end
function edges.wrap(i, length) return (i - 1) % length + 1 end
function edges.zero(i, length) return i >= 1 and i <= length and i or nil end

function edges.mirror(i, length)
   local turned = (i - 1) % (2 * length)
   return turned < length and turned + 1 or 2 * length - turned
end

local function same_lists(expected, actual, what)
   assert.equal(#expected, #actual, what)
   for i = 1, #expected do
      if expected[i] ~= actual[i] then assert.equal(expected[i], actual[i], ("%s, element %d"):format(what, i)) end
   end
end

common.on_each_device("a grid", function(device)
   local lengths = device == "cpu" and { 1, 2, 3, 4, 5, 11, 16, 17, 63, 64, 65, 150, 256, 300, 1024, 4200 } or { 3, 65 }
   local function rows_for(columns) return math.max(4, (device == "cpu" and 5000 or 600) // columns) end
   local TAPS = { { 0, -2 }, { 0, -1 }, { 0, 0 }, { 0, 1 }, { 0, 3 }, { -1, 0 }, { -1, -2 }, { 1, 1 }, { 2, 6 } }
   local taps = {}
   for i, tap in ipairs(TAPS) do taps[i] = ("u[index(1) + %d, index(2) + %d]"):format(tap[1], tap[2]) end

   for name, edge in pairs(edges) do
      it("gives each tap of a stencil, with the edge " .. name, function()
         for _, columns in ipairs(lengths) do
            local rows = rows_for(columns)
            local u = numbered { rows, columns }:edge(name)
            local results = { dew.map("(" .. table.concat(taps, ", ") .. ")", { u = u }, { shape = u.shape }) }
            for number, tap in ipairs(TAPS) do
               same_lists(each_place(rows, columns, function(i, j)
                  i, j = edge(i + tap[1], rows), edge(j + tap[2], columns)
                  return i and j and (i - 1) * columns + j or 0
               end), flat(results[number]), ("%s in rows of %d"):format(taps[number], columns))
            end
         end
      end)
   end

   it("gives the same for a view, for any type, for wraps that are written out, and in a reduction", function()
      local text = "let (i, j) = (index(1), index(2)); u[i, j - 1] + u[i + 1, j + 1]"
      local written = "let (i, j) = (index(1), index(2)); u[i, mod(j - 2, size(2)) + 1]"
         .. " + u[mod(i, size(1)) + 1, mod(j, size(2)) + 1]"
      for _, columns in ipairs(lengths) do
         local rows = rows_for(columns)
         local window = (numbered { rows, columns + 2 } % 100):slice({}, { 2, -2 })
         local values, options = window:totable(), { shape = window.shape }
         local total = 0
         local expected = each_place(rows, columns, function(i, j)
            local below = values[edges.wrap(i + 1, rows)]
            local sum = values[i][edges.wrap(j - 1, columns)] + below[edges.wrap(j + 1, columns)]
            total = total + sum
            return sum
         end)
         for _, u in ipairs { window, window:copy(), window:astype "u8", window:astype "f64" } do
            local what = ("%s in rows of %d"):format(u.type, columns)
            same_lists(expected, flat(dew.map(text, { u = u:edge "wrap" }, options)), what)
            same_lists(expected, flat(dew.map(written, { u = u }, options)), what)
            assert.equal(total, dew.reduce("sum", text, { u = u:edge "wrap" }, options), what)
         end
      end
   end)

   it("has stencils in three dimensions, and those of a short loop", function()
      local planes, rows, columns = 5, 7, device == "cpu" and 150 or 9
      local u = numbered { planes, rows, columns }
      local sums = dew.map("for d = -1, 1 with s = 0 do s + (d + 2)*u[index(1) + d, index(2) - d, index(3) + d]",
         { u = u }, { shape = u.shape })
      same_lists(each_place(planes * rows, columns, function(line, k)
         local i, j, sum = (line - 1) // rows + 1, (line - 1) % rows + 1, 0
         for d = -1, 1 do
            local row = (edges.clamp(i + d, planes) - 1) * rows + edges.clamp(j - d, rows)
            sum = sum + (d + 2) * ((row - 1) * columns + edges.clamp(k + d, columns))
         end
         return sum
      end), flat(sums), "the sums")
   end)

   it("broadcasts a column and a row", function()
      for _, type in ipairs { "i32", "f64" } do
         for _, columns in ipairs(lengths) do
            local rows = rows_for(columns)
            local column, row = numbered({ rows, 1 }, type), numbered({ columns }, type)
            local sums = dew.map("10000*column + row", { column = column, row = row })
            same_lists(each_place(rows, columns, function(i, j) return 10000 * i + j end), flat(sums),
               ("%s in rows of %d"):format(type, columns))
         end
      end
   end)

   it("transposes, beside an array that is packed", function()
      local shapes = { { 3, 200 }, { 200, 3 }, { 33, 36 }, { 70, 37 } }
      if device == "cpu" then table.move({ { 16, 16 }, { 17, 1000 }, { 300, 129 } }, 1, 3, #shapes + 1, shapes) end
      for _, type in ipairs { "i32", "f64" } do
         for _, shape in ipairs(shapes) do
            local rows, columns = shape[1], shape[2]
            local out = dew.zeros(shape, type)
            local turned = numbered({ columns, rows }, type):transpose()
            dew.map("10000*a + b", { a = numbered(shape, type), b = turned }, { out = out })
            local function sum(i, j) return 10000 * ((i - 1) * columns + j) + (j - 1) * rows + i end
            same_lists(each_place(rows, columns, sum), flat(out), ("%s of %d x %d"):format(type, rows, columns))
         end
      end
   end)
end)
