"""Networks, least squares and the sampler on simulated tables of phases."""

import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

from benchmarks.common import table
from nucbook import scattering
from nucbook.arrays import FloatArray
from nucbook.scattering import NP
from nucbook.scattering.fitting.least_squares import levenberg_marquardt
from nucbook.scattering.networks import train_noisy_network

PWA93 = scattering.published_phase_shifts("PWA93", "np")
E_LAB, DELTA, SIGMA = PWA93.to_numpy().T
PRIOR = scattering.pion_malfliet_tjon(NP, [(100, 400), (25, 60), (2.2, 3.2)])
SIZE = 200


def simulate(size: int, seed: int) -> scattering.TrainingSet:
    """Members of the prior whose phases lie within 20° of the np data."""
    window = (DELTA - 20, DELTA + 20)
    return scattering.training_set(PRIOR, NP, E_LAB, size=size, window=window, random_state=seed)


def search_and_sample(phases: FloatArray) -> FloatArray:
    """For `invert` and then the sampler: the estimate, its error, and the seconds so far."""
    started = time.process_time()
    with warnings.catch_warnings(action="ignore", category=scattering.PoorFitWarning):
        fit = scattering.invert({"e_lab": E_LAB, "delta": phases, "sigma": SIGMA}, NP, family=PRIOR)
    searched = [fit.values, list(fit.errors.values()), [time.process_time() - started] * 3]
    samples = scattering.sample_posterior(fit, min_samples=300).samples
    return np.array(
        [searched, [samples.mean(), samples.std(), [time.process_time() - started] * 3]]
    )


def run() -> str:
    """The Markdown section."""
    hidden, solve = simulate(SIZE, seed=1), scattering.FamilySolver(PRIOR, NP, E_LAB)
    tables = hidden.phases + SIGMA * np.random.default_rng(2).standard_normal(hidden.phases.shape)
    network = train_noisy_network(simulate(10_000, seed=0), SIGMA, scattering.Recipe(epochs=400))

    def least_squares(starts: FloatArray) -> tuple[FloatArray, FloatArray]:
        best, _ = levenberg_marquardt(
            lambda v, i: (solve(v) - tables[i]) / SIGMA, PRIOR, starts, 1e-4
        )
        slope = (solve(best[:, None] + 1e-6 * np.eye(3)) - solve(best)[:, None]) / 1e-6 / SIGMA
        return best, np.linalg.inv(slope @ slope.mT)

    middle = np.tile((PRIOR.lower + PRIOR.upper) / 2, (SIZE, 1))
    entries = {}
    for name, method in {
        "network": lambda: network.predict(tables),
        "network, then least squares": lambda: least_squares(network.predict(tables)[0]),
        "least squares": lambda: least_squares(middle),
    }.items():
        started = time.process_time()
        estimate, covariance = method()
        error = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
        entries[name] = estimate, error, (time.process_time() - started) / SIZE
    answers = np.array(Parallel(-1)(delayed(search_and_sample)(row) for row in tables))
    entries["global search"], entries["sampler"] = answers.transpose(1, 2, 0, 3)

    rows = []
    for name, (estimate, error, seconds) in entries.items():
        off = estimate - hidden.values
        chi2 = np.sum(((solve(estimate) - tables) / SIGMA) ** 2, axis=1)
        rows.append(
            {
                "method": name,
                "ms per table": f"{1000 * np.median(seconds):.3g}",
                "rms error of V_R (fm⁻¹)": f"{np.sqrt(np.mean(off[:, 0] ** 2)):.1f}",
                "coverage (%)": f"{100 * np.mean(np.abs(off) < error):.1f}",
                "median χ²": f"{np.median(chi2):.3g}",
                "poor fits": np.sum(chi2 > stats.chi2.isf(0.001, E_LAB.size - 3)),
            }
        )
    return f"""\
## Networks, least squares and the sampler

We race the amortised network of [Why it is ill-posed](../1-scattering/08-ill-posed.ipynb)
against least squares and the sampler, on
{SIZE:,} simulated tables. Times are processor times, and leave out the network's
{network.network.seconds:.0f} s of training. The coverage is the share of estimates within one error
of the truth; it should be 68 ± 7%. A fit is poor if noise would give its χ² less than once in
1,000 times. The network and the sampler estimate the posterior's mean, which lies off its curved
ridge, and so is a poor potential even when it is exact.

{table(pd.DataFrame(rows))}
"""
