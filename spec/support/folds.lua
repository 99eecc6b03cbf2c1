-- What the specs of axis reductions, scans, filters and scatters share.
local assert = require "luassert"
local dew = require "dew"

local folds = {}

-- Lengths round a warp and a block, and then several blocks.
folds.lengths = { 1, 2, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1025, 5000, 20011 }

-- Small whole numbers with many ties, as a function of the position and as text.
---@param i integer
---@return integer
function folds.pattern(i) return i * 7919 % 101 - 50 end
folds.PATTERN = "(i32(i64(index()) * 7919 % 101) - 50)"

---@param shape dew.Shape
---@param type string  a scalar one
---@return dew.Array
function folds.patterned(shape, type) return dew.map(folds.PATTERN, {}, { shape = shape }):astype(type) end

-- Compares an array's elements with a list, and shows only the first that differs. NaN equals NaN.
---@param expected any[]
---@param array dew.Array
---@param what? string
function folds.holds(expected, array, what)
   what = ("%s %s"):format(what or "", array)
   assert.equal(#expected, #array, what)
   for i, got in ipairs(array:reshape(#array):totable()) do
      local want = expected[i]
      if got ~= want and (got == got or want == want) then
         error(("%s: element %d is %s, not %s"):format(what, i, got, want), 2)
      end
   end
end

-- Asserts that `action` gives an array of the same bytes on one thread and on several.
---@param action fun(): dew.Array
function folds.same_on_any_threads(action)
   local threads, results = dew.config().threads, {}
   for i, count in ipairs { 1, 2, 7 } do
      dew.config { threads = count }
      results[i] = action():bytes()
   end
   dew.config { threads = threads }
   assert.is_true(results[1] == results[2] and results[1] == results[3])
end

-- Asserts that a count hook ends `action`, which would otherwise take hours.
---@param action function
function folds.is_interrupted(action)
   local thread = coroutine.create(action)
   debug.sethook(thread, function() error("enough", 0) end, "", 100000)
   assert.same({ false, "enough" }, { coroutine.resume(thread) })
end

return folds
