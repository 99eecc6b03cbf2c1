local common = require "spec.support.common"
local dew = require "dew"

local NAN, INF, EPSILON = 0 / 0, math.huge, 2 ^ -23

local function compare(a, b, tolerance, type)
   return dew.compare(dew.array(a, type), dew.array(b, type), tolerance)
end

local function agree(...) return (compare(...)) end

describe("dew.compare", function()
   it("finds nothing between equal arrays of each type, or empty ones", function()
      for _, type in ipairs { "f32", "f64", "i32", "i64", "u32", "u8", "bool", "vec3", "mat4<f64>", "complex" } do
         for _, count in ipairs { 0, 5 } do
            assert.same({ true, { max_abs = 0, max_ulp = 0, mismatches = 0 } },
               { dew.compare(dew.zeros(count, type), dew.zeros(count, type)) })
         end
      end
   end)

   it("tells rounding from a real difference", function()
      assert.same({ true, { max_abs = 3 * EPSILON, max_ulp = 3, mismatches = 0, index = 2 } },
         { compare({ 5, 1 }, { 5, 1 + 3 * EPSILON }) })
      assert.is_true(agree({ 1 }, { 1 + 16 * EPSILON }))
      assert.is_false(agree({ 1 }, { 1 + 17 * EPSILON }))
      assert.is_false(agree({ 1 }, { 1 + EPSILON }, nil, "f64"))
      local x = dew.linspace(-10, 10, 1e5)
      assert.is_true(dew.compare(x:map "sin(2 * x)", x:map "2 * sin(x) * cos(x)"))
      assert.is_false(dew.compare(x:map "sin(2 * x)", x:map "2.0001 * sin(x) * cos(x)"))
   end)

   it("allows for cancellation, but hides nothing in data that is small, or beside data that is large", function()
      assert.is_true(agree({ 1, 0 }, { 1, 1e-7 }))
      assert.is_false(agree({ 1e-10, 0 }, { 1e-10, 1e-12 }))
      assert.is_false(agree({ 1e20, 1 }, { 1e20, 1.001 }))
   end)

   it("takes only the tolerances that it is given", function()
      local a, b = { 1, 0 }, { 1 + 2 * EPSILON, 0 }
      assert.same({ false, true }, { agree(a, b, { ulp = 1 }), agree(a, b, { ulp = 2 }) })
      assert.is_true(agree(a, b, {}))
      assert.is_false(agree(a, b, { atol = 0 }))
      assert.is_false(agree({ 100, 0 }, { 101, 0.1 }, { rtol = 0.01 }))
      assert.is_false(agree({ 100, 0 }, { 101, 0.1 }, { atol = 0.2 }))
      assert.is_true(agree({ 100, 0 }, { 101, 0.1 }, { rtol = 0.01, atol = 0.2 }))
   end)

   it("matches a NaN or an infinity only with its like", function()
      assert.is_true(agree({ NAN, INF, -INF, 0.0 }, { -NAN, INF, -INF, -0.0 }, { ulp = 0 }))
      for _, pair in ipairs { { NAN, 1 }, { INF, -INF }, { INF, NAN }, { 3.4028234e38, INF } } do
         assert.same({ false, { max_abs = INF, max_ulp = INF, mismatches = 1, index = 2 } },
            { compare({ 0, pair[1] }, { 0, pair[2] }, { ulp = INF, rtol = INF, atol = INF }) })
      end
   end)

   it("counts steps across zero, and across the whole range", function()
      assert.equal(2, select(2, compare({ -2 ^ -149 }, { 2 ^ -149 })).max_ulp)
      assert.is_false(agree({ -1.7e308 }, { 1.7e308 }, { rtol = 1.5 }, "f64"))
      assert.equal(2.0 ^ 64, select(2, compare({ math.mininteger }, { math.maxinteger }, nil, "i64")).max_abs)
   end)

   it("holds integers and booleans exact, unless given atol or rtol", function()
      assert.same({ false, { max_abs = 1, max_ulp = 1, mismatches = 1, index = 1 } },
         { compare({ 1 << 60 }, { (1 << 60) + 1 }, { ulp = 4 }, "i64") })
      assert.is_true(agree({ 0, 255 }, { 1, 254 }, { atol = 1 }, "u8"))
      assert.is_false(agree({ true }, { false }))
   end)

   it("counts elements, and points at the worst that does not agree", function()
      local _, report = compare({ 1e9, 0, 0, 1, 2, 3, 1, 1, 1 }, { 1e9 + 64, 0, 0, 1, 4, 8, 1, 1, 2 }, nil, "vec3")
      assert.same({ 2, 2, 64 }, { report.mismatches, report.index, report.max_abs })
   end)

   it("measures two types in the coarser", function()
      local exact = dew.array({ 0.1, 1e300 }, "f64")
      assert.equal(0, select(2, dew.compare(dew.array { 0.1 }, exact:view(1, 1))).max_ulp)
      assert.is_false(dew.compare(dew.array { 0.1, 3.4028234e38 }, exact))
      assert.is_true(dew.compare(dew.range(1, 3), dew.array { 1, 2, 3 }))
      assert.is_false(dew.compare(dew.array({ -1 }, "i32"), dew.array({ 0xffffffff }, "u32")))
   end)

   it("reads long arrays and views on any two devices", function()
      local bytes = dew.linspace(0, 1, 600001):bytes()
      for i, device in ipairs(common.devices) do
         local a = dew.frombytes(bytes, { device = device })
         local b = a:to(common.devices[i % #common.devices + 1])
         b[1], b[599999] = 9, 7
         local same, report = dew.compare(a:view(2), b:view(2))
         assert.same({ false, 1, 599998 }, { same, report.mismatches, report.index })
      end
   end)

   it("refuses what it cannot compare", function()
      local a, freed = dew.zeros(6), dew.zeros(6)
      freed:free()
      common.fails(function() dew.compare(a, dew.zeros { 2, 3 }) end, "compare_spec.lua", "shapes {6} and {2, 3}")
      common.fails(function() dew.compare(a, dew.zeros(6, "vec2")) end, "f32 and vec2")
      common.fails(function() dew.compare(a, { 1 }) end, "the second argument must be an array")
      common.fails(function() dew.compare(freed, a) end, "freed")
      common.fails(function() dew.compare(a, a, { tol = 1 }) end, "unknown option 'tol'")
      for _, bad in ipairs { -1, NAN, "1" } do
         common.fails(function() dew.compare(a, a, { rtol = bad }) end, "rtol must be a number, 0 or more")
      end
   end)
end)
