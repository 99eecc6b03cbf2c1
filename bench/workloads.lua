-- The workloads of the CPU benchmark. Each has one formula on scalars, "name = value; ...; result", in the syntax that
-- C, Python, Lua and dew share, and every peer makes its own code from that. The parts of a vec3 input `p` are
-- `p_x`, `p_y` and `p_z`. Where a user of dew would write something shorter, that is given too.

---@class Workload
---@field name string
---@field inputs {[1]: string, [2]: number, [3]: number}[] the name and the range of each array
---@field width? integer components in an input's element, if not 1
---@field reduce? boolean whether the results are summed
---@field formula string
---@field text? string what dew runs, if not the formula
---@field values? table<string, number|number[]> what that text takes at run time

---The series of exp(x), to the given degree.
local function horner(degree)
   local terms = { [0] = 1.0 }
   for power = 1, degree do terms[power] = terms[power - 1] / power end
   local text = ("%.12e"):format(terms[degree])
   for power = degree - 1, 0, -1 do text = ("(%s)*x + %.12e"):format(text, terms[power]) end
   return text
end

---Statements that set `normal_D` to the normal distribution at `D` (Abramowitz and Stegun, 26.2.17).
local function normal(name)
   return (("k_D = 1.0/(1.0 + 0.2316419*abs(D)); tail_D = 0.3989422804*exp(-0.5*D*D)*k_D*(0.31938153 + "
      .. "k_D*(-0.356563782 + k_D*(1.781477937 + k_D*(-1.821255978 + k_D*1.330274429)))); "
      .. "normal_D = 0.5 + copysign(0.5 - tail_D, D); "):gsub("D", name))
end

local function orbit(rounds)
   local text, re, im = "", "x", "y"
   for round = 1, rounds do
      text = text .. ("re%d = %s*%s - %s*%s + x; im%d = 2.0*%s*%s + y; "):format(round, re, re, im, im, round, re, im)
      re, im = "re" .. round, "im" .. round
   end
   return text .. ("%s*%s + %s*%s"):format(re, re, im, im)
end

---@type Workload[]
return {
   {
      name = "axpy",
      inputs = { { "x", -1, 1 }, { "y", -1, 1 } },
      formula = "2.5*x + y",
      text = "a*x + y",
      values = { a = 2.5 },
   },
   { name = "trig", inputs = { { "x", -10, 10 }, { "y", -10, 10 } }, formula = "sin(x) + cos(y)" },
   { name = "poly", inputs = { { "x", -2, 2 } }, formula = horner(12) },
   { name = "gelu", inputs = { { "x", -4, 4 } }, formula = "0.5*x*(1.0 + tanh(0.7978845608*(x + 0.044715*x*x*x)))" },
   {
      name = "options", -- at a rate of 2% and a volatility of 30%
      inputs = { { "price", 0.5, 1.5 }, { "strike", 0.5, 1.5 }, { "years", 0.25, 2 } },
      formula = "spread = 0.3*sqrt(years); d1 = (log(price/strike) + 0.065*years)/spread; d2 = d1 - spread; "
         .. normal("d1") .. normal("d2") .. "price*normal_d1 - strike*exp(-0.02*years)*normal_d2",
   },
   {
      name = "shade",
      inputs = { { "n", -1, 1 }, { "p", -1, 1 } },
      width = 3,
      formula = "d_x = 2.0 - p_x; d_y = 3.0 - p_y; d_z = 4.0 - p_z; "
         .. "s = 1.0/sqrt(n_x*n_x + n_y*n_y + n_z*n_z); t = 1.0/sqrt(d_x*d_x + d_y*d_y + d_z*d_z); "
         .. "max((n_x*s)*(d_x*t) + (n_y*s)*(d_y*t) + (n_z*s)*(d_z*t), 0.0)",
      text = "max(dot(normalize(n), normalize(l - p)), 0)",
      values = { l = { 2.0, 3.0, 4.0 } },
   },
   {
      name = "sum",
      inputs = { { "x", -1, 1 }, { "y", -1, 1 } },
      reduce = true,
      formula = "d = x - y; d*d",
      text = "(x - y)*(x - y)",
   },
   {
      name = "mandel", -- inside the set, where an orbit neither overflows nor magnifies its rounding errors
      inputs = { { "x", -0.65, 0.2 }, { "y", -0.25, 0.25 } },
      formula = orbit(32),
      text = "let c = complex(x, y); let z = c; " .. ("let z = z*z + c; "):rep(32) .. "abs2(z)",
   },
}
