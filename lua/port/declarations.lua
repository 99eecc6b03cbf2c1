-- Finds the names that a C++ file declares, from the look of its tokens alone.
local set = require("port.rules").set

-- These may stand in a declaration, but are no type.
local QUALIFIERS = set [[const volatile static extern inline constexpr typename typedef register mutable friend virtual
   thread_local __restrict__ __restrict __device__ __host__ __global__ __shared__ __constant__ __managed__
   __forceinline__ __inline__ template]]
local TAGS = set "struct class union enum namespace"
local EXPRESSIONS = set "return case goto new delete throw sizeof alignof co_return and or not"
local RESTARTS = set "else do try"
local FOLLOWERS, AFTER_TAGS = set "= ; , ) ( [ :", set ": ; final"
FOLLOWERS["{"], AFTER_TAGS["{"] = true, true
local IN_TYPES, CLOSERS = set "* & && :: ~ ...", { [")"] = "(", ["]"] = "[", ["}"] = "{" }
local PARAMETERS = set "for catch ]"

-- What stands within a pair of brackets, or in a macro's body.
---@class port.Level
---@field opener string
---@field holds "statements"|"parameters"|"enumerators"|"expressions"
---@field macro? boolean  they are a macro's parameters
---@field typed? boolean|"twice"  the statement or the parameter has begun with what may be a type
---@field computing? boolean  it is past where a name can be declared
---@field declaring? boolean  it has declared a name, and may declare another after a comma
---@field enum? boolean
---@field doubtful? string[]  names after * or &, which are operands if these turn out to be a constructor's arguments
---@field angles? integer  how many < are open in its type

---@param level port.Level
local function restart(level)
   level.typed, level.computing, level.declaring, level.enum, level.angles = nil, nil, nil, nil, nil
end

---@param level port.Level
---@param before string
---@param word string
---@param after string
---@return "variable"|"other"|nil
local function read_name(level, before, word, after)
   if level.holds == "enumerators" then return (before == "{" or before == ",") and "other" or nil end
   if level.holds == "expressions" or level.computing or level.angles or QUALIFIERS[word] then return nil end
   if TAGS[word] or word == "using" then
      level.enum = level.enum or word == "enum"
   elseif EXPRESSIONS[word] then
      level.computing = true
   elseif RESTARTS[word] then
      restart(level)
   elseif TAGS[before] and AFTER_TAGS[after] and (before ~= "namespace" or after == "{") or before == "using"
      and after == "=" then
      return "other"
   elseif level.typed and FOLLOWERS[after] and (before ~= "::" or level.typed == "twice") then
      level.declaring = true
      return after == "(" and "other" or "variable"
   elseif before ~= "::" then
      level.typed = level.typed and "twice" or true
   end
end

---@param level port.Level
---@param symbol string
local function read_symbol(level, symbol)
   if symbol == ";" or symbol == ":" and not level.computing and not level.enum then
      restart(level)
   elseif symbol == "<" and not level.computing then
      level.angles = (level.angles or 0) + 1
   elseif level.angles then
      local closed = symbol == ">" and 1 or symbol == ">>" and 2 or 0
      level.angles = level.angles > closed and level.angles - closed or nil
   elseif symbol == "," and level.holds == "parameters" then
      restart(level)
   elseif symbol == "," then
      level.computing = not level.declaring
   elseif not IN_TYPES[symbol] and symbol ~= ":" then
      level.computing = true
   end
end

-- A macro such as `#define cudaMalloc hipMalloc`, with which a project has ported itself.
---@param tokens port.Tokens
---@param i integer  of its name
---@return boolean
local function is_bridge(tokens, i)
   for j = i + 1, tokens.count do
      if tokens.directive[j] ~= tokens.directive[i] then break end
      if tokens.kind[j] == "name" and tokens.text[j]:find("^_*[hH][iI][pP]") then return true end
   end
   return false
end

---@alias port.Declared table<string, "variable"|"bridge"|"other">  the first includes parameters and members

---@param tokens port.Tokens
---@return port.Declared
return function(tokens)
   local text, kind, directive, declared = tokens.text, tokens.kind, tokens.directive, {}
   local code = { { opener = "", holds = "statements" } } ---@type port.Level[]
   local levels, last_declared = code, -1
   ---@param i integer
   ---@param what string
   local function declare(i, what)
      if not tokens.skipped[i] and (declared[text[i]] or "other") == "other" then declared[text[i]] = what end
   end
   for i = 1, tokens.count do
      local word, hash = text[i], directive[i]
      if hash == i then
         levels = { { opener = "", holds = text[i + 1] == "define" and "statements" or "expressions" } }
      elseif not hash then
         levels = code
      end
      local level = levels[#levels]
      if hash and i <= hash + 2 then
         if i == hash + 2 and text[i - 1] == "define" then declare(i, is_bridge(tokens, i) and "bridge" or "other") end
      elseif kind[i] == "name" then
         local pointer = text[i - 1] == "*" and text[i - 2] == "(" and text[i + 1] == ")" and text[i + 2] == "("
         local parameter = hash and #levels == 2 and level.macro
         local what = (pointer or parameter) and "other" or read_name(level, text[i - 1], word, text[i + 1])
         if what == "variable" and word:find("_t$") then what = "other" end
         if what == "variable" and level.holds == "parameters" and (text[i - 1] == "*" or text[i - 1] == "&") then
            what, level.doubtful = "other", level.doubtful or {}
            table.insert(level.doubtful, word)
         end
         if what then declare(i, what) end
         last_declared = what and i or last_declared
      elseif word == "(" or word == "[" or word == "{" then
         local holds = word == "{" and (level.enum and "enumerators" or "statements")
            or word == "(" and (last_declared == i - 1 or PARAMETERS[text[i - 1]]) and "parameters" or "expressions"
         local macro = hash and i == hash + 3 and text[i - 2] == "define"
            and tokens.start[i] == tokens.start[i - 1] + #text[i - 1]
         levels[#levels + 1] = { opener = word, holds = holds, macro = macro }
      elseif CLOSERS[word] then
         if level.opener == CLOSERS[word] then levels[#levels] = nil end
         for _, name in ipairs(text[i + 1] ~= ";" and level.doubtful or {}) do declared[name] = "variable" end
         level.doubtful = nil
         local outer = levels[#levels]
         if word == "}" and not outer.computing then
            restart(outer)
            outer.typed = kind[i + 1] == "name" and text[i + 2] == ";" or nil
         elseif word == ")" and not outer.declaring and not outer.computing then
            restart(outer)
         end
      elseif kind[i] == "symbol" then
         read_symbol(level, word)
      end
   end
   return declared
end
