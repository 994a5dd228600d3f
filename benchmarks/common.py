"""What the benchmarks share: clocks, a memory gauge and tables."""

import time
import timeit
import tracemalloc
from collections.abc import Callable

import pandas as pd

#: The environment that keeps a process, with its libraries, to one core.
ONE_CORE = dict.fromkeys(
    ["LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"], "1"
)


def best_time(
    job: Callable[[], object], repeats: int = 3, timer: Callable[[], float] = time.perf_counter
) -> float:
    """The shortest of several runs, in seconds; by default of wall time."""
    return min(timeit.repeat(job, timer=timer, number=1, repeat=repeats))


def peak_memory(job: Callable[[], object]) -> float:
    """The most memory that `job` holds at once in Python objects and arrays, in MB."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def span(values: pd.Series, digits: int) -> str:
    """The least and the greatest of `values`, for a cell of a table."""
    return f"{values.min():.{digits}f} to {values.max():.{digits}f}"


def table(frame: pd.DataFrame) -> str:
    """`frame` in Markdown, without its index and with its cells as they are."""
    return frame.to_markdown(index=False, disable_numparse=True)
