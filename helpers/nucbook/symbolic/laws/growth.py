"""The forms that have one new piece, in addition to the old ones or in place of one.

To first order, a small change of any node changes the prediction by that change times the node's
sensitivity. So one product of matrices scores the whole library at that node.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.laws import kernels
from nucbook.symbolic.laws.fitting import Fit
from nucbook.symbolic.laws.forms import Factor, Path, Product, alone, column, replaced, walk
from nucbook.symbolic.laws.library import Library
from nucbook.symbolic.laws.program import Program, values_of
from nucbook.symbolic.laws.shelf import Match, gain_of, log_size, orthonormal
from nucbook.symbolic.laws.subsample import Subsample

_MOST_DIRECTIONS = 24  # Of those that a refit could take, the strongest are allowed for.
_SECOND_GUESS = 5.0  # Nats against a proposal that the linear fit supports only in part.
_VARIANTS = 3  # In an exchange, the pieces of one family that are tried on the old argument.
_HIGHEST_POWER = 4.0  # Of a new factor, at the start of its fit.


class Proposal(NamedTuple):
    """The nats that a form gains in the linear approximation, and the call that builds it."""

    gain: float
    build: Callable[[], Factor]


class _Remainder(NamedTuple):
    """A residual to explain, and a basis of the changes that a refit can make anyway."""

    basis: FloatArray
    residual: FloatArray


def raised(piece: Product, power: float, sample: Subsample) -> Product:
    """A piece to about this power: a whole one if it changes sign, and never one near zero."""
    if len(piece.parts) == 1 and piece.parts[0].function == "exp" and not any(piece.powers):
        return piece._replace(parts=(piece.parts[0]._replace(power=power),))
    values = values_of(piece, sample)
    step = 1.0 if values.min() < 0 < values.max() else 0.5
    size = np.clip(np.round(abs(power) / step) * step, step, _HIGHEST_POWER)
    base = piece.scaled(-1.0 if values.max() <= 0 else 1.0)
    return alone("sum", float(np.copysign(size, power)), base)


class Growth:
    """The places where a form can take a new piece, and the pieces that look best there."""

    def __init__(self, fit: Fit, sample: Subsample, library: Library) -> None:
        self.form, self.sample = fit.form, sample
        self.libraries = [library, library.reusing(fit.form)]
        self.nodes = list(walk(fit.form))
        program, rows = Program(fit.form, sample), fit.noise.rows(sample)
        tables, constants = program.tables(), program.constants()
        self.values, self.bases, _ = tables
        self.residual = kernels.residuals(rows, tables)
        self.slopes = kernels.sensitivities(program.layout, program.numbers, rows, tables)
        self.effects = self.slopes * self.values
        # The directions in which a refit can move the prediction, and the node behind each.
        self.directions = kernels.jacobian(program.layout, program.numbers, rows, tables, constants)
        self.owners = constants // program.numbers.shape[1]
        products, logs = np.flatnonzero(program.is_product), sample.group_logs
        if len(constants) + len(products) * len(logs) < sample.n / 2:
            by_exponents = (self.effects[products, None] * logs).reshape(-1, sample.n)
            self.directions = np.vstack([self.directions, by_exponents])
            self.owners = np.append(self.owners, np.repeat(products, len(logs)))

    def _remainder(self, without: Path | None = None, loss: FloatArray | float = 0.0) -> _Remainder:
        """What is left to explain, perhaps after the `loss` of the node at the path `without`."""
        kept = [without is None or self.nodes[i][0][: len(without)] != without for i in self.owners]
        basis = orthonormal(self.directions[np.array(kept, bool)], _MOST_DIRECTIONS)
        residual = self.residual + loss
        return _Remainder(basis, residual - (basis @ residual) @ basis)

    def _terms(self, slope: FloatArray, left: _Remainder) -> list[Match]:
        return [match for one in self.libraries for match in one.terms.best(slope, *left)]

    def _factors(self, slope: FloatArray, left: _Remainder, reused: int = 1) -> list[Match]:
        common, own = self.libraries
        return [*common.factors.best(slope, *left), *own.factors.best(slope, *left, reused)]

    def additions(self) -> Iterator[Proposal]:
        """The best new piece of each family at each place."""
        left = self._remainder()
        for index, (path, node) in enumerate(self.nodes):
            if isinstance(node, Product):
                yield from self._multiplied(self.form, path, node, self.effects[index], left)
                yield from self._shifted(path, node, self.effects[index], left)
                if node.parts and any(node.powers):
                    slope = self.slopes[index] * self.bases[index]
                    yield from self._added(path, (node,), Product(1.0, node.powers), slope, left)
                continue
            slope = self.slopes[index + 1]
            is_pure_number = path or not self.sample.target_dimension.any()
            if is_pure_number and not any(part.is_constant for part in node.parts):
                yield from self._added((*path, 0), node.parts[:1], self.sample.one, slope, left)
            if len(node.parts) > 1 and (not path or node.function != "sum"):
                whole = alone("sum", 1.0, *node.parts)
                form = replaced(self.form, path, node._replace(parts=(whole,)))
                effect = slope * values_of(whole, self.sample)
                yield from self._multiplied(form, (*path, 0), whole, effect, left)

    def exchanges(self) -> Iterator[list[Proposal]]:
        """For each part of the form, the pieces that could take its place."""
        places = {path: index for index, (path, _) in enumerate(self.nodes)}
        for index, (path, node) in enumerate(self.nodes):
            if isinstance(node, Factor):
                continue
            for i in range(len(node.parts)):
                yield self._exchanged(
                    index, node.without(i), self.values[places[(*path, i)]], (*path, i)
                )
            # A refit can turn a power of a positive column into anything, but not of these.
            for i in np.flatnonzero(self.sample.signed * np.array(node.powers)).tolist():
                if not self.sample.dimensions[:, i].any():
                    rest = node.times(column(i, self.sample.width, -node.powers[i]))
                    yield self._exchanged(
                        index, rest, self.sample.columns[i] ** node.powers[i], None
                    )
            if len(self.nodes[places[path[:-1]]][1].parts) > 1 and not node.is_constant:
                left = self._remainder(path, self.effects[index])
                slope = self.slopes[index] * self.bases[index]
                proposals = list(self._added(path, (), Product(1.0, node.powers), slope, left))
                if path[:-1] and any(node.powers):
                    proposals += self._added(path, (), self.sample.one, self.slopes[index], left)
                yield proposals

    def _exchanged(
        self, index: int, rest: Product, values: FloatArray, lost: Path | None
    ) -> list[Proposal]:
        """New factors for the `rest` of a product that has lost a part with these `values`."""
        (path, product), effect = self.nodes[index], self.effects[index]
        assert isinstance(product, Product)
        left = self._remainder(lost, effect * log_size(values))
        build = partial(self._with_power, self.form, path, product, rest, effect)
        matches = self._factors(effect, left, _VARIANTS)
        return [Proposal(gain, partial(build, piece, power)) for gain, piece, power in matches]

    def _added(
        self,
        path: Path,
        kept: tuple[Product, ...],
        carrier: Product,
        slope: FloatArray,
        left: _Remainder,
    ) -> Iterator[Proposal]:
        """A piece times the `carrier`, beside what is `kept` of the product at `path`."""
        for gain, piece, coefficient in self._terms(slope, left):
            term = carrier.times(piece).scaled(coefficient)
            yield Proposal(gain, partial(replaced, self.form, path, *kept, term))

    def _multiplied(
        self, form: Factor, path: Path, product: Product, effect: FloatArray, left: _Remainder
    ) -> Iterator[Proposal]:
        """The product times ``1 + piece`` or a form that starts alike, or times a piece's power."""

        def times_bracket(change: Product, power: float) -> Factor:
            bracket = Factor("sum", power, (self.sample.one, change.scaled(power)))
            return replaced(form, path, product.with_factor(bracket))

        for gain, piece, coefficient in self._terms(effect, left):
            change = piece.scaled(coefficient)
            yield Proposal(gain, partial(times_bracket, change, 1.0))
            if piece.parts:
                times_piece = partial(replaced, form, path, product.times(change))
                yield Proposal(gain - _SECOND_GUESS, times_piece)
                yield Proposal(gain - _SECOND_GUESS, partial(times_bracket, change, -1.0))
        build = partial(self._with_power, form, path, product, product, effect)
        for gain, piece, power in self._factors(effect, left):
            yield Proposal(gain, partial(build, piece, power))

    def _with_power(
        self,
        form: Factor,
        path: Path,
        old: Product,
        kept: Product,
        effect: FloatArray,
        piece: Product,
        power: float,
    ) -> Factor:
        """`kept` times a power of `piece`, and the monomial that brings it closest to `old`."""
        sample = self.sample
        new = kept.times(raised(piece, power, sample))
        before, after = values_of(old, sample), values_of(new, sample)
        design = np.vstack([np.ones(sample.n), sample.group_logs]) * effect
        lacking = np.nan_to_num((log_size(before) - log_size(after)) * effect, posinf=0, neginf=0)
        solution = np.linalg.lstsq(np.nan_to_num(design.T), lacking)[0]
        sign = np.copysign(1.0, np.sum(np.sign(before * after) * effect**2))
        powers = tuple((solution[1:] @ sample.positive_groups).tolist())
        return replaced(form, path, new.times(Product(sign * np.exp(solution[0]), powers)))

    def _shifted(
        self, path: Path, product: Product, effect: FloatArray, left: _Remainder
    ) -> Iterator[Proposal]:
        """One column of the product with another column, or a constant, added to it."""
        sample, (basis, residual) = self.sample, left
        others = np.vstack([sample.columns, np.ones(sample.n)])
        dimensions = np.column_stack([sample.dimensions, np.zeros(len(sample.dimensions))])
        for i, power in enumerate(product.powers):
            if power == 0 or (power == 1 and not product.parts):  # That is just another term.
                continue
            changes = np.nan_to_num(power * effect / sample.columns[i], posinf=0, neginf=0) * others
            changes -= (changes @ basis.T) @ basis
            overlaps, lengths = changes @ residual, (changes**2).sum(axis=1)
            shares = np.nan_to_num(overlaps**2 / lengths / (residual @ residual))
            shares[(dimensions != dimensions[:, [i]]).any(axis=0)] = shares[i] = 0
            j = int(shares.argmax())
            if shares[j] > 0:
                shift = column(j, sample.width).scaled(overlaps[j] / lengths[j])
                bracket = Factor("sum", power, (column(i, sample.width), shift))
                shifted = product.times(column(i, sample.width, -power)).with_factor(bracket)
                gain = float(gain_of(shares[j], sample.n))
                yield Proposal(gain, partial(replaced, self.form, path, shifted))
