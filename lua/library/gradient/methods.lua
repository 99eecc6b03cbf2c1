-- The fields and methods of a traced array. Operators, and the calls that take an expression, reach the tape through C.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
---@type dew.Gradients
local gradients = import "gradient/gradients"
---@type dew.Tapes
local tapes = import "gradient/tape"
local calls = import "gradient/calls"

local class, plain_methods = tools.traced_class, tools.array_methods

---@type table<any, function>
local methods = {}

---@param name string
---@param method fun(array: dew.Array, node: dew.Node, ...: any): dew.Array  given an ordinary view of the array
local function add_method(name, method)
   methods[name] = tools.guard(function(array, ...)
      local node = tapes.node_of(array)
      if not node then return plain_methods[name](array, ...) end
      local plain <close> = tools.plain(array)
      return (method(plain, node, ...))
   end)
end

-- Views

---@param result dew.Array
---@param node dew.Node  of what it was made from
---@param back fun(own: dew.Node)
---@return dew.Array result
local function follow(result, node, back)
   local own = tapes.follow(node.tape, result)
   tapes.record(node.tape, { own }, function() back(own) end)
   return result
end

---A view of all the elements, whose gradient has a view of the other form.
---@param name string
---@param undo fun(gradient: dew.Array, node: dew.Node, argument: any): dew.Array
local function add_rearrangement(name, undo)
   add_method(name, function(array, node, ...)
      local view, argument = array[name](array, ...), checks.copied(...)
      return follow(view, node, function(own)
         local gradient <close> = gradients.whole(own, name == "reshape" and node.shape or nil)
         gradients.add(node, undo(gradient, node, argument))
      end)
   end)
end

add_rearrangement("reshape", tools.plain)
add_rearrangement("components", function(gradient, node) return gradient:group(node.type) end)
add_rearrangement("group", function(gradient) return gradient:components() end)
add_rearrangement("transpose", function(gradient, _, order)
   if not order then return gradient:transpose() end
   local inverse = {}
   for i = 1, #order do
      inverse[order[i]] = i
   end
   return gradient:transpose(inverse)
end)

local add = dew.kernel("a + b", { "a", "b" })

---A view of some elements, whose gradient is added to the same view of the whole's.
---@param array dew.Array
---@param node dew.Node
---@param select fun(whole: dew.Array): dew.Array
---@return dew.Array
local function follow_part(array, node, select)
   return follow(select(array), node, function(own)
      local part <close> = select(gradients.buffer(node))
      add:into(part, part, own.gradient)
   end)
end

---@param name "slice"|"view"
local function add_selection(name)
   add_method(name, function(array, node, ...)
      local parts = tools.pack(...)
      if name == "slice" and parts.n == 0 then return tapes.share(array:slice(), node) end
      for i = 1, parts.n do
         parts[i] = checks.copied(parts[i])
      end
      return follow_part(array, node, function(whole) return whole[name](whole, tools.unpack(parts, parts.n)) end)
   end)
end

add_selection "slice"
add_selection "view"

add_method("edge", function(array, node, ...) return tapes.share(array:edge(...), node) end)
add_method("copy", function(array, node, ...) return tapes.share(plain_methods.copy(array, ...), node) end)
add_method("to", function(array, node, ...)
   if node.value ~= nil then return tapes.share(array:to(...), node) end
   return follow(array:to(...), node, function(own) gradients.add(node, gradients.view(own)) end)
end)

local whole_value = dew.var "v"
local swizzles = tools.weak_table "v"

---@param array dew.Array
---@param letters string
---@return dew.Array? view  nil unless the letters name components
local function components_of(array, letters)
   local expr, node = swizzles[letters] or whole_value[letters], tapes.node_of(array) --[[@as dew.Node]]
   if tools.kind(expr) ~= "userdata" then return nil end
   swizzles[letters] = expr
   if node.value ~= nil then return (dew.map(expr, { v = array })) end
   local plain <close> = tools.plain(array)
   return follow_part(plain, node, function(whole) return whole[letters] end)
end

-- The others

---Sorting is picking, in the order of the sort.
methods.sort = tools.guard(function(array, options, ...)
   tools.check_method("sort", array, ...)
   options = checks.options(options, " axis descending out ")
   local plain <close> = tools.plain(array)
   import("sorting").check_ordered("sort", plain)
   local order <close> = plain:argsort { axis = options.axis, descending = options.descending }
   local indices, shape = {}, plain.shape
   for axis = 1, #shape do
      indices[axis] = axis == (options.axis or #shape) and "order" or "index(" .. axis .. ")"
   end
   if options.out ~= nil then checks.out(options.out, shape, plain) end
   return (dew.map("array[" .. checks.listed(indices) .. "]", { array = array, order = order }, { out = options.out }))
end)

---@param names string[]  of methods that take a traced array as they are
local function share_methods(names)
   for i = 1, #names do
      methods[names[i]] = plain_methods[names[i]]
   end
end

share_methods { "astype", "detach", "free", "map", "take" }
share_methods(tools.reductions)

local function refuse_reading()
   tools.fail "an array with a gradient cannot be read into Lua (for its elements alone, use a:detach())"
end

local function refuse_writing() tools.fail "an array with a gradient cannot be written: make a new one" end

for name in tools.next, { get = true, totable = true, bytes = true, pointer = true } do
   methods[name] = tools.guard(refuse_reading)
end
methods.set, methods.fill = tools.guard(refuse_writing), tools.guard(refuse_writing)

for name in tools.next, plain_methods do
   methods[name] = methods[name] or tools.guard(function() gradients.refuse("'" .. name .. "'") end)
end

local is_field = { type = true, shape = true, strides = true, device = true, readonly = true }

class.__index = tools.guard(function(array, key)
   if methods[key] then return methods[key] end
   if tools.kind(key) ~= "string" then refuse_reading() end
   if not is_field[key] then return components_of(array, key) end
   local plain <close> = tools.plain(array)
   return plain[key]
end)

class.__newindex = tools.guard(refuse_writing)

class.__len = tools.guard(function(array)
   local plain <close> = tools.plain(array)
   return #plain
end)

class.__tostring = tools.guard(function(array)
   local plain <close> = tools.plain(array)
   return tools.array_text(plain)
end)

-- What binding/traced.c and traced_call.c call.

class.record = calls.record

---@param array dew.Array
---@return boolean
function class.is_value(array) return tapes.node_of(array).value ~= nil end

---@param array dew.Array
---@param component string
---@param structure? string  that a scalar is to become
---@return dew.Array
function class.convert(array, component, structure)
   local cast = array:astype(component)
   if structure == "complex" then return dew.fn.complex(cast, 0) end
   return structure and dew.fn[structure](cast) or cast
end

return methods
