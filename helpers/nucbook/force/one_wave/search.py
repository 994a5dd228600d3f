"""The search: add, swap or drop one term at a time, and keep the best fit of every form."""

import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from nucbook.force.one_wave.fitness import Fitness
from nucbook.force.one_wave.formula import ForceFormula, Term
from nucbook.force.one_wave.shapes import SYMBOLS
from nucbook.scattering.fitting.fit import POOR_CHANCE, PoorFitWarning
from nucbook.scattering.fitting.measurements import fold
from nucbook.scattering.solver.mesh import ConvergenceError
from nucbook.scattering.solver.phases import phase_shifts
from nucbook.scattering.systems import System
from nucbook.symbolic.expression.trees import Node
from nucbook.threads import on_one_thread

#: The χ² that one node must save. Each node makes a formula SYMBOLS times less likely beforehand.
PENALTY = 2 * math.log(SYMBOLS)

#: The most phase shifts that `discover` accepts.
MAX_POINTS = 500

_TRIES = 2  # new shapes of each size that get a real fit
_PAIRS = 25  # pairs of shapes that get one, to escape from a misleading first term
_BRANCHES = 3  # other branches of the phases to try after a poor fit


@dataclass(frozen=True)
class Candidate:
    """A formula with its constants fitted.

    Attributes
    ----------
    formula : ForceFormula
    chi2 : float
        Against all the phases.
    """

    formula: ForceFormula
    chi2: float

    @property
    def score(self) -> float:
        """χ² plus the complexity penalty. Lower is better."""
        return self.chi2 + PENALTY * self.formula.complexity


def _solved(
    formulas: Iterable[ForceFormula], waves: Mapping[int, pd.DataFrame], system: System
) -> Iterator[Candidate]:
    """The formulas with χ² from the full solver, modulo 180°, without any that it cannot solve."""
    for formula in formulas:
        with suppress(ConvergenceError):
            residuals = [
                fold(phase_shifts(formula, system, wave["e_lab"], ell) - wave["delta"])
                / wave["sigma"]
                for ell, wave in waves.items()
            ]
            yield Candidate(formula, float(np.sum(np.concatenate(residuals) ** 2)))


def _count_points(waves: Mapping[int, pd.DataFrame]) -> int:
    for ell, table in waves.items():
        values = table.reindex(columns=["delta", "sigma"]).to_numpy(float)
        if not (np.isfinite(values).all() and (values[:, 1] > 0).all()):
            raise ValueError(f"The wave ℓ = {ell} needs a delta and a positive sigma in every row.")
    points = sum(map(len, waves.values()))
    if not 3 <= points <= MAX_POINTS:
        raise ValueError(f"There are {points} phase shifts; the search takes 3 to {MAX_POINTS}.")
    return points


def _children(fitness: Fitness, parent: ForceFormula, max_terms: int) -> Iterator[list[Term]]:
    terms, linear = list(parent.terms), fitness.linearised(parent)
    if len(terms) < max_terms:
        yield from ([*terms, new] for new in linear.terms(terms, _TRIES))
    for i in range(len(terms)):
        kept = terms[:i] + terms[i + 1 :]
        yield from ([*kept, new] for new in linear.terms(kept, _TRIES))
        if kept:
            yield kept


def _tied(formula: ForceFormula) -> Iterator[list[Term]]:
    """The terms again, with some ratios of neighbouring radii rounded to whole numbers up to 4."""
    terms = sorted(formula.terms, key=lambda term: -term.radius)
    ratios = (outer.radius / inner.radius for outer, inner in itertools.pairwise(terms))
    choices = ({0, math.floor(q), math.ceil(q)} if q <= 4 else {0} for q in ratios)
    for whole in itertools.product([0], *choices):
        if any(whole):
            yield [term._replace(ratio=n) for term, n in zip(terms, whole, strict=True)]


def discover(
    waves: Mapping[int, pd.DataFrame],
    system: System,
    max_terms: int = 3,
    rounds: int = 16,
    steps: int = 40,
    keep: int = 30,
) -> list[Candidate]:
    """Search for formulas of a potential that give these phase shifts.

    The search has no random step. Its mesh suits forces that end within 25 fm, and wave numbers
    up to about 2 fm⁻¹; beyond these, the fits fall short of their best χ².

    Parameters
    ----------
    waves : mapping of int to pandas.DataFrame
        For each ℓ, a table of ``e_lab``, ``delta`` and ``sigma``; 500 rows at most in all. The
        phases are taken as written first. If no formula fits those, other multiples of 180° are
        tried, which is to say other numbers of bound states.
    system : System
        The two particles.
    max_terms : int
        The most terms in a formula.
    rounds : int
        In each round, the best formula of each length that has no children yet gets them.
    steps : int
        The most least-squares steps for a new formula. The best get ten times as many.
    keep : int
        How many of the best to return, besides the best of each complexity.

    Returns
    -------
    list of Candidate
        One for each form and number of constants, in order of score, with χ² from the full solver.

    Warns
    -----
    PoorFitWarning
        If even the first of them does not describe the data.
    """
    points = _count_points(waves)
    for ell in waves:
        system.check_wave(ell)

    def search(fitness: Fitness) -> list[Candidate]:
        with np.errstate(all="ignore"):
            formulas = on_one_thread(_beam_search, fitness, points, max_terms, rounds, steps, keep)
        return sorted(_solved(formulas, waves, system), key=lambda candidate: candidate.score)

    def is_poor(candidate: Candidate) -> bool:
        freedom = points - candidate.formula.n_constants
        return chdtrc(freedom, candidate.chi2) < POOR_CHANCE  # The chance of so large a χ².

    as_written = Fitness(waves, system)
    best = search(as_written)
    if is_poor(best[0]):
        for branch in as_written.other_branches(_BRANCHES):
            best = min(best, search(branch), key=lambda candidates: candidates[0].score)
            if not is_poor(best[0]):
                return best
        warnings.warn(
            f"The best formula has χ² = {best[0].chi2:,.0f} for {points} phases, so it does not "
            "describe them. Check the system and the errors, or allow more terms.",
            PoorFitWarning,
            stacklevel=2,
        )
    return best


def _beam_search(
    fitness: Fitness, points: int, max_terms: int, rounds: int, steps: int, keep: int
) -> list[ForceFormula]:
    """The best formulas on one branch of the phases. `discover` describes the options."""
    found: dict[tuple[tuple[Node, ...], int], Candidate] = {}

    def consider(terms: Sequence[Term], steps: int) -> None:
        if sum(term.n_constants for term in terms) < points:
            new = Candidate(*fitness.refit(terms, steps))
            key = (new.formula.form, new.formula.n_constants)
            if new.chi2 < found.setdefault(key, new).chi2:
                found[key] = new

    def ranked() -> list[ForceFormula]:
        return [c.formula for c in sorted(found.values(), key=lambda candidate: candidate.score)]

    def finalists() -> list[ForceFormula]:
        formulas = ranked()
        best_of_size = {formula.complexity: formula for formula in reversed(formulas)}
        return list(dict.fromkeys([*formulas[:keep], *best_of_size.values()]))

    parents, bred = [ForceFormula(())], set()
    for number in range(rounds):
        for parent in parents:
            bred.add(parent.form)
            for child in _children(fitness, parent, max_terms):
                consider(child, steps)
        if number % 2 and max_terms > 1:
            closest = min(found.values(), key=lambda candidate: candidate.chi2).formula
            for pair in fitness.linearised(closest).pairs(_PAIRS):
                consider(pair, steps)
        # Worst first, so that the best of each length is the one that stays in the dictionary.
        waiting = [formula for formula in reversed(ranked()) if formula.form not in bred]
        parents = list({len(formula.terms): formula for formula in waiting}.values())
    for formula in finalists():
        consider(formula.terms, 10 * steps)
    for formula in finalists():
        for terms in _tied(formula):
            consider(terms, 10 * steps)
    return finalists()
