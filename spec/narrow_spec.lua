-- The types that are only for storage, and the bits of floats.
local common = require "spec.support.common"
local dew = require "dew"
local lists = require "spec.support.lists"
local python = require "spec.support.python"

local fails = common.fails

common.on_each_device("a narrow type", function()
   it("keeps an integer's low bits, holds a float to its range, and computes as i32", function()
      local vars = { n = dew.array({ -129, 200, 40000, 65537 }, "i32"), x = dew.array { -1e9, -1.9, 0 / 0, 1e9 } }
      local results = { dew.map("(i8(n), i16(n), u16(n), i8(x), i16(x), u16(x))", vars) }
      local i8, i16, u16 = table.unpack(results)
      assert.same({ { 127, -56, 64, 1 }, { -129, 200, -25536, 1 }, { 65407, 200, 40000, 1 }, { -128, -1, 0, 127 },
         { -32768, -1, 0, 32767 }, { 0, 0, 0, 65535 } }, lists.of(6, function(i) return results[i]:totable() end))
      local sum = dew.map("a * b + c", { a = i8, b = i16, c = u16 })
      assert.same({ "i32", { 49024, -11000, -1594304, 2 } }, { sum.type, sum:totable() })
   end)

   it("rounds to f16 once, to the nearest", function()
      local x = dew.array({ 1 + 2 ^ -11, 1 + 2 ^ -11 + 2 ^ -40, 65519.999999, 65520, 2 ^ -25, 3 * 2 ^ -25 }, "f64")
      assert.same({ 1, 1 + 2 ^ -10, 65504, 1 / 0, 0, 2 ^ -23 }, x:astype("f16"):totable())
   end)

   it("makes vectors, and is reduced in a wide type", function()
      local halves, shorts = dew.full(3001, { 1, 2, 3 }, "vec3<f16>"), dew.full(3001, { -30000, 7 }, "vec2<i16>")
      assert.same({ 6, 4 }, { halves.strides[1], shorts.strides[1] })
      assert.equal(dew.vec3(3001, 6002, 9003), halves:sum())
      assert.same({ -90030000, -30000 }, { dew.reduce({ "sum", "min" }, "x", { x = shorts.x }) })
   end)

   it("has a float's bits beside it", function()
      local vars = { x = dew.array { 1, -0.0 }, y = dew.array({ -2, 0.1 }, "f64") }
      local short, long, x, y = dew.map("(bits(x), bits(y), frombits(bits(x) + 1), frombits(bits(y)))", vars)
      assert.same({ "u32", "i64", "f32", "f64" }, { short.type, long.type, x.type, y.type })
      assert.same({ { 0x3f800000, 0x80000000 }, { -1 << 62, 0x3fb999999999999a } }, { short:totable(), long:totable() })
      assert.same({ { 1 + 2 ^ -23, -2 ^ -149 }, { -2, 0.1 } }, { x:totable(), y:totable() })
   end)
end)

describe("a narrow type", function()
   local scratch = require "spec.support.scratch"()

   it("shows a value that does not fit", function()
      fails(function() dew.array({ 128 }, "i8") end, "128", "i8")
      fails(function() dew.array({ -1 }, "u16") end, "-1", "u16")
      fails(function() dew.map("frombits(x)", { x = dew.zeros(1) }) end, "frombits", "f32")
   end)

   it("is NumPy's, in files and for every f16", function()
      if not python.is_here then
         assert(not os.getenv("DEW_SPEC_REQUIRE_COMPILERS"), "NumPy is missing")
         return pending("NumPy is missing")
      end
      python.run(scratch.folder, [[
         halves = np.arange(65536, dtype="uint16").view("float16")
         halves = halves[~np.isnan(halves)]
         np.save("f16.npy", halves)
         np.save("widened.npy", halves.astype("float32"))
         ties = (halves[:31743].astype("float32") + halves[1:31744]) / 2
         near = np.concatenate([ties, np.nextafter(ties, np.float32(0)), -np.nextafter(ties, np.float32(1e9))])
         np.save("near.npy", near)
         np.save("narrowed.npy", near.astype("float16"))
         for name, dtype in ("i8", "int8"), ("i16", "int16"), ("u16", "uint16"):
            np.save(name + ".npy", np.array([np.iinfo(dtype).min, 1, np.iinfo(dtype).max], dtype))]])
      local function loaded(name, type) return assert(dew.load(scratch.path(name .. ".npy"), type)) end
      assert(loaded("f16", "f16"):astype("f32"):bytes() == loaded("widened"):bytes())
      assert(loaded("near"):astype("f16"):bytes() == loaded("narrowed", "f16"):bytes())
      for name, usual in pairs { i8 = "i32", i16 = "i32", u16 = "i32", f16 = "f32" } do
         assert.same({ usual, name }, { loaded(name).type, loaded(name, name).type })
         assert(dew.save(scratch.path(name .. "-again.npy"), loaded(name, name)))
      end
      assert.equal("True", python.run(scratch.folder, [[
         pairs = [(np.load(name + ".npy"), np.load(name + "-again.npy")) for name in ("i8", "i16", "u16", "f16")]
         print(all(a.dtype == b.dtype and a.tobytes() == b.tobytes() for a, b in pairs))]]))
   end)
end)
