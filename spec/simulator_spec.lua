-- The simulator itself, without dew: that right kernels get right answers, and that wrong kernels and
-- wrong calls are caught.

local sim = require "spec.simulator"
local driver = package.loadlib(package.searchpath("spec.simulator", package.cpath), "luaopen_spec_driver")()
local call, block, peek = driver.call, driver.block, driver.peek

local DEVICES = { "sim-hip64", "sim-hip32", "sim-cuda" }

local function pack(format, values) return string.pack(format:rep(#values), table.unpack(values)) end
local function int(value) return string.pack("i", value) end
local function zeros(size) return { ("\0"):rep(size) } end

local function unpack(format, bytes)
   local values = { string.unpack(format:rep(#bytes // format:packsize()), bytes) }
   values[#values] = nil
   return values
end

local function kernel(parameters, body)
   return ('extern "C" __global__ void k(%s) {\n%s\n}'):format(parameters, body)
end

-- Runs a body on `int *out`, which has `count` elements, and returns them.
local function ints(device, grid, threads, count, body)
   return unpack("i", assert(sim.run(device, kernel("int *out", body), "k", grid, threads, zeros(4 * count))))
end

local function fails(text, result, message)
   assert.is_nil(result)
   assert.matches(text, message, 1, true)
end

local function body_fails(text, device, threads, body)
   fails(text, sim.run(device, kernel("int *out", body), "k", 1, threads, zeros(400)))
end

describe("the simulator", function()
   local live
   before_each(function()
      collectgarbage() -- so that no other spec's arrays are freed in the middle of a count
      collectgarbage()
      live = sim.live()
   end)
   after_each(function()
      sim.fail()
      sim.memory()
      assert.same(live, sim.live())
   end)

   describe("runs", function()
      it("every thread of a three-dimensional launch once", function()
         local seen = ints("sim-cuda", { 2, 3, 2 }, { 5, 4, 3 }, 720, [[
            unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
            out[((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x]++;]])
         assert.equal(("1"):rep(720), table.concat(seen))
      end)

      it("one kernel of several, with parameters of every kind", function()
         local text = [[
            // __global__ void in a comment(
            #ifdef __CUDA_ARCH__
            extern "C" __global__ void dropped() {}
            #endif
            template <class T> __global__ void generic(T) {}
            template <class T> __host__ __device__ __forceinline__ T twice(T x) { return x + x; }
            extern "C" __global__ void __launch_bounds__(256) wanted(bool a, double *__restrict__ out, float b,
                                                                     long long c, unsigned char d) {
               out[0] = a, out[1] = twice(b), out[2] = c, out[3] = d;
            }]]
         local out = sim.run("sim-hip32", text, "wanted", 1, 1, "\1", zeros(32), pack("f", { 1.5 }),
            pack("j", { 1 << 40 }), "\200")
         assert.same({ 1, 3, 1 << 40, 200 }, unpack("d", out))
         fails("no extern \"C\" kernel", sim.run("sim-hip32", text, "dropped", 1, 1))
         fails("no extern \"C\" kernel", sim.run("sim-cuda", "__global__ void k() {}", "k", 1, 1))
      end)

      it("4096 bytes of parameters, and no more", function()
         local function run(count)
            local names, arguments = {}, {}
            for i = 1, count do names[i], arguments[i] = "long long p" .. i, pack("j", { i }) end
            local text = kernel("int *out, " .. table.concat(names, ", "), "*out = p511 - p2;")
            return sim.run("sim-cuda", text, "k", 1, 1, zeros(4), table.unpack(arguments))
         end
         assert.equal(int(509), run(511))
         fails("4096 bytes", run(512))
      end)

      it("mathematics, fusing only where asked to", function()
         local out = sim.run("sim-cuda", kernel("float *v", [[
            float a = v[0], nan = __int_as_float(0x7fc00000);
            v[0] = a * a - 1, v[1] = fmaf(a, a, -1), v[2] = fminf(nan, 2), v[3] = rsqrtf(4) + hypot(3.0, 4.0);
            v[4] = isnan(nan) + isinf(logf(0)) + isfinite(erfc(a)) + sizeof sin(a) + max(abs(-3), 2);]]),
            "k", 1, 1, { pack("f", { 1 + 2 ^ -12, 0, 0, 0, 0 }) })
         assert.same({ 2 ^ -11, 2 ^ -11 + 2 ^ -24, 2, 5.5, 10 }, unpack("f", out))
      end)

      it("atomics", function()
         assert.same({ 600, 199, 255, 7 }, ints("sim-hip64", 3, 200, 4, [[
            int i = threadIdx.x;
            atomicAdd(out, 1), atomicMax(out + 1, i), atomicOr(out + 2, i);
            __threadfence();
            atomicCAS(out + 3, 0, 7), atomicCAS(out + 3, 0, 9);]]))
      end)

      it("shuffles and votes", function()
         local record = "if (lane == 9) for (int i = 0; i < 8; i++) out[i] = seen[i];"
         assert.same({ 40, 7, 9, 41, 11, 1 << 8, 1, 0 }, ints("sim-hip64", 1, 64, 8, [[
            int lane = threadIdx.x, seen[] = {__shfl(lane, 40), (int)__shfl_up(lane + 0.5, 2),
               __shfl_down(lane, 7, 16), (int)(__shfl_xor((long long)lane << 32, 32) >> 32), __shfl(lane, 3, 8),
               (int)(__ballot(lane == 40) >> 32), __any(lane == 63), __all(lane < 63)};]] .. record))
         assert.same({ 8, 9, 10, 8, -1, 0xaaaa, 0, 1 }, ints("sim-cuda", 1, 32, 8, [[
            unsigned lane = threadIdx.x, half = lane < 16 ? 0xffff : 0xffff0000, seen[] = {
               __shfl_sync(~0u, lane, 40), __shfl_up_sync(~0u, lane, 10), __shfl_down_sync(~0u, lane, 1),
               __shfl_xor_sync(half, lane, 1), __shfl_sync(half, lane, 20), __ballot_sync(half, lane & 1),
               (unsigned)__any_sync(half, lane > 20), (unsigned)__all_sync(half, lane < 20)};]] .. record))
      end)
   end)

   describe("sums a block", function()
      local function sum(device, lanes, first_step, term)
         return ints(device, 1, 256, 1, ([[
            __shared__ int partial[8];
            int lanes = %s, value = %s;
            #pragma unroll
            for (int step = %s; step > 0; step /= 2)
            #ifdef __HIPCC_RTC__
               value += __shfl_down(value, step);
            #else
               value += __shfl_down_sync(~0u, value, step);
            #endif
            if (threadIdx.x %% lanes == 0) partial[threadIdx.x / lanes] = value;
            __syncthreads();
            if (threadIdx.x == 0) for (int i = 0; i < 256 / lanes; i++) *out += partial[i];
         ]]):format(lanes, term or 1, first_step))[1]
      end

      it("by warpSize anywhere", function()
         for _, device in ipairs(DEVICES) do assert.equal(256, sum(device, "warpSize", "warpSize / 2")) end
      end)

      it("to half as much at wave 64 if the shuffles start from 16", function()
         assert.same({ 256, 128 }, { sum("sim-hip32", "warpSize", 16), sum("sim-hip64", "warpSize", 16) })
      end)

      it("by 32 at either wave size", function()
         assert.same({ 256, 256 }, { sum("sim-hip32", 32, 16), sum("sim-hip64", 32, 16) })
      end)

      it("by 64 only at wave 64", function()
         -- Wave 32 counts half the warps twice and the others never, which equal terms would hide.
         assert.equal(255 * 128, sum("sim-hip64", 64, 32, "threadIdx.x"))
         assert.equal(223 * 128, sum("sim-hip32", 64, 32, "threadIdx.x"))
      end)
   end)

   describe("compiles", function()
      it("each vendor's dialect only", function()
         local vectors = "*out = (-make_int3(1, 2, 3) * 2 + 12 / make_int3(1, 1, 1)).z + alignof(double4);"
         assert.same({ 38 }, ints("sim-hip32", 1, 1, 1, vectors))
         body_fails("compiler error 6", "sim-cuda", 1, vectors)
         assert.same({ 916 }, ints("sim-cuda", 1, 1, 1, "*out = __CUDA_ARCH__ + alignof(double4);"))
         body_fails("__shfl_down", "sim-cuda", 1, "__shfl_down(1, 1);")
         body_fails("__shfl_down_sync", "sim-hip64", 1, "__shfl_down_sync(~0u, 1, 1);")
      end)

      it("nothing that the real compilers refuse, and names the line", function()
         local _, log = sim.run("sim-hip64", kernel("", "(void)M_PI;\n(void)NAN;\nint a[warpSize];"), "k", 1, 1)
         for line = 2, 4 do assert.matches("kernel:" .. line .. ":%d+: error", log) end
      end)

      it("nothing without a compiler, and says so", function()
         local compiler = os.getenv "DEW_SIM_CXX" or ""
         finally(function() call("setenv", "DEW_SIM_CXX", compiler, 1) end)
         call("setenv", "DEW_SIM_CXX", "no-such-compiler", 1)
         body_fails("cannot run the C++ compiler 'no-such-compiler'", "sim-cuda", 1, "")
      end)
   end)

   describe("catches a kernel that", function()
      it("goes out of bounds", function()
         body_fails("wrote to byte 400 of an allocation of 400", "sim-hip64", 1, "out[100] = 0;")
         body_fails("wrote to byte -4 of", "sim-cuda", 1, "out[-1] = 0;")
         body_fails("touched byte 400000 of", "sim-cuda", 1, "*out = out[100000];")
         body_fails("not device memory", "sim-hip32", 1, "*out = *(int *)(8L + *out);")
         local copy = kernel("int *to, int *from", "to[1] = from[1];")
         fails("wrote to byte 4", sim.run("sim-cuda", copy, "k", 1, 1, zeros(4), zeros(4)))
      end)

      it("makes a misaligned access", function()
         body_fails("made a misaligned access", "sim-cuda", 1, "*(int4 *)out = *(int4 *)(out + 5 + *out);")
      end)

      it("overflows its stack", function()
         body_fails("error 700", "sim-cuda", 1, "volatile int big[1 << 22]; big[*out] = 1; *out = big[0];")
      end)

      it("reads shared memory that its block has not written", function()
         local text = "template <class T> __device__ T &cell() { __shared__ T all[4]; return all[3]; }\n"
            .. kernel("int *out", "out[blockIdx.x] = cell<int>(); cell<int>() = 5;")
         assert.same({ -1, -1 }, unpack("i", sim.run("sim-hip64", text, "k", 2, 1, zeros(8))))
      end)

      it("depends on the order of its warps", function()
         local last = ints("sim-hip32", 2, 96, 2, "atomicExch(out + blockIdx.x, threadIdx.x / warpSize);")
         table.sort(last)
         assert.same({ 0, 2 }, last)
      end)

      it("reads from the idle half of a wave, by giving it poison", function()
         for _, after in ipairs { "", "__syncthreads();" } do
            local body = "if (threadIdx.x < 32) out[threadIdx.x] = __shfl_down(7, 1);" .. after
            local got = ints("sim-hip64", 1, 64, 32, body)
            assert.same({ 7, -1 }, { got[31], got[32] })
         end
      end)

      it("diverges", function()
         body_fails("divergent shuffle at line 2", "sim-hip64", 64, "if (threadIdx.x < 48) __shfl_down(1, 1);")
         body_fails("divergent vote", "sim-cuda", 32, "if (threadIdx.x) __any_sync(~0u, 1);\n__syncthreads();")
         body_fails("leaves out lane 16", "sim-cuda", 32, "__shfl_sync(0xffff, 1, 0);")
         body_fails("divergent barrier at line 2", "sim-cuda", 64, "if (threadIdx.x < 32) __syncthreads();")
         body_fails("waits at another", "sim-hip32", 2, "if (threadIdx.x) __syncthreads();\nelse __syncthreads();")
      end)

      it("is launched beyond the limits", function()
         local bounded = 'extern "C" __global__ void __launch_bounds__(2 * (32), 1) k() {}'
         fails("takes 1 to 64", sim.run("sim-cuda", bounded, "k", 1, 65))
         body_fails("error 9", "sim-hip64", 1025, "")
         fails("a grid of 1 x 65536", sim.run("sim-cuda", bounded, "k", { 1, 65536 }, 1))
         fails("4294967296 threads", sim.run("sim-hip32", bounded, "k", 1 << 26, 64))
      end)

      it("is given a pointer that is not the device's", function()
         fails("argument 1", sim.run("sim-cuda", kernel("int *", ""), "k", 1, 1, pack("j", { 4096 })))
      end)
   end)

   describe("as a driver", function()
      local function ok(...) assert.equal(0, call(...)) end

      -- Calls an entry point whose first parameter receives a pointer.
      local function get(name, ...)
         local out = block(pack("j", { 0 }))
         ok(name, out, ...)
         return (string.unpack("j", peek(out, 8)))
      end

      local function download(address, size)
         local host = block(("?"):rep(size))
         ok("hipMemcpyDtoHAsync", host, address, size, 0)
         ok("hipStreamSynchronize", 0)
         return peek(host, size)
      end

      local function compile(text)
         local program, size = get("hiprtcCreateProgram", text, 0, 0, 0, 0), block(pack("j", { 0 }))
         ok("hiprtcCompileProgram", program, 0, 0)
         ok("hiprtcGetCodeSize", program, size)
         size = string.unpack("j", peek(size, 8))
         local code = block(("\0"):rep(size))
         ok("hiprtcGetCode", program, code)
         ok("hiprtcDestroyProgram", (block(pack("j", { program }))))
         return peek(code, size)
      end

      local memory
      before_each(function() memory = get("hipMalloc", 8) end)
      after_each(function()
         sim.set_hip_device(0)
         ok("hipFree", memory)
      end)

      it("poisons fresh memory and hides it from the host", function()
         assert.equal(("\255"):rep(8), download(memory, 8))
         assert.is_nil(peek(memory, 1))
      end)

      it("holds a download back until the stream is synchronized", function()
         local host = block "none"
         ok("hipMemcpyHtoDAsync", memory, "some", 4, 0)
         ok("hipMemcpyDtoDAsync", memory + 4, memory, 4, 0)
         ok("hipMemcpyDtoHAsync", host, memory + 4, 4, 0)
         assert.equal("none", peek(host, 4))
         ok("hipStreamSynchronize", 0)
         assert.equal("some", peek(host, 4))
      end)

      it("notices pinned memory that is changed or freed before its upload has been waited for", function()
         local pinned = get("hipHostMalloc", 8, 0)
         call("memset", pinned, 1, 8)
         ok("hipMemcpyHtoDAsync", memory, pinned, 8, 0)
         assert.equal(1, call("hipHostFree", pinned))
         call("memset", pinned, 2, 8)
         assert.equal(1, call("hipStreamSynchronize", 0))
         assert.equal(1, call("hipMemcpyDtoHAsync", pinned + 1, memory, 8, 0))
         ok("hipHostFree", pinned)
      end)

      it("checks bounds, handles and the current device", function()
         assert.equal(1, call("hipMemsetD8Async", memory + 1, 0, 8, 0))
         assert.equal(1, call("hipMemcpyDtoDAsync", memory + 1, memory, 2, 0))
         assert.equal(1, call("hipFree", memory + 1))
         assert.equal(400, call("hipStreamSynchronize", memory))
         sim.set_hip_device(1)
         assert.equal(1, call("hipMemcpyHtoDAsync", memory, "x", 1, 0))
         assert.same({ 1, 0 }, { call "hipGetLastError", (call "hipGetLastError") })
      end)

      it("needs a current context for CUDA", function()
         ok("cuInit", 0)
         assert.equal(201, call("cuStreamSynchronize", 0))
         sim.push_context()
         assert.same({ 0, 1 }, { sim.current() })
         assert.equal(live.contexts + 1, sim.live().contexts)
         ok("cuStreamSynchronize", 0)
         sim.pop_context()
         assert.has_error(sim.pop_context)
      end)

      it("allocates past 4 GiB, but not past its capacity", function()
         local large = get("hipMalloc", 5 << 30)
         ok("hipMemsetD8Async", large + (4 << 30), 65, 2, 0)
         assert.equal("AA", download(large + (4 << 30), 2))
         assert.equal(live.bytes + 8 + (5 << 30), sim.live().bytes)
         assert.equal(2, call("hipMalloc", block(pack("j", { 0 })), 11 << 30))
         ok("hipFree", large)
         sim.memory(399)
         body_fails("out of memory", "sim-cuda", 1, "")
      end)

      it("loads a code object only intact, and only on its own architecture", function()
         local code, out = compile(kernel("", "")), block(pack("j", { 0 }))
         ok("hipModuleUnload", get("hipModuleLoadData", code))
         assert.equal(200, call("hipModuleLoadData", out, code:sub(1, -2) .. "!"))
         assert.equal(200, call("hipModuleLoadData", out, "junk"))
         sim.set_hip_device(1)
         assert.equal(209, call("hipModuleLoadData", out, code))
      end)

      it("lets a kernel follow a pointer that was not declared as one", function()
         local module = get("hipModuleLoadData", compile(kernel("long address", "*(int *)address = 7;")))
         local argument, at = block(pack("j", { memory }))
         ok("hipModuleLaunchKernel", get("hipModuleGetFunction", module, "k"), 1, 1, 1, 1, 1, 1, 0, 0,
            pack("j", { at }), 0)
         assert.equal(int(7), download(string.unpack("j", peek(argument, 8)), 4))
         ok("hipModuleUnload", module)
      end)

      it("fails the nth call on request, once", function()
         local before = sim.calls "hipInit"
         sim.fail("hipInit", 2)
         assert.same({ 0, 999, 0 }, { call("hipInit", 0), call("hipInit", 0), call("hipInit", 0) })
         assert.is_true(sim.fail())
         assert.equal(before + 3, sim.calls "hipInit")
         sim.fail "hipMalloc"
         assert.equal(2, call("hipMalloc", block(pack("j", { 0 })), 1))
         sim.fail "hipInit"
         assert.is_false(sim.fail())
         assert.has_error(function() sim.fail "hipMaloc" end)
      end)
   end)

   it("leaks nothing whichever call fails", function()
      local nth = 0
      repeat
         nth = nth + 1
         sim.fail("*", nth)
         local result = sim.run("sim-cuda", kernel("int *out", "*out = 1;"), "k", 1, 1, zeros(4))
         assert.equal(result == nil, sim.fail())
         assert.same(live, sim.live())
      until result
      assert.is_true(nth > 12)
   end)
end)
