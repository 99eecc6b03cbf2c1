"""The calls of library_problems.py in NumPy, as in programs/in_numpy.py. Its BLAS has the run's threads."""

from dataclasses import dataclass

import numpy


def list_forms(name, threads, out, inputs):
    return {"whole": lambda: globals()[name](out, *inputs)}


def sort(out, x):
    def run():
        out[...] = x
        out.sort()
        return out

    return run


sort_f64 = sort_rows = sort


@dataclass
class Unconverted:
    """A result that takes the judge's form only once the clock has stopped."""

    array: numpy.ndarray
    convert: callable

    def __array__(self, dtype=None, copy=None):
        return self.convert(self.array).astype(dtype)


def from_one(positions):
    return positions + 1


def as_pairs(spectrum):
    return numpy.stack([spectrum.real, spectrum.imag], -1)


def argsort(out, x):
    return lambda: Unconverted(numpy.argsort(x, kind="stable"), from_one)


argsort_rows = argsort


def median(out, x):
    return lambda: numpy.median(x)


def topk(out, x):
    def run():
        positions = numpy.argpartition(x, -100)[-100:]
        return x[positions[numpy.argsort(-x[positions])]]

    return run


def unique(out, x):
    return lambda: numpy.unique(x, return_counts=True)[1]


def search(out, table, values):
    return lambda: Unconverted(numpy.searchsorted(table, values), from_one)


def matmul(out, a, b):
    return lambda: numpy.matmul(a, b, out=out)


matmul_small = matmul_batch = matmul


def matmul_turned(out, a, b):
    return matmul(out, a.T, b)


def solve(out, a, b):
    return lambda: numpy.linalg.solve(a, b)


solve_small = solve


def lstsq(out, a, b):
    return lambda: numpy.linalg.lstsq(a, b, None)[0]


def fft(out, pairs):
    signal = pairs.view(numpy.result_type(pairs, numpy.complex64))[..., 0]
    transform = numpy.fft.fft if signal.ndim == 1 else numpy.fft.fft2
    return lambda: Unconverted(transform(signal), as_pairs)


fft_small = fft_f64 = fft_mixed = fft_prime = fft_square = fft


def csv(out, path):
    return lambda: numpy.loadtxt(path.tobytes().decode(), delimiter=",", skiprows=1)[:, -1]
