-- The rules for CUB's macros, in the notation of port/rules.lua. What its namespace holds is in port/spaces.lua.

---@type port.Rule[]
return {
   {
      header = "cub/cub.cuh", cuda = "CUB_%s", hip = "HIPCUB_%s",
      names = "RUNTIME_FUNCTION PTX_WARP_THREADS=WARP_THREADS",
   },
   {
      header = "cub/cub.cuh", cuda = "Cub%s", hip = "Hipcub%s",
      names = "Debug",
   },
}
