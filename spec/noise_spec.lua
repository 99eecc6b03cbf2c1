-- hash and noise.
local common = require "spec.support.common"
local dew = require "dew"

-- As the manual defines it.
local function hash(...)
   local state = 0
   for _, word in ipairs { ... } do
      state = ((state ~ word) + 0x9E3779B9) & 0xffffffff
      state = (state ~ state >> 16) * 0x7FEB352D & 0xffffffff
      state = (state ~ state >> 15) * 0x846CA68B & 0xffffffff
      state = state ~ state >> 16
   end
   return state
end

local POINTS = { scalar = "(40 * normal(1))", vec2 = "(40 * normal2(1))", vec3 = "(40 * normal3(1))" }

local function points(text, count) return dew.map(text, nil, { shape = count, device = "cpu" }) end

common.on_each_device("hash and noise", function(device)
   it("have the same bits on every device", function()
      local text = "(hash(i32(p), 7), noise(p.x), noise(p.xy, 5), noise(p, seed), noise(f64(p)))"
      local p = points(POINTS.vec3, 333)
      local here = { dew.map(text, { p = p:to(device), seed = -12 }) }
      for i, expected in ipairs { dew.map(text, { p = p, seed = -12 }) } do
         assert.equal(expected:bytes(), here[i]:bytes())
      end
      local cell = dew.fn.i32(p[9])
      assert.equal(hash(cell.x, cell.y, cell.z, 7), here[1][9])
   end)
end)

describe("hash", function()
   local function eval(text) return dew.parse(text):eval {} end

   it("takes equal integers alike, whatever their types", function()
      for _, type in ipairs { "i8", "i16", "i32", "i64" } do
         assert.equal(hash(-3), eval("hash(" .. type .. "(-3))"))
      end
      assert.equal(hash(200, 1), eval "hash(u8(200), 1)")
      assert.equal(hash(4e9 // 1 | 0), eval "hash(4000000000)")
      assert.equal(hash(5), dew.map("hash(n)", { n = dew.array({ 5 }, "i64") })[1])
      assert.not_equal(hash(5), eval "hash(5 + (i64(1) << 32))")
      assert.not_equal(eval "hash(1, 2)", eval "hash(2, 1)")
   end)

   it("turns each bit of the result for about half of the inputs when one of theirs turns", function()
      local turned = dew.reduce("mean", [[let n = index(3);
         (xor(hash(n), hash(xor(n, i32(1) << i32(index(1) - 1)))) >> u32(index(2) - 1)) & 1]], nil,
         { shape = { 32, 32, 4096 }, axis = 3 })
      assert.is_true(turned:min() > 0.45 and turned:max() < 0.55)
   end)

   it("refuses what is not whole", function()
      common.fails(function() dew.map("hash(x)", { x = dew.zeros(2) }) end, "integer")
      common.fails(function() dew.map("hash(x)", { x = dew.zeros(2, "vec2") }) end, "integers, or vectors of them")
      common.fails(function() eval "hash()" end, "hash")
   end)
end)

describe("noise", function()
   for name, text in pairs(POINTS) do
      it("of a " .. name .. " lies within -1 and 1, is centred, and is zero on the lattice", function()
         local p = points(text, 1e5)
         local least, most, mean, variance = dew.reduce({ "min", "max", "mean", "variance" }, "noise(p)", { p = p })
         assert.is_true(least >= -1 and least < -0.4 and most > 0.4 and most <= 1)
         assert.near(0, mean, 0.03)
         assert.is_true(variance > 0.01)
         assert.equal(0, dew.reduce("count", "noise(round(p))", { p = p }))
         assert.near(0, dew.reduce("mean", "noise(p, 1) * noise(p, 2)", { p = p }) / variance, 0.3)
      end)

      it("of a " .. name .. " has the slope that differences show, also across cells", function()
         local p = points(("f64(if index() %% 2 == 0 then round%s else %s)"):format(text, text), 2000)
         local along = "noise(p + t * f64(" .. text .. " / 40 + 1), 3)"
         local slope = dew.map(("let t = f64(0); diff(%s, t)"):format(along), { p = p })
         local ahead, behind = dew.map(along, { p = p, t = 1e-6 }), dew.map(along, { p = p, t = -1e-6 })
         assert.is_true(dew.fn.abs(slope):max() > 0.5)
         assert.near(0, dew.fn.abs((ahead - behind) / 2e-6 - slope):max(), 1e-6)
      end)
   end

   it("has a gradient as an Expr", function()
      local field, at = dew.parse "noise(p, 9)", dew.fn.f64(dew.vec2(0.3, -4.6))
      local step = dew.fn.f64(dew.vec2(0, 2 ^ -20))
      local difference = (field:eval { p = at + step } - field:eval { p = at - step }) / 2 ^ -19
      assert.near(difference, field:grad("p", { p = "vec2<f64>" }):eval { p = at }.y, 1e-7)
   end)

   it("refuses other points, and a seed that is not whole", function()
      common.fails(function() dew.map("noise(p)", { p = dew.zeros(2, "vec4") }) end, "a scalar, a vec2 or a vec3")
      common.fails(function() dew.map("noise(p, p)", { p = dew.zeros(2) }) end, "a seed")
   end)
end)
