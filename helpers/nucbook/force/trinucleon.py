"""The triton that a force between two nucleons predicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.force.faddeev import Faddeev
from nucbook.force.model import Force
from nucbook.force.waves import Channel, channels
from nucbook.scattering import NP, ConvergenceError, System
from nucbook.scattering.family import Potential
from nucbook.scattering.potentials import is_two_nucleons
from nucbook.scattering.solver.mesh import sample
from nucbook.scattering.solver.panels import smooth_panels
from nucbook.scattering.systems import E_SQUARED

_S_WAVES = [Channel(0, 0, (0,)), Channel(1, 1, (0,))]
_TOLERANCE = 1e-3  # The share by which two meshes may disagree about a reader's potentials.
_HIGHEST_J, _FINEST = 10, 2  # Beyond these the arrays take gigabytes.


@dataclass(frozen=True, eq=False)
class Triton:
    """The ground state of three nucleons.

    Attributes
    ----------
    binding_energy : float
        In MeV, positive, counted from three free nucleons.
    error : float
        Its standard error in MeV from the force's covariance, to first order; NaN if there is
        none. It takes the force's terms as given.
    gradient : numpy.ndarray
        The derivatives of the binding energy by the force's `parameters`; empty for S waves.
    n_channels : int
        The number of three-body channels.
    """

    binding_energy: float
    error: float
    gradient: FloatArray = field(repr=False)
    n_channels: int


def triton(
    force: Force | tuple[Potential, Potential],
    system: System = NP,
    *,
    j_max: int = 6,
    three_body: float = 0.0,
    mirror: bool = False,
    refinement: float = 1.0,
) -> Triton:
    """Solve the Faddeev equation for the triton.

    The nucleons have equal masses and total isospin ½. A pair of isospin 1 is then np a third of
    the time and nn two thirds, and feels that mean of the two forces.

    Parameters
    ----------
    force : Force or (callable, callable)
        A whole force; or a singlet and a triplet potential, from fm to MeV, that act in S waves
        alone. Those are solved on two meshes, which must agree to 0.1%.
    system : System
        Two uncharged nucleons. It gives the mass.
    j_max : int
        The highest J of a pair in which a whole force acts: 4 gives 34 channels, and 6 gives 50.
        Higher waves would add about 1 keV.
    three_body : float
        The strength w in MeV of a three-body force ``−w |g⟩⟨g|``. The normalised g is
        exp(−(p² + ¾q²)/Λ²), with Λ = 2.5 fm⁻¹.
    mirror : bool
        Solve ³He instead: pp takes the place of nn, with the Coulomb force of point charges.
    refinement : float
        From 1 to 2. It multiplies the density and the extent of every mesh.

    Returns
    -------
    Triton

    References
    ----------
    W. Glöckle, The Quantum Mechanical Few-Body Problem (Springer, 1983).

    J. L. Friar, G. L. Payne, V. G. J. Stoks and J. J. de Swart, Phys. Lett. B 311, 4 (1993).

    Examples
    --------
    >>> def yukawas(attraction):
    ...     return lambda r: (1438.72 * np.exp(-3.11 * r) - attraction * np.exp(-1.55 * r)) / r
    >>> print(f"{triton((yukawas(513.968), yukawas(626.885))).binding_energy:.3f} MeV")
    8.535 MeV
    """
    if not (isinstance(system, System) and is_two_nucleons(system)) or system.charge_product:
        raise ValueError("system must be two uncharged nucleons, such as NP. For ³He set mirror.")
    if j_max not in range(1, _HIGHEST_J + 1):
        raise ValueError(f"j_max is {j_max!r}; it must be a whole number from 1 to {_HIGHEST_J}.")
    if not (1 <= refinement <= _FINEST and np.isfinite(three_body)):
        raise ValueError(f"refinement must be from 1 to {_FINEST}, and three_body finite.")

    def solve(
        nuclear: Callable[..., FloatArray],
        pairs: list[Channel],
        fineness: float,
        edges: Sequence[float] = (),
    ) -> tuple[Faddeev, float, FloatArray]:
        def with_coulomb(pair: Channel, r: FloatArray) -> FloatArray:
            share_of_pp = 2 / 3 if mirror and pair.isospin else 0
            coulomb = np.multiply.outer(E_SQUARED / r, np.eye(len(pair.ells)))
            return nuclear(pair, r) + share_of_pp * coulomb

        equation = Faddeev(with_coulomb, pairs, system.hbar2_over_2m, fineness, edges)
        energy, state = equation.ground_state(three_body)
        return equation, -float(energy), state

    if isinstance(force, Force):
        like = "pp" if mirror else "nn"
        potential = partial(_in_channel, force.components, like)
        equation, binding, state = solve(potential, channels("np", int(j_max)), refinement)
        slopes = partial(_in_channel, partial(force.slopes, terms=force.terms), like)
        gradient = -equation.expectation(slopes, state)
        variance = np.nan if force.covariance is None else gradient @ force.covariance @ gradient
        return Triton(binding, float(np.sqrt(variance)), gradient, len(equation.channels))

    if not (isinstance(force, tuple | list) and len(force) == 2 and all(map(callable, force))):
        raise ValueError("Give a Force, or a pair (singlet, triplet) of functions from fm to MeV.")
    edges = [edge for one in force for edge in smooth_panels(one, system).edges]

    def in_s_wave(pair: Channel, r: FloatArray) -> FloatArray:
        return system.hbar2_over_2m * sample(force[pair.spin], r, system)[:, None, None]

    _, rough, _ = solve(in_s_wave, _S_WAVES, refinement, edges)
    equation, binding, _ = solve(in_s_wave, _S_WAVES, 1.5 * refinement, edges)
    if abs(rough - binding) > _TOLERANCE * binding:
        raise ConvergenceError(
            f"Two meshes give {rough:.4f} and {binding:.4f} MeV: the potentials have too hard a "
            "core or too long a tail. Raise refinement, or soften them."
        )
    return Triton(binding, np.nan, np.empty(0), len(equation.channels))


def _in_channel(
    components: Callable[[str, FloatArray], FloatArray], like: str, pair: Channel, r: FloatArray
) -> FloatArray:
    """The matrices in one channel of a force's components, or of their slopes."""
    parts = components("np", r)[..., pair.sector, :, :]
    if pair.isospin:
        parts = (parts + 2 * components(like, r)[..., pair.sector, :, :]) / 3
    return np.einsum("...or,oab->...rab", parts, pair.operators)
