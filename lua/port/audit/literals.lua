-- Numbers that stand for a warp's size. A 32 is reported only where the names or calls around it show that it is one.
local set = require("port.rules").set
local words = require "port.audit.words"

local TILE_WORDS, LOG_WORDS = set "row col column tile bank bin word bit tx ty", set "log lg shift bits"
local COMPARISONS = set "< <= > >= == !="
-- An operator, and the number with which it divides threads into warps.
local SPLITS = { ["%"] = 32, ["/"] = 32, ["*"] = 32, ["&"] = 31, [">>"] = 5, ["<<"] = 5 }
local SIZES = { [32] = "warpSize", [31] = "warpSize - 1", [16] = "warpSize / 2" }
local NEARBY = 300 -- tokens
local KEEP = "keep it, give each shuffle a width of 32, and take any vote from this half of the wave"

local literals = {}

-- Code that keeps to 32 throughout is right at either width, and so is a whole program whose lanes never meet. Beside a
-- shuffle with a width, warpSize in place of a 32 would be no better.
---@param audit port.Audit
---@return boolean
local function is_right(audit)
   local team = audit.scope.team
   if team.wide then return team.halved and not team.open or audit.scope.own.halved or false end
   return not team.open and (team.closed or team.launched) or false
end

-- Whether what ends at a token is a thread's number or a count of threads, "plainly" if it is nothing more.
---@param audit port.Audit
---@param i integer
---@return boolean|"plainly"
local function counts_threads(audit, i)
   local text, found, has_others = audit.text, false, false ---@type string[], boolean|"plainly", boolean
   for j = i, text[i] == ")" and math.max(i - 12, 1) or i, -1 do
      local owner, origin = text[j - 1] == "." and text[j - 2], audit.origin[text[j] or ""]
      if owner == "threadIdx" or owner == "blockDim" then
         found = "plainly"
      elseif origin == "thread" or origin == "lane" or origin == "half" or origin == "wave" then
         found = found or true
      elseif audit.kind[j] == "name" and not owner and text[j + 1] ~= "." then
         has_others = true
      end
      if text[j] == "(" then break end
   end
   return has_others and found and true or found
end

-- Whether a number that is no thread's is parted into a word and a bit, as in `w[i / 32] >> i % 32`.
---@param audit port.Audit
---@param operand integer
---@return boolean
local function picks_bit(audit, operand)
   local text, divides, shifts = audit.text, false, false
   if audit.kind[operand] ~= "name" or counts_threads(audit, operand) then return false end
   for i = math.max(audit.scope.first, operand - NEARBY), math.min(audit.scope.last, operand + NEARBY) do
      local is_divided = SPLITS[text[i + 1]] == audit:number(i + 2) and (text[i + 1] == "/" or text[i + 1] == ">>")
      divides = divides or text[i] == text[operand] and is_divided
      shifts = shifts or (text[i - 1] == ">>" or text[i - 1] == "<<") and audit:says(i, words.lane)
   end
   return divides and shifts
end

---@param audit port.Audit
---@param i integer
---@param value integer
---@param about table<string, boolean>  the statement
---@return boolean
local function is_warp_size(audit, i, value, about)
   local text, scope = audit.text, audit.scope
   local operator, operand = text[i - 1], i - 2
   local less_one = text[i + 1] == "-" and audit:number(i + 2) == 1 and text[i + 3] == ")"
   if operator == "(" and (less_one or text[i + 1] == ")") then -- & (32 - 1)
      operator, operand, value = text[operand], operand - 1, less_one and value - 1 or value
   end
   if operator == "~" then operator, operand = text[operand], operand - 1 end
   if operator == "+=" then
      local origin = audit.origin[text[operand]]
      return value == 32 and (origin == "lane" or origin == "half" or origin == "wave")
   end
   if value == 31 and COMPARISONS[text[i + 1]] and audit:says(i + 2, words.lane) then return true end
   if text[i + 1] == "*" and value == 32 and audit:says(i + 2, words.warp) then return true end
   if audit.true_sizes[text[operand]] or audit.true_sizes[text[i + 2]] or about.shared then return false end
   local threads = counts_threads(audit, operand)
   if COMPARISONS[operator] then
      if not SIZES[value] or scope.adapts and value == 32 then return false end
      if value == 32 and scope.sources[text[operand]] then return true end
      return audit:says(operand, words.lane) or threads and value == 32 and scope.own.open or false
   end
   if SPLITS[operator] ~= value then return false end
   if operator == "*" or operator == "<<" then return audit:says(operand, words.warp) end
   if about.warps then return not picks_bit(audit, operand) end
   return threads and not about.tiles and (threads == "plainly" or scope.own.open) or false
end

---@param audit port.Audit
---@param first integer
---@param last integer
---@return boolean
local function mentions_size(audit, first, last)
   for i = first, last do
      if audit:says(i, words.warp) and words.measures_warp(audit.text[i]) then return true end
   end
   return false
end

---@param audit port.Audit
---@param statement port.Statement
---@return table<string, boolean>
local function find_subject(audit, statement)
   local first, last = statement.first, statement.last
   statement.about = statement.about or {
      warps = audit:mentions(first, last, words.warp),
      sizes = mentions_size(audit, first, last),
      tiles = audit:mentions(first, last, TILE_WORDS),
      shared = audit.text[first] == "__shared__" or audit.text[first + 1] == "__shared__",
   }
   return statement.about
end

-- Of a number, or of a constant that is 32 and does not say by its name that it is a warp's size.
---@param audit port.Audit
---@param i integer
---@param statement port.Statement
function literals.check(audit, i, statement)
   local word, operator, value = audit.text[i], audit.text[i - 1], audit:number(i)
   local is_named = SPLITS[operator] and operator ~= "*" and audit:number(audit.constants[word]) == 32
      and not words.measures_warp(word)
   if not (SIZES[value] or value == 5 or is_named) or is_right(audit) then return end
   local about = find_subject(audit, statement)
   if is_named and (about.sizes or not about.warps and not audit.scope.own.open) then return end
   if not is_warp_size(audit, i, value or 32, about) then return end
   local better = value == 5 and (operator == ">>" and "/" or "*") .. " warpSize" or SIZES[value or 32]
   audit:report(i, "warp-literal", "%s assumes a warp of 32 lanes, but a wave may have 64; %s",
      value == 5 and operator .. " 5" or word, audit.scope.team.wide and "write " .. better or KEEP)
end

---@param audit port.Audit
---@param i integer  of a name that is being set to a number
---@param at integer  of that
---@param value integer
function literals.check_constant(audit, i, at, value)
   local name = audit.text[i]
   local better = SIZES[value] or value == 5 and audit:says(i, LOG_WORDS) and "__ffs(warpSize) - 1"
   if not better or audit.true_sizes[name] or audit.scope.offsets[name] then return end
   if not words.measures_warp(name) or is_right(audit) then return end
   local advice = ("write %s in a kernel, and on the host take it from the device's properties"):format(better)
   audit:report(at, "warp-literal", "%s is fixed at %s, but a wave may have 64 lanes; %s", name, value,
      audit.scope.team.wide and advice or KEEP)
end

return literals
