"""The time and the memory of every documented command, and of each chapter alone."""

import json
import os
import shlex
import shutil
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.common import ONE_CORE, table
from benchmarks.speed_calls import compile_all
from benchmarks.speed_commands import steps
from benchmarks.speed_commands.steps import Step, Trials
from benchmarks.speed_commands.watch import watch
from nucbook.paths import SOURCES
from nucbook.publishing.workspace import copy_book, find_book

#: For each step its seconds and its peak in MB, or None if it failed.
Figures = list[tuple[float, float] | None]


def _measure(name: str, trial: list[Step], root: Path, book: Path, one_core: bool) -> Figures:
    """Run the steps in ``root/name/work``. A failure is reported, and stops no other trial."""
    home = root / name
    done = home / "figures.json"
    if done.exists():
        return json.loads(done.read_text())
    shutil.rmtree(home, ignore_errors=True)
    folder = home / "work"
    folder.mkdir(parents=True)
    if book != SOURCES:  # The command copies its own book by itself.
        copy_book(book, folder)
    environment = {key: value for key, value in os.environ.items() if key not in ONE_CORE}
    environment["NUCBOOK_CACHE"] = str(home / "cache")
    if one_core:
        environment |= ONE_CORE
    if name == "fetch":
        environment["NUCBOOK_GRANADA"] = str(home / "fetched.dat")
    program = str(Path(sysconfig.get_path("scripts"), "nucbook"))

    figures: Figures = [None] * len(trial)
    for index, step in enumerate(trial):
        command, log = [program, *shlex.split(step.arguments)], home / f"step-{index}.log"
        try:
            if step.before:
                step.before(folder)
            figures[index] = seconds, peak = watch(command, folder, environment, log, step.is_ready)
        except Exception as error:  # Whatever it is, the other rows must not be lost.
            print(f"FAILED {name}: nucbook {step.arguments}\n{error}", file=sys.stderr)
            if index == 0:
                break  # The others build on it.
        else:
            print(f"{name}: {step.label}: {seconds:.2f} s, {peak:.0f} MB", file=sys.stderr)
    if all(figures):
        done.write_text(json.dumps(figures))
    return figures


def measure(trials: Trials, root: Path, book: Path, *, in_pairs: bool) -> dict[str, Figures]:
    """Run trials one by one on all cores, or two at a time on one core each."""
    with ThreadPoolExecutor(2 if in_pairs else 1) as pool:
        found = pool.map(lambda name: _measure(name, trials[name], root, book, in_pairs), trials)
        return dict(zip(trials, found, strict=True))


def _row(label: str, figures: Figures) -> list[str]:
    """The seconds of each step, and the highest of their peaks."""
    times = [f"{one[0]:.{(one[0] < 20) + (one[0] < 2)}f}" if one else "failed" for one in figures]
    peaks = [one[1] for one in figures if one]
    return [label, *times, f"{max(peaks):,.0f}" if peaks else ""]


def _cold_and_warm(heading: str, trials: Trials, found: dict[str, Figures]) -> str:
    rows = [_row(trial[0].label, found[name]) for name, trial in trials.items()]
    return table(pd.DataFrame(rows, columns=[heading, "empty cache (s)", "again (s)", "peak (MB)"]))


def _step_by_step(trials: Trials, found: dict[str, Figures]) -> str:
    rows = [
        _row(step.label, [figures])
        for name, trial in trials.items()
        for step, figures in zip(trial, found[name], strict=True)
    ]
    return table(pd.DataFrame(rows, columns=["command", "time (s)", "peak (MB)"]))


def run(keep: Path | str | None = None, book: Path = SOURCES) -> str:
    """Time the commands on `book`, and return the section.

    All that they write is left in the folder `keep`, if one is given: the book and the PDF in
    ``standard/work/_build``. A second call with it repeats only the trials that failed.
    """
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(keep or scratch).resolve()
        if other := find_book(root):
            raise ValueError(f"The commands would use the book at {other}; keep them outside it.")
        short, chapters = steps.short_commands(), steps.each_chapter(book)
        compile_all(Path(scratch))
        found = measure(short | steps.BUILDS, root, book, in_pairs=False)
        found |= measure(steps.REFITS | chapters, root, book, in_pairs=True)
    return f"""\
## Speed of the commands

Each command runs as a user runs it, in an empty folder and with an empty cache, and then again.
The files that it reads are made up with a seed. Times are wall times of single runs, with
numba's code already compiled. The peak is that of the resident memory of the command and all its
processes, with shared pages counted once. It is sampled about twice a second, so a briefer peak can
be missed. This section needs Linux, Chromium and the Granada database (`nucbook fetch granada`).

{_cold_and_warm("command", short, found)}

The chapter that is edited is `{steps.EXAMPLE}`. The refits ran beside another command.

{_step_by_step(steps.BUILDS | steps.REFITS, found)}

### Each chapter alone

`nucbook run CHAPTER` in the standard profile, without the solutions. Two chapters ran at a time,
each on one core and with a cache of its own, so the times err on the slow side.

{_cold_and_warm("chapter", chapters, found)}
"""
