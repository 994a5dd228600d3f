"""The two uses of the model discrepancy: to widen a formula's errors, or to correct its values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from nucbook.arrays import FloatArray, IntArray
from nucbook.nuclei import gaussian_process as gp
from nucbook.nuclei.checks import checked_table
from nucbook.nuclei.distribution import LIGHT, MARGIN, MOST_NUCLEI
from nucbook.nuclei.features import features
from nucbook.nuclei.kernels import KNOTS, energies, initial_hyperparameters, variables
from nucbook.nuclei.masses import EXACT, is_exact, to_binding
from nucbook.nuclei.models import NuclearModel
from nucbook.nuclei.nuclides import as_nuclei
from nucbook.nuclei.reference import DufloZuker
from nucbook.nuclei.tables import COLUMNS
from nucbook.threads import on_one_thread


class FormulaModel(NuclearModel):
    """A MISR formula with error bars. Its values are exactly those of the formula."""

    _PARTS = ("jackknife", "experimental", "truncation", "misfit")

    def _prior_mean(self, z: IntArray, n: IntArray) -> FloatArray:
        return self.formula.predict(z, n, extrapolate=True)

    def _mean(self, z: IntArray, n: IntArray) -> FloatArray:
        return self._prior_mean(z, n)

    def _factors(self, z: IntArray, n: IntArray) -> list[FloatArray]:
        factors = self.formula.error_factors(z, n, extrapolate=True)
        return [factors[name] for name in self._PARTS[:3]]

    def _marginal(self, z: IntArray, n: IntArray) -> list[FloatArray]:
        three = [(factor**2).sum(axis=1) for factor in self._factors(z, n)]
        discrepancy = gp.Prior(self.hyperparameters, self.design.inputs(variables(z, n)))
        return [self._mean(z, n), *three, discrepancy.variance]

    def _joint(self, z: IntArray, n: IntArray) -> tuple[FloatArray, FloatArray]:
        inputs = self.design.inputs(variables(z, n), np.hstack(self._factors(z, n)))
        return self._mean(z, n), gp.Prior(self.hyperparameters, inputs).covariance()

    def fitted(self) -> Self:
        """The same with the hyperparameters and factors that its residuals call for."""
        inputs = self.design.inputs(variables(*self._nuclei))
        start = initial_hyperparameters(self.kind, self.scatter)
        found = gp.fit_hyperparameters(start, inputs, self._residuals, self._noise)
        shares = np.column_stack([np.interp(inputs.a, KNOTS, unit) for unit in np.eye(len(KNOTS))])
        variance = gp.Prior(found, inputs).variance
        factors = tuple(gp.calibrate(variance, shares, self._residuals, self._noise).tolist())
        return replace(self, hyperparameters=found, design=replace(self.design, factors=factors))


def _as_binding_energies(table: pd.DataFrame) -> pd.DataFrame:
    """New measurements in the `COLUMNS`, from either of the forms that `updated` takes."""
    forms = [("value", "sigma"), ("mass_excess_keV", "sigma_keV")]
    given = set(table.columns) if isinstance(table, pd.DataFrame) else set()
    found = [form for form in forms if {"z", "n", *form} <= given]
    if len(found) != 1 or table.empty:
        raise ValueError(
            "New measurements are a data frame of one row or more, with the columns z and n, and "
            "either mass_excess_keV and sigma_keV, or the binding energy value and sigma in MeV."
        )
    z, n = as_nuclei(table["z"], table["n"])
    # What is not a number becomes NaN, which `checked_table` refuses by the name of its nucleus.
    value, sigma = (pd.to_numeric(table[c], errors="coerce").to_numpy(float) for c in found[0])
    if (exact := (sigma == 0) & ~is_exact(z, n)).any():
        raise ValueError(f"Z = {z[exact][0]}, N = {n[exact][0]} has an error of 0, {EXACT}.")
    if found[0] == forms[1]:
        value, sigma = to_binding(z, n, value / 1000), sigma / 1000
    return pd.DataFrame(dict(zip(COLUMNS, (z, n, value, sigma), strict=True)))


def _merged(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Both tables, without the old rows of the nuclei in `new`."""
    places = [pd.MultiIndex.from_frame(table[["z", "n"]]) for table in (old, new)]
    return pd.concat([old[~places[0].isin(places[1])], new], ignore_index=True)


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(NuclearModel):
    """DZ10, moved part of the way towards a MISR formula, plus a Gaussian process on the rest.

    Attributes
    ----------
    dz10 : DufloZuker
        The Duflo-Zuker formula, refitted to the training data.
    weights : ndarray
        One for each training nucleus, in 1/MeV. The correction to a nucleus is their product with
        its covariances with those, so a value needs no linear system to be solved.
    """

    dz10: DufloZuker
    weights: FloatArray

    _PARTS = ("misfit",)

    @cached_property
    def _chart(self) -> tuple[IntArray, FloatArray, gp.Inputs]:
        """The prior mean and the inputs of all nuclei in reach, after a grid of their rows."""
        z, n = np.hstack([self.domain.to_numpy().T, self._nuclei])
        reached = np.zeros((z.max() + MARGIN + 1, n.max() + MARGIN + 1), bool)
        for dz, dn in np.ndindex(2 * MARGIN + 1, 2 * MARGIN + 1):
            reached[np.maximum(z + dz - MARGIN, 1), np.maximum(n + dn - MARGIN, 1)] = True
        z, n = np.nonzero(reached)

        design, terms = self.design, self.dz10.terms(z, n) * self.dz10.coefficients
        dz10, gap = terms.sum(axis=1), np.zeros(len(z))
        if self.formula is not None:
            gap = self.formula.fitted.formula_.predict(features(z, n)) - dz10
            gap = design.cap * np.tanh(np.nan_to_num(gap) / design.cap)
            gap /= 1 + (design.fade / (z + n)) ** 2
        offset = np.ones(len(z))  # MeV
        basis = np.column_stack(
            [offset, design.coefficient_width * terms, design.share_width * gap]
        )
        means = dz10 + design.share * gap
        seen = variables(z, n) | energies(z, n, self.dz10, means) | {"gap": gap}
        return reached.cumsum().reshape(reached.shape) - 1, means, design.inputs(seen, basis)

    def _prior_mean(self, z: IntArray, n: IntArray) -> FloatArray:
        rows, means, _ = self._chart
        return means[rows[z, n]]

    def _inputs(self, z: IntArray, n: IntArray) -> gp.Inputs:
        rows, _, inputs = self._chart
        return inputs.take(rows[z, n])

    def _prior(self, z: IntArray, n: IntArray) -> gp.Prior:
        return gp.Prior(self.hyperparameters, self._inputs(z, n))

    @cached_property
    def _training(self) -> gp.Prior:
        return self._prior(*self._nuclei)

    @cached_property
    def _lower(self) -> FloatArray:
        return gp.factorise(self._training, self._noise)

    def _mean(self, z: IntArray, n: IntArray) -> FloatArray:
        return self._prior_mean(z, n) + self._prior(z, n).covariance(self._training) @ self.weights

    def _conditioned(self, z: IntArray, n: IntArray) -> tuple[FloatArray, gp.Prior, FloatArray]:
        """The posterior means, the prior, and what the data explain of it."""
        prior = self._prior(z, n)
        between = prior.covariance(self._training)
        means = self._prior_mean(z, n) + between @ self.weights
        return means, prior, gp.explained(self._lower, between)

    def _marginal(self, z: IntArray, n: IntArray) -> list[FloatArray]:
        means, prior, explained = self._conditioned(z, n)
        return [means, np.maximum(prior.variance - (explained**2).sum(axis=0), 0)]

    def _joint(self, z: IntArray, n: IntArray) -> tuple[FloatArray, FloatArray]:
        means, prior, explained = self._conditioned(z, n)
        return means, prior.covariance() - explained.T @ explained

    def _own_entries(self) -> dict[str, list[float]]:
        return {"dz10": list(self.dz10.coefficients), "weights": self.weights.tolist()}

    def solved(self) -> Self:
        """The same with the weights that its table and hyperparameters call for."""
        model = replace(self, weights=gp.solve(self._lower, self._residuals))
        vars(model).update(_chart=self._chart, _lower=self._lower)  # Neither depends on them.
        return model

    def fitted(self, design: str) -> Self:
        """The same with hyperparameters, from the priors of that `design`, and with weights.

        They are those of the control: a formula fits its own training nuclei too well, and
        would make the amplitudes too small.
        """
        control = replace(self, formula=None)
        start = initial_hyperparameters(design, control.scatter)
        inputs = control._inputs(*control._nuclei)
        found = gp.fit_hyperparameters(start, inputs, control._residuals, control._noise)
        return replace(self, hyperparameters=found).solved()

    def control(self) -> Self:
        """See `NuclearModel.control`."""
        return on_one_thread(replace(self, formula=None).solved)

    def updated(self, table: pd.DataFrame) -> Self:
        """See `NuclearModel.updated`."""
        new = _as_binding_energies(table)
        is_light = (np.minimum(new.z, new.n) < LIGHT) & (len(self.light) > 0)
        self._inside(new.z[~is_light], new.n[~is_light], "Drop the row, or call fit_model.")
        training = _merged(self.table, new[~is_light])
        light = _merged(self.light, new[is_light])
        checked_table(pd.concat([training, light]), "mass")
        if len(training) > MOST_NUCLEI:
            raise ValueError(f"That makes {len(training):,} nuclei; the most is {MOST_NUCLEI:,}.")
        return on_one_thread(replace(self, table=training, light=light).solved)
