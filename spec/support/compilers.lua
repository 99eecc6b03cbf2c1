-- The vendors' real compilers, which need no GPU but may not be installed. A spec that lacks one is pending,
-- or fails if DEW_SPEC_REQUIRE_COMPILERS is 1.
local dew = require "dew"

local compilers = {}

compilers.targets = {
   { target = "cuda", arch = "sm_90" },
   { target = "hip", arch = "gfx90a" },
   { target = "hip", arch = "gfx1030" },
}

-- The `pending` that stops a running spec exists only in that spec's own environment.
local running
require("busted").subscribe({ "test", "start" }, function(element)
   running = element
   return nil, true
end)

local function missing(reason)
   if os.getenv("DEW_SPEC_REQUIRE_COMPILERS") == "1" then error(reason, 0) end
   running.env.pending(reason)
end

local probes = {}

-- Call it inside an `it`, which goes no further without the target's run-time compiler.
function compilers.require(target)
   if not probes[target] then
      local arch = assert(({ cuda = "sm_90", hip = "gfx90a" })[target], "the target must be hip or cuda")
      probes[target] = { pcall(dew.compile, target, 'extern "C" __global__ void probe() {}', { arch = arch }) }
   end
   local ok, message = table.unpack(probes[target])
   if not ok then missing(("no compiler for %s: %s"):format(target, message)) end
end

return compilers
