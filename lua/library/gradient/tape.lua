-- The tape of one call of dew.grad: a node for each array that depends on an argument, and a step for each call that
-- has made some. A node does not hold its array, so only what a step keeps outlives the script's use of it.

---@class dew.Snapshot

---What binding/traced.h adds to the tools.
---@class dew.TapeTools
---@field traced_class table  the metatable of traced arrays
---@field has_traced fun(...: any): boolean  whether any is one, or a list with one
---@field trace fun(array: dew.Array)
---@field untracer fun(arrays: dew.Array[], nodes: table): table  which as it closes makes them ordinary
---@field plain fun(array: dew.Array): dew.Array  a view that is not traced
---@field inspect fun(array: dew.Array): string, integer[], dew.Edge, dew.Device  its type, shape, edge mode and device
---@field array_text fun(array: dew.Array): string
---@field is_alone fun(array: dew.Array): boolean  whether its memory has no other view
---@field snapshot fun(array: dew.Array): dew.Snapshot
---@field watch fun(array: dew.Array): dew.Snapshot  one that a write leaves empty
---@field recall fun(snapshot: dew.Snapshot): dew.Array?
---@field forget fun(snapshot: dew.Snapshot)
---@field value_type fun(value: any): string?  of a number or a value, with f64 for an untyped one
---@field retype fun(value: any, like?: any): any  as floats: untyped, or as typed as `like`
---@field prepare fun(call: dew.Call): integer[], dew.Device, string[]  its shape, its device and its results' types
---@field defaults_of fun(call: dew.Call): integer[]  a code for the default types of each result, and of a guide
---@field with_defaults fun(expr: dew.Expr, defaults: integer): dew.Expr  whose results all have those
---@field signature fun(call: dew.Call): string  what its pullback depends on, but for the expression
---@field run fun(call: dew.Call): ...  as if no array were traced
---@field variable fun(name: string): dew.Expr  of any name
---@field variables_of fun(expr: dew.Expr): string[], dew.Set, dew.Set  its names, the bare and the indexed
---@field derive_values fun(expr: dew.Expr, variables: table, seeds: table, wanted: table): table<string, dew.Expr>
---@field derive_reads fun(expr: dew.Expr, variables: table, seeds: table, name: string, ...: any): dew.Expr?, boolean?
---@field as_step fun(expr: dew.Expr): dew.Expr?, boolean?  as an operator would have it, and whether it is one variable

---@alias dew.Set table<string, boolean>

---@type dew, dew.Tools, dew.Import
local _, tools, import = ...
---@type dew.Gradients
local gradients = import "gradient/gradients"

---@class dew.Node
---@field tape dew.Tape
---@field type string  of its gradient
---@field shape integer[]
---@field device dew.Device
---@field value any  the number or value that its array stands for, or nil
---@field gradient any  so far: nil; an untyped value if it has a value; or else an array that broadcasts
---@field owns_gradient? boolean  nothing else sees that array, which is packed and has the shape

---@class dew.Step
---@field nodes table<integer, dew.Node>  of its results
---@field back fun()  hands their gradients on
---@field first_snapshot integer

---@class dew.Tape
---@field arrays dew.Array[]  with a gap for each that has been collected
---@field traced integer  how many there have been
---@field steps dew.Step[]
---@field snapshots dew.Snapshot[]
---@field recorded integer  how many of those belong to steps

---@class dew.Tapes
local tapes = {}

---@type table<any, dew.Node>
local nodes = tools.weak_table "k"

---@return dew.Tape
---@return table closer  that makes its arrays ordinary ones. It runs no Lua, so no hook can stop it halfway
function tapes.new()
   local tape = { arrays = tools.weak_table "v", traced = 0, steps = {}, snapshots = {}, recorded = 0 }
   return tape, tools.untracer(tape.arrays, nodes)
end

---@param value any
---@return dew.Node?
function tapes.node_of(value) return nodes[value] end

---The tape of a call, given that of its arguments so far and one more.
---@param tape dew.Tape?
---@param node dew.Node
---@return dew.Tape
function tapes.join(tape, node)
   if tape and tape ~= node.tape then
      tools.fail "the arrays belong to two calls of dew.grad, which takes no gradient of a gradient (see a:detach)"
   end
   return node.tape
end

---Traces an array that has the same gradient as another.
---@param array dew.Array
---@param node dew.Node
---@return dew.Array
function tapes.share(array, node)
   local tape = node.tape
   tape.traced = tape.traced + 1
   tape.arrays[tape.traced] = array
   nodes[array] = node
   tools.trace(array)
   return array
end

---Traces an array.
---@param tape dew.Tape
---@param array dew.Array
---@param value? any  that it stands for
---@return dew.Node
function tapes.follow(tape, array, value)
   local type, shape, _, device = tools.inspect(array)
   local node = { tape = tape, type = gradients.type_for(type), shape = shape, device = device, value = value }
   tapes.share(array, node)
   return node
end

---A view of an output would have the call's results, but none of their gradient.
---@param out dew.Array
function tapes.check_output(out)
   if tools.is_alone(out) then return end
   tools.fail("an output that gets a gradient must not share its memory with another view, or with a host"
      .. " (make a new array, and see dew.concat)")
end

---Keeps an array's elements as they are now, for the next step to be recorded.
---@param tape dew.Tape
---@param array dew.Array
---@return dew.Snapshot
function tapes.keep(tape, array)
   local snapshot = tools.snapshot(array)
   tape.snapshots[#tape.snapshots + 1] = snapshot
   return snapshot
end

---@param tape dew.Tape
---@param results table<integer, dew.Node>
---@param back fun()
function tapes.record(tape, results, back)
   tape.steps[#tape.steps + 1] = { nodes = results, back = back, first_snapshot = tape.recorded + 1 }
   tape.recorded = #tape.snapshots
end

---Lets go of the last step, and of what it has kept.
---@param tape dew.Tape
local function drop_step(tape)
   local step = tape.steps[#tape.steps]
   for _, node in tools.next, step.nodes do
      gradients.release(node)
   end
   for i = #tape.snapshots, step.first_snapshot, -1 do
      tools.forget(tape.snapshots[i])
      tape.snapshots[i] = nil
   end
   tape.steps[#tape.steps] = nil
end

---@param step dew.Step
---@return boolean
local function has_gradient(step)
   for _, node in tools.next, step.nodes do
      if node.gradient ~= nil then return true end
   end
   return false
end

---Goes back through the steps, from the gradients that their results have been given.
---@param tape dew.Tape
function tapes.rewind(tape)
   for i = #tape.steps, 1, -1 do
      if has_gradient(tape.steps[i]) then tape.steps[i].back() end
      drop_step(tape)
   end
end

---Releases all that it holds.
---@param tape dew.Tape
function tapes.close(tape)
   while #tape.steps > 0 do
      drop_step(tape)
   end
   for i = 1, #tape.snapshots do
      tools.forget(tape.snapshots[i])
   end
end

return tapes
