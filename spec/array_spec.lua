local common = require "spec.support.common"
local dew = require "dew"
local host = require "spec.host"
local lists = require "spec.support.lists"

local fails, flat, fn = common.fails, lists.flat, dew.fn

local function holds(type, components, array)
   assert.equal(type, array.type)
   assert.same(components, flat(array))
end

common.on_each_device("an array", function(device)
   describe("is made", function()
      it("from numbers, booleans and values", function()
         holds("f32", { 1, 2.5, -3 }, dew.array { 1, 2.5, -3 })
         holds("bool", { true, false }, dew.array { true, false })
         holds("vec2", { 1, 2, 3, 4 }, dew.array { dew.vec2(1, 2), dew.vec2(3, 4) })
         holds("complex", { 1, 2 }, dew.array { dew.complex(1, 2) })
         holds("f64", { 0.1, 0.2 }, dew.array { fn.f64(0.1), 0.2 })
         holds("f32", {}, dew.array {})
         holds("f32", { 1, 2 }, dew.array(table.pack(1, 2)))
      end)

      it("from flat and nested lists with a type", function()
         holds("vec3", { 1, 2, 3, 4, 5, 6 }, dew.array({ 1, 2, 3, 4, 5, 6 }, "vec3"))
         holds("vec2<u8>", { 1, 2, 3, 255 }, dew.array({ { 1, 2 }, { 3, 255 } }, { type = "vec2<u8>", shape = { 2 } }))
         holds("mat2", { 1, 2, 3, 4 }, dew.array({ { { 1, 2 }, { 3, 4 } } }, "mat2"))
         holds("f64", { 0.1 }, dew.array({ 0.1 }, "Double"))
      end)

      it("from a list longer than one transfer", function()
         local list = lists.of(30000, function(i) return i end)
         assert.same(list, dew.array(list, "i64"):totable())
         assert.same(list, flat(dew.array(list, "vec3")))
      end)

      it("of zeros, even in memory that held something else", function()
         dew.range(1, 6):free()
         holds("vec3", { 0, 0, 0, 0, 0, 0 }, dew.zeros(2, "vec3"))
         holds("bool", { false }, dew.zeros({ 1 }, "bool"))
         assert.equal(1000, #dew.zeros(1e3))
      end)

      it("full of a value, which gives the type unless the options do", function()
         holds("f32", { 7, 7 }, dew.full(2, 7))
         holds("vec3", { 1, 2, 3, 1, 2, 3 }, dew.full(2, dew.vec3(1, 2, 3)))
         holds("vec3", { 1, 2, 3 }, dew.full(1, { 1, 2, 3 }))
         holds("vec3", { 2, 2, 2 }, dew.full(1, 2, "vec3"))
         holds("vec3", { 2, 2, 2 }, dew.full(1, fn.f64(2), "vec3"))
         holds("complex", { 2, 0 }, dew.full(1, 2, "complex"))
         holds("i64", { math.mininteger }, dew.full(1, fn.i64(math.mininteger)))
      end)

      it("by linspace, with both ends exact", function()
         holds("f32", { 0, 0.25, 0.5, 0.75, 1 }, dew.linspace(0, 1, 5))
         holds("f32", { 3 }, dew.linspace(3, 9, 1))
         holds("f32", {}, dew.linspace(3, 9, 0))
         holds("i32", { 10, 5, 0 }, dew.linspace(10, 0, 3, "i32"))
         holds("vec2", { 0, 0, 0.5, 1, 1, 2 }, dew.linspace({ 0, 0 }, dew.vec2(1, 2), 3))
         holds("f64", { -1e308, 0, 1e308 }, dew.linspace(-1e308, 1e308, 3, "f64"))
         assert.equal(0.7, dew.linspace(0.1, 0.7, 1e3, "f64")[1000])
      end)

      it("by range, with both ends", function()
         holds("i32", { -1, 0, 1 }, dew.range(-1, 1))
         holds("i32", {}, dew.range(1, -5))
         holds("f32", { 1, 2 }, dew.range(1, 2.0, "f32"))
         holds("i64", { math.maxinteger - 1, math.maxinteger }, dew.range(math.maxinteger - 1, math.maxinteger, "i64"))
      end)

      it("on the current device, unless told", function()
         assert.equal(device, dew.zeros(1).device.name)
         dew.use("cpu")
         assert.equal(dew.device(device), dew.zeros(1, { device = device }).device)
         assert.equal(dew.device(device), dew.range(1, 2, { device = dew.device(device) }).device)
      end)
   end)

   it("packs each type of component with no padding", function()
      for type, case in pairs {
         f32 = { "f", 1.5, -math.huge }, f64 = { "d", 0.1, 5e-324 }, u8 = { "B", 0, 255 },
         u32 = { "I4", 0, 0xffffffff }, i32 = { "i4", -0x80000000, 0x7fffffff },
         i64 = { "i8", math.mininteger, math.maxinteger },
      } do
         local components = { case[2], case[3], case[2], case[3], case[3], case[2] }
         local bytes = string.pack(case[1]:rep(6), table.unpack(components))
         assert.equal(bytes, dew.array(components, "vec3<" .. type .. ">"):bytes())
         holds(type, components, dew.frombytes(bytes, type))
      end
      holds("bool", { false, true, true }, dew.frombytes("\0\1\7", "bool"))
      assert.equal("", dew.frombytes(""):bytes())
   end)

   it("is indexed from 1, and reads nil outside", function()
      local a = dew.array({ 10, 20, 30 }, "i32")
      assert.same({ 3, { 3 }, 10, 30, 20 }, { #a, a.shape, a[1], a[3.0], a:get(2) })
      assert.equal("integer", math.type(a[1]))
      assert.equal("float", math.type(dew.array { 1 }[1]))
      for _, index in ipairs { 0, -1, 4, math.maxinteger, math.mininteger } do assert.is_nil(a[index]) end
      local seen = {}
      for i, element in ipairs(a) do seen[i] = element end
      assert.same({ 10, 20, 30 }, seen)
   end)

   it("reads back what was written, however it was written", function()
      local a = dew.zeros(20000, "vec3")
      local tail = a:view(5462, 20000)
      for _, i in ipairs { 1, 5461, 5462, 20000 } do -- a GPU's reads come in blocks of 5461 of these
         assert.equal(dew.vec3(0, 0, 0), a[i])
         a[i] = { i, 0, 1 }
         assert.equal(dew.vec3(i, 0, 1), a[i])
      end
      a:set(5461, dew.vec3(4, 5, 6))
      assert.same({ 4, 5, 6, 5462, 0, 1 }, flat(a:view(5461, 5462)))
      tail[1] = { 7, 8, 9 }
      assert.equal(dew.vec3(7, 8, 9), a[5462])
      assert.equal(tail, tail:fill { 1, 2, 3 })
      assert.same({ 1, 2, 3 }, flat(a[5462]))
      assert.same({ 4, 5, 6 }, flat(a[5461]))
   end)

   it("has views, which keep its memory alive", function()
      collectgarbage()
      local before = dew.stats().bytes
      local a = dew.range(1, 10)
      local middle = a:view(3, 8)
      local inner, rest, empty = middle:view(2, 3), a:view(9), a:view(11, 10)
      inner[1] = 0
      assert.equal(0, a[4])
      a:free()
      middle:free()
      assert.same({ { 0, 5 }, { 9, 10 }, {} }, { inner:totable(), rest:totable(), empty:totable() })
      assert.equal(string.pack("ii", 0, 5), inner:bytes())
      assert.equal(before + 40, dew.stats().bytes)
      for _, view in ipairs { inner, rest, empty } do view:free() end
      assert.equal(before, dew.stats().bytes)
   end)

   it("is copied, here or to any device", function()
      local a = dew.range(1, 5):view(2, 4)
      local copies = { a:copy() }
      assert.equal(device, copies[1].device.name)
      for _, name in ipairs(common.devices) do
         table.insert(copies, a:to(name))
         assert.equal(name, copies[#copies].device.name)
         assert.equal(0, #dew.zeros(0):to(name))
      end
      a[1] = 0
      for _, copy in ipairs(copies) do holds("i32", { 2, 3, 4 }, copy) end
   end)

   it("is copied between GPUs in several steps when it is large", function()
      local bytes = ("0123456789abcdefghijklmnopqrstuvwxy"):rep(12 * 21000)
      assert.is_true(bytes == dew.frombytes(bytes, "vec3"):to("sim-cuda"):to("sim-hip32"):to(device):bytes())
   end)

   it("changes type as the language's casts do", function()
      holds("u8", { 0, 1, 255, 0 }, dew.array { -5, 1.9, 300, 0 / 0 }:astype("u8"))
      holds("vec2<f64>", { 1, 2 }, dew.array({ 1, 2 }, "vec2"):astype("f64"))
      holds("vec2<f64>", { 1, 2 }, dew.array({ 1, 2 }, "vec2"):astype("vec2<f64>"))
   end)

   it("takes operators and functions, which give new arrays", function()
      local a, b = dew.array { 1, 4, 9 }, dew.array { 3, 2, 1 }
      holds("f32", { 4, 6, 10 }, a + b)
      holds("f32", { 1, -2, -7 }, 2 - a)
      holds("f32", { -1, -4, -9 }, -a)
      holds("f32", { 1, 2, 3 }, fn.sqrt(a))
      holds("i32", { 1, 2, 0 }, dew.range(-2, 0) % 3)
      holds("vec2", { 1, 2, 4, 8, 9, 18 }, a * dew.vec2(1, 2))
      holds("f32", { 1, 4, 9 }, a)
   end)

   it("prints its type, length, device and ends", function()
      local function shows(text, array) assert.equal(text:format(device), tostring(array)) end
      shows("f32[3] on %s {0.1, 2, -inf}", dew.array { 0.1, 2, -math.huge })
      shows("i32[100] on %s {1, 2, 3, ..., 98, 99, 100}", dew.range(1, 100))
      shows("vec2[1] on %s {(1, 2)}", dew.array({ 1, 2 }, "vec2"))
      shows("bool[0] on %s {}", dew.zeros(0, "bool"))
   end)

   it("gives its address", function()
      local a = dew.range(1, 4)
      local function address(array) return tonumber(("%p"):format(array:pointer())) end
      assert.equal(8, address(a:view(3, 4)) - address(a))
      assert.same({ 1, 2, 3, 4 }, flat(a))
      if device == "cpu" then assert.equal(a:bytes(), host.peek(a:pointer(), 16)) end
   end)

   it("is released by free and by <close>, and then refuses every use", function()
      collectgarbage()
      local before, a = dew.stats().bytes
      do
         local closed <close> = dew.zeros(100)
         assert.equal(before + 400, dew.stats().bytes)
         a = closed
      end
      assert.equal(before, dew.stats().bytes)
      a:free()
      assert.equal("freed array", tostring(a))
      for method, arguments in pairs {
         get = { 1 }, set = { 1, 1 }, totable = {}, bytes = {}, to = { "cpu" }, copy = {}, view = { 1, 1 },
         fill = { 1 }, pointer = {}, map = { "x" }, astype = { "i32" }, sum = {},
      } do
         fails(function() a[method](a, table.unpack(arguments)) end, "freed")
      end
      for _, key in ipairs { 1, "type", "shape", "device" } do fails(function() return a[key] end, "freed") end
      fails(function() return #a end, "freed")
      fails(function() return a + 1 end, "operand 1", "freed")
      fails(function() dew.map("1", {}, { out = a }) end, "output 1", "freed")
   end)

   it("refuses a bad write, and keeps what it had", function()
      local a = dew.array({ 1, 2 }, "u8")
      fails(function() a[3] = 1 end, "index 3 is outside the array, which has 2 elements")
      fails(function() a[0] = 1 end, "index 0 is outside")
      fails(function() a[1.5] = 1 end, "an index must be a whole number")
      fails(function() a.type = "f32" end, "an index must be a whole number")
      fails(function() a[1] = 256 end, "256 does not fit u8")
      fails(function() a[1] = 0.5 end, "0.5 is not a whole number")
      fails(function() a[1] = "7" end, "the string '7' is not of type u8")
      fails(function() a[1] = a end, "an array is not of type u8")
      fails(function() a[1] = dew.var("x") end, "an Expr is not of type u8")
      fails(function() a[1] = nil end, "nil is not of type u8")
      fails(function() a[1] = true end, "a boolean is not of type u8")
      fails(function() a:fill(dew.vec2(1, 2)) end, "a vec2 is not of type u8")
      holds("u8", { 1, 2 }, a)
   end)

   it("refuses an absurd size", function()
      fails(function() dew.zeros(1e18) end, "limit of 70368744177664 bytes")
      fails(function() dew.zeros(2 ^ 44 + 1) end, "limit of 70368744177664 bytes")
      fails(function() dew.range(math.mininteger, math.maxinteger, "i64") end, "limit")
      fails(function() dew.zeros(2 ^ 44) end, "not enough memory on " .. device)
      holds("f32", { 0 }, dew.zeros(1))
   end)
end)

describe("a mistake with an array", function()
   for code, message in pairs {
      ["dew.array({1, '2', 3})"] = "element 2: the string '2' is not of type f32",
      ["dew.array({1, true})"] = "element 2: a boolean is not of type f32",
      ["dew.array({1, 2, [9] = 3})"] = "without holes",
      ["dew.array({x = 1})"] = "has the key x",
      ["dew.array(5)"] = "must be a list, not the number 5",
      ["dew.array({1, 2.5}, 'i32')"] = "element 2: 2.5 is not a whole number",
      ["dew.array({1, 2, 3, 4}, 'vec3')"] = "4 numbers do not divide into elements of vec3",
      ["dew.array({{1, 2}, {3}}, 'vec2')"] = "element 2: a list of 1 is not of type vec2",
      ["dew.array({1, 2}, {shape = 3})"] = "asks for 3 elements, but there are 2",
      ["dew.zeros(1, 'f17')"] = "unknown type 'f17'",
      ["dew.zeros(1, {dtype = 'f32'})"] = "unknown option 'dtype'",
      ["dew.zeros(1, {device = 'tpu'})"] = "unknown device 'tpu'",
      ["dew.zeros(-1)"] = "must be 0 or more",
      ["dew.zeros(1.5)"] = "must be a whole number",
      ["dew.zeros(0 / 0)"] = "must be a whole number",
      ["dew.zeros('3')"] = "not the string '3'",
      ["dew.full(2)"] = "nil is not of type f32",
      ["dew.full(2, 1, 'mat2')"] = "a scalar is not of type mat2",
      ["dew.linspace(0, 1)"] = "the count must be a whole number",
      ["dew.linspace(0, {1, 2}, 3)"] = "the last value must be like the first",
      ["dew.linspace(0, 1, 3, 'i32')"] = "0.5 is not a whole number",
      ["dew.range(1, 1 << 40)"] = "does not fit i32",
      ["dew.range(-1, 3, 'u8')"] = "-1 does not fit u8",
      ["dew.frombytes('abc')"] = "3 bytes do not divide into elements of f32",
      ["dew.frombytes(1234)"] = "must be a string",
      ["a:view(0, 1)"] = "the view from 0 to 1 is outside the array",
      ["a:view(2, 4)"] = "the view from 2 to 4 is outside the array",
      ["a:view(3, 1)"] = "the view from 3 to 1 is outside the array",
      ["a:astype('vec3')"] = "cannot make vec3 of f32",
      ["a:to()"] = "must be a device or its name",
      ["a.sum()"] = "call the method with ':'",
      ["a.totable()"] = "call the method with ':'",
      ["a:copy('cpu')"] = "too many arguments to 'copy'",
      ["a:to('cpu', 'f64')"] = "too many arguments to 'to'",
      ["a:view(1, 3, 2)"] = "too many arguments to 'view'",
      ["a:bytes(1, 2)"] = "too many arguments to 'bytes'",
      ["a:totable(1)"] = "too many arguments to 'totable'",
      ["a:pointer(2)"] = "too many arguments to 'pointer'",
      ["a:astype('f64', 'cpu')"] = "too many arguments to 'astype'",
      ["a:max(nil, 0)"] = "too many arguments to 'max'",
      ["a + dew.zeros(2)"] = "operand 1 has 3 elements, but operand 2 has 2",
      ["a + a:to('sim-cuda')"] = "operand 2 is on sim-cuda, but operand 1 is on cpu",
      ["a + {1, 2, 3}"] = "operand 2 is a plain list",
      ["a + '1'"] = "operand 2 must be an array or a value",
      ["a < 1"] = "use fn.lt",
   } do
      it("is reported at the caller's line: " .. code, function()
         local mistake = assert(load("local dew, a = ...\nlocal _ = " .. code, "=user"))
         assert.matches("^user:2: ", fails(function() mistake(dew, dew.zeros(3)) end, message))
      end)
   end

   it("in the middle of a list leaves no memory in use", function()
      collectgarbage()
      local before = dew.stats().bytes
      fails(function() dew.array(lists.of(20000, function(i) return i == 15000 and "x" or i end)) end, "element 15000")
      assert.equal(before, dew.stats().bytes)
   end)
end)
