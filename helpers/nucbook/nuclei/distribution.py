"""The Gaussian distribution that a fitted model gives to the values of any nuclei.

A kind of model supplies the means and the covariances of its own. Here they are joined with the
drift beyond the data and with the measured light nuclei, a part of the chart at a time.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nucbook.arrays import FloatArray, IntArray
from nucbook.nuclei.domain import ChartDomain
from nucbook.nuclei.gaussian_process import Prior
from nucbook.nuclei.kernels import Chains, Design
from nucbook.nuclei.nuclides import as_nuclei

#: The most nuclei in a training table, or in one joint distribution.
MOST_NUCLEI = 5000
#: A nucleus with fewer protons or neutrons than this is light: no smooth model describes it.
LIGHT = 8
#: How many protons or neutrons a neighbour may be from the domain, and still be extrapolated.
MARGIN = 2
_CHUNK = 500  # Nuclei evaluated at once, which bounds the memory.
_STRIP = 22  # Neutron numbers in one chunk, which makes it a square whose nuclei share neighbours.


def _keys(z: ArrayLike, n: ArrayLike) -> IntArray:
    """One whole number for each nucleus."""
    return np.asarray(z, int) * 10_000 + np.asarray(n, int)


def in_chunks(
    function: Callable[[IntArray, IntArray], FloatArray], z: IntArray, n: IntArray
) -> FloatArray:
    """`function` of the rows of `z` and `n`, some at a time, each a nucleus or a group of them."""
    if len(z) <= 1:
        return function(z, n)
    places = np.stack([z, n], axis=1).reshape(len(z), 2, -1)  # Row, Z or N, member.
    distinct, back = np.unique(places, axis=0, return_index=True, return_inverse=True)[1:]
    order = np.argsort(places[distinct, 1, 0] // _STRIP, kind="stable")
    # A group of neighbours adds about one nucleus to a chunk, and any other group all of its own.
    are_neighbours = np.ptp(places, axis=2).max() <= 2 * MARGIN
    members = places.shape[2]
    size = _CHUNK if are_neighbours and members**2 <= _CHUNK else max(_CHUNK // members, 1)
    chunks = np.split(distinct[order], range(size, len(order), size))
    found = np.concatenate([function(z[rows], n[rows]) for rows in chunks])
    return found[np.argsort(order)[back.ravel()]]


@dataclass(frozen=True, eq=False, repr=False)
class ChartDistribution(ChartDomain, ABC):
    """The inside of a `NuclearModel`, which describes the fields."""

    kind: str
    z_range: tuple[int, int]
    formula: Any
    table: pd.DataFrame
    light: pd.DataFrame
    design: Design
    hyperparameters: FloatArray

    _PARTS: ClassVar[tuple[str, ...]]  # The names of the variances from `_marginal`.

    # These four take flat arrays, and know nothing of the drift or of the light nuclei.
    @abstractmethod
    def _prior_mean(self, z: IntArray, n: IntArray) -> FloatArray: ...

    @abstractmethod
    def _mean(self, z: IntArray, n: IntArray) -> FloatArray: ...

    @abstractmethod
    def _marginal(self, z: IntArray, n: IntArray) -> list[FloatArray]:
        """The means, and then each part of the variances."""

    @abstractmethod
    def _joint(self, z: IntArray, n: IntArray) -> tuple[FloatArray, FloatArray]:
        """The means and the covariance matrix."""

    def __getstate__(self) -> dict[str, Any]:
        # What was computed on the way is large, and must not change the key in a cache.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _nuclei(self) -> tuple[IntArray, IntArray]:
        return as_nuclei(self.table.z, self.table.n)

    @cached_property
    def _residuals(self) -> FloatArray:
        return self.table.value.to_numpy() - self._prior_mean(*self._nuclei)

    @cached_property
    def scatter(self) -> float:
        """The RMS residual of the training data before any correction, in MeV or fm."""
        floor = 1e-6 * self.table.value.abs().max()  # For made-up data, which may fit exactly.
        return max(float(np.sqrt(np.mean(self._residuals**2))), floor, 1e-100)

    @property
    def _noise(self) -> FloatArray:
        return np.hypot(self.table.sigma.to_numpy(), self.design.jitter * self.scatter)

    @cached_property
    def _known(self) -> IntArray:
        """The sorted keys of the training nuclei and the light ones."""
        return np.union1d(_keys(*self._nuclei), _keys(self.light.z, self.light.n))

    @cached_property
    def _light(self) -> tuple[pd.Index, FloatArray]:
        keys = pd.Index(_keys(self.light.z, self.light.n))
        return keys, self.light[["value", "sigma"]].to_numpy(float)

    def _measured(self, z: IntArray, n: IntArray) -> tuple[NDArray[np.bool_], FloatArray]:
        """Which nuclei are in `light`, and a row of the values and a row of the errors of those."""
        keys, measurements = self._light
        rows = keys.get_indexer(_keys(z, n))
        return rows >= 0, measurements[rows[rows >= 0]].T

    def _predicted(self, z: IntArray) -> NDArray[np.bool_]:
        """Whether an element is not too light to have more than its measured nuclei."""
        return z >= (self.z_range[0] if len(self.light) else 0)

    def _covers(self, z: IntArray, n: IntArray) -> NDArray[np.bool_]:
        keys = _keys(z, n)
        known = self._known.take(self._known.searchsorted(keys), mode="clip") == keys
        return known | (super()._covers(z, n) & self._predicted(z))

    def _limits(self, z: int) -> str:
        if self._predicted(np.asarray(z)):
            return super()._limits(z)
        return f"below Z = {self.z_range[0]} it has only measured values, and none for this nucleus"

    @cached_property
    def _chains(self) -> Chains:
        return Chains(*self._nuclei)

    def _drift(self, z: IntArray, n: IntArray) -> Prior:
        return self.design.drift_prior(z, n, self._chains.steps_beyond(z, n), self.scatter)

    def _values(self, z: IntArray, n: IntArray) -> FloatArray:
        values, (light, (measured, _)) = np.empty(len(z)), self._measured(z, n)
        values[light] = measured
        if not light.all():
            values[~light] = self._mean(z[~light], n[~light])
        return values

    def _budget(self, z: IntArray, n: IntArray) -> FloatArray:
        """For each nucleus: the value, each part of its error, the drift and the total error."""
        found, (light, measured) = np.zeros((len(z), len(self._PARTS) + 3)), self._measured(z, n)
        found[light, 0], found[light, -1] = measured
        if not light.all():
            z, n = z[~light], n[~light]
            values, *variances = self._marginal(z, n)
            variances.append(self._drift(z, n).variance)
            found[~light] = np.column_stack([values, *np.sqrt([*variances, np.sum(variances, 0)])])
        return found

    def _distribution(self, z: IntArray, n: IntArray) -> tuple[FloatArray, FloatArray]:
        """The values and their covariance matrix, with the drift and the light nuclei."""
        light, (measured, sigma) = self._measured(z, n)
        if not light.any():
            values, covariance = self._joint(z, n)
            return values, covariance + self._drift(z, n).covariance()
        values, covariance = np.empty(len(z)), np.zeros((len(z), len(z)))
        keys = _keys(z[light], n[light])
        values[light] = measured
        covariance[np.ix_(light, light)] = (keys[:, None] == keys) * sigma**2
        if (rest := ~light).any():
            values[rest], covariance[np.ix_(rest, rest)] = self._distribution(z[rest], n[rest])
        return values, covariance

    def _groups(self, z: IntArray, n: IntArray) -> tuple[FloatArray, FloatArray]:
        """The values and the covariance matrix of each group of nuclei along the last axis."""
        size = z.shape[-1]
        if not 0 < size <= MOST_NUCLEI:
            raise ValueError(f"Got {size:,} nuclei; a covariance takes 1 to {MOST_NUCLEI:,}.")
        if z.ndim == 1:
            return self._distribution(z, n)
        if not z.size:
            return np.empty(z.shape), np.empty((*z.shape, size))

        def moments(z: IntArray, n: IntArray) -> FloatArray:
            # Groups share members, so each nucleus is computed once.
            first, rows = np.unique(_keys(z, n), return_index=True, return_inverse=True)[1:]
            values, covariance = self._distribution(z.ravel()[first], n.ravel()[first])
            rows = rows.reshape(z.shape)
            return np.dstack([values[rows], covariance[rows[:, :, None], rows[:, None, :]]])

        found = in_chunks(moments, z.reshape(-1, size), n.reshape(-1, size))
        return found[..., 0].reshape(z.shape), found[..., 1:].reshape(*z.shape, size)
