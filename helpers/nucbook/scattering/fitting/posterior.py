"""All the potentials that the data allow: the posterior distribution, and its bands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Family
from nucbook.scattering.fitting import markov_chain
from nucbook.scattering.fitting.discrepancy import (
    free_form_spread,
    refit_with_changes,
    smooth_changes,
)
from nucbook.scattering.fitting.fit import Fit
from nucbook.scattering.fitting.likelihood import quick_pulls
from nucbook.scattering.fitting.predictions import Budget, TableSolver

# Conditional bands are drawn from at most this many samples.
_BAND_SAMPLES = 1_000
# Curves of free form are made in batches, until there are enough or the work is spent. More
# curves than the usual number get more work in proportion.
_CURVES, _BATCHES, _CURVE_WORK = 500, 5, 5e9
# Fewer curves than this cannot show where 95% of them lie.
_FEWEST_CURVES = 40
# `constrained_radii` asks where the spread of V is below this share of its size.
_CONSTRAINED = 0.25


def _thinned(rows: FloatArray, n: int) -> FloatArray:
    """Up to `n` of `rows`, evenly spaced. A chain counts walker after walker."""
    flat = rows.swapaxes(0, -2).reshape(-1, rows.shape[-1])
    return flat[np.linspace(0, len(flat) - 1, min(n, len(flat))).astype(int)]


def _interval(draws: FloatArray, level: float) -> dict[str, FloatArray]:
    if not 0 < level < 1:
        raise ValueError(f"level is {level}; give a probability, such as 0.68 or 0.95.")
    quantiles = np.nanquantile(draws, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=0)
    return dict(zip(("lower", "median", "upper"), quantiles, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """The potentials around one `fit` that the data allow.

    The bands and `potentials` leave the form of V free, unless they are `conditional`. Then
    another formula that fits as well may lie far outside them. The parameters (`chain`, `samples`,
    `draws`, `summary`) always belong to the fit's formula, with a flat prior within its bounds.

    Attributes
    ----------
    fit : Fit
        The solution that was explored. Each of its alternatives has a posterior of its own.
    chain : numpy.ndarray
        The parameters after the warm-up, of shape (steps, walkers, n_parameters).
    autocorrelation : float
        The steps that a walker needs to forget where it was, for the slowest parameter.
    r_hat : float
        The spread of all samples over that within half of one walker's chain, for the worst
        parameter. It is close to 1 if the walkers agree.
    family : Family
        That of the bands: the fit's own, plus a smooth change unless they are `conditional`.
    curves : numpy.ndarray
        The members of `family` from which the bands are drawn, one to a row.
    """

    fit: Fit
    chain: FloatArray
    autocorrelation: float
    r_hat: float
    family: Family
    curves: FloatArray

    @property
    def conditional(self) -> bool:
        """Whether the bands take the formula of the fit on trust."""
        return self.curves.shape[1] == self.fit.values.size

    @property
    def label(self) -> str:
        """What the bands assume, in a few words that can follow "95% band, " in a legend."""
        if self.conditional:
            return f"if V is a {self.fit.family.name} potential"
        return "with the form of V left free"

    @property
    def samples(self) -> pd.DataFrame:
        """One row for each sample, and one column for each parameter."""
        names = list(self.fit.family.parameters)
        return pd.DataFrame(self.chain.reshape(-1, len(names)), columns=names)

    @property
    def effective_samples(self) -> float:
        """How many independent samples the chain is worth."""
        return self.chain[..., 0].size / self.autocorrelation

    @property
    def converged(self) -> bool:
        """Whether the chain is 50 autocorrelation times long, with `r_hat` below 1.05."""
        return markov_chain.has_converged(len(self.chain), self.autocorrelation, self.r_hat)

    @property
    def error_scale(self) -> float:
        """The factor by which the errors of the data were multiplied; see `Fit.error_scale`."""
        return self.fit.error_scale

    def draws(self, n: int = _BAND_SAMPLES) -> FloatArray:
        """Up to `n` samples from all along the chain, of shape (n, n_parameters)."""
        return _thinned(self.chain, n)

    def _family_in(self, wave: str | int | None) -> Family:
        return self.family if wave is None else self.family.in_wave(wave)

    def potentials(
        self, n: int = 200, wave: str | int | None = None
    ) -> list[Callable[[ArrayLike], FloatArray]]:
        """Some of the potentials behind the bands. Compute anything for each to get its error.

        Parameters
        ----------
        n : int
            The most that are wanted.
        wave : str or int, optional
            Such as ``"P3/2"``, to include the spin-orbit term of that wave.

        Returns
        -------
        list of callable
            Each from r in fm to V in MeV.
        """
        family = self._family_in(wave)
        return [family.potential(values) for values in _thinned(self.curves, n)]

    def summary(self, level: float = 0.68) -> pd.DataFrame:
        """Each parameter's median, and the interval that holds it with the probability `level`."""
        samples = self.samples
        return pd.DataFrame(_interval(samples.to_numpy(), level), index=samples.columns)

    def potential_band(
        self, r: ArrayLike, level: float = 0.68, wave: str | int | None = None
    ) -> pd.DataFrame:
        """The credible band of V(r), radius by radius. `label` says what it assumes.

        Parameters
        ----------
        r : array_like
            Radii in fm.
        level : float
            The probability within the band.
        wave : str or int, optional
            Such as ``"P3/2"``, to include the spin-orbit term of that wave.

        Returns
        -------
        pandas.DataFrame
            ``r``, and the ``lower``, ``median`` and ``upper`` value of V in MeV.
        """
        radii = np.array(r, dtype=float).ravel()
        if not np.all((radii > 0) & (radii < np.inf)):
            raise ValueError("The radii must be positive and finite, in fm.")
        potentials = self._family_in(wave).evaluate(radii, self.curves)
        return pd.DataFrame({"r": radii} | _interval(potentials, level))

    def phase_band(
        self, e_lab: ArrayLike, level: float = 0.68, wave: str | int | None = None
    ) -> pd.DataFrame:
        """The credible band of the phases, from the same potentials as `potential_band`.

        Parameters
        ----------
        e_lab : array_like
            Laboratory energies in MeV.
        level : float
            The probability within the band.
        wave : str or int, optional
            Which of the fitted waves, if there are several.

        Returns
        -------
        pandas.DataFrame
            ``e_lab``, and the ``lower``, ``median`` and ``upper`` phase in degrees.
        """
        fit, energies = self.fit.in_wave(wave), np.array(e_lab, dtype=float).ravel()
        family = self._family_in(fit.waves[0])
        phases = TableSolver(family, fit.system, energies, fit.ell, fit.convention)(self.curves)
        return pd.DataFrame({"e_lab": energies} | _interval(phases - fit.offset, level))

    def resolution(self) -> pd.DataFrame:
        """At which radii the data would notice a smooth change of V, to first order.

        Returns
        -------
        pandas.DataFrame
            ``r`` in fm. ``size``, the standard deviation of a change as large as V itself, and
            ``spread``, what the data leave of it. ``band``, half the width of the 68% band. All
            three are in MeV.
        """
        return self._resolution.copy()

    @cached_property
    def _resolution(self) -> pd.DataFrame:
        table = free_form_spread(self.fit)
        band = self.potential_band(table["r"])
        return table.assign(band=(band["upper"] - band["lower"]) / 2)

    def constrained_radii(self) -> tuple[float, float] | None:
        """The longest stretch of r, in fm, where the data are most sensitive to V, if any.

        There the ``band`` and the ``spread`` of `resolution` are both below a quarter of its
        ``size``. That holds for small, smooth changes only, and is no error bar on V.
        """
        table = self.resolution()
        known = table[["band", "spread"]].max(axis=1) < _CONSTRAINED * table["size"]
        stretch_number = (~known).cumsum()
        stretches = [r for _, r in table["r"][known].groupby(stretch_number) if len(r) > 1]
        longest = max(stretches, key=len, default=None)
        return None if longest is None else (float(longest.min()), float(longest.max()))

    def statement(self) -> str:
        """Whether the sampler converged and what the bands mean, in plain words."""
        checks = (
            f"{len(self.chain) / self.autocorrelation:.0f} autocorrelation times, "
            f"R-hat = {self.r_hat:.3f}, about {self.effective_samples:,.0f} independent samples"
        )
        words = [
            f"The sampler converged ({checks})."
            if self.converged
            else f"The sampler did not converge ({checks}), so the errors are only a guide. "
            "Raise max_steps, or use a family with fewer parameters."
        ]
        if not self.fit.data.has_errors:
            words.append(
                f"The data have no errors, so we took their scatter, {self.error_scale:.2g}°."
            )
        elif self.fit.poor_fit:
            words.append(f"The fit is poor, so we multiplied the errors by {self.error_scale:.1f}.")
        if self.conditional:
            if not self.fit.family_named:
                words.append("Too few potentials of free form could be fitted to these data.")
            words.append(
                f"The bands are conditional on the {self.fit.family.name} family: a potential of "
                "another form may fit as well and lie far outside them."
            )
        else:
            words.append(
                f"The bands come from {len(self.curves)} potentials of free form. They assume that "
                "V is local and smooth, and neither deeper nor shallower by a bound state."
            )
            if self.family.spin_orbit:
                words.append("The spin-orbit term keeps its formula.")
        if radii := self.constrained_radii():
            words.append(
                f"The data are most sensitive to V from {radii[0]:.1f} to {radii[1]:.1f} fm. "
                "Further in, the band mostly repeats the fitted formula."
            )
        else:
            words.append("At every radius the shape of V rests on what we assumed.")
        return " ".join(words)

    def __repr__(self) -> str:
        return (
            f"Posterior({self.fit.family.name}: {self.effective_samples:.0f} effective samples, "
            f"converged={self.converged}, conditional={self.conditional})"
        )


def sample_posterior(
    fit: Fit,
    *,
    min_samples: int = 1_000,
    max_steps: int = 1_000,
    n_curves: int = _CURVES,
    random_state: int = 0,
) -> Posterior:
    """Find the potentials that the data allow, for error bands on V(r) and all that follows.

    First emcee samples the parameters of `fit`, with the likelihood exp(−χ²/2) and the errors
    multiplied by `Fit.error_scale`; check `Posterior.converged`. If `invert` was given a family,
    the bands come from these samples, and hold only if the true potential has that formula.

    Otherwise a random smooth change is added to each of `n_curves` samples, and refitted to the
    data. The bands then include our ignorance of the form. The benchmarks measure their coverage.

    Parameters
    ----------
    fit : Fit
        From `invert`.
    min_samples : int
        The number of effectively independent samples to reach.
    max_steps : int
        The length of the longest run that is tried. It also limits the work, so a potential that
        is slow to solve gets fewer steps.
    n_curves : int
        How many potentials of free form to fit, from 100 to 10,000. Fewer take less time, and
        make the ends of the bands noisier.
    random_state : int
        The seed.

    Returns
    -------
    Posterior
        The samples and the bands.

    References
    ----------
    Foreman-Mackey, Hogg, Lang and Goodman, arXiv:1202.3665, for emcee.
    Parno and Marzouk, arXiv:1412.5492, for the transport map in whose coordinates it runs.
    Kennedy and O'Hagan, J. R. Stat. Soc. B 63, 425 (2001), for model discrepancy.

    Examples
    --------
    >>> from nucbook import scattering
    >>> data = {"e_lab": [5, 10, 25], "delta": [20.0, 22.0, 22.0], "sigma": 1.5}
    >>> fit = scattering.invert(data, scattering.NP, family=scattering.gaussians(1))
    >>> list(sample_posterior(fit, min_samples=100).potential_band([1.0, 2.0]))
    ['r', 'lower', 'median', 'upper']
    """
    if not isinstance(fit, Fit):
        raise TypeError(f"fit is a {type(fit).__name__}; give the result of invert.")
    if not markov_chain.FEWEST_STEPS <= max_steps <= 1_000_000 or min_samples < 1:
        raise ValueError("max_steps must lie from 10 to 1,000,000, and min_samples be positive.")
    if n_curves not in range(100, 10_001):
        raise ValueError(f"n_curves is {n_curves!r}; give a whole number from 100 to 10,000.")
    rng = np.random.default_rng(random_state)
    chain = markov_chain.run_chain(fit, min_samples, max_steps, rng)
    family, curves = fit.family, _thinned(chain, _BAND_SAMPLES)
    if not fit.family_named:
        free = family.plus(smooth_changes(fit.potential))
        budget = Budget(_CURVE_WORK * max(1, n_curves / _CURVES))
        pulls, batches = quick_pulls(fit, free, budget), []
        for starts in np.array_split(rng.permutation(_thinned(chain, int(n_curves))), _BATCHES):
            batch = refit_with_changes(pulls, starts, rng)
            if budget.ran_out:  # The large changes of this batch are unfinished.
                break
            batches.append(batch)
        if sum(map(len, batches)) >= _FEWEST_CURVES:
            family, curves = free, np.concatenate(batches)
    checks = markov_chain.autocorrelation(chain), markov_chain.r_hat(chain)
    return Posterior(fit, chain, *checks, family, curves)
