-- The parts of the interface that are shorthand for others. It is built into dew.so, and runs as the module
-- opens. It uses no standard library, since a host may have left any of them out.

---@class dew.Tools
---@field guard fun(f: function): function  wraps `f`, so that its errors point at its caller's line
---@field fail fun(message: string)  raises at the user's line
---@field check_method fun(name: string, array: any, ...: any)  `...` are the arguments that it has no use for
---@field parse_type fun(name: any): string, string  a type's shape and component
---@field check_integer fun(value: any, what: string): integer
---@field check_list fun(value: any, what: string): integer  gives its length
---@field is_array fun(value: any): boolean
---@field describe fun(value: any): string  such as "the number 2"
---@field join_types fun(a: string, b: string): string?  the type that holds both, if any does
---@field unset_array fun(shape: integer[], type: string, device: dew.Device): dew.Array
---@field load fun(path: string): function  compiles a file of lua/
---@field array_methods table<string, function>
---@field reductions dew.Op[]
---@field components string[]

---@type dew, dew.Tools
local dew, tools = ...
local guard, methods = tools.guard, tools.array_methods

---@param list string[]
---@param visit fun(name: string)
local function each(list, visit)
   for i = 1, #list do
      visit(list[i])
   end
end

each({ "vec2", "vec3", "vec4", "mat2", "mat3", "mat4", "complex", "quat" }, function(name)
   dew[name] = dew.fn[name]
end)

local emit, emit_fn = dew.emit, dew.emit_fn
each({ "hip", "cuda" }, function(target)
   dew["emit_" .. target] = guard(function(...)
      return emit(target, ...)
   end)
   dew["emit_" .. target .. "_fn"] = guard(function(...)
      return emit_fn(target, ...)
   end)
end)

local identity = dew.kernel("array", { "array" })
each(tools.reductions, function(op)
   ---@param array dew.Array
   ---@param options? dew.ReduceOptions
   methods[op] = guard(function(array, options, ...)
      tools.check_method(op, array, ...)
      if options == nil then return identity:reduce(op, array) end
      return identity:with(options):reduce(op, array)
   end)
end)

local casts = {}
each(tools.components, function(name)
   casts[name] = dew.fn[name]
end)

---@param array dew.Array
---@param name string  a whole type, or a scalar one for the components
methods.astype = guard(function(array, name, ...)
   tools.check_method("astype", array, ...)
   local shape, component = tools.parse_type(name)
   if shape ~= "scalar" and shape ~= tools.parse_type(array.type) then
      tools.fail("astype changes the components' type, and cannot make " .. name .. " of " .. array.type)
   end
   return casts[component](array)
end)

-- A script may replace the module's functions.
local own = { map = dew.map, array = dew.array }

---@type table<string, function>?
local joining

-- Its file is compiled when one of them is first called.
---@param name string
---@return function
local function from_joining(name)
   return guard(function(...)
      joining = joining or tools.load "joining.lua"(own, tools)
      return joining[name](...)
   end)
end

dew.concat, dew.stack, methods.take = from_joining "concat", from_joining "stack", from_joining "take"
