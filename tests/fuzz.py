"""Feed damaged files to a reader or a loader: each must end in a result or a `ValueError`.

Run ``python tests/fuzz.py TARGET SECONDS [SEED]`` on Linux. It caps its memory, and the time
for each file. A file that breaks the rule is kept, and the exit status is then 1.
"""

import io
import json
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from nucbook import force, nuclei, scattering, symbolic
from nucbook.nuclei.storage import checksum
from nucbook.paths import SOURCES

TESTS = SOURCES / "tests"
MOST_BYTES, MOST_SECONDS = 6 * 2**30, 10
ODD_VALUES = [None, True, 0, -1, 1e308, -1e308, 10**30, 10**9, 0.5, float("nan"), "", "x", [], {}]
ODD_TEXT = [*',;\t|"#\n\r ()[]±%.-eE\0', "1e999", "nan", "keV", "rad", "3S1", "\ufeff", "9" * 400]


def _damage_bytes(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 8, 100, len(data)])
        copy = data[start:end] * rng.choice([2, 2, 50])
        middle = rng.choice([b"", rng.randbytes(1), rng.choice(ODD_TEXT).encode(), copy])
        data = data[:start] + middle + data[end:]
    return data


def _damage_json(value: Any, rng: random.Random) -> Any:
    """Replace, drop or repeat one entry at some depth, so that the file is still JSON."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice([*ODD_VALUES, [value] * 3])
    key: Any = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = _damage_json(value[key], rng)
    return value


def _damage(name: str, data: bytes, rng: random.Random) -> bytes:
    if rng.random() < 0.2 or not name.endswith((".json", ".keras", ".xlsx")):
        return _damage_bytes(data, rng)
    if name.endswith(".json"):
        content = _damage_json(json.loads(data), rng)
        if isinstance(content, dict) and {"sha256", "model"} <= content.keys():
            with suppress(ValueError):  # Otherwise the checksum would stop every change.
                content["sha256"] = checksum(content["model"])
        return json.dumps(content).encode()
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w") as new:
        chosen = rng.choice(old.namelist())
        for member in old.namelist():
            part = old.read(member)
            new.writestr(member, _damage(member, part, rng) if member == chosen else part)
    return result.getvalue()


def _read_table(path: Path) -> None:
    with suppress(ValueError):
        scattering.read_phase_shifts(path, scattering.NP, wave="1S0", frame="lab")
    symbolic.read_dataset(path, target=1)


def _load_formula(path: Path) -> None:
    model = symbolic.MISR.load(path)
    model.predict(np.ones((2, model.n_features_in_)), return_std=True)
    model.to_latex()


def _load_networks(path: Path) -> None:
    from nucbook.scattering.networks import load_networks

    load_networks(path, scattering.gaussians(1))


def _load_force(path: Path) -> None:
    model = force.load_force(path)
    results = [model.phases("pp", "1S0", 50), model.table(1.0), model.parameters]
    if model.covariance is not None:
        results.append(model.sample(1)[0].parameters)
    if not all(np.isfinite(np.asarray(result)).all() for result in results):
        raise FloatingPointError("A force that was accepted gives no number.")


#: For each target, the samples that are damaged, and what a user does with one.
TARGETS: dict[str, tuple[str, Callable[[Path], object]]] = {
    "tables": ("io/*/*.*", _read_table),
    "formulas": ("symbolic/formula-v*.json", _load_formula),
    "networks": ("scattering/networks-v*.keras", _load_networks),
    "models": ("nuclei/model-v*.json", lambda path: nuclei.load_model(path).predict(20, 20, True)),
    "forces": ("force/force-v*.json", _load_force),
    "potentials": ("scattering/potential-v*.json", lambda p: scattering.load_potential(p)([1, 2])),
}


class OutOfTime(BaseException):
    """Not an `Exception`, which a loader might take for damage."""


def _time_out(*_: object) -> None:
    raise OutOfTime


def fuzz(target: str, seconds: float, seed: int) -> Counter[str]:
    """How many files ended in each way."""
    pattern, use = TARGETS[target]
    samples = sorted(path for path in TESTS.glob(pattern) if path.suffix != ".pyc")
    rng, folder = random.Random(seed), Path(tempfile.mkdtemp(prefix="fuzz-"))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, _time_out)
    endings: Counter[str] = Counter()
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        sample = rng.choice(samples)
        path = folder / sample.name
        path.write_bytes(_damage(sample.name, sample.read_bytes(), rng))
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            use(path)
            endings["result"] += 1
        except (Exception, OutOfTime) as error:
            if isinstance(error, ValueError) and not isinstance(error.__cause__, MemoryError):
                endings["ValueError"] += 1
                continue
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            if fault not in endings:
                print(fault, error, path.rename(folder / f"{endings.total()}-{path.name}"))
            endings[fault] += 1
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return endings


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    counts = fuzz(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0)
    print(sys.argv[1], dict(counts))
    sys.exit(bool(counts.keys() - {"result", "ValueError"}))
