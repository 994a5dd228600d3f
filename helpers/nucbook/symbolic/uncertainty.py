"""The final fit of a formula's constants, and how far they can be trusted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.complexity import count_constants
from nucbook.symbolic.expression.trees import ONE, Node, constants
from nucbook.symbolic.formula import ALL_DIGITS, Formula
from nucbook.symbolic.result import Estimate
from nucbook.symbolic.search.problem import Problem, excess_scatter
from nucbook.symbolic.search.task import Task

_DRAWS = 1000  # Resampled tables behind the experimental error, which they fix to 2%.
_NUDGE = 1e-4  # The step of a finite difference, in standard deviations of the constants.
_FLAT = 0.05  # The least curvature that we trust, beside 1 for a linear formula.
_BLOCK = 10_000  # The refits that are solved at a time.
_INTERCEPT_CHI2 = 6  # An intercept must lower chi-squared by this much, about 2.5 σ.
_PRINTED = 0.1  # Rounding for print may move the formula by this many standard deviations.


def optimum(
    problem: Problem, terms: Sequence[Node], names: tuple[str, ...], intercept: bool
) -> Formula:
    """The formula with these terms and all its constants at the least-squares optimum."""
    held = (ONE,) if intercept else ()
    if any(map(constants, terms)):
        fitted = Task(problem, held).polish(terms, steps=100, tolerance=1e-11)[0]
        if problem.admits(fitted):
            terms = fitted
    found = problem.solve((*held, *terms))[0].tolist()
    return Formula(tuple(terms), tuple(found[len(held) :]), found[0] if held else None, names)


def _residual(problem: Problem, formula: Formula) -> FloatArray:
    return problem.target - formula.predict(problem.columns.T)


def settle(
    problem: Problem, terms: Sequence[Node], names: tuple[str, ...], intercept: bool | None = None
) -> tuple[Formula, Problem]:
    """Bring weights and constants into agreement.

    Unless `intercept` says otherwise, there is one if it is allowed and stands out of the noise.
    """
    count, undecided = count_constants(terms), intercept is None
    if intercept is None:
        intercept = not terms or problem.knowledge.allows(ONE)
    for _ in range(2):
        problem = problem.reweighted(problem.solve((ONE, *terms) if intercept else terms)[1], count)
    formula = optimum(problem, terms, names, intercept)
    if terms and intercept and undecided:
        rise = 1 + _INTERCEPT_CHI2 / max(problem.n - count, 1)
        enough = max(rise * problem.loss(_residual(problem, formula)), problem.exact_loss)
        if Task(problem, formula.terms).loss <= enough:
            bare = optimum(problem, formula.terms, names, intercept=False)
            if problem.loss(_residual(problem, bare)) <= enough:
                formula = bare
    return formula, problem


def linearised(
    problem: Problem, formula: Formula, free: np.ndarray | slice = slice(None)
) -> tuple[FloatArray, FloatArray]:
    """U and T such that a change d of the weighted rows moves the constants by ``T @ U.T @ d``.

    Only the `free` constants move; by default all.
    """
    gradient = formula.gradient(problem.columns.T)[:, free]
    gradient = np.nan_to_num(gradient, posinf=0, neginf=0)  # It overflows where a term is flat.
    sizes = np.abs(gradient).max(axis=0) + 1e-300
    design = problem.weighted_rows @ (gradient / sizes)
    lengths = np.linalg.norm(design, axis=0) + 1e-300
    left, strengths, right = np.linalg.svd(design / lengths, full_matrices=False)
    keep = strengths > 1e-10
    return left[:, keep], right[keep].T / strengths[keep] / lengths[:, None] / sizes[:, None]


def _curvature(problem: Problem, formula: Formula, back: FloatArray) -> FloatArray:
    """Half the Hessian of the loss along the columns of `back`.

    It is the unit matrix for a linear formula. The rest comes from differences of the gradient.
    """
    if not any(map(constants, formula.terms)):
        return np.eye(back.shape[1])
    pull, start = problem.metric @ _residual(problem, formula), formula.constants

    def slope(step: FloatArray) -> FloatArray:
        return pull @ formula.with_constants(start + step).gradient(problem.columns.T) @ back

    with np.errstate(all="ignore"):
        bend = np.array([slope(_NUDGE * axis) - slope(-_NUDGE * axis) for axis in back.T])
    bend = (bend + bend.T) / (4 * _NUDGE)
    return np.eye(len(bend)) - (bend if np.isfinite(bend).all() else 0)


def _steps_without(rows: FloatArray, residuals: FloatArray, curvature: FloatArray) -> FloatArray:
    """For each matrix U of `rows` and its `residuals` e, s with ``(curvature - UᵀU) s = Uᵀe``.

    This is Woodbury's formula. Where the loss is left flatter than we trust, Newton's step is
    wild, and the unit matrix stands in for the curvature: that is Gauss-Newton's step.
    """
    if rows.shape[1] > len(curvature):  # A triangle of fewer rows has the same products.
        both = np.asarray(np.linalg.qr(np.dstack([rows, residuals]), mode="r"))
        rows, residuals = both[..., :-1], both[..., -1]
    strengths, axes = np.linalg.eigh(curvature)
    along = rows @ axes
    firm = np.zeros(len(rows), bool)
    if strengths.min(initial=1) > _FLAT:
        firm = np.linalg.eigvalsh(along / (strengths - _FLAT) @ along.mT)[:, -1] < 1
    pulled = along / np.where(firm[:, None, None], strengths, 1 + 1e-9)
    kept = np.eye(rows.shape[1]) - pulled @ along.mT
    return (pulled.mT @ np.linalg.solve(kept, residuals[..., None]))[..., 0] @ axes.T


def leave_one_out(problem: Problem, formula: Formula, points: Iterable[int]) -> FloatArray:
    """The constants fitted without each training point in turn, of shape (points, constants).

    A point takes every auxiliary value made from it along. Each refit is one Newton step from
    the full fit, which is exact for a formula linear in its constants.
    """
    axes, back = linearised(problem, formula)
    residuals = problem.weighted_rows @ _residual(problem, formula)
    curvature, by_point = _curvature(problem, formula, back), problem.rows.tocsc()[:, list(points)]
    counts = np.diff(by_point.indptr)
    steps = np.empty((len(counts), axes.shape[1]))
    for count in np.unique(counts):  # Points that are in equally many rows are solved together.
        alike = np.flatnonzero(counts == count)
        for block in np.array_split(alike, 1 + len(alike) // _BLOCK):
            rows = by_point.indices[by_point.indptr[block, None] + np.arange(count)]
            steps[block] = _steps_without(axes[rows], residuals[rows], curvature)
    return formula.constants - steps @ back.T


@dataclass(frozen=True, eq=False)
class Refit:
    """A formula with slightly other `constants`, to first order in their change.

    Large terms may cancel. A step in the constants keeps them cancelling to first order only, so
    putting the new constants into the formula itself would overstate the change by far.
    """

    formula: Formula
    constants: FloatArray

    def predict(self, X: ArrayLike) -> FloatArray:
        """The value for each row."""
        change = self.constants - self.formula.constants
        return self.formula.predict(X) + self.formula.gradient(X) @ change


def _factor(samples: FloatArray) -> FloatArray:
    """F such that ``F @ F.T`` is the sum of the outer products of the centred samples."""
    return np.transpose(np.linalg.qr(samples - samples.mean(axis=0), mode="r"))


def jackknife_factor(problem: Problem, formula: Formula) -> FloatArray:
    """F such that ``F @ F.T`` is the jackknife's covariance of the constants."""
    return _factor(leave_one_out(problem, formula, range(problem.n))) * np.sqrt(1 - 1 / problem.n)


def expected_residuals(
    y: FloatArray, errors: FloatArray, scatter: float, spread: FloatArray
) -> FloatArray:
    """Each row's error and its scatter in quadrature. An exact fit counts as good to 8 digits."""
    rounding = 1e-8 * (np.abs(y).max() or 1) * (spread / spread.max())
    return np.hypot(np.where(errors > 0, errors, rounding), scatter * spread)


def _scatter(problem: Problem, formula: Formula) -> float:
    """The rms residual to expect on new data beyond their stated errors, at a spread of 1."""
    n, spread = problem.n, problem.spread[: problem.n]
    # Choosing a form uses up the data about as much again as fitting its constants does.
    freedom = max(n - 2 * len(formula.constants) + 1, min(n / 4, n - 1), 1 / 4)
    residuals, errors = _residual(problem, formula)[:n] / spread, problem.errors[:n] / spread
    return float(np.sqrt(excess_scatter(residuals, errors**2, freedom)))


def with_digits(problem: Problem, formula: Formula) -> Formula:
    """The formula with the digits that each constant needs, on the data and on the domain."""
    n, scatter = problem.n, _scatter(problem, formula)
    sigma = expected_residuals(problem.target[:n], problem.errors[:n], scatter, problem.spread[:n])
    sigma = np.append(sigma, np.full(problem.checked.shape[1] - n, sigma.max()))
    with np.errstate(all="ignore"):
        effects = np.abs(formula.gradient(problem.checked.T) * formula.constants) / sigma[:, None]
        # Rounding to d digits changes a number by at most 5/10^d of it; such changes add in
        # quadrature.
        digits = np.log10(5 * effects.max(axis=0) * np.sqrt(effects.shape[1]) / _PRINTED)
    counts = np.fmin(np.ceil(digits), ALL_DIGITS).clip(1)
    return replace(formula, min_digits=tuple(map(int, counts)))


def estimate(
    problem: Problem, formula: Formula, rng: np.random.Generator, noise_power: float
) -> Estimate:
    """Run the jackknife, and refit to tables redrawn within their experimental errors."""
    n = problem.n
    axes, back = linearised(problem, formula)
    response = (problem.weighted_rows.T @ axes)[:n] * problem.errors[:n, None]
    # Only a few combinations of the n errors reach the constants, so we draw just those.
    combinations = np.linalg.qr(response, mode="r")
    draws = rng.standard_normal((_DRAWS, len(combinations))) @ combinations @ back.T
    experimental = _factor(draws) / np.sqrt(_DRAWS - 1)
    jackknife, scatter = jackknife_factor(problem, formula), _scatter(problem, formula)
    return Estimate(with_digits(problem, formula), jackknife, experimental, scatter, noise_power)
