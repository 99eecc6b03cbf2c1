-- Runs cases that depend on where an element stands: as a map, as an emitted kernel, and as emitted functions and
-- expressions. A case is a scalar expression over the variables below, a Lua function of the element's flat position
-- and its three coordinates that gives the answer, and a tolerance if that is not exact.
local assert = require "luassert"
local dew = require "dew"
local lists = require "spec.support.lists"

local grid = { shape = { 3, 4, 19 }, count = 228, seed = 0x123456789abcdef, n = 3 }

grid.arrays = {
   a = { type = "f32", shape = grid.shape, element = function(i) return i * 0.5 end },
   b = { type = "i32", shape = { 5, 6 }, element = function(i) return i * i - 40 end },
   v = { type = "vec3", shape = { 4 }, element = function(i) return dew.vec3(i, 10 * i, 100 * i) end },
   wide = { type = "f64", shape = { 7 }, element = function(i) return i / 10 end },
   bytes = { type = "u8", shape = { 9 }, element = function(i) return 255 - i end },
   flags = { type = "bool", shape = { 5 }, element = function(i) return i % 2 == 0 end },
}

local TYPES = { seed = "i64", n = "i32" }
for name, array in pairs(grid.arrays) do TYPES[name] = array.type end

---@return dew.Variables
local function variables()
   local vars = { seed = dew.fn.i64(grid.seed), n = dew.fn.i32(grid.n) }
   for name, array in pairs(grid.arrays) do
      local count = #dew.zeros(array.shape)
      vars[name] = dew.array(lists.of(count, array.element), { type = array.type, shape = array.shape })
   end
   return vars
end

---@param expr dew.Expr
---@param suffix string  of an array's type
---@return string[]
local function parameters(expr, suffix)
   local params = expr:vars()
   for i, name in ipairs(params) do params[i] = name .. ": " .. TYPES[name] .. (grid.arrays[name] and suffix or "") end
   return params
end

---@param cases table[]
---@return dew.Expr
local function together(cases)
   return dew.tuple(table.unpack(lists.of(#cases, function(i) return cases[i][1] end)))
end

---@param case table
---@param results any[]
local function check(case, results)
   assert.equal(grid.count, #results)
   for position, got in ipairs(results) do
      local before = position - 1
      local want = case[2](position, before // 76 + 1, before // 19 % 4 + 1, before % 19 + 1)
      if got ~= want and not (case[3] and math.abs(got - want) <= case[3]) then
         error(("%s gave %s at %d, not %s"):format(case[1], got, position, want), 0)
      end
   end
end

-- On the current device.
---@param cases table[]
---@param reparsed? boolean  whether they first go through tostring
function grid.map(cases, reparsed)
   local expr = together(cases)
   local results = { dew.map(reparsed and tostring(expr) or expr, variables(), { shape = grid.shape }) }
   for i, case in ipairs(cases) do
      assert.same(grid.shape, results[i].shape)
      check(case, results[i]:reshape(grid.count):totable())
   end
end

---@param cases table[]
---@param target dew.Target
---@return string
function grid.kernel_source(cases, target)
   local source = dew.emit_kernel(target, "cases", together(cases), parameters(together(cases), "[]"))
   return source.helpers .. source.code
end

-- Its arguments are found by reading the comment above it, as a user would.
---@param cases table[]
---@param device string
function grid.kernel(cases, device)
   local text, vars, arguments = grid.kernel_source(cases, device:match("hip") or "cuda"), variables(), {}
   local outputs, buffers = {}, 0
   for name in text:match("cases%((.-), unsigned long long n%)"):gmatch("%a+%d+") do
      local said = assert(text:match("//   " .. name .. ": ([^\n]*)"), name)
      local subject = said:match("^%w+")
      local argument
      if name:find("^out") then
         outputs[#outputs + 1] = { buffer = buffers + 1, type = said:match("%w+$") }
         argument = { dew.zeros(grid.count, said:match("%w+$")):bytes() }
      elseif grid.arrays[subject] then
         argument = { vars[subject]:bytes() }
      elseif TYPES[subject] then
         argument = dew.full(1, vars[subject]):bytes()
      else
         argument = ("i4"):pack(dew.map(said, vars, { shape = grid.shape })[1])
      end
      arguments[#arguments + 1], buffers = argument, buffers + (type(argument) == "table" and 1 or 0)
   end
   arguments[#arguments + 1] = ("i8"):pack(grid.count)
   local results = { assert(require("spec.simulator").run(device, text, "cases", 1, 256, table.unpack(arguments))) }
   for i, case in ipairs(cases) do check(case, dew.frombytes(results[outputs[i].buffer], outputs[i].type):totable()) end
end

local HARNESS = [[
extern "C" __global__ void run(double *out, const float *a, const int *b, const float3 *v, const double *wide,
                               const unsigned char *bytes, const bool *flags, long long seed, int n) {
    int a_len = 228, a_len1 = 3, a_len2 = 4, a_len3 = 19, b_len = 30, b_len1 = 5, b_len2 = 6, v_len = 4, v_len1 = 4;
    int wide_len = 7, bytes_len = 9, flags_len = 5, size = 228, size1 = 3, size2 = 4, size3 = 19, index = 0;
    for (int index1 = 1; index1 <= 3; index1++)
        for (int index2 = 1; index2 <= 4; index2++)
            for (int index3 = 1; index3 <= 19; index3++, out++) {
                index++;
                %s
            }
}
]]

-- A kernel `run` that computes each case by emit_fn and then by emit, whose names for things it declares.
---@param cases table[]
---@param target dew.Target
---@return string
function grid.functions_source(cases, target)
   local definitions, calls = {}, {}
   for i, case in ipairs(cases) do
      local own = dew.emit_fn(target, "case" .. i, case[1], parameters(dew.parse(case[1]), ""))
      local inline, arguments = dew.emit(target, case[1], TYPES), {}
      for name in own.code:match("%b()"):gmatch("([%w_]+)[,)]") do arguments[#arguments + 1] = name end
      definitions[i] = own.helpers .. own.code .. "\n" .. inline.helpers
      calls[i] = ("out[%d] = case%d(%s); out[%d] = %s;\n"):format((2 * i - 2) * grid.count, i,
         table.concat(arguments, ", "), (2 * i - 1) * grid.count, inline.code)
   end
   return table.concat(definitions) .. HARNESS:format(table.concat(calls))
end

---@param cases table[]
---@param device string
function grid.functions(cases, device)
   local vars, arguments = variables(), { { ("\0"):rep(16 * grid.count * #cases) } }
   for name in ("a b v wide bytes flags"):gmatch("%a+") do arguments[#arguments + 1] = { vars[name]:bytes() } end
   table.move({ ("i8"):pack(grid.seed), ("i4"):pack(grid.n) }, 1, 2, #arguments + 1, arguments)
   local text = grid.functions_source(cases, device:match("hip") or "cuda")
   local bytes = assert(require("spec.simulator").run(device, text, "run", 1, 1, table.unpack(arguments)))
   for i, results in ipairs(dew.frombytes(bytes, { type = "f64", shape = { 2 * #cases, grid.count } }):totable()) do
      check(cases[(i + 1) // 2], results)
   end
end

-- Describes every way of running the cases.
---@param title string
---@param cases table[]
function grid.describe(title, cases)
   local busted, compilers = require "busted", require "spec.support.compilers"
   require("spec.support.common").on_each_device(title, function()
      busted.it("are right in a map", function() grid.map(cases) end)
   end)
   busted.describe(title, function()
      busted.it("mean the same after tostring", function() grid.map(cases, true) end)
      busted.it("are right in an emitted kernel", function() grid.kernel(cases, "sim-hip64") end)
      busted.it("are right in emitted functions and expressions", function() grid.functions(cases, "sim-cuda") end)
      for target, arch in pairs { cuda = "sm_90", hip = "gfx90a" } do
         busted.it(("compile for %s #compilers"):format(arch), function()
            compilers.require(target)
            local text = grid.functions_source(cases, target) .. grid.kernel_source(cases, target)
            assert.equal("\127ELF", dew.compile(target, text, { arch = arch }):sub(1, 4))
         end)
      end
   end)
end

return grid
