-- The vendors' real compilers, which need no GPU but may not be installed. A spec that lacks one is pending,
-- or fails if DEW_SPEC_REQUIRE_COMPILERS is 1.
local dew = require "dew"

local compilers = {}

compilers.targets = {
   { target = "cuda", arch = "sm_90", device = "sim-cuda" },
   { target = "hip", arch = "gfx90a", device = "sim-hip64" },
   { target = "hip", arch = "gfx1030", device = "sim-hip32" },
}

-- The `pending` that stops a running spec exists only in that spec's own environment.
local running
require("busted").subscribe({ "test", "start" }, function(element)
   running = element
   return nil, true
end)

function compilers.missing(reason)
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
   if not ok then compilers.missing(("no compiler for %s: %s"):format(target, message)) end
end

-- The same for a program on the path.
function compilers.require_program(name)
   if not os.execute(("command -v %s >/dev/null"):format(name)) then compilers.missing(name .. " is not installed") end
end

-- And for whatever else a shell command can look for.
function compilers.require_success(command, reason)
   if not os.execute(("unset LD_PRELOAD; { %s; } >/dev/null 2>&1"):format(command)) then
      compilers.missing(reason)
   end
end

-- What a command prints, given `input` as the file that FILE stands for. The command must succeed.
-- It is spared the sanitizer that this process may have preloaded.
function compilers.run(command, input)
   local path = os.tmpname()
   assert(assert(io.open(path, "wb")):write(input)):close()
   local pipe = assert(io.popen("unset LD_PRELOAD; exec 2>&1; " .. command:gsub("FILE", path)))
   local output, ok = pipe:read("a"), pipe:close()
   os.remove(path)
   assert(ok, ("%s failed: %s"):format(command, output))
   return output
end

return compilers
