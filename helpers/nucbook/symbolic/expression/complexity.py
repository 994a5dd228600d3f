"""How long a term or a formula is, and whether a person can still read it."""

from collections.abc import Sequence

from nucbook.symbolic.expression.simplify import is_reciprocal
from nucbook.symbolic.expression.trees import FUNCTIONS, ONE, Node, constants, size, without_one

#: The most nodes in one term, with its coefficient and its sign.
MAX_TERM_NODES = 18
_MAX_CONSTANTS = 2  # Inside one term: enough for a bell, with its centre and its width.
_MAX_NESTING = 2  # Allows 1/(exp(x) + c), but not a further sum inside the exponential.


def term_nodes(term: Node) -> int:
    """The nodes that a term adds to a formula, with its coefficient and its plus sign."""
    return size(term) + (1 if is_reciprocal(term) else 3)


def term_size(term: Node) -> int:
    """What a term is charged for: its nodes, with each constant inside it counted twice."""
    return term_nodes(term) + len(constants(term))


def count_nodes(terms: Sequence[Node]) -> int:
    """The nodes of a formula with these terms and an intercept."""
    return 1 + sum(map(term_nodes, terms))


def count_constants(terms: Sequence[Node]) -> int:
    """The numbers fitted in a formula: the intercept, the coefficients and those inside."""
    return 1 + sum(1 + len(constants(term)) for term in terms)


def count_form_constants(form: Sequence[Node]) -> int:
    """The same for a form, which has an intercept only if the tree 1 is among its terms."""
    return count_constants(without_one(form)) - (ONE not in form)


def _nesting(node: Node, parent: str = "") -> int:
    """How deeply sums and functions lie inside one another."""
    sums = ("add", "sub")
    opens = node.op in FUNCTIONS or (node.op in sums and parent not in sums)
    return opens + max((_nesting(child, node.op) for child in node.args), default=0)


def is_readable(term: Node) -> bool:
    """Whether a term is a single product, short and shallow enough for a person to take in."""
    short = term_nodes(term) <= MAX_TERM_NODES and len(constants(term)) <= _MAX_CONSTANTS
    return short and term.op not in ("add", "sub") and _nesting(term) <= _MAX_NESTING
