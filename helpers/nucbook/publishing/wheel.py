"""The installed package packed as a wheel again, which needs no network and no build backend."""

import base64
import hashlib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from nucbook.paths import DATA, PACKAGE, SOURCES
from nucbook.publishing.workspace import pages

_INSTALLED = distribution("nucbook")
_STEM = f"nucbook-{_INSTALLED.version}"

#: The name of the wheel's file, from which pip reads the version.
WHEEL = f"{_STEM}-py3-none-any.whl"


def _files(folder: Path) -> list[Path]:
    """The files under `folder`, without hidden ones, compiled ones and a wheel's own bundle."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    left_out = (".", "__pycache__", "_bundle")
    return [folder / name for name in names if not any(p.startswith(left_out) for p in name.parts)]


def write_wheel(folder: Path) -> Path:
    """Write the wheel into `folder`, and return its path.

    Of the book it holds the listed pages only: the folder may also hold a lecturer's own files.
    """
    book = [*pages(SOURCES), *_files(SOURCES / "book" / "_static"), *_files(DATA)]
    book += [SOURCES / name for name in ("book/references.bib", "_config.yml", "_toc.yml")]
    sources = {path.relative_to(PACKAGE): path for path in _files(PACKAGE)}
    sources |= {"_bundle" / path.relative_to(SOURCES): path for path in book}
    contents = {f"nucbook/{name.as_posix()}": path.read_bytes() for name, path in sources.items()}
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        contents[f"{_STEM}.dist-info/{name}"] = str(_INSTALLED.read_text(name)).encode()

    record = f"{_STEM}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in contents.items()]
    contents[record] = "".join([*lines, f"{record},,\n"]).encode()
    with zipfile.ZipFile(folder / WHEEL, "w") as archive:
        for name, data in contents.items():
            # With no date, the same files give the same wheel.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return folder / WHEEL


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
