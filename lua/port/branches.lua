-- Finds the branches of #if that HIP on AMD never compiles. A condition comes to a number, or to nil where the text
-- alone does not say.
local set = require("port.rules").set

local AMD = set "__HIP{- CC CC_RTC _PLATFORM_AMD _PLATFORM_HCC}__"
local NVIDIA = set "__NVCC__ __HIP_PLATFORM_{NVIDIA NVCC}__"
local VERSIONS = set "__CUDA_ARCH__ __CUDACC_VER_{MAJOR MINOR}__ CUDA_VERSION CUDART_VERSION"
local OPENERS, MOST_NESTING = set "if ifdef ifndef", 50

local PRECEDENCES = { ["||"] = 1, ["&&"] = 2, ["=="] = 3, ["!="] = 3, ["<"] = 4, ["<="] = 4, [">"] = 4, [">="] = 4 }
local OTHER_OPERATORS = 5

---@class port.Condition
---@field tokens port.Tokens
---@field at integer
---@field hash integer
---@field absent table<string, boolean>  the macros that HIP lacks

---@param condition port.Condition
---@return string  "" past its end
local function peek(condition)
   return condition.tokens.directive[condition.at] == condition.hash and condition.tokens.text[condition.at] or ""
end

---@param condition port.Condition
---@return string
local function take(condition)
   local word = peek(condition)
   condition.at = condition.at + (word == "" and 0 or 1)
   return word
end

---@param condition port.Condition
---@param name string
---@return integer?
local function value_of(condition, name)
   if AMD[name] or name:find("USE_HIP$") or name:find("USE_ROCM$") then return 1 end
   return condition.absent[name] and 0 or math.tointeger(tonumber(name:match("^(%d+)[uUlL]*$") or ""))
end

-- Where __CUDA_ARCH__ is only tested for being defined, it becomes a macro that HIP has.
---@param condition port.Condition
---@return integer?
local function read_defined(condition)
   local name = take(condition)
   if name == "(" then
      name = take(condition)
      take(condition)
   end
   return name ~= "__CUDA_ARCH__" and value_of(condition, name) or nil
end

---@param operator string
---@param a integer?
---@param b integer?
---@return integer?
local function combine(operator, a, b)
   if operator == "&&" and (a == 0 or b == 0) then return 0 end
   if operator == "||" and ((a or 0) ~= 0 or (b or 0) ~= 0) then return 1 end
   -- Whatever a version is compared with is more than zero.
   if a == 0 and not b and (operator == ">=" or operator == ">") then return 0 end
   if not a or not b or not PRECEDENCES[operator] then return nil end
   local holds = { ["&&"] = true, ["=="] = a == b, ["!="] = a ~= b, ["<"] = a < b, ["<="] = a <= b, [">"] = a > b,
      [">="] = a >= b }
   return holds[operator] and 1 or 0
end

local read_expression

-- operand = "!" operand | "(" expression ")" | "defined" name | name ["(" ... ")"] | number
---@param condition port.Condition
---@param depth integer
---@return integer?
local function read_operand(condition, depth)
   local word = take(condition)
   if depth > MOST_NESTING then return nil end
   if word == "defined" then return read_defined(condition) end
   if word == "!" then return combine("==", read_operand(condition, depth + 1), 0) end
   if word ~= "(" and peek(condition) ~= "(" then return value_of(condition, word) end
   if word ~= "(" then take(condition) end
   local value = read_expression(condition, 1, depth + 1)
   take(condition)
   return word == "(" and value or nil
end

---@param condition port.Condition
---@param least integer  of the precedences of the operators that it may take
---@param depth integer
---@return integer?
function read_expression(condition, least, depth)
   local value = read_operand(condition, depth)
   while peek(condition) ~= "" and peek(condition) ~= ")" do
      local precedence = PRECEDENCES[peek(condition)] or OTHER_OPERATORS
      if precedence < least then break end
      value = combine(take(condition), value, read_expression(condition, precedence + 1, depth))
   end
   return value
end

---@param tokens port.Tokens
---@param hash integer
---@param absent table<string, boolean>
---@return boolean?
local function decide(tokens, hash, absent)
   local word, condition = tokens.text[hash + 1], { tokens = tokens, at = hash + 2, hash = hash, absent = absent }
   if word == "else" then return true end
   local value
   if word == "ifdef" or word == "ifndef" then
      value = read_defined(condition)
   else
      value = read_expression(condition, 1, 0)
   end
   return value and (value ~= 0) ~= (word == "ifndef")
end

-- A macro is absent if all its definitions so far are in branches that are skipped.
---@param absent table<string, boolean>
---@param macros port.Macros
---@param name string
---@param is_skipped boolean
local function note_definition(absent, macros, name, is_skipped)
   macros[name] = macros[name] or not is_skipped
   absent[name] = not macros[name]
end

-- __CUDACC__ and __CUDA_ARCH__ usually mean any GPU's compiler, but NVIDIA's alone before a branch for HIP.
---@param tokens port.Tokens
---@param absent table<string, boolean>
---@param macros? port.Macros  to follow the file's definitions in
---@return boolean[]
local function find_skipped(tokens, absent, macros)
   local text, skipped, open, is_skipped = tokens.text, {}, {}, false
   local late, late_end = {}, 0 -- the last token of each branch that only the next has shown to be NVIDIA's
   for i = 1, tokens.count do
      local word, chain = tokens.directive[i] == i and text[i + 1], open[#open]
      if word == "define" and macros then note_definition(absent, macros, text[i + 2], is_skipped) end
      if OPENERS[word] then
         chain = { outer = is_skipped }
         open[#open + 1] = chain
      elseif word == "endif" and chain then
         is_skipped, open[#open], chain = chain.outer, nil, nil
      elseif word ~= "elif" and word ~= "else" then
         chain = nil
      end
      if chain then
         local holds = decide(tokens, i, absent)
         if word == "elif" and holds and chain.cuda then late[chain.cuda] = i - 1 end
         is_skipped = chain.outer or chain.taken or holds == false
         chain.taken = chain.taken or holds
         chain.cuda = table.concat(text, " ", i + 2, math.min(i + 4, tokens.count + 1)):find("__CUDA") and i
      end
      skipped[i] = is_skipped
   end
   for i = 1, tokens.count do
      late_end = math.max(late_end, late[i] or 0)
      skipped[i] = skipped[i] or i <= late_end
   end
   return skipped
end

---@param tokens table  which it gives the rest of a port.Tokens
---@param project_macros port.Macros
return function(tokens, project_macros)
   local absent = {}
   for name in pairs(NVIDIA) do absent[name] = true end
   tokens.nvidia = find_skipped(tokens, absent)
   for name in pairs(VERSIONS) do absent[name] = true end
   for i = 1, tokens.count do
      if project_macros[tokens.text[i]] == false then absent[tokens.text[i]] = true end
   end
   tokens.macros = {}
   tokens.skipped = find_skipped(tokens, absent, tokens.macros)
end
