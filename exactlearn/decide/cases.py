"""How abs, sign, Heaviside, Max, Min and Piecewise are spelt as cases, and a comparison split into these.

A higher layer adds its own kinds of expression with `as_cases.register`.
"""

from collections.abc import Callable, Collection, Sequence
from functools import singledispatch
from typing import NamedTuple

from sympy import Abs, And, Basic, Expr, Heaviside, KroneckerDelta, Max, Min, Not, Piecewise, S, sign
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.numbers.polynomials import normal_form

from .bounds import Bounds
from .domains import needed_parts
from .logic import COMPARISONS, INFINITIES, reduced
from .unknowns import is_transparent

_MOST_CASES, _MOST_KINKS = 40, 1000

_Branch = tuple[Basic, tuple[Basic, ...]]  # a comparison without kinks, and where it stands for the whole


class Fork(NamedTuple):
    """A value where the test holds, and another elsewhere. Each need exist only where it is taken."""

    test: Basic
    then: Basic
    otherwise: Basic


class Kink(NamedTuple):
    """A part whose formula depends only on the sign of `switch`."""

    part: Basic
    switch: Expr
    below: Basic
    at: Basic
    above: Basic
    is_continuous: bool = False  # then all three agree where the switch is 0

    @classmethod
    def respelt(cls, part: Basic, formula: Basic) -> "Kink":
        """A part that is the same as another expression everywhere."""
        return cls(part, S.One, formula, formula, formula)

    def formula(self, side: int) -> Basic:
        return (self.below, self.at, self.above)[side + 1]

    def only_formula(self, signs: Collection[int]) -> Basic | None:
        """The formula that serves for all these signs of the switch, if one does."""
        formulas = {self.formula(side) for side in signs if side or not self.is_continuous} or {self.at}
        return formulas.pop() if len(formulas) == 1 else None

    def sides(self) -> tuple[str, Basic, Basic]:
        """A relation of the switch to 0, the formula where that holds, and the formula elsewhere."""
        if self.at == self.above:
            return ">=", self.above, self.below
        if self.at == self.below:
            return "<=", self.below, self.above
        step = Heaviside(self.switch, 1, evaluate=False)
        return ">", self.above, self.below + (self.at - self.below) * step


@singledispatch
def as_cases(part: Basic) -> Kink | Fork | None:
    """The outermost function as cases; None if it has only one."""
    return None


def kinked_types() -> tuple[type, ...]:
    """The kinds of expression that have cases. Comparisons are among them."""
    return tuple(kind for kind in as_cases.registry if kind is not object)


@as_cases.register
def _(part: Abs) -> Kink:
    (inner,) = part.args
    return Kink(part, inner, -inner, inner, inner, is_continuous=True)


@as_cases.register
def _(part: sign) -> Kink:
    return Kink(part, part.args[0], S.NegativeOne, S.Zero, S.One)


@as_cases.register
def _(part: Heaviside) -> Kink:
    return Kink(part, part.args[0], S.Zero, part.args[1], S.One)


@as_cases.register
def _(part: KroneckerDelta) -> Kink:
    return Kink(part, part.args[0] - part.args[1], S.Zero, S.One, S.Zero)


@as_cases.register(Max)
@as_cases.register(Min)
def _(part: Max | Min) -> Kink:
    kept = (part.func(arg, *part.args[2:], evaluate=False) if part.args[2:] else arg for arg in part.args[:2])
    return extreme_kink(part, 1 if isinstance(part, Min) else -1, *kept)


def extreme_kink(part: Basic, direction: int, with_first: Expr, with_second: Expr) -> Kink:
    """A least (direction 1) or greatest value, from which one of its first two arguments drops out."""
    switch = direction * (part.args[0] - part.args[1])
    return Kink(part, switch, with_first, with_first, with_second, is_continuous=True)


@as_cases.register
def _(part: Piecewise) -> Fork:
    (then, test), *later = part.args
    if later and later[0].cond is S.true:
        return Fork(test, then, later[0].expr)
    return Fork(test, then, Piecewise(*later, evaluate=False) if later else S.NaN)


@as_cases.register
def _(part: Relational) -> Kink:
    holds = COMPARISONS[part.rel_op]
    if not any(side in INFINITIES for side in part.args):
        return Kink(part, part.lhs - part.rhs, *(S.true if holds(s, 0) else S.false for s in (-1, 0, 1)))
    if any(side.has(*INFINITIES) and side not in INFINITIES for side in part.args):
        raise NoClosedForm(f"no rule tells where {part}")
    return Kink.respelt(part, S(holds(*(INFINITIES.get(side, 0) for side in part.args))))


def has_jumps(expr: Basic) -> bool:
    """Whether it has a kink at which it need not be continuous."""
    kinks = map(as_cases, (part for part in expr.atoms(*kinked_types()) if isinstance(part, Expr)))
    return not all(isinstance(kink, Kink) and kink.is_continuous for kink in kinks)


def fork(part: Basic) -> Fork:
    """An expression of one of the `kinked_types` as two cases. Either may hold a kink again."""
    found = as_cases(part)
    assert found is not None
    if isinstance(found, Fork):
        return found
    if found.switch is S.One:
        return fork(found.at)
    relation, then, otherwise = found.sides()
    return Fork(Relational(found.switch, 0, relation), then, otherwise)


def cases(relation: Basic, conditions: Sequence[Basic]) -> list[_Branch] | None:
    """Cases that cover every point at which the conditions hold and the relation is defined.

    None if there is no kink, or there are too many cases.
    """
    found: list[_Branch] = []
    pending: list[tuple[Basic, tuple[Basic, ...], Bounds]] = [(relation, (), Bounds(conditions, relation))]
    for _ in range(_MOST_KINKS):
        if not pending or len(found) + len(pending) > _MOST_CASES:
            break
        current, where, bounds = pending.pop()
        kinks = [part for part in needed_parts(current.args) if _is_kink(part)]
        if not kinks and current is relation:
            return None
        if not kinks:
            tidied = current.func(*map(normal_form, current.args), evaluate=False)
            found.append((tidied, _essential(where, conditions)))
            continue
        forks = {kink: _fork_within(kink, bounds) for kink in kinks}
        if plain := {kink: found.then for kink, found in forks.items() if found.test is S.true}:
            pending.append((_replaced(current, plain), where, bounds))
            continue
        test, then, otherwise = forks[kinks[0]]
        for condition, value in ((Not(test), otherwise), (test, then)):
            narrower = (*where, *And.make_args(condition))
            branch = _replaced(current, {kinks[0]: value})
            pending.append((branch, narrower, Bounds([*conditions, *narrower], relation)))
    return None if pending else found


def _is_kink(part: Basic) -> bool:
    return isinstance(part, Expr) and isinstance(part, kinked_types()) and is_transparent(part)


def _fork_within(part: Basic, bounds: Bounds) -> Fork:
    """A test that the bounds settle is given as true."""
    if isinstance(kink := as_cases(part), Kink):
        if (formula := kink.only_formula(bounds.signs(kink.switch))) is not None:
            return Fork(S.true, formula, S.NaN)
        relation, then, otherwise = ("<=", kink.below, kink.above) if kink.is_continuous else kink.sides()
        return Fork(written_claim(kink.switch, relation), then, otherwise)
    found = fork(part)
    held = bounds.decides(reduced(found.test))
    return found if held is None else Fork(S.true, found.then if held else found.otherwise, S.NaN)


def written_claim(expr: Expr, relation: str) -> Relational:
    """`expr relation 0` as people write it: a > -1 for 2*a + 2 > 0."""
    constant, rest = expr.as_coeff_Add()
    scale, rest = rest.as_content_primitive()
    if rest.could_extract_minus_sign():
        return Relational(constant / scale, -rest, relation, evaluate=False).reversed
    return Relational(rest, -constant / scale, relation, evaluate=False)


def _replaced(relation: Basic, values: dict[Basic, Basic]) -> Basic:
    try:
        return relation.func(*(side.xreplace(values) for side in relation.args), evaluate=False)
    except (TypeError, ValueError):  # SymPy's ways of refusing to compare what has no value
        raise Undefined(f"{relation} has no value in one of its cases") from None


def _essential(where: tuple[Basic, ...], conditions: Sequence[Basic]) -> tuple[Basic, ...]:
    """Leaving a condition out only widens a case."""
    return irredundant(
        where, lambda claim, others: Bounds([*conditions, *others], claim).decides(reduced(claim))
    )


def irredundant(
    claims: Sequence[Basic], is_idle: Callable[[Basic, list[Basic]], bool | None]
) -> tuple[Basic, ...]:
    """The claims, less each in turn that adds nothing to the others."""
    kept = list(dict.fromkeys(claims))
    for claim in list(kept):
        if is_idle(claim, others := [other for other in kept if other != claim]):
            kept = others
    return tuple(kept)
