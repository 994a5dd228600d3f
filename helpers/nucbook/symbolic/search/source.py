"""Where candidate terms come from: the engines, on sampled features, and a pool of past ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.complexity import term_size
from nucbook.symbolic.expression.trees import Node, evaluate, shape
from nucbook.symbolic.search.engines import Engine, Linear
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.selection import feature_importance, sample_features
from nucbook.symbolic.search.task import Task, ranking, unit_rows

_POOL = 300  # Past candidates kept for later steps.
_RECALLED = 3  # Those of them that join each search.
_FEWEST_OFFERED, _MOST_OFFERED = 4, 24  # Features in a search, whose cost grows with their square.


@dataclass(frozen=True)
class Settings:
    """The options of one search; `MISR` describes them."""

    n_terms: int
    max_nodes: int
    engines: tuple[Engine | Linear, ...]
    effort: float
    parsimony: float
    n_folds: int
    max_features: float
    importance: bool
    pareto: bool
    revisit: bool
    early_stopping: bool
    tether: float
    n_jobs: int | None

    @property
    def linear(self) -> Linear | None:
        """The linear engine, if that is the one. It seeks whole formulas, and proposes no terms."""
        return next((engine for engine in self.engines if isinstance(engine, Linear)), None)

    def propose(
        self, task: Task, features: list[int], rng: np.random.Generator, rival: Node | None = None
    ) -> list[Node]:
        """The proposals of all engines together."""
        engines = [engine for engine in self.engines if not isinstance(engine, Linear)]
        proposals = [e.propose(task, features, rng, self.effort, rival) for e in engines]
        return [tree for trees in proposals for tree in trees]


class TermSource:
    """What a search remembers between its steps: the features' importance, and past candidates."""

    def __init__(self, problem: Problem, settings: Settings, rng: np.random.Generator) -> None:
        self.settings, self.rng, self._columns = settings, rng, problem.columns
        self.usable = problem.varying
        self.importance = np.zeros(len(problem.columns))
        self.importance[self.usable] = 1 / max(len(self.usable), 1)
        self._pool: dict[tuple, tuple[Node, FloatArray]] = {}

    def weigh_features(self, residual: FloatArray) -> None:
        """Measure the importance of the features for a residual of the training points."""
        X = self._columns[self.usable, : len(residual)].T
        self.importance[self.usable] = feature_importance(X, residual, self.rng)

    def features(self, everything: bool = False) -> list[int]:
        """Draw the columns for one search: the share `max_features`, or as many as possible."""
        share = 1 if everything else self.settings.max_features
        count = min(max(_FEWEST_OFFERED, round(share * len(self.usable))), _MOST_OFFERED)
        if count >= len(self.usable):
            return self.usable.tolist()
        return self.usable[sample_features(self.importance[self.usable], count, self.rng)].tolist()

    def remember(self, trees: Sequence[Node]) -> None:
        """Put these trees at the end of the pool, and let the oldest go."""
        for tree in trees:
            self._pool.pop(shape(tree), None)
            self._pool[shape(tree)] = (tree, unit_rows(evaluate(tree, self._columns)[None])[0])
        self._pool = dict(list(self._pool.items())[-_POOL:])

    def recall(self, task: Task) -> list[Node]:
        """The past candidates that suit this task best."""
        if not self._pool:
            return []
        trees, values = zip(*self._pool.values(), strict=True)
        scores = task.fitness(np.array(values)) + task.price * np.array([*map(term_size, trees)])
        return [trees[i] for i in ranking(scores, _RECALLED)]
