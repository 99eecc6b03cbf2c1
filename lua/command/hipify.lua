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
local function replace(path, text)
   if path:find("^/dev/") then return shell.check(write(path, text)) end
   local temporary = ("%s.%08x.tmp"):format(path, math.random(0) >> 32)
   local written, reason = write(temporary, text)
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
   replace(backup, source)
   local written, reason = write(path, text)
   if not written then error(("%s (the original is in %s)"):format(reason, backup), 0) end
end

---@param a string
---@param b string
---@return boolean
local function same_file(a, b)
   return os.execute(("[ '%s' -ef '%s' ]"):format((a:gsub("'", "'\\''")), (b:gsub("'", "'\\''")))) == true
end

---@type dew.Subcommand
return {
   usage = "FILE [-o OUT] [--header] | --in-place FILE...",
   summary = "translate CUDA source to HIP",
   details = [[
Prints FILE with CUDA's names and headers replaced by HIP's, and all else as it was. What it
does not know it leaves, and lists on standard error. FILE may be - for standard input.

  -o OUT       write to OUT instead
  --in-place   rewrite each FILE that changes, keeping the original as FILE.prehip
  --header     write a header of #define lines, with which FILE builds for either vendor

`dew examine` finds what renaming cannot mend.]],
   options = { ["-o"] = "once", ["--in-place"] = "flag", ["--header"] = "flag" },
   run = function(paths, options)
      local in_place, out = options["--in-place"], options["-o"]
      if not paths[1] then shell.misuse("a file is needed") end
      if paths[2] and not in_place then shell.misuse("only --in-place takes several files") end
      if in_place and (out or options["--header"]) then shell.misuse("--in-place takes neither -o nor --header") end
      if out and same_file(out, paths[1]) then shell.misuse("%s is the input; --in-place keeps a backup", out) end
      local sources = {}
      for i, path in ipairs(paths) do
         if in_place and path == "-" then shell.misuse("standard input cannot be rewritten") end
         sources[i] = shell.check(shell.read_source(path))
      end
      for i, path in ipairs(paths) do
         local text, unknown = dew.hipify(sources[i], { header = options["--header"] })
         if in_place then
            if text ~= sources[i] then rewrite(path, sources[i], text) end
         elseif out and out ~= "-" then
            replace(out, text)
         elseif not (io.stdout:write(text) and io.stdout:flush()) then
            error("cannot write the output", 0)
         end
         for _, item in ipairs(unknown) do io.stderr:write(path, ":", item.line, ": unknown: ", item.name, "\n") end
      end
   end,
}
