-- Answers dew.help from the text of definitions.lua and the table of built-ins. Like sugar.lua, it uses no standard
-- library.

---A row of the table of built-ins, or a defined function.
---@class dew.Row
---@field name? string
---@field symbol? string  of the operator that spells it
---@field parameters string  such as "vec3 v, a"
---@field last string  what follows the last parameter
---@field domain? string
---@field body? string
---@field alias? string

---@alias dew.Cut fun(text: string, separator: string): string, string?  what is before its first place, and after

---@type string?, string, dew.Row[], dew.Cut, fun(name: string, known: string[]): string?
local topic, definitions, rows, cut, suggest = ...

local WIDTH, LONGEST_BODY = 80, 60

---@param text string
---@param separator string
---@return fun(): string?
local function pieces(text, separator)
   ---@type string?
   local rest = text ~= "" and text or nil
   return function()
      local piece
      if rest then piece, rest = cut(rest, separator) end
      return piece
   end
end

---@return string? rest  nil if the text does not start so
local function after(prefix, text)
   local before, rest = cut(text, prefix)
   return before == "" and rest or nil
end

---@param text string
---@param name string  such as "dew.Op", which "dew.Options" does not mention
---@return boolean
local function mentions(text, name)
   for ending in pieces(" /\n/|/,/)/[", "/") do
      local _, found = cut(text .. " ", name .. ending)
      if found then return true end
   end
   return false
end

---A function, a method, a class or an alias.
---@class dew.Entry
---@field owner? string  of a function or a method: "dew", "Array"...
---@field name string
---@field text string

---@type dew.Entry[]
local entries = {}
---@type table<string, string>
local fields = {}

local function add(owner, name, text) entries[#entries + 1] = { owner = owner, name = name, text = text } end
local function separator(owner) return owner == "dew" and "." or ":" end

---A paragraph of definitions.lua declares a function, a class, or some aliases.
---@param paragraph string
local function read(paragraph)
   local about, details, class = "", "", nil
   for line in pieces(paragraph, "\n") do
      local tag, rest = cut(after("---@", line) or "", " ")
      local name, meaning = cut(rest or "", " ")
      local bare = after("dew.", name) or name
      local signature = after("function ", line)
      if tag == "alias" then
         add(nil, bare, name .. ": " .. meaning .. about)
      elseif tag == "class" then
         class = cut(bare, ":")
         details = fields[meaning] or ""
      elseif tag == "field" and after("fun(", meaning) then
         local call = after("fun(self: dew." .. class .. ", ", meaning) or after("fun(", meaning)
         add(class, name, class .. separator(class) .. name .. "(" .. call)
      elseif tag == "field" or tag == "param" then
         details = details .. "\n    " .. name .. ": " .. meaning
      elseif tag == "return" then
         details = details .. "\n    -> " .. rest
      elseif signature then
         local path = cut(signature, "(")
         local owner, own = cut(path, after("dew.", path) and "." or ":")
         add(owner, own, cut(signature, " end") .. about .. details)
      elseif tag == "" and after("---", line) then
         about = about .. "\n  " .. after("---", line)
      end
   end
   if class and class ~= "dew" then
      fields["dew." .. class] = details
      add(nil, class, "dew." .. class .. about .. details)
   end
end

for paragraph in pieces(definitions, "\n\n") do read(paragraph) end

---@param title string
---@param names string[]
---@return string
local function listing(title, names)
   local text, line, seen = title, " ", {}
   for i = 1, #names do
      if #line + 1 + #names[i] > WIDTH then text, line = text .. "\n" .. line, " " end
      line, seen[names[i]] = seen[names[i]] and line or line .. " " .. names[i], true
   end
   return text .. "\n" .. line
end

---@param owner string?  nil for all
---@return string[]
local function names_of(owner)
   local names = {}
   for i = 1, #entries do names[#names + 1] = (not owner or entries[i].owner == owner) and entries[i].name or nil end
   for i = 1, (owner or "fn") == "fn" and #rows or 0 do names[#names + 1] = rows[i].name end
   return names
end

local KINDS = { vec = "vecN", mat = "matN", number = "complex or real" }

---@param row dew.Row
---@return string
local function describe(row)
   if row.alias then return row.name .. " is " .. row.alias end
   local parameters, notes = nil, row.domain and row.domain ~= "floats" and "of " .. row.domain
   for parameter in pieces(row.parameters, ", ") do
      local kind, name = cut(parameter, " ")
      if kind == "each" then notes = "of " .. row.domain .. ", or of vectors by component" end
      parameters = (parameters and parameters .. ", " or "") .. (name or kind)
         .. (name and kind ~= "each" and ": " .. (KINDS[kind] or kind) or "")
   end
   return (row.name or ("operator " .. row.symbol .. " ")) .. "(" .. (parameters or "") .. row.last .. ")"
      .. (row.body and #row.body <= LONGEST_BODY and " = " .. row.body or "") .. (notes and "   -- " .. notes or "")
end

-- What a signature does not show.
local C_SIGN = "\nThe remainder has the sign of a, as in C. For Lua's, use mod."
local REMARKS = { ["%"] = C_SIGN, fmod = C_SIGN, mod = "\nThe remainder has the sign of b, as in Lua." }

---@param name string
---@return string? signatures
local function of_language(name)
   local text
   for i = 1, #rows do
      local row = rows[i]
      if row.name == name or row.symbol == name then
         text = (text and text .. "\n" or "") .. describe(row) .. (row.alias and "\n" .. of_language(row.alias) or "")
      end
   end
   return text and text .. (REMARKS[name] or "")
end

local LANGUAGE = "The language's functions, in text and in dew.fn:"
if topic == "fn" or topic == "dew.fn" then return listing(LANGUAGE, names_of("fn")) end
if not topic or topic == "dew" then
   return listing("dew's functions:", names_of("dew")) .. listing("\nAn array's methods:", names_of("Array"))
      .. listing("\nA kernel's:", names_of("Kernel")) .. listing("\nAn Expr's:", names_of("Expr"))
      .. listing("\nA module's:", names_of("Module"))
      .. listing("\n" .. LANGUAGE, names_of("fn")) .. '\nAsk about any one, as in dew.help "map".'
end

local SYNTAX = [[
let a = x; result
let (a, b) = (x, y); result
if c then a else b
for i = first, last with s = start, t = start while c do (next_s, next_t)
   Each is an expression. A loop gives its last states, and may leave out its `while`.]]
local KEYWORDS = { let = true, ["if"] = true, ["for"] = true, ["while"] = true }
if KEYWORDS[topic] then return SYNTAX end

local OWNERS = { Array = "Array", Kernel = "Kernel", Expr = "Expr", Module = "Module",
   a = "Array", k = "Kernel", e = "Expr", m = "Module" }
local in_fn = after("fn.", topic) or after("dew.fn.", topic)
local object, method = cut(topic, ":")
local name, owner = in_fn or method or after("dew.", topic) or topic, method and OWNERS[object]
if after("dew.", topic) and not in_fn and not method then owner = "dew" end

local text = ""
local function include(part) text = part and text .. (text ~= "" and "\n\n" or "") .. part or text end
for i = in_fn and 0 or #entries, 1, -1 do -- so that a function comes before a method
   local entry = entries[i]
   if entry.name == name and (entry.owner or "dew") == (owner or entry.owner or "dew") then
      local methods = not entry.owner and names_of(name) or {}
      include(entry.text .. (methods[1] and listing("\nIts methods:", methods) or ""))
   end
end
-- Then the options and other types that those mention, but not the objects, which have help of their own.
local own = text
for i = 1, #entries do
   local entry = entries[i]
   if not entry.owner and entry.name ~= name and not OWNERS[entry.name] and entry.name ~= "Value"
      and entry.name ~= "Device" and mentions(own, "dew." .. entry.name) then
      include(entry.text)
   end
end
if not method and (not owner or text == "") then include(of_language(name)) end
if text ~= "" then return text end

local guess = suggest(name, names_of(nil))
return nil, "no help on '" .. topic .. "'" .. (guess and " (did you mean '" .. guess .. "'?)" or "")
