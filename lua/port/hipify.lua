-- Translates CUDA source to HIP by replacing names and headers, and nothing else.
local declarations = require "port.declarations"
local names = require "port.names"
local set = require("port.tokens").set

local DEVICE_CODE = set "__global__ __device__ __shared__ __constant__ threadIdx blockIdx blockDim gridDim dim3"
local NAMESPACES = set "cuda cub cutlass nvcuda"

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

-- Finds what would change, and what is unknown.
---@param tokens port.Tokens
---@param declared? table<string, string>  in this file, if they have been found already
---@return port.Survey
local function survey(tokens, declared)
   local text, changes, unknown, listed, twins = tokens.text, {}, {}, {}, {}
   local wanted, included = nil, {}
   declared = declared or declarations(tokens)
   ---@param i integer
   ---@param name string
   local function list(i, name)
      local line = tokens.line[i]
      if listed[name] ~= line then unknown[#unknown + 1], listed[name] = { line = line, name = name }, line end
   end
   for i = 1, tokens.count do
      local word, kind, twin, header = text[i], not tokens.nvidia[i] and tokens.kind[i], nil, nil
      if kind == "header" then
         header = word:sub(2, -2)
         twin = names.headers[header] and word:sub(1, 1) .. names.headers[header] .. word:sub(-1)
         included[names.headers[header] or header] = true
         if not twin and names.looks_like_cuda_header(word) then list(i, header) end
      elseif kind == "name" and text[i - 1] ~= "." and text[i - 1] ~= "->" then
         if twins[word] == nil then twins[word] = names.twin(word) or names.looks_like_cuda(word) end
         local found = twins[word]
         if word == "__CUDA_ARCH__" and is_only_tested(tokens, i) then
            twin = "__HIP_DEVICE_COMPILE__"
         elseif found == true or not found and NAMESPACES[word] and text[i + 1] == "::" then
            if not declared[word] then list(i, word) end
         elseif found and (declared[word] ~= "variable" or stands_as_type(tokens, i)) then
            twin, header, wanted = found.name, found.header, wanted or not word:find("^__") and "api"
         elseif DEVICE_CODE[word] and not declared[word] then
            wanted = "all"
         end
      elseif kind == "symbol" and word == "<<" and text[i + 1] == "<" and text[i - 1] ~= "operator" then
         wanted = "all"
      end
      if twin then
         table.insert(changes, { token = i, line = tokens.line[i], name = word, twin = twin, header = header })
      end
   end
   local served = included[names.runtime] or wanted == "api" and included["hip/hip_runtime_api.h"]
   return { changes = changes, unknown = unknown, lacks_runtime = wanted and not served or false }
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
   for _, change in ipairs(found.changes) do
      local start = tokens.start[change.token]
      parts[#parts + 1] = source:sub(done + 1, start - 1)
      parts[#parts + 1], done = change.twin, start + #change.name - 1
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
      local change = found.changes[i] or { name = "<>", header = "cuda_runtime.h" }
      if change.header and not change.name:find("^__") then
         add(hip, ("#include <%s>\n"):format(names.headers[change.header]))
         add(cuda, ("#include <%s>\n"):format(change.header))
         if not change.name:find('^[<"]') then add(defines, ("#define %s %s\n"):format(change.name, change.twin)) end
      end
   end
   return ("// Include this in place of CUDA's headers, to build with either nvcc or hipcc.\n#pragma once\n\n"
      .. "#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)\n%s\n%s#else\n%s#endif\n")
      :format(table.concat(hip), table.concat(defines), table.concat(cuda))
end

return { survey = survey, translate = translate, header = header }
