-- peak.lua map|reduce COUNT THREADS: makes one checked call in a process that does nothing else. Prints the bytes of
-- its inputs and outputs, and how far resident memory rose at its highest from before dew was loaded.
local reference = require "bench.reference"
local shell = require "bench.shell"

local function resident(field) return shell.read("/proc/self/status"):match(field .. ":%s*(%d+) kB") * 1024 end

local before = resident("VmRSS")
local dew = require "dew"
dew.use("cpu")
dew.config { threads = tonumber(arg[3]) }

local count = tonumber(arg[2])
local inputs = { x = dew.full(count, 0.75), y = dew.full(count, 0.25) }
local text = "sin(x)*cos(y) + exp(x - y)*(x + y)" -- seven arrays' worth of temporaries, were it not fused
local expected = math.sin(0.75) * math.cos(0.25) + math.exp(0.5)
local result = arg[1] == "map" and dew.map(text, inputs) or dew.reduce("sum", text, inputs)
local peak = resident("VmHWM") - before

for _, got in ipairs(arg[1] == "map" and { result:min(), result:max() } or { result / count }) do
   if not reference.close(got, expected, "f32") then error(("error: got %.9g, not %.9g"):format(got, expected), 0) end
end
print(("%d %d"):format(count * 4 * (arg[1] == "map" and 3 or 2), peak))
