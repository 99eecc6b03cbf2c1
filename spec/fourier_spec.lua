-- dew.fft.
local common = require "spec.support.common"
local dew = require "dew"
local folds = require "spec.support.folds"
local needing = require "spec.support.needing"
local numpy = require "spec.support.numpy"

local function signal(shape, type)
   local text = type:find("complex") and "complex(f64(normal(1)) / 3, f64(normal(2)) / 3)" or "f64(normal(1)) / 3"
   return numpy.sample(text, shape, type)
end

-- A few roundings, which grow only with the logarithm of the length. The CPU rounds to f32 once for an axis.
local function check_for(type)
   return numpy.within(type:find("64") and 1.2e-15 or dew.device().backend == "cpu" and 6e-8 or 2.2e-7)
end

common.on_few_devices("a Fourier transform", function(device)
   local scratch = require "spec.support.scratch"()
   local is_simulated = device:find("^sim")

   needing("numpy", it)("is NumPy's at any length, forwards and back", function()
      local lengths = is_simulated and { 60, 67 }
         or { 61, 64, 67, 122, 127, 210, 1000, 1024, 4096, 4099, 19683, 65536, 70001 }
      for length = 1, is_simulated and 0 or 40 do table.insert(lengths, length) end
      numpy.agrees(scratch, function(ask)
         for _, type in ipairs(is_simulated and { "complex" } or { "f32", "f64", "complex", "complex<f64>" }) do
            for _, length in ipairs(lengths) do
               local a = signal(length, type)
               ask(dew.fft(a), "np.fft.fft(a.astype(complex))", { a = a }, check_for(type))
               ask(dew.fft(a, { inverse = true }), "np.fft.ifft(a.astype(complex))", { a = a }, check_for(type))
            end
         end
      end)
   end)

   needing("numpy", it)("goes along any axes of any view", function()
      numpy.agrees(scratch, function(ask)
         local a, check = signal({ 6, is_simulated and 6 or 67, 20 }, "complex"), check_for "complex"
         ask(dew.fft(a, { axis = 2 }), "np.fft.fft(a.astype(complex), axis=1)", { a = a }, check)
         if is_simulated then return end
         ask(dew.fft(a), "np.fft.fft(a.astype(complex))", { a = a }, check)
         ask(dew.fft(a, { axis = { 3, 1 }, inverse = true }), "np.fft.ifft2(a.astype(complex), axes=(2, 0))",
            { a = a }, check)
         local view = a.im:slice({ -1, 1, -1 }, { 3, 50 }, { 1, 1 }):transpose()
         ask(dew.fft(view, { axis = { 1, 2, 3 } }), "np.fft.fftn(a.astype(complex))", { a = view }, check)
      end)
   end)
end)

describe("a Fourier transform", function()
   it("is complex in the input's precision, and f64 for integers", function()
      assert.equal("complex[2] on cpu {(3, 0), (-1, 0)}", tostring(dew.fft(dew.array { 1, 2 })))
      assert.equal("complex<f64>", dew.fft(dew.range(1, 4)).type)
      assert.equal("complex", dew.fft(dew.zeros(4, "f16")).type)
      assert.same({ 3, 0 }, dew.fft(dew.zeros { 3, 0 }).shape)
   end)

   it("leaves its input as it was, and gives an array of its own", function()
      for _, length in ipairs { 1, 8, 64, 67 } do
         local a = signal(length, "complex")
         local before = a:bytes()
         dew.fft(a):fill(0)
         assert.equal(before, a:bytes())
      end
   end)

   it("gives the same bits on any number of threads", function()
      local a = signal(3 << 16, "complex")
      folds.same_on_any_threads(function() return dew.fft(a) end)
   end)

   it("compiles nothing for a length that it has seen", function()
      local a = signal(1009, "f32")
      dew.fft(a)
      collectgarbage()
      local compiles = dew.stats().compiles
      dew.fft(a)
      assert.equal(compiles, dew.stats().compiles)
   end)

   it("names a mistake", function()
      common.fails(function() dew.fft { 1, 2 } end, "fourier_spec.lua", "must be an array")
      common.fails(function() dew.fft(dew.zeros(4, "vec2")) end, "scalars or complex numbers, not of vec2")
      common.fails(function() dew.fft(dew.zeros(4), { axis = 0 }) end, "there is no axis 0")
      common.fails(function() dew.fft(dew.zeros(4), { invert = true }) end, "invert")
   end)
end)
