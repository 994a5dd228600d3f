"""A printable PDF: the book as one web page, printed by a headless browser."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from string import Template
from urllib.parse import unquote

from nucbook.io.files import atomic_path
from nucbook.publishing import BuildError, site
from nucbook.publishing.rendering import QUICK_NOTE, render
from nucbook.publishing.schedule import Report, execute_chapters

_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)


def find_browser(name: str | None = None) -> str:
    """The path of the browser `name`, or else of any browser built on Chromium."""
    for candidate in [name] if name else _BROWSERS:
        if path := shutil.which(candidate):
            return path
    raise BuildError(f"Printing needs {name or 'Chromium, Chrome or Edge'}; give --browser PATH.")


def build_pdf(root: Path, profile: str, report: Report, browser: str, *, student: bool) -> Path:
    """Execute the book at `root`, print it, and return the PDF."""
    name = "nuclei-from-data-student" if student else "nuclei-from-data"
    result = root / "_build" / f"{name}.pdf"
    with site.staged(root, report, student=student) as stage:
        execute_chapters(stage, profile, report, student=student)
        report("Rendering the pages ...")
        folder = render(stage, profile, "singlehtml", student=student)
        report("Printing, once to count the pages and once more with their numbers ...")
        printed = print_book(folder, browser, QUICK_NOTE if profile == "quick" else "")
        with atomic_path(result) as scratch:
            scratch.write_bytes(printed)
    return result


def print_book(folder: Path, browser: str, note: str) -> bytes:
    """The PDF of the one-page book in `folder`, with a `note` on its title page."""
    # Sphinx writes the page under ``book``, but with links that start from `folder`.
    text = (folder / "book" / "index.html").read_text(encoding="utf-8")
    text = text.replace('href="book/index.html#', 'href="#')
    parts = {
        "title": _between("<title>", "</title>", text),
        "contents": _between('<nav aria-label="Page">', "</nav>", text),
        "article": "<article" + _between("<article", "</main>", text).rpartition("</article>")[0],
    }
    template = Template(Path(__file__).with_name("print.html").read_text(encoding="utf-8"))
    page = folder / "print.html"

    def printed(rules: str, option: str) -> bytes:
        whole = template.substitute(parts, note=note, rules=rules)
        page.write_text(whole, encoding="utf-8")
        return _print(page, browser, option)

    # A browser cannot tell on which page a link ends, so a draft with no ink has to show it.
    draft = printed("article { visibility: hidden }", "--disable-pdf-tagging")
    numbers = _pages_of_chapters(draft)
    rules = (f'nav a[href="#{name}"]::after {{ content: "{n}" }}' for name, n in numbers.items())
    return printed("\n".join(rules), "--generate-pdf-document-outline")


def _between(start: str, end: str, text: str) -> str:
    return text.partition(start)[2].partition(end)[0]


def _pages_of_chapters(pdf: bytes) -> dict[str, int]:
    """The page of each chapter's anchor. Chromium writes pages in order, and anchors unpacked."""
    pages = re.findall(rb"\n(\d+) 0 obj\n<</Type /Page\n", pdf)
    anchors = re.findall(rb"/(document-\S+) \[(\d+) 0 R", pdf)
    # A name in a PDF escapes by "#" what an address escapes by "%".
    return {
        unquote(name.decode().replace("#", "%")): pages.index(page) + 1 for name, page in anchors
    }


def _print(page: Path, browser: str, option: str) -> bytes:
    """The PDF of `page`, printed once its mathematics is typeset."""
    # Chromium refuses to start as root with its sandbox on.
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        result = Path(scratch, "book.pdf")
        printing = subprocess.run(
            [
                browser,
                "--headless",
                *as_root,
                "--disable-gpu",
                "--disable-background-networking",
                "--disable-component-update",
                f"--user-data-dir={scratch}",
                "--virtual-time-budget=60000",
                "--no-pdf-header-footer",
                option,
                f"--print-to-pdf={result}",
                page.as_uri(),
            ],
            capture_output=True,
            text=True,
            errors="replace",
        )
        if not result.exists():
            raise BuildError(f"{browser} printed nothing:\n{printing.stderr}")
        return result.read_bytes()
