-- Shuffles whose offsets, lanes or widths are those of a warp of one size.
local set = require("port.rules").set
local words = require "port.audit.words"

local BOUNDS = set "= < <= !="
local NEARBY = 200 -- tokens

local shuffles = {}

---@param audit port.Audit
---@param at integer
---@param lanes integer
local function report_span(audit, at, lanes)
   local scope = audit.scope
   if lanes == 32 then
      audit:report(at, "shuffle", "shuffles over a fixed 32 lanes cover half of a wave of 64; %s", scope.team.wide
         and "loop between 1 and warpSize / 2" or "give them a width of 32, so that each half is a warp of its own")
   elseif lanes == 64 and not scope.adapts then
      audit:report(at, "shuffle", "shuffles over a fixed 64 lanes cover more than a warp of 32; loop between 1 and "
         .. "warpSize / 2")
   end
end

---@param audit port.Audit
---@param i integer
local function check_call(audit, i)
   local name, arguments, is_wide = audit.text[i], audit:arguments(i), audit.scope.team.wide
   if name:find("_sync$") then table.remove(arguments, 1) end
   if not arguments[2] then return end
   local is_alone = arguments[2][1] == arguments[2][2] or audit.text[arguments[2][1] + 1] == ">>"
   local lane, width = is_alone and arguments[2][1] or nil, arguments[3] and arguments[3][2]
   local is_relative = name ~= "__shfl" and name ~= "__shfl_sync"
   local is_whole = not width or audit.true_sizes[audit.text[width]]
   if is_wide and not audit.scope.team.open and audit:number(audit.constants[audit.text[width]] or width) == 32 then
      audit:report(width, "warp-literal", "a width of 32 is half of a wave of 64, but the code round it goes by "
         .. "warpSize; write 32 for each warpSize there")
   elseif not lane or not is_whole or audit.scope.adapts then
      return
   elseif is_relative and audit:number(lane) == 16 then
      report_span(audit, lane, 32)
   elseif not is_relative and audit:number(lane) == 31 then
      audit:report(lane, "warp-literal", "31 is not the last lane of a wave of 64; %s",
         is_wide and "write warpSize - 1" or "give the shuffle a width of 32")
   end
end

-- Other loops of the function may have a counter of the same name.
---@param audit port.Audit
---@param i integer
---@return boolean
local function is_shuffled_soon(audit, i)
   for j = i, i + NEARBY do
      if audit.scope.shuffled[j] == audit.text[i] then return true end
      local is_declared_again = j > i + 2 and audit.text[j] == audit.text[i] and audit:follows_narrow_type(j)
      if is_declared_again then return false end
   end
   return false
end

-- `o = 16`, `o < 32` and `o = W / 2` of an offset; `i = 4` and `i < 5` of its logarithm.
---@param audit port.Audit
---@param i integer
local function check_offset(audit, i)
   local text, at = audit.text, i + 2
   local operator = text[i + 1]
   local is_halved = text[at + 1] == "/" and audit:number(at + 2) == 2 or text[at + 1] == ">>"
   local value = audit:number(not audit:says(at, words.warp) and audit.constants[text[at]] or at)
   if not value or not BOUNDS[operator] or not is_shuffled_soon(audit, i) then return end
   if audit.scope.exponents[text[i]] then value = 1 << math.min(value, 7) end
   local is_reached = operator == "=" and not is_halved or operator == "<="
   report_span(audit, at, is_reached and 2 * value or value)
end

---@param audit port.Audit
---@param i integer
function shuffles.check_name(audit, i)
   local word, scope = audit.text[i], audit.scope
   if words.shuffles[word] then check_call(audit, i) end
   if scope.offsets[word] then check_offset(audit, i) end
end

return shuffles
