"""Enumerate and grow: try all short products of simple factors, then extend the best."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.complexity import term_size
from nucbook.symbolic.expression.simplify import simplify
from nucbook.symbolic.expression.trees import (
    ONE,
    Node,
    Tape,
    Terms,
    apply,
    constant,
    evaluate,
    evaluate_all,
    feature,
    keeps_sign,
    replace,
    size,
)
from nucbook.symbolic.search.edits import best_loosened, distinct
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.task import TIES, Task, ranking, unit_rows

_LOOKED_AT = 300  # The products among which allowed ones are sought.

_Kind = Callable[[Problem, int], list[tuple[Node, int]]]


@dataclass(frozen=True)
class _Products:
    """Expressions, with their values scaled to at most one and what they add to a term's size."""

    trees: list[Node]
    values: FloatArray
    sizes: FloatArray

    @classmethod
    def of(cls, entries: Sequence[tuple[Node, int]], columns: FloatArray) -> "_Products":
        trees, sizes = [tree for tree, _ in entries], np.array([n for _, n in entries], float)
        return cls(trees, unit_rows(evaluate_all(trees, columns)), sizes)


def _powers(problem: Problem, column: int) -> list[tuple[Node, int]]:
    """A feature with its square, its root and their inverses, where they exist.

    Each comes with what it adds to the size of a product.
    """
    x, values = feature(column), problem.checked[column]
    found = [(x, 2), (apply("square", x), 3)]
    if values.min() >= 0:
        found.append((apply("sqrt", x), 3))
    if keeps_sign(values):
        found += [(apply("div", ONE, form), cost) for form, cost in found]
    return found


def _curves(problem: Problem, column: int) -> list[tuple[Node, int]]:
    """Factors that hold a constant, with starting values taken from the feature's own scale.

    In order: exp(-c/x), log(c x), 1/(x + c), a fast and a slow decay and a growth, a step up and
    a step down at the mean, and a bell on either side of it. Each comes with its size.
    """
    x, values, scale = feature(column), problem.checked[column], problem.scales[column]
    known = values[: problem.n]
    if len(np.unique(known)) <= 3:
        return []  # Its powers already make every function of it.
    found = []
    if keeps_sign(values):
        found.append((apply("exp", apply("div", constant(-np.sign(known[0]) * scale), x)), 6))
    if values.min() > 0:
        for unit in (scale, known.min()):
            found.append((apply("log", apply("mul", constant(1 / unit), x)), 6))
    if values.min() >= 0:
        found.append((apply("div", ONE, apply("add", x, constant(scale / 2))), 5))
    for rate in np.array([-2, -0.5, 0.5]) / known.std():
        found.append((apply("exp", apply("mul", constant(rate), x)), 6))
    for rate in np.array([-1.5, 1.5]) / known.std():
        if abs(rate * known.mean()) < 50:  # Far from zero, the exponential would overflow.
            rise = apply("exp", apply("mul", constant(rate), x))
            step = apply("add", rise, constant(np.exp(rate * known.mean())))
            found.append((apply("div", ONE, step), 9))
    for centre in np.quantile(known, [0.25, 0.7]):
        offset = apply("square", apply("sub", x, constant(centre)))
        found.append((apply("exp", apply("mul", constant(-1 / known.var()), offset)), 10))
    return found


def _of_column(problem: Problem, kind: _Kind, column: int) -> _Products:
    return _Products.of(kind(problem, column), problem.columns)


def _factors(problem: Problem, features: Sequence[int], *kinds: _Kind) -> _Products:
    """The factors of these kinds for each feature. The powers are led by 1."""
    parts = [_Products.of([(ONE, 0)] if _powers in kinds else [], problem.columns)]
    parts += [problem.once(_of_column, kind, column) for kind in kinds for column in features]
    trees = [tree for part in parts for tree in part.trees]
    values, sizes = (part.values for part in parts), (part.sizes for part in parts)
    return _Products(trees, np.concatenate([*values]), np.concatenate([*sizes]))


def _best(fitness: FloatArray, cost: FloatArray, count: int) -> list[tuple[int, int]]:
    """Row and column of the lowest scores. Equal fitness means the same product: keep one."""
    order = ranking(fitness + cost, 8 * count)  # Leaves room for the repeats.
    first = np.sort(np.unique(fitness.flat[order].round(8), return_index=True)[1])[:count]
    return [divmod(int(index), fitness.shape[1]) for index in order[first]]


def _times(left: _Products, right: _Products, pairs: list[tuple[int, int]]) -> _Products:
    i, j = np.transpose(pairs)
    trees = [apply("mul", left.trees[a], right.trees[b]) for a, b in pairs]
    values = unit_rows(left.values[i] * right.values[j])
    return _Products(trees, values, left.sizes[i] + right.sizes[j])


def _allowed(
    task: Task, left: _Products, right: _Products, fitness: FloatArray, cost: FloatArray
) -> Iterator[Node]:
    """The best products that conform to what is known. The very best may all be forbidden."""
    known = task.problem.knowledge
    for i, j in _best(fitness, cost, _LOOKED_AT):
        tree = known.conformed(simplify(apply("mul", left.trees[i], right.trees[j])), ties=False)
        if known.allows(tree):
            yield tree


def _children(node: Node, position: int) -> Iterator[tuple[Node, int]]:
    for child in node.args:
        yield child, position + 1
        position += size(child)


def _factor_positions(node: Node, position: int = 0) -> Iterator[int]:
    """Where the factors of a product are."""
    if node.op not in ("mul", "div"):
        yield position
        return
    for child, at in _children(node, position):
        yield from _factor_positions(child, at)


def _sites(node: Node, position: int = 0, parent: str = "") -> Iterator[tuple[int, str]]:
    """Where a term can be scaled or added to, leaving out places that repeat their parent."""
    if parent in ("", "add", "sub", "exp", "log"):
        yield position, "scale"
    if parent not in ("", "add", "sub"):
        yield position, "add"
    for child, at in _children(node, position):
        yield from _sites(child, at, node.op)


class Monomials:
    """Products of up to three plain powers: the simplest terms, and very quick to search."""

    def __init__(self, problem: Problem, features: Sequence[int]) -> None:
        self._powers = _factors(problem, features, _powers)

    def best(self, task: Task, start: Node) -> Node:
        """The best allowed product found from scratch, or `start` if that is better."""
        beam = _Products.of([(start, size(start))], task.problem.columns)
        found, beam = [(task.fitness(beam.values)[0], start)], self._powers
        for _ in range(2):
            fitness = task.product_fitness(beam.values, self._powers.values)
            cost = task.price * (beam.sizes[:, None] + self._powers.sizes)
            if task.problem.knowledge.restricts:
                for tree in islice(_allowed(task, beam, self._powers, fitness, cost), 1):
                    found.append((task.fitness(evaluate(tree, task.problem.columns)), tree))
            pairs = _best(fitness, cost, 12)
            beam = _times(beam, self._powers, pairs)
        if task.problem.knowledge.allows(best := simplify(beam.trees[0])):
            found.append((fitness[pairs[0]], best))
        return min(found, key=lambda pair: round(pair[0] + task.price * size(pair[1]), TIES))[1]

    def best_pairs(self, task: Task, count: int) -> list[tuple[Node, Node]]:
        """The best sums of two of the shortest products, out of all such sums."""
        table, points = self._powers, len(task.residual)
        room = int(np.clip(2_000_000 // points, 50, 500))  # Products: at most 16 MB of values.
        for _ in range(2):
            sizes = table.sizes[:, None] + self._powers.sizes
            pairs = [divmod(int(index), sizes.shape[1]) for index in ranking(sizes, 3 * room)]
            # Equal products have equal overlaps with an arbitrary vector.
            marks = _times(table, self._powers, pairs).values @ np.cos(np.arange(points))
            unlike = np.sort(np.unique(marks.round(8), return_index=True)[1])[:room]
            table = _times(table, self._powers, [pairs[i] for i in unlike])
        cost = task.price * (table.sizes[:, None] + table.sizes)
        found = _best(task.pair_fitness(table.values), cost, count)
        return [(simplify(table.trees[i]), simplify(table.trees[j])) for i, j in found]


def _curved_terms(task: Task, features: Sequence[int], count: int) -> list[Node]:
    """The most promising curves of different shapes, each alone and times its best power."""
    curves, powers = (_factors(task.problem, features, kind) for kind in (_curves, _powers))
    if not curves.trees:
        return []
    fitness = task.product_fitness(curves.values, powers.values)
    scores = (fitness + task.price * powers.sizes).round(TIES)
    found: list[Node] = []
    for i in np.argsort(scores.min(axis=1), kind="stable"):
        with_power = apply("mul", curves.trees[i], powers.trees[scores[i].argmin()])
        found = distinct([*found, simplify(curves.trees[i]), simplify(with_power)])
        if len(found) >= count:
            break
    return found[:count]


@dataclass(frozen=True)
class Enumerate:
    """Score whole tables of products at once, and keep extending the best of them.

    The factors are x, its square and its root, their inverses, 1/(x + c), log x, exponentials,
    smooth steps and bells. A term that is backfitted is also *grown*: a factor is
    exchanged, or a piece s becomes s + c g, s (1 + c g), s/(1 + c g) or s exp(c g), for any simple
    factor g.

    Parameters
    ----------
    depth : int
        The most factors in a new term.
    beam : int
        How many products of each length are extended, at effort 1.
    """

    depth: int = 4
    beam: int = 24

    def propose(
        self,
        task: Task,
        features: Sequence[int],
        rng: np.random.Generator,
        effort: float,
        rival: Node | None = None,
    ) -> list[Node]:
        """Suggest terms; see `Engine`."""
        powers = _factors(task.problem, features, _powers)
        factors = _factors(task.problem, features, _powers, _curves)
        width = max(6, round(self.beam * effort))
        keep = 2 if effort < 0.5 else 3
        # A curve can look poor until its constant is fitted. For a short law the exact one matters.
        curves = _curved_terms(task, features, 12) if len(task.held) <= 3 else []
        if rival is None:
            return self._extend(task, powers, factors, width, self.depth - 1, keep) + curves
        stubs = distinct(simplify(replace(rival, at, ONE)) for at in _factor_positions(rival))
        start = _Products.of([(t, term_size(t)) for t in [rival, *stubs]], task.problem.columns)
        exchanged = self._extend(task, start, factors, width // 2, 2, keep)
        return exchanged + self._grow(task, rival, powers, keep) + curves

    def short_formulas(self, task: Task, features: Sequence[int], n_terms: int) -> list[Terms]:
        """Suggest whole formulas: the best single curves and sums of two products; see `Engine`."""
        curves = task.rank(_curved_terms(task, features, 16), steps=30)
        formulas: list[Terms] = [(tree,) for _, tree in curves[:2] if task.allows(tree)]
        if n_terms > 1:
            for first, second in Monomials(task.problem, features).best_pairs(task, 3):
                first = best_loosened(Task(task.problem, (ONE, second), task.price), first)
                second = best_loosened(Task(task.problem, (ONE, first), task.price), second)
                formulas.append((first, second))
        return formulas

    @staticmethod
    def _extend(
        task: Task, beam: _Products, factors: _Products, width: int, rounds: int, keep: int
    ) -> list[Node]:
        """Beam search: multiply by every factor, go on with the best, and keep the very best."""
        found: list[Node] = []
        for _ in range(rounds):
            fitness = task.product_fitness(beam.values, factors.values)
            cost = task.price * (beam.sizes[:, None] + factors.sizes)
            if task.problem.knowledge.restricts:
                found += islice(_allowed(task, beam, factors, fitness, cost), keep)
            beam = _times(beam, factors, _best(fitness, cost, width))
            found += beam.trees[:keep]
        return distinct(map(simplify, found))

    @staticmethod
    def _grow(task: Task, term: Node, powers: _Products, keep: int) -> list[Node]:
        """Score every growth by its first step in the new constant c, starting from c = 0."""
        with np.errstate(all="ignore"):
            tape = Tape(term, task.problem.columns, everywhere=True)
            slope, value = tape.derivatives(), tape.values
            sites = [(at, how) for at, how in _sites(term) if np.ndim(value[at])]
            rows = [slope[at] * (value[at] if how == "scale" else 1) for at, how in sites]
        inside = Task(task.problem, (*task.held, term))
        fitness = inside.product_fitness(unit_rows(np.array(rows)), powers.values)
        grown = []
        for site, factor in _best(fitness, task.price * powers.sizes, keep):
            (at, how), g = sites[site], powers.trees[factor]
            piece, small = tape.nodes[at], apply("mul", constant(0), g)
            if how == "add":
                forms = [apply("add", piece, small)]
            else:
                line = apply("add", ONE, small)
                forms = [apply("mul", piece, line), apply("div", piece, line)]
                forms.append(apply("mul", piece, apply("exp", small)))
                if evaluate(g, task.problem.checked).min() > 0 and not g.args:
                    forms.append(apply("mul", piece, apply("pow", g, constant(0))))
            grown += [replace(term, at, form) for form in forms]
        return grown
