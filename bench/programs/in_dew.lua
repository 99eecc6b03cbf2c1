-- The programs of problems.py as a user of dew would write them. Each takes an output and then the inputs, does what
-- need be done only once, and gives the function that is timed. That gives the results: arrays, or a number. A second
-- function, which is not timed, may turn an array into the form that the judge expects.
local allocating = require "bench.programs.allocating"
local dew = require "dew"
local fn = dew.fn

---@type table<string, fun(out: table, ...: table): function, function?>
local programs = {}

---A kernel that maps its arguments into `out`.
---@param out table
---@param text string
---@param names string[]
local function into(out, text, names, ...)
   local kernel = dew.kernel(text, names)
   local arguments = { ... }
   return function() return kernel:into(out, table.unpack(arguments)) end
end

-- Broadcasts

function programs.column3(out, m, e) return into(out, "m*e", { "m", "e" }, m, e) end

programs.column150 = programs.column3

function programs.row(out, m, means, weights)
   return into(out, "(m - means)*weights", { "m", "means", "weights" }, m, means, weights)
end

-- Stencils

function programs.stencil7(out, u)
   return into(out, [[
      let i = index(1); let j = index(2); let k = index(3);
      let around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k] + u[i, j, k - 1] + u[i, j, k + 1];
      u + 0.1*(around - 6*u)]], { "u" }, u)
end

function programs.stencil5(out, u)
   return into(out, [[
      let i = index(1); let j = index(2);
      u + 0.2*(u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4*u)]], { "u" }, u)
end

function programs.periodic(out, u) return programs.stencil5(out, u:edge "wrap") end

function programs.taps(out, x, weights)
   return into(out, "for k = 1, 9 with s = 0 do s + weights[k]*x[index() + k - 5]", { "x", "weights" }, x, weights)
end

function programs.slices(_, u)
   local before, middle, after = { 1, -3 }, { 2, -2 }, { 3, -1 }
   return allocating(function()
      return (u:slice(before, middle) + u:slice(after, middle) + u:slice(middle, before) + u:slice(middle, after)) / 4
   end)
end

-- Chains of operators

function programs.operators(_, x, y)
   return allocating(function() return (x * y + 2 * x - y / 3) * x end)
end

function programs.distance(_, a, b, c)
   return function() return (fn.abs(a - b) * c + 1):sum() end
end

-- Matrices

function programs.matvec(out, m, v)
   return function() return dew.reduce("sum", "m*v", { m = m, v = v }, { axis = 2, out = out }) end
end

function programs.argmax(out, m)
   local function run() return m:argmax { axis = 2, out = out } end
   return run, function(positions) return positions - 1 end
end

function programs.column_sums(out, m)
   return function() return m:sum { axis = 1, out = out } end
end

function programs.row_sums(out, m)
   return function() return m:sum { axis = 2, out = out } end
end

function programs.softmax(out, m)
   local column = dew.zeros { m.shape[1], 1 }
   return function()
      m:max { axis = 2, out = column }
      dew.map("exp(m - top)", { m = m, top = column }, { out = out })
      out:sum { axis = 2, out = column }
      return dew.map("powers*(1/total)", { powers = out, total = column }, { out = out })
   end
end

function programs.sparse(out, starts, columns, values, x)
   -- A user of dew would keep the positions from 1.
   local first = starts:view(1, #x):map "k + 1"
   local last = starts:view(2)
   return into(out, "for k = first, last with s = 0 do s + values[k]*x[columns[k]]",
      { "first", "last", "columns", "values", "x" }, first, last, columns:map "j + 1", values, x)
end

function programs.transpose(out, m)
   return function() return out:fill(m:transpose()) end
end

-- Collectives

function programs.histogram(out, x)
   return function() return dew.scatter("sum", "i32(x*256) + 1", 1, { x = x }, { out = out:fill(0) }) end
end

function programs.running_sum(out, x)
   return function() return dew.scan("sum", "x", { x = x }, { out = out }) end
end

function programs.filter(out, x)
   return function() return dew.filter("x > 0", "x", { x = x }, { out = out }) end
end

function programs.variance(_, x)
   return function() return x:variance() end
end

-- Elementwise work

function programs.branch(out, x)
   return into(out, "if x > 0.99 then x^2.4*sin(9*x) + exp(cos(5*x))*log(1 + x) else 0.5*x", { "x" }, x)
end

function programs.time_of_day(out, t)
   return into(out, "(t//3600 % 24)*10000 + (t//60 % 60)*100 + t % 60", { "t" }, t)
end

function programs.tone(out, phase) return into(out, "sin(phase)*exp(-3.3e-4*phase)", { "phase" }, phase) end

function programs.special(out, x, y)
   return into(out, "erf(x) + log1p(y)*atan2(x, y) + pow(y, x)", { "x", "y" }, x, y)
end

function programs.noise(out) return into(out, "random(seed)", { "seed" }, 1) end

function programs.axes(_, samples)
   return allocating(function()
      return dew.range(1, #samples, "f32"), dew.linspace(0, 30, #samples, "f32"), samples:astype "f32"
   end)
end

-- The scene is compiled into the kernel, as a shader's would be, which makes one of about 2,800 operations.
function programs.scene(out, x, y, discs)
   local lines = { "let least = inf();" }
   for _, disc in ipairs(discs:totable()) do
      local line = "let least = min(least, (x - %.9g)^2 + (y - %.9g)^2 - %.9g);"
      table.insert(lines, line:format(table.unpack(disc)))
   end
   return into(out, table.concat(lines, "\n") .. " least", { "x", "y" }, x, y)
end

-- Loops

function programs.mandelbrot(out)
   return into(out, [[
      let c = complex(index(2)*step - 2.25, index(1)*step - 1.5);
      let (z, count) = for i = 1, 256 with z = complex(0, 0), count = 0 while abs2(z) <= 4 do (z*z + c, i);
      count]], { "step" }, 3 / out.shape[1])
end

function programs.nbody(out, bodies)
   return into(out:group "vec3", [[
      let pull = for j = 1, len(b) with a = vec3(0) do
         let d = b[j].xyz - b.xyz; let r = rsqrt(dot(d, d) + 0.01); a + d*(b[j].w*r*r*r);
      pull / len(b)]], { "b" }, bodies:group "vec4")
end

return programs
