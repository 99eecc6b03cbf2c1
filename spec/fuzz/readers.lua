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

local function write_input(bytes, folder, extension)
   local path = (folder or ".") .. "/input" .. extension
   os.remove(path) -- writing over a file makes some file systems wait for the disk
   assert(io.open(path, "wb")):write(bytes):close()
   return path
end

function readers.npy(bytes, folder)
   local array, message = dew.load(write_input(bytes, folder, ".npy"))
   assert(array or type(message) == "string")
   if array then assert(#array:bytes() <= 4 * #bytes) end
   if array then array:free() end
end

function readers.npz(bytes, folder)
   local arrays, facts = dew.load(write_input(bytes, folder, ".npz"))
   if not arrays then return assert(type(facts) == "string") end
   for _, name in ipairs(facts.names) do arrays[name]:free() end
end

function readers.jpeg(bytes, folder)
   local picture, message = dew.load(write_input(bytes, folder, ".jpg"), "u8")
   if not picture then return assert(type(message) == "string") end
   assert(#picture.shape == 2)
   picture:free()
end

local function assert_same_cells(one, other)
   assert(type(one) == type(other) or #one == 0, "a column has changed its kind")
   assert(#one == #other, "a column has changed its length")
   for i = 1, #one do assert(one[i] == other[i] or one[i] ~= one[i] and other[i] ~= other[i], "a cell has changed") end
end

local DIALECTS = {
   {}, {}, {}, {}, { text = true }, { decimal = ",", header = true }, { separator = " ", skip = { 2 } },
}

-- Whatever loads must come back the same once it is saved.
function readers.csv(bytes, folder)
   local path = write_input(bytes, folder, #bytes % 4 == 0 and ".tsv" or ".csv")
   local columns, facts = dew.load(path, DIALECTS[#bytes % #DIALECTS + 1])
   if not columns then return assert(type(facts) == "string") end
   assert(dew.save(path, columns, { names = facts.names }))
   local again, facts_again = assert(dew.load(path))
   assert(#again == #columns, "the columns are not as many")
   if facts.names then assert_same_cells(facts.names, facts_again.names) end
   for i, column in ipairs(columns) do assert_same_cells(column, again[i]) end
end

function readers.porting(source)
   local text = dew.hipify(source)
   assert(#text > 0 or #source == 0)
   dew.hipify(source, { header = true })
   for _, finding in ipairs(dew.audit(source)) do assert(finding.line >= 1) end
   -- A module's text is made whole before the architecture is refused, and no compiler runs.
   assert(not pcall(dew.compile, "cuda", source, { arch = ("x"):rep(64), module = true, instance = "k<1>" }))
end

return readers
