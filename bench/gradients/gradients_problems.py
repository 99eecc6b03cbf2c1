"""A step of training, as in programs/problems.py. The gradient is worked out by hand."""

import numpy

from problems import Problem, f64

RATE = 0.1


def pose(name, count):
    global generator
    generator = numpy.random.default_rng(0)
    return globals()[name](count)


def normal(*shape):
    return generator.standard_normal(shape, numpy.float32)


def network(count):
    """The weights after one step of descent on the cross entropy of a 784-128-10 network. A label counts from 1."""
    batch = min(256, count // 100)
    x, labels = normal(batch, 784), generator.integers(1, 11, (batch, 1), numpy.int32)
    weights = [0.05 * normal(*shape) for shape in [(784, 128), (128,), (128, 10), (10,)]]
    w1, b1, w2, b2 = map(f64, weights)
    hidden = numpy.maximum(x @ w1 + b1, 0)
    odds = numpy.exp(hidden @ w2 + b2)
    by_scores = (odds / odds.sum(1, keepdims=True) - (labels == numpy.arange(1, 11))) / batch
    by_hidden = by_scores @ w2.T * (hidden > 0)
    gradients = [x.T @ by_hidden, by_hidden.sum(0), hidden.T @ by_scores, by_scores.sum(0)]
    answer = numpy.concatenate([(w - RATE * gradient).ravel() for w, gradient in zip(weights, gradients)])
    return Problem(0, [x, labels, *weights], answer, tolerance=1e-6)
