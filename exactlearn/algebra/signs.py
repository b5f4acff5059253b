"""The signs of values: from those of their atoms and factors, and from facts combined linearly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sympy import Expr

from exactlearn import decide
from exactlearn.errors import InvalidModel

from .ring import Ring, primitive
from .terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Atom,
    Exponent,
    Kind,
    Monomial,
    Value,
    graded,
    times,
)

_DEPTH, _MOST_NEW_TERMS = 3, 2
_MOST_TERMS = 60  # of a value whose sign is sought beyond that of its terms


class Fact(NamedTuple):
    """That a value is at least 0, or above it."""

    value: Value
    is_strict: bool = False
    reason: str = ""


def opposite(sign: int) -> int:
    return sign & ZERO | (POSITIVE if sign & NEGATIVE else 0) | (NEGATIVE if sign & POSITIVE else 0)


def of_product(one: int, other: int) -> int:
    return (one & ZERO) | (other if one & POSITIVE else 0) | (opposite(other) if one & NEGATIVE else 0)


def of_power(sign: int, exponent: Exponent) -> int:
    if exponent.denominator == 1 and exponent % 2 == 0:
        sign = sign & ZERO | (POSITIVE if sign & NONZERO else 0)
    return sign


def of_sum(signs: Iterable[int]) -> int:
    listed = set(signs) or {ZERO}
    for strict, weak in ((POSITIVE, NONNEGATIVE), (NEGATIVE, NONPOSITIVE)):
        if all(not sign & ~weak for sign in listed):
            return ZERO if listed == {ZERO} else strict if strict in listed else weak
    return ANY


class Signs(Ring):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.facts: list[Fact] = []
        self.known: dict[Value, int] = {}  # the signs of primitive polynomials
        self.learned = 0  # how often more became known, after which a second reading may go further

    def write(self, value: Value) -> Expr:
        raise NotImplementedError

    def is_nonnegative(self, value: Value) -> bool:
        return not self.sign(value) & NEGATIVE

    def is_positive(self, value: Value) -> bool:
        return self.sign(value) == POSITIVE

    def sign(self, value: Value) -> int:
        if not value.atoms:
            return POSITIVE if value.offset > 0 else NEGATIVE if value else ZERO
        memo = self.memos["sign"]
        if value not in memo:
            memo[value] = sign = self._by_terms(value)
            if sign not in (POSITIVE, NEGATIVE) and len(value.terms) <= _MOST_TERMS:
                memo[value] = sign = sign & self._by_factors(value) or sign
                if sign not in (POSITIVE, NEGATIVE):
                    memo[value] = sign & self._by_facts(value) or sign
        return self.memos["sign"].get(value, memo[value])

    def _of_monomial(self, monomial: Monomial) -> int:
        sign = POSITIVE
        for atom, exponent in monomial:
            own = self.sign(atom.args[0]) if atom.kind is Kind.RECIPROCAL else atom.sign
            if len(monomial) > 1 and own & NEGATIVE and own & POSITIVE and self.facts:
                own = self.sign(atom.value)
            sign = of_product(sign, of_power(own, exponent) if atom.is_real else ANY)
        return sign

    def _by_terms(self, value: Value) -> int:
        signs = [
            self._of_monomial(monomial) if weight > 0 else opposite(self._of_monomial(monomial))
            for monomial, weight in value.terms.items()
        ]
        if len(signs) == 1:  # a sum forgets that its one term is not 0
            return signs[0]
        sign = of_sum(signs)
        if self.known and value:
            scale, part = primitive(value)
            known = self.known.get(part, ANY)
            sign = sign & (known if scale > 0 else opposite(known)) or sign
        return sign

    def _by_factors(self, value: Value) -> int:
        if all(atom.kind in _OF_CONSTANTS and _is_constant(atom) for atom in value.free):
            return {1: POSITIVE, 0: ZERO, -1: NEGATIVE, None: ANY}[decide.sign(self.write(value))]
        constant, factors = self.factor(value)
        if len(value.terms) == 1 or (len(factors) == 1 and 1 in factors.values()):
            return ANY
        sign = self.sign(Value.of(constant))
        for part, exponent in factors.items():
            is_real = all(atom.is_real for atom in part.atoms)
            own = NONZERO if self.is_sign(part) else self.sign(part)
            sign = of_product(sign, of_power(own, exponent) if is_real else ANY)
        return sign

    def _by_facts(self, value: Value) -> int:
        facts = self.facts_about(value)
        for side, strict, weak in ((value, POSITIVE, NONNEGATIVE), (-value, NEGATIVE, NONPOSITIVE)):
            for is_strict in (True, False) if facts else ():
                if self.combination(side, facts, is_strict, _DEPTH) is not None:
                    return strict if is_strict else weak
        return ANY

    def facts_about(self, value: Value) -> list[Fact]:
        """Those that share an atom with the value, or with one another."""
        atoms, found = set(value.atoms), []
        for _ in range(_DEPTH):
            own = (Fact(fact, atom.kind is Kind.POINT) for atom in sorted(atoms) for fact in atom.facts)
            found = [*own, *(fact for fact in self.facts if not atoms.isdisjoint(fact.value.atoms))]
            atoms.update(*(fact.value.atoms for fact in found))
        return found

    def combination(
        self, value: Value, facts: Sequence[Fact], is_strict: bool, depth: int, is_thorough: bool = False
    ) -> list[Fact] | None:
        """Facts whose nonnegative multiples, taken from the value, leave what is plainly not negative."""
        sign = self.sign if is_thorough else self._by_terms
        if not sign(value) & (NONPOSITIVE if is_strict else NEGATIVE):
            return []
        if not depth:
            return None
        self.check_time()
        doubtful = [m for m, w in value.terms.items() if m and self._by_terms(Value({m: w})) & NEGATIVE]
        targets = (
            doubtful if doubtful and is_thorough else [max(doubtful, key=graded)] if doubtful else value.terms
        )
        for place, fact in enumerate(facts):
            for weight in self._multipliers(value, fact.value, targets):
                rest = value - weight * fact.value
                if (
                    len(rest.terms) <= len(value.terms) + _MOST_NEW_TERMS
                    and not (own := sign(weight)) & NEGATIVE
                ):
                    is_still_strict = is_strict and not (fact.is_strict and own == POSITIVE)
                    others = [*facts[:place], *facts[place + 1 :]]
                    if (
                        found := self.combination(rest, others, is_still_strict, depth - 1, is_thorough)
                    ) is not None:
                        return [fact, *found]
        return None

    @staticmethod
    def _multipliers(value: Value, fact: Value, targets: Iterable[Monomial]) -> Iterator[Value]:
        """Each takes a target out of the value: alone, or with all that share a monomial of the fact."""
        seen = set()
        for pivot, scale in fact.terms.items() if not value.atoms.isdisjoint(fact.atoms) else ():
            own = {rest: value.terms[m] / scale for m in targets if (rest := _over(m, pivot)) is not None}
            every = {
                r: w / scale for m, w in value.terms.items() if own and (r := _over(m, pivot)) is not None
            }
            for multiplier in (Value(every), *(Value({m: w}) for m, w in own.items() if len(own) < 4)):
                if multiplier and multiplier not in seen:
                    seen.add(multiplier)
                    yield multiplier

    def learn(self, value: Value, sign: int, is_assumed: bool = False, always: bool = False) -> None:
        """Notes a sign. With `always` it holds whatever the symbols are, and so holds of a lone factor."""
        value = self.simplified(value)
        if not (own := self.sign(value)) & ~sign:
            return
        if not own & sign:
            if is_assumed:
                raise InvalidModel("the assumptions contradict each other: drop or correct one")
            return
        constant, factors = self.factor(value)
        if not sign & ZERO:
            for part in factors:
                self._restrict(part, NONZERO)
        rest, open_parts = self.sign(Value.of(constant)), []
        for part, exponent in factors.items():
            known = of_power(self.sign(part), exponent)
            if known & NEGATIVE and known & POSITIVE:
                open_parts.append(part)
            else:
                rest = of_product(rest, known & NONZERO if always or exponent < 0 else known)
        if len(open_parts) == 1 and rest in (POSITIVE, NEGATIVE):
            self._restrict(open_parts[0], sign if rest == POSITIVE else opposite(sign))
        self._restrict(value, sign)

    def _restrict(self, value: Value, sign: int) -> None:
        scale, part = primitive(value)
        sign = sign if scale > 0 else opposite(sign)
        before = self.known.get(part, ANY) if part.atom is None else part.atom.sign
        if not (after := before & sign) or after == before:
            return
        if part.atom is not None:
            part.atom.sign = after
        self.known[part] = after
        if not (after & NEGATIVE and after & POSITIVE):
            side, is_strict = part if after & POSITIVE else -part, not after & ZERO
            self.facts.append(Fact(side - 1) if is_strict and side.is_integer else Fact(side, is_strict))
        self.learned += 1
        self.memos.pop("sign", None)


def _over(monomial: Monomial, pivot: Monomial) -> Monomial | None:
    """The quotient, if the two share an atom and only positive symbols are lacking."""
    powers = dict(monomial)
    lacking = [atom for atom, exponent in pivot if powers.get(atom, 0) / exponent < 1]
    is_divisible = all(atom.sign == POSITIVE and atom.kind in (Kind.SYMBOL, Kind.EXP) for atom in lacking)
    return times(monomial, pivot, -1) if len(lacking) < len(pivot) and is_divisible else None


_OF_CONSTANTS = (Kind.SYMBOL, Kind.FUNCTION, Kind.RECIPROCAL, Kind.ROOT, Kind.EXP, Kind.LOG)


def _is_constant(atom: Atom) -> bool:
    return atom.is_real and (atom.kind is not Kind.SYMBOL or bool(atom.label.is_NumberSymbol))
