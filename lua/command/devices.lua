-- dew devices: what is here, and how to get what is not.
---@type dew, dew.Shell
local dew, shell = ...

local REMEDIES = {
   cuda = {
      "It needs an NVIDIA GPU with its driver, and NVRTC from the CUDA toolkit",
      "(conda-forge: cuda-nvrtc). Set CUDA_PATH for a toolkit outside /usr/local/cuda.",
   },
   hip = {
      "It needs an AMD GPU, access to /dev/kfd (the group 'render'), and ROCm's HIP runtime and hipRTC",
      "(Debian: libamdhip64-dev libhiprtc-builtins5 rocm-device-libs). Set ROCM_PATH for a ROCm outside /opt/rocm.",
   },
}

---@type dew.Subcommand
return {
   usage = "",
   summary = "list the devices, and say how to get an absent backend",
   details = "Lists the devices, GPUs first. A star marks the default, which DEW_DEVICE may name.",
   run = function(words)
      if words[1] then shell.misuse("unexpected '%s'", words[1]) end
      local devices, absent = dew.devices()
      local usable, current = pcall(dew.device)
      local listed = not usable
      for _, device in ipairs(devices) do listed = listed or device == current end
      if not listed then table.insert(devices, 1, current) end
      for _, device in ipairs(devices) do
         shell.say(("%s %-9s %s (%s, %.1f GiB%s)"):format(device == current and "*" or " ", device.name, device.model,
            device.arch, device.memory / 2 ^ 30, device.warp_size > 1 and ", warps of " .. device.warp_size or ""))
      end
      local reports = {}
      for backend, reason in pairs(absent) do
         local remedy = table.concat(REMEDIES[backend], "\n  ")
         table.insert(reports, ("\n%s is absent: %s\n  %s"):format(backend, reason, remedy))
      end
      table.sort(reports)
      for _, report in ipairs(reports) do shell.say(report) end
      if not usable then error(current, 0) end
   end,
}
