-- dew emit: an expression as source code. It knows no target by name, so each one that dew has serves.
---@type dew, dew.Shell
local dew, shell = ...
local targets = table.concat(shell.targets, " ")

---The declared parameters in order, and then the other variables.
---@param expr dew.Expr
---@param declarations string[]
---@param for_kernel boolean
---@return string[] params
---@return dew.Types types
local function parameters(expr, declarations, for_kernel)
   local params, types, used, unused, has_array = {}, {}, {}, nil, false
   for _, name in ipairs(expr:vars()) do used[name] = true end
   for _, word in ipairs(declarations) do
      local name, type_name = word:match("^([%a_][%w_]*):(.+)$")
      if not name then name, type_name = word:match("^[%a_][%w_]*$"), "f32" end
      if not name then shell.misuse("'%s' is not name:type", word) end
      if types[name] then shell.misuse("'%s' is given twice", name) end
      table.insert(params, word)
      types[name] = type_name
      unused = unused or not used[name] and name
      has_array = has_array or type_name:find("%[%]$") ~= nil
   end
   for _, name in ipairs(expr:vars()) do
      if not types[name] then
         -- That is what a misspelt name looks like.
         if unused then error(("the expression has no variable '%s', and '%s' has no type"):format(unused, name), 0) end
         types[name] = "f32"
         table.insert(params, for_kernel and not has_array and name .. ": f32[]" or name)
      end
   end
   return params, types
end

---@type dew.Subcommand
return {
   usage = "TARGET EXPR [name:type ...] [--fn NAME | --kernel NAME] [OPTION...]",
   summary = "print an expression as source code",
   details = ([[
Prints the expression's code alone. TARGET is one of: %s.
A variable with no type is f32, and comes after those that are named.

  --fn NAME       print a whole function, with its helpers
  --kernel NAME   print a whole kernel, with its helpers. Write an array as x:f32[];
                  if none is written so, each variable that is not named is one
  --reduce OP     make the kernel a reduction; may be repeated
  --prefix TEXT   put this before the names of helpers

example: dew emit cuda 'max(dot(n, l), 0)' n:vec3 l:vec3 --fn shade]]):format(targets),
   options = { ["--fn"] = "once", ["--kernel"] = "once", ["--reduce"] = "many", ["--prefix"] = "once" },
   run = function(words, options)
      local target, fn, kernel = words[1], options["--fn"], options["--kernel"]
      if not words[2] then shell.misuse("a target (%s) and an expression are needed", targets) end
      if fn and kernel then shell.misuse("--fn and --kernel cannot both be given") end
      if options["--reduce"] and not kernel then shell.misuse("--reduce needs --kernel") end
      local expr = shell.expression(words[2])
      local params, types = parameters(expr, { table.unpack(words, 3) }, kernel ~= nil)
      local settings = { prefix = options["--prefix"], reduce = options["--reduce"] }
      if not fn and not kernel then return shell.say(dew.emit(target, expr, types, settings).code) end
      local source = (fn and dew.emit_fn or dew.emit_kernel)(target, fn or kernel, expr, params, settings)
      shell.say(source.helpers .. source.code)
   end,
}
