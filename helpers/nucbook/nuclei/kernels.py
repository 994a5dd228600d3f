"""The design of the model discrepancy: how a formula errs among the data, and beyond them.

A model carries its `Design`, and so does its file, so that tuning leaves saved models as they are.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from nucbook.arrays import FloatArray, IntArray
from nucbook.nuclei import duflo_zuker
from nucbook.nuclei.features import features
from nucbook.nuclei.gaussian_process import SMOOTHNESSES, Inputs, Prior
from nucbook.nuclei.reference import DufloZuker, LiquidDrop

#: The mass numbers at which a `Design` has a factor on its amplitudes.
KNOTS = (20, 50, 80, 110, 140, 170, 200, 230)
_MOST_KERNELS = 40
_LARGEST_CONSTANT = 100

# Saved models name the variables below, so neither their definitions nor these may change.
_WIGNER_WIDTH = 1.5  # The |N - Z| at which that weight has fallen by a factor e.
_TYPICAL_EXCESS = 8  # Of neutrons. It brings the weight of the Coulomb kernel to about 1.
_SIDE_WIDTH = 4  # The |N - Z| within which the sign of Z - N is rounded off.
_MAGIC_WIDTH = 2  # The distance from a closed shell at which that weight has fallen by e.
_MIDDLE = 40  # The number of nucleons at which a step in its scaled cube root is one nucleon.
_DROP = LiquidDrop((15.56, 17.34, 0.705, 22.88, 12.0))  # Fitted to AME2016.
_LARGEST_ENERGY = 10  # MeV. Measured shell effects stay below about this.


def variables(z: IntArray, n: IntArray) -> dict[str, FloatArray]:
    """What a kernel can take as a coordinate or a weight, by name.

    Most are functions of the smaller and the larger of Z and N, "few" and "many", so a nucleus
    shares them with its mirror.
    """
    few, many = np.minimum(z, n), np.maximum(z, n)
    shells = features(few, many)
    found = {
        "Z": z,
        "N": n,
        "A": z + n,
        "excess": many - few,
        "Casten": shells["P"],
        "Wigner": np.exp((few - many) / _WIGNER_WIDTH),
        "charge": (z - n) / _TYPICAL_EXCESS,
        "side": np.tanh((z - n) / _SIDE_WIDTH),
        "odd-odd": few % 2 * (many % 2),
    }
    for kind, count, letter in (("few", few, "p"), ("many", many, "n")):
        found |= {
            kind: count,
            f"root {kind}": 3 * _MIDDLE * np.cbrt(count / _MIDDLE),
            f"parity {kind}": count % 2 - 0.5,
            f"valence {kind}": shells[f"N{letter}"],
            f"magic {kind}": np.exp(-shells[f"N{letter}"] / _MAGIC_WIDTH),
            # From -1/2 at a closed shell to about 1/2 in the middle of one.
            f"filling {kind}": shells[f"Q{letter}"] / np.sqrt(np.maximum(count, 1)) - 0.5,
        }
    return {name: np.asarray(column, float) for name, column in found.items()}


def energies(z: IntArray, n: IntArray, dz10: DufloZuker, mean: FloatArray) -> dict[str, FloatArray]:
    """Two more `variables` of an ensemble, in MeV, from its DZ10 and its prior `mean`.

    They are what the shells add to a liquid drop, and what deformation adds to DZ10.
    """
    spherical = duflo_zuker.terms(z, n, deformed=False) @ np.array(dz10.coefficients)
    found = {
        "shell energy": mean - _DROP.predict(z, n),
        "deformation": dz10.predict(z, n) - spherical,
    }
    return {name: _LARGEST_ENERGY * np.tanh(e / _LARGEST_ENERGY) for name, e in found.items()}


@dataclass(frozen=True)
class Kernel:
    """What one kernel sees, by the names of the `variables`.

    Attributes
    ----------
    u, v : str
        Its two coordinates.
    weights : tuple of str
        The factors of its weight, which is 1 if there are none.
    """

    u: str
    v: str
    weights: tuple[str, ...] = ()


@dataclass(frozen=True)
class Design:
    """The form of the model discrepancy, and every constant of it but the hyperparameters.

    Attributes
    ----------
    kernels : mapping of str to Kernel
        One for each row of the hyperparameters.
    smoothness : float
        The order ν of those Matérn kernels: 1.5 or 2.5.
    jitter : float
        Noise, as a share of the RMS residual, that keeps the covariance invertible.
    drift : float
        The error after one step beyond the data at A = 80, as a share of the RMS residual.
    drift_length : float
        Its correlation length in nucleons.
    drift_fall : float
        It falls as A to the power of minus this.
    share : float
        How far an ensemble moves from DZ10 towards the formula.
    share_width : float
        The prior width of that share.
    cap : float
        A gap between the two counts for at most this, in MeV, since a formula can run away.
    fade : float
        Below about this mass number the gap fades out, since a formula knows light nuclei least.
    coefficient_width : float
        The prior width of each coefficient of DZ10, relative to its size.
    factors : tuple of float
        On all amplitudes, at the `KNOTS` and linear between them. They calibrate the bands.
    """

    kernels: Mapping[str, Kernel]
    smoothness: float
    jitter: float
    drift: float
    drift_length: float
    drift_fall: float
    share: float
    share_width: float
    cap: float
    fade: float
    coefficient_width: float
    factors: tuple[float, ...] = (1.0,) * len(KNOTS)

    def __post_init__(self) -> None:
        _, *scalars, factors = vars(self).values()
        if not (
            1 <= len(self.kernels) <= _MOST_KERNELS
            and all(len(kernel.weights) <= 3 for kernel in self.kernels.values())
            and self.smoothness in SMOOTHNESSES
            and all(0 <= value <= _LARGEST_CONSTANT for value in (*scalars, *factors))
            and len(factors) == len(KNOTS)
            and min(self.jitter, self.drift, self.drift_length, self.cap) > 1e-9
        ):
            raise ValueError("a constant of the design is out of range")

    def inputs(self, seen: Mapping[str, FloatArray], basis: FloatArray | None = None) -> Inputs:
        """What the kernels see of some nuclei, from their `variables` and any `basis` functions."""
        count, kernels = len(seen["A"]), self.kernels.values()
        coordinates = np.array([np.column_stack([seen[k.u], seen[k.v]]) for k in kernels])
        weights = np.tile(np.interp(seen["A"], KNOTS, self.factors), (len(kernels), 1))
        for row, kernel in zip(weights, kernels, strict=True):
            for name in kernel.weights:
                row *= seen[name]
        basis = np.empty((count, 0)) if basis is None else basis
        return Inputs(seen["A"].astype(int), coordinates, weights, basis, self.smoothness)

    def drift_prior(self, z: IntArray, n: IntArray, steps: FloatArray, scatter: float) -> Prior:
        """The error that grows with each of the `steps` beyond data whose RMS is `scatter`."""
        sizes = np.log([self.drift * scatter, self.drift_length, self.drift_length])
        places, basis = np.array([z, n], float).T[None], np.empty((len(z), 0))
        inputs = Inputs(z + n, places, steps[None], basis, self.smoothness)
        return Prior(np.array([[*sizes, -self.drift_fall]]), inputs)


class Chains:
    """The lightest and the heaviest isotope of each element among some nuclei."""

    def __init__(self, z: IntArray, n: IntArray) -> None:
        self._elements = np.unique(z)
        chains = [n[z == element] for element in self._elements]
        self._first, self._last = np.array([(chain.min(), chain.max()) for chain in chains]).T

    def steps_beyond(self, z: IntArray, n: IntArray) -> FloatArray:
        """The distance from them in the (N, Z) plane. A gap in a chain counts as 0."""
        dn = np.maximum(np.maximum(self._first - n[:, None], n[:, None] - self._last), 0)
        return np.sqrt(((z[:, None] - self._elements) ** 2 + dn**2).min(axis=1))


def _on_roots(*weights: str) -> Kernel:
    """A kernel whose lengths grow with the nucleus, as its shells do."""
    return Kernel("root few", "root many", weights)


# Each kernel comes with the centre of its prior: its amplitude as a share of the RMS residual, its
# two correlation lengths, and the power of A. These eight were chosen for 12 ≤ Z ≤ 50, on random
# splits of AME2020 with seeds from 100 up.
_Priors = dict[str, tuple[Kernel, tuple[float, float, float, float]]]
_EIGHT: _Priors = {
    "broad": (Kernel("Z", "N"), (1.5, 10, 12, 0)),
    "mirror": (Kernel("few", "many"), (0.5, 3, 3, -0.5)),
    "shell": (Kernel("few", "many"), (0.3, 1, 12, -0.5)),
    "Wigner": (Kernel("A", "excess", ("Wigner",)), (0.8, 20, 1, -0.5)),
    "pairing, minority": (Kernel("few", "many", ("parity few",)), (0.3, 5, 8, -0.5)),
    "pairing, majority": (Kernel("few", "many", ("parity many",)), (0.3, 5, 8, -0.5)),
    "pairing, both": (Kernel("few", "many", ("parity few", "parity many")), (0.3, 8, 8, -0.5)),
    "Coulomb": (Kernel("few", "many", ("charge",)), (0.15, 3, 3, -0.5)),
}
# These were chosen for the whole chart, on AME2016 and the editions before it.
_CHART: _Priors = {
    "broad": (Kernel("Z", "N"), (1.5, 10, 12, 0)),
    "mirror": (_on_roots(), (0.4, 5, 3, -0.5)),
    "shell": (_on_roots(), (0.25, 1.5, 15, -0.5)),
    "Wigner": (Kernel("A", "excess", ("Wigner",)), (0.3, 30, 0.5, 0)),
    "Wigner, pairing": (Kernel("A", "excess", ("Wigner", "parity few")), (0.7, 60, 0.5, -0.5)),
    "pairing, minority": (_on_roots("parity few"), (0.05, 1, 0.3, 0)),
    "pairing, majority": (_on_roots("parity many"), (0.1, 1.5, 2, 0)),
    "pairing, both": (_on_roots("parity few", "parity many"), (0.3, 8, 6, -0.5)),
    "odd-odd": (_on_roots("odd-odd"), (0.15, 1, 1, -0.5)),
    "Casten, minority": (Kernel("Casten", "A", ("parity few",)), (0.15, 1.5, 20, 0)),
    "Casten, majority": (Kernel("Casten", "A", ("parity many",)), (0.15, 2, 10, 0)),
    "Casten, both": (Kernel("Casten", "A", ("parity few", "parity many")), (0.2, 2, 50, -0.5)),
    "Coulomb": (_on_roots("side"), (0.05, 7, 0.5, -0.5)),
    "Coulomb, minority": (_on_roots("side", "parity few"), (0.2, 2, 4, 0)),
    "Coulomb, majority": (_on_roots("side", "parity many"), (0.2, 8, 6, 0)),
    "valence": (Kernel("valence few", "valence many"), (0.4, 6, 4, -1)),
    "filling, minority": (_on_roots("filling few"), (2, 4, 8, -0.5)),
    "filling, majority": (_on_roots("filling many"), (2, 6, 8, -0.5)),
    "magic": (_on_roots("magic many"), (0.25, 8, 0.5, 0)),
    "magic, pairing": (_on_roots("magic many", "parity many"), (0.4, 30, 1.5, 0)),
    "shell energy": (_on_roots("shell energy"), (0.2, 8, 10, 0)),
    "deformation": (_on_roots("deformation"), (1, 15, 30, 0)),
    "gap": (_on_roots("gap"), (0.3, 4, 4, 0)),
}
_KERNELS = {"mass": _EIGHT, "radius": _EIGHT, "region": _EIGHT, "chart": _CHART}

_REGION = Design(
    kernels={name: kernel for name, (kernel, _) in _EIGHT.items()},
    smoothness=1.5,
    jitter=0.005,
    drift=0.8,
    drift_length=10.0,
    drift_fall=0.5,
    share=0.4,
    share_width=0.3,
    cap=1.5,
    fade=0.0,
    coefficient_width=0.05,
)
#: The designs of the error bars of a mass and of a radius formula, and the two of an ensemble. The
#: drifts of the first three were chosen on AME2003 and the radii, with the ends of chains held out.
DESIGNS = {
    "mass": replace(_REGION, drift=1.6),
    "radius": replace(_REGION, drift=0.7),
    "region": _REGION,
    "chart": Design(
        kernels={name: kernel for name, (kernel, _) in _CHART.items()},
        smoothness=2.5,
        jitter=0.0002,
        drift=0.8,
        drift_length=40.0,
        drift_fall=0.5,
        share=0.5,
        share_width=0.3,
        cap=3.0,
        fade=40.0,
        coefficient_width=0.02,
        # The residuals have long tails. This shares the fault between the 68% and the 95% band.
        factors=(0.95,) * len(KNOTS),
    ),
}


def initial_hyperparameters(design: str, scatter: float) -> FloatArray:
    """The centres of the priors of one of the `DESIGNS`, for residuals whose RMS is `scatter`."""
    rows = np.array([centre for _, centre in _KERNELS[design].values()], float)
    return np.column_stack([np.log(rows[:, :3] * [scatter, 1, 1]), rows[:, 3]])
