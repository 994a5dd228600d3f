"""The terms that the search for the whole force chooses from."""

import functools
import itertools
from dataclasses import replace

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.force.model import Force
from nucbook.force.terms import (
    OPERATOR_WEIGHTS,
    SCOPES,
    SHAPES,
    OperatorTerm,
    weights,
    with_strengths,
)
from nucbook.force.waves import OPERATORS, SECTORS


def _signature(term: OperatorTerm) -> FloatArray:
    """What a term does to np and to pp, apart from its shape."""
    return np.ravel([weights(system, term.operator, term.scope) for system in ("np", "pp")])


@functools.cache
def candidate_terms() -> tuple[OperatorTerm, ...]:
    """All the different terms that the search chooses from.

    Returns
    -------
    tuple of OperatorTerm
        Each with strength zero.
    """
    different: dict[tuple, OperatorTerm] = {}
    for operator, scope in itertools.product(OPERATOR_WEIGHTS, SCOPES):
        if scope.startswith("np") and operator != "central":
            continue
        if operator not in OPERATORS and not scope.startswith("triplet-"):
            continue
        term = OperatorTerm(operator, scope, "")
        if (factors := _signature(term)).any():
            different.setdefault(tuple(factors / factors[factors != 0][0]), term)
    return tuple(term._replace(shape=shape) for term in different.values() for shape in SHAPES)


@functools.cache
def sector_basis() -> tuple[list[OperatorTerm], FloatArray]:
    """The candidates that act in one sector, and the matrix that makes all candidates of them."""
    terms = candidate_terms()
    basis = [t for t in terms if t.operator in OPERATORS and t.scope.removeprefix("np ") in SECTORS]
    known, wanted = (
        np.array([np.kron(_signature(t), np.equal(SHAPES, t.shape)) for t in group]).T
        for group in (basis, terms)
    )
    return basis, np.linalg.lstsq(known, wanted)[0].round(9)


def candidate_indices(force: Force) -> list[int]:
    """Where the terms of a force stand among the candidates."""
    bare = [term._replace(strength=0.0) for term in force.terms]
    if not set(bare) <= set(candidate_terms()):
        raise ValueError("This force has terms that are not among `candidate_terms`.")
    return [candidate_terms().index(term) for term in bare]


def unselected_force(force: Force) -> Force:
    """The same potential, written with all 120 independent terms, so that a refit chooses none.

    The constants of the shapes are still those of `force`, and carry a trace of its assumptions.

    Parameters
    ----------
    force : Force
        Made of `candidate_terms`.

    Returns
    -------
    Force
        Without a covariance.
    """
    basis, mixtures = sector_basis()
    held = candidate_indices(force)
    strengths = mixtures[:, held] @ force.parameters[: len(held)]
    return replace(force, terms=with_strengths(basis, strengths), covariance=None)
