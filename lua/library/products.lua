-- dew.matmul. It settles the shapes and types, and lays the factors out for BLAS or for a kernel.

---@type dew, dew.Tools, dew.Import
local dew, tools, import = ...
---@type dew.Checks
local checks = import "checks"
local product, spliced = checks.product, checks.spliced

local MOST_INT = 0x7fffffff

local is_float = { f32 = true, f64 = true }

local products = {}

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
---@return dew.Product
local function measure_product(a, b)
   if #a == 0 or #b == 0 then checks.fail_shapes("matmul", a, b, "each needs an axis (to scale, use *)") end
   local sizes = { rows = a[#a - 1] or 1, inner = a[#a], columns = #b > 1 and b[#b] or 1 }
   local inner = b[#b - 1] or b[1]
   if inner ~= sizes.inner then
      local reason = "the first has " .. sizes.inner .. " columns, but the second has " .. inner .. " rows"
      checks.fail_shapes("matmul", a, b, reason)
   end
   sizes.a_batch, sizes.b_batch = spliced(a, #a - 1, 3, {}), spliced(b, #b - 1, 3, {})
   sizes.batch = broadcast(sizes.a_batch, sizes.b_batch)
   if not sizes.batch then checks.fail_shapes("matmul", a, b, "the axes before the last two do not broadcast") end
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
   local text = sizes.component .. "(x)"
   if sizes.is_complex and tools.parse_type(array.type) == "scalar" then text = "complex(" .. text .. ", 0)" end
   dew.map(text, { x = matrices }, { out = copy })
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
   local component, is_complex = checks.operands("matmul", a, b)
   local sizes = measure_product(a.shape, b.shape)
   sizes.component, sizes.is_complex, sizes.type = component, is_complex, checks.type_of(component, is_complex)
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
function products.matmul(a, b, options, surplus)
   checks.no_more("matmul", surplus)
   local out = checks.options(options, " out ").out
   return tools.multiply(a, b, out) or arrange_and_multiply(a, b, out)
end

return products
