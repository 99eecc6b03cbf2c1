-- Prints the most memory that one of losses.lua's gradients takes in arrays, as a count of arrays like its argument.
-- Usage: peak.lua NUMBER SIDE
local dew = require "dew"
local losses = require "bench.gradients.losses"

dew.use("cpu")
local shape = { tonumber(arg[2]), tonumber(arg[2]) }
local argument, loss = dew.zeros(shape), losses[tonumber(arg[1])].prepare(dew.zeros(shape))
local before = dew.stats().bytes
dew.grad(loss, argument)
print((dew.stats().peak_bytes - before) / (4 * #argument))
