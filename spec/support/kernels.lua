-- The texts of the kernels that dew launches, and ways to run them altered.
local host = require "spec.host"
local process = require "spec.support.process"

local kernels = {}

local function read_entries(folder)
   local texts = {}
   for path in process.shell("find %s -name '*.dewkernel'", folder):gmatch("[^\n]+") do
      local file <close> = assert(io.open(path, "rb"))
      local size = string.unpack("I8", file:read(24))
      table.insert(texts, file:read(size):match("\ndew [^\n]*\n(.*)"))
   end
   return texts
end

-- The text of each kernel that `code` compiles on a simulated device, which its entry in the disk cache holds. The code
-- runs in a new Lua state, with `dew` loaded.
function kernels.launched_by(device, code)
   local folder = process.make_folder()
   local start = ("local dew = require 'dew' dew.use(%q) dew.config { cache_dir = %q } "):format(device, folder)
   local ok, message = pcall(host.run, start .. code)
   local texts = read_entries(folder)
   process.remove_folder(folder)
   assert(ok, message)
   return texts
end

-- Sets an environment variable of this process, or with nil removes it.
function kernels.setenv(name, value)
   local driver = package.loadlib(package.searchpath("spec.simulator", package.cpath), "luaopen_spec_driver")()
   if value then driver.call("setenv", name, tostring(value), 1) else driver.call("unsetenv", name) end
end

-- Runs `code` in a new Lua state with `dew` loaded, while a sed script edits each text that the simulator compiles,
-- before its macros are expanded.
function kernels.run_altered(script, code)
   local folder, compiler = process.make_folder(), os.getenv("DEW_SIM_CXX")
   local wrapper = assert(io.open(folder .. "/cxx", "w"))
   wrapper:write(([[
#!/bin/sh
for word; do case $word in
   */text.cpp) sed -i -E %s "$word" ;;
   */unit.cpp) [ -e "${word%%/*}/text.cpp" ] || sed -i -E %s "$word" ;;
esac; done
exec %s "$@"
]]):format(process.quote(script), process.quote(script), process.quote(compiler or "c++"))):close()
   process.shell("chmod +x %s/cxx", folder)
   kernels.setenv("DEW_SIM_CXX", folder .. "/cxx")
   local ok, result = pcall(host.run, "local dew = require 'dew' dew.config { cache_dir = false } " .. code)
   kernels.setenv("DEW_SIM_CXX", compiler)
   process.remove_folder(folder)
   assert(ok, result)
   return result
end

return kernels
