-- Holds dew's results against NumPy's, which one process works out for all of a spec's questions.
local assert = require "luassert"
local dew = require "dew"
local python = require "spec.support.python"

local numpy = {}

local function on_cpu(result)
   return type(result) == "number" and dew.full({}, result, { type = "f64", device = "cpu" }) or result:to "cpu"
end

local function parts_of(array) return array.type:find("complex") and array:components() or array end

-- A file of these loads as a wider type.
local NARROW = { i8 = "i32", i16 = "i32", u16 = "i32", f16 = "f32" }

-- The two are alike in shape, type and bits.
function numpy.same(got, answer, about)
   got = on_cpu(got)
   if NARROW[got.type] == answer.type then answer = answer:astype(got.type) end
   assert.same({ answer.type, answer.shape }, { got.type, got.shape }, about)
   assert(got:bytes() == answer:bytes(), ("%s:\n%s\nis not\n%s"):format(about, got, answer))
end

-- The root of the summed squares of the differences, over that of the answer. Equal infinities and NaNs do not differ.
function numpy.error_of(got, answer)
   local variables = { got = parts_of(on_cpu(got)), answer = parts_of(answer) }
   local wrong, whole = dew.reduce("sum", [[
      let (a, b) = (f64(got), f64(answer));
      (if a == b or (a != a and b != b) then 0 else (a - b)^2, if isfinite(b) then b^2 else 0)]], variables)
   return wrong == 0 and 0 or math.sqrt(wrong / whole)
end

-- Gives a check that the two are alike in shape, and differ by no more than `bound`.
function numpy.within(bound)
   return function(got, answer, about)
      assert.same(answer.shape, on_cpu(got).shape, about)
      local measured = numpy.error_of(got, answer)
      assert(measured <= bound, ("%s is out by %g, which is more than %g"):format(about, measured, bound))
   end
end

-- Calls `pose(ask)`. Each `ask(got, expression, inputs [, check])` has NumPy work out the expression of the named
-- arrays, and then checks `got` against that, by `numpy.same` unless told.
function numpy.agrees(scratch, pose)
   local lines, checks = { "import warnings; warnings.simplefilter('ignore')" }, {}
   pose(function(got, expression, inputs, check)
      local number, about = #checks + 1, expression
      for name, array in pairs(inputs) do
         assert(dew.save(scratch.path(("%d%s.npy"):format(number, name)), array))
         table.insert(lines, ("%s = np.load('%d%s.npy')"):format(name, number, name))
         about = ("%s, where %s is %s%s"):format(about, name, array.type, array.shape)
      end
      table.insert(lines, ("np.save('%d.npy', np.array(%s, order='C'))"):format(number, expression))
      checks[number] = function(answer) (check or numpy.same)(got, answer, about) end
   end)
   assert.is_true(#checks > 0)
   scratch.write("questions.py", table.concat(lines, "\n"))
   python.run(scratch.folder, " exec(open('questions.py').read())")
   for number, check in ipairs(checks) do
      check(assert(dew.load(scratch.path(number .. ".npy"), { device = "cpu" })))
   end
end

-- An array on the current device, made on the CPU from an expression, so that no GPU compiles that.
function numpy.sample(text, shape, type)
   local made <close> = dew.map(text, nil, { shape = shape, device = "cpu" })
   return (type and made:astype(type) or made):to(dew.device())
end

return numpy
