"""What each call of the library is given, and its answer, as in programs/problems.py. Positions are from 1, and a
complex number is a last axis of two."""

import math

import numpy

from problems import Problem, f64


def pose(name, count):
    global generator
    generator = numpy.random.default_rng(0)
    return globals()[name](count)


def normal(*shape, type=numpy.float32):
    return generator.standard_normal(shape, type)


def type_of(array):
    return "f32" if array.dtype == numpy.float32 else "f64"


# Sorting and selecting


def sorted_rows(x):
    return Problem(0, [x], numpy.sort(x), type_of(x), tolerance=0)


def order_of_rows(x):
    return Problem(0, [x], numpy.argsort(x, kind="stable") + 1, "i32")


def sort(count):
    return sorted_rows(normal(count))


def sort_f64(count):
    return sorted_rows(normal(count, type=numpy.float64))


def sort_rows(count):
    return sorted_rows(normal(count // 32, 32))


def argsort(count):
    return order_of_rows(normal(count))


def argsort_rows(count):
    return order_of_rows(normal(count // 32, 32))


def median(count):
    x = normal(count) + 5
    return Problem(0, [x], numpy.array([numpy.median(f64(x))]), tolerance=2e-7)


def topk(count):
    """The hundred greatest, whose positions must be found too."""
    x = normal(count)
    return Problem(0, [x], numpy.sort(x)[:-101:-1], tolerance=0)


def unique(count):
    """The counts of about a tenth as many integers."""
    x = generator.integers(0, count // 10, count, numpy.int32)
    return Problem(0, [x], numpy.unique(x, return_counts=True)[1], "i64")


def search(count):
    table, values = numpy.sort(normal(count // 4)), normal(count // 4)
    return Problem(0, [table, values], numpy.searchsorted(table, values) + 1, "i32")


# Linear algebra


def product(a, b, answer):
    return Problem(0, [a, b], answer, type_of(a), scale=numpy.full(answer.shape, math.sqrt(a.shape[-1])))


def square_product(side):
    a, b = normal(side, side), normal(side, side)
    return product(a, b, f64(a) @ b)


def matmul_small(count):
    return square_product(64)


def matmul(count):
    return square_product(math.isqrt(count) // 2)


def matmul_turned(count):
    """The transpose of one f64 matrix by another."""
    side = math.isqrt(count) // 4
    a, b = normal(side, side, type=numpy.float64), normal(side, side, type=numpy.float64)
    return product(a, b, a.T @ b)


def matmul_batch(count):
    a, b = normal(count // 64, 4, 4), normal(count // 64, 4, 4)
    return product(a, b, f64(a) @ b)


def system(rows, columns):
    a, x = normal(rows, columns, type=numpy.float64), normal(columns, type=numpy.float64)
    return Problem(0, [a, a @ x], x, "f64", tolerance=1e-8)


def solve_small(count):
    return system(64, 64)


def solve(count):
    return system(math.isqrt(count) // 2, math.isqrt(count) // 2)


def lstsq(count):
    return system(count // 32, 16)


# Fourier transforms


def spectrum(*shape, type=numpy.float32):
    pairs = normal(*shape, 2, type=type)
    answer = numpy.fft.fftn(f64(pairs).view(complex)[..., 0])[..., None].view(float)
    scale = numpy.full(answer.shape, math.sqrt(math.prod(shape)))
    tolerance = 30 * numpy.finfo(type).eps
    return Problem(0, [pairs], answer, type_of(pairs), size=shape, tolerance=tolerance, scale=scale)


def fft_small(count):
    return spectrum(4096)


def fft(count):
    return spectrum(1 << (count // 4).bit_length() - 1)


def fft_f64(count):
    return spectrum(1 << (count // 64).bit_length() - 1, type=numpy.float64)


def fft_mixed(count):
    return spectrum(10 ** (len(str(count)) - 2))


def fft_prime(count):
    length = count // 40
    while any(length % factor == 0 for factor in range(2, math.isqrt(length) + 1)):
        length += 1
    return spectrum(length, type=numpy.float64)


def fft_square(count):
    return spectrum(math.isqrt(count) // 2, math.isqrt(count) // 2)


# Files


def csv(count):
    """The last column of a table of numbers, all of which is loaded."""
    table = normal(count // 40, 8, type=numpy.float64).round(6) * 100
    lines = ["a,b,c,d,e,f,g,h"] + [",".join(f"{cell:.4f}" for cell in row) for row in table]
    return Problem(0, [], table[:, -1], "f64", size=table.shape, tolerance=1e-12, csv="\n".join(lines))
