-- Code that goes by warpSize, but whose launch or shared memory is sized for 32 lanes.

local LONGEST_VALUE = 60

local sizes = {}

-- Whether a token is the size in `% warpSize` or `& (warpSize - 1)`.
---@param audit port.Audit
---@param i integer
---@return boolean
function sizes.takes_lane(audit, i)
   local text = audit.text
   if not audit.true_sizes[text[i]] then return false end
   return text[i - 1] == "%" or text[i - 1] == "(" and text[i - 2] == "&" and text[i + 1] == "-"
end

---@param audit port.Audit
---@param i integer
---@return integer? token  of the number, if this is one or a constant
local function literal_of(audit, i)
   if audit.true_sizes[audit.text[i]] then return nil end
   return audit.kind[i] == "number" and i or audit.constants[audit.text[i]]
end

-- Shared memory

---@param audit port.Audit
---@param i integer  of an array's name
---@return integer[][] ranges  of what stands in each pair of brackets after it
---@return integer after
local function read_brackets(audit, i)
   local ranges = {}
   while audit.text[i + 1] == "[" and #ranges < 8 do
      local _, close = audit:items(i + 1)
      if not close then break end
      ranges[#ranges + 1], i = { i + 2, close - 1 }, close
   end
   return ranges, i + 1
end

-- A row with a place for each warp is often read by lane, under a test. So a lone row counts only where written.
---@param audit port.Audit
---@param i integer
local function check_indices(audit, i)
   local lengths = audit.arrays[audit.text[i]]
   local ranges, after = read_brackets(audit, i)
   if #lengths == 1 and audit.text[after] ~= "=" then return end
   for axis, range in ipairs(ranges) do
      local is_lane = range[1] == range[2] and audit.origin[audit.text[range[1]]] == "wave"
         or sizes.takes_lane(audit, range[2]) or sizes.takes_lane(audit, range[2] - 3)
      local length = lengths[axis] and audit:number(literal_of(audit, lengths[axis]))
      if is_lane and (length == 32 or length == 33) then
         audit:report(lengths[axis], "warp-literal",
            "%s has room for 32 lanes, but is indexed by a lane of a wave, which "
            .. "may have 64; write %d", audit.text[i], length + 32)
      end
   end
end

---@param audit port.Audit
---@param statement port.Statement
---@return boolean
local function declares_shared(audit, statement)
   for i = statement.first, math.min(statement.first + 3, statement.last) do
      if audit.text[i] == "__shared__" then return true end
   end
   return false
end

-- Launches

-- The token of a 32 that multiplies or divides in an expression, or in the value of a name in it.
---@param audit port.Audit
---@param first integer
---@param last integer
---@param depth integer  how many names may still be followed
---@param divides boolean?  whether a divisor counts
---@return integer?
local function find_factor(audit, first, last, depth, divides)
   local text = audit.text
   for i = first, math.min(last, first + LONGEST_VALUE, audit.count) do
      if text[i] == ";" or audit.directive[i] ~= audit.directive[first] then return nil end
      local is_factor = text[i - 1] == "*" or text[i + 1] == "*" or divides and text[i - 1] == "/"
      if is_factor and audit:number(literal_of(audit, i)) == 32 then return i end
      local value = depth > 0 and audit.values[text[i]]
      local found = value and value < first and find_factor(audit, value, audit.count, depth - 1, divides)
      if found then return found end
   end
end

-- The token of a block's length along x, if that is 32.
---@param audit port.Audit
---@param first integer
---@return integer?
local function find_row_of_32(audit, first)
   local text = audit.text
   if not literal_of(audit, first) and audit.values[text[first]] then first = audit.values[text[first]] end
   if text[first] == "dim3" then first = first + 1 end
   if text[first] == "(" or text[first] == "{" then first = first + 1 end
   local is_alone = text[first + 1] and text[first + 1]:find("^[,;)}>]")
   return is_alone and audit:number(literal_of(audit, first)) == 32 and first or nil
end

---@param audit port.Audit
---@param name string  of the kernel
---@param grid integer[]?
---@param block integer[]?
local function check_geometry(audit, name, grid, block)
   local kernel = audit.named[name]
   if not kernel or not kernel.wide or not grid or not block then return end
   local at = kernel.open and not kernel.flat and find_row_of_32(audit, block[1]) or nil
   if not kernel.open and not kernel.divides then return end
   at = at or find_factor(audit, grid[1], grid[2], 2, kernel.divides)
   at = at or find_factor(audit, block[1], block[2], 2, kernel.divides)
   if not at then return end
   audit:report(at, "warp-literal", "%s goes by warpSize, but is launched for warps of 32 lanes; take the size from "
      .. "the device's properties", name)
end

---@param audit port.Audit
---@param i integer  of the "<<"
function sizes.check_launch(audit, i)
   local text, name, depth = audit.text, i - 1, 0
   while name > math.max(1, i - LONGEST_VALUE) and (depth > 0 or text[name]:find("^>")) do
      depth = depth + (text[name] == "<" and -1 or #text[name]:match("^>*"))
      name = name - 1
   end
   local items = audit:items(i + 1, ">>")
   check_geometry(audit, text[name], items[1], items[2])
end

---@param audit port.Audit
---@param i integer
---@param statement port.Statement
function sizes.check_name(audit, i, statement)
   local word = audit.text[i]
   if word == "hipLaunchKernelGGL" then
      local arguments = audit:arguments(i)
      check_geometry(audit, audit.text[i + 2], arguments[2], arguments[3])
   elseif audit.text[i + 1] == "[" and declares_shared(audit, statement) then
      audit.arrays[word] = {}
      for axis, range in ipairs((read_brackets(audit, i))) do
         audit.arrays[word][axis] = range[1] == range[2] and range[1] or 0
      end
   elseif audit.text[i + 1] == "[" and audit.arrays[word] then
      check_indices(audit, i)
   end
end

return sizes
