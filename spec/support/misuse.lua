-- Usage: misuse.lua [FIRST LAST], from a scratch folder, since some calls write files. Calls every function and method
-- that the module has with arguments of every wrong kind, and prints a line for each: its name, and how many calls gave
-- a result and how many an error. Each seed adds random calls.
local dew = require "dew"

local EMPTY_KERNEL = "__global__ void k(float *x, int n) {}"
local LONGEST_CALL = 0.05 -- seconds. A huge shape or count is no mistake, so a hook ends such a call.

local function settle()
   dew.use("cpu")
   dew.config { threads = 2, memory_limit = 16 << 20, cache_dir = "cache" }
end
settle()

local function vector() return dew.frombytes(("fff"):pack(1, 2, 3)) end
local function matrix() return dew.array { { 1, 2, 3 }, { 4, 5, 6 } } end
local function on_gpu() return vector():to("sim-cuda") end
local function expr() return dew.parse("x * x") end
local function kernel() return dew.kernel("x + y", { "x", "y: f32" }) end
local function new_module() return dew.module(EMPTY_KERNEL, { device = "sim-cuda" }) end
local function freed(object) return object:free() or object end

local kept_module = new_module()
local function module()
   if not pcall(function() return kept_module.device end) then kept_module = new_module() end
   return kept_module
end

-- A finalizer can hand a script an object whose own finalizer has run.
local function finalized(make)
   local object
   setmetatable({ make() }, { __gc = function(box) object = box[1] end })
   repeat collectgarbage() until object
   return object
end

local function posing_as(object) return setmetatable({}, { __index = object, __name = "dew.Array" }) end
local function refuse() error("a metamethod has failed") end
local repeat_call -- the one under way, which so recurses without end
local function recurse() return (repeat_call()) end
local cycle = {}
cycle[1], cycle.x, cycle.shape, cycle.out = cycle, cycle, cycle, cycle

-- Each makes an argument. What a call could free or change is made anew.
local makers = {
   function() end, vector, matrix, expr, kernel, module, dew.device,
   function() return dew.zeros { 2, 0 } end,
   function() return dew.zeros({}, "mat2") end,
   function() return dew.array { true, false, true } end,
   function() return matrix():transpose():slice({ -1, 1, -2 }):edge "error" end,
   function() return dew.parse("(x, a[1])") end,
   function() return { vector(), freed(vector()) } end,
   function() return { x = vector() } end,
}
for _, value in ipairs {
   true, false, 0, 1, -1, 3, 0.5, 1 << 31, 1 << 32, 2 ^ 53, math.maxinteger, math.mininteger, 1 / 0, 0 / 0,
   "", "x", "1", "x +", "x\0y", "%s%n\255", ("x"):rep(5000), "sum", "vec3", "c", "cpu", "file.npy",
   {}, { 1, 2, 3 }, { "x" }, { 1, "x", {} }, { 1, nil, 3 }, { [0] = 1, [1.5] = 2, [true] = 3 }, { 1 << 40, 1 << 40 },
   { 1, 1, 1, 1, 1, 1, 1, 1, 1 }, cycle,
   setmetatable({}, { __index = refuse, __len = refuse, __pairs = refuse, __tostring = refuse }),
   setmetatable({}, { __index = function() return 1 end, __len = function() return math.maxinteger end }),
   setmetatable({}, { __index = recurse, __len = recurse, __tostring = recurse }), recurse,
   setmetatable({ 1 }, { __index = recurse }),
   function() end, function(x) return x end, function() return {}, nil end, refuse, math.abs,
   coroutine.create(refuse), io.stdin, vector():pointer(), posing_as(vector()),
   dew.vec3(1, 2, 3), dew.fn.u8(7), dew.mat2(1, 2, 3, 4),
   freed(vector()), freed(new_module()), finalized(vector), finalized(expr), finalized(kernel),
} do
   table.insert(makers, function() return value end)
end

-- Right calls, by the name of the function. Each part of one is replaced in turn, which reaches the later arguments.
local function vars() return { x = vector(), y = 2 } end
local function array_options() return { type = "f32", device = "cpu", shape = { 3 } } end
local function map_options() return { out = { vector() }, shape = { 3 }, device = "cpu" } end
local function quiet_globals()
   local sink = { write = function(self) return self end, flush = function(self) return self end }
   return setmetatable({ io = { stdout = sink, stderr = sink, write = function() return sink end } }, { __index = _G })
end
local examples = {
   array = function() return { 1, 2, 3 }, array_options() end,
   zeros = function() return { 3 }, { type = "f32", device = "cpu" } end,
   full = function() return { 3 }, { 1, 2 }, { type = "vec2", device = "cpu" } end,
   linspace = function() return 0, 1, 3, array_options() end,
   range = function() return 1, 3, array_options() end,
   frombytes = function() return ("\0"):rep(12), array_options() end,
   save = function() return "file.npy", vector(), {} end,
   load = function() return dew.save("saved.npy", vector()) and "saved.npy", array_options() end,
   map = function() return "x + y", vars(), map_options() end,
   reduce = function() return { "sum" }, "x + y", vars(), { axis = 1, shape = { 2, 3 }, out = vector() } end,
   scan = function() return { "sum" }, "x + y", vars(), { out = { vector() }, axis = 1, exclusive = true } end,
   concat = function() return { matrix(), matrix() }, 2 end,
   stack = function() return { matrix(), matrix() }, 3 end,
   filter = function() return "x > 1", "x + y", vars(), map_options() end,
   scatter = function() return { "sum" }, "i32(x)", "x + y", vars(), map_options() end,
   kernel = function() return "x + y", { "x: f32[]", "y" } end,
   check = function() return "x", { x = "vec2" } end,
   define = function() return "twice", { "x" }, "2 * x" end,
   loop = function() return 1, 3, { 0 }, function(_, s) return s end, function(i) return i end end,
   emit = function() return "c", "x", { x = "vec2" }, { prefix = "my_" } end,
   emit_fn = function() return "glsl", "f", "x", { "x: vec2" }, { prefix = "my_" } end,
   emit_kernel = function() return "hip", "f", "x", { "x: f32[]" }, { prefix = "my_", reduce = { "sum" } } end,
   emit_hip_fn = function() return "f", "x", { "x: vec2" }, { prefix = "my_" } end,
   module = function() return EMPTY_KERNEL, { device = "sim-cuda" } end,
   compare = function() return vector(), vector(), { ulp = 1, rtol = 0.1, atol = 0.1 } end,
   config = function() return { threads = 1, memory_limit = 1e6, cache_dir = "cache" } end,
   show = function() return matrix(), { width = 9, height = 3, color = true, print = false } end,
   time = function() return function() end, { runs = 2 } end,
   hipify = function() return "cudaFree(x);", { header = true } end,
   command = function() return { "eval", "x + 1", "x=2" }, quiet_globals() end,
   ["fn.clamp"] = function() return vector(), 0, 1 end,
   ["fn.vec4"] = function() return 1, 2, 3, 4 end,
   ["Array:get"] = function() return matrix(), 1, 2 end,
   ["Array:set"] = function() return matrix(), 1, 2, 3 end,
   ["Array:__newindex"] = function() return dew.zeros(2, "mat2"), 1, { { 1, 2 }, { 3, 4 } } end,
   ["Array:view"] = function() return matrix(), 1, 2 end,
   ["Array:slice"] = function() return matrix(), 1, { -1, 1, -2 } end,
   ["Array:transpose"] = function() return matrix(), { 2, 1 } end,
   ["Array:group"] = function() return matrix(), "vec3" end,
   ["Array:edge"] = function() return matrix(), "wrap" end,
   ["Array:take"] = function() return matrix(), { 3, 1 }, 2 end,
   ["Array:reshape"] = function() return matrix(), { 3, 2 } end,
   ["Array:astype"] = function() return matrix(), "u8" end,
   ["Array:fill"] = function() return dew.zeros(2, "vec2"), { 1, 2 } end,
   ["Array:map"] = function() return vector(), "x", map_options() end,
   ["Array:argmax"] = function() return matrix(), { axis = { 2, 1 }, keep = true } end,
   ["Expr:at"] = function() return dew.var("a"), 1, 2 end,
   ["Expr:eval"] = function() return expr(), { x = { 1, 2 } } end,
   ["Expr:subs"] = function() return expr(), { x = "y" } end,
   ["Expr:type"] = function() return expr(), { x = "f64" } end,
   ["Expr:diff"] = function() return expr(), "x", { x = "f64" } end,
   ["Expr:grad"] = function() return expr(), "x", { x = "vec2" } end,
   ["Kernel:__call"] = function() return kernel(), vector(), 1 end,
   ["Kernel:into"] = function() return kernel(), { vector() }, vector(), 1 end,
   ["Kernel:reduce"] = function() return kernel(), { "sum" }, vector(), 1 end,
   ["Kernel:source"] = function()
      local used = kernel()
      return used(vector(), 1) and used, "hip"
   end,
   ["Kernel:with"] = function() return kernel(), map_options() end,
   ["Module:launch"] = function() return module(), "k", { grid = { 1 }, block = 1, shared = 0 }, on_gpu(), 1 end,
}

local function discover()
   local found, selves = {}, {}
   local function add(prefix, functions, self)
      for name, value in pairs(functions) do
         if type(value) == "function" then found[prefix .. name], selves[prefix .. name] = value, self end
      end
   end
   add("", dew)
   add("fn.", dew.fn)
   for _, make in ipairs { matrix, expr, kernel, module, dew.device, function() return dew.vec2(1, 2) end } do
      local metatable = debug.getmetatable(make())
      local prefix = metatable.__name:match("%w+$") .. ":"
      add(prefix, metatable, make)
      add(prefix, metatable.methods or {}, make)
   end
   return found, selves
end

local function sorted_keys(map)
   local keys = {}
   for key in pairs(map) do table.insert(keys, key) end
   table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
   return keys
end

local functions, selves = discover()
local deadline, results, errors
local function watch()
   if deadline and os.clock() > deadline then
      deadline = nil
      error("this has gone on for long enough")
   end
end

local function run(name, ...)
   deadline = os.clock() + LONGEST_CALL
   local arguments = table.pack(...)
   function repeat_call() return functions[name](table.unpack(arguments, 1, arguments.n)) end
   local result = functions[name](...)
   if type(result) == "userdata" then pcall(tostring, result) end
   deadline = nil
end

local function try(name, ...)
   local ok, message = pcall(run, name, ...)
   deadline = nil
   if name == "config" or name == "use" then settle() end
   assert(ok or type(message) == "string" and message ~= "", name .. " has raised something other than a message")
   results, errors = results + (ok and 1 or 0), errors + (ok and 0 or 1)
end

local function try_all(name)
   local self = selves[name]
   try(name)
   for _, first in ipairs(makers) do
      try(name, (first()))
      try(name, first(), first(), first(), first(), first(), (first()))
      if self then
         try(name, self(), (first()))
         try(name, first(), self())
      elseif name:find("^fn%.") then
         try(name, vector(), (first()))
      else
         for _, second in ipairs(makers) do try(name, first(), (second())) end
      end
   end
   try(name, (self or vector)(), table.unpack({}, 1, 1000))
   try(name, (self or vector)(), ("\1"):rep(1000):byte(1, -1))
end

-- The paths to an example's arguments, and to all that is in its tables, with one place past the end of each.
local function paths_in(value, path, paths)
   local keys = sorted_keys(value)
   table.insert(keys, #value + 1)
   for _, key in ipairs(keys) do
      local longer = table.move(path, 1, #path, 1, {})
      table.insert(longer, key)
      table.insert(paths, longer)
      if type(value[key]) == "table" and not getmetatable(value[key]) then paths_in(value[key], longer, paths) end
   end
   return paths
end

local function try_changed(name, path, make)
   local arguments = { examples[name]() }
   local count, place = math.max(#arguments, path[1]), arguments
   for i = 1, #path - 1 do place = place[path[i]] end
   place[path[#path]] = make()
   try(name, table.unpack(arguments, 1, count))
end

local function try_example(name)
   local example = { examples[name]() }
   functions[name](table.unpack(example))
   for count = 1, #example - 1 do try(name, table.unpack({ examples[name]() }, 1, count)) end
   for _, path in ipairs(paths_in(example, {}, {})) do
      for _, make in ipairs(makers) do try_changed(name, path, make) end
   end
end

local function try_random(name, seed)
   math.randomseed(seed)
   local arguments, count = examples[name] and { examples[name]() } or { (selves[name] or vector)() }, math.random(5)
   for _ = 1, math.random(count) do arguments[math.random(count)] = makers[math.random(#makers)]() end
   try(name, table.unpack(arguments, 1, math.max(count, #arguments)))
end

for name in pairs(examples) do assert(functions[name], name .. " is no function") end
local say = print
_G.print = function() end -- dew.show draws through it
debug.sethook(watch, "", 1000)
for _, name in ipairs(sorted_keys(functions)) do
   results, errors = 0, 0
   io.write(name, "\t"):flush() -- so that a crash shows where it was
   try_all(name)
   if examples[name] then try_example(name) end
   for seed = tonumber(arg[1] or 1), tonumber(arg[2] or 50) do try_random(name, seed) end
   assert(dew.reduce("sum", "2 * x", { x = vector() }) == 12)
   say(results, errors)
end
debug.sethook()
