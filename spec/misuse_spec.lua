-- Wrong, missing, extra, freed and foreign arguments. spec/support/misuse.lua makes the calls, in a process of its own
-- with a small stack.
local dew = require "dew"
local process = require "spec.support.process"

describe("misuse", function()
   local scratch = require "spec.support.scratch"()

   it("of any function or method gives a result or an error", function()
      local first, last = (os.getenv("DEW_SPEC_SEEDS") or "1 50"):match("(%d+)%s+(%d+)")
      local output = process.shell('root=$PWD && cd %s && ulimit -Ss 512 && '
         .. 'lua5.4 "$root/spec/support/misuse.lua" %s %s </dev/null', scratch.folder, first, last)
      local calls = {}
      for name, results, errors in output:gmatch("(%S+)\t(%d+)\t(%d+)") do calls[name] = results + errors end
      local function covers(name) assert((calls[name] or 0) > 200, name .. " has been left out") end
      for name, value in pairs(dew) do
         if type(value) == "function" then covers(name) end
      end
      for name in ("fn.sin Array:sum Array:__add Expr:diff Kernel:into Module:launch Value:__index"):gmatch("%S+") do
         covers(name)
      end
   end)
end)
