"""Finding laws: which rows and columns are searched, in what stages, and what is returned."""

from collections import Counter
from collections.abc import Collection
from itertools import chain

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.trees import Terms, evaluate_all, feature
from nucbook.symbolic.laws import seeds
from nucbook.symbolic.laws.beam import Beam
from nucbook.symbolic.laws.columns import from_origin, useful_features
from nucbook.symbolic.laws.fitting import Fit
from nucbook.symbolic.laws.forms import constant, skeleton, total
from nucbook.symbolic.laws.library import Library
from nucbook.symbolic.laws.stopping import is_settled, patience
from nucbook.symbolic.laws.subsample import Subsample
from nucbook.symbolic.laws.terms import Translator
from nucbook.symbolic.laws.tidying import tidy
from nucbook.symbolic.operators import OPTIONAL_OPERATORS

_FEW_ROWS, _MANY_ROWS = 128, 600  # Forms are sought on the few, and compared on the many.
_BUDGET = 130_000  # The most work on the few rows at an effort of 1: 10 to 15 seconds.
_SECOND_SHARE = 0.2  # The work and the library on the many rows, as a share of those on the few.

# Besides the front, at most _RIVALS forms within a margin of the best, in nats, go on to the next
# stage, and at most _ALIKE of them have one skeleton.
_RIVALS, _ALIKE = 16, 2
_FIRST_MARGIN, _FINAL_MARGIN = 30.0, 15.0
# Along the front, prices rise by about _STEP nats or more, and scatters fall to _CLOSER or less.
_STEP, _CLOSER = 4.0, 0.85

# A formula is also returned without the inner coefficients that may be 1: those that differ from
# it by less than _NEAR_ONE times the scatter, and by less than _FAR_FROM_ONE.
_NEAR_ONE, _FAR_FROM_ONE = 20.0, 0.15


def find_laws(
    columns: FloatArray,
    target: FloatArray,
    errors: FloatArray | None = None,
    *,
    operators: Collection[str] = OPTIONAL_OPERATORS,
    dimensions: FloatArray | None = None,
    effort: float = 1.0,
    rng: np.random.Generator,
) -> list[Terms]:
    """Search for the formulas that describe a table most briefly.

    Parameters
    ----------
    columns : ndarray of shape (features, rows)
        In any units. They may be negative or zero.
    target : ndarray of shape (rows,)
    errors : ndarray of shape (rows,), optional
        The standard deviations of `target`; only their ratios matter. Constant and relative
        noise are tried in any case, and a few bad rows are set aside.
    operators : collection of str
        Those that may be used besides arithmetic and whole powers.
    dimensions : ndarray of shape (features + 1, base units), optional
        The exponents of the base units for each feature, and last for the target. Then only
        formulas whose constants are all pure numbers are tried.
    effort : float
        Scales the work, which is counted and not timed, so that the result is reproducible.
    rng : Generator
        Draws the rows of a long table.

    Returns
    -------
    list of tuple of Node
        The best formula, its close rivals and the front of accuracy against size, the best
        first. Each is given by its terms, with their inner constants fitted; the term 1 stands
        for an intercept.
        The list is empty if nothing varies, or if no formula can have the target's dimension.

    Examples
    --------
    >>> from nucbook.symbolic.expression.export import to_text
    >>> t = np.linspace(0, 9, 50)
    >>> (term,), *_ = find_laws(t[None], 3 * t * np.sin(2 * t), rng=np.random.default_rng(0))
    >>> to_text(term, ["t"])[:7]
    't * sin'
    """
    if dimensions is None:
        dimensions = np.zeros((len(columns) + 1, 0))
    order = rng.permutation(len(target))[:_MANY_ROWS]
    table, y = columns[:, order], target[order]
    features = useful_features(table, y, dimensions[:-1], effort, rng).tolist()
    if not features or np.ptp(y) == 0:
        return []
    from_origins = {i: leaf for i in features if (leaf := from_origin(i, columns[i]))}
    leaves = [*map(feature, features), *from_origins.values()]
    dimensions = dimensions[[*features, *from_origins, -1]]
    with np.errstate(all="ignore"):
        values = evaluate_all(leaves, columns)
        many = Subsample.of(values, target, errors, dimensions, operators).rows(order)
        few = many.rows(np.arange(min(many.n, _FEW_ROWS)))
        if np.ptp(few.target) == 0:
            few = many
        beam = _explore(few, many, effort)
        if many.n > few.n:
            beam = _confirm(_shortlist(beam, _FIRST_MARGIN), many, effort * _SECOND_SHARE)
        laws: dict[Terms, None] = {}
        for fit in _shortlist(beam, _FINAL_MARGIN):
            form = tidy(fit.form, many, final=True)
            for tolerance in (0.0, min(_NEAR_ONE * fit.scatter, _FAR_FROM_ONE)):
                laws[Translator(leaves, many.scales, table, tolerance).terms(form)] = None
    return [law for law in laws if np.isfinite(evaluate_all(law, columns)).all()]


def _explore(sample: Subsample, many: Subsample, effort: float) -> Beam:
    """Search from scratch. The `many` rows only tell whether residuals are noise."""
    beam = Beam(sample, effort * _BUDGET)
    beam.offer(total(constant(float(np.median(sample.target)) or 1.0, sample.width)))
    beam.offer(seeds.monomial(sample))
    if not beam.fits or beam.best.is_exact:
        return beam
    monomial = beam.best
    library = Library.of(sample, min(effort, 1))
    beam.offer_all(seeds.products(sample, library))
    beam.expand(monomial, library)
    if is_settled(beam.best, many):
        return beam
    if not beam.best.is_exact:
        beam.offer_all(
            chain(seeds.sums(sample, library, beam.best.noise), seeds.pairs(sample, library))
        )
    while not beam.is_spent and (fit := beam.next()):
        is_new_best = fit is beam.best
        if not is_new_best and beam.work - beam.improved_at > effort * patience(beam.best, many):
            break
        beam.expand(fit, library)
    return beam


def _confirm(fits: list[Fit], sample: Subsample, effort: float) -> Beam:
    """Fit the forms to more rows, and improve the best for as long as that works."""
    beam = Beam(sample, effort * _BUDGET)
    for fit in fits:
        beam.offer(fit.form, fit.noise)
    if beam.fits and not beam.best.is_exact and not beam.is_spent:
        library, expanded = Library.of(sample, min(effort, _SECOND_SHARE)), None
        while beam.best is not expanded and not beam.is_spent:
            expanded = beam.best
            beam.expand(expanded, library)
    return beam


def _shortlist(beam: Beam, margin: float) -> list[Fit]:
    """The best form, its rivals, and the front of scatter against price; the shortest first."""
    best, shapes = beam.best, Counter[str]()
    chosen: list[Fit] = []
    for fit in sorted(beam.fits, key=lambda fit: fit.length):
        if fit.length > best.length + margin or len(chosen) == _RIVALS:
            break
        shapes[skeleton(fit.form)] += 1
        if shapes[skeleton(fit.form)] <= _ALIKE:
            chosen.append(fit)
    least = np.inf
    for fit in sorted(beam.fits, key=lambda fit: (round(fit.price / _STEP), fit.scatter)):
        is_in_reach = fit.price < best.price or fit.length < best.length + _FIRST_MARGIN
        if is_in_reach and fit.scatter < _CLOSER * least:
            least = fit.scatter
            chosen.append(fit)
    return sorted(dict.fromkeys(chosen), key=lambda fit: fit.length)
