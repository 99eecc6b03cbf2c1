-- Seeded random programs that are well typed, with arrays to run them on.
local dew = require "dew"

local programs = {}

local function words(text)
   local list = {}
   for word in text:gmatch("%S+") do list[#list + 1] = word end
   return list
end

local types = words [[f32 f32 f32 f64 f64 i32 i32 i64 u32 u8 bool vec2 vec3 vec4 vec2<f64> vec3<f64> vec4<f64> vec3<i32>
   vec2<i64> vec2<u32> vec2<u8> vec3<u8> vec4<u8> complex complex<f64> quat mat2 mat3 mat4 mat3<f64> i8 i16 u16 f16
   vec2<i16> vec3<f16>]]
local literals = words "0 1 2 3 7 31 100 0.5 2.5 1e-3 true"

-- Each # is an operand.
local forms = words [[#+# #-# #*# #*#+# #-#*# #*#-# #/# #//# #%# #^# -# ~# #&# #|# #<<# #>># #<# #<=# #># #>=# #==# #!=#
   both(#,#) either(#,#) select(#,#,#) select(#<#,#,#) (#).x (#).yx (#).im vec2(#,#) vec3(#,#,#) vec4(#,#)
   complex(#,#)]]
for arity, names in ipairs {
   [[f32 f64 f16 i32 i64 u32 u8 i8 i16 u16 bool abs floor ceil trunc round sqrt rsqrt sign sgn fract saturate sin cos
     exp log tanh tan atan erf log2 isnan isinf length normalize conj det inverse transpose]],
   "min max mod xor copysign step dot cross atan2 hypot rotate",
   "clamp lerp fma smoothstep",
} do
   for _, name in ipairs(words(names)) do forms[#forms + 1] = name .. "(" .. ("#"):rep(arity, ",") .. ")" end
end

-- Their results depend on a math library, or on the sign of a NaN.
local inexact = words "%^ sin cos exp log tan erf hypot rsqrt normal ^sign copysign"

local function is_exact(text)
   for _, pattern in ipairs(inexact) do
      if text:find(pattern) then return false end
   end
   return true
end

local function any(list) return list[math.random(#list)] end

local edges = { 0, -0.0, 1, -1, 0.5, -2.5, 255, 256, 2 ^ 31, -2 ^ 31, 2 ^ 32, 2 ^ 63, 1e-40, 1e30,
   1 / 0, -1 / 0, 0 / 0 }
local whole_edges = { 0, -1, 1, 32, 64, 0x7fffffff, 0x80000000, math.mininteger, math.maxinteger }
local formats = { f32 = "f", f64 = "d", i32 = "I4", u32 = "I4", u8 = "I1", bool = "I1", i64 = "i8", i8 = "I1",
   i16 = "I2", u16 = "I2" }

-- An edge value comes once in `rarity`.
local function component(name, rarity)
   local edge, format = math.random(rarity) == 1, formats[name]
   if name:find("^f") then return format:pack(edge and any(edges) or math.random() * 8 - 3) end
   local whole = edge and any(whole_edges) or math.random(0) >> math.random(0, 63)
   if math.random(2) == 1 then whole = math.random(-9, 40) end
   if name ~= "i64" then whole = whole & (name == "bool" and 1 or (1 << 8 * format:packsize()) - 1) end
   return format:pack(whole)
end

local function component_name(type)
   return type:match("<(.*)>") or (formats[type] or type == "f16") and type or "f32"
end

local function array(type, count, rarity)
   local name, parts = component_name(type), {}
   if name == "f16" then return array((type:gsub("f16", "f32")), count, rarity):astype(type) end
   for i = 1, #dew.zeros(count, type):bytes() // formats[name]:packsize() do parts[i] = component(name, rarity) end
   return dew.frombytes(table.concat(parts), type)
end

-- Each @ is an index: one that is the same for all elements, rises with them, or is anything.
local reads = words "@ index() index(1) index(2) size(2) len(grid) random(7,@) normal2(#,@) grid[@] grid[@,@] grid[@,@]"
local indices = words [[1 index() index()-40 index(1) index(1)+1 index(2) index(2)-1 index(2)+3 i32(#)
   index(2)%size(2)+1]]
local bounds = { "1, 4", "2, 1", "0, min(i32(#), 5)", "index(2), index(2) + 2", "index(1), 3", "i32(#) % 3, 3" }

local function fill(form, scope)
   form = form:gsub("@", function()
      return scope.counter and math.random(2) == 1 and any { "", "index(2)+" } .. scope.counter or any(indices)
   end)
   local names = scope.names
   return (form:gsub("#", function()
      return math.random(8) == 1 and any(literals) or names[math.max(math.random(#names), math.random(#names))]
   end))
end

-- A `let` that moves each float of a value by a few units in its last place, as the variables nudge1 to nudge4 say.
local function nudge(name, type)
   local scalar, size = component_name(type), type:match("^vec(%d)")
   if scalar ~= "f32" and scalar ~= "f64" then return "" end
   local factors = {}
   for i = 1, size or 1 do
      local turn = (name:match("%d+") + i) % 4 + 1
      factors[i] = ("1 + %s(nudge%d) * 2^%d"):format(scalar, turn, scalar == "f32" and -21 or -50)
   end
   return ("let %s = %s * %s(%s); "):format(name, name, size and "vec" .. size or "", table.concat(factors, ", "))
end

local add_lets

-- While a loop's body is made, its counter and states stand in as lets.
local function loop(scope)
   local inner = setmetatable({ names = { table.unpack(scope.names) }, depth = scope.depth + 1 }, { __index = scope })
   local states, inits, nexts = {}, {}, {}
   inner.counter, inner.lets = "i" .. inner.depth, ""
   inner.before = ("%s%slet %s = index(); "):format(scope.before, scope.lets, inner.counter)
   for i = 1, math.random(3) do
      states[i] = ("s%d_%d"):format(inner.depth, i)
      inits[i] = states[i] .. " = " .. any(scope.names)
      inner.before = ("%slet %s; "):format(inner.before, inits[i])
      table.insert(inner.names, states[i])
   end
   local condition = math.random(2) == 1 and fill(any { " while # < #", " while @ < 3" }, inner) or ""
   add_lets(inner, math.random(5))
   local function type_of(text) return dew.check(inner.before .. inner.lets .. text, scope.typed) end
   for i, state in ipairs(states) do
      repeat
         nexts[i] = fill(any { "#", state .. " + #" }, inner)
      until type_of(nexts[i]) == type_of(state)
   end
   return ("(let (%s) = for %s = %s with %s%s do %s(%s); %s)"):format(table.concat(states, ", "), inner.counter,
      fill(any(bounds), scope), table.concat(inits, ", "), condition, inner.lets, table.concat(nexts, ", "),
      any(states)):gsub("let %(([%w_]+)%) =", "let %1 =")
end

function add_lets(scope, count)
   local names = scope.names
   local wanted = #names + count
   while #names < wanted do
      local kind = scope.gridded and math.random(10) or 0
      local text = kind == 1 and scope.depth < 2 and loop(scope) or fill(any(kind > 7 and reads or forms), scope)
      local suits = (kind > 7 or text:find("[vts]%d")) and (not scope.exact or is_exact(text))
      local type = suits and dew.check(scope.before .. scope.lets .. text, scope.typed)
      if type then
         names[#names + 1] = "t" .. #names
         scope.lets = ("%slet %s = %s; "):format(scope.lets, names[#names], text)
         if scope.nudged then scope.lets = scope.lets .. nudge(names[#names], type) end
      end
   end
end

-- Gives the text of a program, its variables, and their types. Most are arrays of the shape, which has two axes. Half
-- the programs have loops, positions, an array `grid` that they index, and arrays to broadcast. An `exact` one keeps to
-- operations whose every bit is specified. A `nudged` one is the same program, with every value nudged.
function programs.make(seed, shape, exact, nudged)
   math.randomseed(seed)
   local scope = { names = {}, typed = {}, before = "", lets = "", depth = 0, gridded = math.random(2) == 1 }
   scope.exact, scope.nudged = exact, nudged
   for i = 1, nudged and 4 or 0 do scope.typed["nudge" .. i] = "f32" end
   local names, vars, rarity = scope.names, {}, any { 4, 500, 1 << 40 }
   local function variable(name, own_shape)
      scope.typed[name] = any(types)
      vars[name] = array(scope.typed[name], own_shape[1] * own_shape[2], rarity):reshape(own_shape)
   end
   variable("grid", any { shape, { 3, 70 }, { 1, 1 } })
   for i = 1, math.random(2, 5) do
      names[i] = "v" .. i
      variable(names[i], scope.gridded and any { shape, shape, { 1, shape[2] }, { shape[1], 1 } } or shape)
      if nudged then scope.lets = scope.lets .. nudge(names[i], scope.typed[names[i]]) end
      if i > 1 and math.random(5) == 1 then vars[names[i]] = vars[names[i]][1] end
   end
   add_lets(scope, any { 1, 3, 8, 20, 40 })
   local results = { names[#names] }
   for i = 2, math.random(4) do results[i] = any(names) end
   return ("%s(%s)"):format(scope.lets, table.concat(results, ", ")), vars, scope.typed
end

-- Lua cannot unpack an f16.
function programs.widened(result)
   return result.type:find("f16") and result:astype((result.type:gsub("f16", "f32"))) or result
end

-- An array's bytes with all NaNs made alike, since their signs and payloads are unspecified.
function programs.bytes(result)
   result = programs.widened(result)
   local name, bytes = component_name(result.type), result:bytes()
   if not name:find("^f") then return bytes end
   local format = formats[name]
   return (bytes:gsub(("."):rep(format:packsize()), function(packed)
      local value = format:unpack(packed)
      return value ~= value and format:pack(0 / 0) or nil
   end))
end

return programs
