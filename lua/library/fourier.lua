-- dew.fft. A length is split into small factors, the radices, and each is one launch, in Stockham's order: that needs
-- no pass to unscramble the result, and reads each array in long runs. A length with a large prime factor becomes a
-- convolution of a longer one that has none (Bluestein, 1970).

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
---@type dew.Butterfly
local butterfly = import "butterfly"

local LARGEST_RADIX, LARGEST_PRIME = 16, 61

-- Tables of factors go with the next collection, so they never keep memory from a script.
local tables = tools.weak_table()
---@type table<string, dew.Kernel>
local kernels = {}

---@param key string
---@param device dew.Device
---@param make fun(): dew.Array
---@return dew.Array
local function remembered(key, device, make)
   key = key .. " " .. device.name
   local known = tables[key] or make()
   tables[key] = known
   return known
end

---The text of the number that is `m`/`n` of a turn clockwise, for i64s with `m` from 0 to `n`. Whole quarters are taken
---off exactly.
local ROOT = [[
   let quarters = i64(f64(m) * (4 / f64(n)) + 0.5);
   let angle = f64(4*m - quarters*n) / f64(n) * (pi() / 2);
   let (c, s) = (cos(angle), sin(angle));
   let z = if (quarters & 1) == 0 then complex(c, -s) else complex(-s, -c);
   let root = if (quarters & 2) == 0 then z else -z;]]

---@param type string
---@return string
local function component_of(type)
   local _, component = tools.parse_type(type)
   return component
end

---One launch. Its input is {outer, radix, left, done}, and its output {outer, left, radix, done}.
---@class dew.Pass
---@field radix integer
---@field outer integer
---@field left integer  the product of the radices after it
---@field done integer  that of those before, times the elements after the axis
---@field inverse boolean
---@field scale number

---Row k is for the butterfly's output k + 1. The inverse is the same butterfly with those in reverse.
---@param pass dew.Pass
---@param out dew.Array
---@return dew.Array
local function twiddles_of(pass, out)
   local key = "twiddles " .. pass.radix .. " " .. pass.left .. (pass.inverse and " back " or " ") .. out.type
   return remembered(key, out.device, function()
      local steps = pass.inverse and "n - (radix - i64(index(1))) * (index(2) - 1)" or "i64(index(1)) * (index(2) - 1)"
      local text = "let m = " .. steps .. ";" .. ROOT .. component_of(out.type) .. "(root)"
      local options = { shape = { pass.radix - 1, pass.left }, device = out.device }
      return (dew.map(text, { n = pass.radix * pass.left, radix = pass.radix }, options))
   end)
end

---@param radix integer
---@param is_real boolean  of the input
---@param ending "twiddled"|"scaled"|"plain"
---@return dew.Kernel
local function make_kernel(radix, is_real, ending)
   local inputs = {}
   for j = 1, radix do
      local element = "x[index(1), " .. j .. ", index(2), index(3)]"
      inputs[j] = is_real and "complex(" .. element .. ", 0)" or element
   end
   local lets, outputs = butterfly.write(inputs)
   for k = 1, radix do
      local twiddle = "factor[" .. k - 1 .. ", index(2)]"
      if ending == "twiddled" and k > 1 then
         outputs[k] = butterfly.product(outputs[k], twiddle .. ".re", twiddle .. ".im")
      elseif ending == "scaled" then
         outputs[k] = butterfly.scaled(outputs[k], "factor")
      end
   end
   return dew.kernel(lets .. "(" .. checks.listed(outputs) .. ")", { "x", "factor" })
end

---@param pass dew.Pass
---@param from dew.Array
---@param to dew.Array
local function run_pass(pass, from, to)
   local radix, is_real = pass.radix, from.type ~= to.type
   local ending = pass.left > 1 and "twiddled" or pass.scale ~= 1 and "scaled" or "plain"
   local key = radix .. ending .. (is_real and " real" or "")
   kernels[key] = kernels[key] or make_kernel(radix, is_real, ending)

   local input <close> = from:reshape { pass.outer, radix, pass.left, pass.done }
   local output <close> = to:reshape { pass.outer, pass.left, radix, pass.done }
   local parts = tools.unstack(output, 3)
   for k = 2, pass.inverse and (radix + 1) // 2 or 0 do
      parts[k], parts[radix + 2 - k] = parts[radix + 2 - k], parts[k]
   end
   kernels[key]:into(parts, input, pass.left > 1 and twiddles_of(pass, to) or pass.scale)
   for k = 1, radix do
      parts[k]:free()
   end
end

---@param n integer
---@return integer[]? primes  from the greatest; nil if one is too large
local function factorize(n)
   local primes = {}
   for prime = 2, LARGEST_PRIME do
      while n % prime == 0 do
         primes = checks.spliced(primes, 1, 0, { prime })
         n = n // prime
      end
   end
   return n == 1 and primes or nil
end

---Deals the primes out to so many radices, each to the least so far.
---@param primes integer[]
---@param count integer
---@return integer[]? radices  nil if that would make one too large
local function deal(primes, count)
   local radices = {}
   for i = 1, #primes do
      local least = i <= count and i or 1
      for j = 2, i > count and count or 0 do
         if radices[j] < radices[least] then least = j end
      end
      if radices[least] and radices[least] * primes[i] > LARGEST_RADIX then return nil end
      radices[least] = (radices[least] or 1) * primes[i]
   end
   return radices
end

---@type table<integer, integer[]>
local known_radices = tools.weak_table()

---@param n integer  at least 2
---@return integer[]? radices  as few as may be
local function radices_of(n)
   local radices = known_radices[n]
   if radices then return radices end
   local primes = factorize(n)
   for count = 1, primes and #primes or 0 do
      radices = radices or deal(primes --[[@as integer[] ]], count)
   end
   known_radices[n] = radices
   return radices
end

---@param component string
---@return string
local function complex_of(component) return "complex<" .. component .. ">" end

---Transforms a packed array of {outer, n, inner} along its middle axis, into a new one.
---@param array dew.Array
---@param radices integer[]
---@param inverse boolean
---@param scale number
---@return dew.Array
local function transform_by_radices(array, radices, inverse, scale)
   local shape, type, device = array.shape, complex_of(component_of(array.type)), array.device
   local result = tools.unset_array(shape, type, device)
   local spare <close> = #radices > 1 and tools.unset_array(shape, type, device) or nil
   local pass = { outer = shape[1], left = shape[2], done = shape[3], inverse = inverse, scale = scale }
   for i = 1, #radices do
      local to = (#radices - i) % 2 == 0 and result or spare --[[@as dew.Array]]
      pass.radix = radices[i]
      pass.left = pass.left // pass.radix
      run_pass(pass, array, to)
      pass.done = pass.done * pass.radix
      array = to
   end
   return result
end

---@param least integer
---@return integer length  the first from there that has only the factors 2, 3 and 5
local function smooth_length(least)
   local best, fives = 2 * least, 1
   while fives < best do
      local odd = fives
      while odd < best do
         local length = odd
         while length < least do
            length = 2 * length
         end
         if length < best then best = length end
         odd = 3 * odd
      end
      fives = 5 * fives
   end
   return best
end

-- The chirp at j, from 0, is j^2 / 2n of a turn.
local CHIRP = "let m = j * j % n;" .. ROOT

---@param n integer
---@param inverse boolean
---@param device dew.Device
---@return dew.Array chirp  of the shape {n, 1}
local function chirp_of(n, inverse, device)
   return remembered("chirp " .. n .. (inverse and " back" or ""), device, function()
      local text = "let j = i64(index(1)) - 1;" .. CHIRP .. (inverse and "conj(root)" or "root")
      return (dew.map(text, { n = 2 * n }, { shape = { n, 1 }, device = device }))
   end)
end

---The spectrum of the chirp's conjugate, which runs both ways from the start of a period of `length`.
---@param chirp dew.Array
---@param length integer
---@param inverse boolean
---@return dew.Array
local function filter_of(chirp, length, inverse)
   return remembered("filter " .. #chirp .. (inverse and " back" or ""), chirp.device, function()
      local zeroed <close> = chirp:edge "zero"
      local text = "conj(chirp[min(index(2), size(2) + 2 - index(2)), 1])"
      local both_ways <close> = dew.map(text, { chirp = zeroed }, { shape = { 1, length, 1 } })
      return transform_by_radices(both_ways, radices_of(length) --[[@as integer[] ]], false, 1 / length)
   end)
end

---It works in f64, since three transforms in f32 would lose a bit more than one does.
---@param array dew.Array
---@param inverse boolean
---@return dew.Array
local function transform_by_chirps(array, inverse)
   local shape = array.shape
   local n, length = shape[2], smooth_length(2 * shape[2] - 1)
   local radices = radices_of(length) --[[@as integer[] ]]
   local chirp = chirp_of(n, inverse, array.device)
   local filter = filter_of(chirp, length, inverse)
   local padded <close> = dew.zeros({ shape[1], length, shape[3] }, { type = chirp.type, device = array.device })
   local start <close> = padded:slice({}, { 1, n })
   dew.map("f64(x) * chirp", { x = array, chirp = chirp }, { out = start })
   local spectrum <close> = transform_by_radices(padded, radices, false, 1)
   local filtered = butterfly.product("x", "filter.re", "filter.im")
   dew.map(filtered, { x = spectrum, filter = filter }, { out = spectrum })
   local convolved <close> = transform_by_radices(spectrum, radices, true, 1)
   local kept <close> = convolved:slice({}, { 1, n })
   local text = component_of(array.type) .. "(" .. butterfly.product("x", "chirp.re", "chirp.im") .. " * scale)"
   return (dew.map(text, { x = kept, chirp = chirp, scale = inverse and 1 / n or 1.0 }))
end

---@param array dew.Array  of floats, real or complex, which it frees
---@param shape integer[]
---@param axis integer
---@param inverse boolean
---@return dew.Array
local function transform_along(array, shape, axis, inverse)
   local own <close> = array
   local n = shape[axis]
   local folded <close> = own:reshape { checks.product(shape, 1, axis - 1), n, checks.product(shape, axis + 1, #shape) }
   local radices = radices_of(n)
   if not radices then return transform_by_chirps(folded, inverse) end
   return transform_by_radices(folded, radices, inverse, inverse and 1 / n or 1)
end

local is_single = { f32 = true, f16 = true }

local fourier = {}

---@param array any
---@param options any
---@param surplus any
---@return dew.Array
function fourier.fft(array, options, surplus)
   checks.no_more("fft", surplus)
   local structure, component = tools.parse_type(checks.array(array, "the first argument").type)
   if structure ~= "scalar" and structure ~= "complex" then
      tools.fail("'fft' takes an array of scalars or complex numbers, not of " .. array.type)
   end
   options = checks.options(options, " axis inverse ")
   local shape, inverse = array.shape, tools.check_switch(options, "inverse")
   local axes = checks.axes(options.axis == nil and (#shape > 0 and #shape or 1) or options.axis, shape)
   component = is_single[component] and "f32" or "f64"

   local input <close> = checks.packed(array, structure == "scalar" and component or array.type, shape)
   local result
   for i = 1, #array > 0 and #axes or 0 do
      if shape[axes[i]] > 1 then result = transform_along(result or input:edge "clamp", shape, axes[i], inverse) end
   end
   local own <close> = result or dew.map(structure == "scalar" and "complex(x, 0)" or "x", { x = input })
   return own:reshape(shape)
end

return fourier
