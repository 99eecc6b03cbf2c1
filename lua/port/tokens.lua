-- The tokens of C++, as src/base/cxx.c reads them, and which of them lie in branches that HIP never compiles.
-- Comments and white space are dropped, and each token keeps its place, so that text can be changed around them.

-- From src/binding/port.c. It gives the lists text, kind, start, line and directive.
---@type fun(source: string): string[], port.Kind[], integer[], integer[], (integer|false)[]
local scan = require "port.scan"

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
   local text, kinds, starts, lines, directives = scan(source)
   local count = #text
   text[0], text[count + 1] = "", ""
   local tokens = { count = count, text = text, kind = kinds, start = starts, line = lines, directive = directives }
   tokens.nvidia = {}
   mark_branches(tokens)
   return tokens
end

return { split = split, set = set }
