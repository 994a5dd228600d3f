"""Loading a shipped or a saved model, and refusing one that no fit could have given."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nucbook.io.storage import Content
from nucbook.nuclei import storage
from nucbook.nuclei.checks import checked_table
from nucbook.nuclei.discrepancy import Ensemble, FormulaModel
from nucbook.nuclei.fitting import KINDS, UNFITTED, training_table
from nucbook.nuclei.kernels import variables
from nucbook.nuclei.models import NuclearModel
from nucbook.nuclei.reference import DufloZuker
from nucbook.paths import DATA
from nucbook.threads import on_one_thread

# No fit takes the logarithm of an amplitude over the scatter, or of a length, or a power, so far.
_LARGEST_HYPERPARAMETERS = np.array([15, 10, 10, 7])


def _restored_ensemble(fields: dict[str, Any], stored: Content) -> Ensemble:
    if stored["weights"] is None:  # Version 1 leaves both to be worked out.
        return Ensemble(**fields, dz10=DufloZuker().refit(fields["table"]), weights=UNFITTED)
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
    fields["table"] = table = training_table(fields["table"], None)
    fields["light"] = checked_table(pd.concat([table, fields["light"]])).iloc[len(table) :]
    model = _restored_ensemble(fields, stored) if kind == "ensemble" else FormulaModel(**fields)
    if kind != "ensemble":  # An ensemble looks its variables up for its scatter.
        model.design.inputs(variables(*model._nuclei))
    sizes = model.hyperparameters - [np.log(model.scatter), 0, 0, 0]
    if sizes.ndim != 2 or not (np.abs(sizes) < _LARGEST_HYPERPARAMETERS).all():
        raise ValueError("its hyperparameters do not belong to its table")
    if isinstance(model, Ensemble) and model.weights is UNFITTED:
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


def mass_model(model: NuclearModel | str | Path) -> NuclearModel:
    """A model of masses, loaded if need be."""
    model = model if isinstance(model, NuclearModel) else load_model(model)
    model._check_masses("separation energies")
    return model
