-- first.lua DEVICE: makes one checked call in a new process. Prints the seconds until its result, the kernels
-- compiled, and the run-time compiler that was loaded, or "none".
local shell = require "bench.shell"
local system = require "bench.system"

local start = system.now()
local dew = require "dew"
dew.device() -- a program that names no device has dew look for one, and that must load no compiler either
dew.use(arg[1])
local got = dew.map("a*x + 1", { x = dew.array { 1, 2, 3 }, a = 2.5 }):totable()
local seconds = system.now() - start

for i = 1, 3 do
   if got[i] ~= 2.5 * i + 1 then error(("error: element %d is %s, not %s"):format(i, got[i], 2.5 * i + 1), 0) end
end
local compiler = shell.loaded("libnvrtc%.") or shell.loaded("libhiprtc%.") or "none"
print(("%.9f %d %s"):format(seconds, dew.stats().compiles, compiler:match("[^/]*$")))
