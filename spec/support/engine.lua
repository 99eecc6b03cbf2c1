-- Usage: engine.lua FIRST LAST [COUNT]. Prints a line for each seed: a digest of all that its program gives on the CPU
-- engine that the environment chooses, and the program. Then it maps COUNT elements, and the last line says whether
-- the process holds generated code. The line before has the share of each map that native code has done.
local probed = require "probed"
local dew = require "dew"
local programs = require "spec.support.programs"

local function digest(bytes)
   local hash = 0
   bytes = bytes .. ("\0"):rep(-#bytes % 8)
   for at = 1, #bytes, 8 do hash = (hash ~ hash >> 29 ~ ("i8"):unpack(bytes, at)) * 0x100000001b3 end
   return ("%016x"):format(hash)
end

local function show(value)
   if type(value) == "userdata" then return programs.bytes(dew.full(1, value)) end
   return value ~= value and "nan" or math.type(value) == "float" and ("%a"):format(value) or tostring(value)
end

local ops = { "sum", "prod", "min", "max", "mean", "variance", "argmin", "argmax", "any", "count" }

local shares = {}

dew.use("cpu")
for seed = tonumber(arg[1]), tonumber(arg[2]) do
   local shape = ({ { 1, 7 }, { 2, 32 }, { 29, 7 }, { 11, 101 }, { 2, 700 } })[seed // #ops % 5 + 1]
   local text, vars = programs.make(seed, shape)
   -- The work on the inputs must not be put off into the map that is counted.
   for _, var in pairs(vars) do
      if type(var) == "userdata" and var.shape then var:bytes() end
   end
   probed.native_elements()
   -- A result that does not depend on an array still needs a shape, and a constant may not fit its type.
   local mapped = { pcall(dew.map, text, vars, { shape = shape }) }
   local count = shape[1] * shape[2]
   if mapped[1] then table.insert(shares, ("%d:%.2f"):format(seed, probed.native_elements() / count)) end
   local reduced = { pcall(dew.reduce, ops[seed % #ops + 1], text, vars, { shape = shape }) }
   for i = 2, #mapped do mapped[i] = mapped[1] and programs.bytes(mapped[i]) or mapped[i] end
   for i = 2, #reduced do reduced[i] = show(reduced[i]) end
   print(seed, mapped[1], digest(table.concat(mapped, "", 2)), digest(table.concat(reduced, " ", 2)), text)
end

print(table.concat(shares, " "))

if arg[3] then dew.zeros(tonumber(arg[3])):map("x + 1") end

local generated, writable = false, false
for line in io.lines("/proc/self/maps") do
   generated = generated or line:find(" r%-xp 0+ 00:00 0 *$") ~= nil
   writable = writable or line:find(" rwx") ~= nil
end
print(generated and "generated" or "interpreted", writable and "writable code" or "no writable code")
