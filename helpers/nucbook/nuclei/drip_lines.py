"""Where the chart ends: the probability that a nucleus is bound."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nucbook.arrays import FloatArray, IntArray
from nucbook.nuclei.loading import mass_model
from nucbook.nuclei.models import NuclearModel
from nucbook.nuclei.separation import SEPARATIONS, measured_separation
from nucbook.nuclei.tables import load_ground_states, load_masses, look_up

_DRAWS = 10_000  # They fix a probability to 0.005.
_CERTAIN = 5  # An energy this many errors from zero keeps its sign in all the draws.
_CHARTS = 1000  # Joint samples of a chart. They fix the error of a count to 2%.
_SETTLED = 0.002  # A nucleus with a probability this near to 0 or 1 adds nothing to that error.
_MOST_SAMPLED = 2500  # Nuclei in one joint sample. The cost grows as the cube.
_DECISIVE = 2  # A measured energy settles the question if it is this many errors from zero.


def is_predicted(z: IntArray, n: IntArray, model: NuclearModel) -> NDArray[np.bool_]:
    """Which nuclei the `model` predicts with all their daughters. Its light ones it does not."""
    is_light = np.isfinite(look_up(model.light, z, n))
    return model.covers(z, n) & ~is_light & (z >= max(model.z_range[0], 3)) & (n >= 3)


def _checked_names(against: Sequence[str]) -> list[str]:
    names = [against] if isinstance(against, str) else list(against)
    if not names or not set(names) <= set(SEPARATIONS):
        raise ValueError(f"against is {against!r}; choose some of {', '.join(SEPARATIONS)}.")
    return names


def all_positive(
    means: FloatArray, covariances: FloatArray, random_state: int | None
) -> FloatArray:
    """The share of joint samples in which every energy is positive.

    All nuclei use the same random numbers, so none depends on which others were asked for.
    """
    shape, count = means.shape[:-1], means.shape[-1]
    means, covariances = means.reshape(-1, count), covariances.reshape(-1, count, count)
    margins = _CERTAIN * np.sqrt(np.diagonal(covariances, axis1=1, axis2=2).clip(0))
    shares = (means > margins).all(axis=1).astype(float)
    doubtful = np.flatnonzero((shares == 0) & (means > -margins).all(axis=1))
    draws = np.random.default_rng(random_state).standard_normal((count, _DRAWS))
    variances, axes = np.linalg.eigh(covariances[doubtful])  # Some of them are singular.
    roots = (axes * np.sqrt(variances.clip(0))[:, None, :]) @ axes.swapaxes(1, 2)
    for row, root in zip(doubtful, roots, strict=True):
        shares[row] = np.count_nonzero((root @ draws > -means[row, :, None]).all(axis=0)) / _DRAWS
    return shares.reshape(shape)[()]


def probability_bound(
    z: ArrayLike,
    n: ArrayLike,
    model: NuclearModel | str | Path = "ensemble",
    against: Sequence[str] = tuple(SEPARATIONS),
    random_state: int | None = 0,
) -> FloatArray:
    """The probability that a nucleus can lose neither one nor two protons or neutrons.

    It comes from 10,000 joint samples of the separation energies. It uses masses alone, and not
    whether a nucleus has been seen; `known_stability` has that.

    Parameters
    ----------
    z, n : array_like of int
        Proton and neutron numbers, of shapes that broadcast.
    model : NuclearModel, str or pathlib.Path
        A model of masses, or its name or file for `load_model`.
    against : sequence of str
        The separation energies that must be positive: some of ``"S_n"``, ``"S_2n"``, ``"S_p"``
        and ``"S_2p"``.
    random_state : int or None
        The seed of the samples.

    Returns
    -------
    ndarray
        Probabilities from 0 to 1, in the shape of `z` and `n`.

    Examples
    --------
    >>> probability_bound(20, [20, 56]).round(2)
    array([1., 0.])
    """
    steps = [SEPARATIONS[name] for name in _checked_names(against)]
    return all_positive(*mass_model(model).differences(z, n, steps), random_state)


def _spread_of_count(
    doubtful: pd.DataFrame, model: NuclearModel, names: list[str], random_state: int | None
) -> float:
    """The standard deviation, among joint samples, of how many `doubtful` nuclei are bound."""
    # Each row of z and n is a nucleus, followed by its daughters.
    steps = np.array([(0, 0), *(SEPARATIONS[name] for name in names)])
    z, n = (doubtful[["z", "n"]].to_numpy()[:, None] - steps).transpose(2, 0, 1)
    drawable = model.covers(z, n).all(axis=1)
    for stride in itertools.count(1, 2):  # Odd, so that it takes even and odd elements in turn.
        chosen = drawable & (z[:, 0] % stride == 0)
        families = np.stack([z[chosen].ravel(), n[chosen].ravel()])
        members, columns = np.unique(families, axis=1, return_inverse=True)
        if members.shape[1] <= _MOST_SAMPLED:
            break
    if not chosen.any():
        return 0.0
    draws = model.sample(members[0], members[1], _CHARTS, random_state)[
        :, columns.reshape(-1, len(steps))
    ]
    counts = (draws[..., :1] > draws[..., 1:]).all(axis=-1).sum(axis=-1)
    return float(counts.std() * drawable.sum() / chosen.sum())


def count_bound(
    table: pd.DataFrame,
    model: NuclearModel | str | Path = "ensemble",
    against: Sequence[str] = tuple(SEPARATIONS),
    random_state: int | None = 0,
) -> tuple[float, float]:
    """The expected number of bound nuclei, with an error that allows for their correlation.

    The number is the sum of their probabilities. The error is the spread of the count among 1,000
    joint samples of the nuclei that are in doubt. If those are over 2,500, it samples every third
    element (or fifth, and so on) and scales the spread up, since neighbouring elements err alike.

    Parameters
    ----------
    table : DataFrame
        The model's `prediction_table`, or those of its rows that are to be counted. A light
        nucleus counts if its measurements show it to be bound.
    model, against, random_state
        As for `probability_bound`.

    Returns
    -------
    count, error : float
        The mean of the number, and its standard deviation.

    Examples
    --------
    >>> from nucbook import nuclei
    >>> count, error = count_bound(nuclei.prediction_table(nuclides=["4He", "5He", "48Ca"]))
    >>> print(f"{count:.0f} ± {error:.0f}")
    2 ± 0
    """
    from scipy.special import ndtr  # Slow to import, and a look-up does not need it.

    model, names = mass_model(model), _checked_names(against)
    if not isinstance(table, pd.DataFrame) or not {"z", "n", "BE", "p_bound"} <= set(table):
        raise ValueError("table must be the model's prediction_table, or some of its rows.")
    some = table.sort_values("BE_error").tail(5)  # Two models differ most where least is known.
    if not np.allclose(model.predict(some.z, some.n), some.BE, rtol=0, atol=0.001):
        raise ValueError("The table holds the predictions of another model; give that model too.")
    predicted = is_predicted(table.z.to_numpy(), table.n.to_numpy(), model)
    p = table.p_bound.fillna(0).to_numpy(copy=True)
    if set(names) != set(SEPARATIONS):  # With fewer conditions, more nuclei have a chance.
        pulls = table[names].to_numpy() / table[[f"{name}_error" for name in names]].to_numpy()
        p = np.where(predicted, ndtr(pulls.min(axis=1)), np.maximum(p, (pulls > 0).all(axis=1)))
        # That is exact unless two of the energies are in doubt.
        again = predicted & (p > _SETTLED) & ((pulls < _CERTAIN).sum(axis=1) > 1)
        if again.any():
            p[again] = probability_bound(table.z[again], table.n[again], model, names, random_state)
    doubtful = table[(p > _SETTLED) & (p < 1 - _SETTLED)]
    return float(p.sum()), _spread_of_count(doubtful, model, names, random_state)


def known_stability() -> pd.DataFrame:
    """Every nucleus that experiment places inside or outside its nearer drip line.

    A nucleus is unbound if NUBASE2020 says that it emits nucleons, or if a separation energy of
    AME2020 is negative. It is bound if it is stable, if both separation energies are positive or,
    on the neutron side, if it was seen at all. An energy counts if it is two standard errors from
    zero.

    Returns
    -------
    DataFrame
        ``z`` and ``n``; the ``side``, which is ``"n"`` beyond the element's longest-lived isotope
        and otherwise ``"p"``; and whether it is ``bound`` against losing one or two such nucleons.

    Examples
    --------
    >>> known_stability().query("z == 12 and n >= 27").bound.tolist()
    [False, True]
    """
    states, masses = load_ground_states().query("z > 0"), load_masses()
    longest_lived = states.sort_values("half_life", kind="stable", na_position="first")
    neutron_rich = states.n > states.z.map(longest_lived.groupby("z").n.last())
    pulls = {}
    for name, (dz, dn) in SEPARATIONS.items():
        energies = measured_separation(masses, dz=dz, dn=dn).eval("value = value / sigma")
        pulls[name] = look_up(energies, states.z, states.n)
    nearer = np.where(neutron_rich, [pulls["S_n"], pulls["S_2n"]], [pulls["S_p"], pulls["S_2p"]])
    side = np.where(neutron_rich, "n", "p")
    unbound = (states.emits == side) | (nearer < -_DECISIVE).any(axis=0)
    bound = (neutron_rich & states.discovered.notna()) | (nearer > _DECISIVE).all(axis=0)
    bound |= np.isinf(states.half_life)  # Helium-4, for one, has no daughter for its S_2p.
    table = states[["z", "n"]].assign(side=side, bound=~unbound)
    return table[bound | unbound].reset_index(drop=True)
