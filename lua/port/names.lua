-- Which names and headers are NVIDIA's, and their HIP twins.
local rules = require "port.rules"

local RUNTIME = "hip/hip_runtime.h"

---@class port.Names
local names = { runtime = RUNTIME, twins = rules.make_twins() }

---@type table<string, string>
names.headers = {}
for twin, headers in pairs {
   [RUNTIME] = "{cuda cuda_runtime device_launch_parameters builtin_types driver_functions device_atomic_functions}.h",
   ["hip/hip_runtime_api.h"] = "cuda_{runtime_api profiler_api}.h",
   ["hip/hip_vector_types.h"] = "vector_{types functions}.h",
   ["hip/hip_gl_interop.h"] = "cuda_gl_interop.h",
   ["hip/hip_fp16.h"] = "cuda_fp16.h",
   ["hip/hip_bf16.h"] = "cuda_bf16.h",
   ["hip/hip_fp8.h"] = "cuda_fp8.h",
   ["hip/hip_complex.h"] = "cuComplex.h",
   ["hip/hip_math_constants.h"] = "math_constants.h",
   ["hip/hip_cooperative_groups.h"] = "cooperative_groups.h",
   ["hip/hip_texture_types.h"] = "cuda_texture_types.h",
   ["hip/channel_descriptor.h"] = "channel_descriptor.h",
   ["hip/device_functions.h"] = "device_functions.h",
   ["hip/driver_types.h"] = "driver_types.h",
   ["hip/library_types.h"] = "library_types.h",
   ["hip/texture_types.h"] = "texture_types.h",
   ["hip/hiprtc.h"] = "nvrtc.h",
   ["hipblas/hipblas.h"] = "cublas_{v2 api}.h",
   ["hipblaslt/hipblaslt.h"] = "cublasLt.h",
   ["hiprand/hiprand.h"] = "curand.h",
   ["hiprand/hiprand_kernel.h"] = "curand_{kernel normal uniform poisson philox4x32_x}.h",
   ["hipfft/hipfft.h"] = "cufft.h",
   ["hipfft/hipfftXt.h"] = "cufftXt.h",
   ["hipsparse/hipsparse.h"] = "cusparse{- _v2}.h",
   ["hipsolver/hipsolver.h"] = "cusolver{Dn Sp _common}.h",
   ["hipcub/hipcub.hpp"] = "cub/cub.cuh",
} do
   for header in pairs(rules.set(headers)) do names.headers[header] = twin end
end

-- CUB's parts all come with the whole.
---@param path string
---@return string?
function names.header_twin(path) return names.headers[path:find("^cub/.*%.cuh$") and "cub/cub.cuh" or path] end

---@param text string
---@param patterns string
---@return boolean
local function matches(text, patterns)
   for pattern in patterns:gmatch("%S+") do
      if text:find(pattern) then return true end
   end
   return false
end

-- Most of the driver's and cuBLAS's functions are macros for a name with _v2, which some code spells out. The runtime's
-- names with that ending, and a few of the driver's, are other functions.
---@param name string
---@return port.Twin?
function names.twin(name)
   local is_spelt_out = name:find("^cu.*_v2$") and not matches(name, "^cuda Advise Prefetch Capture Graph")
   return names.twins[name] or is_spelt_out and names.twins[name:sub(1, -4)] or nil
end

local NAMES = [[^cuda[A-Z] ^cu[A-Z][a-z] ^cu[A-Z][A-Z]+[A-Z][a-z] ^make_cu ^CU[a-z] ^CU_ ^CUDA_ ^CUDART_ ^__CUDA ^__nv_
   ^__NV_ ^nv_bfloat ^nv[rJ][ti][ct] ^NVRTC_ ^nvml[A-Z] ^NVML_ ^nvtx[A-Z] ^npp[is][A-Z] ^nvjpeg[A-Z] ^nvcuda$ ^nccl[A-Z]
   ^CUB_ ^CubDebug ^libraryPropertyType ^CUBLAS[LX]T_ ^CUSOLVER[A-Z]+_]]
local HEADERS = [[^cuda[_A-Z/] ^cub/ ^cutlass/ ^cooperative_g ^nv[mjJTtv] ^npp ^helper_cuda ^sm_%d ^crt/
   ^thrust/system/cuda]]
for library, upper in ([[blas BLAS rand RAND fft FFT sparse SPARSE solver SOLVER dnn DNN tensor TENSOR
   pti PTI]]):gmatch("(%S+)%s+(%S+)") do
   NAMES = ("%s ^cu%s[A-Z_] ^cu%s$ ^CU%s_"):format(NAMES, library, library, upper)
   HEADERS = HEADERS .. " ^cu" .. library
end

-- Whether it is spelt like one of NVIDIA's.
---@param name string
---@return boolean
function names.looks_like_cuda(name) return name:find("^[cCmnNl_]") ~= nil and matches(name, NAMES) end

-- These are NVIDIA's even in quotes, where a name that only looks like one, such as "cuda_utils.h", is the project's.
local TOOLKIT = rules.set [[{cublas{- Xt} cuda_{fp4 pipeline} cudnn cufile cupti cusolver{Mg Rf} cutensor
   helper_cuda mma nccl npp nvToolsExt nvcuvid nvjpeg nvml}.h]]

---@param written string  with its brackets or quotes
---@return boolean
function names.looks_like_cuda_header(written)
   local path = written:sub(2, -2)
   return TOOLKIT[path] or matches(path, written:find("^<") and HEADERS or "^cub/ ^cutlass/ ^cuda/std/ ^cooperative_g")
end

return names
