-- Inputs at the edge of what dew takes, which bench/limits.lua times and spec/limits_spec.lua checks.
local dew = require "dew"

local extremes = {}

---The pattern `count` times, with # for the number of each and @ for the number before.
---@param count integer
---@param pattern string
local function each(count, pattern)
   local parts = {}
   for i = 1, count do parts[i] = pattern:gsub("[#@]", { ["#"] = i, ["@"] = i - 1 }) end
   return table.concat(parts)
end

---A ray marcher's distance to `count` turned boxes and rings that melt together.
---@param count integer
function extremes.scene(count)
   return "let p = vec3(x, 0.5, 2); let d = p.y + 1;" .. each(count // 2, [[
      let q = abs(rotate_y(p - vec3(#.5, 1, @), 0.#)) - vec3(0.4, 0.#, 0.3);
      let box = length(max(q, 0)) + min(max(q.x, q.y, q.z), 0);
      let r = rotate_x(p - vec3(@, 0.#, #.5), 1.#);
      let near = min(box, length(vec2(length(r.xz) - 0.6, r.y)) - 0.1);
      let h = saturate(0.5 + 2 * (near - d));
      let d = mix(near, d, h) - 0.25 * h * (1 - h);]]) .. "d"
end

---Texts in `x` of about `n` parts, in the shapes that tempt a pass to go over them again for each part.
---@type table<string, fun(n: integer): string>
extremes.shapes = {
   sum = function(n) return "x" .. each(n, " + sin(x * #)") end,
   lets = function(n) return each(n, "let x = x * x + #; ") .. "x" end,
   branches = function(n) return each(n, "if x < # then x * # else ") .. "0" end,
   ["values kept alive"] = function(n)
      return each(n, "let a# = x + #; ") .. "(x" .. each(n, " + a#") .. ") * (x" .. each(n, " * a#") .. ")"
   end,
   ["one name for many values"] = function(n) return "x" .. each(n, " + (let t = x * #; t * t)") end,
   ["many names for one array"] = function(n)
      return "let a0 = x; " .. each(n, "let a# = a@; ") .. "x" .. (" + a%d[1]"):format(n):rep(n)
   end,
   ["loops in a loop"] = function(n)
      return "for j = 1, 2 with t = 0 do t" .. each(n // 4, " + (for i = 1, 2 with s = 0 do s * # + t + x)")
   end,
   ["loops whose types settle late"] = function(n)
      return "x" .. each(n // 4, " + (for i = 1, 2 with z = 0 while abs2(z) < 4 do z * z + complex(x, #)).re")
   end,
}

---@class Refusal
---@field limit string part of the message
---@field what string
---@field prepare fun(): function gives the call that is refused

---@type Refusal[]
extremes.refusals = {}

local function refuse(limit, what, prepare)
   table.insert(extremes.refusals, { limit = limit, what = what, prepare = prepare })
end

---@param make fun(): string
local function refuse_text(limit, what, make)
   refuse(limit, what, function()
      local text = make()
      return function() return dew.map(text, { x = dew.zeros(1) }) end
   end)
end

local OPERATIONS, STEPS = "1000000 operations", "8000000 steps"

refuse_text("256 levels", "a million parentheses", function() return ("("):rep(1e6) end)
refuse_text("16777216", "64 MiB of text", function() return ("x"):rep(64 << 20) end)
refuse_text("255 characters", "a name of 16 MiB", function() return ("x"):rep(16 << 20) end)
refuse_text(OPERATIONS, "a sum of 16 MiB", function() return ("x+"):rep((8 << 20) - 1) .. "x" end)
refuse_text(OPERATIONS, "20,000 inverses of a mat4", function()
   return "let m = mat4(x" .. each(15, ", x + #") .. "); " .. ("let m = inverse(m); "):rep(20000) .. "det(m)"
end)
refuse(OPERATIONS, "a function that doubles 60 times", function()
   dew.define("twice", { "a" }, "sin(a)")
   return function()
      for _ = 1, 60 do dew.define("twice", { "a" }, "twice(twice(a))") end
   end
end)
refuse(OPERATIONS, "an Expr of two million operations", function()
   local x = dew.var("x")
   local sum = x
   for _ = 1, 2e6 do sum = sum + x end
   return function() return sum:eval { x = 1 } end
end)
refuse_text(STEPS, "the hundredth derivative", function()
   return ("diff("):rep(100) .. "sin(x) * exp(x)" .. (", x)"):rep(100)
end)
refuse_text(STEPS, "20,000 derivatives", function() return "x" .. each(20000, " + diff(sin(x * #), x)") end)
refuse_text(STEPS, "100,000 calls of a large constant", function()
   dew.define("large", {}, "1" .. ("+1"):rep(1e5))
   return "x" .. ("+large()"):rep(1e5)
end)
refuse_text(STEPS, "100,000 calls of a wide max", function()
   dew.define("wide", { "a" }, "max(a" .. (",a"):rep(1e5) .. ")")
   return "x" .. ("+wide(x)"):rep(1e5)
end)
refuse(STEPS, "printing loops that double 15 times", function()
   local function nest(depth, start)
      if depth == 0 then return dew.parse("s" .. ("+s"):rep(1000)):subs { s = start } end
      local inner
      local function shared(_, s)
         inner = inner or nest(depth - 1, s)
         return inner
      end
      return dew.loop(1, 2, { start }, shared, shared)
   end
   local loops = nest(15, dew.var("x"))
   return function() return tostring(loops) end
end)
refuse_text("16 levels", "250 loops inside each other", function()
   return "let s = x; " .. ("for i = 1, 2 with s = s do "):rep(250) .. "s"
end)
refuse_text("128", "a tuple of 500,000", function() return "(x" .. (",x"):rep(5e5) .. ")" end)
refuse("256", "100,000 input arrays", function()
   local text, arrays, one = "0" .. each(1e5, "+a#"), {}, dew.zeros(1)
   for i = 1, 1e5 do arrays["a" .. i] = one end
   return function() return dew.map(text, arrays) end
end)
refuse("8", "a list that holds itself", function()
   local list = {}
   list[1] = list
   return function() return dew.array(list) end
end)
refuse("70368744177664", "an array of 2^62 elements", function()
   return function() return dew.zeros { 1 << 31, 1 << 31 } end
end)

return extremes
