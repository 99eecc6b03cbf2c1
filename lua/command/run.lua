-- dew run: a map or a reduction over arrays in files.
---@type dew, dew.Shell
local dew, shell = ...

---Splits a word such as "data.csv:price". Only a file of several arrays has parts.
---@param text string
---@return string path
---@return string? part
---@return "table"|"archive"|nil kind
local function split_path(text)
   for _, ending in ipairs { "csv", "tsv", "npz" } do
      local last = select(2, (text:lower() .. ":"):find("." .. ending .. ":", 1, true))
      if last then
         return text:sub(1, last - 1), text:match("^:(.+)", last), ending == "npz" and "archive" or "table"
      end
   end
   return text
end

---A value, such as 1.5 or vec2(1, 2).x, may end as a file's name does.
---@param text string
---@return boolean
local function names_file(text)
   return split_path(text):find("%.%a%w*$") ~= nil and not (dew.check(text) and #dew.parse(text):vars() == 0)
end

---@param options table<string, any>
---@return dew.LoadOptions
local function read_dialect(options)
   local header, skip = options["--header"], options["--skip"]
   if header and header ~= "true" and header ~= "false" then shell.misuse("--header is true or false") end
   local function positions(text)
      local list = {}
      for item in text:gmatch("[^{},%s]+") do table.insert(list, tonumber(item) or item) end
      return list
   end
   return {
      separator = options["--separator"] and options["--separator"]:gsub("^\\t$", "\t"),
      decimal = options["--decimal"],
      header = header and header == "true",
      skip = skip and (tonumber(skip) or positions(skip)),
      text = options["--text"] and positions(options["--text"]),
   }
end

---With no part named, the variable's own name serves; or else a file's only part, or all of a table with no header.
---@param parts table
---@param names string[]?
---@param variable string
---@param part string?
---@return dew.Array|string[]|nil
local function choose_part(parts, names, variable, part)
   if part then return parts[part] or parts[tonumber(part)] end
   if names then return parts[variable] or #names == 1 and (parts[1] or parts[names[1]]) or nil end
   for _, column in ipairs(parts) do
      if type(column) == "table" then return column end
   end
   return #parts == 1 and parts[1] or dew.stack(parts, 2)
end

---@param assignment {name: string, type: string?, text: string}
---@param dialect dew.LoadOptions
---@return dew.Array
local function load_input(assignment, dialect)
   local path, part, kind = split_path(assignment.text)
   local options = kind == "table" and dialect or { names = part and { part } }
   options.type = assignment.type
   local loaded, facts = dew.load(path, options)
   shell.check(loaded, facts --[[@as string]])
   if not kind then return loaded --[[@as dew.Array]] end
   ---@cast facts dew.FileFacts
   local chosen = choose_part(loaded --[[@as table]], facts.names, assignment.name, part)
   if not chosen then
      local known = facts.names and table.concat(facts.names, ", ") or ("1 to %d"):format(#loaded)
      error(("'%s' has no '%s': write %s=%s:NAME, with one of %s")
         :format(path, part or assignment.name, assignment.name, path, known), 0)
   end
   if type(chosen) == "table" then
      error(("'%s' has text where '%s' needs numbers"):format(path, assignment.name), 0)
   end
   return chosen
end

---@param text string  such as "480,640"
---@return number[]
local function read_shape(text)
   local shape = {}
   for length in (text .. ","):gmatch("(.-),") do
      table.insert(shape, tonumber(length) or shell.misuse("'%s' is not a shape such as 480,640", text))
   end
   return shape
end

---@param expr dew.Expr
---@param words string[]
---@param dialect dew.LoadOptions
---@return dew.Expr expr  with the values put in
---@return table<string, dew.Array> arrays
local function bind(expr, words, dialect)
   local values, arrays = {}, {}
   for _, assignment in ipairs(shell.assignments(words, 2)) do
      if names_file(assignment.text) then
         arrays[assignment.name] = load_input(assignment, dialect)
      else
         values[assignment.name] = shell.constant(assignment)
      end
   end
   return expr:subs(values), arrays
end

---@param paths string[]
---@param count integer  of the results
local function check_outputs(paths, count)
   if #paths ~= count then
      shell.misuse("-o OUT is needed once for each result: the expression has %d, and %d were named", count, #paths)
   end
   local seen, is_whole = {}, {}
   for _, word in ipairs(paths) do
      local path, part = split_path(word)
      if seen[word] or is_whole[path] == (part ~= nil) then shell.misuse("'%s' is given for two results", path) end
      seen[word], is_whole[path] = true, not part
   end
end

---Results that name parts of one file are saved together.
---@param paths string[]
---@param results dew.Array[]
---@param quality number?
local function save_results(paths, results, quality)
   local files, by_path = {}, {}
   for i, word in ipairs(paths) do
      local path, part, kind = split_path(word)
      part = part or kind == "archive" and "arr_0" or nil
      local file = by_path[path]
      if not file then
         local is_jpeg = path:lower():find("%.jpe?g$")
         local options = { quality = is_jpeg and quality, names = kind == "table" and part and {} or nil }
         file = { path = path, saved = part and {} or results[i], options = options }
         by_path[path] = file
         table.insert(files, file)
      end
      if part then file.saved[part] = results[i] end
      if file.options.names then table.insert(file.options.names, part) end
   end
   for _, file in ipairs(files) do shell.check(dew.save(file.path, file.saved, file.options)) end
end

---@type dew.Subcommand
return {
   usage = "EXPR [name=FILE | name=value ...] -o OUT [OPTION...]",
   summary = "compute an expression over arrays, tables and pictures in files",
   details = [[
Maps the expression over the arrays, and saves the result. A FILE is a .npy, .npz, .csv, .tsv,
.png or .jpg, and name:type=FILE loads it as that type, such as vec3. A value is as for 'dew eval'.
Of a table or a .npz, name=FILE takes the column or array of that name, and name=FILE:PART another.

  -o OUT           the file to write, or OUT:PART for a column or array of it; once for each result
  --reduce OP      print the results' sum, mean, max and so on instead; may be repeated
  --shape N,N...   the shape of the results, needed when no file gives one
  --device NAME    where to run; see 'dew devices'
  --quality N      of a .jpg that is written, from 1 to 100
  --separator C, --decimal C, --header true|false, --skip N|{N,N...}, --text {N,N...}
                   how to read the tables, where a message asks for one of these

examples: dew run 'a * x + y' a=2 x=x.npy y=y.npy -o out.npy
          dew run 'price * n' price=sales.csv n=sales.csv:count -o totals.csv:total]],
   options = {
      ["-o"] = "many", ["--reduce"] = "many", ["--shape"] = "once", ["--device"] = "once", ["--quality"] = "once",
      ["--separator"] = "once", ["--decimal"] = "once", ["--header"] = "once", ["--skip"] = "once", ["--text"] = "once",
   },
   run = function(words, options)
      local expr, paths, ops = shell.expression(words[1]), options["-o"], options["--reduce"]
      if ops and paths then shell.misuse("--reduce prints its results, and takes no -o") end
      if not ops then check_outputs(paths or {}, select("#", expr:unpack())) end
      local settings = { shape = options["--shape"] and read_shape(options["--shape"]) }
      local quality = options["--quality"] and (tonumber(options["--quality"]) or shell.misuse("--quality is a number"))
      if options["--device"] then dew.use(options["--device"]) end
      local bound, arrays = bind(expr, words, read_dialect(options))
      if not settings.shape and not next(arrays) then shell.misuse("with no input file, --shape is needed") end
      if ops then return shell.say_values(dew.reduce(ops, bound, arrays, settings)) end
      save_results(paths, { dew.map(bound, arrays, settings) }, quality)
   end,
}
