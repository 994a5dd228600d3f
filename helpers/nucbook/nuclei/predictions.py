"""Everything that a model says about a nucleus, and what has been measured, as tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from nucbook.arrays import FloatArray, IntArray
from nucbook.io import storage
from nucbook.nuclei.drip_lines import all_positive, is_predicted, known_stability
from nucbook.nuclei.loading import load_model, mass_model
from nucbook.nuclei.masses import DECAYS, to_mass_excess
from nucbook.nuclei.models import NuclearModel, first_minus_others
from nucbook.nuclei.nuclides import nuclide_name, parse_nuclide
from nucbook.nuclei.separation import SEPARATIONS
from nucbook.nuclei.tables import NUCLEONS, load_masses, load_radii, look_up

#: The columns that have an error, each with its name in words and its unit.
QUANTITIES = {
    "BE": ("binding energy", "MeV"),
    "mass_excess": ("mass excess", "MeV"),
    **{name: (name, "MeV") for name in SEPARATIONS},
    "Q_alpha": ("Q alpha", "MeV"),
    "Q_beta-": ("Q beta-", "MeV"),
    "Q_ec": ("Q electron capture", "MeV"),
    "radius": ("charge radius", "fm"),
}
_DECAYS = {f"Q_{kind}": DECAYS[kind] for kind in ("alpha", "beta-", "ec")}
# The nucleus itself, then its daughter in each separation and in each decay.
_STEPS = np.array([(0, 0), *SEPARATIONS.values(), *(decay[:2] for decay in _DECAYS.values())])
_LEADING = ["BE", *SEPARATIONS]  # These come before p_bound, and the others after.


def _energies(z: IntArray, n: IntArray, means: FloatArray, covariances: FloatArray) -> pd.DataFrame:
    """The energies and their errors, from the binding energies at the `_STEPS`."""
    error = np.sqrt(covariances[:, 0, 0])
    found = {
        "BE": (means[:, 0], error),
        "mass_excess": (to_mass_excess(z, n, means[:, 0]), error),
    }
    lost, among = first_minus_others(means, covariances)
    for i, name in enumerate([*SEPARATIONS, *_DECAYS]):
        value = _DECAYS[name].offset - lost[:, i] if name in _DECAYS else lost[:, i]
        found[name] = value, np.sqrt(among[:, i, i].clip(0))
    columns: dict[str, FloatArray] = {}
    for name, (value, error) in found.items():
        columns |= {name: value, f"{name}_error": error}
    return pd.DataFrame(columns)


def measurement_table(z: IntArray, n: IntArray, model: NuclearModel) -> pd.DataFrame:
    """The `QUANTITIES` as measured, and as ``p_bound`` the status that experiment gives, or NaN.

    The masses are those that the `model` was given, and otherwise those of AME2020.
    """
    masses = pd.concat([model.table, load_masses(), NUCLEONS]).drop_duplicates(["z", "n"])
    protons, neutrons = z[:, None] - _STEPS[:, 0], n[:, None] - _STEPS[:, 1]
    exists = (protons >= 0) & (neutrons >= 0)
    values, sigma = (
        np.where(exists, look_up(masses, protons.clip(0), neutrons.clip(0), column), np.nan)
        for column in ("value", "sigma")
    )
    table = _energies(z, n, values, np.where(np.eye(len(_STEPS)), sigma[:, :, None] ** 2, 0))
    radii = load_radii()
    table["radius"], table["radius_error"] = (look_up(radii, z, n, x) for x in ("value", "sigma"))
    return table.assign(p_bound=look_up(known_stability(), z, n, "bound"))


def _predicted(z: IntArray, n: IntArray, model: NuclearModel) -> pd.DataFrame:
    means, covariances = model.neighbourhood(z, n, _STEPS)
    table = _energies(z, n, means, covariances)
    (lost, among), count = first_minus_others(means, covariances), len(SEPARATIONS)
    table["p_bound"] = all_positive(lost[:, :count], among[:, :count, :count], 0)
    radii = load_model("radius")
    table["radius"] = table["radius_error"] = np.nan
    inside = radii.covers(z, n)
    if inside.any():
        found = radii.predict(z[inside], n[inside], return_std=True)
        table.loc[inside, ["radius", "radius_error"]] = np.column_stack(found)
    return table


def refusal(z: int, n: int, model: NuclearModel) -> str:
    """Why the `model` has nothing to say about a nucleus."""
    chain = model.domain.query(f"z == {z}").n.to_numpy()
    chain = chain[is_predicted(np.full(len(chain), z), chain, model)]
    if len(chain):
        limits = f"it predicts {nuclide_name(z, chain.min())} to {nuclide_name(z, chain.max())}"
    else:
        limits = f"it predicts Z from {model.z_range[0]} to {model.z_range[1]}"
    return f"The model has no mass for {nuclide_name(z, n)} (Z = {z}, N = {n}): {limits}."


def prediction_table(
    model: NuclearModel | str | Path = "ensemble", nuclides: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """All that a model predicts, for every nucleus of its elements or for some.

    Parameters
    ----------
    model : NuclearModel, str or pathlib.Path
        A model of masses, or its name or file for `load_model`.
    nuclides : str or sequence of str, optional
        Names such as ``"208Pb"``. By default all nuclei, which takes several seconds.

    Returns
    -------
    DataFrame
        ``nucleus``, ``z``, ``n``; ``BE``, ``S_n``, ``S_2n``, ``S_p`` and ``S_2p``; ``p_bound``;
        whether the mass was ``measured`` and given to the model; the atomic ``mass_excess``,
        ``Q_alpha``, ``Q_beta-`` and ``Q_ec``; and the charge ``radius`` of the shipped formula.
        Energies are in MeV and the radius in fm, and each is followed by its ``_error``. The
        model's `light` nuclei have their measured values, or NaN, and a ``p_bound`` of 1 or 0 if
        `known_stability` lists them.

    Examples
    --------
    >>> prediction_table(nuclides=["4He", "238U"]).set_index("nucleus").BE.round(1).to_dict()
    {'4He': 28.3, '238U': 1801.7}
    """
    model = mass_model(model)
    if nuclides is None:
        z, n = model.domain[["z", "n"]].to_numpy().T
    else:
        names = [nuclides] if isinstance(nuclides, str) else nuclides
        z, n = np.array([parse_nuclide(name) for name in names], int).reshape(-1, 2).T
    predicted, light = is_predicted(z, n, model), np.isfinite(look_up(model.light, z, n))
    if nuclides is not None and not np.all(predicted | light):
        first = np.argmin(predicted | light)
        raise ValueError(refusal(z[first], n[first], model))

    parts = [
        source(z[rows], n[rows], model).set_axis(np.flatnonzero(rows))
        for source, rows in ((_predicted, predicted), (measurement_table, light))
        if rows.any()
    ]
    if not parts:
        raise ValueError("nuclides is empty; give names such as '208Pb', or None for all.")
    table = pd.concat(parts).sort_index()
    z, n = z[table.index], n[table.index]
    measured = light[table.index] | np.isfinite(look_up(model.table, z, n))
    table = table.assign(nucleus=list(map(nuclide_name, z, n)), z=z, n=n, measured=measured)

    def with_errors(names: list[str]) -> list[str]:
        return [column for name in names for column in (name, f"{name}_error")]

    others = with_errors([name for name in QUANTITIES if name not in _LEADING])
    order = ["nucleus", "z", "n", *with_errors(_LEADING), "p_bound", "measured", *others]
    return table[order].reset_index(drop=True)


def save_predictions(path: str | Path, model: NuclearModel | str | Path = "ensemble") -> Path:
    """Write the whole `prediction_table` as CSV, to six decimals.

    Parameters
    ----------
    path : str or pathlib.Path
        The name that is wanted, ending in ``.csv``, ``.txt`` or nothing. If it is taken, that file
        is kept and a number is added.
    model : NuclearModel, str or pathlib.Path
        A model of masses, or its name or file for `load_model`.

    Returns
    -------
    pathlib.Path
        The name that was used.
    """
    if Path(path).suffix.lower() not in (".csv", ".txt", ""):
        raise ValueError(
            f"The predictions are written as CSV, which {Path(path).name} would hide; "
            "give a name that ends in .csv."
        )
    return storage.save(
        path, lambda file: prediction_table(model).round(6).to_csv(file, index=False)
    )
