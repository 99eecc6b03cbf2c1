-- Loads a program in the process of a contestant that Lua runs: dew, or one that compiles a library.
local arrays = require "bench.programs.arrays"
local system = require "bench.system"

local load = {}

---@param job ProgramRequest
---@return Loaded
function load.dew(job)
   local loaded, inputs, out = arrays(job)
   local convert

   function loaded.forms.plain()
      local run
      run, convert = require("bench." .. job.family .. ".in_dew")[job.program](out, table.unpack(inputs))
      return function() return { run() } end
   end

   function loaded.result(results)
      local parts = {}
      for index, result in ipairs(results) do
         local array = type(result) == "number" and out:fill(result) or result
         parts[index] = (convert and convert(array) or array):bytes()
      end
      return table.concat(parts)
   end
   return loaded
end

---@param job ProgramRequest
---@param forms table<string, any> the options of each
---@param build fun(options: any): string, string gives a library's path, and the name of the program in it
---@return Loaded
function load.compiled(job, forms, build)
   local loaded, inputs, out = arrays(job)
   local pointers = {}
   for index, input in ipairs(inputs) do pointers[index] = input:pointer() end

   for form, options in pairs(forms) do
      loaded.forms[form] = function()
         local library, symbol = build(options)
         return system.bind_program(library, symbol, tonumber(job.n), out:pointer(), table.unpack(pointers))
      end
   end

   function loaded.result(count) return out:reshape({ #out }):view(1, count):bytes() end
   return loaded
end

return load
