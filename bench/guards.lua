-- What the guards of rare ranges cost on ordinary values: each guarded built-in against its textbook formula.
local dew = require "dew"
local report = require "bench.report"

local COUNT, TURNS, CALLS = 8192, 15, 20

report.markdown = require("bench.options")(arg, [[
usage: ./dev bench-guards [OPTION...]

Times the guarded built-ins and derivatives against their textbook formulas, in f32 on one thread of the CPU.
]], { { "markdown", "print the table as Markdown" } }).markdown

dew.use("cpu")
dew.config { threads = 1 }

local seed = 0
---@param text string  in which each R stands for a random number from 0.5 to 1.5
local function draw(text)
   return dew.map(text:gsub("R", function()
      seed = seed + 1
      return ("(0.5 + random(%d))"):format(seed)
   end), nil, { shape = COUNT })
end

local variables = {
   x = draw "R", y = draw "R + 2", t = draw "R", v = draw "vec3(R, R, R)", n = draw "normalize(vec3(R, R, R))",
   z = draw "complex(R, R)", w = draw "complex(R, R)", q = draw "normalize(quat(R, R, R, R))",
   m = draw "mat3(4, R, R, R, 4, R, R, R, 4)",
}

local CASES = {
   { "length(v)", "sqrt(dot(v, v))" },
   { "normalize(v)", "v * (1 / sqrt(dot(v, v)))" },
   { "reflect(v, n)", "v - 2*dot(v, n)*n" },
   { "rotate(v, q)", "let s = 2*cross(q.xyz, v); v + q.w*s + cross(q.xyz, s)" },
   { "inverse(q)", "conj(q) / dot(q, q)" },
   { "inverse(m)", "let (a, b, c) = (column(m, 1), column(m, 2), column(m, 3));"
      .. "transpose(mat3(cross(b, c), cross(c, a), cross(a, b))) / det(m)" },
   { "z / w", "let p = z * conj(w); complex(p.re / abs2(w), p.im / abs2(w))" },
   { "exp(z)", "let r = exp(z.re); complex(r * cos(z.im), r * sin(z.im))" },
   { "log(z)", "complex(log(abs(z)), arg(z))" },
   { "sqrt(z)", "let r = sqrt(0.5*z.re + 0.5*abs(z)); complex(r, 0.5*z.im / r)" },
   { "lerp(x, y, t)", "x + (y - x)*t" },
   { "inverse_lerp(x, y, t)", "(t - x) / (y - x)" },
   { "remap(t, x, y, 1, 3)", "1 + 2*((t - x) / (y - x))" },
   { "x^8", "((x^2)^2)^2" },
   { "diff(1 / (1 + exp(-x)), x)", "let e = exp(-x); 1 / (1 + e) * e / (1 + e)" },
   { "diff(tanh(x), x)", "1 - tanh(x)^2" },
   { "diff(atan(x), x)", "1 / (1 + x^2)" },
   { "diff(atan2(x, y), x)", "y / (x^2 + y^2)" },
   { "diff(x^y, x)", "y * x^(y - 1)" },
}

---Gives the best time of each for an element. They take turns, so that a noisy spell falls on both.
---@param texts string[]
---@param outputs dew.Array[]
local function race(texts, outputs)
   local best = { math.huge, math.huge }
   for _ = 1, TURNS do
      for i, text in ipairs(texts) do
         local start = os.clock()
         for _ = 1, CALLS do dew.map(text, variables, { out = outputs[i] }) end
         best[i] = math.min(best[i], (os.clock() - start) / CALLS / COUNT)
      end
   end
   return best[1], best[2]
end

local rows = { { "expression", "guarded", "textbook", "cost" } }
for _, texts in ipairs(CASES) do
   local outputs = { dew.map(texts[1], variables), dew.map(texts[2], variables) }
   if dew.compare(outputs[1], outputs[2], { rtol = 1e-4, atol = 1e-5 }) then
      report.checked()
   else
      report.fail(texts[1] .. " differs from its textbook formula")
   end
   local guarded, plain = race(texts, outputs)
   table.insert(rows, { "`" .. texts[1] .. "`", ("%.2f ns"):format(guarded * 1e9), ("%.2f ns"):format(plain * 1e9),
      report.ratio(guarded / plain) })
end
report.table("Guards, for each element", rows)
os.exit(report.finish(), true)
