"""Which of several potentials that fit the same data is the physically sensible one."""

from dataclasses import replace

import numpy as np

from nucbook.scattering.fitting.constraints import BoundState
from nucbook.scattering.fitting.fit import Fit

# Two potentials are clearly different if rV(r) differs by this share, on these radii in fm.
_DIFFERENT, _RADII = 0.3, np.geomspace(0.5, 15, 60)
# In that comparison a hard core counts as this many MeV.
_HARD_CORE = 1e5
# Where no fit is good, each further parameter must lower the cost by this factor.
_COMPLEXITY_PENALTY = 1.25


def _differ(a: Fit, b: Fit) -> bool:
    if np.abs(a.phases - b.phases).max() > 90:
        return True
    first, second = (fit.potential(_RADII).clip(-_HARD_CORE, _HARD_CORE) * _RADII for fit in (a, b))
    size = max(np.linalg.norm(first), np.linalg.norm(second))
    return bool(np.linalg.norm(first - second) > _DIFFERENT * size)


def _rivals(fits: list[Fit]) -> list[Fit]:
    """The fits that the data cannot rule out beside the best."""
    best = min(fits, key=lambda fit: fit.scatter)
    if best.data.has_errors and not best.poor_fit:
        return [fit for fit in fits if not fit.poor_fit]
    # The scatter stands in for the errors, and is itself known only to a factor of about 3.
    return [f for f in fits if f.poor_fit == best.poor_fit and f.scatter <= 3 * best.error_scale]


def _excess(fit: Fit) -> tuple[int, bool]:
    """What counts against a fit: its bound states, and then leaving the branch of the table.

    A table that goes beyond ±90° was not folded, so its branch tells of a resonance passed.
    """
    waves = map(fit.in_wave, fit.waves)
    leaves_branch = any(each.offset and np.abs(each.data.delta).max() > 90 for each in waves)
    return fit.bound_states, leaves_branch


def preferred(fits: list[Fit]) -> Fit:
    """Of the rivals with the least `_excess`, the simplest that fits well."""
    rivals = _rivals([fit for fit in fits if not fit.too_deep] or fits)
    least = min(map(_excess, rivals))
    shallow = [fit for fit in rivals if _excess(fit) == least]
    if good := [fit for fit in shallow if fit.good_fit]:
        return min(good, key=lambda fit: (fit.values.size, fit.cost))
    return min(shallow, key=lambda fit: fit.cost * _COMPLEXITY_PENALTY**fit.values.size)


def is_final(fit: Fit, bound_states: int | None) -> bool:
    """Whether a family with more parameters could not be preferred to `fit`.

    A bound state may be an artefact of too simple a formula, unless it was asked for or the data
    see it, as they do the deuteron: its binding energy then lies well within their energies.
    """
    if not fit.good_fit or fit.too_deep or _excess(fit)[1]:
        return False
    lowest, highest = fit.system.e_cm([fit.data.e_lab.min(), fit.data.e_lab.max()])
    seen = np.all((lowest < fit.binding_energies) & (fit.binding_energies < highest / 10))
    asked = sum(isinstance(k, BoundState) and k.wave in fit.waves for k in fit.data.constraints)
    return bool(seen or bound_states is not None or fit.bound_states <= asked)


def with_alternatives(minima: list[Fit]) -> Fit:
    """The `preferred` one of a family's minima, with the others that fit about as well."""
    distinct: list[Fit] = []
    for fit in sorted(minima, key=lambda fit: fit.cost):
        if all(_differ(fit, other) for other in distinct):
            distinct.append(fit)
    chosen = preferred(distinct)
    others = [fit for fit in _rivals(distinct) if fit is not chosen]
    close = [fit for fit in others if fit.good_fit or fit.scatter <= 2 * chosen.scatter]
    return replace(chosen, alternatives=tuple(sorted(close, key=lambda fit: fit.bound_states)))
