"""What a header or a note in a table of phase shifts says. A header counts only as a whole."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from nucbook.scattering.systems import SYSTEMS
from nucbook.scattering.wave_names import orbital_momentum

#: The size of each unit, in MeV, MeV/c or degrees.
ENERGIES = {"MeV": 1.0, "keV": 1e-3, "GeV": 1e3, "eV": 1e-6, "MeV/c": 1.0, "GeV/c": 1e3}
ANGLES = {"deg": 1.0, "rad": 180 / np.pi, "mrad": 0.18 / np.pi}

# The patterns below apply to the output of `words`.
UNIT = r"(?<![a-z])([kmg]?ev(?: / c)?|deg|m?rad)\b"
WAVE = r"\b([1-4][spdfg-i] ?\d(?! /)|\d?[spdfg-i] ?\d+ / 2|[spdfg-i](?= wave)|(?<=\bl = )\d+)\b"
SYSTEM = r"\b(np|pp|nn|alpha alpha)\b"
#: Zero where η = 1. SAID's Sr is 1 − η², and its ρ is arccos η.
ABSORPTION = r"\b(sr|rho|im delta)\b"
MIXING_ANGLE = r"(e|ep|eps|epsilon) ?\d"
CONVENTION = r"\b(?:(?<!not )relative to (electromagnetic|coulomb) wave|(electromagnetic) phase)"
ERROR = r"(sigma|sig|err|errors?|unc|uncert|uncertaint(y|ies)|std|std? ?dev|std ?err|sd|dy)"
#: A note gives the frame only where it speaks of the energy.
FRAME_OF_ENERGY = (
    r"\b(?:(?:e|t|energ(?:y|ies)(?: (?:is|are|given|in|the))*) (lab|cm)"
    r"|(?<!\d )(lab|cm)(?: frame| system| kinetic)* energ(?:y|ies))\b"
)

_SYMBOLS = {"Δδ": "sigma", "ΔE": "sigma e", "σ": "sigma", "±": "sigma", "δ": "delta", "Δ": "delta"}
_SYMBOLS |= {"°": "deg", "º": "deg", "η": "eta", "ρ": "rho", "ε": "eps", "α": "alpha", "ℓ": "l"}
_SYMBOLS |= {"NN": "nucleons", "meV": "millielectronvolt"}  # Not to be taken for nn and MeV.
_SYNONYMS = {
    r"([etp])(lab|cms?)": r"\1 \2",
    r"laboratory": "lab",
    r"cms|c m( s)?|com|cent(re|er) of mass": "cm",
    r"deg(s|rees?)": "deg",
    r"rad(s|ians?)": "rad",
    r"neutron proton|n p|pn": "np",
    r"proton proton|p p": "pp",
    r"4he 4he|he4 he4": "alpha alpha",
}
# Words that change no meaning. The last stands for the name of an analysis, such as PWA93.
_FILLER = r"in|the|of|on|frame|value|exp|measured|obs|fit|calc|nuclear|bar|(pwa|av|sm|sp)\d\d"
_PARTICLE = "(beam|incident|projectile|neutron|proton|alpha|n|p)"
_PHASE = r"(delta|del|phases?|phase ?shifts?|shifts?|ps)( delta| angle)?( [ekln])?"
_QUANTITIES = {
    "e_lab": rf"({_PARTICLE} )*(kinetic )?(e|t|k ?e|energy|energies)( e| t| kin| {_PARTICLE})?",
    "p_lab": rf"({_PARTICLE} )?(p|momentum)",
    "delta": _PHASE,
    "sigma": rf"({_PHASE} ?)?(1 |stat |statistical |standard |abs |total (?!sig))?{ERROR}"
    rf"( stat| 1 sigma)?( {_PHASE})?|(d ?|delta )(delta|phase)|standard deviation",
    "eta": rf"eta|inelasticity|{ABSORPTION}",
    "wave": r"wave|partial wave|pw|l|ell",
    "system": r"system",
    "label": r"channel|state|j|spin|isospin",
    # The error of the energy or of η, a mixing angle, and SAID's amplitudes.
    "other": rf"{ERROR} (e|energy|eta)|(e|energy|eta) {ERROR}|d ?e|{MIXING_ANGLE}|t[ri]",
}


def words(text: str) -> str:
    """Lower-case words and signs, in one spelling: ``E_{c.m.} [MeV]`` becomes ``e cm mev``."""
    text = re.sub(r"(?<=[a-zA-Z])([²³])(?![A-Z])", r"^\1", text)  # A power, not the 3 of ³S₁.
    for symbol, word in _SYMBOLS.items():
        text = text.replace(symbol, f" {word} ")
    text = unicodedata.normalize("NFKC", text).replace("eV", "ev").replace("CoM", "com")
    text = re.sub(r"\^\{?(\d)\}?(?=[A-Z])", r" \1", text)  # ^{1}S_0
    text = re.sub(r"(?<=[a-z])(?=\d?[A-Z])|\\(mathrm|text|rm)", " ", text)  # camelCase and LaTeX
    text = " ".join(re.findall(r"\d+\.\d+|[^\W_]+|[/^*%=|√]", text.lower()))
    for pattern, word in _SYNONYMS.items():
        text = re.sub(rf"\b(?:{pattern})\b", word, text)
    return text


def spell(label: str, kind: str) -> str:
    """One spelling for each wave, such as ``3S1``, and for each system, such as ``np``."""
    if kind == "wave":
        return re.sub(r"wave|l =|\.0$| ", "", words(label)).upper()
    return words(label).replace(" ", "-")


def excludes(label: str, asked: str) -> bool:
    """Whether `label` names a wave, a mixing angle or a system other than the one `asked` for."""
    if not asked or label in (asked, ""):
        return False
    if SYSTEMS.keys() & {label, asked} or re.fullmatch(MIXING_ANGLE, label.lower()):
        return True
    try:
        if orbital_momentum(label) != orbital_momentum(asked):
            return True
    except ValueError:
        return False
    # The digits before and after the letter, 2S + 1 and J, where both names give them.
    digits = (re.split("[A-Z]", name) if not name.isdecimal() else [] for name in (label, asked))
    return any(one and other and one != other for one, other in zip(*digits, strict=False))


@dataclass(frozen=True)
class Header:
    """What a header states. Whatever it does not state is empty.

    Attributes
    ----------
    quantity : str
        Such as ``"e_lab"``, ``"delta"`` or ``"sigma"``; empty unless every word is understood.
    unit : str
        As `words` spells it.
    frame : str
        ``"lab"`` or ``"cm"``.
    wave : str
        Such as ``"1S0"``.
    system : str
        Such as ``"np"``.
    """

    quantity: str
    unit: str
    frame: str
    wave: str
    system: str


def understand(header: str) -> Header:
    """Take the unit, frame, wave and system out of a header. What is left must be a quantity."""
    rest = re.sub(r"\bdelta ?(\d)\b(?! [spdfg-i]\b)", r"delta l = \1", words(header.split(" #")[0]))
    found = []
    for pattern in (rf"(?:/ |\bin )?{UNIT}", r"\b(lab|cm)\b", rf"(?:l = )?{WAVE}( wave)?", SYSTEM):
        match = re.search(pattern, rest)
        found.append(match[1] if match else "")
        rest = re.sub(pattern, "", rest, count=1)
    unit, frame, wave, system = found
    rest = " ".join(word for word in rest.split() if not re.fullmatch(_FILLER, word))
    quantity = next((name for name, form in _QUANTITIES.items() if re.fullmatch(form, rest)), "")
    is_energy = "ev" in unit
    if not rest and (wave or is_energy):
        quantity = "e_lab" if is_energy else "delta"
    if quantity == "sigma" and is_energy:
        quantity = "other"
    if quantity == "p_lab":
        quantity = "e_lab" if "/" in unit else ""
    return Header(quantity, unit, frame, spell(wave, "wave"), spell(system, "system"))
