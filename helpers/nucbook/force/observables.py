"""From the phases of all waves to what an experiment measures."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import lpmv

from nucbook.arrays import ComplexArray, FloatArray, IntArray
from nucbook.force.electromagnetic import long_range_amplitudes, phase_factors, wave_number
from nucbook.force.solver import checked_energies, t_from_phases
from nucbook.force.waves import J_MAX, channels, find_wave, pair, wave_names
from nucbook.jit import compiled

#: These need no angle: three total cross sections, and the scattering length of ¹S₀.
FORWARD = ("sgt", "sgtt", "sgtl", "asl")

#: The energy in MeV that stands in for zero, where the scattering length is defined.
THRESHOLD = 1e-6

_LETTERS = "abcde1"  # The five amplitudes, and a constant, which makes a linear term a product.
_MAX_PRODUCTS = 5


def _formulas(theta: ArrayLike, k: ArrayLike) -> dict[str, dict[str, ArrayLike]]:
    """Each observable as Re Σ factor × x* y, with the factor under the key "xy".

    A factor −i picks Im x* y. All but the cross sections and ``asl`` are then divided by σ.
    """
    cos, sin = np.cos(theta), np.sin(theta)
    u, v = np.cos(np.divide(theta, 2)), np.sin(np.divide(theta, 2))
    optical = np.divide(-20j * np.pi, k)  # The optical theorem, with 1 fm² = 10 mb.

    def squares(*factors: float) -> dict[str, ArrayLike]:
        return {2 * x: factor / 2 for x, factor in zip("abcde", factors, strict=True)}

    return {
        "dsg": squares(10, 10, 10, 10, 10),
        "d": squares(1, 1, -1, -1, 1),
        "dt": squares(1, -1, 1, -1, 1),
        "ayy": squares(1, -1, -1, 1, 1),
        "p": {"ae": 1},
        "ckp": {"de": -1j},
        "axx": {"bc": 1, "ad": cos, "de": 1j * sin},
        "azz": {"bc": 1, "ad": -cos, "de": -1j * sin},
        "azx": {"ad": sin, "de": -1j * cos},
        "nnkk": {"de": -cos, "ad": 1j * sin},
        "r": {"ab": u, "cd": u, "be": 1j * v},
        "a": {"ab": -v, "cd": -v, "be": 1j * u},
        "rp": {"ab": v, "cd": -v, "be": -1j * u},
        "ap": {"ab": u, "cd": -u, "be": 1j * v},
        "d0sk": {"ab": u, "cd": -u, "be": 1j * v},
        "rt": {"ac": v, "bd": -v, "ce": -1j * u},
        "rpt": {"ac": u, "bd": u, "ce": 1j * v},
        "at": {"ac": -u, "bd": u, "ce": -1j * v},
        "nskn": {"ce": u, "ac": -1j * v, "bd": -1j * v},
        "nssn": {"ce": v, "ac": 1j * u, "bd": 1j * u},
        "mssn": {"be": u, "ab": -1j * v, "cd": 1j * v},
        "mskn": {"be": -v, "ab": -1j * u, "cd": 1j * u},
        "sgt": {"1a": optical, "1b": optical},
        "sgtt": {"1a": -2 * optical, "1b": 2 * optical},
        "sgtl": {"1c": -2 * optical, "1d": 2 * optical},
        "asl": {"1c": 1, "1b": -1},
    }


#: The names of the observables, as in the Granada database.
OBSERVABLES = tuple(_formulas(1.0, 1.0))


def _clebsch_gordan(ell: int, s: int, j: int, m: int) -> float:
    """⟨L m−s, 1 s | J m⟩, with Condon and Shortley's signs."""
    if abs(m) > j or abs(m - s) > ell:
        return 0.0
    up, down = (ell + m, ell - m) if s >= 0 else (ell - m, ell + m)
    if j == ell + 1:
        square = up * (up + 1) / 2 if s else (up + 1) * (down + 1)
        return np.sqrt(square / ((2 * ell + 1) * (ell + 1)))
    if j == ell:
        return (-s * np.sqrt(up * (down + 1) / 2) if s else m) / np.sqrt(ell * (ell + 1))
    numerator = np.sqrt(down * (down + 1) / 2) if s else -np.sqrt(up * down)
    return numerator / np.sqrt(ell * (2 * ell + 1))


def _angular_functions(system: str, theta: FloatArray) -> FloatArray:
    """What t/k of each wave adds to a, b, c, d and e/i: an array (angles, waves, 5)."""
    theta, repeats = np.unique(theta, return_inverse=True)
    cos, sin = np.cos(theta), np.sin(theta)
    legendre = lpmv(np.arange(3)[:, None, None], np.arange(J_MAX + 2)[:, None], cos)

    def element(j: int, initial: int, final: int, after: int, before: int) -> FloatArray:
        """The triplet amplitude from spin projection `before` to `after`, for one pair of L."""
        m = before - after
        coupling = _clebsch_gordan(initial, before, j, before) * _clebsch_gordan(
            final, after, j, before
        )
        if not coupling:
            return 0 * cos
        # √(4π) Y, without the sign that a negative m gives it.
        norm = np.sqrt((2 * final + 1) / np.prod(np.arange(final - abs(m), final + abs(m)) + 1.0))
        sign = (-1 if m == -1 else 1) * (1 if initial == final else -1)
        return sign * np.sqrt(2 * initial + 1) * coupling * norm * legendre[abs(m), final]

    columns = []
    for channel in channels(system):
        if not channel.spin:
            columns.append(
                np.outer([0, 0.5, -0.5, 0, 0], (2 * channel.j + 1) * legendre[0, channel.j])
            )
            continue
        ells = channel.ells
        transitions = [[(ell, ell)] for ell in ells] + [[ells, ells[::-1]]] * (len(ells) - 1)
        for both in transitions:
            m11, m00, m1m, m10, m01 = (
                np.sum([element(channel.j, start, end, *spins) for start, end in both], axis=0)
                for spins in ((1, 1), (0, 0), (1, -1), (1, 0), (0, 1))
            )
            a, b = (m11 + m00 - m1m) / 2, (m11 + m1m) / 2
            d = cos * (m00 + m1m - m11) / 2 - sin * (m10 + m01) / np.sqrt(2)
            columns.append(np.array([a, b, b, d, (m10 - m01) / np.sqrt(2)]))
    return np.ascontiguousarray(np.transpose(columns, (2, 0, 1)))[repeats]


@compiled("contract")
def _sum_waves(angular: FloatArray, t: ComplexArray, energy: IntArray) -> ComplexArray:
    """The five amplitudes at each point."""
    amplitudes = np.empty((len(energy), 5), dtype=np.complex128)
    for point in range(len(energy)):
        a = b = c = d = e = 0j
        for wave in range(t.shape[1]):
            x, f = t[energy[point], wave], angular[point, wave]
            a += complex(f[0] * x.real, f[0] * x.imag)
            b += complex(f[1] * x.real, f[1] * x.imag)
            c += complex(f[2] * x.real, f[2] * x.imag)
            d += complex(f[3] * x.real, f[3] * x.imag)
            e += complex(-f[4] * x.imag, f[4] * x.real)
        for i, total in enumerate((a, b, c, d, e)):
            amplitudes[point, i] = total
    return amplitudes


@compiled("contract")
def _sum_products(
    amplitudes: ComplexArray, letters: IntArray, factors: ComplexArray, is_ratio: np.ndarray
) -> tuple[FloatArray, ComplexArray]:
    """The observables, and slopes such that each changes by Re Σ slope × δ(amplitude)."""
    values, slopes = np.empty(len(factors)), np.empty((len(factors), 6), dtype=np.complex128)
    x = np.empty(6, dtype=np.complex128)
    for point in range(len(factors)):
        values[point], sigma, x[5], slopes[point, 5] = 0.0, 0.0, 1.0, 0.0
        for i in range(5):
            x[i], slopes[point, i] = amplitudes[point, i], 0.0
            sigma += (x[i].real * x[i].real + x[i].imag * x[i].imag) / 2
        for n in range(_MAX_PRODUCTS):
            i, j, factor = letters[point, n, 0], letters[point, n, 1], factors[point, n]
            values[point] += (factor * x[i].conjugate() * x[j]).real
            slopes[point, j] += factor * x[i].conjugate()
            slopes[point, i] += (factor * x[j]).conjugate()
        if is_ratio[point]:
            values[point] /= sigma
            for i in range(5):
                slopes[point, i] -= values[point] * x[i].conjugate()
                slopes[point, i] *= 1 / sigma
    return values, slopes


@compiled("contract")
def _wave_slopes(
    angular: FloatArray, slopes: ComplexArray, scale: ComplexArray, energy: IntArray
) -> ComplexArray:
    """The same slopes, by the t of each wave."""
    gradient = np.empty(angular.shape[:2], dtype=np.complex128)
    for point in range(len(energy)):
        s = slopes[point]
        for wave in range(angular.shape[1]):
            f = angular[point, wave]
            real, imaginary = -f[4] * s[4].imag, f[4] * s[4].real
            for i in range(4):
                real, imaginary = real + f[i] * s[i].real, imaginary + f[i] * s[i].imag
            gradient[point, wave] = complex(real, imaginary) * scale[energy[point], wave]
    return gradient


def check_observable(system: str, name: str) -> None:
    """Refuse an observable that is unknown, or has no meaning for this pair."""
    if name not in OBSERVABLES:
        raise ValueError(f"Unknown observable {name!r}; choose from {', '.join(OBSERVABLES)}.")
    if name in FORWARD and pair(system).charge_product:
        raise ValueError(f"pp has no {name!r}: its Coulomb amplitude is infinite at 0°. Use 'dsg'.")


class Observables:
    """A list of observables of one pair of nucleons, ready to be computed from any phases.

    All that does not depend on the phases is worked out once, so that a fit is quick.

    Parameters
    ----------
    system : {"np", "pp", "nn"}
    observable : str or array_like of str
        Names from the Granada database: ``"dsg"`` (the differential cross section, mb/sr),
        ``"p"`` (the analysing power), other spin observables such as ``"ayy"``, ``"d"`` and
        ``"r"``, the total cross sections ``"sgt"``, ``"sgtt"`` and ``"sgtl"`` (mb), and ``"asl"``
        (the ¹S₀ scattering length, fm, for which the energy is ignored).
    e_lab : array_like
        Laboratory energies in MeV, up to 350.
    theta : array_like
        Centre-of-mass angles in degrees; ignored where none is needed. The three are broadcast.
    electromagnetic : {"full", "coulomb"}
        With vacuum polarisation and the magnetic moments, or with point charges alone.

    Attributes
    ----------
    energies : numpy.ndarray
        The different energies, in rising order.

    References
    ----------
    J. Bystricky, F. Lehar and P. Winternitz, J. Phys. France 39, 1 (1978).

    Examples
    --------
    An S wave scatters equally in all directions.

    >>> Observables("np", "dsg", 10, [30, 150]).from_phases({"1S0": 60, "3S1": 103}).round()
    array([75., 75.])
    """

    def __init__(
        self,
        system: str,
        observable: ArrayLike,
        e_lab: ArrayLike,
        theta: ArrayLike = np.nan,
        electromagnetic: str = "full",
    ) -> None:
        if electromagnetic not in ("full", "coulomb"):
            raise ValueError(f"electromagnetic is {electromagnetic!r}; choose 'full' or 'coulomb'.")
        arrays = np.broadcast_arrays(np.asarray(observable, dtype=str), e_lab, theta)
        names, energies, degrees = map(np.ravel, arrays)
        for name in np.unique(names).tolist():
            check_observable(system, name)
        forward = np.isin(names, FORWARD)
        inside = (degrees > 0) & (degrees < 180 if system == "pp" else degrees <= 180)
        if not np.all(forward | inside):
            raise ValueError(
                "Each angle theta must lie between 0° and 180°. At 0°, and for pp at 180°, the "
                "electromagnetic amplitude is infinite."
            )
        energies = checked_energies(system, np.where(names == "asl", THRESHOLD, energies))
        self._system, self._shape = system, arrays[0].shape
        self._places = {name: i for i, name in enumerate(wave_names(system))}
        self.energies, self.energy = np.unique(energies, return_inverse=True)
        k, angle = wave_number(system, self.energies), np.radians(np.where(forward, 0, degrees))

        full = electromagnetic == "full"
        self._angular = _angular_functions(system, angle)
        # Like nucleons reach the detector in two ways, which doubles each allowed wave.
        ways = 2 if pair(system).identical else 1
        self._scale = np.full((k.size, len(self._places)), ways, complex) / k[:, None]
        if system == "pp":
            self._scale *= phase_factors(k, full)
        self._known = np.zeros((names.size, 5), dtype=complex)
        self._known[~forward] = long_range_amplitudes(
            system, k[self.energy][~forward], angle[~forward], full
        )

        self._is_ratio = ~forward & (names != "dsg")
        self._letters = np.zeros((names.size, _MAX_PRODUCTS, 2), dtype=np.int64)
        self._factors = np.zeros((names.size, _MAX_PRODUCTS), dtype=complex)
        for name in np.unique(names):
            rows = names == name
            formula = _formulas(angle[rows], k[self.energy][rows])[name]
            for n, (product, factor) in enumerate(formula.items()):
                self._letters[rows, n] = [_LETTERS.index(letter) for letter in product]
                self._factors[rows, n] = factor

    def _amplitudes(self, t: ComplexArray) -> ComplexArray:
        scaled = t * self._scale[:, : t.shape[1]]
        return self._known + _sum_waves(self._angular, scaled, self.energy)

    def _t(self, phases: Mapping[str, ArrayLike]) -> ComplexArray:
        table = np.zeros((len(self._places), self.energies.size))
        for wave, degrees in phases.items():
            row = self._places[wave if wave in self._places else find_wave(self._system, wave)[0]]
            try:
                table[row] = degrees
            except ValueError:
                table[row] = np.nan
        if not np.isfinite(table).all():
            name = wave_names(self._system)[np.isfinite(table).all(axis=1).argmin()]
            raise ValueError(
                f"{name} needs one finite phase, or one for each of {self.energies.size} energies."
            )
        return t_from_phases(self._system, np.radians(table.T, order="C"))

    def amplitudes(self, phases: Mapping[str, ArrayLike]) -> ComplexArray:
        """The Saclay amplitudes a, b, c, d and e in fm, along the last axis; see `from_phases`."""
        return self._amplitudes(self._t(phases)).reshape(*self._shape, 5)

    def from_phases(self, phases: Mapping[str, ArrayLike]) -> FloatArray:
        """The observables that follow from these phases.

        Parameters
        ----------
        phases : mapping of str to array_like
            For waves such as ``"1S0"`` and mixing angles such as ``"E2"``, the nuclear bar phase
            in degrees: one number, or one for each of `energies`. Waves left out do not scatter.

        Returns
        -------
        numpy.ndarray
            In the shape of the arguments of `Observables`.
        """
        return self.values(self._t(phases)).reshape(self._shape)

    # What follows serves the solver, which gives t of shape (energies, waves) in place of phases.

    def values(self, t: ComplexArray) -> FloatArray:
        return _sum_products(self._amplitudes(t), self._letters, self._factors, self._is_ratio)[0]

    def linearised(self, t: ComplexArray) -> tuple[FloatArray, ComplexArray]:
        values, slopes = _sum_products(
            self._amplitudes(t), self._letters, self._factors, self._is_ratio
        )
        return values, _wave_slopes(self._angular, slopes, self._scale, self.energy)

    def fix_high_waves(self, t: ComplexArray, n_solved: int) -> None:
        # From here on only the first `n_solved` waves are given; the others keep these values.
        self._known = self._amplitudes(np.where(np.arange(t.shape[1]) < n_solved, 0, t))
        self._angular = np.ascontiguousarray(self._angular[:, :n_solved])
