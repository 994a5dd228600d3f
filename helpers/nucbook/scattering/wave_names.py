"""What the name of a partial wave says: ``"1S0"``, ``"¹D₂"``, ``"P3/2"``, ``"P"``, or just ℓ."""

import re
import unicodedata
from collections.abc import Sequence

#: The letter of each orbital angular momentum, from ℓ = 0.
LETTERS = "SPDFGHIKLMN"


def plain_label(wave: str | int) -> str:
    """A wave's name in plain capitals: ``"3P0"`` for ``"³p₀"``."""
    return unicodedata.normalize("NFKC", str(wave)).strip().upper()


def _quantum_numbers(wave: str | int) -> tuple[int, float | None]:
    text = plain_label(wave)
    if text.isdecimal():
        return int(text), None
    if match := re.fullmatch(rf"(\d)?([{LETTERS}])(\d+(/2)?)?", text):
        return LETTERS.index(match[2]), (int(match[1]) - 1) / 2 if match[1] else None
    raise ValueError(f"Unknown wave {wave!r}; write it like '1S0' or 'D', or give ℓ as a number.")


def orbital_momentum(wave: str | int) -> int:
    """The orbital angular momentum of a partial wave.

    Parameters
    ----------
    wave : str or int
        Such as ``"1S0"``, ``"¹D₂"``, ``"P"``, or just ℓ.

    Returns
    -------
    int
        ℓ.
    """
    return _quantum_numbers(wave)[0]


def total_spin(wave: str | int) -> float | None:
    """The total spin of a partial wave.

    Parameters
    ----------
    wave : str or int
        Such as ``"1S0"``, ``"¹D₂"``, ``"P"``, or just ℓ.

    Returns
    -------
    float or None
        S, such as 1 for ``"3P0"``; None if the label does not say.
    """
    return _quantum_numbers(wave)[1]


def spin_orbit_factor(wave: str | int) -> float | None:
    """The value of ℓ·s in a wave of spin ½ on spin 0.

    Parameters
    ----------
    wave : str or int
        Such as ``"P3/2"``.

    Returns
    -------
    float or None
        ℓ/2 for j = ℓ + ½, and −(ℓ + 1)/2 for j = ℓ − ½. None if the label has no such j.
    """
    match = re.search(r"(\d+)/2", plain_label(wave))
    if not match or total_spin(wave) not in (None, 0.5):
        return None
    ell, j = orbital_momentum(wave), int(match[1]) / 2
    if abs(j - ell) != 0.5:
        raise ValueError(f"There is no wave {wave!r}: a spin of ½ makes j = ℓ ± ½.")
    return (j * (j + 1) - ell * (ell + 1) - 3 / 4) / 2


def may_mean(label: str | int, wave: str) -> bool:
    """Whether `label`, such as 1 or ``"P"``, is a name of `wave`, such as ``"P3/2"``."""
    text = plain_label(label)
    return orbital_momentum(text) == orbital_momentum(wave) and (text.isdecimal() or text in wave)


def wave_among(label: str | int | None, waves: Sequence[str]) -> str:
    """The one of `waves` that `label` means. None means the only one."""
    if label is None:
        found = list(waves)
    else:
        found = [w for w in waves if may_mean(label, w) or may_mean(w, plain_label(label))]
    if len(found) != 1:
        raise ValueError(f"The fit has the waves {', '.join(waves)}; give wave= one of them.")
    return found[0]
