-- a:sort and a:argsort, which bring the rows to the form that a device sorts; and a:unique and dew.search.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"

local MOST_I32 = 0x7fffffff

-- The type in which each is sorted.
local sorted_as = {
   f32 = "f32", f64 = "f64", i32 = "i32", u32 = "u32", i64 = "i64",
   f16 = "f32", i8 = "i32", u8 = "i32", i16 = "i32", u16 = "i32", bool = "i32",
}

---@class dew.Sorting
local sorting = {}

---@param name string  of the function
---@param array dew.Array
---@return string type  in which it is sorted
function sorting.check_ordered(name, array)
   local type = sorted_as[array.type]
   if not type then tools.fail("'" .. name .. "' takes an array of scalars, not of " .. array.type) end
   return type
end

---A view in which some axes come last, and the others keep their order.
---@param array dew.Array
---@param moved table<integer, boolean>
---@return dew.Array
function sorting.moved_last(array, moved)
   local order, rank = {}, #array.shape
   for axis = 1, rank do
      if not moved[axis] then order[#order + 1] = axis end
   end
   for axis = 1, rank do
      if moved[axis] then order[#order + 1] = axis end
   end
   return array:transpose(order)
end

---@param length integer
---@return string
local function position_type(length) return length <= MOST_I32 and "i32" or "i64" end

---Sorts an array's elements, as rows of the last of another shape's axes.
---@param array dew.Array
---@param shape integer[]
---@param descending boolean
---@param positions boolean  whether those are the result
---@return dew.Array
function sorting.sort_rows(array, shape, descending, positions)
   local values <close> = checks.packed(array, sorted_as[array.type], shape)
   local results = tools.unset_array(shape, positions and position_type(shape[#shape]) or values.type, array.device)
   tools.sort(results, values, descending, positions)
   return results
end

---@param name "sort"|"argsort"
---@param array dew.Array
---@param options any
---@return dew.Array
local function sort_along(name, array, options, ...)
   tools.check_method(name, array, ...)
   options = checks.options(options, " axis descending out ")
   local shape, positions, own_type = array.shape, name == "argsort", sorting.check_ordered(name, array)
   local axis = checks.axis(checks.axis_or_last(options.axis, shape), #shape, shape)
   local descending = tools.check_switch(options, "descending")
   local out = options.out ~= nil and checks.out(options.out, shape, array)
   local type = positions and position_type(shape[axis]) or array.type
   local is_plain = axis == #shape and (positions or own_type == type)
   if is_plain and not out then return sorting.sort_rows(array, shape, descending, positions) end
   if is_plain and out and out.type == type and tools.is_packed(out) and not tools.overlap(out, array) then
      local values <close> = checks.packed(array, own_type, shape)
      tools.sort(out, values, descending, positions)
      return out
   end

   local rows <close> = sorting.moved_last(array, { [axis] = true })
   local sorted <close> = sorting.sort_rows(rows, rows.shape, descending, positions)
   out = out or tools.unset_array(shape, type, array.device)
   local lined_up <close> = sorting.moved_last(out, { [axis] = true })
   dew.map(type .. "(sorted)", { sorted = sorted }, { out = lined_up })
   return out
end

---@param array dew.Array
---@param options any
---@return dew.Array
function sorting.sort(array, options, ...) return sort_along("sort", array, options, ...) end

---@param array dew.Array
---@param options any
---@return dew.Array
function sorting.argsort(array, options, ...) return sort_along("argsort", array, options, ...) end

-- NaN is last, and all of them count as one value.
local STARTS_RUN = "let before = sorted[index() - 1]; index() == 1 or (sorted != before and before == before)"
local RUN_LENGTH = "i64(if index() < size() then starts[index() + 1] - starts else count - starts + 1)"

---@param array dew.Array
---@return dew.Array values
---@return dew.Array counts
function sorting.unique(array, ...)
   tools.check_method("unique", array, ...)
   sorting.check_ordered("unique", array)
   local sorted <close> = sorting.sort_rows(array, { #array }, false, false)
   local values, found = dew.filter(STARTS_RUN, "(" .. array.type .. "(sorted), index())", { sorted = sorted })
   local starts <close> = found
   return values, (dew.map(RUN_LENGTH, { starts = starts, count = #array }))
end

---Counts the elements that are less, a bit at a time from the highest, so that all lanes take as many rounds.
---@param type string  in which the two are compared
---@return string
local function search_text(type)
   return "let value = " .. type .. [[(values);
      1 + (for i = 1, bits with below = i32(0) do
         let probe = below + (i32(1) << i32(bits - i));
         let element = ]] .. type .. [[(sorted[probe]);
         let is_less = element < value or (value != value and element == element);
         if probe <= len(sorted) and is_less then probe else below)]]
end

local is_float = { f16 = true, f32 = true, f64 = true }

---An integer is not rounded to a float's type, but a Lua number is, as in the language.
---@param sorted string
---@param values string
---@param are_numbers boolean
---@return string
local function compared_type(sorted, values, are_numbers)
   if is_float[sorted] and are_numbers then return sorted end
   if is_float[sorted] ~= is_float[values] then return "f64" end
   return tools.join_types(sorted, values) --[[@as string]]
end

---@param list any[]  of numbers
---@param device dew.Device
---@return dew.Array
local function as_array(list, device)
   local type = "i64"
   for i = 1, tools.check_list(list, "the values") do
      if tools.kind(list[i]) ~= "integer" then type = "f64" end
   end
   return dew.array(list, { type = type, device = device })
end

---@param sorted dew.Array
---@param values dew.Array
---@param are_numbers boolean
---@return dew.Array
local function search_array(sorted, values, are_numbers)
   sorting.check_ordered("search", values)
   checks.same_device(sorted, values)
   local options, bits = { shape = values.shape, device = values.device }, 0
   if #sorted == 0 then return (dew.map("i32(1)", {}, options)) end
   while 1 << bits <= #sorted do
      bits = bits + 1
   end
   local clamped <close> = sorted:edge "clamp"
   local text = search_text(compared_type(sorted.type, values.type, are_numbers))
   return (dew.map(text, { sorted = clamped, values = values, bits = bits }, options))
end

---@param sorted any
---@param values any
---@param surplus any
---@return dew.Array|integer
function sorting.search(sorted, values, surplus)
   checks.no_more("search", surplus)
   sorting.check_ordered("search", checks.array(sorted, "what is searched"))
   if #sorted.shape ~= 1 then
      tools.fail("what is searched must have one axis, not the shape " .. checks.shown(sorted.shape))
   end
   if tools.is_array(values) then return search_array(sorted, values, false) end

   local kind = tools.kind(values)
   local is_number = kind == "integer" or kind == "number"
   if not is_number and kind ~= "table" then
      tools.fail("the values must be an array, a number or a list, not " .. tools.describe(values))
   end
   local numbers <close> = as_array(is_number and { values } or values, sorted.device)
   if not is_number then return search_array(sorted, numbers, true) end
   local positions <close> = search_array(sorted, numbers, true)
   return positions[1]
end

return sorting
