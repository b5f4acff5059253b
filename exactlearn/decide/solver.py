"""Asking z3 for a point of a region, and checking what it offers.

The translation only ever widens: each real point gives a model, so "no model" is a proof. What z3 cannot
express becomes a fresh variable with true facts about it, so a model proves nothing until it is substituted.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any, Literal

import sympy
import z3
from flint import fmpq
from sympy import Add, And, Expr, Max, Min, Mul, Not, Piecewise, Pow, S, exp, log
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm
from exactlearn.limits.clock import alarm, processor_time
from exactlearn.numbers.balls import ball, precision
from exactlearn.numbers.functions import row_of
from exactlearn.numbers.rationals import from_fmpq, to_fmpq

from .domains import sufficient
from .evaluation import Point, Value, holds
from .logic import COMPARISONS, Formula, against_infinity, is_comparison, reduced
from .regions import Region, simplest_between
from .unknowns import facts, is_transparent, is_unknown, sign_limits, unknowns

_MAX_DEGREE = 256
_MAX_ROOT = 12
_MAX_COMPARED = 12
_BALL_BITS = 80
_MAX_BALL_EXPONENT = 10_000
_MAX_ROOT_DEGREE = 12
_ROUNDINGS = (fmpq(1, 2), fmpq(1, 20), fmpq(1, 1000), fmpq(1, 10**9))
_ROOT_DIGITS = 40
_NLSAT_OPTIONS = {"simple_check": True} if z3.get_version() >= (4, 14) else {}


@dataclass(frozen=True, slots=True)
class _Term:
    value: Any
    defined: Any


class _NotReal(Exception):
    """A term is not known to be a real number anywhere."""


class Translation:
    def __init__(self) -> None:
        self.context = z3.Context()
        self.facts: list[Any] = []
        self.integer_facts: list[Any] = []
        self._true = z3.BoolVal(True, self.context)
        self._terms: dict[Expr, _Term] = {}
        self._formulas: dict[Formula, tuple[Any, Any]] = {}
        self._applications: dict[type, list[tuple[Any, _Term]]] = {}
        self._powers: list[tuple[Any, Any, Any]] = []  # base, exponent, value

    def variable(self, unknown: Expr) -> Any:
        return self._term(unknown).value

    def sides(self, formula: Formula) -> tuple[Any, Any]:
        """Where the formula is true, and where it is false. Where it is undefined it is neither."""
        if formula not in self._formulas:
            self._formulas[formula] = self._sides(formula)
        return self._formulas[formula]

    def _sides(self, formula: Formula) -> tuple[Any, Any]:
        if isinstance(formula, tuple):
            parts = [self.sides(part) for part in formula[1:]]
            true, false = [part[0] for part in parts], [part[1] for part in parts]
            if formula[0] is Not:
                return false[0], true[0]
            if formula[0] is And:
                return z3.And(*true, self.context), z3.Or(*false, self.context)
            return z3.Or(*true, self.context), z3.And(*false, self.context)
        statement, defined = z3.FreshBool(ctx=self.context), self._true
        if formula is S.true or formula is S.false:
            statement = z3.BoolVal(bool(formula), self.context)
        elif is_comparison(formula):
            with suppress(_NotReal):
                statement, defined = self._comparison(formula)
        return z3.And(defined, statement), z3.And(defined, z3.Not(statement))

    def _comparison(self, relation: Relational) -> tuple[Any, Any]:
        if (infinite := against_infinity(relation)) is not None:
            return z3.BoolVal(infinite[1], self.context), self._term(infinite[0]).defined
        left, right = self._term(relation.lhs), self._term(relation.rhs)
        sides = relation.args
        if all(unknown.is_Symbol for unknown in unknowns(sides)) and all(side.is_integer for side in sides):
            gap = left.value - right.value  # z3 alone may never see that no integer lies between 0 and 1
            self.facts.append(z3.Or(gap <= -1, gap == 0, gap >= 1))
        return COMPARISONS[relation.rel_op](left.value, right.value), z3.And(left.defined, right.defined)

    def _term(self, expr: Expr) -> _Term:
        if expr not in self._terms:
            self._terms[expr] = self._translate(expr)
        return self._terms[expr]

    def _translate(self, expr: Expr) -> _Term:
        if expr.is_Rational:
            return _Term(self._number(to_fmpq(expr)), self._true)
        if is_unknown(expr):
            return _Term(self._unknown(expr), self._true)
        if type(expr) is Piecewise:
            return self._piecewise(expr)
        if not is_transparent(expr) or not all(isinstance(part, Expr) for part in (expr, *expr.args)):
            return _Term(self._constant(expr), self._true)
        args = [self._term(arg) for arg in expr.args]
        result = self._apply(expr, [arg.value for arg in args])
        needs = [term.defined for term in (*args, result) if term.defined is not self._true]
        return _Term(result.value, z3.And(*needs) if needs else self._true)

    def _apply(self, expr: Expr, args: list[Any]) -> _Term:
        kind, x = type(expr), args[0]
        if kind is Pow:
            return self._power(expr, *args)
        if kind in (Add, Mul):
            value = z3.Sum(args) if kind is Add else z3.Product(args)
        elif kind in (Max, Min):
            value = reduce(lambda a, b: z3.If(a >= b if kind is Max else a <= b, a, b), args)
        elif kind in (sympy.re, sympy.im, sympy.conjugate):
            value = self._number(0) if kind is sympy.im else x
        elif kind is sympy.Abs:
            value = z3.If(x >= 0, x, -x)
        elif kind is sympy.sign:
            value = z3.If(x > 0, self._number(1), z3.If(x < 0, self._number(-1), self._number(0)))
        elif kind in (sympy.floor, sympy.ceiling):
            value = self._floor(x) if kind is sympy.floor else -self._floor(-x)
        else:
            return self._function(expr, x)
        return _Term(value, self._true)

    def _unknown(self, unknown: Expr) -> Any:
        value, declared = self._fresh(), facts(unknown)
        least = 1 if declared.get("integer") else 0
        for side, strict in sign_limits(declared):
            self.facts += [side * value > 0, side * value >= least] if strict else [side * value >= 0]
        if declared.get("zero") is False:
            self.facts.append(value != 0)
        if declared.get("prime"):
            self.facts.append(value >= 2)
        if declared.get("even") or declared.get("odd"):
            self.integer_facts.append(value == 2 * self._integer() + int(not declared.get("even")))
        elif declared.get("integer"):
            self.integer_facts.append(value == self._integer())
        elif declared.get("integer") is False:
            self.integer_facts.append(z3.Not(z3.IsInt(value)))
        return value

    def _piecewise(self, expr: Piecewise) -> _Term:
        value, defined = self._fresh(), z3.Not(self._true)
        for branch, condition in reversed(expr.args):
            term, (true, false) = self._term(branch), self.sides(reduced(condition))
            value = z3.If(true, term.value, value)
            defined = z3.If(true, term.defined, z3.And(false, defined))
        return _Term(value, defined)

    def _floor(self, x: Any) -> Any:
        value = self._fresh()
        self.facts += [value <= x, x < value + 1]
        self.integer_facts.append(value == self._integer())
        return value

    def _power(self, expr: Pow, base: Any, exponent: Any) -> _Term:
        if expr.exp.is_Rational and 0 < abs(expr.exp.p) <= _MAX_DEGREE and expr.exp.q <= _MAX_ROOT:
            needs = []
            if expr.exp.q > 1:
                needs.append(base >= 0)
                root = self._fresh()
                self.facts.append(z3.Implies(base >= 0, z3.And(root >= 0, _raised(root, expr.exp.q) == base)))
                base = root
            if expr.exp.p < 0:
                needs.append(base != 0)
                inverse = self._fresh()
                self.facts.append(z3.Implies(base != 0, inverse * base == 1))
                base = inverse
            return _Term(_raised(base, abs(expr.exp.p)), z3.And(*needs) if needs else self._true)
        value = self._opaque(expr)
        self.facts += [
            z3.Implies(base > 0, value > 0),
            z3.Implies(z3.And(base == 0, exponent > 0), value == 0),
            z3.Implies(z3.And(base >= 0, exponent >= 0), value >= 0),
            z3.Implies(z3.Or(base == 1, exponent == 0), value == 1),
            z3.Implies(z3.And(base > 0, (base - 1) * exponent > 0), value > 1),
            z3.Implies(z3.And(base > 0, (base - 1) * exponent < 0), value < 1),
        ]
        # Bernoulli's inequality, and the power against its base.
        beyond_first = z3.And(value >= 1 + exponent * (base - 1), (value - base) * (base - 1) >= 0)
        self.facts.append(z3.Implies(z3.And(base >= 0, exponent >= 1), beyond_first))
        shift, rest = expr.exp.as_coeff_Add()
        if rest and shift.is_Integer and 0 < abs(shift) <= _MAX_ROOT:
            unshifted = self._term(Pow(expr.base, rest, evaluate=False)).value
            low, high = (unshifted, value) if shift > 0 else (value, unshifted)
            self.facts.append(z3.Implies(base != 0, high == low * _raised(base, abs(shift.p))))
        self._powers.append((base, exponent, value))
        self._compare_powers(self._powers[-1:], self._applications.get(exp, []))
        if expr.exp.is_Integer and expr.exp.is_even:
            self.facts.append(value >= 0)
        return _Term(value, z3.Or(base != 0, exponent >= 0))

    def _function(self, expr: Expr, x: Any) -> _Term:
        kind, row, value = type(expr), row_of(expr), self._opaque(expr)
        inside = self.sides((And, *needs))[0] if (needs := sufficient(expr)) else self._true
        for relation, end in row.values.limits():
            self.facts.append(z3.Implies(inside, COMPARISONS[relation](value, self._term(end).value)))
        is_strict = row.direction and row.shape == "smooth"
        if kind is exp:
            self.facts.append(z3.If(x == 0, value == 1, z3.And(value > 1 + x, value * (1 - x) < 1)))
        elif kind is log and len(expr.args) == 1:
            bounds = z3.If(x == 1, value == 0, z3.And(value < x - 1, x * value > x - 1))
            self.facts.append(z3.Implies(inside, bounds))
            self._split_logarithm(expr.args[0], value)
        elif is_strict and (middle := kind(S.Zero)).is_real:
            rise = row.direction * (value - self._term(middle).value)
            self.facts.append(z3.Implies(inside, z3.And((x > 0) == (rise > 0), (x == 0) == (rise == 0))))
        elif kind in (sympy.gamma, sympy.factorial):
            self.facts.append(z3.Implies(x > (0 if kind is sympy.gamma else -1), value > 0))
        elif kind is sympy.binomial:
            chosen = self._term(expr.args[1]).value
            self.facts.append(z3.Implies(z3.And(chosen >= 0, chosen <= x), value >= 1))
        elif kind in (sympy.lowergamma, sympy.uppergamma):
            end = self._term(expr.args[1]).value
            self.facts.append(z3.Implies(z3.And(x > 0, end > 0), value > 0))
        if is_strict:
            earlier = self._applications.setdefault(kind, [])
            for y, other in earlier[:_MAX_COMPARED]:
                rises = row.direction * (other.value - value) > 0
                same_order = z3.And((x < y) == rises, (x == y) == (value == other.value))
                self.facts.append(z3.Implies(z3.And(inside, other.defined), same_order))
            earlier.append((x, _Term(value, inside)))
            self._compare_powers(self._powers, earlier[-1:] if kind is exp else [])
        return _Term(value, inside if kind is log else self._true)

    def _split_logarithm(self, argument: Expr, value: Any) -> None:
        if type(argument) in (Mul, Pow):
            powers = [factor.args if factor.is_Pow else (factor, S.One) for factor in Mul.make_args(argument)]
            if not any(base.is_Rational and base.p < 0 for base, _ in powers):
                logs = [self._term(k).value * self._term(log(b, evaluate=False)).value for b, k in powers]
                positive = [self._term(base).value > 0 for base, _ in powers]
                self.facts.append(z3.Implies(z3.And(*positive), value == z3.Sum(logs)))

    def _compare_powers(
        self, powers: list[tuple[Any, Any, Any]], exponentials: list[tuple[Any, _Term]]
    ) -> None:
        """b**n <= exp(n*(b - 1)), since b <= exp(b - 1)."""
        for (base, n, value), (x, term) in product(powers[:_MAX_COMPARED], exponentials[:_MAX_COMPARED]):
            self.facts.append(z3.Implies(z3.And(base >= 0, n >= 0, n * (base - 1) <= x), value <= term.value))

    def _opaque(self, expr: Expr) -> Any:
        return self._fresh() if unknowns([expr]) else self._constant(expr)

    def _constant(self, expr: Expr) -> Any:
        """A variable within the ball of a real constant."""
        try:
            enclosure = ball(expr, _BALL_BITS)
        except NoClosedForm:
            raise _NotReal from None
        if not enclosure.is_finite():
            raise _NotReal
        value = self._fresh()
        with precision(_BALL_BITS):
            ends = [end.man_exp() for end in (enclosure.lower(), enclosure.upper())]
        if all(abs(exponent) <= _MAX_BALL_EXPONENT for _, exponent in ends):
            low, high = (self._number(digits * fmpq(2) ** int(exponent)) for digits, exponent in ends)
            self.facts += [value >= low, value <= high]
        return value

    def _number(self, value: fmpq | int) -> Any:
        return z3.RealVal(str(value), self.context)

    def _fresh(self) -> Any:
        return z3.FreshReal(ctx=self.context)

    def _integer(self) -> Any:
        return z3.ToReal(z3.FreshInt(ctx=self.context))


def _raised(base: Any, exponent: int) -> Any:
    return z3.Product([base] * exponent) if exponent > 1 else base


def search(region: Region, formula: Formula, deadline: float) -> Point | Literal[False] | None:
    """A checked point of the region where `formula` holds; False if there is provably none; else None."""
    translation = Translation()
    variables = {unknown: translation.variable(unknown) for unknown in region.facts}
    goal = translation.sides((And, region.formula, formula))[0]
    # z3 is complete on the reals but not on the integers, so the reals go first.
    for extra in [[], translation.integer_facts] if translation.integer_facts else [[]]:
        seconds = (deadline - processor_time()) / (1 if extra or not translation.integer_facts else 2)
        if seconds <= 0:
            break
        solver = _solver(translation.context)
        solver.add(goal, *translation.facts, *extra)
        with alarm(seconds, solver.interrupt):  # z3's own timeout is on the wall clock
            outcome = solver.check()
        if outcome == z3.unsat:
            return False
        if outcome == z3.sat:
            model = solver.model()
            values = {unknown: model.eval(v, model_completion=True) for unknown, v in variables.items()}
            for point in _candidates(values):
                if region.contains(point) and holds(formula, point):
                    return point
    return None


def _solver(context: Any) -> Any:
    """z3's default, but that on nonlinear reals would give up its first method by the wall clock."""
    nlsat = z3.With("qfnra-nlsat", ctx=context, **_NLSAT_OPTIONS)
    nonlinear = z3.Then("propagate-values", nlsat, ctx=context)
    by_kind = z3.Cond(z3.Probe("is-qfnra", context), nonlinear, z3.Tactic("default", context), context)
    solver = z3.Then("simplify", by_kind, ctx=context).solver()
    solver.set(ctrl_c=False)  # or z3 would swallow Ctrl-C
    return solver


def _candidates(values: dict[Any, Any]) -> Iterator[Point]:
    """The model rounded to simple fractions, ever more finely, and last the model itself."""
    near = {unknown: _approximation(value) for unknown, value in values.items()}
    for margin in _ROUNDINGS:
        yield {unknown: simplest_between(value - margin, value + margin) for unknown, value in near.items()}
    yield {unknown: _exact(value, near[unknown]) for unknown, value in values.items()}


def _approximation(value: Any) -> fmpq:
    return fmpq((value.approx(_ROOT_DIGITS) if z3.is_algebraic_value(value) else value).as_string())


def _exact(value: Any, near: fmpq) -> Value:
    if not z3.is_algebraic_value(value) or len(value.poly()) > _MAX_ROOT_DEGREE + 1:
        return near
    weights = [from_fmpq(_approximation(weight)) for weight in reversed(value.poly())]
    return sympy.Poly(weights, sympy.Dummy()).real_roots()[value.index() - 1]
