-- dew.grad: traces the arguments, calls the function, and rewinds the tape.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
---@type dew.Gradients
local gradients = import "gradient/gradients"
---@type dew.Tapes
local tapes = import "gradient/tape"
import "gradient/methods"

---@class dew.Parameter
---@field given any
---@field type string
---@field node dew.Node
---@field watch? dew.Snapshot  of an array

---@param given any
---@param number integer
---@return string type
local function check_argument(given, number)
   local what = "argument " .. number + 1 .. " of dew.grad"
   if tapes.node_of(given) then
      tools.fail(what .. " has a gradient already, and there is no gradient of a gradient (see a:detach)")
   end
   local type = tools.is_array(given) and given.type or tools.value_type(given)
   if not type then tools.fail(what .. " must be an array, a number or a value, not " .. tools.describe(given)) end
   ---@cast type string
   if not gradients.exist_for(type) then
      tools.fail(what .. " is of " .. type .. ", but only floats have a gradient (let the function capture it instead)")
   end
   return type
end

---Numbers go where the first array is.
---@param given table
---@return dew.Device
local function choose_device(given)
   for i = 1, given.n do
      if tools.is_array(given[i]) then return given[i].device end
   end
   return dew.device()
end

---@param tape dew.Tape
---@param argument dew.Parameter
---@param device dew.Device
---@return dew.Array traced
local function trace(tape, argument, device)
   local given = argument.given
   if tools.is_array(given) then
      local view = tools.plain(given)
      argument.node, argument.watch = tapes.follow(tape, view), tools.watch(given)
      return view
   end
   local value = tools.retype(given, given)
   local array = gradients.array_of(value, argument.type, device)
   argument.node = tapes.follow(tape, array, value)
   return array
end

---@param arguments dew.Parameter[]
local function check_unwritten(arguments)
   for i = 1, #arguments do
      local watch = arguments[i].watch
      local still <close> = watch and tools.recall(watch)
      if watch and not still then
         tools.fail("argument " .. i + 1 .. " of dew.grad was written while the function ran")
      end
   end
end

---@param found string
local function fail_result(found) tools.fail("the function of dew.grad must return one scalar, not " .. found) end

---@param result any  of the function
---@return number
local function read_result(result)
   local node = tapes.node_of(result)
   if node and node.value ~= nil then result = node.value end
   local type = tools.value_type(result)
   if type then
      if type == "bool" or tools.parse_type(type) ~= "scalar" then fail_result("a " .. dew.type(result)) end
      return tools.retype(result)
   end
   if not node and not tools.is_array(result) then fail_result(tools.describe(result)) end
   local array <close> = tools.plain(result)
   if #array ~= 1 then fail_result("an array of the shape " .. checks.shown(array.shape)) end
   return read_result(array[1])
end

---@param tape dew.Tape
---@param node dew.Node?  of the function's result, unless that is constant
local function rewind_from(tape, node)
   if not node then return end
   tapes.join(tape, node)
   gradients.add(node, node.value ~= nil and 1 or gradients.array_of(1, node.type, node.device))
   tapes.rewind(tape)
end

---@param argument dew.Parameter
---@return any gradient  in its type and shape
local function finish(argument)
   local node = argument.node
   if node.value ~= nil then return tools.retype(gradients.value(node), argument.given) end
   local gradient = gradients.buffer(node)
   if node.type == argument.type then return tools.plain(gradient) end
   return tools.unset_array(node.shape, argument.type, node.device):fill(gradient)
end

---@param tape dew.Tape
---@param arguments dew.Parameter[]
local function close(tape, arguments)
   tapes.close(tape)
   for i = 1, #arguments do
      if arguments[i].watch then tools.forget(arguments[i].watch) end
      if arguments[i].node then gradients.release(arguments[i].node) end
   end
end

local grad = {}

---@param f any
---@param ... any
---@return number value
---@return any ...
function grad.grad(f, ...)
   if tools.kind(f) ~= "function" then
      tools.fail("the first argument of dew.grad must be a function, not " .. tools.describe(f))
   end
   local given, arguments, traced = tools.pack(...), {}, {}
   for i = 1, given.n do
      arguments[i] = { given = given[i], type = check_argument(given[i], i) }
   end
   local device, tape, untracer = choose_device(given), tapes.new()
   local _ <close> = untracer
   local _ <close> = tools.closer(function() close(tape, arguments) end)
   for i = 1, given.n do
      traced[i] = trace(tape, arguments[i], device)
   end

   local returned = tools.pack(f(tools.unpack(traced, given.n)))
   if returned.n > 1 then fail_result(returned.n .. " values") end
   check_unwritten(arguments)
   local results = { read_result(returned[1]) }
   rewind_from(tape, tapes.node_of(returned[1]))
   for i = 1, given.n do
      results[1 + i] = finish(arguments[i])
   end
   return tools.unpack(results, 1 + given.n)
end

return grad
