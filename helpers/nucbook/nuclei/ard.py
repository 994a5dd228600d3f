"""The ensemble of Munoz, Udrescu and Garcia Ruiz: Bayesian regression on DZ10, MISR, N and Z."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.nuclei.checks import checked_table
from nucbook.nuclei.formulas import NuclearFormula, check_mass_formula
from nucbook.nuclei.nuclides import as_nuclei
from nucbook.nuclei.reference import DufloZuker

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


def _inputs(
    dz10: DufloZuker, formula: NuclearFormula | None, z: ArrayLike, n: ArrayLike
) -> FloatArray:
    z, n = map(np.ravel, as_nuclei(z, n))
    misr = [formula.predict(z, n, extrapolate=True)] if formula else []
    return np.column_stack([dz10.predict(z, n), *misr, n, z])


@dataclass(frozen=True, eq=False)
class ARDEnsemble:
    """A polynomial in DZ10, a MISR formula, N and Z, pruned by automatic relevance determination.

    It has no guard: outside the data, a polynomial of high degree soon runs away.

    Attributes
    ----------
    dz10 : DufloZuker
        Refitted to the training data.
    formula : NuclearFormula or None
        The mass formula; None in the control.
    regression : sklearn.pipeline.Pipeline
        Scaling, products and ``ARDRegression``.

    References
    ----------
    Munoz, Udrescu and Garcia Ruiz, Commun. Phys. 8, 101 (2025), arXiv:2404.11477.
    """

    dz10: DufloZuker
    formula: NuclearFormula | None
    regression: "Pipeline"

    @classmethod
    def fit(
        cls, table: pd.DataFrame, formula: NuclearFormula | None, degree: int = 5
    ) -> "ARDEnsemble":
        """Fit DZ10 and the polynomial.

        Parameters
        ----------
        table : DataFrame
            Total binding energies in MeV: ``z``, ``n`` and ``value``.
        formula : NuclearFormula or None
            From `fit_formula`. None gives the control, which leaves MISR out.
        degree : int
            The degree of the polynomial. The paper names none; with its own formula, its errors
            are reached at 5.

        Returns
        -------
        ARDEnsemble
            The fitted ensemble.
        """
        from sklearn.linear_model import ARDRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import PolynomialFeatures, StandardScaler

        table = checked_table(table, "mass")
        check_mass_formula(formula)
        dz10 = DufloZuker().refit(table)
        inputs = _inputs(dz10, formula, table.z, table.n)
        steps = StandardScaler(), PolynomialFeatures(degree, include_bias=False), ARDRegression()
        return cls(dz10, formula, make_pipeline(*steps).fit(inputs, table.value))

    def predict(self, z: ArrayLike, n: ArrayLike, return_std: bool = False) -> Any:
        """Binding energies in MeV.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers, of shapes that broadcast.
        return_std : bool
            Whether to return the errors too.

        Returns
        -------
        values : ndarray
            In the shape of `z` and `n`.
        std : ndarray
            Only with `return_std`: the regression's error and the formula's three, in quadrature.
        """
        shape, inputs = as_nuclei(z, n)[0].shape, _inputs(self.dz10, self.formula, z, n)
        values, std = self.regression.predict(inputs, return_std=True)
        if not return_std:
            return values.reshape(shape)
        if self.formula:
            std = np.hypot(std, self.formula.errors(z, n, extrapolate=True)["total"].to_numpy())
        return values.reshape(shape), std.reshape(shape)
