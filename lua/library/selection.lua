-- a:quantile, a:median and a:topk. A large array is not sorted. A sample of it gives two values between which the one
-- wanted all but surely lies, and only the few elements between those are sorted (Floyd and Rivest, 1975). Counting
-- tells whether the sample has misled, and then the whole is sorted after all.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
---@type dew.Sorting
local sorting = import "sorting"

local LEAST_SAMPLED, MOST_SAMPLED, MOST_SELECTED = 1 << 14, 0x7fffffff, 5
local INFINITY = 1 / 0

-- So many standard deviations of a rank in the sample are allowed for.
local DEVIATIONS = 4

local selection = {}

---@param array dew.Array
---@return boolean
local function is_worth_sampling(array) return #array >= LEAST_SAMPLED and #array <= MOST_SAMPLED end

---The positions are the same each time, so a result's time is too.
---@param array dew.Array  of one axis
---@return dew.Array sorted
local function take_sample(array)
   local count = (#array / 2) ^ (2 / 3) // 1 | 0
   local text = "array[hash(index()) % u32(len(array)) + 1]"
   local sample <close> = dew.map(text, { array = array }, { shape = count })
   return sorting.sort_rows(sample, { count }, false, false)
end

---@param sample dew.Array
---@param count integer  of its elements that are not NaN
---@param share number  of the elements that lie below the one wanted
---@return number low
---@return number high
local function bracket(sample, count, share)
   local margin = DEVIATIONS * (count * share * (1 - share)) ^ 0.5 + DEVIATIONS ^ 2
   local first, last = (count * share - margin) // 1 | 0, (count * share + margin) // 1 | 0
   return first >= 1 and sample[first] or -INFINITY, last <= count and sample[last] or INFINITY
end

-- As NumPy interpolates, but for what would overflow or meet an infinity. `skipped` elements came before these.
local INTERPOLATED = [[
   let at = share * f64(count - 1); let t = at - floor(at); let below = i64(at) - skipped + 1;
   let (a, b) = (f64(sorted[index(2), below]), f64(sorted[index(2), below + 1]));
   if count == 0 then nan() else if t == 0 or a == b then a
   else if isinf(b - a) then a*(1 - t) + b*t
   else if t < 0.5 then a + (b - a)*t else b - (b - a)*(1 - t)]]

---@param array dew.Array  of one axis
---@param sample dew.Array
---@param share number
---@param out dew.Array  of the shape {1, 1}
---@return boolean found
local function select_quantile(array, sample, share, out)
   local low, high = bracket(sample, dew.reduce("count", "x == x", { x = sample }), share)
   local variables = { x = array, low = low, high = high }
   local count, skipped = dew.reduce("count", "(x == x, x < low)", variables)
   local between <close> = dew.filter("x >= low and x <= high", "x", variables)
   local at = share * (count - 1)
   if #between == 0 or at < skipped or at > skipped + #between - 1 then return false end
   local sorted <close> = sorting.sort_rows(between, { 1, #between }, false, false)
   local shares <close> = dew.array({ share }, { type = "f64", device = array.device })
   dew.map(INTERPOLATED, { sorted = sorted, share = shares, count = count, skipped = skipped }, { out = out })
   return true
end

---@param array dew.Array
---@param shares number[]
---@param out dew.Array  of the shape {#shares, 1}
---@return boolean found
local function select_quantiles(array, shares, out)
   local flat <close> = checks.packed(array, sorting.check_ordered("quantile", array), { #array })
   local sample <close> = take_sample(flat)
   for i = 1, #shares do
      local own <close> = out:view(i, i)
      if not select_quantile(flat, sample, shares[i], own) then return false end
   end
   return true
end

---@param array dew.Array
---@param shares number[]
---@param out dew.Array  of the shape {#shares, rows}
local function sort_for_quantiles(array, shares, out)
   local rows = out.shape[2]
   local sorted <close> = sorting.sort_rows(array, { rows, #array // rows }, false, false)
   local counts <close> = dew.reduce("count", "x == x", { x = sorted }, { axis = 2 })
   local column <close> = dew.array(shares, { type = "f64", shape = { #shares, 1 }, device = array.device })
   dew.map(INTERPOLATED, { sorted = sorted, share = column, count = counts, skipped = 0 }, { out = out })
end

---@param q any
---@return number[] shares
---@return boolean is_list
local function check_shares(q)
   local is_list = tools.kind(q) == "table"
   local given, shares = is_list and q or { q }, {}
   for i = 1, is_list and tools.check_list(q, "q") or 1 do
      local share = given[i]
      local is_number = tools.kind(share) == "integer" or tools.kind(share) == "number"
      if not (is_number and share >= 0 and share <= 1) then
         tools.fail("q must be a number from 0 to 1, or a list of them, not " .. tools.describe(share))
      end
      shares[i] = share + 0.0
   end
   return shares, is_list
end

---@param name string
---@param array dew.Array
---@param q any
---@param options any
---@return dew.Array|number|nil
local function find_quantiles(name, array, q, options)
   local type = sorting.check_ordered(name, array) == "f32" and "f32" or "f64"
   local shares, is_list = check_shares(q)
   local axis, shape = checks.options(options, " axis ").axis, array.shape
   local axes, folded = checks.axes(axis == nil and {} or axis, shape)
   local moved <close> = sorting.moved_last(array, folded)
   local kept = axis == nil and 0 or #shape - #axes
   shape = moved.shape
   if checks.product(shape, kept + 1, #shape) == 0 then return nil end

   local rows = checks.product(shape, 1, kept)
   local results <close> = tools.unset_array({ #shares, rows }, type, array.device)
   local selects = rows == 1 and #shares <= MOST_SELECTED and is_worth_sampling(array)
   if #results > 0 and not (selects and select_quantiles(moved, shares, results)) then
      sort_for_quantiles(moved, shares, results)
   end
   if axis == nil and not is_list then return results[1] end
   local own_shape = checks.spliced(shape, kept + 1, #shape - kept, {})
   return results:reshape(is_list and checks.spliced(own_shape, 1, 0, { #shares }) or own_shape)
end

---@param array dew.Array
---@param q any
---@param options any
---@return dew.Array|number|nil
function selection.quantile(array, q, options, ...)
   tools.check_method("quantile", array, ...)
   return find_quantiles("quantile", array, q, options)
end

---@param array dew.Array
---@param options any
---@return dew.Array|number|nil
function selection.median(array, options, ...)
   tools.check_method("median", array, ...)
   return find_quantiles("median", array, 0.5, options)
end

---@param array dew.Array  of one axis
---@param k integer
---@return dew.Array positions  of the greatest
local function sort_for_greatest(array, k)
   local order <close> = sorting.sort_rows(array, { #array }, true, true)
   local first <close> = order:view(1, k)
   return first:copy()
end

---@param array dew.Array  of one axis
---@param k integer
---@return dew.Array? positions
local function select_greatest(array, k)
   local sample <close> = take_sample(array)
   local count = dew.reduce("count", "x == x", { x = sample })
   local wanted = k / #array * #sample
   if wanted >= count then return nil end
   local low = bracket(sample, count, 1 - wanted / count)
   local found, places = dew.filter("x >= low", "(x, index())", { x = array, low = low })
   local values <close> = found
   local positions <close> = places
   if #values < k then return nil end
   local order <close> = sort_for_greatest(values, k)
   return (dew.map("positions[order]", { positions = positions, order = order }))
end

---@param array dew.Array
---@param k any
---@return dew.Array values
---@return dew.Array positions
function selection.topk(array, k, ...)
   tools.check_method("topk", array, ...)
   local type = sorting.check_ordered("topk", array)
   k = tools.check_integer(k, "k")
   if k < 0 or k > #array then tools.fail("k must be from 0 to " .. #array .. ", the array's count, not " .. k) end
   local flat <close> = checks.packed(array, type, { #array })
   local positions = k > 0 and k <= #flat // 2 and is_worth_sampling(flat) and select_greatest(flat, k)
      or sort_for_greatest(flat, k)
   return dew.map(array.type .. "(x[positions])", { x = flat, positions = positions }), positions
end

return selection
