"""Genetic programming with Operon, an optional extra."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from nucbook.symbolic.expression.simplify import summands
from nucbook.symbolic.expression.trees import Node, apply, constant, evaluate_all
from nucbook.symbolic.search.edits import distinct
from nucbook.symbolic.search.task import Task


def _as_tree(nodes: Sequence[Any], leaves: dict[int, Node]) -> Node:
    """Read Operon's postfix list, in which the first argument is the one nearest its operator."""
    stack: list[Node] = []
    for node in nodes:
        if node.IsConstant:
            stack.append(constant(node.Value))
        elif node.IsVariable:
            stack.append(apply("mul", constant(node.Value), leaves[node.HashValue]))
        else:
            stack.append(apply(node.Type.name.lower(), *[stack.pop() for _ in range(node.Arity)]))
    return stack.pop()


@dataclass(frozen=True)
class Operon:
    """Breed terms with Operon, which is compiled and fits constants as it goes.

    Operon takes no custom fitness, so it fits the plain residual of the main target. Its
    candidates are then scored like those of any other engine.

    Parameters
    ----------
    evaluations : int
        The evaluations of one search, at effort 1.
    max_length : int
        The most nodes in one of its programs, not counting the factor on each feature.

    References
    ----------
    Burlacu, Kronberger and Kommenda, GECCO 2020 Companion, 1562.
    """

    evaluations: int = 6000
    max_length: int = 9

    @staticmethod
    def available() -> bool:
        """Whether pyoperon is installed."""
        return find_spec("pyoperon") is not None

    def propose(
        self,
        task: Task,
        features: Sequence[int],
        rng: np.random.Generator,
        effort: float,
        rival: Node | None = None,
    ) -> list[Node]:
        """Suggest terms; see `Engine`."""
        if not self.available():
            raise ImportError(
                "The engine 'operon' needs pyoperon: install nucbook[operon] (Linux on x86-64 "
                "or Apple silicon), or choose engine='enumerate' or 'gplearn'."
            )
        from pyoperon.sklearn import SymbolicRegressor

        problem = task.problem
        seen = np.flatnonzero(problem.weights[: problem.n])
        leaves = [task.scaled_feature(column) for column in features]
        X = evaluate_all(leaves, problem.columns[:, seen]).T
        residual = task.residual[seen]
        evaluations = max(500, round(self.evaluations * effort))
        regressor = SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,square,sqrt,exp,constant,variable",
            objectives=["r2", "length"],
            population_size=evaluations // 30,
            max_evaluations=evaluations,
            max_length=self.max_length,
            initialization_max_length=self.max_length,
            optimizer_iterations=1,
            random_state=int(rng.integers(2**31)),
        ).fit(X, residual / (np.abs(residual).max() or 1))
        by_hash = {key: leaves[int(name[1:]) - 1] for key, name in regressor.variables_.items()}
        front = sorted(regressor.pareto_front_, key=lambda entry: entry["mean_squared_error"])
        trees = [_as_tree(entry["tree"].Nodes, by_hash) for entry in front]
        return distinct(term for tree in trees for term in summands(tree))[:12]
