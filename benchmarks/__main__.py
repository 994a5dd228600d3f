"""Run the benchmarks, and write their sections of the book's benchmarks page."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import joblib
import llvmlite.binding

from nucbook.io.files import atomic_path

HERE = Path(__file__).parent
PAGE = HERE.parent / "book" / "appendices" / "benchmarks.md"
NAMES = [
    found.name for found in iter_modules([str(HERE)]) if found.name not in ("__main__", "common")
]

INTRODUCTION = """\
# Benchmarks

This page holds timings against other programs, and campaigns that are too long for a chapter.
Where we compare, we and the peers ran one after another in one process. Times depend on the
machine; their ratios depend on it less. The searches for formulas and forces can take another
path after a difference in rounding, so another machine gives other results, much as another
seed would. One command, run in a clone, writes the page again in about two hours:

```bash
uv run --python 3.12 --group benchmarks --extra operon python -m benchmarks
```

Add the names of sections, such as `solver`, to run only those.
"""


def sections() -> dict[str, str]:
    """The text of each section now on the page. A comment line with its name starts each."""
    text = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    _, *parts = re.split(r"^% (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def run_section(name: str) -> None:
    """Run one benchmark, and put its section on the page."""
    text = import_module(f"benchmarks.{name}").run().strip()
    text += (
        f"\n\n*Section `{name}`: {joblib.cpu_count()} cores of an {platform.machine()} processor "
        f"({llvmlite.binding.get_host_cpu_name()}), {platform.system()}, "
        f"Python {platform.python_version()}.*"
    )
    print(text, end="\n\n")
    found = sections() | {name: text}
    body = [f"% {key}\n\n{found[key].strip()}\n" for key in found if key in NAMES]
    with atomic_path(PAGE) as scratch:
        scratch.write_text("\n".join([INTRODUCTION, *body]), encoding="utf-8")


def main() -> None:
    """Run the named benchmarks, or all of them."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; by default all")
    names = parser.parse_args().names or NAMES
    if unknown := sorted(set(names) - set(NAMES)):
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(NAMES)}")
    if len(names) == 1:
        run_section(names[0])
        return
    # A process for each, so that none inherits another's threads; and no times from an old cache.
    failed = []
    with tempfile.TemporaryDirectory() as cache:
        for number, name in enumerate(names, 1):
            start = time.perf_counter()
            command = [sys.executable, "-m", "benchmarks", name]
            if subprocess.run(command, env=os.environ | {"NUCBOOK_CACHE": cache}).returncode:
                failed.append(name)  # The rest still runs: nobody watches for hours.
            seconds = time.perf_counter() - start
            print(f"[{number}/{len(names)}] {name}: {seconds:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"These sections failed, and keep their old text: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
