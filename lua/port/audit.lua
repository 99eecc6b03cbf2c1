-- Finds what renaming leaves wrong. This file has what the checks in audit/ share, and runs them.
local set = require("port.rules").set
local silence = require "port.silence"
local words = require "port.audit.words"

local NARROW = set "int unsigned signed uint uint32_t int32_t u32 i32"
local LONGEST_CALL = 200 -- in tokens; a bound on how far any check looks keeps the time linear

---@class port.Audit: port.Tokens
---@field declared port.Declared  in the file
---@field project_names port.Declared
---@field findings dew.Finding[]
---@field reported table<string, true>
---@field words table<string, string[]>
---@field numbers table<string, integer|false>  the values of the literals seen
---@field scopes port.Scope[]
---@field masked table<integer, true>  the calls whose masks have been reported
local Audit = {}
Audit.__index = Audit

---@param i integer
---@param kind string
---@param message string  what is wrong, a semicolon, and what to do
---@param ... string|integer
function Audit:report(i, kind, message, ...)
   local line = self.line[i]
   local key = kind .. line .. ((kind == "intrinsic" or kind == "signature") and self.text[i] or "")
   if self.skipped[i] or self.reported[key] then return end
   self.reported[key] = true
   table.insert(self.findings, { line = line, kind = kind, message = message:format(...) })
end

-- Whether the file or its project declares a name.
---@param name string
---@return boolean
function Audit:is_own(name) return self.declared[name] ~= nil or self.project_names[name] ~= nil end

-- Whether a token is a name with one of these words in it.
---@param i integer
---@param wanted table<string, true>
---@return boolean
function Audit:says(i, wanted)
   if self.kind[i] ~= "name" then return false end
   local name = self.text[i]
   self.words[name] = self.words[name] or words.of(name)
   for _, word in ipairs(self.words[name]) do
      if wanted[word] then return true end
   end
   return false
end

---@param first integer
---@param last integer
---@param wanted table<string, true>
---@return boolean
function Audit:mentions(first, last, wanted)
   for i = first, last do
      if self:says(i, wanted) then return true end
   end
   return false
end

-- The value of a whole number's token.
---@param i integer?
---@return integer?
function Audit:number(i)
   if not i or self.kind[i] ~= "number" then return nil end
   local text = self.text[i]
   if self.numbers[text] == nil then
      local digits = #text <= 80 and text:gsub("'", ""):match("^([0-9A-Fa-fxX]+)[uUlL]*$")
      self.numbers[text] = digits and math.tointeger(tonumber(digits)) or false
   end
   return self.numbers[text] or nil
end

local DEPTH_CHANGES = { ["("] = 1, ["["] = 1, ["{"] = 1, [")"] = -1, ["]"] = -1, ["}"] = -1 }

---@param word string
---@return integer
function Audit.depth_change(word) return DEPTH_CHANGES[word] or 0 end

-- The first and last token of each item of the list that opens at a token, and its end if that is near.
---@param open integer
---@param closer? string  unless it is a bracket
---@return integer[][]
---@return integer?
function Audit:items(open, closer)
   local list, depth, first = {}, 0, open + 1
   for i = first, math.min(self.count, open + LONGEST_CALL) do
      local word = self.text[i]
      local closes = depth == 0 and (word == closer or self.depth_change(word) < 0)
      if closes or depth == 0 and word == "," then
         list[#list + 1], first = { first, i - 1 }, i + 1
         if closes then return list, i end
      end
      depth = depth + self.depth_change(word)
   end
   return list
end

-- Of the call whose name is at a token.
---@param i integer
---@return integer[][]
---@return integer?
function Audit:arguments(i)
   if self.text[i + 1] ~= "(" then return {} end
   return self:items(i + 1)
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

-- Whether a token is the "<<" that begins a launch's "<<<".
---@param i integer
---@return boolean
function Audit:opens_launch(i)
   return self.text[i] == "<<" and self.text[i + 1] == "<" and self.text[i - 1] ~= "operator"
end

local audit = {}

---@param tokens port.Tokens
---@param checks string[]  the files of audit/ to run
---@param declared port.Declared
---@param project_names port.Declared
---@return dew.Finding[]
function audit.run(tokens, checks, declared, project_names)
   local state = { declared = declared, project_names = project_names, findings = {}, reported = {}, words = {},
      numbers = {} }
   state.masked = {}
   for key, list in pairs(tokens) do state[key] = list end
   setmetatable(state, Audit)
   state.scopes = require("port.audit.scopes")(state)
   for _, check in ipairs(checks) do require("port.audit." .. check)(state) end
   table.sort(state.findings, function(a, b)
      if a.line ~= b.line then return a.line < b.line end
      return a.kind .. a.message < b.kind .. b.message
   end)
   return silence.apply(state.findings, silence.in_tokens(tokens))
end

return audit
