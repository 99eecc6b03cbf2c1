-- Measures what docs/reliability.md promises of time and memory. Each measurement has a process of its own, which is
-- this script again with the name of a probe.
local dew = require "dew"
local extremes = require "bench.extremes"
local report = require "bench.report"
local shell = require "bench.shell"

local ADDRESS_SPACE_KIB, COMPILER_SPACE_KIB, SCENE, PARTS, RUNS = 1 << 20, 6 << 20, 200, 10000, 3
local CAP = 64 << 20
local COMPILERS = { { "hipRTC, for gfx90a", "hip", "gfx90a" }, { "NVRTC, for sm_90", "cuda", "sm_90" } }

---@param field "VmRSS"|"VmHWM"
local function resident(field) return tonumber(shell.read("/proc/self/status"):match(field .. ":%s*(%d+)")) * 1024 end

---Gives the processor's time for a call, and how far the process's peak memory has risen.
---@param call function
local function cost(call)
   collectgarbage()
   shell.write("/proc/self/clear_refs", "5")
   local before, start = resident("VmRSS"), os.clock()
   call()
   return os.clock() - start, resident("VmHWM") - before
end

---Gives the resident memory after a tenth of the rounds, and after all.
---@param rounds integer
---@param step fun(round: integer)
local function drift(rounds, step)
   for round = 1, rounds // 10 do step(round) end
   local early = resident("VmRSS")
   for round = rounds // 10 + 1, rounds do step(round) end
   return early, resident("VmRSS")
end

local stages = {
   { "parse", function(_, text) return dew.parse(text) end },
   { "check", function(e) return e:type() end },
   { "print", tostring },
   { "differentiate", function(e) return e:diff("x") end },
   { "emit a HIP function", function(e) return dew.emit_hip_fn("f", e, { "x" }) end },
   { "emit a CUDA kernel", function(e) return dew.emit_kernel("cuda", "k", e, { "x: f32[]" }) end },
   { "compile for the CPU, and run", function(e) return dew.map(e, { x = dew.full(64, 1) }) end },
}

---Each gives two numbers.
local probes = {}

function probes.stage(number, size)
   local text = extremes.scene(size)
   local e = dew.parse(text)
   return cost(function() stages[number][2](e, text) end)
end

function probes.text(name, size)
   local text = extremes.shapes[name](size)
   return cost(function()
      local e = dew.parse(text)
      return tostring(e), dew.emit_hip(e), dew.map(e, { x = dew.full(64, 1) })
   end)
end

---@param number integer of one of the COMPILERS
---@param text string
local function compilation(number, text)
   local _, target, arch = table.unpack(COMPILERS[number])
   local source = dew.emit_kernel(target, "k", text, { "x: f32[]" })
   return function() return dew.compile(target, source, { arch = arch }) end
end

function probes.compiler(number, size)
   compilation(number, "x")()
   return cost(compilation(number, extremes.scene(size)))
end

function probes.refusal(number)
   local refusal = extremes.refusals[number]
   local call = refusal.prepare()
   return cost(function()
      local ok, message = pcall(call)
      assert(not ok and message:find("limit of " .. refusal.limit), ok and "it was not refused" or message)
   end)
end

function probes.frames()
   local x, step = dew.zeros(1000), dew.kernel("x * 0.5 + sin(t)", { "x", "t" })
   return drift(1000000, function(frame)
      step:into(x, x, frame / 60)
      dew.map("x * x + t", { x = x, t = frame }):sum()
   end)
end

function probes.formulas()
   local x = dew.zeros(1000)
   return drift(200000, function(round) dew.map("x * x + " .. round, { x = x }) end)
end

function probes.states()
   local code = 'local dew = require "dew" kept = dew.full(1e6, 1):map("sin(x)") return kept:sum()'
   return drift(1000, function() require("spec.host").run(code) end)
end

---Gives how far the peak memory rises under a cap, while arrays are made and dropped: of up to so many bytes, and
---then of up to so many.
function probes.churn(largest, then_largest)
   local code = [[
      local dew, kept = require "spec.embed".open { memory = %d }, {}
      local function churn(largest)
         for _ = 1, 20 * dew.config().memory_limit // largest do
            local ok, array = pcall(dew.zeros, math.random(largest), "u8")
            if ok then table.insert(kept, array) end
            for _ = 1, ok and 0 or #kept // 2 + 1 do table.remove(kept, math.random(#kept)):free() end
         end
      end
      math.randomseed(1)
      churn(%d)
      churn(%d)]]
   return cost(function() require("spec.host").run(code:format(CAP, largest, then_largest)) end)
end

if probes[arg[1]] then
   print(probes[arg[1]](math.tointeger(arg[2]) or arg[2], math.tointeger(arg[3] or 0)))
   return
end

local options = require("bench.options")(arg, [[
usage: ./dev bench-limits [OPTION...]

Measures how time and memory grow below dew's limits, what a refusal costs past them, and the memory of long runs.
]], {
   { "sections", "what to measure", list = true, choices = { "growth", "compilers", "refusals", "drift", "cap" } },
   { "markdown", "print the tables as Markdown" },
})
report.markdown = options.markdown

---Gives a probe's numbers, from the run with the least first one.
---@param runs integer
local function probe(runs, name, first, second)
   local command = ("ulimit -v %d; DEW_DEVICE=cpu DEW_THREADS=2 lua5.4 %s %s %s %s"):format(
      name == "compiler" and COMPILER_SPACE_KIB or ADDRESS_SPACE_KIB, shell.source("limits.lua"),
      name, shell.quote(tostring(first or 0)), second or "")
   local least, other = math.huge, math.huge
   for _ = 1, runs do
      local output, failure = shell.run(command)
      if not output then return least, other, report.fail(("%s %s: %s"):format(name, first, failure)) end
      local a, b = output:match("(%S+)\t(%S+)")
      if tonumber(a) < least then least, other = tonumber(a) or least, tonumber(b) or other end
   end
   report.checked()
   return least, other
end

local function mebibytes(bytes) return ("%.1f MiB"):format(bytes / 2 ^ 20) end

---Prints a table of what each case of a probe costs at a size and at ten times that. Gives the steepest rise in time.
---@param title string
---@param name string
---@param size integer
---@param cases [string, string|integer][] a label, and the probe's first argument
local function growth(title, name, size, cases)
   local rows, steepest = { { name, "time", "at ten times", "ratio", "memory", "at ten times" } }, 0
   for _, case in ipairs(cases) do
      local time, memory = probe(RUNS, name, case[2], size)
      local more_time, more_memory = probe(RUNS, name, case[2], 10 * size)
      steepest = math.max(steepest, more_time / time)
      table.insert(rows, { case[1], report.time(time), report.time(more_time), report.ratio(more_time / time),
         mebibytes(memory), mebibytes(more_memory) })
   end
   report.table(title, rows)
   return steepest
end

-- Work that grows with the square would take 100 times as long. Linear work takes over 10, as it outgrows caches.
local MOST_GROWTH = 20

local sections = {}

function sections.growth()
   local of_scene, of_shapes = {}, {}
   for number, stage in ipairs(stages) do of_scene[number] = { stage[1], number } end
   for name in pairs(extremes.shapes) do table.insert(of_shapes, { name, name }) end
   table.sort(of_shapes, function(a, b) return a[1] < b[1] end)
   local steepest = math.max(
      growth(("A scene of %d shapes, in %d bytes of text"):format(SCENE, #extremes.scene(SCENE)), "stage", SCENE,
         of_scene),
      growth(("Parsing, printing, emitting and running awkward texts of %d parts"):format(PARTS), "text", PARTS,
         of_shapes))
   report.target("dew's time at ten times the size", steepest, "<=", MOST_GROWTH, report.ratio)
end

function sections.compilers()
   local cases = {}
   for number, compiler in ipairs(COMPILERS) do
      local present, reason = pcall(compilation(number, "x"))
      if present then table.insert(cases, { compiler[1], number }) else report.omit(reason) end
   end
   local steepest = cases[1] and growth("The vendors' compilers on the scene's kernel", "compiler", SCENE, cases)
   report.target("a vendor's time at ten times the size", steepest, "<=", MOST_GROWTH, report.ratio)
end

function sections.refusals()
   local rows, slowest = { { "input", "limit", "time", "memory" } }, 0
   for number, refusal in ipairs(extremes.refusals) do
      local time, memory = probe(RUNS, "refusal", number)
      slowest = math.max(slowest, time)
      table.insert(rows, { refusal.what, refusal.limit, report.time(time), mebibytes(memory) })
   end
   report.table(("Refusals, within %d MiB of address space"):format(ADDRESS_SPACE_KIB >> 10), rows)
   report.target("the slowest refusal", slowest, "<=", 1, report.time)
end

function sections.drift()
   local rows, worst = { { "run", "after a tenth", "at the end", "ratio" } }, 0
   for _, case in ipairs {
      { "frames", "a million frames" }, { "formulas", "200,000 different formulas" },
      { "states", "a thousand Lua states, opened and closed" },
   } do
      local early, late = probe(1, case[1])
      worst = math.max(worst, late / early)
      table.insert(rows, { case[2], mebibytes(early), mebibytes(late), report.ratio(late / early) })
   end
   report.table("Resident memory in long runs", rows)
   report.target("memory at the end of a long run", worst, "<=", 1.1, report.ratio)
end

function sections.cap()
   local rows, worst = { { "arrays of up to", "rise in memory", "of the cap", "if large ones follow" } }, 0
   for _, kibibytes in ipairs { 4, 64, 1024, 16384 } do
      local _, rise = probe(1, "churn", kibibytes << 10, kibibytes << 10)
      local _, mixed = probe(1, "churn", kibibytes << 10, 16 << 20)
      worst = math.max(worst, rise / CAP)
      table.insert(rows, { kibibytes .. " KiB", mebibytes(rise), report.ratio(rise / CAP), report.ratio(mixed / CAP) })
   end
   report.table(("Making and dropping arrays of random sizes under a cap of %d MiB"):format(CAP >> 20), rows)
   report.target("resident memory under a cap", worst, "<=", 1.25, report.ratio)
end

for _, name in ipairs(options.sections) do sections[name]() end
os.exit(report.finish(), true)
