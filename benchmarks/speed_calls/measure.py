"""Handing one case, with its inputs, to a fresh process."""

import inspect
import json
import os
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path

import cloudpickle

from benchmarks.common import ONE_CORE
from benchmarks.speed_calls import inputs, names, stopwatch
from benchmarks.speed_calls.cases import Case, Group

#: Seconds and MB, under the keys of `stopwatch`. What a failure left unmeasured is missing.
Figures = dict[str, float]

_SETTINGS = ONE_CORE | {
    "MPLBACKEND": "agg",
    "NUCBOOK_RENDERING": "1",  # A slider then draws all its positions, as in a build.
    "NUMBA_DEBUG_CACHE": "1",
    "PYTHONWARNINGS": "ignore",
}
#: A case that takes longer, in seconds, is taken to hang.
_LIMIT = 600
#: Making an input imports parts of the package, which two threads must not do at once.
_MAKING = threading.Lock()


def _kept(name: str, n: int, group: Group, folder: Path) -> Path:
    """Where a case keeps its result for a size, or for the usual one if it has no such size."""
    maker = next(case for case in group.cases if case.result == name)
    return folder / f"{name}-{n if n == 10 * maker.size else maker.size}.pkl"


def _size(case: Case, n: int, group: Group, folder: Path, scratch: Path) -> dict[str, object]:
    """The part of a job that depends on its size."""
    results, paths = {other.result for other in group.cases}, {}
    for name in sorted(names.free(case)):
        if name in results:
            paths[name] = _kept(name, n, group, folder)
        elif name in inputs.MAKERS:
            paths[name] = scratch / f"{name}-{n}.pkl"
            with _MAKING:
                paths[name].write_bytes(cloudpickle.dumps(inputs.make(name, n, scratch)))
    result = case.result and _kept(case.result, n, group, folder)
    return {"n": n, "inputs": paths, "result": result}


def measure(case: Case, group: Group, folder: Path, machine_code: Path | None = None) -> Figures:
    """Time a case. A failure is reported, and does not stop the benchmark.

    Results for later cases are kept in `folder`. numba keeps what it compiles in the folder
    `machine_code`, or else in its usual place; the figure ``compiled`` counts those functions.
    """
    homes = names.public(group)
    imports = [f"from {homes[name]} import {name}" for name in sorted(names.free(case) & {*homes})]
    sizes = {"usual": case.size, "large": 10 * case.size} if case.size else {"usual": 0}
    compiled = 0
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        figures = scratch / "figures.json"
        caches = {"NUCBOOK_CACHE": f"{scratch}/cache"}
        if machine_code:
            caches["NUMBA_CACHE_DIR"] = str(machine_code)
        try:
            job = {
                "setup": "\n".join([*imports, case.setup]),
                "call": inspect.cleandoc(case.call),
                "keep": case.result,
                "sizes": {key: _size(case, n, group, folder, scratch) for key, n in sizes.items()},
                "figures": figures,
            }
            done = subprocess.run(
                [sys.executable, "-P", stopwatch.__file__, json.dumps(job, default=str)],
                cwd=folder,
                env=os.environ | _SETTINGS | caches,
                capture_output=True,
                text=True,
                timeout=_LIMIT,
                check=True,
            )
            compiled = done.stdout.count("[cache] data saved")
        except Exception as error:  # Whatever it is, the other rows must not be lost.
            cause = getattr(error, "stderr", None) or traceback.format_exc()
            print(f"FAILED {case.call}\n{cause[-1500:]}", file=sys.stderr)
        return {"compiled": compiled} | (
            json.loads(figures.read_text()) if figures.exists() else {}
        )
