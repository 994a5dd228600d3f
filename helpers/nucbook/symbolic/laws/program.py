"""A form laid out in arrays, as the compiled kernels take it."""

from typing import Any

import numpy as np

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.laws import kernels, prices
from nucbook.symbolic.laws.forms import FUNCTIONS, Factor, Product, total
from nucbook.symbolic.laws.kernels import Layout, Rows
from nucbook.symbolic.laws.subsample import Subsample


class Program:
    """A form laid out for the kernels. A fit changes `numbers` in place.

    Attributes
    ----------
    layout : Layout
    numbers : ndarray of shape (nodes, 1 + columns)
    is_product : ndarray of bool, of shape (nodes,)
    is_exponent : ndarray of bool, shaped like `numbers`
    adjustable : ndarray of bool, shaped like `numbers`
        False where another number does the same job, as the factor in front of a bracket does
        for the first term inside it.
    """

    def __init__(self, form: Factor, sample: Subsample) -> None:
        self.sample = sample
        kinds: list[int] = []
        parents: list[int] = []
        numbers: list[tuple[float, ...]] = []
        scales: list[int] = []
        redundant: list[tuple[int, int | slice]] = []
        padding = (0.0,) * sample.width

        def add(factor: Factor, parent: int) -> None:
            here = len(kinds)
            kinds.append(FUNCTIONS.index(factor.function))
            parents.append(parent)
            numbers.append((factor.power, *padding))
            if here == 0 or factor.function == "exp":
                redundant.append((here, 0))
            elif factor.function == "sum":
                redundant.append((here + 1, slice(None)))
            elif factor.function == "log" and len(factor.parts) == 1:
                used = [i for i, a in enumerate(factor.parts[0].powers) if a]
                redundant.extend((here + 1, 1 + i) for i in used[:1])
            for product in factor.parts:
                host = len(kinds)
                kinds.append(kernels.PRODUCT)
                parents.append(here)
                numbers.append((product.coefficient, *product.powers))
                is_whole_law = here == 0 and len(factor.parts) == 1 and product.parts
                if is_whole_law or any(part.function == "exp" for part in product.parts):
                    scales.append(host)
                for part in product.parts:
                    add(part, host)

        add(form, 0)
        is_scale = np.zeros(len(kinds), bool)
        is_scale[scales] = True
        self.layout = Layout(np.array(kinds), np.array(parents), is_scale)
        self.numbers = np.array(numbers)
        self.is_product = self.layout.kinds == kernels.PRODUCT
        self.is_exponent = np.ones(self.numbers.shape, bool)
        self.is_exponent[self.is_product, 0] = False
        self.adjustable = np.ones(self.numbers.shape, bool)
        self.adjustable[~self.is_product, 1:] = False
        for place in redundant:
            self.adjustable[place] = False

    def form(self) -> Factor:
        """The form with the present numbers."""
        parts: list[list[Any]] = [[] for _ in self.numbers]
        kinds, parents = self.layout.kinds.tolist(), self.layout.parents.tolist()
        for i, (first, *powers) in reversed(list(enumerate(self.numbers.tolist()))):
            inside = tuple(parts[i][::-1])
            if kinds[i] == kernels.PRODUCT:
                parts[parents[i]].append(Product(first, tuple(powers), inside))
            else:
                parts[parents[i]].append(Factor(FUNCTIONS[kinds[i]], first, inside))
        return parts[0][-1]

    def tables(self) -> FloatArray:
        """See `kernels.evaluate`."""
        return kernels.evaluate(self.layout, self.numbers, self.sample.noises[0])

    def drop_idle(self, rows: Rows, sigma: float) -> None:
        """Zero each term that, in all rows together, matters less than one residual `sigma`."""
        tables = self.tables()
        effects = kernels.sensitivities(self.layout, self.numbers, rows, tables) * tables[0]
        is_idle = self.is_product & (np.linalg.norm(effects, axis=1) < sigma)
        if not is_idle[self.layout.parents == 0][1:].all():  # Something must be left.
            self.numbers[is_idle, 0] = 0

    def constants(self) -> IntArray:
        """The places of the coefficients, and of the exponents that are not simple."""
        fitted = prices.is_fitted(self.numbers)
        fitted[:, 1:] &= ~self.sample.signed
        fitted[self.is_product, 0] = True
        return np.flatnonzero(fitted & self.adjustable)

    def everything(self) -> IntArray:
        """The places of all numbers that can vary smoothly, simple exponents included."""
        smooth = np.empty(self.numbers.shape, bool)
        smooth[:, 0] = self.is_product | (self.tables()[1].min(axis=1) >= 0)
        smooth[:, 1:] = self.sample.positive | (~self.sample.signed & (self.numbers[:, 1:] > 0))
        return np.flatnonzero(smooth & self.adjustable)


def values_of(product: Product, sample: Subsample) -> FloatArray:
    """A product's value in each row."""
    return Program(total(product), sample).tables()[0, 0]
