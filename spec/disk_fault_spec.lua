-- The disk fills up, or the process is killed, at each step of a save and of a write to the kernel cache.
local dew = require "dew"
local host = require "spec.host"
local needing = require "spec.support.needing"
local process = require "spec.support.process"

describe("a write", function()
   local scratch = require "spec.support.scratch"()
   local function listing() return process.shell("ls -A %s", scratch.folder) end
   before_each(function() process.shell("find %s -mindepth 1 -delete", scratch.folder) end)

   -- Runs `work` in a new Lua state, and gives "whole" if nothing was refused, "killed", or what it returned.
   local function suffer(resource, step, work)
      local code = ([[
         local rationed, dew = require "rationed", require "dew"
         dew.config { cache_dir = %q }
         local refused, ok, result = rationed.starve(%d, function() %s end, nil, %q)
         assert(ok, result)
         return refused and result or "whole"]]):format(scratch.folder, step, work, resource)
      if resource == "disk" then return host.run(code) end
      local output = process.shell("lua5.4 -e %s; echo $?", ("print(load(%q)())"):format(code))
      return output:find("137$") and "killed" or assert(output:match("^(%l+)\n0$"), output)
   end

   for name, library in pairs { ["kept.npy"] = "", ["kept.png"] = "png", ["kept.jpg"] = "jpeg" } do
      local function save()
         return ("return select(2, dew.save(%q, dew.map('random(1)', nil, { shape = { 150, 150 }, device = 'cpu' })))")
            :format(scratch.path(name))
      end

      for resource, outcome in pairs { disk = "kept%.%l+': No space left on device$", life = "^killed$" } do
         local declare = needing(library, it)
         declare(("of %s leaves the old file whole when %s runs out"):format(name, resource), function()
            assert(dew.save(scratch.path(name), dew.array({ { 0, 1 } }, { device = "cpu" })))
            local old, step = scratch.read(name), 0
            for result in function() return suffer(resource, step, save()) end do
               if result == "whole" then break end
               assert.matches(outcome, result)
               assert.equal(old, scratch.read(name))
               assert.equal(name, resource == "life" and listing():gsub("%.dew%-%d+%-%d+%.tmp\n", "") or listing())
               step = step + 1
            end
            assert.is_true(step >= 5)
            assert.same({ 150, 150 }, assert(dew.load(scratch.path(name), { device = "cpu" })).shape)
         end)
      end
   end

   for name, library in pairs { ["kept.csv"] = "", ["kept.npz"] = "zip" } do
      needing(library, it)(("of %s leaves the old file whole when the disk is full"):format(name), function()
         assert(dew.save(scratch.path(name), { x = dew.zeros(1, { device = "cpu" }) }))
         local old, step = scratch.read(name), 0
         local save = ("return select(2, dew.save(%q, { x = dew.range(1, 2e4, { device = 'cpu' }) }))")
            :format(scratch.path(name))
         for result in function() return suffer("disk", step, save) end do
            if result == "whole" then break end
            assert.matches("No space left on device$", result)
            assert.same({ old, name }, { scratch.read(name), listing() })
            step = step + 1
         end
         assert.is_true(step >= 5)
         assert.equal(2e4, #assert(dew.load(scratch.path(name), { device = "cpu" })).x)
      end)
   end

   local MAP = "return dew.range(1, 3, { device = 'sim-cuda' }):map('x * x')[3] .. ' ' .. dew.stats().compiles"

   for resource, outcome in pairs { disk = "9 1", life = "killed" } do
      it(("to the cache leaves no entry when %s runs out, and the next is used"):format(resource), function()
         local step = 0
         for result in function() return suffer(resource, step, MAP) end do
            if result == "whole" then break end
            assert.equal(outcome, result)
            assert.not_matches(resource == "life" and "%.dewkernel\n" or "dewkernel", listing() .. "\n")
            step = step + 1
         end
         assert.equal(4, step)
         assert.equal("9 0", process.lua(("print(load('local dew = ... ' .. %q)(dew))"):format(MAP),
            { DEW_CACHE_DIR = scratch.folder }))
      end)
   end
end)
