-- Seeded random chains of views that end in a call, each written twice: as Lua for dew, and as Python for NumPy. All
-- the numbers are small and whole, so every result is exact.
local lists = require "spec.support.lists"

local chains = {}

local DTYPES = { f32 = "float32", f64 = "float64", i32 = "int32", i64 = "int64", u8 = "uint8", i8 = "int8",
   i16 = "int16", u16 = "uint16", f16 = "float16" }
local TYPES = { "f32", "f32", "f32", "f64", "i32", "i64", "u8", "i8", "i16", "u16", "f16" }
local LENGTHS = { 1, 2, 2, 3, 3, 4, 5, 7, 9, 17, 40, 131 }
local MOST_ELEMENTS = 6000

local function any(list) return list[math.random(#list)] end
local function commas(list) return table.concat(list, ", ") end
local function lua_list(list) return "{" .. commas(list) .. "}" end
local function tuple(list) return "(" .. commas(list) .. (#list == 1 and ",)" or ")") end
local function from_zero(list) return lists.of(#list, function(i) return list[i] - 1 end) end

local function count_of(shape)
   local count = 1
   for _, length in ipairs(shape) do count = count * length end
   return count
end

local function shuffled_axes(rank)
   local axes = {}
   for axis = 1, rank do table.insert(axes, math.random(axis), axis) end
   return axes
end

-- A view is its text in each language, and its shape.
local function extend(view, lua, python, shape)
   return { lua = view.lua .. lua, python = view.python .. python, shape = shape }
end

local function from_either_end(position, length) return math.random(3) == 1 and position - length - 1 or position end

-- A range of `count` positions of an axis.
local function range_of(length, count)
   local step = count > 1 and math.random(math.min(3, (length - 1) // (count - 1))) or 1
   local first = math.random(length - (count - 1) * step)
   local last = first + (count - 1) * step
   if math.random(3) == 1 then first, last, step = last, first, -step end
   local stop = last - 1 + (step > 0 and 1 or -1)
   return lua_list { from_either_end(first, length), from_either_end(last, length), step },
      ("%d:%s:%d"):format(first - 1, stop < 0 and "" or stop, step)
end

local function slice_to(view, shape)
   local lua, python = {}, {}
   for axis, length in ipairs(view.shape) do lua[axis], python[axis] = range_of(length, shape[axis]) end
   return extend(view, (":slice(%s)"):format(commas(lua)), ("[%s]"):format(commas(python)), shape)
end

local function smaller(shape)
   return lists.of(#shape, function(axis) return any { shape[axis], math.random(shape[axis]) } end)
end

local steps = {}

function steps.slice(view) return slice_to(view, smaller(view.shape)) end

function steps.pick(view)
   if #view.shape == 1 then return view end
   local axis, shape = math.random(#view.shape), { table.unpack(view.shape) }
   local position = math.random(table.remove(shape, axis))
   return extend(view, (":slice(%s%d)"):format(("{}, "):rep(axis - 1), from_either_end(position, view.shape[axis])),
      ("[%s%d]"):format((":, "):rep(axis - 1), position - 1), shape)
end

function steps.transpose(view)
   local axes = shuffled_axes(#view.shape)
   local shape = lists.of(#axes, function(i) return view.shape[axes[i]] end)
   return extend(view, ":transpose" .. lua_list(axes), ".transpose" .. tuple(from_zero(axes)), shape)
end

-- Splitting an axis makes a view of any strides.
function steps.reshape(view)
   if #view.shape == 5 then return view end
   local axis, shape = math.random(#view.shape), { table.unpack(view.shape) }
   local outer = any { 2, 3, 4 }
   if shape[axis] % outer ~= 0 then outer = 1 end
   shape[axis] = shape[axis] // outer
   table.insert(shape, axis, outer)
   local given = { table.unpack(shape) }
   given[math.random(#given)] = -1
   return extend(view, ":reshape" .. lua_list(given), ".reshape" .. tuple(given), shape)
end

function steps.component(view)
   local length = view.shape[#view.shape]
   if #view.shape == 1 or length < 2 or length > 4 then return view end
   local which = math.random(length)
   return extend(view, (":group(('vec%d<%%s>'):format(base.type)).%s"):format(length, ("xyzw"):sub(which, which)),
      ("[..., %d]"):format(which - 1), { table.unpack(view.shape, 1, #view.shape - 1) })
end

local STEPS = { "slice", "slice", "pick", "transpose", "transpose", "reshape", "component" }

-- Each call is given a view, which is `a` in both languages. It gives statements that end by setting `result`.
local calls = {}

-- Two views of `a` with one shape, which often overlap.
local function two_parts(a)
   local whole, shape = { lua = "a", python = "a", shape = a.shape }, smaller(a.shape)
   return slice_to(whole, shape), slice_to(whole, shape)
end

function calls.copy() return "result = a:copy()", "result = a" end

function calls.broadcast(a)
   local shape = lists.of(#a.shape, function(axis) return any { 1, a.shape[axis] } end)
   local b = slice_to({ lua = "a", python = "a", shape = a.shape }, shape)
   return ("result = a * 3 - %s"):format(b.lua), ("result = wide(a) * 3 - %s"):format(b.python)
end

function calls.fill(a)
   local to, from = two_parts(a)
   return ("%s:fill(%s) result = base"):format(to.lua, from.lua),
      ("%s[...] = %s.copy(); result = base"):format(to.python, from.python)
end

function calls.update(a)
   local to, from = two_parts(a)
   return ([[dew.map(a.type .. "(x + y)", { x = %s, y = %s }, { out = %s })
      result = base]]):format(to.lua, from.lua, to.lua),
      ("%s[...] = %s + %s; result = base"):format(to.python, to.python, from.python)
end

function calls.reduce(a)
   local op, keep = any { "sum", "min", "max" }, math.random(2) == 1
   local axes = { table.unpack(shuffled_axes(#a.shape), 1, math.random(#a.shape)) }
   return ("result = a:%s { axis = %s, keep = %s }"):format(op, lua_list(axes), keep),
      ("result = wide(a).%s(axis=%s, keepdims=%s)"):format(op, tuple(from_zero(axes)), keep and "True" or "False")
end

function calls.locate(a)
   local op, axis = any { "argmin", "argmax" }, math.random(#a.shape)
   if math.random(2) == 1 then
      return ("result = dew.full({}, a:%s(), 'i64')"):format(op), ("result = a.%s() + 1"):format(op)
   end
   return ("result = a:%s { axis = %d }"):format(op, axis), ("result = a.%s(axis=%d) + 1"):format(op, axis - 1)
end

function calls.scan(a)
   local axis, exclusive = math.random(#a.shape), math.random(2) == 1
   if math.random(3) == 1 then return "result = dew.scan('sum', 'a', { a = a })", "result = wide(a).cumsum()" end
   return ("result = dew.scan('sum', 'a', { a = a }, { axis = %d, exclusive = %s })"):format(axis, exclusive),
      ("result = wide(a).cumsum(axis=%d)%s"):format(axis - 1, exclusive and " - a" or "")
end

function calls.filter()
   return "result = dew.filter('a > 30', 'a + index()', { a = a })",
      "result = (a + np.arange(1, a.size + 1).reshape(a.shape))[a > 30]"
end

function calls.scatter()
   local op = any { "sum", "set" }
   local python = op == "sum" and "np.add.at(out, wide(a) % 7, numbers)" or "out[wide(a) % 7] = numbers"
   return ([[result = dew.zeros(14, 'i32')
      dew.scatter('%s', 'i32(a) %% 7 + 1', 'index()', { a = a }, { out = result:slice { -1, 1, -2 } })]]):format(op),
      "result = np.zeros(14); out = result[::-2]; numbers = np.arange(1, a.size + 1).reshape(a.shape); " .. python
end

function calls.take(a)
   local axis = math.random(0, #a.shape)
   local positions = lists.of(math.random(5), function() return math.random(a.shape[axis] or count_of(a.shape)) end)
   return ("result = a:take(%s, %s)"):format(lua_list(positions), axis > 0 and axis or "nil"),
      ("result = a.take(%s, %s)"):format(tuple(from_zero(positions)), axis > 0 and axis - 1 or "None")
end

function calls.join(a)
   local first, second = two_parts(a)
   local stacks = math.random(2) == 1
   local axis = math.random(#a.shape + (stacks and 1 or 0))
   local parts = tuple { first.python, second.python }
   return ("result = dew.%s({ %s, %s }, %d)"):format(stacks and "stack" or "concat", first.lua, second.lua, axis),
      ("result = np.%s(%s, %d)"):format(stacks and "stack" or "concatenate", parts, axis - 1)
end

function calls.shift(a)
   local mode = any { "clamp", "wrap", "mirror", "zero" }
   local padding = ({ clamp = "edge", wrap = "wrap", mirror = "symmetric", zero = "constant" })[mode]
   local indices, parts = {}, {}
   for axis, length in ipairs(a.shape) do
      local by = math.random(-2, 2)
      indices[axis] = ("index(%d) + %d"):format(axis, by)
      parts[axis] = ("%d:%d"):format(2 + by, 2 + by + length)
   end
   return ("result = dew.map('e[%s] + 100 * a', { a = a, e = a:edge %q })"):format(commas(indices), mode),
      ("result = np.pad(wide(a), 2, %q)[%s] + 100 * wide(a)"):format(padding, commas(parts))
end

local CALLS = { "copy", "broadcast", "fill", "update", "reduce", "locate", "scan", "filter", "scatter", "take", "join",
   "shift" }

-- Gives a chunk of Lua that takes dew and returns the result, and Python that sets `result`.
function chains.make(seed)
   math.randomseed(seed)
   local type = any(TYPES)
   local shape
   repeat
      shape = lists.of(math.random(4), function() return any(LENGTHS) end)
   until count_of(shape) <= MOST_ELEMENTS
   local view = { lua = "base", python = "base", shape = shape }
   for _ = 1, math.random(4) do view = steps[any(STEPS)](view) end
   local lua, python = calls[CALLS[seed % #CALLS + 1]](view)
   return ([[local dew, result = ...
      local base = dew.map("%s(index() * 37 %% 61)", nil, { shape = %s })
      local a = %s
      %s
      return result]]):format(type, lua_list(shape), view.lua, lua),
      ("base = (np.arange(1, %d) * 37 %% 61).astype(%q).reshape%s; a = %s; %s")
         :format(count_of(shape) + 1, DTYPES[type], tuple(shape), view.python, python)
end

return chains
