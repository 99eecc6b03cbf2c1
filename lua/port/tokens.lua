-- The tokens of C++, as src/base/cxx.c reads them. Comments and white space are dropped, and each token keeps its
-- place, so that text can be changed around them.
local mark_branches = require "port.branches"

-- From src/binding/port.c. It gives the lists text, kind, start, line and directive.
---@type fun(source: string): string[], port.Kind[], integer[], integer[], (integer|false)[]
local scan = require "port.scan"

---@alias port.Kind "name"|"number"|"string"|"header"|"symbol"

-- Lists with an entry for each token.
---@class port.Tokens
---@field source string
---@field count integer
---@field text string[]  with "" just before the first and just after the last
---@field kind port.Kind[]
---@field start integer[]  its first byte
---@field line integer[]
---@field directive (integer|false)[]  in a preprocessor line, the number of the token # that begins it
---@field nvidia boolean[]  it is in a branch that the file keeps from HIP, or from every compiler
---@field skipped boolean[]  that, or in one that HIP happens to skip, as it does `#if __CUDA_ARCH__ >= 800`
---@field macros port.Macros  of this file

-- For each macro that is defined, whether any definition is in a branch that is not skipped.
---@alias port.Macros table<string, boolean>

---@param source string
---@param macros? port.Macros  of the other files of its project
---@return port.Tokens
return function(source, macros)
   local text, kinds, starts, lines, directives = scan(source)
   local count = #text
   text[0], text[count + 1] = "", ""
   local tokens = { source = source, count = count, text = text, kind = kinds, start = starts, line = lines }
   tokens.directive = directives
   mark_branches(tokens, macros or {})
   return tokens
end
