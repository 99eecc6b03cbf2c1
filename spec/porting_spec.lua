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

   local function make_tree()
      run "mkdir -p 'my src/-d' 'my src/.hidden'"
      run "cd 'my src' && ln -s ../../outside.cu ./-d/link.cu && ln -s gone broken.h"
      write("outside.cu", SOURCE)
      write("my src/-d/a.cu", SOURCE)
      write("my src/-d/odd.h", "int cudaOdd;")
      write("my src/.hidden/b.cu", SOURCE)
      write("my src/bad.cu", "\255\254i\0n\0t\0")
      write("my src/run.sh", "cudaFree")
      write("my src/z.cu", SOURCE)
      run "chmod 755 'my src/run.sh' && cp -RP 'my src' original"
   end

   it("copy a tree and convert the copy, past a file that cannot be read", function()
      make_tree()
      assert.same({ "dew: my src/bad.cu: it has zero bytes (save UTF-16 as UTF-8)", false },
         { run "dew hipify 'my src/' -o new/out" })
      assert.same({ PORTED, PORTED, PORTED, SOURCE },
         { read "new/out/-d/a.cu", read "new/out/z.cu", read "new/out/-d/link.cu", read "outside.cu" })
      assert.equal("", (run "diff -r --no-dereference 'my src' original"))
      assert.equal("3\n755", (run "diff -rq --no-dereference original new/out | wc -l; stat -c %a new/out/run.sh"))
      write("new/out/z.cu", "mended by hand")
      assert.matches("is not an empty folder", (run "dew hipify 'my src' -o other/../new/out"))
      assert.equal("mended by hand", read "new/out/z.cu")
   end)

   it("rewrite a tree in place, and nothing that a link leads to", function()
      make_tree()
      local output, succeeded = run "dew hipify --in-place 'my src'"
      assert.is_false(succeeded)
      assert.matches("^dew: my src/bad.cu: it has zero.*\ndew: my src/%-d/link.cu: it is a link.*broken.h: No such",
         output)
      assert.same({ PORTED, PORTED, SOURCE, SOURCE, SOURCE }, { read "my src/-d/a.cu", read "my src/z.cu",
         read "my src/z.cu.prehip", read "my src/.hidden/b.cu", read "outside.cu" })
   end)

   it("leave a file whole if its new text does not fit, and keep permissions", function()
      local long = ("cuInit(0);\n"):rep(90)
      run "mkdir d"
      write("d/a.cu", long)
      write("d/b.cu", SOURCE)
      run "chmod 600 d/b.cu; dew hipify d -o copy"
      assert.matches("a.cu: File too large", (run "trap '' XFSZ; ulimit -f 2; dew hipify --in-place d"))
      assert.same({ long, PORTED }, { read "d/a.cu", read "d/b.cu" })
      assert.equal("600\n600", (run "stat -c %a d/b.cu.prehip copy/b.cu"))
   end)

   it("refuse a file whose lines end in CR alone", function()
      write("a.cu", "// a comment\rint n = cudaOdd;\r")
      local output, succeeded = run "dew examine a.cu"
      assert.is_false(succeeded)
      assert.matches("a.cu: its lines end in CR alone", output)
   end)

   it("pass over a branch whose macro the tree defines only for NVIDIA", function()
      write("a.cu", '#ifdef HAS_MMA\n__device__ void f() { asm("trap;"); }\n#endif\n')
      write("z.h", "#if !defined(__HIP__)\n#define HAS_MMA\n#endif\n")
      assert.matches(" 0 traps$", (run "dew examine -q ."))
      write("b.h", "#define HAS_MMA\n")
      assert.matches("a.cu:2: inline%-ptx", (run "dew examine -q ."))
   end)

   it("read Makefiles and CMake files, and group repeats", function()
      write("Makefile", "# nvcc\r\nCC = $(CUDA)/bin/nvcc\r\nFLAGS = -arch=sm_80 -DWARP_SIZE=32 -DBLOCK=32 \\\r\n"
         .. "\t-lcublas -lcurand -lm\r\n\tnvcc a.cu\r\n\tnvcc b.cu # dew: ignore\r\n")
      write("CMakeLists.txt", "\239\187\191PROJECT(p #[[ nvcc ]]\nCUDA)\nset(WARP_SIZE \"32\")\n"
         .. "# dew: ignore(build)\nfind_package(CUDAToolkit)\n"
         .. "target_link_libraries(p CUDA::cufft)\nmessage(CUDA)")
      write("both.mk", "CC = nvcc\nCC = hipcc\nWARP_SIZE = 32\nWARP_SIZE := 64")
      write("a.cu", ("int n = cudaOdd;\n"):rep(13) .. "int m = cudaOdder; // dew: ignore(unknown)")
      local output = run("dew examine -q ."):gsub("[^\n]*to convert[^\n]*\n", ""):gsub(", but a wave[^\n]*", "")
      assert.equal([[
./CMakeLists.txt:2: build: CUDA is NVIDIA's; write HIP
./CMakeLists.txt:3: warp-literal: WARP_SIZE is fixed at 32
./CMakeLists.txt:6: build: CUDA::cufft is NVIDIA's; write hip::hipfft
./Makefile:2: build: nvcc is NVIDIA's; write hipcc (also at line 5)
./Makefile:3: build: -arch is NVIDIA's; write --offload-arch=gfx90a, or another of AMD's
./Makefile:3: warp-literal: WARP_SIZE is fixed at 32
./Makefile:4: build: -lcublas is NVIDIA's; write -lhipblas, and before ROCm 7 compile with -DHIPBLAS_V2
./Makefile:4: build: -lcurand is NVIDIA's; write -lhiprand
./a.cu:1: unknown: cudaOdd (also at lines 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 and 2 more)
dew: some of it needs porting by hand]], output)
   end)

   it("write JSON and SARIF, whatever a file is called", function()
      compilers.require_program("python3")
      write('q"\\\n caf\233 \u{E9}.cu', "int n = cudaOdd;\nvoid f() { __trap(); cudaFree(0); }")
      local function pick(format, expression)
         return (run(("dew examine . absent.cu --%s 2>/dev/null | python3 -c %s"):format(format,
            process.quote("import json, sys; d = json.load(sys.stdin); print(ascii(" .. expression .. "))"))))
      end
      assert.equal([=[['./q"\\\n caf\ufffd \xe9.cu', [{'line': 1, 'name': 'cudaOdd'}], 'intrinsic', 'hipFree', 1, 1]]=],
         pick("json",
         "[x for f in d['files'] for x in (f['path'], f['unknown'], f['findings'][0]['kind'],"
         .. " f['conversions'][0]['twin'])]"
         .. " + [len(d['errors']), d['totals']['traps']]"))
      assert.equal("['2.1.0', 'intrinsic', './q%22%5C%0A%20caf%E9%20%C3%A9.cu', 2, False]", pick("sarif",
         "[d['version']] + [x for run in d['runs'] for r in run['results'][1:]"
         .. " for p in [r['locations'][0]['physicalLocation']]"
         .. " for x in (r['ruleId'], p['artifactLocation']['uri'], p['region']['startLine'],"
         .. " run['invocations'][0]['executionSuccessful'])]"))
   end)

   it("pass only what hipcc takes #compilers", function()
      compilers.require_program("hipcc")
      local accepted, kernel = "", "__global__ void k%d(int *p) { %s; }\n"
      for i, body in ipairs { "*p = __shfl(*p, 0, 32)", "*p = __popcll(__ballot(*p))", "*p = __funnelshift_l(*p, 1, 2)",
         "*p = __shfl_sync(~0ull, *p, 0)", "__syncwarp()", "*p = __popcll(__activemask())", "*p = __vadd4(*p, 1)",
         "*p = __ldcs(p)", "k1<<<1, 1>>>(p)", "*p = __reduce_add_sync(~0ull, 1)" } do
         write("a.cu", kernel:format(i, body))
         local passes = select(2, run "dew examine a.cu")
         assert.equal(i <= 3, passes, body)
         accepted = accepted .. (passes and read "a.cu" or "")
      end
      compilers.run("hipcc -x hip --offload-arch=gfx90a -fsyntax-only FILE", (require("dew").hipify(accepted)))
   end)

   it("fail clearly, and change nothing", function()
      write("a.cu", SOURCE)
      write("wide.cu", "\255\254i\0n\0t\0")
      for command, message in pairs {
         ["hipify a.cu -o ./a.cu"] = "is the input", ["hipify a.cu -o absent/b"] = "cannot write absent/b: No such",
         ["hipify . -o sub/copy"] = "is in the input", ["examine a.cu --json --sarif"] = "not both",
         ["hipify --in-place Makefile"] = "it is a build file",
         ["hipify --in-place wide.cu"] = "wide.cu: it has zero bytes", ["hipify ."] = "Is a directory",
         ["hipify a.cu >/dev/full"] = "cannot write", ["hipify a.cu a.cu"] = "several files", examine = "is needed",
      } do
         local output, succeeded = run("dew " .. command)
         assert.is_false(succeeded, command)
         assert.matches(message, output, 1, true)
      end
      assert.same({ SOURCE, "a.cu\nwide.cu" }, { read("a.cu"), (run("ls")) })
   end)
end)
