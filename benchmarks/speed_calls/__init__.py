"""The time and memory of every public call: first and warm, at the usual size and at ten times."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.common import table
from benchmarks.speed_calls.cases import COMPILING, GROUPS, Case, Group
from benchmarks.speed_calls.measure import Figures, measure
from benchmarks.speed_calls.names import called
from benchmarks.speed_calls.stopwatch import SLOW


def duration(seconds: float) -> str:
    """Two or three digits, and a unit."""
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms")
    value = seconds * scale
    return f"{value:.0f} {unit}" if value >= 9.95 else f"{value:.2g} {unit}"


def _cell(figures: Figures, key: str) -> str:
    return duration(figures[key]) if key in figures else "failed"


def _row(case: Case, group: Group, figures: Figures) -> dict[str, str]:
    peaks = [figures[key] for key in ("usual memory", "large memory") if key in figures]
    return {
        "calls": ", ".join(f"`{name}`" for name in called(case, group)),
        "input": f"{case.size:,} {case.unit}" if case.size else case.unit,
        "first": _cell(figures, "first"),
        "warm": ("≤ " if "not repeated" in figures else "") + _cell(figures, "usual"),
        "× 10": _cell(figures, "large") if case.size else "",
        "peak (MB)": " → ".join(f"{peak:.0f}" for peak in peaks),
    }


def _section(group: Group, folder: Path) -> str:
    rows = []
    for case in group.cases:
        figures = measure(case, group, folder, folder / "numba")
        if figures["compiled"]:  # It met a function, or a type of array, that `COMPILING` did not.
            figures = measure(case, group, folder, folder / "numba")
        rows.append(_row(case, group, figures))
    print(f"{group.title}: timed.", file=sys.stderr)
    return f"### {group.title}\n\n{table(pd.DataFrame(rows))}"


def compile_all(folder: Path, machine_code: Path | None = None) -> list[Figures]:
    """Time the `COMPILING` cases. Later processes then find numba's machine code on disk."""
    return [measure(case, COMPILING, folder, machine_code) for case in COMPILING.cases]


def run() -> str:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        folder = Path(scratch)
        fresh, later = (compile_all(folder, folder / "numba") for _ in range(2))
        sections = "\n\n".join(pool.map(lambda group: _section(group, folder), GROUPS))
    compiling = [
        [case.unit, _cell(first, "first"), _cell(second, "first")]
        for case, first, second in zip(COMPILING.cases, fresh, later, strict=True)
    ]
    columns = ["first use of", "after an install", "in any later process"]
    return f"""\
## Speed of the calls

Each row has a fresh process and an empty cache, on one core. Times are processor times; on more
cores, calls that use joblib finish sooner. The inputs are made up with a seed, and none is the
book's own. `benchmarks/speed_calls/cases.py` has the code of each row. Where a row names several
calls, its times are those of all together. This section needs Linux, and the extra `operon`.

- **first**: from the start of Python to the end of the first call, imports included.
- **warm**: the median of further calls in that process, which may use what the first left in
  memory. A call of over {SLOW:g} s is not repeated: "≤" marks the first one, without the start.
- **× 10**: the call on an input ten times as large, next in that process.
- **peak**: the most resident memory of the process, after the first call and after the large one.

{sections}

`nuclei.refit_models` is timed as the command `nucbook refit`, and a full search for the force as
`nucbook refit-force`. Classes that only hold a result are timed with the call that returns them.

### After an install

numba compiles the inner loops when they are first used, and keeps the machine code on disk. The
tables above leave that out, as it happens once.

{table(pd.DataFrame(compiling, columns=columns))}
"""
