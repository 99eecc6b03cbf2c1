-- Other processes and scratch folders, for specs of what outlives a process or is settled once in each.
local process = {}

function process.quote(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

-- Starts a shell command, and gives a function that waits for it and gives its output and whether it succeeded.
-- A sanitizer that is preloaded here would report the leaks of the system's own programs.
function process.start(command)
   local pipe = assert(io.popen("exec env -u LD_PRELOAD sh -c " .. process.quote(command) .. " 2>&1"))
   return function()
      local output = pipe:read("a"):gsub("\n$", "")
      return output, pipe:close() == true
   end
end

local function succeeding(wait)
   return function()
      local output, succeeded = wait()
      assert(succeeded, "the process failed: " .. output)
      return output
   end
end

-- Runs a command in which each %s stands for a quoted argument, and gives its output.
function process.shell(command, ...)
   local words = { ... }
   for i, word in ipairs(words) do words[i] = process.quote(word) end
   return succeeding(process.start(command:format(table.unpack(words))))()
end

-- Starts Lua on `code`, with `dew` loaded. In `environment`, false removes a variable.
function process.start_lua(code, environment)
   local removed, set = {}, {}
   for name, value in pairs(environment or {}) do
      table.insert(value and set or removed, value and name .. "=" .. process.quote(value) or "-u " .. name)
   end
   return succeeding(process.start(("exec env %s %s lua5.4 -e %s"):format(
      table.concat(removed, " "), table.concat(set, " "), process.quote('local dew = require "dew" ' .. code))))
end

function process.lua(code, environment) return process.start_lua(code, environment)() end

function process.make_folder() return process.shell("mktemp -d") end
function process.remove_folder(folder) process.shell("chmod -R u+w %s && rm -r %s", folder, folder) end

-- What goes before a program that was built with dew, if that was for another processor.
process.emulator = os.getenv("DEW_SPEC_EMULATOR") or ""

-- The simulator's library, which can also stand in for a vendor's.
process.simulator = package.searchpath("dew", package.cpath):gsub("dew%.so$", "libdew-sim.so")

return process
