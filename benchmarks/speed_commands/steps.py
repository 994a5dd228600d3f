"""The commands that are timed, as a user would type them after ``nucbook``."""

import http.client
import secrets
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple

import nbformat

from benchmarks.speed_calls import inputs
from nucbook.paths import granada_path
from nucbook.publishing.workspace import chapters, find_chapter, read_notebook

#: The chapter that is edited, and whose slides are made.
EXAMPLE = "deuteron"


class Step(NamedTuple):
    """One command."""

    label: str
    arguments: str
    #: Prepares the working folder, before the clock starts.
    before: Callable[[Path], object] | None = None
    #: For a server, which does not end by itself.
    is_ready: Callable[[], bool] | None = None


#: Steps that share a folder and a cache, both empty at first, under the name of that folder.
Trials = dict[str, list[Step]]


def _twice(*fields: Any) -> list[Step]:
    return [Step(*fields)] * 2


def _writing(text: Callable[[int], str], n: int) -> Callable[[Path], object]:
    return lambda folder: (folder / "mine.csv").write_text(text(n), encoding="utf-8")


def _lab() -> list[Step]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], f"t{secrets.token_hex()}"

    def answers() -> bool:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        try:
            connection.request("GET", f"/lab?token={token}")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()

    options = f"--ip=127.0.0.1 --port={port} --port-retries=0 --IdentityProvider.token={token}"
    return _twice("`lab`, until it serves its page", f"lab --no-browser {options}", None, answers)


def short_commands() -> Trials:
    """Each from an empty cache, and then again."""
    trials = {
        "help": _twice("`--help`", "--help"),
        "nuclide": _twice("`nuclide`, one nucleus", "nuclide 130Ag"),
        "nuclides": _twice("`nuclide`, 100 nuclei", "nuclide " + " ".join(inputs.names(100))),
        "predictions": _twice("`predictions`", "predictions"),
    }
    for n in (20, 200):
        masses = _writing(partial(inputs.mass_file, table=inputs.new_masses), n)
        trials[f"update-{n}"] = _twice(f"`update`, {n} masses", "update mine.csv", masses)
    for n in (50, 5000):
        trials[f"table-{n}"] = _twice(
            f"`run 09-your-table`, {n:,} rows",
            "run 09-your-table path=mine.csv target=y error=dy",
            _writing(inputs.table_file, n),
        )
    for n in (15, 1500):
        trials[f"phases-{n}"] = _twice(
            f"`run 09-your-phase`, {n:,} phases",
            "run 09-your-phase path=mine.csv system=np wave=3S1",
            _writing(lambda n: inputs.phases(n).to_csv(index=False), n),
        )
    return trials | {
        "slides": _twice(f"`slides {EXAMPLE}`", f"slides {EXAMPLE}"),
        "lab": _lab(),
        "fetch": _twice("`fetch granada PATH`", f"fetch granada {quote(str(granada_path()))}"),
    }


def _edit(folder: Path, *, code: bool) -> None:
    """Change the example in a way that its page does not show, so that the book can be kept."""
    path = find_chapter(folder, EXAMPLE)
    notebook = read_notebook(path)
    if code:
        cell = nbformat.v4.new_code_cell("edited = True", metadata={"tags": ["remove-cell"]})
        notebook.cells.append(cell)
    else:
        notebook.cells[0].source += "\n\n<!-- Edited. -->"
    nbformat.write(notebook, path)


BUILDS: Trials = {
    "quick": [Step("`build --profile quick`, from an empty cache", "build --profile quick")],
    "standard": [
        Step("`build`, from an empty cache", "build"),
        Step("then `build`, with nothing changed", "build"),
        Step("then `build`, after editing one chapter's text", "build", partial(_edit, code=False)),
        Step("then `build`, after editing its code", "build", partial(_edit, code=True)),
        Step("then `pdf`", "pdf"),
        Step("then `build --student`", "build --student"),
    ],
}

REFITS: Trials = {
    "refit-force": [Step("`refit-force`, on one core", "refit-force")],
    "refit": [Step("`refit`, on one core", "refit")],
}


def each_chapter(book: Path) -> Trials:
    """Each from an empty cache, and then again."""
    trials = {}
    for path in chapters(book):
        title = read_notebook(path).cells[0].source.strip().splitlines()[0].lstrip("# ")
        name = path.relative_to(book / "book")
        label = f"[{title}](../{name.as_posix()})"
        trials[f"{path.parent.name}-{path.stem}"] = _twice(label, f"run {quote(str(path))}")
    return trials
