"""python.py cupy|torch DEVICE: CuPy or torch.compile as a contestant. For a map, each makes its code from the job's
formula. CuPy also has the calls of programs.lua. A form makes the job's batch of calls, and waits for the last."""

import importlib
import os
import re
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.join(os.path.dirname(__file__), "..", "peers"))
from serve import serve

BACKEND, NUMBER = sys.argv[2].split(":")

STENCIL = """
    const int at = i, row = at / side, column = at % side;
    out = 0.25f * (x[row > 0 ? at - side : at] + x[row < rows - 1 ? at + side : at]
                   + x[column > 0 ? at - 1 : at] + x[column < side - 1 ? at + 1 : at]);
"""


class Job:
    def __init__(self, fields):
        self.count, self.width, self.batch = int(fields["count"]), int(fields["width"]), range(int(fields["batch"]))
        self.name, self.names = fields["name"], fields["inputs"].split()
        self.formulas = fields["formula"].split(" | ")
        size, self.inputs = self.count * self.width, []
        for name in self.names:
            pattern = self.upload(numpy.fromfile(os.path.join(fields["folder"], name), numpy.float32))
            self.inputs.append(library.tile(pattern, (-(-size // len(pattern)),))[:size])
        self.forms = {"compiled": self.compile}

    def index(self, template):
        """The formulas, with each part of a vec3 input, such as x_z, written by the template."""

        def part(match):
            return template.format(array=match[1], part="xyz".index(match[2]))

        return [re.sub(r"\b(\w)_([xyz])\b", part, formula) for formula in self.formulas]


class CuPy(Job):
    @staticmethod
    def start():
        library.cuda.Device(int(NUMBER)).use()
        return f"CuPy {library.__version__}", library.cuda.runtime.is_hip

    def upload(self, array):
        return library.asarray(array)

    def spoil(self):
        self.out = library.full(self.count * self.width, numpy.nan, numpy.float32)

    def compile(self):
        formulas = [re.sub(r"\d+\.\d+", r"\g<0>f", formula) for formula in self.index("{array}[3*i + {part}]")]
        if self.width == 1:
            kind, body = "float32", f"out = {formulas[0]}"
        else:  # every load comes before the stores, so that none has to be repeated
            kind = "raw float32"
            body = "".join(f"float r{part} = {formula}; " for part, formula in enumerate(formulas))
            body += "; ".join(f"out[3*i + {part}] = r{part}" for part in range(3))
        parameters = ", ".join(f"{kind} {name}" for name in self.names)
        kernel = library.ElementwiseKernel(parameters, f"{kind} out", body, f"bench_{self.name}")
        arguments, stream = (*self.inputs, self.out), library.cuda.get_current_stream()

        def scalars():
            for _ in self.batch:
                kernel(*arguments)
            stream.synchronize()

        def vectors():
            for _ in self.batch:
                kernel(*arguments, size=self.count)
            stream.synchronize()

        return scalars if self.width == 1 else vectors

    def result(self, _):
        return memoryview(self.out.get()).cast("B")


class CuPyProgram:
    """One of programs.lua, in each way that a user of CuPy might write it. All but `upload` give their result."""

    def __init__(self, fields):
        self.name, count, side = fields["name"], int(fields["count"]), int(fields["side"])
        self.type = {"f32": numpy.float32, "f64": numpy.float64, "i32": numpy.int32}[fields["type"]]
        patterns = [numpy.fromfile(os.path.join(fields["folder"], name), self.type) for name in fields["inputs"].split()]
        self.flat = library.tile(library.asarray(patterns[0]), -(-count // len(patterns[0])))[:count]
        self.x, self.row = self.flat.reshape(-1, side), library.asarray(patterns[-1])
        self.out = library.empty_like(self.x)
        self.forms = {name: lambda call=call: self.waiting(call) for name, call in self.calls().items()}

    def calls(self):
        x, flat, out, name = self.x, self.flat, self.out, self.name
        if name.startswith("histogram_"):
            bins = int(name.split("_")[1])
            edges = library.arange(bins + 1, dtype=self.type)
            return {
                "bincount": lambda: library.bincount(flat, minlength=bins),
                "histogram": lambda: library.histogram(flat, edges)[0],
            }
        if name == "stencil":
            kernel = library.ElementwiseKernel("raw float32 x, int32 rows, int32 side", "float32 out", STENCIL, "stencil")
            return {"kernel": lambda: kernel(x, *x.shape, out)}
        if name in ("upload", "download"):
            host = x.get() if name == "upload" else numpy.full(x.shape, numpy.nan, self.type)
            return {"pageable": (lambda: out.set(host)) if name == "upload" else (lambda: x.get(out=host))}
        if name in ("transpose", "flip"):
            view = x.T if name == "transpose" else x[:, ::-1]
            grid = out.reshape(view.shape)

            def copy():
                library.copyto(grid, view)
                return out

            return {"copyto": copy}
        calls = {
            "sum": lambda: float(flat.sum()),
            "sum_f64": lambda: float(flat.sum()),
            "variance": lambda: float(flat.var()),
            "row_sums": lambda: x.sum(axis=1),
            "column_sums": lambda: x.sum(axis=0),
            "row_argmax": lambda: x.argmax(axis=1),
            "column_argmax": lambda: x.argmax(axis=0),
            "scan": lambda: library.cumsum(flat),
            "filter": lambda: flat[flat > 0],
            "broadcast": lambda: library.add(x, self.row, out=out),
            "sort": lambda: library.sort(flat),
            "sort_rows": lambda: library.sort(x, axis=1),
            "matmul": lambda: library.matmul(x, x[: x.shape[1]].T, out=out),
            "fft": lambda: library.fft.fft(x.view(numpy.complex64)).view(numpy.float32),
        }
        return {"call": calls[name]}

    @staticmethod
    def waiting(call):
        def run():
            result = call()
            library.cuda.get_current_stream().synchronize()
            return result

        return run

    def spoil(self):
        self.out.fill(-1)

    def result(self, returned):
        result = library.asnumpy(self.out if returned is None else returned)
        result = result.astype(numpy.int64) + 1 if self.name.endswith("argmax") else result.astype(self.type, copy=False)
        return memoryview(numpy.ascontiguousarray(result).reshape(-1)).cast("B")


class Torch(Job):
    """Its results come from its caching allocator, since writing to an argument may cost a compiled graph a copy."""

    @staticmethod
    def start():
        library.cuda.set_device(int(NUMBER))
        library.set_grad_enabled(False)
        return f"PyTorch {library.__version__}", library.version.hip is not None

    def upload(self, array):
        return library.from_numpy(array).cuda()

    def spoil(self):
        library.full_like(self.inputs[0], numpy.nan)  # freed at once, for the result to land in

    def compile(self):
        formulas, inputs = self.index("{array}[:, {part}]"), self.inputs
        if self.width > 1:
            formulas = [f"torch.stack(({', '.join(formulas)}), 1)"]
            inputs = [array.view(self.count, self.width) for array in inputs]
        scope = {"torch": library, "__name__": __name__}
        exec(f"def {self.name}({', '.join(self.names)}): return {formulas[0]}", scope)
        kernel = library.compile(scope[self.name], fullgraph=True, dynamic=False, mode="max-autotune-no-cudagraphs")

        def run():
            for _ in self.batch[1:]:
                kernel(*inputs)
            out = kernel(*inputs)
            library.cuda.synchronize()
            return out

        return run

    def result(self, out):
        return memoryview(out.cpu().numpy().reshape(-1)).cast("B")


def start():
    global library, numpy
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # workers would run on while this process is frozen
    library, numpy = importlib.import_module(sys.argv[1]), importlib.import_module("numpy")
    contestant = {"cupy": CuPy, "torch": Torch}[sys.argv[1]]
    version, is_hip = contestant.start()
    if is_hip != (BACKEND == "hip"):
        raise RuntimeError(f"{version} is built for the other vendor")
    return version, lambda fields: (contestant if fields["formula"] else CuPyProgram)(fields)


serve(start)
