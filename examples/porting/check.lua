-- Usage: check.lua FILE [DEVICE...]. Runs the kernel `sum` of a CUDA or HIP file, and compares it with dew's own sum.
local dew = require "dew"

local source = assert(io.open(arg[1] or error("a file is needed", 0))):read("a")
local values = dew.map("random(1)", nil, { shape = 100000, device = "cpu" })
local expected = dew.reduce("sum", "values", { values = values }, { out = dew.zeros(1, { device = "cpu" }) })

for _, device in ipairs(arg[2] and { table.unpack(arg, 2) } or { "sim-cuda", "sim-hip32", "sim-hip64" }) do
   local total = dew.zeros(1, { device = device })
   dew.module(source, { device = device }):launch("sum", { grid = 8, block = 256 }, values:to(device), total, #values)
   local agrees = dew.compare(total, expected, { rtol = 1e-5 })
   print(("%-9s %s: %.2f of the sum"):format(device, agrees and "right" or "WRONG", total[1] / expected[1]))
end
