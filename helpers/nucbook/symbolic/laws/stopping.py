"""How long the search goes on without finding anything shorter."""

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import rankdata

from nucbook.symbolic.laws import kernels
from nucbook.symbolic.laws.fitting import Fit
from nucbook.symbolic.laws.forms import count_products
from nucbook.symbolic.laws.program import Program
from nucbook.symbolic.laws.subsample import Subsample

# A plain form that leaves only noise is probably the law, and has few shorter rivals. So the work
# spent on seeking one is _PATIENCE for a form of _USUAL_PRICE, and grows as the price cubed.
_PATIENCE, _USUAL_PRICE = 3500.0, 35.0
_LEAST = 3000.0  # Enough to try every small form once, for the front.
_IF_EXACT = 500.0  # Just enough to drop what an exact form does not need.
_IF_PATTERN = 4.0  # The factor on the patience while the residuals are more than noise.
_SIGNIFICANT = 4.0  # The standard deviations by which they must show it.
_ENOUGH_ROWS = 60  # Fewer rows show no pattern and tell fewer forms apart; they get less patience.
_MOSTLY_SIGNAL = 0.3  # A larger scatter may hide a fast wave, which looks like noise.


def leaves_pattern(fit: Fit, sample: Subsample) -> bool:
    """Whether the residual of a row is correlated with that of its nearest neighbour."""
    residuals = kernels.residuals(sample.noises[fit.noise.kind], Program(fit.form, sample).tables())
    ranks = rankdata(np.nan_to_num(residuals))
    places = rankdata(sample.columns, axis=1).T
    two_nearest = KDTree(places).query(places, 2)[1]
    is_itself = two_nearest[:, 0] == np.arange(sample.n)  # Not always, if rows repeat.
    neighbours = np.where(is_itself, two_nearest[:, 1], two_nearest[:, 0])
    return bool(np.corrcoef(ranks, ranks[neighbours])[0, 1] * np.sqrt(sample.n) > _SIGNIFICANT)


def is_settled(fit: Fit, sample: Subsample) -> bool:
    """Whether a monomial with simple exponents leaves only noise: nothing can be shorter."""
    is_monomial = count_products(fit.form) == len(Program(fit.form, sample).constants()) == 1
    can_tell = sample.n >= _ENOUGH_ROWS and fit.scatter < _MOSTLY_SIGNAL
    return is_monomial and can_tell and not leaves_pattern(fit, sample)


def patience(fit: Fit, sample: Subsample) -> float:
    """The work that is worth spending in search of a form shorter than this one."""
    if fit.is_exact:
        return _IF_EXACT
    work = _PATIENCE * (fit.price / _USUAL_PRICE) ** 3 * min(sample.n / _ENOUGH_ROWS, 1)
    work *= 1 + 3 / sample.width  # Curves have more look-alikes than surfaces do.
    work = max(work, _LEAST)
    return work * _IF_PATTERN if leaves_pattern(fit, sample) else work
