"""Pseudo-data regularisation: keeping a formula sane where there are no data.

Many long formulas fit the data equally well and part ways outside them. Sums of plain monomials
are cruder, but their median is steady. So a committee of those is fitted first, and its median
at a sample of points of the domain joins the data, with wide errors.
"""

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from scipy.spatial import KDTree

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.expression.trees import ONE, Node, Terms, evaluate_all
from nucbook.symbolic.search.boosting import boost
from nucbook.symbolic.search.engines.enumeration import Enumerate, Monomials
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.source import Settings, TermSource
from nucbook.symbolic.search.task import Task
from nucbook.threads import on_one_thread

_MEMBERS, _QUICK_MEMBERS = 9, 5  # The committee; the smaller one serves below an effort of 0.5.
_TERMS = 12  # The most monomials in a member. Each also needs eight rows.
_PENALTY = 0.04  # A steep penalty for each node, which keeps the monomials plain.
_POINTS = 150  # Rows of pseudo-data: enough to outline the domain, few enough to be cheap.
# Their error is this many times the committee's rms residual, so that they yield to real data,
# and this share of its members' disagreement, in quadrature.
_NEAR, _FAR = 4.0, 0.5


def _spread_out(known: FloatArray, others: FloatArray, count: int) -> IntArray:
    """Pick rows of `others` one by one, each the farthest from `known` and from those picked."""
    distance = KDTree(known).query(others)[0]
    picked: list[int] = []
    while len(picked) < count and distance.max() > 0:
        picked.append(int(distance.argmax()))
        distance = np.minimum(distance, np.linalg.norm(others - others[picked[-1]], axis=1))
    return np.array(picked, int)


def _prediction(problem: Problem, terms: Terms) -> FloatArray:
    """The best sum of these terms, at the training points and then on the domain."""
    terms = (*problem.knowledge.intercept, *terms) or (ONE,)
    return problem.solve(terms)[0] @ evaluate_all(terms, problem.checked)


def _member(problem: Problem, rng: np.random.Generator) -> FloatArray:
    """Add monomials one by one, fitted to three quarters of the rows; then search each again."""
    usable = problem.varying
    # Members differ in their features too: each sees 85% of them, but from 6 to 20.
    count = min(max(round(0.85 * len(usable)), min(6, len(usable))), 20)
    monomials = Monomials(problem, sorted(rng.choice(usable, count, replace=False)))
    left_out = rng.permutation(problem.n)[: problem.n // 4]
    terms: list[Node] = []
    most = min(_TERMS, 1 + problem.n // 8)
    for step in range(2 * most):
        if step <= most:
            part = problem.reweighted(problem.solve((ONE, *terms))[1], step + 1).without(left_out)
        start = terms.pop(0) if step >= most and terms else ONE
        task = Task(part, (*problem.knowledge.intercept, *terms), max(_PENALTY, 4 / problem.n))
        if (term := monomials.best(task, start)) != ONE:
            terms.append(term)
    return _prediction(part, tuple(terms))


def _short_law(problem: Problem, settings: Settings, rng: np.random.Generator) -> FloatArray | None:
    """The prediction of a formula of one or two terms, if a search finds no third."""
    short = replace(settings, n_terms=3, max_nodes=60, engines=(Enumerate(),), early_stopping=True)
    short = replace(short, n_folds=1, importance=False, n_jobs=1)
    law = boost(problem, TermSource(problem, short, rng))[1]
    return _prediction(law.problem, law.terms) if len(law.terms) < short.n_terms else None


def regularised(problem: Problem, settings: Settings, rng: np.random.Generator) -> Problem:
    """The problem with the committee's pseudo-data on the domain."""
    n = problem.n
    known, domain = problem.checked[:, :n], problem.checked[:, n:]
    units = np.where(np.ptp(known, axis=1) > 0, known.std(axis=1), np.inf)
    picked = _spread_out((known.T / units).round(9), (domain.T / units).round(9), _POINTS)
    if not len(picked):
        return problem
    members = _MEMBERS if settings.effort >= 0.5 else _QUICK_MEMBERS
    votes = Parallel(n_jobs=settings.n_jobs)(
        delayed(on_one_thread)(_member, problem, own) for own in rng.spawn(members)
    )
    centre = np.median(votes, axis=0)
    rms = np.sqrt(np.mean((problem.target - centre[:n]) ** 2))
    slack = np.hypot(_FAR * np.median(np.abs(votes - centre), axis=0), _NEAR * rms)
    # Monomials cannot follow an exponential law far, so a short law overrules them.
    if (law := _short_law(problem, settings, rng)) is not None:
        centre, slack = law, np.hypot(slack, np.abs(votes - law).max(axis=0))
    values, slack = centre[n + picked], slack[n + picked]
    return problem.with_pseudo_data(domain[:, picked], values, slack, settings.tether)
