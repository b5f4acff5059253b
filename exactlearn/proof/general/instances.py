"""Refutes a claim about every law by trying small laws, sizes and functions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product

from sympy import And, Basic, Eq, FiniteSet, Lambda, Rational, S, Symbol, sqrt
from sympy.core.function import AppliedUndef

from exactlearn import decide
from exactlearn.engine import derive
from exactlearn.errors import ExactLearnError
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Indicator, Maximum, Minimum, public_form
from exactlearn.model.context import Context
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.laws.finite import Finite
from exactlearn.model.queries import Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Substitution, sources, substitute
from exactlearn.model.unknown_functions import ArbitraryClass, Member, MemberValue, OfFunction, Supremum
from exactlearn.model.variables import Seal
from exactlearn.model.working import Aside, Working

from ..verdict import Verdict, deduction, refuted

Choices = Mapping[Basic, Basic]

_x = Symbol("x", real=True)
_HALF = Rational(1, 2)
# Each is Borel and lies between -1 and 1, so it meets whatever can be assumed of an unknown function.
_FUNCTIONS = (
    Lambda(_x, Indicator(_x > 0)),
    Lambda(_x, Maximum(S.NegativeOne, Minimum(S.One, _x))),
    Lambda(_x, Indicator(_x <= 0)),
    Lambda(_x, S.Zero),
)
# Laws with mean 0 and variance 1.
_SHAPES = (
    {-1: _HALF, 1: _HALF},
    {-_HALF: Rational(4, 5), 2: Rational(1, 5)},
    {-2: Rational(1, 5), _HALF: Rational(4, 5)},
    {-2: Rational(1, 8), 0: Rational(3, 4), 2: Rational(1, 8)},
    {Rational(-1, 10): Rational(100, 101), 10: Rational(1, 101)},
    {-10: Rational(1, 101), Rational(1, 10): Rational(100, 101)},
)


class _Instance(Substitution):
    """Puts the chosen numbers, laws, functions and classes in place."""

    def __init__(self, choices: Choices) -> None:
        super().__init__(
            {key: value for key, value in choices.items() if isinstance(key, (Symbol, Arbitrary))}
        )
        self.choices = choices

    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, OfFunction):
            return S.true
        if isinstance(expr, AppliedUndef):
            return substitute(self.choices[expr.func].expr, {_x: self(expr.args[0])})
        if isinstance(expr, MemberValue):
            return substitute(self.choices[expr.args[0]].expr, {_x: self(expr.args[1])})
        if isinstance(expr, Supremum):
            member = Member.make(expr.functions)
            members = self.choices[expr.functions]
            return Maximum(*(_Instance({**self.choices, member: f})(expr.args[0]) for f in members))
        return super()._compound(expr)


def fits(law: Basic, arbitrary: Arbitrary) -> bool:
    if not isinstance(law, Finite) or law.free_symbols or arbitrary.free_symbols or law.dimension > 1:
        return False
    mean = law.moment(1)
    found = (mean, law.moment(2) - mean**2, *(law.moment(3 + i) for i in range(len(arbitrary.args[2]))))
    wanted = (arbitrary.mean, arbitrary.variance, *arbitrary.args[2])
    equations = (Eq(one, other) for one, other in zip(found, wanted, strict=True) if other is not None)
    return decide.truth(And(*equations, *map(arbitrary.interval.as_relational, law.values))) is True


def _is_allowed(key: Basic, value: Basic, numbers: Choices) -> bool:
    if isinstance(key, Arbitrary):
        return fits(value, substitute(key, numbers))
    if isinstance(key, ArbitraryClass):
        return len(value) > 0 and all(f in _members(key, numbers) for f in value)
    if isinstance(key, Symbol):
        return value.is_number and all(getattr(value, f"is_{k}") == v for k, v in key.assumptions0.items())
    return value in _FUNCTIONS


def _members(functions: ArbitraryClass, numbers: Choices) -> list[Lambda]:
    bound = S.One if functions.bound is None else substitute(functions.bound, numbers)
    return [Lambda(_x, bound * f.expr) for f in _FUNCTIONS] if bound.is_nonnegative else []


@dataclass(frozen=True)
class Instance(Rule):
    """A claim about all laws and functions fails if it fails for some that it allows. This is trusted."""

    reason = "it fails for this choice"

    choices: tuple[tuple[Basic, Basic], ...]

    def working(self, step: Step) -> Working:
        shown = ((k(_x), v.expr) if isinstance(v, Lambda) else (k, v) for k, v in self.choices)
        return Working(before=tuple(Aside("take", key, value) for key, value in shown))

    def check(self, step: Step, context: Context) -> bool:
        choices = dict(self.choices)
        numbers = {key: value for key, value in self.choices if isinstance(key, Symbol)}
        if step.right is not S.false or not all(_is_allowed(k, v, numbers) for k, v in self.choices):
            return False
        if any(key not in choices for key in open_parts(step.left, context)):
            return False
        wanted = _Instance(choices)(And(*context.conditions, *context.facts))
        outcomes = {premise.query: premise.value for premise in step.premises}
        return _is_true(wanted, outcomes) and _is_true(_failing(step.left, choices), outcomes)


def _is_true(claim: Basic, outcomes: Choices) -> bool:
    value = outcomes.get(claim, claim)
    return not value.free_symbols and decide.truth(public_form(value)) is True


def _failing(claim: Basic, choices: Choices) -> Basic:
    """That the instance is false; for one about random variables, that it can be."""
    instance = _Instance(choices)(claim)
    return Probability(instance) < 1 if sources(instance) else ~instance


def open_parts(claim: Basic, context: Context) -> list[Basic]:
    """The symbols, laws, functions and classes that an instance must choose."""
    seen = dict.fromkeys([claim, *context.conditions, *context.facts])
    pending = list(seen)
    for expr in pending:
        for part in (expr.law,) if isinstance(expr, Seal) else expr.args:
            if part not in seen:
                seen[part] = None
                pending.append(part)
    symbols = set().union(*(part.free_symbols for part in (claim, *context.conditions, *context.facts)))
    return [
        *sorted((symbol for symbol in symbols if isinstance(symbol, Symbol)), key=str),
        *(part for part in pending if isinstance(part, (Arbitrary, ArbitraryClass))),
        *dict.fromkeys(part.func for part in pending if isinstance(part, AppliedUndef)),
    ]


def _points(symbols: list[Basic], sizes: list[Basic], context: Context) -> Iterator[Choices]:
    """Values for the symbols that meet the conditions, simplest first."""
    others = [symbol for symbol in symbols if symbol not in sizes]
    values = (1, 0, 2, _HALF, -1)
    pins = sorted(product(range(len(values)), repeat=min(len(others), 3)), key=sum)
    for pin, size in sorted(product(pins, (1, 2, 3) if sizes else (1,)), key=lambda p: sum(p[0]) + p[1]):
        conditions = [*context.conditions, *(Eq(symbol, size) for symbol in sizes)]
        wished = [Eq(symbol, values[place]) for symbol, place in zip(others, pin, strict=False)]
        if (point := decide.find_point([*conditions, *wished])) is not None:
            yield {symbol: point.get(symbol, S.One) for symbol in symbols}


def small_laws(arbitrary: Arbitrary) -> Iterator[Finite]:
    low, high = arbitrary.extent
    centre = (
        (low + high) / 2
        if (high - low).is_finite
        else low + 1
        if low.is_finite
        else Minimum(high - 1, S.Zero)
    )
    mean = centre if arbitrary.mean is None else arbitrary.mean
    room = Minimum(mean - low, high - mean, S.One)
    for shape in _SHAPES:
        widest = max(map(abs, shape))
        spreads = (room, room / widest, S.Zero) if arbitrary.variance is None else [sqrt(arbitrary.variance)]
        for spread in spreads:
            yield Finite([(mean + spread * z, mass) for z, mass in shape.items()])
    if (high - low).is_finite and high != low:
        yield Finite([(low, (high - mean) / (high - low)), (high, (mean - low) / (high - low))])


def _options(key: Basic, numbers: Choices) -> list[Basic]:
    if isinstance(key, Arbitrary):
        law = substitute(key, numbers)
        return [] if sources(law) else [f for f in dict.fromkeys(small_laws(law)) if fits(f, law)]
    if isinstance(key, ArbitraryClass):
        members = _members(key, numbers)
        return [FiniteSet(*members[:count]) for count in (1, 3)] if members else []
    return list(_FUNCTIONS)


def _trials(claim: Basic, context: Context) -> Iterator[Choices]:
    keys = open_parts(claim, context)
    symbols, others = (
        [k for k in keys if isinstance(k, Symbol)],
        [k for k in keys if not isinstance(k, Symbol)],
    )
    sizes = [s for s in symbols if any(sample.n.has(s) for sample in claim.atoms(Sample))]
    rounds = []
    for distance, numbers in enumerate(islice(_points(symbols, sizes, context), 12)):
        options = [list(enumerate(_options(key, numbers))) for key in others]
        for chosen in islice(product(*options), 1000):
            rank = distance + sum(place for place, _ in chosen)
            rounds.append((rank, numbers, dict(zip(others, (value for _, value in chosen), strict=True))))
    for _, numbers, picks in sorted(rounds, key=lambda trial: trial[0]):
        yield {**numbers, **picks}


def refute(claim: Basic, context: Context, trials: slice) -> Verdict | None:
    """Tries this stretch of the instances, which come simplest first."""
    for choices in islice(_trials(claim, context), trials.start, trials.stop):
        try:
            needed = _Instance(choices)(And(*context.conditions, *context.facts)), _failing(claim, choices)
            premises: list[Derivation] = list(map(derive, needed))
        except ExactLearnError:
            continue  # the claim is not defined for this choice, or cannot be worked out
        rule = Instance(tuple(choices.items()))
        derivation = deduction(claim, False, rule, (premise for premise in premises if premise.steps))
        if rule.check(derivation.steps[0], context):
            return refuted(derivation, choices)
    return None
