-- LuaJIT as a contestant: a loop over FFI arrays. It has one thread, and computes in double precision.
local ffi = require "ffi"
local formula = require "bench.formula"
local serve = require "bench.peers.serve"

ffi.cdef [[
   typedef struct { long seconds, nanoseconds; } Time;
   int clock_gettime(int clock, Time *time);
   void *aligned_alloc(size_t alignment, size_t size);
   int madvise(void *address, size_t size, int advice);
   void free(void *address);
   double copysign(double size, double sign);
]]
local CLOCK_MONOTONIC, MADV_HUGEPAGE, HUGE_PAGE = 1, 14, 2 ^ 21

local time = ffi.new("Time")
local function now()
   ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
   return tonumber(time.seconds) + tonumber(time.nanoseconds) * 1e-9
end

local function allocate(real, bytes)
   local rounded = math.ceil(bytes / HUGE_PAGE) * HUGE_PAGE
   local memory = ffi.C.aligned_alloc(HUGE_PAGE, rounded)
   assert(memory ~= nil, "out of memory")
   ffi.C.madvise(memory, rounded, MADV_HUGEPAGE)
   return ffi.cast(real .. " *", memory)
end

serve(require("jit").version, now, function(job)
   local real = job.type == "f32" and "float" or "double"
   local out_bytes, bytes = (job.reduce and 1 or job.count) * ffi.sizeof(real), job.count * job.width * ffi.sizeof(real)
   local out, inputs = allocate(real, out_bytes), {}
   for index, pattern in ipairs(job.patterns) do
      inputs[index] = allocate(real, bytes)
      for first = 0, bytes - 1, #pattern do
         ffi.copy(ffi.cast("char *", inputs[index]) + first, pattern, math.min(#pattern, bytes - first))
      end
   end
   local function loop()
      require("jit").flush()
      local run = assert(load(formula.lua(job.formula, job.inputs, job.width, job.reduce)))
      return function() return run(ffi.C.copysign, out, job.count, inputs[1], inputs[2], inputs[3]) end
   end
   return {
      forms = { loop = loop },
      spoil = function() ffi.fill(out, out_bytes, 0xff) end,
      result = function(total)
         if job.reduce then out[0] = total end
         return ffi.string(out, out_bytes)
      end,
      free = function()
         ffi.C.free(out)
         for _, input in ipairs(inputs) do ffi.C.free(input) end
      end,
   }
end)
