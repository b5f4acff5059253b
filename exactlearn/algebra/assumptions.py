"""Turns assumptions into definitions, rewriting rules and signs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, combinations, permutations, product
from typing import Any

import sympy
from sympy import (
    And,
    Basic,
    Contains,
    Eq,
    Expr,
    Indexed,
    Q,
    S,
    Symbol,
    Tuple,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.errors import InvalidModel, NoClosedForm, Undefined
from exactlearn.model.events import Event, Independent
from exactlearn.model.matrices import Hessian
from exactlearn.model.matrix_statements import DEFINITE, SEMIDEFINITE, PositiveSemidefinite, taken_apart
from exactlearn.model.queries import Binder, Cov, E, P
from exactlearn.model.random_vectors import RandomColumn
from exactlearn.model.reading import coordinates, is_event
from exactlearn.model.scope import as_written
from exactlearn.model.structure import distinct_parts
from exactlearn.model.variables import RandomVariable

from .expectations import Independence, randomness
from .quantifiers import conjuncts, places
from .reader import Scope, is_owner
from .scalars import SIGNS, declared
from .terms import ANY, NEGATIVE, NONNEGATIVE, NONZERO, ONE, POSITIVE, ZERO, Atom, Kind, Matrix, Value, graded
from .writer import Writer

_DEEPEST_INSTANCE, _MOST_EVENTS = 3, 5
_LEAVES = (Kind.SYMBOL, Kind.ENTRY, Kind.UNKNOWN)


def equations_of(statement: Independent) -> Iterator[Basic]:
    """What it says of events' probabilities, which is all of it, or of variables' covariances."""
    items, given = statement.args
    if all(map(is_event, items)):
        for chosen in (each for count in range(2, len(items) + 1) for each in combinations(items, count)):
            yield Eq(
                P(And(*chosen), given), sympy.Mul(*(P(event, given) for event in chosen)), evaluate=False
            )
    else:
        pairs = (pair for pair in combinations(items, 2) if all(isinstance(item, Expr) for item in pair))
        for covariance in (Cov(*pair, given) for pair in pairs):
            yield Eq(
                covariance, sympy.ZeroMatrix(*covariance.shape) if covariance.is_Matrix else 0, evaluate=False
            )


def leaves_of(item: Value | Matrix) -> set[Any]:
    """The symbols, data, functions and matrices in it, but for whole numbers."""
    own = (a.label for a in item.atoms if a.kind in (*_LEAVES, Kind.MATRIX, Kind.MEAN) and not a.is_integer)
    return set(own).union(*(leaves_of(arg) for atom in item.atoms for arg in atom.args))


def _is_definable(letter: Atom, value: Matrix) -> bool:
    """A fixed matrix must not come to be random."""
    is_named = letter.kind is Kind.MATRIX and not letter.random
    return (is_named or (letter.kind is Kind.MOMENT and bool(letter.random))) and randomness(
        value
    ) <= letter.random


class Assumptions(Writer):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.semidefinite: list[tuple[Matrix, bool]] = []  # each with whether it is definite
        self.constrained: set[Any] = set()  # what equations restrict, but do not define
        self._general: list[tuple[Basic, set[Basic]]] = []
        self._instances: set[Any] = set()
        self._depth = 0

    def assume(self, assumptions: Iterable[Basic], general: set[Basic]) -> None:
        """Each is read twice, since a later one may give a sign or a definition that an earlier one needs."""
        plain = []
        for assumption in conjuncts(assumptions, general):
            if own := general & assumption.free_symbols:
                self._general.append((assumption, own))
            else:
                plain.append(assumption)
        plain.sort(
            key=lambda a: (isinstance(a, Eq), isinstance(a, Eq) and not any(s.is_symbol for s in a.args))
        )
        for assumption in plain * (2 if len(plain) > 1 and any(a.has(Eq) for a in plain) else 1):
            self._assume(assumption, Scope())
        self._check_laws(Tuple(*(a for a in plain if a.is_Equality)))
        self.outermost = Scope()

    def _check_laws(self, equations: Tuple) -> None:
        """No chance and no variance may come out negative."""
        if not equations.has(Binder):
            return
        owners = sorted({as_written(part) for part in equations.atoms(Event, RandomVariable)}, key=str)
        events = [self.variable(owner) for owner in owners if isinstance(owner, Event)][:_MOST_EVENTS]
        variables = [
            self.variable(o)
            for o in owners
            if isinstance(o, RandomVariable)
            and not o.source.law.is_implicit
            and not equations.has(RandomColumn)
        ]
        cells = (Value.product(cell) for cell in product(*((event, 1 - event) for event in events)))
        averaged = dict(self.averaged)
        with suppress(NoClosedForm):
            spreads = (self.expect(x * x) - self.expect(x) ** 2 for x in variables)
            if any(self.sign(self.simplified(v)) == NEGATIVE for v in (*map(self.expect, cells), *spreads)):
                raise InvalidModel("the assumptions make a probability or a variance negative: correct one")
        self.averaged = averaged

    def created(self, atom: Atom) -> None:
        """Applies each general assumption at a position, when data are first read there."""
        super().created(atom)
        if atom.kind not in (Kind.ENTRY, Kind.UNKNOWN, Kind.UNIT) or self._depth >= _DEEPEST_INSTANCE:
            return
        for assumption, symbols in self._general:
            for part in distinct_parts([assumption]):
                values = {k: v for k, v in self._matched(part, atom, symbols).items() if self._may_be(k, v)}
                if (
                    set(values) == symbols
                    and (key := (assumption, frozenset(values.items()))) not in self._instances
                ):
                    self._instances.add(key)
                    self._depth += 1
                    try:
                        self._assume(assumption, Scope(values))
                    finally:
                        self._depth -= 1

    def _matched(self, part: Basic, atom: Atom, symbols: set[Basic]) -> dict[Basic, Any]:
        if atom.kind is Kind.UNIT:
            is_alike = isinstance(part, (MatrixElement, sympy.MatrixSlice))
            pairs = [(place, atom.args[0] - 1) for place in places(part)] if is_alike else []
        elif isinstance(part, Indexed if atom.kind is Kind.ENTRY else AppliedUndef):
            is_alike = part.base == atom.label if isinstance(part, Indexed) else part.name == atom.label[0]
            pairs = list(zip(places(part), atom.args, strict=False)) if is_alike else []
        else:
            pairs = []
        found = {}
        for place, at in pairs:
            shift, symbol = place.as_coeff_Add(rational=True) if place.is_Add else (S.Zero, place)
            if symbol in symbols:
                found[symbol] = at - self.read(shift) if shift else at
            elif at.atom is not None and at.atom.kind in (Kind.ENTRY, Kind.UNKNOWN):
                found |= self._matched(place, at.atom, symbols)
        return found

    def is_convex(self, function: AppliedUndef) -> bool:
        """Whether its second derivative, or its Hessian, is assumed nowhere to be negative."""
        for assumption, (x, *others) in self._general:
            subject = assumption.gts if assumption.is_Relational and assumption.rel_op in "<=>=" else None
            subject = assumption.args[0] if isinstance(assumption, PositiveSemidefinite) else subject
            is_second = isinstance(subject, Hessian) or (
                isinstance(subject, sympy.Derivative)
                and subject.variables == (x, x)
                and assumption.lts.is_nonnegative
            )
            if (
                subject is not None
                and is_second
                and not others
                and isinstance(applied := subject.args[0], AppliedUndef)
            ):
                is_everywhere = x.is_Matrix or declared(x) == {"sign": ANY, "is_integer": False}
                is_alike = getattr(x, "shape", None) == getattr(function.args[0], "shape", None)
                if is_everywhere and is_alike and applied.name == function.name and applied.args == (x,):
                    return True
        return False

    def _may_be(self, symbol: Basic, value: Any) -> bool:
        """Whether the value is as the symbol is declared."""
        if not isinstance(value, Value):
            return bool(symbol.is_Matrix)
        traits = declared(symbol)
        return not self.sign(value) & ~traits["sign"] and value.is_integer >= traits["is_integer"]

    def _assume(self, assumption: Basic, scope: Scope) -> None:
        """One that cannot be read is not used."""
        with suppress(NoClosedForm, Undefined):
            kind, matrix = taken_apart(assumption)
            if kind is not None:
                self._of_matrix(kind, self.read_matrix(matrix, scope))
            elif isinstance(assumption, Independent):
                self._independent(assumption, scope)
            elif isinstance(assumption, Contains):
                self._member(assumption.args[0], assumption.args[1], scope)
            elif isinstance(assumption, Relational) and not any(side.is_infinite for side in assumption.args):
                self._related(assumption, scope)

    def _related(self, relation: Relational, scope: Scope) -> None:
        left, right = (self.node(side, scope) for side in relation.args)
        if relation.rel_op == "==":
            self.equate(left, right)
        elif isinstance(left, Value):
            self.learn(left - right, SIGNS[relation.rel_op], is_assumed=not scope.values)
            if relation.rel_op == "!=" and isinstance(relation.lhs, sympy.Determinant) and not right:
                self.note_invertible(self.read_matrix(relation.lhs.arg, scope))

    def _member(self, member: Expr, numbers: Basic, scope: Scope) -> None:
        if isinstance(numbers, sympy.Interval):
            for part in And.make_args(numbers.as_relational(member)):
                self._assume(part, scope)
        elif numbers in (S.Integers, S.Naturals, S.Naturals0):
            if (atom := (value := self.read(member, scope)).atom) is not None:
                atom.is_integer = True
            if numbers is not S.Integers:
                self.learn(value - int(numbers.inf), NONNEGATIVE)

    def _independent(self, statement: Independent, scope: Scope) -> None:
        items, given = statement.args
        groups = tuple(frozenset(coordinates(item)) for item in items)
        if all(is_owner(owner) for group in groups for owner in group) and not any(map(is_event, given)):
            independence = Independence(
                groups, frozenset(owner for item in given for owner in coordinates(item))
            )
            if independence not in self.independences:
                self.independences.append(independence)
                self.forget()
        else:
            for equation in equations_of(statement):
                self._related(equation, scope)
            for item, owner in permutations(items, 2) if not given else ():
                if is_owner(owner) and not any(map(is_event, (item, owner))) and isinstance(item, Expr):
                    self._related(Eq(E(item, owner), E(item), evaluate=False), scope)

    def _of_matrix(self, kind: Any, matrix: Matrix) -> None:
        flipped = self.transpose(matrix)
        if kind in (DEFINITE, SEMIDEFINITE, Q.symmetric, Q.diagonal):
            self.equate(flipped, matrix)
        if kind == Q.orthogonal:
            self.equate(self.multiply(flipped, matrix), Matrix.of((), matrix.rows))
        if kind in (DEFINITE, Q.invertible) or (kind == Q.fullrank and matrix.rows == matrix.cols):
            self.note_invertible(matrix)
            self.learn(self.determinant(matrix), POSITIVE if kind == DEFINITE else NONZERO)
        if kind in (DEFINITE, SEMIDEFINITE):
            self.semidefinite.append((matrix, kind == DEFINITE))
            self.learn(self.determinant(matrix), NONNEGATIVE)
        if kind == Q.singular:
            self.equate(self.determinant(matrix), Value.of(0))

    def equate(self, left: Any, right: Any) -> None:
        if isinstance(left, Matrix) and left.shape != (1, 1):
            self._equate_matrices(self.simplified(left), self.simplified(right))
        else:
            self._equate_scalars(
                *(self.simplified(s if isinstance(s, Value) else self.trace(s)) for s in (left, right))
            )

    def _equate_scalars(self, left: Value, right: Value) -> None:
        if self.is_zero(gap := left - right):
            return
        if not self.sign(gap) & ZERO:
            raise InvalidModel("the assumptions contradict each other: drop or correct one")
        top, common = self.cleared(gap)
        if not all(self.is_nonzero(atom.args[0]) for atom, _ in common):
            top = gap
        lone = [side.atom for side in (left, right) if side.atom is not None and side.atom.kind in _LEAVES]
        compound = sorted((a for a in top.atoms if a.kind not in _LEAVES), reverse=True)
        leaves = sorted((a for a in top.atoms if a.kind in _LEAVES), key=lambda a: (a.is_integer, -a))
        is_random = any(atom.random for atom in top.atoms)  # then a constant must not come to be random
        candidates = (
            a for a in (*lone, *compound, *leaves) if self._may_define(a) and bool(a.random) == is_random
        )
        solved = self.solution(top, candidates)
        self.constrained |= leaves_of(gap) if solved is None or solved[0].kind not in _LEAVES else set()
        if solved is not None:
            self._define(*solved)
        else:
            _, factors = self.factor(top)
            top = Value.product(self.raised(p, e) for p, e in factors.items() if not self.is_nonzero(p))
            lead = max(top.terms, key=graded)
            self.relations.append((lead, (Value({lead: top.terms[lead]}) - top) * (1 / top.terms[lead])))
            self.forget()

    def _may_define(self, atom: Atom) -> bool:
        is_constant = atom.kind is Kind.SYMBOL and not isinstance(atom.label, Symbol)
        return not (
            is_constant
            or atom.limit
            or atom.kind
            in (Kind.INDEX, Kind.POINT, Kind.VARIABLE, Kind.DRAW, Kind.EXP, Kind.RECIPROCAL, Kind.LOG)
        )

    def _define(self, atom: Atom, value: Any) -> None:
        self.definitions[atom] = value
        self.forget()
        if isinstance(value, Value):
            self.learn(value, atom.sign)
            for fact in [fact for fact in self.facts if atom in fact.value.free]:
                self.learn(fact.value, POSITIVE if fact.is_strict else NONNEGATIVE)

    def _equate_matrices(self, left: Matrix, right: Matrix) -> None:
        if not (gap := left - right):
            return
        if self.is_listed(gap):
            for one, other in zip(*(chain(*self.entries(side)) for side in (left, right)), strict=True):
                self.equate(one, other)
            return
        # A conditional covariance is a second moment less a product of means.
        moments = (Matrix.of(w) for w, c in left if len(w) == 1 and w[0].kind is Kind.MOMENT and c == ONE)
        for side, other in ((left, right), (right, left), *((moment, moment - gap) for moment in moments)):
            if (
                (letter := side.atom) is not None
                and letter not in other.free
                and _is_definable(letter, other)
            ):
                self._define(letter, other)
                return
        is_symmetry = self.transpose(left) == right  # the symmetric matrices are as open to continuity
        self.constrained |= set() if is_symmetry else leaves_of(gap)
        if set(gap.terms) == {()}:
            self.equate(gap.terms[()], Value.of(0))
            return
        if (
            left.rows == left.cols and len(gap.terms) == 2 and () in gap.terms
        ):  # a left inverse is a right one
            (word, weight) = next(term for term in gap if term[0])
            parts = self._square_factors(Matrix.of(word)) if self.is_nonzero(gap.terms[()]) else []
            if parts:
                self.equate(self.determinant(left), self.determinant(right))
                self.add_rule(self.multiply(*parts[::-1]) * weight + Matrix.of((), left.rows) * gap.terms[()])
        flipped = self.transpose(gap)
        self.add_rule(gap)
        self.add_rule(flipped)
