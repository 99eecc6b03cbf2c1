-- Splits C++ into tokens, as far as the porting tools need: nothing is preprocessed, and any bytes are accepted.
-- Comments and white space are dropped, and each token keeps its place, so that text can be changed around them.

---@alias port.Kind "name"|"number"|"string"|"header"|"symbol"

-- Lists with an entry for each token.
---@class port.Tokens
---@field count integer
---@field text string[]  with "" just before the first and just after the last
---@field kind port.Kind[]
---@field start integer[]  its first byte
---@field line integer[]
---@field directive (integer|false)[]  in a preprocessor line, the number of the token # that begins it
---@field nvidia boolean[]  it is in a branch that the file keeps from HIP, or from every compiler

---@param list string
---@return table<string, true>
local function set(list)
   local members = {}
   for word in list:gmatch("%S+") do members[word] = true end
   return members
end

local PAIRS = set ":: -> << >> <= >= == != && || ++ -- += -= *= /= %= &= |= ^= ##"
local RAW, INCLUDES = set "R LR uR UR u8R", set "include include_next"
local NEWLINE, BACKSLASH, SLASH, STAR, DOT, QUOTE, APOSTROPHE = ("\n\\/*.\"'"):byte(1, -1)

local STARTS = {}
for byte = 0, 255 do
   local character = string.char(byte)
   STARTS[byte] = character:find("[A-Za-z_$\128-\255]") and "name" or character:find("[0-9]") and "number"
end

-- Gives the last byte of a comment, or of a quoted text, which ends with its line unless a backslash joins the next.
---@param source string
---@param at integer
---@param stops string  a pattern of the bytes to look at
---@return integer
local function end_within_line(source, at, stops)
   while true do
      at = source:find(stops, at + 1) or #source + 1
      local byte = source:byte(at)
      if byte ~= BACKSLASH then return (byte == NEWLINE or not byte) and at - 1 or at end
      at = at + (source:sub(at + 1, at + 2) == "\r\n" and 2 or 1)
   end
end

---@param source string
---@param at integer
---@return integer
local function end_of_number(source, at)
   while true do
      at = source:match("^[A-Za-z0-9_.]*()", at)
      if not (source:find("^[eEpP][-+]", at - 1) or source:find("^'[A-Za-z0-9]", at)) then return at - 1 end
      at = at + 1
   end
end

---@param source string
---@param quote integer
---@return integer
local function end_of_raw_string(source, quote)
   local delimiter = source:sub(quote, quote + 17):match('^"([^ ()\\\n]*)%(')
   if not delimiter then return end_within_line(source, quote, '[\\\n"]') end
   return select(2, source:find(")" .. delimiter .. '"', quote, true)) or #source
end

-- Gives the kind of what begins at a byte, none for a comment, and its last byte.
---@param source string
---@param at integer
---@return port.Kind?, integer
local function scan(source, at)
   local byte, second = source:byte(at, at + 1)
   local kind = STARTS[byte]
   if kind == "name" then
      local after = source:match("^[A-Za-z0-9_$\128-\255]*()", at)
      if source:byte(after) ~= QUOTE or not RAW[source:sub(at, after - 1)] then return "name", after - 1 end
      return "string", end_of_raw_string(source, after)
   elseif kind or byte == DOT and STARTS[second] == "number" then
      return "number", end_of_number(source, at)
   elseif byte == QUOTE or byte == APOSTROPHE then
      return "string", end_within_line(source, at, byte == QUOTE and '[\\\n"]' or "[\\\n']")
   elseif byte == SLASH and second == SLASH then
      return nil, (source:match("^[^\n\\]*()\n", at) or end_within_line(source, at, "[\\\n]") + 1) - 1
   elseif byte == SLASH and second == STAR then
      return nil, select(2, source:find("*/", at + 2, true)) or #source
   end
   local pair = source:sub(at, at + 1)
   if not PAIRS[pair] then return "symbol", at end
   return "symbol", at + ((pair == "<<" or pair == ">>") and source:sub(at + 2, at + 2) == "=" and 2 or 1)
end

local AMD = set "__HIP__ __HIPCC__ __HIPCC_RTC__ __HIP_PLATFORM_AMD__ __HIP_PLATFORM_HCC__ USE_ROCM USE_HIP"
local NVIDIA = set "0 __NVCC__ __HIP_PLATFORM_NVIDIA__ __HIP_PLATFORM_NVCC__"

-- What the condition after #if comes to under HIP on AMD, or nil if the text alone does not say. It reads terms
-- such as `!defined(X)`, joined by && or by || but not by both.
---@param tokens port.Tokens
---@param hash integer
---@return boolean?
local function condition(tokens, hash)
   local word, negated, joiner, seen = tokens.text[hash + 1], false, nil, {}
   if word == "else" then return true end
   for i = hash + 2, tokens.count do
      local text = tokens.text[i]
      if tokens.directive[i] ~= hash then break end
      if text == "&&" or text == "||" then
         if joiner and joiner ~= text then return nil end
         joiner, negated = text, false
      elseif text == "!" and tokens.text[i + 1] ~= "(" then
         negated = not negated
      elseif tokens.kind[i] == "symbol" and text ~= "(" and text ~= ")" then
         return nil
      elseif tokens.kind[i] ~= "symbol" and text ~= "defined" then
         local value = "unknown" ---@type boolean|string
         if AMD[text] or NVIDIA[text] then value = (AMD[text] == true) ~= (negated or word == "ifndef") end
         seen[value] = true
      end
   end
   local decisive = joiner == "||"
   if seen[decisive] then return decisive end
   if seen[not decisive] and not seen.unknown then return not decisive end
end

-- __CUDACC__ and __CUDA_ARCH__ usually mean any GPU's compiler, but NVIDIA's alone before a branch for HIP.
---@param tokens port.Tokens
local function mark_branches(tokens)
   local text, nvidia, open, dead = tokens.text, tokens.nvidia, {}, false
   for i = 1, tokens.count do
      local word, chain = tokens.directive[i] == i and text[i + 1], open[#open]
      if word == "if" or word == "ifdef" or word == "ifndef" then
         chain = { outer = dead }
         open[#open + 1] = chain
      elseif word == "endif" and chain then
         dead, open[#open], chain = chain.outer, nil, nil
      elseif word ~= "elif" and word ~= "else" then
         chain = nil
      end
      if chain then
         local holds = condition(tokens, i)
         for j = word == "elif" and holds and chain.cuda or i, i - 1 do nvidia[j] = true end
         dead = chain.outer or chain.taken or holds == false
         chain.taken = chain.taken or holds
         chain.cuda = table.concat(text, " ", i + 2, math.min(i + 4, tokens.count + 1)):find("__CUDA") and i
      end
      nvidia[i] = dead
   end
end

---@param source string
---@return port.Tokens
local function split(source)
   local text, kinds, starts, lines, directives = { [0] = "" }, {}, {}, {}, {}
   local at, count, line, fresh = source:match("^\239\187\191()") or 1, 0, 1, true
   local directive = false ---@type integer|false
   local break_at = source:find("\n", 1, true) or math.huge
   while true do
      at = source:find("[^ \t\r\f\v]", at)
      if not at then break end
      local byte, kind, last = source:byte(at), nil, at
      if byte == NEWLINE then
         fresh, directive = true, false
      elseif byte == BACKSLASH then
         last = (source:match("^\\[ \t\r]*\n()", at) or at + 1) - 1
      elseif directive == count - 1 and INCLUDES[text[count]] and source:find('^[<"][^\n>"]*[>"]', at) then
         kind, last = "header", source:find('[>"]', at + 1) or at
      else
         kind, last = scan(source, at)
      end
      if kind then
         while break_at < at do line, break_at = line + 1, source:find("\n", break_at + 1, true) or math.huge end
         count = count + 1
         text[count] = source:sub(at, last)
         if fresh then fresh, directive = false, text[count] == "#" and count end
         kinds[count], starts[count], lines[count], directives[count] = kind, at, line, directive
      end
      at = last + 1
   end
   text[count + 1] = ""
   local tokens = { count = count, text = text, kind = kinds, start = starts, line = lines, directive = directives }
   tokens.nvidia = {}
   mark_branches(tokens)
   return tokens
end

return { split = split, set = set }
