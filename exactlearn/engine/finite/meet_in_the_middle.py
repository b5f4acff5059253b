"""The mean of a piecewise linear function of many sums over a sample from a law with few atoms.

The atoms are split in two. If m draws fall in the first half, the mean is u G v, where u and v hold the
weights of each half's count vectors and G the function's values. G has short entries, so v is cut into
limbs short enough for a product of floating-point matrices to be exact.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from math import comb, gcd, lcm, prod
from typing import Any

import numpy as np
from flint import fmpq
from sympy import Abs, Add, And, Basic, Integer, Not, Or, Rational, S
from sympy.core.relational import Relational

from exactlearn.decide.logic import COMPARISONS
from exactlearn.limits.budget import check_table, check_work
from exactlearn.limits.guard import progress
from exactlearn.model.branching import Branching, Cases, Choice, Indicator, Maximum, Minimum
from exactlearn.numbers.rationals import ratio, to_fmpq

from .columns import INT64_SAFE, Array, Scaled, groups, narrowest, objects
from .convolution import echelon
from .sums import Summand
from .table import Table

Forms = Callable[[int], Array]  # the values of a linear form, by its position
_FEWEST_VECTORS = 2_000  # below this the generating polynomial is quick
_MOST_ATOMS = 40
_BLOCK = 2**17  # entries of G at a time, so that they stay in the processor's cache
_ONE_THREAD = 2**18  # multiplications; for more, BLAS starts threads, which crawl on a busy machine
_EXACT_BITS = 53
_PLANE_BITS = 21  # of an entry of G at a time
_PASSES_PER_OPERATION = 40
_OPERATIONS_PER_ROW = 100
_OPERATIONS_PER_TERM = 250  # of a generating polynomial

Layer = tuple[Array, Array]


class NotPiecewiseLinear(Exception):
    """Or its values are too long for machine integers."""


@dataclass(frozen=True)
class Pass:
    run: Callable[[Forms], Any]
    bound: int


def _kind(bound: int) -> np.dtype[Any]:
    if bound >= INT64_SAFE:
        raise NotPiecewiseLinear
    return narrowest(bound)


def _combined(function: np.ufunc, parts: Sequence[Pass], bound: int) -> Pass:
    kind = _kind(bound)
    return Pass(lambda at: reduce(lambda a, b: function(a, b, dtype=kind), (p.run(at) for p in parts)), bound)


def _where(flags: Array, value: Array, otherwise: Array, kind: np.dtype[Any]) -> Array:
    # Far quicker than np.where. A difference that wraps round wraps back in the sum.
    change = np.multiply(flags.view(np.int8), np.subtract(value, otherwise, dtype=kind), dtype=kind)
    return np.add(otherwise, change, dtype=kind)


class PiecewiseLinear:
    """`values` gives the function times `unit`. A form is what a draw of each atom adds, then a constant."""

    def __init__(self, expr: Basic, sums: Mapping[Basic, Scaled], atoms: int, draws: int) -> None:
        self.draws, self.zeros = draws, [fmpq()] * atoms
        self.lines: dict[Basic, Array | None] = {
            leaf: objects([*(fmpq(number, column.denominator) for number in column.numbers.tolist()), fmpq()])
            for leaf, column in sums.items()
        }
        self.forms: list[list[int]] = []
        self.unit = self._unit(expr)
        self.values = self._number(expr, fmpq(self.unit))

    def _line(self, expr: Basic) -> Array | None:
        if expr not in self.lines:
            line = objects([*self.zeros, to_fmpq(expr)]) if expr.is_Rational else None
            if expr.is_Add and all(self._line(arg) is not None for arg in expr.args):
                line = np.array([self.lines[arg] for arg in expr.args]).sum(axis=0)
            elif _is_multiple(expr) and (core := self._line(expr.args[1])) is not None:
                line = core * to_fmpq(expr.args[0])
            self.lines[expr] = line
        return self.lines[expr]

    def _unit(self, *exprs: Basic) -> int:
        """A multiplier that makes all their values whole."""
        units = []
        for expr in exprs:
            if (line := self._line(expr)) is not None:
                units += [int(entry.q) for entry in line]
            elif _is_multiple(expr):
                units.append(expr.args[0].q * self._unit(expr.args[1]))
            elif isinstance(expr, (Choice, Cases)):
                units.append(self._unit(*expr.options))
            elif expr.is_Add or isinstance(expr, (Abs, Minimum)):
                units.append(self._unit(*expr.args))
            elif not isinstance(expr, Indicator):
                raise NotPiecewiseLinear
        return lcm(*units)

    def _form(self, line: Array) -> Pass:
        *moves, start = form = [int(entry.p) for entry in line]
        bound = self.draws * max(map(abs, moves)) + abs(start)
        constant = _kind(bound).type(start)
        if not any(moves):
            return Pass(lambda at: constant, bound)
        position = len(self.forms)
        self.forms.append(form)
        return Pass(lambda at: at(position), bound)

    def _number(self, expr: Basic, factor: fmpq) -> Pass:
        """The expression times a multiple of its unit."""
        if (line := self._line(expr)) is not None:
            return self._form(line * factor)
        if _is_multiple(expr):
            return self._number(expr.args[1], factor * to_fmpq(expr.args[0]))
        if isinstance(expr, Indicator):
            flags, size = self._event(expr.args[0]), int(factor.p)
            kind = _kind(abs(size))
            return Pass(lambda at: np.multiply(flags(at).view(np.int8), size, dtype=kind), abs(size))
        if isinstance(expr, (Choice, Cases)):
            options = [self._number(option, factor) for option in expr.options]
            choose = self._choice if isinstance(expr, Choice) else self._cases
            return choose(expr.args[0].args, options, max(option.bound for option in options))
        parts = [self._number(arg, factor) for arg in expr.args]
        if expr.is_Add:
            return _combined(np.add, parts, sum(part.bound for part in parts))
        if isinstance(expr, Abs):
            (inner,) = parts
            return Pass(lambda at: abs(inner.run(at)) if factor > 0 else -abs(inner.run(at)), inner.bound)
        extreme = np.maximum if isinstance(expr, Maximum) == (factor > 0) else np.minimum
        return _combined(extreme, parts, max(part.bound for part in parts))

    def _compared(self, exprs: Sequence[Basic]) -> list[Pass]:
        """Numbers in the same order as the expressions: if all are linear, less the first."""
        unit = fmpq(self._unit(*exprs))
        lines = [line for line in map(self._line, exprs) if line is not None]
        if len(lines) == len(exprs):
            return [self._form((line - lines[0]) * unit) for line in lines]
        return [self._number(expr, unit) for expr in exprs]

    def _choice(self, exprs: Sequence[Basic], options: Sequence[Pass], bound: int) -> Pass:
        scores, kind = self._compared(exprs), _kind(bound)

        def run(at: Forms) -> Array:
            least, value = scores[0].run(at), options[0].run(at)
            for score, option in zip(scores[1:], options[1:], strict=True):
                rival = score.run(at)
                least, value = np.minimum(least, rival), _where(rival < least, option.run(at), value, kind)
            return value

        return Pass(run, bound)

    def _cases(self, exprs: Sequence[Basic], options: Sequence[Pass], bound: int) -> Pass:
        if exprs[-1] is not S.true:
            raise NotPiecewiseLinear
        cases, kind = list(zip(map(self._event, exprs[:-1]), options, strict=False)), _kind(bound)

        def run(at: Forms) -> Array:
            value = options[-1].run(at)
            for event, option in reversed(cases):
                value = _where(event(at), option.run(at), value, kind)
            return value

        return Pass(run, bound)

    def _event(self, event: Basic) -> Callable[[Forms], Array]:
        if isinstance(event, Relational):
            (left, right), compare = self._compared(event.args), COMPARISONS[event.rel_op]
            return lambda at: compare(left.run(at), right.run(at))
        if not isinstance(event, (And, Or, Not)):
            raise NotPiecewiseLinear
        parts = [self._event(arg) for arg in event.args]
        if isinstance(event, Not):
            return lambda at: ~parts[0](at)
        join = np.logical_and if isinstance(event, And) else np.logical_or
        return lambda at: reduce(join, (part(at) for part in parts))


def _is_multiple(expr: Basic) -> bool:
    return bool(expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Rational)


def _orders(n: int) -> Array:
    """The ways to mix i draws with j others, for i + j <= n, by Pascal's rule."""
    orders = np.zeros((n + 1, n + 1), dtype=object)
    orders[0] = 1
    for i in range(1, n + 1):
        orders[i, : n + 1 - i] = orders[i - 1, : n + 1 - i].cumsum()
    return orders


def _layers(moves: Array, weights: Sequence[int], orders: Array) -> list[Layer]:
    """For 0 to n draws of these atoms, each count vector's forms and weight."""
    n = len(orders) - 1
    used, values, masses = np.zeros(1, dtype=np.int64), np.zeros((len(moves), 1), moves.dtype), objects([1])
    for move, weight in zip(moves.T, weights, strict=True):
        ways = orders * objects(weight**count for count in range(n + 1))[:, None]
        room = n + 1 - used
        rows = np.repeat(np.arange(len(used)), room)
        counts = np.arange(len(rows)) - np.repeat(np.cumsum(room) - room, room)
        masses = masses[rows] * ways[counts, used[rows]]
        used, values = (
            used[rows] + counts,
            values.repeat(room, axis=1) + np.outer(move, counts).astype(moves.dtype),
        )
    order = np.argsort(used, kind="stable")
    values, masses = values.take(order, axis=1), masses[order]
    ends = np.searchsorted(used[order], np.arange(n + 2)).tolist()
    return [(values[:, start:end], masses[start:end]) for start, end in pairwise(ends)]


def _limbs(numbers: Array, width: int) -> Array:
    """Each number's digits to the base 256^width."""
    count = int(numbers.max()).bit_length() // (8 * width) + 1
    packed = b"".join([number.to_bytes(count * width, "little") for number in numbers.tolist()])
    padded = np.zeros((len(numbers), count, 8), dtype=np.uint8)
    padded[:, :, :width] = np.frombuffer(packed, dtype=np.uint8).reshape(len(numbers), count, width)
    return padded.view("<i8")[:, :, 0].astype(np.float64)


def _product(left: Array, right: Array) -> Array:
    step = max(1, _ONE_THREAD // (len(left) * right.shape[1]))
    return reduce(
        np.add, (left[:, at : at + step] @ right[at : at + step] for at in range(0, len(right), step))
    )


def _planes(
    function: PiecewiseLinear, options: Sequence[Rational]
) -> list[tuple[Rational, Callable[[Array], Array]]]:
    """Functions with short values, and the multiples of them that add up to G."""
    if options:
        return [(option, partial(np.equal, position)) for position, option in enumerate(options)]
    top = max(function.values.bound.bit_length() - 1, 0) // _PLANE_BITS * _PLANE_BITS

    def digit(shift: int, values: Array) -> Array:
        shifted = values >> shift if shift else values
        return shifted if shift == top else shifted & (2**_PLANE_BITS - 1)

    return [
        (ratio(1 << shift, function.unit), partial(digit, shift)) for shift in range(0, top + 1, _PLANE_BITS)
    ]


def _by_position(expr: Basic) -> tuple[Basic, Sequence[Rational]]:
    """A choice among a few long numbers as a choice among their positions."""
    if isinstance(expr, Branching) and all(option.is_Rational for option in expr.options):
        options = list(dict.fromkeys(expr.options))
        bits = (
            lcm(*(option.q for option in options)) * max(abs(option.p) for option in options)
        ).bit_length()
        if bits > _PLANE_BITS * len(options) // 2:
            return expr.with_options(Integer(options.index(option)) for option in expr.options), options
    return expr, ()


class Halves:
    def __init__(
        self, function: PiecewiseLinear, draw: Table, n: int, options: Sequence[Rational] = ()
    ) -> None:
        """With options, the function gives a position among them."""
        self.function, self.n, self.denominator = function, n, draw.denominator
        forms = np.array(function.forms, dtype=np.int64)
        kind = narrowest(int((n * abs(forms[:, :-1]).max(axis=1) + abs(forms[:, -1])).max()))
        first, group = groups(map(Scaled, forms[:, :-1]), len(draw))
        self.moves, self.starts = forms[:, first].astype(kind), forms[:, -1:].astype(kind)
        self.weights = [sum(map(int, draw.weights[group == atom])) for atom in range(len(first))]
        self.cut = (len(first) + 1) // 2
        self.vectors, self.held = comb(n + len(first) - 1, n), comb(n + self.cut, n)
        self.bits = n * self.denominator.bit_length()
        longest = comb(n + self.cut - 1, n)
        self.planes = _planes(function, options)
        bound = 1 if options else min(function.values.bound, 2**_PLANE_BITS)
        self.width = (_EXACT_BITS - (longest * bound).bit_length()) // 8

    @classmethod
    def if_quicker(cls, expr: Basic, summand: Summand) -> Halves | None:
        """The plan, if the function suits it and the generating polynomial has too many terms to beat it."""
        draw, n = summand.draw, summand.copies
        if len(summand.sums) < 2 or len(draw) > _MOST_ATOMS or comb(n + len(draw) - 1, n) < _FEWEST_VECTORS:
            return None
        expr, options = _by_position(expr)
        try:
            function = PiecewiseLinear(expr, draw.columns, len(draw), n)
        except NotPiecewiseLinear:
            return None
        if not function.forms or (plan := cls(function, draw, n, options)).width < 1:
            return None
        return plan if plan.beats(min(plan.vectors, plan._box())) else None

    def beats(self, terms: int) -> bool:
        return self.operations < terms * _OPERATIONS_PER_TERM

    @property
    def operations(self) -> int:
        passes = 5 * len(self.moves) + len(self.planes) * self.bits // (8 * self.width)
        return self.vectors * passes // _PASSES_PER_OPERATION + _OPERATIONS_PER_ROW * self.held

    def _box(self) -> int:
        """How many points the box has that holds the independent forms."""
        moves = self.moves.astype(object) - self.moves[:, :1].astype(object)
        spans = (moves[pivot] for pivot in echelon(moves.T.tolist()))
        return prod(1 + self.n * (max(span) - min(span)) // gcd(*span) for span in spans)

    def mean(self) -> Rational:
        check_table(2 * self.held + self.n**2, self.bits + 8 * self.moves[:, 0].nbytes)
        check_work(self.operations)
        orders = _orders(self.n)
        first = _layers(self.moves[:, : self.cut], self.weights[: self.cut], orders)
        second = _layers(self.moves[:, self.cut :], self.weights[self.cut :], orders)
        totals = [0] * len(self.planes)
        with progress(self.vectors, "count vectors") as advance:
            for m, pair in enumerate(zip(first, reversed(second), strict=True)):
                short, long = sorted(pair, key=lambda layer: len(layer[1]))
                if len(short[1]):
                    for place, total in enumerate(self._totals(short, long, advance)):
                        totals[place] += comb(self.n, m) * total
        whole = self.denominator**self.n
        return Add(
            *(share * ratio(total, whole) for (share, _), total in zip(self.planes, totals, strict=True))
        )

    def _totals(self, short: Layer, long: Layer, advance: Callable[[int], Any]) -> Iterator[int]:
        """u G v, for each plane of G."""
        limbs, products = _limbs(long[1], self.width), []
        for block in self._blocks(short[0] + self.starts, long[0]):
            products.append([_product(plane(block).astype(np.float64), limbs) for _, plane in self.planes])
            advance(block.size)
        for rows in zip(*products, strict=True):
            digits = short[1] @ np.concatenate(rows).astype(np.int64).astype(object)
            yield sum(digit << (8 * self.width * place) for place, digit in enumerate(digits))

    def _blocks(self, rows: Array, columns: Array) -> Iterator[Array]:
        """G, a few rows at a time."""
        step = _BLOCK // columns.shape[1] + 1
        for start in range(0, rows.shape[1], step):
            some = rows[:, start : start + step, None]
            yield self.function.values.run(lambda i, some=some: some[i] + columns[i])  # type: ignore[misc]
