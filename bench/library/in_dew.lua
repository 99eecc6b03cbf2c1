-- The calls of library_problems.py in dew, as in programs/in_dew.lua.
local allocating = require "bench.programs.allocating"
local dew = require "dew"

---@type table<string, fun(out: table, ...: table): function>
local calls = {}

function calls.sort(out, x) return function() return x:sort { out = out } end end

function calls.argsort(_, x) return allocating(function() return x:argsort() end) end

calls.sort_f64, calls.sort_rows, calls.argsort_rows = calls.sort, calls.sort, calls.argsort

function calls.median(_, x) return function() return x:median() end end

function calls.topk(_, x) return allocating(function() return (x:topk(100)) end) end

function calls.unique(_, x) return allocating(function() return select(2, x:unique()) end) end

function calls.search(_, sorted, values) return allocating(function() return dew.search(sorted, values) end) end

function calls.matmul(out, a, b) return function() return dew.matmul(a, b, { out = out }) end end

function calls.matmul_turned(out, a, b) return calls.matmul(out, a:transpose(), b) end

function calls.solve(_, a, b) return allocating(function() return dew.solve(a, b) end) end

calls.matmul_small, calls.matmul_batch, calls.solve_small = calls.matmul, calls.matmul, calls.solve

function calls.lstsq(_, a, b) return allocating(function() return dew.lstsq(a, b) end) end

function calls.fft(_, pairs)
   local signal = pairs:group("complex<" .. pairs.type .. ">")
   local options = { axis = #signal.shape == 1 and 1 or { 1, 2 } }
   return allocating(function() return dew.fft(signal, options) end)
end

for _, kind in ipairs { "small", "f64", "mixed", "prime", "square" } do calls["fft_" .. kind] = calls.fft end

function calls.csv(_, path)
   return allocating(function()
      local columns = assert(dew.load(path:bytes()))
      for i = 1, #columns - 1 do columns[i]:free() end
      return columns[#columns]
   end)
end

return calls
