"""Units: reading them from plain text, and the dimension of a term.

Only dimensions matter, so km and m are the same here. A fitted constant absorbs their ratio.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.simplify import as_power
from nucbook.symbolic.expression.trees import Node

#: Those of the SI.
BASE_UNITS = ("kg", "m", "s", "A", "K", "mol", "cd")
_MEANINGS = {
    "kg": "g u Da t tonne gram kilogram lb",
    "m": "au AU pc ly Å metre meter in ft mile",
    "s": "sec second min minute h hr hour d day yr year",
    "K": "kelvin °C °F",
    "1": "rad sr deg ° % ppm",
    "m^2": "b barn",
    "m^3": "L l litre liter",
    "1/s": "Hz Bq",
    "kg m/s^2": "N dyn newton",
    "kg/(m s^2)": "Pa bar atm Torr psi",
    "kg m^2/s^2": "J eV erg cal Wh joule",
    "kg m^2/s^3": "W watt",
    "m^2/s^2": "Gy Sv",
    "A s": "C",
    "J/C": "V volt",
    "C/V": "F",
    "V/A": "Ω ohm",
    "A/V": "S",
    "V s": "Wb",
    "Wb/m^2": "T",
    "Wb/A": "H",
    "mol/L": "M",
}
_DERIVED = {name: meaning for meaning, names in _MEANINGS.items() for name in names.split()}
_PREFIXES = "afpnuµμmcdhkMGTPE"
_LONGEST = 200  # Characters in a unit, which also bounds the depth of its brackets.
_PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−·⋅*Ω", "0123456789--   Ω")
_NAME = re.compile(r"\s*(1(?![\d.])|%|°?[^\W\d]+|°)")
_NUMBER = r"[-+]?\d{1,2}(?:\.\d+)?"
_EXPONENT = re.compile(rf"(?:\s*\^\s*)?({_NUMBER})|\s*\^\s*[({{]({_NUMBER}(?:/[1-9]\d?)?)[)}}]")
_ROUNDING = 1e-9

Powers = Counter[str]


def _named(name: str) -> Powers:
    """The dimension of one word. A word that is no known unit is a base unit of its own."""
    known = (*BASE_UNITS, *_DERIVED)
    if name not in known and name[0] in _PREFIXES and name[1:] in known:
        name = name[1:]
    if name in _DERIVED:
        return _parse(_DERIVED[name])
    return Counter() if name == "1" else Counter({name: 1})


def _factor(text: str) -> tuple[Powers, str]:
    """Read a word or a bracket with its exponent; return its dimension and the text left."""
    if text.startswith("("):
        powers, text = _product(text[1:])
        if not text.startswith(")"):
            raise ValueError("a bracket is not closed")
        text = text[1:]
    elif name := _NAME.match(text):
        powers, text = _named(name[1]), text[name.end() :]
    else:
        raise ValueError(f"a unit is missing before {text!r}" if text else "it ends too soon")
    if written := _EXPONENT.match(text):
        exponent, text = Fraction(written[1] or written[2]), text[written.end() :]
        powers = Counter({base: power * exponent for base, power in powers.items()})  # type: ignore[misc]
    return powers, text.lstrip()


def _product(text: str) -> tuple[Powers, str]:
    """Read factors up to a closing bracket or the end."""
    powers, text = _factor(text.lstrip())
    divided = False
    while text and not text.startswith(")"):
        if text.startswith("/"):
            below, text = _factor(text[1:].lstrip())
            powers.subtract(below)
            divided = True
        elif divided:
            raise ValueError("it is unclear what lies below the stroke, so use brackets")
        else:
            above, text = _factor(text)
            powers.update(above)
    return powers, text


def _parse(unit: Any) -> Powers:
    try:
        if not isinstance(unit, str) or len(unit) > _LONGEST:
            raise ValueError(f"it must be text of at most {_LONGEST} characters")
        powers, rest = _product(unit.replace("**", "^").translate(_PLAIN).strip() or "1")
        if rest:
            raise ValueError("a bracket is not opened")
    except ValueError as error:
        raise ValueError(
            f"The unit {unit!r:.60} cannot be read: {error}. "
            "Write units like 'kg m/s^2' or 'J/(mol K)', and '1' for a pure number."
        ) from None
    return powers


def dimensions(units: Sequence[str]) -> FloatArray:
    """The power of each base unit in each of some units.

    Parameters
    ----------
    units : sequence of str
        Such as ``"kg m/s^2"``, ``"J/(mol K)"`` or ``"MeV"``; ``""`` or ``"1"`` is a pure number.
        Any word that is no SI or common unit, such as ``"dollar"``, is a base unit of its own.

    Returns
    -------
    ndarray of shape (units, base units)
        The base units that occur, in the order kg, m, s, A, K, mol, cd, and then any others.

    Examples
    --------
    >>> dimensions(["N", "km/h"])
    array([[ 1.,  1., -2.],
           [ 0.,  1., -1.]])
    """
    parsed = [_parse(unit) for unit in units]
    bases = dict.fromkeys([*BASE_UNITS, *(base for powers in parsed for base in powers)])
    table = np.array([[powers[base] for base in bases] for powers in parsed], float)
    return table[:, table.any(axis=0)]


def table_dimensions(units: Any, target_unit: Any, names: Sequence[str]) -> FloatArray | None:
    """The `dimensions` of the features and then of the target, from the options of `MISR`."""
    if units is None and target_unit is None:
        return None
    if units is None or target_unit is None:
        raise ValueError("Give both units and target_unit; '1' is the unit of a pure number.")
    if isinstance(units, Mapping):
        if missing := [name for name in names if name not in units]:
            raise ValueError(f"units lacks the column {missing[0]!r}; a pure number has '1'.")
        units = [units[name] for name in names]
    if not isinstance(units, list | tuple) or len(units) != len(names):
        raise ValueError(f"units must be a dict, or a list with a unit for each of {list(names)}.")
    table = dimensions([*units, target_unit])
    if np.linalg.matrix_rank(table) > np.linalg.matrix_rank(table[:-1]):
        raise ValueError(
            f"No product of powers of the columns has the target's unit, {target_unit!r}. Check "
            "the spelling, or add the constant that the law needs, such as G, as a column."
        )
    return table


def _dimension(node: Node, table: FloatArray) -> FloatArray:
    """The dimension of a tree whose constants are pure numbers; NaN if it is not sound."""
    if not node.args:
        return table[int(node.value)] if node.op == "feature" else np.zeros(table.shape[1])
    parts = [_dimension(argument, table) for argument in node.args]
    if node.op in ("mul", "div"):
        return parts[0] + parts[1] if node.op == "mul" else parts[0] - parts[1]
    if node.op in ("add", "sub"):
        return np.where(np.abs(parts[0] - parts[1]) < _ROUNDING, parts[0], np.nan)
    if node.op in ("square", "sqrt") or (node.op == "pow" and node.args[1].op == "number"):
        return parts[0] * as_power(node)[1]
    # Any other function, and a fitted power, takes only pure numbers.
    return np.where(np.abs(parts).max(axis=0) < _ROUNDING, 0.0, np.nan)


def is_sound(table: FloatArray, term: Node) -> bool:
    """Whether a term is dimensionally sound, and has the dimension in the last row of `table`."""
    return bool(np.all(np.abs(_dimension(term, table) - table[-1]) < _ROUNDING))
