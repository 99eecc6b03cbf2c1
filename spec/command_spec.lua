-- The dew command, run as a process.
local dew = require "dew"
local needing = require "spec.support.needing"
local process = require "spec.support.process"
local python = require "spec.support.python"

describe("the command", function()
   local scratch = require "spec.support.scratch" ()
   local script = process.quote(process.shell("pwd") .. "/lua/command/dew.lua")

   -- Gives the standard output, the standard error and the status of a shell line.
   local function run(line)
      local status = process.start(("cd %s; export DEW_DEVICE=cpu; dew() { %s \"$@\"; }; { %s; } >out 2>err; echo $?")
         :format(process.quote(scratch.folder), script, line))()
      return scratch.read("out"), scratch.read("err"), tonumber(status)
   end

   local function prints(text, line) assert.same({ text .. "\n", "", 0 }, { run(line) }) end

   local function stops(status, text, line)
      local out, message, got = run(line)
      assert.same({ "", status }, { out, got }, line)
      assert.matches("^dew: ", message)
      assert.matches(text, message, 1, true)
      assert.is_nil(message:find("dew.lua", 1, true))
   end

   it("has help and a version", function()
      prints("dew " .. dew.version, "dew --version")
      for _, name in ipairs { "devices", "emit", "eval", "run" } do
         assert.matches("\n  " .. name .. " ", (run("dew --help")))
         assert.matches("^usage: dew " .. name, (run("dew " .. name .. " --help")))
      end
   end)

   it("emits an expression alone, and a function or a kernel whole", function()
      local function whole(source) return (source.helpers .. source.code):gsub("\n$", "") end
      prints("(sinf(x) + cosf(y))", "dew emit hip 'sin(x) + cos(y)'")
      prints("(dot3(a, b) * k)", "dew emit cuda 'dot(a, b) * k' a:vec3 b:vec3")
      prints(whole(dew.emit_fn("cuda", "f", "dot(a, b) * k", { "b: vec3", "a: vec3", "k" }, { prefix = "my_" })),
         "dew emit cuda --fn f 'dot(a, b) * k' b:vec3 a:vec3 --prefix=my_")
      prints(whole(dew.emit_kernel("hip", "g", "a * x", { "x: f64[]", "a" })),
         "dew emit hip 'a * x' x:f64[] --kernel g")
      prints(whole(dew.emit_kernel("hip", "g", "a * x", { "a", "x: f32[]" }, { reduce = "sum" })),
         "dew emit hip 'a * x' a --kernel g --reduce sum")
   end)

   it("evaluates, with all the digits and with the types of casts", function()
      prints("10.0", "dew eval 'length(v) * k' 'v=vec2(3, 4)' k=2")
      prints("0.30000000000000004\t-3\ttrue\tnan\tvec2(1, 1)", "dew eval '(0.1 + 0.2, -3, 1 < 2, 0/0, vec2(1))'")
      prints("4294967295", "dew eval -x 'x=u32(1)'")
      prints("2", "dew eval -- --x x=2")
   end)

   it("reads an expression from a file or from standard input", function()
      scratch.write("from windows.dew", "\u{FEFF}-- twice\r\nlet y = x;\r\n2 * y\r\n")
      prints("6", "dew eval '@from windows.dew' x=3")
      prints("sinf(x)", "echo 'sin(x)' | dew emit hip -")
   end)

   needing("png numpy", it)("runs over NumPy's files and over pictures", function()
      python.run(scratch.folder, "   np.save('x', np.arange(6.0).reshape(2, 3)); np.save('y', np.int16([1, 2, 3]))")
      for _, line in ipairs {
         "dew run '(a * x + y, x > 2)' a=0.5 x=x.npy y=y.npy -o sum.npy -o big.npy --device sim-hip32",
         "dew run 'v.z' v:vec3=x.npy -o z.npy",
         "dew run 'index(2) / 5' --shape 2,5 -o ramp.png",
      } do
         assert.same({ "", "", 0 }, { run(line) })
      end
      assert.equal("[1.0, 2.5, 4.0, 2.5, 4.0, 5.5] 3 [2. 5.] float32", python.run(scratch.folder, [[
         print(np.load("sum.npy").ravel().tolist(), np.load("big.npy").sum(), np.load("z.npy"), np.load("z.npy").dtype)
      ]]))
      prints("51\t255", "dew run c c:u8=ramp.png --reduce min --reduce max")
   end)

   it("runs over the columns of tables", function()
      scratch.write("sales.csv", "city;price;count\nUlm;1,5;2\nBonn;2,25;4\n")
      prints("12.0", "dew run 'price * n' price=sales.csv n=sales.csv:count --reduce sum")
      prints("total,half\n3,0.75\n9,1.125",
         "dew run '(p * n, p / 2)' p=sales.csv:2 n=sales.csv:3 -o t.csv:total -o t.csv:half && cat t.csv")
      prints("2\t4\n3\t5", "dew run 'index(1) + 2 * index(2) - 1' --shape 2,2 -o m.tsv && cat m.tsv")
      prints("4,8\n6,10", "dew run '2 * m' m=m.tsv -o m.csv && cat m.csv")
      scratch.write("odd.csv", 'x\n"1,234"\n1,2,3\n')
      prints("1234.0", "dew run y y=odd.csv --reduce sum --decimal . --skip {3} --header true --separator ,")
      stops(1, "with one of city, price, count", "dew run x x=sales.csv --reduce sum")
      stops(1, "has text", "dew run city city=sales.csv --reduce sum")
      stops(2, "two results", "dew run '(1, 2)' --shape 2 -o t.csv -o t.csv:b")
   end)

   needing("zip jpeg", it)("runs over archives and photographs", function()
      prints("9", "dew run '(index(), 2)' --shape 3 -o z.npz:a -o z.npz:b && dew run 'a + c - 1' a=z.npz c=z.npz:b" ..
         " -o one.npz && dew run x x=one.npz --reduce sum")
      prints("51", "dew run 0.2 --shape 8,8 -o grey.jpg --quality 100 && dew run c c:u8=grey.jpg --reduce max")
   end)

   it("lists devices, and says why a backend is absent and how to get it", function()
      local out, _, status = run("DEW_CUDA_LIBRARY=/none DEW_HIP_LIBRARY=/none dew devices")
      assert.equal(0, status)
      assert.matches("^%* cpu .*cuda is absent: [^\n]*/none.*NVRTC.*hip is absent: .*ROCm", out)
      assert.matches("^%* sim%-cuda .*warps of 32", (run("DEW_DEVICE=sim-cuda dew devices")))
      assert.equal(1, (select(3, run("DEW_DEVICE=abacus dew devices"))))
   end)

   it("exits with 2 for a wrong command line", function()
      for line, text in pairs {
         [""] = "usage:", ["frob"] = "unknown command 'frob'", ["--frob"] = "unknown option", ["dew"] = "unknown",
         ["eval"] = "an expression is needed", ["eval x x"] = "name=value", ["eval x x=1 x=2"] = "twice",
         ["eval x --fn f"] = "unknown option '--fn'", ["emit hip"] = "a target", ["emit hip x --fn"] = "needs a value",
         ["emit hip x --fn f --kernel g"] = "cannot both", ["emit hip x x=1"] = "name:type", ["devices x"] = "'x'",
         ["run '(1, 2)' -o a.npy"] = "for each result", ["run '(1, 2)' -o a.npy -o a.npy"] = "two results",
         ["run 1 -o a.npy"] = "--shape", ["run 1 -o a.npy --shape 2x"] = "not a shape",
      } do
         stops(2, text, "dew " .. line)
      end
   end)

   it("exits with 1 when the work fails", function()
      for line, text in pairs {
         ["eval 'x ** 2'"] = "column 3", ["eval x"] = "no value", ["eval x x=pi"] = "write 'pi()'",
         ["eval x x=1 y=2"] = "no variable 'y'", ["eval @none"] = "No such file", ["eval 1 >/dev/full"] = "No space",
         ["emit metal x"] = "unknown target", ["emit hip 'v * 2' w:vec3"] = "no variable 'w'",
         ["run x x=none.npy -o a.npy"] = "cannot load 'none.npy'", ["run x x=data.xls -o a.npy"] = ".npy or .png",
         ["run 1 --shape 2 -o none/a.npy"] = "cannot save", ["run 1 --shape 2 -o a.npy --device abacus"] = "abacus",
      } do
         stops(1, text, "dew " .. line)
      end
   end)

   it("stops a long kernel at Ctrl-C, and saves nothing", function()
      assert.same({ "", "", 130 }, { run("timeout --foreground --preserve-status -k 20 -s INT 1 " .. script ..
         " run 'for i = 1, 2000000000 with s = f32(index()) do sin(s)' --shape 4096 -o never.npy") })
      assert.is_nil((io.open(scratch.path("never.npy"))))
   end)

   it("has only the libraries that its caller hands it", function()
      assert.has_error(function() dew.command({ "--version" }, {}) end)
   end)
end)
