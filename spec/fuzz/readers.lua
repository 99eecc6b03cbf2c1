-- What each fuzzer does with an input. Bad input may be refused, but these must not raise.
local dew = require "dew"

local readers = {}

local TARGETS = { "hip", "cuda", "c", "opencl", "glsl", "wgsl", "lua", "rust" }
-- A variable's first letter gives its type.
local TYPES = { i = "i32", u = "u32", l = "i64", b = "bool", c = "u8", d = "f64", v = "vec3", m = "mat3", z = "complex",
   q = "quat" }

dew.define("twice", { "a" }, "a + a")
dew.define("sweep", { "a", "n" }, "for k = 1, n with s = a[1] do s * a[k]")

function readers.expression(text)
   local parsed, expr = pcall(dew.parse, text)
   if not parsed then return end
   local types, params, arrays, values = {}, {}, {}, {}
   for i, name in ipairs(expr:vars()) do
      types[name] = TYPES[name:sub(1, 1)] or "f32"
      params[i], arrays[name] = name .. ": " .. types[name], dew.zeros({ 2, 40 }, types[name])
      values[name] = arrays[name][1]
   end
   local result = dew.check(expr, types)
   if not result then return end
   local again, reason = dew.check(tostring(expr), types)
   assert(again == result or not again and reason:find("limit"), reason or again)
   local target = TARGETS[#text % #TARGETS + 1]
   local emitted, source = pcall(dew.emit_fn, target, "f", expr, params)
   if emitted and target == "lua" then assert(load(source.helpers .. source.code)) end
   pcall(dew.emit_kernel, "cuda", "k", expr, params)
   pcall(dew.map, expr, arrays, { shape = { 2, 40 } })
   pcall(dew.reduce, #text % 2 == 0 and "sum" or "max", expr, arrays, { shape = { 2, 40 }, axis = 1 + #text // 2 % 2 })
   pcall(expr.eval, expr, values)
   for name, method in pairs { x = expr.diff, v = expr.grad } do
      pcall(function() return method(expr, name, types):type(types) end)
   end
end

function readers.npy(bytes, folder)
   local path = (folder or ".") .. "/input.npy"
   assert(io.open(path, "wb")):write(bytes):close()
   local array, message = dew.load(path)
   assert(array or type(message) == "string")
   if array then assert(#array:bytes() <= 4 * #bytes) end
   if array then array:free() end
end

function readers.porting(source)
   local text = dew.hipify(source)
   assert(#text > 0 or #source == 0)
   dew.hipify(source, { header = true })
   for _, finding in ipairs(dew.audit(source)) do assert(finding.line >= 1) end
end

return readers
