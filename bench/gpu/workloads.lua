-- The workloads of the GPU benchmark, by name, in the form of bench/workloads.lua. All are f32, and do so little
-- arithmetic that memory limits them.

---@class GpuWorkload: Workload
---@field element? string the type that dew's arrays have, if not f32

local x, y = { "x", -1, 1 }, { "y", -1, 1 }

---@type table<string, GpuWorkload>
local workloads = {
   copy = { inputs = { x }, formula = "x" },
   axpy = { inputs = { x, y }, formula = "2.5*x + y", text = "a*x + y", values = { a = 2.5 } },
   -- Its components do not mix, so the peers get flat arrays, which suit them best.
   step = { inputs = { x, y }, element = "vec3", formula = "x + y*0.25", text = "x + y*dt", values = { dt = 0.25 } },
   cross = {
      inputs = { x, y }, element = "vec3", width = 3, text = "cross(x, y)",
      formula = "x_y*y_z - x_z*y_y | x_z*y_x - x_x*y_z | x_x*y_y - x_y*y_x",
   },
   squares = { inputs = { x }, reduce = true, formula = "x*x", text = "x*x" },
   distance = { inputs = { x, y }, reduce = true, formula = "d = x - y; d*d", text = "(x - y)*(x - y)" },
   energy = {
      inputs = { x }, element = "vec3", width = 3, reduce = true, text = "dot(x, x)",
      formula = "x_x*x_x + x_y*x_y + x_z*x_z",
   },
}

for name, workload in pairs(workloads) do workload.name = name end
return workloads
