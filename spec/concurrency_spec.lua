-- Lua states on several threads, forks, and what is left after long runs.
local host = require "spec.host"
local process = require "spec.support.process"

-- qemu-user 7.2 aborts when the child of a process with threads starts one.
local function it_forks(title, body) (process.emulator == "" and it or pending)(title .. " #fork", body) end

describe("several Lua states #threads", function()
   local scratch = require "spec.support.scratch"()

   it("give on six threads what one gives alone", function()
      local scripts = {}
      for i = 1, 6 do
         scripts[i] = ([[
            local host, code = require "spec.host", "return require 'spec.support.tour'.make(%d, %%q)"
            return host.run(code:format(%q)) .. "\n" .. host.run(code:format(%q))]])
            :format(5 * i, scratch.folder, scratch.folder)
      end
      local alone = host.run(scripts[1])
      assert.matches("scatter=%x+", alone)
      for _, result in ipairs { host.together(table.unpack(scripts)) } do assert.equal(alone, result) end
   end)

   it("share a GPU's driver, and the workers", function()
      local script = [[
         for i = 1, 20 do
            assert(require "spec.host".run(([=[
               local dew = require "dew"
               dew.config { threads = 3 }
               return dew.zeros(1e6, { device = "cpu" }):fill(%d):view(1, 1e3):to("sim-cuda"):to("sim-hip64")[1000]
            ]=]):format(i)) == i .. ".0")
         end
         return "done"]]
      assert.same({ "done", "done", "done" }, { host.together(script, script, script) })
   end)

   -- Keeps the workers busy with a map that would take years, until the hook ends it.
   local ENDLESS = [[
      local dew = require "dew"
      dew.config { threads = 4 }
      local x = dew.zeros(5000, { device = "cpu" })
      local text = "for i = 1, 2e9 with s = x do for j = 1, 2e9 with t = s do sin(t)"
      debug.sethook(function() %s end, "", 50000)
      return select(2, pcall(dew.map, text, { x = x }))]]
   local BRIEF = [[
      local dew = require "dew"
      dew.config { threads = 2 }
      return dew.full(1e6, 1, { device = "cpu" }):sum()]]

   local function beside_endless_call(code)
      local begun, done = scratch.path("begun"), scratch.path("done")
      os.remove(begun)
      os.remove(done)
      local endless = ENDLESS:format(([[
         io.open(%q, "w"):close()
         if io.open(%q) then debug.sethook() error("stopped", 0) end]]):format(begun, done))
      local other = ([[
         local host = require "spec.host"
         repeat until io.open(%q)
         local _, result = pcall(function() %s end)
         return io.open(%q, "w"):close() and result]]):format(begun, code, done)
      return process.shell("timeout 100 lua5.4 -e %s",
         ("print(require 'spec.host'.together(%q, %q))"):format(endless, other))
   end

   local function within_endless_call(code)
      local endless = ENDLESS:format("debug.sethook() local host = require 'spec.host' " .. code)
      return process.shell("timeout 100 lua5.4 -e %s", ("print(load(%q)())"):format(endless))
   end

   it("open, work and close while another is in a long call", function()
      assert.equal("stopped\t1000000.0", beside_endless_call(("return host.run(%q)"):format(BRIEF)))
   end)

   it("do so too from a hook within that call", function()
      assert.equal("1000000.0", within_endless_call(("error(host.run(%q), 0)"):format(BRIEF)))
   end)

   it_forks("let the host fork while one is in a long call", function()
      assert.equal("stopped\t0", beside_endless_call(([[
         return host.fork() or host.leave(host.run(%q) == "1000000.0")]]):format(BRIEF)))
   end)

   it_forks("give an error, and no partial result, to a child that a hook has forked", function()
      local output = process.shell("timeout 100 lua5.4 -e %s", [[
         local dew, host, status = require "dew", require "spec.host"
         dew.config { threads = 4 }
         local x, text = dew.full(1e4, 1, { device = "cpu" }), "for i = 1, 2e5 with s = x do s * x"
         debug.sethook(function() debug.sethook() status = host.fork() end, "", 5000)
         print(pcall(dew.reduce, "sum", text, { x = x }))
         if not status then host.leave(io.flush() and dew.reduce("sum", text, { x = x }) == 1e4) end
         print(status)]])
      assert.matches("^false\t[^\n]*a hook's fork[^\n]*\ntrue\t10000.0\n0$", output)
   end)
end)

describe("a host", function()
   it_forks("may fork: the CPU works in the child, and a GPU names the fork", function()
      local output = process.lua [[
         dew.config { threads = 4 }
         local x = dew.full(2e6, 1, { device = "cpu" })
         local on_gpu = dew.full(3, 1, { device = "sim-cuda" })
         dew.device("sim-hip64")
         local status = require "spec.host".fork()
         if not status then
            print((x + 1):sum())
            print(pcall(on_gpu.sum, on_gpu))
            print(pcall(on_gpu.fill, on_gpu, 2))
            print(pcall(on_gpu.totable, on_gpu))
            print(pcall(dew.zeros, 1, { device = "sim-hip32" }))
            os.exit(true, true)
         end
         print(status, (x + 2):sum(), on_gpu:sum())]]
      -- In the child, LeakSanitizer remarks on the parent's threads.
      output = output:gsub("==%d+==Running thread %d+ was not suspended[^\n]*\n", "")
      assert.matches("^4000000.0\n" .. ("false\t[^\n]*after a fork[^\n]*\n"):rep(4) .. "0\t6000000.0\t3.0$", output)
   end)

   -- AddressSanitizer's allocator is one that a starting thread can leave locked in the child.
   it_forks("may fork while the workers are still starting", function()
      assert.equal("", process.lua([=[
         for _ = 1, 20 do
            local status = require "spec.host".run [[
               local dew = require "dew"
               dew.config { threads = 16 }
               local x = dew.full(2e6, 1, { device = "cpu" })
               return require "spec.host".fork() or os.exit((x + 1):sum() == 4e6, true)]]
            assert(status == "0", status)
         end]=], { ASAN_OPTIONS = "detect_leaks=0" }))
   end)
end)

describe("a long run", function()
   it("of a thousand Lua states leaves no block, mapping, file or thread", function()
      local output = process.lua [=[
         local host, sim = require "spec.host", require "spec.simulator"
         local function count(pattern, name)
            local file <close> = assert(io.open("/proc/self/" .. name))
            return select(2, file:read("a"):gsub(pattern, ""))
         end
         local function entries(folder) return host.entries("/proc/self/" .. folder) end
         local idle = entries("task")
         local function held()
            -- A thread that has been joined may be listed a moment longer.
            for _ = 1, 1e5 do
               if entries("task") == idle then break end
            end
            print(host.run "return require 'rationed'.blocks()", entries("task") - idle, sim.live().bytes,
               sim.live().modules, sim.live().streams, entries("fd"), count(" r%-xp ", "maps"))
         end
         for round = 1, 1000 do
            local threads = host.run [[
               local rationed, dew = require "rationed", require "dew"
               dew.config { threads = 4 }
               kept = { dew.zeros(3e5, { device = "cpu" }):map("x + 1"), dew.full(3, 1, { device = "sim-cuda" }) }
               return require "spec.host".entries("/proc/self/task")]]
            assert(tonumber(threads) >= idle + 3, "no worker has started")
            if round == 1 or round == 1000 then held() end
         end]=]
      local first, last = output:match("^(.*)\n(.*)$")
      assert.matches("^0\t0\t0\t0\t0\t", first)
      assert.equal(first, last)
   end)

   it("of a million frames holds no more at the end than after the first thousand", function()
      local early, late = host.run([[
         local rationed, dew = require "rationed", require "dew"
         dew.use("cpu")
         local x, step, held = dew.zeros(64), dew.kernel("x * 0.5 + sin(t)", { "x", "t" }), {}
         for frame = 1, 1000000 do
            step:into(x, x, frame / 60)
            local squares <close> = dew.map("x * x + t", { x = x, t = frame })
            assert(squares:max() >= frame)
            if frame == 1000 or frame == 1000000 then
               collectgarbage()
               collectgarbage()
               local stats = dew.stats()
               table.insert(held, ("%d %d %d"):format(rationed.blocks(), stats.peak_bytes, stats.compiles))
               if frame == 1000 then held.heap = collectgarbage("count") end
            end
         end
         assert(collectgarbage("count") < held.heap + 4, "Lua's heap has grown")
         return table.concat(held, "\n")]]):match("^(.*)\n(.*)$")
      assert.equal(early, late)
   end)
end)
