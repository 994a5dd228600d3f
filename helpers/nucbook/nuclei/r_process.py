"""The path of the r-process at a fixed neutron separation energy, and how to narrow it.

Where neutron capture and its inverse are in equilibrium, the Saha equation makes the abundance of
an element's isotopes vary as exp[(BE − N S) / kT], apart from factors of order 1. The energy S
stands for the temperature and the density of neutrons. The path is the most abundant isotope of
even N in each element.

References
----------
Cowan et al., Rev. Mod. Phys. 93, 015002 (2021).
"""

from pathlib import Path

import numpy as np
import pandas as pd

from nucbook.arrays import FloatArray
from nucbook.nuclei.loading import mass_model
from nucbook.nuclei.models import NuclearModel
from nucbook.nuclei.nuclides import nuclide_name
from nucbook.nuclei.tables import in_region

_ELEMENTS = (26, 92)  # From the iron seeds to uranium.
_DRAWS = 4000
# An isotope is sampled if its BE − N S is within this many MeV of the element's best, plus this
# many standard errors of the best one's mass. No other has a chance to overtake it.
_REACH, _REACH_IN_ERRORS = 3.0, 3


def _contenders(model: NuclearModel, energy: float, z_range: tuple[int, int]) -> pd.DataFrame:
    """The isotopes that may be on the path, with BE − N S in the column ``gain``."""
    if not 0 <= energy <= 8:
        raise ValueError(f"The separation energy is {energy}; give 0 to 8 MeV, typically 2 to 3.")
    lightest, heaviest = max(z_range[0], model.z_range[0]), min(z_range[1], model.z_range[1])
    if lightest > heaviest:
        raise ValueError(f"z_range is {z_range}, but the model was made for {model.z_range}.")
    table = in_region(model.domain.query("n % 2 == 0 and n >= z"), lightest, heaviest)
    table["gain"] = model.predict(table.z, table.n) - energy * table.n
    best = table.loc[table.groupby("z").gain.idxmax()]
    _, std = model.predict(best.z, best.n, return_std=True)
    least = (best.gain - _REACH - _REACH_IN_ERRORS * std).set_axis(best.z)
    return table[table.gain >= table.z.map(least)].reset_index(drop=True)


def _paths(contenders: pd.DataFrame, binding: FloatArray, energy: float) -> pd.DataFrame:
    """The path in each row of `binding`: a column of neutron numbers for each element."""
    n = contenders.n.to_numpy()
    gains = binding - energy * n
    chains = contenders.groupby("z").indices
    return pd.DataFrame({z: n[rows][gains[:, rows].argmax(axis=1)] for z, rows in chains.items()})


def r_process_path(
    energy: float = 2.5,
    model: NuclearModel | str | Path = "ensemble",
    z_range: tuple[int, int] = _ELEMENTS,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """The isotope of even N that maximises BE − N S in each element, with its band.

    It is the isotope at which S_2n / 2 falls below S. The band comes from 4,000 joint samples.

    Parameters
    ----------
    energy : float
        The neutron separation energy S of the path, in MeV.
    model : NuclearModel, str or pathlib.Path
        A model of masses, or its name or file for `load_model`.
    z_range : tuple of int
        The lightest and the heaviest element; by default iron and uranium.
    random_state : int or None
        The seed of the samples.

    Returns
    -------
    DataFrame
        For each ``z``: the median ``n`` of the path; its 16% and 84% quantiles ``n_low`` and
        ``n_high``; and its standard deviation ``n_error``.

    Examples
    --------
    >>> r_process_path(3.0, z_range=(45, 46)).n.tolist()
    [82, 82]
    """
    model = mass_model(model)
    contenders = _contenders(model, energy, z_range)
    paths = _paths(
        contenders, model.sample(contenders.z, contenders.n, _DRAWS, random_state), energy
    )
    n, low, high = np.quantile(paths, [0.5, 0.16, 0.84], axis=0, method="nearest")
    columns = {"z": paths.columns, "n": n, "n_low": low, "n_high": high}
    return pd.DataFrame(columns | {"n_error": paths.std().to_numpy()})


def next_measurements(
    energy: float = 2.5,
    model: NuclearModel | str | Path = "ensemble",
    z_range: tuple[int, int] = _ELEMENTS,
    reach: int = 2,
    sigma: float = 0.02,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Rank the masses that could be measured next by how much they would narrow the r-process path.

    A measurement y is expected to lower the variance of the path's N in one element by at least
    Cov(N, y)² / Var(y). We take the covariance from joint samples, and sum over the elements.

    Most of that covariance comes from the drift, which no data test so far out, and which
    `NuclearModel.updated` only restarts. So the order means more than the size of the shares.

    Parameters
    ----------
    energy, model, z_range, random_state
        As for `r_process_path`.
    reach : int
        The candidates have up to this many neutrons more than the heaviest measured isotope.
    sigma : float
        The error of the new measurement, in MeV.

    Returns
    -------
    DataFrame
        The candidates, best first: ``nucleus``, ``z``, ``n``; the present ``error`` of the mass in
        MeV; and the ``share`` of the path's summed variance that it would remove. Shares that
        differ by less than a tenth are equal within the noise of the samples.
    """
    if reach not in range(1, 11):
        raise ValueError(f"reach is {reach!r}; give a whole number of neutrons from 1 to 10.")
    if not 0 <= sigma < np.inf:
        raise ValueError(f"sigma is {sigma}; give the error of the measurement in MeV.")
    model = mass_model(model)
    contenders = _contenders(model, energy, z_range)
    heaviest = model.table[model.table.z.isin(contenders.z)].groupby("z").n.max()
    table = pd.DataFrame(
        [(z, n + step) for z, n in heaviest.items() for step in range(1, reach + 1)],
        columns=["z", "n"],
        dtype=int,
    )
    table = table[model.covers(table.z, table.n)]
    both = pd.concat([contenders, table])
    draws = model.sample(both.z, both.n, 4 * _DRAWS, random_state)
    binding, masses = np.hsplit(draws, [len(contenders)])
    paths = _paths(contenders, binding, energy)

    covariances = (paths - paths.mean()).to_numpy().T @ (masses - masses.mean(axis=0)) / len(draws)
    removed = (covariances**2).sum(axis=0) / (masses.var(axis=0) + sigma**2)
    total = paths.var(ddof=0).sum()
    table = table.assign(error=masses.std(axis=0), share=removed / total if total else 0.0)
    table.insert(0, "nucleus", list(map(nuclide_name, table.z, table.n)))
    return table.sort_values("share", ascending=False, ignore_index=True)
