-- Finding a compiler that works for a GPU, and choosing the default device. The simulator is the driver, and small
-- libraries that differ from it in a few calls stand for other drivers and compilers.
local compilers = require "spec.support.compilers"
local process = require "spec.support.process"

local LIST = [[
   local devices, absent = dew.devices()
   for _, device in ipairs(devices) do io.write(device.name, " ") end
   local x = dew.range(1, 3)
   print(x.device, x:map("x * x")[3], absent.cuda or absent["hip:0"])]]

local SHOW_COMPILERS = [[
   local seen, maps = {}, io.open("/proc/self/maps"):read("a")
   for name in maps:gmatch("/([^/\n]*/libnvrtc%.so[^\n]*)") do
      if not seen[name] then io.write(name, " ") end
      seen[name] = true
   end]]

describe("starting", function()
   local scratch = require "spec.support.scratch"()

   -- A library that has the simulator's calls, but for those that `code` defines. There REAL(name) is the simulator's.
   local function variant(path, code)
      scratch.write("variant.c", ([[
         #include <dlfcn.h>
         #define REAL(name) ((int (*)())dlsym(dlopen(%q, RTLD_NOW), #name))
         %s]]):format(process.simulator, code))
      process.shell("mkdir -p \"$(dirname %s)\"", scratch.path(path))
      process.shell('"${DEW_SIM_CXX:-c++}" -xc -shared -fPIC %s -xnone -o %s -Wl,--no-as-needed %s -Wl,-rpath,%s -ldl',
         scratch.path("variant.c"), scratch.path(path), process.simulator, (process.simulator:gsub("/[^/]*$", "")))
      return scratch.path(path)
   end

   local function nvrtc(path, major, oldest)
      return variant(path, ([[
         int nvrtcVersion(int *major, int *minor) { *major = %d; *minor = 0; return 0; }
         int nvrtcGetNumSupportedArchs(int *count) { *count = 2; return 0; }
         int nvrtcGetSupportedArchs(int *all) { all[0] = %d; all[1] = 90; return 0; }
         int nvrtcCompileProgram(void *program, int count, const char **options) {
            options[0] = "-arch=sm_90";
            return REAL(nvrtcCompileProgram)(program, count, options);
         }]]):format(major, oldest))
   end

   local function driver(version, capability)
      return variant(("driver-%d-%d.so"):format(version, capability), ([[
         int cuDriverGetVersion(int *version) { *version = %d; return 0; }
         int cuDeviceGetAttribute(int *value, int attribute, int device) {
            if (attribute != 75 && attribute != 76) return REAL(cuDeviceGetAttribute)(value, attribute, device);
            *value = attribute == 75 ? %d : %d;
            return 0;
         }]]):format(version, capability // 10, capability % 10))
   end

   local function machine(changes)
      local environment = { DEW_HIP_LIBRARY = "no-hip.so", DEW_CUDA_LIBRARY = process.simulator, DEW_CACHE_DIR = "",
         DEW_NVRTC_LIBRARY = false, DEW_HIPRTC_LIBRARY = false, CUDA_PATH = false, CUDA_HOME = false, ROCM_PATH = false,
         HIP_PATH = false, CONDA_PREFIX = false, VIRTUAL_ENV = false }
      for name, value in pairs(changes) do environment[name] = value end
      return environment
   end

   lazy_setup(function()
      nvrtc("new/lib64/libnvrtc.so.13", 13, 75)
      nvrtc("old/lib64/libnvrtc.so.12", 12, 50)
   end)

   describe("with two toolkits", function()
      local function run(version, capability, code)
         return process.lua(code, machine { DEW_CUDA_LIBRARY = driver(version, capability),
            CUDA_PATH = scratch.path("new"), CUDA_HOME = scratch.path("old") })
      end

      it("takes the first, if the driver and the card suit it", function()
         assert.equal("cuda:0 cpu cuda:0\t9\tnil\nlib64/libnvrtc.so.13 ", run(13000, 90, LIST .. SHOW_COMPILERS))
      end)

      it("takes the next under an older driver, or for a card that the first has dropped", function()
         assert.matches("^cuda:0 cpu cuda:0\t9\tnil\n.*libnvrtc%.so%.12", run(12040, 90, LIST .. SHOW_COMPILERS))
         assert.matches("^cuda:0 cpu cuda:0\t9\tnil\n.*libnvrtc%.so%.12", run(13000, 61, LIST .. SHOW_COMPILERS))
      end)

      it("says what is wrong with each, and stays on the CPU", function()
         local output = run(10020, 90, LIST)
         assert.matches("^cpu cpu\t9\t.*new/lib64.*NVRTC 13 needs a driver for CUDA 13, but .* for 10.2", output)
         assert.matches("old/lib64.*NVRTC 12 needs", output)
         assert.matches("^cpu cpu\t9\t.*NVRTC 13 no longer compiles for sm_30", run(13000, 30, LIST))
      end)
   end)

   it("judges an installed NVRTC by its files' names, without opening it", function()
      nvrtc("whole/libnvrtc.so.13", 13, 75)
      variant("whole/libnvrtc-builtins.so.13.0", "")
      for outcome, library in pairs { ["^cuda:0\tnil\n$"] = driver(13000, 90),
         ["needs a driver for CUDA 13.*\n$"] = driver(12040, 90), ["no longer compiles.*\n$"] = driver(13000, 61) } do
         local environment = { DEW_CUDA_LIBRARY = library, DEW_NVRTC_LIBRARY = scratch.path("whole/libnvrtc.so.13") }
         local code = "print(dew.device(), select(2, dew.devices()).cuda)" .. SHOW_COMPILERS .. " print()"
         assert.matches(outcome, process.lua(code, machine(environment)))
      end
   end)

   it("tries an NVRTC whose builtins are of another minor version", function()
      variant("mixed/libnvrtc-builtins.so.13.1", "")
      local environment = { DEW_NVRTC_LIBRARY = nvrtc("mixed/libnvrtc.so.13.0.88", 13, 75), DEW_SIM_CXX = "false" }
      assert.equal("cpu", process.lua("print(dew.device())", machine(environment)))
   end)

   it("lists a GPU as absent if its compiler fails, is cut short or is no compiler", function()
      local hip = { DEW_HIP_LIBRARY = process.simulator, DEW_HIPRTC_LIBRARY = process.simulator,
         DEW_CUDA_LIBRARY = "no-cuda.so", DEW_SIM_CXX = "no-such-compiler" }
      assert.matches("^cpu\t.*does not work: hiprtcCompileProgram failed.*no%-such%-compiler",
         process.lua("print(dew.device(), select(2, dew.devices()).hip)", machine(hip)))
      assert.matches("^nil\t.*hip:1 is absent", process.lua("print(dew.device('hip:1'))", machine(hip)))

      process.shell("head -c 9000 %s >%s", process.simulator, scratch.path("short.so"))
      for library, reason in pairs { [scratch.path("short.so")] = "cut short", ["libm.so.6"] = "has no nvrtcCreate" } do
         assert.matches("^cpu cpu\t9\t.*" .. reason, process.lua(LIST, machine { DEW_NVRTC_LIBRARY = library }))
      end
   end)

   it("keeps a vendor's other GPUs when its compiler does not know one", function()
      local runtime = variant("unknown.so", [[
         int hipGetDevicePropertiesR0600(char *properties, int device) {
            int status = REAL(hipGetDevicePropertiesR0600)(properties, device);
            if (device == 0) properties[1160 + 3] = '7';
            return status;
         }]])
      assert.matches("^hip:1\tnil\t.*does not know the architecture 'gfx70a", process.lua(
         "local _, absent = dew.devices() print(dew.device(), absent.hip, absent['hip:0'])",
         machine { DEW_HIP_LIBRARY = runtime, DEW_HIPRTC_LIBRARY = process.simulator, DEW_CUDA_LIBRARY = "none.so" }))
   end)

   it("prefers a discrete GPU to an integrated one, and that to the CPU", function()
      local environment = machine { DEW_HIPRTC_LIBRARY = process.simulator, DEW_NVRTC_LIBRARY = process.simulator,
         DEW_HIP_LIBRARY = variant("integrated.so", [[
            int hipDeviceGetAttribute(int *value, int attribute, int device) {
               if (attribute != 16) return REAL(hipDeviceGetAttribute)(value, attribute, device);
               *value = 1;
               return 0;
            }]]) }
      assert.equal("cuda:0 hip:0 hip:1 cpu cuda:0\t9\tnil", process.lua(LIST, environment))
      environment.DEW_CUDA_LIBRARY = "no-cuda.so"
      assert.matches("^hip:0 hip:1 cpu hip:0\t9", process.lua(LIST, environment))
   end)

   it("takes the HIP runtime from beside the hipRTC that is named", function()
      variant("rocm/libamdhip64.so.6", "")
      assert.equal("hip:0", process.lua("print(dew.device())", machine { DEW_HIP_LIBRARY = false,
         DEW_HIPRTC_LIBRARY = variant("rocm/libhiprtc.so.6", "") }))
   end)

   describe("the real NVRTC #compilers", function()
      local COMPILE = [[
         print(#dew.compile("cuda", "__global__ void k(float *x) { *x = sinf(*x); }", { arch = "sm_90" }))]]

      -- The files that this process has loaded, and a command that starts Lua without the system's cache of libraries.
      local function find_real()
         compilers.require("cuda")
         local maps = assert(io.open("/proc/self/maps")):read("a")
         local lua = assert(maps:match("(/[^\n]*/lua5%.%d)\n"))
         local start = ("%s --inhibit-cache %s -e "):format(maps:match("(/[^\n]*/ld%-linux[^\n]*)"), lua)
         return maps:match("(/[^\n]*/libnvrtc%.so[^\n]*)"), maps:match("(/[^\n]*/libnvrtc%-builtins[^\n]*)"), start
      end

      local function run(start, settings, code)
         return (process.start(("env -u CUDA_PATH -u CUDA_HOME DEW_CACHE_DIR= LD_PRELOAD=%s %s %s%s"):format(
            process.quote(os.getenv("LD_PRELOAD") or ""), settings, start,
            process.quote("local dew = require 'dew' " .. code)))())
      end

      for layout, folder in pairs { ["a toolkit's"] = "lib64", ["conda's"] = "targets/x86_64-linux/lib",
         ["pip's"] = "lib/python3.12/site-packages/nvidia/cu13/lib" } do
         it("finds its builtins with no help from the system, in " .. layout .. " layout", function()
            local library, builtins, start = find_real()
            local root = scratch.path(layout:match("(%a+)'s") .. " [1]")
            local place = root .. "/" .. folder
            process.shell("mkdir -p %s && ln -s %s %s/libnvrtc.so", place, library, place)
            process.shell("ln -s %s %s", builtins, place)
            assert.matches("^%d+$", run(start, "CUDA_PATH=" .. process.quote(root), COMPILE))
         end)
      end

      it("leaves its GPU absent if it has no builtins", function()
         local library, _, start = find_real()
         process.shell("mkdir %s && cp %s %s", scratch.path("alone"), library, scratch.path("alone/libnvrtc.so"))
         assert.matches("^cpu\t.*does not work.*builtins", run(start,
            ("DEW_HIP_LIBRARY=none DEW_CUDA_LIBRARY=%s DEW_NVRTC_LIBRARY=%s"):format(process.quote(process.simulator),
               process.quote(scratch.path("alone/libnvrtc.so"))), "print(dew.device(), select(2, dew.devices()).cuda)"))
      end)
   end)
end)
