-- Runs cases of the language in each of the three ways that an expression can run: through `eval`, through `map`,
-- and as an emitted function on the simulator.
--
-- A case has an `expr`, the `names` and `types` of its variables, and `rows`. A row is the variables' values, with
-- the result in `want`. A value is a number or a flat list, and a bool is 0 or 1. The result must be of the case's
-- `type` if it has one, and exact, down to the sign of a zero, unless the case is `approximate`, or the row lists
-- how far each component may be `off`.
local assert = require "luassert"
local common = require "spec.support.common"
local dew = require "dew"

local runners = {}

local COUNTS = { vec2 = 2, vec3 = 3, vec4 = 4, mat2 = 4, mat3 = 9, mat4 = 16, complex = 2, quat = 4 }
local FORMATS = { f32 = "f", f64 = "d", i32 = "i4", i64 = "i8", u32 = "I4", u8 = "B", bool = "B", i8 = "i1",
   i16 = "i2", u16 = "I2" }
local TOLERANCES = { f32 = 1e-4, f64 = 1e-9 }

-- A type's component, and its shape unless it is a scalar.
local function split(name)
   if FORMATS[name] then return name end
   return name:match("<(.*)>") or "f32", name:match("^%w+")
end

local function format_of(name)
   local component, shape = split(name)
   return FORMATS[component]:rep(COUNTS[shape] or 1)
end

runners.split, runners.COUNTS, runners.FORMATS = split, COUNTS, FORMATS

local function listed(value) return type(value) == "table" and value or { value } end
local function pack(name, value) return format_of(name):pack(table.unpack(listed(value))) end

local function unpack(name, bytes, position)
   local values = { format_of(name):unpack(bytes, position) }
   values[#values] = nil
   return values
end

function runners.widen(name)
   local component, shape = split(name)
   return component ~= "f32" and name or shape and shape .. "<f64>" or "f64"
end

-- spec/cases/values.jsonl, with its floats as "f32" or as "f64".
function runners.recorded(float)
   local cases = {}
   for i, recorded in ipairs(common.cases("values")) do
      local row = { want = recorded.value }
      local case = { expr = recorded.expr, names = {}, types = {}, rows = { row }, approximate = true }
      for name in pairs(recorded.vars) do table.insert(case.names, name) end
      table.sort(case.names)
      for j, name in ipairs(case.names) do
         local variable = recorded.vars[name]
         case.types[j], row[j] = float == "f64" and runners.widen(variable.type) or variable.type, variable.value
         if split(case.types[j]) == "f64" then case.tolerance = TOLERANCES.f64 end
      end
      cases[i] = case
   end
   return cases
end

local function agrees(want, got, tolerance, off)
   if want ~= want then return got ~= got end
   if off then return got == want or math.abs(got - want) <= off end
   if tolerance and math.abs(want) < math.huge then
      return math.abs(got - want) <= tolerance * math.max(1, math.abs(want))
   end
   return got == want and (tolerance or want ~= 0 or 1 / want == 1 / got)
end

local function show(value)
   local parts = {}
   for i, part in ipairs(listed(value)) do parts[i] = type(part) == "table" and show(part) or tostring(part) end
   return "(" .. table.concat(parts, ", ") .. ")"
end

local function check(case, row, name, got)
   local want, tolerance = listed(row.want), case.approximate and (case.tolerance or TOLERANCES[split(name)])
   local right = #got == #want and name == (case.type or name)
   for i = 1, #want do right = right and agrees(want[i], got[i], tolerance, row.off and row.off[i]) end
   if right then return end
   error(("%s of %s %s gave %s %s, not %s %s"):format(case.expr, show(case.types), show(row), name, show(got),
      case.type or name, show(want)), 0)
end

runners.check = check

local function make_value(name, value, typed)
   local component, shape = split(name)
   if component == "bool" then return value ~= 0 end
   local parts = {}
   for i, part in ipairs(listed(value)) do
      if TOLERANCES[component] then part = part * 1.0 end
      parts[i] = typed and dew.fn[component](part) or part
   end
   return shape and dew[shape](table.unpack(parts)) or parts[1]
end

-- Without `typed`, the variables are plain Lua values, and everything is worked out in 64 bits.
function runners.eval(cases, typed)
   for _, case in ipairs(cases) do
      local expr, types = dew.parse(case.expr), {}
      for i, name in ipairs(case.names) do types[name] = case.types[i] end
      local result_type = typed and expr:type(types) or "f64"
      for _, row in ipairs(case.rows) do
         local vars = {}
         for i, name in ipairs(case.names) do vars[name] = make_value(case.types[i], row[i], typed) end
         local got = expr:eval(vars)
         if type(got) == "boolean" then got = got and 1 or 0 end
         check(case, row, result_type, type(got) == "number" and { got } or { table.unpack(got) })
      end
   end
end

local function row_at(case, position) return case.rows[(position - 1) % #case.rows + 1] end

local function map_batch(batch, vars, length)
   local parts = {}
   for i, entry in ipairs(batch) do parts[i] = entry.expr end
   local results = { dew.map(dew.tuple(table.unpack(parts)), vars, { shape = length }) }
   assert.equal(#batch, #results)
   for i, result in ipairs(results) do
      local case, bytes = batch[i].case, result:bytes()
      for position = 1, length do
         local got = unpack(result.type, bytes, (position - 1) * #bytes // length + 1)
         check(case, row_at(case, position), result.type, got)
      end
   end
end

-- On the current device. Many cases go to a kernel and share their equal inputs, since compiling is the slow part.
function runners.map(cases)
   local length, batch, vars, known, inputs = 5, {}, {}, {}, 0
   for _, case in ipairs(cases) do length = math.max(length, #case.rows) end
   for _, case in ipairs(cases) do
      if #batch == 128 or inputs + #case.names > 256 then
         map_batch(batch, vars, length)
         batch, vars, known, inputs = {}, {}, {}, 0
      end
      local expr, arrays, renamed = dew.parse(case.expr), {}, {}
      for j, name in ipairs(case.names) do
         local elements = {}
         for position = 1, length do elements[position] = pack(case.types[j], row_at(case, position)[j]) end
         local bytes = table.concat(elements)
         local key = case.types[j] .. " " .. j .. bytes
         if not known[key] then
            inputs = inputs + 1
            known[key], vars["a" .. inputs] = dew.var("a" .. inputs), dew.frombytes(bytes, case.types[j])
         end
         arrays[name] = known[key]
      end
      for _, name in ipairs(expr:vars()) do renamed[name] = arrays[name] end
      batch[#batch + 1] = { case = case, expr = expr:subs(renamed) }
   end
   map_batch(batch, vars, length)
end

local SCALARS = { f32 = "float", f64 = "double", i32 = "int", i64 = "long long", u32 = "unsigned",
   u8 = "unsigned char", i8 = "signed char", i16 = "short", u16 = "unsigned short", bool = "bool" }
local VECTORS = { f32 = "float", f64 = "double", i32 = "int", i64 = "longlong", u32 = "uint", u8 = "uchar",
   i8 = "char", i16 = "short", u16 = "ushort" }

local function c_type(name, prefix)
   local component, shape = split(name)
   if not shape then return SCALARS[component] end
   if shape:find("mat") then return prefix .. shape .. (component == "f64" and "_f64" or "") end
   return VECTORS[component] .. COUNTS[shape]
end

local HARNESS = [[
template <class T> __device__ T take(const char *&at, int size) {
    T value;
    for (int i = 0; i < size; i++) ((char *)&value)[i] = *at++;
    return value;
}
template <class T> __device__ void give(char *&at, T value, int size) {
    for (int i = 0; i < size; i++) *at++ = ((char *)&value)[i];
}
extern "C" __global__ void run(const char *in, char *out) {
]]

function runners.parameters(case)
   local params = {}
   for i, name in ipairs(case.names) do params[i] = name .. ": " .. case.types[i] end
   return params
end

-- One file with a function for each case, and a kernel `run` that calls them on packed rows. Also their result types.
function runners.source(cases, target, prefix)
   local functions, calls, types = {}, {}, {}
   for i, case in ipairs(cases) do
      local params, reads = runners.parameters(case), {}
      for j in ipairs(params) do
         reads[j] = ("auto a%d = take<%s>(in, %d);"):format(j, c_type(case.types[j], prefix or ""),
            format_of(case.types[j]):packsize())
      end
      local source = dew.emit_fn(target, "case" .. i, case.expr, params, { prefix = prefix })
      functions[i], types[i] = source.helpers .. source.code .. "\n", source.type
      calls[i] = ("for (int row = 0; row < %d; row++) { %s give<%s>(out, case%d(%s), %d); }\n"):format(#case.rows,
         table.concat(reads), c_type(source.type, prefix or ""), i,
         table.concat({ "a1", "a2", "a3", "a4", "a5" }, ", ", 1, #params), format_of(source.type):packsize())
   end
   return table.concat(functions) .. HARNESS .. table.concat(calls) .. "}\n", types
end

function runners.emitted(cases, device, prefix)
   local text, types = runners.source(cases, device:match("hip") or "cuda", prefix)
   local inputs, size = {}, 0
   for i, case in ipairs(cases) do
      size = size + #case.rows * format_of(types[i]):packsize()
      for _, row in ipairs(case.rows) do
         for j, name in ipairs(case.types) do inputs[#inputs + 1] = pack(name, row[j]) end
      end
   end
   local _, bytes = assert(require("spec.simulator").run(device, text, "run", 1, 1, { table.concat(inputs) },
      { ("\0"):rep(size) }))
   local position = 1
   for i, case in ipairs(cases) do
      for _, row in ipairs(case.rows) do
         check(case, row, types[i], unpack(types[i], bytes, position))
         position = position + format_of(types[i]):packsize()
      end
   end
end

return runners
