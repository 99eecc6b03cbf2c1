-- A result that its type can hold is not lost to overflow or underflow on the way. DEW_SPEC_SEEDS="1 100" goes further.
local common = require "spec.support.common"
local lists = require "spec.support.lists"
local needing = require "spec.support.needing"
local python = require "spec.support.python"
local runners = require "spec.support.runners"

local first_seed, last_seed = (os.getenv("DEW_SPEC_SEEDS") or "1 1"):match("(%d+) (%d+)")

---@param make fun(): table[]  gives the cases, when they are first needed
local function holds_everywhere(make)
   local cases
   before_each(function() cases = cases or make() end)
   it("in eval", function() runners.eval(cases, true) end)
   it("in emitted functions", function() runners.emitted(cases, "sim-cuda") end)
   common.on_each_device("in a map", function()
      it("is right", function() runners.map(cases) end)
   end)
end

for seed = tonumber(first_seed), tonumber(last_seed) do
   for _, float in ipairs { "f32", "f64" } do
      needing("mpfr", describe)(("the bodies and the rules over all of %s, seed %d,"):format(float, seed), function()
         holds_everywhere(function()
            local bodies, rules = require "spec.support.sweeps"(float, seed)
            return table.move(rules, 1, #rules, #bodies + 1, bodies)
         end)
      end)
   end
end

-- Prints the bytes of each input and its result. Where cmath raises an error, C's functions in NumPy give the value.
local CMATH = [[
   import cmath, itertools, random
   random.seed(1)
   real = np.%s
   edges = [0.0, 0.785, 2.5, float(np.finfo(real).max), float(np.finfo(real).tiny) / 8, np.inf]
   edges += [-x for x in edges] + [np.nan]
   inputs = list(itertools.product(edges, edges)) + [(1, 1e-4), (np.log(np.finfo(real).max) + 0.2, 0.785)]
   span = np.finfo(real).maxexp - 1
   inputs += [[random.uniform(-2, 2) * 2.0 ** random.randint(-span, span) for _ in "xy"] for _ in range(50)]
   np.seterr(all="ignore")
   for parts in inputs:
      z = complex(*map(real, parts))
      try:
         w = cmath.%s(z)
      except (ValueError, OverflowError):
         w = np.%s(z)
      print(np.array([z.real, z.imag, real(w.real), real(w.imag)]).tobytes().hex())]]

local function cmath_case(name, float)
   local case = { expr = name .. "(a)", names = { "a" }, types = { ("complex<%s>"):format(float) }, rows = {} }
   local error, least = float == "f32" and 1e-5 or 1e-13, float == "f32" and 1e-44 or 1e-322
   for line in python.run(".", CMATH:format(float == "f32" and "float32" or "float64", name, name)):gmatch("%x+") do
      local x, y, re, im = ("dddd"):unpack((line:gsub("..", function(byte) return string.char(tonumber(byte, 16)) end)))
      local want = { re, im }
      local off = lists.of(2, function(i)
         return math.abs(want[i]) < math.huge and error * math.abs(want[i]) + least or 0
      end)
      local sign_is_open = name == "sqrt" and x == -math.huge and y ~= y
      if not sign_is_open then table.insert(case.rows, { { x, y }, want = want, off = off }) end
   end
   return case
end

needing("numpy", describe)("complex functions agree with Python's cmath", function()
   holds_everywhere(function()
      local cases = {}
      for _, name in ipairs { "exp", "log", "sqrt" } do
         table.insert(cases, cmath_case(name, "f32"))
         table.insert(cases, cmath_case(name, "f64"))
      end
      return cases
   end)
end)
