-- The script of ranks.c: integrates 4 / (1 + x^2) from 0 to 1, each rank taking its share of the strips.
local dew = require "dew"

---@type integer, integer, fun(op: "sum"|"prod"|"min"|"max", value: number): number
local rank, ranks, allreduce = ...

local strips = 100000
local own = dew.range(strips * rank // ranks + 1, strips * (rank + 1) // ranks, "f64")
local sum, lowest = dew.reduce({ "sum", "min" }, "4 / (1 + ((i - 0.5) / n)^2)", { i = own, n = strips })

io.write(("rank %d on %s: %d strips, pi is %.9f, the lowest is %.4f\n"):format(
   rank, own.device, #own, allreduce("sum", sum) / strips, allreduce("min", lowest)))
