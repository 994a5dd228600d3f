"""How often the band on V(r) holds a true potential that has none of our formulas."""

import time
import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from benchmarks.common import table
from nucbook import scattering
from nucbook.arrays import FloatArray
from nucbook.scattering import NP
from nucbook.threads import on_one_thread

#: From r in fm and the strength of the attraction, which is about 1, to V in MeV.
Shape = Callable[[FloatArray, float], FloatArray]

E_LAB = scattering.published_phase_shifts("PWA93", "np")["e_lab"].to_numpy()
RADII = np.linspace(0.6, 2.4, 19)
TABLES_PER_SHAPE = 8


def pion(r: FloatArray) -> FloatArray:
    """One-pion exchange in the np ¹S₀ wave."""
    return np.asarray(scattering.pion_tail(NP)(r))


def yukawa(r: FloatArray, mass: float) -> FloatArray:
    """exp(−x)/x with x = `mass` × r."""
    return np.exp(-mass * r) / (mass * r)


def bell(r: FloatArray, radius: float, power: int = 2) -> FloatArray:
    """A Gaussian, or with a higher `power` a flatter top and a sharper edge."""
    return np.exp(-((r / radius) ** power))


def bargmann(r: FloatArray, b: float, beta: float) -> FloatArray:
    """The potential whose Jost function has one zero and one pole."""
    decay = beta * np.exp(-2 * b * r)
    return -8 * NP.hbar2_over_2m * b**2 * decay / (1 + decay) ** 2


def argonne(r: FloatArray, cutoff: float, attraction: float, core: float) -> FloatArray:
    """The Argonne form: one pion, the square of its tensor function, and a Woods-Saxon core."""
    x, switch = 0.7 * r, -np.expm1(-cutoff * r**2)
    tensor = (1 + 3 / x + 3 / x**2) * yukawa(r, 0.7) * switch**2
    return pion(r) * switch - attraction * tensor**2 + core * expit((0.5 - r) / 0.2)


def hamada_johnston(r: FloatArray, g: float) -> FloatArray:
    """A hard core inside powers of the pion's Yukawa function."""
    y = yukawa(r, 0.707)
    return np.where(r < 0.485, np.inf, -11.15 * y * (1 + g * (8.7 * y + 10.6 * y**2)))


# Each shape comes with the np wave whose errors it gets, and whose phase at 1 MeV sets g.
# The method was developed on the first half. The second was run once it was fixed.
DEVELOPMENT: dict[str, tuple[str, Shape]] = {
    "G3RS": (
        "1S0",
        lambda r, g: 2000 * bell(r, 0.447) - 240 * g * bell(r, 0.942) - 5 * bell(r, 2.5),
    ),
    "Reid-like": (
        "1S0",
        lambda r, g: -10.463 * yukawa(r, 0.7) - 6602 * g * yukawa(r, 2.8) + 45389 * yukawa(r, 4.9),
    ),
    "Bargmann, virtual state": ("1S0", lambda r, g: bargmann(r, 0.8, 0.9 * g)),
    "hard core, pion": ("1S0", hamada_johnston),
    "soft core, no pion": (
        "1S0",
        lambda r, g: 500 * np.exp(-r / 0.35) - 170 * g / np.cosh(r / 0.95) ** 2,
    ),
    "Argonne form, bound state": ("3S1", lambda r, g: argonne(r, 2.0, 7 * g, 2000)),
    "exponential well, bound state": (
        "3S1",
        lambda r, g: 900 * bell(r, 0.5) - 500 * g * np.exp(-r / 0.55),
    ),
}
KEPT_ASIDE: dict[str, tuple[str, Shape]] = {
    "AV18-like": ("1S0", lambda r, g: argonne(r, 2.1, 10.7 * g, 3100)),
    "Bargmann, bound state": ("3S1", lambda r, g: bargmann(r, 0.9, 1.7 * g)),
    "hard core, no pion": (
        "1S0",
        lambda r, g: np.where(r < 0.4, np.inf, -430 * g * yukawa(r, 1.45)),
    ),
    "three mesons with form factors": (
        "1S0",
        lambda r, g: (
            pion(r) * (1 - np.exp(-5 * r))
            - 2400 * g * (yukawa(r, 2.6) - yukawa(r, 8) * 8 / 2.6)
            + 6500 * (yukawa(r, 3.96) - yukawa(r, 8) * 8 / 3.96)
        ),
    ),
    "very soft core, pion": (
        "1S0",
        lambda r, g: (
            (pion(r) - 1500 * g * yukawa(r, 2.2)) * (1 - bell(r, 1.0, 4)) + 60 * bell(r, 1.0, 4)
        ),
    ),
    "Reid-like, bound state": (
        "3S1",
        lambda r, g: -10.463 * yukawa(r, 0.7) - 12751 * g * yukawa(r, 2.8) + 59546 * yukawa(r, 4.2),
    ),
    "flat well, no pion": (
        "1S0",
        lambda r, g: 700 * bell(r, 0.6) - 50 * g * expit((1.7 - r) / 0.35),
    ),
}


def simulate(wave: str, shape: Shape, seeds: range) -> tuple[FloatArray, list[pd.DataFrame]]:
    """The true V at `RADII`, and a table of its phases with new noise for each seed."""
    _, delta, sigma = scattering.published_phase_shifts("PWA93", "np", wave).to_numpy().T

    def phases(g: float) -> FloatArray:
        return scattering.phase_shifts(lambda r: shape(r, g), NP, E_LAB)

    g = brentq(lambda g: phases(g)[0] - delta[0], 0.3, 3)
    noises = [sigma * np.random.default_rng(seed).standard_normal(sigma.size) for seed in seeds]
    columns = {"e_lab": E_LAB, "sigma": sigma}
    return shape(RADII, g), [pd.DataFrame(columns | {"delta": phases(g) + n}) for n in noises]


def held(band: pd.DataFrame, truth: FloatArray) -> float:
    """The percentage of radii at which `band` holds the `truth`."""
    return 100 * float(np.mean((band["lower"] < truth) & (truth < band["upper"])))


def trials(shapes: dict[str, tuple[str, Shape]], first_seed: int) -> pd.DataFrame:
    """One row for each simulated table. No two of them share their noise."""
    rows = []
    for i, (name, (wave, shape)) in enumerate(shapes.items()):
        start = first_seed + i * TABLES_PER_SHAPE
        truth, tables = simulate(wave, shape, range(start, start + TABLES_PER_SHAPE))
        for seed, data in enumerate(tables, start):
            started = time.process_time()
            with warnings.catch_warnings(action="ignore", category=scattering.PoorFitWarning):
                fit = scattering.invert(data, NP)
            posterior = scattering.sample_posterior(fit, random_state=seed)
            wide, seconds = posterior.potential_band(RADII, 0.95), time.process_time() - started
            conditional = replace(posterior, family=fit.family, curves=posterior.draws())
            rows.append(
                {
                    "shape": name,
                    "95%, conditional": held(conditional.potential_band(RADII, 0.95), truth),
                    "95%": held(wide, truth),
                    "68%": held(posterior.potential_band(RADII, 0.68), truth),
                    "width at 2 fm (MeV)": np.interp(2, RADII, wide["upper"] - wide["lower"]),
                    "seconds": seconds,
                }
            )
    return pd.DataFrame(rows)


def by_shape(rows: pd.DataFrame) -> str:
    """The means for each shape and over all, and the worst of the widths and times."""
    means = rows.groupby("shape", sort=False).mean()
    means.loc["**all**"] = means.mean()
    return (
        f"{table(means.round(1).reset_index())}\n\nThe widest band at 2 fm is "
        f"{rows['width at 2 fm (MeV)'].max():.1f} MeV, and the slowest table took "
        f"{rows['seconds'].max():.1f} s."
    )


def run() -> str:
    """The Markdown section."""
    return f"""\
## The band on V(r)

Does the default band hold a potential that has none of our formulas? Each shape below gives
{TABLES_PER_SHAPE} tables, with the energies and errors of PWA93. Each table goes through
`sample_posterior(invert(data, NP))`. We count the percentage of radii from 0.6 to 2.4 fm at which
a band holds the truth; the first column is for a band conditional on the family that `invert`
chose. G3RS alone is a built-in formula, and the search rarely gets that far. The shapes are
modelled on published potentials, with the attraction tuned to the phase at 1 MeV. Seconds are
processor time on one thread.

The constants of the method were set on these shapes, with other noise:

{by_shape(on_one_thread(trials, DEVELOPMENT, 1_000))}

These were kept aside, and run when the method was fixed:

{by_shape(on_one_thread(trials, KEPT_ASIDE, 0))}

The coverage depends on the shape far more than on the noise, so each mean rests on seven cases.
The band is too wide for the smoothest shapes, and too narrow for a hard or a very soft core.
Four shapes of the second half are relatives of ones in the first, and the noise is independent
from point to point. We have not measured the coverage inside 0.6 fm, for other systems, or for
derived quantities.
"""
