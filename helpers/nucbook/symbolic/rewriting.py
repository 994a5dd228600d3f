"""Rewriting a whole formula in plainer ways, wherever that shortens its description.

Pieces that the data do not need go, a tiny exponent becomes a logarithm, and an exponent that the
data single out as a simple fraction becomes that fraction.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from nucbook.symbolic.description import description_length
from nucbook.symbolic.expression.complexity import term_size
from nucbook.symbolic.expression.simplify import scaled, simplify, summands
from nucbook.symbolic.expression.trees import (
    ONE,
    Node,
    Terms,
    apply,
    constant,
    replace,
    walk,
    without_one,
)
from nucbook.symbolic.front import Candidate, form_of, shortest
from nucbook.symbolic.search.edits import distinct, pruned
from nucbook.symbolic.search.task import Task
from nucbook.symbolic.snapping import simple_exponents

_TINY = 0.2  # Below this exponent a power is tried as a logarithm, and above its inverse as exp.
_STEPS = 5  # Of the quick fit of each rewritten form.
_REFITS = 2  # The forms that then get a full fit in each round, ...
_HOPE = 5  # ... if the quick fit left them within this many nats of the formula.
_GAIN = 0.01  # A smaller fall in length comes from fitting the same thing for a few more steps.


def _as_logarithms(term: Node) -> Terms:
    """The terms of ``g x**a y**b ≈ g + a g log(x) + b g log(y)``, for tiny a and b."""
    bases = []
    while True:
        for position, node in enumerate(walk(term)):
            if node.op == "pow" and not node.args[1].args and abs(node.args[1].value) < _TINY:
                bases.append(node.args[0])
                term = replace(term, position, ONE)
                break
        else:
            rest = simplify(term)
            return (rest, *(simplify(apply("mul", rest, apply("log", base))) for base in bases))


def _limits(term: Node) -> Iterator[Node]:
    """The term with one piece replaced by what it tends to when its constant is extreme.

    These are ``sin(x) → x``, ``tanh(x) → x``, ``x**a → 1 + a log(x)`` for a tiny a, and
    ``(c + x)**a → c**a exp(a x / c)`` for a huge one.
    """
    for position, node in enumerate(walk(term)):
        if node.op in ("sin", "tanh"):
            yield replace(term, position, node.args[0])
        if node.op != "pow" or node.args[1].args:
            continue
        base, exponent = node.args[0], node.args[1].value
        if abs(exponent) < _TINY:
            logarithm = scaled(exponent, apply("log", base))
            yield replace(term, position, apply("add", constant(1), logarithm))
        if abs(exponent) > 1 / _TINY and base.op in ("add", "sub"):
            offset = next((part.value for part in base.args if part.op == "constant"), 0)
            if offset > 0:
                rest = scaled(exponent / offset, apply("sub", base, constant(offset)))
                size = 1.0 if position == 0 else np.power(offset, exponent)
                yield replace(term, position, scaled(size, apply("exp", rest)))


def _plainer_forms(candidate: Candidate, task: Task) -> Iterator[Terms]:
    """The form without each of its terms, and with each term rewritten in each plainer way."""
    form, snaps = form_of(candidate.formula), list(simple_exponents(candidate))
    for i, term in enumerate(form):
        rewritten = list(_limits(term))
        if term != ONE:
            cuts = [simplify(term), *pruned(task, term)]
            rewritten += [cut for cut in cuts if term_size(cut) < term_size(term)]
        rewritten += [new for old, new in snaps if old is term]
        options = [(), *map(summands, rewritten)]
        if len(logarithms := _as_logarithms(term)) > 1:
            options.append(logarithms)
        yield from (tuple(distinct((*form[:i], *new, *form[i + 1 :]))) for new in options)


def plainest(candidate: Candidate, settled: Sequence[Candidate] = ()) -> Candidate:
    """The candidate in its plainest form, with its remaining constants still free.

    The work ends early on reaching the form of one of the `settled` candidates.
    """
    known = {one.key for one in settled}
    problem, refitted = candidate.problem, candidate.refitted
    tasks = {held: Task(problem, held) for held in ((), (ONE,))}
    effect = np.sqrt(tasks[()].loss)

    def quickly(form: Terms) -> tuple[float, Terms]:
        held, terms = (ONE,) if ONE in form else (), without_one(form)
        terms, loss = tasks[held].polish(terms, _STEPS) if terms else ((), tasks[held].loss)
        return description_length(form, loss, problem.n, effect), (*held, *terms)

    while candidate.key not in known:
        to_beat = quickly(form_of(candidate.formula))[0] + _HOPE
        forms = filter(None, _plainer_forms(candidate, tasks[()]))
        tried = sorted((one for one in map(quickly, forms) if one[0] < to_beat), key=lambda t: t[0])
        hopeful = [form for _, form in tried if problem.admits(form)]
        best = shortest([candidate, *map(refitted, hopeful[:_REFITS])])
        if best.length > candidate.length - _GAIN:
            break
        candidate = best
    return candidate
