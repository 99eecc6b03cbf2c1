-- A tour of the interface, for the specs of faults and of threads. Each visit to a stop is made in a new Lua state, so
-- that no cache spares it an allocation or a call.
local rationed = require "rationed"
local host = require "spec.host"

local tour = {}

local CUDA = "#include <cuda_runtime.h>\n__global__ void k(int *x) { *x = __ballot(threadIdx.x % 32); cudaFree(x); }"
local LOOPS = "for i = 1, 3 with s = x while s < 20 do s + (for j = i, 2 with t = s do t * m[i, j] + 1)"

local function whole(source) return source.helpers .. source.code end

-- Each is given dew, the inputs and a scratch folder. What it returns is compared as text.
tour.stops = {
   parse = function(dew) return dew.parse("let (a, b) = (x + 1, v.zy); if a < 2 then b else -b"), dew.parse(LOOPS) end,
   check = function(dew) return assert(dew.check("m * normalize(v) + 1", { m = "mat3", v = "vec3" })) end,
   build = function(dew)
      local x, y = dew.vars("x", "y")
      local sum = dew.loop(1, 3, { x }, function(i, s) return s * y + i end)
      return dew.tuple(sum, dew.fn.sin(x).x):subs { y = "2 * z" }, sum:vars()
   end,
   define = function(dew) return dew.define("bump", { "t" }, "exp(-t * t)")(dew.var("u")), dew.parse("bump(2)") end,
   eval = function(dew) return dew.parse("for i = 1, 3 with s = v do s * 2"):eval { v = dew.vec2(1, 2) + 1 } end,
   diff = function(dew) return dew.parse("for i = 1, 3 with s = x do s * sin(x)"):diff("x") end,
   grad = function(dew) return dew.parse("length(p) * p.x"):grad("p", { p = "vec2" }) end,
   emit = function(dew) return whole(dew.emit_hip("let d = dot(a, a); d * a // 2", { a = "vec3" })) end,
   emit_fn = function(dew) return whole(dew.emit_fn("c", "f", "(x, " .. LOOPS .. ")", { "x", "m: f32[]" })) end,
   shader = function(dew) return whole(dew.emit_fn("wgsl", "f", "z * z + cbrt(x)", { "x", "z: complex" })) end,
   emit_kernel = function(dew)
      return whole(dew.emit_kernel("cuda", "k", "x * t", { "x: f32[]", "t" }, { reduce = "sum" }))
   end,
   arrays = function(dew, given)
      return dew.array({ { 1, 2 }, { 3, 4 } }, "vec2"), dew.range(1, 3), given.m:view(2):copy(), given.x:astype("u8")
   end,
   map = function(dew, given) return dew.map("(k * k * sin(x) + m, x < 2)", { x = given.x, m = given.m, k = 2 }) end,
   overlap = function(dew, given)
      local copy = given.x:copy()
      return dew.map("2 * x", { x = copy:view(1, 2) }, { out = copy:view(2, 3) })
   end,
   views = function(_, given)
      local copy = given.m:copy()
      copy:slice({}, { 3, 1, -1 }):fill(copy)
      return copy:transpose(), copy:transpose():bytes(), copy:group("vec3").y:sum { keep = true }
   end,
   operators = function(_, given)
      local product = given.x * given.m
      return (product * 2):sum(), product * 2
   end,
   readers = function(_, given)
      local copy = given.x:copy()
      local kept = copy + 1
      copy:fill(kept)
      local copied = { copy + 1, copy + 1 }
      copy[1] = 7
      local computed = copy + 1
      copy[2] = 8
      return copy, kept, copied[1], computed
   end,
   line = function(dew) return dew.range(1, 100), dew.linspace(0, 1, 100) end,
   joining = function(dew, given) return dew.concat { given.m:slice(1), given.x }:take { 4, 1 } end,
   edges = function(dew, given) return dew.map("sample(e, x)", { x = given.x, e = given.x:edge "error" }) end,
   kernel = function(dew, given)
      local kernel = dew.kernel(function(x, t) return x * t end)
      return kernel(given.x, 2), kernel:source(), kernel
   end,
   loops = function(dew, given) return dew.map(LOOPS, given) end,
   reduce = function(dew, given) return dew.reduce({ "sum", "argmax", "variance" }, "x * m", given) end,
   threads = function(dew)
      dew.config { threads = 3 }
      return dew.full(6e5, 1):sum()
   end,
   axis = function(_, given) return given.m:sum { axis = 1 }, given.m:argmin { axis = 2 } end,
   scan = function(dew, given) return dew.scan("sum", "x + m", given) end,
   filter = function(dew, given) return dew.filter("m > 2", "(m, x)", given) end,
   scatter = function(dew, given) return dew.scatter("sum", "i32(x)", "m", given, { out = dew.zeros(3) }) end,
   sort = function(_, given) return given.m:sort { axis = 1, descending = true }, given.x:argsort() end,
   selection = function(dew, given)
      return given.m:median(), given.m:topk(2), dew.search(given.x, 2), given.x:unique()
   end,
   matmul = function(dew, given)
      local square = dew.full({ 6, 6 }, 2, { device = given.x.device })
      return dew.matmul(square, square:transpose()), dew.matmul(given.m, given.x)
   end,
   solve = function(dew, given)
      local solved, x = pcall(dew.lstsq, given.m, given.m)
      if not solved and x:find("install") then return "there is no LAPACK" end
      assert(solved, x)
      return x.shape, dew.solve(given.m:slice({}, { 1, 2 }), given.m).shape
   end,
   fft = function(dew, given) return dew.fft(given.m, { axis = { 1, 2 } }) end,
   gradient = function(dew, given)
      return dew.grad(function(m, k)
         local buffer = given.x:copy()
         local looped = dew.map(LOOPS, { m = m, x = k * buffer })
         buffer:fill(0)
         return (looped:slice(1) * dew.map("m[index(1) - 1, index(2)]", { m = m })):max()
      end, given.m, 2)
   end,
   noise = function(dew, given) return dew.map("diff(noise(x / 2, hash(index())), x)", given) end,
   compare = function(dew, given) return select(2, dew.compare(given.x, given.x + 1)).mismatches end,
   npy = function(dew, given, folder)
      assert(dew.save(folder .. "/m.npy", given.m))
      return assert(dew.load(folder .. "/m.npy", "f64"))
   end,
   png = function(dew, given, folder)
      local saved, message = dew.save(folder .. "/m.png", given.m)
      if not saved and message:find("libpng") then return "built without libpng" end
      assert(saved, message)
      return assert(dew.load(folder .. "/m.png"))
   end,
   jpeg = function(dew, given, folder)
      local saved, message = dew.save(folder .. "/m.jpg", given.m)
      if not saved and message:find("without libjpeg") then return "built without libjpeg" end
      assert(saved, message)
      return assert(dew.load(folder .. "/m.jpg"))
   end,
   npz = function(dew, given, folder)
      local saved, message = dew.save(folder .. "/m.npz", given, { compress = true })
      if not saved and message:find("without libzip") then return "built without libzip" end
      assert(saved, message)
      local loaded = assert(dew.load(folder .. "/m.npz", { names = { "m", "x" } }))
      return loaded.m, loaded.x
   end,
   csv = function(dew, given, folder)
      assert(dew.save(folder .. "/m.csv", { x = given.x, y = given.m:slice(2), word = { "a", "=b", "c,d" } }))
      local loaded = assert(dew.load(folder .. "/m.csv", { skip = { 9 } }))
      return loaded.x, loaded.y, loaded.word[2], loaded.word[3]
   end,
   show = function(dew, given)
      local options = { print = false, width = 20, height = 4 }
      return dew.show(given.x, options), dew.show(given.m, options)
   end,
   help = function(dew) return assert(dew.help("scan")) end,
   hipify = function(dew) return dew.hipify(CUDA), #dew.audit(CUDA) end,
   gpu_reduce = function(dew, given) return dew.reduce("sum", "x * x", { x = given.x:to("sim-cuda") }) end,
   gpu_filter = function(dew, given) return dew.filter("x > 1", "x", { x = given.x:to("sim-hip64") }) end,
   gpu_module = function(dew, given)
      local x = given.x:to(given.x.device.name == "cpu" and "sim-cuda" or given.x.device)
      local module <close> = dew.module([[
         #include "spec/support/project/include/timing.cuh"
         namespace outer { __constant__ float step; }
         __global__ void k(float *x, int n) { *x = n; }
         template <int N> __global__ void add(float *x) { *x += N * outer::step; }
         int main() {}]], { device = x.device, paths = { "." } })
      module:launch("k", { grid = 1, block = 1 }, x, 7)
      module:set("step", 2)
      module:launch("add<3>", { grid = 1, block = 1 }, x)
      module:get("step"):free()
      return x
   end,
}

-- Those that work on the device of their inputs.
tour.on_device = { "arrays", "map", "overlap", "views", "joining", "edges", "kernel", "loops", "reduce", "axis", "scan",
   "filter", "scatter", "compare", "npy", "csv", "show", "gpu_module", "readers", "sort", "matmul" }

-- Each calls `work` with something failing after so many steps, and gives whether it did, and what pcall would.
-- Beside it is what the error must say. "stack overflow" is Lua's own wording for a stack that it cannot grow.
local HARDSHIPS = {
   ["Lua's"] = { host.starve, "not enough memory", "stack overflow" },
   ["dew's"] = { rationed.starve, "not enough memory" },
   ["one of dew's"] = { function(step, work) return rationed.starve(step, work, 1) end, "not enough memory" },
   ["the device's"] = { function(step, work)
      local sim = require "spec.simulator"
      sim.memory(sim.live().bytes + 64 * step)
      local ok, result = pcall(work)
      sim.memory()
      return not ok, ok, result
   end, "failed on sim%-.*out of memory" },
   ["a vendor's call"] = { function(step, work)
      local sim = require "spec.simulator"
      sim.fail("*", step + 1)
      local ok, result = pcall(work)
      return sim.fail(), ok, result
   end, "%w+ failed.*sim%-" },
}

local function text_of(...)
   local parts = table.pack(...)
   for i = 1, parts.n do parts[i] = tostring(parts[i]) end
   return table.concat(parts, "\n")
end

local function inputs(dew)
   return { x = dew.frombytes(("fff"):pack(1, 2, 3)), m = dew.array { { 1, 2, 3 }, { 4, 5, 6 } } }
end

local function digest_of(text)
   local digest = 0
   for at = 1, #text do digest = digest * 31 + text:byte(at) end
   return ("%x"):format(digest)
end

-- Makes every stop that needs no simulator, in peace, from the one of the given number on. Gives a digest of each.
function tour.make(first, folder)
   local dew, names, digests = require "dew", {}, {}
   dew.use("cpu")
   for name in pairs(tour.stops) do names[#names + 1] = not name:find("^gpu") and name or nil end
   table.sort(names)
   for i = first, first + #names - 1 do
      local at = 1 + i % #names
      digests[at] = names[at] .. "=" .. digest_of(text_of(tour.stops[names[at]](dew, inputs(dew), folder)))
   end
   return table.concat(digests, " ")
end

-- Makes a stop under a hardship, and then again in peace. Gives whether anything was refused, and a digest.
function tour.visit(name, hardship, step, folder, device)
   local dew = require "dew"
   dew.use(device)
   -- Lua makes a metatable for its first long buffer, and never mends one that it could not finish.
   assert(("x"):rep(1e4))
   local given = inputs(dew)
   local before, bytes = given.x:bytes() .. given.m:bytes(), dew.stats().bytes
   local function work() return text_of(tour.stops[name](dew, given, folder)) end

   local impose, said, also = table.unpack(HARDSHIPS[hardship])
   local refused, ok, result = impose(step, work)
   assert(ok or refused and (result:find(said) or result:find(also or said)), result)
   assert(given.x:bytes() .. given.m:bytes() == before, "an input has changed")
   local again = work()
   assert(not ok or result == again, ("it gave\n%s\nand then\n%s"):format(result, again))
   collectgarbage()
   collectgarbage()
   assert(dew.stats().bytes == bytes, "an array is left over")
   return ("%s %s"):format(refused, digest_of(again))
end

return tour
