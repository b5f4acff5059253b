"""A claim at exact values: matrices written out, sums added up, and small laws handed to the engine.

It shares nothing with the normal forms, so it is their second opinion. A counterexample trusts it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise, product
from math import prod
from typing import Any

import sympy
from sympy import (
    Add,
    Basic,
    Dummy,
    Eq,
    Expr,
    ImmutableMatrix,
    Integer,
    Integral,
    Mul,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn import calculus, decide
from exactlearn.engine import enclose, exact
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.branching import Maximum, Minimum, public_form
from exactlearn.model.cancellation import Cancelled
from exactlearn.model.context import Context
from exactlearn.model.events import Event, Independent
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.laws.joint import MultivariateNormal
from exactlearn.model.matrices import (
    Dot,
    EntrywiseDerivative,
    Gradient,
    Hessian,
    MatrixIntegral,
    Norm,
    OneByOne,
    UnknownMatrix,
)
from exactlearn.model.named import Defined
from exactlearn.model.node import Noun
from exactlearn.model.queries import (
    Binder,
    Cov,
    Covariance,
    E,
    Law,
    MatrixCovariance,
    P,
    Probability,
    Var,
    Variance,
)
from exactlearn.model.random_vectors import (
    ArbitraryJoint,
    IndexedExtreme,
    NormalColumn,
    RandomColumn,
    UnlikeDraw,
)
from exactlearn.model.reading import coordinates, is_event, protect
from exactlearn.model.samples import Sample
from exactlearn.model.scope import FREE, sources, substitute
from exactlearn.model.statistics import Draw, Statistic
from exactlearn.model.unlike_samples import as_variables
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import is_zero

from ..general.instances import fits
from ..matrices import values
from ..matrices.values import AtPoint

_DIGITS = 12
_CALCULUS = (Sum, Product, Integral, sympy.Limit)
_KINKS = (sympy.sign, sympy.Heaviside, sympy.DiracDelta)


def function_key(applied: AppliedUndef) -> Any:
    """Functions of one name are one function."""
    return sympy.Function(applied.name)


def owner_of(key: Any) -> Any:
    """The indexed family or the function that it is a value of; or else itself."""
    return (
        key.base
        if isinstance(key, sympy.Indexed)
        else function_key(key)
        if isinstance(key, AppliedUndef)
        else key
    )


class Instance(AtPoint):
    """`point` gives each symbol, indexed entry, matrix, unknown function and unknown law its value."""

    def _number(self, unknown: Expr, value: Expr) -> Expr:
        return value if value.free_symbols or value.has(*_CALCULUS) else super()._number(unknown, value)

    def __call__(self, expr: Basic) -> Basic:
        if isinstance(expr, sympy.MatrixSymbol) and expr in self.values:
            return self.values[expr]
        return super().__call__(expr)

    def _compound(self, expr: Basic) -> Basic:
        for kinds, method in _METHODS:
            if isinstance(expr, kinds):
                return getattr(self, method)(expr)
        return super()._compound(expr)

    # Data and functions.

    def _entry(self, entry: sympy.Indexed) -> Expr:
        indices = tuple(map(self, entry.indices))
        if (formula := self.point.get(entry.base)) is not None:
            return self._number(entry, formula(*indices))
        if not all(index.is_Integer for index in indices):
            raise NoClosedForm(f"{entry} has no value")
        key = entry.base[indices]
        return self.values[key] if key in self.values else self._number(entry, self._chosen(key))

    def _applied(self, applied: AppliedUndef) -> Expr:
        points = [x for arg in map(self, applied.args) for x in (arg.flat() if arg.is_Matrix else [arg])]
        find = getattr(self.point, "function", lambda *_: self.point.get(function_key(applied)))
        if (function := find(applied, len(points))) is None:
            if not all(point.is_Rational for point in points):
                raise NoClosedForm(f"{applied} is listed only at rationals")
            return self._number(applied, self._chosen(applied.func(*points)))
        if len(function.variables) != len(points):
            raise Undefined(f"{applied} has another number of arguments")
        return self._number(
            applied, substitute(function.expr, dict(zip(function.variables, points, strict=True)))
        )

    def _unknown_matrix(self, matrix: UnknownMatrix) -> Basic:
        """Each entry is a function of its own."""
        name, points, *shape = matrix.args
        return ImmutableMatrix(
            *values.checked_shape(*map(self, shape)),
            lambda i, j: self(sympy.Function(f"{name}[{i + 1}, {j + 1}]", real=True)(*points)),
        )

    def _symbol_matrix(self, matrix: sympy.MatrixSymbol) -> Basic:
        shape, value = values.checked_shape(*map(self, matrix.shape)), self._chosen(matrix)
        if value.shape != shape:
            raise Undefined(f"{matrix} has the shape {shape}")
        return value

    def _relation(self, relation: Relational) -> Basic:
        sides = list(map(self, relation.args))
        if sources(*sides) or Tuple(*sides).free_symbols:
            return relation.func(*sides)
        return S(holds(sides[0], relation.rel_op, sides[1]))

    def truth(self, claim: Basic) -> Basic:
        """A relation between random sides holds if it does so almost surely."""
        if isinstance(claim, Relational) and sources(claim):
            return S(holds(self(claim.lhs), claim.rel_op, self(claim.rhs)))
        return self(claim)

    def _named(self, name: Defined) -> Basic:
        if isinstance(name, Cancelled):
            self(name.parts[0])
            return name.neutral
        return self(name.definition)

    # Matrices.

    def _of_matrices(self, expr: Basic) -> Basic:
        if isinstance(expr, sympy.BlockMatrix):
            rows = (ImmutableMatrix.hstack(*map(self, row)) for row in expr.blocks.tolist())
            return ImmutableMatrix.vstack(*rows)
        if isinstance(expr, ElementwiseApplyFunction):
            return self(expr.expr).applyfunc(
                lambda x: self._with({expr.function.variables[0]: x})(protect(expr.function.expr))
            )
        first, *others = map(self, expr.args)
        if isinstance(expr, sympy.KroneckerProduct):
            return ImmutableMatrix(sympy.kronecker_product(first, *others))
        if isinstance(expr, OneByOne):
            return first[0, 0]
        if isinstance(expr, Norm):
            if others[0] < 1:
                raise Undefined(f"{expr} is no norm here")
            sizes = [x if others[0] == 2 else abs(x) for x in first]
            return (
                Maximum(*sizes)
                if others[0] is S.Infinity
                else Add(*(x ** others[0] for x in sizes)) ** (1 / others[0])
            )
        products = [Mul(*entries) for entries in zip(first, *others, strict=True)]
        return Add(*products) if isinstance(expr, Dot) else ImmutableMatrix(*first.shape, products)

    # Sums and calculus.

    def _aggregate(self, expr: Expr) -> Expr:
        if isinstance(expr, IndexedExtreme):
            return (Maximum if expr.args[2] > 0 else Minimum)(*self._terms(expr.args[0], *expr.args[1]))
        *inner, (index, *ends) = expr.limits
        body, ends = expr.func(expr.function, *inner) if inner else expr.function, list(map(self, ends))
        if len(ends) != 2:
            raise NoClosedForm(f"{expr} is known only up to a constant")
        if not isinstance(expr, Integral) and all(end.is_Integer for end in ends):
            return (Add if isinstance(expr, Sum) else Mul)(*self._terms(body, index, *ends))
        if not isinstance(expr, Integral) and any(
            end.is_number and end.is_finite for end in ends if not end.is_Integer
        ):
            raise Undefined(f"{expr} needs whole limits")
        own = Dummy(index.name, **({"real": True} if isinstance(expr, Integral) else {"integer": True}))
        found = expr.func(self._with({index: own})(body), (own, *ends))
        with suppress(NoClosedForm):
            found = found if found.free_symbols and index in self.values else _exactly(found)
        return found

    def _matrix_integral(self, expr: MatrixIntegral) -> Basic:
        body, (x, *ends) = expr.args
        own, ends = Dummy(x.name, **{"real": True, **x.assumptions0}), list(map(self, ends))
        return self._with({x: own})(body).applyfunc(lambda entry: _exactly(Integral(entry, (own, *ends))))

    def _limit(self, limit: sympy.Limit) -> Expr:
        body, x, end, side = limit.args
        own = Dummy(x.name, **x.assumptions0)
        return _exactly(sympy.Limit(self._with({x: own})(body), own, self(end), side))

    def _moved(self, variable: Expr, step: Expr) -> Instance:
        if isinstance(variable, MatrixElement):
            matrix, place = self(variable.parent).as_mutable(), (self(variable.i), self(variable.j))
            matrix[place] = self(variable) + step
            return self._with({variable.parent: matrix.as_immutable()})
        key = (
            variable.base[tuple(map(self, variable.indices))]
            if isinstance(variable, sympy.Indexed)
            else variable
        )
        return self._with({key: self(variable) + step})

    def _slope(self, expr: Basic, variables: Sequence[Expr]) -> Basic:
        if not variables:
            return self(expr)
        step = Dummy("h", real=True)
        if any(limits == (variables[0],) for part in expr.atoms(Integral) for limits in part.limits):
            return self(expr.diff(*variables))
        moved = self._moved(variables[0], step)._slope(expr, variables[1:])

        def at_zero(value: Expr) -> Expr:
            if substitute(value, {step: S.Zero}).is_infinite:
                raise Undefined(f"{expr} is infinite here")
            slope = public_form(value).diff(step)
            switches = [k.args[0] for k in slope.atoms(*_KINKS)] + [
                r.lhs - r.rhs for r in slope.atoms(Relational)
            ]
            if any(switch.has(step) and switch.subs(step, 0) == 0 for switch in switches) or slope.has(
                sympy.Derivative
            ):
                raise Undefined(f"{expr} may have no derivative here")
            return substitute(protect(slope), {step: S.Zero})

        return moved.applyfunc(at_zero) if moved.is_Matrix else at_zero(moved)

    def _derivative(self, expr: Expr) -> Basic:
        if not isinstance(expr, Gradient):
            counts = [(variable, self(count)) for variable, count in expr.args[1:]]
            return self._slope(expr.args[0], [variable for variable, count in counts for _ in range(count)])
        function, variable, point = expr.args
        if point != variable:
            at = self(point).flat() if isinstance(variable, sympy.MatrixBase) else [self(point)]
            return self._with(dict(zip(expr.variables, at, strict=True)))(
                expr.make(function, variable, variable)
            )
        rows, cols = self(variable).shape
        entries = [variable[i, j] for i in range(rows) for j in range(cols)]
        if isinstance(expr, Hessian):
            return ImmutableMatrix([[self._slope(function, [x, y]) for y in entries] for x in entries])
        return ImmutableMatrix(rows, cols, [self._slope(function, [x]) for x in entries])

    def _substituted(self, expr: sympy.Subs) -> Basic:
        return self._with(dict(zip(expr.variables, map(self, expr.point), strict=True)))(expr.expr)

    # Random variables.

    def _variable(self, variable: RandomVariable) -> Basic:
        seal, place = variable.source, variable.args[1]
        if not isinstance(law := seal.law, ArbitraryJoint):
            return Seal(seal.names, self._law(law), FREE, seal.origin).variables[place]
        sizes = [int(self(size)) for size in law.sizes]
        names = tuple(
            f"{name}[{k}]" for name, size in zip(seal.names, sizes, strict=True) for k in range(size)
        )
        start, stop = list(pairwise([0, *accumulate(sizes)]))[place]
        drawn = Seal(names, self._law(law), FREE).variables[start:stop]
        return drawn[0] if law.sizes[place] == 1 else ImmutableMatrix(drawn)

    def moments(self, law: ArbitraryJoint) -> tuple[ImmutableMatrix | None, ImmutableMatrix | None]:
        means, rows = law.args[1:3]
        if law.dimension == 1:
            return (self(means[0]) if means else None), (self(rows[0][0]) if rows else None)
        return (ImmutableMatrix(self(means)) if means else None), (
            ImmutableMatrix(self(rows)) if rows else None
        )

    def _law(self, law: Any) -> Any:
        if isinstance(law, NormalColumn):
            return MultivariateNormal(*self.moments(law))
        if isinstance(law, (Arbitrary, ArbitraryJoint)) or law.is_implicit:
            if any(law.has(key, getattr(key, "base", key)) for key in self.values):
                raise NoClosedForm(f"{law} varies here, and the point gives one law")
            return self._chosen(law)
        if law.has(sympy.Dummy):  # its formula has a variable of its own
            return substitute(law, {s: self(s) for s in law.free_symbols if not s.is_Dummy})
        return law.assemble(*map(self, law.args))

    def is_allowed(self, law: Any) -> bool:
        """Whether the law that the point gives has the stated moments and support."""
        chosen = self.point[law]
        if isinstance(law, Arbitrary):
            return fits(chosen, law.make(*map(self, law.args)))
        if not isinstance(law, ArbitraryJoint):
            return True
        rows = [(ImmutableMatrix(coordinates(point)), mass) for point, mass in chosen.table()]
        mean = sum((mass * point for point, mass in rows[1:]), rows[0][1] * rows[0][0])
        spread = sum((mass * point * point.T for point, mass in rows), -mean * mean.T)
        return all(
            given is None or given == found
            for given, found in zip(self.moments(law), (mean, spread), strict=True)
        )

    def _event(self, event: Event) -> Basic:
        outcome, names = self(event.args[0]), self._chosen(Event)
        place = names.index(event)
        return sympy.Or(*(Eq(outcome, k) for k in range(2 ** len(names)) if k >> place & 1))

    def _drawn(self, expr: Basic) -> Basic:
        if isinstance(expr, RandomColumn):
            return self(expr.args[0])
        owner, position = expr.args[0], self(expr.args[1])
        count = self(owner.n if isinstance(expr, Draw) else owner.source.law.args[2])
        if not (position.is_Integer and 1 <= position <= count):
            raise Undefined(f"there is no draw number {position}")
        if isinstance(expr, UnlikeDraw):
            return self(as_variables(expr.make(owner, position)))
        return self(owner.fresh_draw(str(position), FREE)[1][expr.name])

    def _statistic(self, statistic: Statistic) -> Expr:
        sample = statistic.sample
        positions = range(1, int(self(sample.n)) + 1)
        draws = (
            {name: Draw.make(sample, Integer(k), slot.args[1]) for name, slot in statistic.slots.items()}
            for k in positions
        )
        rows = [Tuple(*map(self, statistic.at(draw))) for draw in draws]
        return substitute(statistic.combine(rows), {symbol: self(symbol) for symbol in sample.n.free_symbols})

    def flat(self, item: Basic) -> Iterator[Basic]:
        """The scalars or the event that a condition stands for."""
        if isinstance(item, Sample):
            draws = (item.fresh_draw(str(k + 1), FREE)[1].values() for k in range(self(item.n)))
            yield from (self(variable) for draw in draws for variable in draw)
        elif isinstance(item, Tuple):
            yield from (scalar for part in item for scalar in self.flat(part))
        else:
            yield from value.flat() if (value := self(item)).is_Matrix else [value]

    def _question(self, question: Binder) -> Basic:
        if (opened := question.opened()) is None or isinstance(question, Law):
            raise NoClosedForm(f"{question} is not taken at a point")
        body, items = opened
        given = [item for each in items for item in self.flat(each) if item is not S.true]
        if S.false in given:
            raise Undefined(f"the condition of {question} is impossible")
        given = [item for item in given if sources(item)]
        if isinstance(question, (Covariance, MatrixCovariance)):
            return _exactly(Cov(self(body[0]), self(body[1]), given))
        ask = P if isinstance(question, Probability) else Var if isinstance(question, Variance) else E
        body = self(body)
        return _exactly(ask(sympy.expand_log(body) if isinstance(body, sympy.log) else body, given))

    def _noun(self, noun: Noun) -> Basic:
        return _exactly(substitute(noun, {s: self(s) for s in noun.free_symbols if isinstance(s, Symbol)}))

    def _independent(self, statement: Independent) -> Basic:
        """Whether a finite joint law is the product of its margins, at each value of what is given."""
        groups = [[_as_number(x) for x in self.flat(item)] for item in statement.args[0]]
        given = [x for item in statement.args[1] for x in self.flat(item)]
        known = [x for x in given if not is_event(x)]
        law = exact(Law([*known, *(x for group in groups for x in group)], [x for x in given if is_event(x)]))
        if law.size is None:
            raise NoClosedForm("independence is tried on finite laws only")
        cuts = list(pairwise([0, *accumulate(map(len, [known, *groups]))]))
        rows = [([point[a:b] for a, b in cuts], mass) for point, mass in law.table()]

        def chance(*parts: tuple[int, Any]) -> Expr:
            return Add(*(mass for row, mass in rows if all(row[place] == value for place, value in parts)))

        for first, *others in product(
            *({(place, row[place]) for row, _ in rows} for place in range(len(cuts)))
        ):
            joint = chance(first, *others) * chance(first) ** (len(others) - 1)
            if not is_zero(joint - prod(chance(first, other) for other in others)):
                return S.false
        return S.true


_METHODS: list[tuple[Any, str]] = [
    (sympy.Indexed, "_entry"),
    (sympy.MatrixSymbol, "_symbol_matrix"),
    (UnknownMatrix, "_unknown_matrix"),
    (AppliedUndef, "_applied"),
    (Relational, "_relation"),
    (
        (
            OneByOne,
            Norm,
            Dot,
            sympy.HadamardProduct,
            sympy.KroneckerProduct,
            sympy.BlockMatrix,
            ElementwiseApplyFunction,
        ),
        "_of_matrices",
    ),
    ((Sum, Product, Integral, IndexedExtreme), "_aggregate"),
    (MatrixIntegral, "_matrix_integral"),
    (sympy.Limit, "_limit"),
    ((sympy.Derivative, EntrywiseDerivative, Gradient), "_derivative"),
    (sympy.Subs, "_substituted"),
    (RandomVariable, "_variable"),
    (Event, "_event"),
    ((RandomColumn, Draw, UnlikeDraw), "_drawn"),
    (Statistic, "_statistic"),
    (Binder, "_question"),
    (Defined, "_named"),
    (Noun, "_noun"),
    (Independent, "_independent"),
]


def _as_number(item: Basic) -> Basic:
    return sympy.Piecewise((1, item), (0, True)) if is_event(item) else item


def _exactly(query: Basic) -> Basic:
    with calculus.time_limit(0):
        value = protect(exact(query))
    if value.has(S.Infinity, S.NegativeInfinity) and not value.free_symbols and not value.has(*_CALCULUS):
        raise Undefined(f"{query} is infinite")
    return value


def sign_of_gap(left: Expr, right: Expr) -> int:
    """Exactly, or by enclosures that lie apart. Raises `NoClosedForm` if neither settles it."""
    if is_undefined(gap := left - right):
        raise Undefined("a side has no value")
    if gap.is_Rational or not gap.has(*_CALCULUS):
        if (sign := decide.sign(public_form(gap))) is not None:
            return sign
    else:
        with calculus.time_limit(0):
            (a, b), (c, d) = (enclose(side, _DIGITS) for side in (left, right))
        if a > d or b < c:
            return 1 if a > d else -1
    raise NoClosedForm(f"{left} and {right} cannot be told apart")


def holds(left: Basic, relation: str, right: Basic) -> bool:
    """For random sides, almost surely."""
    if left.is_Matrix:
        agree = all(holds(one, "==", other) for one, other in zip(left, right, strict=True))
        return agree == (relation == "==")
    if sources(left, right):
        return bool(_exactly(P(Relational(left, right, relation))) == 1)
    if left.is_infinite or right.is_infinite:
        return bool(Relational(left, right, relation))
    if (left - right).free_symbols:
        if (
            truth := (is_zero(left - right) and relation == "==")
            or Context().truth(Relational(left, right, relation))
        ) is None:
            raise NoClosedForm(f"{left} and {right} are not compared")
        return truth
    return bool(Relational(Integer(sign_of_gap(left, right)), 0, relation))
