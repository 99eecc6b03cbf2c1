"""The process that sets each program's problem, and checks every contestant's result. It answers as a contestant does
(see bench/peer.lua), but to these requests:

    pose FAMILY NAME COUNT FOLDER   saves the inputs there as 1.npy and so on; answers with the fields of a `load`
    check PATH                      reads a packed result; answers with "right", or with what is wrong
"""

import importlib
import math
import os
import sys

sys.dont_write_bytecode = True
sys.path.append(os.path.join(os.path.dirname(__file__), "..", "peers"))
sys.path.append(os.path.join(os.path.dirname(__file__), "..", "library"))
sys.path.append(os.path.join(os.path.dirname(__file__), "..", "gradients"))
from serve import serve

TYPES = {"f32": "float32", "f64": "float64", "i32": "int32", "i64": "int64"}

# A sound generator strays this many standard deviations in about one test of 500 million.
SIGMAS = 6


def find_difference(got, problem):
    answer = problem.answer.ravel()
    if problem.type in ("f32", "f64"):
        scale = numpy.maximum(abs(answer), 1) if problem.scale is None else problem.scale.ravel()
        right = abs(got - answer) <= problem.tolerance * scale
    else:
        right = got == answer
    wrong = numpy.flatnonzero(~right)
    if len(wrong) <= problem.misses * len(answer):
        return None
    return f"element {wrong[0] + 1} is {got[wrong[0]]:.9g}, not {answer[wrong[0]]:.9g}"


def find_bias(got):
    count = len(got)
    if not ((got >= 0) & (got < 1)).all():
        return "a number is outside [0, 1)"
    counts = numpy.bincount((got * 16).astype(int), minlength=16)
    if abs(counts - count / 16).max() > SIGMAS * math.sqrt(count * 15) / 16:
        return "the numbers are not spread evenly"
    standard = (got.astype(numpy.float64) - 0.5) * math.sqrt(12)
    if abs(standard.sum()) > SIGMAS * math.sqrt(count):
        return "the mean is not a half"
    # Vectors or threads that shared a stream would repeat it at one of these distances.
    for lag in 1, 2, 3, 4, 8, 16, 32, 64, count // 4, count // 2:
        if abs(standard[lag:] @ standard[:-lag]) > SIGMAS * math.sqrt(count - lag):
            return f"numbers {lag} apart are correlated"
    return None


class Judge:
    def __init__(self, problems):
        self.problems, self.problem = problems, None

    def pose(self, family, name, count, folder):
        self.problem = problem = self.problems[family].pose(name, int(count))
        if problem.csv:
            path = os.path.join(folder, "table.csv")
            with open(path, "w") as file:
                file.write(problem.csv)
            problem.inputs = [numpy.frombuffer(path.encode(), numpy.uint8)]
        for index, array in enumerate(problem.inputs, 1):
            numpy.save(os.path.join(folder, f"{index}.npy"), array)
        fields = {
            "n": problem.n,
            "arrays": len(problem.inputs),
            "type": problem.type,
            "shape": "x".join(map(str, problem.room or problem.answer.shape)),
            "size": "x".join(map(str, problem.size or problem.inputs[0].shape)),
        }
        return " ".join(f"{key}={value}" for key, value in fields.items())

    def check(self, path):
        problem = self.problem
        got = numpy.fromfile(path, TYPES[problem.type])
        is_random = problem.answer is None
        count = problem.n if is_random else problem.answer.size
        if len(got) != count:
            return f"the result has {len(got)} elements, not {count}"
        fault = find_bias(got) if is_random else find_difference(got, problem)
        return fault or "right"


def start():
    global numpy
    os.environ.update(OPENBLAS_NUM_THREADS="1")
    numpy = importlib.import_module("numpy")
    modules = {"programs": "problems", "library": "library_problems", "gradients": "gradients_problems"}
    problems = {family: importlib.import_module(module) for family, module in modules.items()}
    return f"NumPy {numpy.__version__}", problems


serve(start, Judge)
