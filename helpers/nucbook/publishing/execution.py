"""Running one notebook under papermill."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.exceptions import PapermillExecutionError
from papermill.translators import PythonTranslator

from nucbook.publishing import UNWATCHED, BuildError, exercises, without_colours
from nucbook.publishing.exercises import has_tag
from nucbook.publishing.workspace import read_notebook

# As it is, the garbage collector would take a third of the time of the imports and of the exit.
_SELDOM_COLLECT = (
    "__import__('gc').set_threshold(50_000); __import__('atexit').register(__import__('gc').freeze)"
)

# What nucbook raises for bad input. The message says it all, so a reader is spared the traceback.
_REFUSALS = ("ValueError", "FileNotFoundError", "PermissionError")


def _defaults(notebook: NotebookNode) -> dict[str, str]:
    """The source of each parameter's default value."""
    cells = [cell for cell in notebook.cells if has_tag(cell, "parameters")]
    return {p.name: p.default for cell in cells for p in PythonTranslator.inspect(cell)}


def parse_parameters(path: Path, assignments: Sequence[str]) -> dict[str, object]:
    """Read ``name=value`` strings. A value stays text unless the chapter's default is a number."""
    defaults = _defaults(read_notebook(path))
    parameters: dict[str, object] = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise BuildError(f"Write the parameter {assignment!r} as NAME=VALUE.")
        default = defaults.get(name, "")
        try:
            if re.fullmatch(r"-?\d+", default):
                parameters[name] = int(value)
            elif re.fullmatch(r"-?[\d.]+", default):
                parameters[name] = float(value)
            else:
                parameters[name] = value
        except ValueError:
            raise BuildError(f"{name} must be a number like {default}, not {value!r}.") from None
    return parameters


def execute(
    path: Path, parameters: Mapping[str, object], folder: Path, n_cells: int | None = None
) -> NotebookNode:
    """Run the notebook at `path` in `folder` as a reader would, and return it with its outputs.

    Given the parameter ``path``, a chapter that has cells tagged ``report`` runs those alone.
    Given `n_cells`, it ends after so many.
    """
    notebook = read_notebook(path)
    notebook.cells = notebook.cells[:n_cells]
    is_report = bool(parameters.get("path")) and any(has_tag(c, "report") for c in notebook.cells)
    if is_report:
        notebook.cells = [
            cell
            for cell in notebook.cells
            if has_tag(cell, "report") or has_tag(cell, "parameters")
        ]
    try:
        return _run(notebook, path.name, parameters, folder, strict=False)
    except BuildError as error:
        cause = error.__cause__
        if is_report and isinstance(cause, PapermillExecutionError) and cause.ename in _REFUSALS:
            raise BuildError(cause.evalue) from None
        raise


def execute_chapter(
    path: Path,
    profile: str,
    *,
    student: bool,
    watch: Callable[[float], object] = lambda share: None,
    **options: Any,
) -> None:
    """Execute a notebook in place with its solutions, and hold its claims and checks to account.

    `watch` is told what share of the cells have run. The `options` go on to papermill.
    """
    notebook = read_notebook(path)
    exercises.open_solutions(notebook)
    exercises.repeat_checks(notebook)
    n_cells = len(notebook.cells) + 1  # Papermill adds one.
    options["on_cell_start"] = lambda cell, cell_index: watch(cell_index / n_cells)
    notebook = _run(notebook, path.name, {"profile": profile}, path.parent, strict=True, **options)
    exercises.settle_checks(notebook, path.name, stubs_must_fail=student)
    nbformat.write(notebook, path)


def _run(
    source: NotebookNode,
    name: str,
    parameters: Mapping[str, object],
    folder: Path,
    *,
    strict: bool,
    **options: Any,
) -> NotebookNode:
    # Papermill only warns of a misspelt parameter, and runs on with the default.
    known = list(_defaults(source))
    if unknown := sorted(set(parameters) - set(known)):
        raise BuildError(f"{name} has no parameter {unknown[0]!r}; it has {known}.")
    os.environ.update(UNWATCHED, NUCBOOK_STRICT="1" if strict else "")
    options |= {
        # Papermill's own `cwd` would move this whole process, and other chapters with it.
        "resources": {"metadata": {"path": str(folder)}},
        "progress_bar": False,
        "extra_arguments": [
            "--IPKernelApp.log_level=ERROR",
            f"--IPKernelApp.exec_lines={_SELDOM_COLLECT}",
        ],
    }
    try:
        # In the main thread papermill would take Ctrl-C for a dead kernel.
        with ThreadPool(1) as pool:
            notebook = pool.apply(
                papermill.execute_notebook, (source, None, dict(parameters)), options
            )
    except PapermillExecutionError as error:
        trace = without_colours("\n".join(error.traceback))
        cells = [cell for cell in source.cells if not has_tag(cell, "recheck")]
        number = next((n for n, cell in enumerate(cells, 1) if cell.source == error.source), "?")
        raise BuildError(
            f"{trace}\n\n{name}, cell {number}: {error.ename}: {error.evalue}"
        ) from error
    except DeadKernelError:
        raise BuildError(f"{name}: the kernel died, perhaps for lack of memory.") from None
    _fold_parameters(notebook, parameters)
    # Papermill's records hold the paths of this machine.
    for holder in (notebook, *notebook.cells):
        holder.metadata.pop("papermill", None)
        holder.metadata.pop("execution", None)
    return notebook


def _fold_parameters(notebook: NotebookNode, parameters: Mapping[str, object]) -> None:
    """Show the values that were used in the parameters cell, in place of a second cell."""
    notebook.cells = [c for c in notebook.cells if not has_tag(c, "injected-parameters")]
    for cell in notebook.cells:
        if has_tag(cell, "parameters"):
            lines = cell.source.splitlines()
            for index, line in enumerate(lines):
                if (name := line.partition("=")[0].strip()) in parameters:
                    remark = "".join(line.partition("  # ")[1:])
                    lines[index] = PythonTranslator.assign(
                        name, PythonTranslator.translate(parameters[name]) + remark
                    )
            cell.source = "\n".join(lines)
