-- Seeded random programs of operators, views, writes, frees and reductions.
local dew = require "dew"

local operators = {}

local function words(text)
   local list = {}
   for word in text:gmatch("%S+") do list[#list + 1] = word end
   return list
end

local TYPES = words "f32 f32 f32 f32 f64 i32 i64 u32 u8 i16 f16 bool vec3 complex"
local NUMBERS = words "1 2 3 -7 300 0.1 0.5 -2.5 1e-3 16777217 2.0"
local OPERATORS = words "add sub mul div idiv mod pow unm bnot band shl"
local SHAPES = { "{6, 6}", "{6, 6}", "{6, 6}", "{6}", "{6, 1}" }

-- Each # is an array, each $ an array or a number, and each @ an array that is written.
local VALUES = words [[#+$ #+$ $-# #*$ #*$ #*$+$ $+#*$ #*#-$*# $/# #//$ #%$ #^2 #^$ -# ~# #&$ #<<2 fn.abs(#) fn.sqrt(#)
   fn.sin(#) fn.exp(#) fn.floor(#) fn.lerp(#,$,$) fn.fma(#,$,$) fn.dot(#,#) fn.length(#) fn.min(#,$) fn.lt(#,$)
   fn.select(fn.gt(#,$),#,$) fn.smoothstep(0,$,#) fn.vec3(#,$,$) fn.complex(#,$) fn.f32(#) fn.f32(#) fn.f64(#) fn.f16(#)
   fn.i32(#) fn.u8(#) fn.i16(#) fn.spec_blend(#,$) fn.spec_noisy(#) fn.spec_looped(#)
   #:transpose() #:slice(2) #:slice({-1,1,-1}) #:reshape(#.shape) #.y #:edge("wrap") #:copy()
   dew.map("x*y+z",{x=#,y=$,z=$}) dew.map("x[index()+1]*y",{x=#,y=#}) dew.map("x+index(1)",{x=#})
   #:sum{axis=1} #:max{axis=2,keep=true} dew.scan("sum","x",{x=#},{axis=1})]]
local ACTIONS = words [[@:fill(#) @:fill(#+$) @:fill($) @:slice(1):fill(#) @[2]=1 @.x=# @:free()
   dew.map("x*2",{x=#},{out=@}) dew.map("(y,x)",{x=#,y=#},{out={@,@}}) dew.scan("max","x",{x=#},{out=@})
   dew.scatter("set","index()*2","x",{x=#},{out=@}) dew.filter("x>1","x",{x=#},{out=@}) #:min{axis=1,out=@}
   note(#[3]) note(#:sum()) note((#*$):mean()) note(#:argmax()) note(dew.filter("x>y","x",{x=#,y=$}))
   dew.sync() collectgarbage("step")]]

dew.define("spec_blend", { "a", "b" }, "a * b + a * 0.1")
dew.define("spec_noisy", { "a" }, "a + random(7) * size()")
dew.define("spec_looped", { "a" }, "for i = 1, 3 with s = a do s * 0.5 + a")

-- Gives a list of statements over the arrays v[1] to v[slots].
function operators.make(seed, length, slots)
   math.randomseed(seed)
   local function pick(list) return list[math.random(#list)] end
   local lines, latest = {}, slots
   local function operand(mark)
      if mark == "$" and math.random(3) == 1 then return "(" .. pick(NUMBERS) .. ")" end
      return ("v[%d]"):format(mark ~= "@" and math.random(2) == 1 and latest or math.random(slots))
   end
   local function start(slot)
      local type = pick(TYPES)
      local number = ("random(%d) * 6"):format(seed + slot)
      local text = type == "vec3" and ("random3(%d)"):format(slot) or type .. "(" .. number .. ")"
      if type == "complex" then text = ("complex(%s, 1)"):format(number) end
      return ("v[%d] = start(%q, %s)"):format(slot, text, pick(SHAPES))
   end
   for slot = 1, slots do lines[slot] = start(slot) end
   for _ = 1, length do
      local kind, slot = math.random(16), math.random(slots)
      if kind <= 4 then
         lines[#lines + 1] = pick(ACTIONS):gsub("[#$@]", operand)
      else
         local value = pick(VALUES):gsub("[#$]", operand)
         lines[#lines + 1] = kind == 5 and start(slot) or ("v[%d] = %s"):format(slot, value)
         latest = slot
      end
   end
   return lines
end

-- Which NaN comes of two is left open, so all are alike.
local function text_of(value)
   if type(value) == "number" then return value ~= value and "nan" or ("%q"):format(value) end
   if getmetatable(value) ~= "dew.Array" then return (tostring(value):gsub("%-nan", "nan")) end
   local parts = { value.type, table.concat(value.shape, "x") }
   local numbers = value.type:find("^[vc]") and value:components() or value
   for _, number in ipairs(numbers:to("cpu"):reshape(-1):totable()) do parts[#parts + 1] = text_of(number) end
   return table.concat(parts, " ")
end

-- Calls `f` on what it is given, where no operator can wait, since each array's address has been given out.
function operators.one_at_a_time(f, ...)
   local metatable, own = debug.getmetatable(dew.zeros(0)), {}
   local function exposing(table, name)
      local plain = table[name]
      own[#own + 1] = { table, name, plain }
      table[name] = function(...)
         for _, operand in ipairs { ... } do
            if getmetatable(operand) == "dew.Array" then pcall(require "spec.embed".inspect, operand) end
         end
         return plain(...)
      end
   end
   for _, name in ipairs(OPERATORS) do exposing(metatable, "__" .. name) end
   for name in pairs(dew.fn) do exposing(dew.fn, name) end
   local results = table.pack(pcall(f, ...))
   for _, entry in ipairs(own) do entry[1][entry[2]] = entry[3] end
   assert(results[1], results[2])
   return table.unpack(results, 2, results.n)
end

-- Gives all that a script can see: each error, each value that is noted, and the arrays at the end. Also how many
-- statements were no mistake.
function operators.run(lines)
   local seen, passed, device = {}, 0, dew.device()
   local scope = { dew = dew, fn = dew.fn, v = {}, collectgarbage = collectgarbage }
   function scope.note(value) seen[#seen + 1] = text_of(value) end
   function scope.start(text, shape) return dew.map(text, {}, { shape = shape, device = "cpu" }):to(device) end
   for i, line in ipairs(lines) do
      local ok, message = pcall(assert(load(line, "=line " .. i, "t", scope)))
      if ok then passed = passed + 1 else seen[#seen + 1] = message end
   end
   for _, array in ipairs(scope.v) do seen[#seen + 1] = select(2, pcall(text_of, array)) end
   return seen, passed
end

return operators
