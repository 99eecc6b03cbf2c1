-- The CPU benchmark's tables of dew against itself: what short rows cost beside long ones, and what a branch costs
-- when no element takes it. A result is checked against plain Lua at both ends and at a seeded sample between.
local dew = require "dew"
local reference = require "bench.reference"
local report = require "bench.report"
local system = require "bench.system"

local LENGTHS = { 2, 3, 4, 5, 7, 8, 9, 15, 17, 31, 33, 64, 100, 150, 255, 300 }
local LONG = 1024

-- One count whose arrays fit in a cache, and one whose arrays may not.
local COUNTS = { 1 << 18, 1 << 22 }

-- How many elements are checked at each end, and how many between.
local SAMPLES = 320

---@class Trial
---@field name string
---@field run fun(): table computes the output, and gives it
---@field expected fun(at: integer): number the element at a flat position
---@field count? integer of the output's elements
---@field best? number seconds an element; nil if the result is wrong

---@alias Kernel fun(m: table, out: table): (fun(): table), (fun(i: integer, j: integer): number)

local function noise(shape, seed) return dew.map("random(seed)", { seed = seed }, { shape = shape, device = "cpu" }) end

---@type Kernel
local function column(m, out)
   local kernel, e = dew.kernel("m*e", { "m", "e" }), noise({ m.shape[1], 1 }, 2)
   local function run() return kernel:into(out, m, e) end
   return run, function(i, j) return m:get(i, j) * e[i] end
end

---@type Kernel
local function row(m, out)
   local kernel, e = dew.kernel("m*e", { "m", "e" }), noise(m.shape[2], 2)
   local function run() return kernel:into(out, m, e) end
   return run, function(i, j) return m:get(i, j) * e[j] end
end

---@param edge string
---@param inside fun(index: integer, length: integer): integer what that edge makes of an index
---@return Kernel
local function stencil(edge, inside)
   return function(m, out)
      local kernel = dew.kernel([[
         let i = index(1); let j = index(2);
         u + 0.2*(u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4*u)]], { "u" })
      local u, height, width = m:edge(edge), m.shape[1], m.shape[2]
      local function at(i, j) return m:get(inside(i, height), inside(j, width)) end
      local function run() return kernel:into(out, u) end
      return run, function(i, j)
         return at(i, j) + 0.2 * (at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1) - 4 * at(i, j))
      end
   end
end

local function clamp(index, length) return math.max(1, math.min(index, length)) end
local function wrap(index, length) return (index - 1) % length + 1 end

local KERNELS = {
   { name = "column broadcast", make = column },
   { name = "row broadcast", make = row },
   { name = "clamped stencil", make = stencil("clamp", clamp) },
   { name = "wrapped stencil", make = stencil("wrap", wrap) },
}

---@param trial Trial
---@param out table
---@return string? fault
local function find_fault(trial, out)
   math.randomseed(1)
   for sample = 1, SAMPLES do
      for _, at in ipairs { sample, #out + 1 - sample, math.random(#out) } do
         local got, expected = out[at], trial.expected(at)
         if not reference.close(got, expected, "f32") then
            return ("element %d is %.9g, not %.9g"):format(at, got, expected)
         end
      end
   end
end

---@param trial Trial
---@param seconds number
local function take_turn(trial, seconds)
   local deadline = system.now() + seconds
   repeat
      local start = system.now()
      trial.run()
      local finish = system.now()
      trial.best = math.min(trial.best, (finish - start) / trial.count)
   until finish > deadline
end

---Checks the trials, and then times the right ones in rounds, so that a noisy spell falls on all alike.
---@param run Run
---@param trials Trial[]
---@param memory table what their outputs are views of
local function measure(run, trials, memory)
   for _, trial in ipairs(trials) do
      memory:fill(0 / 0)
      local out = trial.run()
      local fault = find_fault(trial, out)
      if fault then
         report.fail(("dew on %s, %s elements: %s"):format(trial.name, report.count(#out), fault))
      else
         report.checked()
         trial.count, trial.best = #out, math.huge
      end
   end
   for _ = 1, run.options.rounds do
      for _, trial in ipairs(trials) do
         if trial.best then take_turn(trial, run.options.slice) end
      end
   end
end

---A kernel on as many whole rows as the arrays hold. Every length uses the same memory.
---@return Trial
local function on_rows(kernel, length, input, output)
   local shape = { #input // length, length }
   local function as_rows(array) return array:view(1, shape[1] * length):reshape(shape) end
   local run, expected = kernel.make(as_rows(input), as_rows(output))
   return {
      name = ("%s, rows of %d"):format(kernel.name, length),
      run = run,
      expected = function(at) return expected((at - 1) // length + 1, wrap(at, length)) end,
   }
end

local function per_element(trial) return trial.best and ("%.3f ns"):format(trial.best * 1e9) or "-" end

---@param run Run
---@param title string
local function compare_lengths(run, title, input, output)
   local heading, baseline = { "row length" }, { ("%d, an element"):format(LONG) }
   local rows = { heading, baseline }
   for index, length in ipairs(LENGTHS) do rows[index + 2] = { tostring(length) } end

   for _, kernel in ipairs(KERNELS) do
      report.progress("%s, %s", kernel.name, title)
      local trials = {}
      for index, length in ipairs(LENGTHS) do trials[index] = on_rows(kernel, length, input, output) end
      local long = on_rows(kernel, LONG, input, output)
      measure(run, { long, table.unpack(trials) }, output)

      local worst
      for index, trial in ipairs(trials) do
         local ratio = report.divide(trial.best, long.best)
         if ratio then worst = math.max(ratio, worst or 0) end
         table.insert(rows[index + 2], report.ratio(ratio))
      end
      table.insert(heading, kernel.name)
      table.insert(baseline, per_element(long))
      report.target(("%s: %s, worst row length"):format(title, kernel.name), worst, "<=", 2, report.ratio)
   end
   report.table(("Time of an element over that in rows of %d: %s"):format(LONG, title), rows)
end

---@param run Run
---@param title string
local function compare_branch(run, title, input, output)
   report.progress("a branch that is never taken, %s", title)
   local function trial(name, text)
      local kernel = dew.kernel(text, { "x" })
      return {
         name = name,
         run = function() return kernel:into(output, input) end,
         expected = function(at) return 0.5 * input[at] + 1 end,
      }
   end
   local without = trial("no branch", "0.5*x + 1")
   local with = trial("a costly branch", "if x > 1 then x^2.4*sin(9*x) + exp(cos(5*x))*log(1 + x) else 0.5*x + 1")
   measure(run, { without, with }, output)

   local ratio = report.divide(with.best, without.best)
   report.table("A branch that is never taken: " .. title, {
      { "kernel", "an element", "cost" },
      { without.name, per_element(without), "" },
      { with.name, per_element(with), report.ratio(ratio) },
   })
   report.target(title .. ": a branch that is never taken", ratio, "<=", 1.2, report.ratio)
end

---@param run Run
return function(run)
   dew.config { threads = run.threads }
   local largest = math.max(3 * LONG, table.unpack(run.options.sizes))
   for _, wanted in ipairs(COUNTS) do
      local count = math.min(wanted, largest)
      local title = ("%s elements, %s"):format(report.count(count), run.threads_text)
      local input <close> = noise(count, 1)
      local output <close> = dew.zeros(count, { device = "cpu" })
      compare_lengths(run, title, input, output)
      compare_branch(run, title, input, output)
      if count == largest then break end
   end
end
