-- dew.concat, dew.stack and a:take, which make new arrays from views and maps.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
local check_axis, listed, slice_along, spliced = checks.axis, checks.listed, checks.slice_along, checks.spliced

---Reads the list once, since a metamethod might give other arrays the next time.
---@param name string  of the function
---@param list any
---@param surplus any
---@return dew.Array[] arrays
---@return string type  that holds all their elements
local function check_arrays(name, list, surplus)
   checks.no_more(name, surplus)
   local arrays, joined = {}, nil
   for i = 1, tools.check_list(list, "the arrays") do
      local array = list[i]
      if not tools.is_array(array) then
         tools.fail("entry " .. i .. " of the list must be an array, not " .. tools.describe(array))
      end
      arrays[i] = array
      joined = tools.join_types(joined or array.type, array.type)
      if not joined then
         tools.fail("array 1 is of " .. arrays[1].type .. ", but array " .. i .. " is of " .. array.type)
      end
      if array.device ~= arrays[1].device then
         local places = arrays[1].device.name .. ", but array " .. i .. " is on " .. array.device.name
         tools.fail("array 1 is on " .. places .. " (move an array with a:to(device))")
      end
   end
   if not joined then tools.fail "the list of arrays is empty" end
   return arrays, joined --[[@as string]]
end

---@param arrays dew.Array[]
---@param free? integer  an axis along which they may differ
local function check_shapes(arrays, free)
   local first = arrays[1].shape
   for i = 2, #arrays do
      local shape = arrays[i].shape
      local agree = #shape == #first
      for axis = 1, #first do
         agree = agree and (axis == free or shape[axis] == first[axis])
      end
      if not agree then
         local shapes = "array 1 is {" .. listed(first) .. "}, but array " .. i .. " is {" .. listed(shape) .. "}"
         tools.fail("the shapes do not agree" .. (free and " beside axis " .. free or "") .. ": " .. shapes)
      end
   end
end

local joining = {}

---@param list any
---@param axis any
---@param surplus any
---@return dew.Array
function joining.concat(list, axis, surplus)
   local arrays, type = check_arrays("concat", list, surplus)
   local shape = arrays[1].shape
   axis = check_axis(axis == nil and 1 or axis, #shape, shape)
   check_shapes(arrays, axis)
   local ends = { [0] = 0 }
   for i = 1, #arrays do
      ends[i] = ends[i - 1] + arrays[i].shape[axis]
   end
   local result = tools.unset_array(spliced(shape, axis, 1, { ends[#arrays] }), type, arrays[1].device)
   for i = 1, #arrays do
      local part <close> = slice_along(result, axis, { ends[i - 1] + 1, ends[i] })
      part:fill(arrays[i])
   end
   return result
end

---@param list any
---@param axis any
---@param surplus any
---@return dew.Array
function joining.stack(list, axis, surplus)
   local arrays, type = check_arrays("stack", list, surplus)
   local shape = arrays[1].shape
   axis = check_axis(axis == nil and 1 or axis, #shape + 1, shape)
   check_shapes(arrays)
   local result = tools.unset_array(spliced(shape, axis, 0, { #arrays }), type, arrays[1].device)
   for i = 1, #arrays do
      local part <close> = slice_along(result, axis, i)
      part:fill(arrays[i])
   end
   return result
end

local is_integer = { i8 = true, u8 = true, i16 = true, u16 = true, i32 = true, u32 = true, i64 = true }

---@param indices any  an array, or lists of numbers
---@param device dew.Device
---@return dew.Array
local function check_indices(indices, device)
   if not tools.is_array(indices) then
      tools.check_list(indices, "the indices")
      return dew.array(indices, { type = "i64", device = device })
   end
   if not is_integer[indices.type] then
      local remedy = indices.type == "bool" and " (for a mask, use dew.filter)" or ""
      tools.fail("the indices must be integers, not an array of " .. indices.type .. remedy)
   end
   return indices
end

---@param array dew.Array
---@param indices any
---@param axis any
---@return dew.Array
function joining.take(array, indices, axis, ...)
   tools.check_method("take", array, ...)
   indices = check_indices(indices, array.device)
   local checked <close> = array:edge "error"
   if axis == nil then return (dew.map("array[indices]", { array = checked, indices = indices })) end

   local shape, picked = array.shape, indices.shape
   axis = check_axis(axis, #shape, shape)
   local subscripts, ones = {}, {}
   for i = 1, #shape do
      subscripts[i] = i == axis and "indices" or "index(" .. (i < axis and i or i + #picked - 1) .. ")"
      if i > axis then ones[#ones + 1] = 1 end
   end
   local lined_up <close> = indices:reshape(spliced(picked, #picked + 1, 0, ones))
   local variables = { array = checked, indices = lined_up }
   return (dew.map("array[" .. listed(subscripts) .. "]", variables, { shape = spliced(shape, axis, 1, picked) }))
end

return joining
