"""Running the chapters of a build side by side, and saying how much is left."""

import math
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import joblib

from nucbook.publishing.execution import execute_chapter
from nucbook.publishing.kernels import forking_manager
from nucbook.publishing.reuse import ExecutedChapters
from nucbook.publishing.workspace import chapters, read_settings

Report = Callable[[str], None]

# One more than two cores can run, since a chapter may wait for a fit that another has begun.
# More would not fit into 4 GB.
_AT_ONCE = 3
_PATIENCE = 30  # Seconds without news, after which the build says where it is.


class _Progress:
    """The share of each chapter's cells that have run, and from it the time that is left."""

    def __init__(self, costs: Mapping[Path, float]) -> None:
        self._costs, self._start = costs, time.perf_counter()
        self.shares = dict.fromkeys(costs, 0.0)

    def left(self) -> str:
        done = sum(cost * self.shares[path] for path, cost in self._costs.items())
        to_do = sum(self._costs.values()) - done
        seconds = (time.perf_counter() - self._start) * to_do / max(done, 1)
        return (
            f"about {seconds / 60:.0f} min left" if seconds > 90 else f"about {seconds:.0f} s left"
        )

    def running(self) -> str:
        return ", ".join(
            f"{p.stem} ({done:.0%})" for p, done in self.shares.items() if 0 < done < 1
        )


def execute_chapters(stage: Path, profile: str, report: Report, *, student: bool) -> None:
    """Give the staged notebooks their outputs. Those that must run do so, the costliest first."""
    executed, everything = ExecutedChapters(stage, profile, student=student), chapters(stage)
    listed = read_settings(stage).get("chapter_costs", {})
    costs = {path: listed.get(path.stem, 1) for path in everything if not executed.restore(path)}
    report(f"Chapters to run: {len(costs)}; unchanged: {len(everything) - len(costs)}.")
    if not costs:
        return
    progress, cores = _Progress(costs), joblib.cpu_count()
    lanes = min(_AT_ONCE, cores + 1, len(costs))
    options: dict[str, Any] = {}

    def run(path: Path) -> str:
        start = time.perf_counter()
        with executed.keeping(path):
            execute_chapter(
                path,
                profile,
                student=student,
                watch=lambda share: progress.shares.update({path: share}),
                **options,
            )
        progress.shares[path] = 1
        return f"{path.parent.name}/{path.stem}: {time.perf_counter() - start:.0f} s"

    # Chapters that fill the cores between them gain nothing by starting workers of their own.
    os.environ["LOKY_MAX_CPU_COUNT"] = str(math.ceil(cores / lanes))
    with ExitStack() as stack:
        if len(costs) > 1 and sys.platform == "linux":
            options["kernel_manager_class"] = stack.enter_context(forking_manager())
        pool = stack.enter_context(ThreadPool(lanes))
        outcomes = pool.imap_unordered(run, sorted(costs, key=costs.__getitem__, reverse=True))
        finished = 0
        while finished < len(costs):
            try:
                outcome = outcomes.next(_PATIENCE)
            except multiprocessing.TimeoutError:
                report(f"Running {progress.running()}; {progress.left()}")
                continue
            finished += 1
            left = f"; {progress.left()}" if finished < len(costs) else ""
            report(f"[{finished}/{len(costs)}] {outcome}{left}")
