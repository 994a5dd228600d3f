"""From executed notebooks to pages, by Jupyter Book.

Sphinx first reads each page by itself, and then writes all of them with their links, numbers and
quoted results. We keep what it has read of the pages that are unchanged, and nothing that it has
written, so that the result is always that of a clean start.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml

from nucbook.io.fingerprint import file_digest, fingerprint
from nucbook.publishing import BuildError, without_colours
from nucbook.publishing.reuse import installation
from nucbook.publishing.workspace import book_files, read_settings

QUICK_NOTE = "This copy was built with the quick profile: its fits are small and its numbers rough."

# Sphinx keeps nearly all that it makes, so collecting garbage would only take a third of its time.
# Importing nucbook.publishing first makes the import of nbformat quick.
_JUPYTER_BOOK = (
    "import gc; gc.disable(); import atexit; atexit.register(gc.freeze); "
    "import nucbook.publishing; from jupyter_book.cli.main import main; main()"
)


def render(stage: Path, profile: str, builder: str = "html", *, student: bool = False) -> Path:
    """Render executed notebooks, and return the folder of the result. Any warning is an error."""
    config = read_settings(stage)
    config.setdefault("execute", {})["execute_notebooks"] = "off"
    if profile == "quick":
        config.setdefault("html", {})["announcement"] = QUICK_NOTE
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    folder = stage / "_build" / (f"student-{builder}" if student else builder)
    result = folder / "_build" / builder
    shutil.rmtree(result, ignore_errors=True)
    options = ["--builder", builder, "--path-output", str(folder), "-W", "-n", "--keep-going", "-q"]
    with _keeping_what_is_read(stage, folder):
        sphinx = subprocess.run(
            [sys.executable, "-c", _JUPYTER_BOOK, "build", str(stage), *options],
            env=os.environ | {"NUCBOOK_STUDENT": "1" if student else ""},
            capture_output=True,
            text=True,
            errors="replace",
        )
        if sphinx.returncode:
            faults = (
                sphinx.stderr.partition("Traceback (most recent call last)")[0] or sphinx.stderr
            )
            raise BuildError("The pages could not be rendered:\n" + without_colours(faults))
    return result


@contextmanager
def _keeping_what_is_read(stage: Path, folder: Path) -> Iterator[None]:
    """Give each unchanged file its earlier time, which is how Sphinx knows what to read again.

    The list of files is there only after a success, since Sphinx warns only once of what it reads.
    """
    digests = {name.as_posix(): file_digest([stage / name]) for name in book_files(stage)}
    settings = digests["_config.yml"], digests["_toc.yml"], os.environ.get("NUCBOOK_REPOSITORY")
    listing = folder / f"{fingerprint((installation(), settings, ' '.join(digests)))}.json"
    try:
        earlier = json.loads(listing.read_bytes())
        listing.unlink()
    except (OSError, ValueError):
        earlier = {}
        shutil.rmtree(folder, ignore_errors=True)
    files = {}
    for name, digest in digests.items():
        if name in earlier and earlier[name]["digest"] == digest:
            os.utime(stage / name, (earlier[name]["time"],) * 2)
        else:
            os.utime(stage / name)
            with suppress(FileNotFoundError):  # MyST-NB leaves this if a page records nothing more.
                (folder / "_build" / "jupyter_execute" / name).with_suffix(".glue.json").unlink()
        files[name] = {"digest": digest, "time": (stage / name).stat().st_mtime}
    yield
    listing.write_text(json.dumps(files), encoding="utf-8")
