-- The main job, for an installed dew: maps and reduces on the CPU and the simulator, and saves an array.
local dew, file = require "dew"

for _, device in ipairs { "cpu", "sim-hip64", "sim-cuda" } do
   local x = dew.linspace(0, 1, 1e5, { device = device })
   local mean = dew.map("k * sin(x)^2", { x = x, k = 2 }):mean()
   assert(math.abs(mean - (1 - math.sin(2) / 2)) < 1e-4, device)
end
assert(dew.save("job.npy", dew.range(1, 4, "f32")))
print("from " .. file)
