-- dew.audit: each trap in the ways that people write it, and code that has none.
local dew = require "dew"

local function findings(source)
   local list = dew.audit(source)
   for i, finding in ipairs(list) do
      assert.matches("; ", finding.message) -- before what to do instead
      list[i] = finding.line .. ":" .. finding.kind
   end
   return table.concat(list, " ")
end

local function in_kernel(body) return "__global__ void k(float *x, unsigned *out, int n) { " .. body .. " }" end

local TRAPS = {
   ["warp-literal"] = {
      "int lane = threadIdx.x % 32;", "int l = threadIdx.x & 31;", "int l = threadIdx.x & 0x1f;",
      "int w = threadIdx.x >> 5;",
      "int wid = tid / 32;", "int count = (blockDim.x + 31) / 32;", "const int kWarpSize = 32;",
      "int laneid = t & 31u;",
      "if (lane == 31) x[0] = 1;", "if (laneId < 16) x[0] = 1;", "x[warp * 32 + lane] = 0;", "x[32 * warp_id] = 0;",
      "int t = threadIdx.x; if (t < 32) warpReduce(x, t);", "x[0] = __shfl(x[0], 31);",
      "x[threadIdx.x % warpSize] = __shfl_up(x[0], 1, 32);",
      "__shared__ float t[8][32]; x[0] = t[n][threadIdx.x % warpSize];",
      "__shared__ float t[32]; int lane = threadIdx.x & (warpSize - 1); t[lane] = 0;",
      "int lane = i % 32, warp = i / 32;",
      "unsigned t = threadIdx.x; if (t % 32 == 0) x[0] = __shfl_down(x[0], 1);",
      "constexpr int WARP_SIZE{32};", "const int warp_size(32);", "enum { kThreadsPerWarp = 32 };",
      "const int LOG_WARP_SIZE = 5;", "const int WARP_SIZE = 1 << 5;", "const int W = 32; int lane = threadIdx.x % W;",
      "int l = threadIdx.x & (32 - 1);", "int base = threadIdx.x & ~31;", "if (31 == lane) x[0] = 1;",
      "for (int i = lane; i < n; i += 32) v += x[i];", "for (int i = 0; i < 32; i++) v += __shfl(u, i);",
   },
   shuffle = {
      "for (int o = 16; o > 0; o /= 2) v += __shfl_down(v, o);",
      "for (int m = 1; m < 32; m <<= 1) v += __shfl_xor(v, m);",
      "for (int d = 1; d <= 16; d *= 2) v += __shfl_up_sync(~0ull, v, d);", "v += __shfl_down(v, 16);",
      "int o = 16; while (o) { v += __shfl_down(v, o); o >>= 1; }",
      "for (int o = 32; o; o /= 2) v += __shfl_down(v, o);",
      "const int W = 32; for (int o = W / 2; o; o /= 2) v += __shfl_down(v, o);",
      "for (int o = 16; o; o /= 2) v += __shfl_xor(v, o, warpSize);", "v += __shfl_xor(v, 16, warpSize);",
      "for (int o = 1; o != 32; o *= 2) v += __shfl_xor(v, o);",
      "for (int i = 0; i < 5; i++) v += __shfl_xor(v, 1 << i);",
         "for (int i = 4; i >= 0; i--) v += __shfl_down(v, (1 << i));",
      "v += __shfl_down(v, 16); if (threadIdx.x % warpSize == 0) x[0] = v;", "v += __shfl_down(v, 16 >> i);",
      "for (int o = 16; o; o /= 2) v += WARP_SHFL_DOWN(v, o);",
   },
   mask = {
      "v = __shfl_sync(0xffffffff, v, 0);", "v = __shfl_down_sync(~0u, v, 1);", "__syncwarp(0xFFFFFFFFU);",
      "b = __any_sync((unsigned)-1, b);", "const unsigned all = 0xffffffff; b = __all_sync(all, b);",
      "unsigned m = __activemask();", "m = (1u << lane) - 1;", "m = (1u << (lane + 1)) - 1;",
      "m = (1u << (threadIdx.x & (warpSize - 1))) - 1;", "int l = threadIdx.x % warpSize; m = 1u << l;",
      "m = 1u << threadIdx.x % warpSize;", "m = 0xffffffffu << lane;",
      "m = 1 << (threadIdx.x % warpSize);", "n = __reduce_or_sync(0xffffffff, n);", "__syncwarp(0xffffffffull);",
      "constexpr unsigned ALL{~0u}; __syncwarp(ALL);", "const uint64_t all = ~0u; __syncwarp(all);",
   },
   ballot = {
      "unsigned b = __ballot(n);", "uint32_t b; b = __ballot_sync(~0ull, n);", "out[n / 2] = __ballot(n);",
      "n = __popc(__ballot(n));", "auto b = __ballot(n); n = __ffs(b);", "f((unsigned int)__ballot(n));",
      "f(static_cast<unsigned>(__ballot(n)));", "f(unsigned(__ballot(n)));", "unsigned b{__ballot(n)};",
      "v = __shfl(v, 0, 32); if (__any(n)) return;",
      "unsigned b = ~__ballot(n);", "n = __popc(below & __ballot(n)) > 0;", "auto b = __ballot(n); unsigned low = b;",
      "auto b = __ballot(n); n = __popc(below & b);", "if (__ballot(n) == 0xffffffff) return;",
   },
   ["inline-ptx"] = { 'asm("vmin.s32.s32.s32 %0, %1, %2;");', 'asm("prefetch.L2 [%0];" :: "l"(x));', "asm(OP : : );",
      'asm("{ .reg .f64 d1, d2; mov.f64 d1, %1; }");',
      'asm volatile("mov.u32 %0, %%laneid;" : "=r"(n));',
   '__asm__("{\\n" "add.f32 %0, %0, %0;\\n}");', 'asm volatile("fence.sc.gpu;");', 'asm("tanh.approx.bf16 %0, %1;");' },
   intrinsic = { "n = __vadd4(n, n);", "n = __dp4a(n, n, n);", "x[0] = __ldcs(x);", "__nanosleep(9);",
      "x[0] = __fadd_ru(x[0], 1);", "atomicAdd_block(out, 1);", "register int i;" },
   signature = { "} void f() { cudaGraphInstantiate(&e, g, 0);", "} void f() { k<< <1, 1>> >();",
      "hipEventCreate(&e, flags(1, 2));",
      "hipFuncSetAttribute(k, a, 1);",
      "cudaMemLocation place; hipMemAdvise(x, n, advice, place);" },
   ["nested-launch"] = { "other<<<1, 1>>>();", "cudaDeviceSynchronize();" },
   library = { "cudnnCreate(&handle); cudnnDestroy(handle);", "nvcuda::wmma::fill_fragment(c, 0);" },
}

local PORTABLE = {
   "__syncwarp(0xffffffffffffffff); __syncwarp(uint64_t(-1)); __syncwarp((unsigned long long)-1);",
   "const unsigned long long all = -1; __syncwarp(all);", "int some = __ballot(n) != 0, first = __ballot(n) & 1;",
   "auto b = __ballot(n); int mine = (b >> lane) & 1, count = __popcll(below & b);",
   "const int WARP_TILE_M = 32, warp_matrix_size = 16, waveHeight = 16;", "int bin = threadIdx.x % 32;",
   "const int BLOCK = 32; int across = threadIdx.x % BLOCK;", "m = 1u << (lane % 8);",
   "for (int o = 16; o; o /= 2) v += tile.shfl_down(v, o);", 'asm(".global entry");',
   "\n#ifdef __GFX9__\n#define WARP_SIZE 64\n#else\n#define WARP_SIZE 32\n#endif\n",
   "for (int o = warpSize / 2; o > 0; o /= 2) v += __shfl_down(v, o); if (threadIdx.x % warpSize == 0) x[0] = v;",
   "__shared__ float warp_sums[32]; __shared__ float per_warp[1024 / 32];",
   "unsigned long long b = __ballot(n); n = __popcll(b);",
   "for (int d = 32; d; d /= 2) if (d < warpSize) v += __shfl_down(v, d);",
   "if (warpSize > 32) v += __shfl_down(v, 32); v += __shfl_down(v, 16);",
   "for (int o = 8; o; o /= 2) v += __shfl_down(v, o, 16);", "v = __shfl_sync(0xffffffffffffffffull, v, 0);",
   "__shared__ float tile[32][33]; int col = threadIdx.x % 32;", "out[n / 32] |= 1u << (n % 32);", "n = n >> 16 & 31;",
   "int i = blockIdx.x * 32 + threadIdx.x; if (i < 32) x[i] = 16;",
   "const int MAX_WARPS = 32, plane = 32, wavelength = 16;",
   "for (int i = 16; i > 0; i /= 2) x[i] = 0xffffffff;", "/* lane % 32 */ puts(\"__shfl_down(v, 16)\");",
   'asm volatile("v_mov_b32 %0, 0" : "=v"(n)); asm volatile("" ::: "memory");', "m = 1ull << lane;",
   "\n#ifdef __HIP__\nv = __shfl(v, 0);\n#else\nv = __shfl_sync(0xffffffff, v, 0); asm(\"trap;\");\n#endif\n",
   "for (int d = 16; d; d /= 2) v += __shfl_xor(v, d, 32); if (threadIdx.x % 32 == 0) atomicAdd(x, v);",
   "const int WARP_SIZE = 32; int lane = threadIdx.x % WARP_SIZE; v = __shfl(v, 31, WARP_SIZE);",
   "auto tile = cg::tiled_partition<32>(block); int warp = threadIdx.x / 32;",
   "volatile float *s = x; int t = threadIdx.x; if (t < 32) { s[t] += s[t + 32]; s[t] += s[t + 16]; }",
   "int lane = i % 32; n = out[i / 32] >> lane & 1;", "int word = i >> 5, lane = i & 31; out[word] |= 1u << lane;",
   "x[0] = s[0][(k + threadIdx.x) % 32];", "int lanes = 16; const int ROWS_PER_WARP = 16;",
   "\n#ifdef __GFX9__\nconst int WARP_SIZE = 64;\n#else\nconst int WARP_SIZE = 32;\n#endif\n",
   "__shared__ float t[32]; int lane = threadIdx.x % warpSize; v = lane < n ? t[lane] : 0;",
   "for (int i = 0; i < 64; i++) v++; for (int i = 1; i < warpSize; i *= 2) v += __shfl_up(v, i);",
   'asm("vadd.f32 q0, q1, q2"); asm("vld1.u8 {d0}, [%0]"); asm("vmul.s16 %q0, %q1, %q2");',
   '\n#if __CUDA_ARCH__ >= 800\nasm("cp.async.wait_all;");\n#endif\n',
   '\n#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ >= AMPERE)\n#define A\n#endif\n#ifdef A\nasm("trap;");\n#endif\n',
   "} void f() { cudaGraphInstantiate(&e, g, 0, 0, 0); cuEventCreate(&e, 0);",
   "} void f() { hipFuncSetAttribute((const void *)k, a, 1);",
   "\n#define __ldcs(p) (*(p))\nx[0] = __ldcs(x); int umin = 0;", "n = __dp4a(n, n, n); // dew: ignore\n",
   "\n/* dew: ignore(mask, shuffle) */\nv += __shfl_down_sync(~0u, v, 16);",
   "\n#define __shfl_sync(mask, v, lane) __shfl(v, lane)\nv = __shfl_sync(0xffffffff, v, 0);",
   "\n#if 0\nint lane = threadIdx.x % 32;\n#endif\n",
}

describe("the audit", function()
   for kind, bodies in pairs(TRAPS) do
      it("finds " .. kind, function()
         for _, body in ipairs(bodies) do assert.equal("1:" .. kind, findings(in_kernel(body)), body) end
      end)
   end

   it("finds nothing in portable code, nor in an unrelated 32", function()
      for _, body in ipairs(PORTABLE) do assert.equal("", findings(in_kernel(body)), body) end
   end)

   it("leaves register to C, and a variable's value to its own function", function()
      assert.equal("", findings "int f(void) { register int i = 0; return i; }")
      local kernel = "__global__ void k(float *x) { *x += __shfl_down(*x, warpSize / 2); }\n"
      assert.equal("2:warp-literal", findings(kernel .. "void f(int size) { size = 32; k<<<1, size>>>(0); }"))
      assert.equal("", findings(kernel .. "void f(int size) { size = 32; } void g(int size) { k<<<1, size>>>(0); }"))
   end)

   it("points at the line to change, in order", function()
      assert.equal("1:library 3:warp-literal 4:mask 7:shuffle 9:ballot 12:inline-ptx", findings([[
#include <cudnn.h>
#include <cublas_v2.h>
#define WARP_SIZE 32
#define FULL_MASK (0xffffffff)
__device__ float sum(float v) {
    /* A comment
       of two lines */ for (int o = 16; o; o /= 2)
        v += __shfl_down_sync(FULL_MASK, v, o); return __shfl_sync(FULL_MASK, v, 0); }
__device__ unsigned vote(int b) { return __ballot(b); }
__device__ void other() { for (int o = 16; o; o /= 2) {} }
#ifdef __CUDA_ARCH__
__device__ void stop() { asm("trap;"); }
#endif]]))
   end)

   it("is silenced only by a comment, for its own line and kinds", function()
      assert.equal("1:intrinsic 2:shuffle 4:intrinsic", findings(in_kernel [[puts("dew: ignore"); __trap();
         v += __shfl_down_sync(~0u, v, 16); // dew: ignore(mask)
         __trap(); /* dew: ignore */
         __trap(); // dew: ignored
      ]]))
   end)

   it("finds a launch that is for warps of 32, of a kernel that goes by warpSize", function()
      local kernels = [[
__device__ float sum(float v) { for (int d = warpSize / 2; d; d /= 2) v += __shfl_down(v, d); return v; }
template <int N> __global__ void rows(float *x) { x[threadIdx.x / warpSize] = sum(1); }
__global__ void flat(float *x) { x[threadIdx.y * blockDim.x + threadIdx.x] = sum(1); }
__global__ void plain(float *x) { int lane = threadIdx.x % 32; x[lane] = 1; }
void launch(int n) {
]]
      for host, found in pairs {
         ["rows<2><<<n, dim3(32, 4)>>>(x);"] = "6", ["rows<2><<<(n * 32 + 255) / 256, 256>>>(x);"] = "6",
         ["dim3 block(32, 4);\nrows<2><<<n, block>>>(x);"] = "6",
            ["int all = 32 * n, grid = all / 256;\nrows<<<grid, 256>>>(x);"] = "6",
         ["hipLaunchKernelGGL(rows, n, 32, 0, 0, x);"] = "6", ["rows<2><<<n, 256, 32 * 4>>>(x);"] = false,
         ["dim3 b; b.x = 32, b.y = 4;\nrows<2><<<n, b>>>(x);"] = "6", ["flat<<<(32 * n + 255) / 256, 256>>>(x);"] = "6",
         ["flat<<<n, dim3(32, 4)>>>(x);"] = false, ["rows<2><<<n, dim3(p.warpSize, 4)>>>(x);"] = false,
      } do
         assert.equal(found and found .. ":warp-literal" or "",
            findings(kernels .. host .. " plain<<<n * 32, 32>>>(x); }"), host)
      end
   end)

   it("follows a warp's size through calls and macros, and no further", function()
      local helper = "#define WARP_SIZE 32\n__device__ int first(int v) { return __shfl(v, 0, WARP_SIZE); }\n"
      local apart = "\n__global__ void other(int *x) { x[threadIdx.x % warpSize] = 0; }"
      assert.equal("", findings(helper .. in_kernel "out[threadIdx.x / WARP_SIZE] = first(n);" .. apart))
      assert.equal("2:warp-literal", findings(helper .. in_kernel "out[threadIdx.x / warpSize] = first(n);"))
   end)

   it("finds the operators on vectors that HIP has too", function()
      assert.equal("1:signature 2:signature", findings [[
         inline __host__ __device__ void operator+=(float3 &a, const float3 &b) {}
         float2 operator/(float2 a, float2 b) { return a; }
         __device__ float2 operator*(float2 a, float2 b) { return a; }
         float2 operator*(float2 a, float b) { return a; }]])
   end)

   it("takes each branch of an #if as opening the same brace", function()
      assert.equal("", findings("__global__ void k() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}}\n"
         .. "void f() { k<<<1, 1>>>(); }"))
   end)

   it("finds nothing in dew's own kernels", function()
      local ops = { "sum", "prod", "min", "max", "variance", "argmin", "count" }
      for _, target in ipairs { "hip", "cuda" } do
         for _, source in ipairs {
            dew.emit_kernel(target, "k", "sin(x) + random(1) + (i >> 5) % 32", { "x: f32[]", "i: i32[]" }),
            dew.emit_kernel(target, "k", "x", { "x: f32[]" }, { reduce = ops }),
         } do
            assert.equal("", findings(source.helpers .. source.code))
         end
      end
   end)

   it("does work in proportion to a text, however its brackets fail to match", function()
      local function instructions(start, piece, count)
         local thousands, call = 0, coroutine.create(dew.audit)
         debug.sethook(call, function() thousands = thousands + 1 end, "", 1000)
         assert(coroutine.resume(call, start .. piece:rep(count)))
         return thousands
      end
      local function nested(count) return instructions(("#if __CUDACC__\n"):rep(count), "#elif 1\n#endif\n", count) end
      assert.is_true(nested(2400) < 5 * nested(600))
      for _, piece in ipairs { "] = m", "__shfl_down(v, ", "k<<<", "void f() { ", "s[", "lane = i % 32;", "\n#if (A\n",
         "a // dew: ignore\n", "int a = a * 32; k<<<a, a>>>(); ", "__syncwarp((m",
            "\n#if __CUDACC__\n#elif __HIP__\n" } do
         local start = "__global__ void k() { __shared__ int s[2][32]; m = __ballot(warpSize) / warpSize; }"
         assert.is_true(instructions(start, piece, 2400) < 5 * instructions(start, piece, 600), piece)
      end
   end)
end)
