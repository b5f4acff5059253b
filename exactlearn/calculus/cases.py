"""Runs a calculation again under each answer to a question that it leaves open, and joins the results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from sympy import Add, And, Basic, Dummy, Eq, Expr, Or, S, Tuple, floor, log
from sympy.core.relational import Relational

from exactlearn.decide.cases import irredundant
from exactlearn.decide.unknowns import facts, meets
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.limits.clock import processor_time
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import is_zero
from exactlearn.symbolic.signs import OpenQuestion, SignOracle, is_infinite, solved

from .simplification import cancelled

# The table's own names for the bound variable, so that no condition on a parameter can be about it.
X = Dummy("x", real=True)
K = Dummy("k", integer=True)
MOST_CASES = 48
_FEW_POINTS = 6


@dataclass(frozen=True)
class Result:
    """A value, the forms that gave it, and an antiderivative if one serves the whole range."""

    value: Expr
    reasons: tuple[str, ...] = ()
    antiderivative: Expr | None = None

    @property
    def reason(self) -> str:
        return "; ".join(dict.fromkeys(self.reasons))

    def after(self, reason: str) -> Result:
        """The same value, reached by way of a step that leaves no single antiderivative."""
        return Result(self.value, (reason, *self.reasons))


def total(results: Iterable[Result]) -> Result:
    parts = list(results)
    infinite = {part.value for part in parts} & {S.Infinity, S.NegativeInfinity}
    if len(infinite) == 2:
        raise Undefined("its positive and negative parts are both infinite")
    primitives = [part.antiderivative for part in parts]
    return Result(
        infinite.pop() if infinite else Add(*(part.value for part in parts)),
        tuple(reason for part in parts for reason in part.reasons),
        None if any(primitive is None for primitive in primitives) else Add(*primitives),
    )


@dataclass(frozen=True)
class Case(SignOracle):
    """One case of a calculation: the conditions that hold in it, and how the work is to be done."""

    context: Context
    absolutely: bool = False
    changes: int = 0  # how many changes of variable led here

    def substitute(self, expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
        return substitute(expr, values)


@dataclass(frozen=True)
class _Leaf:
    outcome: Result | Undefined | NoClosedForm
    event: Basic = S.true  # picks this case once the earlier ones are ruled out
    path: tuple[Basic, ...] = ()  # describes it in full


def _joined(leaves: list[_Leaf]) -> Result | None:
    results = [leaf.outcome for leaf in leaves if isinstance(leaf.outcome, Result)]
    if len(results) < len(leaves):
        return None
    if len(results) == 1:
        return results[0]
    value = Cases((result.value, leaf.event) for result, leaf in zip(results, leaves, strict=True))
    return Result(value, tuple(reason for result in results for reason in result.reasons))


def serves(general: Tuple, point: dict[Basic, Basic], special: Tuple) -> bool:
    """Whether the general formulas give the special values at the point."""
    try:
        # Such a formula may have the right limit at the point, but SymPy finds no value there.
        if any(substitute(part.args[0], point) is S.Zero for part in general.atoms(log)):
            return False
        pairs = zip(*substitute(Tuple(general, special), point), strict=True)
        return all(a == b or (not is_undefined(a) and is_zero(a - b)) for a, b in pairs)
    except (Undefined, ZeroDivisionError):  # mpmath divides by zero at the poles of special functions
        return False


def _covers(general: list[_Leaf], special: list[_Leaf], values: dict[Basic, Basic]) -> bool:
    """Whether the answer for one case is also right in the other."""
    one, other = _joined(general), _joined(special)
    if one is None or other is None or not serves(Tuple(one.value), values, Tuple(other.value)):
        return False
    value, wanted = (substitute(result.value, values) for result in (one, other))
    return not value.has(S.NaN, S.ComplexInfinity) and (value == wanted or not value.has(Cases, S.Infinity))


def _few_points(claim: Relational, context: Context) -> list[dict[Basic, Basic]]:
    """Values that include all those of a whole unknown that meet a bound on it, if there are only a few."""
    unknown, bound = claim.args
    if not (unknown.is_Symbol and unknown.is_integer and bound.is_Rational) or claim.rel_op in ("==", "!="):
        return []
    side, edge = 1 if ">" in claim.rel_op else -1, floor(bound)
    if not context.truth(side * (unknown - edge) <= _FEW_POINTS):
        return []
    points = [{unknown: edge + side * step} for step in range(_FEW_POINTS + 1)]
    return [
        point
        for point in points
        if meets(point[unknown], facts(unknown))
        and all(substitute(condition, point) is not S.false for condition in (claim, *context.conditions))
    ]


def _fixed_floor(claim: Relational) -> dict[Basic, Basic]:
    """The value that an equation gives to a floor in it."""
    for part in claim.atoms(floor) if isinstance(claim, Eq) else ():
        rest, multiple = (claim.lhs - claim.rhs).as_independent(part, as_Add=True)
        if (slope := multiple / part).is_Rational and slope:
            return {part: -rest / slope}
    return {}


def _extends(held: list[_Leaf], claim: Relational, after: _Leaf, context: Context) -> bool:
    """Whether the next case only adds a few points to the claim's, and the claim's answer is right there."""
    if not isinstance(after.event, Relational) or after.event.lhs != claim.lhs:
        return False
    points = _few_points(after.event, Context([*context.conditions, claim.negated]))
    is_covered = bool(points) and all(_covers(held, [after], point) for point in points)
    return is_covered and bool(Context([*context.conditions, claim]).truth(after.event))


def _under(claim: Basic, leaves: list[_Leaf]) -> list[_Leaf]:
    return [replace(leaf, path=(claim, *leaf.path)) for leaf in leaves]


class _Splitter:
    def __init__(self, solve: Callable[..., Result]) -> None:
        self.solve = solve
        self.runs = 0

    def leaves(self, problem: Tuple, known: Case) -> list[_Leaf]:
        self.runs += 1
        if self.runs > 2 * MOST_CASES:
            raise NoClosedForm(f"it has over {MOST_CASES} cases: add assumptions on the parameters")
        try:
            if problem.has(S.ComplexInfinity) and not problem[0].has(Cases, Indicator):
                raise Undefined("it holds a division by zero")
            result = self.solve(*problem, known)
            if is_undefined(result.value):
                raise NoClosedForm("no rule gives its value")
            return [_Leaf(replace(result, value=cancelled(result.value)))]
        except (Undefined, NoClosedForm) as refusal:
            return [_Leaf(refusal)]
        except OpenQuestion as question:
            claim, is_certain = question.claim, question.is_certain
        values, conditions = solved(claim), known.context.conditions
        fixed = Context(substitute(condition, values) for condition in (*conditions, claim))
        held = self.leaves(substitute(problem, values), replace(known, context=fixed))
        if is_certain:
            return held
        failed = self.leaves(problem, replace(known, context=Context([*conditions, claim.negated])))
        if _covers(failed, held, values or _fixed_floor(claim)):
            return failed
        for general, special, rare in ((held, failed, claim.negated), (failed, held, claim)):
            points = _few_points(rare, known.context)
            if points and all(_covers(general, special, point) for point in points):
                return general
        if len(held) == 1 and _extends(held, claim, failed[0], known.context):
            return [replace(failed[0], outcome=held[0].outcome), *_under(claim.negated, failed[1:])]
        return [
            *(_Leaf(leaf.outcome, And(claim, leaf.event), (claim, *leaf.path)) for leaf in held),
            *_under(claim.negated, failed),
        ]


def _needed(path: tuple[Basic, ...], leaves: list[_Leaf], known: Case) -> tuple[Basic, ...]:
    """As few of the claims as still rule out every case without a value."""
    refused = Or(*(And(*leaf.path) for leaf in leaves if not isinstance(leaf.outcome, Result)))

    def is_idle(_: Basic, others: list[Basic]) -> bool:
        context = Context([*known.context.conditions, *others])
        return bool(others) and processor_time() < known.deadline and context.truth(refused) is False

    return irredundant(path, is_idle)


def by_cases(solve: Callable[..., Result], problem: Tuple, known: Case) -> Result:
    """`solve(*problem, known)` in every case. If some case has no value, the refusal names one that has."""
    leaves = _Splitter(solve).leaves(problem, known)
    if (result := _joined(leaves)) is not None:
        return result
    refusals = [leaf.outcome for leaf in leaves if not isinstance(leaf.outcome, Result)]
    answered = [(leaf.outcome.value, leaf.path) for leaf in leaves if isinstance(leaf.outcome, Result)]
    if not answered:
        raise min(refusals, key=lambda refusal: isinstance(refusal, Undefined))
    _, path = min(answered, key=lambda case: (is_infinite(case[0]), sum(isinstance(c, Eq) for c in case[1])))
    assumption = " and ".join(map(str, _needed(path, leaves, known)))
    raise NoClosedForm(f"for some parameters {refusals[0]}: add the assumption {assumption}")
