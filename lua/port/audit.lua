-- Finds what renaming leaves wrong: code that assumes a warp of 32 lanes, and what AMD has no twin for. A 32 is
-- reported only where the names or the calls around it show that it is a warp's size.
local libraries = require "port.libraries"
local set = require("port.tokens").set

local SHUFFLES = set [[__shfl __shfl_up __shfl_down __shfl_xor __shfl_sync __shfl_up_sync __shfl_down_sync
   __shfl_xor_sync]]
local BALLOTS = set "__ballot __ballot_sync __activemask __match_any_sync __match_all_sync"
local VOTES = set [[__any __all __any_sync __all_sync __syncwarp __reduce_add_sync __reduce_min_sync __reduce_max_sync
   __reduce_and_sync __reduce_or_sync __reduce_xor_sync]]
local NARROW = set "int unsigned signed uint uint32_t int32_t u32 i32"
local WIDE = set "long uint64_t int64_t size_t u64"
local COUNTERS = set "__popc __ffs __clz __brev"
local WARP_WORDS, LANE_WORDS = set "warp warps wid nwarps wave waves wavefront lane lanes", set "lane"
local COUNT_WORDS, TILE_WORDS = set "warps nwarps waves", set "row col column tile bank bin word bit tx ty"
local SIZE_WORDS, LOG_WORDS = set "size sz width length len dim mask threads count shift bits", set "log lg shift bits"
local SHUFFLE_WORDS, DIRECTION_WORDS, SYNC_WORDS = set "shfl", set "up down xor", set "sync"
-- An operator, and the number with which it divides threads into warps.
local SPLITS = { ["%"] = 32, ["/"] = 32, ["*"] = 32, ["&"] = 31, [">>"] = 5, ["<<"] = 5 }
local COMPARISONS, ENDS = set "< <= > >= == !=", set "; { }"
local BITWISE, AFTER_VALUES = set "& | ^", set "; , { } >"
-- After one of these a ballot has become a truth value, or a part that was meant to be taken.
local NARROWERS = set "== != < <= > >= ? && || >>"
local SIZES = { [32] = "warpSize", [31] = "warpSize - 1", [16] = "warpSize / 2" }

-- The words of a name, such as "lane" and "id" in laneId or LANE_ID.
---@param name string
---@return string  with a space after each
local function words_of(name)
   local spaced = name:gsub("([a-z0-9])([A-Z])", "%1 %2"):gsub("[_0-9]", " ")
   spaced = spaced:gsub("[A-Z]", function(letter) return string.char(letter:byte() + 32) end)
   return spaced:gsub("warpsize", "warp size"):gsub("(%l%l%l%l)id%f[%z ]", "%1 id") .. " "
end

-- Whether a name such as WARP_SIZE or kThreadsPerWarp measures a warp, as WARP_TILE_M and MAX_WARPS do not.
---@param name string
---@return boolean
local function measures_warp(name)
   local measures, previous = false, ""
   for word in words_of(name):gmatch("%S+") do
      if COUNT_WORDS[word] or word == "max" or word == "min" then return false end
      measures, previous = measures or WARP_WORDS[previous] and SIZE_WORDS[word], word
   end
   return measures or WARP_WORDS[previous] or false
end

-- What is known of a function or a macro.
---@class port.Scope
---@field shuffles? boolean  its lanes work together
---@field adapts? boolean  it compares something with warpSize
---@field narrow? boolean  it returns 32 bits
---@field offsets table<string, true>  what its shuffles go by
---@field sources table<string, true>  the lanes that they read from

-- An audit goes through a file once. It remembers what each name was last declared or set to be.
---@class port.Audit: port.Tokens
---@field findings dew.Finding[]
---@field reported table<string, true>
---@field words table<string, table<string, true>>
---@field numbers table<string, integer|false>  the values of the literals seen
---@field constants table<string, integer>  the token of a name's literal value
---@field narrow table<string, boolean>  whether it was declared with 32 bits
---@field origin table<string, "thread"|"lane"|"ballot">  what its value came from
---@field adaptive table<string, true>  macros that some branch defines as 64
---@field scope port.Scope
local Audit = {}
Audit.__index = Audit

---@param i integer
---@param kind string
---@param message string
---@param ... string
function Audit:report(i, kind, message, ...)
   local line = self.line[i]
   if self.nvidia[i] or self.reported[kind .. line] then return end
   self.reported[kind .. line] = true
   table.insert(self.findings, { line = line, kind = kind, message = message:format(...) })
end

---@param i integer
---@param words table<string, true>
---@return boolean
function Audit:says(i, words)
   if self.kind[i] ~= "name" then return false end
   local name = self.text[i]
   self.words[name] = self.words[name] or set(words_of(name))
   for word in pairs(self.words[name]) do
      if words[word] then return true end
   end
   return false
end

---@param first integer
---@param last integer
---@param words table<string, true>
---@return boolean
function Audit:mentions(first, last, words)
   for i = first, last do
      if self:says(i, words) then return true end
   end
   return false
end

-- The value of a whole number's token.
---@param i integer
---@return integer?
function Audit:number(i)
   if self.kind[i] ~= "number" then return nil end
   local text = self.text[i]
   if self.numbers[text] == nil then
      local digits = #text <= 80 and text:gsub("'", ""):match("^([0-9A-Fa-fxX]+)[uUlL]*$")
      self.numbers[text] = digits and math.tointeger(tonumber(digits)) or false
   end
   return self.numbers[text] or nil
end

-- The first and last token of each argument of the call whose name is at `i`.
---@param i integer
---@param last integer  of the statement
---@return integer[][]
function Audit:arguments(i, last)
   local list, depth, first = {}, 0, i + 2
   for j = first, self.text[i + 1] == "(" and math.min(last, i + 200) or 0 do
      local word = self.text[j]
      if depth == 0 and (word == "," or word == ")") then
         list[#list + 1], first = { first, j - 1 }, j + 1
         if word == ")" then break end
      end
      depth = depth + ((word == "(" or word == "[") and 1 or (word == ")" or word == "]") and -1 or 0)
   end
   return list
end

-- Whether the words just before a token make a type of 32 bits; nil if they make none.
---@param i integer
---@return boolean?
function Audit:follows_narrow_type(i)
   local narrow
   for j = i - 1, math.max(i - 6, 1), -1 do
      local word = self.text[j]
      if word == "long" then return false end
      if word ~= "*" and self.kind[j] ~= "name" or word == "return" or word == "else" then break end
      if word ~= "*" and word ~= "const" and word ~= "__restrict__" then narrow = narrow or NARROW[word] == true end
   end
   return narrow
end

-- Whether a literal, which `wide` says is converted to 64 bits, leaves lanes 32 to 63 out of a mask.
---@param i integer
---@param wide boolean
---@return boolean
function Audit:is_narrow_mask(i, wide)
   local value, before = self:number(i), self.text[i - 1]
   if before == "(" and WIDE[self.text[i - 2]] then before = self.text[i - 3] end
   local inverted = before == "~" or before == "-"
   if not value or value >> 32 ~= 0 then return false end
   if self.text[i]:find("[lL]") then return value == 0xffffffff and not inverted end
   return not (wide and inverted and not self.text[i]:find("[uU]"))
end

---@param range integer[]  of an argument
function Audit:check_mask(range)
   local at = range[2]
   while self.text[at] == ")" and self.text[at - 1] ~= "(" do at = at - 1 end
   local name = self.text[at]
   local wide = self.narrow[name] == false
   for j = range[1], at do wide = wide or WIDE[self.text[j]] == true end
   at = self.constants[name] or at
   if self:is_narrow_mask(at, wide) or name == "UINT_MAX" or name == "UINT32_MAX"
      or self.narrow[name] and self.origin[name] ~= "ballot" then
      self:report(at, "mask", "a mask of 32 bits leaves out lanes 32 to 63; make it an unsigned long long, with ~0ull "
         .. "for all lanes, or under HIP call the function without _sync and without a mask")
   end
end

local FIXED = "shuffles over a fixed %s lanes cover %s; loop between 1 and warpSize / 2"

---@param i integer
---@param last integer
function Audit:check_call(i, last)
   local name, arguments = self.text[i], self:arguments(i, last)
   if (name:find("_sync$") or name == "__syncwarp") and arguments[1] then
      local mask = table.remove(arguments, 1)
      if mask[1] <= mask[2] then self:check_mask(mask) end
   end
   if not SHUFFLES[name] or not arguments[2] then return end
   local lane, width = arguments[2][1] == arguments[2][2] and arguments[2][1], arguments[3] and arguments[3][2]
   local relative = name ~= "__shfl" and name ~= "__shfl_sync"
   local whole = not width or self.text[width] == "warpSize"
   if width and self:number(width) == 32 then
      self:report(width, "warp-literal", "a width of 32 is half of a wave of 64; write warpSize, or leave it out")
   elseif lane and whole and self:number(lane) == (relative and 16 or 31) and not self.scope.adapts then
      if relative then return self:report(lane, "shuffle", FIXED, "32", "half of a wave of 64") end
      self:report(lane, "warp-literal", "31 is not the last lane of a wave of 64; write warpSize - 1")
   end
end

-- `o = 16`, `o < 32` and `o = W / 2`, for an `o` that is a shuffle's offset.
---@param i integer
function Audit:check_offset(i)
   local operator, at = self.text[i + 1], i + 2
   local halved = self.text[at + 1] == "/" and self:number(at + 2) == 2 or self.text[at + 1] == ">>"
   local value = self:number(not self:says(at, WARP_WORDS) and self.constants[self.text[at]] or at)
   local lanes = value and (operator == "=" and not halved or operator == "<=") and 2 * value or value
   if operator ~= "=" and operator ~= "<" and operator ~= "<=" and operator ~= "!=" then return end
   if lanes == 32 then
      self:report(at, "shuffle", FIXED, "32", "half of a wave of 64")
   elseif lanes == 64 and not self.scope.adapts then
      self:report(at, "shuffle", FIXED, "64", "more than a warp of 32")
   end
end

-- Whether what ends at a token is a thread's number or a count of threads, "plainly" if no variable stands for it.
---@param i integer
---@return boolean|"plainly"
function Audit:counts_threads(i)
   for j = i, self.text[i] == ")" and i - 12 or i, -1 do
      local owner = self.text[j - 1] == "." and self.text[j - 2]
      if owner == "threadIdx" or owner == "blockDim" then return "plainly" end
      local origin = self.origin[self.text[j] or ""]
      if origin == "thread" or origin == "lane" then return true end
      if self.text[j] == "(" then break end
   end
   return false
end

---@param i integer
---@param value integer
---@param about {warps: boolean, tiles: boolean, shared: boolean}  the statement
---@return boolean
function Audit:is_warp_size(i, value, about)
   local operator, operand = self.text[i - 1], i - 2
   local less_one = self.text[i + 1] == "-" and self:number(i + 2) == 1 and self.text[i + 3] == ")"
   if operator == "(" and (less_one or self.text[i + 1] == ")") then -- & (32 - 1)
      operator, operand, value = self.text[operand], operand - 1, less_one and value - 1 or value
   end
   if operator == "~" then operator, operand = self.text[operand], operand - 1 end
   if operator == "+=" then return value == 32 and self.origin[self.text[operand]] == "lane" end
   if value == 31 and COMPARISONS[self.text[i + 1]] and self:says(i + 2, LANE_WORDS) then return true end
   if self.text[i + 1] == "*" and value == 32 and self:says(i + 2, WARP_WORDS) then return true end
   if self.text[operand] == "warpSize" or self.text[i + 2] == "warpSize" or about.shared then return false end
   local threads = self:counts_threads(operand)
   if COMPARISONS[operator] then
      if not SIZES[value] or self.scope.adapts and value == 32 then return false end
      if value == 32 and self.scope.sources[self.text[operand]] then return true end
      return self:says(operand, LANE_WORDS) or threads and value == 32 and self.scope.shuffles or false
   end
   if SPLITS[operator] ~= value then return false end
   if operator == "*" or operator == "<<" then return self:says(operand, WARP_WORDS) end
   return about.warps or threads and not about.tiles and (threads == "plainly" or self.scope.shuffles) or false
end

-- Goes left from an operand, over the bit operations and the plain brackets that it is in.
---@param i integer
---@param first integer  of the statement
---@return integer before  the token before them
---@return integer brackets  how many are open at the operand
function Audit:before_bits(i, first)
   local text, at, brackets = self.text, i - 1, 0
   while at > math.max(first, i - 40) do
      if BITWISE[text[at]] and (self.kind[at - 1] == "name" or self.kind[at - 1] == "number") then
         at = at - 2
      elseif text[at] == "(" and (self.kind[at - 1] == "symbol" and text[at - 1] ~= ">"
         or text[at - 1] == "return") then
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
---@param i integer
---@param brackets integer  that are open, and may be left
---@param last integer  of the statement
---@return integer?
function Audit:narrower(i, brackets, last)
   local depth = brackets
   for j = i + 1, math.min(last, i + 100) do
      local word = self.text[j]
      depth = depth + ((word == "(" or word == "[") and 1 or (word == ")" or word == "]") and -1 or 0)
      if depth < 0 or depth <= brackets and word == "," then return nil end
      if depth <= brackets and (NARROWERS[word] or word == "&" and self.kind[j + 1] == "number") then return j end
   end
end

---@param i integer  of the ballot, or of a variable that holds one
---@param first integer  of the statement
---@param last integer
function Audit:check_ballot(i, first, last)
   local text, at, brackets = self.text, self:before_bits(i, first)
   local narrower = self:narrower(i, brackets, last)
   if narrower then
      local other = self.constants[text[narrower + 1]] or narrower + 1
      if text[narrower]:find("^[=!]=$") and self:number(other) == 0xffffffff then
         self:report(i, "ballot", "0xffffffff is half of a wave of 64; compare with __ballot(1), or call __all")
      end
      return
   end
   local before, target, depth = text[at], at - 1, 0
   if before == "(" and COUNTERS[text[target]] then
      return self:report(i, "ballot", "%s sees 32 of a ballot's 64 lanes; write %sll", text[target], text[target])
   end
   local cast = before == ")" and self:follows_narrow_type(at)
      or before == "(" and (NARROW[text[target]] or text[target] == ">" and self:follows_narrow_type(target))
   while before:find("=$") and target > math.max(first, at - 100) and (depth > 0 or text[target] == "]") do
      depth = depth + (text[target] == "]" and 1 or text[target] == "[" and -1 or 0)
      target = target - 1
   end
   local assigned = (before:find("^[|&^]?=$") or before == "{" and self.kind[target] == "name") and text[target]
   if assigned then self.origin[assigned] = "ballot" end
   if cast or assigned and self.narrow[assigned] or before == "return" and self.scope.narrow then
      self:report(i, text[i] == "__activemask" and "mask" or "ballot",
         "%s gives 64 bits on a wave of 64, and 32 of them are lost; keep it in an unsigned long long", text[i])
   end
end

-- Takes note of `NAME = value`, `NAME{value}` or `#define NAME value`.
---@param i integer  of the name
---@param first integer  of the value
---@param last integer  of the statement
function Audit:define(i, first, last)
   local name, at = self.text[i], first
   while self.text[at] == "(" or self.text[at] == "~" or self.text[at] == "-" do at = at + 1 end
   local after = at + 1
   while self.text[after] == ")" do after = after + 1 end
   local value = (after > last or AFTER_VALUES[self.text[after]]) and self:number(at)
   self.constants[name], self.origin[name] = value and at or nil, nil
   for j = first, math.min(last, first + 40) do
      if self.text[j] == "[" or self.text[j] == ";" or self.text[j] == "," then break end
      if self.text[j] == "threadIdx" then self.origin[name] = "thread" end
      if j == first and self.text[j + 1] == ";" and self:says(j, LANE_WORDS) then self.origin[name] = "lane" end
   end
   if self:number(at) == 1 and self.text[at + 1] == "<<" and self:number(at + 2) == 5 then value = 32 end
   local better = SIZES[value] or value == 5 and self:says(i, LOG_WORDS) and "__ffs(warpSize) - 1"
   if better and measures_warp(name) and not self.scope.offsets[name] and not self.adaptive[name] then
      self:report(at, "warp-literal", "%s is fixed at %s, but a wave may have 64 lanes; write %s in a kernel, and "
         .. "on the host take it from the device's properties", name, value, better)
   end
end

---@param i integer
---@param first integer
---@param last integer
function Audit:check_name(i, first, last)
   local word, after = self.text[i], self.text[i + 1]
   if word:find("^__") then
      if SHUFFLES[word] or VOTES[word] or BALLOTS[word] then self:check_call(i, last) end
      if BALLOTS[word] then self:check_ballot(i, first, last) end
   elseif self.origin[word] == "ballot" and after ~= "=" and not self.narrow[word] then
      self:check_ballot(i, first, last)
   end
   if self.scope.offsets[word] then self:check_offset(i) end
   if self.text[i - 1] == "define" and self.directive[i] == i - 2 then return self:define(i, i + 1, last) end
   local initialised = after == "{" or after == "(" and self.kind[i + 2] == "number"
   if initialised or after == "=" or after == ";" or after == "," or after == ")" or after == "[" then
      local narrow = self:follows_narrow_type(i)
      if narrow ~= nil then self.narrow[word], self.constants[word], self.origin[word] = narrow, nil, nil end
      if after == "=" then self:define(i, i + 2, last) end
      if initialised and narrow ~= nil then self:define(i, i + 2, math.min(i + 4, self.count)) end
   end
end

-- Whether the operand that begins at a token is `lane`, `(lane + 1)` or `(threadIdx.x % warpSize)`.
---@param i integer
---@return boolean
function Audit:is_lane(i)
   if self.text[i] ~= "(" then return self:says(i, LANE_WORDS) end
   local inside = self:arguments(i - 1, self.count)[1]
   local last = inside and inside[2] or i
   return self:says(i + 1, LANE_WORDS) and self.text[i + 2] ~= "%" and self.text[i + 2] ~= "&"
      or self.text[last] == "warpSize" and self.text[last - 1] == "%"
end

---@param first integer
---@param last integer
function Audit:check_statement(first, last)
   local about
   for i = first, last do
      local kind = self.kind[i]
      local value = kind == "number" and self:number(i)
      if kind == "name" then self:check_name(i, first, last) end
      local constant = kind == "name" and self.constants[self.text[i]]
      local named = constant and SPLITS[self.text[i - 1]] and not measures_warp(self.text[i]) and self:number(constant)
      if value == 1 and self.text[i + 1] == "<<" and not self.text[i]:find("[lL]") and self:is_lane(i + 2) then
         self:report(i, "mask", "%s shifted by a lane overflows from lane 32 on; write 1ull", self.text[i])
      elseif SIZES[value] or value == 5 or named == 32 and self.text[i - 1] ~= "*" then
         value = value or 32
         about = about or {
            warps = self:mentions(first, last, WARP_WORDS),
            tiles = self:mentions(first, last, TILE_WORDS),
            shared = self.text[first] == "__shared__" or self.text[first + 1] == "__shared__",
         }
         if (not named or about.warps or self.scope.shuffles) and self:is_warp_size(i, value, about) then
            local operator = self.text[i - 1]
            local better = value == 5 and (operator == ">>" and "/" or "*") .. " warpSize" or SIZES[value]
            self:report(i, "warp-literal", "%s assumes a warp of 32 lanes, but a wave may have 64; write %s",
               value == 5 and operator .. " 5" or self.text[i], better)
         end
      end
   end
end

-- Looks ahead through the function or the macro that begins at a token, and gives its last.
---@param first integer
---@return integer
function Audit:open_scope(first)
   local scope, text, depth, hash = { offsets = {}, sources = {} }, self.text, 0, self.directive[first]
   self.scope = scope
   for i = first, self.count do
      local word = text[i]
      if depth == 0 and self.directive[i] ~= hash then return i - 1 end
      if word == "warpSize" and (COMPARISONS[text[i - 1]] or COMPARISONS[text[i + 1]]) then scope.adapts = true end
      if SHUFFLES[word] or BALLOTS[word] or VOTES[word] or word == "volatile" then scope.shuffles = true end
      if text[i + 1] == "(" and self:says(i, WARP_WORDS) then scope.shuffles = true end
      -- A wrapper such as WARP_SHFL_DOWN counts, but not a tile's method, whose width is its own.
      if text[i + 1] == "(" and text[i - 1] ~= "." and self:says(i, SHUFFLE_WORDS) then
         local arguments, place = self:arguments(i, self.count), self:says(i, SYNC_WORDS) and 3 or 2
         local offset, width = arguments[place], arguments[place + 1]
         local names = self:says(i, DIRECTION_WORDS) and scope.offsets or scope.sources
         if offset and (not width or text[width[2]] == "warpSize") then names[text[offset[2]]] = true end
      elseif word == "(" and depth == 0 and self.kind[i - 1] == "name" then
         scope.narrow = self:follows_narrow_type(i - 1)
      elseif word == "{" and not hash and (depth > 0 or text[i - 1] == ")" or text[i - 2] == ")") then
         depth = depth + 1
      elseif word == "}" and depth > 0 then
         depth = depth - 1
         if depth == 0 then return i end
      end
   end
   return self.count
end

---@param tokens port.Tokens
---@return dew.Finding[]
return function(tokens)
   local audit = { findings = {}, reported = {}, words = {}, numbers = {}, constants = {}, narrow = {}, origin = {} }
   for key, list in pairs(tokens) do audit[key] = list end
   setmetatable(audit, Audit).adaptive = {}
   for i = 1, tokens.count do
      if tokens.text[i] == "define" and audit:number(i + 2) == 64 then audit.adaptive[tokens.text[i + 1]] = true end
   end
   local first, scope_end = 1, 0
   for i = 1, tokens.count do
      if i > scope_end then scope_end = audit:open_scope(i) end
      if i == scope_end or ENDS[tokens.text[i]] or tokens.directive[i] ~= tokens.directive[i + 1] then
         if not tokens.nvidia[first] then audit:check_statement(first, i) end
         first = i + 1
      end
   end
   libraries(tokens, function(...) audit:report(...) end)
   table.sort(audit.findings, function(a, b) return a.line < b.line or a.line == b.line and a.kind < b.kind end)
   return audit.findings
end
