import pytest

from nucbook.paths import cache_dir
from nucbook.publishing import site
from nucbook.publishing.reuse import ExecutedChapters
from nucbook.publishing.schedule import execute_chapters

IMPORT = "from nucbook.page import self_check\n"


@pytest.fixture
def execute(small_book):
    """Execute the book as a build does. Give whether its chapter ran, and that chapter's text."""

    def run(profile="quick"):
        lines = []
        with site.staged(small_book, lines.append, student=False) as stage:
            execute_chapters(stage, profile, lines.append, student=False)
            return "to run: 1" in lines[0], (stage / "book" / "one.ipynb").read_text()

    return run


def test_a_chapter_runs_again_only_if_it_may_have_changed(small_book, edit_cell, execute):
    _, first = execute()
    (small_book / "book" / "index.md").write_text("# Another front\n")
    (small_book / "book" / "_static" / "book.css").write_text("p { color: red }")
    assert execute() == (False, first)
    assert "standard 6 a" in execute("standard")[1]
    edit_cell(2, IMPORT + "print(6 * 7 * 1001)")
    assert "42042" in execute()[1]
    for entry in (cache_dir() / "chapters").iterdir():
        entry.write_text("{")
    assert "42042" in execute()[1]


def test_a_change_to_what_a_chapter_reads_reaches_the_page(
    small_book, edit_cell, execute, tmp_path
):
    module, outside = small_book / "book" / "mine.py", tmp_path / "lab" / "run1.txt"
    outside.parent.mkdir()
    module.write_text("factor = 1001")
    outside.write_text("7")
    reading = f"int(Path({str(outside.parent)!r}, 'run%d.txt' % 1).read_text())"
    edit_cell(2, f"{IMPORT}import mine\nfrom pathlib import Path\nprint(mine.factor * {reading})")
    assert "7007" in execute()[1]
    outside.write_text("13")
    assert "13013" in execute()[1]
    module.write_text("factor = 10001")
    assert "130013" in execute()[1]


def test_a_chapter_that_writes_a_file_always_runs(edit_cell, execute):
    edit_cell(2, IMPORT + "open('figure.svg', 'w').close()")
    assert [execute()[0], execute()[0]] == [True, True]


@pytest.mark.parametrize(("code", "is_kept"), [("pass", True), ("open('made.csv')", False)])
def test_a_file_that_another_chapter_wrote_counts_only_if_named(
    small_book, edit_cell, code, is_kept
):
    edit_cell(2, code)
    chapter, made = small_book / "book" / "one.ipynb", small_book / "book" / "made.csv"
    executed = ExecutedChapters(small_book, "quick", student=False)
    made.write_text("1")
    with executed.keeping(chapter):
        pass
    made.unlink()
    assert ExecutedChapters(small_book, "quick", student=False).restore(chapter) == is_kept
