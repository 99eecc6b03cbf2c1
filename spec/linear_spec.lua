-- matmul, solve and lstsq, with their libraries and without.
local common = require "spec.support.common"
local dew = require "dew"
local needing = require "spec.support.needing"
local numpy = require "spec.support.numpy"
local process = require "spec.support.process"

local seed = 0

-- Small whole numbers, whose products and sums are exact in any order.
local function whole(shape, type)
   seed = seed + 1
   local part = "(i32(hash(index(), %d, %d) %% 9) - 4)"
   if not type:find("complex") then return numpy.sample(part:format(seed, 1), shape, type) end
   return numpy.sample(("complex(%s, %s)"):format(part:format(seed, 1), part:format(seed, 2)), shape, type)
end

local function normal(shape, type)
   seed = seed + 1
   local text = type:find("complex") and "complex(normal(%d), normal(%d, 1))" or "normal(%d)"
   return numpy.sample(text:format(seed, seed), shape, type)
end

local function ask_product(ask, a, b)
   local got = dew.matmul(a, b)
   ask(got, "a @ b", { a = a, b = b }, function(_, answer, about)
      assert.equal(answer.type, got.type, about)
      numpy.within(0)(got, answer, about)
   end)
end

common.on_each_device("a product of matrices", function()
   local scratch = require "spec.support.scratch"()

   needing("numpy", it)("is NumPy's for each field, with views taken as they are", function()
      numpy.agrees(scratch, function(ask)
         for _, type in ipairs { "f32", "f64", "complex", "complex<f64>" } do
            local a, b = whole({ 3, 23, 17 }, type), whole({ 3, 17, 19 }, type)
            ask_product(ask, a, b)
            ask_product(ask, a, b:slice(2))
            ask_product(ask, b:slice(1):transpose(), a:slice(3):transpose())
            ask_product(ask, a:slice(1, { 2, -2, 2 }, { 3, 11 }), b:slice(2, { 1, 9 }, { 4, -1 }))
            ask_product(ask, a:slice(1), b:slice(1, {}, 5))
            ask_product(ask, b:slice(1, {}, 5), a:slice(1):transpose())
            ask_product(ask, a:slice(1, 2), b)
         end
      end)
   end)
end)

common.on_few_devices("linear algebra", function(device)
   local scratch = require "spec.support.scratch"()
   local is_simulated = device:find("^sim")

   needing("numpy", it)("multiplies vectors, batches, empty arrays and any scalars as NumPy does", function()
      local shapes = { { { 5 }, { 5 } }, { { 40, 3, 3 }, { 40, 3, 2 } }, { { 2, 1, 9, 8 }, { 3, 8, 7 } },
         { { 3, 0 }, { 0, 4 } }, { { 0, 9, 9 }, { 9, 9 } }, { { 300 }, { 2, 300, 5 } }, { { 1, 1 }, { 1, 200 } },
         { { 200, 1 }, { 1, 1 } } }
      local types = { { "f32", "f32" }, { "i32", "i32" }, { "i64", "i32" }, { "f64", "f32" }, { "f32", "complex" },
         { "bool", "bool" } }
      numpy.agrees(scratch, function(ask)
         for i = 1, is_simulated and 1 or #types do
            for j = 1, is_simulated and 3 or #shapes do
               ask_product(ask, whole(shapes[j][1], types[i][1]), whole(shapes[j][2], types[i][2]))
            end
         end
         ask_product(ask, whole({ 20, 30 }, "f32"):slice({ -1, 1, -1 }, { 1, -1, 2 }), whole({ 15, 8 }, "f32"))
      end)
   end)

   it("multiplies into out, which may be a factor or a view", function()
      local a = dew.map("f32(index(2) == index(1) % 8 + 1)", nil, { shape = { 8, 8 } })
      local before = a * 1
      assert.equal(a, dew.matmul(a, a, { out = a }))
      assert.same({ 0, 0, 1, 0, 0, 0, 0, 0 }, a:slice(1):totable())
      assert.equal(1, before:get(1, 2))
      local out = dew.zeros { 8, 8 }
      dew.matmul(a, a, { out = out:transpose() })
      assert.same({ 1, 0 }, { out:get(5, 1), out:get(2, 1) })
   end)

   needing("numpy lapack", it)("solves as NumPy does", function()
      numpy.agrees(scratch, function(ask)
         for _, type in ipairs(is_simulated and { "f64" } or { "f32", "f64", "complex", "complex<f64>" }) do
            local check = numpy.within(type:find("64") and 1e-11 or 1e-6)
            for _, size in ipairs(is_simulated and { 5 } or { 1, 5, 257, 401 }) do
               local a, column, columns = normal({ size, size }, type), normal(size, type), normal({ 3, size }, type)
               ask(dew.solve(a, column), "np.linalg.solve(a, b)", { a = a, b = column }, check)
               a, columns = a:transpose(), columns:transpose()
               ask(dew.solve(a, columns), "np.linalg.solve(a, b)", { a = a, b = columns }, check)
            end
         end
      end)
   end)

   needing("numpy lapack", it)("fits tall, wide and deficient systems as NumPy does", function()
      numpy.agrees(scratch, function(ask)
         for _, type in ipairs(is_simulated and { "f64" } or { "f32", "f64", "complex<f64>" }) do
            local check = numpy.within(type:find("64") and 1e-11 or 1e-6)
            for _, shape in ipairs(is_simulated and { { 9, 4 } } or { { 9, 4 }, { 4, 9 }, { 6, 6 }, { 50021, 7 } }) do
               local a, b = normal(shape, type), normal({ shape[1], 2 }, type)
               ask(dew.lstsq(a, b), "np.linalg.lstsq(a, b, None)[0]", { a = a, b = b }, check)
               local twice, column = dew.concat({ a, a }, 2), b:slice({}, 1)
               ask(dew.lstsq(twice, column), "np.linalg.lstsq(a, b, 1e-10)[0]", { a = twice, b = column }, check)
            end
         end
      end)
   end)
end)

describe("linear algebra", function()
   it("gives narrow integers room, and wraps i32 as a map does", function()
      local bytes = dew.full({ 2, 2 }, 200, "u8")
      assert.equal("i32[2] on cpu {80000, 80000}", tostring(dew.matmul(bytes, bytes):slice(1)))
      assert.equal(0, dew.matmul(dew.full(1, 1 << 16, "i32"), dew.full(1, 1 << 16, "i32"))[1])
   end)

   it("is right on any number of threads, in tiles and in slices of a long inner axis", function()
      local threads = dew.config().threads
      finally(function() dew.config { threads = threads } end)
      local a, b = whole({ 301, 210 }, "f32"), whole({ 210, 157 }, "f32")
      local exact = dew.matmul(a:astype "i32", b:astype "i32")
      for _, count in ipairs { 1, 2, 7 } do
         dew.config { threads = count }
         assert.equal(0, numpy.error_of(dew.matmul(a, b), exact))
      end
      local ones = dew.full({ 1000, 2200 }, 1, "f32")
      assert.is_true(dew.fn.eq(dew.matmul(ones, ones:transpose()), 2200):all())
   end)

   needing("lapack", it)("gives nil and a message for a singular matrix, however it is rounded", function()
      local b = dew.array { 1, 2, 3 }
      common.refused("singular", dew.solve(dew.zeros { 3, 3 }, b))
      common.refused("singular", dew.solve(dew.array { { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } }, b))
      common.refused("singular", dew.solve(dew.array({ { .1, .2, .3 }, { .4, .5, .6 }, { .7, .8, .9 } }, "f64"), b))
      local large = normal({ 300, 300 }, "f64")
      large:slice(290):fill(large:slice(7) * 3 - large:slice(150))
      common.refused("singular", dew.solve(large, normal(300, "f64")))
      local scaled = dew.array({ { 1e-30, 0, 0 }, { 0, 1, 1 }, { 0, 1e30, 2e30 } }, "f64")
      assert.near(1e30, dew.solve(scaled, b)[1], 1e16)
   end)

   needing("lapack", it)("solves systems of integers in f64, and empty ones", function()
      local x = dew.solve(dew.array({ { 2, 0 }, { 0, 4 } }, "i32"), dew.array({ 1, 1 }, "i32"))
      assert.equal("f64[2] on cpu {0.5, 0.25}", tostring(x))
      assert.same({ 0 }, dew.solve(dew.zeros { 0, 0 }, dew.zeros(0)).shape)
      assert.same({ 0, 0 }, dew.lstsq(dew.zeros { 0, 2 }, dew.zeros(0)):totable())
   end)

   it("names a mistake", function()
      local a = dew.zeros { 2, 3 }
      common.fails(function() dew.matmul(a, a) end, "linear_spec.lua", "{2, 3} and {2, 3}", "3 columns", "2 rows")
      common.fails(function() dew.matmul(dew.zeros { 2, 3, 3 }, dew.zeros { 4, 3, 3 }) end, "do not broadcast")
      common.fails(function() dew.matmul(a, 2) end, "the second argument must be an array")
      common.fails(function() dew.matmul(dew.zeros(3, "vec3"), a) end, "scalars or complex numbers")
      common.fails(function() dew.matmul(a, dew.zeros(3), { out = dew.zeros(3) }) end, "out has the shape {3}")
      common.fails(function() dew.matmul(a, dew.zeros(3, { device = "sim-cuda" })) end, "cpu and sim-cuda")
      common.fails(function() dew.solve(a, dew.zeros(2)) end, "must be square", "lstsq")
      common.fails(function() dew.lstsq(a, dew.zeros(3)) end, "as many rows")
      common.fails(function() dew.lstsq(a, dew.array { 1, 0 / 0 }) end, "finite")
   end)
end)

describe("the libraries", function()
   local PRODUCT = "local a = dew.full({ 30, 30 }, 2) io.write(('%d '):format(dew.matmul(a, a):sum())) "
   local SHOW = [[
      local function show()
         local threads = io.open("/proc/self/status"):read("a"):match("Threads:%s*(%d+)")
         io.write(io.open("/proc/self/maps"):read("a"):find("lib%a*blas") and "open " or "closed ", threads, " ")
      end ]]

   needing("lapack", it)("are opened at first use, and start no threads of their own", function()
      if os.getenv("DEW_SPEC_EMULATOR") then return pending("the emulator has threads of its own") end
      local output = process.lua(SHOW .. "show() dew.config { threads = 1 } " .. PRODUCT .. [[
         local large = dew.map("normal(1)", nil, { shape = { 500, 500 } })
         dew.matmul(large, large) dew.solve(large, large) dew.lstsq(large, large:slice(1)) show()]],
         { DEW_DEVICE = "cpu" })
      assert.equal("closed 1 108000 open 1 ", output)
   end)

   it("are not needed to multiply, and solving names their package", function()
      local output = process.lua(PRODUCT .. "print(pcall(dew.solve, a, a))",
         { DEW_DEVICE = "cpu", DEW_BLAS_LIBRARY = "0" })
      assert.matches("^108000 false.*install libopenblas0", output)
      assert.equal("108000 ", process.lua(PRODUCT, { DEW_DEVICE = "cuda:0", DEW_CUBLAS_LIBRARY = "0",
         DEW_CUDA_LIBRARY = process.simulator, DEW_NVRTC_LIBRARY = process.simulator }))
   end)

   it("give an error if one that is named does not serve", function()
      local code = "local a = dew.zeros { 30, 30 } print(pcall(dew.matmul, a, a))"
      assert.matches("^false.*DEW_BLAS_LIBRARY.*nowhere.so",
         process.lua(code, { DEW_DEVICE = "cpu", DEW_BLAS_LIBRARY = "nowhere.so" }))
      assert.matches("^false.*DEW_BLAS_LIBRARY.*sgemm_",
         process.lua(code, { DEW_DEVICE = "cpu", DEW_BLAS_LIBRARY = "libm.so.6" }))
   end)
end)
