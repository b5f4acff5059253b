"""The linear and quadratic forms through which some variables enter a question."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property

from sympy import Add, And, Basic, Expr, Mul, S, sift
from sympy.core.relational import Relational

from exactlearn.model.extended_reals import rebuilt
from exactlearn.model.queries import Binder, Known
from exactlearn.model.scope import Substitution
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import normal_form

Form = tuple[tuple[RandomVariable, Expr], ...]  # variables with their coefficients, and no constant


def simplified(value: Expr) -> Expr:
    return value if value.is_Atom else normal_form(value)


def written(form: Form) -> Expr:
    return Add(*(weight * variable for variable, weight in form))


def conditions_of(question: Binder) -> list[Basic]:
    return [part for item in question.given for part in (item.args if isinstance(item, And) else [item])]


def is_twin(condition: Basic) -> bool:
    return isinstance(condition, Known) and condition.is_twin


def bound_sides(conditions: Iterable[Basic]) -> list[Basic]:
    return [item.bound if isinstance(item, Known) else item for item in conditions]


class Forms:
    """Reads expressions as polynomials in the chosen variables, with coefficients that are not averaged."""

    def __init__(self, question: Binder, seals: Iterable[Seal] = ()) -> None:
        self.question = question
        self.seals: list[Seal] = []
        self.places: dict[Basic, int] = {}
        for seal in seals:
            self.add(seal)

    def add(self, seal: Seal) -> None:
        self.seals.append(seal)
        for variable in seal.variables:
            self.places[variable] = len(self.places)

    @cached_property
    def _parameters(self) -> set[Basic]:
        return self.question.free_symbols

    def is_fixed(self, expr: Basic) -> bool:
        symbols = expr.free_symbols
        return not symbols or (self.places.keys().isdisjoint(symbols) and symbols <= self._parameters)

    def degree(self, expr: Basic) -> float:
        """A bound on the degree; infinite for what is no polynomial."""
        if expr in self.places:
            return 1
        if expr.is_Add or expr.is_Mul:
            return (max if expr.is_Add else sum)(map(self.degree, expr.args))
        if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
            return expr.exp.p * self.degree(expr.base)
        is_finite = isinstance(expr, Expr) and not expr.is_infinite and expr is not S.NaN
        return 0 if is_finite and self.is_fixed(expr) else float("inf")

    def is_polynomial(self, expr: Basic) -> bool:
        return self.degree(expr) < float("inf")

    def linear(self, expr: Expr) -> tuple[Form, Expr]:
        """The form and the constant of an expression of degree at most one."""
        weights: dict[Basic, Expr] = {}
        constant, pending = S.Zero, [(S.One, expr)]
        while pending:
            scale, part = pending.pop()
            if part in self.places:
                weights[part] = weights.get(part, S.Zero) + scale
            elif part.is_Add:
                pending += [(scale, term) for term in part.args]
            elif self.degree(part):
                (random,), fixed = sift(part.args, lambda factor: self.degree(factor) > 0, binary=True)
                pending.append((scale * Mul(*fixed), random))
            else:
                constant += scale * part
        ordered = ((v, simplified(weights[v])) for v in sorted(weights, key=self.places.__getitem__))
        return tuple((v, weight) for v, weight in ordered if weight != 0), constant

    def direction(self, expr: Expr) -> tuple[Expr, Form, Expr]:
        """(scale, form, constant), with one form for all multiples of an expression."""
        form, constant = self.linear(expr)
        scale = next(
            (weight for _, weight in form if weight.is_nonzero), form[0][1] if len(form) == 1 else S.One
        )
        return scale, tuple((v, simplified(weight / scale)) for v, weight in form), constant

    def found_in(self, parts: Iterable[Basic]) -> list[Form]:
        """The directions through which the variables enter the parts, and the other variables' laws."""
        found = (self.direction(piece)[1] for piece in self.pieces(parts, 1))
        return list(dict.fromkeys(filter(None, found)))

    def pieces(self, parts: Iterable[Basic], degree: int) -> list[Expr]:
        """The largest polynomials of at most this degree within the parts."""
        found: dict[Expr, None] = {}

        def note(piece: Expr) -> Expr:
            found[piece] = None
            return piece

        walk = PieceSubstitution(self, degree, note)
        for part in parts:
            walk(part)
        return list(found)

    def replacing(self, values: dict[Form, Expr]) -> Substitution:
        def value(piece: Expr) -> Expr:
            scale, form, constant = self.direction(piece)
            return scale * values[form] + constant if form else constant

        return PieceSubstitution(self, 1, value)


class PieceSubstitution(Substitution):
    """Changes each largest polynomial of at most some degree. A comparison counts as its difference."""

    def __init__(self, forms: Forms, degree: int, change: Callable[[Expr], Expr]) -> None:
        super().__init__()
        self.forms, self.degree, self.change = forms, degree, change
        self.done.update((seal, seal) for seal in forms.seals)

    def _is_piece(self, expr: Basic) -> bool:
        return 0 < self.forms.degree(expr) <= self.degree

    def _may_subtract(self, relation: Relational) -> bool:
        # Among conditions, X = Y is a null event, and X - Y = 0 a value to condition on.
        if relation.rel_op == "==" and any(item.has(relation) for item in self.forms.question.given):
            return False
        return all(any(map(self._is_piece, Add.make_args(side))) for side in relation.args)

    def _compound(self, expr: Basic) -> Basic:
        if (degree := self.forms.degree(expr)) <= self.degree:
            return self.change(expr) if degree else expr
        if isinstance(expr, Relational) and self._may_subtract(expr):
            return rebuilt(expr, [self(expr.lhs - expr.rhs), S.Zero])
        if expr.is_Add:
            pieces, others = sift(expr.args, lambda t: self.forms.degree(t) <= self.degree, binary=True)
            return Add(self(Add(*pieces)), *map(self, others))
        return super()._compound(expr)
