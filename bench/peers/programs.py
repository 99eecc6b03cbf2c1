"""The programs of bench/programs.lua for Numba and for NumPy. Each takes the output, the input and the side."""

import functools
import math

import numpy

real = numpy.float32
prange = range


def mandelbrot(out, u, side):
    step, counts = real(3 / side), out.reshape(side, side)
    for turn in prange(side):
        i = turn * 17 % side if side % 17 else numpy.int64(turn)  # spreads the slow rows over the threads
        for j in range(side):
            a, b = real(j + 1) * step - real(2.25), real(i + 1) * step - real(1.5)
            x, y, count = real(0), real(0), 0
            while count < 256 and x * x + y * y <= real(4):
                x, y, count = x * x - y * y + a, real(2) * x * y + b, count + 1
            counts[i, j] = count


def stencil(out, u, side):
    grid, results, last, rate, four = u.reshape(side, side), out.reshape(side, side), side - 1, real(0.2), real(4)
    for turn in prange(side):
        i = numpy.int64(turn)
        above, row, below, to = grid[max(i - 1, 0)], grid[i], grid[min(i + 1, last)], results[i]
        for j in range(side - 2):  # from 0, which tells the compiler that no index is negative
            to[j + 1] = row[j + 1] + rate * (above[j + 1] + below[j + 1] + row[j] + row[j + 2] - four * row[j + 1])
        for j, left, right in ((0, 0, 1), (last, last - 1, last)):
            to[j] = row[j] + rate * (above[j] + below[j] + row[left] + row[right] - four * row[j])


def nbody(out, bodies, count):
    x, y, z, mass = bodies[0::4].copy(), bodies[1::4].copy(), bodies[2::4].copy(), bodies[3::4].copy()
    for i in prange(count):
        ax, ay, az = real(0), real(0), real(0)
        for j in range(count):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            r = real(1) / math.sqrt(dx * dx + dy * dy + dz * dz + real(0.01))
            pull = mass[j] * r * r * r
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        out[3 * i], out[3 * i + 1], out[3 * i + 2] = ax / count, ay / count, az / count


def numba_forms(name, threads, *arguments):
    import numba

    global prange
    prange = numba.prange
    program = {"mandelbrot": mandelbrot, "stencil": stencil, "nbody": nbody}.get(name)

    def compile(parallel):
        return functools.partial(numba.njit(program, fastmath=True, error_model="numpy", parallel=parallel), *arguments)

    forms = {"serial": False, "parallel": True} if threads > 1 else {"serial": False}
    return {form: functools.partial(compile, parallel) for form, parallel in forms.items() if program}


def numpy_forms(name, threads, out, u, side):
    axis = {"columns": 0, "rows": 1}.get(name)
    return {} if axis is None else {"sum": lambda: functools.partial(u.reshape(side, side).sum, axis=axis, out=out)}
