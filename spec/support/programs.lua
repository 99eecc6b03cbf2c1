-- Seeded random programs that are well typed, with arrays to run them on.
local dew = require "dew"

local programs = {}

local function words(text)
   local list = {}
   for word in text:gmatch("%S+") do list[#list + 1] = word end
   return list
end

local types = words [[f32 f32 f32 f64 f64 i32 i32 i64 u32 u8 bool vec2 vec3 vec4 vec2<f64> vec3<f64> vec4<f64> vec3<i32>
   vec2<i64> vec2<u32> vec2<u8> vec3<u8> vec4<u8> complex complex<f64> quat mat2 mat3 mat4 mat3<f64>]]
local literals = words "0 1 2 3 7 31 100 0.5 2.5 1e-3 true"

-- Each # is an operand.
local forms = words [[#+# #-# #*# #*#+# #-#*# #*#-# #/# #//# #%# #^# -# ~# #&# #|# #<<# #>># #<# #<=# #># #>=# #==# #!=#
   both(#,#) either(#,#) select(#,#,#) select(#<#,#,#) (#).x (#).yx (#).im vec2(#,#) vec3(#,#,#) vec4(#,#) complex(#,#)]]
for arity, names in ipairs {
   [[f32 f64 i32 i64 u32 u8 bool abs floor ceil trunc round sqrt rsqrt sign sgn fract saturate sin cos exp log tanh tan
     atan erf log2 isnan isinf length normalize conj det inverse transpose]],
   "min max mod xor copysign step dot cross atan2 hypot rotate",
   "clamp lerp fma smoothstep",
} do
   for _, name in ipairs(words(names)) do forms[#forms + 1] = name .. "(" .. ("#"):rep(arity, ",") .. ")" end
end

local function any(list) return list[math.random(#list)] end

local edges = { 0, -0.0, 1, -1, 0.5, -2.5, 255, 256, 2 ^ 31, -2 ^ 31, 2 ^ 32, 2 ^ 63, 1e-40, 1e30, 1 / 0, -1 / 0, 0 / 0 }
local whole_edges = { 0, -1, 1, 32, 64, 0x7fffffff, 0x80000000, math.mininteger, math.maxinteger }
local formats = { f32 = "f", f64 = "d", i32 = "I4", u32 = "I4", u8 = "I1", bool = "I1", i64 = "i8" }

-- An edge value comes once in `rarity`.
local function component(name, rarity)
   local edge, format = math.random(rarity) == 1, formats[name]
   if name:find("^f") then return format:pack(edge and any(edges) or math.random() * 8 - 3) end
   local whole = edge and any(whole_edges) or math.random(0) >> math.random(0, 63)
   if math.random(2) == 1 then whole = math.random(-9, 40) end
   if name ~= "i64" then whole = whole & (name == "bool" and 1 or name == "u8" and 0xff or 0xffffffff) end
   return format:pack(whole)
end

local function component_name(type) return type:match("<(.*)>") or formats[type] and type or "f32" end

local function array(type, count, rarity)
   local name, parts = component_name(type), {}
   for i = 1, #dew.zeros(count, type):bytes() // formats[name]:packsize() do parts[i] = component(name, rarity) end
   return dew.frombytes(table.concat(parts), type)
end

-- Gives the text of a program, and its variables. Most are arrays of `count` elements.
function programs.make(seed, count)
   math.randomseed(seed)
   local names, typed, vars, lets = {}, {}, {}, ""
   local rarity = any { 4, 500, 1 << 40 }
   for i = 1, math.random(2, 5) do
      local name, type = "v" .. i, any(types)
      names[i], typed[name] = name, type
      vars[name] = i > 1 and math.random(5) == 1 and array(type, 1, rarity)[1] or array(type, count, rarity)
   end
   local wanted = #names + any { 1, 3, 8, 20, 40 }
   while #names < wanted do
      local text = any(forms):gsub("#", function()
         return math.random(8) == 1 and any(literals) or names[math.max(math.random(#names), math.random(#names))]
      end)
      if text:find("[vt]%d") and dew.check(lets .. text, typed) then
         names[#names + 1] = "t" .. #names
         lets = ("%slet %s = %s; "):format(lets, names[#names], text)
      end
   end
   local results = { names[#names] }
   for i = 2, math.random(4) do results[i] = any(names) end
   return ("%s(%s)"):format(lets, table.concat(results, ", ")), vars
end

-- An array's bytes with all NaNs made alike, since their signs and payloads are unspecified.
function programs.bytes(result)
   local name, bytes = component_name(result.type), result:bytes()
   if not name:find("^f") then return bytes end
   local format = formats[name]
   return (bytes:gsub(("."):rep(format:packsize()), function(packed)
      local value = format:unpack(packed)
      return value ~= value and format:pack(0 / 0) or nil
   end))
end

return programs
