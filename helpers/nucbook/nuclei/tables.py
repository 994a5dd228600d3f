"""The measured and the calculated tables that come with the book."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.nuclei.nuclides import as_nuclei
from nucbook.paths import DATA

#: The columns of a table of measurements.
COLUMNS = ("z", "n", "value", "sigma")
#: Editions of the Atomic Mass Evaluation.
EDITIONS = (2003, 2012, 2016, 2020)
#: The first and last proton number of the paper's region, in which Part II begins.
REGION = (12, 50)
#: Published models with a table of binding energies. The first five reach the drip lines.
MASS_TABLES = (
    *("WS3+RBF", "DZ28", "FRDM95", "HFB24", "BSkG3"),
    *("FRDM12", "UNEDF1", "DD-ME2", "NL3*"),
)
#: Published models with a table of charge radii.
RADIUS_TABLES = ("BSkG3", "HFB24", "UNEDF1", "DD-ME2", "NL3*")
#: The free neutron and proton, as rows of a table of binding energies.
NUCLEONS = pd.DataFrame({"z": [0, 1], "n": [1, 0], "value": 0.0, "sigma": 0.0})


def load_masses(edition: int = 2020, estimates: bool = False) -> pd.DataFrame:
    """Binding energies from an edition of the Atomic Mass Evaluation.

    Parameters
    ----------
    edition : int
        2003, 2012, 2016 or 2020.
    estimates : bool
        Also give the evaluators' extrapolations, and a column ``measured`` that tells them apart.

    Returns
    -------
    DataFrame
        Columns ``z``, ``n``, ``value`` (total binding energy, MeV) and ``sigma`` (MeV).

    References
    ----------
    Wang, Huang, Kondev, Audi and Naimi, Chin. Phys. C 45, 030003 (2021).

    Examples
    --------
    >>> load_masses().query("z == 2 and n == 2").value.round(2).item()
    28.3
    """
    if edition not in EDITIONS:
        raise ValueError(f"There is no edition {edition!r}; choose one of {EDITIONS}.")
    table = pd.read_csv(DATA / f"ame{edition:.0f}.csv", dtype={"measured": bool})
    if estimates:
        return table
    return table[table.measured].drop(columns="measured").reset_index(drop=True)


def measured_since(edition: int) -> pd.DataFrame:
    """The measured masses of AME2020 that an older edition did not list as measured.

    Parameters
    ----------
    edition : int
        2003, 2012 or 2016.

    Returns
    -------
    DataFrame
        As from `load_masses`.
    """
    table = load_masses()
    return table[np.isnan(look_up(load_masses(edition), table.z, table.n))].reset_index(drop=True)


def load_radii() -> pd.DataFrame:
    """Measured root-mean-square charge radii.

    Returns
    -------
    DataFrame
        Columns ``z``, ``n``, ``value`` (fm) and ``sigma`` (fm).

    References
    ----------
    Angeli and Marinova, At. Data Nucl. Data Tables 99, 69 (2013).
    """
    return pd.read_csv(DATA / "radii.csv")


def load_ground_states() -> pd.DataFrame:
    """The ground states of NUBASE2020.

    Returns
    -------
    DataFrame
        ``z`` and ``n``; ``half_life`` and ``half_life_sigma`` in seconds, where a stable nucleus
        lives for ever; ``alpha``, the share of its decays that emit an alpha particle; the year in
        which it was ``discovered``; and ``emits``, which is ``"p"`` or ``"n"`` if it is known to
        shed such nucleons. What has not been measured is NaN.

    References
    ----------
    Kondev, Wang, Huang, Naimi and Audi, Chin. Phys. C 45, 030001 (2021).
    """
    return pd.read_csv(DATA / "nubase2020.csv")


def load_theory(name: str, quantity: str = "mass") -> pd.DataFrame:
    """The table of a published model.

    Parameters
    ----------
    name : str
        One of ``MASS_TABLES`` or ``RADIUS_TABLES``.
    quantity : {"mass", "radius"}
        Binding energies in MeV, or charge radii in fm.

    Returns
    -------
    DataFrame
        Columns ``z``, ``n`` and ``value``.
    """
    if quantity not in ("mass", "radius"):
        raise ValueError(f"Unknown quantity {quantity!r}; choose 'mass' or 'radius'.")
    names, file = (MASS_TABLES, "masses") if quantity == "mass" else (RADIUS_TABLES, "radii")
    if name not in names:
        raise ValueError(f"There is no {quantity} table {name!r}; choose from {', '.join(names)}.")
    table = pd.read_csv(DATA / f"theory_{file}.csv", usecols=["z", "n", name])
    return table.rename(columns={name: "value"}).dropna().reset_index(drop=True)


def in_region(table: pd.DataFrame, z_min: int = REGION[0], z_max: int = REGION[1]) -> pd.DataFrame:
    """Keep a range of elements.

    Parameters
    ----------
    table : DataFrame
        With a column ``z``.
    z_min, z_max : int
        The lightest and the heaviest element; by default magnesium and tin.

    Returns
    -------
    DataFrame
        Those rows, numbered afresh.
    """
    return table[table.z.between(z_min, z_max)].reset_index(drop=True)


def look_up(table: pd.DataFrame, z: ArrayLike, n: ArrayLike, column: str = "value") -> FloatArray:
    """Read some nuclei from a table.

    Parameters
    ----------
    table : DataFrame
        With the columns ``z`` and ``n``.
    z, n : array_like of int
        Proton and neutron numbers, of shapes that broadcast.
    column : str
        The column to read.

    Returns
    -------
    ndarray
        In the shape of `z` and `n`; NaN where the table has no such row.

    Examples
    --------
    >>> look_up(load_radii(), 20, [20, 40])
    array([3.4776,    nan])
    """
    z, n = as_nuclei(z, n)
    wanted = pd.MultiIndex.from_arrays([z.ravel(), n.ravel()])
    return table.set_index(["z", "n"])[column].reindex(wanted).to_numpy(float).reshape(z.shape)
