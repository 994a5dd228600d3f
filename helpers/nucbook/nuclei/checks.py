"""Checking a reader's table of masses or radii."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.nuclei.nuclides import as_nuclei
from nucbook.nuclei.reference import DufloZuker, NerloPomorska

_HUGE = 1e100  # Its square is still a finite number.
# For each quantity: a classic formula; what a value must be; its unit; the margin around the
# formula; and the largest jump between neighbours with Z, N ≥ 8. With `_RELATIVE_MARGIN` the limits
# admit every row of the book's tables, measured or calculated, out to the drip lines.
_EXPECTED = {
    "mass": (DufloZuker(), "total binding energies in MeV, counted as positive", "MeV", 12, 8),
    "radius": (NerloPomorska(), "root-mean-square charge radii in fm", "fm", 0.6, 0.2),
}
_RELATIVE_MARGIN = 0.03


def checked_table(table: pd.DataFrame, quantity: str | None = None) -> pd.DataFrame:
    """Check a reader's table, or raise an error that names its first bad row.

    Parameters
    ----------
    table : DataFrame
        Columns ``z``, ``n``, ``value`` and, if known, ``sigma``.
    quantity : {"mass", "radius"}, optional
        If given, each row must also be a possible binding energy in MeV, or radius in fm.

    Returns
    -------
    DataFrame
        A copy with whole z and n, and a sigma of 0 if it had none.
    """
    if not isinstance(table, pd.DataFrame):
        raise TypeError("table must be a data frame with the columns z, n, value and sigma.")
    if missing := [name for name in ("z", "n", "value") if name not in table]:
        raise ValueError(f"The table has no column {missing[0]!r}; it needs z, n and value.")
    if len(table) < 3:
        raise ValueError(f"The table has {len(table)} nuclei; a formula needs at least three.")
    z, n = as_nuclei(table["z"], table["n"])
    table = table.assign(z=z, n=n, sigma=table.get("sigma", 0.0))
    for name in ("value", "sigma"):
        if not pd.api.types.is_numeric_dtype(table[name]):
            raise ValueError(f"The column {name!r} holds text; it must hold numbers.")
    table = table.astype({"value": float, "sigma": float})
    _refuse(table, table.duplicated(["z", "n"]), "appears twice; keep one row")
    _refuse(table, ~(table.value.abs() < _HUGE), "has no finite value; drop the row")
    _refuse(table, ~(table.sigma >= 0), "has a negative or missing sigma; give 0 if it is unknown")
    _refuse(table, table.sigma > _HUGE, "has an infinite sigma; drop the row")
    if quantity:  # The classic formulas need nucleons of both kinds.
        _check_physics(table[(z > 0) & (n > 0)], quantity)
    return table


def _refuse(table: pd.DataFrame, bad: ArrayLike, fault: str) -> None:
    if np.any(bad):
        z, n = table[["z", "n"]].to_numpy()[np.argmax(bad)]
        raise ValueError(f"Z = {z}, N = {n} {fault}.")


def _check_physics(table: pd.DataFrame, quantity: str) -> None:
    """Refuse a row in another unit, or of another quantity, by comparing with a classic formula."""
    from scipy.spatial import KDTree  # Slow to import, and a look-up does not need it.

    if len(table) < 3:
        raise ValueError("The table needs at least three nuclei with both protons and neutrons.")
    formula, meaning, unit, least_margin, largest_jump = _EXPECTED[quantity]
    expected = formula.predict(table.z, table.n)
    residual = table.value.to_numpy() - expected
    margin = least_margin + _RELATIVE_MARGIN * np.abs(expected)

    # A slip too small for that margin still stands out from the six nearest rows. In a full
    # table those lie within three steps; in a sparse one the limit grows with their distance.
    places = table[["z", "n"]].to_numpy()
    distances, nearest = KDTree(places).query(places, min(7, len(table)))
    jump = np.abs(residual - np.median(residual[nearest], axis=1))
    limit = largest_jump * np.maximum(distances[:, -1] / 3, 1)
    stands_out = (jump > limit) & (places.min(axis=1) >= 8)

    bad = (np.abs(residual) > margin) | stands_out
    first = np.argmax(bad)
    found = f"has the value {table.value.iloc[first]:g}, where about {expected[first]:.4g}"
    _refuse(table, bad, f"{found} is expected. Give {meaning}; or correct or drop the row")
    _refuse(table, table.sigma > margin, f"has a sigma too large to be in {unit}; convert it")
