-- Steps such as `s[t] += s[t + 16]` on volatile memory, with no barrier between them. AMD's lanes take them together,
-- as NVIDIA's did.
local set = require("port.rules").set

local SYNC_WORDS, LOOPS = set "sync syncwarp syncthreads threadfence", set "for while"

-- Whether the statement from a token on writes an element, and reads another of the same array.
---@param audit port.Audit
---@param i integer
---@return boolean
local function is_step(audit, i)
   local text = audit.text
   local _, close = audit:items(i + 1)
   if not close or not text[close + 1]:find("^[-+*|&^]?=$") then return false end
   local written = table.concat(text, " ", i, close)
   for j = close + 2, math.min(close + 60, audit.count) do
      if text[j] == ";" then break end
      local _, other = audit:items(text[j] == text[i] and text[j + 1] == "[" and j + 1 or audit.count)
      if other and table.concat(text, " ", j, other) ~= written then return true end
   end
   return false
end

---@param audit port.Audit
---@param scope port.Scope
---@param volatile table<string, true>
local function check_scope(audit, scope, volatile)
   local text, is_declaring, in_loop, step = audit.text, false, false, nil
   for i = scope.first, scope.last do
      local word = text[i]
      if is_declaring and audit.kind[i] == "name" and text[i + 1]:find("^[[=,;)]$") then
         volatile[word], is_declaring = true, false
      elseif volatile[word] and text[i + 1] == "[" and is_step(audit, i) then
         if step then break end
         step = i
      elseif audit:says(i, SYNC_WORDS) then
         step, in_loop = nil, false
      end
      is_declaring = word == "volatile" or is_declaring and word ~= ";"
      in_loop = in_loop or LOOPS[word] and not step
      if i == scope.last and not in_loop then return end
   end
   if not step then return end
   audit:report(step, "lockstep", "these steps need a warp's lanes to keep in step, which Volta and later do not "
      .. "promise; put __syncwarp() between each read and write, or use shuffles")
end

---@param audit port.Audit
return function(audit)
   local volatile = {}
   for _, scope in ipairs(audit.scopes) do check_scope(audit, scope, volatile) end
end
