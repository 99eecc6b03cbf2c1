-- What most specs need.
local assert = require "luassert"
local dew = require "dew"
local json = require "dkjson"

local common = {}

-- The CPU, the three simulated devices and each real GPU, unless DEW_SPEC_DEVICES names others.
common.devices = {}
for name in (os.getenv("DEW_SPEC_DEVICES") or ""):gmatch("%S+") do table.insert(common.devices, name) end
if #common.devices == 0 then
   common.devices = { "sim-hip64", "sim-hip32", "sim-cuda" }
   -- The sanitizers do not see into the simulator's kernels, and sim-hip32 differs from sim-hip64 in little else.
   if os.getenv("DEW_SPEC_SANITIZED") then table.remove(common.devices, 2) end
   for i, device in ipairs(dew.devices()) do table.insert(common.devices, i, device.name) end
end

-- The same with one simulated device, which compiles slowly, for specs of what does not depend on the vendor.
common.few_devices = {}
for _, name in ipairs(common.devices) do
   local is_spared = name:find("^sim") and name ~= "sim-hip64" and #common.devices > 1
   if not is_spared then table.insert(common.few_devices, name) end
end

-- Describes `body(device)` once for each device, which is the current one while its specs run.
function common.on_each_device(title, body, devices)
   local busted = require "busted"
   for _, device in ipairs(devices or common.devices) do
      busted.describe(("%s on %s #device"):format(title, device), function()
         busted.before_each(function() dew.use(device) end)
         busted.after_each(function() dew.use("cpu") end)
         body(device)
      end)
   end
end

function common.on_few_devices(title, body) common.on_each_device(title, body, common.few_devices) end

function common.cases(name)
   local cases = {}
   for line in io.lines("spec/cases/" .. name .. ".jsonl") do cases[#cases + 1] = assert(json.decode(line)) end
   return cases
end

-- Asserts that `action` raises a message with each of the given plain texts in it, and gives that message.
function common.fails(action, ...)
   local ok, message = pcall(action)
   assert(not ok, "expected an error with: " .. table.concat({ ... }, ", "))
   for _, text in ipairs { ... } do
      assert(message:find(text, 1, true), ("expected %q in the error: %s"):format(text, message))
   end
   return message
end

-- Asserts that a call gave nil, and a message with the plain text in it.
function common.refused(text, result, message)
   assert(result == nil, "expected a refusal with: " .. text)
   assert(message:find(text, 1, true), ("expected %q in the message: %s"):format(text, message))
end

dew.use("cpu")
return common
