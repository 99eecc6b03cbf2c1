-- NVIDIA's C++ namespaces: what each is called in HIP, if it is there at all, and what it holds there.
local set = require("port.rules").set

---@class port.Space
---@field twin? string
---@field members? table<string, true>

local CUB = set [[
   Block{AdjacentDifference Discontinuity Exchange Histogram Load MergeSort RadixRank RadixSort RakingLayout Reduce
      RunLengthDecode Scan Shuffle Store}
   Warp{Exchange Load MergeSort Reduce Scan Store}
   {BlockHistogram BlockLoad BlockReduce BlockScan BlockStore WarpLoad WarpStore}Algorithm
   Device{AdjacentDifference Copy Histogram Memcpy MergeSort Partition RadixSort Reduce RunLengthEncode Scan Select Spmv
      Segmented{RadixSort Reduce Sort}}
   {ArgIndex CacheModified Constant Counting Transform}InputIterator {CacheModified Discard}OutputIterator
   ArgMax ArgMin Difference Division Equality Inequality Max Min Sum ReduceBy{Key Segment}Op
   CachingDeviceAllocator DoubleBuffer FpLimits Int2Type KeyValuePair Log2 NullType NumericTraits Traits Uninitialized
   BFE BFI LaneId WarpId Thread{Load Store} {Load Store}Direct{Blocked BlockedVectorized Striped WarpStriped}
   BLOCK_{LOAD STORE}_{DIRECT STRIPED TRANSPOSE VECTORIZE WARP_TRANSPOSE{- _TIMESLICED}}
   WARP_{LOAD STORE}_{DIRECT STRIPED TRANSPOSE VECTORIZE}
   BLOCK_{HISTO_{ATOMIC SORT} REDUCE_{RAKING{- _COMMUTATIVE_ONLY} WARP_REDUCTIONS} SCAN_{RAKING{- _MEMOIZE} WARP_SCANS}}
   LOAD_{CA CG CS CV DEFAULT LDG VOLATILE} STORE_{CG CS DEFAULT VOLATILE WB WT}]]

local GROUPS = set [[
   {coalesced grid multi_grid thread}_group thread_block{- _tile} this_{grid multi_grid thread thread_block}
   coalesced_threads {binary tiled}_partition group_size sync thread_rank]]

---@type table<string, port.Space>
return {
   cub = { twin = "hipcub", members = CUB },
   cooperative_groups = { twin = "cooperative_groups", members = GROUPS },
   cuda = {},
   cutlass = {},
   nvcuda = {},
}
