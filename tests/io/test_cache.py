import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest

from nucbook.io import cache, fingerprint
from nucbook.paths import cache_dir


class Calls(list):
    """Counts calls without the count entering the key of the cache."""

    def __reduce__(self):
        return list, ()


@pytest.fixture
def calls():
    return Calls()


@pytest.fixture
def make_power(calls):
    def make(*depends_on):
        @cache.cached(*depends_on)
        def power(x, exponent=2):
            calls.append(x)
            return [x**exponent] * 100

        return power

    return make


def test_the_same_call_is_computed_once_however_it_is_spelt(make_power, calls):
    power = make_power()
    assert power(3) == power(x=3, exponent=2) != power(3, 3)
    assert len(calls) == 2


def test_a_change_of_code_or_data_is_computed_afresh(make_power, calls, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    monkeypatch.setattr(cache, "DATA", tmp_path / "table.csv")
    for code, data in [("a", "1"), ("a", "1"), ("b", "1"), ("b", "2")]:
        (tmp_path / "part.py").write_text(code)
        (tmp_path / "table.csv").write_text(data)
        make_power("part.py")(3)
    assert len(calls) == 3


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:20] + bytes([b[20] ^ 1]) + b[21:]]
)
def test_a_damaged_entry_is_computed_again(make_power, calls, damage):
    power = make_power()
    power(3)
    (entry,) = cache_dir().rglob("*.gz")
    entry.write_bytes(damage(entry.read_bytes()))
    assert power(3) == power(3) == [9] * 100
    assert len(calls) == 2


def test_an_interrupted_write_leaves_nothing(make_power, monkeypatch):
    def interrupt(path, data):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr("pathlib.Path.write_bytes", interrupt)
    with pytest.raises(KeyboardInterrupt):
        make_power()(3)
    assert [path for path in cache_dir().rglob("*") if ".gz" in path.name] == []


def run_cell(source, names):
    """Run `source` as a notebook's cell would: in a namespace that has no file."""
    names.setdefault("__name__", "__main__")
    names["cached"] = cache.cached
    exec(textwrap.dedent(source), names)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def shape(x): return 2 * x", "def shape(x): return 3 * x"),
        ("depth = 2\nshape = lambda x: depth * x", "depth = 3"),
        ("def shape(x, n=2): return n * x", "def shape(x, n=3): return n * x"),
        ("make = lambda n: lambda x: n * x\nshape = make(2)", "shape = make(3)"),
        (
            "import functools\nshape = functools.cache(lambda x: 2 * x)",
            "shape = functools.cache(lambda x: 3 * x)",
        ),
        ("shape = cached(lambda x: 2 * x)", "shape = cached(lambda x: 3 * x)"),
        (
            "class S:\n    def of(self, x): return 2 * x\nshape = S().of",
            "class S:\n    def of(self, x): return 3 * x\nshape = S().of",
        ),
        (
            "import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass S:\n    n: int\n"
            "    def __call__(self, x): return self.n * x\nshape = S(2)",
            "shape = S(3)",
        ),
    ],
)
def test_a_change_in_a_notebook_gives_a_fresh_result(before, after, calls):
    names = {"calls": calls}
    run_cell(before, names)
    run_cell("uses = cached(lambda x: calls.append(x) or shape(x))", names)
    run_cell("takes = cached(lambda f, x: calls.append(x) or f(x))", names)
    for _ in range(2):
        assert names["uses"](5) == names["takes"](names["shape"], 5) == 10
    assert len(calls) == 2
    run_cell(after, names)
    assert names["uses"](5) == names["takes"](names["shape"], 5) == 15


def test_a_file_that_the_function_names_counts_with_its_contents(tmp_path):
    file, names = tmp_path / "phases.csv", {}
    run_cell(
        f"import pathlib\nread = cached(lambda: pathlib.Path({str(file)!r}).read_text())", names
    )
    for text in ("1", "2"):
        file.write_text(text)
        assert names["read"]() == text


@pytest.mark.parametrize(
    ("module", "matters"),
    [
        ("nucbook.scattering.published", True),
        ("nucbook.scattering.solver.coulomb", True),
        ("nucbook.io.tables", True),
        ("nucbook.nuclei.tables", False),
    ],
)
def test_an_edit_of_the_package_counts_where_a_function_reaches_it(module, matters, monkeypatch):
    names = {}
    run_cell("from nucbook import scattering\nk = lambda: scattering.NP.wave_number(1)", names)
    before = fingerprint.fingerprint(names["k"])
    monkeypatch.setitem(fingerprint._SOURCES, module, fingerprint._SOURCES[module] + "\nedit = 1")
    assert (fingerprint.fingerprint(names["k"]) != before) == matters


def test_the_arrival_of_the_database_counts_for_what_reaches_the_force(tmp_path, monkeypatch):
    monkeypatch.setenv("NUCBOOK_GRANADA", str(tmp_path / "granada.dat"))
    names = {}
    run_cell("from nucbook import force\nload = lambda: force.available_measurements()", names)
    before = fingerprint.fingerprint(names["load"])
    (tmp_path / "granada.dat").write_text("new")
    assert fingerprint.fingerprint(names["load"]) != before


def test_a_fresh_result_has_the_fingerprint_of_its_stored_copy():
    @cache.cached
    def table():
        frame = pd.DataFrame(np.arange(12.0).reshape(4, 3))[::2]
        return frame.assign(sum=frame.sum(axis=1)), np.arange(12.0).reshape(4, 3)[:, ::2]

    assert fingerprint.fingerprint(table()) == fingerprint.fingerprint(table())


def test_nested_tuples_count_with_their_values_types_and_files_but_not_their_sharing(tmp_path):
    leaf = (1, "x")
    assert fingerprint.fingerprint((leaf, leaf)) == fingerprint.fingerprint((leaf, (*leaf,)))
    others = [(1, "x"), (1.0, "x"), ("1", "x"), (True, "x"), ((1,), "x"), ("1,'x'",), [1, "x"]]
    assert len({fingerprint.fingerprint((0, other)) for other in others}) == len(others)
    file, keys = tmp_path / "phases.csv", set()
    for text in ("1", "2"):
        file.write_text(text)
        keys.add(fingerprint.fingerprint((0, (1, str(file)))))
    assert len(keys) == 2


def test_a_worker_sees_the_changes_to_a_notebooks_function_and_shares_its_results():
    # The main module of a worker lies among the installed libraries; that of a notebook does not.
    script = """
        from joblib import Parallel, delayed
        from nucbook.io.cache import cached
        from nucbook.paths import cache_dir

        real = "A global that merely shares its name with an attribute."

        @cached
        def scaled(x):
            return factor * x.real

        for factor in (2, 3):
            print(*Parallel(2)(map(delayed(scaled), [1, 5])), scaled(5))
        print(len(list((cache_dir() / "scaled").glob("*.gz"))))
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["2 10 10", "3 15 15", "4"]
