-- dew examine: a dry run of the porting tools over files and folders.
---@type dew, dew.Shell
local _, shell = ...

local EXTENSIONS = "cu cuh hip c cc cpp cxx h hh hpp hxx inl inc"

-- A folder's source files in order, leaving out hidden folders; or else the path itself.
---@param path string
---@return string[] files
---@return boolean whole  false if some of the folder could not be read
local function files_under(path)
   local folder <close> = path ~= "-" and io.open(path .. "/.") or nil
   if not folder then return { path }, true end
   local top = path:find("^[-!(]") and "./" .. path or path
   local command = "find -H '%s' -mindepth 1 -name '.*' -prune -o -xtype f -print0"
   local listing, files = shell.check(io.popen(command:format((top:gsub("'", "'\\''"))))), {}
   for file in listing:read("a"):gmatch("[^\0]+") do
      local extension = " " .. (file:match("%.(%a+)$") or ""):lower() .. " "
      if (" " .. EXTENSIONS .. " "):find(extension) then table.insert(files, file) end
   end
   table.sort(files)
   return files, listing:close() == true
end

---@param number integer
---@param noun string
---@return string
local function counted(number, noun) return ("%d %s%s"):format(number, noun, number == 1 and "" or "s") end

---@class dew.Examined
---@field path string
---@field survey port.Survey
---@field findings dew.Finding[]

-- Prints a file's lines, and gives how many names would change, how many are unknown, and how many traps it has.
---@param file dew.Examined
---@param own table<string, any>  the names that any of the files declares
---@param verbose boolean
---@return integer[]
local function report(file, own, verbose)
   local lines, changes, unknown = {}, file.survey.changes, 0
   ---@param line integer
   ---@param message string
   local function add(line, message) table.insert(lines, { line, #lines, message }) end
   if verbose and file.survey.lacks_runtime then add(1, "would add #include <hip/hip_runtime.h>") end
   for _, change in ipairs(verbose and changes or {}) do
      add(change.line, ("would convert %s to %s"):format(change.name, change.twin))
   end
   for _, item in ipairs(file.survey.unknown) do
      if not own[item.name] then
         unknown = unknown + 1
         add(item.line, "unknown: " .. item.name)
      end
   end
   for _, finding in ipairs(file.findings) do add(finding.line, finding.kind .. ": " .. finding.message) end
   table.sort(lines, function(a, b) return a[1] < b[1] or a[1] == b[1] and a[2] < b[2] end)
   for i, line in ipairs(lines) do lines[i] = ("%s:%d: %s"):format(file.path, line[1], line[3]) end
   if #changes > 0 or #lines > 0 or file.survey.lacks_runtime then
      table.insert(lines, 1, ("%s: %s to convert%s, %d unknown, %s"):format(file.path, counted(#changes, "name"),
         file.survey.lacks_runtime and " and a header to add" or "", unknown, counted(#file.findings, "trap")))
      shell.say(table.concat(lines, "\n"))
   end
   return { #changes, unknown, #file.findings }
end

---@type dew.Subcommand
return {
   usage = "PATH... [-q]",
   summary = "say what porting CUDA files to HIP would take",
   details = ([[
Changes nothing. For each file it prints what `dew hipify` would convert, the names that it
does not know, and the traps that renaming leaves, such as a warp's size fixed at 32.
It fails if anything is unknown or is a trap.

A folder is searched, but not its hidden parts, for files that end in
  %s
A name that any of the files declares is not unknown.

  -q, --quiet   count what would convert, but do not list it]]):format(EXTENSIONS),
   options = { ["-q"] = "flag", ["--quiet"] = "flag" },
   run = function(paths, options)
      if not paths[1] then shell.misuse("a file or a folder is needed") end
      local examine, files, own, faults = shell.port_require("port.tools").examine, {}, {}, {}
      for _, path in ipairs(paths) do
         local found, whole = files_under(path)
         if not whole then table.insert(faults, path .. ": not all of it could be read") end
         if whole and not found[1] then table.insert(faults, path .. ": it has no source files") end
         for _, file in ipairs(found) do
            local source, reason = shell.read_source(file)
            faults[#faults + 1] = reason
            if source then
               local survey, findings, declared = examine(source)
               for name in pairs(declared) do own[name] = true end
               table.insert(files, { path = file, survey = survey, findings = findings })
            end
         end
      end
      local totals = { 0, 0, 0 }
      for _, file in ipairs(files) do
         for i, count in ipairs(report(file, own, not (options["-q"] or options["--quiet"]))) do
            totals[i] = totals[i] + count
         end
      end
      shell.say(("%s: %s to convert, %d unknown, %s"):format(counted(#files, "file"), counted(totals[1], "name"),
         totals[2], counted(totals[3], "trap")))
      if totals[2] + totals[3] > 0 then table.insert(faults, "some of it needs porting by hand") end
      if faults[1] then error(table.concat(faults, "\ndew: "), 0) end
   end,
}
