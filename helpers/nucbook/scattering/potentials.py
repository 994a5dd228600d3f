"""The built-in families of potentials, and the pion's exchange, on which some of them build."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Bounds, Family, Potential, no_potential
from nucbook.scattering.systems import HBAR_C, NP, System
from nucbook.scattering.wave_names import LETTERS, orbital_momentum, plain_label

Tail = Potential | float

#: The pion-nucleon coupling f² (Stoks, Timmermans and de Swart, Phys. Rev. C 47, 512 (1993)).
PION_COUPLING = 0.075
#: The masses of the neutral and the charged pion, in MeV/c².
NEUTRAL_PION, CHARGED_PION = 134.9768, 139.5704
#: The pions' mean mass as an inverse range, in fm⁻¹.
PION_MASS = 0.7
#: The strength in MeV of the one-mass tail that files of version 1 were made with.
PION_STRENGTH = -10.9
# Argonne v18 switches the tensor force off near the origin by (1 − exp(−cr²))², with c in fm⁻².
_TENSOR_CUTOFF = 2.1

#: The ranges of V_R, V_A and μ, all in fm⁻¹, that Awasthi et al. (2025) sample.
PAPER_BOX = ((-300.0, 300.0), (-100.0, 100.0), (0.01, 4.0))
#: A repulsive core inside an attractive well of nuclear range.
CORE_AND_WELL = ((0.0, 300.0), (0.0, 100.0), (1.0, 4.0))
#: V_R, V_A and μ from Table 2 of Awasthi et al. (2025). The pp values go with Hulthén screening.
PAPER_PARAMETERS = {
    "nn": (123.411, 29.731, 2.210),
    "np": (123.095, 30.344, 2.285),
    "pp": (147.367, 33.797, 2.335),
}


def is_two_nucleons(system: System) -> bool:
    """Whether both particles have the nucleon's mass, to 1%."""
    masses = (system.projectile_mass, system.target_mass)
    return bool(np.allclose(masses, NP.target_mass, rtol=0.01))


def nucleon_waves(system: System, wave: str | int) -> dict[str, tuple[int, int]]:
    """The waves that a label such as ``"3P"`` may mean, each with its S and J.

    There are none unless the particles are two nucleons, and none beyond ℓ = 10.
    """
    system.check_wave(wave)
    ell, label = orbital_momentum(wave), plain_label(wave)
    if not is_two_nucleons(system) or ell >= len(LETTERS):
        return {}
    every = {
        f"{2 * spin + 1}{LETTERS[ell]}{j}": (spin, j)
        for spin in (0, 1)
        for j in range(abs(ell - spin), ell + spin + 1)
        if not system.identical or (ell + spin) % 2 == 0
    }
    if waves := {name: every[name] for name in every if label.isdecimal() or label in name}:
        return waves
    raise ValueError(f"These nucleons have no wave {wave!r}; choose from {list(every)}.")


def one_pion_exchange(
    r: ArrayLike,
    system: System,
    isospin: int,
    *,
    coupling: float = PION_COUPLING,
    masses: tuple[float, float] = (NEUTRAL_PION, CHARGED_PION),
) -> FloatArray:
    """The potential from the exchange of one pion: V = V_σ σ₁·σ₂ + V_T S₁₂.

    Parameters
    ----------
    r : array_like
        Radii in fm.
    system : System
        Two nucleons. Like ones exchange the neutral pion; np also exchanges the charged ones.
    isospin : {0, 1}
        Of the pair: 1 if ℓ + S is even.
    coupling : float
        The pion-nucleon coupling f².
    masses : (float, float)
        Those of the neutral and the charged pion, in MeV/c².

    Returns
    -------
    numpy.ndarray
        V_σ and V_T in MeV, of shape ``(2, *r.shape)``, with no cutoff.

    References
    ----------
    Wiringa, Stoks and Schiavilla, Phys. Rev. C 51, 38 (1995).
    """
    neutral, charged = masses

    def exchange(mass: float) -> FloatArray:
        x = mass / HBAR_C * np.asarray(r, dtype=float)
        yukawa = coupling * (mass / charged) ** 2 * mass / 3 * np.exp(-x) / x
        return np.array([yukawa, yukawa * (1 + 3 / x + 3 / x**2)])

    if system.identical or system.charge_product:
        return exchange(neutral)
    return (2 if isospin else -2) * exchange(charged) - exchange(neutral)


def _pion_tail(system: System, isospin: int, spin_spin: int, s12: float, r: ArrayLike) -> ArrayLike:
    v_spin, v_tensor = one_pion_exchange(r, system, isospin)
    return spin_spin * v_spin + s12 * v_tensor * np.expm1(-_TENSOR_CUTOFF * np.square(r)) ** 2


def pion_tail(system: System, wave: str = "1S0") -> Potential:
    """The one-pion potential in one partial wave of two nucleons, with f² = 0.075.

    The tensor force is switched off inside about 0.7 fm, as in Argonne v18. Where it couples two
    waves, such as ³S₁ and ³D₁, only the part that acts within the given wave is kept.

    Parameters
    ----------
    system : System
        `NN`, `NP` or `PP`.
    wave : str
        With its spin and J, such as ``"3P0"``.

    Returns
    -------
    callable
        From r in fm to V in MeV.

    References
    ----------
    Stoks, Klomp, Rentmeester and de Swart, Phys. Rev. C 48, 792 (1993).
    Wiringa, Stoks and Schiavilla, Phys. Rev. C 51, 38 (1995).

    Examples
    --------
    >>> round(float(pion_tail(NP, "1S0")(2.0)), 2)
    -1.83
    """
    waves, ell = nucleon_waves(system, wave), orbital_momentum(wave)
    if len(waves) != 1:
        raise ValueError(f"A pion tail needs two nucleons and one wave, not {list(waves)}.")
    [(spin, j)] = waves.values()
    # The diagonal element of S₁₂ in a triplet; in a singlet it vanishes.
    s12 = {j - 1: -2 * (j - 1) / (2 * j + 1), j: 2, j + 1: -2 * (j + 2) / (2 * j + 1)}[ell]
    return partial(_pion_tail, system, (ell + spin + 1) % 2, 1 if spin else -3, s12 * spin)


def hulthen(r: ArrayLike, system: System, radius: float = 5.0) -> FloatArray:
    """The Coulomb potential of `system` in MeV, screened beyond `radius` in fm."""
    x = np.asarray(r, dtype=float) / radius
    return system.hbar2_over_2m * system.coulomb_strength / radius * np.exp(-x) / -np.expm1(-x)


# The formulas are module-level functions bound by `partial`, so that families can be hashed by
# the cache and sent to other processes.


def _malfliet_tjon(
    unit: float, r: FloatArray, v_r: FloatArray, v_a: FloatArray, mu: FloatArray
) -> FloatArray:
    decay = np.exp(-mu * r)
    return (v_r * decay - v_a) * decay * (unit / r)


def _one_mass_tail(strength: float, r: FloatArray) -> FloatArray:
    return strength * np.exp(-PION_MASS * r) / (PION_MASS * r)


def _plus(fixed: Tail, free: Callable, r: FloatArray, *values: FloatArray) -> FloatArray:
    return free(r, *values) + (fixed(r) if callable(fixed) else _one_mass_tail(fixed, r))


def _thomas(r: FloatArray, v: FloatArray, radius: FloatArray, a: FloatArray) -> FloatArray:
    inside = expit((radius - r) / a)
    return v * inside * (1 - inside) / (a * r)


def _yukawas(r: FloatArray, *strengths: FloatArray) -> ArrayLike:
    x = PION_MASS * r
    return sum(v * (np.exp(-n * x) / x) for n, v in enumerate(strengths, start=2))


def _gaussians(r: FloatArray, *values: FloatArray) -> ArrayLike:
    pairs = zip(values[::2], values[1::2], strict=True)
    return sum(v * np.exp(-((r / radius) ** 2)) for v, radius in pairs)


def _woods_saxon(r: FloatArray, v: FloatArray, radius: FloatArray, a: FloatArray) -> FloatArray:
    return v * expit((radius - r) / a)


def _morse(r: FloatArray, depth: FloatArray, r_min: FloatArray, a: FloatArray) -> FloatArray:
    decay = np.exp((r_min - r) / a)
    return depth * decay * (decay - 2)


def malfliet_tjon(system: System, bounds: Bounds = CORE_AND_WELL) -> Family:
    """U = (V_R exp(−2μr) − V_A exp(−μr))/r, with all three parameters in fm⁻¹.

    Parameters
    ----------
    system : System
        The strengths are those of U, as in Awasthi et al., so V = Uħ²/2m needs the masses.
    bounds : sequence of (float, float)
        The ``(lower, upper)`` limits of V_R, V_A and μ.

    Returns
    -------
    Family

    References
    ----------
    Malfliet and Tjon, Nucl. Phys. A 127, 161 (1969). Awasthi et al., arXiv:2509.01539.
    """
    function = partial(_malfliet_tjon, system.hbar2_over_2m)
    return Family("Malfliet-Tjon", ("V_R", "V_A", "mu"), bounds, function, ("fm⁻¹",) * 3, True)


def pion_malfliet_tjon(
    system: System,
    bounds: Bounds = ((0.0, 1500.0), (0.0, 200.0), (1.0, 5.0)),
    tail: Tail | None = None,
) -> Family:
    """`malfliet_tjon` plus a fixed one-pion tail.

    Parameters
    ----------
    system : System
        Two nucleons.
    bounds : sequence of (float, float)
        The ``(lower, upper)`` limits of V_R, V_A and μ, in fm⁻¹.
    tail : callable or float, optional
        A `pion_tail`, by default that of ¹S₀. A number g, in MeV, means g e⁻ˣ/x with x = 0.7 r.

    Returns
    -------
    Family
    """
    inner = malfliet_tjon(system, bounds)
    function = partial(_plus, pion_tail(system) if tail is None else tail, inner.function)
    return replace(inner, name="pion + Malfliet-Tjon", function=function)


def pion_yukawas(n: int = 3, bounds: Bounds | None = None, tail: Tail | None = None) -> Family:
    """A fixed one-pion tail plus `n` terms V_j exp(−jx)/x, with x = 0.7 r and j = 2, 3, ...

    Parameters
    ----------
    n : int
        The number of free terms.
    bounds : sequence of (float, float)
        The ``(lower, upper)`` limits of each V_j, in MeV.
    tail : callable or float, optional
        A `pion_tail`, by default that of np ¹S₀. A number g, in MeV, means g e⁻ˣ/x with x = 0.7 r.

    Returns
    -------
    Family
    """
    orders = range(2, n + 2)
    if bounds is None:  # A shorter range needs a far greater strength to have the same effect.
        bounds = [(-50.0 * j**4, 50.0 * j**4) for j in orders]
    function = partial(_plus, pion_tail(NP) if tail is None else tail, _yukawas)
    name = f"pion + {n} Yukawa{'s' * (n > 1)}"
    return Family(name, [f"V_{j}" for j in orders], bounds, function, ("MeV",) * n, True)


def gaussians(n: int = 2, bounds: Bounds | None = None) -> Family:
    """The sum of `n` terms V_j exp(−r²/R_j²), with V_j in MeV and R_j in fm.

    Parameters
    ----------
    n : int
        The number of terms.
    bounds : sequence of (float, float)
        The ``(lower, upper)`` limits of V_1, R_1, V_2, and so on. By default the last term is the
        widest and the mildest, and the others can form a core.

    Returns
    -------
    Family
    """
    if bounds is None:  # A shorter range needs a far greater strength to have the same effect.
        bounds = [(-500.0, 3000.0), (0.3, 2.0)] * (n - 1) + [(-300.0, 100.0), (0.7, 4.0)]
    names = [f"{letter}_{j}" for j in range(1, n + 1) for letter in "VR"]
    name = f"{n} Gaussian{'s' * (n > 1)}"
    return Family(name, names, bounds, _gaussians, ("MeV", "fm") * n, True)


def woods_saxon(bounds: Bounds = ((-200.0, 100.0), (0.5, 8.0), (0.1, 1.5))) -> Family:
    """V = V_0/(1 + exp((r − R)/a)), a well if V_0 is negative.

    Parameters
    ----------
    bounds : sequence of (float, float)
        The ``(lower, upper)`` limits of V_0 in MeV, and of R and a in fm.

    Returns
    -------
    Family
    """
    return Family("Woods-Saxon", ("V_0", "R", "a"), bounds, _woods_saxon, ("MeV", "fm", "fm"), True)


def morse(bounds: Bounds = ((0.0, 300.0), (0.2, 4.0), (0.2, 2.0))) -> Family:
    """V = D(y² − 2y) with y = exp((R − r)/a): a well of depth D at R.

    Parameters
    ----------
    bounds : sequence of (float, float)
        The ``(lower, upper)`` limits of D in MeV, and of R and a in fm.

    Returns
    -------
    Family
    """
    return Family("Morse", ("D", "R", "a"), bounds, _morse, ("MeV", "fm", "fm"), True)


def with_spin_orbit(family: Family, shape: Family | str = "gaussian") -> Family:
    """`family` plus a term V_so(r) ℓ·s, for spin ½ on spin 0.

    Parameters
    ----------
    family : Family
        The central potential.
    shape : {"gaussian", "thomas"} or Family
        The form of V_so: V exp(−r²/R²); or −(V/r) df/dr with f = 1/(1 + exp((r − R)/a)), which
        acts at the surface; or any family. Its parameters get the suffix ``_so``. Nuclei have a
        negative V, which favours j = ℓ + ½.

    Returns
    -------
    Family
        Its `Family.in_wave` gives the whole potential in one wave.

    Examples
    --------
    >>> family = with_spin_orbit(gaussians(1))
    >>> [float(family.in_wave(w).evaluate(0, [-50, 2, -10, 2])) for w in ("P1/2", "P3/2")]
    [-40.0, -55.0]
    """
    bounds = [(-200.0, 100.0), (0.5, 8.0), (0.1, 1.5)]
    shapes = {
        "gaussian": Family("", ("V", "R"), bounds[:2], _gaussians, ("MeV", "fm"), True),
        "thomas": Family("", ("V", "R", "a"), bounds, _thomas, ("MeV fm²", "fm", "fm"), True),
    }
    term = shape if isinstance(shape, Family) else shapes.get(shape)
    if term is None:
        raise ValueError(f"shape is {shape!r}; give a Family, or one of {list(shapes)}.")
    names = [f"{name}_so" for name in term.parameters]
    renamed = replace(term, name="spin-orbit", parameters=names)
    return family.plus(replace(renamed, function=no_potential, spin_orbit=term.function))


def screened(family: Family, system: System, radius: float = 5.0) -> Family:
    """`family` plus Hulthén's screened form of the Coulomb potential of `system`.

    Solve it with ``system.uncharged()``, or the Coulomb force counts twice. Its phases are
    relative to free waves, so they are not the ones that tables for charged particles list.

    Parameters
    ----------
    family : Family
        The nuclear part.
    system : System
        The charged pair.
    radius : float
        The screening radius in fm.

    Returns
    -------
    Family
    """
    function = partial(_plus, partial(hulthen, system=system, radius=radius), family.function)
    return replace(family, name=f"{family.name} + Hulthén", function=function)


def standard_families(system: System, tail: Tail | None) -> list[Family]:
    """Each formula above, from the fewest parameters up; without a `tail`, none that needs one."""
    families = [gaussians(1)]
    if tail is not None:
        families += [pion_yukawas(n, tail=tail) for n in range(1, 7)]
        families += [pion_malfliet_tjon(system, tail=tail)]
    families += [malfliet_tjon(system), woods_saxon(), morse(), gaussians(2), gaussians(3)]
    return sorted(families, key=lambda family: len(family.parameters))
