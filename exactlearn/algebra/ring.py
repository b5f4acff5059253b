"""Atoms, substitution, factoring and the test for zero: what all the normal forms share."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from math import gcd, lcm
from typing import Any, TypeVar

from flint import fmpq, fmpq_mpoly_ctx

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.limits.budget import over_budget
from exactlearn.limits.clock import processor_time

from .terms import (
    NONZERO,
    ONE,
    Atom,
    Exponent,
    Kind,
    Matrix,
    Monomial,
    Value,
    graded,
    quotient,
    times,
)

Item = TypeVar("Item", Value, Matrix)
Factors = tuple[fmpq, dict[Value, Exponent]]

_MOST_DIVISIONS = 400
_MOST_FACTORED_TERMS, _HIGHEST_FACTORED_DEGREE = 2_000, 200
_AS_GIVEN = (Kind.TRACE, Kind.TRANSPOSE, Kind.RECIPROCAL, Kind.ROOT, Kind.SUM, Kind.MATRIX_SUM, Kind.EXP)
_READ_AT_POSITIONS = (Kind.ENTRY, Kind.DRAW, Kind.UNIT, Kind.UNKNOWN)


class Ring:
    """Polynomials in atoms, modulo the definitions and relations that have been assumed."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.definitions: dict[Atom, Any] = {}
        self.relations: list[tuple[Monomial, Value]] = []  # a monomial, and a lesser value that equals it
        self.divisors: dict[Any, None] = {}  # the factors and matrices that have been inverted
        self.used: Counter[str] = Counter()  # the facts that a reason may name
        self.memos: dict[str, dict[Any, Any]] = defaultdict(dict)  # of what depends on the assumptions
        self._atoms: dict[Hashable, Atom] = {}
        self._alike: dict[Hashable, list[Atom]] = defaultdict(list)
        self._factors: dict[Value, Factors] = {}

    # What the later layers supply.

    def sign(self, value: Value) -> int:
        raise NotImplementedError

    def power(self, base: Value, exponent: Value) -> Value:
        raise NotImplementedError

    def multiply(self, *matrices: Matrix) -> Matrix:
        raise NotImplementedError

    def is_zero_matrix(self, matrix: Matrix) -> bool:
        raise NotImplementedError

    def fresh(self, like: Atom, low: Value, high: Value, avoid: Iterable[Atom]) -> Atom:
        raise NotImplementedError

    def created(self, atom: Atom) -> None:
        """Called once for each new atom, before its value is used."""

    # Atoms.

    def intern(self, kind: Kind, label: Any, args: Iterable[Any], build: Any, **traits: Any) -> Atom:
        """The one atom of this description. The traits are set when it is new."""
        args = tuple(args if kind in _AS_GIVEN else map(self.simplified, args))
        head = kind, label, traits.get("bound"), traits.get("shape")
        if (atom := self._atoms.get((head, args))) is None:
            self.check_time()
            alike = (
                a
                for a in self._alike[head]
                if kind not in _AS_GIVEN and all(map(self._may_equal, a.args, args))
            )
            if (atom := next(alike, None)) is None:
                atom = self._atoms[head, args] = _described(kind, label, args, build, traits)
                self._alike[head].append(atom)
                self.created(atom)
            self._atoms[head, args] = atom
        return atom

    def atom(self, kind: Kind, label: Any, args: Iterable[Any], build: Any, **traits: Any) -> Any:
        """Its value: a `Matrix`, if it has a shape."""
        return self.value_of(self.intern(kind, label, args, build, **traits))

    def value_of(self, atom: Atom) -> Any:
        if atom in self.definitions:
            return self.simplified(self.definitions[atom])
        return atom.value if atom.shape is None else self.multiply(Matrix.of((atom,)))

    def check_time(self) -> None:
        if processor_time() > self.deadline:
            raise over_budget("this step is too long to put in normal form: take it in smaller steps")

    def _may_equal(self, one: Any, other: Any) -> bool:
        """Unlike forms are compared only if they hold what has no one normal form."""
        if (
            one == other
            or type(one) is not type(other)
            or getattr(one, "shape", 0) != getattr(other, "shape", 0)
        ):
            return bool(one == other)
        is_open = any(atom.kind in (Kind.RECIPROCAL, Kind.MATRIX_SUM) for atom in one.atoms | other.atoms)
        return is_open and (self.is_zero if isinstance(one, Value) else self.is_zero_matrix)(one - other)

    # Substitution.

    def substitute(self, item: Item, values: Mapping[Atom, Any]) -> Item:
        if item.free.isdisjoint(values):
            return item
        done = dict(values)

        def of_atom(atom: Atom) -> Any:
            if atom not in done:
                if atom.free.isdisjoint(values):
                    return atom.value if atom.shape is None else Matrix.of((atom,))
                if atom.bound:
                    arriving = atom.free.union(values, *(new.free for new in values.values()))
                    done[atom] = atom.build(*self.opened(atom, arriving, values))
                else:
                    done[atom] = atom.build(*map(of_item, atom.args))
            return done[atom]

        def of_monomial(monomial: Monomial, weight: fmpq) -> Value:
            kept = tuple(power for power in monomial if power[0].free.isdisjoint(values))
            changed: Iterable[Value] = (
                self.raised(of_atom(a), e) for a, e in monomial if not a.free.isdisjoint(values)
            )
            return Value.product([Value({kept: weight}), *changed])

        def of_item(part: Any) -> Any:
            if part.free.isdisjoint(values):
                return part
            if isinstance(part, Value):
                return Value.total(of_monomial(*term) for term in part.terms.items())
            words = (self.multiply(Matrix.of((), part.rows), *map(of_atom, w)) * of_item(c) for w, c in part)
            return Matrix(part.rows, part.cols, (term for word in words for term in word))

        return of_item(item)

    def opened(
        self, binder: Atom, avoid: Iterable[Atom], values: Mapping[Atom, Any] | None = None
    ) -> tuple[list[Atom], Value]:
        """New indices for a binder, none of those to avoid, and its body in them."""
        inner = dict(values or {})
        indices: list[Atom] = []
        for old in binder.bound:
            low, high = (self.substitute(end, inner) for end in old.args)
            indices.append(self.fresh(old, low, high, {*avoid, *binder.free, *indices}))
            inner[old] = indices[-1].value
        return indices, self.substitute(binder.args[0], {k: v for k, v in inner.items() if v.atom is not k})

    # Division.

    def raised(self, base: Value, exponent: Exponent) -> Value:
        if exponent.denominator != 1:
            only = base.atom
            if only is not None and only.kind in (Kind.EXP, Kind.ROOT) and only.limit != 2:
                return Value.term(((only, exponent),))
            return self.power(base, Value.of(exponent))
        return (base if exponent >= 0 else self.reciprocal(base)) ** abs(int(exponent))

    def reciprocal(self, value: Value) -> Value:
        constant, factors = self.factor(value)
        if not constant:
            raise Undefined("it divides by zero")
        self.divisors.update((part, None) for part, exponent in factors.items() if exponent > 0)
        return Value.product(self._inverted(*power) for power in factors.items()) * (1 / constant)

    def _inverted(self, factor: Value, exponent: Exponent) -> Value:
        atom = factor.atom
        if atom is not None and atom.kind is Kind.ROOT:
            return Value.term(((atom, 1 - exponent),)) * self.reciprocal(atom.args[0])
        if atom is not None and atom.limit is None:
            return Value.term(((atom, -exponent),))
        if exponent < 0 or self.is_sign(factor):
            return factor ** abs(int(exponent))
        inverse = self.intern(Kind.RECIPROCAL, None, [factor], self.reciprocal, sign=NONZERO)
        return inverse.value ** int(exponent)

    @staticmethod
    def is_sign(value: Value) -> bool:
        """Whether it is 1 or -1, as indicators decide."""
        return all(atom.is_indicator for atom in value.atoms) and value * value == ONE

    def cleared(self, value: Value, least: Mapping[Atom, Exponent] | None = None) -> tuple[Value, Monomial]:
        """The numerator, and the monomial in reciprocals that it is to be multiplied by."""
        powers = dict(least or {})
        parts = value.split(lambda atom: atom.kind is Kind.RECIPROCAL and (least is None or atom in least))
        for atom, exponent in (power for monomial in parts for power in monomial):
            powers[atom] = max(powers.get(atom, 0), exponent)
        if not powers:
            return value, ()
        common = tuple(sorted(powers.items()))
        terms = (
            Value.product([rest, *(atom.args[0] ** int(e) for atom, e in times(common, monomial, -1))])
            for monomial, rest in parts.items()
        )
        return Value.total(terms), common

    def factor(self, value: Value) -> Factors:
        """A constant, and the exponent of each atom and each irreducible, primitive polynomial."""
        if value not in self._factors:
            top, common = self.cleared(value)
            factors: dict[Value, Exponent] = defaultdict(int, {a.args[0]: -e for a, e in common})
            lows = ((atom, min(dict(m).get(atom, 0) for m in top.terms)) for atom in top.atoms)
            content = tuple(sorted(power for power in lows if power[1]))
            for atom, exponent in content:
                factors[atom.value] += exponent
            constant, parts = _irreducibles(Value({times(m, content, -1): w for m, w in top.terms.items()}))
            for part, exponent in parts:
                factors[part] += exponent
            self._factors[value] = (
                constant,
                {part: exponent for part, exponent in factors.items() if exponent},
            )
        return self._factors[value]

    # Reduction.

    def simplified(self, item: Item) -> Item:
        """With definitions put in, and reduced by the relations and by p (1/p) = 1."""
        while defined := item.free.intersection(self.definitions):
            self.check_time()
            item = self.substitute(item, {atom: self.definitions[atom] for atom in defined})
        if isinstance(item, Matrix):
            reduced = self.multiply(item)
            return Matrix(*item.shape, ((word, self.simplified(weight)) for word, weight in reduced))
        if len(item.terms) > 1 or any(len(monomial) > 1 for monomial in item.terms):
            quotients: list[Atom] = [atom for atom in item.atoms if atom.kind is Kind.RECIPROCAL]
            return _divided(item, [*self.relations, *map(_cancelling, quotients)])
        return _divided(item, self.relations)

    def is_zero(self, value: Value) -> bool:
        """Whether it is shown to be 0 wherever it is defined."""
        if not value:
            return True
        top, common = self.cleared(self.simplified(value))
        if top and self.relations and all(self.is_nonzero(atom.args[0]) for atom, _ in common):
            lows = ((atom, min(dict(m).get(atom, 0) for m in top.terms)) for atom in sorted(top.atoms))
            divisors = tuple((atom, -low) for atom, low in lows if low < 0 and self.is_nonzero(atom.value))
            top = _divided(top * Value.term(divisors), self.relations)
        return not top

    def is_nonzero(self, value: Value) -> bool:
        return not self.sign(value) & ~NONZERO

    def solution(self, equation: Value, among: Iterable[Atom]) -> tuple[Atom, Value] | None:
        """The first of the atoms that the equation, `equation` = 0, gives in terms of the others."""
        for atom in among:
            if (line := equation.line(atom)) is not None and self.is_nonzero(line[0]):
                return atom, -line[1] * self.reciprocal(line[0])
        return None


def _described(kind: Kind, label: Any, args: tuple[Any, ...], build: Any, traits: dict[str, Any]) -> Atom:
    atom = Atom()
    atom.kind, atom.label, atom.args, atom.build = kind, label, args, build
    bound: tuple[Atom, ...] = traits.get("bound", ())
    parts = [*args, *(end for index in bound for end in index.args)]
    inside = frozenset().union(*(part.atoms for part in parts))
    atom.random = frozenset().union(*(other.random for other in inside))
    atom.is_real = all(other.is_real for other in inside)
    own = (arg for arg in args if kind in _READ_AT_POSITIONS and isinstance(arg, Value))
    positions = frozenset(own).union(*(other.positions for other in inside))
    atom.positions = frozenset(position for position in positions if position.free.isdisjoint(bound))
    free = (other for part in parts for other in part.free if other.free.isdisjoint(bound))
    # An expectation binds what is random in it, and a sum of matrices its probe.
    is_bound = traits.pop("binds", None)
    atom.free = frozenset([atom, *(other for other in free if not (is_bound and is_bound(other)))])
    for name, trait in traits.items():
        setattr(atom, name, trait)
    if atom.limit is not None and "overflow" not in traits:
        atom.overflow = atom.value
    return atom


def _cancelling(inverse: Atom) -> tuple[Monomial, Value]:
    polynomial = inverse.args[0]
    lead = max(polynomial.terms, key=graded)
    weight = polynomial.terms[lead]
    rest = polynomial - Value({lead: weight})
    return times(lead, ((inverse, 1),)), (1 - rest * inverse.value) * (1 / weight)


def _divided(value: Value, rules: list[tuple[Monomial, Value]]) -> Value:
    """The remainder. Each step keeps the value, so stopping early is safe."""
    steps = 0
    while steps < _MOST_DIVISIONS:
        for lead, lesser in rules:
            found = {m: rest for m in value.terms if (rest := quotient(m, lead)) is not None}
            if found:
                kept = Value({m: weight for m, weight in value.terms.items() if m not in found})
                value = kept + Value({rest: value.terms[m] for m, rest in found.items()}) * lesser
                steps += len(found)
                break
        else:
            break
    return value


def primitive(polynomial: Value) -> tuple[fmpq, Value]:
    """A constant, and coprime whole coefficients of which the lowest term's is positive."""
    weights = polynomial.terms.values()
    scale = fmpq(gcd(*(int(w.p) for w in weights)), lcm(*(int(w.q) for w in weights)))
    scale = scale if polynomial.terms[min(polynomial.terms, key=graded)] > 0 else -scale
    return scale, polynomial * (1 / scale)


def _irreducibles(polynomial: Value) -> tuple[fmpq, list[tuple[Value, int]]]:
    """For a polynomial that no atom divides."""
    if not polynomial.atoms:
        return polynomial.offset, []
    atoms = sorted(polynomial.atoms)
    rows = [dict(monomial) for monomial in polynomial.terms]
    units = [lcm(*(row.get(atom, 0).denominator for row in rows)) for atom in atoms]
    table = [tuple(int(row.get(a, 0) * unit) for a, unit in zip(atoms, units, strict=True)) for row in rows]
    if not 1 < max(map(sum, table)) <= _HIGHEST_FACTORED_DEGREE or len(rows) > _MOST_FACTORED_TERMS:
        constant, part = primitive(polynomial)
        return constant, [(part, 1)]
    context = fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    constant, found = context.from_dict(dict(zip(table, polynomial.terms.values(), strict=True))).factor()

    def monomial(powers: Iterable[Any]) -> Monomial:
        pairs = zip(atoms, map(int, powers), units, strict=True)
        return tuple((a, k // unit if k % unit == 0 else Fraction(k, unit)) for a, k, unit in pairs if k)

    parts = []
    for factor, exponent in found:
        scale, part = primitive(Value({monomial(powers): weight for powers, weight in factor.terms()}))
        constant *= scale ** int(exponent)
        parts.append((part, int(exponent)))
    return constant, parts


def unsupported(what: Any) -> NoClosedForm:
    return NoClosedForm(f"no normal form is known for {what}")
