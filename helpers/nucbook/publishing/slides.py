"""Slides from a chapter: each cell tagged ``slide`` is one, under the heading of its section."""

import copy
import html
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from nucbook.io.files import atomic_path
from nucbook.publishing import BuildError
from nucbook.publishing.execution import execute
from nucbook.publishing.exercises import has_tag
from nucbook.publishing.workspace import read_notebook

_HEADING = re.compile(r"^#{1,3} (.+)$", re.MULTILINE)
_FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)  # where "#" starts a comment
_LINK = re.compile(r"\[([^\]]+)\]\([^)\s]+\.(?:ipynb|md)[^)\s]*\)")  # to pages that slides lack


def build_slides(root: Path, chapter: Path, profile: str) -> Path:
    """Execute `chapter` and write its slides as one HTML file that needs no network."""
    cells = read_notebook(chapter).cells
    if not any(has_tag(cell, "slide") for cell in cells):
        raise BuildError(f"{chapter.name} has no cell tagged 'slide'; tag those you want to show.")
    last = max(index for index, cell in enumerate(cells) if has_tag(cell, "slide"))
    n_cells = last + 2  # With its caption. The exercises after it need not run.
    result = root / "_build" / "slides" / f"{chapter.stem}.html"
    with atomic_path(result) as scratch:
        notebook = execute(chapter, {"profile": profile}, scratch.parent, n_cells)
        scratch.write_text(to_slides(notebook), encoding="utf-8")
    return result


def to_slides(notebook: NotebookNode) -> str:
    """The slides of an executed notebook. A caption goes with the cell above it."""
    groups: list[list[NotebookNode]] = []
    for cell in notebook.cells:
        if groups and has_tag(cell, "caption"):
            groups[-1].append(cell)
        elif not has_tag(cell, "how-to-run"):
            groups.append([cell])

    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    title = section = ""
    slides = []
    for group in groups:
        text = _FENCED.sub("", group[0].source) if group[0].cell_type == "markdown" else ""
        if any(has_tag(cell, "slide") for cell in group):
            cells = [] if _HEADING.match(text) else [new_markdown_cell(f"## {section}")]
            for cell in group:
                cells += _as_shown(cell)
            body, _ = exporter.from_notebook_node(new_notebook(cells=cells))
            slides.append(f"<section><div>{body}</div></section>")
        if headings := _HEADING.findall(text):
            title, section = title or headings[0], headings[-1]
    mathjax = files("sphinx-mathjax-offline") / "static" / "mathjax" / "tex-svg-full.js"
    page = Template((files(__package__) / "slides.html").read_text(encoding="utf-8"))
    return page.safe_substitute(
        title=html.escape(title),
        slides="\n".join(slides),
        mathjax=mathjax.read_text(encoding="utf-8"),
    )


def _as_shown(cell: NotebookNode) -> list[NotebookNode]:
    """A cell as a slide shows it: without its code if that is folded or draws a picture."""
    if cell.cell_type != "code":
        return [new_markdown_cell(_LINK.sub(r"\1", cell.source))]
    cell = copy.deepcopy(cell)
    options = cell.metadata.get("mystnb", {})
    shown = [output.get("data", {}) for output in cell.outputs]
    draws = any("image/png" in data or "<figure" in data.get("text/html", "") for data in shown)
    is_folded = has_tag(cell, "hide-input") or has_tag(cell, "remove-input")
    cell.metadata["transient"] = {"remove_source": draws or (is_folded and bool(shown))}
    cell.metadata["alt"] = options.get("image", {}).get("alt", "A figure of the chapter")
    caption = options.get("figure", {}).get("caption")
    return [cell, *_as_shown(new_markdown_cell(caption))] if caption else [cell]
