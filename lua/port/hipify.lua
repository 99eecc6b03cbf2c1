-- Translates CUDA source to HIP by replacing names and headers, and nothing else.
local names = require "port.names"
local set = require("port.rules").set
local spaces = require "port.spaces"

local DEVICE_CODE = set [[__{global device shared constant host forceinline}__ threadIdx blockIdx blockDim gridDim dim3
   {- make_}{char uchar short ushort int uint long ulong longlong ulonglong float double}{2 3 4}]]

---@class port.Change
---@field token integer
---@field line integer
---@field name string  or a header, with its brackets or quotes
---@field twin string
---@field header? string  of CUDA's, that it is or that gives it

---@class port.Survey
---@field changes port.Change[]
---@field unknown dew.Unknown[]
---@field lacks_runtime boolean

---@class port.Surveyor: port.Survey
---@field tokens port.Tokens
---@field declared port.Declared  in this file
---@field project port.Project
---@field listed table<string, integer>  the line at which each name was last unknown
---@field twins table<string, port.Twin|boolean>  of the names so far; true for one that only looks like CUDA's
---@field aliases table<string, port.Space>
---@field included table<string, true>
---@field wanted? "api"|"all"  of the runtime's header

---@param surveyor port.Surveyor
---@param i integer
---@param name string
local function list(surveyor, i, name)
   local tokens = surveyor.tokens
   local line, hash = tokens.line[i], tokens.directive[i]
   -- What makes HIP skip a branch is worth a look, and what is in the branch is not.
   local is_condition = hash and tokens.text[hash + 1]:find("if") and not tokens.skipped[hash - 1]
   if surveyor.listed[name] == line or (tokens.skipped[i] and not is_condition) then return end
   surveyor.listed[name] = line
   table.insert(surveyor.unknown, { line = line, name = name })
end

---@param surveyor port.Surveyor
---@param i integer
---@param twin string
---@param header string?
local function change(surveyor, i, twin, header)
   local tokens = surveyor.tokens
   if twin == tokens.text[i] then return end
   table.insert(surveyor.changes, { token = i, line = tokens.line[i], name = tokens.text[i], twin = twin,
      header = header })
end

---@param surveyor port.Surveyor
---@param i integer
local function read_header(surveyor, i)
   local written = surveyor.tokens.text[i]
   local path = written:sub(2, -2)
   local twin = names.header_twin(path)
   if not twin and surveyor.project.headers[path:match("[^/]*$")] then return end
   surveyor.included[twin or path] = surveyor.included[twin or path] or not surveyor.tokens.skipped[i] or nil
   if twin then
      change(surveyor, i, written:sub(1, 1) .. twin .. written:sub(-1), path)
   elseif names.looks_like_cuda_header(written) then
      list(surveyor, i, path)
   end
end

-- A variable may have the name of one of CUDA's types, as in `cudaArray *cudaArray`.
---@param tokens port.Tokens
---@param i integer
---@return boolean
local function stands_as_type(tokens, i)
   local after = i + 1
   while tokens.text[after] == "*" do after = after + 1 end
   return tokens.kind[after] == "name"
end

-- HIP has a macro for being in device code, but no such number as __CUDA_ARCH__.
---@param tokens port.Tokens
---@param i integer
---@return boolean
local function is_only_tested(tokens, i)
   local before = tokens.text[i - 1] == "(" and tokens.text[i - 2] or tokens.text[i - 1]
   return before == "defined" or before == "ifdef" or before == "ifndef"
end

-- Gives whether the name is one of NVIDIA's namespaces here, or stands for one.
---@param surveyor port.Surveyor
---@param i integer
---@return boolean
local function read_space(surveyor, i)
   local text, word = surveyor.tokens.text, surveyor.tokens.text[i]
   local space = surveyor.aliases[word] or not surveyor.declared[word] and spaces[word]
   local is_aliased = text[i - 1] == "=" and text[i - 3] == "namespace"
   if not space or not (text[i + 1] == "::" or is_aliased or text[i - 1] == "namespace" and text[i + 1] == ";") then
      return false
   end
   if word == "cuda" and text[i - 1] == "::" and text[i - 2] == "thrust" then
      change(surveyor, i, "hip")
   elseif not space.twin then
      if not surveyor.project.names[word] then list(surveyor, i, word) end
   else
      if is_aliased then surveyor.aliases[text[i - 2]] = space end
      if spaces[word] then change(surveyor, i, space.twin, word == "cub" and "cub/cub.cuh" or nil) end
      if text[i + 1] == "::" and not space.members[text[i + 2]] then list(surveyor, i, word .. "::" .. text[i + 2]) end
   end
   return true
end

---@param surveyor port.Surveyor
---@param i integer
local function read_name(surveyor, i)
   local tokens, word = surveyor.tokens, surveyor.tokens.text[i]
   local declared, in_project = surveyor.declared[word], surveyor.project.names[word]
   if surveyor.twins[word] == nil then surveyor.twins[word] = names.twin(word) or names.looks_like_cuda(word) end
   local twin = surveyor.twins[word]
   if word == "__CUDA_ARCH__" and is_only_tested(tokens, i) then
      change(surveyor, i, "__HIP_DEVICE_COMPILE__")
   elseif declared == "bridge" or read_space(surveyor, i) then
      return
   elseif tokens.text[i + 1] == "##" and (word:find("^cu") or word:find("^CU"))
      and names.looks_like_cuda(word .. "Xx") then
      list(surveyor, i, word .. "##")
   elseif twin == true then
      if not declared and not in_project then list(surveyor, i, word) end
   elseif twin and (declared ~= "variable" or stands_as_type(tokens, i)) then
      ---@cast twin port.Twin
      change(surveyor, i, twin.name, twin.header)
      if not is_only_tested(tokens, i) then surveyor.wanted = surveyor.wanted or "api" end
   elseif DEVICE_CODE[word] and not declared then
      surveyor.wanted = "all"
   end
end

-- A method with the name of one of CUDA's functions is renamed where it is declared, as a stub would be.
---@param surveyor port.Surveyor
---@param i integer
---@return boolean
local function is_own_method(surveyor, i)
   local word = surveyor.tokens.text[i]
   return surveyor.tokens.text[i + 1] == "(" and (surveyor.declared[word] or surveyor.project.names[word]) == "other"
end

-- Finds what would change, and what is unknown.
---@param tokens port.Tokens
---@param declared port.Declared
---@param project port.Project
---@return port.Survey
local function survey(tokens, declared, project)
   local surveyor = { tokens = tokens, declared = declared, project = project, lacks_runtime = false }
   surveyor.changes, surveyor.unknown, surveyor.listed = {}, {}, {}
   surveyor.twins, surveyor.aliases, surveyor.included = {}, {}, {}
   local text = tokens.text
   for i = 1, tokens.count do
      local kind = not tokens.nvidia[i] and tokens.kind[i]
      if kind == "header" then
         read_header(surveyor, i)
      elseif kind == "name" and (text[i - 1] ~= "." and text[i - 1] ~= "->" or is_own_method(surveyor, i)) then
         read_name(surveyor, i)
      elseif kind == "symbol" and text[i] == "<<" and text[i + 1] == "<" and text[i - 1] ~= "operator" then
         surveyor.wanted = "all"
      end
   end
   local included, wanted = surveyor.included, surveyor.wanted
   local is_served = included[names.runtime] or wanted == "api" and included["hip/hip_runtime_api.h"]
   return { changes = surveyor.changes, unknown = surveyor.unknown, lacks_runtime = wanted ~= nil and not is_served }
end

-- The runtime's header goes after the comments that open the file, if they end on a line of their own.
---@param source string
---@param tokens port.Tokens
---@return integer
local function include_position(source, tokens)
   local at, top = tokens.start[1], source:match("^\239\187\191()") or 1
   while at > top and source:find("^[ \t]", at - 1) do at = at - 1 end
   return source:sub(at - 1, at - 1) == "\n" and not source:sub(math.max(at - 3, 1), at):find("\\") and at or top
end

---@param source string
---@param tokens port.Tokens
---@param found port.Survey
---@return string
local function translate(source, tokens, found)
   local parts, done = {}, 0
   if found.lacks_runtime then
      done = include_position(source, tokens) - 1
      parts = { source:sub(1, done), "#include <", names.runtime, ">", source:match("^[^\r\n]*(\r\n)") or "\n" }
   end
   for _, item in ipairs(found.changes) do
      local start = tokens.start[item.token]
      parts[#parts + 1] = source:sub(done + 1, start - 1)
      parts[#parts + 1], done = item.twin, start + #item.name - 1
   end
   parts[#parts + 1] = source:sub(done + 1)
   return table.concat(parts)
end

-- A header to include in place of CUDA's own, with which the file builds for either vendor as it is.
---@param found port.Survey
---@return string
local function header(found)
   local hip, cuda, defines, seen = {}, {}, {}, {}
   ---@param lines string[]
   ---@param line string
   local function add(lines, line)
      if not seen[line] then lines[#lines + 1], seen[line] = line, true end
   end
   for i = 0, #found.changes do
      local item = found.changes[i] or { name = "<>", header = "cuda_runtime.h" }
      if item.header and not item.name:find("^_.*_$") and not item.name:find("_H_$") then
         add(hip, ("#include <%s>\n"):format(names.header_twin(item.header)))
         add(cuda, ("#include <%s>\n"):format(item.header))
         if not item.name:find('^[<"]') then add(defines, ("#define %s %s\n"):format(item.name, item.twin)) end
      end
   end
   return ("// Include this in place of CUDA's headers, to build with either nvcc or hipcc.\n#pragma once\n\n"
      .. "#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)\n%s\n%s#else\n%s#endif\n")
      :format(table.concat(hip), table.concat(defines), table.concat(cuda))
end

return { survey = survey, translate = translate, header = header }
