-- dew.matmul, dew.solve and dew.lstsq. These settle the shapes and types, and lay the arrays out for the libraries.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
local product, shown, spliced = checks.product, checks.shown, checks.spliced

local MOST_INT = 0x7fffffff

local computed_as = { f16 = "f32", i8 = "i32", u8 = "i32", i16 = "i32", u16 = "i32" }
local is_float = { f32 = true, f64 = true }
local fits = { scalar = true, complex = true }

local linear = {}

---@param name string  of the function
---@param a any
---@param b any
---@return string component  in which the two meet
---@return boolean is_complex
local function check_operands(name, a, b)
   checks.same_device(checks.array(a, "the first argument"), checks.array(b, "the second argument"))
   local a_structure, a_component = tools.parse_type(a.type)
   local b_structure, b_component = tools.parse_type(b.type)
   if not fits[a_structure] or not fits[b_structure] then
      tools.fail("'" .. name .. "' takes arrays of scalars or complex numbers, not of " .. a.type .. " and " .. b.type)
   end
   local component = tools.join_types(a_component, b_component) --[[@as string]]
   return computed_as[component] or component, a_structure == "complex" or b_structure == "complex"
end

---@param component string
---@param is_complex boolean
---@return string
local function type_of(component, is_complex)
   if not is_complex then return component end
   return component == "f32" and "complex" or "complex<f64>"
end

---The text of a variable as that type.
---@param name string
---@param array dew.Array
---@param component string
---@param is_complex boolean
---@return string
local function converted(name, array, component, is_complex)
   local cast = component .. "(" .. name .. ")"
   return is_complex and tools.parse_type(array.type) == "scalar" and "complex(" .. cast .. ", 0)" or cast
end

---The sizes of a product. A vector is a matrix of one row on the left, and of one column on the right.
---@class dew.Product
---@field a_batch integer[]
---@field b_batch integer[]
---@field batch integer[]
---@field rows integer
---@field inner integer
---@field columns integer
---@field shape integer[]  of the result
---@field component string
---@field is_complex boolean
---@field type string

---@param a integer[]
---@param b integer[]
---@return integer[]? shape  nil if they do not broadcast
local function broadcast(a, b)
   local shape, rank = {}, #a > #b and #a or #b
   for axis = 1, rank do
      local own, other = a[axis + #a - rank] or 1, b[axis + #b - rank] or 1
      if own ~= other and own ~= 1 and other ~= 1 then return nil end
      shape[axis] = own == 1 and other or own
   end
   return shape
end

---@param a integer[]
---@param b integer[]
---@param reason string
local function fail_shapes(a, b, reason)
   tools.fail("'matmul' cannot take the shapes " .. shown(a) .. " and " .. shown(b) .. ": " .. reason)
end

---@param a integer[]
---@param b integer[]
---@return dew.Product
local function measure_product(a, b)
   if #a == 0 or #b == 0 then fail_shapes(a, b, "each needs an axis (to scale, use *)") end
   local sizes = { rows = a[#a - 1] or 1, inner = a[#a], columns = #b > 1 and b[#b] or 1 }
   local inner = b[#b - 1] or b[1]
   if inner ~= sizes.inner then
      fail_shapes(a, b, "the first has " .. sizes.inner .. " columns, but the second has " .. inner .. " rows")
   end
   sizes.a_batch, sizes.b_batch = spliced(a, #a - 1, 3, {}), spliced(b, #b - 1, 3, {})
   sizes.batch = broadcast(sizes.a_batch, sizes.b_batch)
   if not sizes.batch then fail_shapes(a, b, "the axes before the last two do not broadcast") end
   local shape = spliced(sizes.batch, 1, 0, {})
   if #a > 1 then shape[#shape + 1] = sizes.rows end
   if #b > 1 then shape[#shape + 1] = sizes.columns end
   sizes.shape = shape
   return sizes
end

---@param batch integer[]
---@param last integer[]
---@return integer[]
local function after(batch, last) return spliced(batch, #batch + 1, 0, last) end

---@param a dew.Array
---@param b dew.Array
---@param sizes dew.Product
---@param out dew.Array  packed
local function multiply_by_kernel(a, b, sizes, out)
   local left <close> = a:reshape(after(sizes.a_batch, { sizes.rows, sizes.inner, 1 }))
   local right <close> = b:reshape(after(sizes.b_batch, { 1, sizes.inner, sizes.columns }))
   local results <close> = out:reshape(after(sizes.batch, { sizes.rows, sizes.columns }))
   local component, variables, axis = sizes.component, { a = left, b = right }, #sizes.batch + 2
   if component == "bool" then
      dew.reduce("any", "a & b", variables, { axis = axis, out = results })
      return
   end
   local text = component .. "(a) * " .. component .. "(b)"
   if is_float[component] or component == "i64" then
      dew.reduce("sum", text, variables, { axis = axis, out = results })
      return
   end
   local sums <close> = dew.reduce("sum", text, variables, { axis = axis })
   dew.map(component .. "(sums)", { sums = sums }, { out = results })
end

---A factor as {count, rows, columns}, which BLAS can read. It is a view where one can be, and the caller frees it.
---@param array dew.Array
---@param own_batch integer[]
---@param rows integer
---@param columns integer
---@param sizes dew.Product
---@return dew.Array
local function as_factor(array, own_batch, rows, columns, sizes)
   local own_count = product(own_batch, 1, #own_batch)
   local batch = own_count == 1 and own_batch or sizes.batch
   local count = product(batch, 1, #batch)
   if array.type == sizes.type and count == own_count then
      local view = tools.view_as(array, { count, rows, columns })
      if view and tools.suits_blas(view) then return view end
   end
   local matrices <close> = array:reshape(after(own_batch, { rows, columns }))
   local copy <close> = tools.unset_array(after(batch, { rows, columns }), sizes.type, array.device)
   dew.map(converted("x", array, sizes.component, sizes.is_complex), { x = matrices }, { out = copy })
   return copy:reshape { count, rows, columns }
end

---@param a dew.Array
---@param b dew.Array
---@param sizes dew.Product
---@param out dew.Array  packed
local function multiply_by_blas(a, b, sizes, out)
   local left <close> = as_factor(a, sizes.a_batch, sizes.rows, sizes.inner, sizes)
   local right <close> = as_factor(b, sizes.b_batch, sizes.inner, sizes.columns, sizes)
   local results <close> = out:reshape { -1, sizes.rows, sizes.columns }
   tools.multiply(left, right, results)
end

---@param sizes dew.Product
---@return boolean
local function suits_blas(sizes)
   local count = product(sizes.batch, 1, #sizes.batch)
   local is_huge = count > MOST_INT or sizes.rows > MOST_INT or sizes.inner > MOST_INT or sizes.columns > MOST_INT
   local is_empty = count == 0 or sizes.rows == 0 or sizes.inner == 0 or sizes.columns == 0
   local is_dot = sizes.rows == 1 and sizes.columns == 1
   return is_float[sizes.component] and not (is_huge or is_empty or is_dot)
end

---@param a any
---@param b any
---@param out any
---@return dew.Array
local function arrange_and_multiply(a, b, out)
   local component, is_complex = check_operands("matmul", a, b)
   local sizes = measure_product(a.shape, b.shape)
   sizes.component, sizes.is_complex, sizes.type = component, is_complex, type_of(component, is_complex)
   local multiply = suits_blas(sizes) and tools.can_multiply(a.device) and multiply_by_blas or multiply_by_kernel
   if out ~= nil then checks.out(out, sizes.shape, a) end
   local results = tools.unset_array(sizes.shape, sizes.type, a.device)
   multiply(a, b, sizes, results)
   if out == nil then return results end
   local own <close> = results
   return out:fill(own)
end

---@param a any
---@param b any
---@param options any
---@param surplus any
---@return dew.Array
function linear.matmul(a, b, options, surplus)
   checks.no_more("matmul", surplus)
   local out = checks.options(options, " out ").out
   return tools.multiply(a, b, out) or arrange_and_multiply(a, b, out)
end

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
   local matrix = tools.unset_array(shape, type_of("f64", is_complex), device)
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
   if reason then
      tools.fail("'" .. name .. "' cannot take the shapes " .. shown(a) .. " and " .. shown(b) .. ": " .. reason)
   end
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
   local component, is_complex = check_operands(name, a, b)
   local a_shape, shape = a.shape, b.shape
   check_system(name, a_shape, shape)
   local equations, unknowns = a_shape[1], a_shape[2]
   local type = type_of(component == "f32" and "f32" or "f64", is_complex)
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
function linear.solve(a, b, surplus)
   local x = solve_system("solve", a, b, surplus)
   if x then return x end
   return nil, "the matrix is singular"
end

---@param a any
---@param b any
---@param surplus any
---@return dew.Array? x
function linear.lstsq(a, b, surplus) return solve_system("lstsq", a, b, surplus) end

return linear
