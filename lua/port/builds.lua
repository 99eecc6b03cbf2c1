-- Finds what a Makefile or a CMake file has that is NVIDIA's.
local silence = require "port.silence"
local words = require "port.audit.words"

local OTHER_LIBRARY = "AMD's counterpart, which has another interface"

-- A pattern of a whole word, and what to write for it, in which %1 is what the pattern has captured.
local WORDS = {
   { "^nvcc$", "hipcc" },
   { "^%-%-?arch$", "--offload-arch=gfx90a, or another of AMD's" },
   { "^%-%-?gencode$", "--offload-arch=gfx90a, or another of AMD's" },
   { "^%-%-gpu%-architecture$", "--offload-arch=gfx90a, or another of AMD's" },
   { "^%-%-generate%-code$", "--offload-arch=gfx90a, or another of AMD's" },
   { "^%-lcusparseLt", "-lhipsparselt" },
   { "^%-lcublas_static$", "-lhipblas" },
   { "^%-lcublas$", "-lhipblas, and before ROCm 7 compile with -DHIPBLAS_V2" },
   { "^%-lcublasLt$", "-lhipblaslt" },
   { "^%-lcu([rfs][afpo][ntal][a-z]*)", "-lhip%1" },
   { "^%-lcuda", "-lamdhip64" },
   { "^%-lnvrtc", "-lhiprtc" },
   { "^%-lnccl", "-lrccl" },
   { "^%-lcu[dfpt][nite][nlt]", OTHER_LIBRARY },
   { "^%-lnv[iTj]", OTHER_LIBRARY },
   { "^%-ccbin$", "nothing" },
   { "^%-%-ptxas%-options$", "nothing" },
   { "^%-%-default%-stream$", "-fgpu-default-stream" },
   { "^%-%-?use_fast_math$", "-ffast-math" },
   { "^%-%-?rdc$", "-fgpu-rdc" },
   { "^%-dc$", "-fgpu-rdc -c" },
   { "^%-Xcompiler$", "the option that follows it, alone" },
   { "^%-Xptxas$", "nothing" },
   { "^%-%-?maxrregcount$", "__launch_bounds__ on the kernel" },
   { "^%-%-?lineinfo$", "-gline-tables-only" },
   { "^%-%-expt%-", "nothing" },
   { "^%-%-extended%-lambda$", "nothing" },
   { "^CUDA::cublas$", "roc::hipblas, and before ROCm 7 define HIPBLAS_V2" },
   { "^CUDA::cuda", "hip::host" },
   { "^CUDA::cu([rf][af][nt]d?)", "hip::hip%1" },
   { "^CUDA::cu(s[po][al][rv][se][er])", "roc::hip%1" },
   { "^CUDA::cublasLt$", "roc::hipblaslt" },
   { "^CUDA::nvrtc$", "hiprtc::hiprtc" },
   { "^CUDA::", OTHER_LIBRARY },
   { "^cudart$", "amdhip64" },
   { "^cuda_add_(%l+)$", "add_%1, with HIP among the project's languages" },
   { "^CUDAToolkit$", "hip" },
   { "CUDA_ARCHITECTURES$", "HIP_ARCHITECTURES for CUDA_ARCHITECTURES, with gfx90a or another of AMD's" },
}
local CUDA_IN = { project = "HIP", enable_language = "HIP", set_source_files_properties = "HIP", find_package = "hip" }
local LONGEST_WORD = 200

---@param word string
---@param command string  of CMake's, that it stands in
---@param code string  its line
---@return string?
local function advice_for(word, command, code)
   if word == "CUDA" then return CUDA_IN[command] end
   if word == "-arch" and (code:find("%-arch x86") or code:find("%-arch arm")) then return nil end
   for _, row in ipairs(#word <= LONGEST_WORD and WORDS or {}) do
      local captured = word:match(row[1])
      if captured then return (row[2]:gsub("%%1", function() return captured end)) end
   end
end

-- -DWARP_SIZE=32, WARP_SIZE := 32 or set(WARP_SIZE 32).
---@param code string
---@param size string
---@return string? name
local function find_warp_size(code, size)
   for name in code:gmatch("%f[%w_]([%w_]+)[ \t:?=\"]+" .. size .. "%f[^%w_]") do
      if words.measures_warp((name:gsub("^D(%u)", "%1"))) or words.measures_warp(name) then return name end
   end
end

-- CMake's #[[ ... ]], whose lines stay.
---@param source string
---@return string
local function without_long_comments(source)
   local parts, at = {}, 1
   while true do
      local first = source:find("#[[", at, true)
      local _, last = source:find("]]", first or #source + 1, true)
      if not first or not last then break end
      local line_ends = source:sub(first, last):gsub("[^\n]+", "")
      table.insert(parts, source:sub(at, first - 1) .. line_ends)
      at = last + 1
   end
   return table.concat(parts) .. source:sub(at)
end

---@param source string
---@return dew.Finding[]
return function(source)
   local findings, silenced, number, command = {}, {}, 0, ""
   source = without_long_comments(source:match("^\239\187\191(.*)") or source)
   local all_code = source:gsub("#[^\n]*", "")
   -- A file that builds for both vendors has its reasons.
   local knows_hip = all_code:find("hipcc") or all_code:find("HIP_ARCHITECTURES") or all_code:find("language%(HIP")
   local knows_64 = find_warp_size(all_code, "64")
   for code, comment in source:gmatch("([^#\n]*)([^\n]*)\n?") do
      number = number + 1
      silence.in_line(silenced, number, code, comment)
      local seen = {}
      for word, bracket in (knows_hip and "" or code):gmatch("([%w_/:.+-]+) ?(%(?)") do
         local shown = (word:find("[-/]nvcc$") or word:find("nvcc%.exe$")) and "nvcc" or word
         local advice = not seen[shown] and advice_for(shown, command, code)
         seen[shown], command = true, bracket == "(" and word:lower() or command
         if advice then
            table.insert(findings, { line = number, kind = "build", message = shown .. " is NVIDIA's; write "
               .. advice })
         end
      end
      local name = not knows_64 and find_warp_size(code, "32")
      if name then
         local message = "%s is fixed at 32, but a wave may have 64 lanes; keep it only as the width of each shuffle"
         local shown = code:find("-" .. name, 1, true) and name:sub(2) or name
         table.insert(findings, { line = number, kind = "warp-literal", message = message:format(shown) })
      end
   end
   return silence.apply(findings, silenced)
end
