-- The commands examine and hipify, and the walk through docs/porting.md, as a user runs them.
local compilers = require "spec.support.compilers"
local process = require "spec.support.process"

describe("the porting commands", function()
   local folder
   local root = process.shell("pwd")

   -- Gives all that a shell command prints in the scratch folder, and whether it succeeded.
   local function run(command)
      return process.start(("dew() { lua5.4 %s/lua/command/dew.lua \"$@\"; }; cd %s && { %s; }")
         :format(process.quote(root), process.quote(folder), command))()
   end

   local function write(name, text) assert(assert(io.open(folder .. "/" .. name, "wb")):write(text)):close() end

   local function read(name)
      local file <close> = io.open(folder .. "/" .. name, "rb")
      return file and file:read("a")
   end

   before_each(function() folder = process.make_folder() end)
   after_each(function() process.remove_folder(folder) end)

   it("print what the manual shows", function()
      process.shell("cp examples/porting/* %s", folder)
      local steps = 0
      for block in assert(io.open("docs/porting.md")):read("a"):gmatch("```console(.-)\n```") do
         for command, shown in (block:gsub("\n%$ ", "\0")):gmatch("%z([^\n%z]*)\n?([^%z]*)") do
            assert.equal(shown, (run(command)), command)
            steps = steps + 1
         end
      end
      assert.equal(6, steps)
   end)

   it("make of the example a program that hipcc takes #compilers", function()
      compilers.require_program("hipcc")
      process.shell("cp examples/porting/sum.cu %s", folder)
      local text = run("dew hipify sum.cu"):gsub("__shfl_down_sync%(0xffffffff, ", "__shfl_down(")
      compilers.run("hipcc -x hip --offload-arch=gfx90a -DWITH_HOST -fsyntax-only FILE", text)
   end)

   it("examine a tree, whose files know each other's names", function()
      run("mkdir -p \"it's/.git\" empty")
      write("it's/check.cuh", "#define CUDA_CHECK(call) call\n")
      write("it's/a.CU", "#include <cuda.h>\nvoid f() { CUDA_CHECK(cudaFree(0)); }\n")
      write("it's/.git/b.cu", "int x = cudaOdd;")
      write("it's/notes.txt", "cudaOdd")
      local counts = ": 2 names to convert, 0 unknown, 0 traps"
      assert.same({ "it's/a.CU" .. counts .. "\n2 files" .. counts, true }, { run([[dew examine -q "it's"]]) })
      local output, succeeded = run([[dew examine "it's/a.CU" absent.cu empty]])
      assert.is_false(succeeded)
      assert.matches("\nit's/a.CU:2: unknown: CUDA_CHECK\n", output)
      assert.matches("dew: absent.cu: No such file.*dew: empty: it has no source files", output)
   end)

   local SOURCE = "\239\187\191// caf\233\r\n#include <cuda.h>\r\nint x = cudaSuccess, y = cudaOdd;"
   local PORTED = "\239\187\191// caf\233\r\n#include <hip/hip_runtime.h>\r\nint x = hipSuccess, y = cudaOdd;"

   it("keep a file's other bytes, and list what is unknown", function()
      write("a.cu", SOURCE)
      assert.same({ "a.cu:3: unknown: cudaOdd", true }, { run("dew hipify a.cu -o b.hip") })
      run("dew hipify - <a.cu >c.hip")
      assert.same({ SOURCE, PORTED, PORTED }, { read("a.cu"), read("b.hip"), read("c.hip") })
      assert.matches("#define cudaSuccess hipSuccess", (run("dew hipify a.cu --header")))
   end)

   it("rewrite in place, and never lose an original", function()
      write("a.cu", SOURCE)
      run("chmod 750 a.cu && dew hipify --in-place a.cu && dew hipify --in-place a.cu")
      assert.same({ PORTED, SOURCE }, { read("a.cu"), read("a.cu.prehip"), read("a.cu.prehip.2") })
      write("a.cu", SOURCE .. "\n")
      run("dew hipify --in-place a.cu")
      assert.same({ SOURCE, SOURCE .. "\n" }, { read("a.cu.prehip"), read("a.cu.prehip.2") })
      assert.equal("750", (run("stat -c %a a.cu")))
   end)

   it("fail clearly, and change nothing", function()
      write("a.cu", SOURCE)
      write("wide.cu", "\255\254i\0n\0t\0")
      for command, message in pairs {
         ["hipify a.cu -o ./a.cu"] = "is the input", ["hipify a.cu -o absent/b"] = "cannot write absent/b: No such",
         ["hipify --in-place a.cu wide.cu"] = "wide.cu: it has zero bytes", ["hipify ."] = "Is a directory",
         ["hipify a.cu >/dev/full"] = "cannot write", ["hipify a.cu a.cu"] = "several files", examine = "is needed",
      } do
         local output, succeeded = run("dew " .. command)
         assert.is_false(succeeded, command)
         assert.matches(message, output, 1, true)
      end
      assert.same({ SOURCE, "a.cu\nwide.cu" }, { read("a.cu"), (run("ls")) })
   end)
end)
