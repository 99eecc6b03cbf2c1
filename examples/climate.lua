-- Finds the trend and the cycle in the last column of a table, whose rows are evenly spaced in time, and plots them.
-- With no table it saves one of monthly temperatures first. Usage: climate.lua [TABLE.csv [MADE.csv]]
local dew = require "dew"
local fn = dew.fn

local function make_table(path)
   local month = dew.range(1, 240, "f64")
   local weather = month:map "9 + 0.003 * m - 8 * cos(tau() * m / 12) + 0.5 * normal(1)"
   local temperature = dew.map("if random(2) < 0.03 then nan() else round(10 * t) / 10", { t = weather })
   assert(dew.save(path, { month = month, temperature = temperature }, { names = { "month", "temperature" } }))
   return path
end

local columns, about = assert(dew.load(arg[1] or make_table(arg[2] or "climate.csv")))
local all = columns[#columns]
local rows, values = dew.filter("not isnan(y)", "(f64(index()), y)", { y = all })
print(("%s: %d values, %d missing"):format(about.names and about.names[#columns] or "the last column", #values,
   #all - #values))

-- Each term is a column of the matrix that least squares fits to the values.
local function fit(terms)
   local matrix = dew.stack({ dew.full(#rows, 1, "f64"), rows, table.unpack(terms) }, 2)
   local weights = dew.lstsq(matrix, values)
   return weights, dew.matmul(matrix, weights)
end

-- The cycle is the highest peak in the spectrum of what a line leaves. A gap counts as lying on the line.
local _, line = fit {}
local left = dew.scatter("set", "i32(row)", "y", { row = rows, y = values - line }, { out = dew.zeros(#all, "f64") })
local spectrum = dew.fft(left):view(2, #all // 2 + 1)
local period = #all / fn.abs(spectrum):argmax()

local angles = rows * (2 * math.pi / period)
local weights, fitted = fit { fn.cos(angles), fn.sin(angles) }
print(("trend %.2f in 100 rows, period %.2f rows, swing %.2f, median error %.2f"):format(100 * weights[2], period,
   math.sqrt(weights[3] ^ 2 + weights[4] ^ 2), fn.abs(values - fitted):median()))
dew.show(dew.stack({ values, fitted }, 2):group "vec2<f64>")
