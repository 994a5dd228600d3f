"""Description length: the one scale on which formulas of all sizes are compared.

It is the length of a message that holds the formula, its constants and its residuals. A longer
formula wins only if it shortens the residuals by more than it adds itself. All lengths are in
nats, which are bits times ln 2.

References
----------
Bartlett, Desmond and Ferreira, Exhaustive symbolic regression, arXiv:2211.11461.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from nucbook.symbolic.expression.complexity import count_form_constants, count_nodes
from nucbook.symbolic.expression.trees import ONE, Node, walk, without_one
from nucbook.symbolic.simple_numbers import as_simple

#: The length of a node, as if it were one of eight symbols.
NODE_LENGTH = float(np.log(8))


def structure_length(terms: Sequence[Node]) -> float:
    """The length of a formula without its fitted constants; the term 1 stands for an intercept."""
    varying = without_one(terms)
    nodes = count_nodes(varying) - (0 if ONE in terms else 2)
    numbers = [node.value for term in varying for node in walk(term) if node.op == "number"]
    return NODE_LENGTH * nodes + sum(simple.length for simple in map(as_simple, numbers) if simple)


def constant_lengths(effects: ArrayLike, variance: float) -> np.ndarray:
    """The length of each fitted constant θ, about ln(θ/σ): that of its significant digits."""
    return np.log1p(np.asarray(effects) / np.sqrt(variance))


def residual_length(chi2: float, n: int, variance: float) -> float:
    """The negative log-likelihood of n normal residuals, less n ln √(2πe), which all share."""
    return n / 2 * np.log(variance) + (chi2 / variance - n) / 2


def description_length(terms: Sequence[Node], chi2: float, n: int, effects: ArrayLike) -> float:
    """The length of a formula, its constants and its residuals, for noise of unknown size.

    Parameters
    ----------
    terms : sequence of Node
        The tree 1 among them stands for an intercept.
    chi2 : float
        The sum of the squares of residual/σ. To compare fits with different σ, add the sum of
        ln σ over the rows to each length.
    n : int
        The rows.
    effects : float or array of shape (constants,)
        For each fitted constant θ, the norm of (θ ∂f/∂θ)/σ over the rows. The norm of y/σ, as one
        number for all, is a quick estimate.

    Returns
    -------
    float
        In nats.
    """
    variance = chi2 / n
    count = count_form_constants(terms)
    digits = constant_lengths(np.broadcast_to(effects, count), variance).sum()
    return float(structure_length(terms) + digits + residual_length(chi2, n, variance))
