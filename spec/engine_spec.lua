local dew = require "dew"

local function lines_of(environment, script, arguments)
   local child = assert(io.popen(("%s lua5.4 spec/support/%s.lua %s"):format(environment, script, arguments)))
   local lines = {}
   for line in child:lines() do lines[#lines + 1] = line end
   assert(child:close())
   return lines
end

-- A kernel whose code cannot be generated is interpreted in silence, and would agree with the interpreter.
local function assert_shares(expected, shares)
   assert.matches("%d:%d", shares)
   for seed, share in shares:gmatch("(%d+):(%S+)") do assert.equal(expected, share, "seed " .. seed) end
end

describe("the CPU's engines", function()
   it("run on the Lua that is meant", function() assert.equal(os.getenv("DEW_SPEC_LUA") or "Lua 5.4", _VERSION) end)

   for engine, environment in pairs { best = "", avx2 = "DEW_SIMD=avx2" } do
      it(("agree bit for bit on random programs (%s)"):format(engine), function()
         if dew.device("cpu").arch == "portable" then return pending("this processor gets no native code") end
         local seeds = os.getenv("DEW_SPEC_SEEDS") or "1 300"
         local native = lines_of(environment .. " DEW_JIT=1", "engine", seeds)
         local interpreted = lines_of(environment .. " DEW_JIT=0", "engine", seeds)
         assert.equal("generated\tno writable code", table.remove(native))
         assert.equal("interpreted\tno writable code", table.remove(interpreted))
         assert_shares("0.00", table.remove(interpreted))
         assert_shares("1.00", table.remove(native))
         local ran = 0
         for i, line in ipairs(interpreted) do
            assert.equal(line, native[i])
            if line:find("^%d+\ttrue") then ran = ran + 1 end
         end
         assert.is_true(ran > 0.95 * #native)
      end)
   end

   it("generate code only for a kernel that has had enough work", function()
      if dew.device("cpu").arch == "portable" then return pending("this processor gets no native code") end
      assert.equal("interpreted\tno writable code", table.remove(lines_of("env -u DEW_JIT", "engine", "1 0 1000")))
      assert.equal("generated\tno writable code", table.remove(lines_of("env -u DEW_JIT", "engine", "1 0 100000")))
   end)

   for engine, environment in pairs { best = "", portable = "DEW_SIMD=0" } do
      it(("keep each math function within 4 ULP of MPFR (%s)"):format(engine), function()
         if not pcall(require, "spec.accuracy") then
            assert(not os.getenv("DEW_SPEC_REQUIRE_COMPILERS"), "MPFR is missing")
            return pending("MPFR is missing")
         end
         local lines = lines_of(environment, "errors", "6000")
         assert.equal(56, #lines)
         for _, line in ipairs(lines) do assert((tonumber(line:match("(%S+) ULP")) or math.huge) <= 4, line) end
      end)
   end
end)
