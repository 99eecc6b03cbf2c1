-- The calls of the library that have a derivative, for when an argument is traced.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
---@type dew.Gradients
local gradients = import "gradient/gradients"
---@type dew.Tapes
local tapes = import "gradient/tape"
local spliced = checks.spliced

local rules = {}

---The arguments of a call, as it is being made.
---@class dew.Operands
---@field tape dew.Tape
---@field nodes table<integer, dew.Node>  of those that are traced
---@field plain any[]  an ordinary view of each of those, and the others as they are

---@param arguments any[]
---@param count integer
---@return dew.Operands operands
---@return table closer  that frees the views
local function open_operands(arguments, count)
   local operands = { nodes = {}, plain = {} }
   for i = 1, count do
      local argument = arguments[i]
      local node = tapes.node_of(argument)
      if node then operands.tape = tapes.join(operands.tape, node) end
      operands.nodes[i], operands.plain[i] = node, node and tools.plain(argument) or argument
   end
   return operands, tools.closer(function()
      for i in tools.next, operands.nodes do
         operands.plain[i]:free()
      end
   end)
end

---@param operands dew.Operands
---@param result dew.Array
---@param back fun(own: dew.Node, nodes: table<integer, dew.Node>)
---@return dew.Array result
local function follow(operands, result, back)
   local own, nodes = tapes.follow(operands.tape, result), operands.nodes
   tapes.record(operands.tape, { own }, function() back(own, nodes) end)
   return result
end

-- Joining

---@param name "concat"|"stack"
---@param find_part fun(array: dew.Array, axis: integer, before: integer): dew.Part, integer  and the part's length
---@return function
local function join_by(name, find_part)
   return function(list, axis, surplus)
      local operands, closer = open_operands(list, tools.check_list(list, "the arrays"))
      local _ <close> = closer
      local result, parts, before = import("joining")[name](operands.plain, axis, surplus), {}, 0
      axis = axis or 1
      for i = 1, #operands.plain do
         local part, length = find_part(operands.plain[i], axis, before)
         parts[i], before = part, before + length
      end
      return follow(operands, result, function(own, nodes)
         local gradient <close> = gradients.whole(own)
         for i = 1, #parts do
            if nodes[i] then gradients.add(nodes[i], checks.slice_along(gradient, axis, parts[i])) end
         end
      end)
   end
end

rules.concat = join_by("concat", function(array, axis, before)
   local length = array.shape[axis]
   return { before + 1, before + length }, length
end)
rules.stack = join_by("stack", function(_, _, before) return before + 1, 1 end)

-- Products and systems

local is_complex = { complex = true, ["complex<f64>"] = true }

---The conjugate transpose of each matrix.
---@param snapshot dew.Snapshot
---@param shape integer[]  as matrices
---@return dew.Array
local function recall_adjoint(snapshot, shape)
   local array <close> = tools.recall(snapshot) --[[@as dew.Array]]
   local type, order, rank = array.type, {}, #shape
   for axis = 1, rank do
      order[axis] = axis > rank - 2 and 2 * rank - 1 - axis or axis
   end
   local matrices <close> = tools.view_as(array, shape) or checks.packed(array, type, shape)
   local conjugate <close> = is_complex[type] and dew.fn.conj(matrices) or nil
   return (conjugate or matrices):transpose(order)
end

---@param node dew.Node
---@param shape integer[]  of the node as matrices
---@param a dew.Array
---@param b dew.Array
local function add_product(node, shape, a, b)
   local product <close> = import("products").matmul(a, b)
   local is_repeated = #product ~= checks.product(shape, 1, #shape)
   local sums <close> = is_repeated and product:sum { axis = gradients.repeated_axes(shape, product.shape) } or nil
   gradients.add(node, (sums or product):reshape(node.shape), true)
end

---The shapes of two factors and their product, as matrices. Where only the first has a batch, that is more of its rows.
---@param a integer[]
---@param b integer[]
---@param product integer[]
---@return integer[] a
---@return integer[] b
---@return integer[] product
local function as_matrices(a, b, product)
   if #b <= 2 then
      local rows, columns = checks.product(a, 1, #a - 1), b[2] or 1
      return { rows, b[1] }, { b[1], columns }, { rows, columns }
   end
   if #a > 1 then return a, b, product end
   return { 1, a[1] }, b, spliced(product, #product, 0, { 1 })
end

---@param a any
---@param b any
---@param options any
---@param surplus any
---@return dew.Array
function rules.matmul(a, b, options, surplus)
   local operands, closer = open_operands({ a, b }, 2)
   local _ <close> = closer
   a, b = operands.plain[1], operands.plain[2]
   local out = checks.options(options, " out ").out
   if out ~= nil then tapes.check_output(checks.array(out, "out")) end
   local kept_a = operands.nodes[2] and tapes.keep(operands.tape, checks.array(a, "the first argument"))
   local kept_b = operands.nodes[1] and tapes.keep(operands.tape, checks.array(b, "the second argument"))
   local result = import("products").matmul(a, b, out and { out = out }, surplus)
   local a_shape, b_shape = a.shape, b.shape
   return follow(operands, result, function(own, nodes)
      local as_a, as_b, as_product = as_matrices(a_shape, b_shape, own.shape)
      local gradient <close> = gradients.whole(own, as_product)
      if kept_b then
         local adjoint <close> = recall_adjoint(kept_b, as_b)
         add_product(nodes[1], as_a, gradient, adjoint)
      end
      if kept_a then
         local adjoint <close> = recall_adjoint(kept_a, as_a)
         add_product(nodes[2], as_b, adjoint, gradient)
      end
   end)
end

---The gradient by b solves the adjoint system, and that by a is its product with -x.
---@param a any
---@param b any
---@param surplus any
---@return dew.Array? x
---@return string? message
function rules.solve(a, b, surplus)
   local operands, closer = open_operands({ a, b }, 2)
   local _ <close> = closer
   local solve = import("systems").solve
   local x, message = solve(operands.plain[1], operands.plain[2], surplus)
   if not x then return nil, message end
   local kept_a = tapes.keep(operands.tape, operands.plain[1])
   local kept_x = operands.nodes[1] and tapes.keep(operands.tape, x)
   return follow(operands, x, function(own, nodes)
      local size, shape = own.shape[1], { own.shape[1], own.shape[2] or 1 }
      local adjoint <close> = recall_adjoint(kept_a, { size, size })
      local gradient <close> = gradients.whole(own, shape)
      local by_b <close> = solve(adjoint, gradient) or tools.fail "the matrix is too near to singular for a gradient"
      if kept_x then
         local rows <close> = recall_adjoint(kept_x, shape)
         local negated <close> = (-by_b) --[[@as dew.Array]]
         add_product(nodes[1], { size, size }, negated, rows)
      end
      if nodes[2] then gradients.add(nodes[2], by_b:reshape(own.shape)) end
   end)
end

---The adjoint of a transform is the other one, but for the scale.
---@param array any
---@param options any
---@param surplus any
---@return dew.Array
function rules.fft(array, options, surplus)
   local operands, closer = open_operands({ array }, 1)
   local _ <close> = closer
   local fft = import("fourier").fft
   options = checks.options(options, " axis inverse ")
   local own_options = { axis = checks.copied(options.axis), inverse = options.inverse }
   local result = fft(operands.plain[1], own_options, surplus)
   return follow(operands, result, function(own, nodes)
      local axes, length = checks.axes(checks.axis_or_last(own_options.axis, own.shape), own.shape), 1
      for i = 1, #axes do
         length = length * own.shape[axes[i]]
      end
      local gradient <close> = gradients.whole(own)
      local other <close> = fft(gradient, { axis = axes, inverse = not own_options.inverse })
      gradients.add(nodes[1], other * (own_options.inverse and 1 / length or length))
   end)
end

return rules
