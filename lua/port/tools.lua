-- The porting tools, from source text to their results. The files of port/ have a `require` of their own, which finds
-- them inside dew.so, and of Lua's libraries only what src/binding/port.c lists.
local declarations = require "port.declarations"
local split = require "port.tokens"

-- What all the files of a tree have between them.
---@class port.Project
---@field names port.Declared
---@field headers table<string, true>  their own names, without folders
---@field macros port.Macros

local tools = {}

---@return port.Project
function tools.new_project() return { names = {}, headers = {}, macros = {} } end

---@param project port.Project
---@param path string
---@param source string
function tools.add_to_project(project, path, source)
   local tokens = split(source)
   project.headers[path:match("[^/]*$")] = true
   for name, what in pairs(declarations(tokens)) do project.names[name] = what end
   for name, is_present in pairs(tokens.macros) do project.macros[name] = project.macros[name] or is_present end
end

---@param source string
---@param project? port.Project
---@return string, dew.Unknown[]
function tools.hipify(source, project)
   local hipify, tokens = require "port.hipify", split(source)
   local found = hipify.survey(tokens, declarations(tokens), project or tools.new_project())
   return hipify.translate(source, tokens, found), found.unknown
end

---@param source string
---@return string, dew.Unknown[]
function tools.header(source)
   local hipify, tokens = require "port.hipify", split(source)
   local found = hipify.survey(tokens, declarations(tokens), tools.new_project())
   return hipify.header(found), found.unknown
end

---@param source string
---@return dew.Finding[]
function tools.audit(source)
   local tokens = split(source)
   return require("port.audit").run(tokens, { "lanes", "libraries", "calls" }, declarations(tokens), {})
end

-- What dew.module warns of. It supplies much that hipcc lacks, and otherwise the compiler will say.
---@param source string
---@return dew.Finding[]
function tools.audit_for_wave(source)
   return require("port.audit").run(split(source), { "lanes", "libraries" }, {}, {})
end

---@param source string
---@return dew.Finding[]
function tools.audit_for_nvidia(source)
   if not source:find("volatile", 1, true) then return {} end
   return require("port.audit").run(split(source), { "lockstep" }, {}, {})
end

-- All that the tools say of a source file, but for what its comments silence.
---@param source string
---@param project port.Project
---@return port.Survey, dew.Finding[]
function tools.examine(source, project)
   local tokens = split(source, project.macros)
   local declared = declarations(tokens)
   local found = require("port.hipify").survey(tokens, declared, project)
   local silence = require "port.silence"
   found.unknown = silence.apply(found.unknown, silence.in_tokens(tokens))
   return found, require("port.audit").run(tokens, { "lanes", "libraries", "calls", "masked" }, declared, project.names)
end

return tools
