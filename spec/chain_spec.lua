-- Random chains of views and calls, against NumPy.
local chains = require "spec.support.chains"
local common = require "spec.support.common"
local dew = require "dew"
local python = require "spec.support.python"

-- The simulator compiles each chain, so the GPUs share a few seeds between them.
local function seeds_of(device)
   local first, last = (os.getenv("DEW_SPEC_SEEDS") or ""):match("(%d+)%s+(%d+)")
   if first then return tonumber(first), tonumber(last) end
   local sim = ({ ["sim-hip64"] = 1, ["sim-hip32"] = 13, ["sim-cuda"] = 25 })[device]
   if sim then return sim, sim + 11 end
   return 1, device == "cpu" and 1200 or 48
end

common.on_each_device("a chain of views and calls", function(device)
   local scratch = require "spec.support.scratch"()

   it("gives what NumPy gives", function()
      if not python.is_here then
         assert(not os.getenv("DEW_SPEC_REQUIRE_COMPILERS"), "NumPy is missing")
         return pending("NumPy is missing")
      end
      local first, last = seeds_of(device)
      local lines = { "def wide(a): return a.astype('int64')" }
      for seed = first, last do
         table.insert(lines, (select(2, chains.make(seed))))
         table.insert(lines, ("np.save('%d.npy', np.array(result, 'float64', order='C'))"):format(seed))
      end
      scratch.write("chains.py", table.concat(lines, "\n"))
      python.run(scratch.folder, " exec(open('chains.py').read())")

      for seed = first, last do
         local lua = chains.make(seed)
         local ran, result = pcall(assert(load(lua)), dew)
         local about = ("seed %d:\n%s"):format(seed, lua)
         assert(ran, ("%s\n%s"):format(result, about))
         local expected = assert(dew.load(scratch.path(seed .. ".npy"), { device = "cpu" }))
         assert.same(expected.shape, result.shape, about)
         assert(result:to("cpu"):astype("f64"):bytes() == expected:bytes(), about)
      end
   end)
end)
