-- The arrays of a job, for dew and for the C peers. Both use dew's, and so have the same alignment and huge pages.
local dew = require "dew"
local reference = require "bench.reference"

dew.use("cpu")

---Gives all of a loaded job but its forms, and then its inputs and its output.
---@param job Request
---@return Loaded, table[] inputs, table out
return function(job)
   local inputs, out = {}, dew.zeros(job.results, job.type)
   local bytes = job.count * job.width * reference.types[job.type].size
   for index, pattern in ipairs(job.patterns) do
      local type = job.width == 1 and job.type or ("vec%d<%s>"):format(job.width, job.type)
      inputs[index] = dew.frombytes(pattern:rep(bytes // #pattern) .. pattern:sub(1, bytes % #pattern), type)
      collectgarbage()
   end
   return {
      forms = {},
      spoil = function() out:fill(0 / 0) end,
      result = function(total) return job.reduce and reference.types[job.type].format:pack(total) or out:bytes() end,
      free = function()
         out:free()
         for index = 1, #job.patterns do inputs[index]:free() end
      end,
   }, inputs, out
end
