"""Expectations, by linearity, the tower property and independence, down to the moments that laws give."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import combinations
from math import factorial
from typing import NamedTuple

from flint import fmpq
from sympy import Basic, Dummy, Expr, S
from sympy.utilities.iterables import connected_components

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.queries import Expectation
from exactlearn.model.random_vectors import ArbitraryJoint, NormalColumn, RandomColumn, UnlikeDraws
from exactlearn.model.samples import Sample
from exactlearn.model.scope import lineage, sources
from exactlearn.model.unlike_samples import as_variables
from exactlearn.model.variables import RandomVariable

from .inverses import Inverses
from .ring import unsupported
from .terms import (
    NEGATIVE,
    NONPOSITIVE,
    NOTHING,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Kind,
    Matrix,
    Monomial,
    Value,
    quotient,
    shape_of,
)

Given = frozenset[Basic]
INDEPENDENCE, TOWER, MOMENTS = "independence", "the tower property", "the laws' moments"
_LEVEL = Dummy("t", positive=True, dummy_index=8 * 10**6)


class Independence(NamedTuple):
    groups: tuple[Given, ...]
    given: Given


def randomness(value: Value | Matrix) -> Given:
    return frozenset().union(*(atom.random for atom in value.atoms))


class Expectations(Inverses):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.independences: list[Independence] = []
        self.averaged: dict[Value, None] = {}  # the monomials whose means must be finite
        self.ask: Callable[[Basic], Basic | None] | None = None  # the engine, if it is to be used
        self._first_with_law: dict[Basic, Basic] = {}

    def read(self, expr: Basic) -> Value:
        raise NotImplementedError

    def read_matrix(self, expr: Basic) -> Matrix:
        raise NotImplementedError

    def variable(self, variable: Basic) -> Value:
        raise NotImplementedError

    def indicator(self, value: Value, signs: int) -> Value:
        """The greatest is below a level if each term is."""
        for atom in (atom for atom in value.atoms if atom.kind is Kind.GREATEST and atom.random):
            if (
                (line := value.line(atom))
                and self.is_nonzero(line[0])
                and self.sign(line[0]) != NEGATIVE | POSITIVE
            ):
                indices, body = self.opened(atom, value.free)
                level = -line[1] * self.reciprocal(line[0])
                below, at_most = (
                    self.product(indices, self.indicator(body - level, s)) for s in (NEGATIVE, NONPOSITIVE)
                )
                low, high = (NEGATIVE, POSITIVE) if self.is_positive(line[0]) else (POSITIVE, NEGATIVE)
                chances = ((low, below), (ZERO, at_most - below), (high, 1 - at_most))
                return Value.total(chance for sign, chance in chances if sign & signs)
        return super().indicator(value, signs)

    def expect(self, value: Value, given: Given = frozenset()) -> Value:
        value = self.pinned(self.simplified(value))
        memo, parts = self.memos["mean"], []
        for monomial, weight in value.split(lambda atom: not atom.random <= given).items():
            if monomial and (monomial, given) not in memo:
                memo[monomial, given] = self._expect(monomial, given)
            parts.append(weight * memo[monomial, given] if monomial else weight)
        return Value.total(parts)

    def expect_matrix(self, matrix: Matrix, given: Given) -> Matrix:
        return self.unprobed(matrix.shape, self.expect(self.probed(matrix), given))

    def _expect(self, monomial: Monomial, given: Given) -> Value:
        term = Value.term(monomial)
        for atom, _ in monomial:
            opened = self.distributed(monomial, atom) if self.is_finite_sum(atom) else None
            if opened := opened or self._by_coordinates(monomial, atom, given):
                return self.totals(opened[0], self.expect(opened[1], given))
        rules = (self._by_tower, self._by_independence, self._by_positions, self._by_moments)
        for rule in (*rules, self._by_assumed_mean):
            if (found := rule(term, given)) is not None:
                return found
        self.averaged[term] = None
        if (found := self._by_engine(term, given)) is not None or (
            found := self._as_moment(term, given)
        ) is not None:
            return found
        if (alike := self._with_first_of_law(term, given)) != term:
            return self.expect(alike, given)
        build = partial(self.expect, given=given)
        atom = self.intern(
            Kind.MEAN, given, [term], build, random=given, binds=lambda other: other.random - given
        )
        if (sign := self.sign(term)) & ~ZERO in (POSITIVE, NEGATIVE):
            atom.sign &= sign
        if all(factor.is_indicator for factor in term.atoms):
            atom.facts = (1 - atom.value,)
        return self.value_of(atom)

    def _by_coordinates(
        self, monomial: Monomial, atom: Atom, given: Given
    ) -> tuple[list[Atom], Value] | None:
        """a'x as the sum of a_k x_k, for a random column x."""
        rest = quotient(monomial, ((atom, 1),))
        if rest is None or atom.kind is not Kind.TRACE or self._coordinate(atom):
            return None
        for place, letter in enumerate(word := atom.label):
            column = letter.args[0].atom if letter.kind is Kind.TRANSPOSE else letter
            if column.kind is Kind.MATRIX and not letter.random <= given:
                size = shape_of(column)[0]
                index = self.index(ONE, self.size(size), Value.term(monomial).free)
                unit = self.unit(size, index.value, letter is not column)
                others = self.multiply(unit, Matrix.of(word[place + 1 :] + word[:place]))
                entry = self.entry(Matrix.of((column,)), index.value, ONE)
                return [index], Value.term(rest) * entry * self.trace(others)
        return None

    @staticmethod
    def _coordinate(atom: Atom) -> tuple[Basic, Value] | None:
        """A variable and 1, or a random column and a position in it."""
        if atom.kind is Kind.VARIABLE and isinstance(atom.label, RandomVariable):
            return atom.label, ONE
        letters = sorted(atom.label, key=lambda x: x.kind is Kind.UNIT) if atom.kind is Kind.TRACE else []
        if len(letters) == 1 and isinstance(letters[0].label, RandomColumn):  # it has one entry
            return letters[0].label, ONE
        if len(letters) != 2 or letters[1].kind is not Kind.UNIT or letters[1].random:
            return None
        column = letters[0].args[0].atom if letters[0].kind is Kind.TRANSPOSE else letters[0]
        return (column.label, letters[1].args[0]) if isinstance(column.label, RandomColumn) else None

    def _by_tower(self, term: Value, given: Given) -> Value | None:
        """E[Z E[X | G] | H] = E[Z X | H], where G determines Z and H. Any other factor is first given G."""
        for atom in sorted(term.atoms):
            finer = atom.label if atom.kind is Kind.MEAN else None
            if finer is not None and given < finer:
                if not randomness(term) <= finer:
                    self.used[TOWER] += 1
                    return self.expect(self.expect(term, finer), given)
                rest = term * self.reciprocal(atom.value)
                if not any(other.kind is Kind.MEAN and other.label == finer for other in rest.free):
                    self.used[TOWER] += 1
                    self.averaged[term] = None
                    return self.expect(rest * atom.args[0], given)
        return None

    def _by_assumed_mean(self, term: Value, given: Given) -> Value | None:
        """E[X | H] = E[E[X | G] | H], where G determines H, and the assumptions give E[X | G]."""
        averages = (Kind.MEAN, Kind.MOMENT)
        for finer in dict.fromkeys(a.random for a in list(self.definitions) if a.kind in averages):
            if given < finer and not randomness(term) <= finer:
                inner = self.simplified(self.expect(term, finer))
                if not any(atom.kind in averages and atom.random == finer for atom in inner.free):
                    self.used[TOWER] += 1
                    self.averaged[term] = None
                    return self.expect(inner, given)
        return None

    def _by_independence(self, term: Value, given: Given) -> Value | None:
        ((monomial, _),) = term.terms.items()
        parts = [(Value.term((power,)), power[0].random) for power in monomial]
        parts += [(ONE, frozenset([item])) for item in given]
        for groups, shared in self._splits([owners for _, owners in parts], given):
            factors = [Value.product(parts[place][0] for place in group) for group in groups]
            kept = [shared | given.intersection(o for p in group for o in parts[p][1]) for group in groups]
            if [(factor, known) for factor, known in zip(factors, kept, strict=True) if factor != ONE] != [
                (term, given)
            ]:
                self.used[INDEPENDENCE] += 1
                return Value.product(map(self.expect, factors, kept))
        return None

    def _splits(self, owners: Sequence[Given], given: Given) -> Iterable[tuple[list[list[int]], Given]]:
        """Independent groups of the places, with what they are independent given."""
        places, lineages = list(range(len(owners))), [lineage(*each) for each in owners]
        links = [(a, b) for a in places for b in places if not lineages[a].isdisjoint(lineages[b])]
        yield connected_components((places, links)), frozenset()
        for groups, shared in self.independences:
            homes = [
                next((k for k, group in enumerate(groups) if each <= group | shared), None) for each in owners
            ]
            if shared <= given and None not in homes:
                yield [[place for place in places if homes[place] == k] for k in range(len(groups))], shared

    def are_independent(self, owners: Sequence[Given], given: Given) -> bool:
        """Whether the laws, or one assumption, say that these are mutually independent."""
        splits = self._splits([*owners, *(frozenset([item]) for item in given)], given)
        return any(
            all(sum(place < len(owners) for place in group) <= 1 for group in groups)
            and shared in (given, frozenset())
            for groups, shared in splits
        )

    # Independent draws.

    def _is_of_draws(self, owners: Given, given: Given) -> bool:
        """Whether only draws are random here, and those at different positions are independent."""
        drawn = lineage(*owners) - lineage(*given)
        is_sequence = (isinstance(s, Sample) or isinstance(s.law, UnlikeDraws) for s in drawn)
        return (
            all(is_sequence)
            and sources(*owners) - sources(*given) <= drawn
            and lineage(*given) <= sources(*given)
        )

    def _by_positions(self, term: Value, given: Given) -> Value | None:
        if not self._is_of_draws(randomness(term), given):
            return None
        if any(atom.bound and atom.random - given for atom in term.free):
            return self._of_product(term, given) or self._of_least(term, given)
        positions = {atom: _positions(atom.value, given) for atom in term.atoms}
        if any(len(own) != 1 for own in positions.values()):
            return None
        if (
            len(everywhere := sorted(frozenset().union(*positions.values()), key=lambda p: sorted(p.atoms)))
            > 1
        ):
            return self._apart(term, given, list(combinations(everywhere, 2)))
        draws = [atom for atom in term.free if atom.kind is Kind.DRAW and isinstance(atom.label[0], Sample)]
        alike = {
            d: self.variable(next(v for v in d.label[0].variables if v.name == d.label[1])) for d in draws
        }
        is_apart = lineage(*given).isdisjoint(sources(*(v for d in draws for v in d.label[0].variables)))
        return self.expect(self.substitute(term, alike), given) if draws and is_apart else None

    def _apart(self, term: Value, given: Given, pairs: list[tuple[Value, Value]]) -> Value | None:
        """Where two positions meet they are one draw. Where none do, the mean is a product."""
        if not pairs:
            self.used[INDEPENDENCE] += 1
            ((monomial, _),) = term.terms.items()
            groups: dict[frozenset[Value], Value] = {}
            for power in monomial:
                own = _positions(power[0].value, given)
                groups[own] = groups.get(own, ONE) * Value.term((power,))
            return Value.product(self.expect(group, given) for group in groups.values())
        (first, second), rest = pairs[0], self._apart(term, given, pairs[1:])
        if rest is None or not (meets := self.indicator(first - second, ZERO)):
            return rest
        if (solved := self.solution(first - second, sorted((first - second).atoms, reverse=True))) is None:
            return None
        return self.choice(meets, self.expect(self.substitute(term, dict([solved])), given), rest)

    def _of_product(self, term: Value, given: Given) -> Value | None:
        """The mean of a product over the draws is the product of the means."""
        ((monomial, _),) = term.terms.items()
        index, body = None, ONE
        for atom, power in monomial:
            parts = atom.args[0].split(lambda other: other.random - given) if atom.kind is Kind.EXP else {}
            total = Value.term(next(iter(parts))).atom if parts else atom
            is_product = total is not None and total.kind is (Kind.SUM if parts else Kind.PRODUCT)
            if total is None or not is_product or len(total.bound) > 1 or not self.is_finite(total.bound[0]):
                return None
            (own,), inner = self.opened(total, term.free)
            if own is not (index := own if index is None else index):
                return None
            body *= (
                self.exp(inner * next(iter(parts.values())) * power) if parts else self.raised(inner, power)
            )
        if (
            index is None
            or _positions(body, given) != {index.value}
            or any(a.bound and a.random for a in body.free)
        ):
            return None
        self.used[INDEPENDENCE] += 1
        return self.product([index], self.expect(body, given)) if self.runs_upwards(index) else None

    def _of_least(self, term: Value, given: Given) -> Value | None:
        """The least of independent variables with exponential tails has one, at the total of their rates."""
        (((atom, power), *others),) = term.terms
        if others or atom.kind is not Kind.GREATEST or power < 0 or not self.is_nonnegative(-atom.value):
            return None
        level = self.symbol(_LEVEL)
        tail = self.expect(self.indicator(-atom.value - level, POSITIVE), given)
        rate = self.simplified(-self.log(tail) * self.reciprocal(level)) if self.is_positive(tail) else level
        if level.atom in rate.free or not self.is_positive(rate):
            return None
        return self.raised(-rate, -power) * factorial(int(power))

    # What the laws give.

    def _by_moments(self, term: Value, given: Given) -> Value | None:
        (monomial,) = term.terms
        if given or not (coordinates := self._coordinates(monomial)):
            return None if given else self._by_generating_function(term)
        laws = {_variable(owner).source for owner, _ in coordinates}
        seal = laws.pop()
        if laws or seal.parents:
            return None
        if isinstance(seal.law, Arbitrary) and seal.law.variance is not None and len(coordinates) == 2:
            found: Value | None = (
                self.read(seal.law.variance) + self.expect(self.variable(coordinates[0][0])) ** 2
            )
        elif not isinstance(seal.law, ArbitraryJoint):
            try:
                moment = seal.law.moment(len(coordinates)) if seal.law.dimension == 1 else None
            except NoClosedForm:
                return None
            if moment is not None and moment.has(S.Infinity, S.NegativeInfinity, S.NaN):
                raise unsupported(
                    f"the moment of order {len(coordinates)} of {seal}, which may not be finite"
                )
            found = None if moment is None else self.read(moment)
        else:
            found = self._joint_moment(seal.law, coordinates)
        self.used[MOMENTS] += found is not None
        return found

    def _coordinates(self, monomial: Monomial) -> list[tuple[Basic, Value]]:
        found = [self._coordinate(atom) if power > 0 else None for atom, power in monomial]
        listed = [
            each for each, (_, power) in zip(found, monomial, strict=True) if each for _ in range(int(power))
        ]
        return listed if None not in found else []

    def _joint_moment(self, law: ArbitraryJoint, coordinates: list[tuple[Basic, Value]]) -> Value | None:
        """E[x R] = m E[R] + the sum of Cov(x, y) E[R / y] over the factors y of R: Stein's lemma."""
        if not coordinates:
            return ONE
        if len(coordinates) > law.finite_moments or (len(coordinates) > 1 and not law.args[2]):
            return None
        (owner, position), *rest = coordinates
        place, parts = _variable(owner).args[1], []
        if law.args[1]:
            mean = self.entry(self.read_matrix(law.args[1][place]), position, ONE)
        elif not rest:
            return None
        else:
            mean = self.expect(self.entry(self.read_matrix(owner), position, ONE))
        for k, (other, column) in enumerate(rest):
            covariance = self.entry(
                self.read_matrix(law.args[2][place][_variable(other).args[1]]), position, column
            )
            parts.append(covariance * (self._joint_moment(law, rest[:k] + rest[k + 1 :]) or NOTHING))
        others = Value.product(self.entry(self.read_matrix(other), at, ONE) for other, at in rest)
        return Value.total(parts) + (mean and mean * self.expect(others))

    def _by_generating_function(self, term: Value) -> Value | None:
        """E[exp(Y)] = exp(E[Y] + Var(Y)/2), for Y linear in a normal column."""
        owners = randomness(term)
        if not all(
            isinstance(o, RandomColumn) and isinstance(_variable(o).source.law, NormalColumn) for o in owners
        ):
            return None
        if any(atom.kind is not Kind.EXP or not atom.is_real for atom in term.atoms) or lineage(
            *owners
        ) != sources(*owners):
            return None
        exponent = self.log(term)
        if not self.is_affine(exponent):
            return None
        mean = self.expect(exponent)
        return self.exp(mean + self.expect((exponent - mean) ** 2) * fmpq(1, 2))

    @staticmethod
    def is_affine(value: Value) -> bool:
        """Whether each term has at most one random factor: a variable, or a word with one random column."""
        for monomial in value.split(lambda atom: atom.random):
            for atom, power in monomial:
                letters = [x for x in atom.label if x.random] if atom.kind is Kind.TRACE else [atom]
                kinds = [(x.args[0].atom if x.kind is Kind.TRANSPOSE else x).kind for x in letters]
                if len(monomial) > 1 or power != 1 or kinds not in ([Kind.MATRIX], [Kind.VARIABLE]):
                    return False
        return True

    def _by_engine(self, term: Value, given: Given) -> Value | None:
        if self.ask is None or (given and any(atom.kind is Kind.DRAW for atom in term.free)):
            return None
        if any(atom.kind is Kind.DRAW for atom in term.free) and len(_positions(term, given)) > 1:
            return None
        try:
            value = self.ask(Expectation(as_variables(self.write(term)), sorted(given, key=str)))
            self.used[MOMENTS] += value is not None
            return None if value is None else self.read(value)
        except (NoClosedForm, Undefined):
            return None

    def _as_moment(self, term: Value, given: Given) -> Value | None:
        """An entry of the matrix E[x] or E[x y'], which then stands in words as any matrix does."""
        coordinates = sorted(self._coordinates(next(iter(term.terms))), key=lambda pair: str(pair[0]))
        if not 1 <= len(coordinates) <= 2 or not any(
            isinstance(owner, RandomColumn) for owner, _ in coordinates
        ):
            return None
        owners, positions = zip(*coordinates, strict=True)
        return self.entry(self._moment(owners, given), positions[0], positions[1] if positions[1:] else ONE)

    def _moment(self, owners: tuple[Basic, ...], given: Given) -> Matrix:
        rows, cols = (*(getattr(owner, "rows", S.One) for owner in owners), S.One)[:2]
        is_symmetric = len(owners) == 2 and owners[0] == owners[1]
        transposed = partial(self._moment, owners, given) if is_symmetric else None
        return self.atom(
            Kind.MOMENT, (owners, given), (), None, shape=(rows, cols), random=given, transposed=transposed
        )

    def _with_first_of_law(self, term: Value, given: Given) -> Value:
        """Two variables with one law have the same means."""
        (owner, *others), variables = randomness(term), [a for a in term.free if a.kind is Kind.VARIABLE]
        if given or others or len(variables) != 1 or not isinstance(owner, RandomVariable):
            return term
        if any(atom.kind in (Kind.MEAN, Kind.OPAQUE) and atom.random for atom in term.free):
            return term
        if isinstance(law := owner.source.law, (Arbitrary, ArbitraryJoint)) and not law.args[-1].name:
            return term  # two laws that are only written alike may be meant to differ
        first = self._first_with_law.setdefault((owner.source.law, owner.args[1]), owner)
        return self.substitute(term, {variables[0]: self.variable(first)})


def _variable(owner: Basic) -> Expr:
    return owner.args[0] if isinstance(owner, RandomColumn) else owner


def _positions(value: Value, given: Given) -> frozenset[Value]:
    """Those of the draws in it that are not given."""
    return frozenset(
        atom.args[0] for atom in value.free if atom.kind is Kind.DRAW and not atom.random <= given
    )
