"""Where a function of one real action can be least: at a kink, an end, or a zero of its slope."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from sympy import (
    Abs,
    Add,
    Basic,
    Expr,
    FiniteSet,
    Interval,
    Mul,
    Ne,
    Poly,
    Pow,
    S,
    Set,
    Union,
    exp,
    expand_log,
    limit,
    log,
    powsimp,
    together,
)
from sympy.core.relational import Relational

from exactlearn import decide
from exactlearn.engine.agreement import tidy
from exactlearn.engine.calculus.kinks import inner_point
from exactlearn.engine.rules.roots import roots
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Cases, Minimum, Surprisal, public_form
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.finite import Finite
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import coefficients, normal_form

Candidate = tuple[Set, Expr]  # actions and their value; no actions where a value is only approached

_KINKS = (Abs, Minimum, Relational)
_MOST_PIECES = 400
_HIGHEST_DEGREE = 30


class Landscape:
    def __init__(self, action: Expr, function: Expr, context: Context) -> None:
        self.action, self.function, self.context = action, function, context

    def candidates(self, domain: Set) -> list[Candidate]:
        """Every least point is among these, and the infimum is the least of their values."""
        found: list[Candidate] = []
        for part in domain.args if isinstance(domain, Union) else [domain]:
            if isinstance(part, FiniteSet):
                found += [candidate for point in part for candidate in self._point(point)]
            elif isinstance(part, Interval) and part.start.is_number and part.end.is_number:
                ends = ((part.start, part.left_open), (part.end, part.right_open))
                found += [candidate for end, is_open in ends if not is_open for candidate in self._point(end)]
                found += self._between(self.function, part.start, part.end)
            else:
                raise NoClosedForm(f"cannot search {part}: give finite sets and intervals with numeric ends")
        if not found:
            raise Undefined("the loss exists at none of the allowed actions: allow others")
        reached = {S.Infinity, *(value for actions, value in found if actions is not S.EmptySet)}
        kept = [
            (actions, value) for actions, value in found if actions is not S.EmptySet or value not in reached
        ]
        return list(dict.fromkeys(kept))

    def vertex(self) -> Expr | None:
        """The lowest point, if the function is a parabola that opens upwards."""
        terms = coefficients(self.function, [self.action])
        if terms is None or max(terms, default=(0,)) != (2,) or not self.context.truth(terms[2,] > 0):
            return None
        return normal_form(-terms.get((1,), S.Zero) / (2 * terms[2,]))

    def _refusal(self, expr: Basic) -> NoClosedForm:
        return NoClosedForm(
            f"cannot find exactly where {self.function} is least, because of {expr}: give numbers for "
            "the parameters, or a finite set of actions as over="
        )

    def _at(self, expr: Basic, point: Expr) -> Basic:
        try:
            value = substitute(expr, {self.action: point})
        except Undefined:
            return S.NaN
        if isinstance(value, Expr) and value.free_symbols and value.has(S.Infinity, S.NegativeInfinity):
            value = tidy(value, self.context)
            if value.free_symbols:
                raise self._refusal(value)  # an infinite loss counts only where its mass is not 0
        return normal_form(value)

    def _point(self, point: Expr) -> list[Candidate]:
        value = self._at(self.function, point)
        return [] if is_undefined(value) else [(FiniteSet(point), value)]

    def _zeros(self, expr: Expr) -> list[Expr]:
        """The real zeros of a rational function's numerator; none if it is identically zero."""
        terms = coefficients(together(expr).as_numer_denom()[0], [self.action])
        if terms is None:
            raise self._refusal(expr)
        degree = max(terms, default=(0,))[0]
        if degree == 1 and self.context.truth(Relational(terms[1,], 0, "!=")):
            return [normal_form(-terms.get((0,), S.Zero) / terms[1,])]
        if degree > _HIGHEST_DEGREE or (degree and not all(term.is_Rational for term in terms.values())):
            raise self._refusal(expr)
        return Poly(terms, self.action).real_roots() if degree else []

    def _stationary(self, slope: Expr, low: Expr, high: Expr) -> list[Expr]:
        """The zeros of the slope, but perhaps for those at which it keeps its sign."""
        try:
            return self._zeros(slope)
        except NoClosedForm:
            top = together(slope).as_numer_denom()[0].expand()
        try:
            found = list(roots(_collected(top, self.action), S.Zero, self.action, (low, high)))
        except NoClosedForm:
            raise self._refusal(slope) from None
        verdicts = [{guard: self.context.truth(guard) for guard in guards} for _, guards in found]
        if any(held is None or (isinstance(g, Ne) and not held) for v in verdicts for g, held in v.items()):
            raise self._refusal(slope)
        return [
            normal_form(expand_log(root))
            for (root, _), v in zip(found, verdicts, strict=True)
            if all(v.values())
        ]

    def _is_convex(self, slope: Expr, low: Expr, high: Expr) -> bool:
        inside = Context([*self.context.conditions, _within(self.action, low, high)])
        return inside.truth(normal_form(slope.diff(self.action)) > 0) is True

    def _innermost_kinks(self, expr: Expr) -> list[Basic]:
        kinks = [kink for kink in expr.atoms(*_KINKS) if kink.has(self.action)]
        inner = (
            kink for kink in kinks if not any(k.has(self.action) for a in kink.args for k in a.atoms(*_KINKS))
        )
        return list(inner)

    def _switches(self, expr: Expr, kinks: list[Basic]) -> Iterator[Expr]:
        """Expressions at whose zeros the function may change its formula or cease to exist."""
        for kink in kinks:
            sides = (*kink.args, S.Zero) if isinstance(kink, Abs) else kink.args
            for place, side in enumerate(sides):
                yield from (side - other for other in sides[:place])
        for part in expr.atoms(Pow, log, Surprisal):
            smooth = part.is_Pow and (part.exp.is_Integer and part.exp > 0)
            if not smooth and part.args[0].has(self.action) and not self._innermost_kinks(part.args[0]):
                yield part.args[0]
                yield from [1 - part.args[0]] if isinstance(part, Surprisal) else []

    def _between(self, expr: Expr, low: Expr, high: Expr) -> Iterator[Candidate]:
        """The candidates strictly between two points."""
        kinks = self._innermost_kinks(expr)
        zeros = {zero for switch in self._switches(expr, kinks) for zero in self._zeros(switch)}
        if not all(zero.is_number for zero in zeros):
            raise self._refusal(next(zero for zero in zeros if not zero.is_number))
        inside = (zero for zero in zeros if decide.sign(zero - low) == decide.sign(high - zero) == 1)
        cuts = Finite.of((zero, S.One) for zero in inside).values
        if len(cuts) > (most := raised(_MOST_PIECES)):
            raise over_budget(
                f"the risk has {len(cuts)} kinks, and the limit is {most}: restrict the actions",
                len(cuts),
                most,
            )
        for cut in cuts:
            yield from self._point(cut)
        for start, end in pairwise([low, *cuts, high]):
            probe = inner_point(start, end)
            if kinks:
                yield from self._between(
                    substitute(expr, {k: self._branch(k, probe) for k in kinks}), start, end
                )
            elif not is_undefined(self._at(expr, probe)):
                yield from self._smooth(public_form(expr), start, end)

    def _branch(self, kink: Basic, probe: Expr) -> Basic:
        """The formula that a kink follows around the probe."""
        value = self._at(kink, probe)
        if isinstance(kink, Relational):
            if (held := self.context.truth(value)) is not None:
                return S.true if held else S.false
        else:
            for side in (kink.args[0], -kink.args[0]) if isinstance(kink, Abs) else kink.args:
                if self.context.truth(Relational(self._at(side, probe), value, "==")):
                    return side
        raise self._refusal(kink)

    def _smooth(self, expr: Expr, low: Expr, high: Expr) -> Iterator[Candidate]:
        if not expr.has(self.action):
            yield Interval.open(low, high), self._at(expr, S.Zero)
            return
        slope = normal_form(expr.diff(self.action))
        if (
            slope.free_symbols.isdisjoint([self.action])
            and self.context.truth(Relational(slope, 0, "!=")) is not True
        ):
            # A line is least inside only if it is level, and then it is least throughout.
            yield Interval.open(low, high), self._at(expr, inner_point(low, high))
        is_plain = coefficients(expr, [self.action]) is not None  # then its limits are quick to find
        for zero in self._stationary(slope, low, high):
            inside = _within(zero, low, high)
            if (held := self.context.truth(inside)) is not False:
                value = self._at(expr, zero)
                yield FiniteSet(zero), value if held else Cases([(value, inside), (S.Infinity, S.true)])
                if held and not is_plain and self._is_convex(slope, low, high):
                    return
        for end, side in ((low, "+"), (high, "-")):
            yield S.EmptySet, self._limit(expr, end, side)

    def _limit(self, expr: Expr, end: Expr, side: str) -> Expr:
        if end.is_finite and not is_undefined(value := self._at(expr, end)):
            return value
        if not end.is_finite and (terms := coefficients(expr, [self.action])) is not None:
            (degree,) = max(terms, default=(0,))
            lead = terms.get((degree,), S.Zero) * (1 if end > 0 else -1) ** degree
            rises = self.context.truth(lead > 0)
            if degree == 0 or rises or self.context.truth(lead < 0):
                return lead if degree == 0 else S.Infinity if rises else S.NegativeInfinity
        elif expr.free_symbols == {self.action}:
            value = limit(expr, self.action, end, side)
            if value.is_number and not is_undefined(value):
                return value
        raise self._refusal(expr)


def _within(point: Expr, low: Expr, high: Expr) -> Basic:
    return (point > low if low.is_finite else S.true) & (point < high if high.is_finite else S.true)


def _collected(expr: Expr, action: Expr) -> Expr:
    """A sum with its like terms in the action joined. One with no constant is divided by an exp."""
    weights: dict[Expr, Expr] = {}
    for term in Add.make_args(expr):
        weight, part = term.as_independent(action, as_Add=False)
        weights[part] = weights.get(part, S.Zero) + weight
    waves = (part for part in weights if all(isinstance(factor, exp) for factor in Mul.make_args(part)))
    unit = S.One if S.One in weights else next(waves, S.One)
    return Add(*(weight * powsimp(part / unit) for part, weight in weights.items()))
