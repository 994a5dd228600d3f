"""What the functions of the library are applied to, besides monomials."""

from itertools import combinations

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.laws.forms import Factor, Product, alone, column, constant, walk
from nucbook.symbolic.laws.subsample import Subsample
from nucbook.symbolic.laws.tidying import signature

_ALIKE = 30.0  # Two columns may be subtracted if their sizes differ by less than this factor.
_ANGLES = (0.7, 15.0)  # A monomial whose range is between these may be an angle in radians.
_CENTRES = 40  # The places for a peak or a step, in all columns together.


def differences(sample: Subsample) -> list[Product]:
    """The differences of columns that are alike in unit and size, and their squares."""
    found, width = [], sample.width
    for i, j in combinations(range(width), 2):
        ratio = float(sample.scales[j] / sample.scales[i])
        same_unit = np.array_equal(sample.dimensions[:, i], sample.dimensions[:, j])
        if same_unit and 1 / _ALIKE < abs(ratio) < _ALIKE:
            divisor = column(i, width, -1.0 if sample.dimensions[:, i].any() else 0.0)
            terms = column(i, width).times(divisor), column(j, width).scaled(-ratio).times(divisor)
            found += [alone("sum", power, *terms) for power in (1.0, 2.0)]
    return found


def distances(sample: Subsample) -> list[Product]:
    """The distances of each dimensionless column from some points in its range, and the squares."""
    found, count = [], max(min(_CENTRES // sample.width, sample.n // 2), 1)
    for i in np.flatnonzero(~sample.dimensions.any(axis=0)).tolist():
        for centre in np.unique(np.quantile(sample.columns[i], (np.arange(count) + 0.5) / count)):
            terms = column(i, sample.width), constant(-float(centre), sample.width)
            found += [alone("sum", power, *terms) for power in (1.0, 2.0) if centre]
    return found


def functions(sample: Subsample, monomials: list[Product], values: FloatArray) -> list[Product]:
    """Logarithms, waves, tangents and absolute values of the simplest monomials."""
    found = []
    count = 1 + 2 * len(sample.positive_groups) + np.sum(~sample.positive)  # 1, each x and 1/x.
    for monomial, row in zip(monomials[:count], values, strict=False):
        if max(monomial.powers) <= 0 or np.ptp(row) == 0:
            continue
        argument = monomial.scaled(sample.unit_of(monomial))
        names = ["log"] if row.min() > 0 else []
        if _ANGLES[0] < np.ptp(row) * argument.coefficient < _ANGLES[1]:
            names += ["sin", "cos"]
        found += [alone(name, 1.0, argument) for name in names if name in sample.operators]
        if {"sin", "cos"} <= sample.operators.intersection(names):
            found.append(alone("sin", 1.0, argument).times(alone("cos", -1.0, argument)))
        if row.min() < 0 and "sqrt" in sample.operators:
            found.append(alone("sum", 0.5, monomial.times(monomial)))
    return found


def monomials_in(form: Factor, sample: Subsample) -> list[Product]:
    """The monomials inside a form's factors, their inverses, roots and squares, if plain enough.

    The fit may have found one that is too long for any library.
    """
    found = set()
    for path, node in walk(form):
        if len(path) > 1 and isinstance(node, Product):
            rounded = np.round(2 * np.array(node.powers)) / 2
            for powers in np.outer((1, -1, 0.5, 2), rounded) + 0.0:
                is_plain = not (powers % np.where(sample.signed, 1, 0.5)).any()
                if is_plain and powers.any() and np.allclose(sample.dimensions @ powers, 0):
                    found.add(tuple(powers.tolist()))
    return [Product(1.0, powers) for powers in sorted(found)]


def parts_of(form: Factor) -> list[Product]:
    """The factors of a form and the sums inside its functions, their inverses and their squares."""
    found = []
    for path, node in walk(form):
        if path and isinstance(node, Factor):
            is_function_of_sum = node.function != "sum" and len(node.parts) > 1
            for function in (node.function, "sum") if is_function_of_sum else (node.function,):
                found += [alone(function, power, *node.parts) for power in (1.0, -1.0, 2.0)]
    return list({signature(part): part for part in found}.values())
