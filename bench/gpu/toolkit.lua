-- The command that compiles cub.cu with a vendor's toolkit.
local shell = require "bench.shell"

---@param backend "cuda"|"hip"
---@param arch string
---@param number integer the GPU's
---@return string? command which lacks only the options that choose its output
---@return string? failure
return function(backend, arch, number)
   local name, folder, usual, options = "nvcc", os.getenv("CUDA_PATH") or os.getenv("CUDA_HOME"), "/usr/local/cuda",
      "-Xcompiler -fPIC -arch="
   if backend == "hip" then
      name, folder, usual, options = "hipcc", os.getenv("ROCM_PATH") or os.getenv("HIP_PATH"), "/opt/rocm",
         "-fPIC --offload-arch="
   end
   local compiler = shell.run(("PATH=%s/bin:$PATH:%s/bin command -v %s"):format(shell.quote(folder or usual), usual,
      name))
   if not compiler then return nil, name .. " was not found" end
   return ("%s%s -O3 -std=c++17 %s%s -DDEVICE=%d %s"):format(shell.tool, shell.quote(compiler), options, arch, number,
      shell.source("gpu/cub.cu"))
end
