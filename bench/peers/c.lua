-- C as a contestant: compiles loop.c round the job's formula, or one of programs/in_c.c, or else probe.c, for this
-- very machine. Its argument is "loop" or "probe".
local arrays = require "bench.peers.arrays"
local formula = require "bench.formula"
local load = require "bench.programs.load"
local serve = require "bench.peers.serve"
local shell = require "bench.shell"
local system = require "bench.system"

local compiler, source = shell.tool .. (os.getenv("CC") or "cc"), arg[1]
local threads = os.getenv("OMP_NUM_THREADS")
local threaded = threads ~= "1"

-- The options of each form.
local forms = {}
if source == "loop" then
   forms.plain, forms.unrolled = "", "-funroll-loops -fvariable-expansion-in-unroller"
   if threaded then forms.openmp, forms["openmp-unrolled"] = "-fopenmp", "-fopenmp " .. forms.unrolled end
else
   for name, options in pairs { plain = "", streaming = "-DSTREAM" } do
      forms[name] = options .. (threaded and " -fopenmp" or "")
      forms[name .. "-prefetched"] = forms[name] .. " -DPREFETCH"
   end
end

---The macros that the sources expect.
---@param job Request
local function macros(job)
   local text = job.type == "f32" and job.formula:gsub("%d+%.%d+e?[-+]?%d*", function(literal)
      return literal .. "f"
   end) or job.formula
   local statements, result = formula.split(text, "real")
   local parameters = "const real *restrict " .. table.concat(job.inputs, "_array, const real *restrict ") .. "_array"
   return ("-Dreal=%s -DREDUCE=%d %s %s %s"):format(job.type == "f32" and "float" or "double", job.reduce and 1 or 0,
      shell.quote("-DINPUTS=" .. parameters), shell.quote("-DRESULT=(" .. result .. ")"),
      shell.quote("-DSTATEMENTS=" .. formula.loads(job.inputs, job.width, "real") .. statements))
end

local libraries, built = {}, 0

---@param job Request
---@param file string
---@param options string
---@return string path
local function build(job, file, options)
   local command = ("%s -Ofast -march=native -fopenmp-simd -shared -fPIC %s %s -lm"):format(compiler, options,
      shell.source(file))
   if not libraries[command] then
      built = built + 1
      local path = ("%s/%s-%s-%d.so"):format(job.folder, source, threads, built)
      assert(shell.run(command .. " -o " .. shell.quote(path)))
      libraries[command] = path
   end
   return libraries[command]
end

---@param job ProgramRequest
---@return Loaded
local function load_program(job)
   return load.compiled(job, forms, function(options)
      local pieces = options:find("-fopenmp", 1, true) and threads or 1
      return build(job, "programs/in_c.c", ("%s -DPROGRAM=%s -DTHREADS=%s"):format(options, job.program, pieces)), "run"
   end)
end

local version, failure = shell.run(compiler .. " --version")
if not version then return print("error " .. failure) end

serve(version:match("[^\n]*") .. " with -Ofast -march=native", system.now, function(job)
   if job.program then return load_program(job) end
   local loaded, inputs, out = arrays(job)
   local pointers = {}
   for index, input in ipairs(inputs) do pointers[index] = input:pointer() end
   for name, options in pairs(forms) do
      loaded.forms[name] = not (job.reduce and options:find("STREAM")) and function()
         local library = build(job, "peers/" .. source .. ".c", options .. " " .. macros(job))
         return system.bind(library, "run", job.count, out:pointer(), table.unpack(pointers))
      end or nil
   end
   return loaded
end)
