-- The whole programs of the CPU benchmark, in the order of its table.
--
-- To add one, name it here. Then write a function of that name in problems.py, which says what it computes, and in
-- each of in_dew.lua, in_numpy.py, in_numba.py and in_c.c. One whose lanes diverge belongs in in_ispc.ispc as well.

---@type string[]
return {
   "column3", "column150", "row",
   "stencil7", "stencil5", "periodic", "taps", "slices",
   "operators", "distance",
   "matvec", "argmax", "column_sums", "row_sums", "softmax", "sparse", "transpose",
   "histogram", "running_sum", "filter", "variance",
   "branch", "time_of_day", "tone", "special", "noise", "axes", "scene",
   "mandelbrot", "nbody",
}
