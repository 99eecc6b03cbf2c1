-- Seeded random programs of f64 that are smooth almost everywhere, with reads, samples and nested loops. Their
-- variables are `x` and the vectors `v`, of the call's two axes; `row`, of its last; the number `k`; and `grid`, of any
-- two axes.
local smooth = {}

local function words(text)
   local list = {}
   for word in text:gmatch("%S+") do list[#list + 1] = word end
   return list
end

local function any(list) return list[math.random(#list)] end

-- Each # is a scalar, each $ a vector, and each @ an index.
local scalars = words [[#+# #-# #*# #*#+# #/(2+#^2) sin(#) cos(#)*# tanh(#) exp(-#^2) sqrt(1+#^2) log(2+sin(#)) abs(#)
   max(#,#) min(#,#,#) clamp(#,-1,#) select(#<#,#,#*#) lerp(#,#,0.3) atan2(#,2+#^2) smoothstep(-1,2,#) dot($,$)
   length($) ($).y abs(complex(#,#)*complex(#,1)) det(mat3($,$,$)) noise($) #*f64(random(3,@))
   grid[@] grid[@,@] grid[@,@]*# x[@,@] x[index(1)+1,index(2)-1]*# x[index(1),index(2)+2] sample(grid,2*#,#+2)
   sample(row,#+2) sample(x,@,#)]]
local vectors = words [[$+$ $*# cross($,$) vec3(#,#,#) normalize($+3) sin($) ($).zxy v[@,@] sample(v,#,2*#)
   rotate_x($,#)]]
local indices = words "1 2 index() index(1) index(2)-1 index(2)+3 i32(2*#)"
local bounds = { "1, 3", "2, 1", "-1, 1", "1, 7", "index(2), 4", "1, index()", "0, len(row)" }
local scalar_nexts = { "%s + #", "%s - 0.5*#", "sin(%s) + 0.3*#", "if # < # then %s + # else %s",
   "max(%s, #)", "tanh(#)" }

local function fill(form, scope)
   form = form:gsub("@", function()
      return scope.counter and math.random(2) == 1 and any { "", "index(2)+" } .. scope.counter or any(indices)
   end)
   return (form:gsub("[#$]", function(mark)
      local names = mark == "#" and scope.scalars or scope.vectors
      return names[math.max(math.random(#names), math.random(#names))]
   end))
end

local write_lets

-- The body sees the states in half the loops, and in the others they only accumulate.
local function write_loop(scope)
   local depth = scope.depth + 1
   local inner = { depth = depth, counter = "i" .. depth }
   inner.scalars, inner.vectors = { table.unpack(scope.scalars) }, { table.unpack(scope.vectors) }
   local s, w, accumulates = "s" .. depth, "w" .. depth, math.random(2) == 1
   local head = ("for %s = %s with %s = %s, %s = %s"):format(inner.counter, any(bounds), s,
      fill(any { "0", "#" }, scope),
      w, fill(any { "vec3(0)", "$" }, scope))
   if math.random(3) == 1 then head = ("%s while abs(%s) < 2.5"):format(head, s) end
   if not accumulates then
      table.insert(inner.scalars, s)
      table.insert(inner.vectors, w)
   end
   local lets = write_lets(inner, math.random(3))
   local next = fill(any(accumulates and { table.unpack(scalar_nexts, 1, 2) } or scalar_nexts):gsub("%%s", s), inner)
   return ("(let (%s, %s) = %s do %s(%s, %s); sin(%s) + cos(%s.x))"):format(s, w, head, lets, next,
      fill(accumulates and w .. " + $" or "sin($) * 0.9", inner), s, w)
end

function write_lets(scope, count)
   local lets = {}
   for i = 1, count do
      local name, kind = ("t%d_%d"):format(scope.depth, i), math.random(8)
      local loops = kind == 1 and scope.depth < 2
      local text = loops and write_loop(scope) or fill(any(kind > 6 and vectors or scalars), scope)
      lets[i] = ("let %s = %s; "):format(name, text)
      table.insert(kind > 6 and scope.vectors or scope.scalars, name)
   end
   return table.concat(lets)
end

-- Gives the text of a scalar.
function smooth.program()
   local scope = { depth = 0, scalars = { "k", "row", "x" }, vectors = { "v" } }
   local lets = write_lets(scope, math.random(3, 8))
   local last = math.random(3) == 1 and write_loop(scope) or "0"
   return ("%sx + %s + %s + %s.z"):format(lets, last, table.concat(scope.scalars, " + ", 4):gsub("^$", "0"),
      scope.vectors[#scope.vectors])
end

return smooth
