-- Has the judge, in a process of its own, set a problem. It also checks each result against NumPy in f64: plain Lua
-- would take far longer over millions of elements than the timing does.
local report = require "bench.report"
local shell = require "bench.shell"

local LARGEST = 1 << 22

---@param run Run
---@param family "programs"|"library"|"gradients"
---@param name string
---@return Job? job, string? size
return function(run, family, name)
   report.progress("%s, %s", name, run.threads_text)
   local count = math.min(LARGEST, math.max(1000, table.unpack(run.options.sizes)))
   local fields, failure = run.judge:ask { "pose", family, name, count, run.folder }
   if not fields then return report.fail(("%s could not be set: %s"):format(name, failure)) end

   local request = { "load", "family=" .. family, "program=" .. name, "folder=" .. run.folder, "inputs=" }
   for field in fields:gmatch("%S+") do table.insert(request, field) end

   local function check(output, length)
      local path = run.folder .. "/result"
      local bytes = tonumber(length) > 0 and output:read(tonumber(length))
      shell.write(path, bytes or "")
      local verdict, trouble = run.judge:ask { "check", path }
      if verdict ~= "right" then return verdict or trouble end
   end

   local job = { workload = { name = name }, type = "f32", count = count, request = request, check = check }
   return job, (fields:match("size=(%S+)"):gsub("x", " x "))
end
