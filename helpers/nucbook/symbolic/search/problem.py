"""The weighted least-squares problem that a formula must solve, with all its targets."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from scipy.optimize import brentq

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.auxiliary import Auxiliary
from nucbook.symbolic.expression.trees import Node, evaluate_all, is_regular
from nucbook.symbolic.knowledge import Knowledge

#: Residuals below this fraction of the largest target value are rounding errors.
ROUNDING = 1e-13

#: The `kind` of the rows of pseudo-data, which regularise the formula on the domain.
PSEUDO = -1

_MEMO = 200_000  # The entries of a problem's memo, times its points: some 10 MB in all.

T = TypeVar("T")


def typical_size(values: FloatArray) -> float:
    """The median size of the values that are not zero."""
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 1.0


def excess_scatter(residual: FloatArray, variance: FloatArray, freedom: float) -> float:
    """The variance to add to the stated ones, for chi-squared to equal its degrees of freedom.

    It is zero if the stated errors explain the residual, within three standard deviations.
    """
    squares = residual**2
    most = float(squares.sum() / freedom)
    if most == 0 or not variance.any():
        return most

    def surplus(extra: float) -> float:
        return float((squares / (variance + extra * most)).sum() - freedom)

    if surplus(1e-12) < 3 * np.sqrt(2 * freedom):
        return 0.0
    return most * brentq(surplus, 1e-12, 2, rtol=1e-8)


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise ``sum(weights * (rows @ (target - f)) ** 2)`` over formulas f.

    The points are the `n` training points, then those of any pseudo-data.
    """

    columns: FloatArray  # (features, points)
    target: FloatArray  # (points,)
    errors: FloatArray  # (points,); zero if unknown
    n: int
    rows: sparse.csr_array  # (rows, points)
    kind: IntArray  # (rows,): 0 for the main target, then 1, 2, ... or PSEUDO
    emphasis: FloatArray  # (rows,)
    weights: FloatArray  # (rows,)
    checked: FloatArray  # (features, any): wherever the formula must be free of poles
    spread: FloatArray  # (points,): the scatter of each point is in proportion to this
    knowledge: Knowledge = field(default_factory=Knowledge)
    noise_power: float = 0.0  # The spread holds the size of the formula to this power, ...
    guessed_spread: FloatArray | float = 1.0  # ... which is this for the formula first guessed.
    memo: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict)  # See `once`.

    def __getstate__(self) -> dict[str, Any]:
        """For pickle: nothing that can be worked out again."""
        return {one.name: getattr(self, one.name) for one in fields(self)} | {"memo": OrderedDict()}

    @classmethod
    def build(
        cls,
        X: FloatArray,
        y: FloatArray,
        errors: FloatArray,
        auxiliaries: Sequence[Auxiliary],
        domain: FloatArray,
    ) -> "Problem":
        """Stack the main target and the auxiliary ones, at first with equal weights."""
        targets = [Auxiliary.scaled("main", np.ones(len(y))), *auxiliaries]
        targets = [target for target in targets if target.matrix.shape[0]]
        counts = [target.matrix.shape[0] for target in targets]
        emphasis = np.repeat([float(target.weight) for target in targets], counts)
        return cls(
            columns=np.ascontiguousarray(X.T),
            target=y,
            errors=errors,
            n=len(y),
            rows=sparse.vstack([t.matrix / abs(t.matrix).max() for t in targets], format="csr"),
            kind=np.repeat(np.arange(len(targets)), counts),
            emphasis=emphasis,
            weights=emphasis,
            checked=np.ascontiguousarray(np.vstack([X, domain]).T),
            spread=np.ones(len(y)),
        )

    def with_spread(self, spread: FloatArray) -> "Problem":
        """The problem with unequal scatter, and with the weights to start from that go with it."""
        problem = replace(self, spread=spread)
        return replace(problem, weights=self.emphasis / problem._row_spread**2)

    def with_pseudo_data(
        self, columns: FloatArray, values: FloatArray, slack: FloatArray, weight: float
    ) -> "Problem":
        """Add points at which the formula should stay within about `slack` of `values`."""
        extra = np.full(len(values), weight)
        return replace(
            self,
            columns=np.ascontiguousarray(np.hstack([self.columns, columns])),
            target=np.append(self.target, values),
            errors=np.append(self.errors, slack),
            rows=sparse.block_diag([self.rows, sparse.eye_array(len(values))], format="csr"),
            kind=np.append(self.kind, np.full(len(values), PSEUDO)),
            emphasis=np.append(self.emphasis, extra),
            weights=np.append(self.weights, 0 * extra),
            spread=np.append(self.spread, np.full(len(values), self.spread.max())),
            memo=OrderedDict(),
        )

    def reweighted(self, residual: FloatArray, n_constants: int) -> "Problem":
        """Weight each row by 1/(its error squared + the present scatter of its kind squared).

        While the formula is rough, all rows count alike. As it nears the precision of the
        measurements, the poorly measured ones fade out.
        """
        residuals, variance = self.rows @ residual, self.rows.power(2) @ self.errors**2
        typical = np.sqrt(np.mean((residual / self.spread)[: self.n] ** 2))
        # A kind of row that is fitted exactly must not get an infinite weight.
        least = self._lengths * max(1e-4 * typical, ROUNDING) ** 2
        share = max(self.n - n_constants, 1) / self.n
        for kind in range(self.kind.max() + 1):
            own = self.kind == kind
            spread = self._row_spread[own]
            scaled = (residuals[own] / spread, variance[own] / spread**2)
            variance[own] += spread**2 * excess_scatter(*scaled, share * own.sum())
        variance[self.kind == PSEUDO] += (typical * self.spread.max()) ** 2
        return replace(self, weights=self.emphasis / np.maximum(variance, least))

    def once(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """``work(self, *arguments)``, kept for a while. It must not depend on the weights."""
        key = (work, *arguments)
        if (result := self.memo.pop(key, None)) is None:
            result = work(self, *arguments)
        self.memo[key] = result
        if len(self.memo) * len(self.target) > _MEMO:
            self.memo.popitem(last=False)  # The one that was asked for longest ago.
        return result

    def admits(self, terms: Sequence[Node]) -> bool:
        """Whether the terms obey all that is known, and have no pole where they will be used."""
        return all(self.knowledge.allows(term) and is_regular(term, self.checked) for term in terms)

    def touching(self, points: IntArray) -> np.ndarray:
        """Which rows involve any of these points."""
        marked = np.zeros(len(self.target))
        marked[points] = 1
        return abs(self.rows) @ marked > 0

    def without(self, points: IntArray) -> "Problem":
        """The problem with every row that involves these points switched off."""
        return replace(self, weights=np.where(self.touching(points), 0.0, self.weights))

    def without_most_helped(self, before: FloatArray, after: FloatArray) -> "Problem":
        """`without` the training point that gains most from this change of the residual."""
        gains = (before**2 - after**2) * self.metric.diagonal()
        return self.without(np.array([gains[: self.n].argmax()]))

    @cached_property
    def _lengths(self) -> FloatArray:
        """The variance of each row, if that of each point is its spread squared."""
        return self.rows.power(2) @ self.spread**2

    @cached_property
    def _row_spread(self) -> FloatArray:
        return np.sqrt(self._lengths / (self.rows.power(2) @ np.ones(len(self.spread))))

    @cached_property
    def weighted_rows(self) -> sparse.csr_array:
        """The matrix R for which the loss is the squared length of R times the residual."""
        return (sparse.diags_array(np.sqrt(self.weights)) @ self.rows).tocsr()

    @cached_property
    def metric(self) -> sparse.csr_array:
        """The matrix G for which the loss is ``residual @ G @ residual``."""
        return (self.weighted_rows.T @ self.weighted_rows).tocsr()

    @cached_property
    def links(self) -> tuple[IntArray, IntArray, FloatArray]:
        """Indices i, j and factors g for which ``v @ G @ v`` is ``sum(g * v[i] * v[j])``."""
        upper = sparse.triu(self.metric, format="coo")
        return upper.row, upper.col, upper.data * np.where(upper.row == upper.col, 1, 2)

    @cached_property
    def floor(self) -> float:
        """The loss that rounding errors alone would leave."""
        return float(self.weights @ self._lengths) * ROUNDING**2

    @property
    def exact_loss(self) -> float:
        """The loss below which a formula counts as exact: residuals of ten rounding errors."""
        return 100 * self.floor

    @property
    def varying(self) -> IntArray:
        """The features that are not the same at every training point."""
        return np.flatnonzero(np.ptp(self.columns[:, : self.n], axis=1) > 0)

    @cached_property
    def scales(self) -> FloatArray:
        """The typical size of each feature, which stands in for its unit."""
        return np.array([typical_size(row) for row in self.columns[:, : self.n]])

    def solve(self, terms: Sequence[Node]) -> tuple[FloatArray, FloatArray]:
        """The best coefficients of `terms`, and the residual that they leave at each point."""
        values = evaluate_all(terms, self.columns).T
        sizes = np.abs(values).max(axis=0)
        sizes[sizes == 0] = 1
        design = self.weighted_rows @ (values / sizes)
        lengths = np.linalg.norm(design, axis=0)
        lengths[lengths == 0] = 1
        solution = np.linalg.lstsq(design / lengths, self.weighted_rows @ self.target)[0]
        coefficients = solution / lengths / sizes
        return coefficients, self.target - values @ coefficients

    def loss(self, residual: FloatArray) -> float:
        """The weighted sum of squares over all rows."""
        return max(float(np.sum((self.weighted_rows @ residual) ** 2)), self.floor)
