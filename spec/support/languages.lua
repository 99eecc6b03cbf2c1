-- Runs cases of spec/support/runners.lua as functions emitted for the targets other than HIP and CUDA, through each
-- one's real compiler and a real runtime.
--
-- A program reads its arguments from a list of slots and writes its results to another, a component to a slot. A slot
-- has 8 bytes, with a smaller component in the first of them.
local compilers = require "spec.support.compilers"
local dew = require "dew"
local runners = require "spec.support.runners"

local languages = {}

local function fill(pattern, ...)
   local texts = { ... }
   return (pattern:gsub("%$(%d)", function(digit) return texts[tonumber(digit)] end))
end

local C_TYPES = { f32 = "float", f64 = "double", i32 = "int32_t", i64 = "int64_t", u32 = "uint32_t", u8 = "uint8_t",
   i8 = "int8_t", i16 = "int16_t", u16 = "uint16_t", bool = "bool" }
local OPENCL_TYPES = { f32 = "float", f64 = "double", i32 = "int", i64 = "long", u32 = "uint", u8 = "uchar",
   i8 = "char", i16 = "short", u16 = "ushort", bool = "bool" }
local GLSL_VECTORS = { f32 = "vec", i32 = "ivec", u32 = "uvec" }

local function suffixed(stem, component) return component == "f32" and stem or stem .. "_" .. component end
local function field(side, i) return side and (".m[%d]"):format(i) or "." .. ("xyzw"):sub(i + 1, i + 1) end
local function entry(side, i) return side and ("[%d][%d]"):format(i // side, i % side) or ("[%d]"):format(i) end

-- In `read` and `write`, $1 is the slot and $2 the value. `make` and `part` are of vectors and matrices. In `case`, $1
-- is the number of rows, $2 the call, and $3 what writes its result `r`.
local LANGUAGES = {
   c = {
      read = function(component) return "given[$1]." .. component .. "_" end,
      write = function(component) return "results[$1]." .. component .. "_ = $2;" end,
      make = function(component, count, side)
         return "(" .. suffixed(side and "mat" .. side or "vec" .. count, component) .. (side and "){{$1}}" or "){$1}")
      end,
      part = field,
      case = "for (int row = 0; row < $1; row++) { __auto_type r = $2; $3 }",
      program = [[$1
#include <stdio.h>
static union { $5 } given[$3 + 1], results[$4];
int main(int count, char **paths) {
    if (count != 3 || fread(given, 8, $3, fopen(paths[1], "rb")) != $3) return 1;
$2
    return fwrite(results, 8, $4, fopen(paths[2], "wb")) != $4;
}]],
      command = "cc -x c -std=c99 -Wall -Werror -fsanitize=undefined -fno-sanitize-recover "
         .. "FILE -o FILE.exe -lm && FILE.exe IN OUT",
   },
   opencl = {
      read = function(component) return "*(__global const " .. OPENCL_TYPES[component == "bool" and "u8" or component]
         .. " *)(in + $1)" end,
      write = function(component) return "*(__global " .. OPENCL_TYPES[component == "bool" and "u8" or component]
         .. " *)(out + $1) = $2;" end,
      make = function(component, count, side)
         return side and "(" .. suffixed("mat" .. side, component) .. "){{$1}}" or "(" .. OPENCL_TYPES[component]
            .. count .. ")($1)"
      end,
      part = field,
      case = "for (int row = 0; row < $1; row++) { __auto_type r = $2; $3 }",
      program = "$1\n__kernel void run(__global const long *in, __global long *out) {\n$2\n}\n",
      command = "cc spec/support/opencl.c -o FILE.exe -lOpenCL && POCL_KERNEL_CACHE=0 FILE.exe FILE IN OUT",
   },
   glsl = {
      read = function(component)
         return ({ f32 = "uintBitsToFloat", i32 = "int", u32 = "", bool = "bool" })[component] .. "(given[$1].x)"
      end,
      write = function(component) return "results[$1].x = " .. (component == "f32" and "floatBitsToUint" or "uint")
         .. "($2);" end,
      make = function(component, count, side) return (side and "mat" .. side or GLSL_VECTORS[component] .. count)
         .. "($1)" end,
      part = entry,
      typed = true,
      case = "for (int row = 0; row < $1; row++) { $4 r = $2; $3 }",
      program = [[#version 310 es
$1
layout(local_size_x = 1) in;
layout(std430, binding = 0) readonly buffer Given { uvec2 given[]; };
layout(std430, binding = 1) buffer Results { uvec2 results[]; };
void main() {
$2
}]],
      command = "cc spec/support/glsl.c -o FILE.exe -lEGL -lGLESv2 && "
         .. "LIBGL_ALWAYS_SOFTWARE=1 MESA_SHADER_CACHE_DISABLE=true FILE.exe FILE IN OUT",
   },
   wgsl = {
      read = function(component) return (component == "bool" and "bool" or "bitcast<" .. component .. ">")
         .. "(given[$1].x)" end,
      write = function(component) return "results[$1].x = " .. (component == "bool" and "u32" or "bitcast<u32>")
         .. "($2);" end,
      make = function(component, count, side)
         return (side and ("mat%dx%d"):format(side, side) or "vec" .. count) .. "<" .. component .. ">($1)"
      end,
      part = entry,
      prefixed = true,
      case = "for (var row = 0; row < $1; row++) { let r = $2; $3 }",
      program = [[$1
@group(0) @binding(0) var<storage> given: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> results: array<vec2<u32>>;
@compute @workgroup_size(1) fn main() {
$2
}]],
      command = 'MESA_SHADER_CACHE_DISABLE=true "${DEW_SPEC_WGPU_PYTHON:-python3}" spec/support/wgsl.py FILE IN OUT',
   },
   rust = {
      read = function(component)
         return ({ f32 = "f32::from_bits(given[$1] as u32)", f64 = "f64::from_bits(given[$1])",
            bool = "given[$1] != 0" })[component]
            or "given[$1] as " .. component
      end,
      write = function(component) return "results[$1] = $2" .. (component:find("^f") and ".to_bits()" or "")
         .. " as u64;" end,
      make = function() return "[$1]" end,
      part = function(_, i) return ("[%d]"):format(i) end,
      prefixed = true,
      case = "{ fn run(given: &[u64], results: &mut [u64]) { for row in 0..$1 { let r = $2; $3 } } "
         .. "run(given, results); }",
      program = [[$1
#[allow(unused)]
fn main() {
    let paths: Vec<String> = std::env::args().collect();
    let bytes = std::fs::read(&paths[1]).unwrap();
    let given: Vec<u64> = bytes.chunks(8).map(|slot| u64::from_le_bytes(slot.try_into().unwrap())).collect();
    let mut results = vec![0u64; $4];
    let (given, results) = (&given[..], &mut results[..]);
$2
    std::fs::write(&paths[2], results.iter().flat_map(|slot| slot.to_le_bytes()).collect::<Vec<u8>>()).unwrap();
}]],
      command = "rustc --edition 2021 -D warnings -A unused-comparisons --crate-name cases "
         .. "FILE -o FILE.exe && FILE.exe IN OUT",
   },
}

local PROBES = {
   c = "command -v cc",
   opencl = "ls /usr/include/CL/cl.h /etc/OpenCL/vendors/pocl.icd",
   glsl = "ls /usr/include/EGL/egl.h /usr/include/GLES3/gl31.h /usr/lib/*/dri/swrast_dri.so",
   wgsl = '"${DEW_SPEC_WGPU_PYTHON:-python3}" -c "import wgpu" && ls /usr/share/vulkan/icd.d/lvp*',
   rust = "command -v rustc",
}

-- Call it inside an `it`, which goes no further without the target's compiler and runtime.
function languages.require(target)
   if PROBES[target] then compilers.require_success(PROBES[target], "the tools for " .. target .. " are missing") end
end

local function layout(name)
   local component, shape = runners.split(name)
   return component, runners.COUNTS[shape] or 1, shape and tonumber(shape:match("^mat(%d)")), shape ~= nil
end

local function listed(value) return type(value) == "table" and value or { value } end

local function slots_of(case)
   local slots = {}
   for _, row in ipairs(case.rows) do
      for j, name in ipairs(case.types) do
         for _, part in ipairs(listed(row[j])) do table.insert(slots,
            ("c8"):pack(runners.FORMATS[layout(name)]:pack(part))) end
      end
   end
   return table.concat(slots)
end

local function call_of(language, case, name, first)
   local arguments, width = {}, #slots_of(case) // 8 // #case.rows
   for j, type_name in ipairs(case.types) do
      local component, count, side, composite = layout(type_name)
      local parts = {}
      for i = 1, count do
         parts[i], first = fill(language.read(component), ("%d + row * %d"):format(first, width)), first + 1
      end
      arguments[j] = fill(composite and language.make(component, count, side) or "$1", table.concat(parts, ", "))
   end
   return name .. "(" .. table.concat(arguments, ", ") .. ")"
end

local function statement_of(language, case, call, result, first)
   local component, count, side, composite = layout(result)
   local writes = {}
   for i = 0, count - 1 do
      writes[i + 1] = fill(language.write(component), ("%d + row * %d"):format(first + i, count), "r" .. (composite
         and language.part(side, i) or ""))
   end
   local glsl_type = language.typed and (composite and language.make(component, count, side):match("^%w+")
      or OPENCL_TYPES[component])
   return fill(language.case, #case.rows, call, table.concat(writes, " "), glsl_type), count * #case.rows
end

local function execute(language, text, input, size)
   local paths = { IN = os.tmpname(), OUT = os.tmpname() }
   assert(io.open(paths.IN, "wb")):write(input):close()
   assert(io.open(paths.OUT, "wb")):write(("\0"):rep(size)):close()
   local command = language.command:gsub(" IN OUT$", " " .. paths.IN .. " " .. paths.OUT)
   local ran, failure = pcall(compilers.run, "(" .. command .. "); status=$?; rm -f FILE.exe; exit $status", text)
   local file <close> = assert(io.open(paths.OUT, "rb"))
   os.remove(paths.IN)
   os.remove(paths.OUT)
   return assert(ran, failure) and file:read("a")
end

local function run_compiled(language, target, cases, check, extra)
   local functions, statements, inputs, types, read, written, fields = {}, {}, {}, {}, 0, 0, {}
   for i, case in ipairs(cases) do
      local source = dew.emit_fn(target, "case" .. i, case.expr, runners.parameters(case),
         { prefix = language.prefixed and ("p%d_"):format(i) or nil })
      local statement, count = statement_of(language, case, call_of(language, case, "case" .. i, read), source.type,
         written)
      functions[i], statements[i], inputs[i], types[i] = source.helpers .. source.code, statement, slots_of(case),
         source.type
      read, written = read + #inputs[i] // 8, written + count
   end
   for component, name in pairs(C_TYPES) do table.insert(fields, ("%s %s_;"):format(name, component)) end
   local text = fill(language.program, extra .. table.concat(functions, "\n"), table.concat(statements, "\n"), read,
      written, table.concat(fields, " "))
   local bytes, at = execute(language, text, table.concat(inputs) .. ("\0"):rep(8), 8 * written), 1
   for i, case in ipairs(cases) do
      local component, count = layout(types[i])
      for _, row in ipairs(case.rows) do
         local got = {}
         for j = 1, count do got[j], at = runners.FORMATS[component]:unpack(bytes, at), at + 8 end
         check(case, row, types[i], got)
      end
   end
end

local function lua_value(name, value)
   local component, _, _, composite = layout(name)
   local parts = {}
   for i, part in ipairs(listed(value)) do parts[i] = component:find("^f") and part * 1.0 or part end
   if component == "bool" then return value ~= 0 end
   return composite and parts or parts[1]
end

-- With nothing but `math` for it to use.
local function run_lua(cases, check)
   for _, case in ipairs(cases) do
      local source = dew.emit_fn("lua", "f", case.expr, runners.parameters(case))
      local f = assert(load(source.helpers .. source.code .. "\nreturn f", source.code, "t", { math = math }))()
      local kind = ({ f32 = "float", f64 = "float", bool = "boolean" })[layout(source.type)] or "integer"
      for _, row in ipairs(case.rows) do
         local arguments = {}
         for j, name in ipairs(case.types) do arguments[j] = lua_value(name, row[j]) end
         local got = listed(f(table.unpack(arguments)))
         assert((math.type(got[1]) or type(got[1])) == kind, source.code)
         if kind == "boolean" then got[1] = got[1] and 1 or 0 end
         check(case, row, source.type, got)
      end
   end
end

-- `check` is like runners.check, and `extra` is more text to compile. Shader
-- compilers take much longer over one long program than over several.
function languages.run(target, cases, check, extra)
   if target == "lua" then return assert(load(extra or "")) and run_lua(cases, check) end
   local batch = (target == "glsl" or target == "wgsl") and 100 or #cases
   for first = 1, #cases, batch do
      run_compiled(LANGUAGES[target], target, { table.unpack(cases, first, math.min(first + batch - 1, #cases)) },
         check, extra or "")
   end
end

return languages
