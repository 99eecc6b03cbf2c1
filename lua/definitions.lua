---@meta dew
-- dew's interface, for lua-language-server. Add this folder to `workspace.library`. It is never run,
-- but dew.help reads it, and takes each paragraph for one declaration.
-- luacheck: no unused, no max comment line length

---@alias dew.Op "sum"|"prod"|"min"|"max"|"mean"|"variance"|"argmin"|"argmax"|"any"|"all"|"count"
---@alias dew.ScanOp "sum"|"prod"|"min"|"max"
---@alias dew.ScatterOp "sum"|"min"|"max"|"set"
---@alias dew.Edge "clamp"|"wrap"|"mirror"|"zero"|"error"
---@alias dew.Part integer|integer[]  a position, {first, last [, step]}, or {} for all. Negative ones count from the end
---@alias dew.GpuTarget "hip"|"cuda"
---@alias dew.Target "hip"|"cuda"|"c"|"opencl"|"glsl"|"wgsl"|"lua"|"rust"
---@alias dew.Shape number|number[]  a whole count, or the length of each axis
---@alias dew.Element number|boolean|dew.Value
---@alias dew.Argument dew.Array|dew.Element|number[]  a list of 2 to 4 numbers is a vector
---@alias dew.Variables table<string, dew.Argument>
---@alias dew.Types table<string, string>  type names by variable
---@alias dew.Expression string|dew.Expr|number|dew.Value|function  a function is called once, with an Expr per parameter

---@class dew.ArrayOptions
---@field type? string
---@field device? dew.Device|string
---@field shape? dew.Shape

---@class dew.LoadOptions: dew.ArrayOptions
---@field names? string[]  the arrays to take from a .npz
---@field separator? string  of a table's cells
---@field decimal? "."|","  a table's decimal mark; the other then parts thousands
---@field header? boolean  whether a table's first row has its names
---@field skip? integer|integer[]  how many of a table's first lines to leave out, or which lines
---@field text? true|(string|integer)[]  the columns to keep as text

---@class dew.FileFacts
---@field names? string[]  a table's header, or the arrays of a .npz
---@field title? string  what stood above a table

---@class dew.SaveOptions
---@field depth? 8|16  the bits of a PNG's samples
---@field quality? integer  of a JPEG, from 1 to 100
---@field compress? boolean  whether to deflate a .npz
---@field names? string[]  a table's header

---@class dew.ShowOptions
---@field width? integer  in characters
---@field height? integer
---@field color? boolean  true on a terminal, unless NO_COLOR is set
---@field print? boolean  false gives the text instead

---@class dew.MapOptions
---@field shape? dew.Shape  needed when no variable is an array
---@field device? dew.Device|string
---@field out? dew.Array|dew.Array[]  one for each result

---@class dew.ReduceOptions: dew.MapOptions
---@field axis? integer|integer[]  from 1. With this, `keep` or `out` the results are arrays
---@field keep? boolean  leaves the folded axes, with a length of 1

---@class dew.ScanOptions: dew.MapOptions
---@field axis? integer  from 1. The results then have the call's shape
---@field exclusive? boolean  leaves out each element's own value

---@class dew.EmitOptions
---@field prefix? string  renames the helpers, and puts named functions in place of operators

---@class dew.EmitKernelOptions: dew.EmitOptions
---@field reduce? dew.Op|dew.Op[]

---@class dew.Source
---@field code string
---@field helpers string  what `code` needs before it
---@field type string

---@class dew.Device
---@field name string
---@field backend "cpu"|"hip"|"cuda"
---@field model string
---@field arch string
---@field warp_size integer
---@field memory integer  in bytes

---@class dew.Config
---@field threads? integer
---@field memory_limit? number|false  on the bytes of all arrays; math.huge, 0 or false for none
---@field cache_dir? string|false

---@class dew.Stats
---@field compiles integer
---@field cache_hits integer
---@field launches integer
---@field bytes integer
---@field peak_bytes integer

---A vector, matrix, complex number, quaternion or typed scalar. It cannot be changed.
---@class dew.Value
---@field [integer] number  the flat components
---@field x number
---@field y number
---@field z number
---@field w number
---@field [string] number|dew.Value  any other swizzle
---@operator len: integer
---@operator unm: dew.Array
---@operator bnot: dew.Array
---@operator add(any): dew.Array
---@operator sub(any): dew.Array
---@operator mul(any): dew.Array
---@operator div(any): dew.Array
---@operator idiv(any): dew.Array
---@operator mod(any): dew.Array
---@operator pow(any): dew.Array
---@operator band(any): dew.Array
---@operator bor(any): dew.Array
---@operator bxor(any): dew.Array
---@operator shl(any): dew.Array
---@operator shr(any): dew.Array
---@operator unm: dew.Value
---@operator bnot: dew.Value
---@operator add(any): any
---@operator sub(any): any
---@operator mul(any): any
---@operator div(any): any
---@operator idiv(any): any
---@operator mod(any): any
---@operator pow(any): any
---@operator band(any): any
---@operator bor(any): any
---@operator bxor(any): any
---@operator shl(any): any
---@operator shr(any): any

---An expression. It cannot be changed, and operators and swizzles build others.
---@class dew.Expr
---@field [string] dew.Expr
---@field [integer|dew.Expr] dew.Expr  as `at` with one index
---@operator unm: dew.Expr
---@operator bnot: dew.Expr
---@operator add(any): dew.Expr
---@operator sub(any): dew.Expr
---@operator mul(any): dew.Expr
---@operator div(any): dew.Expr
---@operator idiv(any): dew.Expr
---@operator mod(any): dew.Expr
---@operator pow(any): dew.Expr
---@operator band(any): dew.Expr
---@operator bor(any): dew.Expr
---@operator bxor(any): dew.Expr
---@operator shl(any): dew.Expr
---@operator shr(any): dew.Expr
local Expr = {}

---@return string[] names  of the free variables, sorted
function Expr:vars() end

---The result's type.
---@param types? dew.Types
---@return string
function Expr:type(types) end

---The results for Lua values, with no array or compiler involved.
---@param vars? table<string, dew.Element|number[]>
---@return any ...
function Expr:eval(vars) end

---A copy with those variables replaced, all at once.
---@param replacements table<string, dew.Expression>
---@return dew.Expr
function Expr:subs(replacements) end

---@return dew.Expr ... a tuple's parts
function Expr:unpack() end

---An element of the array that this variable stands for. Its edge mode says what an index outside reads.
---@param ... dew.Expr|number  one flat index, or one for each axis
---@return dew.Expr
function Expr:at(...) end

---The derivative by a scalar variable.
---@param name string
---@param types? dew.Types  a variable left out is a scalar
---@return dew.Expr
function Expr:diff(name, types) end

---The derivatives by each component of a variable, in its shape; of a vector, the Jacobian.
---@param name string
---@param types dew.Types  any other variable left out is a scalar
---@return dew.Expr
function Expr:grad(name, types) end

---Elements in a device's memory, which its views share. Operators give new arrays.
---@class dew.Array
---@field type string
---@field shape integer[]
---@field strides integer[]  the bytes between neighbours along each axis
---@field x dew.Array  a view of that component
---@field y dew.Array  a view of that component
---@field z dew.Array  a view of that component
---@field w dew.Array  a view of that component
---@field r dew.Array  a view of that component
---@field g dew.Array  a view of that component
---@field b dew.Array  a view of that component
---@field a dew.Array  a view of that component
---@field re dew.Array  a view of that component
---@field im dew.Array  a view of that component
---@field device dew.Device
---@field readonly boolean  whether a host has lent it for reading only
---@field [integer] any  flat, from 1; nil outside
---@field sum fun(self: dew.Array, options?: dew.ReduceOptions): any
---@field prod fun(self: dew.Array, options?: dew.ReduceOptions): number|dew.Array
---@field min fun(self: dew.Array, options?: dew.ReduceOptions): any
---@field max fun(self: dew.Array, options?: dew.ReduceOptions): any
---@field mean fun(self: dew.Array, options?: dew.ReduceOptions): any
---@field variance fun(self: dew.Array, options?: dew.ReduceOptions): number|dew.Array|nil
---@field argmin fun(self: dew.Array, options?: dew.ReduceOptions): integer|dew.Array|nil
---@field argmax fun(self: dew.Array, options?: dew.ReduceOptions): integer|dew.Array|nil
---@field any fun(self: dew.Array, options?: dew.ReduceOptions): boolean|dew.Array
---@field all fun(self: dew.Array, options?: dew.ReduceOptions): boolean|dew.Array
---@field count fun(self: dew.Array, options?: dew.ReduceOptions): integer|dew.Array
---@operator len: integer
---@operator unm: dew.Array
---@operator bnot: dew.Array
---@operator add(any): dew.Array
---@operator sub(any): dew.Array
---@operator mul(any): dew.Array
---@operator div(any): dew.Array
---@operator idiv(any): dew.Array
---@operator mod(any): dew.Array
---@operator pow(any): dew.Array
---@operator band(any): dew.Array
---@operator bor(any): dew.Array
---@operator bxor(any): dew.Array
---@operator shl(any): dew.Array
---@operator shr(any): dew.Array
local Array = {}

---An element, or nil outside the array.
---@param ... integer  one flat index, or one for each axis
---@return any
function Array:get(...) end

---Writes an element.
---@param ... integer|dew.Element|table  the indices as for `get`, and then the value
function Array:set(...) end

---@return any elements  in lists nested by the shape
function Array:totable() end

---@return string packed
function Array:bytes() end

---@param device dew.Device|string
---@return dew.Array copy
function Array:to(device) end

---Casts as the language does.
---@param type string  a whole type, or a scalar one for the components
---@return dew.Array copy
function Array:astype(type) end

---@return dew.Array
function Array:copy() end

---The same elements, with no gradient: inside dew.grad it can be read, and counts as a constant.
---@return dew.Array
function Array:detach() end

---Sets every element.
---@param value dew.Element|table|dew.Array  an array is broadcast
---@return dew.Array self
function Array:fill(value) end

---Shares this array's memory.
---@param shape dew.Shape  of as many elements. One length may be -1
---@return dew.Array
function Array:reshape(shape) end

---Shares this array's memory, cut along the first axis. Both ends are included.
---@param first integer
---@param last? integer
---@return dew.Array
function Array:view(first, last) end

---A view of part of it.
---@param ... dew.Part  one for each leading axis. A position drops its axis
---@return dew.Array
function Array:slice(...) end

---A view with the axes reversed, or in the order listed.
---@param axes? integer[]
---@return dew.Array
function Array:transpose(axes) end

---A view with the components as one more axis, or a matrix's as two.
---@return dew.Array
function Array:components() end

---A view with the last axis, or for a matrix the last two, as the components of each element.
---@param type string
---@return dew.Array
function Array:group(type) end

---A view that says what an index outside an axis reads.
---@param mode dew.Edge
---@return dew.Array
function Array:edge(mode) end

---A new array of the elements at some flat positions, or of those along an axis.
---@param indices dew.Array|table
---@param axis? integer
---@return dew.Array
function Array:take(indices, axis) end

---@class dew.SortOptions
---@field axis? integer  the last unless told
---@field descending? boolean
---@field out? dew.Array

---A sorted copy. The sort is stable, and puts NaN last in either direction.
---@param options? dew.SortOptions
---@return dew.Array
function Array:sort(options) end

---The positions along the axis, from 1, that would sort the array.
---@param options? dew.SortOptions
---@return dew.Array
function Array:argsort(options) end

---The `k` greatest of all the elements, greatest first, and their flat positions.
---@param k integer
---@return dew.Array values
---@return dew.Array positions
function Array:topk(k) end

---@class dew.QuantileOptions
---@field axis? integer|integer[]  all unless told

---The value below which a share `q` of the elements lie, interpolated linearly. It skips NaN.
---@param q number|number[]  from 0 to 1. A list gives an array, with one more axis first
---@param options? dew.QuantileOptions
---@return any
function Array:quantile(q, options) end

---The quantile at a half.
---@param options? dew.QuantileOptions
---@return any
function Array:median(options) end

---The distinct values, sorted, and how often each occurs.
---@return dew.Array values
---@return dew.Array counts
function Array:unique() end

---Maps an expression whose one variable, of any name, is this array.
---@param expr dew.Expression  of one variable
---@param options? dew.MapOptions
---@return dew.Array ...
function Array:map(expr, options) end

---The address on its device, once queued work is done. A strided view has none.
---@return lightuserdata
function Array:pointer() end

---Releases it now, as `<close>` does.
function Array:free() end

---An expression with positional parameters. Calling it maps.
---@class dew.Kernel
---@overload fun(...: dew.Argument): dew.Array, dew.Array ...
local Kernel = {}

---Maps into existing arrays, making no garbage.
---@param out dew.Array|dew.Array[]
---@param ... dew.Argument
---@return dew.Array ...
function Kernel:into(out, ...) end

---@param op dew.Op|dew.Op[]
---@param ... dew.Argument
---@return any ...
function Kernel:reduce(op, ...) end

---The kernel with options of map or reduce set.
---@param options dew.MapOptions|dew.ReduceOptions
---@return dew.Kernel
function Kernel:with(options) end

---What its latest call ran: a GPU's source, or the CPU's instructions.
---@param target? dew.GpuTarget|"cpu"  that call's device's, unless told
---@return string
function Kernel:source(target) end

---Gives an Expr if an argument is one, else an array if one is an array, else a value.
---@alias dew.Function fun(...: any): any

---@class dew
---@field version string
---@field fn table<string, dew.Function>  the language's functions, and those of dew.define
---@field vec2 dew.Function
---@field vec3 dew.Function
---@field vec4 dew.Function
---@field mat2 dew.Function
---@field mat3 dew.Function
---@field mat4 dew.Function
---@field complex dew.Function
---@field quat dew.Function
---@field emit_hip fun(expr: dew.Expression, types?: dew.Types, options?: dew.EmitOptions): dew.Source
---@field emit_cuda fun(expr: dew.Expression, types?: dew.Types, options?: dew.EmitOptions): dew.Source
---@field emit_hip_fn fun(name: string, expr: dew.Expression, params: string[], options?: dew.EmitOptions): dew.Source
---@field emit_cuda_fn fun(name: string, expr: dew.Expression, params: string[], options?: dew.EmitOptions): dew.Source
local dew = {}

---@param text string
---@return dew.Expr
function dew.parse(text) end

---Checks a text, and never raises on it.
---@param text string
---@param types? dew.Types
---@return string? type
---@return string? message
---@return {line: integer, column: integer}? position
function dew.check(text, types) end

---@param name string
---@return dew.Expr
function dew.var(name) end

---@param ... string
---@return dew.Expr ...
function dew.vars(...) end

---Several results as one Expr.
---@param ... dew.Expression
---@return dew.Expr
function dew.tuple(...) end

---Builds a `for` loop. Each function is called once, with Exprs.
---@param first dew.Expr|number
---@param last dew.Expr|number
---@param initial (dew.Expr|dew.Element)[]  one for each state
---@param next fun(i: dew.Expr, ...: dew.Expr): ...  gives each state's next value
---@param condition? fun(i: dew.Expr, ...: dew.Expr): dew.Expr  tested before each round
---@return dew.Expr ... the last states
function dew.loop(first, last, initial, next, condition) end

---Adds a function to the language, for this Lua state.
---@param name string
---@param params string[]
---@param expr dew.Expression
---@return dew.Function
function dew.define(name, params, expr) end

---@param value dew.Argument
---@return string type  of the value, or of an array's elements
function dew.type(value) end

---An expression as source code.
---@param target dew.Target
---@param expr dew.Expression
---@param types? dew.Types
---@param options? dew.EmitOptions
---@return dew.Source
function dew.emit(target, expr, types, options) end

---A function as source code.
---@param target dew.Target
---@param name string
---@param expr dew.Expression
---@param params string[]  each "name" or "name: type"
---@param options? dew.EmitOptions
---@return dew.Source
function dew.emit_fn(target, name, expr, params, options) end

---A map or a reduction as the source code of a kernel.
---@param target dew.GpuTarget
---@param name string
---@param expr dew.Expression
---@param params string[]  an array is written "name: type[]"
---@param options? dew.EmitKernelOptions
---@return dew.Source
function dew.emit_kernel(target, name, expr, params, options) end

---Runs hipRTC or NVRTC, which need no GPU.
---@param target dew.GpuTarget
---@param source string|dew.Source
---@param options dew.CompileOptions
---@return string code
function dew.compile(target, source, options) end

---@alias dew.Included string|dew.Source|(string|dew.Source)[]  text to stand before a module's own

---@class dew.CompileOptions
---@field arch string
---@field module? boolean  compiles it as dew.module would
---@field include? dew.Included
---@field paths? string[]
---@field instance? string  of a template, to compile too

---@class dew.LaunchOptions
---@field grid number|number[]  blocks along up to three axes, x first
---@field block number|number[]  threads, likewise
---@field shared? number  bytes of dynamic shared memory

---Hand-written kernels, compiled for one device. It can be a to-be-closed variable.
---@class dew.Module
---@field device dew.Device
local Module = {}

---Queues a kernel, once the arguments have been checked against its parameters.
---@param name string  or an instance of a template, such as "scale<float, 256>"
---@param options dew.LaunchOptions
---@param ... dew.Argument|string  a string is a struct's bytes, and false a null pointer
function Module:launch(name, options, ...) end

---Writes a __constant__ or __device__ variable, from its start.
---@param name string
---@param value dew.Argument|string  an array on any device; or for a variable of one element, what a parameter takes
function Module:set(name, value) end

---The elements of a __constant__ or __device__ variable, as a flat array on the module's device.
---@param name string
---@param type? string  to read its bytes as, in place of its own
---@return dew.Array
function Module:get(name, type) end

---Unloads it now, as `<close>` does.
function Module:free() end

---Compiles the kernels of a CUDA or HIP file for a GPU of either vendor, or the simulator. Its headers are looked for
---in the folders of `paths`.
---@param source string|dew.Source
---@param options? {device?: dew.Device|string, include?: dew.Included, paths?: string[]}
---@return dew.Module
function dew.module(source, options) end

---@class dew.Tolerance
---@field ulp? number
---@field rtol? number
---@field atol? number

---@class dew.Comparison
---@field max_abs number
---@field max_ulp number
---@field mismatches integer  elements that do not agree
---@field index? integer  flat, of the worst mismatch, or else of the largest difference

---Whether two arrays, on any devices, agree. With no tolerance it allows for rounding.
---@param a dew.Array
---@param b dew.Array
---@param tolerance? dew.Tolerance
---@return boolean agree
---@return dew.Comparison
function dew.compare(a, b, tolerance) end

---An array of the elements of a list, in the shape of its nested lists.
---@param list any[]
---@param options? string|dew.ArrayOptions
---@return dew.Array
function dew.array(list, options) end

---@param shape dew.Shape
---@param options? string|dew.ArrayOptions
---@return dew.Array
function dew.zeros(shape, options) end

---@param shape dew.Shape
---@param value dew.Element|table
---@param options? string|dew.ArrayOptions
---@return dew.Array
function dew.full(shape, value, options) end

---Both ends are included.
---@param first number|dew.Value|number[]
---@param last number|dew.Value|number[]
---@param count number
---@param options? string|dew.ArrayOptions
---@return dew.Array
function dew.linspace(first, last, count, options) end

---Both ends are included, and the type is i32 unless told.
---@param first number
---@param last number
---@param options? string|dew.ArrayOptions
---@return dew.Array
function dew.range(first, last, options) end

---For each value, the first position whose element is not less; `#sorted + 1` if there is none.
---@param sorted dew.Array  of one axis, in rising order
---@param values dew.Array|number[]|number  a number gives an integer
---@return any
function dew.search(sorted, values) end

---@class dew.MatmulOptions
---@field out? dew.Array

---The product of matrices, vectors or batches of matrices, as NumPy's `@`.
---@param a dew.Array
---@param b dew.Array
---@param options? dew.MatmulOptions
---@return dew.Array
function dew.matmul(a, b, options) end

---The `x` of `a x = b`, for one column or several; or nil and a message if `a` is singular.
---@param a dew.Array  square
---@param b dew.Array
---@return dew.Array? x
---@return string? message
function dew.solve(a, b) end

---The `x` that brings `a x` nearest to `b`, by least squares; the shortest, if several do.
---@param a dew.Array
---@param b dew.Array
---@return dew.Array
function dew.lstsq(a, b) end

---@class dew.FftOptions
---@field axis? integer|integer[]  the last unless told
---@field inverse? boolean  which also divides by the length

---The discrete Fourier transform of a real or complex array, of any length.
---@param a dew.Array
---@param options? dew.FftOptions
---@return dew.Array
function dew.fft(a, options) end

---Calls `f` once, and gives the scalar that it returns with the gradient of that by each argument. Inside `f`, whatever
---depends on an argument is an array.
---@param f fun(...: dew.Array): dew.Array|number
---@param ... dew.Array|dew.Element  of floats
---@return number value
---@return any ...  in each argument's type and shape
function dew.grad(f, ...) end

---A new array of several, end to end along an axis.
---@param arrays dew.Array[]
---@param axis? integer  the first unless told
---@return dew.Array
function dew.concat(arrays, axis) end

---A new array of several of one shape, along a new axis.
---@param arrays dew.Array[]
---@param axis? integer  the first unless told
---@return dew.Array
function dew.stack(arrays, axis) end

---An array of packed elements.
---@param bytes string
---@param options? string|dew.ArrayOptions
---@return dew.Array
function dew.frombytes(bytes, options) end

---Reads a .npy, .png or .jpg as an array, a .npz as a table of arrays, or a .csv or .tsv as a table of columns.
---A picture is {height, width} of vec4 in 0..1, unless told another type.
---@param path string
---@param options? string|dew.LoadOptions
---@return dew.Array|table|nil loaded
---@return dew.FileFacts|string|nil facts  of a table; after a failure, the message
function dew.load(path, options) end

---Writes a .npy, .npz, .csv, .tsv, .png or .jpg. A failure leaves an old file as it was.
---@param path string
---@param saved dew.Array|table  as dew.load gives it. A .csv or .tsv also takes an array of one or two axes
---@param options? dew.SaveOptions
---@return true? succeeded
---@return string? message
function dew.save(path, saved, options) end

---Computes an expression for each element, in one pass.
---@param expr dew.Expression
---@param vars? dew.Variables
---@param options? dew.MapOptions
---@return dew.Array ... one for each result
function dew.map(expr, vars, options) end

---Folds an expression over all elements, or along an axis, in one pass.
---@param op dew.Op|dew.Op[]  one for all results, one for each, or several for the one
---@param expr dew.Expression
---@param vars? dew.Variables
---@param options? dew.ReduceOptions
---@return any ...
function dew.reduce(op, expr, vars, options) end

---The inclusive running fold of each result, over all elements in order.
---@param op dew.ScanOp|dew.ScanOp[]  one for all results, one for each, or several for the one
---@param expr dew.Expression
---@param vars? dew.Variables
---@param options? dew.ScanOptions
---@return dew.Array ...
function dew.scan(op, expr, vars, options) end

---The results where the condition holds, in order.
---@param condition dew.Expression
---@param expr dew.Expression
---@param vars? dew.Variables
---@param options? dew.MapOptions
---@return dew.Array ... with `out`, views of the part that has been filled
function dew.filter(condition, expr, vars, options) end

---Combines each result into `out[index]`, and skips an index outside it.
---@param op dew.ScatterOp|dew.ScatterOp[]  one for all results, or one for each
---@param index dew.Expression  an integer, flat and from 1
---@param expr dew.Expression
---@param vars dew.Variables?
---@param options dew.MapOptions  `out` is needed
---@return dew.Array ... the outputs
function dew.scatter(op, index, expr, vars, options) end

---An expression with positional parameters, for calling again and again.
---@param expr dew.Expression
---@param params? string[]  each "name", "name: type" or "name: type[]"; a function has its own
---@return dew.Kernel
function dew.kernel(expr, params) end

---@return dew.Device[] devices  GPUs first
---@return table<string, string> absent  the reason, by backend
function dew.devices() end

---The current device, or the named one.
---@param name string|dew.Device
---@return dew.Device? device
---@return string? reason
---@overload fun(): dew.Device
function dew.device(name) end

---Sets where new arrays go.
---@param device dew.Device|string
---@return dew.Device
function dew.use(device) end

---Computes the results of operators that nothing has used yet, and waits for queued work.
function dew.sync() end

---Changes the settings given, and returns them all.
---@param settings? dew.Config
---@return dew.Config
function dew.config(settings) end

---@return dew.Stats
function dew.stats() end

---The signatures of a function, method or operator, or with no topic a list of all.
---@param topic? string|function|userdata|dew.Device  a name, or one of dew's functions or objects
---@return string? text
---@return string? message
function dew.help(topic) end

---Draws a line plot of an array with one axis, or an image of one with two.
---@param array dew.Array
---@param options? dew.ShowOptions
---@return string? text  if it has not been printed
function dew.show(array, options) end

---Calls a function, and times it with the work that it queues on any device.
---@param f function
---@param options? {runs: integer}  calls it so many times, and gives the least
---@return number seconds
---@return string? remark  if kernels were compiled in that time
function dew.time(f, options) end

---@class dew.Unknown
---@field line integer
---@field name string  of a function, a type, a constant or a header

---@class dew.Finding
---@field line integer
---@field kind "warp-literal"|"shuffle"|"mask"|"ballot"|"inline-ptx"|"library"|"intrinsic"|"signature"|"nested-launch"
---@field message string  what is wrong, and what to write instead

---Translates CUDA source to HIP.
---@param source string
---@param options? {header: boolean?}  `header` asks for #define lines that do the translating instead
---@return string text
---@return dew.Unknown[] unknown  what it has left as it was
function dew.hipify(source, options) end

---Finds what assumes a warp of 32 lanes, or else runs only on NVIDIA.
---@param source string  CUDA or HIP
---@return dew.Finding[]
function dew.audit(source) end

---Runs the `dew` command.
---@param words string[]  what follows "dew"
---@param globals table  where the command finds Lua's standard libraries, such as _G
---@return integer status  for os.exit
function dew.command(words, globals) end

return dew
