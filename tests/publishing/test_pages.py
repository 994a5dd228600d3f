"""What the Sphinx extension makes of chapters that have already run."""

import base64
import io
import os
import re
import shutil
from collections import Counter
from unittest.mock import patch

import nbformat
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from nucbook.paths import SOURCES
from nucbook.publishing import BuildError, pdf
from nucbook.publishing.rendering import render
from nucbook.publishing.slides import to_slides
from nucbook.publishing.wheel import WHEEL

TOC = """format: jb-book
root: book/index
chapters:
  - file: book/part/one
  - file: book/part/two
  - file: book/part/own
  - file: book/appendices/references
"""


def text(source, *tags):
    return new_markdown_cell(source, metadata={"tags": list(tags)})


def shows(data, *tags, source="draw()", **mystnb):
    metadata = {"tags": list(tags), "mystnb": mystnb}
    return new_code_cell(source, metadata=metadata, outputs=[new_output("display_data", data)])


def picture(*tags, **mystnb):
    file = io.BytesIO()
    Figure(figsize=(1, 1)).savefig(file, format="png")
    data = {"image/png": base64.b64encode(file.getvalue()).decode()}
    return shows(data, *tags, image={"alt": "An empty frame."}, **mystnb)


def chapter(title, prose):
    return [
        text(f"# {title}\n\nThe question.", "slide"),
        text("*To run this chapter, choose Run All.*", "how-to-run"),
        text(f"## Method\n\n$$\na = b \\tag{{1}}\n$$\n\n$$\nb = c \\tag{{2}}\n$$\n\n{prose}"),
        picture("hide-input", "slide"),
        text("**Figure 1.** The wave $u$ of equation (2).", "caption"),
        shows({"text/html": "<table><tr><td>7</td></tr></table>"}, "slide", source="fit()"),
        text("**Table 1.** A number.", "caption", "slide"),
        shows({"text/markdown": "A reader's column is called Table 9."}),
    ]


def write_book(root, chapters):
    (root / "book" / "part").mkdir(parents=True)
    (root / "book" / "appendices").mkdir()
    shutil.copytree(SOURCES / "book" / "_static", root / "book" / "_static")
    for name in ("_config.yml", "book/references.bib", "book/appendices/references.md"):
        shutil.copyfile(SOURCES / name, root / name)
    (root / "_toc.yml").write_text(TOC)
    (root / "book" / "index.md").write_text("# Front\n")
    for name, cells in chapters.items():
        language = {"language_info": {"name": "python"}}
        path = root / "book" / "part" / f"{name}.ipynb"
        nbformat.write(new_notebook(cells=cells, metadata=language), path)
    return root


def good_book(root):
    mentions = (
        "Equations (1) and\n(2) give *Figure 1* and Table 1, unlike `Table 7` or their Tab. 5. "
        "See [Stoks et al. 1993](../appendices/references.md#stoks1993)."
    )
    others = "[Equation (2) of One](one.ipynb#equation-2) and [its method](one.ipynb#method)."
    own = [
        text("# Own\n\nAs in Table 3 of the paper."),
        picture(figure={"caption": "A caption in metadata."}),
    ]
    chapters = {"one": chapter("One", mentions), "two": chapter("Two", others), "own": own}
    return write_book(root, chapters)


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def links(element):
    return {" ".join(link.text.split()): link["href"] for link in element.select("p a[href]")}


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    with patch.dict(os.environ, NUCBOOK_REPOSITORY="owner/name"):
        return render(good_book(tmp_path_factory.mktemp("book")), "standard")


def test_a_caption_cell_becomes_the_caption_of_the_output_above_it(html):
    figure, table = read(html / "book/part/one.html").select("article figure")
    assert figure["id"] == "figure-1" and figure.img["alt"] == "An empty frame."
    assert figure.figcaption.text.strip().startswith(r"Figure 1. The wave \(u\) of equation (2).")
    assert table["id"] == "table-1" and table.td.text == "7"


def test_a_caption_in_a_cells_metadata_is_shown(html):
    assert "A caption in metadata." in read(html / "book/part/own.html").article.figcaption.text


def test_mentions_link_to_their_equation_figure_table_or_work(html):
    method = read(html / "book/part/one.html").find(id="method")
    assert {words: link for words, link in links(method).items() if words != "#"} == {
        "Equations (1)": "#equation-1",
        "(2)": "#equation-2",
        "Figure 1": "#figure-1",
        "Table 1": "#table-1",
        "equation (2)": "#equation-2",
        "Stoks et al. 1993": "../appendices/references.html#stoks1993",
    }
    assert "b = c" in method.find(id="equation-2").text
    assert links(read(html / "book/part/two.html"))["Equation (2) of One"] == "one.html#equation-2"
    entry = read(html / "book/appendices/references.html").find(id="stoks1993").parent
    assert "Partial-wave analysis" in entry.text


def test_a_chapter_offers_the_wheel_colab_and_binder(html):
    page = html / "book/part/one.html"
    offers = {link.text: link["href"] for link in read(page).select("p.how-to-run a")}
    assert (page.parent / offers["download it"]).is_file()
    assert (page.parent / offers["the package"]).samefile(html / WHEEL)
    assert offers["Open in Colab"] == (
        "https://colab.research.google.com/github/owner/name"
        "/blob/colab-notebooks/book/part/one.ipynb"
    )
    assert offers["Open in Binder"] == (
        "https://mybinder.org/v2/gh/owner/name/HEAD?urlpath=lab/tree/book/part/one.ipynb"
    )
    assert "Run All" not in read(page).text
    assert read(html / "book/index.html").find("a", string=WHEEL)["href"] == f"../{WHEEL}"


def test_the_student_edition_leads_to_no_wheel_or_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("NUCBOOK_REPOSITORY", "owner/name")
    html = render(good_book(tmp_path), "standard", student=True)
    page = (html / "book/part/one.html").read_text(encoding="utf-8")
    assert "your lecturer" in page and ".whl" not in page and "owner/name" not in page
    assert list(html.rglob("*.whl")) == []


@pytest.fixture(scope="module")
def one_page(tmp_path_factory):
    return render(good_book(tmp_path_factory.mktemp("book")), "standard", "singlehtml")


@pytest.mark.browser
def test_the_contents_of_the_pdf_give_the_page_on_which_each_chapter_starts(one_page):
    printed = pdf.print_book(one_page, pdf.find_browser(), "")
    rules = (one_page / "print.html").read_text(encoding="utf-8")
    # The title, the contents, the front page and each of these chapters take one page.
    numbers = dict(re.findall(r'(\w+)"\]::after { content: "(\d+)"', rules))
    assert numbers == {"one": "4", "two": "5", "own": "6", "references": "7"}
    assert b"/Outlines" in printed and b"file:" not in printed


def test_on_the_one_page_of_the_pdf_a_link_leads_into_the_right_chapter(one_page):
    page = read(one_page / "book/index.html")
    counts = Counter(element["id"] for element in page.select("[id]"))
    addresses = links(page.article)
    for words in ("Equations (1)", "Figure 1", "Equation (2) of One", "its method"):
        anchor = addresses[words].rpartition("#")[2]
        assert counts[anchor] == 1
        assert "One" in page.find(id=anchor).find_previous("h2").text
    assert "To run this chapter" not in page.text


def test_a_reference_that_leads_nowhere_fails_the_build(tmp_path):
    prose = (
        "See Figure 2, equations (1) to (3), [this](two.ipynb#table-4) "
        "and [that](../appendices/references.md#nobody2000).\n\n**Figure 1.** Of nothing."
    )
    chapters = {"one": chapter("One", prose), "two": chapter("Two", ""), "own": [text("# Own")]}
    with pytest.raises(BuildError) as failure:
        render(write_book(tmp_path, chapters), "standard")
    for fault in ("figure 2", "equation 3", "table-4", "nobody2000", "twice", "follows no output"):
        assert fault in str(failure.value)


def test_the_manual_keeps_a_propertys_sentence_whole_and_lists_no_bare_field(tmp_path, monkeypatch):
    (tmp_path / "sample.py").write_text(
        "from typing import NamedTuple\nclass Wave(NamedTuple):\n    'A wave.'\n    ell: int\n"
        "    @property\n    def size(self):\n        'Its states: two or more.'\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    manual = text("# One\n\n```{eval-rst}\n.. automodule:: sample\n   :members:\n```")
    chapters = {"one": [manual], "two": [text("# Two")], "own": [text("# Own")]}
    page = read(render(write_book(tmp_path / "root", chapters), "standard") / "book/part/one.html")
    assert "Its states: two or more." in page.article.text and "Alias" not in page.article.text


def slides(cells):
    page = to_slides(new_notebook(cells=cells)).partition("<script>")[0]
    return BeautifulSoup(page, "html.parser").select("section:not(.cover)")


def test_a_slide_holds_its_whole_cell_under_the_heading_of_its_section():
    whole = "Before.\n\n## Next\n\nAfter.\n\n```\n# a comment\n```"
    first, second = slides([text("# Title\n\n## Start"), text(whole, "slide"), picture("slide")])
    assert first.text.split() == ["Start", "Before.", "Next", "After.", "#", "a", "comment"]
    assert second.h2.text == "Next"


def test_a_slide_has_its_caption_and_the_call_behind_a_table_but_no_plotting_code():
    question, figure, table = slides(chapter("One", ""))
    assert "The question." in question.text
    assert "Figure 1." in figure.text and "draw" not in figure.text
    assert figure.img["alt"] == "An empty frame."
    assert "Table 1." in table.text and "fit()" in table.text
    (own,) = slides([picture("slide", figure={"caption": "A caption in metadata."})])
    assert "A caption in metadata." in own.text
