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
-- ARM's has dotted types too, but other registers.
local ARM = { "[%s{,][qd]%d+[,}]", "%%[qPw]%d", '"[=+]?&?[wt]"' }
local AMD = { "%f[%w_][vs]_%l", "%f[%w_]ds_%l", "%f[%w_]global_%l", "%f[%w_]flat_%l", "%f[%w_]buffer_%l" }
local LONGEST_ASM = 100 -- tokens
local ASM = { asm = true, __asm = true, __asm__ = true }

---@param text string
---@param patterns string[]
---@return boolean
local function matches(text, patterns)
   for _, pattern in ipairs(patterns) do
      if text:find(pattern) then return true end
   end
   return false
end

-- In a kernel, any instruction that is no other processor's is PTX.
---@param audit port.Audit
---@param scope port.Scope
---@param i integer  of the keyword
---@return boolean
local function is_ptx(audit, scope, i)
   local first, strings = audit.text[i + 1] == "(" and i + 2 or i + 3, {}
   for j = first, math.min(audit.count, first + LONGEST_ASM) do
      if audit.text[j] == ";" or audit.text[j] == "asm" then break end
      if audit.kind[j] == "string" then table.insert(strings, audit.text[j]) end
   end
   local code = table.concat(strings, " ")
   if matches(code, ARM) and not code:find(".reg", 1, true) or matches(code, AMD) and not code:find("%%%%") then
      return false
   end
   local has_instruction = audit.kind[first] == "name" or (audit.text[first] or ""):find('^"[%s{]*%a') ~= nil
   return matches(code, PTX) or has_instruction and scope.is_device and not scope.is_host or false
end

-- Each library is reported where it first appears.
---@param audit port.Audit
---@param i integer
---@param seen table<any, true>
local function check_library(audit, i, seen)
   local word, kind = audit.text[i], audit.kind[i]
   seen[word] = true
   for _, library in ipairs(LIBRARIES) do
      local found = kind == "header" and word:sub(2):find(library[2]) or kind == "name" and word:find(library[3])
      if found and not seen[library] then
         seen[library] = true
         audit:report(i, "library", "%s has no HIP twin; on AMD, rewrite this for %s", library[1], library[4])
      end
   end
end

---@param audit port.Audit
return function(audit)
   local seen = {}
   for _, scope in ipairs(audit.scopes) do
      for i = scope.first, scope.last do
         local word, kind = audit.text[i], not audit.skipped[i] and audit.kind[i]
         if kind == "name" and ASM[word] and is_ptx(audit, scope, i) then
            audit:report(i, "inline-ptx", "PTX runs only on NVIDIA; write it in C++ or with an intrinsic, or keep it "
               .. "under #ifndef __HIP__ beside one for AMD")
         elseif (kind == "name" or kind == "header") and not seen[word] then
            check_library(audit, i, seen)
         end
      end
   end
end
