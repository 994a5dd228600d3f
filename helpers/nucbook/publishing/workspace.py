"""The folder that holds the reader's copy of the book."""

import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
import yaml
from sphinx_external_toc.parsing import parse_toc_yaml

from nucbook.io.files import atomic_path
from nucbook.paths import SOURCES
from nucbook.publishing import BuildError

# The table of contents goes last: a folder that has it holds a complete copy.
_SETTINGS = ("_config.yml", "_toc.yml")
_QUOTED = re.compile(r"\"([^\"\n]+)\"|'([^'\n]+)'")


def book_files(root: Path) -> Iterator[Path]:
    """The names, from `root`, of the book's pages, its other files and its settings."""
    for file in sorted((root / "book").rglob("*")):
        name = file.relative_to(root)
        if file.is_file() and not any(part.startswith(".") for part in name.parts):
            yield name
    yield from map(Path, _SETTINGS)


def copy_book(source: Path, target: Path) -> None:
    """Copy the pages and settings of a book, leaving every file that `target` already has."""
    for name in book_files(source):
        if not (target / name).exists():
            # Bytes only: the copy of a read-only install must be writable.
            with atomic_path(target / name) as scratch:
                scratch.write_bytes((source / name).read_bytes())


def find_book(folder: Path) -> Path | None:
    """The root of the book that `folder` lies in, if any."""
    for root in (folder, *folder.parents):
        if (root / "book").is_dir() and all((root / name).is_file() for name in _SETTINGS):
            return root
    return None


def open_book(folder: Path) -> Path:
    """The root of the book that `folder` lies in. Outside one, the book is first copied there."""
    if root := find_book(folder):
        return root
    if (folder / "_toc.yml").exists():
        raise BuildError(f"{folder} holds another book's _toc.yml; use an empty folder.")
    require_writable(folder, "run nucbook in a folder of your own")
    copy_book(SOURCES, folder)
    return folder


def require_writable(folder: Path, way_out: str) -> None:
    """Fail now, and not after the work, if nothing can be saved in `folder`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BuildError(f"Cannot write to {folder} ({error.strerror}); {way_out}.") from None


def _damaged(path: Path, error: Exception) -> BuildError:
    return BuildError(f"{path.name} cannot be read: {' '.join(str(error).split()):.200}")


def read_notebook(path: Path) -> nbformat.NotebookNode:
    """The notebook at `path`, or a `BuildError` of one line."""
    faults: dict[str, Exception] = {}
    try:
        notebook = nbformat.read(path, as_version=4, capture_validation_error=faults)
    except Exception as error:  # nbformat passes on whatever a damaged file provokes.
        raise _damaged(path, error) from None
    if faults:
        raise _damaged(path, faults["ValidationError"])
    return notebook


def named_in_code(notebook: nbformat.NotebookNode, folder: Path) -> set[Path]:
    """Each quoted string of a notebook's code, as a path from `folder`. Few of them exist."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    names = (os.path.expanduser("".join(groups)) for groups in _QUOTED.findall(code))
    return {Path(os.path.normpath(folder / name)) for name in names}


def read_settings(root: Path) -> dict[str, Any]:
    """The book's ``_config.yml``, or a `BuildError` of one line."""
    path = root / "_config.yml"
    try:
        return dict(yaml.safe_load(path.read_text(encoding="utf-8")))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise _damaged(path, error) from None


def pages(root: Path) -> list[Path]:
    """The files of the table of contents, in reading order."""
    try:
        names = list(parse_toc_yaml(root / "_toc.yml"))
    except Exception as error:  # So does this parser.
        raise _damaged(root / "_toc.yml", error) from None
    found = []
    for name in names:
        files = [root / f"{name}{suffix}" for suffix in (".ipynb", ".md", ".rst", "")]
        if not any(map(Path.is_file, files)):
            raise BuildError(f"_toc.yml lists {name}, but there is no such page.")
        found.append(next(filter(Path.is_file, files)))
    return found


def chapters(root: Path) -> list[Path]:
    """The notebooks of the table of contents, in reading order."""
    return [page for page in pages(root) if page.suffix == ".ipynb"]


def find_chapter(root: Path, name: str) -> Path:
    """The notebook at the path `name`, or the one chapter with `name` in its file name."""
    if Path(name).suffix == ".ipynb" and Path(name).is_file():
        return Path(name)
    notebooks = chapters(root)
    matches = [path for path in notebooks if name in path.name]
    if len(matches) != 1:
        choices = ", ".join(path.stem for path in matches or notebooks)
        raise BuildError(f"{name!r} does not name one chapter; choose from {choices}.")
    return matches[0]
