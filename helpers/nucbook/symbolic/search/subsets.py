"""Best-subset regression: which few columns of a large design matrix fit a target best."""

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.search.task import lowest

#: The columns of a design matrix that a formula uses.
Subset = tuple[int, ...]

_NEW = 1e-9  # A column is new only if this share of its squared length lies outside a subset.
_RESOLVED = 1e-13  # The smallest share of the target's squared length that the algebra resolves.
_PROGRESS = 1e-5  # The least fall in cost that counts.
_SWAPS = 4  # The most promising swaps that are tried before all are scored again.
_RUNNERS_UP = 30  # A refill starts with any of so many best columns: two may be good only together.
_FEWEST_SHAKEN, _MOST_SHAKEN = 2, 6  # The columns that one shake throws out.


class Subsets:
    """A search for the subset of each size with the lowest cost, log(loss) + prices.

    It needs only the inner products of the columns and the target, so its time does not depend on
    the number of rows. Every possible addition, or every possible swap, is scored at once.

    Parameters
    ----------
    gram : ndarray of shape (columns, columns)
        The inner products of the columns, with any ridge penalty added to the diagonal.
    overlaps : ndarray of shape (columns,)
        Those of the columns with the target.
    total : float
        That of the target with itself.
    prices : ndarray of shape (columns,)
        What each column adds to the cost.

    Attributes
    ----------
    best : dict of int to tuple of int
        The best subset of each size so far.

    References
    ----------
    Pudil, Novovičová and Kittler, Pattern Recognit. Lett. 15, 1119 (1994).
    """

    def __init__(
        self, gram: FloatArray, overlaps: FloatArray, total: float, prices: FloatArray
    ) -> None:
        self._gram, self._overlaps, self._total, self._prices = gram, overlaps, total, prices
        self._squares, self._factors = gram.diagonal().copy(), np.exp(prices)
        self._floor = _RESOLVED * total + 1e-300
        self._settled: set[frozenset[int]] = set()  # The subsets that no swap improves.
        self.best: dict[int, Subset] = {0: ()}

    def _fit(self, subset: Subset) -> tuple[FloatArray, FloatArray, float]:
        """The inverse Gram matrix of a subset, its coefficients, and the loss that it leaves."""
        gram, overlaps = self._gram[np.ix_(subset, subset)], self._overlaps[list(subset)]
        inverse = np.asarray(np.linalg.inv(gram), float)
        coefficients = inverse @ overlaps
        coefficients += inverse @ (overlaps - gram @ coefficients)  # Wins back lost digits.
        loss = self._total - float(coefficients @ overlaps)
        return inverse, coefficients, max(loss, self._floor)

    def coefficients(self, subset: Subset) -> FloatArray:
        """The best coefficient of each column of a subset."""
        return self._fit(subset)[1]

    def cost(self, subset: Subset) -> float:
        """What the search minimises."""
        return float(np.log(self._fit(subset)[2]) + self._prices[list(subset)].sum())

    def _scores(self, loss: float | FloatArray, pulls: FloatArray, new: FloatArray) -> FloatArray:
        """The loss with each column added, times the exponential of its price.

        `pulls` are the overlaps with the residual, and `new` the squared lengths of the parts that
        the subset cannot imitate.
        """
        with np.errstate(all="ignore"):
            scores = np.maximum(loss - pulls**2 / new, self._floor) * self._factors
        scores[~(new > _NEW * self._squares)] = np.inf
        return scores

    def _longer(self, subset: Subset, barred: Subset = (), rank: int = 0) -> Subset:
        """The subset with the best further column, or that of some `rank`, if any is new."""
        inverse, coefficients, loss = self._fit(subset)
        rows = self._gram[list(subset)]
        new = self._squares - np.einsum("ij,ij->j", rows, inverse @ rows)
        scores = self._scores(loss, self._overlaps - coefficients @ rows, new)
        scores[[*subset, *barred]] = np.inf
        if not (count := np.isfinite(scores).sum()):
            return subset
        return (*subset, int(lowest(scores, 1 + rank % count)[-1]))

    def _shorter(self, subset: Subset) -> Subset:
        """The subset without the column that it misses least."""
        inverse, coefficients, loss = self._fit(subset)
        scores = (loss + coefficients**2 / inverse.diagonal()) / self._factors[list(subset)]
        return tuple(column for column in subset if column != subset[scores.argmin()])

    def _best_swaps(self, subset: Subset) -> list[tuple[int, int]]:
        """Positions in the subset, each with a column that would do better there."""
        inverse, coefficients, loss = self._fit(subset)
        rows = self._gram[list(subset)]
        imitations, diagonal = inverse @ rows, inverse.diagonal()[:, None]
        new = self._squares - np.einsum("ij,ij->j", rows, imitations)
        pulls = self._overlaps - coefficients @ rows
        # Row i holds the same three quantities for the subset without its column i.
        freed = coefficients[:, None] / diagonal
        scores = self._scores(
            loss + freed * coefficients[:, None],
            pulls + freed * imitations,
            new + imitations**2 / diagonal,
        )
        scores[:, list(subset)] = np.inf
        ratios = scores.min(axis=1) / self._factors[list(subset)] / loss
        hopeful = [i for i in np.argsort(ratios)[:_SWAPS] if ratios[i] < 1 - _PROGRESS]
        return [(int(i), int(scores[i].argmin())) for i in hopeful]

    def _is_independent(self, subset: Subset) -> bool:
        gram = self._gram[np.ix_(subset, subset)]
        lengths = np.sqrt(gram.diagonal())
        return bool(np.linalg.eigvalsh(gram / lengths / lengths[:, None])[0] > _NEW / len(subset))

    def _swapped(self, subset: Subset) -> Subset:
        """Exchange columns for others until no single swap helps."""
        cost = self.cost(subset)
        while subset and frozenset(subset) not in self._settled:
            before = cost
            for position, column in self._best_swaps(subset):
                other = (*subset[:position], column, *subset[position + 1 :])
                if self._is_independent(other) and (own := self.cost(other)) < cost - _PROGRESS:
                    subset, cost = other, own
            if not cost < before:
                self._settled.add(frozenset(subset))
        return subset

    def _offer(self, subset: Subset) -> bool:
        """Keep a subset, after its swaps, if it is the best of its size; say whether it was."""
        subset, rival = self._swapped(subset), self.best.get(len(subset))
        if rival is not None and self.cost(subset) > self.cost(rival) - _PROGRESS:
            return False
        self.best[len(subset)] = subset
        return True

    def _step_back(self, size: int) -> int:
        """Drop columns while that beats the best smaller subset, and return the size reached."""
        while size > 1 and self._offer(self._shorter(self.best[size])):
            size -= 1
        return size

    def grow(self, most: int) -> None:
        """Floating search: add a column, swap, and step back whenever that helps, up to `most`.

        It ends sooner if a subset fits exactly, or if no column is new.
        """
        size = max(self.best)
        while size < most and self._fit(self.best[size])[2] > self._floor:
            if len(longer := self._longer(self.best[size])) == size:
                break
            self._offer(longer)
            size = self._step_back(size + 1)

    def shake(self, times: int, rng: np.random.Generator) -> None:
        """Escape local minima: throw a few columns out of the largest subset, and refill it."""
        size = max(self.best)
        for _ in range(times if size >= _FEWEST_SHAKEN else 0):
            shuffled = tuple(rng.permutation(self.best[size]).tolist())
            count = rng.integers(_FEWEST_SHAKEN, min(_MOST_SHAKEN, size), endpoint=True)
            rank = int(rng.integers(_RUNNERS_UP))
            subset = self._longer(shuffled[count:], shuffled[:count], rank)
            for _ in range(count - 1):
                subset = self._longer(subset, barred=shuffled[:count])
            if len(subset) == size:
                self._offer(subset)
        self._step_back(size)
