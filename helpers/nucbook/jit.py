"""Compiling hot loops with numba."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba import njit
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable


def _options(fastmath: tuple[str, ...]) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": set(fastmath), "no_cfunc_wrapper": True}


def compiled(*fastmath: str) -> Callable[[Any], Any]:
    """A decorator that compiles a function, allowing the `fastmath` liberties with rounding.

    The machine code is kept on disk. If neither the install nor the home folder can be written
    to, each process compiles it afresh; setting ``NUMBA_CACHE_DIR`` avoids that.
    """

    def decorate(function: Any) -> Any:
        try:
            kernel = njit(cache=True, nogil=True, **_options(fastmath))(function)
        except RuntimeError:  # numba found no folder to write to.
            return njit(nogil=True, **_options(fastmath))(function)
        lock = Path(kernel.stats.cache_path, f"{function.__module__}.{function.__name__}.lock")
        compile_alone = kernel.compile

        # A process that finds another one compiling waits, and then loads the result. Its threads
        # must take numba's own lock first, or two of them could each wait for the other.
        @global_compiler_lock
        def compile_in_turn(signature: Any) -> Any:
            with FileLock(lock):  # Made here, since a forked process may not inherit one.
                return compile_alone(signature)

        kernel.compile = compile_in_turn
        return kernel

    return decorate


def inlined(*fastmath: str) -> Callable[[Any], Any]:
    """Like `compiled`, for a part of other compiled functions. Python runs it uncompiled."""
    return register_jitable(forceinline=True, **_options(fastmath))
