-- The step of gradients_problems.py in dew, as in programs/in_dew.lua.
local allocating = require "bench.programs.allocating"
local dew = require "dew"

local ROWS = { axis = 2, keep = true }

---@type table<string, fun(out: table, ...: table): function>
local steps = {}

function steps.network(_, x, labels, ...)
   local weights, descend = { ... }, dew.kernel("w - 0.1 * gradient", { "w", "gradient" })

   local function loss(w1, b1, w2, b2)
      local hidden = dew.map("max(z + b, 0)", { z = dew.matmul(x, w1), b = b1 })
      local scores = dew.matmul(hidden, w2) + b2
      local parts = { scores = scores, top = scores:detach():max(ROWS), labels = labels }
      parts.total = dew.reduce("sum", "exp(scores - top)", parts, ROWS)
      return dew.reduce("sum", "if index(2) == labels then (log(total) + top - scores) / size(1) else 0", parts)
   end

   return allocating(function()
      local gradients = { select(2, dew.grad(loss, table.unpack(weights))) }
      for i, gradient in ipairs(gradients) do descend:into(gradient, weights[i], gradient) end
      return table.unpack(gradients)
   end)
end

return steps
