"""NumPy, numexpr, Numba or JAX as a contestant; the argument says which. Each makes its code from the job's formula,
in every form that may be its fastest, and the benchmark counts the best one whose result is right."""

import ast
import functools
import importlib
import math
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

sys.dont_write_bytecode = True
sys.path.append(os.path.join(os.path.dirname(__file__), "..", "programs"))
sys.path.append(os.path.join(os.path.dirname(__file__), "..", "library"))
sys.path.append(os.path.join(os.path.dirname(__file__), "..", "gradients"))
from serve import serve

THREADS = int(os.environ["OMP_NUM_THREADS"])
LITERAL = re.compile(r"\d+\.\d+(?:e[-+]\d+)?")
NAME = re.compile(r"\b[a-z]\w*\b(?!\()")


def aligned(count, real):
    """An array that starts on a cache line, as dew's do. NumPy asks for huge pages by itself."""
    memory = numpy.empty(count + 64, real)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][:count]


class Job:
    def __init__(self, fields):
        self.count, self.width, self.reduce = int(fields["count"]), int(fields["width"]), fields["reduce"] == "1"
        self.real = numpy.float32 if fields["type"] == "f32" else numpy.float64
        *statements, result = fields["formula"].split("; ")
        self.statements = [tuple(statement.split(" = ")) for statement in statements] + [("result", result)]
        self.out = aligned(self.count, self.real)
        self.inputs = {}
        self.variables = {}  # for each variable of the formula, its array's name and its place in an element
        for name in fields["inputs"].split():
            pattern = numpy.fromfile(os.path.join(fields["folder"], name), self.real)
            self.inputs[name] = aligned(self.count * self.width, self.real)
            self.inputs[name][:] = numpy.resize(pattern, self.count * self.width)
            for part, suffix in enumerate([""] if self.width == 1 else ["_x", "_y", "_z"]):
                self.variables[name + suffix] = name, part
        self.forms = self.list_forms()

    def spoil(self):
        self.out.fill(math.nan)

    def result(self, returned):
        return self.real(returned).tobytes() if self.reduce else memoryview(self.out).cast("B")

    def place(self, steps, first, end, spare):
        """Gives each step (action, operands' names, result's name) arrays for the elements from `first` to `end`.
        A temporary comes from `spare`, and is reused as soon as it is dead: in place, where that can be."""
        arrays = {
            variable: self.inputs[name][part :: self.width][first:end]
            for variable, (name, part) in self.variables.items()
        }
        last_use = {name: index for index, step in enumerate(steps) for name in step[1]}
        free, taken, placed = [] if self.reduce else [self.out[first:end]], 0, []
        for index, (action, operands, target) in enumerate(steps):
            values = [self.real(name) if name not in arrays else arrays[name] for name in operands]
            dead = [name for name in dict.fromkeys(operands) if last_use[name] == index]
            free += [arrays[name] for name in dead if name in arrays and name not in self.variables]
            if index == len(steps) - 1 and not self.reduce:
                free.append(self.out[first:end])
            elif not free:
                if taken == len(spare):
                    spare.append(aligned(end - first, self.real))
                free.append(spare[taken][: end - first])
                taken += 1
            arrays[target] = free.pop()
            placed.append((action, values, arrays[target]))
        return placed


class NumPy(Job):
    """Ufuncs in place: on whole arrays, on blocks that stay in the cache, and on blocks shared among threads."""

    UFUNCS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", "max": "maximum"}

    def list_forms(self):
        forms = {"whole": lambda: self.compile(self.count, 1), "blocked": lambda: self.compile(1 << 15, 1)}
        if THREADS > 1:
            forms["threaded"] = lambda: self.compile(min(1 << 17, -(-self.count // THREADS)), THREADS)
        return forms

    def list_steps(self):
        steps, names = [], {}

        def visit(node):
            if isinstance(node, ast.Name):
                return names.get(node.id, node.id)
            if isinstance(node, (ast.Constant, ast.UnaryOp)):
                return repr(ast.literal_eval(node))
            key, operands = (node.func.id, node.args) if isinstance(node, ast.Call) else (type(node.op), None)
            operands = [visit(operand) for operand in operands or (node.left, node.right)]
            steps.append((getattr(numpy, self.UFUNCS.get(key, key)), operands, f"step{len(steps)}"))
            return steps[-1][2]

        for name, text in self.statements:
            names[name] = visit(ast.parse(text, mode="eval").body)
        return steps

    def compile(self, block, threads):
        steps, shares = self.list_steps(), []
        for thread in range(threads):
            spare, end = [], self.count * (thread + 1) // threads
            firsts = range(self.count * thread // threads, end, block)
            shares.append([self.place(steps, first, min(first + block, end), spare) for first in firsts])
        # BLAS sums a product in one pass, but over a long array its f32 sum drifts too far.
        dot = self.reduce and steps[-1][0] is numpy.multiply and block <= 1 << 17

        def run(share):
            total = 0.0
            for placed in share:
                for ufunc, operands, out in placed[:-1] if dot else placed:
                    ufunc(*operands, out=out)
                if self.reduce:
                    total += float(numpy.dot(*placed[-1][1]) if dot else out.sum())
            return total

        return functools.partial(run, shares[0]) if threads == 1 else lambda: sum(pool.map(run, shares))


class Numexpr(Job):
    """Compiled once, with constants of the arrays' type. It has no local variables, so a formula is either one
    expression with its definitions written out, which numexpr shares again, or an expression for each definition."""

    def list_forms(self):
        peer.set_num_threads(THREADS)
        forms, whole = {}, {}
        for name, text in self.statements:
            whole[name] = NAME.sub(lambda match: f"({whole[match[0]]})" if match[0] in whole else match[0], text)
            if len(whole[name]) > 20000:
                break
        else:
            forms["whole"] = lambda: self.compile([("result", whole["result"])])
        if len(self.statements) > 1:
            forms["stepwise"] = lambda: self.compile(self.statements)
        return forms

    def compile_step(self, target, text):
        class Rewrite(ast.NodeTransformer):
            """Writes with `where` what older versions lack. A copysign here never has a negative size."""

            def visit_Call(self, node):
                self.generic_visit(node)
                form = {"max": "where({0} > {1}, {0}, {1})", "copysign": "where({1} < 0, -{0}, {0})"}.get(node.func.id)
                parts = (f"({ast.unparse(argument)})" for argument in node.args)
                return ast.parse(form.format(*parts), mode="eval").body if form else node

        constants = {}
        text = LITERAL.sub(lambda match: constants.setdefault(match[0], f"constant{len(constants)}"), text)
        text = ast.unparse(Rewrite().visit(ast.parse(text, mode="eval")))
        names, literals = sorted(set(NAME.findall(text))), {name: literal for literal, name in constants.items()}
        program = peer.NumExpr(text, [(name, peer.necompiler.getType(self.out)) for name in names])
        return program, [literals.get(name, name) for name in names], target

    def compile(self, statements):
        placed = self.place([self.compile_step(*statement) for statement in statements], 0, self.count, [])

        def run():
            for program, operands, out in placed:
                program(*operands, out=out, order="K", casting="safe", ex_uses_vml=False)
            return self.reduce and out.sum()  # numexpr's own sum is slower, and drifts in f32

        return run


NUMBA_SOURCE = """
def element_loop(out, {arrays}):
    total = real(0)
    for i in range(len(out)):
        {statements}
        {keep} result
    return total

def blocks(out, {arrays}):
    total = 0.0
    block = {block}
    for index in prange((len(out) + block - 1) // block):
        first = numpy.int64(index) * block
        end = min(first + block, len(out))
        total += element_loop(out[first:end], {slices})
    return total
"""


@functools.cache
def numba_kernel(source, real, whole, parallel):
    scope = {name: getattr(math, name) for name in "sin cos tanh exp log sqrt copysign".split()}
    scope.update(real=real, prange=peer.prange, numpy=numpy)
    exec(source, scope)
    jit = functools.partial(peer.njit, fastmath=True, error_model="numpy")
    scope["element_loop"] = jit(scope["element_loop"])
    return scope["element_loop"] if whole else jit(scope["blocks"], parallel=parallel)


class Numba(Job):
    """A loop with fastmath and constants of the arrays' type. A sum goes by blocks, to stay accurate in f32."""

    def list_forms(self):
        forms = {"serial": lambda: self.compile(False)}
        if THREADS > 1:
            forms["parallel"] = lambda: self.compile(True)
        return forms

    def compile(self, parallel):
        loads = [(key, f"{name}_array[{self.width}*i + {part}]") for key, (name, part) in self.variables.items()]
        source = NUMBA_SOURCE.format(
            arrays=", ".join(f"{name}_array" for name in self.inputs),
            statements=LITERAL.sub(r"real(\g<0>)", "; ".join(map(" = ".join, loads + self.statements))),
            keep="total +=" if self.reduce else "out[i] =",
            block=8192 if self.reduce else f"(len(out) + {THREADS - 1}) // {THREADS}",
            slices=", ".join(f"{name}_array[{self.width}*first:{self.width}*end]" for name in self.inputs),
        )
        whole = not parallel and (not self.reduce or self.count <= 8192)
        return functools.partial(numba_kernel(source, self.real, whole, parallel), self.out, *self.inputs.values())


class Jax(Job):
    """jit on arrays that are already on its device: into a new array, or into the last result, donated."""

    def list_forms(self):
        shape = (self.count,) if self.width == 1 else (self.count, self.width)
        self.inputs = {name: peer.device_put(array.reshape(shape)) for name, array in self.inputs.items()}
        peer.block_until_ready(self.inputs)
        return {"plain": self.compile} if self.reduce else {"plain": self.compile, "donated": self.compile_donating}

    def evaluate(self, *arrays):
        arrays = dict(zip(self.inputs, arrays))
        scope = dict(vars(peer.numpy), max=peer.numpy.maximum)
        for variable, (name, part) in self.variables.items():
            scope[variable] = arrays[name] if self.width == 1 else arrays[name][:, part]
        exec("; ".join(map(" = ".join, self.statements)), scope)
        return scope["result"].sum() if self.reduce else scope["result"]

    def compile(self):
        kernel, arrays = peer.jit(lambda *arrays: self.evaluate(*arrays)), list(self.inputs.values())
        return lambda: kernel(*arrays).block_until_ready()

    def compile_donating(self):
        kernel = peer.jit(lambda out, *arrays: self.evaluate(*arrays), donate_argnums=0, keep_unused=True)
        out, arrays = peer.numpy.full(self.count, math.nan, self.real), list(self.inputs.values())

        def run():
            nonlocal out
            out = kernel(out, *arrays).block_until_ready()
            return out

        return run

    def spoil(self):
        pass  # each form has an output of its own

    def result(self, returned):
        return numpy.asarray(returned).tobytes()


class Program:
    """One of the whole programs, which NumPy and Numba each have in their own idiom."""

    TYPES = {"f32": "float32", "f64": "float64", "i32": "int32", "i64": "int64"}

    def __init__(self, fields):
        shape = tuple(map(int, fields["shape"].split("x")))
        self.out = aligned(math.prod(shape), self.TYPES[fields["type"]]).reshape(shape)
        inputs = [self.read(fields["folder"], index + 1) for index in range(int(fields["arrays"]))]
        prefix = "" if fields["family"] == "programs" else fields["family"] + "_"
        programs = importlib.import_module(f"{prefix}in_{sys.argv[1]}")
        self.forms = programs.list_forms(fields["program"], THREADS, self.out, inputs)

    @staticmethod
    def read(folder, index):
        saved = numpy.load(os.path.join(folder, f"{index}.npy"), mmap_mode="r")
        array = aligned(saved.size, saved.dtype).reshape(saved.shape)
        array[:] = saved
        return array

    def spoil(self):
        self.out.fill(math.nan if self.out.dtype.kind == "f" else -1)

    def result(self, returned):
        return numpy.asarray(returned, self.out.dtype).tobytes()


def start():
    global numpy, peer, pool
    name = sys.argv[1]
    os.environ.update(NUMBA_NUM_THREADS=str(THREADS), NUMEXPR_MAX_THREADS=str(THREADS))
    os.environ.update(OPENBLAS_NUM_THREADS=str(THREADS))
    os.environ.update(JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1", JAX_CPU_ENABLE_ASYNC_DISPATCH="0")
    numpy, peer, pool = importlib.import_module("numpy"), importlib.import_module(name), ThreadPoolExecutor(THREADS)
    job = {"numpy": NumPy, "numexpr": Numexpr, "numba": Numba, "jax": Jax}[name]
    return f"{name} {peer.__version__}", lambda fields: Program(fields) if "program" in fields else job(fields)


serve(start)
