"""Values that depend on a comparison. They stand in for `Piecewise`, `Max` and `Min` inside nouns.

SymPy folds a `Piecewise` outwards through any noun, which would free a bound variable, and it takes
half a second to build a `Max` of 32 expressions.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from sympy import And, Basic, Eq, Expr, Max, Min, Piecewise, S, Tuple, log
from sympy.core.relational import Relational

from exactlearn.decide import sign
from exactlearn.decide.cases import Fork, Kink, as_cases, extreme_kink
from exactlearn.errors import InvalidModel

from . import upward
from .node import Scalar
from .printing import Pen

_MOST_TIDIED = 24  # rows of a Piecewise


def first_least(scores: Sequence[Expr]) -> int | None:
    """The position of the earliest least score, if all are constants that can be compared."""
    if not all(score.is_number for score in scores):
        return None
    best = 0
    for position, score in enumerate(scores):
        order = 0 if score == scores[best] else sign(score - scores[best])
        if order is None:
            return None
        if order < 0:
            best = position
    return best


class Indicator(Scalar):
    """1 where the event holds, else 0. As a factor, its 0 outweighs an undefined or infinite value."""

    is_real = True
    is_guard = True

    def __new__(cls, event: Any) -> Expr:
        return cls.assemble(upward.reading().read_event(event))

    @classmethod
    def assemble(cls, *args: Basic) -> Expr:
        (event,) = args
        return S.One if event is S.true else S.Zero if event is S.false else cls.make(event)

    def _eval_power(self, exponent: Expr) -> Expr | None:
        return self if exponent.is_positive else None

    def _eval_rewrite_as_Piecewise(self, event: Basic, **hints: Any) -> Expr:
        return Piecewise((1, event), (0, True))

    def notation(self, pen: Pen) -> str:
        return pen.applied("1", pen(self.args[0]))


class StandIn(Scalar):
    """A function that answers show in SymPy's own terms."""

    def public(self) -> Expr:
        raise NotImplementedError


class Branching(StandIn):
    """One of several options. The last arg holds the options; the others say which one it is."""

    @property
    def options(self) -> Tuple:
        return self.args[-1]

    def with_options(self, options: Iterable[Basic]) -> Basic:
        return self.assemble(*self.args[:-1], Tuple(*options))

    def events(self) -> Sequence[Basic]:
        """An event for each option: the first that holds decides."""
        raise NotImplementedError

    def public(self) -> Expr:
        # SymPy's tidying compares every condition with each earlier one.
        rows = list(zip(self.options, self.events(), strict=True))
        return Piecewise(*rows, evaluate=len(rows) <= _MOST_TIDIED)

    def notation(self, pen: Pen) -> str:
        rows = (
            (pen(option), pen.words("otherwise") if event is S.true else pen.words("if ") + pen(event))
            for option, event in zip(self.options, self.events(), strict=True)
        )
        return pen.cases(rows, len(self.options))


class Cases(Branching):
    """`Piecewise`, with args (events, options). It is undefined where no event holds."""

    def __new__(cls, pairs: Iterable[tuple[Basic, Basic]]) -> Basic:
        options, events = zip(*pairs, strict=True)
        return cls.assemble(Tuple(*events), Tuple(*options))

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        events, options = [], []
        for event, option in zip(*args, strict=True):
            if event is not S.false:
                events.append(event)
                options.append(option)
            if event is S.true:
                break
        if not events:
            return S.NaN
        return options[0] if events[0] is S.true else cls.make(Tuple(*events), Tuple(*options))

    def events(self) -> Sequence[Basic]:
        return self.args[0].args


class Select(Branching):
    """The option under the key that an index gives, with args (index, keys, options)."""

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        index, keys, options = args
        if index in keys.args:
            return options[keys.args.index(index)]
        if index.is_number and all(key.is_number and sign(key - index) for key in keys):
            raise InvalidModel(cls.stray(index, keys))
        return cls.make(*args)

    @staticmethod
    def stray(index: Basic, keys: Tuple) -> str:
        return (
            f"the selector can take the value {index}, which is not among the dictionary's keys "
            f"{', '.join(map(str, keys))}: add that entry or change the selector"
        )

    def events(self) -> Sequence[Basic]:
        return [Eq(self.args[0], key, evaluate=False) for key in self.args[1]]


class Choice(Branching):
    """The option whose score is least, with args (scores, options). Ties go to the earliest."""

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        scores, options = args
        best = 0 if len(scores) == 1 else first_least(scores.args)
        return cls.make(*args) if best is None else options[best]

    def events(self) -> Sequence[Basic]:
        scores = self.args[0].args
        beats_later = (
            And(*(Relational(score, later, "<=") for later in scores[position + 1 :]))
            for position, score in enumerate(scores)
        )
        return list(beats_later)

    def notation(self, pen: Pen) -> str:
        rows = (
            (pen(option), pen.words("if ") + pen(score) + pen.words(" is the first least"))
            for score, option in zip(*self.args, strict=True)
        )
        return pen.cases(rows, len(self.options))


class Minimum(StandIn):
    """`Min`, built without comparing symbolic arguments."""

    direction = 1
    operator = "min"

    def __new__(cls, *args: Expr) -> Expr:
        return cls.assemble(*args)

    @classmethod
    def assemble(cls, *args: Basic) -> Expr:
        flat = (part for arg in args for part in (arg.args if type(arg) is cls else [arg]))
        # SymPy misjudges a Min that still holds oo, so the value that cannot win is dropped.
        loser = cls.direction * S.Infinity
        kept = [arg for arg in dict.fromkeys(flat) if arg is not loser] or [loser]
        if S.NaN in kept or S.ComplexInfinity in kept:
            return S.NaN
        if -loser in kept:
            return -loser
        constants = [arg for arg in kept if arg.is_number]
        best = first_least([cls.direction * arg for arg in constants]) if len(constants) > 1 else None
        if best is not None:
            kept = [constants[best], *(arg for arg in kept if not arg.is_number)]
        return kept[0] if len(kept) == 1 else cls.make(*kept)

    def public(self) -> Expr:
        return (Min if self.direction > 0 else Max)(*self.args, evaluate=False)

    def notation(self, pen: Pen) -> str:
        return pen.either(self.operator, "\\" + self.operator) + pen.round(pen.list(self.args))


class Maximum(Minimum):
    """`Max`, built without comparing symbolic arguments."""

    direction = -1
    operator = "max"


class Surprisal(StandIn):
    """-log of a probability: infinite at 0, and undefined outside [0, 1]."""

    precedence = 40  # that of a sum, because it prints with a minus sign

    def __new__(cls, probability: Expr) -> Expr:
        return cls.assemble(probability)

    @classmethod
    def assemble(cls, *args: Basic) -> Expr:
        (probability,) = args
        if not probability.is_number:
            return cls.make(probability)
        if probability == 0:
            return S.Infinity
        return -log(probability) if sign(probability) == 1 and sign(1 - probability) in (0, 1) else S.NaN

    def public(self) -> Expr:
        return -log(self.args[0])

    def notation(self, pen: Pen) -> str:
        return pen(self.public())


@as_cases.register
def _(part: Indicator) -> Fork:
    return Fork(part.args[0], S.One, S.Zero)


@as_cases.register
def _(part: Cases) -> Fork:
    events, options = part.args
    return Fork(events[0], options[0], Cases.assemble(events.args[1:], options.args[1:]))


@as_cases.register
def _(part: Branching) -> Kink:
    return Kink.respelt(part, Cases(zip(part.options, part.events(), strict=True)))


@as_cases.register
def _(part: Minimum) -> Kink:
    return extreme_kink(part, part.direction, *(part.assemble(arg, *part.args[2:]) for arg in part.args[:2]))


def public_form(value: Basic, kinds: Any = StandIn) -> Basic:
    """The value with SymPy's `Piecewise`, `Max`, `Min` and `log` in place of stand-ins of these kinds."""
    if not value.args:
        return value
    args = tuple(public_form(arg, kinds) for arg in value.args)
    if isinstance(value, kinds):
        return value.make(*args).public()
    return value if all(new is old for new, old in zip(args, value.args, strict=True)) else value.func(*args)
