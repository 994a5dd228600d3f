import os
import signal
import subprocess
import sys
import time

import nbformat
import pytest

from nucbook.paths import SOURCES
from nucbook.publishing import BuildError, workspace
from nucbook.publishing.command import main


def test_run_takes_text_as_text_and_keeps_earlier_results(small_book):
    (small_book / "one-result.ipynb").write_text("mine")
    main(["run", "one", "size=5", 'label=1"; raise SystemExit #'])
    result = nbformat.read(small_book / "one-result-2.ipynb", as_version=4)
    assert result.cells[2].outputs[0].text == 'standard 10 1"; raise SystemExit #\n'
    assert (small_book / "one-result.ipynb").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["one", "sise=5"], "no parameter 'sise'"),
        (["one", "size=big"], "size must be a number"),
        (["one", "size"], "NAME=VALUE"),
        (["two"], "choose from one"),
    ],
)
def test_run_names_a_bad_argument(small_book, arguments, message):
    with pytest.raises(SystemExit, match=message):
        main(["run", *arguments])


def test_slides_hold_the_tagged_cells_alone(small_book):
    main(["slides", "one"])
    slides = (small_book / "_build/slides/one.html").read_text().partition("<script>")[0]
    assert slides.count("<section") == 2
    assert "Waves" in slides and r"$u = \sin r$" in slides
    assert "aardvark" not in slides and "index.md" not in slides


def test_a_missing_browser_is_named_before_anything_runs(small_book):
    with pytest.raises(SystemExit, match="needs no-such-browser"):
        main(["pdf", "--browser", "no-such-browser"])
    assert not (small_book / "_build").exists()


def test_copying_the_book_never_overwrites_an_edit(tmp_path):
    (tmp_path / "book").mkdir()
    (tmp_path / "book" / "index.ipynb").write_text("mine")
    assert workspace.open_book(tmp_path) == tmp_path
    assert (tmp_path / "book" / "index.ipynb").read_text() == "mine"
    assert len(workspace.chapters(tmp_path)) == len(workspace.chapters(SOURCES)) > 0
    assert workspace.open_book(tmp_path / "book") == tmp_path


def test_another_book_is_left_alone(tmp_path):
    (tmp_path / "_toc.yml").write_text("root: theirs")
    with pytest.raises(BuildError, match="another book"):
        workspace.open_book(tmp_path)


def shown(path):
    return str([cell.get("outputs") for cell in nbformat.read(path, as_version=4).cells])


def test_run_carries_on_after_a_false_claim_and_shows_no_solution(small_book, edit_cell):
    edit_cell(2, "from nucbook.page import *\nclaim(size < 4, 'it is small')\nprint(profile)")
    main(["run", "one", "--profile", "quick", "size=5"])
    outputs = shown(small_book / "one-result.ipynb")
    assert "no longer true that it is small" in outputs and "quick" in outputs
    assert "Not started" in outputs and "43" not in outputs


@pytest.fixture
def own_data_book(small_book):
    path = small_book / "book" / "one.ipynb"
    notebook = nbformat.read(path, as_version=4)
    notebook.cells[1].source += '\npath = ""'
    report = nbformat.v4.new_code_cell("print(float(open(path).read()))")
    report.metadata.tags = ["report"]
    notebook.cells.append(report)
    nbformat.write(notebook, path)
    return small_book


def test_run_on_a_readers_file_gives_the_report_alone(own_data_book, capsys):
    (own_data_book / "mine.csv").write_text("2.5")
    main(["run", "one", "path=mine.csv"])
    assert len(nbformat.read(own_data_book / "one-result.ipynb", as_version=4).cells) == 2
    assert capsys.readouterr().out.startswith("2.5\n")


def test_a_refused_file_gets_one_line(own_data_book):
    (own_data_book / "mine.csv").write_text("x")
    with pytest.raises(SystemExit, match=r"\Acould not convert string to float: 'x'\Z"):
        main(["run", "one", "path=mine.csv"])


@pytest.mark.parametrize("command", [["build"], ["build", "--student"], ["slides", "one"]])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("_toc.yml", "root: [unclosed"),
        ("_toc.yml", "format: jb-book\nroot: book/nowhere"),
        ("book/one.ipynb", '{"cells": ['),
        ("book/one.ipynb", "[" * 100_000),
        ("book/one.ipynb", '{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [{}]}'),
    ],
    ids=["yaml", "page", "cut short", "deep", "cell"],
)
def test_a_damaged_file_is_named_in_one_line_before_the_work(small_book, command, name, content):
    (small_book / name).write_text(content)
    with pytest.raises(SystemExit, match=rf"\A{name.removeprefix('book/')} .*\Z"):
        main(command)
    assert not (small_book / "_build").exists()


@pytest.mark.parametrize("command", [["build"], ["run", "one"], ["slides", "one"]])
def test_a_cache_that_cannot_be_written_is_named_before_the_work(small_book, command, monkeypatch):
    monkeypatch.setenv("NUCBOOK_CACHE", str(small_book / "_toc.yml" / "cache"))
    with pytest.raises(SystemExit, match="set NUCBOOK_CACHE"):
        main(command)
    assert not (small_book / "_build").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["slides", "nosuch"], "choose from"),
        (["refit", "."], "no name"),
        (["refit-force"], "nucbook fetch granada"),
    ],
)
def test_a_wrong_name_leaves_an_empty_folder_empty(tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUCBOOK_GRANADA", str(tmp_path / "absent"))
    with pytest.raises(SystemExit, match=message):
        main(command)
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_ends_a_run_in_one_line(small_book, edit_cell):
    edit_cell(2, "import time\nopen('started', 'w').close()\ntime.sleep(60)")
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    program += "from nucbook.publishing.command import main; main(['run', 'one'])"
    run = subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, text=True)
    while not (small_book / "started").exists() and run.poll() is None:
        time.sleep(0.1)
    os.kill(run.pid, signal.SIGINT)
    assert run.communicate(timeout=30)[1] == "Interrupted. Finished results stay in the cache.\n"


def test_a_reader_that_closes_the_pipe_gets_no_message():
    script = "from nucbook.publishing.command import main; main(['nuclide', '208Pb'])"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as command:
        command.stdout.close()
        assert command.stderr.read() == b""
