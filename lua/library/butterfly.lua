-- Writes the Fourier transform of a few complex numbers as lines of dew. A length with factors is split by them, and a
-- prime one is summed out, each term together with its mirror image.

---@class dew.Lines
---@field text string  the `let`s so far
---@field count integer

---@class dew.Butterfly
local butterfly = {}

---@param lines dew.Lines
---@param value string
---@return string name
local function let(lines, value)
   lines.count = lines.count + 1
   lines.text = lines.text .. "let z" .. lines.count .. " = " .. value .. ";\n"
   return "z" .. lines.count
end

---The cosine of m/n of a turn. The angle is brought within an eighth, where its rounding matters least.
---@param m integer
---@param n integer
---@return string
local function cosine(m, n)
   m = m % n
   if 2 * m > n then m = n - m end
   if 4 * m > n then return "(-" .. cosine(n - 2 * m, 2 * n) .. ")" end
   if 6 * m == n then return "0.5" end
   if 8 * m > n then return "sin(tau()*" .. n - 4 * m .. "/" .. 4 * n .. ")" end
   return "cos(tau()*" .. m .. "/" .. n .. ")"
end

---@param m integer
---@param n integer
---@return string
local function sine(m, n) return cosine(n - 4 * m, 4 * n) end

---The product of a complex number and one whose parts are `re` and `im`.
---@param z string
---@param re string
---@param im string
---@return string
function butterfly.product(z, re, im)
   local real = "fma(" .. z .. ".re, " .. re .. ", " .. z .. ".im * -" .. im .. ")"
   return "complex(" .. real .. ", fma(" .. z .. ".im, " .. re .. ", " .. z .. ".re * " .. im .. "))"
end

---@param z string
---@param factor string  a real number
---@return string
function butterfly.scaled(z, factor)
   return "complex(" .. z .. ".re * " .. factor .. ", " .. z .. ".im * " .. factor .. ")"
end

---Turns a number clockwise, by m/n of a turn.
---@param lines dew.Lines
---@param z string
---@param m integer
---@param n integer
---@return string
local function turn(lines, z, m, n)
   if m == 0 then return z end
   if 4 * m == n then return let(lines, "complex(" .. z .. ".im, -" .. z .. ".re)") end
   if 2 * m == n then return let(lines, "-" .. z) end
   return let(lines, butterfly.product(z, cosine(m, n), sine(-m, n)))
end

---@param lines dew.Lines
---@param total string?
---@param z string
---@param factor string  a real number
---@return string total
local function add_scaled(lines, total, z, factor)
   if not total then return let(lines, butterfly.scaled(z, factor)) end
   local real = "fma(" .. z .. ".re, " .. factor .. ", " .. total .. ".re)"
   return let(lines, "complex(" .. real .. ", fma(" .. z .. ".im, " .. factor .. ", " .. total .. ".im))")
end

---@param lines dew.Lines
---@param x string[]  an odd count
---@return string[]
local function sum_out(lines, x)
   local n, sums, differences, y = #x, {}, {}, { x[1] }
   for j = 1, n // 2 do
      sums[j] = let(lines, x[1 + j] .. " + " .. x[1 + n - j])
      differences[j] = let(lines, x[1 + j] .. " - " .. x[1 + n - j])
      y[1] = let(lines, y[1] .. " + " .. sums[j])
   end
   for k = 1, n // 2 do
      local even, odd = x[1], nil
      for j = 1, n // 2 do
         even = add_scaled(lines, even, sums[j], cosine(j * k, n))
         odd = add_scaled(lines, odd, differences[j], sine(j * k, n))
      end
      odd = turn(lines, odd --[[@as string]], 1, 4)
      y[1 + k] = let(lines, even .. " + " .. odd)
      y[1 + n - k] = let(lines, even .. " - " .. odd)
   end
   return y
end

---@param n integer
---@return integer
local function first_factor(n)
   if n > 4 and n % 4 == 0 then return 4 end
   local factor = 2
   while n % factor ~= 0 do
      factor = factor + 1
   end
   return factor
end

---@param lines dew.Lines
---@param x string[]
---@return string[]
local function transform(lines, x)
   local n = #x
   if n == 1 then return x end
   if n == 2 then return { let(lines, x[1] .. " + " .. x[2]), let(lines, x[1] .. " - " .. x[2]) } end
   local factor, parts, y = first_factor(n), {}, {}
   if factor == n then return sum_out(lines, x) end
   for j = 1, factor do
      local part = {}
      for i = j, n, factor do
         part[#part + 1] = x[i]
      end
      parts[j] = transform(lines, part)
   end
   for k = 1, n // factor do
      local column = {}
      for j = 1, factor do
         column[j] = turn(lines, parts[j][k], (j - 1) * (k - 1), n)
      end
      column = transform(lines, column)
      for j = 1, factor do
         y[k + (j - 1) * (n // factor)] = column[j]
      end
   end
   return y
end

---@param inputs string[]  an expression for each
---@return string lets
---@return string[] outputs  their names
function butterfly.write(inputs)
   local lines, names = { text = "", count = 0 }, {}
   for i = 1, #inputs do
      names[i] = let(lines, inputs[i])
   end
   local outputs = transform(lines, names)
   return lines.text, outputs
end

return butterfly
