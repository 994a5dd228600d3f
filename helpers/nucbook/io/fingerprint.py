"""A hash of a call that changes with anything that could change its result."""

import dis
import hashlib
import inspect
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

from joblib.hashing import NumpyHasher

from nucbook.paths import PACKAGE, granada_path

# Read on import, not at the call: the hash must describe the code that Python has loaded.
_SOURCES = {
    ".".join(["nucbook", *file.relative_to(PACKAGE).with_suffix("").parts]): file.read_text("utf-8")
    for file in sorted(PACKAGE.rglob("*.py"))
}
_IMPORT = re.compile(r"^ *from (nucbook[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def file_digest(paths: Iterable[Path]) -> str:
    """A hash of the contents of these files, and of all files in these folders."""
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(file.read_bytes())
    return digest.hexdigest()


def fingerprint(thing: object) -> str:
    """A hash of `thing` and of all that it reaches.

    A reader's function counts with its code and every global name that it uses, a name from
    nucbook with its whole subpackage and those that this imports, and a file's name with the
    file's contents.
    """
    hasher = _Hasher()
    value = hasher.hash(thing)
    return hashlib.sha256((value + _package_sources(hasher.modules)).encode()).hexdigest()


def _part(module: str) -> str:
    """The subpackage of a module. Studies have nothing in common, so each stands alone."""
    return ".".join(module.split(".")[: 3 if module.startswith("nucbook.studies.") else 2])


def _package_sources(modules: set[str]) -> str:
    """The source of the subpackages of `modules`, and of all that they import or read."""
    reached: dict[str, str] = {}
    waiting = {_part(name) for name in modules if name.split(".")[0] == "nucbook"}
    while waiting:
        part = waiting.pop()
        texts = [text for name, text in _SOURCES.items() if f"{name}.".startswith(f"{part}.")]
        reached[part] = "".join(texts)
        for module, names in _IMPORT.findall(reached[part]):
            waiting |= {_part(f"{module}.{name}") for name in re.findall(r"\w+", names)}
        waiting -= reached.keys()
    if "nucbook.force" in reached:  # It reads the database without being given its name.
        reached["database"] = file_digest([granada_path()])
    return "".join(text for _, text in sorted(reached.items()))


def _is_installed(module: str) -> bool:
    """Whether a module is nucbook's, a library's or Python's, and so not the reader's own."""
    top = module.split(".")[0]
    if top == "__main__":  # A notebook's code keeps this name in a worker, whose own is a library.
        return False
    folders = Path(getattr(sys.modules.get(top), "__file__", None) or "").parts
    is_library = "site-packages" in folders or "dist-packages" in folders
    return top == "nucbook" or top in sys.stdlib_module_names or is_library


def _names(code: CodeType) -> Iterator[str]:
    """The globals that `code` reads and the modules that it imports, but no attributes."""
    for step in dis.get_instructions(code):
        if "GLOBAL" in step.opname or step.opname in ("LOAD_NAME", "IMPORT_NAME"):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


class _Hasher(NumpyHasher):
    """Pickle saves a function by its name. This hashes what the name stands for."""

    def __init__(self) -> None:
        super().__init__()
        self.fast = True  # Whether two equal objects are also the same one must not matter.
        self.modules: set[str] = set()
        self._seen: list[object] = []
        self._tuples: dict[int, tuple[object, str]] = {}

    def save(self, thing: Any) -> None:
        super().save(self._meaning(thing))

    def _plain(self, thing: object) -> str:
        """Text that stands for a number, a word, or nested tuples of these. Otherwise nothing.

        A search's formulas are thousands of such tuples, far too many for Python's own pickler.
        """
        kind = type(thing)
        if kind in (int, float, bool, NoneType) or (kind is str and "." not in str(thing)):
            return repr(thing)
        if not isinstance(thing, tuple) or hasattr(thing, "__dict__"):
            return ""
        if id(thing) not in self._tuples:
            self.modules.add(kind.__module__)
            parts = [self._plain(part) for part in thing]
            is_plain = all(parts) and (kind is tuple or kind.__module__.startswith("nucbook."))
            text = f"{kind.__module__}.{kind.__name__}({','.join(parts)})".encode()
            # Keeping the tuple keeps its id from passing to another.
            self._tuples[id(thing)] = thing, hashlib.sha256(text).hexdigest() if is_plain else ""
        return self._tuples[id(thing)][1]

    def _meaning(self, thing: Any) -> object:
        if isinstance(thing, tuple) and (text := self._plain(thing)):
            return f"tuple {text}".encode()
        if isinstance(thing, Path | str) and "." in str(thing) and os.path.isfile(thing):
            return Path(thing).name.encode(), file_digest([Path(thing)])
        if isinstance(thing, CodeType):  # Without its file and lines, which differ in each kernel.
            return thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames
        if isinstance(thing, ModuleType | FunctionType | type):
            if any(thing is other for other in self._seen):
                return "again", [thing is other for other in self._seen].index(True)
            self._seen.append(thing)
            return self._function(thing) if inspect.isfunction(thing) else self._namespace(thing)
        if isinstance(thing, property):
            return [thing.fget]
        if isinstance(thing, cached_property):
            return [thing.func]
        if isinstance(thing, classmethod | staticmethod):
            return [thing.__func__]
        if "__wrapped__" in getattr(thing, "__dict__", ()):  # made by lru_cache or njit
            return [thing.__wrapped__]
        return thing

    def _function(self, function: FunctionType) -> object:
        module = function.__globals__.get("__name__", "")
        self.modules.add(module)
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        own = [function.__code__, function.__defaults__, function.__kwdefaults__, enclosed]
        if _is_installed(module):
            return module, function.__qualname__, own if "<" in function.__qualname__ else None
        names = sorted(set(_names(function.__code__)))
        self.modules.update(names)  # what the function imports as it runs
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        return own, used

    def _namespace(self, space: ModuleType | type) -> object:
        module = space.__module__ if isinstance(space, type) else space.__name__
        self.modules.add(module)
        if _is_installed(module):
            return module, space.__name__
        members = {
            name: member
            for name, member in vars(space).items()
            if not name.startswith(("__", "_abc")) or inspect.isfunction(member)
        }
        return space.__name__, getattr(space, "__bases__", ()), members
