-- The parts of the interface that are shorthand for others. It is built into dew.so, and runs as the module
-- opens. It uses no standard library, since a host may have left any of them out.

---@class dew.Tools: dew.TapeTools
---@field guard fun(f: function): function  wraps `f`, so that its errors point at its caller's line
---@field fail fun(message: string)  raises at the user's line
---@field check_method fun(name: string, array: any, ...: any)  `...` are the arguments that it has no use for
---@field parse_type fun(name: any): string, string  a type's shape and component
---@field check_integer fun(value: any, what: string): integer
---@field check_list fun(value: any, what: string): integer  gives its length
---@field check_options fun(options: any, known: string)  the names, each with a space on both sides
---@field check_switch fun(options: table, name: string): boolean
---@field kind fun(value: any): string  as `type`, but "integer" for one
---@field weak_table fun(mode: "k"|"v"): table
---@field closer fun(close: function): table  a value for a variable that is to be closed
---@field next fun(table: table, key: any): any, any
---@field pack fun(...: any): table  with the count as `n`
---@field unpack fun(list: any[], count: integer): ...
---@field is_array fun(value: any): boolean
---@field describe fun(value: any): string  such as "the number 2"
---@field join_types fun(a: string, b: string): string?  the type that holds both, if any does
---@field unset_array fun(shape: integer[], type: string, device: dew.Device): dew.Array
---@field is_packed fun(array: dew.Array): boolean
---@field overlap fun(a: dew.Array, b: dew.Array): boolean
---@field view_as fun(array: dew.Array, shape: integer[]): dew.Array?  nil where `reshape` would raise
---@field unstack fun(array: dew.Array, axis: integer): dew.Array[]  a view for each position of the axis
---@field sort fun(results: dew.Array, values: dew.Array, descending: boolean, positions: boolean)  see runtime/whole.h
---@field can_multiply fun(device: dew.Device): boolean
---@field suits_blas fun(array: dew.Array): boolean
---@field multiply fun(a: any, b: any, out: any): dew.Array?  nil unless BLAS takes them as they are
---@field solve fun(matrix: dew.Array, equations: integer, unknowns: integer, by_least_squares: boolean): boolean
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

-- It is pending, so it has the elements as they are now, but no memory until it needs some.
---@param array dew.Array
methods.detach = guard(function(array, ...)
   tools.check_method("detach", array, ...)
   local type, _, edge = tools.inspect(array)
   local _, component = tools.parse_type(type)
   local view <close> = tools.plain(array)
   local same <close> = casts[component](view)
   return same:edge(edge)
end)

-- A script may replace the module's functions.
local own = {}
each({
   "array", "device", "filter", "kernel", "map", "parse", "reduce", "scan", "scatter", "tuple", "type", "var", "zeros",
}, function(name)
   own[name] = dew[name]
end)
own.fn = {}
for name, call in tools.next, dew.fn do
   own.fn[name] = call
end

---@alias dew.Import fun(file: string): table  gives what a file of lua/library/ returns

local imported = {}

-- A file is compiled when one of its functions is first called.
---@type dew.Import
local function import(file)
   imported[file] = imported[file] or tools.load("library/" .. file .. ".lua")(own, tools, import)
   return imported[file]
end

---@param owner table
---@param file string
---@param names string[]
local function offer(owner, file, names)
   each(names, function(name)
      owner[name] = guard(function(...)
         return import(file)[name](...)
      end)
   end)
end

-- These have a derivative, and so another way in for the arrays that have a gradient.
---@param file string
---@param names string[]
local function offer_with_rules(file, names)
   each(names, function(name)
      dew[name] = guard(function(...)
         return import(tools.has_traced(...) and "gradient/rules" or file)[name](...)
      end)
   end)
end

offer_with_rules("joining", { "concat", "stack" })
offer(methods, "joining", { "take" })
offer(dew, "sorting", { "search" })
offer(methods, "sorting", { "sort", "argsort", "unique" })
offer(methods, "selection", { "topk", "quantile", "median" })
offer_with_rules("products", { "matmul" })
offer_with_rules("systems", { "solve" })
offer(dew, "systems", { "lstsq" })
offer_with_rules("fourier", { "fft" })
offer(dew, "gradient/grad", { "grad" })
