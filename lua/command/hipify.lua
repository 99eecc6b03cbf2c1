-- dew hipify: CUDA files as HIP.
---@type dew, dew.Shell
local dew, shell = ...

---@param path string
---@param text string
---@return boolean? written
---@return string? reason
local function write(path, text)
   local file, reason = io.open(path, "wb")
   if not file then return nil, reason end
   local written, failure = file:write(text)
   local closed, late_failure = file:close()
   if written and closed then return true end
   return nil, ("%s: %s"):format(path, failure or late_failure)
end

-- A failure leaves no part of a file, and an old one whole.
---@param path string
---@param text string
---@param like? string  a file whose permissions it is to have
local function replace(path, text, like)
   if path:find("^/dev/") then return shell.check(write(path, text)) end
   local temporary = ("%s.dew-%08x.tmp"):format(path:match("^(.*/)") or "", math.random(0) >> 32)
   local written, reason = write(temporary, text)
   if written and like then
      os.execute(("chmod --reference=%s %s"):format(shell.quote_path(like), shell.quote_path(temporary)))
   end
   if written then written, reason = os.rename(temporary, path) end
   if written then return end
   os.remove(temporary)
   error(("cannot write %s: %s"):format(path, tostring(reason):match(".*: (.*)") or reason), 0)
end

-- An earlier backup is never written over. The file itself is, so that it keeps its permissions and its links.
---@param path string
---@param source string
---@param text string
local function rewrite(path, source, text)
   shell.check(io.open(path, "r+b")):close()
   local backup, number = path .. ".prehip", 1
   while os.rename(backup, backup) do backup, number = ("%s.prehip.%d"):format(path, number + 1), number + 1 end
   replace(backup, source, path)
   local written, reason = write(path, text)
   if written then return end
   if write(path, source) then
      os.remove(backup)
   elseif not os.rename(backup, path) then
      reason = ("%s (the original is in %s)"):format(reason, backup)
   end
   error(reason, 0)
end

---@param a string
---@param b string
---@return boolean
local function same_file(a, b)
   return os.execute(("[ %s -ef %s ]"):format(shell.quote_path(a), shell.quote_path(b))) == true
end

---@param path string
---@param unknown dew.Unknown[]
local function list_unknown(path, unknown)
   for _, item in ipairs(unknown) do io.stderr:write(path, ":", item.line, ": unknown: ", item.name, "\n") end
end

---@param path string
---@param out string?
---@param as_header boolean?
local function convert_file(path, out, as_header)
   if out and same_file(out, path) then shell.misuse("%s is the input; --in-place keeps a backup", out) end
   local text, unknown = dew.hipify(shell.check(shell.read_source(path)), { header = as_header })
   if out and out ~= "-" then
      replace(out, text)
   elseif not (io.stdout:write(text) and io.stdout:flush()) then
      error("cannot write the output", 0)
   end
   list_unknown(path, unknown)
end

---The files know each other's names. One that fails is left as it was, and added to the faults.
---@param files string[]
---@param save fun(path: string, source: string, text: string)
---@param faults string[]
local function convert_files(files, save, faults)
   local tools = shell.port_require "port.tools"
   local project = tools.new_project()
   for _, path in ipairs(files) do tools.add_to_project(project, path, shell.read_source(path) or "") end
   for _, path in ipairs(files) do
      local converted, reason = pcall(function()
         local source = shell.check(shell.read_source(path))
         local text, unknown = tools.hipify(source, project)
         if text ~= source then save(path, source, text) end
         list_unknown(path, unknown)
      end)
      if not converted and tostring(reason):find("interrupted!$") then error(reason, 0) end
      if not converted then table.insert(faults, reason) end
   end
end

---@param files string[]  to add to
---@param folder string
---@param test string  for `find`
---@param faults string[]
local function add_sources(files, folder, test, faults)
   local found, is_whole = shell.list_files(folder, test)
   if not is_whole then table.insert(faults, folder .. ": not all of it could be read") end
   for _, file in ipairs(found) do
      if shell.kind_of_file(file) == "source" then table.insert(files, file) end
   end
end

---A link in a folder may lead out of it, and so is not written through.
---@param paths string[]
---@param faults string[]
local function convert_in_place(paths, faults)
   local files, links = {}, {}
   for _, path in ipairs(paths) do
      if path == "-" then shell.misuse("standard input cannot be rewritten") end
      if shell.is_folder(path) then
         add_sources(files, path, "-type f", faults)
         add_sources(links, path, "-type l", {})
      elseif shell.kind_of_file(path) == "build" then
         table.insert(faults, path .. ": it is a build file, of which `dew examine` says what to change")
      else
         table.insert(files, path)
      end
   end
   if not files[1] and not links[1] then table.insert(faults, paths[1] .. ": it has no source files") end
   convert_files(files, rewrite, faults)
   for _, link in ipairs(links) do
      local source, reason = shell.read_source(link)
      if source and dew.hipify(source) ~= source then reason = link .. ": it is a link, and was left as it is" end
      faults[#faults + 1] = reason
   end
end

---Copies all of a tree, and converts the copy. A link gives way to a file, if what it leads to would change.
---@param folder string
---@param out string
---@param faults string[]
local function convert_tree(folder, out, faults)
   local from, to = shell.quote_path(folder), shell.quote_path(out)
   if os.execute(('case "$(realpath -m %s)/" in "$(realpath %s)"/*) ;; *) false ;; esac'):format(to, from)) then
      shell.misuse("%s is in the input; name a folder beside it, or use --in-place", out)
   end
   if not os.execute(('mkdir -p %s 2>/dev/null && [ -z "$(ls -A %s)" ]'):format(to, to)) then
      error(out .. " cannot be made, or is not an empty folder", 0)
   end
   if not os.execute(("cp -RP %s/. %s"):format(from, to)) then
      table.insert(faults, folder .. ": not all of it could be copied")
   end
   local originals, copies = {}, {}
   add_sources(originals, folder, "-xtype f", faults)
   for _, path in ipairs(originals) do copies[path] = out .. path:sub(#folder:gsub("/$", "") + 1) end
   if not originals[1] then table.insert(faults, folder .. ": it has no source files") end
   os.execute(("find %s -type d ! -perm -u+w -exec chmod u+w {} +"):format(to))
   convert_files(originals, function(path, _, text) replace(copies[path], text, path) end, faults)
end

---@type dew.Subcommand
return {
   usage = "FILE [-o OUT] [--header] | FOLDER -o OUT | --in-place PATH...",
   summary = "translate CUDA source to HIP",
   details = [[
Prints FILE with CUDA's names and headers replaced by HIP's, and all else as it was. What it
does not know it leaves, and lists on standard error. FILE may be - for standard input.

  -o OUT       write to OUT instead; for a FOLDER, a new folder that gets a converted copy of it
  --in-place   rewrite each file that changes, in folders too, keeping the original as FILE.prehip
  --header     write a header of #define lines, with which FILE builds for either vendor

Of several files, one that cannot be read or written is named and left whole, and the others go on.
`dew examine` finds what renaming cannot mend.]],
   options = { ["-o"] = "once", ["--in-place"] = "flag", ["--header"] = "flag" },
   run = function(paths, options)
      local in_place, out, faults = options["--in-place"], options["-o"], {}
      if not paths[1] then shell.misuse("a file or a folder is needed") end
      if paths[2] and not in_place then shell.misuse("only --in-place takes several files") end
      if in_place and (out or options["--header"]) then shell.misuse("--in-place takes neither -o nor --header") end
      if in_place then
         convert_in_place(paths, faults)
      elseif not shell.is_folder(paths[1]) then
         convert_file(paths[1], out, options["--header"])
      elseif out and out ~= "-" and not options["--header"] then
         convert_tree(paths[1], out, faults)
      else
         shell.misuse("%s: Is a directory, which takes -o and a new folder, or --in-place", paths[1])
      end
      if faults[1] then error(table.concat(faults, "\ndew: "), 0) end
   end,
}
