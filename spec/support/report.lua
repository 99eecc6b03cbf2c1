-- Prints each spec that does not pass as soon as it ends, so that a process which dies or is stopped has told what it
-- found. The last line has the totals, for tools to read. The file that DEW_SPEC_RUNNING names holds the running spec.
return function()
   local busted = require "busted"
   local handler = require "busted.outputHandlers.base"()

   local function show(kind, entry)
      local place = entry.element.trace or {}
      local message = entry.message
      if type(message) ~= "string" then message = require "pl.pretty".write(message) end
      print(("\n%s -> %s @ %s\n%s\n%s"):format(kind, place.short_src, place.currentline, entry.name, message))
      io.stdout:flush()
   end

   local shown = { Pending = 0, Failure = 0, Error = 0 }
   local function show_new()
      for kind, entries in pairs { Pending = handler.pendings, Failure = handler.failures, Error = handler.errors } do
         for i = shown[kind] + 1, #entries do show(kind, entries[i]) end
         shown[kind] = #entries
      end
      return nil, true
   end

   local function note_running(name)
      local path = os.getenv("DEW_SPEC_RUNNING")
      if path then assert(assert(io.open(path, "w")):write(name)):close() end
      return nil, true
   end

   busted.subscribe({ "test", "start" }, function(element)
      show_new()
      return note_running(handler.getFullName(element))
   end)
   busted.subscribe({ "exit" }, function()
      show_new()
      note_running("")
      local passed, failed = handler.successesCount, handler.failuresCount + handler.errorsCount
      print(("%d of %d specs passed in %.1f s"):format(passed, passed + failed + handler.pendingsCount,
         handler.getDuration()))
      print(("%d passed, %d failed, %d skipped"):format(passed, failed, handler.pendingsCount))
      return nil, true
   end)
   return handler
end
