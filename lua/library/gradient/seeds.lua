-- From the gradient of what a call gives to the seed: the gradient by one element's result, as an expression. That
-- is the reverse of a reduction, a scan, a filter or a scatter, and becomes part of the same kernel as the rest.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
---@type dew.Gradients
local gradients = import "gradient/gradients"
local fn = dew.fn

---One array or value that a call gives.
---@class dew.Outcome
---@field op string?
---@field result dew.Expr
---@field type string  of the result
---@field guide dew.Expr?  a filter's condition, or a scatter's index
---@field defaults integer  the result's default types
---@field guide_defaults integer
---@field prefix string  for the names of its seed's variables

---@class dew.Seed
---@field expr dew.Expr
---@field bare string[]  those of its own variables that are arrays, and are not indexed
---@field uses? dew.Expr  what binding them computes again
---@field bind fun(call: dew.Call, node: dew.Node, variables: table)  sets them; the caller frees the arrays

---@alias dew.SeedRule fun(call: dew.Call, outcome: dew.Outcome): dew.Seed

---@param outcome dew.Outcome
---@param letter string
---@return string name
---@return dew.Expr variable
local function own_variable(outcome, letter)
   local name = outcome.prefix .. letter
   return name, tools.variable(name)
end

---@param outcome dew.Outcome
---@param expr dew.Expr
---@return dew.Expr expr  in the type that the result is computed in
local function in_own_type(outcome, expr)
   local _, component = tools.parse_type(gradients.type_for(outcome.type))
   return fn[component](expr)
end

---Runs another kind of call over the same elements.
---@param call dew.Call
---@param other dew.Call
---@return dew.Array ...
local function run_beside(call, other)
   other.options.shape, other.options.device = call.shape, call.device
   return tools.run(other)
end

-- Maps

---@type dew.SeedRule
local function of_map(call, outcome)
   local name, gradient = own_variable(outcome, "g")
   local is_value = call.kind == "evaluate"
   local function bind(_, node, variables)
      variables[name] = is_value and gradients.value(node) or gradients.view(node)
   end
   return { expr = gradient, bare = { name }, bind = bind }
end

-- Reductions

---@param call dew.Call
---@return integer[] axes  that it folds, in order
---@return integer[] shape  of its results, with those kept
---@return integer count  of the elements in each result
local function measure_folds(call)
   local _, is_folded = checks.axes(call.options.axis or {}, call.shape)
   local axes, shape, count = {}, {}, 1
   for axis = 1, #call.shape do
      shape[axis] = call.shape[axis]
      if is_folded[axis] or not call.options.axis then
         axes[#axes + 1], shape[axis], count = axis, 1, count * call.shape[axis]
      end
   end
   return axes, shape, count
end

---@type dew.SeedRule
local function of_sum(call, outcome)
   local name, gradient = own_variable(outcome, "g")
   local function bind(own_call, node, variables)
      local _, shape = measure_folds(own_call)
      variables[name] = node.value == nil and gradients.whole(node, shape) or gradients.value(node)
   end
   if call.gives_values then return { expr = in_own_type(outcome, gradient), bare = {}, bind = bind } end
   return { expr = gradient, bare = { name }, bind = bind }
end

---@type dew.SeedRule
local function of_mean(call, outcome)
   local seed, name, count = of_sum(call, outcome), own_variable(outcome, "n")
   local bind_gradient = seed.bind
   seed.expr = seed.expr / count
   function seed.bind(own_call, node, variables)
      bind_gradient(own_call, node, variables)
      local _, _, own_count = measure_folds(own_call)
      variables[name] = own_count
   end
   return seed
end

---Gives a seed more variables, which are other reductions along the same axes.
---@param seed dew.Seed
---@param outcome dew.Outcome
---@param ops string[]
---@param expr dew.Expr  with a result for each
---@return dew.Expr[] variables
local function add_folds(seed, outcome, ops, expr)
   local names, folds, bind_others = {}, {}, seed.bind
   for i = 1, #ops do
      names[i], folds[i] = own_variable(outcome, "f" .. i)
      seed.bare[#seed.bare + 1] = names[i]
   end
   expr = tools.with_defaults(expr, outcome.defaults)
   seed.uses = expr
   function seed.bind(call, node, variables)
      bind_others(call, node, variables)
      local fold = { kind = "reduce", ops = ops, expr = expr, variables = variables, options = { keep = true } }
      fold.options.axis = measure_folds(call)
      local arrays = { run_beside(call, fold) }
      for i = 1, #ops do
         variables[names[i]] = arrays[i]
      end
   end
   return folds
end

local DEVIATION = dew.parse "_times(gradient, 2 * (f64(x) - mean))"

---@type dew.SeedRule
local function of_variance(call, outcome)
   local seed = of_mean(call, outcome)
   local folds = add_folds(seed, outcome, { "mean" }, fn.f64(outcome.result))
   seed.expr = in_own_type(outcome, DEVIATION:subs { gradient = seed.expr, x = outcome.result, mean = folds[1] })
   return seed
end

-- A zero, an infinity or a NaN cannot be divided out of a product, so those are counted apart. Nor can a factor be
-- divided out of a product that has left the range of f64, and there the sum of the logarithms serves.
local FACTORS = dew.parse [[
   let usual = if x != 0 and isfinite(x) then f64(x) else 1;
   (usual, log2(abs(usual)), x == 0, not isfinite(x), if isfinite(x) then 1 else f64(x))]]
local OTHER_FACTORS = dew.parse [[
   let own = if x != 0 and isfinite(x) then f64(x) else 1;
   let rest = if abs(logs) < 1000 then usual / own else copysign(exp2(logs - log2(abs(own))), usual) * sign(own);
   let scale = if odd_count == (not isfinite(x)) then 1 else if isfinite(x) then odd else odd * sign(x);
   if zero_count > (x == 0) then 0 else _times(gradient, rest * scale)]]

---@type dew.SeedRule
local function of_product(call, outcome)
   local seed, x = of_sum(call, outcome), outcome.result
   local folds = add_folds(seed, outcome, { "prod", "sum", "count", "count", "prod" }, FACTORS:subs { x = x })
   local parts = { gradient = seed.expr, x = x }
   parts.usual, parts.logs, parts.zero_count, parts.odd_count, parts.odd = tools.unpack(folds, #folds)
   seed.expr = in_own_type(outcome, OTHER_FACTORS:subs(parts))
   return seed
end

---@param call dew.Call
---@return dew.Expr position  of the element among those that are folded with it, as `argmax` counts
local function folded_position(call)
   local axes = measure_folds(call)
   if #axes == 0 then return dew.parse "1" end
   local position = fn.index(axes[1])
   for i = 2, #axes do
      position = fn.i64(position - 1) * fn.size(axes[i]) + fn.index(axes[i])
   end
   return position
end

local letters = { vec2 = { "x", "y" }, vec3 = { "x", "y", "z" }, vec4 = { "x", "y", "z", "w" } }

---@param expr dew.Expr
---@param structure string
---@return dew.Expr[]
local function components_of(expr, structure)
   local parts = { expr }
   for i = 1, structure == "scalar" and 0 or #letters[structure] do
      parts[i] = expr[letters[structure][i]]
   end
   return parts
end

---In a tie the first element has it all, as the first argument of `min` does.
---@type dew.SeedRule
local function of_extreme(call, outcome)
   local seed, structure = of_sum(call, outcome), tools.parse_type(outcome.type)
   local values, parts, ops = components_of(outcome.result, structure), components_of(seed.expr, structure), {}
   for i = 1, #values do
      ops[i] = "arg" .. outcome.op
   end
   local winners = add_folds(seed, outcome, ops, dew.tuple(tools.unpack(values, #values)))
   for i = 1, #parts do
      parts[i] = fn.select(fn.eq(folded_position(call), winners[i]), parts[i], 0)
   end
   seed.expr = structure == "scalar" and parts[1] or fn[structure](tools.unpack(parts, #parts))
   return seed
end

-- Scans, filters and scatters

---@param array dew.Array  which it frees
---@param axis integer
---@return dew.Array
local function reversed(array, axis)
   local own <close> = array
   local parts = {}
   for i = 1, axis do
      parts[i] = i == axis and { -1, 1, -1 } or {}
   end
   return own:slice(tools.unpack(parts, axis))
end

---An element is in every sum after it, so its gradient is a running sum from the end.
---@type dew.SeedRule
local function of_running_sum(_, outcome)
   local name, gradient = own_variable(outcome, "g")
   local function bind(call, node, variables)
      local options, axis = { axis = call.options.axis, exclusive = call.options.exclusive }, call.options.axis or 1
      local shape = options.axis and call.shape or { checks.product(call.shape, 1, #call.shape) }
      local backward <close> = reversed(gradients.whole(node, shape), axis)
      local sums <close> = reversed(dew.scan("sum", "gradient", { gradient = backward }, options), axis)
      variables[name] = sums:reshape(call.shape)
   end
   return { expr = gradient, bare = { name }, bind = bind }
end

---@alias dew.PlaceFinder fun(call: dew.Call, guides: dew.Array, count: integer): dew.Array

---Each element takes the gradient of the place that it went to. The guide is computed by itself, since its default
---types may be other than the result's.
---@param outcome dew.Outcome
---@param guide dew.Expr
---@param find_places dew.PlaceFinder  gives the places, with 0 for none
---@return dew.Seed
local function of_places(outcome, guide, find_places)
   local name, gradient = own_variable(outcome, "g")
   local places_name, places = own_variable(outcome, "p")
   guide = tools.with_defaults(guide, outcome.guide_defaults)
   local function bind(call, node, variables)
      local count = checks.product(node.shape, 1, #node.shape)
      local map = { kind = "map", ops = {}, expr = guide, variables = variables, options = {} }
      local guides <close> = run_beside(call, map)
      variables[places_name] = find_places(call, guides, count)
      -- An empty array cannot be indexed.
      local whole <close> = count > 0 and gradients.whole(node) or gradients.zero(node)
      variables[name] = whole:edge "zero"
   end
   return { expr = gradient:at(places), bare = { places_name }, uses = guide, bind = bind }
end

---@type dew.PlaceFinder
local function places_of_kept(call, is_kept)
   local counts <close> = dew.scan("sum", "is_kept", { is_kept = is_kept })
   local places = counts:reshape(call.shape)
   return (dew.map("places * is_kept", { places = places, is_kept = is_kept }, { out = places }))
end

---@type dew.PlaceFinder
local function places_of_last(call, places, count)
   local winners <close> = dew.zeros(count + 1, { type = "i32", device = call.device })
   dew.scatter("set", "places", "index()", { places = places }, { out = winners })
   return (dew.map("if winners[places] == index() then places else 0", { winners = winners, places = places }))
end

---@type dew.SeedRule
local function of_scattered_sum(_, outcome)
   return of_places(outcome, fn.i64(outcome.guide), function(_, places) return tools.plain(places) end)
end

---@type dew.SeedRule
local function of_scattered_last(_, outcome) return of_places(outcome, fn.i64(outcome.guide), places_of_last) end

---@type table<string, table<string, dew.SeedRule>>
local rules = {
   reduce = {
      sum = of_sum, mean = of_mean, variance = of_variance, prod = of_product, min = of_extreme, max = of_extreme,
   },
   scan = { sum = of_running_sum },
   scatter = { sum = of_scattered_sum, set = of_scattered_last },
}

---@class dew.Seeds
local seeds = {}

---@type dew.SeedRule
function seeds.of(call, outcome)
   if call.kind == "filter" then return of_places(outcome, fn.bool(outcome.guide), places_of_kept) end
   if not outcome.op then return of_map(call, outcome) end
   local rule = rules[call.kind][outcome.op]
   if not rule then gradients.refuse(call.kind .. " by '" .. outcome.op .. "'") end
   return rule(call, outcome)
end

return seeds
