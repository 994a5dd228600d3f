"""The wall time and the memory of a command, with all the processes that it starts."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

#: A command that takes longer, in seconds, is taken to hang.
LIMIT = 1200


class CommandError(Exception):
    """A command failed. The message ends with what it printed last."""


def tree_memory(root: psutil.Process) -> float:
    """The resident memory of a process and its descendants, in MB. Shared pages count once."""
    shares, largest = 0, 0
    with suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):  # It has just ended.
                memory = process.memory_full_info()
                shares, largest = shares + memory.pss, max(largest, memory.rss)
    # The shares miss the part of the libraries that is charged to the benchmark itself.
    return max(shares, largest) / 1e6


def watch(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    log: Path,
    is_ready: Callable[[], bool] | None = None,
) -> tuple[float, float]:
    """Run a command until it ends or `is_ready`, and return its seconds and its peak in MB."""
    start, peak, over = time.perf_counter(), 0.0, threading.Event()
    with log.open("w") as output:
        process = psutil.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def sample() -> None:
        nonlocal peak
        # Ever more rarely, since a look at a large process takes some milliseconds.
        while not over.wait(min(0.5, 0.01 + (time.perf_counter() - start) / 20)):
            peak = max(peak, tree_memory(process))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        while (status := process.poll()) is None and not (is_ready and is_ready()):
            if time.perf_counter() - start > LIMIT:
                raise CommandError(f"It did not end in {LIMIT} s.\n{_last_words(log)}")
            time.sleep(0.005)
        seconds = time.perf_counter() - start
    finally:
        over.set()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        sampler.join()
    if status or (is_ready and status is not None):
        raise CommandError(f"It ended with status {status}.\n{_last_words(log)}")
    return seconds, peak


def _last_words(log: Path) -> str:
    return log.read_text(errors="replace")[-2000:]
