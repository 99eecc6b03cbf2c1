-- The CUDA names and headers that hipify knows, with their HIP twins. A name is here only if its twin takes the same
-- arguments: the driver's cuMemcpy and cuStreamCreate, say, are not HIP's functions of those names.

---@class port.Twin
---@field name string
---@field header string  the CUDA header that gives the name

---@type table<string, port.Twin>
local twins, header = {}, "cuda_runtime.h"

---@param from string  a CUDA prefix
---@param to string  what HIP has in its place
---@param list string  what follows them; `A=B` where that differs too
---@param respell? fun(rest: string): string
local function add(from, to, list, respell)
   for rest, other in list:gmatch("([A-Za-z0-9_]+)=?([A-Za-z0-9_]*)") do
      local name = to .. (other ~= "" and other or respell and respell(rest) or rest)
      twins[from .. rest] = { name = name, header = header }
   end
end

-- By the letters' codes, which no locale changes.
---@param rest string  such as WARP_SIZE
---@return string
local function camel(rest)
   return (rest:gsub("([A-Z])([A-Z0-9]*)_?", function(first, others)
      return first .. others:gsub("[A-Z]", function(letter) return string.char(letter:byte() + 32) end)
   end))
end

add("cuda", "hip", [[
   AddressModeBorder AddressModeClamp AddressModeMirror AddressModeWrap ArrayCubemap ArrayDefault ArrayLayered
   ArraySurfaceLoadStore ArrayTextureGather Array_const_t Array_t BoundaryModeClamp BoundaryModeTrap BoundaryModeZero
   ChannelFormatDesc ChannelFormatKind ChannelFormatKindFloat ChannelFormatKindNone ChannelFormatKindSigned
   ChannelFormatKindUnsigned ChooseDevice ComputeMode ComputeModeDefault ComputeModeExclusive
   ComputeModeExclusiveProcess ComputeModeProhibited CpuDeviceId CreateChannelDesc CreateSurfaceObject
   CreateTextureObject DataType DestroySurfaceObject DestroyTextureObject DevP2PAttrAccessSupported
   DevP2PAttrNativeAtomicSupported DevP2PAttrPerformanceRank DeviceCanAccessPeer DeviceDisablePeerAccess
   DeviceEnablePeerAccess DeviceGetAttribute DeviceGetByPCIBusId DeviceGetCacheConfig DeviceGetDefaultMemPool
   DeviceGetLimit DeviceGetMemPool DeviceGetP2PAttribute DeviceGetPCIBusId DeviceGetSharedMemConfig
   DeviceGetStreamPriorityRange DeviceLmemResizeToMax DeviceMapHost DeviceReset DeviceScheduleAuto
   DeviceScheduleBlockingSync DeviceScheduleMask DeviceScheduleSpin DeviceScheduleYield DeviceSetCacheConfig
   DeviceSetMemPool DeviceSetSharedMemConfig DeviceSynchronize DriverGetVersion ErrorAlreadyAcquired ErrorAlreadyMapped
   ErrorArrayIsMapped ErrorAssert ErrorCapturedEvent ErrorContextIsDestroyed ErrorCooperativeLaunchTooLarge
   ErrorFileNotFound ErrorHostMemoryAlreadyRegistered ErrorHostMemoryNotRegistered ErrorIllegalAddress ErrorIllegalState
   ErrorInitializationError ErrorInsufficientDriver ErrorInvalidConfiguration ErrorInvalidDevice
   ErrorInvalidDeviceFunction ErrorInvalidDevicePointer ErrorInvalidGraphicsContext ErrorInvalidMemcpyDirection
   ErrorInvalidPitchValue ErrorInvalidResourceHandle ErrorInvalidSource ErrorInvalidSymbol ErrorInvalidValue
   ErrorLaunchFailure ErrorLaunchOutOfResources ErrorMapBufferObjectFailed ErrorMemoryAllocation
   ErrorMissingConfiguration ErrorNoDevice ErrorNotMapped ErrorNotMappedAsArray ErrorNotMappedAsPointer ErrorNotReady
   ErrorNotSupported ErrorOperatingSystem ErrorPeerAccessAlreadyEnabled ErrorPeerAccessNotEnabled
   ErrorPeerAccessUnsupported ErrorPriorLaunchFailure ErrorSetOnActiveProcess ErrorSharedObjectInitFailed
   ErrorSharedObjectSymbolNotFound ErrorStreamCaptureInvalidated ErrorStreamCaptureUnsupported ErrorUnknown
   ErrorUnsupportedLimit Error_t EventBlockingSync EventCreate EventCreateWithFlags EventDefault EventDestroy
   EventDisableTiming EventElapsedTime EventInterprocess EventQuery EventRecord EventSynchronize Event_t Extent
   FilterModeLinear FilterModePoint Free FreeArray FreeAsync FuncAttribute FuncAttributeMaxDynamicSharedMemorySize
   FuncAttributePreferredSharedMemoryCarveout FuncAttributes FuncCachePreferEqual FuncCachePreferL1 FuncCachePreferNone
   FuncCachePreferShared FuncGetAttributes FuncSetAttribute FuncSetCacheConfig FuncSetSharedMemConfig GetChannelDesc
   GetDevice GetDeviceCount GetDeviceFlags GetDeviceProperties GetErrorName GetErrorString GetLastError GetSymbolAddress
   GetSymbolSize GetTextureObjectResourceDesc GetTextureObjectResourceViewDesc GetTextureObjectTextureDesc
   GraphAddChildGraphNode GraphAddDependencies GraphAddEmptyNode GraphAddEventRecordNode GraphAddEventWaitNode
   GraphAddHostNode GraphAddKernelNode GraphAddMemcpyNode GraphAddMemcpyNode1D GraphAddMemcpyNodeFromSymbol
   GraphAddMemcpyNodeToSymbol GraphAddMemsetNode GraphChildGraphNodeGetGraph GraphClone GraphCreate GraphDestroy
   GraphDestroyNode GraphExecDestroy GraphExecUpdate GraphExec_t GraphGetEdges GraphGetNodes GraphGetRootNodes
   GraphInstantiate GraphInstantiateFlagAutoFreeOnLaunch GraphInstantiateFlags GraphInstantiateWithFlags
   GraphKernelNodeGetAttribute GraphKernelNodeSetAttribute GraphLaunch GraphNodeFindInClone GraphNodeGetDependencies
   GraphNodeGetDependentNodes GraphNodeGetType GraphNode_t GraphRemoveDependencies Graph_t HostFn_t HostGetDevicePointer
   HostGetFlags HostNodeParams HostRegister HostRegisterDefault HostRegisterIoMemory HostRegisterMapped
   HostRegisterPortable HostUnregister InvalidDeviceId IpcEventHandle_t IpcGetEventHandle IpcMemLazyEnablePeerAccess
   IpcCloseMemHandle IpcGetMemHandle IpcMemHandle_t IpcOpenMemHandle MemRangeGetAttribute
   IpcOpenEventHandle KernelNodeParams LaunchCooperativeKernel LaunchHostFunc LaunchKernel LimitMallocHeapSize
   LimitPrintfFifoSize Malloc Malloc3D Malloc3DArray MallocArray MallocAsync MallocFromPoolAsync MallocManaged
   MallocPitch MemAdvise MemAdviseSetAccessedBy MemAdviseSetPreferredLocation MemAdviseSetReadMostly
   MemAdviseUnsetAccessedBy MemAdviseUnsetPreferredLocation MemAdviseUnsetReadMostly MemAttachGlobal MemAttachHost
   MemAttachSingle MemGetInfo MemPoolAttr MemPoolAttrReleaseThreshold MemPoolAttrReservedMemCurrent
   MemPoolAttrReservedMemHigh MemPoolAttrUsedMemCurrent MemPoolAttrUsedMemHigh MemPoolCreate MemPoolDestroy
   MemPoolGetAccess MemPoolGetAttribute MemPoolProps MemPoolSetAccess MemPoolSetAttribute MemPoolTrimTo MemPool_t
   MemPrefetchAsync Memcpy Memcpy2D Memcpy2DAsync Memcpy2DFromArray Memcpy2DFromArrayAsync Memcpy2DToArray
   Memcpy2DToArrayAsync Memcpy3D Memcpy3DAsync Memcpy3DParms MemcpyAsync MemcpyDefault MemcpyDeviceToDevice
   MemcpyDeviceToHost MemcpyFromArray MemcpyFromSymbol MemcpyFromSymbolAsync MemcpyHostToDevice MemcpyHostToHost
   MemcpyKind MemcpyPeer MemcpyPeerAsync MemcpyToArray MemcpyToSymbol MemcpyToSymbolAsync MemoryAdvise MemoryType
   MemoryTypeDevice MemoryTypeHost Memset Memset2D Memset2DAsync Memset3D Memset3DAsync MemsetAsync MemsetParams
   OccupancyDefault OccupancyMaxActiveBlocksPerMultiprocessor OccupancyMaxActiveBlocksPerMultiprocessorWithFlags
   OccupancyMaxPotentialBlockSize OccupancyMaxPotentialBlockSizeWithFlags PeekAtLastError PitchedPtr
   PointerGetAttributes Pos ReadModeElementType ReadModeNormalizedFloat ResourceDesc
   ResourceType ResourceTypeArray ResourceTypeLinear ResourceTypePitch2D ResourceViewDesc ResourceViewFormat
   RuntimeGetVersion SetDevice SetDeviceFlags SharedMemBankSizeDefault SharedMemBankSizeEightByte
   SharedMemBankSizeFourByte SharedMemConfig StreamAddCallback StreamAttachMemAsync StreamBeginCapture StreamCallback_t
   StreamCaptureMode StreamCaptureModeGlobal StreamCaptureModeRelaxed StreamCaptureModeThreadLocal StreamCaptureStatus
   StreamCaptureStatusActive StreamCaptureStatusInvalidated StreamCaptureStatusNone StreamCreate StreamCreateWithFlags
   StreamCreateWithPriority StreamDefault StreamDestroy StreamEndCapture StreamGetCaptureInfo StreamGetFlags
   StreamGetPriority StreamIsCapturing StreamNonBlocking StreamPerThread StreamQuery StreamSynchronize StreamWaitEvent
   Stream_t Success SurfaceBoundaryMode SurfaceObject_t TextureAddressMode TextureDesc TextureFilterMode TextureObject_t
   TextureReadMode TextureType1D TextureType1DLayered TextureType2D TextureType2DLayered TextureType3D
   TextureTypeCubemap TextureTypeCubemapLayered ThreadExchangeStreamCaptureMode UUID_t]])
add("cuda", "hip", [[
   Error=Error_t DeviceProp=DeviceProp_t DeviceAttr=DeviceAttribute_t FuncCache=FuncCache_t Limit=Limit_t
   PointerAttributes=PointerAttribute_t Array MallocHost=HostMalloc HostAlloc=HostMalloc FreeHost=HostFree
   HostAllocDefault=HostMallocDefault HostAllocMapped=HostMallocMapped HostAllocPortable=HostMallocPortable
   HostAllocWriteCombined=HostMallocWriteCombined ThreadSynchronize=DeviceSynchronize ThreadExit=DeviceReset
   DeviceBlockingSync=DeviceScheduleBlockingSync ErrorLaunchTimeout=ErrorLaunchTimeOut
   ErrorECCUncorrectable=ErrorECCNotCorrectable ErrorNoKernelImageForDevice=ErrorNoBinaryForGpu
   ErrorInvalidKernelImage=ErrorInvalidImage ErrorInvalidPtx=ErrorInvalidKernelFile
   ErrorCudartUnloading=ErrorDeinitialized ErrorDeviceUninitialized=ErrorInvalidContext
   ErrorSymbolNotFound=ErrorNotFound DataType_t=DataType]])
add("CU", "ihip", "stream_st=Stream_t event_st=Event_t")
add("cudaDevAttr", "hipDeviceAttribute", [[
   AsyncEngineCount CanMapHostMemory CanUseHostPointerForRegisteredMem ClockRate ComputeCapabilityMajor
   ComputeCapabilityMinor ComputeMode ComputePreemptionSupported ConcurrentKernels ConcurrentManagedAccess
   CooperativeLaunch DirectManagedMemAccessFromHost EccEnabled GlobalL1CacheSupported HostNativeAtomicSupported
   Integrated IsMultiGpuBoard KernelExecTimeout L2CacheSize LocalL1CacheSupported ManagedMemory MaxBlockDimX
   MaxBlockDimY MaxBlockDimZ MaxGridDimX MaxGridDimY MaxGridDimZ MaxPitch MaxRegistersPerBlock
   MaxRegistersPerMultiprocessor MaxSharedMemoryPerBlock MaxSharedMemoryPerMultiprocessor MaxThreadsPerBlock
   MaxThreadsPerMultiProcessor MemoryClockRate MemoryPoolsSupported MultiGpuBoardGroupID PageableMemoryAccess
   PageableMemoryAccessUsesHostPageTables PciBusId PciDeviceId SingleToDoublePrecisionPerfRatio
   StreamPrioritiesSupported TccDriver TotalConstantMemory UnifiedAddressing WarpSize
   MultiProcessorCount=MultiprocessorCount GlobalMemoryBusWidth=MemoryBusWidth
   MaxBlocksPerMultiprocessor=MaxBlocksPerMultiProcessor MaxSharedMemoryPerBlockOptin=SharedMemPerBlockOptin
   PciDomainId=PciDomainID GpuOverlap=DeviceOverlap]])
add("make_cuda", "make_hip", "Extent PitchedPtr Pos")
add("CUDA_", "HIP_", "R_16F R_32F R_64F C_16F C_32F C_64F")
add("__", "__", "CUDACC__=HIPCC__ CUDACC_RTC__=HIPCC_RTC__")

header = "cuda.h"
add("cu", "hip", [[
   Init DriverGetVersion DeviceGet DeviceGetAttribute DeviceGetName DeviceGetUuid DeviceGetPCIBusId DeviceGetByPCIBusId
   DeviceTotalMem DeviceComputeCapability DeviceCanAccessPeer DevicePrimaryCtxGetState DevicePrimaryCtxRelease
   DevicePrimaryCtxReset DevicePrimaryCtxRetain DevicePrimaryCtxSetFlags CtxCreate CtxDestroy CtxGetCurrent
   CtxSetCurrent CtxPushCurrent CtxPopCurrent CtxGetDevice CtxGetFlags CtxSynchronize CtxEnablePeerAccess
   CtxDisablePeerAccess ModuleLoad ModuleLoadData ModuleLoadDataEx ModuleUnload ModuleGetFunction ModuleGetGlobal
   FuncGetAttribute MemGetInfo MemGetAddressRange MemAllocHost MemAllocPitch MemcpyHtoD MemcpyHtoDAsync MemcpyDtoH
   MemcpyDtoHAsync MemcpyDtoD MemcpyDtoDAsync MemsetD8 MemsetD8Async MemsetD16 MemsetD16Async MemsetD32 MemsetD32Async
   StreamCreateWithPriority StreamDestroy StreamQuery StreamSynchronize StreamWaitEvent StreamGetFlags StreamGetPriority
   EventDestroy EventElapsedTime EventQuery EventRecord EventSynchronize DeviceGetCount=GetDeviceCount
   LaunchKernel=ModuleLaunchKernel MemAlloc=Malloc MemAllocManaged=MallocManaged MemAllocAsync=MallocAsync MemFree=Free
   MemFreeAsync=FreeAsync MemHostAlloc=HostMalloc MemFreeHost=HostFree MemHostRegister=HostRegister
   MemHostUnregister=HostUnregister MemHostGetDevicePointer=HostGetDevicePointer StreamCreate=StreamCreateWithFlags
   EventCreate=EventCreateWithFlags Memcpy2D=MemcpyParam2D Memcpy2DAsync=MemcpyParam2DAsync Memcpy3D=DrvMemcpy3D
   OccupancyMaxActiveBlocksPerMultiprocessor=ModuleOccupancyMaxActiveBlocksPerMultiprocessor
   GetErrorName=DrvGetErrorName GetErrorString=DrvGetErrorString]])
add("CU", "hip", [[
   result=Error_t device=Device_t context=Ctx_t module=Module_t function=Function_t deviceptr=Deviceptr_t
   stream=Stream_t event=Event_t uuid=UUID device_attribute=DeviceAttribute_t function_attribute=Function_attribute
   jit_option=JitOption DA_SUCCESS=Success DA_MEMCPY2D=_Memcpy2D]])
add("CUDA_ERROR_", "hipError", [[
   ALREADY_ACQUIRED ALREADY_MAPPED ARRAY_IS_MAPPED ASSERT CONTEXT_ALREADY_CURRENT CONTEXT_ALREADY_IN_USE
   CONTEXT_IS_DESTROYED COOPERATIVE_LAUNCH_TOO_LARGE DEINITIALIZED FILE_NOT_FOUND HOST_MEMORY_ALREADY_REGISTERED
   HOST_MEMORY_NOT_REGISTERED ILLEGAL_ADDRESS ILLEGAL_STATE INVALID_CONTEXT INVALID_DEVICE INVALID_HANDLE INVALID_IMAGE
   INVALID_SOURCE INVALID_VALUE LAUNCH_OUT_OF_RESOURCES MAP_FAILED NOT_FOUND NOT_INITIALIZED NOT_MAPPED
   NOT_MAPPED_AS_ARRAY NOT_MAPPED_AS_POINTER NOT_READY NOT_SUPPORTED NO_BINARY_FOR_GPU NO_DEVICE OPERATING_SYSTEM
   OUT_OF_MEMORY PEER_ACCESS_ALREADY_ENABLED PEER_ACCESS_NOT_ENABLED PEER_ACCESS_UNSUPPORTED SHARED_OBJECT_INIT_FAILED
   SHARED_OBJECT_SYMBOL_NOT_FOUND UNKNOWN UNMAP_FAILED UNSUPPORTED_LIMIT LAUNCH_FAILED=LaunchFailure
   LAUNCH_TIMEOUT=LaunchTimeOut INVALID_PTX=InvalidKernelFile]], camel)
add("CU_DEVICE_ATTRIBUTE_", "hipDeviceAttribute", [[
   ASYNC_ENGINE_COUNT CAN_MAP_HOST_MEMORY CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM CLOCK_RATE COMPUTE_CAPABILITY_MAJOR
   COMPUTE_CAPABILITY_MINOR COMPUTE_MODE COMPUTE_PREEMPTION_SUPPORTED CONCURRENT_KERNELS CONCURRENT_MANAGED_ACCESS
   COOPERATIVE_LAUNCH COOPERATIVE_MULTI_DEVICE_LAUNCH DIRECT_MANAGED_MEM_ACCESS_FROM_HOST ECC_ENABLED
   GLOBAL_L1_CACHE_SUPPORTED HOST_NATIVE_ATOMIC_SUPPORTED INTEGRATED KERNEL_EXEC_TIMEOUT L2_CACHE_SIZE
   LOCAL_L1_CACHE_SUPPORTED MANAGED_MEMORY MAX_BLOCK_DIM_X MAX_BLOCK_DIM_Y MAX_BLOCK_DIM_Z MAX_GRID_DIM_X MAX_GRID_DIM_Y
   MAX_GRID_DIM_Z MAX_PITCH MAX_REGISTERS_PER_BLOCK MAX_REGISTERS_PER_MULTIPROCESSOR MAX_SHARED_MEMORY_PER_BLOCK
   MAX_SHARED_MEMORY_PER_MULTIPROCESSOR MAX_THREADS_PER_BLOCK MEMORY_CLOCK_RATE MEMORY_POOLS_SUPPORTED
   MULTIPROCESSOR_COUNT PAGEABLE_MEMORY_ACCESS PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES PCI_BUS_ID PCI_DEVICE_ID
   SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO STREAM_PRIORITIES_SUPPORTED SURFACE_ALIGNMENT TCC_DRIVER TEXTURE_ALIGNMENT
   TEXTURE_PITCH_ALIGNMENT TOTAL_CONSTANT_MEMORY UNIFIED_ADDRESSING WARP_SIZE
   MAX_THREADS_PER_MULTIPROCESSOR=MaxThreadsPerMultiProcessor GLOBAL_MEMORY_BUS_WIDTH=MemoryBusWidth]], camel)
add("CU_", "hip", [[
   EVENT_DEFAULT EVENT_BLOCKING_SYNC EVENT_DISABLE_TIMING STREAM_DEFAULT STREAM_NON_BLOCKING STREAM_PER_THREAD
   MEM_ATTACH_GLOBAL MEM_ATTACH_HOST CTX_SCHED_AUTO=DeviceScheduleAuto CTX_SCHED_SPIN=DeviceScheduleSpin
   CTX_SCHED_YIELD=DeviceScheduleYield CTX_SCHED_BLOCKING_SYNC=DeviceScheduleBlockingSync CTX_MAP_HOST=DeviceMapHost
   MEMHOSTALLOC_PORTABLE=HostMallocPortable MEMHOSTALLOC_DEVICEMAP=HostMallocMapped MEMORYTYPE_HOST=MemoryTypeHost
   MEMORYTYPE_DEVICE=MemoryTypeDevice]], camel)
add("CU_FUNC_ATTRIBUTE_", "HIP_FUNC_ATTRIBUTE_", [[
   BINARY_VERSION CACHE_MODE_CA CONST_SIZE_BYTES LOCAL_SIZE_BYTES MAX MAX_DYNAMIC_SHARED_SIZE_BYTES
   MAX_THREADS_PER_BLOCK NUM_REGS PREFERRED_SHARED_MEMORY_CARVEOUT PTX_VERSION SHARED_SIZE_BYTES]])
add("CU_LAUNCH_PARAM_", "HIP_LAUNCH_PARAM_", "BUFFER_POINTER BUFFER_SIZE END")

header = "cuComplex.h"
add("cu", "hip", [[
   Complex FloatComplex DoubleComplex Cabs Cabsf Cadd Caddf Csub Csubf Cmul Cmulf Cdiv Cdivf Cfma Cfmaf Creal Crealf
   Cimag Cimagf Conj Conjf ComplexDoubleToFloat ComplexFloatToDouble]])
add("make_cu", "make_hip", "Complex FloatComplex DoubleComplex")

header = "nvrtc.h"
add("nvrtc", "hiprtc", [[
   AddNameExpression CompileProgram CreateProgram DestroyProgram GetErrorString GetLoweredName GetProgramLog
   GetProgramLogSize Program Result Version GetPTX=GetCode GetPTXSize=GetCodeSize GetCUBIN=GetCode
   GetCUBINSize=GetCodeSize]])
add("NVRTC_", "HIPRTC_", [[
   ERROR_BUILTIN_OPERATION_FAILURE ERROR_COMPILATION ERROR_INTERNAL_ERROR ERROR_INVALID_INPUT ERROR_INVALID_OPTION
   ERROR_INVALID_PROGRAM ERROR_NAME_EXPRESSION_NOT_VALID ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION
   ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION ERROR_OUT_OF_MEMORY ERROR_PROGRAM_CREATION_FAILURE SUCCESS]])

header = "cublas_v2.h"
add("cublas", "hipblas", [[
   Handle_t Status_t Operation_t FillMode_t DiagType_t SideMode_t PointerMode_t AtomicsMode_t Math_t GemmAlgo_t
   ComputeType_t Create Destroy SetStream GetStream SetPointerMode GetPointerMode SetAtomicsMode GetAtomicsMode
   SetMathMode GetMathMode SetVector GetVector SetMatrix GetMatrix SetVectorAsync GetVectorAsync SetMatrixAsync
   GetMatrixAsync GetStatusString=StatusToString Isamax Idamax Icamax Izamax Isamin Idamin Icamin Izamin Sasum Dasum
   Scasum Dzasum Snrm2 Dnrm2 Scnrm2 Dznrm2 Sdot Ddot Cdotc Cdotu Zdotc Zdotu Csscal Zdscal Sger Dger Cgeru Cgerc Zgeru
   Zgerc Chemv Zhemv Chemm Zhemm Cherk Zherk Hgemm HgemmBatched HgemmStridedBatched GemmEx GemmBatchedEx
   GemmStridedBatchedEx]])
for precision in ("SDCZ"):gmatch(".") do
   add("cublas" .. precision, "hipblas" .. precision, [[
      axpy copy rot scal swap gbmv gemv symv syr trmv trsv gemm gemmBatched gemmStridedBatched geam dgmm symm syrk syr2k
      trsm trsmBatched getrfBatched getriBatched getrsBatched]])
end
add("CUBLAS_", "HIPBLAS_", [[
   OP_N OP_T OP_C FILL_MODE_LOWER FILL_MODE_UPPER FILL_MODE_FULL DIAG_UNIT DIAG_NON_UNIT SIDE_LEFT SIDE_RIGHT
   POINTER_MODE_HOST POINTER_MODE_DEVICE ATOMICS_ALLOWED ATOMICS_NOT_ALLOWED DEFAULT_MATH
   GEMM_DEFAULT COMPUTE_16F COMPUTE_32F COMPUTE_32F_FAST_16F COMPUTE_32F_FAST_TF32 COMPUTE_64F
   COMPUTE_32I STATUS_SUCCESS STATUS_NOT_INITIALIZED STATUS_ALLOC_FAILED STATUS_INVALID_VALUE STATUS_ARCH_MISMATCH
   STATUS_MAPPING_ERROR STATUS_EXECUTION_FAILED STATUS_INTERNAL_ERROR STATUS_NOT_SUPPORTED]])

local RUNTIME = "hip/hip_runtime.h"

---@class port.Names
local names = {
   runtime = RUNTIME,
   headers = {
      ["cuda.h"] = RUNTIME,
      ["cuda_runtime.h"] = RUNTIME,
      ["device_launch_parameters.h"] = RUNTIME,
      ["cuda_runtime_api.h"] = "hip/hip_runtime_api.h",
      ["cuda_profiler_api.h"] = "hip/hip_runtime_api.h",
      ["cuda_fp16.h"] = "hip/hip_fp16.h",
      ["cuComplex.h"] = "hip/hip_complex.h",
      ["cooperative_groups.h"] = "hip/hip_cooperative_groups.h",
      ["channel_descriptor.h"] = "hip/channel_descriptor.h",
      ["device_functions.h"] = "hip/device_functions.h",
      ["driver_types.h"] = "hip/driver_types.h",
      ["library_types.h"] = "hip/library_types.h",
      ["texture_types.h"] = "hip/texture_types.h",
      ["vector_types.h"] = "hip/hip_vector_types.h",
      ["nvrtc.h"] = "hip/hiprtc.h",
      ["cublas_v2.h"] = "hipblas/hipblas.h",
   },
   twins = twins,
}

-- Most of the driver's and cuBLAS's functions are macros for a name with _v2, which some code spells out.
---@param name string
---@return port.Twin?
function names.twin(name) return twins[name] or name:find("^cu.*_v2$") and twins[name:sub(1, -4)] or nil end

---@param text string
---@param patterns string[]
---@return boolean
local function matches(text, patterns)
   for _, pattern in ipairs(patterns) do
      if text:find(pattern) then return true end
   end
   return false
end

local NAMES, HEADERS = {}, {}
for pattern in ([[^cuda[A-Z] ^cu[A-Z][a-z] ^cuC[a-z] ^make_cu ^CU[a-z] ^CU_ ^CUDA_ ^CUDART_ ^__CUDA ^__nv_ ^nv_bfloat
   ^nv[rJ][ti][ct] ^NVRTC_ ^nvml[A-Z] ^NVML_ ^nvtx[A-Z] ^npp[is][A-Z] ^nvjpeg[A-Z] ^nvcuda$]]):gmatch("%S+") do
   NAMES[#NAMES + 1] = pattern
end
for library, upper in ([[blas BLAS rand RAND fft FFT sparse SPARSE solver SOLVER dnn DNN tensor TENSOR
   pti PTI]]):gmatch("(%S+)%s+(%S+)") do
   table.move({ "^cu" .. library .. "[A-Z_]", "^cu" .. library .. "$", "^CU" .. upper .. "_" }, 1, 3, #NAMES + 1, NAMES)
   HEADERS[#HEADERS + 1] = "^cu" .. library
end
for pattern in ("^cuda[_A-Z/] ^cub/ ^cutlass/ ^cooperative_g ^nv[mjTt] ^npp ^helper_cuda ^sm_%d"):gmatch("%S+") do
   HEADERS[#HEADERS + 1] = pattern
end

-- Whether it is spelt like one of NVIDIA's.
---@param name string
---@return boolean
function names.looks_like_cuda(name) return matches(name, NAMES) end

-- These are NVIDIA's even in quotes, where a name that only looks like one, such as "cuda_utils.h", is the project's.
local TOOLKIT = {}
for stem in ([[cublas cublasLt cublasXt cuda_bf16 cuda_fp8 cuda_gl_interop cuda_pipeline cuda_texture_types cudnn cufft
   cufftXt cufile cupti curand curand_kernel cusolverDn cusolverSp cusparse cusparse_v2 cutensor helper_cuda
   math_constants mma nccl npp nvToolsExt nvcuvid nvjpeg nvml device_atomic_functions
   vector_functions]]):gmatch("%S+") do
   TOOLKIT[stem .. ".h"] = true
end

---@param written string  with its brackets or quotes
---@return boolean
function names.looks_like_cuda_header(written)
   local path = written:sub(2, -2)
   return TOOLKIT[path] or matches(path, written:find("^<") and HEADERS or { "^cub/", "^cutlass/" })
end

return names
