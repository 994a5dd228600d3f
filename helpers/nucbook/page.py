"""What a chapter uses: numbers on the page, claims about them, and the checks of exercises.

Importing this module in a notebook also defines the cell magic ``%%solution``.
"""

import ast
import base64
import html
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from IPython import get_ipython
from IPython.display import HTML, Markdown, display
from numpy.typing import ArrayLike
from tqdm import tqdm

T = TypeVar("T")


def say(text: str) -> None:
    """Show a line of Markdown. With an f-string, its numbers come from the running notebook.

    Parameters
    ----------
    text : str
        Markdown, which may hold mathematics. Pass a reader's own text through `plain` first.
    """
    display(Markdown(inspect.cleandoc(text)))


def plain(text: object) -> str:
    """Escape a reader's text, such as a column name, so that `say` shows it and never runs it.

    Parameters
    ----------
    text : object
        Anything that can be printed.

    Returns
    -------
    str
        Markdown that shows `text` on one line.
    """
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def claim(holds: ArrayLike, statement: str, **numbers: object) -> None:
    """Guard a statement of the text. A false one stops a build; live, it only shows a note.

    Parameters
    ----------
    holds : bool or array_like of bool
        Whether the statement is true. An array must be true throughout.
    statement : str
        The words that complete "it is no longer true that ...".
    **numbers
        The results that decide it, to be shown if it fails.

    Examples
    --------
    >>> mse = 0.36
    >>> claim(mse < 1, "the fit is good to a degree", mse=mse)
    """
    if np.all(holds):
        return
    found = ", ".join(f"{name} = {_rounded(value)}" for name, value in numbers.items())
    note = f"With these numbers it is no longer true that {statement}."
    if found:
        note += f" Now {found}."
    if os.environ.get("NUCBOOK_STRICT"):
        raise AssertionError(note)
    note = f"⚠ {note} The text describes the book's own numbers."
    display({"text/plain": note, "text/markdown": f"> {plain(note)}"}, raw=True)


def _rounded(value: object) -> str:
    array = np.asarray(value)
    if array.dtype.kind != "f":
        return str(value)
    return np.array2string(array, separator=", ", threshold=12, formatter={"all": "{:.4g}".format})


def offer(name: str, text: str, label: str) -> None:
    """Show a link that saves a file. The file travels inside the page.

    Parameters
    ----------
    name, text : str
        The file's name and its contents.
    label : str
        The words of the link.
    """
    address = "data:text/plain;charset=utf-8;base64," + base64.b64encode(text.encode()).decode()
    display(HTML(f'<a download="{html.escape(name)}" href="{address}">{html.escape(label)}</a>'))


def record(**numbers: float) -> None:
    """Make numbers available to other pages, such as the comparison with the papers.

    Parameters
    ----------
    **numbers : float
        Each under the name by which the other page asks for it.
    """
    if not os.environ.get("NUCBOOK_RENDERING"):
        return  # Only a build has other pages.
    # This is what myst_nb.glue writes. Importing that would take each chapter a second.
    prefix = "application/papermill.record/"
    for name, number in numbers.items():
        scrap = {"scrapbook": {"name": name, "mime_prefix": prefix}}
        display({f"{prefix}text/plain": repr(float(number))}, raw=True, metadata=scrap)


def progress(steps: Iterable[T], description: str) -> Iterable[T]:
    """Show a progress bar in a live notebook. The build turns it off.

    Parameters
    ----------
    steps : iterable
        What to loop over.
    description : str
        The bar's label.

    Returns
    -------
    iterable
        The same steps.
    """
    return tqdm(steps, desc=description, leave=False, file=sys.stdout)


@contextmanager
def self_check(answer: Callable[..., Any] | None = None) -> Iterator[Callable[..., Any]]:
    """Check an answer to an exercise. A failed ``assert`` shows its hint and stops nothing.

    Parameters
    ----------
    answer : callable, optional
        The student's function.

    Yields
    ------
    callable
        Calls `answer`, and gives a hint if that returns nothing.
    """

    def attempt(*args: Any, **kwargs: Any) -> Any:
        assert answer, "This check must be given the function: self_check(name)."
        result = answer(*args, **kwargs)
        assert result is not None, "Your function gives back nothing. Is a `return` missing?"
        return result

    passed = False
    try:
        yield attempt
    except NotImplementedError:
        verdict = "Not started: fill in the cell above, run it, and run this check again."
    except AssertionError as hint:
        verdict = f"✗ Not yet. {hint}"
    except Exception as error:
        verdict = f"✗ The check stopped at {type(error).__name__}: {error}"
    else:
        passed, verdict = True, "✓ Correct."
    display({"text/plain": verdict}, raw=True, metadata={"self_check_passed": passed})


def _solution(line: str, cell: str) -> object:
    """Run a solution only when asked to, and where it cannot replace the student's own names."""
    if line.strip() != "show":
        print("To run our solution, open this cell and make its first line `%%solution show`.")
        return None
    shell = get_ipython()
    names, file = dict(shell.user_ns), shell.compile.cache(cell)
    statements = ast.parse(cell).body
    # As in any cell, the value of a closing expression is shown.
    closing = statements[-1].value if isinstance(statements[-1], ast.Expr) else None
    exec(compile(ast.Module(statements[:-1] if closing else statements, []), file, "exec"), names)
    return eval(compile(ast.Expression(closing), file, "eval"), names) if closing else None


if get_ipython():
    get_ipython().register_magic_function(_solution, "cell", "solution")
