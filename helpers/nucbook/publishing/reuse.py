"""Keeping executed chapters, so that a build runs only those that may have changed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import distributions
from pathlib import Path

from nucbook.io.files import atomic_path
from nucbook.io.fingerprint import file_digest, fingerprint
from nucbook.paths import DATA, PACKAGE, cache_dir, granada_path
from nucbook.publishing import BuildError
from nucbook.publishing.workspace import named_in_code, pages, read_notebook


def installation() -> str:
    """A hash of Python, the installed libraries, the package and its data."""
    libraries = sorted(f"{library.name} {library.version}" for library in distributions())
    return fingerprint((sys.version, libraries, file_digest([PACKAGE, DATA])))


class ExecutedChapters:
    """The cache of the staged book's chapters, with their outputs.

    A chapter runs again after a change to itself, to a file or folder that its code names, to any
    file of the book but the other pages and their styles, to the package and its data, or to the
    installed libraries. One that leaves files beside it always runs.
    """

    def __init__(self, stage: Path, profile: str, *, student: bool) -> None:
        self._stage, self._pages = stage, set(pages(stage))
        self._at_start = self._other_files()
        files = [(file.relative_to(stage).parts, digest) for file, digest in self._at_start.items()]
        self._setting = fingerprint(
            (profile, student, installation(), file_digest([granada_path()]), files)
        )

    def restore(self, path: Path) -> bool:
        """Give the chapter at `path` the outputs of an earlier run. Return whether there is one."""
        entry = self._entry(path)
        try:
            read_notebook(entry)
        except BuildError:  # Absent or damaged.
            return False
        path.write_bytes(entry.read_bytes())
        return True

    @contextmanager
    def keeping(self, path: Path) -> Iterator[None]:
        """Keep the outputs that the block gives to the chapter at `path`."""
        entry, before = self._entry(path), self._other_files()
        made_by_others = {file for file, _ in before.items() - self._at_start.items()}
        may_read_one = made_by_others & named_in_code(read_notebook(path), path.parent)
        yield
        if self._other_files() == before and not may_read_one:
            with suppress(OSError), atomic_path(entry) as scratch:
                scratch.write_bytes(path.read_bytes())

    def _entry(self, path: Path) -> Path:
        key = fingerprint((self._setting, file_digest([path]), self._named_files(path)))
        return cache_dir() / "chapters" / f"{key}.ipynb"

    def _other_files(self) -> dict[Path, str]:
        """The hashes of the book's files that a chapter might read or import."""
        files = (file for file in sorted((self._stage / "book").rglob("*")) if file.is_file())
        return {
            file: file_digest([file])
            for file in files
            if file not in self._pages
            and not {"_static", "__pycache__"} & set(file.relative_to(self._stage).parts)
        }

    def _named_files(self, path: Path) -> list[object]:
        """The state of what a chapter names outside the book. A folder counts one level deep."""
        outside = (
            name
            for name in sorted(named_in_code(read_notebook(path), path.parent))
            if not name.is_relative_to(self._stage) and not self._stage.is_relative_to(name)
        )
        state: list[object] = []
        for name in outside:
            with suppress(OSError, ValueError):  # Most strings name nothing.
                for file in sorted(name.iterdir()) if name.is_dir() else [name]:
                    state.append((file.parts, file.stat().st_size, file.stat().st_mtime_ns))
        return state
