-- The functions that take a mask, which hipcc has only lately. A narrow mask has a finding of its own.
local words = require "port.audit.words"

local SWITCH = "HIP_ENABLE_WARP_SYNC_BUILTINS"

---@param name string
---@return string
local function advice_for(name)
   if name == "__syncwarp" then
      return "write __builtin_amdgcn_wave_barrier(), with __threadfence_block() on each side"
   end
   if name == "__activemask" then return "write __ballot(1)" end
   if name:find("^__reduce") then return "write it with shuffles" end
   if name:find("^__match") then return "define " .. SWITCH .. ", from ROCm 6.2" end
   return ("write %s, without the mask"):format(name:sub(1, -#"_sync" - 1))
end

---@param audit port.Audit
return function(audit)
   local is_switched_on = audit.declared[SWITCH] or audit.project_names[SWITCH]
   for i = 1, audit.count do
      local word = audit.text[i]
      local is_absent = word == "__syncwarp" or word:find("^__reduce") or not is_switched_on
      local is_told = audit.masked[i] and word ~= "__syncwarp" and not word:find("^__[mr]")
      if (words.takes_mask(word) or word == "__activemask") and is_absent and not is_told
         and not audit:is_own(word) then
         audit:report(i, "intrinsic", "HIP has no %s before ROCm 7; %s", word, advice_for(word))
      end
   end
end
