-- dew run: a map or a reduction over arrays in files.
---@type dew, dew.Shell
local dew, shell = ...

---A value, such as 1.5 or vec2(1, 2).x, may end as a file's name does.
---@param text string
---@return boolean
local function names_file(text)
   return text:find("%.%a%w*$") ~= nil and not (dew.check(text) and #dew.parse(text):vars() == 0)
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
---@return dew.Expr expr  with the values put in
---@return table<string, dew.Array> arrays
local function bind(expr, words)
   local values, arrays = {}, {}
   for _, assignment in ipairs(shell.assignments(words, 2)) do
      if names_file(assignment.text) then
         arrays[assignment.name] = shell.check(dew.load(assignment.text, assignment.type))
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
   local seen = {}
   for _, path in ipairs(paths) do
      if seen[path] then shell.misuse("'%s' is given for two results", path) end
      seen[path] = true
   end
end

---@type dew.Subcommand
return {
   usage = "EXPR [name=FILE | name=value ...] -o OUT [OPTION...]",
   summary = "compute an expression over arrays in .npy and .png files",
   details = [[
Maps the expression over the arrays, and saves the result. A FILE is a .npy or a .png, and
name:type=FILE loads it as that type, such as vec3. A value is as for 'dew eval'.

  -o OUT           the .npy or .png to write; once for each result
  --reduce OP      print the results' sum, mean, max and so on instead; may be repeated
  --shape N,N...   the shape of the results, needed when no file gives one
  --device NAME    where to run; see 'dew devices'

example: dew run 'a * x + y' a=2 x=x.npy y=y.npy -o out.npy]],
   options = { ["-o"] = "many", ["--reduce"] = "many", ["--shape"] = "once", ["--device"] = "once" },
   run = function(words, options)
      local expr, paths, ops = shell.expression(words[1]), options["-o"], options["--reduce"]
      if ops and paths then shell.misuse("--reduce prints its results, and takes no -o") end
      if not ops then check_outputs(paths or {}, select("#", expr:unpack())) end
      local settings = { shape = options["--shape"] and read_shape(options["--shape"]) }
      if options["--device"] then dew.use(options["--device"]) end
      local bound, arrays = bind(expr, words)
      if not settings.shape and not next(arrays) then shell.misuse("with no input file, --shape is needed") end
      if ops then return shell.say_values(dew.reduce(ops, bound, arrays, settings)) end
      for i, result in ipairs { dew.map(bound, arrays, settings) } do shell.check(dew.save(paths[i], result)) end
   end,
}
