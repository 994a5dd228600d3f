"""Gaussian-process regression on the chart of nuclides.

The covariance is a sum of Matérn kernels. Each sees two coordinates of a nucleus, and is
multiplied by a weight on it.

An array of `hyperparameters` has a row for each kernel: the logarithms of its amplitude at A = 80
and of its two correlation lengths, then the power of A with which the amplitude changes.

References
----------
Rasmussen and Williams, Gaussian Processes for Machine Learning (MIT Press, 2006), ch. 2, 4 and 5.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nucbook.arrays import FloatArray, IntArray

# scipy is imported where it is used, since a first value needs none of it.

#: The orders ν of the Matérn kernels that are implemented.
SMOOTHNESSES = (1.5, 2.5)
_PIVOT = 80  # The mass number at which an amplitude is quoted.
_BLOCK = 260  # Most nuclei in one block of the likelihood, which keeps its cost linear.
_PRIOR_WIDTHS = np.array([2.0, 1.0, 1.0, 0.7])  # Of the four hyperparameters of a kernel.
_REACH = 3  # A fit stays within this many prior widths of its start.
_STEP = 0.1  # In prior widths. The optimiser counts in this unit, which sets its first step.
_FACTOR_STEP = 0.3  # The prior width of the log ratio of two neighbouring factors in `calibrate`.
_AT_ONCE = 50_000  # Elements of a covariance matrix that are built together, in the CPU's cache.
_RUN = 32  # Nuclei that are judged together as near to some others, or too far to matter.
_ROUNDING = np.finfo(float).eps


@dataclass(frozen=True)
class Inputs:
    """All that the covariance needs to know about some nuclei.

    Attributes
    ----------
    a : ndarray of int
        Mass numbers.
    coordinates : ndarray of shape (kernels, nuclei, 2)
        Where each kernel sees each nucleus.
    weights : ndarray of shape (kernels, nuclei)
        The factor that each kernel has there.
    basis : ndarray of shape (nuclei, any)
        Basis functions, whose coefficients are independent, with mean 0 and variance 1.
    smoothness : float
        The order ν of the kernels, one of `SMOOTHNESSES`.
    """

    a: IntArray
    coordinates: FloatArray
    weights: FloatArray
    basis: FloatArray
    smoothness: float

    def take(self, rows: IntArray | slice) -> "Inputs":
        """The same at some of the nuclei."""
        coordinates, weights = self.coordinates[:, rows], self.weights[:, rows]
        return Inputs(self.a[rows], coordinates, weights, self.basis[rows], self.smoothness)


def _matern(squares: FloatArray, smoothness: float) -> FloatArray:
    """The correlation at these squared distances. This is the inner loop, so it works in place."""
    distance = np.sqrt(squares)
    if smoothness == 2.5:
        squares *= 1 / 3
        squares += distance
        polynomial = np.add(squares, 1, out=squares)
    else:
        polynomial = np.add(distance, 1, out=squares)
    polynomial *= np.exp(np.negative(distance, out=distance), out=distance)
    return polynomial


class Prior:
    """The process at some nuclei, before any data.

    Parameters
    ----------
    hyperparameters : ndarray of shape (kernels, 4)
    inputs : Inputs

    Attributes
    ----------
    variance : ndarray of shape (nuclei,)
    """

    def __init__(self, hyperparameters: FloatArray, inputs: Inputs) -> None:
        log_size, power = hyperparameters[:, :1], hyperparameters[:, 3:]
        self._amplitudes = np.exp(log_size + power * np.log(inputs.a / _PIVOT)) * inputs.weights
        # In units of ℓ/√(2ν), a Matérn kernel falls as exp(−distance).
        units = np.exp(hyperparameters[:, None, 1:3]) / math.sqrt(2 * inputs.smoothness)
        self._positions = inputs.coordinates / units
        self._basis, self._smoothness = inputs.basis, inputs.smoothness
        self.variance = (inputs.basis**2).sum(axis=1) + (self._amplitudes**2).sum(axis=0)

    @cached_property
    def _factors(self) -> tuple[FloatArray, FloatArray]:
        """Rows and columns whose product is |x − y|² = |x|² − 2 x·y + |y|², for every pair."""
        u, v = self._positions[..., 0], self._positions[..., 1]
        # A few roundings more, so that no product falls below zero.
        square, one = (u**2 + v**2) * (1 + 4 * _ROUNDING), np.ones_like(u)
        return np.stack([u, v, square, one], axis=2), np.stack([-2 * u, -2 * v, one, square], 1)

    @cached_property
    def _runs(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """For each kernel and run of nuclei: two corners of their box, and the top amplitude."""
        starts = np.arange(0, self.variance.size, _RUN)
        return (
            np.minimum.reduceat(self._positions, starts, axis=1),
            np.maximum.reduceat(self._positions, starts, axis=1),
            np.maximum.reduceat(np.abs(self._amplitudes), starts, axis=1),
        )

    def _reach(self, rows: slice, other: "Prior") -> list[tuple[int, int, int]]:
        """Each kernel that adds more than rounding to these `rows`, and between which columns."""
        own, (low, high, amplitudes) = self._positions[:, rows], other._runs
        gaps = np.maximum(low - own.max(1, keepdims=True), own.min(1, keepdims=True) - high)
        gaps = np.maximum(gaps, 0) ** 2
        most = amplitudes * _matern(gaps[..., 0] + gaps[..., 1], self._smoothness)
        most *= np.abs(self._amplitudes[:, rows]).max(axis=1, keepdims=True)
        felt = most > _ROUNDING * math.sqrt(self.variance[rows].min() * other.variance.min())
        first, end = felt.argmax(axis=1), felt.shape[1] - felt[:, ::-1].argmax(axis=1)
        table = np.column_stack([np.arange(len(felt)), _RUN * first, _RUN * end])
        return table[felt.any(axis=1)].tolist()

    def covariance(self, other: "Prior | None" = None) -> FloatArray:
        """The covariance matrix with the nuclei of `other`, or else among these."""
        right = other or self
        total = self._basis @ right._basis.T
        height = math.ceil(_AT_ONCE / max(len(right.variance), 1))
        row_factors, column_factors = self._factors[0], right._factors[1]
        for top in range(0, len(total), height):
            rows = slice(top, top + height)
            for kernel, first, end in self._reach(rows, right):
                columns = slice(first if other else max(first, top), end)
                squares = row_factors[kernel, rows] @ column_factors[kernel, :, columns]
                part = _matern(squares, self._smoothness)
                part *= right._amplitudes[kernel, columns]
                part *= self._amplitudes[kernel, rows, None]
                total[rows, columns] += part
            if not other:  # The matrix is symmetric, so only one triangle was built.
                total[rows, :top] = total[:top, rows].T
        return total


class Likelihood:
    """Minus the log marginal likelihood of some data, as a function of the hyperparameters.

    The covariance is symmetric, so it is worked out once for each pair of nuclei.

    Parameters
    ----------
    inputs : Inputs
    values, noise : ndarray of shape (nuclei,)
        The data, and their independent standard errors.
    """

    def __init__(self, inputs: Inputs, values: FloatArray, noise: FloatArray) -> None:
        self._values, self._smoothness = values, inputs.smoothness
        self._fixed = inputs.basis @ inputs.basis.T + np.diag(noise**2)
        i, j = np.triu_indices(len(values))
        self._i, self._j, self._places = i, j, i * len(values) + j
        log_a = np.log(inputs.a / _PIVOT)
        # What the log amplitude and the power multiply, in the logarithm of a pair's covariance.
        self._sizes = np.array([np.full(i.size, 2.0), log_a[i] + log_a[j]])
        self._weights = [weights[i] * weights[j] for weights in inputs.weights]
        self._steps: list[FloatArray] = []  # The squares of a pair's two differences.
        known: dict[bytes, FloatArray] = {}  # Most kernels share their coordinates.
        for x in inputs.coordinates:
            if (key := x.tobytes()) not in known:
                known[key] = np.array([(column[i] - column[j]) ** 2 for column in x.T])
            self._steps.append(known[key])

    def __call__(self, hyperparameters: FloatArray) -> tuple[float, FloatArray]:
        """Its value without the constant, and its gradient (their Eqs. 5.8 and 5.9)."""
        from scipy.linalg import cho_solve, cholesky, lapack

        scales = 2 * self._smoothness * np.exp(-2 * hyperparameters[:, 1:3])
        # Each kernel's part, and minus twice its derivative by the squared distance. One array
        # for all spares the system a fresh piece of memory for each.
        kept, covariances = np.empty((len(scales), 2, self._i.size)), np.zeros(self._i.size)
        for scale, size, steps, weights, (part, slope) in zip(
            scales, hyperparameters[:, [0, 3]], self._steps, self._weights, kept, strict=True
        ):
            squares = scale @ steps
            distance = np.sqrt(squares)
            np.multiply(np.exp(size @ self._sizes - distance), weights, out=slope)
            np.multiply(slope, 1 + distance, out=part)
            if self._smoothness == 2.5:
                squares *= slope
                np.multiply(part, 1 / 3, out=slope)
                part += squares * (1 / 3)
            covariances += part
        total = self._fixed.copy()
        total.ravel()[self._places] += covariances
        lower = cholesky(total.T, lower=True, overwrite_a=True, check_finite=False)
        weights = cho_solve((lower, True), self._values, check_finite=False)
        loss = self._values @ weights / 2 + np.log(lower.diagonal()).sum()

        # The derivative of the loss by each pair's covariance, which is two elements or one.
        inverse = lapack.dpotri(lower, lower=True, overwrite_c=True)[0].T
        sensitivity = inverse.ravel()[self._places] - weights[self._i] * weights[self._j]
        sensitivity[self._i == self._j] /= 2
        by_size, gradient = self._sizes * sensitivity, np.empty(hyperparameters.shape)
        for row, scale, steps, (part, slope) in zip(
            gradient, scales, self._steps, kept, strict=True
        ):
            row[[0, 3]], row[1:3] = by_size @ part, scale * (steps @ (sensitivity * slope))
        return float(loss), gradient


def fit_hyperparameters(
    start: FloatArray, inputs: Inputs, values: FloatArray, noise: FloatArray
) -> FloatArray:
    """Maximise the marginal likelihood, times a wide Gaussian prior around `start`.

    The likelihood is that of blocks of nuclei of similar mass, taken as independent.

    Parameters
    ----------
    start : ndarray of shape (kernels, 4)
        The centre of the prior, which decides what a small table leaves open.
    inputs : Inputs
        The training nuclei.
    values, noise : ndarray of shape (nuclei,)
        The data, and their independent standard errors.

    Returns
    -------
    ndarray of shape (kernels, 4)
        The hyperparameters.
    """
    from scipy.optimize import minimize

    groups = np.array_split(np.argsort(inputs.a, kind="stable"), math.ceil(len(values) / _BLOCK))
    blocks = [Likelihood(inputs.take(rows), values[rows], noise[rows]) for rows in groups]
    unit = _STEP * _PRIOR_WIDTHS

    def loss(steps: FloatArray) -> tuple[float, FloatArray]:
        trial = start + steps.reshape(start.shape) * unit
        losses, gradients = zip(*(block(trial) for block in blocks), strict=True)
        slope = (sum(gradients) * unit).ravel() + _STEP**2 * steps
        return float(sum(losses) + _STEP**2 * steps @ steps / 2), slope

    bounds = [(-_REACH / _STEP, _REACH / _STEP)] * start.size
    best = minimize(loss, np.zeros(start.size), jac=True, bounds=bounds, options={"ftol": 1e-4})
    return start + best.x.reshape(start.shape) * unit


def calibrate(
    variance: FloatArray, shares: FloatArray, values: FloatArray, noise: FloatArray
) -> FloatArray:
    """Factors on the amplitudes, at some mass numbers, that suit `values` taken one by one.

    The marginal likelihood cares most for the differences between neighbours, so it can misjudge
    the size of the values themselves.

    Parameters
    ----------
    variance : ndarray of shape (nuclei,)
        The prior variance without the factors.
    shares : ndarray of shape (nuclei, factors)
        How much each factor counts at each nucleus.
    values, noise : ndarray of shape (nuclei,)
        The data, and their independent standard errors.

    Returns
    -------
    ndarray of shape (factors,)
    """
    from scipy.optimize import minimize

    def loss(logs: FloatArray) -> float:
        total = variance * (shares @ np.exp(logs)) ** 2 + noise**2
        prior = (np.mean(logs**2) + np.sum((np.diff(logs) / _FACTOR_STEP) ** 2)) / 2
        return np.sum(values**2 / total + np.log(total)) / 2 + prior

    count = shares.shape[1]
    return np.exp(minimize(loss, np.zeros(count), bounds=[(-_REACH, _REACH)] * count).x)


def factorise(prior: Prior, noise: FloatArray) -> FloatArray:
    """The lower Cholesky factor of the covariance of data with independent errors `noise`."""
    from scipy.linalg import cholesky

    total = prior.covariance()
    total[np.diag_indices_from(total)] += noise**2
    return cholesky(total.T, lower=True, overwrite_a=True, check_finite=False)


def solve(lower: FloatArray, values: FloatArray) -> FloatArray:
    """The weights: the posterior mean is their product with the covariance to the data."""
    from scipy.linalg import cho_solve

    return cho_solve((lower, True), values)


def explained(lower: FloatArray, between: FloatArray) -> FloatArray:
    """E such that the data take ``E.T @ E`` off the covariance of some new nuclei.

    `between` is their prior covariance with the data, of shape (new, data). It is overwritten.
    """
    from scipy.linalg import solve_triangular

    return solve_triangular(lower, between.T, lower=True, overwrite_b=True, check_finite=False)


def correlated(means: FloatArray, covariance: FloatArray, draws: FloatArray) -> FloatArray:
    """Joint samples, made in place from rows of independent `draws`. `covariance` is lost too."""
    from scipy.linalg import blas, cholesky

    lower = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    samples = blas.dtrmm(1.0, lower, draws.T, lower=True, overwrite_b=True).T
    samples += means
    return samples
