-- Busted's plain output, closed by one line of totals that tools can read.
return function(options)
   local busted = require "busted"
   local handler = require "busted.outputHandlers.plainTerminal"(options)
   busted.subscribe({ "exit" }, function()
      print(("%d passed, %d failed, %d skipped"):format(
         handler.successesCount, handler.failuresCount + handler.errorsCount, handler.pendingsCount))
      return nil, true
   end)
   return handler
end
