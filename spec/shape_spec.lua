-- Arrays with several axes, broadcasting, and expressions that know their position or read other elements.
local common = require "spec.support.common"
local dew = require "dew"
local grid = require "spec.support.grid"
local lists = require "spec.support.lists"

local fails, fn = common.fails, dew.fn

---@param i integer
---@param length integer
---@return integer
local function clamp(i, length) return math.max(1, math.min(i, length)) end

---@param i integer
---@param j integer
---@param k integer
---@return number
local function a(i, j, k) return ((clamp(i, 3) - 1) * 76 + (clamp(j, 4) - 1) * 19 + clamp(k, 19)) / 2 end

---@param i integer
---@param j? integer
---@return integer
local function b(i, j) return grid.arrays.b.element(j and (clamp(i, 5) - 1) * 6 + clamp(j, 6) or clamp(i, 30)) end

---@param shape integer[]
---@return dew.Array
local function counting(shape) return dew.range(1, #dew.zeros(shape), { shape = shape }) end

dew.define("last_of", { "array" }, "array[len(array)]")

grid.describe("positions and indices", {
   { "index()", function(at) return at end },
   { "index(1) * 10000 + index(2) * 100 + index(3)", function(_, i, j, k) return i * 10000 + j * 100 + k end },
   { "size() + 1000 * (size(1) + 10 * size(2) + 100 * size(3))", function() return 1943228 end },
   { "len(b) + 100 * len(b, 1) + 1000 * len(b, 2) + 10000 * len(v, 1)", function() return 46530 end },
   { "a[index() + 1] - a", function(at) return at < grid.count and 0.5 or 0 end },
   { "let (i, j, k) = (index(1), index(2), index(3)); a[i - 1, j, k] + a[i, j + 1, k] + a[i, j, k - 2]",
      function(_, i, j, k) return a(i - 1, j, k) + a(i, j + 1, k) + a(i, j, k - 2) end },
   { "b[index(3) - 5, index(2) * 2]", function(_, _, j, k) return b(k - 5, j * 2) end },
   { "b[b[index(3)]]", function(_, _, _, k) return b(b(k)) end },
   { "b[n, 2.0] + b[1e1]", function() return b(3, 2) + b(10) end },
   { "b[-2147483647 - 1 + index()] + b[2147483647, 2147483647]", function() return b(1) + b(30) end },
   { "b[(i64(index(1)) - 2) << 32]", function(_, i) return b((i - 2) << 32) end },
   { "b[u32(index(1) - 2)]", function(_, i) return b(i == 1 and 30 or 1) end },
   { "b[1 << 40] - b[-1e9 * 1e9]", function() return b(30) - b(1) end },
   { "b[bytes[index()] - 240] + b[flags[index()]]", function(at) return b(15 - clamp(at, 9)) + b(1) end },
   { "i32(flags[index(2)])", function(_, _, j) return 1 - j % 2 end },
   { "v[index(2)].z + v[index(1) + 2].y", function(_, i, j) return 100 * j + 10 * clamp(i + 2, 4) end },
   { "wide[index(3)]", function(_, _, _, k) return clamp(k, 7) / 10 end },
   { "let other = b; other[2] + last_of(b) + last_of(bytes)", function() return b(2) + b(30) + 246 end },
   { "for i = 1, index(2) with sum = 0 do for j = i, len(b, 2) with part = sum do part + b[i, j]", function(_, _, rows)
      local sum = 0
      for i = 1, rows do
         for j = i, 6 do sum = sum + b(i, j) end
      end
      return sum
   end },
})

common.on_each_device("an array with axes", function()
   it("is made from nested lists or a shape, and gives them back", function()
      local rows = { { 1, 2, 3 }, { 4, 5, 6 } }
      for _, array in ipairs { dew.array(rows), dew.array({ 1, 2, 3, 4, 5, 6 }, { shape = { 2, 3 } }),
         dew.range(1, 6):reshape { 2, 3 }, dew.linspace(1, 6, 6, { shape = { 2, 3 } }),
         dew.frombytes(dew.array(rows):bytes(), { shape = { 2, 3 } }), dew.array(rows):copy():to("cpu") } do
         assert.same({ { 2, 3 }, 6, 4, rows }, { array.shape, #array, array[4], array:totable() })
      end
      assert.same({ 2 }, dew.array(rows, "vec3").shape)
      assert.same({ 1, 2 }, dew.array({ rows }, "vec3").shape)
      assert.same({ {}, {} }, dew.zeros { 2, 0 }:totable())
      assert.same({ 1, 0 }, { #dew.zeros {}, dew.zeros {}:totable() })
      assert.matches("^f32%[2, 3%] on ", tostring(dew.array(rows)))
   end)

   it("is read and written by one index for each axis", function()
      local array = counting { 2, 3, 4 }
      array:set(2, 1, 3, -7)
      assert.same({ -7, -7, 12 }, { array[15], array:get(2, 1, 3), array:get(1, 3, 4) })
      assert.is_nil(array:get(1, 4, 1))
      fails(function() array:set(1, 4, 1, 0) end, "index 4 is outside axis 2", "{2, 3, 4}")
      fails(function() array:get(1, 2) end, "{2, 3, 4}", "2 indices")
   end)

   it("shares its memory with a reshaped array and a view of its rows", function()
      local array = counting { 3, 2 }
      array:reshape(6)[3] = 30
      array:view(2, 3):set(2, 2, 60)
      assert.same({ { 30, 4 }, { 5, 60 } }, array:view(2):totable())
      assert.same({ 1, 2, 30, 4, 5, 60 }, lists.flat(array))
   end)

   it("broadcasts as in NumPy", function()
      local x, y, z = counting { 3, 1, 37 }, counting { 5, 1 }, counting { 37 }
      local vars = { x = x, y = y, z = z, one = dew.array { dew.vec2(0, 7) } }
      local result = dew.map("x * 10000 + y * 100 + z + i32(one.y) + y[2]", vars)
      assert.same(lists.of(3, function(i)
         return lists.of(5, function(j)
            return lists.of(37, function(k) return ((i - 1) * 37 + k) * 10000 + j * 100 + k + 9 end)
         end)
      end), result:totable())
      assert.equal(15 * 703, dew.reduce("sum", "y * z", vars))
      assert.same({ 0, 37 }, (dew.zeros { 0, 1 } + z).shape)
   end)

   it("broadcasts to its output, and may be indexed and written in one call", function()
      local square = counting { 40, 40 }
      local transposed = dew.kernel("m[index(2), index(1)] + 0 * row", { "m", "row" })
      transposed:into(square, square, square:view(1, 1))
      for at = 1, 1600 do assert.equal((at - 1) % 40 * 40 + (at - 1) // 40 + 1, square[at]) end
      local compiles = dew.stats().compiles
      local small = transposed:into(dew.zeros({ 2, 2 }, "i32"), counting { 2, 2 }, counting { 1, 2 })
      assert.same({ { 1, 3 }, { 2, 4 } }, small:totable())
      assert.equal(compiles, dew.stats().compiles)
   end)

   it("has up to 8 axes", function()
      local array = counting { 2, 1, 2, 1, 2, 1, 2, 3 }
      local moved = dew.map("x[index(1), 1, index(3), 1, index(5), 1, index(7), index(8) + 1] - x + y",
         { x = array, y = dew.zeros({ 2, 1, 1, 1, 1, 1, 1, 1 }, "i32") })
      assert.same(lists.of(48, function(at) return at % 3 == 0 and 0 or 1 end), lists.flat(moved))
      assert.equal(48, dew.array(array:totable()):get(2, 1, 2, 1, 2, 1, 2, 3))
      fails(function() dew.zeros { 1, 1, 1, 1, 1, 1, 1, 1, 1 } end, "9 axes", "limit of 8")
      fails(function() dew.array { array:totable() } end, "limit of 8")
   end)
end)

describe("a call", function()
   it("takes the shape of the arrays that it only indexes, if they agree", function()
      local x = counting { 2, 2 }
      assert.same({ { 8, 6 }, { 4, 2 } }, dew.map("x[5 - index()] + y[5 - index()]", { x = x, y = x }):totable())
      fails(function() dew.map("x[1] + y[1]", { x = x, y = counting { 4 } }) end, "'shape' or 'out' is needed")
      assert.same({ 4, 4, 4 }, dew.map("x[4] + 0 * y", { x = x, y = counting { 3 } }):totable())
   end)

   it("may measure an empty array, but not index it", function()
      assert.same({ 0 }, dew.map("len(x)", { x = dew.zeros(0) }, { shape = 1 }):totable())
      fails(function() dew.map("x[1]", { x = dew.zeros(0) }, { shape = 1 }) end, "'x' is indexed, but has no elements")
   end)

   it("refuses a position or a size that an i32 cannot hold", function()
      for _, text in ipairs { "index()", "size()", "index(2)" } do
         fails(function() dew.reduce("sum", text, nil, { shape = { 1, 1 << 31 } }) end, "is an i32", "2147483647")
      end
   end)

   it("shows what was given in its errors", function()
      local vars = { m = dew.zeros { 2, 3 }, row = dew.zeros(2), k = 1.5, v = dew.vec2(1, 2) }
      for text, message in pairs {
         ["m + row"] = "the shapes do not broadcast: 'm' is {2, 3}, but 'row' is {2}",
         ["m + index(3)"] = "there is no axis 3: the call has 2",
         ["m + size(0)"] = "there is no axis 0",
         ["m + index(9)"] = "there is no axis 9",
         ["len(row, 2)"] = "there is no axis 2: the array has 1",
         ["m + index(k)"] = "must be a literal integer",
         ["m[index() / 2]"] = "an index must be an integer, not f32",
         ["m[k]"] = "1.5 stands where an integer is needed",
         ["m[v]"] = "an index must be an integer, not vec2",
         ["m[1, 2, 3]"] = "'m' has 2 axes, but is given 3 indices",
         ["row[1, 2]"] = "'row' has 1 axis, but is given 2 indices",
         ["m + v[1]"] = "is one vec2 and no array",
         ["len(m + 1)"] = "only a variable that is an array",
         ["m[1][2]"] = "as in 'a[i, j]'",
      } do
         fails(function() dew.map(text, vars, { shape = { 2, 3 } }) end, message)
      end
      fails(function() dew.map("m", vars, { out = dew.zeros(3) }) end, "output 1 is {3}, but 'm' is {2, 3}")
      fails(function() dew.map("m", vars, { shape = 6 }) end, "the shape is {6}, but 'm' is {2, 3}")
      fails(function() vars.m:reshape { 4, 2 } end, "{4, 2} has 8 elements", "{2, 3}")
      fails(function() dew.array { { 1, 2 }, { 3 } } end, "ragged")
      fails(function() dew.emit_cuda("m[1, 2] + m[1, 2, 3]") end, "3 indices here, and 2 elsewhere")
   end)
end)

describe("an Expr", function()
   it("is one element in eval", function()
      assert.same({ 1, 1, 1, 1 }, { dew.parse("(index(), index(2), size(), size(3))"):eval() })
      assert.equal("(i32, i32, i32, vec3)", dew.check("(index(), size(1), len(v), v[1])", { v = "vec3[]" }))
   end)

   it("is indexed from Lua", function()
      local m, i = dew.vars("m", "i")
      assert.equal("m[i, 2] + m[index() + 1] * len(m, 2)", tostring(m:at(i, 2) + m[fn.index() + 1] * fn.len(m, 2)))
      assert.same({ 2, 5 }, dew.map(m:at(fn.index(), 2), { m = counting { 2, 3 } }, { shape = 2 }):totable())
      fails(function() m:at() end, "needs an index")
      fails(function() m:at("i") end, "an Expr or a value")
   end)
end)
