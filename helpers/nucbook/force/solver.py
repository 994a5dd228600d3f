"""All partial waves at once on one fixed mesh, with the derivatives by any change of the force.

The wave is written ψ = F A + G B, where F and G solve the equation without the nuclear force.
Each point of the mesh changes A and B a little, and at the end t = (S − 1)/2i = B (A − iB)⁻¹.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.typing import ArrayLike

from nucbook.arrays import ComplexArray, FloatArray, IntArray
from nucbook.force.electromagnetic import outer_waves, wave_number
from nucbook.force.waves import J_MAX, channels, pair, wave_names
from nucbook.jit import compiled

#: Above this laboratory energy in MeV pions are made, which no real potential describes.
MAX_ENERGY = 350.0

_NODES = 20  # Energies at which the waves are solved; the others are interpolated.
_SMALL_K = 0.04  # fm⁻¹, the inverse of np's scattering length: the finest scale in energy.
# The three different elements of a symmetric matrix, in the order of `Channel.waves`.
_ROWS, _COLUMNS = [0, 1, 0], [0, 1, 1]


def mesh(refinement: int) -> tuple[FloatArray, FloatArray]:
    """Radii out to 17 fm and their weights, in fm: 77 × `refinement`, densest in the core."""
    step = 0.04 / refinement
    r = 0.8 * np.expm1(step * np.arange(1, 77 * refinement + 1))
    return r, step * (r + 0.8)


@compiled()
def _reciprocal(z: complex) -> complex:
    """1/z, but NaN in place of an exception: a wild trial step must not end a fit."""
    square = z.real * z.real + z.imag * z.imag
    return complex(z.real / square, -z.imag / square)


@compiled("contract")
def _single(
    u: FloatArray,
    ells: IntArray,
    waves: FloatArray,
    k: FloatArray,
    h: FloatArray,
    kernel: FloatArray,
) -> ComplexArray:
    """t of uncoupled waves. Unless `kernel` is empty, it receives δt/δU at each point."""
    t = np.empty((k.size, len(ells), 1), dtype=np.complex128)
    psi, a, b = np.empty((h.size, k.size)), np.empty(k.size), np.empty(k.size)
    for c in range(len(ells)):
        f, g = waves[0, ells[c, 0]], waves[1, ells[c, 0]]
        for e in range(k.size):
            a[e], b[e] = 1.0, 0.0
        for i in range(h.size):
            # The factor mends the trapezium rule at the kink of the Green function.
            kink, kick = 1 + h[i] * h[i] * u[c, 0, i] / 12, h[i] * u[c, 0, i]
            for e in range(k.size):  # Innermost, so that several are solved in one instruction.
                x = kink * (f[i, e] * a[e] + g[i, e] * b[e])
                psi[i, e], source = x, kick / k[e] * x
                a[e], b[e] = a[e] + g[i, e] * source, b[e] - f[i, e] * source
        for e in range(k.size):
            inverse = _reciprocal(complex(a[e], -b[e]))
            t[e, c, 0] = b[e] * inverse
            factor = -inverse * inverse * (1 / k[e])
            for i in range(kernel.shape[-1]):
                kernel[c, 0, e, 0, 0, i] = factor.real * h[i] * psi[i, e] * psi[i, e]
                kernel[c, 1, e, 0, 0, i] = factor.imag * h[i] * psi[i, e] * psi[i, e]
    return t


@compiled("contract")
def _coupled(
    u: FloatArray,
    ells: IntArray,
    waves: FloatArray,
    k: FloatArray,
    h: FloatArray,
    kernel: FloatArray,
) -> ComplexArray:
    """The same for pairs of coupled waves, where ψ, A and B are 2 × 2 matrices."""
    t = np.empty((k.size, len(ells), 3), dtype=np.complex128)
    psi = np.empty((2, 2, h.size, k.size))
    a0, a1 = np.empty((2, k.size)), np.empty((2, k.size))  # The two rows of A, and those of B.
    b0, b1 = np.empty((2, k.size)), np.empty((2, k.size))
    for c in range(len(ells)):
        f0, f1 = waves[0, ells[c, 0]], waves[0, ells[c, 1]]
        g0, g1 = waves[1, ells[c, 0]], waves[1, ells[c, 1]]
        for n in range(2):  # Each column is a solution of its own.
            for e in range(k.size):
                a0[n, e], a1[n, e], b0[n, e], b1[n, e] = 1.0 - n, 1.0 * n, 0.0, 0.0
            for i in range(h.size):
                u0, u1, mix, kink = u[c, 0, i], u[c, 1, i], u[c, 2, i], h[i] * h[i] / 12
                for e in range(k.size):
                    x = f0[i, e] * a0[n, e] + g0[i, e] * b0[n, e]
                    y = f1[i, e] * a1[n, e] + g1[i, e] * b1[n, e]
                    x, y = x + kink * (u0 * x + mix * y), y + kink * (mix * x + u1 * y)
                    psi[0, n, i, e], psi[1, n, i, e] = x, y
                    s0, s1 = h[i] / k[e] * (u0 * x + mix * y), h[i] / k[e] * (mix * x + u1 * y)
                    a0[n, e], a1[n, e] = a0[n, e] + g0[i, e] * s0, a1[n, e] + g1[i, e] * s1
                    b0[n, e], b1[n, e] = b0[n, e] - f0[i, e] * s0, b1[n, e] - f1[i, e] * s1
        for e in range(k.size):
            m00, m01 = complex(a0[0, e], -b0[0, e]), complex(a0[1, e], -b0[1, e])
            m10, m11 = complex(a1[0, e], -b1[0, e]), complex(a1[1, e], -b1[1, e])
            scale = _reciprocal(m00 * m11 - m01 * m10)
            n00, n01, n10, n11 = m11 * scale, -m01 * scale, -m10 * scale, m00 * scale
            t[e, c, 0] = b0[0, e] * n00 + b0[1, e] * n10
            t[e, c, 1] = b1[0, e] * n01 + b1[1, e] * n11
            t[e, c, 2] = b0[0, e] * n01 + b0[1, e] * n11
            for i in range(kernel.shape[-1]):
                # δt = −Σ h Ψᵀ δU Ψ/k, with Ψ = ψ (A − iB)⁻¹ = [[p, q], [v, w]].
                x, y = psi[0, 0, i, e], psi[0, 1, i, e]
                p, q = x * n00 + y * n10, x * n01 + y * n11
                x, y = psi[1, 0, i, e], psi[1, 1, i, e]
                v, w = x * n00 + y * n10, x * n01 + y * n11
                lower, upper = (p * p, v * v, 2 * p * v), (q * q, w * w, 2 * q * w)
                products, weight = lower + upper + (p * q, v * w, p * w + v * q), -h[i] / k[e]
                for n in range(9):
                    kernel[c, 0, e, n // 3, n % 3, i] = weight * products[n].real
                    kernel[c, 1, e, n // 3, n % 3, i] = weight * products[n].imag
    return t


def _interpolation(system: str, k: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Chebyshev nodes for these wave numbers, and matrices that carry Re t and Im t from them."""

    def variable(k: FloatArray) -> FloatArray:
        return k + (np.log(k) if system == "pp" else np.arcsinh(k / _SMALL_K))

    dense = np.geomspace(k.min(), k.max(), 500)
    ends = variable(dense[[0, -1]])
    nodes = np.interp(chebpts1(_NODES), np.interp(variable(dense), ends, [-1, 1]), dense)
    wanted, known = (
        chebvander(np.interp(variable(values), ends, [-1, 1]), _NODES - 1) for values in (k, nodes)
    )
    # At threshold Re t vanishes as k and Im t as k². What is interpolated stays finite there.
    ratio = (k / np.hypot(k, _SMALL_K))[:, None] / (nodes / np.hypot(nodes, _SMALL_K))
    return nodes, wanted @ np.linalg.inv(known) * [ratio, ratio**2]


@dataclass(frozen=True)
class _Group:
    """The channels of one sector that have the same number of waves."""

    sector: int
    ells: IntArray  # (channels, waves)
    operators: FloatArray  # (channels, elements, 5), over ħ²/2μ
    places: IntArray  # (channels × elements,) in `wave_names`


class Solver:
    """The t matrix of all waves up to `j_max`, at fixed laboratory energies in MeV.

    With `interpolate`, only 20 energies are solved, however many are asked for.
    """

    def __init__(
        self, system: str, e_lab: FloatArray, j_max: int, refinement: int, interpolate: bool = False
    ) -> None:
        self.r, self._h = mesh(refinement)
        self._k, self._carry = wave_number(system, e_lab), None
        if interpolate and e_lab.size > _NODES:
            self._k, self._carry = _interpolation(system, self._k)
        waves = outer_waves(system, j_max + 1, self._k, self.r)
        self._waves = np.ascontiguousarray(waves.transpose(0, 2, 3, 1))  # F or G, ℓ, r, energy
        self.names = wave_names(system, j_max)
        members: dict[tuple[int, int], list] = {}
        for channel in channels(system, j_max):
            members.setdefault((channel.sector, len(channel.waves)), []).append(channel)
        self._groups = [
            _Group(
                sector,
                np.array([c.ells for c in group]),
                np.array([c.operators[:, _ROWS[:n], _COLUMNS[:n]].T for c in group])
                / pair(system).hbar2_over_2m,
                np.array([self.names.index(wave) for c in group for wave in c.waves]),
            )
            for (sector, n), group in members.items()
        ]

    def _solve(self, group: _Group, components: FloatArray, points: int) -> tuple[np.ndarray, ...]:
        count, n, _ = group.operators.shape
        kernel = np.empty((count, 2, self._k.size, n, n, points))
        u = group.operators @ components[group.sector]
        t = (_single if n == 1 else _coupled)(u, group.ells, self._waves, self._k, self._h, kernel)
        return t.reshape(self._k.size, -1), kernel

    def t_matrix(self, components: FloatArray) -> ComplexArray:
        """t of shape (energies, waves), for a force's `components` at the radii `r`."""
        t = np.empty((self._k.size, len(self.names)), dtype=complex)
        for group in self._groups:
            t[:, group.places] = self._solve(group, components, 0)[0]
        if self._carry is None:
            return t
        return self._carry[0] @ t.real + 1j * (self._carry[1] @ t.imag)

    def jacobian(
        self, components: FloatArray, slopes: FloatArray, gradient: ComplexArray, energy: IntArray
    ) -> FloatArray:
        """The derivatives (points, parameters) of values that depend on t.

        `slopes` are the derivatives of `components`. Each value belongs to one `energy`, and
        changes by Re Σ gradient × δt, summed over the waves.
        """
        jacobian = np.zeros((len(gradient), len(slopes)))
        for group in self._groups:
            acting = np.flatnonzero(slopes[:, group.sector].any(axis=(1, 2)))
            if not acting.size:
                continue
            count, n, _ = group.operators.shape
            _, kernel = self._solve(group, components, self.r.size)
            changes = slopes[acting, group.sector].transpose(1, 2, 0).reshape(5, -1)
            du = (group.operators.reshape(-1, 5) @ changes).reshape(count, -1, acting.size)
            dt = kernel.reshape(count, -1, n * self.r.size) @ du
            dt = dt.reshape(count, 2, self._k.size, n, -1).transpose(1, 2, 4, 0, 3)
            dt = np.ascontiguousarray(dt).reshape(2, self._k.size, -1)
            if self._carry is not None:
                dt = self._carry @ dt
            dt = dt.reshape(2, -1, acting.size, group.places.size)
            _chain(jacobian, gradient, energy, group.places, acting, dt)
        return jacobian


@compiled("contract", "reassoc")
def _chain(
    jacobian: FloatArray,
    gradient: ComplexArray,
    energy: IntArray,
    places: IntArray,
    acting: IntArray,
    dt: FloatArray,
) -> None:
    """Add the chain rule's sum over the waves at `places`, for the parameters `acting`."""
    real, imaginary = np.empty(places.size), np.empty(places.size)
    for point in range(len(gradient)):
        e = energy[point]
        for i in range(places.size):
            slope = gradient[point, places[i]]
            real[i], imaginary[i] = slope.real, slope.imag
        for j in range(acting.size):
            total = 0.0
            for i in range(places.size):
                total += real[i] * dt[0, e, j, i] - imaginary[i] * dt[1, e, j, i]
            jacobian[point, acting[j]] += total


def bar_phases(system: str, j_max: int, t: ComplexArray, e_lab: FloatArray) -> FloatArray:
    """The phases of Stapp et al. in radians, laid out as `t`: (energies, waves).

    t fixes a phase only up to 180°. Each is put within ±90°, but ³S₁ below 50 MeV between 0° and
    180°, as in the tables. The sign of a mixing angle depends on that choice.
    """
    names, s = wave_names(system, j_max), 1 + 2j * t
    phases = np.angle(s) / 2
    if "3S1" in names:
        low = phases[:, names.index("3S1")]
        low += np.pi * ((low < 0) & (e_lab < 50))
    for i in mixing_places(system, j_max):
        turned = 2 * t[:, i] * np.exp(-1j * (phases[:, i - 2] + phases[:, i - 1]))
        phases[:, i] = np.arctan2(turned.real, np.abs(s[:, i - 1])) / 2
    return phases


def t_from_phases(system: str, phases: FloatArray) -> ComplexArray:
    """The inverse of `bar_phases`, for all of `wave_names`."""
    s, mixing = np.exp(2j * phases), mixing_places(system)
    angle, lower, upper = 2 * phases[:, mixing], mixing - 2, mixing - 1
    s[:, lower] *= np.cos(angle)
    s[:, upper] *= np.cos(angle)
    t = (s - 1) / 2j
    t[:, mixing] = np.sin(angle) * np.exp(1j * (phases[:, lower] + phases[:, upper])) / 2
    return t


@functools.cache
def mixing_places(system: str, j_max: int = J_MAX) -> IntArray:
    """Where the mixing angles stand in `wave_names`: each after the two waves that it mixes."""
    return np.flatnonzero([name[0] == "E" for name in wave_names(system, j_max)])


def checked_energies(system: str, e_lab: ArrayLike) -> FloatArray:
    """Laboratory energies as an array, once they are known to be within the force's reach."""
    energies = np.asarray(e_lab, dtype=float)
    # Below 10 keV two protons hardly ever come close, and the vacuum's amplitude is not valid.
    lowest = 0.01 if pair(system).charge_product else 1e-8
    outside = energies[~((energies >= lowest) & (energies <= MAX_ENERGY))]
    if outside.size:
        raise ValueError(
            f"The energy {outside[0]:g} MeV is outside {lowest:g} to {MAX_ENERGY:g} MeV, the range "
            f"for {system}. Above it pions are made, which a potential does not describe."
        )
    if not energies.size:
        raise ValueError("No energy was given.")
    return energies
