-- lua/definitions.lua against the real interface: the same names, no more and no fewer.
local common = require "spec.support.common"
local dew = require "dew"

-- The names of each class's fields and functions, and of its operators as metamethods.
local classes, aliases = {}, {}
do
   local class, locals = nil, {}
   for line in io.lines("lua/definitions.lua") do
      local name, parent = line:match("^%-%-%-@class ([%w.]+):? ?([%w.]*)")
      if name then
         class = {}
         classes[name] = class
         for field in pairs(classes[parent] or {}) do class[field] = true end
      end
      local alias, choices = line:match("^%-%-%-@alias (%S+) (%S+)")
      local field, operator = line:match("^%-%-%-@field ([%w_]+)"), line:match("^%-%-%-@operator (%w+)")
      local variable, owner, method = line:match("^local (%w+) = {}"), line:match("^function (%w+)[.:]([%w_]+)")
      if alias then aliases[alias] = choices end
      if field or operator then class[field or "__" .. operator] = true end
      if variable then locals[variable] = class end
      local members = locals[owner]
      if members then members[method] = true end
   end
end

local function sorted(set)
   local names = {}
   for name in pairs(set) do table.insert(names, name) end
   table.sort(names)
   return names
end

local function words(text)
   local set = {}
   for word in text:gmatch("[%w_]+") do set[word] = true end
   return set
end

describe("the definitions", function()
   local array, kernel = dew.zeros(1, "vec4"), dew.kernel("x", { "x" })

   it("name the module's functions, and the fields of what they give", function()
      for class, value in pairs {
         dew = dew,
         ["dew.Device"] = dew.device(),
         ["dew.Config"] = dew.config(),
         ["dew.Stats"] = dew.stats(),
         ["dew.Source"] = dew.emit_hip("x"),
      } do
         assert.same(sorted(value), sorted(classes[class]), class)
      end
   end)

   it("name each class's methods, fields and operators", function()
      local operators = words [[__len __unm __bnot
         __add __sub __mul __div __idiv __mod __pow __band __bor __bxor __shl __shr]]
      for class, object in pairs {
         ["dew.Array"] = array,
         ["dew.Expr"] = dew.var("x"),
         ["dew.Kernel"] = kernel,
         ["dew.Value"] = dew.vec4(1, 2, 3, 4),
      } do
         local metatable, real = debug.getmetatable(object), {}
         for name in pairs(metatable.methods or {}) do real[name] = true end
         for name in pairs(operators) do real[name] = metatable[name] and true end
         -- Computed fields cannot be listed, and to an Expr any other name is a swizzle.
         for name in pairs(class ~= "dew.Expr" and classes[class] or {}) do
            local holder = class == "dew.Array" and (name == "re" or name == "im") and dew.zeros(1, "complex") or object
            real[name] = real[name] or not operators[name] and holder[name] ~= nil or nil
         end
         assert.same(sorted(real), sorted(classes[class]), class)
      end
   end)

   it("name the options and ops that an error offers", function()
      local wrong = { wrong = true }
      for class, action in pairs {
         ["dew.ArrayOptions"] = function() dew.zeros(1, wrong) end,
         ["dew.MapOptions"] = function() dew.map("1", nil, wrong) end,
         ["dew.ReduceOptions"] = function() dew.reduce("sum", "1", nil, wrong) end,
         ["dew.EmitOptions"] = function() dew.emit("hip", "1", nil, wrong) end,
         ["dew.EmitKernelOptions"] = function() dew.emit_kernel("hip", "f", "1", {}, wrong) end,
         ["dew.Config"] = function() dew.config(wrong) end,
      } do
         assert.same(sorted(words(common.fails(action):match("options are:(.*)"))), sorted(classes[class]), class)
      end
      local ops = common.fails(function() dew.reduce("wrong", "1") end):match("ops are(.*)")
      assert.same(sorted(words(ops)), sorted(words(aliases["dew.Op"])))
   end)
end)
