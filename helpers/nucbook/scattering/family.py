"""A family of potentials: a formula for V(r) in MeV, with named and bounded parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering.wave_names import orbital_momentum, spin_orbit_factor

Potential = Callable[[FloatArray], ArrayLike]
Bounds = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Family:
    """Potentials that share a formula and differ in its parameters.

    Parameters
    ----------
    name : str
        What to call the family in tables.
    parameters : sequence of str
        The names of the parameters.
    bounds : sequence of (float, float)
        One ``(lower, upper)`` pair for each parameter: where fits and training sets look.
    function : callable
        ``function(r, *values)`` gives the nuclear potential in MeV at an array of radii in fm.
    units : sequence of str, optional
        One unit for each parameter, for display.
    smooth : bool
        A promise that no member has an edge, a kink or a thin shell, and that `function`
        broadcasts columns of values against `r`. Many members are then solved on shared meshes,
        which is far faster. Otherwise each gets a mesh of its own.
    ceiling : float
        Fits and posteriors keep the magnitude of V beyond 0.5 fm below about this, in MeV.
    spin_orbit : callable, optional
        Like `function`, and of the same parameters: the factor V_so(r) of ℓ·s, in MeV, for spin ½
        on spin 0. `in_wave` adds it; everything else gives the central part alone.

    Examples
    --------
    >>> def well(r, depth, radius):
    ...     return np.where(r < radius, -depth, 0.0)
    >>> family = Family("square well", ("depth", "radius"), [(0, 100), (1, 4)], well)
    >>> family.potential([35, 2])([1.0, 3.0]).tolist()
    [-35.0, 0.0]
    """

    name: str
    parameters: Sequence[str]
    bounds: Bounds
    function: Callable[..., ArrayLike]
    units: Sequence[str] = ()
    smooth: bool = False
    ceiling: float = np.inf
    spin_orbit: Callable[..., ArrayLike] | None = None

    def __post_init__(self) -> None:
        names = tuple(self.parameters)
        if not names or len(set(names)) < len(names):
            raise ValueError(f"{self.name} needs one or more distinct parameters, not {names}.")
        if np.shape(self.bounds) != (len(names), 2):
            raise ValueError(f"{self.name} needs one (lower, upper) pair for each of {names}.")
        for name, (lower, upper) in zip(names, self.bounds, strict=True):
            if not -np.inf < lower < upper < np.inf:
                raise ValueError(
                    f"The bounds of {name} are ({lower}, {upper}); "
                    "they must be finite, with the lower one first."
                )
        if len(self.units) not in (0, len(names)):
            raise ValueError(f"{self.name} needs no units, or one for each of {names}.")
        if not self.ceiling > 0:
            raise ValueError(f"The ceiling is {self.ceiling} MeV; it must be positive.")
        object.__setattr__(self, "parameters", names)
        object.__setattr__(self, "bounds", tuple((float(a), float(b)) for a, b in self.bounds))
        object.__setattr__(self, "units", tuple(self.units) or ("",) * len(names))

    @property
    def lower(self) -> FloatArray:
        """The lower bound of each parameter."""
        return np.array(self.bounds)[:, 0]

    @property
    def upper(self) -> FloatArray:
        """The upper bound of each parameter."""
        return np.array(self.bounds)[:, 1]

    def with_bounds(self, bounds: Bounds) -> "Family":
        """The same formula with other bounds."""
        return replace(self, bounds=bounds)

    def in_wave(self, wave: str | int) -> "Family":
        """The family V + (ℓ·s) V_so that acts in one wave, such as ``"P3/2"``."""
        if self.spin_orbit is None:
            return self
        function = in_wave(self.function, self.spin_orbit, wave)
        return replace(self, function=function, spin_orbit=None)

    def plus(self, other: "Family") -> "Family":
        """The sum of two families, with the parameters of this one and then those of `other`."""
        n = len(self.parameters)
        has_spin_orbit = self.spin_orbit or other.spin_orbit
        return Family(
            f"{self.name} + {other.name}",
            (*self.parameters, *other.parameters),
            (*self.bounds, *other.bounds),
            partial(_sum, self.function, n, other.function),
            (*self.units, *other.units),
            self.smooth and other.smooth,
            min(self.ceiling, other.ceiling),
            partial(_sum, self.spin_orbit, n, other.spin_orbit) if has_spin_orbit else None,
        )

    def checked(self, values: ArrayLike) -> FloatArray:
        """`values` as an array, after checking that its last axis holds one finite set."""
        array = np.asarray(values, dtype=float)
        if array.shape[-1:] != (len(self.parameters),):
            raise ValueError(
                f"{self.name} takes the parameters {', '.join(self.parameters)} along the last "
                f"axis, but the values have the shape {array.shape}."
            )
        if not np.isfinite(array).all():
            raise ValueError(f"The parameters of {self.name} must be finite, not NaN or infinite.")
        return array

    def evaluate(self, r: ArrayLike, values: ArrayLike) -> FloatArray:
        """V in MeV, of shape ``(..., *r.shape)``, for `values` of shape ``(..., n_parameters)``."""
        radii, sets = np.asarray(r, dtype=float), self.checked(values)
        rows = sets.reshape(-1, sets.shape[-1])
        if self.smooth:
            v = self.function(radii.ravel(), *rows.T[:, :, None])
        else:
            v = np.array([self.function(radii.ravel(), *row) for row in rows])
        return np.reshape(v, sets.shape[:-1] + radii.shape)

    def potential(self, values: ArrayLike) -> Callable[[ArrayLike], FloatArray]:
        """The member with these parameters, as a function from r in fm to V in MeV."""
        return partial(self.evaluate, values=self.checked(values).copy())


def in_wave(central: Callable, spin_orbit: Callable, wave: str | int) -> Callable:
    """The function V + (ℓ·s) V_so in one wave of spin ½ on spin 0."""
    factor = spin_orbit_factor(wave)
    if factor is None and orbital_momentum(wave):
        raise ValueError(f"With a spin-orbit term, the wave {wave!r} needs its j, as in P3/2.")
    return partial(_with_factor, central, factor, spin_orbit) if factor else central


def no_potential(r: FloatArray, *values: FloatArray) -> float:
    """The formula of a part that a family lacks."""
    return 0.0


def _sum(first: Any, n: int, second: Any, r: FloatArray, *values: FloatArray) -> ArrayLike:
    return (first or no_potential)(r, *values[:n]) + (second or no_potential)(r, *values[n:])


def _with_factor(central: Callable, factor: float, spin_orbit: Callable, *args: Any) -> FloatArray:
    return central(*args) + factor * spin_orbit(*args)
