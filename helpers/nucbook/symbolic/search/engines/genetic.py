"""Genetic programming with gplearn. Its private names are touched here and nowhere else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from gplearn.fitness import _Fitness
from gplearn.functions import _Function
from gplearn.genetic import SymbolicRegressor

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.simplify import scaled, summands
from nucbook.symbolic.expression.trees import (
    OPERATORS,
    Node,
    apply,
    constant,
    evaluate,
    evaluate_all,
    keeps_sign,
)
from nucbook.symbolic.search.edits import distinct
from nucbook.symbolic.search.task import Task


def _divide(top: FloatArray, bottom: FloatArray) -> FloatArray:
    """Ordinary division; NaN throughout if there is a pole among or between the points."""
    return top / bottom if keeps_sign(bottom) else top * np.nan


def as_tree(program: Sequence[object], leaves: Sequence[Node]) -> Node:
    """Read a gplearn program, in which column i stands for ``leaves[i]``."""

    def read(tokens: Iterator[object]) -> Node:
        token = next(tokens)
        if isinstance(token, _Function):
            return apply(token.name, *[read(tokens) for _ in range(token.arity)])
        return leaves[token] if isinstance(token, int) else constant(token)  # type: ignore[arg-type]

    return read(iter(program))


@dataclass(frozen=True)
class GPLearn:
    """Breed terms with gplearn, using the task's fitness and unprotected operators.

    Parameters
    ----------
    population : int
        The programs in a generation, at effort 1.
    generations : int
        The generations of one search.
    operators : tuple of str
        What programs are built from. Naming an operator twice makes it twice as likely.
    """

    population: int = 100
    generations: int = 6
    operators: tuple[str, ...] = ("add", "sub", "mul", "mul", "div", "div", "square", "sqrt", "exp")

    def propose(
        self,
        task: Task,
        features: Sequence[int],
        rng: np.random.Generator,
        effort: float,
        rival: Node | None = None,
    ) -> list[Node]:
        """Suggest terms; see `Engine`. A rival joins the features, so programs can build on it."""
        leaves = [task.scaled_feature(column) for column in features]
        if rival is not None:
            leaves += [scaled(1 / np.abs(evaluate(rival, task.problem.columns)).mean(), rival)] * 2
        X = evaluate_all(leaves, task.problem.columns).T
        functions = {**OPERATORS, "div": _divide}
        regressor = SymbolicRegressor(
            population_size=max(20, round(self.population * effort)),
            generations=self.generations if rival is None else max(2, self.generations // 2),
            tournament_size=7,
            function_set=[_Function(functions[op], op, OPERATORS[op].nin) for op in self.operators],
            metric=_Fitness(lambda y, values, w: float(task.fitness(values)), False),
            parsimony_coefficient=task.price,
            stopping_criteria=-np.inf,  # A logarithm may be negative, which would end the run.
            const_range=(0.0, 2.0),
            init_depth=(1, 3),
            p_crossover=0.5,
            p_subtree_mutation=0.2,
            p_hoist_mutation=0.05,
            p_point_mutation=0.2,
            p_point_replace=0.25,
            low_memory=True,
            random_state=int(rng.integers(2**31)),
        )
        with np.errstate(all="ignore"):
            regressor.fit(X, task.residual)
        programs = sorted(regressor._programs[-1], key=lambda program: program.fitness_)
        unlike = {round(p.raw_fitness_, 8): p for p in reversed(programs)}
        best = sorted(unlike.values(), key=lambda program: program.fitness_)[:10]
        return distinct(term for p in best for term in summands(as_tree(p.program, leaves)))
