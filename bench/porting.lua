-- Usage: porting.lua HIPIFY FOLDER...
-- Tries the porting kit on the .cu files of some checkouts. HIPIFY is a checkout of that tool, whose tables are read.
local dew = require "dew"

local COMPILERS = {
   { "sim-cuda", function(text, paths) dew.module(text, { device = "sim-cuda", paths = paths }):free() end },
   { "sim-hip64", function(text, paths) dew.module(text, { device = "sim-hip64", paths = paths }):free() end },
   { "NVRTC", function(text, paths) dew.compile("cuda", text, { arch = "sm_90", module = true, paths = paths }) end },
   { "hipRTC", function(text, paths) dew.compile("hip", text, { arch = "gfx90a", module = true, paths = paths }) end },
}

---@param path string
---@return string?
local function read(path)
   local file <close> = io.open(path, "rb")
   return file and file:read("a")
end

---@param folder string
---@param pattern string
---@return fun(): string?
local function find(folder, pattern)
   local listing <close> = assert(io.popen(("find '%s' -name '%s' | sort"):format(folder:gsub("'", "'\\''"), pattern)))
   return listing:read("a"):gmatch("[^\n]+")
end

---The folders round a file, and those that their Makefiles name.
---@param path string
---@param top string
---@return string[]
local function paths_for(path, top)
   local paths, folder = {}, path:match("(.*)/")
   while folder and #folder >= #top do
      local parts = { ".", "include", "Common" }
      for part in (read(folder .. "/Makefile") or ""):gmatch("%-I%s*(%S+)") do table.insert(parts, part) end
      for _, part in ipairs(parts) do
         local opened <close> = io.open(("%s/%s/."):format(folder, part))
         if opened then table.insert(paths, folder .. "/" .. part) end
      end
      folder = folder:match("(.*)/")
   end
   return paths
end

---@param checkout string
---@return table<string, true>
local function read_hipify_names(checkout)
   local names = {}
   for path in find(checkout .. "/src", "CUDA2HIP*.cpp") do
      for name, rest in (read(path) or ""):gmatch('\n%s*{"([^"]+)",%s*{"[^"]([^\n]*)') do
         names[name] = names[name] or not rest:gsub("ROC_UNSUPPORTED", ""):find("UNSUPPORTED") or nil
      end
   end
   return names
end

local hipify_names = read_hipify_names(arg[1] or error("usage: porting.lua HIPIFY FOLDER...", 0))
local totals = { files = 0, known = 0, known_with_hipify = 0, kernels = 0 }

---A file's text and that of the headers which it includes, at any remove, which may declare the names that it uses.
---@param path string
---@param paths string[]
---@param seen table<string, true>
---@return string
local function with_headers(path, paths, seen)
   local parts = { read(path) }
   for name in (parts[1] or ""):gmatch('#%s*include%s*["<]([^">\n]+)') do
      for _, folder in ipairs(seen[name] and {} or paths) do
         if not seen[name] and read(folder .. "/" .. name) then
            seen[name] = true
            table.insert(parts, with_headers(folder .. "/" .. name, paths, seen))
         end
      end
   end
   return table.concat(parts, "\n")
end

---@param path string
---@param text string
---@param paths string[]
local function count_names(path, text, paths)
   local own_headers, still_unknown = {}, {}
   for _, item in ipairs((select(2, dew.hipify(with_headers(path, paths, own_headers))))) do
      still_unknown[item.name] = not own_headers[item.name]
   end
   local is_known, is_known_with_hipify = 1, 1
   for _, item in ipairs((select(2, dew.hipify(text)))) do
      if still_unknown[item.name] then is_known = 0 end
      if still_unknown[item.name] and not hipify_names[item.name] then is_known_with_hipify = 0 end
   end
   totals.files, totals.known = totals.files + 1, totals.known + is_known
   totals.known_with_hipify = totals.known_with_hipify + is_known_with_hipify
end

dew.config { cache_dir = false }
for i = 2, #arg do
   for path in find(arg[i], "*.cu") do
      local text, paths = read(path) or "", paths_for(path, arg[i])
      local is_ported = path:find("%-hip/")
      if not is_ported then count_names(path, text, paths) end
      for n, compiler in ipairs(not is_ported and text:find("__global__", 1, true) and COMPILERS or {}) do
         totals[n] = (totals[n] or 0) + (pcall(compiler[2], text, paths) and 1 or 0)
         if n == 1 then totals.kernels = totals.kernels + 1 end
      end
   end
end

print(("%d files: %d with no unknown name, and %d if HIPIFY's names were known too")
   :format(totals.files, totals.known, totals.known_with_hipify))
for n, compiler in ipairs(COMPILERS) do
   print(("%d with kernels: %d compile as they are for %s"):format(totals.kernels, totals[n] or 0, compiler[1]))
end
