-- Masks and ballots that have only 32 bits.
local set = require("port.rules").set
local sizes = require "port.audit.sizes"
local words = require "port.audit.words"

local NARROW = set "int unsigned signed uint uint32_t int32_t u32 i32"
local WIDE = set "long uint64_t int64_t size_t u64"
local COUNTERS = set "__popc __ffs __clz __brev"
local BITWISE = set "& | ^"
-- After one of these a ballot has become a truth value, or a part that was meant to be taken.
local NARROWERS = set "== != < <= > >= ? && || >>"
local HALF = "take this half of the wave, as in (unsigned)(__ballot(p) >> (__lane_id() & 32))"

local ballots = {}

-- Whether a literal, which `wide` says is converted to 64 bits, leaves lanes 32 to 63 out of a mask.
---@param audit port.Audit
---@param i integer
---@param wide boolean
---@return boolean
local function is_narrow_mask(audit, i, wide)
   local text = audit.text
   local value, before = audit:number(i), text[i - 1]
   if before == "(" and WIDE[text[i - 2]] then before = text[i - 3] end
   local inverted = before == "~" or before == "-"
   if not value or value >> 32 ~= 0 then return false end
   if text[i]:find("[lL]") then return value == 0xffffffff and not inverted end
   return not (wide and inverted and not text[i]:find("[uU]"))
end

---@param audit port.Audit
---@param i integer  of a call that takes a mask
local function check_mask(audit, i)
   local text, range = audit.text, audit:arguments(i)[1]
   if not range or range[1] > range[2] then return end
   local at = range[2]
   while text[at] == ")" and text[at - 1] ~= "(" do at = at - 1 end
   local name = text[at]
   local wide = audit.narrow[name] == false
   for j = range[1], at do wide = wide or WIDE[text[j]] == true end
   at = audit.constants[name] or at
   if is_narrow_mask(audit, at, wide) or name == "UINT_MAX" or name == "UINT32_MAX"
      or audit.narrow[name] and audit.origin[name] ~= "ballot" then
      audit.masked[i] = true
      audit:report(at, "mask", "a mask of 32 bits leaves out lanes 32 to 63; make it an unsigned long long, with ~0ull "
         .. "for all lanes, or under HIP call the function without _sync and without a mask")
   end
end

-- Goes left from an operand, over the bit operations and the plain brackets that it is in.
---@param audit port.Audit
---@param i integer
---@param first integer  of the statement
---@return integer before  the token before them
---@return integer brackets  how many are open at the operand
local function before_bits(audit, i, first)
   local text, kind, at, brackets = audit.text, audit.kind, i - 1, 0
   while at > math.max(first, i - 40) do
      if BITWISE[text[at]] and (kind[at - 1] == "name" or kind[at - 1] == "number") then
         at = at - 2
      elseif text[at] == "(" and (kind[at - 1] == "symbol" and text[at - 1] ~= ">" or text[at - 1] == "return") then
         at, brackets = at - 1, brackets + 1
      elseif text[at] == "~" then
         at = at - 1
      else
         break
      end
   end
   return at, brackets
end

-- The operator, if there is one, after which less than the whole of an operand's bits is wanted.
---@param audit port.Audit
---@param i integer
---@param brackets integer  that are open, and may be left
---@param last integer  of the statement
---@return integer?
local function find_narrower(audit, i, brackets, last)
   local depth = brackets
   for j = i + 1, math.min(last, i + 100) do
      local word = audit.text[j]
      depth = depth + audit.depth_change(word)
      if depth < 0 or depth <= brackets and word == "," then return nil end
      if depth <= brackets and (NARROWERS[word] or word == "&" and audit.kind[j + 1] == "number") then return j end
   end
end

-- The name that is set by the assignment or the braces at a token.
---@param audit port.Audit
---@param at integer
---@param first integer  of the statement
---@return string?
local function find_assigned(audit, at, first)
   local text, target, depth = audit.text, at - 1, 0
   if text[at] == "{" then return audit.kind[target] == "name" and text[target] or nil end
   if not text[at]:find("^[|&^]?=$") then return nil end
   while target > math.max(first, at - 100) and (depth > 0 or text[target] == "]") do
      depth = depth - audit.depth_change(text[target])
      target = target - 1
   end
   return text[target]
end

---@param audit port.Audit
---@param i integer  of the ballot, or of a variable that holds one
---@param statement port.Statement
local function check_ballot(audit, i, statement)
   local text, is_wide = audit.text, audit.scope.team.wide
   local at, brackets = before_bits(audit, i, statement.first)
   local narrower = find_narrower(audit, i, brackets, statement.last)
   if narrower then
      local other = audit.constants[text[narrower + 1]] or narrower + 1
      if text[narrower]:find("^[=!]=$") and audit:number(other) == 0xffffffff then
         audit:report(i, "ballot", "0xffffffff is half of a wave of 64; %s",
            is_wide and "compare with __ballot(1), or call __all" or HALF)
      end
      return
   end
   local before, callee = text[at], text[at - 1]
   if before == "(" and COUNTERS[callee] then
      return audit:report(i, "ballot", "%s sees 32 of a ballot's 64 lanes; %s", callee,
         is_wide and "write " .. callee .. "ll" or HALF)
   end
   local is_cast = before == ")" and audit:follows_narrow_type(at)
      or before == "(" and (NARROW[callee] or callee == ">" and audit:follows_narrow_type(at - 1))
   local assigned = find_assigned(audit, at, statement.first)
   if assigned then audit.origin[assigned] = "ballot" end
   if is_cast or assigned and audit.narrow[assigned] or before == "return" and audit.scope.narrow then
      local is_mask = text[i] == "__activemask"
      audit:report(i, is_mask and "mask" or "ballot", "%s gives 64 bits on a wave of 64, and 32 of them are lost; %s",
         text[i], (is_wide or is_mask) and "keep it in an unsigned long long" or HALF)
   end
end

---@param audit port.Audit
---@param i integer
---@param statement port.Statement
function ballots.check_name(audit, i, statement)
   local word = audit.text[i]
   if words.takes_mask(word) and not audit:is_own(word) then check_mask(audit, i) end
   local team = audit.scope.team
   if (word:find("^__any") or word:find("^__all")) and words.votes[word] and team.halved and not team.wide then
      audit:report(i, "ballot", "%s takes in both halves of a wave of 64, unlike the shuffles round it; %s", word, HALF)
   end
   local holds_ballot = audit.origin[word] == "ballot" and audit.text[i + 1] ~= "=" and not audit.narrow[word]
   if words.ballots[word] or holds_ballot then check_ballot(audit, i, statement) end
end

-- Whether the operand that begins at a token may be a lane past 31: `lane`, `(lane + 1)` or `(threadIdx.x % warpSize)`.
---@param audit port.Audit
---@param i integer
---@return boolean
local function is_lane(audit, i)
   local text = audit.text
   local name = text[i] == "(" and i + 1 or i
   local origin = audit.origin[text[name]]
   if origin == "wave" and text[name + 1] ~= "%" and text[name + 1] ~= "&" then return true end
   local is_named = audit:says(name, words.lane) and origin ~= "half"
   if text[i] ~= "(" then return is_named or sizes.takes_lane(audit, i + 2) or sizes.takes_lane(audit, i + 4) end
   local _, close = audit:items(i)
   if is_named and text[i + 2] ~= "%" and text[i + 2] ~= "&" then return true end
   return close ~= nil and (sizes.takes_lane(audit, close - 1) or sizes.takes_lane(audit, close - 4))
end

-- Gives whether a token is a 1, or all of 32 bits, that is shifted by a lane.
---@param audit port.Audit
---@param i integer
---@return boolean
function ballots.check_shift(audit, i)
   local word, value = audit.text[i], audit.text[i + 1] == "<<" and audit:number(i)
   if value ~= 1 and value ~= 0xffffffff or word:find("[lL]") or not is_lane(audit, i + 2) then return false end
   audit:report(i, "mask", "%s shifted by a lane overflows from lane 32 on; write %s", word,
      value == 1 and "1ull" or "~0ull")
   return true
end

return ballots
