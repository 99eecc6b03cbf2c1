"""What each program is given, and what it must compute. A function here takes about how many elements to use, and
works out its answer with NumPy in f64, by the definition and with no thought of speed. No contestant shares this code.
"""

import math
from dataclasses import dataclass

import numpy


@dataclass
class Problem:
    n: int  # the one length from which a compiled program works out its shapes
    inputs: list
    answer: numpy.ndarray  # None for random numbers, which are judged by their statistics
    type: str = "f32"  # of the results; integers must be exact
    size: tuple = None  # what the table shows, if not the first input's shape
    room: tuple = None  # the output's shape, if not the answer's
    tolerance: float = 1e-5
    scale: numpy.ndarray = None  # what the tolerance is a share of, if not the larger of the answer and 1
    misses: float = 0  # the share of the results that may be wrong
    csv: str = None  # the text of a file, the bytes of whose path are then the one input


generator = numpy.random.default_rng(0)


def pose(name, count):
    """A program gets the same inputs whichever others ran before it."""
    global generator
    generator = numpy.random.default_rng(0)
    return globals()[name](count)


def uniform(shape, low=0, high=1):
    return low + (high - low) * generator.random(shape, numpy.float32)


def square(count, low=0, high=1):
    side = math.isqrt(count)
    return uniform((side, side), low, high)


def f64(array):
    return array.astype(numpy.float64)


# Broadcasts


def scaled_rows(count, length):
    rows = count // length
    m, e = uniform((rows, length), 1, 2), uniform((rows, 1), 1, 2)
    return Problem(rows, [m, e], f64(m) * e)


def column3(count):
    """Rows of 3, each times its own factor."""
    return scaled_rows(count, 3)


def column150(count):
    """Rows of 150, each times its own factor."""
    return scaled_rows(count, 150)


def row(count):
    """Rows of 100, each less the same means and times the same weights."""
    m, means, weights = uniform((count // 100, 100)), uniform(100), uniform(100, 1, 2)
    return Problem(len(m), [m, means, weights], (f64(m) - means) * weights)


# Stencils


def diffusion(u, rate, edge):
    padded = numpy.pad(f64(u), 1, edge)
    change = -2 * u.ndim * f64(u)
    for axis in range(u.ndim):
        for neighbours in slice(None, -2), slice(2, None):
            window = [slice(1, -1)] * u.ndim
            window[axis] = neighbours
            change += padded[tuple(window)]
    return Problem(len(u), [u], u + rate * change)


def stencil7(count):
    """A step of diffusion in a cube, with clamped edges."""
    side = min(150, round(count ** (1 / 3)))
    return diffusion(uniform((side, side, side)), 0.1, "edge")


def stencil5(count):
    """A step of diffusion in a square, with clamped edges."""
    return diffusion(square(count), 0.2, "edge")


def periodic(count):
    """A step of diffusion in a square, with wrapped edges."""
    return diffusion(square(count), 0.2, "wrap")


def taps(count):
    """A filter of 9 taps, with clamped ends."""
    x, weights = uniform(count), uniform(9)
    return Problem(count, [x, weights], numpy.correlate(numpy.pad(f64(x), 4, "edge"), f64(weights)))


def slices(count):
    """A Jacobi step: for each interior point of a square, the mean of its four neighbours."""
    u = square(count)
    return Problem(len(u), [u], (f64(u[:-2, 1:-1]) + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4)


# Chains of operators


def operators(count):
    """A polynomial in two arrays."""
    inputs = [uniform(count, -1, 1), uniform(count, -1, 1)]
    x, y = map(f64, inputs)
    return Problem(count, inputs, (x * y + 2 * x - y / 3) * x)


def distance(count):
    """A weighted sum of absolute differences."""
    inputs = [uniform(count), uniform(count), uniform(count)]
    a, b, c = map(f64, inputs)
    return Problem(count, inputs, (abs(a - b) * c + 1).sum(keepdims=True))


# Matrices


def matvec(count):
    """A square matrix by a vector."""
    m = square(count)
    v = uniform(len(m))
    return Problem(len(m), [m, v], f64(m) @ f64(v))


def argmax(count):
    """The position, from 0, of the first greatest element in each row."""
    m = square(count)
    return Problem(len(m), [m], f64(m).argmax(axis=1), "i64")


def column_sums(count):
    """The sum of each column."""
    m = square(count)
    return Problem(len(m), [m], f64(m).sum(axis=0))


def row_sums(count):
    """The sum of each row."""
    m = square(count)
    return Problem(len(m), [m], f64(m).sum(axis=1))


def softmax(count):
    """The softmax of each row. A program must subtract the row's maximum, or these would overflow."""
    m = square(count, 84, 100)
    powers = numpy.exp(f64(m))
    answer = powers / powers.sum(axis=1, keepdims=True)
    return Problem(len(m), [m], answer, scale=answer)


def sparse(count):
    """A CSR matrix with 1 to 31 entries in a row, by a vector. Positions are from 0."""
    rows = count // 16
    lengths = generator.integers(1, 32, rows)
    starts = numpy.concatenate([[0], lengths.cumsum()]).astype(numpy.int32)
    owners = numpy.arange(rows).repeat(lengths)
    places = numpy.sort(owners * rows + generator.integers(0, rows, len(owners)))
    columns = (places % rows).astype(numpy.int32)
    values, x = uniform(len(columns)), uniform(rows)
    answer = numpy.bincount(owners, f64(values) * x[columns])
    return Problem(rows, [starts, columns, values, x], answer, size=(rows, 16))


def transpose(count):
    """A packed copy of a square's transpose."""
    m = square(count)
    return Problem(len(m), [m], f64(m).T, tolerance=0)


# Collectives


def histogram(count):
    """How many elements fall in each of 256 equal bins from 0 to 1."""
    x = uniform(count)
    return Problem(count, [x], numpy.histogram(f64(x), 256, (0, 1))[0], "i32")


def running_sum(count):
    """The sum of each prefix. The tolerance admits the drift of one f32 accumulator, which is how NumPy does it."""
    x = uniform(count)
    return Problem(count, [x], f64(x).cumsum(), tolerance=2e-4)


def filter(count):
    """The positive elements, which are half of all, in order."""
    x = uniform(count, -1, 1)
    return Problem(count, [x], f64(x[x > 0]), room=x.shape, tolerance=0)


def variance(count):
    """The variance of numbers whose mean is too large for a sum of squares in f32."""
    x = uniform(count, 1000, 1010)
    return Problem(count, [x], f64(x).var(keepdims=True))


# Elementwise work


def branch(count):
    """Half of x, except for the 1% of elements that take five math functions."""
    given = uniform(count)
    rare = given > numpy.float32(0.99)
    answer = f64(given) / 2
    x = f64(given[rare])
    answer[rare] = x**2.4 * numpy.sin(9 * x) + numpy.exp(numpy.cos(5 * x)) * numpy.log(1 + x)
    return Problem(count, [given], answer)


def time_of_day(count):
    """Seconds as a time of day, in the digits hhmmss."""
    t = generator.integers(0, 10**9, count, numpy.int32)
    return Problem(count, [t], t // 3600 % 24 * 10000 + t // 60 % 60 * 100 + t % 60, "i32")


def tone(count):
    """87 seconds of a dying 440 Hz tone, from its phase. The argument of sin reaches 240,000, and that of exp -79."""
    phase = numpy.linspace(0, math.tau * 440 * 87, count, dtype=numpy.float32)
    envelope = numpy.exp(-3.3e-4 * f64(phase))
    scale = numpy.maximum(envelope, 2e-34)  # -Ofast flushes denormals to zero
    return Problem(count, [phase], numpy.sin(f64(phase)) * envelope, tolerance=1e-4, scale=scale)


def special(count):
    """A formula of erf, log1p, atan2 and pow."""
    inputs = [uniform(count // 4, -2, 2), uniform(count // 4, 0.1, 4)]
    x, y = map(f64, inputs)
    erf = numpy.fromiter(map(math.erf, x.tolist()), numpy.float64)
    return Problem(len(x), inputs, erf + numpy.log1p(y) * numpy.arctan2(x, y) + y**x)


def noise(count):
    """Uniform random numbers in [0, 1), from any generator that is fit for simulations."""
    return Problem(count, [], None, size=(count,), room=(count,))


def axes(count):
    """Three f32 arrays for plotting a u8 recording: the samples' numbers, their times, and their values."""
    samples = generator.integers(0, 256, count // 3, numpy.uint8)
    n = len(samples)
    answer = numpy.stack([numpy.arange(1, n + 1), numpy.linspace(0, 30, n), samples])
    return Problem(n, [samples], answer, size=answer.shape, tolerance=1e-6)


def scene(count):
    """For each point, its least power with respect to 400 discs, each an x, a y and a squared radius."""
    n = max(count // 64, 100)
    x, y, discs = uniform(n), uniform(n), uniform((400, 3))
    answer = numpy.full(n, math.inf)
    for a, b, r2 in f64(discs):
        answer = numpy.minimum(answer, (f64(x) - a) ** 2 + (f64(y) - b) ** 2 - r2)
    return Problem(n, [x, y, discs], answer, size=(n, 400))


# Loops


def mandelbrot(count):
    """The rounds, up to 256, before each point escapes. An orbit near the set's edge magnifies its rounding errors,
    so a few counts differ between any two programs."""
    side = math.isqrt(count) // 2
    steps = numpy.arange(1, side + 1) * (3 / side)
    c = (steps - 2.25 + 1j * (steps[:, None] - 1.5)).ravel()
    z, inside, counts = numpy.zeros_like(c), numpy.arange(c.size), numpy.zeros(c.size, int)
    for _ in range(256):
        counts[inside] += 1
        z = z * z + c
        stays = z.real**2 + z.imag**2 <= 4
        z, c, inside = z[stays], c[stays], inside[stays]
    return Problem(side, [], counts.reshape(side, side), "i32", size=(side, side), misses=0.01)


def nbody(count):
    """The softened pull of all bodies on each, over their number. A body is its position and then its mass."""
    n = 2 * math.isqrt(count)
    bodies = uniform((n, 4))
    positions, masses = f64(bodies[:, :3]), f64(bodies[:, 3])
    answer = numpy.empty((n, 3))
    for i in range(n):
        d = positions - positions[i]
        squares = numpy.einsum("jk,jk->j", d, d) + 0.01
        answer[i] = (masses / (squares * numpy.sqrt(squares))) @ d / n
    return Problem(n, [bodies], answer, size=(n,))
