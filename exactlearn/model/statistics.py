"""Functions of a sample's draws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from sympy import Add, Basic, Expr, Mul, S, Tuple
from sympy.core.symbol import Str
from sympy.printing.precedence import PRECEDENCE

from exactlearn.errors import InvalidModel, NoClosedForm

from .branching import Cases, Choice, Indicator, Maximum, Minimum
from .named import Defined
from .node import Scalar
from .printing import Pen
from .scope import Scoped, substitute

if TYPE_CHECKING:
    from .samples import Sample

_INDICES = "ijklmn"


def draw_name(name: str, sample: Sample, subscript: str) -> str:
    """X_1, X_1' or X_train1: the name of a variable in one draw."""
    return (
        f"{name}{sample.primes}_{sample.name + ',' if sample.name else ''}{subscript}" if subscript else name
    )


def _write_draw(pen: Pen, name: str, sample: Sample, index: str) -> str:
    if not pen.is_latex:
        return draw_name(name, sample, index)
    stem = pen.name(name)
    stem = f"{{{stem}}}" if "_" in stem or "'" in stem else stem
    label = pen.name(sample.name) + "," if sample.name else ""
    written = f"{stem}{sample.primes}_{{{label}{index}}}"
    return f"{{{written}}}" if sample.primes else written


def _check_position(position: Expr, sample: Sample, what: str) -> None:
    if position.is_integer is False or position.is_positive is False or (position - sample.n).is_positive:
        raise InvalidModel(f"{what} are counted from 1 to {sample.n}, so there is no number {position}")


class Slot(Scoped, Scalar):
    """A variable of the current draw inside a statistic, with args (scope, name)."""

    is_symbol = True
    is_real = True

    @property
    def name(self) -> str:
        return self.args[1].name

    @property
    def free_symbols(self) -> set[Basic]:
        return {self}

    def notation(self, pen: Pen) -> str:
        if self.scope not in pen.draws:
            return pen.name(self.name)
        return _write_draw(pen, self.name, *pen.draws[self.scope])


class OfSample(Scalar):
    """A random number that a sample determines."""

    _diff_wrt = True

    @property
    def sample(self) -> Sample:
        raise NotImplementedError

    @property
    def free_symbols(self) -> set[Basic]:
        # It counts itself, or SymPy would take it for a constant.
        return {self}.union(*(arg.free_symbols for arg in self.args))


class Draw(OfSample):
    """One variable of one draw, with args (sample, position, name)."""

    is_real = True

    def _eval_derivative(self, symbol: Basic) -> Expr:
        return S.One if symbol == self else S.Zero

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        _check_position(args[1], args[0], "the draws of this sample")
        return cls.make(*args)

    @property
    def sample(self) -> Sample:
        return self.args[0]

    @property
    def position(self) -> Expr:
        return self.args[1]

    @property
    def name(self) -> str:
        return self.args[2].name

    def notation(self, pen: Pen) -> str:
        return _write_draw(pen, self.name, self.sample, pen(self.position))


class Statistic(Scoped, OfSample):
    """A function of an expression's values at all the draws, with args (scope, sample, body, ...)."""

    precedence = PRECEDENCE["Add"]
    operator: ClassVar[tuple[str, str]]
    operation: ClassVar[type[Expr]]  # that joins the values, unless `combine` is overridden

    @property
    def sample(self) -> Sample:
        return self.args[1]

    @property
    def bodies(self) -> tuple[Expr, ...]:
        return self.args[2:3]

    @property
    def slots(self) -> dict[str, Slot]:
        return {v.name: Slot.make(self.args[0], Str(v.name)) for v in self.sample.templates}

    def binds(self, leaf: Basic) -> bool:
        return isinstance(leaf, Slot) and leaf.scope == self.scope

    def at(self, draw: Mapping[str, Basic]) -> Tuple:
        """The bodies at one draw, given as values by variable name."""
        return substitute(Tuple(*self.bodies), {slot: draw[name] for name, slot in self.slots.items()})

    def combine(self, rows: Sequence[Tuple]) -> Expr:
        """The definition: the statistic, from the bodies at each draw in turn."""
        return self.operation(*(row[0] for row in rows))

    @property
    def free_symbols(self) -> set[Basic]:
        inner = (symbol for symbol in super().free_symbols if not self.binds(symbol))
        # A statistic inside that mentions the current draw is no symbol from outside.
        return {s for s in inner if s is self or not any(map(self.binds, s.free_symbols))}

    def _eval_derivative(self, symbol: Basic) -> Expr | None:
        """The drawn values are held fixed while a parameter moves, as in a likelihood."""
        if symbol == self:
            return S.One
        if not symbol.is_Symbol or symbol in self.sample.n.free_symbols:
            return super()._eval_derivative(symbol)
        slopes = [body.diff(symbol) for body in self.bodies]
        if all(slope == 0 for slope in slopes):
            return S.Zero
        if isinstance(self, Total):
            return self.func(*self.args[:2], *slopes)
        if symbol in self.sample.free_symbols:
            raise NoClosedForm(f"{symbol} moves both the law and {self}: give the two uses different symbols")
        return None

    @property
    def free_slots(self) -> set[Basic]:
        """The draws of outer statistics that it mentions."""
        return {symbol for symbol in self.free_symbols if isinstance(symbol, Slot)}

    def written(self, pen: Pen) -> tuple[str, list[str]]:
        """The index of the current draw, and the bodies written with it."""
        single = self.sample.n == 1
        index = "1" if single else _INDICES[len(pen.draws) % len(_INDICES)]
        with pen.drawing(self.scope, (self.sample, index)):
            return index, [pen.factor(body) if single or pen.is_latex else pen(body) for body in self.bodies]

    def notation(self, pen: Pen) -> str:
        index, (body,) = self.written(pen)
        if self.sample.n == 1:
            return body
        size = pen(self.sample.n)
        return pen.either(
            f"{self.operator[0]}({body}, {index}=1..{size})",
            rf"{self.operator[1]}_{{{index}=1}}^{{{size}}} {body}",
        )


class Total(Statistic):
    operator = ("sum", r"\sum")

    @property
    def weight(self) -> Expr:
        """The factor of each draw."""
        return S.One

    def combine(self, rows: Sequence[Tuple]) -> Expr:
        return self.weight * Add(*(row[0] for row in rows))


class Mean(Total):
    operator = ("mean", r"\sum")

    @property
    def precedence(self) -> int:
        return PRECEDENCE["Atom" if self.binds(self.bodies[0]) else "Add"]

    @property
    def weight(self) -> Expr:
        return 1 / self.sample.n

    def notation(self, pen: Pen) -> str:
        (body,), sample = self.bodies, self.sample
        if sample.n == 1:
            return super().notation(pen)
        if self.binds(body):
            label = f"_{{{pen.name(sample.name)}}}" if sample.name else ""
            return pen.either(
                f"mean({body.name}{sample.primes}{'_' + sample.name if sample.name else ''})",
                rf"{{\overline{{{pen.name(body.name)}}}{sample.primes}{label}}}",
            )
        return pen.either("", rf"\frac{{1}}{{{pen(sample.n)}}}") + super().notation(pen)


class SampleProduct(Statistic):
    operator = ("product", r"\prod")
    operation = Mul


class Extreme(Statistic):
    def notation(self, pen: Pen) -> str:
        if not pen.is_latex or self.sample.n == 1:
            return Statistic.notation(self, pen)
        index, (body,) = self.written(pen)
        return rf"{self.operator[1]}_{{{index} \le {pen(self.sample.n)}}} {body}"


class Greatest(Extreme):
    operator = ("max", r"\max")
    operation = Maximum


class Smallest(Extreme):
    operator = ("min", r"\min")
    operation = Minimum


class Ranked(Statistic):
    """The k-th least value, with k as a last arg."""

    precedence = PRECEDENCE["Atom"]

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        _check_position(args[3], args[1], "the order statistics of this sample")
        return cls.make(*args)

    @property
    def rank(self) -> Expr:
        return self.args[3]

    def combine(self, rows: Sequence[Tuple]) -> Expr:
        values = [row[0] for row in rows]
        high_enough = (Add(*(Indicator(other <= value) for other in values)) >= self.rank for value in values)
        return Minimum(
            *(Cases([(v, event), (S.Infinity, S.true)]) for v, event in zip(values, high_enough, strict=True))
        )

    def notation(self, pen: Pen) -> str:
        if self.binds(self.bodies[0]):
            return _write_draw(pen, self.bodies[0].name, self.sample, f"({pen(self.rank)})")
        _, (body,) = self.written(pen)
        return pen.operator("order") + pen.round(f"{pen(self.rank)}, {body}")


class AtLeastScore(Statistic):
    """The second body at the earliest draw where the first is least."""

    precedence = PRECEDENCE["Atom"]

    @property
    def bodies(self) -> tuple[Expr, ...]:
        return self.args[2:4]

    def combine(self, rows: Sequence[Tuple]) -> Expr:
        return Choice.assemble(Tuple(*(row[0] for row in rows)), Tuple(*(row[1] for row in rows)))

    def notation(self, pen: Pen) -> str:
        _, (score, value) = self.written(pen)
        return pen.round(value + pen.words(" at the first least ") + score)


class SampleVariance(Defined, Scalar):
    """With args (definition, sample mean, divisor)."""

    meaning = "the sum of squares about the sample mean, expanded"

    def notation(self, pen: Pen) -> str:
        mean, divisor = self.parts
        index, (body,) = mean.written(pen)
        size, centre = pen(mean.sample.n), pen.factor(mean)
        return pen.either(
            f"(sum(({body} - {centre})^2, {index}=1..{size})/{pen.factor(divisor)})",
            pen.round(
                rf"\frac{{1}}{{{pen(divisor)}}}\sum_{{{index}=1}}^{{{size}}} ({body} - {centre})^{{2}}"
            ),
        )
