-- dew.solve and dew.lstsq. These settle the shapes and types, and lay the system out for LAPACK.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"

local systems = {}

local to_f64 = dew.kernel("f64(x)", { "x" })
local to_complex = dew.kernel("complex(f64(x), 0)", { "x" })

---Copies a matrix's columns into rows, or a vector into one.
---@param rows dew.Array  which it frees
---@param array dew.Array
---@param is_complex boolean  of the rows
local function copy_columns(rows, array, is_complex)
   local to <close> = rows
   local from <close> = array:transpose()
   local convert = is_complex and tools.parse_type(array.type) == "scalar" and to_complex or to_f64
   convert:into(to, from)
end

---The system as LAPACK takes it: a row for each column of a and then of b, in f64 on the CPU.
---@param a dew.Array
---@param b dew.Array
---@param equations integer
---@param unknowns integer
---@param is_complex boolean
---@return dew.Array
local function lay_out_system(a, b, equations, unknowns, is_complex)
   local shape = { unknowns + #b // equations, equations > unknowns and equations or unknowns }
   local device, used = a.device, { 1, equations }
   local matrix = tools.unset_array(shape, checks.type_of("f64", is_complex), device)
   if equations < unknowns then matrix:fill(0) end
   copy_columns(matrix:slice({ 1, unknowns }, used), a, is_complex)
   copy_columns(matrix:slice({ unknowns + 1, -1 }, used), b, is_complex)
   if device.backend == "cpu" then return matrix end
   local own <close> = matrix
   return own:to "cpu"
end

---@param name string
---@param a integer[]
---@param b integer[]
local function check_system(name, a, b)
   local reason = #a ~= 2 and "the first must be a matrix"
      or name == "solve" and a[1] ~= a[2] and "the first must be square (see dew.lstsq)"
      or (#b < 1 or #b > 2) and "the second must be a vector or a matrix"
      or a[1] ~= b[1] and "they must have as many rows"
   if reason then checks.fail_shapes(name, a, b, reason) end
end

---LAPACK may end the process if it is given anything else.
---@param matrix dew.Array
local function check_finite(matrix)
   local text = matrix.type == "f64" and "isfinite(x)" or "isfinite(x.re) and isfinite(x.im)"
   if not dew.reduce("all", text, { x = matrix }) then
      tools.fail "'lstsq' takes finite numbers, but was given a NaN or an infinity (leave out those rows)"
   end
end

---@param name "solve"|"lstsq"
---@param a any
---@param b any
---@param surplus any
---@return dew.Array? x
local function solve_system(name, a, b, surplus)
   checks.no_more(name, surplus)
   local component, is_complex = checks.operands(name, a, b)
   local a_shape, shape = a.shape, b.shape
   check_system(name, a_shape, shape)
   local equations, unknowns = a_shape[1], a_shape[2]
   local type = checks.type_of(component == "f32" and "f32" or "f64", is_complex)
   shape[1] = unknowns
   if #a == 0 or #b == 0 then return dew.zeros(shape, { type = type, device = a.device }) end

   local matrix <close> = lay_out_system(a, b, equations, unknowns, is_complex)
   if name == "lstsq" then check_finite(matrix) end
   if not tools.solve(matrix, equations, unknowns, name == "lstsq") then return nil end
   local rows <close> = matrix:slice(#shape == 1 and -1 or { unknowns + 1, -1 }, { 1, unknowns })
   local columns <close> = #shape == 2 and rows:transpose() or nil
   local x = columns or rows
   local narrowed <close> = component == "f32" and x:astype(type) or nil
   return (narrowed or x):to(a.device)
end

---@param a any
---@param b any
---@param surplus any
---@return dew.Array? x
---@return string? message
function systems.solve(a, b, surplus)
   local x = solve_system("solve", a, b, surplus)
   if x then return x end
   return nil, "the matrix is singular"
end

---@param a any
---@param b any
---@param surplus any
---@return dew.Array? x
function systems.lstsq(a, b, surplus) return solve_system("lstsq", a, b, surplus) end

return systems
