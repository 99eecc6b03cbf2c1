-- Turns a workload's formula into statements of Lua, C or dew. LuaJIT loads this file too.
local formula = {}

---@param text string
---@param declaration string what stands before each name that is defined, such as "local"
---@return string statements, string result
function formula.split(text, declaration)
   local statements, result = text:match("^(.*;)([^;]*)$")
   return (statements or ""):gsub("([%w_]+) =", declaration .. " %1 ="), result or text
end

---The formula of each component of a result, between which a vector's formula has bars.
---@param text string
---@return string[]
function formula.parts(text)
   local parts = {}
   for part in text:gmatch("[^|]+") do parts[#parts + 1] = part end
   return parts
end

---Statements that give the formula's variables their values for element `i`, from arrays named `NAME_array`.
---@param names string[] the inputs
---@param width integer
---@param declaration string
---@return string
function formula.loads(names, width, declaration)
   local loads = {}
   for _, name in ipairs(names) do
      for part, suffix in ipairs(width == 1 and { "" } or { "_x", "_y", "_z" }) do
         loads[#loads + 1] = ("%s %s%s = %s_array[%d*i + %d];"):format(declaration, name, suffix, name, width, part - 1)
      end
   end
   return table.concat(loads, " ")
end

---Source of a Lua function of `(copysign, out, count, input...)` that fills `out` from 0, or else returns the sum.
---@param text string
---@param names string[]
---@param width integer
---@param reduce? boolean
---@return string
function formula.lua(text, names, width, reduce)
   local statements, result = formula.split(text, "local")
   return ([[
      local copysign, out, count, %s_array = ...
      local abs, cos, exp, log, max, sin, sqrt = math.abs, math.cos, math.exp, math.log, math.max, math.sin, math.sqrt
      local tanh = math.tanh or function(x) return 1 - 2 / (exp(2 * x) + 1) end
      local total = 0
      for i = 0, count - 1 do %s %s %s(%s) end
      return total
   ]]):format(table.concat(names, "_array, "), formula.loads(names, width, "local"), statements,
      reduce and "total = total + " or "out[i] = ", result)
end

return formula
