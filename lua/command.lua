-- The `dew` command: reads its words, runs a subcommand, and gives the exit status. Each other file of command/ is the
-- subcommand of its name: it is given `dew` and a dew.Shell, and returns a dew.Subcommand.

---@class dew.Subcommand
---@field usage string  what follows its name
---@field summary string
---@field details string
---@field options? table<string, "flag"|"once"|"many">  by spelling, such as "--fn". The last two kinds take a value
---@field run fun(words: string[], options: table<string, any>)  raises to fail

---@type dew, string[], table<string, function>, string[], string, fun(name: string): any
local dew, arguments, chunks, targets, caller, port_require = ...

local FAILED, MISUSED, INTERRUPTED = 1, 2, 130

---What subcommands share.
---@class dew.Shell
local shell = { targets = targets, port_require = port_require }

---Stops because the command line is wrong.
---@param format string
---@param ... any
function shell.misuse(format, ...) error({ misuse = format:format(...) }) end

---Passes on a function's results, unless they are nil and a message.
---@generic T
---@param result T?
---@param message? string
---@return T
function shell.check(result, message) return result or error(message, 0) end

---Writes a line to standard output.
---@param text string
function shell.say(text)
   local written, reason = io.stdout:write(text, text:sub(-1) == "\n" and "" or "\n")
   if written then written, reason = io.stdout:flush() end
   if not written then error("cannot write the output: " .. reason, 0) end
end

---As tostring, but a float has just the digits that it needs to be read back.
---@param value any
---@return string
local function text_of(value)
   if value ~= value then return "nan" end
   for digits = 15, math.type(value) == "float" and 17 or 0 do
      local text = ("%." .. digits .. "g"):format(value)
      if tonumber(text) == value then return text:find("^%-?%d+$") and text .. ".0" or text end
   end
   return tostring(value)
end

---Writes values on a line, between tabs.
---@param ... any
function shell.say_values(...)
   local values = table.pack(...)
   for i = 1, values.n do values[i] = text_of(values[i]) end
   shell.say(table.concat(values, "\t"))
end

---The bytes of a source file, or for "-" of standard input.
---@param path string
---@return string? source
---@return string? reason
function shell.read_source(path)
   local opened, failure = io.stdin, nil ---@type file*?, string?
   if path ~= "-" then opened, failure = io.open(path, "rb") end
   if not opened then return nil, failure end
   local _ <close> = path ~= "-" and opened or nil
   local source, reason = opened:read("a")
   if source and source:find("\0", 1, true) then
      reason = "it has zero bytes (save UTF-16 as UTF-8)"
   elseif source and source:find("\r", 1, true) and not source:find("\n", 1, true) then
      reason = "its lines end in CR alone (save it with LF or CRLF)"
   end
   if reason then return nil, ("%s: %s"):format(path, reason) end
   return source
end

---@param word string
---@return string word  as one word of a shell's command, which is no option
function shell.quote_path(word) return "'" .. (word:find("^/") and "" or "./") .. word:gsub("'", "'\\''") .. "'" end

---@param path string
---@return boolean
function shell.is_folder(path)
   local folder <close> = path ~= "-" and io.open(path .. "/.") or nil
   return folder ~= nil
end

shell.source_endings = "cu cuh hip c cc cpp cxx h hh hpp hxx inl inc ipp tpp txx"

---@param path string
---@return "source"|"build"|nil
function shell.kind_of_file(path)
   local name = path:match("[^/]*$"):lower()
   local ending = name:match("%.(%a+)$") or ""
   if (" " .. shell.source_endings .. " "):find(" " .. ending .. " ", 1, true) then return "source" end
   local is_makefile = name:find("^g?n?u?makefile") and not name:find("%.prehip")
   return (is_makefile or name == "cmakelists.txt" or ending == "mk" or ending == "cmake") and "build" or nil
end

---The files under a folder in order, but for its hidden parts.
---@param folder string
---@param test string  for `find`
---@return string[] files  each of which starts with the folder as it was given
---@return boolean whole  false if some of it could not be read
function shell.list_files(folder, test)
   local command = "find -H %s -mindepth 1 -name '.*' -prune -o %s -printf '%%P\\0'"
   local listing, files = shell.check(io.popen(command:format(shell.quote_path(folder), test))), {}
   for file in listing:read("a"):gmatch("[^\0]+") do table.insert(files, folder:gsub("/$", "") .. "/" .. file) end
   table.sort(files)
   return files, listing:close() == true
end

---The text of a file, or for "-" of standard input.
---@param path string
---@return string
function shell.read(path)
   local file <close> = path ~= "-" and shell.check(io.open(path, "rb")) or nil
   local text, reason = (file or io.stdin):read("a")
   return (shell.check(text, ("%s: %s"):format(path, reason)):gsub("^\u{FEFF}", ""))
end

---@param word string?  the text itself, "@FILE" or "-"
---@return dew.Expr
function shell.expression(word)
   if not word then shell.misuse("an expression is needed") end
   ---@cast word string
   local path = word == "-" and word or word:match("^@(.+)")
   return dew.parse(path and shell.read(path) or word)
end

---Splits words such as "x=1", from `first` on. A name may have a type after a colon.
---@param words string[]
---@param first integer
---@return {name: string, type: string?, text: string}[]
function shell.assignments(words, first)
   local assignments, seen = {}, {}
   for i = first, #words do
      local name, typed, text = words[i]:match("^([%a_][%w_]*)([^=]*)=(.+)$")
      if not name or not (typed == "" or typed:find("^:.")) then shell.misuse("'%s' is not name=value", words[i]) end
      if seen[name] then shell.misuse("'%s' is given twice", name) end
      seen[name] = true
      table.insert(assignments, { name = name, type = typed:match(":(.+)"), text = text })
   end
   return assignments
end

---The value of an assignment, as an expression with no variables.
---@param assignment {name: string, type: string?, text: string}
---@return dew.Expr
function shell.constant(assignment)
   local name, text = assignment.name, assignment.text
   if assignment.type then
      shell.misuse("'%s' cannot have a type here: write a cast or a constructor, as in %s='f64(1)'", name, name)
   end
   local valid, reason = dew.check(text)
   shell.check(valid, ("the value of '%s': %s"):format(name, reason))
   local value = dew.parse(text)
   local variable = value:vars()[1]
   if variable then
      local hint = dew.check(variable .. "()") and (" (write '%s()')"):format(variable) or ""
      error(("the value of '%s' must be a constant, but has the variable '%s'%s"):format(name, variable, hint), 0)
   end
   return value
end

---@param name string
---@return dew.Subcommand
local function subcommand(name)
   if not chunks[name] then shell.misuse("unknown %s '%s'", name:find("^%-") and "option" or "command", name) end
   return chunks[name](dew, shell)
end

---@return string
local function overview()
   local lines = {}
   for name in pairs(chunks) do table.insert(lines, ("  %-9s %s"):format(name, subcommand(name).summary)) end
   table.sort(lines)
   return ([[
usage: dew COMMAND [ARG...]
       dew --help | --version

%s

EXPR is an expression, or @FILE or - to read one from a file or standard input.
'dew COMMAND --help' says more.]]):format(table.concat(lines, "\n"))
end

-- An expression may start with a minus, so only a known spelling, or two dashes and a word, make an option.
---@param kinds table<string, string>
---@return string[] words
---@return table<string, any> options
local function read_arguments(kinds)
   local words, options, at = {}, {}, 2
   while arguments[at] and arguments[at] ~= "--" do
      local word = arguments[at]
      local spelling, value = word:match("^(%-%-[%a-]+)=(.*)$")
      spelling = spelling or word
      local kind = kinds[spelling]
      if word == "--help" or word == "-h" then return words, { ["--help"] = true } end
      if not kind then
         if spelling:find("^%-%-%a[%w-]*$") then shell.misuse("unknown option '%s'", spelling) end
         table.insert(words, word)
      elseif kind == "flag" then
         if value then shell.misuse("%s takes no value", spelling) end
         options[spelling] = true
      else
         if not value then at, value = at + 1, arguments[at + 1] end
         if not value then shell.misuse("%s needs a value", spelling) end
         if kind == "once" and options[spelling] then shell.misuse("%s is given twice", spelling) end
         options[spelling] = kind == "once" and value or options[spelling] or {}
         if kind == "many" then table.insert(options[spelling], value) end
      end
      at = at + 1
   end
   return table.move(arguments, at + 1, #arguments, #words + 1, words), options
end

local function main()
   local name = arguments[1]
   if not name then shell.misuse("a command is needed\n%s", overview()) end
   if name == "--version" then return shell.say("dew " .. dew.version) end
   if name == "--help" or name == "-h" or name == "help" then return shell.say(overview()) end
   local command = subcommand(name)
   local words, options = read_arguments(command.options or {})
   if not options["--help"] then return command.run(words, options) end
   local usage = ("usage: dew %s %s"):format(name, command.usage):gsub(" $", "")
   shell.say(usage .. "\n\n" .. command.details)
end

local succeeded, failure = pcall(main)
if succeeded then return 0 end
if type(failure) == "table" then
   local advice = ("\nTry 'dew %s--help'."):format(chunks[arguments[1]] and arguments[1] .. " " or "")
   io.stderr:write("dew: ", failure.misuse, arguments[1] and advice or "", "\n")
   return MISUSED
end
local message = tostring(failure)
if message:find("interrupted!$") then return INTERRUPTED end
-- dew's errors point at the line that called it, which says nothing to the command's user.
io.stderr:write("dew: ", message:sub(1, #caller) == caller and message:sub(#caller + 1) or message, "\n")
return FAILED
