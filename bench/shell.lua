-- Files and commands, for both benchmarks.
local shell = {}

---The folder that holds the benchmarks.
shell.here = debug.getinfo(1, "S").source:match("^@(.*)/")

---Starts a tool without the sanitizer that a sanitized dew has to have preloaded.
shell.tool = "env -u LD_PRELOAD "

---@param word string
function shell.quote(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

---A file of the benchmarks, as a word of a command.
---@param name string
function shell.source(name) return shell.quote(shell.here .. "/" .. name) end

---@param command string
---@return string? output, string? failure
function shell.run(command)
   local pipe = assert(io.popen(command .. " 2>&1"))
   local output = pipe:read("a"):gsub("%s+$", "")
   if pipe:close() then return output end
   return nil, output:match("[^\n]*[Ee]rror[^\n]*") or output:match("[^\n]+$") or "it failed without a word"
end

---@param path string
---@return string
function shell.read(path)
   local file <close> = assert(io.open(path, "rb"))
   return file:read("a")
end

---@param path string
---@param contents string
function shell.write(path, contents)
   local file = assert(io.open(path, "wb"))
   assert(file:write(contents))
   assert(file:close())
end

---The file of the first library in this process whose name starts with the pattern.
---@param pattern string
---@return string?
function shell.loaded(pattern) return shell.read("/proc/self/maps"):match(" (/[^\n]*/" .. pattern .. "[^/\n]*)\n") end

---A temporary folder, which closing the value removes.
---@return {path: string}
function shell.scratch()
   local path = assert(shell.run(shell.tool .. "mktemp -d"))
   return setmetatable({ path = path }, {
      __close = function() shell.run(shell.tool .. "rm -r " .. shell.quote(path)) end,
   })
end

return shell
