-- dew.hipify, and its names against the vendors' real headers.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"
local process = require "spec.support.process"

package.path = "lua/?.lua;" .. package.path
local names = require "port.names"
local rules = require "port.rules"
local spaces = require "port.spaces"

local RUNTIME = "#include <hip/hip_runtime.h>\n"

-- The translation of a text that has the runtime's header, and what is unknown in it as "line:name".
local function translate(source)
   local text, unknown = dew.hipify("#include <cuda_runtime.h>\n" .. source)
   assert.equal(RUNTIME, text:sub(1, #RUNTIME))
   for i, item in ipairs(unknown) do unknown[i] = (item.line - 1) .. ":" .. item.name end
   return text:sub(#RUNTIME + 1), table.concat(unknown, " ")
end

describe("hipify", function()
   it("renames, also where more than the prefix differs", function()
      for cuda, hip in ([[cudaMalloc hipMalloc cudaMallocHost hipHostMalloc cudaFreeHost hipHostFree
         cudaDeviceProp hipDeviceProp_t cudaDevAttrMultiProcessorCount hipDeviceAttributeMultiprocessorCount
         cudaDevAttrWarpSize hipDeviceAttributeWarpSize cuLaunchKernel hipModuleLaunchKernel cuMemAlloc_v2 hipMalloc
         CUresult hipError_t CUDA_SUCCESS hipSuccess CUDA_ERROR_OUT_OF_MEMORY hipErrorOutOfMemory
         CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE hipDeviceAttributeL2CacheSize cuStreamCreate hipStreamCreateWithFlags
         nvrtcGetPTX hiprtcGetCode NVRTC_SUCCESS HIPRTC_SUCCESS cublasSgemm hipblasSgemm CUBLAS_OP_T HIPBLAS_OP_T
         curand_uniform hiprand_uniform CUFFT_INVERSE HIPFFT_BACKWARD cusparseSpMV hipsparseSpMV
         cublasZgemm_v2 hipblasZgemm
         cusolverDnDgetrf_bufferSize hipsolverDnDgetrf_bufferSize CUBLASLT_EPILOGUE_BIAS HIPBLASLT_EPILOGUE_BIAS
         nv_bfloat162 __hip_bfloat162 CUDART_PI_F HIP_PI_F CUdeviceptr hipDeviceptr_t
         __DRIVER_TYPES_H__ HIP_INCLUDE_HIP_DRIVER_TYPES_H __CUDACC__ __HIPCC__]]):gmatch("(%S+)%s+(%S+)") do
         assert.same({ "x = " .. hip .. ";", "" }, { translate("x = " .. cuda .. ";") })
      end
      assert.equal('# include "hip/hiprtc.h"\n#include<hipblas/hipblas.h> // cuda.h',
         (translate('# include "nvrtc.h"\n#include<cublas_v2.h> // cuda.h')))
   end)

   it("leaves comments, strings and the layout", function()
      for _, kept in ipairs {
         "// cudaFree\n", "/* cudaFree\n cudaFree */", "// \\\ncudaFree\n", "// \\\r\ncudaFree\r\n", '"cudaFree"',
         '"\\"cudaFree\\\\"', "'\"'", "'\\''", 'R"x(cudaFree)" \n cudaFree)x"', 'u8R"(")"', "1'000", "0x1p+3",
         "/* \255\254 caf\233 */", "#error don't\n", "my_cudaFree cudaFree2 = 0;", "\t \f", "// \\\\\ncudaFree\n",
      } do
         assert.same({ kept .. " hipFree(p);", "" }, { translate(kept .. " cudaFree(p);") }, kept)
      end
   end)

   it("neither changes nor lists the names that a file declares", function()
      for _, source in ipairs {
         "#define cudaErrorCheck(x) check(x)\ncudaErrorCheck(1);", "#define F(cudaCall) cudaCall",
         "inline void cudaCheck(int cudaCode, const float *cudaData) { cudaCheck(cudaCode, cudaData); }",
         "void f() { float *cudaA = 0, *cudaB, cudaC[3]; g(cudaA, cudaB, cudaC); }",
         "struct cudaThing { int cudaPart; }; cudaThing a;", "typedef struct { int a; } cudaPair; cudaPair p;",
         "typedef void (*cudaHook)(int); cudaHook h;", "using cudaReal = float; cudaReal x;",
         "enum Mode { CUDA_FAST = 1, CUDA_SLOW }; int m = CUDA_SLOW;", "std::vector<std::pair<int, int>> cudaPairs;",
         "template <typename T> T *cudaNew(size_t n);", "void Solver::cudaStep() {}",
         "x = other.cudaSize + p->cudaFree;",
         "for (int cudaIndex = 0;;) {}", "#ifndef CUDA_UTIL_H\n#define CUDA_UTIL_H\n#endif", "int cube, current, CUBE;",
      } do
         assert.same({ source, "" }, { translate(source) }, source)
      end
      assert.equal("hipError_t cudaError = f(); return cudaError;",
         (translate("cudaError_t cudaError = f(); return cudaError;")))
      assert.equal("hipArray *cudaArray; f(cudaArray);", (translate("cudaArray *cudaArray; f(cudaArray);")))
   end)

   it("lists what it does not know, and guesses nothing", function()
      local source = [[
#include <cudnn.h>
void f() { cudaNoSuchCall(1); cudaNoSuchCall(2);
  if (flags & cudaOddFlag) return cuMemcpy(a, b * CU_ODD, 4); else cudaMemAdvise_v2(p);
  cudaOdd_t odd; const cudaOdder *p = (const cudaOddest)cuda::Sum(); }
#if __CUDA_ARCH__ >= 600
#endif]]
      assert.same({ source, "1:cudnn.h 2:cudaNoSuchCall 3:cudaOddFlag 3:cuMemcpy 3:CU_ODD 3:cudaMemAdvise_v2 "
         .. "4:cudaOdd_t 4:cudaOdder 4:cudaOddest 4:cuda 5:__CUDA_ARCH__" }, { translate(source) })
      assert.equal("#ifdef __HIP_DEVICE_COMPILE__", (translate("#ifdef __CUDA_ARCH__")))
   end)

   it("takes neither a test of a macro nor a constructor's argument for a declaration", function()
      assert.equal("1:__CUDA_ARCH__", select(2, translate("#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700")))
      assert.equal("1:CUDA_VERSION", select(2, translate("#if defined(CUDA_VERSION)")))
      assert.equal("Buffer b(n, flags & hipHostMallocMapped);",
         (translate("Buffer b(n, flags & cudaHostAllocMapped);")))
      assert.equal("void f(hipArray *cudaArray) { g(cudaArray); }",
         (translate("void f(cudaArray *cudaArray) { g(cudaArray); }")))
   end)

   it("translates a type that a header declares ahead", function()
      assert.same({ "typedef struct ihipStream_t *hipStream_t; std::vector<hipStream_t> all;", "" },
         { translate("typedef struct CUstream_st *cudaStream_t; std::vector<cudaStream_t> all;") })
   end)

   it("lists NVIDIA's headers in quotes too, but not the project's", function()
      assert.equal("1:cudnn.h 3:cutlass/gemm.h 4:nccl.h", select(2, translate(
         '#include "cudnn.h"\n#include "cuda_utils.h"\n#include "cutlass/gemm.h"\n#include <nccl.h>')))
   end)

   it("renames a method of one of CUDA's names with its calls, and lists a name that is pasted together", function()
      assert.same({ "struct G { void hipFree(); }; g.hipFree();\n#define C(x) cuda##x", "2:cuda##" },
         { translate "struct G { void cudaFree(); }; g.cudaFree();\n#define C(x) cuda##x" })
   end)

   it("renames namespaces, and lists what they lack in HIP", function()
      assert.same({ "#include <hipcub/hipcub.hpp>\nusing namespace hipcub; hipcub::Odd b; f(thrust::hip::par, cub);",
         "2:cub::Odd" },
         { translate "#include <cub/util_ptx.cuh>\nusing namespace cub; cub::Odd b; f(thrust::cuda::par, cub);" })
      local source = "namespace cg = cooperative_groups;\nx = cg::reduce(cg::this_thread_block());"
      assert.same({ source, "2:cg::reduce" }, { translate(source) })
   end)

   it("leaves a project's own bridge to HIP, and what goes over it", function()
      local source = "#define cudaMalloc hipMalloc\n#define cudaMallocHost(p, n) hipHostMalloc(p, n, 0)\n"
         .. "cudaMallocHost(p, 4);"
      assert.same({ source .. " hipFree(p);", "" }, { translate(source .. " cudaFree(p);") })
   end)

   it("converts a branch that HIP happens to skip, and lists only its condition", function()
      assert.same({ "#if CUDART_VERSION > 11000\nhipFree(cudaOdd);\n#endif", "1:CUDART_VERSION" },
         { translate "#if CUDART_VERSION > 11000\ncudaFree(cudaOdd);\n#endif" })
   end)

   it("leaves the branches that a file keeps for NVIDIA", function()
      for _, source in ipairs {
         "#ifdef __HIPCC__\nhipFree(p);\n#else\ncudaFree(p); cudaOdd();\n#endif\n",
         "#if defined(__CUDACC__)\ncudaFree(p);\n#elif defined(__HIP__)\nhipFree(p);\n#endif\n",
         "#if !defined(__HIP__) && X\ncudaFree(p);\n#endif\n",
      } do
         assert.same({ source .. "hipFree(q);", "" }, { translate(source .. "cudaFree(q);") }, source)
      end
      assert.equal("#if !defined(__HIP__) || X\nhipFree(p);", (translate("#if !defined(__HIP__) || X\ncudaFree(p);")))
   end)

   it("adds the runtime's header where it is needed, once", function()
      for source, expected in pairs {
         ["__global__ void k() {}"] = RUNTIME .. "__global__ void k() {}",
         ["void f() { k<<<1, 1>>>(); }"] = RUNTIME .. "void f() { k<<<1, 1>>>(); }",
         ["// Title\n\n  int x = cudaSuccess;"] = "// Title\n\n" .. RUNTIME .. "  int x = hipSuccess;",
         ["/* a\n b */ dim3 d;"] = RUNTIME .. "/* a\n b */ dim3 d;",
         ["\239\187\191dim3 d;\r\n"] = "\239\187\191#include <hip/hip_runtime.h>\r\ndim3 d;\r\n",
         ["#include <cuda_runtime_api.h>\nint x = cudaSuccess;"] =
            "#include <hip/hip_runtime_api.h>\nint x = hipSuccess;",
         ["int main() {} // cudaFree"] = "int main() {} // cudaFree",
         [""] = "",
      } do
         assert.equal(expected, (dew.hipify(source)))
         assert.equal(expected, (dew.hipify(expected)))
      end
   end)

   it("takes any bytes, and refuses what is no text", function()
      math.randomseed(1)
      local pieces = { "/*", "*/", "//", '"', "'", "\\", "\n", "#", "if", "else", "endif", "define", "include", "<",
         "(",
         ")", "{", "}", "[", "]", "R", " ", "32", "16", "=", ",", "%", "warp", "__shfl_down_sync", "__ballot", "asm",
            "<<", ">>", "warpSize", "__shared__", "volatile", ";", "!", "&&", "defined", "dew: ignore", "::",
         "\0" }
      for _ = 1, 3000 do
         local parts = {}
         for i = 1, math.random(14) do parts[i] = pieces[math.random(#pieces)] end
         assert.equal(table.concat(parts), (dew.hipify(table.concat(parts)):gsub(RUNTIME, "")))
         assert.is_table(dew.audit(table.concat(parts)))
      end
      common.fails(function() dew.hipify(1) end, "the source must be a string")
      common.fails(dew.audit, "the source must be a string")
      common.fails(function() dew.hipify("", { heder = true }) end, "heder")
   end)
end)

local PROGRAM = [[
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvrtc.h>
#include <stdio.h>
#define cudaErrorCheck(call) do { cudaError_t e = (call); if (e != cudaSuccess) puts(cudaGetErrorString(e)); } while (0)
__constant__ float scale;
__global__ void axpy(float *y, int n) { if (threadIdx.x < n) y[threadIdx.x] *= scale; }
int main() {
    float *host, *device, ms, two = 2;
    int count;
    cudaDeviceProp properties;
    cudaStream_t stream;
    cudaEvent_t start;
    cudaErrorCheck(cudaGetDeviceProperties(&properties, 0));
    cudaErrorCheck(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    cudaErrorCheck(cudaMallocHost(&host, 256));
    cudaErrorCheck(cudaHostAlloc((void **)&host, 256, cudaHostAllocMapped));
    cudaErrorCheck(cudaMalloc(&device, 256));
    cudaErrorCheck(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaErrorCheck(cudaEventCreate(&start));
    cudaErrorCheck(cudaMemcpyToSymbol(scale, &two, sizeof two));
    cudaErrorCheck(cudaMemcpyAsync(device, host, 256, cudaMemcpyHostToDevice, stream));
    axpy<<<1, properties.warpSize, 0, stream>>>(device, 64);
    cudaErrorCheck(cudaEventElapsedTime(&ms, start, start));
    cudaErrorCheck(cudaFreeHost(host));

    nvrtcProgram program;
    size_t size;
    char code[64];
    CUmodule module;
    CUfunction function;
    CUdeviceptr memory;
    CUstream queue;
    void *arguments[] = {&memory};
    if (nvrtcCreateProgram(&program, "", "k.cu", 0, NULL, NULL) != NVRTC_SUCCESS) return 1;
    if (nvrtcGetPTXSize(program, &size) || nvrtcGetPTX(program, code)) return 1;
    CUresult result = cuModuleLoadData(&module, code);
    if (cuModuleGetFunction(&function, module, "k") || cuMemAlloc(&memory, 256)) return 1;
    if (cuStreamCreate(&queue, CU_STREAM_NON_BLOCKING) || cuMemcpyHtoD(memory, host, 256)) return 1;
    if (cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, queue, arguments, NULL) || cuMemFree(memory)) return 1;
    return result != CUDA_SUCCESS;
}
]]

-- The names that CUDA 13 no longer has, or that only NVRTC defines.
local REMOVED = [[__CUDACC_RTC__ cudaThread{Exit Synchronize} cublasStatus]]

describe("hipify's output #compilers", function()
   it("compiles with hipcc", function()
      compilers.require_program("hipcc")
      local text, unknown = dew.hipify(PROGRAM)
      assert.same({}, unknown)
      compilers.run("hipcc -x hip --offload-arch=gfx90a -fsyntax-only FILE", text)
   end)

   it("as a header, lets one source compile with hipcc and with nvcc", function()
      compilers.require_program("hipcc")
      compilers.require_program("nvcc")
      local header = dew.hipify(PROGRAM, { header = true })
      assert.matches("\n#define cudaMallocHost hipHostMalloc\n", header)
      local source = header .. PROGRAM:gsub("#include <[cn].-\n", "")
      compilers.run("hipcc -x hip --offload-arch=gfx90a -fsyntax-only FILE", source)
      compilers.run("nvcc -w -x cu -c -o FILE.o FILE && rm FILE.o", source)
   end)

   local function sorted(list)
      table.sort(list)
      return table.concat(list, " ")
   end

   -- DEW_SPEC_HIP_INCLUDE may name a folder of headers, of libraries or of a whole newer ROCm, to be read first.
   local FOLDERS = { os.getenv("DEW_SPEC_HIP_INCLUDE") or "/usr/include", "/opt/rocm/include", "/usr/include" }

   -- The words of the headers in one of ROCm's folders.
   local function words_in(folder)
      for _, top in ipairs(FOLDERS) do
         local found, text = pcall(process.shell, "cd %s && find . -name '*.h*' ! -ipath '*nv[ic]*' -exec cat {} +",
            top .. "/" .. folder)
         local words = {}
         for word in (found and text or ""):gsub("/%*.-%*/", ""):gmatch("[%w_]+") do words[word] = true end
         if found then return words, tonumber(text:match("#define HIP_VERSION_MAJOR (%d+)")) end
      end
   end

   local NEWER_HEADERS = rules.set "cuda_{bf16 fp8}.h math_constants.h"
   for folder in ("hip hiprand hipsparse hipblas hipblaslt hipfft hipsolver hipcub"):gmatch("%S+") do
      it(("has only names that the headers of %s have"):format(folder), function()
         local words = words_in(folder)
         if not words and (folder == "hip" or folder == "hiprand" or folder == "hipsparse") then
            compilers.missing("the headers of " .. folder .. " are not installed")
         end
         if not words then return pending(folder .. " is not installed") end
         local is_new, absent, checked = select(2, words_in "hip") >= 6, {}, 0
         for name in pairs(folder:find("blas") and words_in "hipblas-common" or {}) do words[name] = true end
         for name in pairs(folder ~= "hip" and words_in "hip" or {}) do words[name] = true end
         for _, twin in pairs(names.twins) do
            local is_due = is_new or not twin.is_newer and not NEWER_HEADERS[twin.header]
            if is_due and names.header_twin(twin.header):match("[^/]*") == folder then
               checked = checked + 1
               if not words[twin.name] then table.insert(absent, twin.name) end
            end
         end
         for name in pairs(folder == "hipcub" and spaces.cub.members or {}) do
            if not words[name] then table.insert(absent, name) end
         end
         assert.same({ true, "" }, { checked > 0, sorted(absent) })
      end)
   end

   it("replaces only names that CUDA's headers have, or had", function()
      compilers.require_program("nvcc")
      local headers = rules.set "{cuda{- _runtime _profiler_api _bf16 _fp8 Profiler} nvrtc cuComplex math_constants}.h"
      local lines, absent = {}, {}
      for header in pairs(rules.set "cu{blas_v2 blasLt rand rand_kernel fft fftXt sparse solverDn solverSp}.h") do
         table.insert(lines, ("#if __has_include(<%s>)\n#include <%s>\n#define has_%s\n#endif"):format(header, header,
            header:sub(1, -3)))
      end
      for header in pairs(headers) do
         table.insert(lines, ("#include <%s>\n#define has_%s"):format(header, header:sub(1, -3)))
      end
      local words = rules.set(REMOVED)
      local text = compilers.run("nvcc -x cu -E -Xcompiler -dD FILE", table.concat(lines, "\n"))
      for word in text:gmatch("[%w_]+") do words[word] = true end
      for name, twin in pairs(names.twins) do
         if words["has_" .. twin.header:sub(1, -3)] and not words[name] then table.insert(absent, name) end
      end
      assert.equal("", sorted(absent))
   end)

   -- An exit status of 0 rests on this. The functions that take a mask are tried in spec/porting_spec.lua.
   local PASSED_OVER = rules.set "builtin cuda nv pm fns" -- NVIDIA's internals, and one that only ROCm 5 lacks
   it("leaves no function of a GPU's that hipcc lacks without a finding", function()
      compilers.require_program("nvcc")
      local top = process.shell('dirname "$(dirname "$(readlink -f "$(command -v nvcc)")")"')
      local text = process.shell("cat $(find %s/ -name device_functions.h -o -name 'sm_*_intrinsics.h')", top)
      compilers.require_program("hipcc")
      local words, missed, count = {}, {}, 0
      local expanded = compilers.run("hipcc -x hip --offload-arch=gfx90a --cuda-device-only -E -dD FILE", RUNTIME)
      for word in expanded:gmatch("[%w_]+") do words[word] = true end
      for name in text:gsub("/%*.-%*/", ""):gmatch("[%w*] +(__%l[%w_]*[%w])%(") do
         local is_internal = PASSED_OVER[name:match("^__(%l+)")] or name:find("Atomic")
         if not words[name] and not is_internal and not name:find("sync") and name ~= "__activemask" then
            count = count + 1
            if not dew.audit(("void f() { %s(); }"):format(name))[1] then table.insert(missed, name) end
         end
      end
      assert.same({ true, "" }, { count > 100, sorted(missed) })
   end)
end)
