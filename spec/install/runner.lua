-- Runs one spec file with as much of busted as the specs use, since Debian's busted does not load on Lua 5.5.
-- What is tagged #compilers tests no part of the binding, and is left out.
local busted = { assert = require "luassert" }
local passed, failed, skipped = 0, 0, 0
local PENDING = {}

---@alias spec.Group { title: string, before: function[], after: function[], last: function[] }
---@type spec.Group[], function[], function[]
local groups, cleanups, listeners = { { title = arg[1], before = {}, after = {}, last = {} } }, {}, {}

---@param action function
---@return boolean succeeded
---@return any reason
local function attempt(action)
   return xpcall(action, function(reason) return reason == PENDING and reason or debug.traceback(tostring(reason)) end)
end

function busted.setup(action) action() end
function busted.teardown(action) table.insert(groups[#groups].last, action) end
busted.lazy_setup, busted.lazy_teardown = busted.setup, busted.teardown
function busted.before_each(action) table.insert(groups[#groups].before, action) end
function busted.after_each(action) table.insert(groups[#groups].after, action) end
function busted.finally(action) table.insert(cleanups, 1, action) end
function busted.pending() error(PENDING) end
-- The specs listen only for a test's start.
function busted.subscribe(_, listener) table.insert(listeners, listener) end

function busted.describe(title, body)
   if title:find("#compilers") then return end
   table.insert(groups, { title = groups[#groups].title .. " " .. title, before = {}, after = {}, last = {} })
   body()
   for _, action in ipairs(table.remove(groups).last) do action() end
end

function busted.it(title, body)
   if title:find("#compilers") then return end
   cleanups = {}
   for _, listener in ipairs(listeners) do listener { env = busted } end
   local succeeded, reason = attempt(function()
      for _, group in ipairs(groups) do
         for _, action in ipairs(group.after) do busted.finally(action) end
         for _, action in ipairs(group.before) do action() end
      end
      body()
   end)
   for _, action in ipairs(cleanups) do action() end
   if succeeded then
      passed = passed + 1
   elseif reason == PENDING then
      skipped = skipped + 1
   else
      failed = failed + 1
      print(("%s %s\n%s"):format(groups[#groups].title, title, reason))
   end
end

package.loaded.busted = busted
assert(loadfile(arg[1], "t", setmetatable({}, { __index = function(_, name) return busted[name] or _G[name] end })))()
print(("%s on %s: %d passed, %d failed, %d skipped"):format(arg[1], _VERSION, passed, failed, skipped))
os.exit(failed == 0 and passed + skipped > 0, true)
