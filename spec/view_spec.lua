-- Slices, transposes, components and joining. spec/chain_spec.lua tries them together.
local common = require "spec.support.common"
local dew = require "dew"

local fails = common.fails

local function grid() return dew.array { { 1, 2, 3, 4 }, { 5, 6, 7, 8 }, { 9, 10, 11, 12 } } end
local function points() return dew.array({ 1, 2, 3, 4, 5, 6 }, "vec3") end

-- Runs `action` where no array can be made.
local function with_no_memory(action)
   collectgarbage()
   dew.config { memory_limit = dew.stats().bytes + 1 }
   local ok, message = pcall(action)
   dew.config { memory_limit = false }
   assert(ok, message)
end

describe("a slice", function()
   it("picks positions, keeps ranges, and counts from either end", function()
      local a = grid()
      assert.same({ 5, 6, 7, 8 }, a:slice(2):totable())
      assert.same({ 4, 8, 12 }, a:slice({}, -1):totable())
      assert.same({ { 6, 7 } }, a:slice({ 2, -2 }, { 2, -2 }):totable())
      assert.same({ { 12, 9 }, { 4, 1 } }, a:slice({ -1, 1, -2 }, { 4, 1, -3 }):totable())
      assert.same({ {}, 7 }, { a:slice(2, 3).shape, a:slice(2, 3)[1] })
      assert.same(a:totable(), a:slice():totable())
   end)

   it("may be empty", function()
      for _, range in ipairs { { 1, 0 }, { 3, 2 }, { 1, 3, -1 } } do
         local empty = grid():slice(range)
         assert.same({ { 0, 4 }, 0, "" }, { empty.shape, empty:sum(), empty:bytes() })
      end
   end)

   it("has strides in bytes", function()
      assert.same({ 16, 4 }, grid().strides)
      assert.same({ -16, 8 }, grid():slice({ 3, 1, -1 }, { 1, 4, 2 }).strides)
      assert.same({ 12 }, points().y.strides)
   end)

   it("takes a step of any size", function()
      assert.same({ 2 }, grid():slice(1, { 2, 4, math.maxinteger }):totable())
      assert.same({ 4 }, grid():slice(1, { 4, 1, math.mininteger }):totable())
   end)

   it("shows a bad part", function()
      local a = grid()
      fails(function() a:slice(4) end, "4", "axis 1")
      fails(function() a:slice(1, 0) end, "0", "axis 2")
      fails(function() a:slice(1, -5) end, "-5", "axis 2")
      fails(function() a:slice { 2, 9 } end, "9", "axis 1")
      fails(function() a:slice { math.mininteger, 1 } end, tostring(math.mininteger))
      fails(function() a:slice { 1, 3, 0 } end, "step", "0")
      fails(function() a:slice(1.5) end, "1.5")
      fails(function() a:slice("x") end, "part 1", "'x'")
      fails(function() a:slice(1, 1, 1) end, "3 parts", "{3, 4}")
   end)

   it("keeps its memory after its array is freed", function()
      local a = grid()
      local column = a:slice({}, 2)
      a:free()
      assert.same({ 2, 6, 10 }, column:totable())
   end)
end)

describe("a transpose or a reshape", function()
   it("reverses the axes, or orders them", function()
      local a = dew.zeros { 2, 3, 5 }
      assert.same({ { 5, 3, 2 }, { 4, 20, 60 } }, { a:transpose().shape, a:transpose().strides })
      assert.same({ 3, 5, 2 }, a:transpose { 2, 3, 1 }.shape)
      fails(function() a:transpose { 1, 1, 2 } end, "1", "twice")
      fails(function() a:transpose { 1, 2, 4 } end, "4")
      fails(function() a:transpose { 1, 2 } end, "3")
   end)

   it("finds a length of -1", function()
      assert.same({ 2, 6 }, grid():reshape { 2, -1 }.shape)
      assert.same({ 12 }, grid():reshape(-1).shape)
      fails(function() grid():reshape { -1, -1 } end, "-1")
      fails(function() grid():reshape { 5, -1 } end, "12", "5")
   end)

   it("is a view wherever the strides allow, and otherwise names copy", function()
      local a = grid()
      local odd = a:slice({}, { 1, 4, 2 }):reshape(6)
      odd[4] = 0
      assert.same({ 1, 3, 5, 0, 9, 11 }, odd:totable())
      assert.equal(0, a:get(2, 3))
      fails(function() a:transpose():reshape(12) end, "copy")
      assert.same({ 1, 5, 9, 2 }, a:transpose():copy():reshape(12):view(1, 4):totable())
   end)
end)

describe("components", function()
   it("are views, by each of their names", function()
      local p, z = points(), dew.array({ 1, 2, 3, 4 }, "complex")
      assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, { p.x:totable(), p.g:totable(), p.z:totable() })
      assert.same({ { 1, 3 }, { 2, 4 } }, { z.re:totable(), z.im:totable() })
      assert.equal(dew.vec3(6, 5, 4), p.bgr[2])
      p.y = 0
      assert.equal(dew.vec3(4, 0, 6), p[2])
      fails(function() return p.w end, "vec3", "w")
   end)

   it("make a last axis, and are grouped again", function()
      assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, points():components():totable())
      assert.equal(dew.vec3(2, 6, 10), grid():transpose():group("vec3")[2])
      fails(function() grid():group("vec3") end, "vec3", "4")
      fails(function() grid():group("vec4<i32>") end, "i32", "f32")
   end)

   it("of a matrix are [row, column]", function()
      local m = dew.full(1, dew.mat2(1, 2, 3, 4))
      assert.equal((m[1] * dew.vec2(0, 1)).x, m:components():get(1, 1, 2))
      assert.equal(m[1], m:components():group("mat2")[1])
      assert.equal(dew.fn.transpose(m[1]), m:components():transpose { 1, 3, 2 }:group("mat2")[1])
   end)
end)

describe("an array", function()
   it("prints its rows", function()
      assert.equal("f32[2, 2] on cpu {{1, 5}, {2, 6}}", tostring(grid():slice({ 1, 2 }, { 1, 2 }):transpose()))
      local text = tostring(dew.zeros { 1000, 1000 })
      assert.truthy(text:find("{{0, 0, 0, ..., 0, 0, 0}, ", 1, true))
      assert.is_true(#text < 300)
   end)
end)

common.on_each_device("a view", function(device)
   local scratch = require "spec.support.scratch"()

   it("is read and written in its own order", function()
      local a = grid()
      local view = a:slice({ 1, 2 }, { 4, 1, -2 }):transpose()
      assert.same({ { 4, 8 }, { 2, 6 } }, view:totable())
      assert.same({ 8, 2 }, { view[2], view:get(2, 1) })
      assert.equal(("ffff"):pack(4, 8, 2, 6), view:bytes())
      assert.same({ { 8, 4 }, view:totable() }, { view:to("cpu").strides, view:to("cpu"):totable() })
      assert(dew.save(scratch.path("view.npy"), view))
      assert.same(view:totable(), dew.load(scratch.path("view.npy")):totable())
      view[3] = -1
      assert.same({ 1, -1, 3, 4 }, a:slice(1):totable())
   end)

   it("is filled with a value, or with an array that broadcasts", function()
      local a = grid()
      a:slice({}, { 2, 3 }):fill(dew.array { -1, -2 })
      a:slice({}, 4):fill(0)
      assert.same({ { 1, -1, -2, 0 }, { 5, -1, -2, 0 }, { 9, -1, -2, 0 } }, a:totable())
      fails(function() a:fill(dew.zeros(3)) end, "{3}", "{3, 4}")
   end)

   it("compiles nothing for another slice of its kind", function()
      local a, double = dew.zeros { 20, 30 }, dew.kernel("2 * x", { "x" })
      double(a:slice({ 1, 9 }, { 1, 21, 2 }))
      local compiles = dew.stats().compiles
      double(a:slice({ 3, 20, 2 }, { 30, 2, -3 }))
      assert.equal(compiles, dew.stats().compiles)
   end)

   it("is written as if every read came first", function()
      local square = dew.range(1, 1600):reshape { 40, 40 }
      local transposed = square:transpose():totable()
      assert.same(transposed, square:fill(square:transpose()):totable())
      local p = points()
      p:fill(p.zyx)
      assert.equal(dew.vec3(6, 5, 4), p[2])
   end)

   it("needs no temporary beside views that it does not touch", function()
      local p, a = dew.full(5000, { 1, 2, 3 }, "vec3"), dew.range(1, 10000, "f32")
      local even, odd = a:slice { 2, -1, 2 }, a:slice { -2, 1, -2 }
      with_no_memory(function()
         dew.map("y + z[1]", { y = p.y, z = p.z }, { out = p.x })
         even:fill(odd)
         fails(function() a:view(2):fill(a:view(1, 9999)) end, "memory_limit")
      end)
      assert.same({ dew.vec3(5, 2, 3), 9999, 1 }, { p[5000], a[2], a[10000] })
   end)

   it("may be one of several outputs that do not overlap", function()
      local p = points()
      dew.map("(y, x)", { x = p.x, y = p.y }, { out = { p.x, p.y } })
      assert.equal(dew.vec3(5, 4, 6), p[2])
      fails(function() dew.map("(1, vec2(2))", nil, { out = { p.y, p.xy } }) end, "overlap")
   end)

   it("takes the results of each collective", function()
      local out = dew.zeros { 4, 3 }
      grid():sum { axis = 1, out = out:slice({}, 1) }
      dew.scan("sum", "x", { x = grid():slice(1) }, { out = out:slice({ -1, 1, -1 }, 2) })
      dew.filter("x > 10", "x", { x = grid() }, { out = out:slice({}, 3) })
      assert.same({ { 15, 10, 11 }, { 18, 6, 12 }, { 21, 3, 0 }, { 24, 1, 0 } }, out:totable())
   end)

   it("has no address unless it is packed", function()
      fails(function() points().x:pointer() end, "copy")
      assert.equal("userdata", type(grid():slice(2):pointer()))
      if device == "cpu" then return end
      local module <close> = dew.module("__global__ void k(float *x) { *x = 0; }")
      fails(function() module:launch("k", { grid = 1, block = 1 }, points().x) end, "copy")
   end)
end)

describe("joining", function()
   it("goes along the first axis unless told", function()
      local a, b = dew.array { { 1, 2 } }, dew.array { { 3, 4 } }
      assert.same({ { 1, 2 }, { 3, 4 } }, dew.concat { a, b }:totable())
      assert.same({ { 1, 2, 3, 4 } }, dew.concat({ a, dew.zeros { 1, 0 }, b }, 2):totable())
      assert.same({ { { 1, 2 } }, { { 3, 4 } } }, dew.stack { a, b }:totable())
      assert.same({ { { 1, 3 }, { 2, 4 } } }, dew.stack({ a, b }, 3):totable())
   end)

   it("brings types to where they meet", function()
      local joined = dew.concat { dew.array({ 1 }, "i32"), dew.array({ 0.1 }, "f64") }
      assert.same({ "f64", { 1, 0.1 } }, { joined.type, joined:totable() })
      assert.equal("u8", dew.stack { dew.zeros(1, "u8"), dew.zeros(1, "u8") }.type)
   end)

   it("shows what does not fit", function()
      fails(function() dew.concat {} end, "list")
      fails(function() dew.concat { grid(), 7 } end, "7")
      fails(function() dew.concat { grid(), grid():transpose() } end, "{3, 4}", "{4, 3}")
      fails(function() dew.concat({ grid() }, 3) end, "axis", "3")
      fails(function() dew.stack { grid(), grid():view(2) } end, "{3, 4}", "{2, 4}")
      fails(function() dew.stack { points(), dew.zeros(2, "vec2") } end, "vec3", "vec2")
   end)
end)

describe("take", function()
   it("gives the shape of its indices", function()
      local indices = dew.array({ { 3, 1 }, { 1, 1 } }, "u8")
      assert.same({ { 9, 1 }, { 1, 1 } }, grid():transpose():take(indices):totable())
      assert.same({ 3, 2, 2 }, grid():take(indices, 2).shape)
      assert.same({ 0, 4 }, grid():take({}, 1).shape)
   end)

   it("shows a position that is outside", function()
      fails(function() grid():take { 1, 13 } end, "13")
      fails(function() grid():take({ 0 }, 1) end, "0")
      fails(function() grid():take(dew.array({ 1 << 32 | 1 }, "i64")) end, "4294967297")
      fails(function() grid():take(dew.array { 1.5 }) end, "f32")
   end)
end)

describe("evenly spaced outputs", function()
   it("are refused if any two overlap, however far apart they are in the list", function()
      local a = dew.zeros(12)
      local function every_third(first) return a:slice { first, first + 6, 3 } end
      local outputs = { every_third(1), every_third(2), every_third(3) }
      dew.map("(1, 2, 3)", nil, { out = outputs })
      assert.same({ 1, 2, 3, 1, 2, 3, 1, 2, 3, 0, 0, 0 }, a:totable())
      outputs[4] = every_third(4)
      common.fails(function() dew.map("(1, 2, 3, 4)", nil, { out = outputs }) end, "outputs 1 and 4 overlap")
   end)
end)
