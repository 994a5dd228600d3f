"""Made-up inputs of size `n`. None of them is one of the book's, and no search was tuned on them.

The potentials are closures, so that a process can unpickle them without importing this module.
"""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from nucbook import force, nuclei, scattering
from nucbook.arrays import FloatArray


def rng(n: int) -> np.random.Generator:
    return np.random.default_rng([7, n])


def well(n: int) -> Callable[[FloatArray], FloatArray]:
    """A soft core in a well that binds a neutron and a proton."""
    return lambda r: 310 * np.exp(-((r / 0.62) ** 2)) - 96 * np.exp(-((r / 1.55) ** 2))


def tensor(n: int) -> Callable[[FloatArray], FloatArray]:
    return lambda r: -14 * np.exp(-((r / 1.7) ** 2))


def binding(n: int) -> float:
    return float(scattering.binding_energies(well(n), scattering.NP)[0])


def energies(n: int) -> FloatArray:
    """Always twelve."""
    return e_lab(12)


def e_lab(n: int) -> FloatArray:
    return np.sort(rng(n).uniform(1, 17, n) ** 2)


def r(n: int) -> FloatArray:
    return np.linspace(0.1, 8, n)


def theta(n: int) -> FloatArray:
    return rng(n).uniform(10, 170, n)


def morse_values(n: int) -> FloatArray:
    return rng(n).uniform([10, 0.5, 0.3], [120, 1.5, 0.6], (n, 3))


def phases(n: int, ell: int = 0) -> pd.DataFrame:
    """Those of `well`, with errors of half a degree."""
    delta = scattering.phase_shifts(well(n), scattering.NP, e_lab(n), ell)
    return pd.DataFrame({"e_lab": e_lab(n), "delta": rng(n + ell).normal(delta, 0.5), "sigma": 0.5})


def few_phases(n: int) -> pd.DataFrame:
    return phases(6)


def two_waves(n: int) -> dict[int, pd.DataFrame]:
    return {ell: phases(n, ell) for ell in (0, 2)}


def phase_file(n: int) -> str:
    waves = [phases(n, 0).assign(wave="1S0"), phases(n, 2).assign(wave="1D2")]
    return pd.concat(waves).to_csv(index=False)


def x(n: int) -> pd.DataFrame:
    """Four features, of which the last plays no part in `law`."""
    return pd.DataFrame(rng(n).uniform(1, 4, (n, 4)), columns=list("abcd"))


def law(n: int) -> FloatArray:
    """A short formula, with noise of 1%."""
    a, b, c, _ = x(n).to_numpy().T
    return (2.7 * a * b / (1 + 0.6 * c**2) + 0.8 * c) * rng(n + 1).normal(1, 0.01, n)


def small_table(n: int) -> tuple[pd.DataFrame, FloatArray]:
    return x(50), law(50)


def rough(n: int) -> FloatArray:
    """A sum of twenty random waves, which no short formula describes."""
    waves = np.random.default_rng(7).normal(0, 0.7, (4, 20))
    return np.sin(x(n).to_numpy() @ waves).sum(axis=1)


def table_file(n: int) -> str:
    return x(n).assign(y=law(n), dy=0.01 * law(n)).to_csv(index=False)


def front(n: int) -> pd.DataFrame:
    return pd.DataFrame({"rms": np.geomspace(1, 0.01, n), "chosen": np.arange(n) == n // 2})


def _around_tin(table: pd.DataFrame, n: int) -> pd.DataFrame:
    """The `n` rows whose elements are nearest to tin."""
    table = table.query("z >= 8 and n >= 8")
    return table.loc[(table.z - 50).abs().nsmallest(n).index].sort_index().reset_index(drop=True)


def masses(n: int) -> pd.DataFrame:
    """A published model's binding energies of measured nuclei, with noise of 50 keV."""
    theory = nuclei.load_theory(nuclei.MASS_TABLES[0]).merge(nuclei.load_masses()[["z", "n"]])
    table = _around_tin(theory, n)
    return table.assign(value=rng(n).normal(table.value, 0.05), sigma=0.05)


def radii(n: int) -> pd.DataFrame:
    """A published model's radii, with noise of 0.005 fm."""
    theory = nuclei.load_theory(nuclei.RADIUS_TABLES[0], "radius")
    table = _around_tin(theory.merge(nuclei.load_masses()[["z", "n"]]), n)
    return table.assign(value=rng(n).normal(table.value, 0.005), sigma=0.005)


def zn(n: int) -> tuple[FloatArray, FloatArray]:
    """Z and N of nuclei from all over the chart, most of them unmeasured."""
    chart = nuclei.load_model("ensemble").domain.query("20 <= z <= 110 and z <= n <= 2 * z")
    chosen = chart.sample(n, random_state=rng(n))
    return chosen.z.to_numpy(), chosen.n.to_numpy()


def names(n: int) -> list[str]:
    return list(map(nuclei.nuclide_name, *zn(n)))


def one_by_one(n: int) -> Iterator[tuple[int, int]]:
    protons, neutrons = zn(5000)
    return iter(list(zip(protons.tolist(), neutrons.tolist(), strict=True)))


def new_masses(n: int) -> pd.DataFrame:
    """The evaluators' estimates, as if they had been measured to 50 keV."""
    estimates = nuclei.load_masses(estimates=True).query("not measured and z >= 20")
    table = estimates.sample(n, random_state=rng(n))[["z", "n", "value"]]
    return table.assign(value=rng(n).normal(table.value, 0.05), sigma=0.05)


def mass_file(n: int, table: Callable[[int], pd.DataFrame] = masses) -> str:
    headers = {"z": "Z", "n": "N", "value": "binding energy (MeV)", "sigma": "error (MeV)"}
    return table(n).rename(columns=headers).to_csv(index=False)


@functools.cache
def measurements(n: int) -> pd.DataFrame:
    """Simulated from Argonne v18, which is none of the shipped forces."""
    parts: list[pd.DataFrame] = []
    while sum(map(len, parts)) < n:
        part = force.simulate_measurements(force.argonne_v18(), 7 + len(parts))
        parts.append(part.assign(set=part["set"] + 1000 * len(parts)))  # Each has under 1,000 sets.
    return pd.concat(parts, ignore_index=True).sample(n, random_state=rng(n)).sort_index()


def measurement_file(n: int) -> str:
    """In the layout of the Granada database."""
    lines = []
    for _, rows in measurements(n).groupby("set"):
        one = rows.iloc[0]
        lines.append(f"{len(rows)} {one.norm_error} F {one.system} {one.observable} 2000 made up\n")
        numbers = rows[["e_lab", "theta", "value", "error"]]
        lines.append(numbers.to_csv(sep=" ", header=False, index=False))
    return "".join(lines)


MAKERS = {
    name: item
    for name, item in dict(globals()).items()
    if getattr(item, "__module__", None) == __name__
}


def make(name: str, n: int, folder: Path) -> object:
    """The input `name`. One whose name ends in ``_file`` is written to `folder`."""
    made = MAKERS[name](n)
    if not name.endswith("_file"):
        return made
    path = folder / f"{name}-{n}.csv"
    path.write_text(made, encoding="utf-8")
    return path
