-- Half floats, cooperative groups and parts of a warp, in the hand-written kernels of spec/support/lanes.cu.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"
local process = require "spec.support.process"

local TEXT = assert(io.open("spec/support/lanes.cu")):read("a")

common.on_each_device("a hand-written kernel", function(device)
   if device == "cpu" then return end
   local m
   lazy_setup(function() m = dew.module(TEXT, { device = device }) end)
   lazy_teardown(function() m:free() end)

   local function output(name, threads, shape, type, ...)
      local out = dew.zeros(shape, type)
      m:launch(name, { grid = 1, block = threads }, out, ...)
      return out
   end

   it("rounds each operation on half floats as dew's own f16 does", function()
      local a, b = dew.map("(f16(normal(1) * 30), f16(normal(2)))", {}, { shape = 64 })
      local got = output("halves", 64, { 64, 8 }, "f16", a, b, 0.3)
      local wanted = { dew.map([[(f16(a + b), f16(a * b), f16(a / b), f16(f64(a) * b + f16(0.3)), f16(max(a, -b)),
         f16(a * 0.1), f16(if a < b then 0.3 else 0), f16(sqrt(abs(a))))]], { a = a, b = b }) }
      for i, want in ipairs(wanted) do assert.same(want:totable(), got:slice({}, i):totable(), i) end
      common.fails(function() output("halves", 1, 8, "f32", a, b, 0) end, "(half *out): an array of f16 is needed")
   end)

   it("adds pairs and neighbours atomically, and has bfloat16", function()
      local singles, brains = dew.zeros(2, "f16"), dew.zeros(5)
      local total = output("pairs", 64, 1, "vec2<f16>", singles, brains)[1]
      assert.same({ 64, 32, { 16, 16 }, { 258, 260, 110, 1.5078125, 3 } },
         { total.x, total.y, singles:totable(), brains:totable() })
   end)

   it("has tiles, which are the same at either width of a warp", function()
      for size, whole in pairs { [8] = false, [32] = true } do
         local got = output("tiles", 64, { 64, 9 }, "i32", whole):totable()
         for t = 0, 63 do
            local rank, first = t % size, t - t % size
            assert.same({ rank, t // size, 64 // size, size * first + size * (size - 1) // 2, first + size - 1, rank,
               whole and 0x2222 or 0x22, t // size == 40 // size and 1 or 0, 3 << (rank & ~1) & 0xff }, got[t + 1])
         end
      end
   end)

   it("has blocks and tiles as plain groups, and the threads that run together", function()
      assert.same({ 2016, 888, 6, 10, 135 }, output("groups", 64, 5, "i32"):totable())
   end)

   it("shuffles among some lanes while the rest wait at a barrier", function()
      assert.equal(36, output("eight", 64, 1, "i32")[1])
   end)

   it("matches and reduces among some lanes", function()
      local got = output("matches", 64, { 12, 3 }, "i64"):totable()
      for t = 0, 11 do assert.same({ 0x249 << t % 3, 0x1000, 66 }, got[t + 1]) end
   end)

   -- A real GPU may let its lanes stay apart, and one before Volta or of AMD's never leaves such a lock.
   if not device:find("^sim") then return end

   it("has its lanes part at a branch, and meet again after it", function()
      for _ = 1, 2 do -- in both orders
         local got = output("company", 30, { 30, 8 }, "i32"):totable()
         for t = 0, 29 do
            local few = t < 5 and 5 or 0
            assert.same({ t % 4 == 0 and 8 or -22, 30, few, 30, few, ({ 0, 20, 30 })[t % 3 + 1], 30, t < 20 and 20
               or 0 },
               got[t + 1])
         end
      end
   end)

   it("lets the holder of a lock go on", function()
      local total = dew.zeros(1, "i32")
      output("locked", 4, 1, "i32", total)
      assert.equal(8, total[1])
   end)

   it("keeps lanes in step through volatile memory", function()
      assert.equal(64, output("in_step", 64, 1, "f32")[1])
   end)
end)

describe("a hand-written kernel", function()
   it("is warned on CUDA alone if it needs its lanes in step", function()
      local function warnings(body, device)
         local text = "__global__ void k(int t) {\nvolatile __shared__ float s[64];\n" .. body .. "\n}"
         return process.lua(('warn("@on") dew.module(%q)'):format(text), { DEW_DEVICE = device })
      end
      local steps = "if (t < 32) { s[t] += s[t + 32]; s[t] += s[t + 16]; }"
      assert.matches("line 3 of the module: .*Volta and later do not promise", warnings(steps, "sim-cuda"))
      assert.matches("Volta", warnings("for (int d = 16; d; d /= 2) s[t] = s[t] + s[t + d];", "sim-cuda"))
      assert.equal("", warnings(steps, "sim-hip64"))
      assert.equal("", warnings("for (int d = 16; d; d /= 2) { if (t < d) s[t] += s[t + d]; __syncwarp(); }",
         "sim-cuda"))
   end)

   it("is told what groups cannot do", function()
      local text = "__global__ void k() { using namespace cooperative_groups; %s; }"
      for code, message in pairs { ["this_grid().sync()"] = "no cooperative launch",
         ["tiled_partition<64>(this_thread_block())"] = "16 or 32 threads" } do
         common.fails(function() dew.module(text:format(code), { device = "sim-cuda" }) end, message)
      end
   end)

   for _, compiler in ipairs(compilers.targets) do
      it(("of halves and groups compiles for %s #compilers #%s"):format(compiler.arch, compiler.target), function()
         compilers.require(compiler.target)
         local code = dew.compile(compiler.target, TEXT, { arch = compiler.arch, module = true })
         assert.truthy(code:find("\0dew_kernel_matches\0", 1, true))
      end)
   end
end)
