"""Time one case in this process, which must be fresh. It imports only the standard library.

The argument is a job in JSON; see `measure`. The figures go to the file that it names, as soon as
there are any, so that a failure at the large size does not lose those of the usual one.
"""

import json
import pickle
import re
import statistics
import sys
import time
import timeit
from pathlib import Path

#: A first call that takes longer than this, in seconds, is not repeated.
SLOW = 5.0
#: A faster one is repeated for about so long, in seconds, and at most 1,000 times.
PATIENCE = 0.1


def peak_memory() -> float:
    """The most resident memory so far, in MB. `getrusage` would count the parent's too."""
    (kibibytes,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def main(job: dict) -> None:
    names: dict = {}
    call = compile(job["call"], "<case>", "exec")
    figures: dict[str, float] = {}

    def seconds() -> float:
        return timeit.timeit(lambda: exec(call, names), timer=time.process_time, number=1)

    for size, given in job["sizes"].items():
        names["n"] = given["n"]
        for name, path in given["inputs"].items():
            names[name] = pickle.loads(Path(path).read_bytes())
        exec(job["setup"], names)
        times = [seconds()]
        figures.setdefault("first", time.process_time())
        figures[f"{size} memory"] = peak_memory()
        if given["result"]:
            Path(given["result"]).write_bytes(_pickled(names[job["keep"]]))
        if times[0] < (SLOW if size == "usual" else PATIENCE):  # The large call is warm already.
            times = [seconds()]
            while sum(times) < PATIENCE and len(times) < 1000:
                times.append(seconds())
        elif size == "usual":
            figures["not repeated"] = True
        figures[size] = statistics.median(times)
        Path(job["figures"]).write_text(json.dumps(figures))


def _pickled(result: object) -> bytes:
    import cloudpickle

    return cloudpickle.dumps(result)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
