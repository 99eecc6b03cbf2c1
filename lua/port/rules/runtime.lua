-- The rules for CUDA's runtime, in the notation of port/rules.lua.

---@type port.Rule[]
return {
   {
      header = "cuda_runtime.h", cuda = "cuda%s", hip = "hip%s",
      names = [[
         Access{PolicyWindow Property{- Normal Persisting Streaming}} AddressMode{Border Clamp Mirror Wrap} Array{-
         Cubemap Default Layered SurfaceLoadStore TextureGather _const_t _t} BoundaryMode{Clamp Trap Zero}
         ChannelFormat{Desc Kind{- Float None Signed Unsigned}} ChooseDevice ComputeMode{- Default Exclusive{-
         Process} Prohibited} CpuDeviceId Create{ChannelDesc SurfaceObject TextureObject} DataType
         Destroy{External{Memory Semaphore} SurfaceObject TextureObject} DevP2PAttr{AccessSupported
         NativeAtomicSupported PerformanceRank} Device{CanAccessPeer DisablePeerAccess EnablePeerAccess
         Get{Attribute ByPCIBusId CacheConfig DefaultMemPool Limit MemPool P2PAttribute PCIBusId SharedMemConfig
         StreamPriorityRange} LmemResizeToMax MapHost P2PAttr Reset Schedule{Auto BlockingSync Mask Spin Yield}
         SetCacheConfig SetMemPool SetSharedMemConfig Synchronize} DriverGetVersion Error{AlreadyAcquired
         AlreadyMapped ArrayIsMapped Assert CapturedEvent ContextIsDestroyed CooperativeLaunchTooLarge FileNotFound
         GraphExecUpdateFailure HostMemory{AlreadyRegistered NotRegistered} IllegalAddress IllegalState
         InitializationError InsufficientDriver Invalid{Configuration Device DeviceFunction DevicePointer
         GraphicsContext MemcpyDirection PitchValue ResourceHandle Source Symbol Value} LaunchFailure
         LaunchOutOfResources MapBufferObjectFailed MemoryAllocation MissingConfiguration NoDevice Not{Mapped
         MappedAsArray MappedAsPointer Ready Supported} OperatingSystem PeerAccess{AlreadyEnabled NotEnabled
         Unsupported} PriorLaunchFailure Profiler{AlreadyStarted AlreadyStopped Disabled NotInitialized}
         SetOnActiveProcess SharedObject{InitFailed SymbolNotFound} StreamCapture{Implicit Invalidated Isolation
         Merge Unjoined Unmatched Unsupported WrongThread} Unknown UnsupportedLimit _t} Event{BlockingSync Create
         CreateWithFlags Default Destroy DisableTiming ElapsedTime Interprocess Query Record Synchronize _t} Extent
         External{Memory{BufferDesc GetMappedBuffer HandleDesc HandleType HandleTypeD3D11ResourceKmt
         HandleTypeD3D12Resource HandleTypeOpaqueFd HandleTypeOpaqueWin32 HandleTypeOpaqueWin32Kmt _t}
         Semaphore{HandleDesc HandleType HandleTypeD3D12Fence HandleTypeOpaqueFd HandleTypeOpaqueWin32
         HandleTypeOpaqueWin32Kmt SignalParams WaitParams _t}} FilterMode{Linear Point} Free{- Array Async
         MipmappedArray} Func{Attribute{- Max MaxDynamicSharedMemorySize PreferredSharedMemoryCarveout} Attributes
         CachePrefer{Equal L1 None Shared} GetAttributes SetAttribute SetCacheConfig SetSharedMemConfig} Function_t
         Get{ChannelDesc Device{- Count Flags Properties} ErrorName ErrorString LastError MipmappedArrayLevel
         SymbolAddress SymbolSize TextureObject{ResourceDesc ResourceViewDesc TextureDesc}} Graph{Add{ChildGraphNode
         Dependencies EmptyNode EventRecordNode EventWaitNode HostNode KernelNode MemcpyNode MemcpyNodeFromSymbol
         MemcpyNodeToSymbol MemcpyNode1D MemsetNode} ChildGraphNodeGetGraph Clone Create Destroy DestroyNode
         Exec{Destroy KernelNodeSetParams Update UpdateError UpdateErrorFunctionChanged UpdateErrorNodeTypeChanged
         UpdateErrorNotSupported UpdateErrorParametersChanged UpdateErrorTopologyChanged
         UpdateErrorUnsupportedFunctionChange UpdateResult UpdateSuccess _t} GetEdges GetNodes GetRootNodes
         Instantiate{- FlagAutoFreeOnLaunch Flags WithFlags} KernelNode{GetAttribute GetParams SetAttribute
         SetParams} Launch Node{FindInClone GetDependencies GetDependentNodes GetType Type TypeCount TypeEmpty
         TypeEventRecord TypeGraph TypeHost TypeKernel TypeMemcpy TypeMemset TypeWaitEvent _t} RemoveDependencies
         _t} Graphics{MapResources RegisterFlags{- None ReadOnly SurfaceLoadStore TextureGather WriteDiscard}
         Resource{- GetMappedPointer _t} SubResourceGetMappedArray UnmapResources UnregisterResource} Host{Fn_t
         GetDevicePointer GetFlags NodeParams Register{- Default IoMemory Mapped Portable} Unregister}
         ImportExternal{Memory Semaphore} InvalidDeviceId Ipc{CloseMemHandle EventHandle_t GetEventHandle
         GetMemHandle MemHandle_t MemLazyEnablePeerAccess OpenEventHandle OpenMemHandle} KernelNode{AttrID AttrValue
         Attribute{AccessPolicyWindow Cooperative} Params} Launch{CooperativeKernel HostFunc Kernel}
         LimitMallocHeapSize LimitPrintfFifoSize Malloc{- Array Async FromPoolAsync Managed MipmappedArray Pitch}
         Malloc3D{- Array} Mem{Access{Desc Flags FlagsProtNone FlagsProtRead FlagsProtReadWrite} Advise{-
         SetAccessedBy SetPreferredLocation SetReadMostly UnsetAccessedBy UnsetPreferredLocation UnsetReadMostly}
         Allocation{HandleType Type TypeInvalid TypeMax TypePinned} Attach{Global Host Single} GetInfo
         HandleType{None PosixFileDescriptor Win32} Location{- Type TypeDevice TypeInvalid} Pool{Attr
         AttrReleaseThreshold AttrReservedMemCurrent AttrReservedMemHigh AttrUsedMemCurrent AttrUsedMemHigh Create
         Destroy ExportPointer ExportToShareableHandle GetAccess GetAttribute ImportFromShareableHandle
         ImportPointer Props PtrExportData ReuseAllowInternalDependencies ReuseAllowOpportunistic
         ReuseFollowEventDependencies SetAccess SetAttribute TrimTo _t} PrefetchAsync Range{Attribute
         AttributeAccessedBy AttributeLastPrefetchLocation AttributePreferredLocation AttributeReadMostly
         GetAttribute GetAttributes}} Memcpy{- Async Default DeviceTo{Device Host} From{Array Symbol SymbolAsync}
         HostToDevice HostToHost Kind Peer PeerAsync ToArray ToSymbol ToSymbolAsync} Memcpy2D{- Async FromArray{-
         Async} ToArray ToArrayAsync} Memcpy3D{- Async Parms} Memory{Advise Type{- Device Host}} Memset{- Async
         Params} Memset2D{- Async} Memset3D{- Async} MipmappedArray{- _const_t _t} Occupancy{Default
         Max{ActiveBlocksPerMultiprocessor ActiveBlocksPerMultiprocessorWithFlags PotentialBlockSize
         PotentialBlockSizeWithFlags}} PeekAtLastError PitchedPtr PointerGetAttributes Pos Profiler{Start Stop}
         ReadMode{ElementType NormalizedFloat} Resource{Desc Type{- Array Linear MipmappedArray Pitch2D} ViewDesc
         ViewFormat} RuntimeGetVersion SetDevice{- Flags} SharedMem{BankSize{Default EightByte FourByte} Config}
         SignalExternalSemaphoresAsync Stream{AddCallback AddCaptureDependencies AttachMemAsync BeginCapture
         Callback_t Capture{Mode ModeGlobal ModeRelaxed ModeThreadLocal Status StatusActive StatusInvalidated
         StatusNone} Create{- WithFlags WithPriority} Default Destroy EndCapture GetCaptureInfo GetFlags GetPriority
         IsCapturing NonBlocking PerThread Query SetCaptureDependencies Synchronize UpdateCaptureDependencies{-
         Flags} WaitEvent _t} Success SurfaceBoundaryMode SurfaceObject_t Texture{AddressMode Desc FilterMode
         Object_t ReadMode TypeCubemap{- Layered} Type1D Type1DLayered Type2D Type2DLayered Type3D}
         ThreadExchangeStreamCaptureMode UUID_t WaitExternalSemaphoresAsync DataType_t=DataType
         DeviceAttr=DeviceAttribute_t DeviceBlockingSync=DeviceScheduleBlockingSync DeviceProp=DeviceProp_t
         Error=Error_t ErrorCudartUnloading=ErrorDeinitialized ErrorDeviceUninitialized=ErrorInvalidContext
         ErrorECCUncorrectable=ErrorECCNotCorrectable ErrorInvalidKernelImage=ErrorInvalidImage
         ErrorInvalidPtx=ErrorInvalidKernelFile ErrorLaunchTimeout=ErrorLaunchTimeOut
         ErrorNoKernelImageForDevice=ErrorNoBinaryForGpu ErrorSymbolNotFound=ErrorNotFound FreeHost=HostFree
         FuncCache=FuncCache_t HostAlloc=HostMalloc HostAllocDefault=HostMallocDefault
         HostAllocMapped=HostMallocMapped HostAllocPortable=HostMallocPortable
         HostAllocWriteCombined=HostMallocWriteCombined Limit=Limit_t MallocHost=HostMalloc
         PointerAttributes=PointerAttribute_t ThreadExit=DeviceReset ThreadSynchronize=DeviceSynchronize]],
      newer = [[
         ArrayGetInfo Device{GetGraphMemAttribute GraphMemTrim SetGraphMemAttribute SetLimit}
         External{Memory{Dedicated GetMappedMipmappedArray HandleTypeNvSciBuf MipmappedArrayDesc}
         SemaphoreHandleType{KeyedMutexKmt NvSciSync TimelineSemaphoreFd TimelineSemaphoreWin32}} GetFuncBySymbol
         Graph{Add{ExternalSemaphoresSignalNode ExternalSemaphoresWaitNode MemAllocNode MemFreeNode Node}
         DependencyType{- Default Programmatic} EdgeData ExecGetFlags Instantiate{Error FlagDeviceLaunch FlagUpload
         FlagUseNodePriority InvalidStructure MultipleDevicesNotSupported NodeOperationNotSupported Params Result
         Success WithParams} KernelNodeCopyAttributes Mem{AttrReservedMemCurrent AttrReservedMemHigh
         AttrUsedMemCurrent AttrUsedMemHigh AttributeType} Node{Params TypeExtSemaphoreSignal TypeExtSemaphoreWait
         TypeMemAlloc TypeMemFree} Upload} HostRegisterReadOnly KernelNodeAttributePriority
         LaunchAttribute{AccessPolicyWindow Cooperative ID Priority Value} LimitStackSize MemAllocNodeParams
         Memcpy2DArrayToArray MemoryTypeManaged Occupancy{DisableCachingOverride MaxPotentialBlockSizeVariableSMem{-
         WithFlags}} SetValidDevices StreamBeginCaptureToGraph StreamLegacy]],
   },
   {
      header = "cuda_runtime.h", cuda = "cudaDevAttr%s", hip = "hipDeviceAttribute%s",
      names = [[
         AsyncEngineCount CanMapHostMemory CanUseHostPointerForRegisteredMem ClockRate Compute{Capability{Major
         Minor} Mode PreemptionSupported} Concurrent{Kernels ManagedAccess} CooperativeLaunch
         DirectManagedMemAccessFromHost EccEnabled GlobalL1CacheSupported HostNativeAtomicSupported Integrated
         IsMultiGpuBoard KernelExecTimeout L2CacheSize LocalL1CacheSupported ManagedMemory Max{BlockDim{X Y Z}
         GridDim{X Y Z} Pitch RegistersPer{Block Multiprocessor} SharedMemoryPer{Block Multiprocessor}
         Texture1DWidth Texture2D{Height Width} Texture3D{Depth Height Width} ThreadsPer{Block MultiProcessor}}
         MemoryClockRate MemoryPoolsSupported MultiGpuBoardGroupID PageableMemoryAccess{- UsesHostPageTables}
         PciBusId PciDeviceId SingleToDoublePrecisionPerfRatio StreamPrioritiesSupported SurfaceAlignment TccDriver
         TextureAlignment TexturePitchAlignment TotalConstantMemory UnifiedAddressing WarpSize
         GlobalMemoryBusWidth=MemoryBusWidth GpuOverlap=DeviceOverlap
         MaxBlocksPerMultiprocessor=MaxBlocksPerMultiProcessor MaxSharedMemoryPerBlockOptin=SharedMemPerBlockOptin
         MultiProcessorCount=MultiprocessorCount PciDomainId=PciDomainID]],
      newer = "HostRegisterSupported",
   },
   {
      header = "cuda_gl_interop.h", cuda = "cuda%s", hip = "hip%s",
      names = "GraphicsGLRegister{Buffer Image}",
   },
   {
      header = "cuda_runtime.h", cuda = "CUDA_%s", hip = "HIP_%s",
      names = "C_16F C_32F C_64F IPC_HANDLE_SIZE R_16F R_32F R_64F",
      newer = "C_{16BF 32I 32U 8I 8U} R_{16BF 32I 32U 8I 8U}",
   },
   {
      header = "cuda_runtime.h", cuda = "make_cuda%s", hip = "make_hip%s",
      names = "Extent PitchedPtr Pos",
   },
   {
      header = "cuda_runtime.h", cuda = "%s", hip = "%s",
      names = [[
         CUevent_st=ihipEvent_t CUstream_st=ihipStream_t __CUDACC_RTC__=__HIPCC_RTC__ __CUDACC__=__HIPCC__
         __CUDA_RUNTIME_API_H__=HIP_INCLUDE_HIP_HIP_RUNTIME_API_H __CUDA_RUNTIME_H__=HIP_INCLUDE_HIP_HIP_RUNTIME_H
         __DRIVER_TYPES_H__=HIP_INCLUDE_HIP_DRIVER_TYPES_H]],
   },
}
