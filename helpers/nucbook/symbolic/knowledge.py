"""What is known of a law before the fit: its symmetries, its exponents and its limits.

All of it comes down to one test, `Knowledge.allows`, which every term of every engine must pass.
A sum of terms that each have a symmetry or a limit has it too.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.simplify import as_power, simplify
from nucbook.symbolic.expression.trees import (
    ONE,
    Node,
    Terms,
    apply,
    constants,
    evaluate,
    feature,
    number,
    walk,
)

_PROBES = 40  # Points at which a symmetry or a limit is tested.
_ROUNDING = 1e-9  # Numbers that differ by less than this share are equal.
_FAR = (1e12, 1e24)  # The factors t between which the growth of a term is measured.
_SLOPE = 5e-3  # The error allowed in that power of t. A logarithm counts as 0.025.
_LARGEST_DENOMINATOR = 12


@dataclass(frozen=True)
class Symmetry:
    """A change of the features that leaves the target as it is, or only changes its sign.

    The swaps and the changes of sign are made together. Features that are not named stay as they
    are, so a feature computed from others must be named if it changes with them.

    Parameters
    ----------
    swap : mapping of str to str
        Pairs of features that change places. The columns of a plain array are ``x0``, ``x1``, ...
    flip : sequence of str
        Features that change sign.
    odd : bool
        Whether the target changes sign.
    exempt : sequence of str
        Features that break the symmetry, as a magnetic field breaks that of time reversal.
        A term that holds one of them need not obey it.

    Examples
    --------
    Two bodies can change places, and a spring pulls back alike on both sides:

    >>> bodies = Symmetry(swap={"m1": "m2"})
    >>> spring = Symmetry(flip=["x"], odd=True)
    """

    swap: Mapping[str, str] = field(default_factory=dict)
    flip: Sequence[str] = ()
    odd: bool = False
    exempt: Sequence[str] = ()


@dataclass(frozen=True)
class Limit:
    """A bound on how fast the target grows, far from the data.

    Each feature in `scaling` is multiplied by t to some power. As t goes to infinity, no term may
    grow faster than ``t**power``.

    Parameters
    ----------
    scaling : mapping of str to float
        The power of t for each feature that changes. A negative one sends the feature to zero.
    power : float
        With 0 the target stays finite, and with a negative power it vanishes.
    exempt : sequence of str
        A term that holds one of these features need not obey the limit.

    Examples
    --------
    A force dies away at least as 1/r, and an energy is at most proportional to the size:

    >>> force = Limit({"r": 1}, power=-1)
    >>> energy = Limit({"volume": 1, "area": 2 / 3}, power=1)
    """

    scaling: Mapping[str, float]
    power: float = 0.0
    exempt: Sequence[str] = ()


def columns_of(tree: Node) -> set[int]:
    """The columns that a tree reads."""
    return {int(node.value) for node in walk(tree) if node.op == "feature"}


@dataclass(frozen=True)
class Mirror:
    """A `Symmetry` in terms of columns: column i becomes ``signs[i]`` times column ``order[i]``."""

    order: tuple[int, ...]
    signs: tuple[int, ...]
    parity: int
    exempt: frozenset[int]

    def reflect(self, columns: FloatArray) -> FloatArray:
        """The mirror images of some points, of shape (features, points)."""
        return columns[list(self.order)] * np.array(self.signs)[:, None]

    def image(self, tree: Node) -> Node:
        """The tree whose value at a point is that of `tree` at the point's mirror image."""
        if tree.op != "feature":
            return tree._replace(args=tuple(map(self.image, tree.args)))
        column = int(tree.value)
        other = feature(self.order[column])
        return other if self.signs[column] > 0 else apply("mul", number(-1), other)

    def holds(self, tree: Node, points: FloatArray) -> bool:
        """Whether a term has the symmetry at these points, or is exempt from it."""
        if self.exempt and self.exempt & columns_of(tree):
            return True
        here, there = evaluate(tree, points), evaluate(tree, self.reflect(points))
        with np.errstate(all="ignore"):
            gap = np.abs(there - self.parity * here).max()
        return bool(np.isfinite(gap) and gap <= _ROUNDING * np.abs(here).max())

    def completed(self, tree: Node) -> Node:
        """A term plus its mirror image, or minus it if the target is odd."""
        return simplify(apply("add" if self.parity > 0 else "sub", tree, self.image(tree)))


@dataclass(frozen=True)
class GrowthBound:
    """A `Limit` in terms of columns: column i is multiplied by t to the power ``rates[i]``."""

    rates: tuple[float, ...]
    power: float
    exempt: frozenset[int]

    def holds(self, tree: Node, points: FloatArray) -> bool:
        """Whether a term grows no faster than it may, on the way out from these points."""
        if self.exempt and self.exempt & columns_of(tree):
            return True
        with np.errstate(all="ignore"):
            scales = np.array(_FAR)[:, None, None] ** np.array(self.rates)[:, None]
            near, far = (np.abs(evaluate(tree, points * scale)).max() for scale in scales)
            most = near * (_FAR[1] / _FAR[0]) ** (self.power + _SLOPE)
        return bool(np.isfinite(far) and far <= most)


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that a term must obey. `of` makes one; without arguments it allows every term.

    Attributes
    ----------
    mirrors : tuple of Mirror
        The symmetries.
    steps : tuple of Fraction
        If there are any, each exponent is a whole multiple of one of them.
    growths : tuple of GrowthBound
        The limits.
    rules : tuple of callable
        Further tests of a term.
    probes : ndarray of shape (features, points)
        Where symmetries and limits are tested.
    names : tuple of str
        The names of the features.
    """

    mirrors: tuple[Mirror, ...] = ()
    steps: tuple[Fraction, ...] = ()
    growths: tuple[GrowthBound, ...] = ()
    rules: tuple[Callable[[Node], bool], ...] = ()
    probes: FloatArray = field(default_factory=lambda: np.empty((0, 0)))
    names: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        columns: FloatArray,
        symmetry: Symmetry | Sequence[Symmetry] | None = None,
        exponents: float | Sequence[float] | None = None,
        limit: Limit | Sequence[Limit] | None = None,
        rules: Iterable[Callable[[Node], bool]] = (),
    ) -> "Knowledge":
        """Check the options of `MISR` against a table.

        Parameters
        ----------
        names : sequence of str
            The names of the features.
        columns : ndarray of shape (features, points)
            Their values, wherever the formula will be used.
        symmetry, exponents, limit
            As for `MISR`.
        rules : iterable of callable
            Further tests, each of which takes a term and says whether it is allowed.

        Returns
        -------
        Knowledge
        """
        # Each feature is drawn by itself, so that a term cannot pass by an accident of the table,
        # such as two columns that are always equal, or one that is nearly always zero.
        rng = np.random.default_rng(0)
        probes = np.array([rng.choice(np.unique(column), _PROBES) for column in columns])
        return cls(
            tuple(_mirror(one, names) for one in _several("symmetry", symmetry, Symmetry)),
            tuple(_step(one) for one in _several("exponents", exponents, Real)),
            tuple(_growth(one, names) for one in _several("limit", limit, Limit)),
            tuple(rules),
            probes,
            tuple(names),
        )

    @property
    def restricts(self) -> bool:
        """Whether anything is known at all."""
        return bool(self.mirrors or self.steps or self.growths or self.rules)

    @cached_property
    def intercept(self) -> Terms:
        """The tree 1 if a formula may have an intercept, or else nothing."""
        return (ONE,) if self.allows(ONE) else ()

    def allows(self, term: Node) -> bool:
        """Whether a term obeys all that is known. The tree 1 stands for the intercept."""
        return (
            (not self.steps or all(map(self._has_simple_exponent, walk(term))))
            and all(rule(term) for rule in self.rules)
            and all(growth.holds(term, self.probes) for growth in self.growths)
            and all(mirror.holds(term, self.probes) for mirror in self.mirrors)
        )

    def conformed(self, term: Node, ties: bool = True) -> Node:
        """A term with its exponents rounded, and with its mirror images added where it lacks them.

        The result may still not be allowed: nothing can mend a wrong limit. An image repeats the
        constants inside the term; without `ties`, such a term gets none.
        """
        if self.steps and (rounded := self._rounded(term)) != term:
            term = simplify(rounded)
        for mirror in self.mirrors:
            if (ties or not constants(term)) and not mirror.holds(term, self.probes):
                term = mirror.completed(term)
        return term

    def _nearest(self, exponent: float) -> float:
        multiples = [round(exponent * step.denominator) / step.denominator for step in self.steps]
        return min(multiples, key=lambda multiple: abs(multiple - exponent))

    def _has_simple_exponent(self, node: Node) -> bool:
        if node.op not in ("pow", "sqrt"):
            return True
        if node.op == "pow" and node.args[1].op != "number":
            return False
        exponent = as_power(node)[1]
        return abs(self._nearest(exponent) - exponent) < _ROUNDING

    def _rounded(self, node: Node) -> Node:
        node = node._replace(args=tuple(map(self._rounded, node.args)))
        base, exponent, _ = as_power(node)
        if self._has_simple_exponent(node) or not np.isfinite(exponent):
            return node
        return apply("pow", base, number(self._nearest(exponent)))


def _several(option: str, given: Any, kind: type) -> list[Any]:
    """An option that may be None, one thing or a list of things, as a list."""
    if given is None:
        return []
    found = list(given) if isinstance(given, list | tuple | np.ndarray) else [given]
    if not all(isinstance(one, kind) for one in found):
        what = "number" if kind is Real else kind.__name__
        raise ValueError(f"{option} must be a {what} or a list of them, not {given!r}.")
    return found


def find_columns(option: str, wanted: Iterable[str], names: Sequence[str]) -> list[int]:
    """The columns of the features that an option names, or a `ValueError`."""
    wanted = [wanted] if isinstance(wanted, str) else list(wanted)
    if unknown := [name for name in wanted if name not in names]:
        raise ValueError(
            f"{option} names {unknown[0]!r}, which is no feature; choose from {', '.join(names)}."
        )
    return [list(names).index(name) for name in wanted]


def _mirror(symmetry: Symmetry, names: Sequence[str]) -> Mirror:
    if not isinstance(symmetry.swap, Mapping):
        raise ValueError(f"swap must be a dict such as {{'a': 'b'}}, not {symmetry.swap!r}.")
    left = find_columns("symmetry", symmetry.swap, names)
    right = find_columns("symmetry", symmetry.swap.values(), names)
    flipped = find_columns("symmetry", symmetry.flip, names)
    order, signs = np.arange(len(names)), np.ones(len(names), int)
    order[left], order[right], signs[flipped] = right, left, -1
    if not (left or flipped):
        raise ValueError("A symmetry must swap or flip at least one feature.")
    if (order[order] != np.arange(len(names))).any() or (signs[order] != signs).any():
        raise ValueError(
            "A symmetry done twice must change nothing: let each feature have one partner, and "
            "flip both of a pair or neither. To permute three features, give a list of two swaps."
        )
    exempt = frozenset(find_columns("symmetry", symmetry.exempt, names))
    return Mirror(tuple(order.tolist()), tuple(signs.tolist()), -1 if symmetry.odd else 1, exempt)


def _step(exponent: Any) -> Fraction:
    if np.isfinite(float(exponent)):
        step = Fraction(float(exponent)).limit_denominator(_LARGEST_DENOMINATOR)
        if step.numerator == 1 and abs(step - exponent) < _ROUNDING:
            return step
    raise ValueError(
        f"exponents holds {exponent!r}; give the steps whose multiples are allowed, from "
        f"1, 1/2, 1/3, ... 1/{_LARGEST_DENOMINATOR}."
    )


def _growth(limit: Limit, names: Sequence[str]) -> GrowthBound:
    if not (isinstance(limit.scaling, Mapping) and limit.scaling):
        raise ValueError(f"A limit needs a dict such as {{'r': 1}}, not {limit.scaling!r}.")
    powers = [*limit.scaling.values(), limit.power]
    if not all(isinstance(power, Real) and abs(power) <= 10 for power in powers):
        raise ValueError(f"The powers of a limit must be numbers from -10 to 10, not {powers}.")
    rates = np.zeros(len(names))
    rates[find_columns("limit", limit.scaling, names)] = powers[:-1]
    exempt = frozenset(find_columns("limit", limit.exempt, names))
    return GrowthBound(tuple(rates.tolist()), float(limit.power), exempt)
