-- A file under a host's cap on memory, and under its hook.
local host = require "spec.host"

local hosted = {}

---Loads a file in a new Lua state, and checks that all its memory comes back.
---@param path string
---@param bytes integer  the cap
---@return string  "loaded", or the message
function hosted.load(path, bytes)
   return host.run(([[
      local path, bytes = %q, %d
      local dew = require "spec.embed".open { memory = bytes }
      dew.use("cpu")
      local loaded, message = dew.load(path)
      local outcome = loaded and "loaded" or message
      loaded = nil
      assert(#dew.zeros(bytes - 4096, "u8") > 0)
      return outcome]]):format(path, bytes))
end

---Whether a hook's error stops a call in C, before its end. Only there does the hook find that it cannot use dew.
---@param call function
---@param ... any
---@return boolean
function hosted.is_stopped(call, ...)
   local script = coroutine.create(call)
   local function stop_once()
      local is_in_lua, refusal = pcall(require "dew".var, "x")
      if is_in_lua then return end
      debug.sethook() -- or the time spent in cleaning up could raise a second error, in place of this one
      error(refusal, 0)
   end
   debug.sethook(script, stop_once, "", 10000)
   local finished, message = coroutine.resume(script, ...)
   return not finished and tostring(message):find("while it interrupts") ~= nil
end

return hosted
