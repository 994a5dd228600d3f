"""Measured phases with their errors, and how far a model's phases lie from them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from nucbook.arrays import FloatArray
from nucbook.scattering.fitting.constraints import Constraint

PhaseTable: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike]

#: The most phases, and the most waves or constraints, that one fit takes.
MAX_POINTS, MAX_WAVES = 2_000, 30

_ERROR_NAME = re.compile(r"sigma|err|errors?|uncertainty", re.IGNORECASE)


def fold(degrees: ArrayLike) -> FloatArray:
    """Move angles by multiples of 180° into ±90°. No experiment can tell the difference."""
    return (np.asarray(degrees, dtype=float) + 90) % 180 - 90


def unfold(degrees: ArrayLike) -> FloatArray:
    """Phases in order of energy, without jumps of 180°, and with the last one within ±90°."""
    return np.unwrap(fold(degrees)[::-1], period=180)[::-1]


def nearest_branch(delta: FloatArray, phases: FloatArray) -> FloatArray:
    """The measured `delta`, each moved by a multiple of 180° to within 90° of a model's phase."""
    return phases - fold(phases - delta)


@dataclass(frozen=True, eq=False)
class Measurements:
    """Checked phase shifts, wave after wave and in order of energy, and what else is known.

    Attributes
    ----------
    e_lab : numpy.ndarray
        Laboratory energies in MeV.
    delta : numpy.ndarray
        The phases in degrees.
    sigma : numpy.ndarray
        Their errors in degrees; 1° throughout if none were given.
    has_errors : bool
        Whether errors were given.
    whitener : numpy.ndarray or None
        The inverse of the Cholesky factor of the covariance, if one was given.
    waves : tuple of str
        The name of each wave, or its ℓ as text.
    starts : tuple of int
        The first row of each wave.
    constraints : tuple
        Each `BoundState`, `ScatteringLength` and `Resonance`, with the name of its wave.
    """

    e_lab: FloatArray
    delta: FloatArray
    sigma: FloatArray
    has_errors: bool
    whitener: FloatArray | None = None
    waves: tuple[str, ...] = ("0",)
    starts: tuple[int, ...] = (0,)
    constraints: tuple[Constraint, ...] = ()

    @property
    def rows(self) -> dict[str, slice]:
        """The rows of each wave."""
        ends = (*self.starts[1:], self.e_lab.size)
        return dict(zip(self.waves, map(slice, self.starts, ends), strict=True))

    @property
    def unfolded(self) -> FloatArray:
        """The phases without jumps of 180°, each wave ending within ±90° at its highest energy."""
        return np.concatenate([unfold(self.delta[rows]) for rows in self.rows.values()])

    def take(self, index: np.ndarray) -> "Measurements":
        """The phases in the rising rows `index`, as if independent, and no constraint."""
        wave = np.searchsorted(self.starts, index, side="right") - 1
        present, starts = np.unique(wave, return_index=True)
        columns = (self.e_lab[index], self.delta[index], self.sigma[index])
        names = tuple(self.waves[i] for i in present)
        return Measurements(*columns, self.has_errors, None, names, tuple(starts.tolist()))

    def in_wave(self, wave: str) -> "Measurements":
        """The phases of one of the `waves`, as `take` gives them."""
        return self.take(np.arange(self.e_lab.size)[self.rows[wave]])

    def whiten(self, difference: FloatArray) -> FloatArray:
        """Turn differences in degrees (last axis) into independent ones, in units of the errors."""
        return difference / self.sigma if self.whitener is None else difference @ self.whitener.T

    def residuals(self, phases: FloatArray) -> FloatArray:
        """The whitened differences between model `phases` and the data, modulo 180°."""
        return self.whiten(fold(phases - self.delta))


def _errors(data: PhaseTable, size: int) -> FloatArray:
    """The column of errors; NaN if there is none. One that might hold them is never ignored."""
    sigma = _column(data, "sigma", size) if "sigma" in data else np.full(size, np.nan)
    others = [name for name in data if name not in ("e_lab", "delta", "sigma")]
    named = [name for name in others if _ERROR_NAME.fullmatch(str(name))]
    numeric = [name for name in others if np.asarray(data[name]).dtype.kind in "fiu"]
    if not (named or numeric) or not np.isnan(sigma).all():
        return sigma
    if len(named) != 1:
        raise ValueError(
            f"The data have no errors under 'sigma', but have the columns {others}. If one holds "
            "the errors in degrees, call it sigma; otherwise give e_lab and delta alone."
        )
    return _column(data, named[0], size)


def _column(data: PhaseTable, name: str, size: int | None = None) -> FloatArray:
    if name not in data:
        raise ValueError(
            f"The data have no column {name!r}. They need e_lab in MeV and delta in degrees, and "
            "may have sigma; read_phase_shifts makes such a table from a file."
        )
    try:
        column = np.array(data[name], dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The column {name} must hold numbers ({error}).") from error
    if name != "delta" and column.ndim == 0 and size is not None:
        column = np.full(size, column)
    if column.ndim != 1 or size not in (None, column.size):
        raise ValueError(f"{name} has the shape {column.shape}; give one number for each energy.")
    return column


def _require(valid: np.ndarray, column: FloatArray, name: str, rule: str) -> None:
    if not valid.all():
        row = int(np.argmin(valid))
        raise ValueError(f"Row {row + 1} of the data: {name} is {column[row]:g}; {rule}.")


def _checked(data: PhaseTable, with_errors: bool) -> FloatArray:
    """The rows ``e_lab``, ``delta`` and ``sigma`` of one table; the last may be NaN."""
    if not isinstance(data, pd.DataFrame | Mapping):
        raise TypeError(
            f"data is a {type(data).__name__}; give a table with the columns e_lab and delta, "
            "such as read_phase_shifts returns."
        )
    e_lab = _column(data, "e_lab")
    n = e_lab.size
    if not 0 < n <= MAX_POINTS:
        raise ValueError(f"The data have {n:,} rows; a fit takes from 1 to {MAX_POINTS:,}.")
    delta = _column(data, "delta", n)
    _require((e_lab > 0) & (e_lab < np.inf), e_lab, "e_lab", "energies must be positive and finite")
    _require(np.isfinite(delta), delta, "delta", "drop the rows that have no phase")
    sigma = _errors(data, n) if with_errors else np.full(n, np.nan)
    if not np.isnan(sigma).all():
        rule = "give a positive error in every row, or in none"
        _require((sigma > 0) & (sigma < np.inf), sigma, "sigma", rule)
    return np.array([e_lab, delta, sigma])


def _with_covariance(data: Measurements, covariance: ArrayLike, order: np.ndarray) -> Measurements:
    matrix, n = np.asarray(covariance, dtype=float), order.size
    if matrix.shape != (n, n) or not np.isfinite(matrix).all():
        raise ValueError(f"covariance must be a finite {n} × {n} matrix, in deg².")
    if np.abs(matrix - matrix.T).max() > 1e-8 * np.abs(matrix).max():
        raise ValueError("covariance must be symmetric.")
    try:
        factor = np.linalg.cholesky(matrix[np.ix_(order, order)])
    except np.linalg.LinAlgError:
        raise ValueError(
            "covariance is not positive definite: some combination of the phases has no "
            "error. Give it with more digits, or add a little to its diagonal."
        ) from None
    whitener = solve_triangular(factor, np.eye(n), lower=True)
    return replace(data, sigma=np.sqrt(np.diag(matrix))[order], has_errors=True, whitener=whitener)


def measurements(
    tables: Mapping[str, PhaseTable], covariance: ArrayLike | None = None
) -> Measurements:
    """Check the table of each wave. `covariance` spans all their rows, and replaces ``sigma``."""
    columns = []
    for wave, table in tables.items():
        try:
            columns.append(_checked(table, covariance is None))
        except ValueError as error:
            if len(tables) == 1:
                raise
            raise ValueError(f"In the wave {wave}: {error}") from None
    sizes, joined = [each.shape[1] for each in columns], np.hstack(columns)
    if sum(sizes) > MAX_POINTS:
        raise ValueError(f"The waves have {sum(sizes):,} rows; a fit takes up to {MAX_POINTS:,}.")
    order = np.lexsort([joined[0], np.repeat(range(len(sizes)), sizes)])
    e_lab, delta, sigma = joined[:, order]
    has_errors = not np.isnan(sigma).all()
    if has_errors and np.isnan(sigma).any():
        raise ValueError("Some waves have errors and some have none; give them for all or none.")
    sigma, starts = np.nan_to_num(sigma, nan=1.0), tuple(accumulate([0, *sizes[:-1]]))
    data = Measurements(e_lab, delta, sigma, has_errors, None, tuple(tables), starts)
    return data if covariance is None else _with_covariance(data, covariance, order)
