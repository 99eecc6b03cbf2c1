-- ISPC as a contestant, for those whole programs that programs/in_ispc.ispc exports.
local load = require "bench.programs.load"
local serve = require "bench.peers.serve"
local shell = require "bench.shell"
local system = require "bench.system"

local SOURCE = "programs/in_ispc.ispc"

local compiler = shell.tool .. (os.getenv("CC") or "cc")
local threads = os.getenv("OMP_NUM_THREADS")

-- A gang of twice the vector's width hides latency, but diverges more, so each width is a form.
local function list_targets()
   local processors = shell.read("/proc/cpuinfo")
   if not processors:find(" avx2 ") then return { "host" } end
   local targets = { "avx2-i32x8", "avx2-i32x16" }
   if processors:find(" avx512vl ") then table.insert(targets, "avx512skx-i32x16") end
   return targets
end

local forms = {}
for _, target in ipairs(list_targets()) do forms[target] = target end

local libraries = {}

---@param folder string
---@param target string
---@return string path
local function build(folder, target)
   if libraries[target] then return libraries[target] end
   local path = ("%s/ispc-%s-%s.so"):format(folder, target, threads)
   local object = shell.quote(path .. ".o")
   assert(shell.run(("%sispc -O3 --opt=fast-math --pic --woff --target=%s %s -o %s"):format(shell.tool, target,
      shell.source(SOURCE), object)))
   assert(shell.run(("%s -O2 -shared -fPIC %s %s %s -lm -o %s"):format(compiler, threads == "1" and "" or "-fopenmp",
      shell.source("programs/tasks.c"), object, shell.quote(path))))
   libraries[target] = path
   return path
end

local version, failure = shell.run(shell.tool .. "ispc --version")
if not version then return print("error " .. failure) end

local exported = {}
for name in shell.read(shell.here .. "/" .. SOURCE):gmatch("\nexport [%w ]+ ([%w_]+)%(") do exported[name] = true end

serve("ISPC " .. version:match("%d+%.[%d.]+"), system.now, function(job)
   return load.compiled(job, exported[job.program] and forms or {}, function(target)
      return build(job.folder, target), job.program
   end)
end)
