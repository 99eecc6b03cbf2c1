-- The calls of the library's table, in order, each with the speed against NumPy that it should reach.

---@type [string, number?][]
return {
   { "sort", 0.5 }, { "sort_f64", 0.5 }, { "sort_rows", 0.5 }, { "argsort", 2 }, { "argsort_rows", 2 },
   { "median", 1 }, { "topk", 1 }, { "unique" }, { "search" },
   { "matmul_small", 0.9 }, { "matmul", 0.9 }, { "matmul_turned", 0.9 }, { "matmul_batch" },
   { "solve_small", 0.9 }, { "solve", 0.9 }, { "lstsq", 0.9 },
   { "fft_small", 1 }, { "fft", 1 }, { "fft_f64", 1 }, { "fft_mixed", 1 }, { "fft_prime", 1 }, { "fft_square", 1 },
   { "csv", 1 },
}
