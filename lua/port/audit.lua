-- Finds what renaming leaves wrong: code that assumes a warp of 32 lanes, and what AMD has no twin for. A 32 is
-- reported only where the names or the calls around it show that it is a warp's size.
local libraries = require "port.libraries"
local set = require("port.tokens").set

local SHUFFLES = set [[__shfl __shfl_up __shfl_down __shfl_xor __shfl_sync __shfl_up_sync __shfl_down_sync
   __shfl_xor_sync]]
local BALLOTS = set "__ballot __ballot_sync __activemask __match_any_sync __match_all_sync"
local VOTES = set "__any __all __any_sync __all_sync __syncwarp __reduce_add_sync __reduce_min_sync __reduce_max_sync"
local NARROW = set "int unsigned signed uint uint32_t int32_t u32 i32"
local COUNTERS = set "__popc __ffs __clz __brev"
local WARP_WORDS, LANE_WORDS = set "warp warps wid nwarps wave waves wavefront lane lanes", set "lane"
local COUNT_WORDS, TILE_WORDS = set "warps nwarps waves", set "row col column tile bank word bit tx ty"
-- An operator, and the number with which it divides threads into warps.
local SPLITS = { ["%"] = 32, ["/"] = 32, ["*"] = 32, ["&"] = 31, [">>"] = 5, ["<<"] = 5 }
local COMPARISONS, ENDS = set "< <= > >= == !=", set "; { }"
local SIZES = { [32] = "warpSize", [31] = "warpSize - 1", [16] = "warpSize / 2" }

-- The words of a name, such as "lane" and "id" in laneId or LANE_ID.
---@param name string
---@return table<string, true>
local function words_of(name)
   local spaced = name:gsub("([a-z0-9])([A-Z])", "%1 %2"):gsub("[_0-9]", " ")
   spaced = spaced:gsub("[A-Z]", function(letter) return string.char(letter:byte() + 32) end)
   return set((spaced:gsub("warpsize", "warp size"):gsub("(%l%l%l%l)id%f[%z ]", "%1 id")))
end

-- What is known of a function or a macro.
---@class port.Scope
---@field shuffles? boolean  its lanes work together
---@field adapts? boolean  it compares something with warpSize
---@field narrow? boolean  it returns 32 bits
---@field offsets table<string, true>  what its shuffles go by

-- An audit goes through a file once. It remembers what each name was last declared or set to be.
---@class port.Audit: port.Tokens
---@field findings dew.Finding[]
---@field reported table<string, true>
---@field words table<string, table<string, true>>
---@field constants table<string, integer>  the token of a name's literal value
---@field narrow table<string, boolean>  whether it was declared with 32 bits
---@field origin table<string, "thread"|"ballot">  what its value came from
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
   self.words[name] = self.words[name] or words_of(name)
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
   local digits = self.kind[i] == "number" and self.text[i]:gsub("'", ""):match("^([0-9A-Fa-fxX]+)[uUlL]*$")
   return digits and math.tointeger(tonumber(digits)) or nil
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

---@param range integer[]  of an argument
function Audit:check_mask(range)
   local at = range[2]
   while self.text[at] == ")" and self.text[at - 1] ~= "(" do at = at - 1 end
   local name = self.text[at]
   at = self.constants[name] or at
   if self.kind[at] == "number" and not self.text[at]:find("[lL]") or name == "UINT_MAX" or name == "UINT32_MAX"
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
   if width and self:number(width) == 32 then
      self:report(width, "warp-literal", "a width of 32 is half of a wave of 64; write warpSize, or leave it out")
   elseif lane and not width and self:number(lane) == (relative and 16 or 31) and not self.scope.adapts then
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
   if operator ~= "=" and operator ~= "<" and operator ~= "<=" then return end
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
      if self.origin[self.text[j] or ""] == "thread" then return true end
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
   if self.text[i + 1] == "*" and value == 32 and self:says(i + 2, WARP_WORDS) then return true end
   if self.text[operand] == "warpSize" or self.text[i + 2] == "warpSize" or about.shared then return false end
   local threads = self:counts_threads(operand)
   if COMPARISONS[operator] then
      if not SIZES[value] or self.scope.adapts and value == 32 then return false end
      return self:says(operand, LANE_WORDS) or threads and value == 32 and self.scope.shuffles or false
   end
   if SPLITS[operator] ~= value then return false end
   if operator == "*" or operator == "<<" then return self:says(operand, WARP_WORDS) end
   return about.warps or threads and not about.tiles and (threads == "plainly" or self.scope.shuffles) or false
end

---@param i integer  of the ballot
---@param first integer  of the statement
function Audit:check_ballot(i, first)
   local before, target, depth = self.text[i - 1], i - 2, 0
   local counter = before == "(" and COUNTERS[self.text[i - 2]] and self.text[i - 2]
   if counter then
      return self:report(i, "ballot", "%s sees 32 of a ballot's 64 lanes; write %sll", counter, counter)
   end
   while before:find("=$") and target > first and (depth > 0 or self.text[target] == "]") do
      depth = depth + (self.text[target] == "]" and 1 or self.text[target] == "[" and -1 or 0)
      target = target - 1
   end
   local assigned = before:find("^[|&^]?=$") and self.text[target]
   if assigned then self.origin[assigned] = "ballot" end
   if assigned and self.narrow[assigned] or before == ")" and self:follows_narrow_type(i - 1)
      or before == "return" and self.scope.narrow then
      self:report(i, self.text[i] == "__activemask" and "mask" or "ballot",
         "%s gives 64 bits on a wave of 64, and 32 of them are lost; keep it in an unsigned long long", self.text[i])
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
   local value = (after > last or self.text[after] == ";" or self.text[after] == ",") and self:number(at)
   self.constants[name], self.origin[name] = value and at or nil, nil
   for j = first, math.min(last, first + 40) do
      if self.text[j] == "[" or self.text[j] == ";" or self.text[j] == "," then break end
      if self.text[j] == "threadIdx" then self.origin[name] = "thread" end
   end
   if SIZES[value] and self:says(i, WARP_WORDS) and not self:says(i, COUNT_WORDS) and not self.scope.offsets[name]
      and not (self.words[name].max or self.words[name].min) then
      self:report(at, "warp-literal", "%s is fixed at %s, but a wave may have 64 lanes; write %s in a kernel, and "
         .. "on the host take it from the device's properties", name, self.text[at], SIZES[value])
   end
end

---@param i integer
---@param first integer
---@param last integer
function Audit:check_name(i, first, last)
   local word, after = self.text[i], self.text[i + 1]
   if word:find("^__") then
      if SHUFFLES[word] or VOTES[word] or BALLOTS[word] then self:check_call(i, last) end
      if BALLOTS[word] then self:check_ballot(i, first) end
   elseif self.origin[word] == "ballot" and self.text[i - 1] == "(" and not self.narrow[word] then
      self:check_ballot(i, first)
   end
   if self.scope.offsets[word] then self:check_offset(i) end
   if self.text[i - 1] == "define" and self.directive[i] == i - 2 then return self:define(i, i + 1, last) end
   if after == "=" or after == ";" or after == "," or after == ")" or after == "[" then
      local narrow = self:follows_narrow_type(i)
      if narrow ~= nil then self.narrow[word], self.constants[word], self.origin[word] = narrow, nil, nil end
      if after == "=" then self:define(i, i + 2, last) end
   end
end

---@param first integer
---@param last integer
function Audit:check_statement(first, last)
   local about
   for i = first, last do
      local kind = self.kind[i]
      local value = kind == "number" and self:number(i)
      if kind == "name" then self:check_name(i, first, last) end
      if value == 1 and self.text[i + 1] == "<<" and not self.text[i]:find("[lL]") and self:says(i + 2, LANE_WORDS) then
         self:report(i, "mask", "%s << %s overflows from lane 32 on; write 1ull", self.text[i], self.text[i + 2])
      elseif value and (SIZES[value] or value == 5) then
         about = about or {
            warps = self:mentions(first, last, WARP_WORDS),
            tiles = self:mentions(first, last, TILE_WORDS),
            shared = self.text[first] == "__shared__" or self.text[first + 1] == "__shared__",
         }
         if self:is_warp_size(i, value, about) then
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
   local scope, text, depth, hash = { offsets = {} }, self.text, 0, self.directive[first]
   self.scope = scope
   for i = first, self.count do
      local word = text[i]
      if depth == 0 and self.directive[i] ~= hash then return i - 1 end
      if word == "warpSize" and (COMPARISONS[text[i - 1]] or COMPARISONS[text[i + 1]]) then scope.adapts = true end
      if SHUFFLES[word] or BALLOTS[word] or VOTES[word] or word == "volatile" then scope.shuffles = true end
      if text[i + 1] == "(" and self:says(i, WARP_WORDS) then scope.shuffles = true end
      if SHUFFLES[word] and word ~= "__shfl" and word ~= "__shfl_sync" then
         local arguments = self:arguments(i, self.count)
         local offset = arguments[word:find("_sync$") and 3 or 2]
         if offset and offset == arguments[#arguments] then scope.offsets[text[offset[2]]] = true end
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
   local audit = { findings = {}, reported = {}, words = {}, constants = {}, narrow = {}, origin = {} }
   for key, list in pairs(tokens) do audit[key] = list end
   setmetatable(audit, Audit)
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
