-- What the files of the library share: checks of arguments, and work on shapes. Like sugar.lua, none of them uses a
-- standard library.

---@type dew, dew.Tools
local _, tools = ...

---@class dew.Checks
local checks = {}

---@param items (integer|string)[]
---@return string
function checks.listed(items)
   local text = ""
   for i = 1, #items do
      text = text .. (i > 1 and ", " or "") .. items[i]
   end
   return text
end

---@param list any[]
---@param items any[]
---@param first integer
---@param last integer
local function append(list, items, first, last)
   for i = first, last do
      list[#list + 1] = items[i]
   end
end

---A shape with `middle` in place of `dropped` axes, from `axis` on.
---@param shape integer[]
---@param axis integer
---@param dropped integer
---@param middle integer[]
---@return integer[]
function checks.spliced(shape, axis, dropped, middle)
   local result = {}
   append(result, shape, 1, axis - 1)
   append(result, middle, 1, #middle)
   append(result, shape, axis + dropped, #shape)
   return result
end

---A list as it is now, which its owner may go on to change. Anything else is left as it is.
---@param value any
---@return any
function checks.copied(value)
   if tools.kind(value) ~= "table" then return value end
   local copy = {}
   for key, item in tools.next, value do
      copy[key] = item
   end
   return copy
end

---@param axis any
---@param count integer  how many there are to choose from
---@param shape integer[]
---@return integer
function checks.axis(axis, count, shape)
   axis = tools.check_integer(axis, "the axis")
   if axis < 1 or axis > count then
      local choices = count == 0 and "there is none" or "it must be from 1 to " .. count
      tools.fail("there is no axis " .. axis .. ": for the shape " .. checks.shown(shape) .. " " .. choices)
   end
   return axis
end

---@param shape integer[]
---@return string
function checks.shown(shape) return "{" .. checks.listed(shape) .. "}" end

---@param shape integer[]
---@param first integer
---@param last integer
---@return integer count  of the elements along those axes
function checks.product(shape, first, last)
   local count = 1
   for axis = first, last do
      count = count * shape[axis]
   end
   return count
end

---@param name string  of the function
---@param surplus any
function checks.no_more(name, surplus)
   if surplus ~= nil then tools.fail("too many arguments to '" .. name .. "'") end
end

---@param value any
---@param what string
---@return dew.Array
function checks.array(value, what)
   if not tools.is_array(value) then tools.fail(what .. " must be an array, not " .. tools.describe(value)) end
   return value
end

---@param a dew.Array
---@param b dew.Array
function checks.same_device(a, b)
   if a.device == b.device then return end
   local places = a.device.name .. " and " .. b.device.name
   tools.fail("the arrays are on " .. places .. " (move an array with a:to(device))")
end

local computed_as = { f16 = "f32", i8 = "i32", u8 = "i32", i16 = "i32", u16 = "i32" }
local fits = { scalar = true, complex = true }

---The two arrays of a product or a system.
---@param name string  of the function
---@param a any
---@param b any
---@return string component  in which the two meet
---@return boolean is_complex
function checks.operands(name, a, b)
   checks.same_device(checks.array(a, "the first argument"), checks.array(b, "the second argument"))
   local a_structure, a_component = tools.parse_type(a.type)
   local b_structure, b_component = tools.parse_type(b.type)
   if not fits[a_structure] or not fits[b_structure] then
      tools.fail("'" .. name .. "' takes arrays of scalars or complex numbers, not of " .. a.type .. " and " .. b.type)
   end
   local component = tools.join_types(a_component, b_component) --[[@as string]]
   return computed_as[component] or component, a_structure == "complex" or b_structure == "complex"
end

---@param component string
---@param is_complex boolean
---@return string
function checks.type_of(component, is_complex)
   if not is_complex then return component end
   return component == "f32" and "complex" or "complex<f64>"
end

---@param name string  of the function
---@param a integer[]
---@param b integer[]
---@param reason string
function checks.fail_shapes(name, a, b, reason)
   local shapes = checks.shown(a) .. " and " .. checks.shown(b)
   tools.fail("'" .. name .. "' cannot take the shapes " .. shapes .. ": " .. reason)
end

---@param axis any  an option's value
---@param shape integer[]
---@return any axis  that, or else the last axis. With no axes it is the first, which a check then refuses
function checks.axis_or_last(axis, shape)
   if axis ~= nil then return axis end
   return #shape > 0 and #shape or 1
end

---@param options any
---@param known string  the names, each with a space on both sides
---@return table
function checks.options(options, known)
   tools.check_options(options, known)
   return options or {}
end

---@param axes any  one, or a list
---@param shape integer[]
---@return integer[] axes
---@return table<integer, boolean> set
function checks.axes(axes, shape)
   if tools.kind(axes) ~= "table" then axes = { axes } end
   local list, set = {}, {}
   for i = 1, tools.check_list(axes, "the axes") do
      local axis = checks.axis(axes[i], #shape, shape)
      if set[axis] then tools.fail("axis " .. axis .. " is listed twice") end
      list[i], set[axis] = axis, true
   end
   return list, set
end

---@param out any
---@param shape integer[]  of the result
---@param input dew.Array
---@return dew.Array
function checks.out(out, shape, input)
   checks.same_device(input, checks.array(out, "out"))
   local own, wanted = checks.shown(out.shape), checks.shown(shape)
   if own ~= wanted then tools.fail("out has the shape " .. own .. ", but the result has " .. wanted) end
   return out
end

---A slice that keeps all of the axes before `axis`.
---@param array dew.Array
---@param axis integer
---@param ... dew.Part
---@return dew.Array
function checks.slice_along(array, axis, ...)
   if axis == 1 then return array:slice(...) end
   return checks.slice_along(array, axis - 1, {}, ...)
end

---A packed array of those elements in another shape, which the caller frees. It is a view where one can be.
---@param array dew.Array
---@param type string  to cast them to
---@param shape integer[]
---@return dew.Array
function checks.packed(array, type, shape)
   if array.type == type and tools.is_packed(array) then return array:reshape(shape) end
   local copy <close> = array.type == type and array:copy() or array:astype(type)
   return copy:reshape(shape)
end

return checks
