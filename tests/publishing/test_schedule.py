import os
import signal
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
import yaml

from nucbook.paths import SOURCES
from nucbook.publishing import BuildError, schedule, workspace

IMPORT = "from nucbook.page import self_check\n"


@pytest.fixture
def two_chapters(small_book, edit_cell):
    def write(one, two):
        edit_cell(2, IMPORT + two)
        (small_book / "book/two.ipynb").write_bytes((small_book / "book/one.ipynb").read_bytes())
        edit_cell(2, IMPORT + one)
        with open(small_book / "_toc.yml", "a") as contents:
            contents.write("  - file: book/two\n")

    return write


def outputs(root, name):
    return nbformat.read(root / "book" / f"{name}.ipynb", as_version=4).cells[2].outputs


def test_two_chapters_share_a_fit_but_nothing_else(
    small_book, two_chapters, tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr(schedule, "_PATIENCE", 0.5)
    code = f"""
import os, time, numpy, matplotlib.pyplot as plt
from nucbook.io.cache import cached
@cached
def fit():
    os.mkdir({str(tmp_path / "only once")!r})
    time.sleep(2)
    return 42
numpy.visits = getattr(numpy, "visits", 0) + 1
print(fit(), numpy.visits, os.path.basename(os.getcwd()), flush=True)
plt.plot([1, 2])
plt.show()
"""
    two_chapters(code, code)
    lines = []
    schedule.execute_chapters(small_book, "quick", lines.append, student=False)
    for name in ("one", "two"):
        printed, figure = outputs(small_book, name)
        assert printed.text == "42 1 book\n" and "image/png" in figure.data
    assert any("Running one (" in line and "left" in line for line in lines)
    assert lines[-1].startswith("[2/2]")
    assert capfd.readouterr() == ("", "")


def test_a_forked_kernel_can_call_compiled_code_and_start_workers(small_book, two_chapters):
    solver = "from nucbook import scattering\n"
    solver += "print(scattering.phase_shifts(lambda r: 0 * r, scattering.NP, [10.0]).round(3) + 0)"
    workers = "import os\nfrom joblib import Parallel, delayed\n"
    workers += "print(os.getpid() in Parallel(2)(delayed(os.getpid)() for _ in range(2)))"
    two_chapters(solver, workers)
    schedule.execute_chapters(small_book, "quick", print, student=False)
    assert [outputs(small_book, name)[0].text for name in ("one", "two")] == ["[0.]\n", "False\n"]


def test_a_kernel_that_dies_is_named(small_book, two_chapters):
    two_chapters("pass", "import os\nos._exit(1)")
    with pytest.raises(BuildError, match=r"two\.ipynb: the kernel died"):
        schedule.execute_chapters(small_book, "quick", print, student=False)


@pytest.mark.parametrize("ending", ["fault", "Ctrl-C"])
def test_a_build_that_ends_early_takes_its_kernels_with_it(two_chapters, tmp_path, ending):
    note = tmp_path / "pid"
    slow = f"import os, time\nos.symlink(str(os.getpid()), {str(note)!r})\ntime.sleep(100)"
    faulty = f"import os, time\nwhile not os.path.islink({str(note)!r}): time.sleep(0.1)\n1 / 0"
    two_chapters(slow, faulty if ending == "fault" else "import time\ntime.sleep(100)")
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    program += "from nucbook.publishing.command import main; main(['build'])"
    build = subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, text=True)
    while not note.is_symlink() and build.poll() is None:
        time.sleep(0.05)
    kernel = psutil.Process(int(os.readlink(note)))
    if ending == "Ctrl-C":
        build.send_signal(signal.SIGINT)
    last_words = build.communicate(timeout=60)[1].splitlines()[-1]
    assert last_words.startswith("two.ipynb, cell 3" if ending == "fault" else "Interrupted.")
    assert not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE


def test_the_costs_are_those_of_chapters():
    costs = yaml.safe_load((SOURCES / "_config.yml").read_text())["chapter_costs"]
    assert set(costs) <= {path.stem for path in workspace.chapters(SOURCES)}
