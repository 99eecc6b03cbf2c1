-- The simulator's race check, and lanes that keep in step through volatile accesses.
local common = require "spec.support.common"
local dew = require "dew"
local kernels = require "spec.support.kernels"

-- One text, since compiling is the slow part. A kernel is told by `safe` whether to order its accesses.
local PLAIN = [[
__global__ void neighbour(int *out, bool safe) {
    __shared__ int s[128];
    s[threadIdx.x] = threadIdx.x; // write neighbour
    if (safe) __syncthreads();
    out[threadIdx.x] = s[127 - threadIdx.x]; // read neighbour
}
__global__ void reuse(int *out, bool safe) {
    extern __shared__ int s[];
    s[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = s[0]; // read reuse
    if (safe) __syncthreads();
    s[threadIdx.x] = 2; // write reuse
}
__global__ void lanes(int *out, bool safe) {
    __shared__ int s[128];
    s[threadIdx.x] = 1; // write lanes
    if (safe) __syncwarp();
    out[threadIdx.x] = s[threadIdx.x ^ 1]; // read lanes
}
__global__ void warps(int *out, bool safe) {
    __shared__ int s[128];
    s[threadIdx.x] = 1; // write warps
    __syncwarp();
    out[threadIdx.x] = s[threadIdx.x ^ (safe ? 31 : 64)]; // read warps
}
__global__ void blocks(int *out, bool safe) {
    __syncthreads();
    if (threadIdx.x == 0 && safe) atomicAdd(out, 1);
    if (threadIdx.x == 0 && !safe) *out += 1; // write blocks // read blocks
}
__global__ void bytes(int *out, bool safe) {
    char *own = (char *)out + threadIdx.x;
    *own = 1; // write bytes
    if (!safe && threadIdx.x == 5) out[100] = own[2]; // read bytes
}
__global__ void zeroing(int *out, bool safe) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0; // write zeroing
    if (safe) __syncthreads();
    atomicAdd(&total, 1); // read zeroing
}
__global__ void counting(int *out, bool safe) {
    atomicAdd(out, 1); // write counting
    if (safe) __syncthreads();
    if (threadIdx.x == 0) out[1] = out[0]; // read counting
}
__global__ void last_block(int *out, bool safe) {
    __shared__ bool is_last;
    if (threadIdx.x == 9) out[2 + blockIdx.x] = 1; // write last_block
    safe ? __threadfence() : __threadfence_block();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicAdd(out, 1) == gridDim.x - 1;
    __syncthreads();
    if (is_last && threadIdx.x == 0) out[0] = 0;
    if (is_last && threadIdx.x < gridDim.x) atomicAdd(out + 1, out[2 + threadIdx.x]); // read last_block
}
__global__ void too_late(int *out, bool safe) {
    if (threadIdx.x) return;
    if (safe) out[2 + blockIdx.x] = 1;
    __threadfence();
    if (!safe) out[2 + blockIdx.x] = 1; // write too_late
    if (atomicAdd(out, 1) == 2) out[1] = out[2] + out[3] + out[4]; // read too_late
}
__global__ void locked(int *out, bool safe) {
    while (atomicCAS(out, 0, 1)) continue;
    out[1] += 1; // write locked // read locked
    if (safe) __threadfence();
    atomicExch(out, 0);
}
__device__ int variable;
__global__ void device_variable(int *out, bool safe) {
    if (threadIdx.x) return;
    if (blockIdx.x == 0 || !safe) variable = *out; // write device_variable // read device_variable
}
struct Big { int at[12]; };
__global__ void structs(int *out, bool safe) {
    Big *all = (Big *)out;
    if (threadIdx.x == 0) all[1] = all[0]; // write structs
    if (safe) __syncthreads();
    if (threadIdx.x == 70) memcpy(all + 2, all + 1, sizeof(Big)); // read structs
}
__global__ void swapping(int *out) {
    int expected, seen = *out;
    do {
        expected = seen;
        seen = atomicCAS(out, expected, expected + 2);
    } while (seen != expected);
}
__global__ void shift(const int *from, int *to) { to[threadIdx.x] = __ldg(from + threadIdx.x + 1); }
]]

local VOLATILE = [[
__device__ void fold(volatile float *s, int t) {
    s[t] += s[t + 32]; s[t] += s[t + 16]; s[t] += s[t + 8]; s[t] += s[t + 4]; s[t] += s[t + 2]; s[t] += s[t + 1];
}
__global__ void classic(int *out) {
    __shared__ float s[64];
    s[threadIdx.x] = 1;
    __syncthreads();
    if (threadIdx.x < 32) fold(s, threadIdx.x);
    if (threadIdx.x == 0) *out = s[0];
}
__device__ void halve(volatile int *s, int t, int apart) { if (t < apart) s[t] += s[t + apart]; }
__device__ int first(volatile int *s) { return s[0]; }
__global__ void narrowing(int *out) {
    volatile __shared__ int s[32];
    s[threadIdx.x] = threadIdx.x;
    for (int apart = 16; apart; apart /= 2) halve(s, threadIdx.x, apart);
    out[threadIdx.x] = first(s);
}
__global__ void running(int *out) {
    volatile __shared__ int s[32];
    int t = threadIdx.x;
    s[t] = 1;
    for (int apart = 1; apart < 32; apart *= 2)
        if (t >= apart) s[t] += s[t - apart];
    out[t] = s[31 - t];
}
__global__ void across_warps(int *out) {
    volatile __shared__ int s[128];
    s[threadIdx.x] = 1;
    out[threadIdx.x] = s[threadIdx.x ^ 64];
}
__global__ void after_a_fence(int *out) {
    volatile __shared__ int s[256];
    s[threadIdx.x] = 1;
    __threadfence_block();
    __syncthreads();
    for (int apart = 128; apart; apart /= 2)
        if (threadIdx.x < apart) s[threadIdx.x] += s[threadIdx.x + apart];
}
__global__ void locked(volatile int *out) {
    while (atomicCAS((int *)out + 1, 0, 1)) continue;
    *out += 1;
    __threadfence();
    atomicExch((int *)out + 1, 0);
}
__global__ void flag(int *out) {
    volatile __shared__ int ready;
    if (threadIdx.x == 0) ready = 0;
    __syncthreads();
    if (threadIdx.x == 0) while (!ready) continue;
    if (threadIdx.x == 1) ready = 7;
    if (threadIdx.x == 0) *out = ready;
}
]]

local GRIDS = { blocks = 3, last_block = 3, too_late = 3, locked = 2, device_variable = 2 }

local function line_of(mark)
   return ("line %d"):format(select(2, PLAIN:sub(1, (PLAIN:find("// " .. mark, 1, true))):gsub("\n", "")) + 1)
end

for _, device in ipairs { "sim-cuda", "sim-hip64" } do
   describe("the race check on " .. device, function()
      local plain, volatile
      lazy_setup(function()
         plain, volatile = dew.module(PLAIN, { device = device }), dew.module(VOLATILE, { device = device })
      end)

      local function run(module, name, grid, block, ...)
         local out = dew.zeros(128, { type = "i32", device = device })
         module:launch(name, { grid = grid, block = block, shared = 512 }, out, ...)
         return out
      end

      for name in PLAIN:gmatch("void ([%w_]+)%(int %*out, bool safe%)") do
         it("names both lines in either order of the threads, and passes the mended kernel: " .. name, function()
            for _ = 1, 2 do
               local message = common.fails(function() run(plain, name, GRIDS[name] or 1, 128, false) end, "race", name)
               local lines, wanted = { message:match("(line %d+),.*(line %d+),") }, { line_of("write " .. name),
                  line_of("read " .. name) }
               table.sort(lines)
               table.sort(wanted)
               assert.same(wanted, lines, message)
            end
            for _ = 1, 2 do run(plain, name, GRIDS[name] or 1, 128, true) end
         end)
      end

      it("says which memory, threads and accesses", function()
         assert.matches("race on shared memory in %S+: thread %(%d+, 0, 0%) of block %(0, 0, 0%) %a+ it at line",
            common.fails(function() run(plain, "neighbour", 1, 128, false) end, "wrote it", "read it"))
         common.fails(function() run(plain, "blocks", 2, 1, false) end, "global memory", "of another block")
         common.fails(function() run(plain, "counting", 1, 2, false) end, "atomically changed it")
      end)

      it("passes the usual loop round atomicCAS", function() assert.equal(512, run(plain, "swapping", 2, 128)[1]) end)

      it("sees through two arguments that are one array", function()
         local a = dew.zeros(65, { type = "i32", device = device })
         plain:launch("shift", { grid = 1, block = 64 }, a, a:copy())
         for _ = 1, 2 do
            common.fails(function() plain:launch("shift", { grid = 1, block = 64 }, a, a) end, "race")
         end
      end)

      it("names an included text", function()
         local module = dew.module("__global__ void k(int *out) { set(out); }",
            { device = device, include = "\n__device__ void set(int *p) { *p = threadIdx.x; }" })
         common.fails(function() run(module, "k", 1, 2) end, "line 2 of include")
      end)

      it("is turned off by DEW_SIM_RACES=0, which leaves lanes in step", function()
         finally(function() kernels.setenv("DEW_SIM_RACES", nil) end)
         kernels.setenv("DEW_SIM_RACES", "0")
         assert.equal(3, run(plain, "blocks", 3, 1, false)[1])
         assert.equal(64, run(volatile, "classic", 1, 64)[1])
         kernels.setenv("DEW_SIM_RACES", "off")
         common.fails(function() run(plain, "blocks", 1, 1, true) end, "DEW_SIM_RACES must be 0 or 1, not 'off'")
      end)

      it("takes a warp's lanes through volatile accesses in step, and together again after a branch", function()
         for _ = 1, 2 do
            assert.equal(64, run(volatile, "classic", 1, 64)[1])
            local totals, running = run(volatile, "narrowing", 1, 32), run(volatile, "running", 1, 32)
            for lane = 1, 32 do assert.same({ 496, 33 - lane }, { totals[lane], running[lane] }) end
         end
      end)

      it("does not take volatile for a barrier between warps", function()
         common.fails(function() run(volatile, "across_warps", 1, 128) end, "race on shared memory")
         for _ = 1, 2 do common.fails(function() run(volatile, "after_a_fence", 1, 256) end, "race") end
      end)

      it("lets a lane wait for another of its warp", function()
         assert.equal(192, run(volatile, "locked", 2, 96)[1])
         assert.equal(7, run(volatile, "flag", 1, 2)[1])
      end)
   end)
end

describe("dew's own kernels", function()
   -- Each barrier, and the fence that publishes a block's result, is skipped if SKIPPED has its line.
   local SKIPPING = [[
      /^#line 1 "prelude"/a extern "C" char *getenv(const char *); extern "C" int atoi(const char *);
      s/^( *)__syncthreads\(\);/\1if (__LINE__ != atoi(getenv("SKIPPED"))) __syncthreads();/
      s/^        __threadfence\(\);/if (__LINE__ != atoi(getenv("SKIPPED"))) __threadfence();/]]

   local CALLS = {
      reduce = [[dew.reduce({ "sum", "max" }, "x", { x = x })]],
      axis = [[dew.reduce({ "sum", "max" }, "x", { x = x }, { axis = 1 })]],
      scan = [[dew.scan({ "sum", "max" }, "x", { x = x })]],
      filter = [[dew.filter("x == 0", "x", { x = x })]],
      scatter = [[dew.scatter("sum", "index() % 99", 1, {}, { shape = #x, out = dew.zeros(99, "i32") })]],
   }
   -- A filter has one fold, and so does not need the two barriers that free shared memory for the next.
   local OUTCOMES = {
      reduce = "race race race race", axis = "race race", scan = "race race race race",
      filter = "race passed race race race passed", scatter = "race race race",
   }

   for name, call in pairs(CALLS) do
      it("have a race without any barrier that they need: " .. name, function()
         local text = kernels.launched_by("sim-cuda", "local x = dew.zeros(9) " .. call)[1]
         local lines, number = {}, 0
         for line in text:gmatch("([^\n]*)\n") do
            number = number + 1
            local orders = line:find("^ *__syncthreads%(%);") or line == "        __threadfence();"
            if orders then table.insert(lines, number) end
         end
         local outcomes = kernels.run_altered(SKIPPING, ([[
            dew.use("sim-cuda")
            local x, outcomes = dew.zeros(20000), {}
            for _, line in ipairs { 0, %s } do
               require "spec.support.kernels".setenv("SKIPPED", line)
               local ok, message = pcall(function() %s end)
               local race = not ok and message:match("a (race) on .* line %%d+, .* line %%d+")
               table.insert(outcomes, ok and "passed" or race or message)
            end
            return table.concat(outcomes, " ")]]):format(table.concat(lines, ", "), call))
         assert.equal("passed " .. OUTCOMES[name], outcomes)
      end)
   end
end)
