"""A contestant's side of the requests that bench/peer.lua describes, for Python."""

import gc
import math
import os
import sys
from time import perf_counter


class Server:
    """`load(job)` gives an object with `forms`, `spoil()` and `result(returned)`, as in serve.lua."""

    def __init__(self, load):
        self.make, self.loaded, self.runs, self.returned = load, None, {}, None

    def load(self, *fields):
        self.loaded, self.runs, self.returned = None, {}, None
        gc.collect()
        self.loaded = self.make(dict(field.split("=", 1) for field in fields))
        return " ".join(self.loaded.forms)

    def prepare(self, form):
        self.loaded.spoil()
        start = perf_counter()
        self.runs[form] = self.loaded.forms[form]()
        self.returned = self.runs[form]()
        return perf_counter() - start

    def result(self):
        return self.loaded.result(self.returned)

    def time(self, form, seconds, calls):
        run, batch, best, deadline = self.runs[form], range(int(calls)), math.inf, perf_counter() + float(seconds)
        while True:
            start = perf_counter()
            for _ in batch:
                run()
            finish = perf_counter()
            best = min(best, finish - start)
            if finish > deadline:
                return best / len(batch)


def serve(start, make_server=Server):
    """Answers requests until there are no more. `start()` imports the peer, and gives its version and its `load`,
    from which `make_server` makes an object with a method for each request."""
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer

    def send(status, text, payload=b""):
        channel.write(f"{status} {' '.join(str(text).split())[:300]}\n".encode())
        channel.write(payload)
        channel.flush()

    try:
        version, load = start()
    except Exception as failure:
        return send("error", failure)
    send("ok", version)
    server = make_server(load)
    for line in sys.stdin:
        request, *fields = line.rstrip("\n").split("\t")
        try:
            answer = getattr(server, request)(*fields)
        except Exception as failure:
            send("error", repr(failure))
        else:
            send("ok", len(answer), answer) if request == "result" else send("ok", answer)
