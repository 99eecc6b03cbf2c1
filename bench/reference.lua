-- The inputs of a workload, the results that they should give, and the check against those. Inputs are a seeded
-- pattern repeated to any length, so that plain Lua in double precision, with no help from dew or from a peer, can
-- vouch for every element of a large result.
local formula = require "bench.formula"

local reference = {}

-- A prime, so that the pattern never lines up with a vector, a block or a thread's share.
local PERIOD = 65521
reference.PERIOD = PERIOD

reference.types = {
   f32 = { format = "f", size = 4, tolerance = 1e-5 },
   f64 = { format = "d", size = 8, tolerance = 1e-11 },
   i32 = { format = "i4", size = 4, tolerance = 0 },
   i64 = { format = "i8", size = 8, tolerance = 0 },
}

---@class Reference
---@field type string
---@field count integer
---@field names string[] of the inputs
---@field patterns string[] the packed period of each input
---@field expected number[] the results of one period, from 0; or just the sum
---@field period integer
---@field results integer how many numbers a result has

local function copysign(size, sign) return sign < 0 and -math.abs(size) or math.abs(size) end

---@param workload Workload
---@param type string
---@param count integer
---@return Reference
function reference.new(workload, type, count)
   local format, width, period = reference.types[type].format, workload.width or 1, math.min(count, PERIOD)
   local self = { type = type, count = count, names = {}, patterns = {}, expected = {} }
   local arrays = {}
   for index, input in ipairs(workload.inputs) do
      math.randomseed(index)
      local array, packed = {}, {}
      for i = 1, period * width do
         packed[i] = format:pack(input[2] + (input[3] - input[2]) * math.random())
         array[i - 1] = format:unpack(packed[i])
      end
      self.names[index], self.patterns[index], arrays[index] = input[1], table.concat(packed), array
   end
   local function run(text, out, length)
      return assert(load(formula.lua(text, self.names, width, not out)))(copysign, out, length, table.unpack(arrays))
   end
   if workload.reduce then
      self.expected[0] = run(workload.formula, nil, period) * (count // period)
         + run(workload.formula, nil, count % period)
      self.period, self.results = 1, 1
      return self
   end
   local parts = formula.parts(workload.formula)
   for part, text in ipairs(parts) do
      local results = {}
      run(text, results, period)
      for i = 0, period - 1 do self.expected[i * #parts + part - 1] = results[i] end
   end
   self.period, self.results = period * #parts, count * #parts
   return self
end

---@param got number
---@param expected number
---@param type string
---@return boolean close false for NaN
function reference.close(got, expected, type)
   return math.abs(got - expected) <= reference.types[type].tolerance * math.max(1, math.abs(expected))
end

---Reads a whole packed result, and says what is wrong with it, if anything is.
---@param self Reference
---@param file file*
---@param length integer the result's, in bytes
---@return string? fault
function reference.check(self, file, length)
   local format, size = reference.types[self.type].format, reference.types[self.type].size
   if length ~= self.results * size then
      local _ = length > 0 and file:read(length)
      return ("the result has %d bytes, not %d"):format(length, self.results * size)
   end
   local fault, approved
   for first = 0, self.results - 1, self.period do
      local count = math.min(self.period, self.results - first)
      local bytes = file:read(count * size)
      if not bytes or #bytes < count * size then return "the result is cut short" end
      for i = 0, (fault or bytes == approved) and -1 or count - 1 do
         local got = format:unpack(bytes, i * size + 1)
         if not reference.close(got, self.expected[i], self.type) then
            fault = ("element %d is %.9g, not %.9g"):format(first + i + 1, got, self.expected[i])
            break
         end
      end
      approved = bytes
   end
   return fault
end

return reference
