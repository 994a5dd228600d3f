"""Least squares from many starting points at once, and the global search built on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Family
from nucbook.scattering.fitting.measurements import fold, nearest_branch
from nucbook.scattering.fitting.predictions import Predictions

#: From parameters (..., starts, n_parameters) and the index of each start to the residuals.
Residuals = Callable[[FloatArray, np.ndarray], FloatArray]

# The step of the finite differences, as a share of each parameter's range.
_STEP = 1e-7
# The first stage of the search looks at no more energies than this, or than that in each wave.
_COARSE_POINTS, _COARSE_POINTS_PER_WAVE = 24, 8
# The errors of the constraints are first loosened to these shares of their values, in turn.
_LOOSENING = (0.1, 0.003)
# Each branch, or number of half turns between model and data, gets this many starts.
_BRANCHES, _STARTS_PER_BRANCH, _FREE_STARTS = 4, 5, 8
# If the data have several stretches, the first gets so many branches, each in so many
# combinations with the others, and each of those so many starts.
_FIRST_BRANCHES, _COMBINATIONS, _STARTS_PER_COMBINATION = 6, 4, 2
# Across a step of more degrees than this, the data may have turned either way.
_GAP = 60
# A family's ceiling is enforced at these radii in fm, where exceeding it by 1% adds 1 to χ².
_CEILING_RADII, _CEILING_STIFFNESS = np.geomspace(0.5, 4, 10), 100
# Closer to a bound than this share of the range is on it; a smaller singular value counts as zero.
_TINY = 1e-9


def _cost(residuals: FloatArray) -> FloatArray:
    return np.nan_to_num(np.sum(residuals**2, axis=-1), nan=np.inf, posinf=np.inf)


def _snapped(u: FloatArray) -> FloatArray:
    """`u` within the unit box, and exactly on a bound if it is very near."""
    return np.where(u < _TINY, 0, np.where(u > 1 - _TINY, 1, u))


def _crosses(u: FloatArray, step: FloatArray) -> np.ndarray:
    return ((u == 0) & (step < 0)) | ((u == 1) & (step > 0))


def _step_within_bounds(
    u: FloatArray, slope: FloatArray, r: FloatArray, damping: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The damped map from residuals to a step, and the step, which stays in the unit box.

    Clipping one parameter would throw the step out of a narrow valley. So a parameter on a bound is
    held while the others are solved for again, and a step that meets a bound is cut short.
    """
    held = np.zeros(u.shape, dtype=bool)
    while True:
        left, size, right = np.linalg.svd(slope * ~held[:, None], full_matrices=False)
        gain = size / (size**2 + damping[:, None] * size[:, :1] ** 2 + 1e-300)
        downhill = -(right.mT * gain[:, None]) @ left.mT * ~held[..., None]
        step = np.einsum("spe,se->sp", downhill, r)
        if not _crosses(u, step).any():
            break
        held |= _crosses(u, step)
    room = np.where(step > 0, 1 - u, u)
    share = np.divide(room, np.abs(step), out=np.ones_like(u), where=np.abs(step) > room)
    return downhill, step * share.min(axis=1, keepdims=True)


def _removable(u: FloatArray, slope: FloatArray, r: FloatArray) -> FloatArray:
    """How much of the sum of squares the linear model could still remove."""
    held = _crosses(u, -np.einsum("sep,se->sp", slope, r))
    if held.any():  # In a narrow valley the gradient points at the floor, not along it.
        held &= _crosses(u, -np.einsum("spe,se->sp", np.linalg.pinv(slope, _TINY), r))
    left, size, _ = np.linalg.svd(slope * ~held[:, None], full_matrices=False)
    return _cost(np.einsum("sep,se->sp", left, r) * (size > _TINY * size[:, :1]))


def levenberg_marquardt(
    residuals: Residuals,
    family: Family,
    starts: FloatArray,
    tolerance: float = 1e-6,
    max_steps: int = 200,
) -> tuple[FloatArray, FloatArray]:
    """The nearest minimum within the bounds from each row of `starts`, and its sum of squares.

    This is Levenberg-Marquardt with geodesic acceleration (Transtrum and Sethna, arXiv:1201.5885),
    which follows curved valleys. Unlike scipy's, it steps all starts in one call of the solver.
    """
    lower, span = family.lower, family.upper - family.lower

    def at(u: FloatArray, rows: np.ndarray) -> FloatArray:
        return residuals(lower + u * span, rows)

    u = _snapped((starts - lower) / span)
    r = at(u, np.arange(len(u)))
    cost, damping = _cost(r), np.full(len(u), 1e-4)
    rows = np.flatnonzero(np.isfinite(cost))
    for _ in range(max_steps):
        if not rows.size:
            break
        here, now = u[rows], r[rows]
        inwards = np.where(here > 0.5, -_STEP, _STEP)
        nearby = at(here + inwards * np.eye(span.size)[:, None], rows)
        slope = np.nan_to_num(nearby - now).transpose(1, 2, 0) / inwards[:, None]
        downhill, step = _step_within_bounds(here, slope, now, damping[rows])
        # The residuals' departure from the linear model grows as the square of the step.
        probe = at(here + step / 4, rows)
        bend = 4**2 * (probe - now - np.einsum("sep,sp->se", slope, step / 4))
        correction = np.einsum("spe,se->sp", downhill, np.nan_to_num(bend))
        # A second-order term is trusted only if it is under half as long as the first.
        trusted = np.sum(correction**2, axis=1) < np.sum(step**2, axis=1) / 4
        trial = _snapped(here + step + correction * trusted[:, None])
        after = at(trial, rows)

        better = _cost(after) < cost[rows]
        moved = rows[better]
        u[moved], r[moved], cost[moved] = trial[better], after[better], _cost(after[better])
        # Bolder after a success, more careful after a failure; past 10 no step helps any more.
        damping[rows] *= np.where(better, 0.1, 5)
        unfinished = _removable(here, slope, now) > tolerance * cost[rows] + 1e-14
        rows = rows[unfinished & (damping[rows] < 10)]
    return lower + u * span, cost


def with_ceiling(residuals: FloatArray, family: Family, values: FloatArray) -> FloatArray:
    """`residuals`, followed by penalties that are zero unless V exceeds the family's ceiling."""
    if family.ceiling == np.inf:
        return residuals
    height = np.abs(family.evaluate(_CEILING_RADII, values)).max(axis=-1, keepdims=True)
    penalty = _CEILING_STIFFNESS * np.log(np.maximum(height / family.ceiling, 1))
    return np.concatenate([residuals, penalty], axis=-1)


def local_minima(model: Predictions, starts: FloatArray) -> FloatArray:
    """The parameters at the minimum of χ² nearest to each row of `starts` that can be solved."""

    def minimise(stage: Predictions, values: FloatArray, *limits: Any) -> FloatArray:
        def residuals(values: FloatArray, _: np.ndarray) -> FloatArray:
            return with_ceiling(stage.residuals(values), stage.family, values)

        found, cost = levenberg_marquardt(residuals, stage.family, values, *limits)
        # If none can be solved here though all could be before, the budget is spent.
        return found[np.isfinite(cost)] if values is starts or np.isfinite(cost).any() else values

    # A precise constraint makes a valley too narrow to be found from afar.
    data, values = model.data, starts
    for share in _LOOSENING:
        loose = tuple(known.loosened(share) for known in data.constraints)
        if loose != data.constraints and len(values):
            values = minimise(model.for_data(replace(data, constraints=loose)), values, 1e-3, 30)
    return minimise(model, values) if len(values) else values


def _sobol_sample(family: Family, random_state: int) -> FloatArray:
    """Members from all over the family's bounds, that stay below its ceiling."""
    from scipy.stats import qmc  # Slow to load.

    count = 512 if family.smooth else 256  # A member that needs its own mesh costs more.
    unit = qmc.Sobol(len(family.parameters), seed=random_state).random(count)
    values = qmc.scale(unit, family.lower, family.upper)
    # Wide bounds hold mostly very strong potentials, so half of the sample is pulled towards zero.
    weakest, pull = np.clip(0, family.lower, family.upper), np.geomspace(1e-3, 1, len(unit) // 2)
    signed = (family.lower < 0) & (family.upper > 0)
    values[1::2] = weakest + (values[1::2] - weakest) * np.where(signed, pull[:, None], 1)
    return values[~with_ceiling(values[:, :0], family, values).any(axis=1)]


def _branches(
    phases: FloatArray, delta: FloatArray, stretches: np.ndarray, wanted: float
) -> tuple[list[FloatArray], FloatArray]:
    """The branches of `delta` to try, and each sample's half turns in the first stretch.

    `stretches` holds the first row of each, and each has a number of half turns of its own.
    """
    sizes = np.diff([*stretches, delta.size])
    turns = np.round(np.add.reduceat(phases - delta, stretches, axis=1) / sizes / 180)
    nearest = delta + 180 * np.repeat(turns, sizes, axis=1)
    order, present = np.argsort(_cost(phases - nearest)), np.unique(turns[:, 0])
    branches, count = [], _BRANCHES if stretches.size == 1 else _FIRST_BRANCHES
    # Of two branches equally far from the wanted one, the 0.1 puts the deeper first.
    for first in present[np.argsort(np.abs(present - wanted - 0.1))][:count]:
        # Of those that differ only in the later stretches, take the ones that the sample suits.
        distinct = {tuple(turns[i]): nearest[i] for i in order[turns[order, 0] == first]}
        branches += list(distinct.values())[:_COMBINATIONS]
    return branches, turns[:, 0]


def multistart(
    model: Predictions, half_turns: int | None, random_state: int, hints: Sequence[FloatArray]
) -> FloatArray:
    """Starting points for `local_minima`, one in each promising basin within the bounds.

    Compared modulo 180°, χ² has countless local minima. Held to one branch of the data, it has
    few. So we descend on each of the lowest branches in turn, or on those around `half_turns`;
    on the branches of the phases in `hints`; and also from the best of a blind sample, in case
    the data turn by over 90° between two points. The constraints play no part yet.
    """
    family, waves = model.family, model.data.rows.values()
    points = max(_COARSE_POINTS // len(waves), _COARSE_POINTS_PER_WAVE)
    even = [np.linspace(rows.start, rows.stop - 1, points) for rows in waves]
    few = np.unique(np.round(even).astype(int))
    data = model.data.take(few)
    solve = model.for_data(data).phases
    delta, values = model.data.unfolded[few], _sobol_sample(family, random_state)
    phases = solve(values)
    solved = np.isfinite(phases).all(axis=1)
    values, phases = values[solved], phases[solved]
    if not len(values):
        return values

    wanted = 0 if half_turns is None else half_turns - np.round(delta[0] / 180)
    # A stretch ends with its wave, or at a gap.
    gaps = 1 + np.flatnonzero(np.abs(np.diff(model.data.unfolded)) > _GAP)
    stretches = np.union1d(data.starts, np.searchsorted(few, gaps))
    branches, turns = _branches(phases, delta, stretches, wanted)
    each = _STARTS_PER_BRANCH if stretches.size == 1 else _STARTS_PER_COMBINATION
    counts = [each] * len(branches)
    for hint in hints:
        branch = nearest_branch(delta, hint[few])
        if stretches.size > 1 or all(np.abs(branch - other).max() > 90 for other in branches):
            branches, counts = [*branches, branch], [*counts, _FREE_STARTS]
    # Among very deep potentials, which are slow to solve, some always match by chance.
    handicap = 1 + np.abs(turns - wanted)
    chosen = np.argsort(_cost(fold(phases - delta)) * handicap)[:_FREE_STARTS]
    targets = list(nearest_branch(delta, phases[chosen]))
    for branch, count in zip(branches, counts, strict=True):
        nearest = np.argsort(_cost(phases - branch))[:count]
        chosen = np.append(chosen, nearest)
        targets += [branch] * nearest.size
    target = np.array(targets)

    # Very uneven errors make narrow valleys. Evener ones lead to the same basins far sooner.
    weight = 1 / np.maximum(data.sigma, np.median(model.data.sigma))

    def residuals(values: FloatArray, rows: np.ndarray) -> FloatArray:
        return with_ceiling((solve(values) - target[rows]) * weight, family, values)

    found, cost = levenberg_marquardt(residuals, family, values[chosen], 1e-3, max_steps=30)
    order = np.argsort(cost)
    found, cost, target = found[order], cost[order], target[order]
    # Keep one start from each minimum, unless it is hopeless beside the best.
    same = np.isclose(cost[:, None], cost, rtol=1e-2, atol=1e-8)
    same &= np.abs(target[:, None] - target).max(axis=2) < 90
    best = min([cost[0], *(_cost(fold(hint[few] - delta) * weight) for hint in hints)])
    limit = max(30 * (best + few.size), cost[0]) if half_turns is None else np.inf
    hopeful = np.isfinite(cost) & (cost <= limit)
    return found[hopeful & ~np.tril(same, -1).any(axis=1)]
