-- dew eval: the value of an expression.
---@type dew, dew.Shell
local _, shell = ...

---@type dew.Subcommand
return {
   usage = "EXPR [name=value ...]",
   summary = "print the value of an expression",
   details = [[
Prints the results on one line, with tabs between them. A value is an expression with no
variables, such as 2.5, 'pi() / 4', 'vec3(0, 1, 0)' or 'f32(0.1)'.

example: dew eval 'length(v) * k' 'v=vec2(3, 4)' k=2]],
   run = function(words)
      local expr, values = shell.expression(words[1]), {}
      -- Put in as expressions, casts keep their types.
      for _, assignment in ipairs(shell.assignments(words, 2)) do
         values[assignment.name] = shell.constant(assignment)
      end
      shell.say_values(expr:subs(values):eval())
   end,
}
