"""Fitting the three kinds of model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nucbook.nuclei.checks import checked_table
from nucbook.nuclei.discrepancy import Ensemble, FormulaModel
from nucbook.nuclei.distribution import LIGHT, MOST_NUCLEI
from nucbook.nuclei.domain import checked_range
from nucbook.nuclei.formulas import NuclearFormula, check_mass_formula, fit_formula
from nucbook.nuclei.kernels import DESIGNS
from nucbook.nuclei.models import NuclearModel
from nucbook.nuclei.reference import DufloZuker
from nucbook.nuclei.tables import COLUMNS, NUCLEONS, load_masses, load_radii
from nucbook.threads import on_one_thread

#: Each kind of model, and the quantity that it predicts.
KINDS = {"mass": "mass", "radius": "radius", "ensemble": "mass"}
#: The lightest and the heaviest element of the shipped models.
WHOLE_CHART = (LIGHT, 120)
_FEWEST_NUCLEI = 30
#: Stands for the hyperparameters or the weights until they have been worked out.
UNFITTED = np.empty(0)


def training_table(table: pd.DataFrame, quantity: str | None) -> pd.DataFrame:
    """The `COLUMNS` of a `checked_table` that is of a size for a model with error bars."""
    if isinstance(table, pd.DataFrame) and not _FEWEST_NUCLEI <= len(table) <= MOST_NUCLEI:
        raise ValueError(
            f"The table has {len(table):,} nuclei; a model with error bars takes "
            f"{_FEWEST_NUCLEI} to {MOST_NUCLEI:,}."
        )
    return checked_table(table, quantity)[list(COLUMNS)].reset_index(drop=True)


def _unfitted(design: str, table: pd.DataFrame) -> dict[str, Any]:
    """The fields with which every fit starts."""
    fields = {"table": table, "light": table.head(0), "hyperparameters": UNFITTED}
    return fields | {"design": DESIGNS[design]}


def with_error_bars(formula: NuclearFormula, table: pd.DataFrame) -> NuclearModel:
    """Add the model discrepancy to the errors of a formula, and leave its values as they are.

    Parameters
    ----------
    formula : NuclearFormula
        From `fit_formula`.
    table : DataFrame
        The table to which it was fitted. The discrepancy is learned from its residuals there.

    Returns
    -------
    NuclearModel
        Of the formula's kind and range.
    """
    table = training_table(table, formula.kind)
    model = FormulaModel(formula.kind, formula.z_range, formula, **_unfitted(formula.kind, table))
    return on_one_thread(model.fitted)


def fit_ensemble(
    table: pd.DataFrame,
    formula: NuclearFormula | None,
    z_range: tuple[int, int] | None = None,
    design: str = "chart",
) -> NuclearModel:
    """Mix DZ10 with a mass formula, and correct the mixture by a Gaussian process.

    Parameters
    ----------
    table : DataFrame
        Total binding energies in MeV, as for `fit_model`. The ensemble follows each within its
        ``sigma``, so a row without one counts as exact.
    formula : NuclearFormula or None
        From `fit_formula`. None gives the control, which leaves MISR out.
    z_range : tuple of int, optional
        The elements for which it will be used; by default those of the formula, or else of the
        table.
    design : {"chart", "region"}
        The kernels and constants. ``"chart"`` has 23 kernels, and is the more accurate in any part
        of the chart. ``"region"`` has the eight that the chapter on the drip lines builds by hand.

    Returns
    -------
    NuclearModel
        Of the kind ``"ensemble"``.

    References
    ----------
    Rasmussen and Williams, Gaussian Processes for Machine Learning (MIT Press, 2006), ch. 2 and 5.

    Examples
    --------
    >>> fit_ensemble(load_masses().query("19 <= z <= 21"), None)
    <ensemble model for 19 ≤ Z ≤ 21, fitted to 61 nuclei>
    """
    table = training_table(table, "mass")
    check_mass_formula(formula)
    if design not in ("chart", "region"):
        raise ValueError(f"Unknown design {design!r}; choose 'chart' or 'region'.")
    if z_range is None:
        z_range = formula.z_range if formula else (table.z.min(), table.z.max())
    fields = _unfitted(design, table)
    fields["dz10"] = DufloZuker().refit(table)
    model = Ensemble("ensemble", checked_range(z_range), formula, weights=UNFITTED, **fields)
    return on_one_thread(model.fitted, design)


def fit_model(
    kind: str,
    table: pd.DataFrame,
    random_state: int | None = 0,
    z_range: tuple[int, int] | None = None,
    **options: Any,
) -> NuclearModel:
    """Fit a model with error bars to every row of a table.

    This is `fit_formula`, followed by `with_error_bars` or `fit_ensemble`.

    Parameters
    ----------
    kind : {"mass", "radius", "ensemble"}
        The first two are MISR formulas. An ensemble joins a mass formula with DZ10 and a Gaussian
        process, and is several times more accurate.
    table : DataFrame
        30 to 5,000 rows of ``z``, ``n``, ``value`` and, if known, ``sigma``: total binding
        energies in MeV, or charge radii in fm. A row that cannot be one is refused by name.
    random_state : int or None
        The seed of the search.
    z_range : tuple of int, optional
        The elements for which it will be used; by default those of the table.
    **options
        Passed to `MISR`, such as ``n_terms``, ``engine`` or ``effort``.

    Returns
    -------
    NuclearModel
        The fitted model.
    """
    if kind not in KINDS:
        raise ValueError(f"Unknown kind {kind!r}; choose from {', '.join(KINDS)}.")
    table = training_table(table, KINDS[kind])
    formula = fit_formula(KINDS[kind], table, random_state, z_range, **options)
    return fit_ensemble(table, formula) if kind == "ensemble" else with_error_bars(formula, table)


def refit_models(folder: str | Path, **options: Any) -> list[Path]:
    """Fit the three shipped models again, and save them.

    Parameters
    ----------
    folder : str or pathlib.Path
        Where to save them. No file is replaced.
    **options
        Passed to `fit_model`.

    Returns
    -------
    list of pathlib.Path
        The files of the mass formula, the radius formula and the ensemble.
    """
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)  # Fails before the long part, if it must.
    tables = {"mass": pd.concat([NUCLEONS, load_masses()]), "radius": load_radii()}
    heavy = {kind: table.query(f"z >= {LIGHT} and n >= {LIGHT}") for kind, table in tables.items()}
    mass, radius = (
        fit_model(k, table, z_range=WHOLE_CHART, **options) for k, table in heavy.items()
    )
    paths = []
    for model in (mass, radius, fit_ensemble(heavy["mass"], mass.formula)):
        light = tables[KINDS[model.kind]].query(f"z < {LIGHT} or n < {LIGHT}")
        model = replace(model, light=light[list(COLUMNS)].reset_index(drop=True))
        paths.append(model.save(folder / f"{model.kind}.json"))
    return paths
