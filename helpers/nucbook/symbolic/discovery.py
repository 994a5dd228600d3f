"""The whole search: for whole laws, then term by term, and the choice among all that they found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.complexity import count_form_constants, count_nodes
from nucbook.symbolic.expression.trees import ONE, Terms, form_key, without_one
from nucbook.symbolic.formula import Formula
from nucbook.symbolic.front import Candidate, form_of, shortest
from nucbook.symbolic.noise import likeliest_noise
from nucbook.symbolic.residuals import EXACT, structure
from nucbook.symbolic.rewriting import plainest
from nucbook.symbolic.rivals import count_tuned
from nucbook.symbolic.sample import Sample
from nucbook.symbolic.search.boosting import boost
from nucbook.symbolic.search.edits import distinct
from nucbook.symbolic.search.forward import Stage, add_term
from nucbook.symbolic.search.lengths import select
from nucbook.symbolic.search.problem import Problem, excess_scatter
from nucbook.symbolic.search.regularisation import regularised
from nucbook.symbolic.search.source import Settings, TermSource
from nucbook.symbolic.significance import significant
from nucbook.symbolic.snapping import snapped
from nucbook.symbolic.uncertainty import settle

_WITNESSES = 2  # The laws by which the noise is judged.
# The best candidates are pruned until the squares of their nodes, which measure the work, add up
# to this at an effort of 1. That is fifteen formulas of 20 nodes.
_PRUNING = 6000
_HOPELESS = 60  # No rewriting makes up for a description that is so many nats too long.
_TERM_NODES = 6  # The nodes of a plain term, such as + 3 * x**2.
_DOUBT = 0.05  # Residuals that are less likely than this to be noise call for more terms.


@dataclass(frozen=True, eq=False)
class Discovery:
    """All that a search found.

    Attributes
    ----------
    sample : Sample
        The points that were fitted.
    candidates : list of Candidate
    answer : Candidate
    stop_reason : str
    stages : list of Stage
        The record of the term-by-term search, from order 0; empty if it was not needed.
    beyond : Formula or None
        The answer with one term more, if that was sought.
    noise_power : float
    """

    sample: Sample
    candidates: list[Candidate]
    answer: Candidate
    stop_reason: str
    stages: list[Stage] = field(default_factory=list)
    beyond: Formula | None = None
    noise_power: float = 0.0

    def orders(self, answer: Candidate) -> list[Candidate]:
        """The best candidate of each number of terms from 0, up to a given answer."""
        found = [answer]
        for order in reversed(range(len(answer.formula.terms))):
            known = [one for one in self.candidates if len(one.formula.terms) == order]
            if not known:
                form = form_of(found[0].formula)
                shorter = [tuple(t for t in form if t is not term) for term in form if term != ONE]
                known = [found[0].refitted(one or (ONE,)) for one in shorter]
            found.insert(0, shortest(known))
        return found


def term_by_term(
    sample: Sample, problem: Problem, settings: Settings, rng: np.random.Generator
) -> Discovery:
    """The search of Munoz et al., which ends by its own stopping rule; or the linear one."""
    if settings.linear:
        stages, longer, stop_reason = select(problem, settings.linear, settings, rng)
        found = [Candidate.of(*settle(problem, s.terms, sample.names), sample.unit) for s in stages]
        beyond = settle(problem, longer, sample.names)[0]
        return Discovery(sample, found, found[-1], stop_reason, stages, beyond)
    for_guard, for_search = rng.spawn(2)
    if settings.tether and len(sample.domain):
        problem = regularised(problem, settings, for_guard)
    names, source = sample.names, TermSource(problem, settings, for_search)
    stages, last, stop_reason = boost(problem, source)
    if settings.early_stopping and (kept := significant(last, names)) is not last:
        last, order = kept, len(kept.terms)
        if order < len(stages) - 1:
            stop_reason = "Further terms were consistent with zero."
        stages[order:] = [replace(stages[order], terms=last.terms)]
    # One term more than is kept gauges what was left out.
    can_grow = len(source.usable) and last.loss > last.problem.exact_loss
    step = add_term(last, source, everything=False) if can_grow else None
    beyond = settle(last.problem, step[0].terms if step else last.terms, names)[0]
    found = [Candidate.of(*settle(last.problem, s.terms, names), sample.unit) for s in stages]
    return Discovery(sample, found, found[-1], stop_reason, stages, beyond)


def _is_small(form: Terms, settings: Settings) -> bool:
    terms = without_one(form)
    return len(terms) <= settings.n_terms and count_nodes(terms) <= settings.max_nodes


def _usable(forms: Iterable[Terms], problem: Problem, settings: Settings) -> list[Terms]:
    """The distinct forms that obey the options, and leave two rows over their constants."""
    found: dict[frozenset, Terms] = {}
    for form in forms:
        form = tuple(distinct(map(problem.knowledge.conformed, form)))
        determined = count_form_constants(form) <= problem.n - 2
        if determined and problem.admits(form) and _is_small(form, settings):
            found.setdefault(form_key(form), form)
    return list(found.values())


def _cleaned(candidates: list[Candidate], settings: Settings) -> list[Candidate]:
    """The candidates, joined by plainer forms of the best ones; the shortest first."""
    ranked = sorted((one for one in candidates if one.length < np.inf), key=lambda one: one.length)
    work = 0
    tried: list[Candidate] = []
    for one in ranked:
        hopeful = one.length < ranked[0].length + _HOPELESS
        if hopeful and one.is_plainest is None and work <= _PRUNING * settings.effort:
            work += one.formula.complexity**2
            plainer = plainest(one, [other for other in tried if other.is_plainest])
            tried += [replace(plainer, is_plainest=True), replace(one, is_plainest=plainer is one)]
        else:
            tried.append(one)
    found: dict[frozenset, Candidate] = {}
    for one in sorted(tried, key=lambda one: round(one.length, 6)):
        if _is_small(form_of(one.formula), settings):
            found.setdefault(one.key, one)
    return list(found.values())


def _is_exact(candidate: Candidate) -> bool:
    return candidate.rms <= EXACT


def _leaves_only_noise(candidate: Candidate) -> bool:
    problem, predicted = candidate.problem, candidate.predicted
    if _is_exact(candidate):
        return True
    residuals = problem.target - predicted
    if problem.errors.all() and excess_scatter(residuals, problem.errors**2, problem.n):
        return False
    pulls = residuals * np.sqrt(problem.weights)
    axes = {str(i): x for i, x in enumerate([*problem.columns, predicted])}
    return structure(pulls, axes)[0] > _DOUBT


def _second_search(law: Candidate, settings: Settings) -> Settings | None:
    """The settings for the term-by-term search after the best law; None if it is not needed.

    Where only noise is left, only a shorter formula can win. It is sought if the law has tuned
    numbers inside its terms, by which it may be imitating one.
    """
    if not settings.engines:
        return None
    if not _leaves_only_noise(law):
        return settings
    formula = snapped(law).formula
    if not count_tuned(formula):
        return None
    n_terms = min(settings.n_terms, formula.complexity // _TERM_NODES + 1)
    return replace(settings, n_terms=n_terms, n_folds=1, importance=False)


@np.errstate(all="ignore")  # Among the candidates, some overflow. Those never win.
def discover(
    sample: Sample,
    settings: Settings,
    operators: Sequence[str],
    dimensions: FloatArray | None,
    rng: np.random.Generator,
) -> Discovery:
    """Seek whole laws, then terms if more than noise is left, and take the shortest description."""
    from nucbook.symbolic.laws import find_laws  # It loads numba, which only this search needs.

    for_laws, for_terms = rng.spawn(2)

    def seek(rows: Sample) -> list[Terms]:
        errors = (rows.errors if rows.errors.all() else 1.0) / np.sqrt(rows.weights)
        known = errors if rows.errors.all() or np.ptp(errors) else None
        problem = rows.problem()
        laws = find_laws(
            problem.columns,
            rows.y,
            known,
            operators=operators,
            dimensions=dimensions,
            effort=settings.effort,
            rng=for_laws,
        )
        return _usable(laws, sample.problem(), settings)

    forms = seek(sample)
    noise = likeliest_noise(sample, [*forms[:_WITNESSES], (ONE,)])
    if len(noise.sample.y) < len(sample.y) and not _leaves_only_noise(noise.witness):
        forms = seek(noise.sample) + forms  # The bad rows may have misled the first search.
        noise = likeliest_noise(sample, [*forms[:_WITNESSES], form_of(noise.witness.formula)])
    forms.append((ONE,))
    candidates, by_terms = _cleaned([*map(noise.witness.refitted, forms)], settings), None
    if second := _second_search(candidates[0], settings):
        by_terms = term_by_term(noise.sample, noise.problem, second, for_terms)
        # A better formula may show the noise in another light; then the search is run once more.
        better = likeliest_noise(sample, [form_of(by_terms.answer.formula)])
        if better.length < noise.length and not better.is_like(noise):
            forms.append(form_of(better.witness.formula))
            noise, candidates = better, [*map(better.witness.refitted, forms)]
            by_terms = term_by_term(noise.sample, noise.problem, second, for_terms)
        candidates = _cleaned(candidates + by_terms.candidates, settings)

    candidates = [snapped(one) for one in candidates]
    # The constant formula is always a candidate, even where the options forbid an intercept.
    allowed = (one for one in candidates if one.formula.terms or sample.knowledge.allows(ONE))
    answer = next(allowed, candidates[0])
    reason = "No other formula has a shorter description."
    if _is_exact(answer):
        reason = "The formula is exact, up to rounding."
    stages = by_terms.stages if by_terms else []
    return Discovery(noise.sample, candidates, answer, reason, stages, None, noise.power)
