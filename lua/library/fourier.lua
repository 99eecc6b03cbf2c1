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
-- Up to so many elements, to copy the result takes less time than to make the plan's views anew.
local LARGEST_KEPT_PLAN = 1 << 15

-- Plans and tables of factors go with the next collection, so they never keep memory from a script.
local tables = tools.weak_table "v"
---@type table<string, dew.Kernel>
local kernels = {}

---@generic T
---@param key string
---@param device dew.Device
---@param make fun(): T
---@return T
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
---@field length integer  of the transform
---@field component string  in which it works
---@field radix integer
---@field outer integer
---@field left integer  the product of the radices after it
---@field done integer  that of those before, times the elements after the axis
---@field inverse boolean
---@field is_scaled boolean  whether the result is divided by the length

---Row k is for the butterfly's output k + 1.
---@param pass dew.Pass
---@param device dew.Device
---@return dew.Array
local function twiddles_of(pass, device)
   return remembered("twiddles " .. pass.radix .. " " .. pass.left .. pass.component, device, function()
      local text = "let m = i64(index(1)) * (index(2) - 1);" .. ROOT .. pass.component .. "(root)"
      local options = { shape = { pass.radix - 1, pass.left }, device = device }
      return (dew.map(text, { n = pass.radix * pass.left }, options))
   end)
end

---The inverse is the same butterfly with its outputs in reverse, and with conjugate twiddles.
---@param pass dew.Pass
---@param is_real boolean  of the input
---@param ending "twiddled"|"scaled"|"plain"
---@return dew.Kernel
local function make_kernel(pass, is_real, ending)
   local radix, inverse, inputs, outputs = pass.radix, pass.inverse, {}, {}
   for j = 1, radix do
      local element = pass.component .. "(x[index(1), " .. j .. ", index(2), index(3)])"
      inputs[j] = is_real and "complex(" .. element .. ", 0)" or element
   end
   local lets, names = butterfly.write(inputs)
   for k = 1, radix do
      local name, twiddle = names[inverse and (1 - k) % radix + 1 or k], "factor[" .. k - 1 .. ", index(2)]"
      if ending == "twiddled" and k > 1 then
         outputs[k] = butterfly.product(name, twiddle .. ".re", (inverse and "(-" or "(") .. twiddle .. ".im)")
      else
         outputs[k] = ending == "scaled" and butterfly.scaled(name, "factor") or name
      end
   end
   return dew.kernel(lets .. "(" .. checks.listed(outputs) .. ")", { "x", "factor" })
end

---A pass that is ready to launch.
---@class dew.Launch
---@field kernel dew.Kernel
---@field shape integer[]  of the input
---@field input? dew.Array  none for the first
---@field outputs dew.Array[]
---@field factor dew.Array|number

---@param pass dew.Pass
---@param is_real boolean
---@param to dew.Array
---@return dew.Launch
local function prepare_pass(pass, is_real, to)
   local ending = pass.left > 1 and "twiddled" or pass.is_scaled and "scaled" or "plain"
   local key = pass.radix .. pass.component .. ending .. (is_real and " real" or "") .. (pass.inverse and " back" or "")
   kernels[key] = kernels[key] or make_kernel(pass, is_real, ending)
   local output <close> = to:reshape { pass.outer, pass.left, pass.radix, pass.done }
   return {
      kernel = kernels[key],
      shape = { pass.outer, pass.radix, pass.left, pass.done },
      factor = pass.left > 1 and twiddles_of(pass, to.device) or 1 / pass.length,
      outputs = tools.unstack(output, 3),
   }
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
local known_radices = tools.weak_table "v"

---@param n integer  at least 2
---@return integer[]? radices  as few as may be
local function radices_of(n)
   if known_radices[n] then return known_radices[n] end
   local primes = factorize(n)
   if not primes then return nil end
   for count = 1, #primes do
      local radices = deal(primes, count)
      if radices then
         known_radices[n] = radices
         return radices
      end
   end
end

---Launches that take turns to write two arrays, which their views alone keep alive, and then the result.
---@class dew.Plan
---@field [integer] dew.Launch
---@field result dew.Array

---@param array dew.Array
---@param radices integer[]
---@param inverse boolean
---@param is_scaled boolean
---@return dew.Plan
local function make_plan(array, radices, inverse, is_scaled)
   local shape, type, device = array.shape, checks.type_of(component_of(array.type), true), array.device
   local pass = { length = shape[2], outer = shape[1], left = shape[2], done = shape[3] }
   -- The CPU works in f64, as NumPy does, so that an f32 result is rounded only once. Many GPUs have little f64.
   pass.component = device.backend == "cpu" and "f64" or component_of(type)
   pass.inverse, pass.is_scaled = inverse, is_scaled

   local plan, from = { result = tools.unset_array(shape, type, device) }, nil
   local working = checks.type_of(pass.component, true)
   local odd <close> = #radices > 1 and tools.unset_array(shape, working, device) or nil
   local even <close> = #radices > 2 and working ~= type and tools.unset_array(shape, working, device) or nil
   for i = 1, #radices do
      local after = #radices - i
      local to = after % 2 == 1 and odd or after > 0 and even or plan.result
      pass.radix = radices[i]
      pass.left = pass.left // pass.radix
      plan[i] = prepare_pass(pass, i == 1 and array.type ~= plan.result.type, to)
      plan[i].input = from and from:reshape(plan[i].shape)
      pass.done = pass.done * pass.radix
      from = to
   end
   return plan
end

---@param plan dew.Plan
---@param array dew.Array
local function run_plan(plan, array)
   local first <close> = array:reshape(plan[1].shape)
   for i = 1, #plan do
      local launch = plan[i]
      launch.kernel:into(launch.outputs, launch.input or first, launch.factor)
   end
end

---@param plan dew.Plan
local function free_views(plan)
   for i = 1, #plan do
      local input, outputs = plan[i].input, plan[i].outputs
      if input then input:free() end
      for k = 1, #outputs do
         outputs[k]:free()
      end
   end
end

---Transforms a packed array of {outer, n, inner} along its middle axis, into a new one.
---@param array dew.Array
---@param radices integer[]
---@param inverse boolean
---@param is_scaled boolean
---@return dew.Array
local function transform_by_radices(array, radices, inverse, is_scaled)
   local function make() return make_plan(array, radices, inverse, is_scaled) end
   if #array > LARGEST_KEPT_PLAN then
      local plan = make()
      run_plan(plan, array)
      free_views(plan)
      return plan.result
   end
   local manner = (inverse and " back " or " ") .. (is_scaled and "scaled " or "")
   local plan = remembered(checks.listed(array.shape) .. manner .. array.type, array.device, make)
   run_plan(plan, array)
   return plan.result:copy()
end

---Odd factors round more than twos do, so it has few.
---@param least integer
---@return integer length  the first from there that is a radix times a power of two
local function padded_length(least)
   local power = 1
   while power * LARGEST_RADIX < least do
      power = 2 * power
   end
   return (least + power - 1) // power * power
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
      return transform_by_radices(both_ways, radices_of(length) --[[@as integer[] ]], false, true)
   end)
end

---It works in f64, since three transforms in f32 would lose a bit more than one does.
---@param array dew.Array
---@param inverse boolean
---@return dew.Array
local function transform_by_chirps(array, inverse)
   local shape = array.shape
   local n, length = shape[2], padded_length(2 * shape[2] - 1)
   local radices = radices_of(length) --[[@as integer[] ]]
   local chirp = chirp_of(n, inverse, array.device)
   local filter = filter_of(chirp, length, inverse)
   local padded <close> = dew.zeros({ shape[1], length, shape[3] }, { type = chirp.type, device = array.device })
   local start <close> = padded:slice({}, { 1, n })
   dew.map("f64(x) * chirp", { x = array, chirp = chirp }, { out = start })
   local spectrum <close> = transform_by_radices(padded, radices, false, false)
   local filtered = butterfly.product("x", "filter.re", "filter.im")
   dew.map(filtered, { x = spectrum, filter = filter }, { out = spectrum })
   local convolved <close> = transform_by_radices(spectrum, radices, true, false)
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
   return transform_by_radices(folded, radices, inverse, inverse)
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
   local axes = checks.axes(checks.axis_or_last(options.axis, shape), shape)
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
