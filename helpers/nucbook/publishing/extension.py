"""The book's Sphinx extension, used by ``nucbook build`` and by plain ``jupyter-book build``."""

import os
import re
import sys
from pathlib import Path, PurePosixPath
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx

from nucbook.publishing import UNWATCHED, exercises, launch, manual
from nucbook.publishing.numbering import Numbering
from nucbook.publishing.wheel import WHEEL, write_wheel

# A number that a chapter recorded, in plain Markdown: [see there](chapter.ipynb "key:.1f").
_RECORDED = re.compile(r'\[[^\]]*\]\(([^\s()]+\.ipynb) "(\w+:[^"\s]+)"\)')
# These keep nothing of the pages that are read, but do not tell Sphinx so.
_STATELESS = {"sphinx-mathjax-offline", "sphinx_jupyterbook_latex", "sphinx_multitoc_numbering"}


def _use_two_cores(app: Sphinx, *_: object) -> None:
    """Let Sphinx fork, unless it runs the notebooks too, or a reader's extension forbids it."""
    for name in _STATELESS & app.extensions.keys():
        app.extensions[name].parallel_read_safe = True
    is_safe = all(e.parallel_read_safe and e.parallel_write_safe for e in app.extensions.values())
    if is_safe and app.config.nb_execution_mode == "off" and sys.platform == "linux":
        app.parallel = 2


def _prepare_notebook(app: Sphinx, page: str, source: list[str]) -> None:
    """Frame the exercises, quote recorded numbers, and replace the advice for JupyterLab."""
    if str(app.env.doc2path(page)).endswith(".ipynb"):
        notebook = nbformat.reads(source[0], as_version=4)
        exercises.frame(notebook, PurePosixPath(page).name)
        for cell in notebook.cells:
            if exercises.has_tag(cell, "how-to-run"):
                cell.source = launch.how_to_run(page) if app.builder.name == "html" else ""
            elif cell.cell_type == "markdown":
                cell.source = _RECORDED.sub(r"{glue:text}`\1::\2`", cell.source)
        source[0] = nbformat.writes(notebook)


def _offers_wheel(app: Sphinx) -> bool:
    return app.builder.name == "html" and not launch.is_student_edition()


def _link_wheel(app: Sphinx, page: str, template: str, context: dict[str, Any], _: object) -> None:
    if _offers_wheel(app):
        link = f'<a download href="{context["pathto"](WHEEL, True)}">{WHEEL}</a>'
        context["theme_extra_footer"] += f"<p>The book and its package, for pip: {link}</p>"


def _write_wheel(app: Sphinx, error: Exception | None) -> None:
    if _offers_wheel(app) and not error:
        write_wheel(Path(app.outdir))


def _keep_equations_whole(app: Sphinx, page: nodes.document) -> None:
    """Sphinx puts an equation of several lines into ``split``, where MathJax refuses its tag."""
    for equation in page.findall(nodes.math_block):
        equation["nowrap"] = True
        equation[:] = [nodes.Text(rf"\[{equation.astext()}\]")]


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], _: object) -> None:
    """Jupyter Book always adds Thebe, which needs a network and is declared twice on each page."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body', '')}"
    ]


def _print_like_html(app: Sphinx) -> None:
    """sphinx-exercise's handlers for the one-page book hide those of every other extension."""
    handlers = app.registry.translation_handlers
    handlers["singlehtml"] = handlers["html"] | handlers.get("singlehtml", {})


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the extension."""
    os.environ.update(UNWATCHED)  # for the kernels that a plain `jupyter-book build .` starts
    app.connect("builder-inited", _print_like_html)
    app.connect("env-before-read-docs", _use_two_cores)
    app.connect("source-read", _prepare_notebook, priority=100)
    app.add_transform(Numbering)
    app.connect("doctree-read", _keep_equations_whole)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("html-page-context", _link_wheel)
    app.connect("autodoc-process-signature", manual.annotate_signature)
    app.connect("autodoc-process-docstring", manual.keep_colons, priority=100)
    app.connect("autodoc-skip-member", manual.skip_bare_field)
    app.connect("missing-reference", manual.link_class)
    app.connect("build-finished", _write_wheel)
    return {"parallel_read_safe": True}
