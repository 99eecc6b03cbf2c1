-- The programs of bench/programs.lua as a user of dew would write them. Each takes the input and the side, and gives
-- a function that runs it and gives its output.
local dew = require "dew"

local programs = {}

local function into(out, text, names, ...)
   local kernel, arguments = dew.kernel(text, names), { ... }
   return function() return kernel:into(out, table.unpack(arguments)) end
end

function programs.mandelbrot(_, side)
   return into(dew.zeros { side, side }, [[
      let c = complex(index(2)*step - 2.25, index(1)*step - 1.5);
      let (z, count) = for i = 1, 256 with z = complex(0, 0), count = 0 while abs2(z) <= 4 do (z*z + c, i);
      count]], { "step" }, 3 / side)
end

function programs.stencil(u, side)
   return into(dew.zeros { side, side }, [[
      let i = index(1); let j = index(2);
      u + 0.2*(u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4*u)]], { "u" }, u:reshape { side, side })
end

function programs.nbody(b, count)
   return into(dew.zeros(count, "vec3"), [[
      (for j = 1, len(b) with a = vec3(0) do
         let d = b[j].xyz - b.xyz; let r = rsqrt(dot(d, d) + 0.01); a + d*(b[j].w*r*r*r)) / len(b)]], { "b" }, b)
end

for axis, name in ipairs { "columns", "rows" } do
   programs[name] = function(u, side)
      local matrix, options = u:reshape { side, side }, { axis = axis, out = dew.zeros(side) }
      return function() return matrix:sum(options) end
   end
end

return programs
