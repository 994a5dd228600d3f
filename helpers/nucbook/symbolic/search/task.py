"""The search for one term: scoring candidates as if everything else were refitted."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dposv

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.expression.complexity import is_readable, term_size
from nucbook.symbolic.expression.simplify import scaled, simplify, summands
from nucbook.symbolic.expression.trees import Node, Tape, Terms, feature, with_constants
from nucbook.symbolic.search.problem import Problem

#: Scores that agree to this many decimals are tied, so that rounding errors decide nothing.
TIES = 9

# A candidate is new only if this share of its squared length lies outside the terms held.
_NEW = 1e-11
_NEW_VALUE = 1e-7  # The same test for its largest value, which needs no squares.
_BLOCK = 500_000  # Numbers in one slice of a matrix product: small enough for the cache.
_LINKS = 400  # Likewise, the links between points that are summed at a time.


def lowest(scores: FloatArray, count: int | None = None) -> IntArray:
    """The indices of the `count` lowest scores, in order, with ties in their given order."""
    if count is None or count >= len(scores):
        return np.argsort(scores, kind="stable")
    low = np.flatnonzero(~(scores > np.partition(scores, count)[count]))
    return low[np.argsort(scores[low], kind="stable")[:count]]


def ranking(scores: FloatArray, count: int | None = None) -> IntArray:
    """`lowest` for flat indices, with scores tied if they differ only by rounding."""
    return lowest(scores.round(TIES).ravel(), count)


def unit_rows(values: FloatArray) -> FloatArray:
    """Each row over its largest magnitude; zero if the row is not finite."""
    with np.errstate(all="ignore"):
        largest = np.maximum(values.max(axis=1), -values.min(axis=1))
        rows = values / largest[:, None]
    rows[~(np.isfinite(largest) & (largest > 0))] = 0
    return rows


def _directions(problem: Problem, term: Node) -> FloatArray:
    """The ways in which refitting can change a term: its values, then their derivatives."""
    with np.errstate(all="ignore"):
        tape = Tape(term, problem.columns)
        return unit_rows(np.array([tape.value, *tape.gradient()]))


class Task:
    """Find the term that lowers the loss most, when the terms already held are refitted too.

    This is all that an engine sees. Refitting is a projection: we keep an orthonormal basis of
    the terms held and of their derivatives with respect to their constants, and remove it from
    the target and from each candidate.

    Parameters
    ----------
    problem : Problem
        The points (``problem.columns``), the targets and the weights.
    held : tuple of Node
        The other terms of the formula.
    price : float
        The complexity penalty: what one node costs, as a change in the logarithm of the loss.

    Attributes
    ----------
    residual : ndarray of shape (points,)
        What the terms held leave unexplained.
    loss : float
        The loss without a new term.
    """

    def __init__(self, problem: Problem, held: Sequence[Node], price: float = 0.0) -> None:
        self.problem, self.held, self.price = problem, tuple(held), price
        parts = [problem.once(_directions, term) for term in held]
        rows = [part[0] for part in parts] + [row for part in parts for row in part[1:]]
        basis = np.reshape(rows, (len(rows), len(problem.target)))
        for _ in range(2 if held else 0):  # The second pass mends the rounding of the first.
            gram = basis @ (problem.metric @ basis.T)
            lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-300))
            strengths, axes = np.linalg.eigh(gram / lengths / lengths[:, None])
            keep = strengths > 1e-13  # Weaker directions are rounding errors.
            basis = (axes[:, keep] / np.sqrt(strengths[keep]) / lengths[:, None]).T @ basis
        self._basis, self._dual = basis, problem.metric @ basis.T
        self.residual = self.project(self.project(problem.target))
        self._pull = problem.metric @ self.residual
        self.loss = max(float(self.residual @ self._pull), problem.floor)
        self._probes = np.vstack([self._pull, self._dual.T])

    def project(self, values: FloatArray) -> FloatArray:
        """The part of `values` that the terms held cannot imitate.

        Parameters
        ----------
        values : ndarray of shape (..., points)

        Returns
        -------
        ndarray of shape (..., points)
        """
        return values - (values @ self._dual) @ self._basis

    def _left(self, overlaps: FloatArray, squares: FloatArray) -> FloatArray:
        """The loss left by candidates with these overlaps (..., probes) and squared lengths."""
        new = squares - np.einsum("...i,...i", overlaps[..., 1:], overlaps[..., 1:])
        gain = np.where(new > _NEW * squares, overlaps[..., 0] ** 2 / new, 0.0)
        # The subtraction cannot resolve a smaller remainder than this.
        return np.maximum(self.loss - gain, 1e-12 * self.loss)

    def fitness(self, values: FloatArray) -> FloatArray:
        """The logarithm of the loss left by each candidate, once all is refitted.

        Parameters
        ----------
        values : ndarray of shape (points,) or (candidates, points)
            A candidate that is not finite everywhere gains nothing.

        Returns
        -------
        float or ndarray of shape (candidates,)
        """
        with np.errstate(all="ignore"):
            squares = np.einsum("...i,i...", values, self.problem.metric @ values.T)
            return np.log(self._left(values @ self._probes.T, squares))

    def product_fitness(self, left: FloatArray, right: FloatArray) -> FloatArray:
        """The `fitness` of every product of a row of `left` with a row of `right`.

        No product is ever formed: each sum over the points is one matrix multiplication.

        Parameters
        ----------
        left : ndarray of shape (m, points)
        right : ndarray of shape (n, points)

        Returns
        -------
        ndarray of shape (m, n)
        """
        if len(left) > len(right):  # The shorter side is the one to multiply by the probes.
            return self.product_fitness(right, left).T
        step = max(1, _BLOCK // self._probes.size)
        with np.errstate(all="ignore"):
            squares = self._product_squares(left.T.copy(), right.T.copy())
            overlaps = np.empty((len(left), len(self._probes), len(right)))
            for start in range(0, len(left), step):
                part = left[start : start + step, None, :] * self._probes
                product = part.reshape(-1, left.shape[1]) @ right.T
                overlaps[start : start + step] = product.reshape(len(part), -1, len(right))
            return np.log(self._left(overlaps.transpose(0, 2, 1), squares))

    def _product_squares(self, left: FloatArray, right: FloatArray) -> FloatArray:
        """The squared length of each column of `left` times each column of `right`."""
        first, second, factors = self.problem.links
        squares = np.zeros((left.shape[1], right.shape[1]))
        for start in range(0, len(factors), _LINKS):
            part = slice(start, start + _LINKS)
            i, j = first[part], second[part]
            squares += (left[i] * left[j] * factors[part, None]).T @ (right[i] * right[j])
        return squares

    def pair_fitness(self, values: FloatArray) -> FloatArray:
        """The `fitness` of every two rows of `values` as two terms.

        Parameters
        ----------
        values : ndarray of shape (candidates, points)

        Returns
        -------
        ndarray of shape (candidates, candidates)
            Infinite on and below the diagonal, and for two candidates that are parallel.
        """
        new = self.project(values)
        gram = new @ (self.problem.metric @ new.T)
        with np.errstate(all="ignore"):
            lengths = np.where(np.abs(new).max(axis=1) > _NEW_VALUE, gram.diagonal(), np.inf) ** 0.5
            cosines, alone = gram / lengths / lengths[:, None], new @ self._pull / lengths
            second = (alone - cosines * alone[:, None]) ** 2 / (1 - cosines**2)
            left = np.maximum(self.loss - alone[:, None] ** 2 - second, 1e-10 * self.loss)
            return np.where(np.triu(cosines**2 < 1 - 1e-8, 1), np.log(left), np.inf)

    def scaled_feature(self, column: int) -> Node:
        """A feature over its typical size: of order one, whatever its unit."""
        return scaled(1 / self.problem.scales[column], feature(column))

    def rank(self, trees: Sequence[Node], steps: int = 6) -> list[tuple[float, Node]]:
        """Fit and simplify each tree, conform it to what is known, and sort those that help.

        Parameters
        ----------
        trees : sequence of Node
        steps : int
            The most steps of the fit of each.

        Returns
        -------
        list of (float, Node)
            The `fitness` plus the complexity penalty, and the tree; the best first.
        """
        ranked = []
        for tree in trees:
            (tree,), loss = self.polish([tree], steps)
            if loss < self.loss:
                tree = simplify(tree)
                if (conformed := self.problem.knowledge.conformed(tree, ties=False)) != tree:
                    tree, loss = conformed, self.polish([conformed], steps=0)[1]
            if loss < self.loss:
                ranked.append((float(np.log(loss)) + self.price * term_size(tree), tree))
        ranked.sort(key=lambda pair: round(pair[0], TIES))
        return ranked

    def allows(self, tree: Node) -> bool:
        """Whether the tree is readable, obeys what is known, and has no pole where it is used."""
        # A term joined to its mirror images is as easy to read as any one of them.
        parts = summands(tree) if self.problem.knowledge.mirrors else [tree]
        return all(map(is_readable, parts)) and self.problem.admits([tree])

    def polish(
        self, terms: Sequence[Node], steps: int, tolerance: float = 3e-4
    ) -> tuple[Terms, float]:
        """Fit the constants inside `terms` by Levenberg-Marquardt with variable projection.

        That is, the coefficients are solved exactly at every step.

        Parameters
        ----------
        terms : sequence of Node
        steps : int
            The most steps.
        tolerance : float
            The fit ends when a step would gain less than this share of the loss.

        Returns
        -------
        terms : tuple of Node
        loss : float
            Infinite if a term is undefined, or adds nothing to those held.

        References
        ----------
        Golub and Pereyra, SIAM J. Numer. Anal. 10, 413 (1973).
        """
        with np.errstate(all="ignore"):
            tapes = [Tape(term, self.problem.columns) for term in terms]
            owners = [i for i, tape in enumerate(tapes) for _ in tape.slots]
            best = np.array([tape.values[slot] for tape in tapes for slot in tape.slots])
            loss, state = self._linear_fit(tapes)
            damping, moved = 1e-6, True  # Begin with a Gauss-Newton step.
            # After a failed step, a short fit turns cautious at once; a long one can feel its way.
            cautious = 0.3 if steps < 30 else 1e-4
            for _ in range(steps if owners and state else 0):
                if moved:
                    curvature, downhill, units = self._normal_equations(tapes, owners, *state)
                step = _solve(curvature, downhill, damping)
                # A heavily damped step is short anyway, and no sign of having arrived.
                if step @ downhill < tolerance * loss and damping < 1e-2:
                    break
                trial = best + step / units
                supply = iter(trial)
                for tape in tapes:
                    tape.update(supply)
                trial_loss, trial_state = self._linear_fit(tapes)
                moved = trial_loss < loss
                if moved:
                    best, loss, state, damping = trial, trial_loss, trial_state, damping / 8
                elif damping > 1e6:
                    break
                else:
                    damping = max(10 * damping, cautious)
        supply = iter(best)
        return tuple(with_constants(term, supply) for term in terms), loss

    def _normal_equations(
        self, tapes: list[Tape], owners: list[int], *state: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The Gauss-Newton matrix and vector for the inner constants, and the units of those."""
        values, pulled, coefficients, left = state
        slopes = np.array([row for tape in tapes for row in tape.gradient()])
        slopes *= coefficients[owners, None]
        units = np.abs(slopes).max(axis=1) + 1e-300
        slopes = self.project(slopes / units[:, None])
        cross = slopes @ pulled
        curvature = slopes @ (self.problem.metric @ slopes.T)
        ridge = 1e-13 * curvature.diagonal() + 1e-300  # Outweighs the rounding of the next line.
        curvature -= cross @ _solve(values @ pulled, cross.T, 1e-15 * len(tapes))
        curvature.flat[:: len(owners) + 1] += ridge
        return curvature, slopes @ left, units

    def _linear_fit(self, tapes: list[Tape]) -> tuple[float, tuple[FloatArray, ...]]:
        """The loss with the best coefficients, and what `_normal_equations` needs of that fit."""
        values = np.array([tape.value for tape in tapes])
        sizes = np.abs(values).max(axis=1)
        if not (sizes.min() > 1e-150 and sizes.max() < 1e150):  # Their squares must be floats.
            return np.inf, ()
        values = self.project(values / sizes[:, None])
        if np.abs(values).max(axis=1).min() < _NEW_VALUE:
            return np.inf, ()
        pulled = self.problem.metric @ values.T
        gram = values @ pulled
        coefficients = _solve(gram, values @ self._pull, 1e-14)
        if len(tapes) > 1:  # Normal equations lose digits; one refinement wins them back.
            coefficients += _solve(gram, (self.residual - coefficients @ values) @ pulled, 1e-14)
        left = self._pull - pulled @ coefficients
        loss = float((self.residual - coefficients @ values) @ left)
        if not np.isfinite(loss):
            return np.inf, ()
        return max(loss, self.problem.floor), (values, pulled, coefficients / sizes, left)


def _solve(gram: FloatArray, right: FloatArray, damping: float) -> FloatArray:
    """Solve a positive definite system with its diagonal raised; NaN if it is not one."""
    damped = gram.copy()
    damped.flat[:: len(gram) + 1] *= 1 + damping
    _, solution, failed = dposv(damped, right)
    return solution * np.nan if failed else solution
