-- The arrays of a program, for dew, C and ISPC. All use dew's, and so have the same alignment and huge pages.
local dew = require "dew"

dew.use("cpu")

---@class ProgramRequest: Request what `load` is told of a program; judge.py gives the last three
---@field family "programs"|"library"|"gradients"
---@field program string its name
---@field n string the length from which a compiled program works out its shapes
---@field arrays string how many inputs the folder holds
---@field shape string the output's, such as "2048x2048"

---Gives the parts of a loaded program that all share, and then its inputs and its output.
---@param job ProgramRequest
---@return Loaded, table[] inputs, table out
return function(job)
   local inputs, shape = {}, {}
   for index = 1, tonumber(job.arrays) do inputs[index] = assert(dew.load(("%s/%d.npy"):format(job.folder, index))) end
   for length in job.shape:gmatch("%d+") do table.insert(shape, tonumber(length)) end
   local out = dew.zeros(shape, job.type)

   local loaded = { forms = {} }
   function loaded.spoil() out:fill(job.type:find("^f") and 0 / 0 or -1) end
   function loaded.free()
      out:free()
      for _, input in ipairs(inputs) do input:free() end
   end
   return loaded, inputs, out
end
