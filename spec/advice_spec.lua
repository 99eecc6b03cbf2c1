-- Follows the audit's advice to the letter, and runs the kernels before and after on the simulator.
local dew = require "dew"

-- Each kernel is right on NVIDIA. Its 128 threads write to `out`, which starts as zeros.
local BEFORE = [[
__global__ void butterfly(int *out) {
    int v = threadIdx.x;
    for (int d = 16; d; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);
    if (threadIdx.x % 32 == 0) atomicAdd(out, v);
}
__global__ void broadcast(int *out) {
    const int lane = threadIdx.x & 31;
    out[threadIdx.x] = __shfl((int)threadIdx.x, 31) - lane;
}
__global__ void count(int *out) {
    const int votes = __popc(__ballot(threadIdx.x % 3 == 0));
    if (threadIdx.x % 32 == 0) atomicAdd(out, votes);
}
__global__ void rank(int *out) {
    const int lane = threadIdx.x % 32;
    const unsigned votes = __ballot(threadIdx.x % 5 == 0);
    out[threadIdx.x] = __popc(votes & ((1u << lane) - 1));
}
__global__ void scan(int *out) {
    int v = threadIdx.x, lane = threadIdx.x % 32;
    for (int d = 1; d < 32; d *= 2) { int other = __shfl_up(v, d); if (lane >= d) v += other; }
    out[threadIdx.x] = v;
}
__global__ void mixed_sum(int *out) {
    int v = threadIdx.x;
    for (int d = 16; d; d /= 2) v += __shfl_down(v, d);
    if (threadIdx.x % warpSize == 0) atomicAdd(out, v);
}
__global__ void mixed_leader(int *out) {
    int v = threadIdx.x;
    for (int d = warpSize / 2; d; d /= 2) v += __shfl_xor(v, d);
    if (threadIdx.x % 32 == 0) atomicAdd(out, v);
}
__global__ void mixed_count(int *out) {
    const int votes = __popc(__ballot(threadIdx.x % 3 == 0));
    if (threadIdx.x % warpSize == 0) atomicAdd(out, votes);
}
__global__ void mixed_width(int *out) {
    int v = threadIdx.x;
    for (int d = 16; d; d /= 2) v += __shfl_down(v, d, 32);
    if (threadIdx.x % warpSize == 0) atomicAdd(out, v);
}
__global__ void rows(int *out) {
    __shared__ int row[4][32];
    row[threadIdx.x / warpSize][threadIdx.x % warpSize] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = row[threadIdx.x / warpSize][threadIdx.x % warpSize];
}
__global__ void two_levels(int *out) {
    __shared__ int sums[32];
    int v = threadIdx.x;
    for (int d = warpSize / 2; d; d /= 2) v += __shfl_down(v, d);
    if (threadIdx.x % warpSize == 0) sums[threadIdx.x / warpSize] = v;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    v = threadIdx.x < blockDim.x / warpSize ? sums[threadIdx.x] : 0;
    for (int step = 16; step; step /= 2) v += __shfl_down(v, step, 32);
    if (threadIdx.x == 0) *out = v;
}
__global__ void asks(int *out) {
    int v = threadIdx.x, warp = threadIdx.x / 32;
    for (int d = 16; d; d /= 2) v += __shfl_down(v, d, 32);
    if (threadIdx.x % 32 == 0 && warpSize >= 32) out[warp] = v;
}
__global__ void ported(int *out) {
    int v = threadIdx.x;
    for (int d = 16; d; d /= 2) v += __shfl_xor(v, d, 32);
    if (threadIdx.x % 32 == 0) atomicAdd(out, v);
}]]

-- What each piece of advice says, what it changes, and to what. The first three are about the whole kernel.
local STEPS = {
   { "a width of 32[,%z]", "(__shfl[%w_]*%b())",
      function(call) return call:gsub(", 32%)$", ")"):gsub("%)$", ", 32)") end },
   { "this half of the wave", "(__ballot%b())([;)])", "(unsigned)(%1 >> (__lane_id() & 32))%2" },
   { "write 32 for each warpSize", "warpSize", "32" },
   { "without _sync and without a mask", "_sync%(0xffffffff, ", "(" },
   { "loop between 1 and warpSize / 2", "d = 16", "d = warpSize / 2" },
   { "; write warpSize%z", "%% 32", "%% warpSize" },
   { "write __popcll", "__popc%(", "__popcll(" },
   { "; write 64", "%[32%]", "[64]" },
}

local function follow_advice(kernel)
   local lines = {}
   for line in kernel:gmatch("[^\n]+") do table.insert(lines, line) end
   for _, finding in ipairs(dew.audit(kernel)) do
      local is_followed = false
      for number, step in ipairs(STEPS) do
         local is_advised = (finding.message .. "\0"):find(step[1])
         is_followed = is_followed or is_advised ~= nil
         for i = number <= 3 and 1 or finding.line, is_advised and (number <= 3 and #lines or finding.line) or 0 do
            lines[i] = lines[i]:gsub(step[2], step[3])
         end
      end
      assert(is_followed, finding.message)
   end
   return table.concat(lines, "\n") .. "\n"
end

local function run_all(text, device)
   local module <close> = dew.module(text, { device = device })
   local results = {}
   for name in text:gmatch("void ([%w_]+)") do
      local out = dew.zeros(128, { type = "i32", device = device })
      results[name] = pcall(module.launch, module, name, { grid = 1, block = 128 }, out) and out:bytes()
   end
   return results
end

describe("the audit's advice", function()
   local after = BEFORE:gsub("__global__.-\n}\n?", follow_advice)

   it("leaves nothing to find", function()
      assert.same({}, dew.audit(after))
      assert.equal(BEFORE:match("void two_levels.*") .. "\n", after:match("void two_levels.*"))
   end)

   it("keeps every right answer, and mends every wrong one", function()
      local right, wrong = run_all(BEFORE, "sim-cuda"), {}
      for name, bytes in pairs(run_all(BEFORE, "sim-hip64")) do
         if bytes ~= assert(right[name]) then table.insert(wrong, name) end
      end
      table.sort(wrong)
      assert.equal("broadcast count mixed_count mixed_leader mixed_sum mixed_width rank rows", table.concat(wrong, " "))
      for _, device in ipairs { "sim-cuda", "sim-hip32", "sim-hip64" } do
         assert.same(right, run_all(after, device), device)
      end
   end)
end)
