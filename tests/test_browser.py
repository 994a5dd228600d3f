"""The built book, and JupyterLab, in a real browser.

Build the book, then run ``uv run pytest -m browser``.
"""

import os
import re
import secrets
import socket
import subprocess
import sys
import time
import zipfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_notebook, new_output
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from sphinx_external_toc.parsing import parse_toc_yaml

from nucbook import nuclei
from nucbook.paths import SOURCES
from nucbook.plots import sliders
from nucbook.publishing.exercises import has_tag
from nucbook.publishing.pdf import find_browser
from nucbook.publishing.slides import to_slides

pytestmark = pytest.mark.browser

HTML = Path(os.environ.get("NUCBOOK_HTML", SOURCES / "_build" / "html")).resolve()
PAGES = list(parse_toc_yaml(SOURCES / "_toc.yml"))
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 800}
PATIENCE = 120_000  # ms, for a kernel on a busy machine

# Maths delimiters, LaTeX commands, emphasis, fences and roles that no renderer took.
RAW_MARKUP = r"""() => {
  const article = document.querySelector("article.bd-article").cloneNode(true);
  const verbatim = "pre, code, mjx-container, script, style, .sig, .field-list strong";
  article.querySelectorAll(verbatim).forEach((e) => e.remove());
  const text = article.textContent;
  return text.match(/.{0,30}(\$|\\[a-z(\[]|\*\*|```|\{[a-z:]+\}`|\]\().{0,30}/g) ?? [];
}"""
TOO_WIDE = """(selector) => [...document.querySelectorAll(selector)]
  .filter((e) => e.clientWidth && e.scrollWidth > e.clientWidth + 4)
  .map((e) => e.textContent.trim().slice(0, 60))"""
TYPESET = "window.MathJax?.startup?.promise"
# Cut off, or shrunk although there was room.
BADLY_FITTED_IN_LINE = """() => [...document.querySelectorAll("span.math")]
  .filter((e) => e.querySelector("mjx-math").offsetWidth > e.clientWidth + 4
    || (e.style.getPropertyValue("--fit") && e.clientWidth < 100))
  .map((e) => e.textContent)"""
THREE_FRAMES = """async () => {
  for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
}"""
WITHOUT_CAPTION = """() => [...document.querySelectorAll("article :is(img, figure [role=img])")]
  .filter((e) => !e.closest("figure.numbered, .solution"))
  .map((e) => e.alt ?? e.ariaLabel)"""
UNFOLD = """() => {
  document.querySelectorAll(".toggle-hidden").forEach((e) => e.classList.remove("toggle-hidden"));
}"""


def find_page(stem):
    """A page's full name, from its name without folder and number."""
    (name,) = [name for name in PAGES if re.fullmatch(rf"(.*/)?(\d+-)?{stem}", name)]
    return name


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


@pytest.fixture
def visit(browser):
    """Opens a page with no network. An error in it fails the test."""
    faults, contexts = [], []

    def visit(stem, viewport=DESKTOP):
        name = find_page(stem)
        context = browser.new_context(viewport=viewport, offline=True, has_touch=viewport is PHONE)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.goto((HTML / f"{name}.html").as_uri())
        page.evaluate(TYPESET)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@cache
def anchors(file):
    return set(re.findall(r'\bid="([^"]+)"', file.read_text("utf-8")))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_with_no_network_and_fits_a_phone(visit, name):
    page = visit(name)
    page.evaluate(UNFOLD)
    assert page.evaluate(RAW_MARKUP) == []
    # MathJax shows an unknown command in red.
    assert page.locator("mjx-merror, mjx-mtext[style*='red'], .stderr").all_inner_texts() == []
    for image in page.locator("article img").all():
        assert image.evaluate("e => e.naturalWidth && e.alt.includes(' ')")
    assert page.evaluate(WITHOUT_CAPTION) == []
    for link in page.eval_on_selector_all("article a[href]", "links => links.map((a) => a.href)"):
        address = urlsplit(link)
        if address.scheme == "file":
            target = Path(url2pathname(address.path))
            assert target.is_file(), link
            assert not address.fragment or unquote(address.fragment) in anchors(target), link

    for viewport in (DESKTOP, PHONE):
        page.set_viewport_size(viewport)
        page.evaluate(THREE_FRAMES)
        assert page.evaluate(TOO_WIDE, "html, div.math, div.math mjx-container") == []
        assert page.evaluate(BADLY_FITTED_IN_LINE) == []


def test_a_citation_lands_on_its_entry(visit):
    page = visit("inversion")
    page.locator("article a[href$='#awasthi2025']").first.click()
    expect(page.locator("li:has(:target)")).to_contain_text("Physics-guided neural networks")
    page = visit("deuteron")
    page.locator("article a[href$='#stoks1993']").first.click()
    expect(page.locator("li:has(:target)")).to_be_in_viewport()


@pytest.mark.parametrize("kind", ["equation", "figure"])
def test_a_mention_lands_on_what_it_names(visit, kind):
    page = visit("phase-equation")
    link = page.locator(f"article p > a.reference[href^='#{kind}-']").first
    number = re.sub(r"\D", "", link.inner_text())
    link.click()
    expect(page.locator(f"#{kind}-{number}:target")).to_be_in_viewport()


def test_a_click_on_the_title_of_a_solution_opens_it(visit):
    page = visit("phase-equation")
    solution = page.locator("div.solution").first
    expect(solution).to_have_class(re.compile("toggle-hidden"))
    words = solution.locator(".admonition-title > a").first
    words.scroll_into_view_if_needed()
    words.click(force=True)
    expect(solution).not_to_have_class(re.compile("toggle-hidden"))


def test_a_chapter_says_where_to_get_the_package(visit):
    page = visit("phase-equation")
    address = page.locator("p.how-to-run a", has_text="the package").evaluate("a => a.href")
    with zipfile.ZipFile(url2pathname(urlsplit(address).path)) as wheel:
        assert "nucbook/page.py" in wheel.namelist()


@pytest.mark.parametrize("picture", ["article img", "figure.sliders > svg"])
def test_on_a_phone_a_tap_enlarges_a_figure_and_another_closes_it(visit, picture):
    page = visit("inversion", PHONE)
    page.locator(picture).first.tap()
    large = page.locator("dialog.enlarged :is(img, svg)")
    assert large.bounding_box()["width"] > 2 * PHONE["width"]
    large.tap(position={"x": 100, "y": 100})
    expect(large).to_have_count(0)
    page.locator(picture).first.press("Enter")
    expect(large).to_be_visible()


def test_a_search_result_lands_on_the_match(visit):
    page = visit("index")
    page.goto((HTML / "search.html").as_uri() + "?q=Levinson")
    page.locator("#search-results a[href*='glossary']").first.click()
    expect(page.locator(".search-match")).to_contain_text("Levinson")
    expect(page.locator(".search-match")).to_be_in_viewport()
    assert page.evaluate("scrollY") > 0


@pytest.mark.parametrize(("stem", "count"), [("inversion", 3), ("binding-energies", 1)])
def test_each_slider_moves_its_picture_with_no_kernel(visit, stem, count):
    page = visit(stem)
    controls = page.locator("figure.sliders input").all()
    assert len(controls) == count
    picture = page.locator("figure.sliders > :first-child")
    for slider in controls:
        before = picture.evaluate("e => e.outerHTML")
        slider.press("ArrowLeft")
        assert picture.evaluate("e => e.outerHTML") != before
    assert page.url.endswith(f"{stem}.html")  # The theme turns the page on the same key.


def tap_nucleus(picture, z, n):
    picture.scroll_into_view_if_needed()
    place = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = picture.evaluate(place, [n + 0.5, 0.5 - z])
    picture.page.touchscreen.tap(point["x"], point["y"])


def look_up(chart, name):
    chart.get_by_label("Nuclide").fill(name)
    chart.get_by_label("Nuclide").press("Enter")
    return chart.locator("output[aria-live]")


def test_on_a_phone_a_tap_on_the_chart_comes_near_and_one_on_the_close_up_is_exact(visit):
    chart = visit("whole-chart", PHONE).locator("nuclear-chart")
    expect(chart.locator("output")).to_contain_text("²⁰⁸Pb")
    tap_nucleus(chart.locator(".map"), 50, 100)
    expect(chart.locator("output")).to_contain_text(re.compile(r"Z = (49|50|51), N = (99|100|101)"))
    tap_nucleus(chart.locator(".close-up"), 51, 102)
    expect(chart.locator("output")).to_contain_text("¹⁵³Sb")
    assert chart.locator(".close-up").bounding_box()["width"] / 7 > 40  # a fingertip for each


def test_the_chart_needs_only_a_keyboard(visit):
    page = visit("whole-chart")
    chart = page.locator("nuclear-chart")
    output = look_up(chart, "ca 48")
    expect(output).to_contain_text(re.compile(r"⁴⁸Ca.*measured.*mass excess −44\.22\d ± 0\.0\d\d"))
    for key in ("ArrowLeft", "Tab", "Tab", "Tab", "ArrowRight", "ArrowUp"):
        page.keyboard.press(key)
    expect(output).to_contain_text("⁵⁰Sc")
    assert page.url.endswith("whole-chart.html")  # The theme turns the page on the same keys.
    for name, answer in {
        "uranium-238": "²³⁸U",
        "¹¹Li": "S_2n 0.369 ± 0.001 MeV",
        "400Pb": "not on this chart, which runs from",
        "<b>constructor1": "Cannot read “<b>constructor1”",
    }.items():
        expect(look_up(chart, name)).to_contain_text(answer)


def test_the_page_is_small_and_gives_the_whole_table_as_csv(visit):
    page = visit("whole-chart")
    assert page.locator("nuclear-chart").evaluate("e => e.outerHTML.length") < 600_000
    with page.expect_download() as download:
        page.get_by_role("button", name="Download all as CSV").click()
    found = pd.read_csv(download.value.path())
    assert len(found) > 10_000 and (found.query("z >= 8").filter(like="_error").min() > 0).all()
    some = found.iloc[::200].reset_index(drop=True)
    expected = nuclei.prediction_table(nuclides=some.nucleus)
    pd.testing.assert_frame_equal(some, expected, rtol=0, atol=0.0011)


@pytest.mark.parametrize("stem", ["binding-energies", "radii"])
def test_a_found_formula_has_a_left_hand_side_and_no_power_of_a_power(stem):
    name = find_page(stem)
    page = BeautifulSoup((HTML / f"{name}.html").read_text("utf-8"), "html.parser")
    formulas = [formula.text for formula in page.select(".cell_output div.math")]
    assert formulas
    for formula in formulas:
        assert re.search(r"=|\\approx", formula), formula
        assert not re.search(r"\\sqrt\{A\^\{[^{}]*\}\}|\(A\^\{[^{}]*\}(\\right)?\)\^", formula), (
            formula
        )


def test_the_page_of_the_package_gives_arguments_results_types_and_links(visit):
    page = visit("api")
    invert = page.locator("dt[id='nucbook.scattering.invert'] + dd")
    expect(invert).to_contain_text(
        re.compile(r"Parameters.*system \(System or str\).*Returns", re.DOTALL)
    )
    assert invert.locator("a[href='#nucbook.scattering.System']").count() > 0
    assert "str" in page.locator(".sig-return-typehint").all_inner_texts()
    misr = page.locator("dt[id='nucbook.symbolic.MISR'] + dd")
    assert "formula_" in misr.locator(".field-list strong").all_inner_texts()
    for name in ("page.claim", "profiles.by_profile", "io.cache.cached", "plots.sliders.Slider"):
        expect(page.locator(f"dt[id='nucbook.{name}']")).to_be_visible()


def test_on_a_slide_an_arrow_key_moves_a_slider_or_else_turns_the_slide(
    browser, tmp_path, monkeypatch
):
    shown = []
    monkeypatch.setenv("NUCBOOK_RENDERING", "1")
    monkeypatch.setattr(sliders, "display", shown.append)
    sliders.flip_book(lambda size: Figure((size, 1)), sliders.Slider("size", [1, 2], 1), "A frame")
    output = new_output("display_data", {"text/html": shown[0].data})
    cell = new_code_cell(metadata={"tags": ["slide"]}, outputs=[output])
    (tmp_path / "slides.html").write_text(to_slides(new_notebook(cells=[cell])), encoding="utf-8")
    page = browser.new_page(viewport=DESKTOP, offline=True)
    page.goto((tmp_path / "slides.html").as_uri())
    page.keyboard.press("ArrowRight")
    assert page.evaluate("scrollY") == DESKTOP["height"]
    page.locator("input").press("ArrowRight")
    expect(page.locator("output")).to_have_text("2")
    page.locator("input").press("ArrowLeft")
    assert page.evaluate("scrollY") == DESKTOP["height"]
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowLeft")
    assert page.evaluate("scrollY") == 0
    page.close()


def wait_until_listening(port):
    """Jupyter says that it is running a moment before it opens its port."""
    for _ in range(PATIENCE // 100):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


@pytest.fixture
def lab(browser, tmp_path):
    """A page with ``nucbook lab`` in it, started as a new reader does, in an empty folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    options = f"--no-browser --ip=127.0.0.1 --port={port} --IdentityProvider.token={token}"
    private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    server = subprocess.Popen(
        [sys.executable, "-c", "from nucbook.publishing.command import main; main()", "lab"]
        + options.split(),
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(private, str(tmp_path / ".jupyter")),
        stderr=subprocess.PIPE,
        text=True,
    )
    # Tall enough for a whole chapter: JupyterLab draws only the cells in view.
    page = browser.new_page(viewport={"width": 1280, "height": 16_000})
    try:
        assert any("is running at" in line for line in server.stderr)
        wait_until_listening(port)
        page.goto(f"http://127.0.0.1:{port}/?token={token}")
        expect(page.locator(".jp-Notebook h1").first).to_be_visible(timeout=PATIENCE)
        yield page
    finally:
        page.close()
        server.terminate()
        server.communicate()


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def open_notebook(page, path):
    page.goto(f"{page.url.partition('/lab')[0]}/lab/tree/{path}?reset")
    expect(page.get_by_text("| Idle")).to_be_visible(timeout=PATIENCE)


def run_in_new_notebook(page, path, source):
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(
        new_notebook(cells=[new_code_cell(source)], metadata={"kernelspec": kernel}), path
    )
    open_notebook(page, path.name)
    choose(page, "Run", "Run All Cells")


def test_in_jupyterlab_the_chart_takes_its_own_keys_and_survives_a_second_run(lab, tmp_path):
    source = (
        "from nucbook import nuclei\n"
        "from nucbook.plots.chart_browser import chart_browser\n"
        "chart_browser(nuclei.prediction_table(nuclides=['208Pb', '137Ba', '138Ba']))"
    )
    run_in_new_notebook(lab, tmp_path / "book" / "chart.ipynb", source)
    chart = lab.locator("nuclear-chart")
    for _ in range(2):
        expect(chart.locator("output")).to_contain_text("²⁰⁸Pb", timeout=PATIENCE)
        chart.get_by_label("Nuclide").press_sequentially("ba137\n")  # b and a would add cells.
        expect(chart.locator("output")).to_contain_text("¹³⁷Ba")
        chart.locator(".close-up").press("ArrowRight")
        expect(chart.locator("output")).to_contain_text("¹³⁸Ba")
        with lab.expect_download():
            chart.get_by_role("button", name="Download all as CSV").click()
        expect(lab.locator(".jp-Notebook:visible .jp-CodeCell", has_text="import")).to_have_count(1)
        choose(lab, "Run", "Run All Cells")


def test_in_jupyterlab_run_all_shows_no_error_and_no_solution(lab):
    expect(lab.locator(".jp-Notebook h1").first).to_contain_text("Nuclei from Data")
    name = find_page("scattering-primer")
    cells = nbformat.read(SOURCES / f"{name}.ipynb", as_version=4).cells
    open_notebook(lab, f"{name.removeprefix('book/')}.ipynb")
    notebook = lab.locator(".jp-Notebook:visible")
    expect(notebook).to_contain_text("To run this chapter")
    expect(notebook).to_contain_text("Figure 1.")

    choose(lab, "Run", "Run All Cells")
    code = [cell for cell in cells if cell.cell_type == "code"]
    outputs = notebook.locator(".jp-OutputArea-output")
    for tag, words in (("solution", "To run our solution"), ("check", "Not started")):
        count = sum(has_tag(cell, tag) for cell in code)
        assert count > 0
        expect(outputs.filter(has_text=words)).to_have_count(count, timeout=PATIENCE)
    expect(outputs.locator("img").first).to_be_visible()
    expect(notebook.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    shown = notebook.inner_text()
    assert "Correct" not in shown and "no longer true" not in shown
    expect(notebook.locator("details[open]")).to_have_count(0)
    for cell in code:
        if has_tag(cell, "solution"):
            assert cell.source.splitlines()[-1].strip() not in shown

    citation = notebook.locator("a[href*='references.md']").last
    key = citation.get_attribute("href").rpartition("#")[2]
    citation.click()
    entry = lab.locator(f".jp-MarkdownViewer li:has([id='{key}'], [data-jupyter-id='{key}'])")
    expect(entry).to_contain_text(key[-4:])


def test_in_jupyterlab_a_reopened_slider_shows_its_picture_and_how_to_revive_it(lab, tmp_path):
    source = (
        "from matplotlib.figure import Figure\n"
        "from nucbook.plots.sliders import Slider, flip_book\n"
        "flip_book(lambda size: Figure((size, 1)), Slider('size', [1, 2], 1), 'A frame')"
    )
    path = tmp_path / "book" / "slider.ipynb"
    run_in_new_notebook(lab, path, source)
    expect(lab.get_by_role("slider")).to_be_visible(timeout=PATIENCE)
    advice = lab.get_by_text("Run this cell to get its sliders back.")
    expect(advice).to_be_attached()
    expect(advice).to_be_hidden()

    with lab.expect_response(
        lambda response: response.request.method == "PUT" and path.name in response.url
    ):
        choose(lab, "File", "Save Notebook")
    with lab.expect_response(lambda response: response.request.method == "DELETE"):
        choose(lab, "Kernel", "Shut Down Kernel")
    open_notebook(lab, path.name)
    complaint = lab.get_by_text("model not found")
    expect(complaint).to_be_attached(timeout=PATIENCE)
    expect(complaint).to_be_hidden()
    expect(advice).to_be_visible()
    expect(lab.get_by_alt_text("A frame")).to_be_visible()


def thumbnail(path):
    """So coarse that another platform's fonts and rounding do not show."""
    return np.asarray(Image.open(path).convert("RGB").resize((40, 16), Image.Resampling.BOX), float)


def test_the_figures_of_the_readme_are_those_of_the_front_page():
    front = HTML / "book" / "index.html"
    images = BeautifulSoup(front.read_text(encoding="utf-8"), "html.parser").select("article img")
    readme = (SOURCES / "README.md").read_text(encoding="utf-8")
    copies = re.findall(r"!\[[^]]+\]\((\S+)\)", readme)
    assert len(copies) == 2
    for image, copy in zip(images, copies, strict=True):
        built = front.parent / image["src"]
        difference = np.abs(thumbnail(built) - thumbnail(SOURCES / copy))
        assert difference.max() < 25, f"Copy {built.resolve()} to {copy}."
