rockspec_format = "3.0"
package = "dew"
version = "scm-1"

-- `luarocks make` builds the checkout that it is run in. To install or pack a rock, name a repository here.
source = { url = "git+file:///path/to/dew" }

description = {
   summary = "Math expressions over arrays, on AMD and NVIDIA GPUs and on the CPU",
   detailed = "Maps and reduces arrays by expressions, and writes them as GPU, shader, C, Lua or Rust source.",
   license = "MIT",
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.6" }

build = {
   type = "cmake",
   variables = {
      CMAKE_BUILD_TYPE = "Release",
      CMAKE_INSTALL_PREFIX = "$(PREFIX)",
      DEW_MODULE_DIR = "$(LIBDIR)",
      DEW_MODULE_ONLY = "ON",
      LUA_INCLUDE_DIR = "$(LUA_INCDIR)",
   },
   install = { bin = { dew = "lua/command/dew.lua" } },
}
