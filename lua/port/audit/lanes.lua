-- Goes through a file's statements once, remembering what each name was last declared or set to be, and has the other
-- checks of a warp's size look at them.
--
-- There are two right ways to port such code, and a mixture is wrong. Code that goes by warpSize anywhere is told to do
-- so throughout. Other code is told to keep to 32, with each half of a wave as a warp, which changes no answer.
local ballots = require "port.audit.ballots"
local literals = require "port.audit.literals"
local set = require("port.rules").set
local shuffles = require "port.audit.shuffles"
local sizes = require "port.audit.sizes"
local words = require "port.audit.words"

local ENDS = { [";"] = true, ["{"] = true, ["}"] = true }
local AFTER_VALUES = { [";"] = true, [","] = true, ["{"] = true, ["}"] = true, [">"] = true }
local AFTER_DECLARED, LONGEST_VALUE = set "= ; , ) [", 40

---@class port.Audit
---@field scope port.Scope
---@field true_sizes table<string, true>  warpSize, and the names that are as good
---@field named table<string, port.Traits>  those of each function, with what it calls
---@field constants table<string, integer>  the token of a name's literal value
---@field values table<string, integer>  the first token of whatever value it has
---@field narrow table<string, boolean>  whether it was declared with 32 bits
---@field origin table<string, port.Origin>  what its value came from
---@field arrays table<string, integer[]>  the tokens of the lengths of one in shared memory

---@alias port.Origin "thread"|"lane"|"half"|"wave"|"ballot"  the third is a lane of 32, and the fourth of warpSize

---@param audit port.Audit
---@param i integer  of a name that is being set
---@param first integer  of the value
---@param last integer
---@return port.Origin?
local function find_origin(audit, i, first, last)
   local text, origin = audit.text, nil
   if text[first + 1] == ";" and audit:says(first, words.lane) then return audit.origin[text[first]] or "lane" end
   for j = first, math.min(last, first + LONGEST_VALUE) do
      if text[j] == "[" or text[j] == ";" or text[j] == "," then break end
      if text[j] == "threadIdx" then origin = "thread" end
      if sizes.takes_lane(audit, j) then return "wave" end
      local number = audit:number(audit.constants[text[j]] or j)
      if text[j - 1] == "%" and number == 32 or text[j - 1] == "&" and number == 31 then
         return (origin or audit:says(i, words.lane)) and "half" or nil
      end
   end
   return origin
end

-- Takes note of `NAME = value`, `NAME{value}` or `#define NAME value`.
---@param audit port.Audit
---@param i integer  of the name
---@param first integer  of the value
---@param last integer  of the statement
local function define(audit, i, first, last)
   local text, name, at = audit.text, audit.text[i], first
   while text[at] == "(" or text[at] == "~" or text[at] == "-" do at = at + 1 end
   local after = at + 1
   while text[after] == ")" do after = after + 1 end
   local value = (after > last or AFTER_VALUES[text[after]]) and audit:number(at) or nil
   audit.origin[name] = find_origin(audit, i, first, last)
   audit.constants[name], audit.values[name] = value and at or nil, first
   if audit:number(at) == 1 and text[at + 1] == "<<" and audit:number(at + 2) == 5 then value = 32 end
   if value then literals.check_constant(audit, i, at, value) end
end

---@param audit port.Audit
---@param i integer
---@param last integer
local function read_declaration(audit, i, last)
   local word, after = audit.text[i], audit.text[i + 1]
   if audit.text[i - 1] == "define" and audit.directive[i] == i - 2 then return define(audit, i, i + 1, last) end
   if word == "x" and after == "=" and audit.text[i - 1] == "." then audit.values[audit.text[i - 2]] = i + 2 end
   local is_initialised = after == "{" or after == "("
      and (audit.kind[i + 2] == "number" or audit.text[i - 1] == "dim3")
   if not is_initialised and not AFTER_DECLARED[after] then return end
   local narrow = audit:follows_narrow_type(i)
   if narrow ~= nil then
      audit.narrow[word] = narrow
      audit.constants[word], audit.values[word], audit.origin[word] = nil, nil, nil
   end
   if after == "=" then define(audit, i, i + 2, last) end
   if not is_initialised or narrow == nil then return end
   define(audit, i, i + 2, math.min(i + 4, audit.count))
   audit.values[word] = i + 1
   if audit.text[i - 1] == "dim3" then audit.constants[word] = nil end
end

---@class port.Statement
---@field first integer
---@field last integer
---@field about? table<string, boolean>  for literals.lua

---@param audit port.Audit
---@param statement port.Statement
local function check_statement(audit, statement)
   for i = statement.first, statement.last do
      if audit.kind[i] == "name" then
         shuffles.check_name(audit, i)
         ballots.check_name(audit, i, statement)
         sizes.check_name(audit, i, statement)
         read_declaration(audit, i, statement.last)
      elseif audit:opens_launch(i) then
         sizes.check_launch(audit, i)
      end
      if not ballots.check_shift(audit, i) then literals.check(audit, i, statement) end
   end
end

---@param audit port.Audit
return function(audit)
   audit.constants, audit.values, audit.narrow, audit.origin, audit.arrays = {}, {}, {}, {}, {}
   for _, scope in ipairs(audit.scopes) do
      local first = scope.first
      audit.scope = scope
      for i = scope.first, scope.last do
         if i == scope.last or ENDS[audit.text[i]] or audit.directive[i] ~= audit.directive[i + 1] then
            if not audit.skipped[first] then check_statement(audit, { first = first, last = i }) end
            first = i + 1
         end
      end
   end
end
