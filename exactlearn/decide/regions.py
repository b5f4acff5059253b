"""The set of points that meet some conditions: a box from the linear ones, and simple points inside it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from flint import fmpq
from sympy import Add, And, Expr, Mul, S

from exactlearn.numbers.rationals import to_fmpq

from .evaluation import Point, as_expr, holds
from .logic import Formula, atoms, conjuncts, is_comparison
from .unknowns import facts, is_unknown, meets, sign_limits, unknowns

# (b, attained): at most b if attained, else less than b. Tighter bounds sort first.
Bound = tuple[fmpq, bool]
# The bound on side * unknown, for side 1 and -1. A missing entry means no bound.
Box = dict[tuple[Expr, int], Bound]

_SIDES = {">": (1,), ">=": (1,), "<": (-1,), "<=": (-1,), "==": (1, -1)}
_TRIALS = 14
_SIMPLEST_STEPS = 200
_INNER_SHARES = (fmpq(1, 3), fmpq(2, 3), fmpq(1, 10), fmpq(9, 10))
_STEPS = (fmpq(1), fmpq(2), fmpq(1, 2), fmpq(3), fmpq(10), fmpq(1, 10), fmpq(100))


@dataclass(frozen=True, slots=True)
class Inequality:
    """constant + sum(weight * unknown) > 0 if strict, else >= 0."""

    weights: dict[Expr, fmpq]
    constant: fmpq
    strict: bool

    def negated(self) -> "Inequality":
        return Inequality({u: -w for u, w in self.weights.items()}, -self.constant, not self.strict)

    def fails_throughout(self, box: Box) -> bool:
        top = self._supremum(box)
        return top is not None and (top[0] < 0 or (top[0] == 0 and (self.strict or not top[1])))

    def narrow(self, box: Box, unknown: Expr) -> None:
        """Tighten the bound on `unknown` by what this inequality and the others' bounds imply."""
        top = self._supremum(box, without=unknown)
        if top is not None:
            weight = self.weights[unknown]
            tighten(box, unknown, -1 if weight > 0 else 1, (top[0] / abs(weight), top[1] and not self.strict))

    def _supremum(self, box: Box, without: Expr | None = None) -> Bound | None:
        total, attained = self.constant, True
        for unknown, weight in self.weights.items():
            if unknown != without:
                bound = box.get((unknown, 1 if weight > 0 else -1))
                if bound is None:
                    return None
                total, attained = total + abs(weight) * bound[0], attained and bound[1]
        return total, attained


def tighten(box: Box, unknown: Expr, side: int, bound: Bound) -> None:
    box[unknown, side] = min(bound, box.get((unknown, side), bound))


def round_inwards(box: Box, integers: Iterable[Expr]) -> None:
    for key in ((unknown, side) for unknown in integers for side in (1, -1)):
        if key in box:
            value, attained = box[key]
            box[key] = (fmpq(value.floor() if attained else value.ceil() - 1), True)


def inequalities(formula: Formula) -> list[Inequality] | None:
    """The linear inequalities that together say what `formula` says; None if there are none such."""
    if isinstance(formula, tuple) or not is_comparison(formula) or formula.rel_op not in _SIDES:
        return None
    terms: dict[Expr | None, fmpq] = {}
    if not (_collect(formula.lhs, fmpq(1), terms) and _collect(formula.rhs, fmpq(-1), terms)):
        return None
    constant, strict = terms.pop(None, fmpq(0)), formula.rel_op in ("<", ">")
    return [
        Inequality({u: side * w for u, w in terms.items() if w}, side * constant, strict)
        for side in _SIDES[formula.rel_op]
    ]


def _collect(expr: Expr, weight: fmpq, terms: dict[Expr | None, fmpq]) -> bool:
    """Add weight * expr to `terms`, where None is the key of the constant. False if it is not linear."""
    if expr.is_Rational:
        terms[None] = terms.get(None, 0) + weight * to_fmpq(expr)
    elif type(expr) is Add:
        return all(_collect(arg, weight, terms) for arg in expr.args)
    elif type(expr) is Mul and len(expr.args) == 2 and expr.args[0].is_Rational:
        return _collect(expr.args[1], weight * to_fmpq(expr.args[0]), terms)
    elif is_unknown(expr):
        terms[expr] = terms.get(expr, 0) + weight
    else:
        return False
    return True


class Region:
    """The points that meet `conditions`, in their unknowns and those of `others`."""

    def __init__(self, conditions: Iterable[Formula], others: Iterable[Expr] = ()) -> None:
        self.conditions = conjuncts((And, *conditions))
        self.formula: Formula = (And, *self.conditions)
        self.facts = {unknown: facts(unknown) for unknown in unknowns([*atoms(self.formula), *others])}
        self._integers = [unknown for unknown, declared in self.facts.items() if declared.get("integer")]
        self._mentions: dict[Expr, list[Inequality]] = {unknown: [] for unknown in self.facts}
        self._entangled: set[Expr] = set()
        self.box: Box = {}
        for unknown, declared in self.facts.items():
            for side, strict in sign_limits(declared):
                tighten(self.box, unknown, -side, (fmpq(0), not strict))
        for condition in self.conditions:
            self._take_in(condition)
        for _ in range(2):  # a second pass carries the later unknowns' bounds back to the earlier ones
            for unknown in self.facts:
                self._narrow(self.box, unknown)
        self._tried: list[Point | None] = []
        self._random = Random(0)

    def is_box_in(self, chosen: Iterable[Expr]) -> bool:
        """Whether the conditions do no more than bound each of these unknowns."""
        return self._entangled.isdisjoint(chosen)

    def end(self, unknown: Expr, side: int) -> Expr:
        """The box's upper end for side 1 and its lower end for side -1, perhaps infinite."""
        bound = self.box.get((unknown, side))
        return side * (as_expr(bound[0]) if bound else S.Infinity)

    def contains(self, point: Point) -> bool:
        """Whether the point is shown, by substitution, to lie in the region."""
        if not all(meets(as_expr(point[u]), declared) for u, declared in self.facts.items() if declared):
            return False
        return holds(self.formula, point) is True

    def points(self) -> Iterator[Point]:
        """A few points of the region, simplest first. There may be none though the region has some."""
        for trial in range(_TRIALS if self.facts else 1):
            if trial == len(self._tried):
                guess = self._guess(trial)
                self._tried.append(guess if guess not in self._tried and self.contains(guess) else None)
            if (point := self._tried[trial]) is not None:
                yield point

    def _take_in(self, condition: Formula) -> None:
        linear = inequalities(condition)
        if linear is None or len(linear[0].weights) > 1:
            self._entangled.update(unknowns(atoms(condition)))
        for inequality in linear or ():
            for unknown in inequality.weights:
                self._mentions[unknown].append(inequality)

    def _narrow(self, box: Box, unknown: Expr) -> None:
        for inequality in self._mentions[unknown]:
            inequality.narrow(box, unknown)
        if unknown in self._integers:
            round_inwards(box, [unknown])

    def _guess(self, trial: int) -> Point:
        """Values one by one, each within the bounds that the earlier ones leave."""
        box, point = dict(self.box), {}
        for unknown in self.facts:
            self._narrow(box, unknown)
            options = _options(
                box.get((unknown, -1)), box.get((unknown, 1)), unknown in self._integers, trial
            )
            value = options[trial % len(options)] if trial < 3 else self._random.choice(options)
            point[unknown], box[unknown, 1], box[unknown, -1] = value, (value, True), (-value, True)
        return point


def _options(below: Bound | None, above: Bound | None, integer: bool, trial: int) -> list[fmpq]:
    """Values to try between two bounds: the simplest, the ends, and a spread."""
    low, high = -below[0] if below else None, above[0] if above else None
    ends: list[fmpq] = [side * bound[0] for side, bound in ((-1, below), (1, above)) if bound and bound[1]]
    if low is not None and high is not None:
        if low >= high:
            return [low]
        spread = [simplest_between(low, high)]
        spread += [low + share * (high - low) for share in _INNER_SHARES if trial]
    elif low is not None:
        spread = [low.floor() + step for step in _STEPS]
    elif high is not None:
        spread = [high.ceil() - step for step in _STEPS]
    else:
        spread = [fmpq(1), fmpq(0), *(-step for step in _STEPS), *_STEPS[1:]]
    if integer:
        return [fmpq(value.floor()) for value in (*ends, *spread)]
    return [spread[0], *ends, *spread[1:]]


def simplest_between(low: fmpq, high: fmpq, steps: int = _SIMPLEST_STEPS) -> fmpq:
    """The fraction of least denominator strictly between two others, by continued fractions."""
    if low < 0 < high:
        return fmpq(0)
    if high <= 0:
        return -simplest_between(-high, -low, steps)
    whole = low.floor()
    if whole + 1 < high:
        return fmpq(whole + 1)
    if low == whole:
        return whole + fmpq(1, (1 / (high - whole)).floor() + 1)
    if not steps:
        return (low + high) / 2
    return whole + 1 / simplest_between(1 / (high - whole), 1 / (low - whole), steps - 1)
