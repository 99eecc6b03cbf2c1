-- Runs the pullback of a call that is on the tape.

---@type dew, dew.Tools, dew.Import
local _, tools, import = ...
---@type dew.Gradients
local gradients = import "gradient/gradients"
---@type dew.Pullbacks
local pullbacks = import "gradient/pullback"

local SUM, NO_OPS = { "sum" }, {}

local numerals = {}
for i = 1, pullbacks.MOST_OPERANDS do
   numerals[i] = i .. ""
end

---@alias dew.Launcher fun(launch: dew.Launch, call: dew.Call, variables: table)

---@param launch dew.Launch
---@param call dew.Call
---@param variables table
---@param kind string
---@param options? table
---@return any[] results
local function run(launch, call, variables, kind, options)
   options = options or {}
   options.shape, options.device = call.shape, call.device
   local ops = (kind == "reduce" or kind == "scatter") and SUM or NO_OPS
   return { tools.run { kind = kind, ops = ops, expr = launch.expr, variables = variables, options = options } }
end

---@param kind string
---@return dew.Launcher
local function launcher_of(kind)
   return function(launch, call, variables)
      local results = run(launch, call, variables, kind)
      for i = 1, #results do
         gradients.add(call.nodes[launch.targets[i]], results[i], true)
      end
   end
end

---@type table<string, dew.Launcher>
local launchers = { evaluate = launcher_of "evaluate", total = launcher_of "reduce", map = launcher_of "map" }

function launchers.fold(launch, call, variables)
   local sums = run(launch, call, variables, "reduce", { axis = launch.axes })
   for i = 1, #sums do
      local node = call.nodes[launch.targets[i]]
      local own <close> = sums[i]
      gradients.add(node, own:reshape(node.shape), true)
   end
end

function launchers.same(launch, call, variables)
   gradients.add(call.nodes[launch.targets[1]], tools.plain(variables[launch.operands[1]]))
end

-- Its result has the shape of its own operands, which may be less than the call's.
function launchers.step(launch, call, variables)
   local operands, options = {}, { shape = {}, device = call.device }
   for i = 1, #launch.operands do
      local operand = variables[launch.operands[i]]
      operands[numerals[i]] = operand
      if tools.is_array(operand) then options.shape = nil end
   end
   local step = { kind = "apply", ops = NO_OPS, expr = launch.expr, variables = operands, options = options }
   gradients.add(call.nodes[launch.targets[1]], tools.run(step))
end

---@param array dew.Array
---@param shape integer[]
---@param edge dew.Edge
---@return dew.Array view  of scalars
local function as_bins(array, shape, edge)
   local shaped <close> = array:reshape(shape)
   local scalars <close> = tools.parse_type(array.type) ~= "scalar" and shaped:components() or nil
   return (scalars or shaped):edge(edge)
end

function launchers.deposit(launch, call, variables)
   local gradient = gradients.buffer(call.nodes[launch.targets[1]])
   local bins <close> = as_bins(gradient, gradient.shape, launch.edge)
   local flat_bins <close> = as_bins(gradient, { #gradient }, launch.edge)
   variables[pullbacks.BINS], variables[pullbacks.FLAT_BINS] = bins, flat_bins
   run(launch, call, variables, "scatter", { out = bins })
end

---@param array dew.Array
---@param rank integer
---@param edge dew.Edge
---@return dew.Array
local function as_table(array, rank, edge)
   local own, shape = array.shape, {}
   for axis = 1, rank do
      shape[axis] = own[axis + #own - rank] or 1
   end
   local lined_up <close> = array:reshape(shape)
   return lined_up:edge(edge)
end

---@param call dew.Call  with only the values left among its variables
---@param pullback dew.Pullback
---@param snapshots table<string, dew.Snapshot>
---@param results table<integer, dew.Node>
return function(call, pullback, snapshots, results)
   local variables = call.variables
   for name, snapshot in tools.next, snapshots do
      variables[name] = tools.recall(snapshot)
   end
   for i, seed in tools.next, pullback.seeds do
      seed.bind(call, results[i], variables)
   end
   for name, table in tools.next, pullback.tables do
      variables[name] = as_table(variables[table.source], #call.shape, table.edge)
   end
   for i = 1, #pullback.launches do
      local launch = pullback.launches[i]
      launchers[launch.kind](launch, call, variables)
   end
   for _, value in tools.next, variables do
      if tools.is_array(value) then value:free() end
   end
end
