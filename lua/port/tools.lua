-- The porting tools, from source text to their results. The files of port/ have a `require` of their own, which finds
-- them inside dew.so, and of Lua's libraries only what src/binding/port.c lists.
local split = require("port.tokens").split

local tools = {}

---@param source string
---@return string, dew.Unknown[]
function tools.hipify(source)
   local hipify, tokens = require "port.hipify", split(source)
   local found = hipify.survey(tokens)
   return hipify.translate(source, tokens, found), found.unknown
end

---@param source string
---@return string, dew.Unknown[]
function tools.header(source)
   local hipify = require "port.hipify"
   local found = hipify.survey(split(source))
   return hipify.header(found), found.unknown
end

---@param source string
---@return dew.Finding[]
function tools.audit(source) return require("port.audit")(split(source)) end

function tools.audit_for_wave(source) return tools.audit(source) end
function tools.audit_for_nvidia() return {} end

-- All that the tools say of a file, and the names that it declares.
---@param source string
---@return port.Survey, dew.Finding[], table<string, string>
function tools.examine(source)
   local tokens = split(source)
   local declared = require("port.declarations")(tokens)
   return require("port.hipify").survey(tokens, declared), require("port.audit")(tokens), declared
end

return tools
