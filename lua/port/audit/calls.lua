-- Calls that hipcc rejects although renaming has nothing to say of them: intrinsics with no twin, twins that take other
-- arguments, and launches from a kernel.
local set = require("port.rules").set

-- What to do instead, and the names.
local ABSENT = {
   ["write it on the bytes or the halves in turn"] = [[__v{abs{- diffs diffu ss} add{- ss us} avgs avgu haddu neg{- ss}
      {cmp set}{eq ne {ge gt le lt}{s u}} {max min sad}{s u} sub{- ss us}}{2 4} __dp2a_{hi lo}]],
   ["write it with min and max"] = [[__vi{- add b}{max min}{- 3}_{s16x2 s32 u16x2 u32}{- _relu} {u ll ull}{min max}]],
   ["write __builtin_amdgcn_sdot4 or udot4, or add the four products"] = "__dp4a",
   ["write a plain load or store, or __builtin_nontemporal_load or _store"] = "__ld{ca cg cs cv lu} __st{cg cs wb wt}",
   ["leave it out, or write __builtin_amdgcn_s_sleep"] = "__nanosleep",
   ["write __builtin_trap()"] = "__trap __brkpt",
   ["write the form that rounds to nearest, if that will do"] = [[__{{d f}{add sub mul div rcp sqrt} fma{- f}}_r{d u z}
      __f{add2 mul2 fma2 maf_ieee}_r{d n u z} __float2bfloat16_r{d u z}]],
   ["write tanhf"] = "__tanhf",
   ["leave out _rn"] = "__float2bfloat16_rn __h{add sub mul}{- 2}_rn",
   ["convert to float, and write it for that"] = [[__bfloat162{- u}{char short int ll}_r{d n u z} __double2half
      __{- u}{short int ll}2bfloat16_r{d n u z} __float{- s}2bfloat162_rn __half2{- u}char_rz __hcmadd __hfma{- 2}_relu
      __h{eq ne ge gt le lt}{- u}2_mask __h{max min}2_nan h{- 2}tanh{- _approx} make_bfloat162]],
   ["leave out _block"] = "atomic{Add Sub Exch Min Max Inc Dec CAS And Or Xor}_block",
   ["write it with atomicCAS_system"] = "atomic{Inc Dec}_system",
   ["AMD's GPUs have nothing like it, so write the kernel without"] = [[
      __cvta_{generic_to_{constant global local shared grid_constant} grid_constant_to_generic}
      __cvta_{constant global local shared}_to_generic
      __is{Constant Global Local Shared ClusterShared CtaShared GridConstant}
      __cluster{Dim DimIsSpecified GridDimInClusters Idx RelativeBlock{Idx Rank} SizeInBlocks _dims__
         _barrier_{arrive{- _relaxed} wait} _map_shared_{multicast rank} _query_shared_rank} __threadfence_cluster
      __barrier_sync{- _count} __prof_trigger __uni_sync __pipeline_{memcpy_async commit wait_prior} __float_to_tf32]],
   ["write __align__"] = "__builtin_align__",
   ["write it with shuffles and ballots"] = "labeled_partition invoke_one{- _broadcast}",
   ["leave it out"] = "__grid_constant__ __maxnreg__",
}
local advice_for_absent = {}
for advice, names in pairs(ABSENT) do
   for name in pairs(set(names)) do advice_for_absent[name] = advice end
end

-- How many arguments a twin takes, at least and at most, and what to do about a call with others.
local EDGE_DATA = "leave out the edges' data"
local COUNTS = {
   GraphInstantiate = { 5, 5, "write hipGraphInstantiateWithFlags(&exec, graph, flags)" },
   GraphInstantiateWithFlags = { 3, 3, "give 0 as the flags" },
   GraphExecUpdate = { 4, 4, "give a node and a result, for the structure that holds both" },
   GraphAddDependencies = { 4, 4, EDGE_DATA },
   GraphRemoveDependencies = { 4, 4, EDGE_DATA },
   GraphGetEdges = { 4, 4, EDGE_DATA },
   GraphAddNode = { 5, 5, EDGE_DATA },
   StreamUpdateCaptureDependencies = { 3, 4, EDGE_DATA },
   StreamGetCaptureInfo = { 3, 3, "write hipStreamGetCaptureInfo_v2, or give just the status and the id" },
   EventCreate = { 1, 1, "write hipEventCreateWithFlags" },
   CtxCreate = { 3, 3, "leave out the parameters" },
   LaunchCooperativeKernel = { 6, 6, "give the shared memory and the stream" },
   Malloc3DArray = { 4, 4, "give 0 as the flags" },
   Memcpy2DArrayToArray = { 9, 9, "give the kind of copy" },
   MemcpyToSymbolAsync = { 5, 6, "give the offset and the kind of copy" },
   MemcpyFromSymbolAsync = { 5, 6, "give the offset and the kind of copy" },
   MemPrefetchAsync = { 3, 4, "give a device's number for the location, and no flags" },
   SignalExternalSemaphoresAsync = { 4, 4, "give the stream" },
   WaitExternalSemaphoresAsync = { 4, 4, "give the stream" },
   sparseSpSM_solve = { 11, 11, "give the buffer too" },
}

-- The argument that a twin takes only with a cast.
local CASTS = {
   FuncSetAttribute = { 1, "const void *" },
   FuncSetCacheConfig = { 1, "const void *" },
   FuncSetSharedMemConfig = { 1, "const void *" },
   FuncGetAttributes = { 2, "const void *" },
   LaunchKernel = { 1, "const void *" },
   HostGetDevicePointer = { 1, "void **" },
   blasHgemm = { 7, "const hipblasHalf *" },
   blasHgemmBatched = { 7, "const hipblasHalf *" },
   blasHgemmStridedBatched = { 7, "const hipblasHalf *" },
}

---@param audit port.Audit
---@param range integer[]
---@param type string
---@return boolean
local function has_cast(audit, range, type)
   local name = type:match("(%w+) %*")
   for i = range[1], range[2] do
      if audit.text[i] == name then return true end
   end
   return false
end

local OTHER_TWINS = set "cuEventCreate cuLaunchKernel"

-- The argument that CUDA 13 takes as a cudaMemLocation.
local LOCATIONS = { MemAdvise = 4, MemPrefetchAsync = 3 }

---@param audit port.Audit
---@param i integer
---@param stem string  of its name, without the vendor's prefix
local function check_signature(audit, i, stem)
   local counts, cast = COUNTS[stem], CASTS[stem]
   local arguments, close = audit:arguments(i)
   if not close or OTHER_TWINS[audit.text[i]] then return end
   local location = arguments[LOCATIONS[stem]]
   if counts and (#arguments < counts[1] or #arguments > counts[2]) then
      audit:report(i, "signature", "hip%s does not take %d arguments; %s", stem, #arguments, counts[3])
   elseif cast and not has_cast(audit, arguments[cast[1]] or { i, close }, cast[2]) then
      audit:report(i, "signature", "hip%s takes argument %d as a %s; cast it, and any like it", stem, cast[1], cast[2])
   elseif location and audit.located[audit.text[location[2]]] then
      audit:report(i, "signature", "hip%s takes no location; give a device's number", stem)
   end
end

local VECTORS = set "{char uchar short ushort int uint long ulong longlong ulonglong float double}{1 2 3 4}"
local OPERATORS_OF_HIP = set "* / += -= *= /="

-- HIP's vectors have operators. One that is the device's alone is chosen before those, and so is not ambiguous.
---@param audit port.Audit
---@param scope port.Scope
---@param i integer  of the keyword
local function check_operator(audit, scope, i)
   local types, is_host = {}, scope.is_host or not scope.is_device
   for number, range in ipairs(OPERATORS_OF_HIP[audit.text[i + 1]] and audit:arguments(i + 1) or {}) do
      types[number] = audit.text[audit.text[range[1]] == "const" and range[1] + 1 or range[1]]
   end
   if not is_host or not VECTORS[types[1]] or types[1] ~= types[2] or audit:is_own(types[1]) then return end
   audit:report(i, "signature", "HIP's vectors have this operator too; put it under #ifndef __HIP__")
end

---@class port.Audit
---@field is_cuda? boolean  the file has device code, and so is not C
---@field located table<string, true>  the variables that are a cudaMemLocation

---@param audit port.Audit
---@param i integer
local function check_name(audit, i)
   local word = audit.text[i]
   local stem = word:match("^cuda(.*)") or word:match("^cu(.*)") or word:match("^hip(.*)")
   if stem == "MemLocation" then audit.located[audit.text[i + 1]] = true end
   if word == "register" and audit.is_cuda and not audit:is_own(word) then
      audit:report(i, "intrinsic", "hipcc compiles C++17, which has no register; leave it out")
   elseif advice_for_absent[word] and (audit.text[i + 1]:find("^[(<]$") or word:find("^__"))
      and not audit:is_own(word) then
      audit:report(i, "intrinsic", "HIP has no %s; %s", word, advice_for_absent[word])
   elseif (COUNTS[stem] or CASTS[stem] or LOCATIONS[stem]) and not audit:is_own(word) then
      check_signature(audit, i, stem)
   end
end

-- A macro that launches counts where it is used.
---@param audit port.Audit
---@param scope port.Scope
---@param i integer
---@param launchers table<string, true>
local function check_launch(audit, scope, i, launchers)
   local word, is_kernel_code = audit.text[i], scope.is_device and not scope.is_host
   local launches = audit:opens_launch(i) or launchers[word]
   if launches and audit.directive[scope.first] and scope.name then launchers[scope.name] = true end
   if launches and is_kernel_code then
      audit:report(i, "nested-launch",
         "HIP cannot launch from a kernel; launch it from the host, or make it a __device__ function")
   elseif is_kernel_code and word:find("^cuda%u") and audit.text[i + 1] == "(" and not audit:is_own(word) then
      audit:report(i, "nested-launch", "HIP's runtime cannot be called from a kernel; call it from the host")
   elseif audit:opens_launch(i) and audit.start[i + 1] > audit.start[i] + #word then
      audit:report(i, "signature", "hipcc takes no space inside <<< or >>>; close it up")
   end
end

---@param audit port.Audit
return function(audit)
   local launchers = {}
   audit.located = {}
   for _, scope in ipairs(audit.scopes) do audit.is_cuda = audit.is_cuda or scope.is_device end
   for _, scope in ipairs(audit.scopes) do
      for i = scope.first, scope.last do
         local is_member = audit.text[i - 1] == "." or audit.text[i - 1] == "->"
         if audit.text[i] == "operator" then check_operator(audit, scope, i) end
         if audit.kind[i] == "name" and not is_member then check_name(audit, i) end
         if not is_member then check_launch(audit, scope, i, launchers) end
      end
   end
end
