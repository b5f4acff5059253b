"""What holds of a random variable almost surely."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sympy import (
    Abs,
    And,
    Basic,
    Contains,
    Dummy,
    Eq,
    Expr,
    Ge,
    Heaviside,
    Le,
    Or,
    S,
    Tuple,
    ceiling,
    floor,
    sign,
)
from sympy.core.relational import Relational

from exactlearn.symbolic.ranges import LINE, Range, RangeFinder

from .branching import Branching, Cases, Indicator, Maximum, Minimum
from .context import Context
from .laws.arbitrary import Arbitrary
from .laws.finite import Finite
from .named import Defined
from .scope import sources, substitute
from .statistics import Draw, OfSample, SampleProduct, SampleVariance, Statistic, Total
from .unknown_functions import MemberValue
from .variables import RandomVariable

_LISTED_VALUES = 12
_MOST_BOUNDS = 6


def support_of(leaf: Basic, context: Context | None = None) -> Basic:
    """What surely holds of a variable, a draw, or a value of a class's member."""
    if isinstance(leaf, MemberValue) and leaf.functions.bound is not None:
        return (leaf <= leaf.functions.bound) & (leaf >= -leaf.functions.bound)
    if isinstance(leaf, Draw):
        drawn = at_test_point(leaf)
        held = support_of(drawn)
        alone = sources(substitute(held, {drawn: Dummy()})) <= leaf.sample.parents
        return substitute(held, {drawn: leaf}) if alone else S.true
    if isinstance(leaf, Statistic):
        context = context or Context()
        known = leaf.findings.setdefault("bounds", {})  # a proof asks often, and each answer takes the solver
        if context.conditions not in known:
            known.clear()
            known[context.conditions] = _bounds_of(leaf, context)
        return known[context.conditions]
    if not isinstance(leaf, RandomVariable):
        return S.true
    law = leaf.source.law
    if isinstance(law, Arbitrary):
        return law.interval.as_relational(leaf) if law.interval != S.Reals else S.true
    if law.size is not None and law.size <= _LISTED_VALUES:
        return Or(*(Eq(leaf, value, evaluate=False) for value in coordinate_values(leaf)))
    if law.dimension > 1:
        return law.support(leaf.source.variables)
    low, high = law.extent
    if law.is_continuous:
        return (S.true if low.is_infinite else leaf > low) & (S.true if high.is_infinite else leaf < high)
    return (S.true if low.is_infinite else leaf >= low) & (S.true if high.is_infinite else leaf <= high)


def _bounds_of(statistic: Statistic, context: Context) -> Basic:
    """A mean, or a value picked from among the draws, keeps any fixed bound that each draw meets."""
    if (
        isinstance(statistic, SampleProduct)
        or statistic.free_slots
        or statistic.sample in sources(*statistic.bodies)
    ):
        return S.true
    body = at_test_point(statistic)
    known = {(kind, end) for kind, end in zip((Ge, Le), Supports()(body), strict=True) if end.is_Rational}
    ends = [
        end for v in statistic.sample.variables if v.source.law.dimension == 1 for end in v.source.law.extent
    ]
    ends += [side for claim in body.atoms(Relational) for side in claim.args]
    fixed = [end for end in dict.fromkeys([S.Zero, *ends]) if not end.is_infinite and not sources(end)]
    # The solver uses the conditions, and sees more: that x - x**2 >= 0 on [0, 1], say.
    tried = ((kind, end) for end in fixed[:_MOST_BOUNDS] for kind in (Ge, Le) if (kind, end) not in known)
    bounds = [*known, *((kind, end) for kind, end in tried if surely(kind(body, end), context))]
    count = statistic.weight * statistic.sample.n if isinstance(statistic, Total) else S.One
    return And(*(kind(statistic, count * end) for kind, end in bounds))


def at_test_point(leaf: Statistic | Draw) -> Expr:
    """The value that it takes from each draw, in the sampled variables."""
    variables = {variable.name: variable for variable in leaf.sample.variables}
    return variables[leaf.name] if isinstance(leaf, Draw) else leaf.at(variables)[-1]


class Supports(RangeFinder):
    """An interval in which a random expression surely lies, from the extents of the laws."""

    least, greatest = Minimum, Maximum

    def varies(self, expr: Basic) -> bool:
        return bool(sources(expr))

    def branches(self, expr: Basic) -> Sequence[tuple[Expr, Basic]] | None:
        if isinstance(expr, Indicator):
            return [(S.One, expr.args[0]), (S.Zero, S.true)]
        if isinstance(expr, Cases):
            return list(zip(expr.options, expr.events(), strict=True))
        return (
            [(option, S.true) for option in expr.options]
            if isinstance(expr, Branching)
            else super().branches(expr)
        )

    def whole(self, expr: Expr) -> Range:
        """For an expression that is no part of the one that is being read."""
        return self(expr)

    def by_parts(self, expr: Basic) -> Range:
        if isinstance(expr, RandomVariable):
            return self._of_variable(expr)
        if isinstance(expr, (Draw, Statistic)):
            return type(self)()._of_draws(expr)  # what is stated of a variable says nothing of the draws
        if isinstance(expr, SampleVariance):
            return S.Zero, S.Infinity
        if isinstance(expr, Defined):
            return self.whole(expr.definition)
        if isinstance(expr, MemberValue) and expr.functions.bound is not None:
            return -expr.functions.bound, expr.functions.bound
        return super().by_parts(expr)

    def _of_variable(self, variable: RandomVariable) -> Range:
        if variable.source.law.dimension == 1:
            low, high = variable.source.law.extent
            return self(low)[0], self(high)[1]
        low = S.Zero if surely(variable >= 0, Context()) else S.NegativeInfinity
        return low, S.One if surely(variable <= 1, Context()) else S.Infinity

    def _of_draws(self, leaf: Draw | Statistic) -> Range:
        # Beside anything else that is random, a draw does not behave as the test point does.
        if isinstance(leaf, Draw) or sources(*leaf.bodies) <= leaf.sample.parents:
            low, high = self.whole(at_test_point(leaf))
        else:
            low, high = (S.Zero, S.Infinity) if leaf.bodies[-1].is_nonnegative else LINE
        if isinstance(leaf, Total):
            count = leaf.weight * leaf.sample.n
            return (low if low in LINE else count * low), (high if high in LINE else count * high)
        if isinstance(leaf, SampleProduct):
            return (S.Zero, S.Infinity) if low.is_nonnegative else LINE
        return low, high


def coordinate_values(variable: RandomVariable) -> list[Expr]:
    table = variable.source.law.table()
    return [value[variable.args[1]] if isinstance(value, Tuple) else value for value, _ in table]


def _spelt_out(claim: Contains) -> Basic:
    member, numbers = claim.args
    if numbers not in (S.Integers, S.Naturals0, S.Naturals) or not is_whole(member):
        return claim
    return S.true if numbers is S.Integers else member >= numbers.inf


def surely(event: Basic, context: Context) -> bool:
    """Whether the event follows from the conditions and the supports of the variables in it."""
    event = substitute(event, {claim: _spelt_out(claim) for claim in event.atoms(Contains)})
    return Context([*context.conditions, *supports_in([event], context).values()]).truth(event) is True


def supports_in(exprs: Iterable[Basic], context: Context) -> dict[Basic, Basic]:
    """The supports of the variables in the expressions, and of the variables in those."""
    supports: dict[Basic, Basic] = {}
    pending = list(exprs)
    while pending:
        for leaf in pending.pop().free_symbols:
            if isinstance(leaf, (RandomVariable, OfSample)) and leaf not in supports:
                supports[leaf] = support_of(leaf, context)
                pending.append(supports[leaf])
    return supports


def is_whole(expr: Basic) -> bool:
    """Whether the expression is plainly an integer at every outcome."""
    if isinstance(expr, RandomVariable):
        law = expr.source.law
        is_listed = law.size is not None and (law.size <= _LISTED_VALUES or isinstance(law, Finite))
        return law.is_whole or (is_listed and all(map(is_whole, coordinate_values(expr))))
    if isinstance(expr, (Draw, Statistic)):
        return is_whole(at_test_point(expr)) and getattr(expr, "weight", 1) == 1
    if isinstance(expr, Branching):
        return all(map(is_whole, expr.options))
    if (expr.is_Add or expr.is_Mul) and (step := next(iter(expr.atoms(Heaviside)), None)):
        return all(is_whole(substitute(expr, {step: value})) for value in (S.Zero, step.args[1], S.One))
    if (
        expr.is_Add
        or expr.is_Mul
        or isinstance(expr, (Abs, Minimum))
        or (expr.is_Pow and expr.exp.is_nonnegative)
    ):
        return all(map(is_whole, expr.args))
    return isinstance(expr, (Indicator, floor, ceiling, sign)) or bool(expr.is_integer)
