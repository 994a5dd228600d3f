"""The rows that a search sees, scaled to size 1, and the kinds of noise that they may carry."""

import operator
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import null_space

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.laws.forms import Product, constant
from nucbook.symbolic.laws.kernels import Rows
from nucbook.symbolic.search.problem import typical_size

_LOG_OF_ZERO = -1e3  # Its exponential is exactly zero, and zero times it is not NaN.

# Noise may be constant below some size of the target, the knee, and relative above it. These
# quantiles of the target's size are tried as the knee, besides constant and purely relative noise.
_KNEES = (0.8, 0.4, 0.1)
_BELOW_ALL = 0.2  # For purely relative noise the knee is this share of the smallest size.


@dataclass(frozen=True, eq=False)
class Subsample:
    """A table in units of its own typical values.

    Attributes
    ----------
    columns : ndarray of shape (columns, rows)
    target : ndarray of shape (rows,)
    errors : ndarray of shape (rows,) or None
        The standard deviations of the target, up to a factor.
    scales : ndarray of shape (columns,)
        What each column was divided by; negative if none of its values was positive.
    signed : ndarray of bool, of shape (columns,)
        Which columns change sign, and so take whole exponents only.
    dimensions : ndarray of shape (base units, columns)
        It has no rows if the units are unknown.
    target_dimension : ndarray of shape (base units,)
    operators : frozenset of str
    """

    columns: FloatArray
    target: FloatArray
    errors: FloatArray | None
    scales: FloatArray
    signed: np.ndarray
    dimensions: FloatArray
    target_dimension: FloatArray
    operators: frozenset[str]

    @classmethod
    def of(
        cls,
        columns: FloatArray,
        target: FloatArray,
        errors: FloatArray | None,
        dimensions: FloatArray,
        operators: Collection[str],
    ) -> "Subsample":
        """Scale a table. The arguments are those of `find_laws`."""
        scales = np.array([typical_size(x) * (1 if x.max() > 0 else -1) for x in columns])
        are_telling = errors is not None and 0 < errors.min() < errors.max()
        return cls(
            columns=columns / scales[:, None],
            target=target / typical_size(target),
            errors=errors if are_telling else None,
            scales=scales,
            signed=(columns.min(axis=1) < 0) & (columns.max(axis=1) > 0),
            dimensions=np.ascontiguousarray(dimensions[:-1].T, float),
            target_dimension=dimensions[-1],
            operators=frozenset(operators),
        )

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.columns)

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.target)

    @cached_property
    def one(self) -> Product:
        """The number 1."""
        return constant(1.0, self.width)

    @cached_property
    def has_units(self) -> bool:
        """Whether dimensions restrict the forms."""
        return bool(self.dimensions.any())

    @cached_property
    def positive(self) -> np.ndarray:
        """Which columns are positive in every row, so that any power of them exists."""
        return ~self.signed & (self.columns > 0).all(axis=1)

    @cached_property
    def logs(self) -> FloatArray:
        """The logarithms of the columns' absolute values."""
        return np.maximum(np.log(np.abs(self.columns)), _LOG_OF_ZERO)

    def groups(self, among: np.ndarray) -> FloatArray:
        """Exponents that span the dimensionless products of some columns: (groups, columns)."""
        if not self.has_units:
            return np.eye(self.width)[among]
        excluded = np.eye(self.width)[~among]
        return null_space(np.vstack([self.dimensions, excluded])).T * among

    @cached_property
    def positive_groups(self) -> FloatArray:
        """The `groups` of the positive columns."""
        return self.groups(self.positive)

    @cached_property
    def group_logs(self) -> FloatArray:
        """The logarithms of the dimensionless groups of the positive columns."""
        return self.positive_groups @ np.where(self.positive[:, None], self.logs, 0)

    def monomials(self, powers: FloatArray) -> FloatArray:
        """The products of the columns to each row of `powers`: (products, rows)."""
        negative = (powers % 2 == 1).astype(float) @ (self.columns < 0)
        return np.exp(powers @ self.logs) * (1 - 2 * (negative % 2))

    @cached_property
    def _log_scales(self) -> list[float]:
        return np.log(np.abs(self.scales)).tolist()

    def unit_of(self, product: Product) -> float:
        """The coefficient that the product would have here, if it had 1 in the user's units."""
        unit = np.exp(sum(map(operator.mul, product.powers, self._log_scales)))
        for part in product.parts:
            if part.function == "sum":
                first = part.parts[0]
                unit *= np.abs(self.unit_of(first) / first.coefficient) ** part.power
        return unit

    def rows(self, indices: IntArray) -> "Subsample":
        """Some of the rows, in the same units."""
        errors = None if self.errors is None else self.errors[indices]
        columns = np.ascontiguousarray(self.columns[:, indices])
        return replace(self, columns=columns, target=self.target[indices], errors=errors)

    @cached_property
    def noises(self) -> list[Rows]:
        """The rows as the kernels take them, once for each kind of noise."""
        shared = (self.logs, np.where(self.columns < 0, -1.0, 1.0), self.dimensions)
        y, even = self.target, np.ones(self.n)
        weights = [even] if self.errors is None else [1 / self.errors, even]
        found = [Rows(*shared, y, w / np.abs(w * y).max(), 0.0) for w in weights]
        sizes = np.abs(y[y != 0])
        for knee in [*np.quantile(sizes, _KNEES), _BELOW_ALL * sizes.min()]:
            found.append(Rows(*shared, np.arcsinh(y / knee), even, float(knee)))
        return found
