-- dew examine: a dry run of the porting tools over files and folders.
---@type dew, dew.Shell
local dew, shell = ...

---@param paths string[]
---@param faults string[]
---@return {path: string, source: string}[]
local function read_files(paths, faults)
   local files = {}
   for _, path in ipairs(paths) do
      local found, is_whole, count = { path }, true, 0
      if shell.is_folder(path) then found, is_whole = shell.list_files(path, "-xtype f") end
      if not is_whole then table.insert(faults, path .. ": not all of it could be read") end
      for _, file in ipairs(found) do
         if file == path or shell.kind_of_file(file) then
            local source, reason = shell.read_source(file)
            faults[#faults + 1], count = reason, count + 1
            if source then table.insert(files, { path = file, source = source }) end
         end
      end
      if is_whole and count == 0 then table.insert(faults, path .. ": it has no source files") end
   end
   return files
end

---@param files {path: string, source: string}[]
---@return port.Examined[]
local function examine(files)
   local tools, examined = shell.port_require "port.tools", {}
   local project = tools.new_project()
   for _, file in ipairs(files) do
      if shell.kind_of_file(file.path) ~= "build" then tools.add_to_project(project, file.path, file.source) end
   end
   for i, file in ipairs(files) do
      local survey, findings
      if shell.kind_of_file(file.path) == "build" then
         survey = { changes = {}, unknown = {}, lacks_runtime = false }
         findings = shell.port_require "port.builds" (file.source)
      else
         survey, findings = tools.examine(file.source, project)
      end
      examined[i] = { path = file.path, survey = survey, findings = findings }
   end
   return examined
end

---A byte that is not UTF-8, as a file's name may have, becomes the replacement character.
---@param text string
---@return string
local function json_string(text)
   local parts, at = {}, 1
   while true do
      local _, bad = utf8.len(text, at)
      table.insert(parts, text:sub(at, bad and bad - 1))
      if not bad then break end
      at = bad + 1
   end
   local function escape(byte) return ("\\u%04x"):format(byte:byte()) end
   return '"' .. table.concat(parts, "\u{FFFD}"):gsub('[\\"]', "\\%0"):gsub("[\0-\31]", escape) .. '"'
end

---An empty table is a list.
---@param value any
---@return string
local function json(value)
   if type(value) == "string" then return json_string(value) end
   if type(value) ~= "table" then return tostring(value) end
   local parts = {}
   for i, item in ipairs(value) do parts[i] = json(item) end
   if parts[1] or not next(value) then return "[" .. table.concat(parts, ", ") .. "]" end
   for key, item in pairs(value) do table.insert(parts, json_string(key) .. ": " .. json(item)) end
   table.sort(parts)
   return "{" .. table.concat(parts, ", ") .. "}"
end

---@type dew.Subcommand
return {
   usage = "PATH... [-q | --json | --sarif]",
   summary = "say what porting CUDA files to HIP would take",
   details = ([[
Changes nothing. For each file it prints what `dew hipify` would convert, the names that it
does not know, and the traps that renaming leaves, such as a warp's size fixed at 32.
It fails if anything is unknown or is a trap.

A folder is searched, but not its hidden parts, for Makefiles, CMake files, and files that end in
  %s
A name that any of the files declares is not unknown. The comment `dew: ignore`, or
`dew: ignore(KIND)`, silences its own line, or the next if it stands alone.

  -q, --quiet   count what would convert, but do not list it
  --json        print all of it as JSON
  --sarif       print what is unknown and the traps as SARIF 2.1.0]]):format(shell.source_endings),
   options = { ["-q"] = "flag", ["--quiet"] = "flag", ["--json"] = "flag", ["--sarif"] = "flag" },
   run = function(paths, options)
      if not paths[1] then shell.misuse("a file or a folder is needed") end
      if options["--json"] and options["--sarif"] then shell.misuse("give --json or --sarif, not both") end
      local reports, faults = shell.port_require "port.reports", {}
      local files = examine(read_files(paths, faults))
      if options["--json"] then
         shell.say(json(reports.as_data(files, faults)))
      elseif options["--sarif"] then
         shell.say(json(reports.as_sarif(files, faults, dew.version)))
      else
         shell.say(reports.as_text(files, not (options["-q"] or options["--quiet"])))
      end
      local totals = reports.count(files)
      if totals.unknown + totals.traps > 0 then table.insert(faults, "some of it needs porting by hand") end
      if faults[1] then error(table.concat(faults, "\ndew: "), 0) end
   end,
}
