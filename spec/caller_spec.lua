-- The thread that calls dew: its floating-point mode, its cores and its hook.
require "spec.support.common"
local dew = require "dew"
local process = require "spec.support.process"
local thread = require "spec.thread"

local fn = dew.fn

describe("the caller's floating-point mode", function()
   local tiny, edges = dew.full(4e5, 1e-20), dew.array { 0, 1, 3, -1, 3e38 }
   local calls = {
      { dew.reduce, "count", "x*x > 0", { x = tiny } },
      { dew.map, "(if x > 0 then 1 / x else sqrt(x)) + x*x / 7", { x = edges } },
      { edges.astype, dew.array({ 1e-42, 0.1, 1e300 }, "f64"), "f32" },
      { fn.exp, -720 },
      { dew.parse("1 / x + 1 / 3").eval, dew.parse("x / 0 + x / 3"), { x = 1 } },
      { dew.linspace, 0, 1e-38, 7 },
      { dew.emit_hip, "x * (1 / 3) + 1e-300 * 1e-10 + 0.7" },
   }

   local function outcome(value)
      if type(value) == "userdata" then return value:bytes() end
      if type(value) == "table" then return value.code end
      return math.type(value) == "float" and ("%a"):format(value) or value
   end

   for _, mode in ipairs { "flush", "upward", "trap" } do
      it("changes no result if it is " .. mode .. ", and is left as it was", function()
         for i, call in ipairs(calls) do
            local kept, ok, got = thread.in_mode(mode, table.unpack(call))
            assert(kept and ok, got)
            assert.equal(outcome(call[1](table.unpack(call, 2))), outcome(got), "call " .. i)
         end
         local kept, ok, message = thread.in_mode(mode, dew.map, "x +")
         assert.same({ true, false }, { kept, ok })
         assert.matches("column", message)
      end)
   end

   it("does not reach the workers that it starts", function()
      assert.equal("4000000\t4000000", process.lua([[
         local vars = { x = dew.frombytes(("f"):pack(1e-20):rep(4e6), { device = "cpu" }) }
         local _, _, first = require "spec.thread".in_mode("flush", dew.reduce, "count", "x*x > 0", vars)
         print(first, dew.reduce("count", "x*x > 0", vars))]], { DEW_THREADS = "4" }))
   end)
end)

describe("the workers", function()
   local scratch = require "spec.support.scratch"()

   it("have the process's cores, though the thread that starts them is pinned", function()
      local output = process.lua([=[
         local function cores(task)
            return io.open("/proc/self/" .. task .. "/status"):read("a"):match("Cpus_allowed:%s*(%S+)")
         end
         print(cores("."), dew.config().threads)
         print(require "spec.host".together [[
            require "spec.thread".pin()
            local dew = require "dew"
            local threads = dew.config().threads
            dew.config { threads = 3 }
            dew.reduce("sum", "sin(index())", nil, { shape = 1e6, device = "cpu" })
            local own, lines = io.open("/proc/thread-self/stat"):read("n"), {}
            local listing = io.popen("env -u LD_PRELOAD ls /proc/" .. io.open("/proc/self/stat"):read("n") .. "/task")
            for task in listing:lines() do
               local status = io.open("/proc/self/task/" .. task .. "/status"):read("a")
               local cores = status:match("Cpus_allowed:%s*(%S+)")
               if tonumber(task) ~= own then table.insert(lines, cores .. "\t" .. threads) end
            end
            return table.concat(lines, "\n")]])]=], { DEW_THREADS = false })
      local first, count = output:match("[^\n]+"), 0
      for line in output:gmatch("[^\n]+") do
         assert.equal(first, line)
         count = count + 1
      end
      assert.is_true(count >= 4) -- the main thread twice, and two workers
   end)

   local function quota(files)
      local root = process.shell("mktemp -d -p %s", scratch.folder)
      for path, text in pairs(files) do
         process.shell("mkdir -p %s && echo %s > %s", root .. path:match(".*/"), text, root .. path)
      end
      return thread.quota(root)
   end

   it("are no more than the control groups' quota", function()
      local NONE = (1 << 32) - 1
      assert.equal(NONE, quota {})
      assert.equal(NONE, quota { ["/proc/self/cgroup"] = "0::/", ["/sys/fs/cgroup/cpu.max"] = "max 100000" })
      assert.equal(1, quota { ["/proc/self/cgroup"] = "0::/", ["/sys/fs/cgroup/cpu.max"] = "20000 100000" })
      assert.equal(2, quota {
         ["/proc/self/cgroup"] = "0::/pod/app",
         ["/sys/fs/cgroup/pod/cpu.max"] = "250000 100000",
         ["/sys/fs/cgroup/pod/app/cpu.max"] = "800000 100000",
      })
      assert.equal(3, quota {
         ["/proc/self/cgroup"] = "3:cpuset:/other\n2:cpu,cpuacct:/unseen/app\n0::/",
         ["/sys/fs/cgroup/cpu/other/cpu.cfs_quota_us"] = "50000",
         ["/sys/fs/cgroup/cpu/other/cpu.cfs_period_us"] = "50000",
         ["/sys/fs/cgroup/cpu/cpu.cfs_quota_us"] = "150000",
         ["/sys/fs/cgroup/cpu/cpu.cfs_period_us"] = "50000",
      })
   end)
end)

describe("a count hook", function()
   local scratch = require "spec.support.scratch"()
   local x, small, text = dew.zeros(2e6), dew.zeros(1e4), ("x*y + "):rep(2e4) .. "1"
   local long, list = dew.parse(text), small:totable()

   -- One of each way in, and each kind of work. The last fails, and some take far less than a millisecond.
   local calls = {
      linspace = function() dew.linspace(0, 1, 2e5):free() end,
      array = function() dew.array(list) end,
      zeros = function() dew.zeros(2e6):free() end,
      copy = function() x:copy():free() end,
      bytes = function() x:bytes() end,
      totable = function() small:totable() end,
      files = function() dew.load(dew.save(scratch.folder .. "/x.npy", x) and scratch.folder .. "/x.npy"):free() end,
      map = function() dew.map("sin(x)", { x = small }) end,
      method = function() x:sum() end,
      operator = function() return x + x end,
      ["function"] = function() fn.exp(small) end,
      scan = function() dew.scan("sum", "x", { x = small }) end,
      parse = function() dew.parse(text) end,
      check = function() dew.check(text) end,
      diff = function() long:diff("x") end,
      subs = function() long:subs { x = 1 } end,
      tostring = function() return tostring(long) end,
      emit = function() dew.emit_hip(long) end,
      failure = function() assert.is_false(pcall(dew.parse, text .. " +")) end,
   }

   -- On one thread the processor's time is no more than the clock's, however busy the machine is.
   for name, call in pairs(calls) do
      it("is charged for the time of " .. name, function()
         local threads, milliseconds = dew.config().threads, 0
         finally(function() dew.config { threads = threads } end)
         dew.config { threads = 1 }
         local start = os.clock()
         local script = coroutine.create(function()
            while os.clock() - start < 0.04 do call() end
         end)
         debug.sethook(script, function() milliseconds = milliseconds + 1 end, "", 10000)
         assert(coroutine.resume(script))
         assert.is_true(milliseconds >= 10, milliseconds .. " ms")
      end)
   end

   it("stops the making of a long array or table before its end", function()
      local threads = dew.config().threads
      finally(function() dew.config { threads = threads } end)
      dew.config { threads = 1 } -- or a worker might do it all while the caller waits for a core
      for _, call in ipairs { { dew.linspace, 0, 1, 2e7, "f64" }, { dew.range, 1, 2e7, "i64" }, { x.totable, x } } do
         local script = coroutine.create(call[1])
         debug.sethook(script, function() error(select(2, pcall(dew.var, "x")), 0) end, "", 10000)
         assert.matches("while it interrupts", select(2, coroutine.resume(script, table.unpack(call, 2))))
      end
   end)

   it("that yields lets each call give its result or its error, and gets its turns after", function()
      local ones = dew.full(4e6, 1)
      local script = coroutine.create(function()
         local roots = dew.map("sqrt(x * 4) + sin(x - 1)", { x = ones })
         local _, message = pcall(dew.parse, text .. " +")
         return (roots * 3):sum(), message
      end)
      thread.slice(script, 1000)
      local slices, results = -1, nil
      while coroutine.status(script) ~= "dead" do
         slices, results = slices + 1, { assert(coroutine.resume(script)) }
      end
      assert.equal(24e6, results[2])
      assert.matches("column", results[3])
      assert.is_true(slices >= 10)
   end)

   it("leaves ipairs of an Expr an error", function()
      local script = coroutine.create(function() for _ in ipairs(dew.var("a")) do error("it began") end end)
      debug.sethook(script, function() end, "", 1000)
      assert.matches("an Expr is no list", select(2, coroutine.resume(script)))
   end)
end)
