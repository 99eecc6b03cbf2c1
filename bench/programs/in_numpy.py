"""The programs of problems.py in NumPy, in place wherever it allows. Each takes an output and then the
inputs, makes its temporaries, and gives the function that is timed, or several by the names of their forms. That
function gives the result."""

import numpy

real = numpy.float32


def list_forms(name, threads, out, inputs):
    runs = globals()[name](out, *inputs)
    if callable(runs):
        runs = {"whole": runs}
    return {form: lambda run=run: run for form, run in runs.items()}


# Broadcasts


def column3(out, m, e):
    def by_columns():
        for j in range(3):
            numpy.multiply(m[:, j], e[:, 0], out=out[:, j])
        return out

    return {"whole": column150(out, m, e), "by-columns": by_columns}


def column150(out, m, e):
    return lambda: numpy.multiply(m, e, out=out)


def row(out, m, means, weights):
    def run():
        numpy.subtract(m, means, out=out)
        return numpy.multiply(out, weights, out=out)

    return run


# Stencils


def diffusion(out, u, rate, wraps):
    before_first, after_last = (-1, 0) if wraps else (0, -1)

    def run():
        numpy.multiply(u, real(1 / rate - 2 * u.ndim), out=out)
        for axis in range(u.ndim):
            total, source = out.swapaxes(0, axis), u.swapaxes(0, axis)
            total[1:] += source[:-1]
            total[:-1] += source[1:]
            total[0] += source[before_first]
            total[-1] += source[after_last]
        return numpy.multiply(out, real(rate), out=out)

    return run


def stencil7(out, u):
    return diffusion(out, u, 0.1, wraps=False)


def stencil5(out, u):
    return diffusion(out, u, 0.2, wraps=False)


def periodic(out, u):
    return diffusion(out, u, 0.2, wraps=True)


def taps(out, x, weights):
    return lambda: numpy.correlate(numpy.pad(x, 4, "edge"), weights)


def slices(out, u):
    def run():
        numpy.add(u[:-2, 1:-1], u[2:, 1:-1], out=out)
        numpy.add(out, u[1:-1, :-2], out=out)
        numpy.add(out, u[1:-1, 2:], out=out)
        return numpy.multiply(out, real(0.25), out=out)

    return run


# Chains of operators


def operators(out, x, y):
    term = numpy.empty_like(x)

    def run():
        numpy.multiply(x, y, out=out)
        numpy.add(out, numpy.multiply(x, real(2), out=term), out=out)
        numpy.subtract(out, numpy.multiply(y, real(1 / 3), out=term), out=out)
        return numpy.multiply(out, x, out=out)

    return run


def distance(out, a, b, c):
    terms = numpy.empty_like(a)

    def run():
        numpy.subtract(a, b, out=terms)
        numpy.abs(terms, out=terms)
        numpy.multiply(terms, c, out=terms)
        return numpy.add(terms, real(1), out=terms).sum()

    return run


# Matrices


def matvec(out, m, v):
    return lambda: numpy.dot(m, v, out=out)


def argmax(out, m):
    return lambda: m.argmax(axis=1, out=out)


def column_sums(out, m):
    ones = numpy.ones_like(out)
    return {"sum": lambda: m.sum(axis=0, out=out), "blas": lambda: numpy.dot(ones, m, out=out)}


def row_sums(out, m):
    ones = numpy.ones_like(out)
    return {"sum": lambda: m.sum(axis=1, out=out), "blas": lambda: numpy.dot(m, ones, out=out)}


def softmax(out, m):
    def run():
        numpy.subtract(m, m.max(axis=1, keepdims=True), out=out)
        numpy.exp(out, out=out)
        return numpy.multiply(out, 1 / out.sum(axis=1, keepdims=True), out=out)

    return run


def sparse(out, starts, columns, values, x):
    terms = numpy.empty_like(values)
    # NumPy would otherwise widen the positions in every call.
    starts, columns = starts[:-1].astype(numpy.intp), columns.astype(numpy.intp)

    def run():
        x.take(columns, out=terms, mode="clip")  # the default mode copies through a buffer
        numpy.multiply(terms, values, out=terms)
        return numpy.add.reduceat(terms, starts, out=out)

    return run


def transpose(out, m):
    def run():
        out[:] = m.T
        return out

    return run


# Collectives


def histogram(out, x):
    bins = numpy.empty(len(x), numpy.intp)

    def run():
        numpy.multiply(x, real(256), out=bins, casting="unsafe")
        return numpy.bincount(bins, minlength=256)

    return run


def running_sum(out, x):
    return lambda: x.cumsum(out=out)


def filter(out, x):
    return {"mask": lambda: x[x > 0], "compress": lambda: x.compress(x > 0)}


def variance(out, x):
    deviations = numpy.empty_like(x)

    def in_place():
        numpy.subtract(x, x.mean(), out=deviations)
        return numpy.square(deviations, out=deviations).mean()

    return {"var": x.var, "in-place": in_place}


# Elementwise work


def branch(out, given):
    def run():
        numpy.multiply(given, real(0.5), out=out)
        rare = numpy.flatnonzero(given > real(0.99))
        x = given[rare]
        out[rare] = x ** real(2.4) * numpy.sin(9 * x) + numpy.exp(numpy.cos(5 * x)) * numpy.log(1 + x)
        return out

    return run


def time_of_day(out, t):
    """Only `//` has a vector loop, so the remainders are folded into a sum of quotients."""
    part = numpy.empty_like(t)

    def run():
        total = t
        for divisor, weight in (60, 100 - 60), (3600, 10000 - 60 * 100), (86400, -24 * 10000):
            numpy.floor_divide(t, numpy.int32(divisor), out=part)
            numpy.multiply(part, numpy.int32(weight), out=part)
            total = numpy.add(total, part, out=out)
        return out

    return run


def tone(out, phase):
    envelope = numpy.empty_like(phase)

    def run():
        numpy.multiply(phase, real(-3.3e-4), out=envelope)
        numpy.exp(envelope, out=envelope)
        numpy.sin(phase, out=out)
        return numpy.multiply(out, envelope, out=out)

    return run


def erf(x):
    """NumPy has none. This is 7.1.26 of Abramowitz and Stegun, which is good to 1.5e-7."""
    t = 1 / (1 + 0.3275911 * abs(x))
    tail = t * 1.061405429
    for coefficient in -1.453152027, 1.421413741, -0.284496736, 0.254829592:
        tail += coefficient
        tail *= t
    tail *= numpy.exp(-x * x)
    return numpy.copysign(1 - tail, x)


def special(out, x, y):
    term = numpy.empty_like(x)

    def run():
        numpy.log1p(y, out=out)
        numpy.multiply(out, numpy.arctan2(x, y, out=term), out=out)
        numpy.add(out, numpy.power(y, x, out=term), out=out)
        return numpy.add(out, erf(x), out=out)

    return run


def noise(out):
    def drawing_from(bits):
        generator = numpy.random.Generator(bits)
        return lambda: generator.random(dtype=real, out=out)

    return {"pcg64": drawing_from(numpy.random.PCG64(1)), "sfc64": drawing_from(numpy.random.SFC64(1))}


def axes(out, samples):
    n = len(samples)

    def run():
        out[0] = numpy.arange(1, n + 1, dtype=real)
        numpy.subtract(out[0], real(1), out=out[1])
        out[1] *= real(30 / (n - 1))
        out[2] = samples
        return out

    return run


def scene(out, x, y, discs):
    dx, dy = numpy.empty_like(x), numpy.empty_like(y)

    def run():
        out.fill(numpy.inf)
        for a, b, r2 in discs:
            numpy.square(numpy.subtract(x, a, out=dx), out=dx)
            numpy.square(numpy.subtract(y, b, out=dy), out=dy)
            numpy.add(dx, dy, out=dx)
            numpy.subtract(dx, r2, out=dx)
            numpy.minimum(out, dx, out=out)
        return out

    return run


# Loops


def mandelbrot(out):
    """Points are dropped as they escape, so that later rounds have less to do."""
    side, counts = len(out), out.reshape(-1)

    def run():
        steps = numpy.arange(1, side + 1, dtype=real) * real(3 / side)
        a, b = numpy.tile(steps - 2.25, side), numpy.repeat(steps - 1.5, side)
        x, y, inside = a, b, numpy.arange(side * side)
        counts.fill(256)
        for count in range(1, 256):
            xx, yy = x * x, y * y
            stays = xx + yy <= 4
            counts[inside[~stays]] = count
            x, y = (xx - yy + a)[stays], (2 * x * y + b)[stays]
            a, b, inside = a[stays], b[stays], inside[stays]
        return out

    return run


def nbody(out, bodies):
    """A few bodies at a time, so that the temporaries stay in the cache."""
    n, block = len(bodies), 16

    def run():
        positions, masses = bodies[:, :3].T.copy(), bodies[:, 3] / real(n)
        for first in range(0, n, block):
            d = positions[:, None, :] - positions[:, first : first + block, None]
            squares = numpy.einsum("kij,kij->ij", d, d)
            squares += real(0.01)
            squares *= numpy.sqrt(squares)
            numpy.einsum("kij,ij->ik", d, masses / squares, out=out[first : first + block])
        return out

    return run
