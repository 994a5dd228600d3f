"""A disk cache for costly results, so that every chapter runs alone and re-runs quickly.

Entries are pickles. They are private to one user on one machine, and never shared.
"""

import functools
import gzip
import inspect
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, overload

import cloudpickle
from filelock import FileLock

from nucbook.io.files import atomic_path
from nucbook.io.fingerprint import file_digest, fingerprint
from nucbook.paths import DATA, PACKAGE, cache_dir

P = ParamSpec("P")
T = TypeVar("T")

_LIBRARIES = ("emcee", "gplearn", "keras", "numba", "numpy", "pandas", "scikit-learn", "scipy")
_VERSIONS = (sys.version, *map(version, _LIBRARIES))


@overload
def cached(function: Callable[P, T], /) -> Callable[P, T]: ...
@overload
def cached(*depends_on: str | Path) -> Callable[[Callable[P, T]], Callable[P, T]]: ...
def cached(*arguments: Any) -> Any:
    """Keep a function's results on disk. Write ``@cached`` above it, in a module or in a cell.

    A result is computed again after any change to the arguments, the function, the functions and
    variables that it uses, a file that they name, the subpackages of nucbook that they reach, the
    book's data or the numerical libraries. So is a damaged entry.

    Parameters
    ----------
    *arguments : callable, or str or pathlib.Path
        The function. Or, as in ``@cached(folder)``, files and folders that the function reads
        without naming them; a relative path starts from the package.

    Returns
    -------
    callable
        The function, with the cache in front of it.
    """
    if arguments and callable(arguments[0]):
        return _with_cache(arguments[0], [])
    return lambda function: _with_cache(function, [PACKAGE / name for name in arguments])


def _with_cache(function: Callable[P, T], files: list[Path]) -> Callable[P, T]:
    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        surroundings = _VERSIONS, file_digest([DATA, *files])
        try:
            key = fingerprint((function, dict(call.arguments), surroundings))
        except (pickle.PicklingError, TypeError, RecursionError):
            return function(*args, **kwargs)  # We could not tell if it changed, so keep nothing.
        entry = cache_dir() / function.__name__.strip("<>") / f"{key}.pkl.gz"
        if (stored := _read(entry)) is None:
            with ExitStack() as turn:
                with suppress(OSError):  # A read-only or full cache must not cost the result.
                    # Of two chapters that need one fit, the second waits and reads it.
                    turn.enter_context(FileLock(entry.with_suffix(".lock")))
                if (stored := _read(entry)) is None:
                    stored = cloudpickle.dumps(function(*args, **kwargs))
                    with suppress(OSError), atomic_path(entry) as scratch:
                        scratch.write_bytes(gzip.compress(stored, compresslevel=1))
        # The very copy that later calls get, so that what is computed from it keeps its key.
        return pickle.loads(stored)

    return wrapper


def _read(entry: Path) -> bytes | None:
    try:
        return gzip.decompress(entry.read_bytes()) or None
    except (OSError, EOFError, zlib.error):
        return None  # Absent, cut short, or failing gzip's checksum.
