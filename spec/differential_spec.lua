-- The random programs of spec/support/programs.lua, run in each way that dew has. DEW_SPEC_SEEDS, such as "1 5000",
-- chooses others. spec/engine_spec.lua compares the CPU's two engines.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"
local programs = require "spec.support.programs"
local runners = require "spec.support.runners"

local SEEDS, ROWS, COLUMNS = 300, 3, 7
local SHAPE, COUNT = { ROWS, COLUMNS }, ROWS * COLUMNS

local function cast(type, value) return dew.fn[runners.split(type)](value) end
local function is_array(value) return getmetatable(value) == "dew.Array" end

-- A program, with what the CPU gives. It is `exact` if it calls no math library, and runs `as_written` if besides that
-- the CPU fuses nothing in it.
local function make_case(seed)
   local exact = seed % 4 ~= 0
   local text, all, types = programs.make(seed, SHAPE, exact)
   local case = { seed = seed, text = text, expr = dew.parse(text), vars = {}, types = types }
   local arguments, params = {}, {}
   case.names = case.expr:vars()
   for i, name in ipairs(case.names) do
      arguments[i] = is_array(all[name]) and all[name] or cast(types[name], all[name])
      case.vars[name], params[i] = arguments[i], name .. ": " .. types[name]
   end
   local kernel = dew.kernel(case.expr, case.names):with { shape = SHAPE, device = "cpu" }
   case.results = { pcall(kernel, table.unpack(arguments)) }
   if not table.remove(case.results, 1) then
      assert(case.results[1]:find("does not fit"), case.results[1]) -- a constant, in the type that it meets
      return nil
   end
   local source = dew.emit_fn("cuda", "f", case.expr, params)
   local code = source.helpers .. source.code
   case.source = not code:find("dew_half") and dew.emit_fn("c", "seed" .. seed, case.expr, params) -- C has no f16
   case.exact = exact and not code:find("hypot") -- as for a complex `abs`
   case.either_zero = code:find("fmin") or code:find("fmax") -- they may give either of 0 and -0
   case.as_written = case.exact and not kernel:source():find("fma")
   return case
end

-- Making a program takes longer than running it.
local made = {}
local function case_of(seed)
   local case = made[seed] or make_case(seed)
   if seed <= SEEDS then made[seed] = case end
   return case
end

-- Calls `action` with lists of cases, for the seeds from 1 to `usual` unless others are asked for.
local function in_batches(usual, size, action)
   local first, last = (os.getenv("DEW_SPEC_SEEDS") or "1 " .. usual):match("(%d+)%s+(%d+)")
   for from = tonumber(first), tonumber(last), size do
      local cases = {}
      dew.use("cpu")
      for seed = from, math.min(from + size - 1, tonumber(last)) do cases[#cases + 1] = case_of(seed) end
      action(cases)
   end
end

local function each_case(action)
   in_batches(SEEDS, 1, function(cases) return cases[1] and action(cases[1]) end)
end

local function is_close(a, b, error)
   return a == b or a ~= a and b ~= b or math.abs(a - b) <= error * math.max(1, math.min(math.abs(a), math.abs(b)))
end

local NUDGES = { { 1, -1, 0.5, -0.5 }, { -1, 1, -0.5, 0.5 }, { 1, 0.5, -1, -0.5 }, { -0.5, -1, 1, 0.5 }, { 1, 1, 1, 1 },
   { -1, -1, -1, -1 } }

-- Whether a last bit of some value on the way could move this component of a result: by a comparison, a `floor` or a
-- cancellation, say. That is found by running the program with its values nudged. It cannot see the sign of a NaN,
-- or a product that overflows unless it is fused, which about one seed in a thousand meets.
local function is_sensitive(case, result, at, format)
   if not case.nudged then
      local text, vars = programs.make(case.seed, SHAPE, case.seed % 4 ~= 0, true)
      for name, value in pairs(vars) do vars[name] = is_array(value) and value:to("cpu") or value end
      for name, value in pairs(case.vars) do vars[name] = value end
      case.nudged = {}
      for i, nudges in ipairs(NUDGES) do
         for j, nudge in ipairs(nudges) do vars["nudge" .. j] = dew.fn.f32(nudge) end
         case.nudged[i] = { dew.map(text, vars, { shape = SHAPE, device = "cpu" }) }
      end
   end
   local value = format:unpack(programs.bytes(case.results[result]), at) + 0.0
   for _, results in ipairs(case.nudged) do
      local moved = results[result]:astype(case.results[result].type)
      if not is_close(value, format:unpack(programs.bytes(moved), at) + 0.0, 2e-5) then return true end
   end
   return false
end

-- Where rounding is specified, each bit must agree. Elsewhere each component must be close, unless it is sensitive.
local function new_judge()
   local judge, strict, rounded = {}, 0, 0
   function judge.compare(case, result, exactly, want, got)
      local place = ("seed %d: %s"):format(case.seed, case.text)
      assert.equal(want.type, got.type, place)
      local format = runners.FORMATS[runners.split(programs.widened(want).type)]
      local wanted, given = programs.bytes(want), programs.bytes(got)
      assert.equal(#wanted, #given, place)
      for at = 1, wanted == given and 0 or #wanted, format:packsize() do
         local a, b = format:unpack(wanted, at), format:unpack(given, at)
         local same = format:pack(a) == format:pack(b) or (case.either_zero and a == b)
         local excused = same
            or not exactly and (is_close(a + 0.0, b + 0.0, 1e-4) or is_sensitive(case, result, at, format))
         if not excused then
            error(("%.17g, not %.17g, at byte %d of a %s from %s"):format(b, a, at, want.type, place), 0)
         end
      end
      strict, rounded = strict + (exactly and 1 or 0), rounded + (exactly and 0 or 1)
   end
   function judge.conclude() assert(strict > rounded / 2, "too few results have been compared exactly") end
   return judge
end

-- An element of a variable as it is broadcast, from 0.
local function offset_in(array, position)
   local rows, columns = table.unpack(array.shape)
   return position // COLUMNS % rows * columns + position % COLUMNS % columns
end

local function facts_at(position)
   return { index = position + 1, index1 = position // COLUMNS + 1, index2 = position % COLUMNS + 1, size2 = COLUMNS }
end

-- `eval` has no arrays and one position, so the position goes in as variables.
local function evaluate(case)
   local expr = dew.parse((case.text:gsub("index%((%d?)%)", "index%1"):gsub("size%(2%)", "size2")))
   local outputs = {}
   for i, result in ipairs(case.results) do outputs[i] = dew.zeros(COUNT, result.type) end
   for position = 0, COUNT - 1 do
      local vars, facts = {}, facts_at(position)
      for _, name in ipairs(expr:vars()) do
         local given = case.vars[name]
         if is_array(given) then given = given[offset_in(given, position) + 1] end
         vars[name] = cast(case.types[name] or "i32", facts[name] or given)
      end
      for i, value in ipairs { expr:eval(vars) } do outputs[i][position + 1] = value end
   end
   return outputs
end

local function can_evaluate(case)
   return not (case.text:find("grid") or case.text:find("random") or case.text:find("normal2"))
end

-- The function, and statements that write its results for each position. Its arguments are known by their names.
local function c_program(case)
   local arguments, data, writes, name, source = {}, {}, {}, "seed" .. case.seed, case.source
   local known = { index = "at + 1", index1 = "row + 1", index2 = "column + 1", size2 = COLUMNS }
   for type, star, parameter in source.code:match("%b()"):gmatch("([%w_]+) (%*?)([%w_]+)[,)]") do
      local array = case.vars[parameter]
      if array ~= nil then
         array = is_array(array) and array or dew.full({ 1, 1 }, array, case.types[parameter])
         local rows, columns = table.unpack(array.shape)
         local bytes = array:bytes():gsub(".", function(byte) return ("\\%o"):format(byte:byte()) end)
         table.insert(data, ('%s %s[%d]; memcpy(%s, "%s", sizeof %s);\n'):format(type, parameter, #array, parameter,
            bytes, parameter))
         known[parameter] = star == "*" and parameter
            or ("%s[row %% %d * %d + column %% %d]"):format(parameter, rows, columns, columns)
         known[parameter .. "_len"], known[parameter .. "_len1"], known[parameter .. "_len2"] = #array, rows, columns
      end
      table.insert(arguments, (assert(known[parameter], parameter)))
   end
   for i in ipairs(case.results) do
      writes[i] = ("EACH(%s(%s)%s)\n"):format(name, table.concat(arguments, ", "),
         #case.results > 1 and ".r" .. i - 1 or "")
   end
   return source.helpers .. source.code .. "\n", "{\n" .. table.concat(data) .. table.concat(writes) .. "}\n"
end

local C_MAIN = ([[
#include <stdio.h>
#include <string.h>
#define EACH(call) for (int at = 0; at < COUNT; at++) { \
    int row = at / COLUMNS, column = at % COLUMNS; __auto_type r = call; fwrite(&r, sizeof r, 1, stdout); }
int main(void) {
]]):gsub("%u+", { COUNT = COUNT, COLUMNS = COLUMNS })

local function run_as_c(cases)
   local functions, statements, outputs, at = {}, {}, {}, 1
   for i, case in ipairs(cases) do functions[i], statements[i] = c_program(case) end
   local bytes = compilers.run("cc -x c -std=c99 -w -ffp-contract=off FILE -o FILE.exe -lm && FILE.exe; "
      .. "status=$?; rm -f FILE.exe; exit $status",
      table.concat(functions) .. C_MAIN .. table.concat(statements) .. "}\n")
   for i, case in ipairs(cases) do
      outputs[i] = {}
      for j, result in ipairs(case.results) do
         local size = #result:bytes()
         outputs[i][j], at = dew.frombytes(bytes:sub(at, at + size - 1), result.type), at + size
      end
   end
   assert.equal(#bytes + 1, at)
   return outputs
end

describe("random programs", function()
   it("print as text that parses back to the same variables and results", function()
      local judge = new_judge()
      each_case(function(case)
         local text = tostring(case.expr)
         assert.same(case.names, dew.parse(text):vars())
         for i, result in ipairs { dew.map(text, case.vars, { shape = SHAPE }) } do
            judge.compare(case, i, true, case.results[i], result)
         end
      end)
      judge.conclude()
   end)

   it("give the same in eval as on the CPU", function()
      local judge = new_judge()
      each_case(function(case)
         for i, result in ipairs(can_evaluate(case) and evaluate(case) or {}) do
            judge.compare(case, i, case.as_written, case.results[i], result)
         end
      end)
      judge.conclude()
   end)

   -- Neither `eval` nor this C fuses a multiply and an add, so they check exactly what the CPU cannot.
   it("give the same in emitted C as on the CPU and in eval #compilers", function()
      compilers.require_program("cc")
      local judge = new_judge()
      in_batches(150, 150, function(all)
         local cases = {}
         for _, case in ipairs(all) do cases[#cases + 1] = case.source and case or nil end
         for i, outputs in ipairs(run_as_c(cases)) do
            local case = cases[i]
            local evaluated = can_evaluate(case) and evaluate(case)
            for j, result in ipairs(outputs) do
               judge.compare(case, j, case.as_written, case.results[j], result)
               if evaluated then judge.compare(case, j, case.exact, evaluated[j], result) end
            end
         end
      end)
      judge.conclude()
   end)
end)

-- Many programs go to a kernel, since compiling is the slow part.
local function map_together(cases, device)
   local parts, vars = {}, {}
   for _, case in ipairs(cases) do
      local renamed = {}
      for name, value in pairs(case.vars) do
         local unique = name .. "_" .. case.seed
         renamed[name], vars[unique] = dew.var(unique), is_array(value) and value:to(device) or value
      end
      for _, part in ipairs { case.expr:subs(renamed):unpack() } do table.insert(parts, part) end
   end
   return { dew.map(dew.tuple(table.unpack(parts)), vars, { shape = SHAPE, device = device }) }
end

common.on_each_device("random programs", function(device)
   if device == "cpu" then return end
   it("give the same as on the CPU", function()
      local judge = new_judge()
      in_batches(24, 24, function(cases)
         local want, got, at = map_together(cases, "cpu"), map_together(cases, device), 0
         for _, case in ipairs(cases) do
            for i = 1, #case.results do
               at = at + 1
               judge.compare(case, i, case.exact, want[at], got[at])
            end
         end
      end)
      judge.conclude()
   end)
end)
