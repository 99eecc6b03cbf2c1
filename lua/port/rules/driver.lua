-- The rules for CUDA's driver, and NVRTC, in the notation of port/rules.lua.

---@type port.Rule[]
return {
   {
      header = "cuda.h", cuda = "cu%s", hip = "hip%s",
      names = [[
         ArrayCreate ArrayDestroy Array3DCreate Ctx{Create Destroy DisablePeerAccess EnablePeerAccess
         Get{CacheConfig Current Device Flags SharedMemConfig} PopCurrent PushCurrent SetCacheConfig SetCurrent
         SetSharedMemConfig Synchronize} DestroyExternal{Memory Semaphore} Device{CanAccessPeer ComputeCapability
         Get{- Attribute ByPCIBusId DefaultMemPool MemPool Name P2PAttribute PCIBusId Uuid} PrimaryCtx{GetState
         Release Reset Retain SetFlags} SetMemPool TotalMem} DriverGetVersion Event{Destroy ElapsedTime Query Record
         Synchronize} ExternalMemoryGetMappedBuffer FuncGetAttribute Graphics{MapResources ResourceGetMappedPointer
         SubResourceGetMappedArray UnmapResources UnregisterResource} ImportExternal{Memory Semaphore} Init
         Ipc{CloseMemHandle GetEventHandle GetMemHandle OpenEventHandle OpenMemHandle} LaunchHostFunc
         Mem{AddressFree AddressReserve Advise AllocHost AllocPitch Create ExportToShareableHandle Get{Access
         AddressRange AllocationGranularity AllocationPropertiesFromHandle Info} ImportFromShareableHandle Map
         MapArrayAsync Pool{Create Destroy ExportPointer ExportToShareableHandle GetAccess GetAttribute
         ImportFromShareableHandle ImportPointer SetAccess SetAttribute TrimTo} PrefetchAsync RangeGet{Attribute
         Attributes} Release RetainAllocationHandle SetAccess Unmap} Memcpy{AtoH Dto{D DAsync H HAsync} HtoA HtoD
         HtoDAsync} Memset{D16 D16Async D32 D32Async D8 D8Async} MipmappedArray{Create Destroy GetLevel}
         Module{GetFunction GetGlobal Load{- Data DataEx} Unload} PointerGetAttribute ProfilerStop
         SignalExternalSemaphoresAsync Stream{AddCallback AttachMemAsync BeginCapture CreateWithPriority Destroy
         EndCapture GetCaptureInfo GetFlags GetPriority IsCapturing Query Synchronize UpdateCaptureDependencies
         Wait{Event Value32 Value64} WriteValue32 WriteValue64} TexObject{Create Destroy GetResourceDesc
         GetResourceViewDesc GetTextureDesc} ThreadExchangeStreamCaptureMode WaitExternalSemaphoresAsync
         CtxGetLimit=DeviceGetLimit DeviceGetCount=GetDeviceCount EventCreate=EventCreateWithFlags
         LaunchKernel=ModuleLaunchKernel MemAlloc=Malloc MemAllocAsync=MallocAsync MemAllocManaged=MallocManaged
         MemFree=Free MemFreeAsync=FreeAsync MemFreeHost=HostFree MemHostAlloc=HostMalloc
         MemHostGetDevicePointer=HostGetDevicePointer MemHostGetFlags=HostGetFlags MemHostRegister=HostRegister
         MemHostUnregister=HostUnregister Memcpy2D=MemcpyParam2D Memcpy2DAsync=MemcpyParam2DAsync
         OccupancyMaxActiveBlocksPerMultiprocessor=ModuleOccupancyMaxActiveBlocksPerMultiprocessor
         StreamCreate=StreamCreateWithFlags]],
      newer = [[
         ArrayGetDescriptor Array3DGetDescriptor Device{GetGraphMemAttribute GraphMemTrim SetGraphMemAttribute}
         Memcpy{AtoA AtoD AtoHAsync DtoA HtoAAsync} PointerSetAttribute StreamBeginCaptureToGraph
         CtxSetLimit=DeviceSetLimit]],
   },
   {
      header = "cuda.h", cuda = "cu%s", hip = "hipDrv%s",
      names = "Memcpy2DUnaligned Memcpy3D{- Async} PointerGetAttributes",
      newer = "GetError{Name String}",
   },
   {
      header = "cuda.h", cuda = "CU%s", hip = "hip%s", respell = "capital",
      names = [[
         function_attribute graphicsRegisterFlags memAccessDesc memAllocationHandleType memAllocationProp
         array_format=Array_Format computemode=ComputeMode context=Ctx_t
         device_attribute=DeviceAttribute_t func_cache=FuncCache_t jit_option=JitOption memorytype=MemoryType
         result=Error_t sharedconfig=SharedMemConfig surfObject=SurfaceObject_t texObject=TextureObject_t uuid=UUID]],
   },
   {
      header = "cuda.h", cuda = "CU%s", hip = "hip%s_t", respell = "capital",
      names = [[
         array device deviceptr event function graphicsResource ipcEventHandle ipcMemHandle limit
         memGenericAllocationHandle mipmappedArray module stream streamCallback]],
   },
   {
      header = "cuda.h", cuda = "CUDA_ERROR_%s", hip = "hipError%s", respell = "camel",
      names = [[
         ALREADY_{ACQUIRED MAPPED} ARRAY_IS_MAPPED ASSERT CAPTURED_EVENT CONTEXT_{ALREADY_{CURRENT IN_USE}
         IS_DESTROYED} COOPERATIVE_LAUNCH_TOO_LARGE DEINITIALIZED FILE_NOT_FOUND GRAPH_EXEC_UPDATE_FAILURE
         HOST_MEMORY_{ALREADY_REGISTERED NOT_REGISTERED} ILLEGAL_{ADDRESS STATE} INVALID_{CONTEXT DEVICE
         GRAPHICS_CONTEXT HANDLE IMAGE SOURCE VALUE} LAUNCH_OUT_OF_RESOURCES MAP_FAILED NOT_{FOUND INITIALIZED
         MAPPED MAPPED_AS_{ARRAY POINTER} READY SUPPORTED} NO_BINARY_FOR_GPU NO_DEVICE OPERATING_SYSTEM
         OUT_OF_MEMORY PEER_ACCESS_{ALREADY_ENABLED NOT_ENABLED UNSUPPORTED} PROFILER_{ALREADY_{STARTED STOPPED}
         DISABLED NOT_INITIALIZED} SHARED_OBJECT_{INIT_FAILED SYMBOL_NOT_FOUND} STREAM_CAPTURE_{IMPLICIT INVALIDATED
         ISOLATION MERGE UNJOINED UNMATCHED UNSUPPORTED WRONG_THREAD} UNKNOWN UNMAP_FAILED UNSUPPORTED_LIMIT
         ECC_UNCORRECTABLE=ECCNotCorrectable INVALID_PTX=InvalidKernelFile LAUNCH_FAILED=LaunchFailure
         LAUNCH_TIMEOUT=LaunchTimeOut PRIMARY_CONTEXT_ACTIVE=SetOnActiveProcess]],
   },
   {
      header = "cuda.h", cuda = "CU_DEVICE_ATTRIBUTE_%s", hip = "hipDeviceAttribute%s", respell = "camel",
      names = [[
         ASYNC_ENGINE_COUNT CAN_MAP_HOST_MEMORY CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM CLOCK_RATE
         COMPUTE_{CAPABILITY_{MAJOR MINOR} MODE PREEMPTION_SUPPORTED} CONCURRENT_{KERNELS MANAGED_ACCESS}
         COOPERATIVE_{LAUNCH MULTI_DEVICE_LAUNCH} DIRECT_MANAGED_MEM_ACCESS_FROM_HOST ECC_ENABLED
         GLOBAL_L1_CACHE_SUPPORTED HOST_NATIVE_ATOMIC_SUPPORTED INTEGRATED KERNEL_EXEC_TIMEOUT L2_CACHE_SIZE
         LOCAL_L1_CACHE_SUPPORTED MANAGED_MEMORY MAX_{BLOCK_DIM_{X Y Z} GRID_DIM_{X Y Z} PITCH REGISTERS_PER_{BLOCK
         MULTIPROCESSOR} SHARED_MEMORY_PER_{BLOCK MULTIPROCESSOR} THREADS_PER_BLOCK} MEMORY_CLOCK_RATE
         MEMORY_POOLS_SUPPORTED MULTIPROCESSOR_COUNT PAGEABLE_MEMORY_{ACCESS ACCESS_USES_HOST_PAGE_TABLES}
         PCI_BUS_ID PCI_DEVICE_ID SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO STREAM_PRIORITIES_SUPPORTED
         SURFACE_ALIGNMENT TCC_DRIVER TEXTURE_{ALIGNMENT PITCH_ALIGNMENT} TOTAL_CONSTANT_MEMORY UNIFIED_ADDRESSING
         WARP_SIZE GLOBAL_MEMORY_BUS_WIDTH=MemoryBusWidth GPU_OVERLAP=AsyncEngineCount
         MAX_THREADS_PER_MULTIPROCESSOR=MaxThreadsPerMultiProcessor PCI_DOMAIN_ID=PciDomainID
         REGISTERS_PER_BLOCK=MaxRegistersPerBlock SHARED_MEMORY_PER_BLOCK=MaxSharedMemoryPerBlock]],
      newer = "VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED",
   },
   {
      header = "cuda.h", cuda = "CU_%s", hip = "hip%s", respell = "camel",
      names = [[
         EVENT_{BLOCKING_SYNC DEFAULT DISABLE_TIMING} FUNC_CACHE_PREFER_{L1 NONE SHARED}
         GRAPHICS_REGISTER_FLAGS_{NONE READ_ONLY WRITE_DISCARD} IPC_MEM_LAZY_ENABLE_PEER_ACCESS
         LIMIT_MALLOC_HEAP_SIZE LIMIT_PRINTF_FIFO_SIZE MEM_{ALLOCATION_TYPE_PINNED ATTACH_GLOBAL ATTACH_HOST
         HANDLE_TYPE_{POSIX_FILE_DESCRIPTOR WIN32} LOCATION_TYPE_DEVICE} STREAM_{DEFAULT NON_BLOCKING PER_THREAD}
         COMPUTEMODE_DEFAULT=ComputeModeDefault COMPUTEMODE_EXCLUSIVE_PROCESS=ComputeModeExclusiveProcess
         COMPUTEMODE_PROHIBITED=ComputeModeProhibited CTX_BLOCKING_SYNC=DeviceScheduleBlockingSync
         CTX_LMEM_RESIZE_TO_MAX=DeviceLmemResizeToMax CTX_MAP_HOST=DeviceMapHost CTX_SCHED_AUTO=DeviceScheduleAuto
         CTX_SCHED_BLOCKING_SYNC=DeviceScheduleBlockingSync CTX_SCHED_MASK=DeviceScheduleMask
         CTX_SCHED_SPIN=DeviceScheduleSpin CTX_SCHED_YIELD=DeviceScheduleYield
         GRAPHICS_REGISTER_FLAGS_SURFACE_LDST=GraphicsRegisterFlagsSurfaceLoadStore
         MEMHOSTALLOC_DEVICEMAP=HostMallocMapped MEMHOSTALLOC_PORTABLE=HostMallocPortable
         MEMHOSTALLOC_WRITECOMBINED=HostMallocWriteCombined MEMHOSTREGISTER_DEVICEMAP=HostRegisterMapped
         MEMHOSTREGISTER_PORTABLE=HostRegisterPortable MEMORYTYPE_ARRAY=MemoryTypeArray
         MEMORYTYPE_DEVICE=MemoryTypeDevice MEMORYTYPE_HOST=MemoryTypeHost MEMORYTYPE_UNIFIED=MemoryTypeUnified
         MEM_ACCESS_FLAGS_PROT_READWRITE=MemAccessFlagsProtReadWrite
         MEM_ALLOC_GRANULARITY_MINIMUM=MemAllocationGranularityMinimum
         MEM_ALLOC_GRANULARITY_RECOMMENDED=MemAllocationGranularityRecommended
         SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE=SharedMemBankSizeDefault
         SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE=SharedMemBankSizeEightByte
         SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE=SharedMemBankSizeFourByte]],
      newer = "LIMIT_STACK_SIZE",
   },
   {
      header = "cuda.h", cuda = "CU_%s", hip = "HIP_%s",
      names = [[
         AD_FORMAT_{FLOAT HALF SIGNED_{INT16 INT32 INT8} UNSIGNED_{INT16 INT32 INT8}} FUNC_ATTRIBUTE_{BINARY_VERSION
         CACHE_MODE_CA CONST_SIZE_BYTES LOCAL_SIZE_BYTES MAX MAX_DYNAMIC_SHARED_SIZE_BYTES MAX_THREADS_PER_BLOCK
         NUM_REGS PREFERRED_SHARED_MEMORY_CARVEOUT PTX_VERSION SHARED_SIZE_BYTES} IPC_HANDLE_SIZE
         LAUNCH_PARAM_{BUFFER_POINTER BUFFER_SIZE END} POINTER_ATTRIBUTE_{HOST_POINTER IS_MANAGED}
         RESOURCE_TYPE_{ARRAY LINEAR MIPMAPPED_ARRAY PITCH2D} RES_VIEW_FORMAT_{FLOAT_{1X16 1X32 2X16 2X32 4X16 4X32}
         NONE SIGNED_{BC4 BC5 BC6H} SINT_{1X16 1X32 1X8 2X16 2X32 2X8 4X16 4X32 4X8} UINT_{1X16 1X32 1X8 2X16 2X32
         2X8 4X16 4X32 4X8} UNSIGNED_{BC1 BC2 BC3 BC4 BC5 BC6H BC7}} TRSA_OVERRIDE_FORMAT
         TRSF_{NORMALIZED_COORDINATES READ_AS_INTEGER SRGB} TR_{ADDRESS_MODE_{BORDER CLAMP MIRROR WRAP}
         FILTER_MODE_{LINEAR POINT}}]],
   },
   {
      header = "cuda.h", cuda = "CUDA_%s", hip = "HIP_%s",
      names = "ARRAY3D_DESCRIPTOR ARRAY_DESCRIPTOR MEMCPY3D RESOURCE_{DESC VIEW_DESC} TEXTURE_DESC",
   },
   {
      header = "cuda.h", cuda = "%s", hip = "%s",
      names = [[
         CUDA_SUCCESS=hipSuccess CUDA_MEMCPY2D=hip_Memcpy2D CUDA_ARRAY3D_LAYERED=hipArrayLayered
         CUDA_ARRAY3D_SURFACE_LDST=hipArraySurfaceLoadStore
         CUaddress_mode=HIPaddress_mode CUfilter_mode=HIPfilter_mode CUresourceViewFormat=HIPresourceViewFormat
         CUresourcetype=HIPresourcetype __cuda_cuda_h__=HIP_INCLUDE_HIP_HIP_RUNTIME_H]],
   },
   {
      header = "nvrtc.h", cuda = "nvrtc%s", hip = "hiprtc%s",
      names = [[
         AddNameExpression CompileProgram CreateProgram DestroyProgram Get{ErrorString LoweredName ProgramLog{-
         Size}} Program Result Version GetCUBIN=GetCode GetCUBINSize=GetCodeSize GetPTX=GetCode
         GetPTXSize=GetCodeSize]],
   },
   {
      header = "nvrtc.h", cuda = "NVRTC_%s", hip = "HIPRTC_%s",
      names = [[
         ERROR_{BUILTIN_OPERATION_FAILURE COMPILATION INTERNAL_ERROR INVALID_{INPUT OPTION PROGRAM}
         NAME_EXPRESSION_NOT_VALID NO_LOWERED_NAMES_BEFORE_COMPILATION NO_NAME_EXPRESSIONS_AFTER_COMPILATION
         OUT_OF_MEMORY PROGRAM_CREATION_FAILURE} SUCCESS]],
   },
}
