"""Building the book: execute a copy, render it, and only then replace the last good one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from nucbook.publishing.handout import reduce_to_handout
from nucbook.publishing.rendering import render
from nucbook.publishing.schedule import Report, execute_chapters
from nucbook.publishing.workspace import chapters, copy_book, read_notebook, read_settings


def build(root: Path, profile: str, report: Report, *, student: bool) -> Path:
    """Execute every chapter of the book at `root`, render it, and return its front page.

    The `student` edition has no solutions, and holds its ``notebooks`` beside its ``html``.
    """
    with staged(root, report, student=student) as stage:
        edition = stage / "_build" / "edition"
        copy_book(stage, edition / "notebooks")
        execute_chapters(stage, profile, report, student=student)
        report("Rendering the pages ...")
        render(stage, profile, student=student).rename(edition / "html")
        # A page's download button must not hand out the outputs of the solutions.
        for path in chapters(stage):
            name = path.relative_to(stage)
            shutil.copyfile(edition / "notebooks" / name, edition / "html" / "_sources" / name)
        if student:
            return _replace(root / "_build" / "student", edition) / "html" / "index.html"
        return _replace(root / "_build" / "html", edition / "html") / "index.html"


@contextmanager
def staged(root: Path, report: Report, *, student: bool) -> Iterator[Path]:
    """A scratch copy of the book, which one build at a time may use."""
    for path in chapters(root):
        read_notebook(path)  # A damaged one must be named before the others have run.
    read_settings(root)
    stage = root / "_build" / "stage"
    stage.parent.mkdir(exist_ok=True)
    lock = FileLock(stage.with_name("build.lock"))
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        report("Waiting for another build of this book to end ...")
        lock.acquire()
    try:
        for leftover in ("book", "_build/edition"):  # What rendering has read stays.
            shutil.rmtree(stage / leftover, ignore_errors=True)
        for leftover_file in filter(Path.is_file, stage.glob("*")):
            leftover_file.unlink()
        copy_book(root, stage)
        if student:
            reduce_to_handout(stage)
        yield stage
    finally:
        lock.release()


def _replace(published: Path, fresh: Path) -> Path:
    retired = fresh.with_name("retired")
    if published.exists():
        published.rename(retired)
    fresh.rename(published)
    shutil.rmtree(retired, ignore_errors=True)
    return published
