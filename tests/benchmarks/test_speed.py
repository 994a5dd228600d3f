"""The speed tables leave nothing out, and their clocks measure what they claim."""

import builtins
import importlib
import inspect
import os
import re
import sys

import pytest

from benchmarks.speed_calls import inputs, names
from benchmarks.speed_calls.cases import COMPILING, GROUPS, Case, Group
from benchmarks.speed_calls.measure import measure
from benchmarks.speed_commands import steps
from benchmarks.speed_commands.watch import CommandError, watch
from nucbook.paths import SOURCES

API = (SOURCES / "book" / "appendices" / "api.md").read_text(encoding="utf-8")
DOCUMENTED = re.findall(r"automodule:: nucbook\.(\S+)\n +:members:(.*)", API)

# No user calls these. Each is timed within the call that makes it or uses it.
WITHIN_OTHER_ROWS = {
    "Candidate": "discover",
    "Channel": "channels",
    "Engine": "MISR.fit",
    "Task": "MISR.fit",
    "TrainingSet": "training_set",
    "Triton": "triton",
    "Verdict": "MISR.fit",
}
AS_A_COMMAND = {"refit_models"}


@pytest.mark.parametrize(("module", "listed"), DOCUMENTED, ids=[name for name, _ in DOCUMENTED])
def test_every_public_function_and_class_has_a_row(module, listed):
    groups = [group for group in GROUPS if module in group.modules]
    rows = {name for group in groups for case in group.cases for name in names.called(case, group)}
    timed = {name.partition(".")[0] for name in rows} | AS_A_COMMAND
    timed |= {name for name, row in WITHIN_OTHER_ROWS.items() if row in rows}
    public = listed.replace(",", " ").split() or names.public(Group("", (module,), []))
    members = importlib.import_module(f"nucbook.{module}")
    missing = []
    for name in sorted(set(public) - timed - {"keras"}):  # That name would import TensorFlow.
        item = getattr(members, name)
        if inspect.isroutine(item) or (inspect.isclass(item) and not issubclass(item, Exception)):
            missing.append(name)
    assert not missing, "Add these to benchmarks/speed_calls/cases.py."


@pytest.mark.parametrize("group", [*GROUPS, COMPILING], ids=lambda group: group.title)
def test_every_name_and_method_in_a_case_exists(group):
    homes = names.public(group)
    known = {*homes, *inputs.MAKERS, *vars(builtins), "n", "plt"}
    for case in group.cases:
        assert not names.free(case) - known, case.call
        for owner, _, method in (name.partition(".") for name in names.called(case, group)):
            assert not method or hasattr(getattr(sys.modules[homes[owner]], owner), method)
        known.add(case.result)


def test_every_documented_command_has_a_row():
    page = (SOURCES / "book" / "0-start" / "setup.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"^\| `nucbook ([a-z-]+)", page, re.MULTILINE))
    trials = steps.short_commands() | steps.BUILDS | steps.REFITS
    timed = {step.arguments.split()[0] for trial in trials.values() for step in trial}
    assert documented == timed - {"--help"}


@pytest.mark.skipif(sys.platform != "linux", reason="The memory is read from /proc.")
class TestClocks:
    def test_the_peak_of_a_call_grows_by_the_memory_that_it_fills(self, tmp_path):
        case = Case("b'x' * n * 10**6", 10)
        figures = measure(case, Group("", (), [case]), tmp_path)
        assert figures["usual memory"] < 50  # None of this process's own.
        assert figures["large memory"] - figures["usual memory"] == pytest.approx(95, abs=10)
        assert figures["large"] > figures["usual"]

    def test_a_failure_at_the_large_size_keeps_the_usual_figures(self, tmp_path, capsys):
        case = Case("1 / (n - 10)", 1)
        figures = measure(case, Group("", (), [case]), tmp_path)
        assert "usual" in figures and "large" not in figures
        assert "ZeroDivisionError" in capsys.readouterr().err

    def test_a_commands_memory_includes_that_of_its_children(self, tmp_path):
        holding = "import time; held = b'x' * 10**8; time.sleep(1.5)"
        command = ["sh", "-c", '"$0" -c "$1" & "$0" -c "$1"; wait', sys.executable, holding]
        seconds, peak = watch(command, tmp_path, os.environ, tmp_path / "log")
        assert seconds > 1.5 and 200 < peak < 250

    def test_a_failed_command_is_reported_in_its_own_words(self, tmp_path):
        with pytest.raises(CommandError, match="status 3.\nno such chapter"):
            watch(["sh", "-c", "echo no such chapter; exit 3"], tmp_path, {}, tmp_path / "log")
