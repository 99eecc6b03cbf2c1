"""The programs of problems.py for Numba, with fastmath and f32 constants. Each takes an output and then the inputs, and
fills the output, or else gives the number of its results. One that ends in `pieces` is told how many threads it has.

Inner loops count from 0 and add their offsets, which tells the compiler that no index is negative and so lets it
vectorize. In a parallel loop the counter is unsigned, and is cast before anything is subtracted from it."""

import functools
import inspect
import math

import numba
import numpy
from numba import prange
from numpy import int32, int64, uint32, uint64

real = numpy.float32
jit = functools.partial(numba.njit, fastmath=True, error_model="numpy")

# One running sum in f32 would lose its accuracy, so blocks of this many are added in double precision.
BLOCK = 4096


def list_forms(name, threads, out, inputs):
    program = globals()[name]
    takes_pieces = "pieces" in inspect.signature(program).parameters

    def compile(pieces):
        compiled = jit(program, parallel=pieces > 1)
        arguments = (out, *inputs, pieces) if takes_pieces else (out, *inputs)

        def run():
            count = compiled(*arguments)
            return out if count is None else out[:count]

        return run

    forms = {"serial": lambda: compile(1)}
    if threads > 1:
        forms["parallel"] = lambda: compile(threads)
    return forms


@jit
def piece_of(array, piece, pieces):
    return array[len(array) * int64(piece) // pieces : len(array) * (int64(piece) + 1) // pieces]


@jit
def block_of(array, block, length):
    return array[int64(block) * length : (int64(block) + 1) * length]


@jit
def sum_of(x):
    total = real(0)
    for j in range(len(x)):
        total += x[j]
    return total


@jit
def max_of(x):
    top = x[0]
    for j in range(len(x)):
        top = max(top, x[j])
    return top


# Broadcasts


def column3(out, m, e):
    results, flat = out.reshape(-1), m.reshape(-1)  # a stride that the compiler knows lets it work across rows
    for turn in prange(len(m)):
        i = int64(turn)
        factor = e[i, 0]
        for j in range(3):
            results[3 * i + j] = flat[3 * i + j] * factor


def column150(out, m, e):
    for i in prange(len(m)):
        factor = e[i, 0]
        for j in range(150):
            out[i, j] = m[i, j] * factor


def row(out, m, means, weights):
    for i in prange(len(m)):
        for j in range(100):
            out[i, j] = (m[i, j] - means[j]) * weights[j]


# Stencils


@jit
def diffuse_line(to, line, above, below, front, back):
    last, rate, six = len(line) - 1, real(0.1), real(6)
    for k in range(last - 1):
        around = above[k + 1] + below[k + 1] + front[k + 1] + back[k + 1] + line[k] + line[k + 2]
        to[k + 1] = line[k + 1] + rate * (around - six * line[k + 1])
    for k, left, right in ((0, 0, 1), (last, last - 1, last)):
        around = above[k] + below[k] + front[k] + back[k] + line[left] + line[right]
        to[k] = line[k] + rate * (around - six * line[k])


def stencil7(out, u):
    last = len(u) - 1
    for turn in prange(len(u)):
        i = int64(turn)
        front, plane, back = u[max(i - 1, 0)], u[i], u[min(i + 1, last)]
        for j in range(len(u)):
            diffuse_line(out[i, j], plane[j], plane[max(j - 1, 0)], plane[min(j + 1, last)], front[j], back[j])


@jit
def diffuse_row(to, line, above, below, before_first, after_last):
    last, rate, four = len(line) - 1, real(0.2), real(4)
    for j in range(last - 1):
        to[j + 1] = line[j + 1] + rate * (above[j + 1] + below[j + 1] + line[j] + line[j + 2] - four * line[j + 1])
    for j, left, right in ((0, before_first, 1), (last, last - 1, after_last)):
        to[j] = line[j] + rate * (above[j] + below[j] + line[left] + line[right] - four * line[j])


def stencil5(out, u):
    last = len(u) - 1
    for turn in prange(len(u)):
        i = int64(turn)
        diffuse_row(out[i], u[i], u[max(i - 1, 0)], u[min(i + 1, last)], 0, last)


def periodic(out, u):
    n = len(u)
    for turn in prange(n):
        i = int64(turn)
        diffuse_row(out[i], u[i], u[(i - 1) % n], u[(i + 1) % n], n - 1, 0)


def taps(out, x, weights):
    n = len(x)
    w = (weights[0], weights[1], weights[2], weights[3], weights[4], weights[5], weights[6], weights[7], weights[8])
    for turn in prange(n - 8):
        total = real(0)
        for k in range(9):
            total += w[k] * x[uint64(turn) + uint64(k)]
        out[uint64(turn) + uint64(4)] = total
    for end in (0, 1, 2, 3, n - 4, n - 3, n - 2, n - 1):
        out[end] = 0
        for k in range(9):
            out[end] += weights[k] * x[min(max(end + k - 4, 0), n - 1)]


def slices(out, u):
    for turn in prange(len(out)):
        i = int64(turn)
        above, line, below, to = u[i], u[i + 1], u[i + 2], out[i]
        for j in range(len(to)):
            to[j] = real(0.25) * (above[j + 1] + below[j + 1] + line[j] + line[j + 2])


# Chains of operators


def operators(out, x, y):
    for i in prange(len(x)):
        out[i] = (x[i] * y[i] + real(2) * x[i] - y[i] / real(3)) * x[i]


@jit
def distance_of(a, b, c):
    total = real(0)
    for i in range(len(a)):
        total += abs(a[i] - b[i]) * c[i] + real(1)
    return total


def distance(out, a, b, c):
    total = 0.0
    for block in prange((len(a) + BLOCK - 1) // BLOCK):
        total += distance_of(block_of(a, block, BLOCK), block_of(b, block, BLOCK), block_of(c, block, BLOCK))
    out[0] = total


# Matrices


def matvec(out, m, v):
    for i in prange(len(m)):
        total = real(0)
        for j in range(len(v)):
            total += m[i, j] * v[j]
        out[i] = total


def argmax(out, m):
    n = int32(m.shape[1])
    for i in prange(len(m)):
        line = m[i]
        top, first = max_of(line), n
        for j in range(len(line)):
            first = min(first, int32(j) if line[j] == top else n)
        out[i] = first


def column_sums(out, m, pieces):
    sums = numpy.zeros((pieces, len(out)), real)
    for piece in prange(pieces):
        rows, to = piece_of(m, piece, pieces), sums[piece]
        for i in range(len(rows)):
            for j in range(len(to)):
                to[j] += rows[i, j]
    for j in range(len(out)):
        out[j] = sum_of(sums[:, j])


def row_sums(out, m):
    for i in prange(len(m)):
        out[i] = sum_of(m[i])


def softmax(out, m):
    for i in prange(len(m)):
        line, to = m[i], out[i]
        top = max_of(line)
        for j in range(len(line)):
            to[j] = math.exp(line[j] - top)
        factor = real(1) / sum_of(to)
        for j in range(len(line)):
            to[j] *= factor


def sparse(out, starts, columns, values, x):
    for turn in prange(len(out)):
        i = int64(turn)
        total = real(0)
        for k in range(uint32(starts[i]), uint32(starts[i + 1])):
            total += values[k] * x[uint32(columns[k])]
        out[i] = total


def transpose(out, m):
    n, tile = len(m), 8
    for band in prange((n + tile - 1) // tile):
        first = int64(band) * tile
        for j in range(n):
            for i in range(first, min(first + tile, n)):
                out[uint64(i), j] = m[j, uint64(i)]


# Collectives


def histogram(out, x, pieces):
    counts = numpy.zeros((pieces, 256), int32)
    for piece in prange(pieces):
        own = counts[piece]
        for value in piece_of(x, piece, pieces):
            own[uint32(value * real(256))] += 1
    for j in range(256):
        out[j] = 0
        for piece in range(pieces):
            out[j] += counts[piece, j]


def running_sum(out, x, pieces):
    sums = numpy.zeros(pieces, real)
    for piece in prange(pieces - 1):
        sums[piece] = sum_of(piece_of(x, piece, pieces))
    for piece in prange(pieces):
        source, to = piece_of(x, piece, pieces), piece_of(out, piece, pieces)
        total = sum_of(sums[:piece])
        for i in range(len(source)):
            total += source[i]
            to[i] = total


@jit
def count_positive(x):
    count = 0
    for i in range(len(x)):
        count += x[i] > 0
    return count


@jit
def keep_positive(to, x):
    """Stores every element, so as not to branch. It stops at the last that is kept, and so stores nothing beyond."""
    end, count = len(x), uint64(0)
    while end > 0 and not x[end - 1] > 0:
        end -= 1
    for i in range(end):
        to[count] = x[i]
        count += uint64(x[i] > 0)
    return int64(count)


def filter(out, x, pieces):
    counts, ends = numpy.zeros(pieces, int64), numpy.zeros(pieces, int64)
    for piece in prange(pieces - 1):
        counts[piece] = count_positive(piece_of(x, piece, pieces))
    for piece in prange(pieces):
        first = 0
        for earlier in range(int64(piece)):
            first += counts[earlier]
        ends[piece] = first + keep_positive(out[first:], piece_of(x, piece, pieces))
    return ends[-1]


@jit
def moments_of(x, origin):
    total, squares = real(0), real(0)
    for i in range(len(x)):
        total += x[i] - origin
        squares += (x[i] - origin) * (x[i] - origin)
    return total, squares


def variance(out, x):
    """One pass. Measuring from the first element keeps the two sums from cancelling."""
    total, squares = 0.0, 0.0
    for block in prange((len(x) + BLOCK - 1) // BLOCK):
        moments = moments_of(block_of(x, block, BLOCK), x[0])
        total += moments[0]
        squares += moments[1]
    out[0] = squares / len(x) - (total / len(x)) ** 2


# Elementwise work


@jit
def costly(x):
    return x ** real(2.4) * math.sin(real(9) * x) + math.exp(math.cos(real(5) * x)) * math.log(real(1) + x)


def branch(out, x):
    for i in prange(len(x)):
        out[i] = costly(x[i]) if x[i] > real(0.99) else real(0.5) * x[i]


def time_of_day(out, t):
    """Unsigned, which spares it the corrections that make Python's quotients round down."""
    for i in prange(len(t)):
        seconds = uint32(t[i])
        minutes = uint32(seconds // uint32(60))
        hours = uint32(seconds // uint32(3600))
        out[i] = hours % uint32(24) * uint32(10000) + minutes % uint32(60) * uint32(100) + seconds % uint32(60)


def tone(out, phase):
    for i in prange(len(phase)):
        out[i] = math.sin(phase[i]) * math.exp(real(-3.3e-4) * phase[i])


def special(out, x, y):
    for i in prange(len(x)):
        out[i] = math.erf(x[i]) + math.log1p(y[i]) * math.atan2(x[i], y[i]) + y[i] ** x[i]


def noise(out):
    """SplitMix64, whose state is a counter, so that it vectorizes. Numba's own Mersenne Twister does not."""
    for i in prange(len(out)):
        z = (uint64(i) + uint64(1)) * uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
        out[i] = real(int32(z >> uint64(40))) * real(2.0**-24)


def axes(out, samples):
    numbers, times, values = out[0], out[1], out[2]
    step = real(30 / (len(samples) - 1))
    for i in prange(len(samples)):
        position = real(int32(i))
        numbers[i] = position + real(1)
        times[i] = position * step
        values[i] = samples[i]


def scene(out, x, y, discs):
    """The points are the inner loop, which is the one that vectorizes, in blocks that stay in the cache."""
    length = 1024
    for block in prange((len(x) + length - 1) // length):
        xs, ys, least = block_of(x, block, length), block_of(y, block, length), block_of(out, block, length)
        for i in range(len(least)):
            least[i] = real(3e38)
        for disc in range(len(discs)):
            a, b, r2 = discs[disc, 0], discs[disc, 1], discs[disc, 2]
            for i in range(len(least)):
                dx, dy = xs[i] - a, ys[i] - b
                least[i] = min(least[i], dx * dx + dy * dy - r2)


# Loops


def mandelbrot(out, pieces):
    side = len(out)
    step = real(3 / side)
    for piece in prange(pieces):
        for i in range(int64(piece), side, pieces):  # spreads the slow rows over the threads
            for j in range(side):
                a, b = real(j + 1) * step - real(2.25), real(i + 1) * step - real(1.5)
                x, y, count = real(0), real(0), 0
                while count < 256 and x * x + y * y <= real(4):
                    x, y = x * x - y * y + a, real(2) * x * y + b
                    count += 1
                out[i, j] = count


def nbody(out, bodies):
    n = len(bodies)
    x, y, z, mass = bodies[:, 0].copy(), bodies[:, 1].copy(), bodies[:, 2].copy(), bodies[:, 3].copy()
    for i in prange(n):
        ax, ay, az = real(0), real(0), real(0)
        for j in range(n):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            r = real(1) / math.sqrt(dx * dx + dy * dy + dz * dz + real(0.01))
            pull = mass[j] * r * r * r
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        out[i, 0], out[i, 1], out[i, 2] = ax / n, ay / n, az / n
