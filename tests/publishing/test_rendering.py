"""A second rendering reads only what has changed, and gives what a clean start would."""

import base64
import io
import shutil

import nbformat
import pytest
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from nucbook.paths import SOURCES
from nucbook.publishing import BuildError
from nucbook.publishing.rendering import render

EXERCISE = new_markdown_cell("**Think** (★, open)\n\nWhy?", metadata={"tags": ["exercise"]})


def write(root, name, *cells):
    notebook = new_notebook(cells=list(cells), metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, root / "book" / f"{name}.ipynb")


def shows(data, **metadata):
    return new_code_cell("f()", outputs=[new_output("display_data", data, metadata=metadata)])


def picture(width):
    file = io.BytesIO()
    Figure(figsize=(width, 1)).savefig(file, format="png")
    return shows({"image/png": base64.b64encode(file.getvalue()).decode()})


def recorded(number):
    prefix = "application/papermill.record/"
    scrap = {"name": "chi2", "mime_prefix": prefix}
    return shows({f"{prefix}text/plain": number}, scrapbook=scrap)


def list_pages(root, *names):
    fillers = ("a", "b", "c")  # Sphinx shares out its reading only from six pages on.
    for name in fillers:
        (root / "book" / f"{name}.md").write_text(f"# Page {name}\n")
    listed = "".join(f"  - file: book/{name}\n" for name in (*names, *fillers))
    (root / "_toc.yml").write_text(f"format: jb-book\nroot: book/index\nchapters:\n{listed}")


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def book(tmp_path):
    """A book that has been rendered once. Its front page quotes a number of chapter one."""
    root = tmp_path / "stage"
    (root / "book" / "_static").mkdir(parents=True)
    shutil.copyfile(SOURCES / "_config.yml", root / "_config.yml")
    list_pages(root, "one", "two")
    write(root, "index", new_markdown_cell('# Front\n\nIt is [there](one.ipynb "chi2:.1f") now.'))
    write(root, "one", new_markdown_cell("# One\n\nAardvark."), picture(1), recorded("1.26"))
    write(root, "two", new_markdown_cell("# Two"), picture(2), EXERCISE)
    render(root, "standard")
    return root


def test_an_edit_reaches_every_page_and_leaves_nothing_behind(book):
    (read_once,) = book.rglob("two.doctree")
    before = read_once.stat().st_mtime_ns
    write(book, "one", new_markdown_cell("# Renamed"), picture(3), recorded("7.77"), EXERCISE)
    again = contents(html := render(book, "standard"))
    assert read_once.stat().st_mtime_ns == before
    assert ">7.8<" in (html / "book/index.html").read_text(encoding="utf-8")
    shutil.rmtree(book / "_build")
    assert again == contents(render(book, "standard"))


def test_a_page_that_is_taken_out_leaves_no_trace(book):
    list_pages(book, "one")
    files = contents(render(book, "standard"))
    assert len([name for name in files if name.parts[0] == "_images"]) == 1
    assert [name for name, data in files.items() if b"two.html" in data or "two" in name.stem] == []


def test_a_number_that_is_no_longer_recorded_fails_the_page_that_quotes_it(book):
    write(book, "one", new_markdown_cell("# One"))
    with pytest.raises(BuildError, match="index.ipynb"):
        render(book, "standard")


def test_a_fault_that_is_not_mended_fails_again(book):
    write(book, "two", new_markdown_cell("# Two\n\n#### Too deep"))
    for _ in range(2):
        with pytest.raises(BuildError, match="two.ipynb"):
            render(book, "standard")
