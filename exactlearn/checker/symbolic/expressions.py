"""From typed terms to the library's own expressions. What has no meaning there is an unknown function."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sympy
from sympy import Add, Basic, Expr, ImmutableMatrix, MatrixSymbol, Mul, Rational, S, Symbol, Tuple

from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.distribution import Convention
from exactlearn.model.matrices import (
    Dot,
    Gradient,
    Hessian,
    MatrixSum,
    Norm,
    added,
    as_scalar,
    compared,
    multiplied,
    typed,
)
from exactlearn.model.queries import Cov, E, P, Var
from exactlearn.model.random_vectors import IndexedExtreme
from exactlearn.model.scope import sources, substitute

from ..formulas import Builder, Unreadable, arithmetic
from ..formulas import tree as nodes
from ..formulas.notations import TABLE
from ..formulas.shapes import Command, Function, Postfix
from ..models.laws import conventions_for
from .conditionals import given
from .lowering import is_set
from .names import Names
from .roles import conventions_of, is_normal
from .shapes import Slot
from .terms import EVENTS, MINUS_ONE, MOMENT, Key, Term, free_keys, has, letter, subterms, untyped
from .writing import written, written_name

NOTATIONS = {row.name: row for row in TABLE if isinstance(row, (Function, Command, Postfix))}
_QUERIES: dict[str, Callable[..., Expr]] = {"E": E, "Var": Var, "Cov": Cov}
_EXTREMES = {"max": S.One, "sup": S.One, "min": S.NegativeOne, "inf": S.NegativeOne}


def function_value(name: str, *args: Basic) -> Basic:
    return Builder().build(NOTATIONS[name].of(*map(nodes.Built, args)))


class Expressions(Names):
    """`is_exact` stays true while what is built means just what was written, and nothing more general."""

    def __call__(self, part: Term) -> Any:
        if part[:3] in self.bound:
            return self.bound[part[:3]]
        value = getattr(self, "_" + part.op)(part)
        return value if part.shape or not getattr(value, "is_Matrix", False) else as_scalar(value)

    def relation(self, left: Term, sign: str, right: Term) -> Basic:
        if (is_set(left) or is_set(right)) and sign == "=":
            return compared(Indicator(self.event(left)), "==", Indicator(self.event(right)))
        return compared(self(left), "==" if sign == "=" else sign, self(right))

    def _number(self, part: Term) -> Expr:
        value = Rational(part.label.numerator, part.label.denominator)
        return sympy.ZeroMatrix(*self.sizes(part)) if part.shape else value

    def _opaque(self, name: str, part: Term, args: Sequence[Basic]) -> Expr:
        self.is_exact = False
        return self.unknown(name, args, part)

    def _list(self, part: Term) -> Expr:
        return self._opaque("list", part, self.points(part.args))

    def points(self, args: Sequence[Term]) -> list[Basic]:
        return [Indicator(self.event(arg)) if arg.op in EVENTS else self(arg) for arg in args]

    def _call(self, part: Term) -> Expr:
        head, *args = part.args
        if conventions := conventions_of(part):
            return self._of_law(part, conventions)
        if self.is_density(part):
            return self._density(head, args, given(part))
        indices = self.points(head.args)
        slot = self.typing.slot(part)
        member = [self.bound[head[:3]]] if head[:3] in self.bound else []  # of a class of functions
        return self.value(slot, part, [*(() if slot.indices else indices), *member, *self.points(args)])

    def _of_law(self, part: Term, conventions: Sequence[Convention]) -> Expr:
        x, *values = map(self, part.args[1:])
        if not is_normal(part):
            self.is_conventional |= len(conventions) > 1
            return conventions[0].build(*values).weight(x)
        gap, spread = self._times([S.NegativeOne, values[0]]), values[1]
        if not x.is_Matrix:
            self.note_positive(spread)
            return sympy.exp(-((x + gap) ** 2) / (2 * spread)) / sympy.sqrt(2 * S.Pi * spread)
        gap = added([x, gap]) if gap != 0 else x
        self.note_positive(volume := sympy.Determinant(spread))
        form = as_scalar(multiplied([sympy.Transpose(gap), sympy.Inverse(spread), gap]))
        return sympy.exp(-form / 2) / sympy.sqrt((2 * S.Pi) ** x.rows * volume)

    def _density(self, head: Term, items: Sequence[Term], given: Sequence[Term]) -> Expr:
        """The joint density of the items, over that of those which are given."""
        self.is_exact = False
        top, bottom = (
            Mul(
                *(
                    sympy.Function(name, positive=True)(*self.points(at))
                    for name, at in self.joint(head, each)
                )
            )
            for each in (items, given)
        )
        return top / bottom

    # Arithmetic.

    def _add(self, part: Term) -> Expr:
        return added(list(map(self, part.args))) if part.shape else Add(*map(self, part.args))

    def _times(self, factors: list[Expr]) -> Expr:
        return multiplied(factors) if any(factor.is_Matrix for factor in factors) else Mul(*factors)

    def _negative(self, part: Term) -> Expr:
        return self._times([S.NegativeOne, self(part.args[0])])

    def _multiply(self, part: Term) -> Expr:
        return self._times(list(map(self, part.args)))

    def _divide(self, part: Term) -> Expr:
        top, bottom = map(self, part.args)
        self.note_nonzero(bottom)
        return self._times([1 / bottom, top])

    def _power(self, part: Term) -> Expr:
        base, exponent = map(self, part.args)
        if part.shape:
            return sympy.Inverse(base) if part.args[1] == MINUS_ONE else sympy.MatPow(base, exponent)
        if not exponent.is_Integer:
            self.note_positive(base)
        return (
            arithmetic.power(base, exponent)
            if exponent.is_number and (base.is_number or abs(exponent) > 20)
            else base**exponent
        )

    def _transpose(self, part: Term) -> Expr:
        return sympy.Transpose(self(part.args[0]))

    def _function(self, part: Term) -> Expr:
        name, first = part.label, part.args[0]
        if (
            name == "abs"
            and first.op == "name"
            and (first.label in self.sets or first.label.font == "script")
        ):
            return self.count(first)
        if name == "norm":
            return self._norm(part)
        if name.startswith(MOMENT):
            conventions = conventions_for(name.removeprefix(MOMENT), len(part.args) - 1)
            self.is_conventional |= len(conventions) > 1
            return conventions[0].build(*map(self, part.args[1:])).moment(first.label)
        args = self.points(part.args)
        if name == "inner":
            return Dot.make(*args) if first.shape else Mul(*args)
        if name in ("trace", "det") and len(args) == 1 and not first.shape:
            return args[0]
        if first.shape and len(args) == 1 and name in ("trace", "det", "abs", "diag"):
            is_vector = 1 in args[0].shape
            if name != "diag" or is_vector:
                kinds = {"trace": sympy.Trace, "diag": sympy.DiagMatrix}
                return kinds.get(name, Norm if is_vector else sympy.Determinant)(args[0])
        if name == "entrywise product":
            return sympy.HadamardProduct(*args) if part.shape else Mul(*args)
        if (
            name not in NOTATIONS
            or any(arg.label == Key("...") for arg in part.args)
            or (name == "binomial" and len(args) > 2)
            or name in ("rank", "diag")
            or (name in _EXTREMES and len(args) == 1)
        ):
            return self._opaque(name, part, args)
        if name == "binomial" and not sympy.Tuple(*args).has(*self.bound.values()) and not sources(*args):
            bounds = (args[1] >= 0, args[0] >= args[1])
            self.conditions |= dict.fromkeys(each for each in bounds if each.is_Relational)
        if name in ("log", "lg"):
            self.note_positive(args[0])
        if name in ("log", "exp") and len(args) == 1 and not args[0].is_number:
            return getattr(sympy, name)(args[0])
        return function_value(name, *args)

    def _norm(self, part: Term) -> Expr:
        (first, *others, order), value = part.args, self(part.args[0])
        is_frobenius = order[:3] == letter("F")[:3]
        is_plain = order.op == "number" or order[:3] in (letter("p")[:3], letter("infinity")[:3])
        if others or not (is_frobenius or (is_plain and (not first.shape or 1 in value.shape))):
            return self._opaque("norm " + written(order), part, self.points(part.args[:-1]))
        return Norm(value, 2 if is_frobenius else self(order)) if first.shape else sympy.Abs(value)

    def _entry(self, part: Term) -> Expr:
        return self.entry(*map(self, part.args))

    def _matrix(self, part: Term) -> Expr:
        cells = list(map(self, part.args))
        if not any(cell.is_Matrix for cell in cells):
            return ImmutableMatrix(len(cells) // part.label, part.label, cells)
        blocks = [cell if cell.is_Matrix else ImmutableMatrix([cell]) for cell in cells]
        return sympy.BlockMatrix([blocks[at : at + part.label] for at in range(0, len(blocks), part.label)])

    # What binds a variable.

    @contextmanager
    def _binding(self, variable: Term, value: Basic) -> Iterator[None]:
        outer, self.bound = self.bound, {**self.bound, variable[:3]: value}
        try:
            yield
        finally:
            self.bound = outer

    def _own_symbol(self, variable: Term, **traits: bool) -> Expr:
        name = written(variable) + "'" * sum(key == variable[:3] for key in self.bound)
        return MatrixSymbol(name, *self.sizes(variable)) if variable.shape else Symbol(name, **traits)

    def _aggregate(self, kind: str, body: Expr, index: Symbol, low: Expr, high: Expr) -> Expr:
        if kind in _EXTREMES:
            return IndexedExtreme.make(body, Tuple(index, low, high), _EXTREMES[kind])
        return (MatrixSum if body.is_Matrix else sympy.Product if kind == "prod" else sympy.Sum)(
            body, (index, low, high)
        )

    def _over(self, part: Term) -> Expr:
        variable, body, *ends = part.args
        kind = part.label or "integral"
        if kind in ("union", "intersection"):
            raise Unreadable("a set stands where a number is needed")
        is_series = kind in ("sum", "prod")
        is_index = variable.label in self.indices
        if (is_series or (kind in _EXTREMES and is_index and not part.shape)) and (
            limits := self.limits(part)
        ):
            index = self._own_symbol(variable, integer=True)
            with self._binding(variable, index), self.ranging(index, limits):
                return self._aggregate(kind, self(body), index, *limits)
        is_of_class = kind in _EXTREMES and len(ends) == 1 and ends[0].op == "name" and not variable.shape
        if is_series or kind == "integral" or (is_of_class and ends[0].label.font == "script"):
            # Any set is listed by an unknown family, and an integral over it is as linear as a sum is.
            region = (
                ends[0] if ends and ends[0].op != "list" else letter(f"the values of {variable.label.stem}")
            )
            index = Symbol(f"k{len(self.bound)}", integer=True)
            self.is_exact &= is_series
            with self._binding(variable, self.member(region, kind == "integral", index, variable, is_index)):
                return self._aggregate(kind, self(body), index, S.One, self.count(region))
        points = [
            self(end) if len(ends) == 2 or kind.startswith("lim") else self.count(end)
            for end in ends
            if end.op != "list"
        ]
        if (
            kind.startswith("lim")
            and not part.shape
            and not has(body, "call", "query", "over")
            and variable.label not in self.indices
        ):
            x = self._own_symbol(variable, real=True)
            with self._binding(variable, x):
                return sympy.Limit(
                    self(body),
                    x,
                    points[0],
                    kind[3:] if points[0].is_finite else "-" if points[0] > 0 else "+",
                )
        own = variable._replace(label=Key(f"·{len(self.bound)}"), args=())
        with self._binding(variable, self._own_symbol(own, **{"integer" if is_index else "real": True})):
            return self._opaque(kind, part, [self(body), *points])

    def _integral(self, part: Term) -> Expr:
        variable, body, *ends = part.args
        if len(ends) < 2 and not self.is_antiderivative(part):
            return self._over(part)
        limits = list(map(self, ends))
        is_positive = bool(limits) and all(end.is_extended_nonnegative for end in limits)
        x = (
            self._own_symbol(variable, **{"positive" if is_positive else "real": True})
            if ends
            else self(variable)
        )
        with self._binding(variable, x):
            return typed(sympy.Integral(self(body), (x, *limits)))

    def _at(self, part: Term) -> Expr:
        variable, body, point = part.args
        where = self(point)
        if not (where.is_infinite or has(body, "derivative")):
            with self._binding(variable, where):
                return self(body)
        x = self._own_symbol(
            variable, **{"positive" if where.is_positive or point.op == "power" else "real": True}
        )
        with self._binding(variable, x):
            value = self(body)
        if where.is_infinite:
            return sympy.Limit(value, x, where)
        return (
            substitute(value, {x: where}) if x.is_Matrix or value.is_Matrix else sympy.Subs(value, x, where)
        )

    def _derivative(self, part: Term) -> Expr:
        variable, body = part.args
        key, x = variable.label, self(variable)
        if any(p.op == "query" and p.label[1].endswith("_" + key.stem) for p in subterms(body)):
            raise Unreadable(f"it is not said how the law depends on {written(variable)}")
        for other in free_keys(untyped(body)) - {key}:
            is_kin = (
                other.stem == key.stem and other.accent in (key.accent, "bar") and "#" in other.tag + key.tag
            )
            is_entry = any(
                self.typing.whole(name) == Slot(whole)
                for name, whole in (
                    (variable, other),
                    *((p, key) for p in subterms(body) if p.label == other),
                )
            )
            if (is_kin and not is_entry) or key.stem in other.tag.split(","):
                raise Unreadable(f"it is not said how {written_name(other)} depends on {written(variable)}")
        if not (x.is_symbol or isinstance(x, sympy.matrices.expressions.matexpr.MatrixElement)):
            raise Unreadable(f"the derivative in {written(variable)} is not read")
        if not variable.shape:
            return typed(Basic.__new__(sympy.Derivative, self(body), Tuple(x, 1)))
        if body.shape:
            return Hessian(self(body.args[1]), x)
        gradient = Gradient(self(body), x)
        return gradient if part.shape[0].root is variable.shape[0].root else sympy.Transpose(gradient)

    # Events and questions.

    def event(self, part: Term) -> Basic:
        match part.op:
            case "relation":
                left, right = map(self, part.args)
                if left.is_Matrix:
                    return self._opaque("holds " + part.label, part, [left, right]) > 0
                return sympy.Rel(left, right, "==" if part.label == "=" else part.label)
            case "and" | "multiply" | "list":
                return sympy.And(*map(self.event, part.args))
            case "or":
                return sympy.Or(*map(self.event, part.args))
            case "not":
                return sympy.Not(self.event(part.args[0]))
            case "power" if part.args[1] in (letter("c"), letter("C")):
                return sympy.Not(self.event(part.args[0]))
            case "function" if part.label == "set difference":
                return sympy.And(self.event(part.args[0]), sympy.Not(self.event(part.args[1])))
            case "over" if part.label in ("union", "intersection"):
                sign = 1 if part.label == "union" else -1
                variable, body, *ends = part.args
                held = Term("indicator", None, (body if sign > 0 else Term("not", None, (body,)),))
                some = self._over(Term("over", "sum", (variable, held, *ends))) > 0
                return some if sign > 0 else sympy.Not(some)
            case "name" if part.label.stem in ("Omega", "emptyset"):
                return S.true if part.label.stem == "Omega" else S.false
            case "name" if part.label.accent == "bar":
                return sympy.Not(self.event(part._replace(label=part.label._replace(accent=""))))
            case "name" if not part.shape:
                return self(part) > 0
        raise Unreadable("the text does not say which event this is")

    def _relation(self, part: Term) -> Expr:
        raise Unreadable("an event stands where a number is needed")

    _and = _or = _not = _relation

    def _indicator(self, part: Term) -> Expr:
        return Indicator(self.event(part.args[0]))

    def _cases(self, part: Term) -> Expr:
        events = [*map(self.event, part.args[1::2]), S.true]
        return Cases(list(zip(map(self, part.args[::2]), events, strict=False)))

    def _query(self, part: Term) -> Expr:
        (name, label), (bodies, conditions) = part.label, (each.args for each in part.args)
        if self.has_masses_only:
            events = [item for event in bodies for item in (event.args if event.op == "and" else [event])]
            return self._density(letter("P"), [*events, *conditions], conditions)
        with self.under(label):
            given = [
                self.event(item) if name == "P" or item.op in EVENTS else self.owner(item)
                for item in conditions
            ]
            return (
                P(self.event(bodies[0]), given) if name == "P" else _QUERIES[name](*map(self, bodies), given)
            )
