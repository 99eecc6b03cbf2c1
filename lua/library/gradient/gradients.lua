-- The gradient of a node, as the steps after it add theirs. It stays as small as it can: that of a sum's terms is one
-- element, which broadcasts, and that of an operator is pending, so that a chain of those goes back in one pass too.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"

local add = dew.kernel("a + b", { "a", "b" })

local widened = { f16 = "f32", ["vec2<f16>"] = "vec2", ["vec3<f16>"] = "vec3", ["vec4<f16>"] = "vec4" }
local is_float = { f16 = true, f32 = true, f64 = true }

---@class dew.Gradients
local gradients = {}

---@param type string
---@return boolean
function gradients.exist_for(type)
   local _, component = tools.parse_type(type)
   return is_float[component] or false
end

---@param type string  of an array
---@return string type  in which its gradient is summed
function gradients.type_for(type) return widened[type] or type end

---@param value any
---@param type string
---@param device dew.Device
---@return dew.Array array  of the shape {}
function gradients.array_of(value, type, device)
   return dew.array({ value }, { type = type, shape = {}, device = device })
end

---@param what string  a call
function gradients.refuse(what) tools.fail(what .. " has no derivative (for its result alone, use a:detach())") end

---@param node dew.Node
---@return dew.Array zero  of the shape {}
function gradients.zero(node) return dew.zeros({}, { type = node.type, device = node.device }) end

---@param node dew.Node
function gradients.release(node)
   if node.gradient ~= nil and node.value == nil then node.gradient:free() end
   node.gradient, node.owns_gradient = nil, false
end

---@param array dew.Array  which it frees
---@param node dew.Node
---@return dew.Array array  of the node's type, on its device
local function converted(array, node)
   local own <close> = array
   local structure, component = tools.parse_type(node.type)
   local real <close> = structure == "scalar" and tools.parse_type(own.type) == "complex" and own.re or nil
   local cast <close> = (real or own):astype(component)
   return cast.device == node.device and tools.plain(cast) or cast:to(node.device)
end

---@param node dew.Node
---@return dew.Array array  packed and of its shape, with elements that are not set
local function unset_array(node) return tools.unset_array(node.shape, node.type, node.device) end

---@param node dew.Node
---@param value any
local function add_value(node, value)
   value = tools.retype(value)
   node.gradient = node.gradient == nil and value or node.gradient + value
end

---@param node dew.Node
---@param array dew.Array  of its type, which it frees
---@param is_own boolean?
local function add_array(node, array, is_own)
   local new <close> = array
   local old <close> = node.gradient
   local sum = node.owns_gradient and old or is_own and new or unset_array(node)
   add:into(sum, old, new)
   node.gradient = (sum == old or sum == new) and tools.plain(sum) or sum
   node.owns_gradient = true
end

---@param node dew.Node
---@param gradient any  a value, if the node has one; or an array that broadcasts to its shape, which it takes over
---@param is_own? boolean  as in a node
function gradients.add(node, gradient, is_own)
   if not tools.is_array(gradient) then return add_value(node, gradient) end
   if gradient.type ~= node.type or gradient.device ~= node.device then
      gradient, is_own = converted(gradient, node), false
   end
   if node.value ~= nil then
      local own <close> = gradient
      add_value(node, own[1])
   elseif node.gradient then
      add_array(node, gradient, is_own)
   else
      node.gradient, node.owns_gradient = gradient, is_own
   end
end

---The gradient of a node that has a value.
---@param node dew.Node
---@return any
function gradients.value(node)
   if node.gradient ~= nil then return node.gradient end
   local zero <close> = gradients.zero(node)
   return tools.retype(zero[1])
end

---A view of the gradient that broadcasts to the node's shape.
---@param node dew.Node
---@return dew.Array
function gradients.view(node)
   if node.gradient == nil then return gradients.zero(node) end
   if node.value ~= nil then return gradients.array_of(node.gradient, node.type, node.device) end
   return tools.plain(node.gradient)
end

---The gradient of a node that has no value, as an array that may be added to in place. The node keeps it.
---@param node dew.Node
---@return dew.Array
function gradients.buffer(node)
   if not node.gradient then
      node.gradient = dew.zeros(node.shape, { type = node.type, device = node.device })
   elseif not node.owns_gradient then
      local old <close> = node.gradient
      node.gradient = unset_array(node):fill(old)
   end
   node.owns_gradient = true
   return node.gradient
end

---A view of the gradient with an element for each of the node's.
---@param node dew.Node
---@param shape? integer[]  another than the node's
---@return dew.Array
function gradients.whole(node, shape)
   shape = shape or node.shape
   local own <close> = gradients.view(node)
   local view = #own == checks.product(shape, 1, #shape) and tools.view_as(own, shape)
   return view or gradients.buffer(node):reshape(shape)
end

---The axes of a call along which an array of this shape is repeated, or which it lacks.
---@param shape integer[]
---@param call_shape integer[]
---@return integer[]
function gradients.repeated_axes(shape, call_shape)
   local axes = {}
   for axis = 1, #call_shape do
      if shape[axis + #shape - #call_shape] ~= call_shape[axis] then axes[#axes + 1] = axis end
   end
   return axes
end

return gradients
