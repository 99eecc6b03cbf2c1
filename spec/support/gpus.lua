-- Prints the names of the real GPUs, or why there are none.
local devices, absent = require("dew").devices()
local names = {}
for _, device in ipairs(devices) do
   if device.backend ~= "cpu" then names[#names + 1] = device.name end
end
if #names == 0 then
   for backend, reason in pairs(absent) do io.stderr:write(backend, ": ", reason, "\n") end
   os.exit(1)
end
print(table.concat(names, " "))
