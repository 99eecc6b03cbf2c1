-- Makes a map, a reduction, a scan, a filter or a scatter that has traced arguments, and puts it on the tape.
--
-- What would be a number or a value outside dew.grad is still passed as one. So the call has the types, the shape and
-- the result that it would have there, and arithmetic on numbers alone launches nothing.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
---@type dew.Gradients
local gradients = import "gradient/gradients"
---@type dew.Tapes
local tapes = import "gradient/tape"
---@type dew.Pullbacks
local pullbacks = import "gradient/pullback"
local go_back = import "gradient/backward" --[[@as fun(call: dew.Call, pullback: dew.Pullback, ...: table)]]

---@class dew.Call
---@field kind "apply"|"map"|"evaluate"|"reduce"|"scan"|"filter"|"scatter"  the first is an operator's
---@field ops string[]
---@field expr dew.Expr  with a guide as its last result
---@field variables table<string, any>
---@field options table  with `out` as a list

---The same, once it has been looked at.
---@class dew.Call
---@field tape? dew.Tape
---@field nodes? table<string, dew.Node>  of the variables that are traced
---@field shape? integer[]
---@field device? dew.Device
---@field types? string[]  of the expression's results, but for a guide
---@field gives_values? boolean

local calls = {}

---@param call dew.Call
---@return string[] arrays  the names of those that are left
local function find_nodes(call)
   local arrays = {}
   call.nodes = {}
   for name, value in tools.next, call.variables do
      local node = tapes.node_of(value)
      if node then call.tape, call.nodes[name] = tapes.join(call.tape, node), node end
      if node and node.value ~= nil then call.variables[name], call.device = node.value, value.device end
      if not tools.value_type(call.variables[name]) then arrays[#arrays + 1] = name end
   end
   return arrays
end

---A comparison of numbers gives an array here, and an operator takes that back as the value that it would have been.
---@param call dew.Call
---@param arrays string[]
---@return boolean
local function read_lone_truths(call, arrays)
   for i = 1, #arrays do
      local type, shape = tools.inspect(call.variables[arrays[i]])
      if call.kind ~= "apply" or #shape > 0 or gradients.exist_for(type) then return false end
   end
   for i = 1, #arrays do
      local array = call.variables[arrays[i]]
      call.variables[arrays[i]] = dew.fn[array.type] and dew.fn[array.type](array[1]) or array[1]
   end
   return true
end

---@param call dew.Call
---@param pullback dew.Pullback
---@return table<string, dew.Snapshot>
local function keep_arrays(call, pullback)
   local snapshots = {}
   for name, value in tools.next, call.variables do
      if pullback.uses[name] and not tools.value_type(value) then snapshots[name] = tapes.keep(call.tape, value) end
   end
   return snapshots
end

---@param call dew.Call
---@param pullback dew.Pullback
---@param snapshots table<string, dew.Snapshot>
---@param nodes table<integer, dew.Node>
local function record(call, pullback, snapshots, nodes)
   for name, value in tools.next, call.variables do
      if not tools.value_type(value) then call.variables[name] = nil end
   end
   call.options.out = nil
   local is_idle = #pullback.launches == 0 or checks.product(call.shape, 1, #call.shape) == 0
   tapes.record(call.tape, nodes, function()
      if not is_idle then go_back(call, pullback, snapshots, nodes) end
   end)
end

---@param call dew.Call
---@return dew.Array ...
local function evaluate(call)
   call.kind, call.shape, call.types, call.device = "evaluate", {}, {}, call.options.device or call.device
   local results, nodes = tools.pack(tools.run(call)), {}
   for i = 1, results.n do
      call.types[i] = tools.value_type(results[i])
   end
   local pullback = pullbacks.of(call)
   for i = 1, results.n do
      local value = results[i]
      results[i] = gradients.array_of(value, call.types[i], call.device)
      if pullback.seeds[i] then nodes[i] = tapes.follow(call.tape, results[i], value) end
   end
   record(call, pullback, {}, nodes)
   return tools.unpack(results, results.n)
end

---@param call dew.Call
local function prepare(call)
   local options = call.options
   call.shape, call.device, call.types = tools.prepare(call)
   call.gives_values = call.kind == "reduce" and not (options.axis or options.keep or options.out)
end

---@param call dew.Call
---@param pullback dew.Pullback
local function check_outputs(call, pullback)
   for i = 1, #(call.options.out or {}) do
      if pullback.seeds[i] and call.kind == "filter" then
         tools.fail "a filter whose results have a gradient takes no 'out', of which it would give only a part"
      end
      if pullback.seeds[i] then tapes.check_output(call.options.out[i]) end
   end
end

---The array for the result of a whole reduction. It has the type that it would have along an axis.
---@param call dew.Call
---@param number integer  of the result
---@param value any
---@return dew.Array
local function reduced_array(call, number, value)
   local op, type = call.ops[#call.ops == 1 and 1 or number], call.types[#call.types == 1 and 1 or number]
   return gradients.array_of(value, op == "variance" and "f64" or gradients.type_for(type), call.device)
end

---@param call dew.Call
---@return any ...
local function launch(call)
   prepare(call)
   local pullback = pullbacks.of(call)
   check_outputs(call, pullback)
   local snapshots = keep_arrays(call, pullback)
   local results, nodes = tools.pack(tools.run(call)), {}
   for i = 1, results.n do
      local value = call.gives_values and results[i] or nil
      if pullback.seeds[i] and results[i] ~= nil then
         if value then results[i] = reduced_array(call, i, value) end
         nodes[i] = tapes.follow(call.tape, results[i], value)
      end
   end
   record(call, pullback, snapshots, nodes)
   return tools.unpack(results, results.n)
end

---With nothing else to give the call a shape, the numbers are the arrays of f64 that they seem.
---@param call dew.Call
local function cover_one_element(call)
   call.options.shape, call.options.device = {}, call.options.device or call.device
   for name in tools.next, call.nodes do
      call.variables[name] = dew.fn.f64(call.variables[name])
   end
end

---@param call dew.Call
---@return any ...  what the call gives
function calls.record(call)
   local arrays, options = find_nodes(call), call.options
   local is_map = call.kind == "apply" or call.kind == "map"
   local has_shape = options.shape or (is_map and options.out) or not read_lone_truths(call, arrays)
   if has_shape then return launch(call) end
   if is_map then return evaluate(call) end
   cover_one_element(call)
   return launch(call)
end

return calls
