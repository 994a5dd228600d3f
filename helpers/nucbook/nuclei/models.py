"""Models of masses and radii whose errors grow away from the data and are shared by neighbours."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray, IntArray
from nucbook.nuclei import gaussian_process, storage
from nucbook.nuclei.distribution import MARGIN, ChartDistribution, in_chunks
from nucbook.nuclei.masses import DECAYS, to_mass_excess
from nucbook.nuclei.nuclides import as_nuclei

_WAY_OUT = "fit_model fits other elements."


def _checked_steps(steps: ArrayLike) -> IntArray:
    pairs = np.asarray(steps)
    if not (
        pairs.dtype.kind in "iuf"
        and pairs.shape[1:] == (2,)
        and (np.abs(pairs) <= 1000).all()
        and (pairs % 1 == 0).all()
    ):
        raise ValueError(f"Each step is two whole numbers, dz and dn, but got {pairs.tolist()}.")
    return pairs.astype(int)


def first_minus_others(means: FloatArray, covariances: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The means and covariances of the first of some values minus each of the others."""
    with_first = covariances[..., :1, :] - covariances[..., 1:, :]
    return means[..., :1] - means[..., 1:], with_first[..., :1] - with_first[..., 1:]


class NuclearModel(ChartDistribution):
    """A fitted model of binding energies in MeV, or of charge radii in fm.

    `fit_model` and `load_model` make one. Its methods refuse nuclei outside the `domain`. Errors
    are those of the true value; to compare with a measurement, add its error in quadrature.

    Attributes
    ----------
    kind : {"mass", "radius", "ensemble"}
        A formula for masses or for radii, or an ensemble for masses.
    z_range : tuple of int
        The lightest and the heaviest element that it was made for.
    formula : NuclearFormula or None
        The MISR formula. An ensemble may have none.
    table : DataFrame
        The training data: ``z``, ``n``, ``value`` and ``sigma``.
    light : DataFrame
        Measurements of light nuclei, in the same columns, which it gives back as they are. Only
        the shipped models have any; they predict no element below their `z_range`.
    design : Design
        The kernels of the model discrepancy, and the constants that are not fitted.
    hyperparameters : ndarray of shape (kernels, 4)
        For each of ``design.kernels``: the logarithms of its amplitude at A = 80 and of its two
        correlation lengths, and the power of A with which the amplitude changes.

    Examples
    --------
    >>> from nucbook import nuclei
    >>> model = nuclei.load_model("ensemble")
    >>> print(f"{model.predict(20, 20):.1f} MeV")
    342.1 MeV
    >>> energy, error = model.separation(20, 21, dn=1)
    >>> print(f"{energy:.2f} MeV")
    8.36 MeV
    """

    def __repr__(self) -> str:
        first, last = self.z_range
        return f"<{self.kind} model for {first} ≤ Z ≤ {last}, fitted to {len(self.table)} nuclei>"

    @property
    def settings(self) -> FloatArray:
        """The `hyperparameters`, by the name that they have in a saved file."""
        return self.hyperparameters

    def predict(self, z: ArrayLike, n: ArrayLike, return_std: bool = False) -> Any:
        """Binding energies in MeV, or charge radii in fm.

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
            Their standard errors, only with `return_std`.
        """
        z, n = self._inside(z, n, _WAY_OUT)
        if not return_std:
            return in_chunks(self._values, z.ravel(), n.ravel()).reshape(z.shape)[()]
        values, *_, total = in_chunks(self._budget, z.ravel(), n.ravel()).T
        return values.reshape(z.shape)[()], total.reshape(z.shape)[()]

    def errors(self, z: ArrayLike, n: ArrayLike) -> pd.DataFrame:
        """The parts of the standard error, in MeV or fm.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers, of shapes that broadcast.

        Returns
        -------
        DataFrame
            A row for each nucleus. ``misfit`` is the model discrepancy among the data, and
            ``drift`` its growth beyond them. A formula also has ``jackknife``, ``experimental``
            and ``truncation`` errors. ``total`` adds them in quadrature. A `light` nucleus has only
            a ``total``, the error of its measurement.
        """
        found = in_chunks(self._budget, *map(np.ravel, self._inside(z, n, _WAY_OUT)))
        return pd.DataFrame(found[:, 1:], columns=[*self._PARTS, "drift", "total"])

    def covariance(self, z: ArrayLike, n: ArrayLike) -> FloatArray:
        """The covariance matrix of the errors.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers of up to 5,000 nuclei, of shapes that broadcast.

        Returns
        -------
        ndarray of shape (nuclei, nuclei)
            In MeV² or fm².
        """
        return self._groups(*map(np.ravel, self._inside(z, n, _WAY_OUT)))[1]

    def sample(
        self, z: ArrayLike, n: ArrayLike, size: int = 1, random_state: int | None = 0
    ) -> FloatArray:
        """Joint draws of the values: each draw is one possible chart.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers of up to 5,000 nuclei, of shapes that broadcast.
        size : int
            The number of draws.
        random_state : int or None
            Their seed.

        Returns
        -------
        ndarray of shape (size, ...)
            In MeV or fm. The other axes are those of `z` and `n`.
        """
        if not isinstance(size, int | np.integer) or size < 1:
            raise ValueError(f"size is {size!r}; it counts the draws, so it must be 1 or more.")
        z, n = self._inside(z, n, _WAY_OUT)
        values, covariance = self._groups(z.ravel(), n.ravel())
        # A nucleus that is asked for twice, or known exactly, makes the matrix singular. This
        # much more variance outweighs the rounding, and is an error of 0.1 keV or 0.0001 fm.
        covariance[np.diag_indices(z.size)] += 1e-8
        draws = np.random.default_rng(random_state).standard_normal((size, z.size))
        return gaussian_process.correlated(values, covariance, draws).reshape(size, *z.shape)

    def neighbourhood(
        self, z: ArrayLike, n: ArrayLike, steps: ArrayLike
    ) -> tuple[FloatArray, FloatArray]:
        """The values at ``(z - dz, n - dn)`` for several `steps`, and their covariances.

        A neighbour may lie up to two protons and two neutrons outside the `domain`.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers, of shapes that broadcast.
        steps : array_like of shape (k, 2)
            Pairs ``(dz, dn)`` of whole numbers of either sign. ``(0, 0)`` is the nucleus itself.

        Returns
        -------
        means : ndarray of shape (..., k)
            In MeV or fm. The first axes are those of `z` and `n`.
        covariances : ndarray of shape (..., k, k)
            In MeV² or fm².
        """
        z, n = self._inside(z, n, _WAY_OUT)
        dz, dn = _checked_steps(steps).T
        protons, neutrons = z[..., None] - dz, n[..., None] - dn
        lightest = max(min(self.z_range[0] - MARGIN, self._nuclei[0].min()), 1)
        near = self._predicted(z)[..., None] & (np.maximum(abs(dz), abs(dn)) <= MARGIN)
        reached = near & (protons >= lightest) & (neutrons >= 1)
        if (short := ~(reached | self._covers(protons, neutrons))).any():
            parent = short.any(axis=-1)
            raise ValueError(
                f"Z = {z[parent][0]}, N = {n[parent][0]} has a daughter outside the domain: "
                f"Z = {protons[short][0]}, N = {neutrons[short][0]} is neither measured nor "
                "predicted. Remove fewer nucleons."
            )
        return self._groups(protons, neutrons)

    def differences(
        self, z: ArrayLike, n: ArrayLike, steps: ArrayLike
    ) -> tuple[FloatArray, FloatArray]:
        """The value at each nucleus minus those at ``(z - dz, n - dn)``, for several `steps`.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers, of shapes that broadcast.
        steps : array_like of shape (k, 2)
            Pairs ``(dz, dn)`` of whole numbers of either sign, as for `neighbourhood`.

        Returns
        -------
        means : ndarray of shape (..., k)
            In MeV or fm. The first axes are those of `z` and `n`.
        covariances : ndarray of shape (..., k, k)
            In MeV² or fm².
        """
        return first_minus_others(*self.neighbourhood(z, n, [(0, 0), *_checked_steps(steps)]))

    def separation(
        self, z: ArrayLike, n: ArrayLike, *, dz: int = 0, dn: int = 0
    ) -> tuple[FloatArray, FloatArray]:
        """The energy that removes some nucleons. For radii it is the change of size.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers, of shapes that broadcast.
        dz, dn : int
            The protons and the neutrons removed. A negative number adds some.

        Returns
        -------
        values : ndarray
            In MeV or fm, in the shape of `z` and `n`.
        std : ndarray
            Their standard errors, which allow for the correlation of the two nuclei.
        """
        means, covariances = self.differences(z, n, [(dz, dn)])
        return means[..., 0][()], np.sqrt(covariances[..., 0, 0].clip(0))[()]

    def combination(
        self, z: ArrayLike, n: ArrayLike, weights: ArrayLike
    ) -> tuple[FloatArray, FloatArray]:
        """Any weighted sum of binding energies, or of radii, with its correlated error.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers.
        weights : array_like
            A factor for each nucleus. The three broadcast, and the sum is over the last axis.

        Returns
        -------
        values : ndarray
            In MeV or fm, in the shape of the other axes.
        std : ndarray
            Their standard errors.

        Examples
        --------
        The neutron shell gap of lead-208 is the fall of S_2n across it.

        >>> from nucbook import nuclei
        >>> gap, error = nuclei.load_model("ensemble").combination(82, [124, 126, 128], [-1, 2, -1])
        >>> print(f"{gap:.2f} MeV")
        4.98 MeV
        """
        z, n = self._inside(z, n, _WAY_OUT)
        try:
            z, n, factors = np.broadcast_arrays(z, n, np.atleast_1d(np.asarray(weights, float)))
        except (TypeError, ValueError):
            raise ValueError(
                f"weights must be numbers, one for each nucleus; z and n have shape {z.shape}."
            ) from None
        if not np.isfinite(factors).all():
            raise ValueError("A weight is not finite; give 0 to leave a nucleus out.")
        means, covariances = self._groups(z, n)
        variances = np.einsum("...i,...ij,...j", factors, covariances, factors)
        return (factors * means).sum(axis=-1), np.sqrt(np.maximum(variances, 0))

    def _check_masses(self, wanted: str) -> None:
        if self.kind == "radius":
            raise ValueError(f"A radius model has no {wanted}; use a model of masses.")

    def mass_excess(self, z: ArrayLike, n: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """The mass of the neutral atom, less A atomic mass units.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers, of shapes that broadcast.

        Returns
        -------
        values : ndarray
            In MeV, in the shape of `z` and `n`.
        std : ndarray
            Their standard errors.

        Examples
        --------
        >>> from nucbook import nuclei
        >>> excess, error = nuclei.load_model("ensemble").mass_excess(82, 126)
        >>> print(f"{excess:.2f} MeV")
        -21.75 MeV
        """
        self._check_masses("mass excesses")
        z, n = as_nuclei(z, n)
        binding, std = self.predict(z, n, return_std=True)
        return to_mass_excess(z, n, binding), std

    def q_value(self, kind: str, z: ArrayLike, n: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """The energy that a decay of the neutral atom releases, between ground states.

        Parameters
        ----------
        kind : {"alpha", "beta-", "beta+", "ec", "2beta-"}
            The decay: α, β⁻, β⁺, electron capture or double β⁻.
        z, n : array_like of int
            Proton and neutron numbers of the parent, of shapes that broadcast.

        Returns
        -------
        values : ndarray
            In MeV, in the shape of `z` and `n`; negative if the decay cannot happen.
        std : ndarray
            Their standard errors, which allow for the correlation of the two predictions. The
            errors of two measurements count as independent, so the Q value between two measured
            nuclei may be known better than this says.

        Examples
        --------
        >>> from nucbook import nuclei
        >>> energy, error = nuclei.load_model("ensemble").q_value("alpha", 92, 146)
        >>> print(f"{energy:.2f} MeV")
        4.27 MeV
        """
        self._check_masses("Q values")
        if not isinstance(kind, str) or kind not in DECAYS:
            raise ValueError(f"Unknown decay {kind!r}; choose from {', '.join(DECAYS)}.")
        dz, dn, offset = DECAYS[kind]
        lost, std = self.separation(z, n, dz=dz, dn=dn)
        return offset - lost, std

    def updated(self, table: pd.DataFrame) -> Self:
        """An ensemble that has also seen some new measurements. This one is left as it is.

        The formula, DZ10 and the hyperparameters are kept; only the Gaussian process learns. The
        drift starts afresh at the new edge of the data, so far beyond it the errors shrink less
        than conditioning on `covariance` would suggest.

        Parameters
        ----------
        table : DataFrame
            ``z`` and ``n``, and either ``mass_excess_keV`` and ``sigma_keV``, or the total binding
            energy ``value`` and ``sigma`` in MeV. A row replaces any older one of its nucleus.

        Returns
        -------
        NuclearModel
            The new ensemble.

        Examples
        --------
        >>> from nucbook import nuclei
        >>> made_up = {"z": [50], "n": [90], "mass_excess_keV": [-34_000], "sigma_keV": [20]}
        >>> model = nuclei.load_model("ensemble").updated(pd.DataFrame(made_up))
        >>> print("{:.1f} ± {:.2f} MeV".format(*model.mass_excess(50, 90)))
        -34.0 ± 0.02 MeV
        """
        raise ValueError(
            f"The values of a {self.kind} formula do not follow single measurements. Update the "
            "ensemble, or call fit_model on the longer table."
        )

    def control(self) -> Self:
        """This ensemble without its formula, as `fit_ensemble` gives it for ``formula=None``.

        The two have the same hyperparameters, so this takes a fraction of the time of a fit.

        Returns
        -------
        NuclearModel
            The control, for the same elements.
        """
        raise ValueError(f"A {self.kind} formula has no control; only an ensemble has.")

    def _own_entries(self) -> dict[str, list[float]]:
        """What a file holds of this kind of model alone."""
        return {}

    def save(self, path: str | Path) -> Path:
        """Write the model as JSON, for `load_model`.

        Parameters
        ----------
        path : str or pathlib.Path
            The name that is wanted. If it is taken, that file is kept and a number is added.

        Returns
        -------
        pathlib.Path
            The name that was used.
        """
        return storage.FORMAT.save(path, storage.to_content(self, **self._own_entries()))
