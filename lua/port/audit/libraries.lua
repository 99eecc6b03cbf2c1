-- What only NVIDIA has: inline PTX, and libraries whose AMD counterpart, if there is one,
-- has another interface.

-- A library, patterns of its headers and of its names, and what to use instead.
local LIBRARIES = {
   { "cuDNN", "^cudnn", "^cudnn[A-Z]", "MIOpen" },
   { "NPP", "^npp[a-z_]*%.h", "^npp[is][A-Z]", "RPP, or a kernel of your own" },
   { "NVML", "^nvml%.h", "^nvml[A-Z]", "AMD SMI" },
   { "NVTX", "^nv[Tt][ox][o3]", "^nvtx[A-Z]", "ROCTX" },
   { "CUPTI", "^cupti", "^cupti[A-Z]", "ROCprofiler-SDK" },
   { "nvJPEG", "^nvjpeg", "^nvjpeg[A-Z]", "rocJPEG" },
   { "NVSHMEM", "^nvshmem", "^nvshmemx?_", "rocSHMEM" },
   { "CUTLASS", "^cutlass/", "^cutlass$", "Composable Kernel" },
   { "WMMA", "^mma%.h", "^nvcuda$", "rocWMMA" },
   { "TensorRT", "^NvInfer", "^nvinfer1$", "MIGraphX" },
   { "cuFile", "^cufile%.h", "^cuFile[A-Z]", "plain reads and hipMemcpy" },
   { "NVDEC", "^nvcuvid%.h", "^cuvid[A-Z]", "rocDecode" },
   { "OptiX", "^optix", "^optix[A-Z]", "HIP RT" },
}

-- PTX has dotted types and %registers, which neither AMD's assembly nor the host's has.
local PTX = { "[a-z]%.[bsuf][1368][%d;%s\\]", "%.[bt]f[13]%d", "fence%.[a-z]", "griddepcontrol", "brkpt;",
   "%%laneid", "%%warpid", "%%smid", "%%clock", "%%lanemask", "bar%.[a-z]",
   "%f[%w_]trap;", "%f[%w_]exit;", "%.sync", "%.async", "[a-z]%.global", "%.shared" }
-- ARM's has dotted types too, but other instructions and registers.
local ARM = { "[\"%s;tn]v[a-z][a-z][a-z]?%d?%.[isuf]?[1368]", "[%s{,][qd]%d+[,}]", "%%[qPw]%d" }
local ASM = { asm = true, __asm = true, __asm__ = true }

---@param audit port.Audit
---@param i integer  of the keyword
---@return boolean
local function is_ptx(audit, i)
   local first = audit.text[i + 1] == "(" and i + 2 or i + 3
   local last = first
   while audit.kind[last] == "string" do last = last + 1 end
   local code = last > first and table.concat(audit.text, " ", first, last - 1) or ""
   for _, pattern in ipairs(ARM) do
      if code:find(pattern) then return false end
   end
   for _, pattern in ipairs(PTX) do
      if code:find(pattern) then return true end
   end
   return false
end

-- Each library is reported where it first appears.
---@param audit port.Audit
return function(audit)
   local seen = {}
   for i = 1, audit.count do
      local word, kind = audit.text[i], not audit.skipped[i] and audit.kind[i]
      if kind == "name" and ASM[word] then
         if is_ptx(audit, i) then
            audit:report(i, "inline-ptx", "PTX runs only on NVIDIA; write it in C++ or with an intrinsic, or keep it "
               .. "under #ifndef __HIP__ beside one for AMD")
         end
      elseif (kind == "name" or kind == "header") and not seen[word] then
         seen[word] = true
         for _, library in ipairs(LIBRARIES) do
            local found = kind == "header" and word:sub(2):find(library[2]) or kind == "name" and word:find(library[3])
            if found and not seen[library] then
               seen[library] = true
               audit:report(i, "library", "%s has no HIP twin; on AMD, rewrite this for %s", library[1], library[4])
            end
         end
      end
   end
end
