"""Fitting the three kinds of model, and loading those that come with the book."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nucbook.io.storage import Content
from nucbook.nuclei import storage
from nucbook.nuclei.discrepancy import Ensemble, FormulaModel
from nucbook.nuclei.distribution import LIGHT, MOST_NUCLEI
from nucbook.nuclei.domain import checked_range
from nucbook.nuclei.formulas import NuclearFormula, fit_formula
from nucbook.nuclei.kernels import DESIGNS, variables
from nucbook.nuclei.models import NuclearModel
from nucbook.nuclei.reference import DufloZuker
from nucbook.nuclei.tables import COLUMNS, NUCLEONS, checked_table, load_masses, load_radii
from nucbook.paths import DATA
from nucbook.threads import on_one_thread

#: Each kind of model, and the quantity that it predicts.
KINDS = {"mass": "mass", "radius": "radius", "ensemble": "mass"}
#: The lightest and the heaviest element of the shipped models.
WHOLE_CHART = (LIGHT, 120)
_FEWEST_NUCLEI = 30
_UNFITTED = np.empty(0)
# No fit takes the logarithm of an amplitude over the scatter, or of a length, or a power, so far.
_LARGEST_HYPERPARAMETERS = np.array([15, 10, 10, 7])


def _training_table(table: pd.DataFrame, quantity: str | None) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame) and not _FEWEST_NUCLEI <= len(table) <= MOST_NUCLEI:
        raise ValueError(
            f"The table has {len(table):,} nuclei; a model with error bars takes "
            f"{_FEWEST_NUCLEI} to {MOST_NUCLEI:,}."
        )
    return checked_table(table, quantity)[list(COLUMNS)].reset_index(drop=True)


def _unfitted(design: str, table: pd.DataFrame) -> dict[str, Any]:
    """The fields with which every fit starts."""
    fields = {"table": table, "light": table.head(0), "hyperparameters": _UNFITTED}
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
    table = _training_table(table, formula.kind)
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
    table = _training_table(table, "mass")
    if formula and formula.kind != "mass":
        raise ValueError(f"An ensemble needs a mass formula, not one for the {formula.kind}.")
    if design not in ("chart", "region"):
        raise ValueError(f"Unknown design {design!r}; choose 'chart' or 'region'.")
    if z_range is None:
        z_range = formula.z_range if formula else (table.z.min(), table.z.max())
    fields = _unfitted(design, table)
    fields["dz10"] = DufloZuker().refit(table)
    model = Ensemble("ensemble", checked_range(z_range), formula, weights=_UNFITTED, **fields)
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
    table = _training_table(table, KINDS[kind])
    formula = fit_formula(KINDS[kind], table, random_state, z_range, **options)
    return fit_ensemble(table, formula) if kind == "ensemble" else with_error_bars(formula, table)


def _restored_ensemble(fields: dict[str, Any], stored: Content) -> Ensemble:
    if stored["weights"] is None:  # Version 1 leaves both to be worked out.
        return Ensemble(**fields, dz10=DufloZuker().refit(fields["table"]), weights=_UNFITTED)
    DufloZuker().terms(fields["table"].z, fields["table"].n)  # It refuses what it cannot describe.
    coefficients, weights = np.array(stored["dz10"], float), np.array(stored["weights"], float)
    usual = np.array(DufloZuker().coefficients)
    if coefficients.shape != usual.shape or weights.shape != (len(fields["table"]),):
        raise ValueError("its weights do not belong to its table")
    if not np.abs([*coefficients, *weights]).max() < 1e30:
        raise ValueError("a weight is too large")
    return Ensemble(**fields, dz10=DufloZuker(tuple(coefficients.tolist())), weights=weights)


def _restored(content: Content) -> NuclearModel:
    """The model in a file, if a fit could have given it."""
    stored = storage.upgraded(content)
    fields = storage.common_fields(stored)
    kind, formula = fields["kind"], fields["formula"]
    quantity = formula.kind if formula else "mass"
    if KINDS.get(kind) != quantity or (formula is None and kind != "ensemble"):
        raise ValueError("its kind does not match its formula")
    fields["table"] = table = _training_table(fields["table"], None)
    fields["light"] = checked_table(pd.concat([table, fields["light"]])).iloc[len(table) :]
    model = _restored_ensemble(fields, stored) if kind == "ensemble" else FormulaModel(**fields)
    if kind != "ensemble":  # An ensemble looks its variables up for its scatter.
        model.design.inputs(variables(*model._nuclei))
    sizes = model.hyperparameters - [np.log(model.scatter), 0, 0, 0]
    if sizes.ndim != 2 or not (np.abs(sizes) < _LARGEST_HYPERPARAMETERS).all():
        raise ValueError("its hyperparameters do not belong to its table")
    if isinstance(model, Ensemble) and model.weights is _UNFITTED:
        return on_one_thread(model.solved)
    return model


@functools.cache
def _shipped(name: str) -> NuclearModel:
    return storage.FORMAT.load(DATA / "models" / f"{name}.json", _restored)


def load_model(name: str | Path) -> NuclearModel:
    """Load a model that comes with the book, or one that was saved.

    Parameters
    ----------
    name : str or pathlib.Path
        ``"mass"``, ``"radius"`` or ``"ensemble"``, or the path of a file from
        `NuclearModel.save`. Those three cover 8 ≤ Z ≤ 120, and were fitted to all the measurements
        with Z, N ≥ 8. A lighter nucleus has its measured value, if there is one.

    Returns
    -------
    NuclearModel
        The model.

    Examples
    --------
    >>> load_model("radius")
    <radius model for 8 ≤ Z ≤ 120, fitted to 884 nuclei>
    """
    if name in KINDS:
        return _shipped(str(name))
    if not Path(name).expanduser().is_file():
        raise ValueError(
            f"There is no model {str(name)!r}; give one of {', '.join(KINDS)}, "
            "or the path of a saved model."
        )
    return storage.FORMAT.load(name, _restored)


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
