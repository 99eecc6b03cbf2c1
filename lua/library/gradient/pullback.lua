-- The pullback of a call: the few launches that take the gradients of its results to those of its arguments. It is
-- written once for an expression and a kind of call, so new values derive and compile nothing.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
---@type dew.Gradients
local gradients = import "gradient/gradients"
---@type dew.Seeds
local seeds = import "gradient/seeds"

-- Well within the limit on a kernel's results.
local MOST_RESULTS = 64

---@class dew.Launch
---@field kind "evaluate"|"total"|"map"|"step"|"same"|"fold"|"deposit"
---@field expr dew.Expr
---@field targets string[]  the variable whose gradient each result is
---@field operands? string[]  of a step, the variable behind each
---@field axes? integer[]  of a fold
---@field edge? dew.Edge  of a deposit

---An array as a stencil's neighbours read it.
---@class dew.Table
---@field source string
---@field edge dew.Edge

---@class dew.Pullback
---@field seeds table<integer, dew.Seed>  of each of the call's outcomes that has a gradient
---@field launches dew.Launch[]
---@field tables table<string, dew.Table>
---@field uses dew.Set  the variables that it needs

---@class dew.Pullbacks
local pullbacks = {}

pullbacks.BINS, pullbacks.FLAT_BINS = "0bins", "0flat"
pullbacks.MOST_OPERANDS = 16 -- of a step

---What is known of an expression.
---@class dew.Formula
---@field names string[]
---@field is_bare dew.Set
---@field is_indexed dew.Set
---@field pullbacks table<string, dew.Pullback>  by signature

---@type table<dew.Expr, dew.Formula>
local formulas = tools.weak_table "k"

---@param expr dew.Expr
---@return dew.Formula
local function formula_of(expr)
   if not formulas[expr] then
      local names, is_bare, is_indexed = tools.variables_of(expr)
      formulas[expr] = { names = names, is_bare = is_bare, is_indexed = is_indexed, pullbacks = {} }
   end
   return formulas[expr]
end

---A pullback as it is being written.
---@class dew.Draft: dew.Pullback
---@field call dew.Call
---@field formula dew.Formula
---@field all_defaults integer[]  of the expression's results

---Its results that have the same default types, which their adjoints must be computed with too.
---@class dew.Draft
---@field defaults integer?
---@field totals (dew.Expr|false)[]  the sum of the seeds of each of those
---@field adjoints table<string, dew.Expr>  of each variable, for each element

---@param draft dew.Draft
---@param expr dew.Expr
local function note_uses(draft, expr)
   local names = tools.variables_of(expr)
   for i = 1, #names do
      draft.uses[names[i]] = true
   end
end

---Several ops may share the one result, and several results one op.
---@param draft dew.Draft
---@return table<integer, dew.Expr> totals  the sum of the seeds of each of the expression's results
local function write_seeds(draft)
   local call, totals = draft.call, {}
   local results, ops, count = { call.expr:unpack() }, call.ops, #call.types
   local guide = (call.kind == "filter" or call.kind == "scatter") and results[#results] or nil
   for i = 1, #ops > count and #ops or count do
      local at = count == 1 and 1 or i
      if gradients.exist_for(call.types[at]) then
         local outcome = { result = results[at], type = call.types[at], guide = guide, prefix = "0" .. i }
         outcome.op = ops[#ops == 1 and 1 or i]
         outcome.defaults, outcome.guide_defaults = draft.all_defaults[at], draft.all_defaults[#results]
         local seed = seeds.of(call, outcome)
         draft.seeds[i] = seed
         totals[at] = totals[at] and totals[at] + seed.expr or seed.expr
      end
   end
   return totals
end

---@param draft dew.Draft
---@param edge dew.Edge  of the stencil
---@return table<string, dew.Expr> tables  that stand in for the arrays that stand bare
local function name_tables(draft, edge)
   local tables = {}
   edge = edge == "wrap" and "wrap" or "clamp"
   ---@param source string
   ---@param number any  which keeps the name short
   local function add(source, number)
      local name = "0" .. edge .. number
      draft.tables[name], tables[source] = { source = source, edge = edge }, tools.variable(name)
   end
   for i = 1, #draft.formula.names do
      local name = draft.formula.names[i]
      local array = draft.call.variables[name]
      if draft.formula.is_bare[name] and array ~= nil and not tools.value_type(array) then add(name, i) end
   end
   for _, seed in tools.next, draft.seeds do
      for i = 1, #seed.bare do
         add(seed.bare[i], seed.bare[i])
      end
   end
   return tables
end

---@param shape integer[]
---@param call dew.Call
---@return boolean
local function has_call_shape(shape, call)
   return #shape == #call.shape and #gradients.repeated_axes(shape, call.shape) == 0
end

---@param draft dew.Draft
---@param launch dew.Launch
local function keep_launch(draft, launch)
   if draft.defaults then launch.expr = tools.with_defaults(launch.expr, draft.defaults) end
   draft.launches[#draft.launches + 1] = launch
end

---@param draft dew.Draft
---@param name string  of an array that is indexed
local function write_reads(draft, name)
   local call = draft.call
   local _, shape, edge = tools.inspect(call.variables[name])
   local tables = #shape > 0 and has_call_shape(shape, call) and name_tables(draft, edge) or nil
   local bins, flat_bins = tools.variable(pullbacks.BINS), tools.variable(pullbacks.FLAT_BINS)
   local adjoint, is_stencil =
      tools.derive_reads(call.expr, call.variables, draft.totals, name, bins, flat_bins, tables)
   if is_stencil then
      draft.adjoints[name] = draft.adjoints[name] and draft.adjoints[name] + adjoint or adjoint
   elseif adjoint then
      local launch = { kind = "deposit", expr = dew.tuple(adjoint, 0), targets = { name } }
      launch.edge = edge == "error" and "clamp" or edge
      keep_launch(draft, launch)
      note_uses(draft, adjoint)
   end
end

---@param call dew.Call
---@param node dew.Node
---@return dew.Launch launch  of the kind that gives the node its gradient, with no results yet
local function launch_for(call, node)
   if node.value ~= nil then return { kind = call.kind == "evaluate" and "evaluate" or "total", targets = {} } end
   if has_call_shape(node.shape, call) then return { kind = "map", targets = {} } end
   return { kind = "fold", axes = gradients.repeated_axes(node.shape, call.shape), targets = {} }
end

---Gathers the adjoints that can come from one kernel.
---@param draft dew.Draft
---@return dew.Launch[]
local function group_adjoints(draft)
   local launches, open = {}, {}
   for i = 1, #draft.formula.names do
      local name = draft.formula.names[i]
      if draft.adjoints[name] then
         local launch = launch_for(draft.call, draft.call.nodes[name])
         local key = launch.kind .. checks.listed(launch.axes or {})
         if not open[key] or #open[key].targets == MOST_RESULTS then
            open[key], launches[#launches + 1] = launch, launch
         end
         open[key].targets[#open[key].targets + 1] = name
      end
   end
   return launches
end

---@param name string  of a variable
---@param adjoint dew.Expr
---@return dew.Launch? launch  that leaves the gradient pending, if one can
local function as_step(name, adjoint)
   local operands = tools.variables_of(adjoint)
   local expr, is_same = tools.as_step(adjoint)
   if not expr or #operands > pullbacks.MOST_OPERANDS then return nil end
   return { kind = is_same and "same" or "step", expr = expr, targets = { name }, operands = operands }
end

---An operator's gradients are steps each, which later ones take in. Several of another call share their work instead.
---@param draft dew.Draft
---@param launch dew.Launch
local function add_launch(draft, launch)
   local may_wait = launch.kind == "map" and (draft.call.kind == "apply" or #launch.targets == 1)
   local targets, adjoints = {}, {}
   for i = 1, #launch.targets do
      local name = launch.targets[i]
      local adjoint = draft.adjoints[name]
      local step = may_wait and as_step(name, adjoint)
      note_uses(draft, adjoint)
      if step then
         keep_launch(draft, step)
      else
         targets[#targets + 1], adjoints[#adjoints + 1] = name, adjoint
      end
   end
   if #targets == 0 then return end
   launch.targets, launch.expr = targets, dew.tuple(tools.unpack(adjoints, #adjoints))
   keep_launch(draft, launch)
end

---@param draft dew.Draft
local function write_launches(draft)
   local call, formula = draft.call, draft.formula
   draft.adjoints = tools.derive_values(call.expr, call.variables, draft.totals, call.nodes)
   for i = 1, #formula.names do
      local name = formula.names[i]
      if formula.is_indexed[name] and call.nodes[name] then write_reads(draft, name) end
   end
   local groups = group_adjoints(draft)
   for i = 1, #groups do
      add_launch(draft, groups[i])
   end
end

---Moves to the draft those of the totals that have the default types of the first.
---@param draft dew.Draft
---@param totals table<integer, dew.Expr>
---@param first integer
local function take_alike(draft, totals, first)
   draft.defaults, draft.totals = draft.all_defaults[first], {}
   for at = first, #draft.call.types do
      if draft.all_defaults[at] == draft.defaults then draft.totals[at], totals[at] = totals[at], nil end
   end
end

---@param call dew.Call
---@param formula dew.Formula
---@return dew.Pullback
local function write_pullback(call, formula)
   local draft = { call = call, formula = formula, seeds = {}, launches = {}, tables = {}, uses = {} }
   -- Default types matter only to what varies by element.
   draft.all_defaults = call.kind == "evaluate" and {} or tools.defaults_of(call)
   local totals = write_seeds(draft)
   for at = 1, #call.types do
      if totals[at] then
         take_alike(draft, totals, at)
         write_launches(draft)
      end
   end

   local tables = {}
   for name, table in tools.next, draft.tables do
      if draft.uses[name] then tables[name], draft.uses[table.source] = table, true end
   end
   for _, seed in tools.next, draft.seeds do
      if seed.uses and #draft.launches > 0 then note_uses(draft, seed.uses) end
   end
   return { seeds = draft.seeds, launches = draft.launches, tables = tables, uses = draft.uses }
end

---@param call dew.Call
---@return dew.Pullback
function pullbacks.of(call)
   local formula, signature = formula_of(call.expr), tools.signature(call)
   formula.pullbacks[signature] = formula.pullbacks[signature] or write_pullback(call, formula)
   return formula.pullbacks[signature]
end

return pullbacks
