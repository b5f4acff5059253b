"""Powers, exponentials, logarithms, gamma functions and indicators, under the signs that are known.

A power x^a is exp(a log|x| + i pi a [x < 0]), so its laws hold whatever the sign of x. At x = 0 they hold by
continuity, which is why a base with an indicator in it is left closed.
"""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from math import floor, prod
from typing import Any

import sympy
from flint import fmpq
from sympy import Expr, S, Symbol, factorrat

from exactlearn.decide.unknowns import facts, sign_limits
from exactlearn.errors import Undefined
from exactlearn.limits.budget import check_size
from exactlearn.numbers.functions import FUNCTIONS
from exactlearn.numbers.rationals import from_fmpq, to_fmpq

from .linear_maps import LinearMap
from .ring import primitive
from .signs import Signs, opposite
from .terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NOTHING,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Exponent,
    Kind,
    Monomial,
    Value,
    times,
)

_LONGEST_SHIFT = 60  # of a gamma function's argument
_TRIAL_DIVISION = 2**15
INDICATOR = {"limit": 2, "sign": NONNEGATIVE, "is_integer": True}
_ODD = (sympy.sin, sympy.erf, sympy.atan, sympy.asin, sympy.asinh, sympy.atanh, sympy.erfinv)


def as_exponent(number: fmpq) -> Exponent:
    return int(number.p) if number.q == 1 else Fraction(int(number.p), int(number.q))


def has_indicator(value: Value) -> bool:
    return any(atom.is_indicator for atom in value.free)


def declared(unknown: Expr) -> dict[str, Any]:
    """The traits of an atom for a symbol, an indexed entry or the value of an unknown function."""
    known, sign = facts(unknown), ANY
    for side, is_strict in sign_limits(known):
        sign &= (POSITIVE if side > 0 else NEGATIVE) | (0 if is_strict else ZERO)
    return {
        "sign": sign & NONZERO if known.get("zero") is False else sign,
        "is_integer": known.get("integer", False),
    }


class Scalars(Signs):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self._exponents = LinearMap(self, lambda atom: True)
        self._exponents.add(ONE, ONE)
        self.half_turn = self.intern(Kind.SYMBOL, S.ImaginaryUnit * S.Pi, (), None, is_real=False)

    def created(self, atom: Atom) -> None:
        if atom.is_integer and atom.sign == POSITIVE and not atom.facts:
            atom.facts = (atom.value - 1,)

    def symbol(self, symbol: Symbol) -> Value:
        traits = {"sign": POSITIVE} if symbol.is_NumberSymbol else declared(symbol)
        return self.atom(Kind.SYMBOL, symbol, (), None, **traits)

    def function(self, kind: Any, *args: Value) -> Value:
        """A function of SymPy's, of which little is used but its range."""
        args = tuple(map(self.simplified, args))
        if all(arg.constant is not None for arg in args):
            number = kind(*(from_fmpq(arg.offset) for arg in args))
            if number.is_Rational:
                return Value.of(to_fmpq(number))
            if not number.is_finite and number.is_finite is not None:
                raise Undefined(f"{kind.__name__} has no finite value there")
        if kind in (*_ODD, sympy.cos) and primitive(args[0])[0] < 0:
            return self.function(kind, -args[0]) * (-1 if kind in _ODD else 1)
        traits: dict[str, Any] = {"is_integer": kind in (sympy.floor, sympy.ceiling)}
        if traits["is_integer"] and args[0].is_integer:
            return args[0]
        if kind is sympy.sin:
            traits |= {"limit": 2, "overflow": 1 - self.function(sympy.cos, *args) ** 2}
        if kind is sympy.gamma and self.is_positive(args[0]):
            traits["sign"] = POSITIVE
        elif kind in FUNCTIONS and FUNCTIONS[kind].values.low.is_nonnegative:
            traits["sign"] = NONNEGATIVE
        build = self.gamma if kind is sympy.gamma else partial(self.function, kind)
        return self.atom(Kind.FUNCTION, kind, args, build, **traits)

    def gamma(self, value: Value) -> Value:
        """gamma(x + 1) = x gamma(x), to an argument whose constant term is above 0 and at most 1."""
        value = self.simplified(value)
        shift = -floor(Fraction(as_exponent(-value.offset))) - 1
        if value.constant is not None:
            check_size(abs(shift), 10**4, "factors", "use smaller numbers")
        elif abs(shift) > _LONGEST_SHIFT:
            shift = 0
        base = value - shift
        is_half = base.constant == fmpq(1, 2)
        start = self.power(self.symbol(S.Pi), base) if is_half else self.function(sympy.gamma, base)
        steps = Value.product(base + k for k in (range(shift) if shift > 0 else range(shift, 0)))
        return start * (steps if shift > 0 else self.reciprocal(steps))

    # Indicators.

    def indicator(self, value: Value, signs: int) -> Value:
        """1 where the value has one of the signs, and else 0."""
        value = self.simplified(value)
        possible = self.sign(value)
        if not possible & ~signs or not possible & signs:
            return ONE if possible & signs else NOTHING
        inner = [atom for atom in value.atoms if atom.is_indicator]
        if inner:
            held, failed = (self.substitute(value, {max(inner): case}) for case in (ONE, NOTHING))
            return self.choice(max(inner).value, self.indicator(held, signs), self.indicator(failed, signs))
        constant, factors = self.factor(value)
        parts = {
            part: exponent
            for part, exponent in factors.items()
            if self.sign(part) not in (POSITIVE, NEGATIVE)
        }
        flips = sum(self.sign(part) == NEGATIVE and exponent % 2 == 1 for part, exponent in factors.items())
        if all(exponent.denominator == 1 for exponent in parts.values()):
            value = Value.product(part ** (2 - int(exponent) % 2) for part, exponent in parts.items())
            signs = opposite(signs) if (constant < 0) != bool(flips % 2) else signs
        if (logarithms := self._as_logarithms(value)) is not None:
            return self.indicator(logarithms, signs)
        if not value.atoms:
            return ONE if self.sign(value) & signs else NOTHING
        scale, value = primitive(value)
        return self._of_primitive(value, signs if scale > 0 else opposite(signs))

    def _as_logarithms(self, value: Value) -> Value | None:
        """log a - log b for a - b, where both are positive and one is an exponential."""
        sides = sorted((Value({m: w}) for m, w in value.terms.items()), key=self.sign)
        if [*map(self.sign, sides)] != [NEGATIVE, POSITIVE]:
            return None
        is_exponential = any(atom.kind is Kind.EXP and atom.args[0].atoms for atom in value.atoms)
        return self.log(sides[1]) - self.log(-sides[0]) if is_exponential else None

    def _of_primitive(self, value: Value, signs: int) -> Value:
        possible = self.sign(value)
        chances = {ZERO: NOTHING, NEGATIVE: NOTHING, POSITIVE: NOTHING}
        *tested, last = (sign for sign in chances if sign & possible)
        for sign in tested:
            kind = Kind.BELOW if sign == NEGATIVE else Kind.EQUAL
            atom = self.intern(kind, None, [value], partial(self.indicator, signs=sign), **INDICATOR)
            atom.excludes = chances[ZERO].atom
            chances[sign] = self.value_of(atom)
        chances[last] = 1 - Value.total(chances.values())
        return Value.total(chance for sign, chance in chances.items() if sign & signs)

    @staticmethod
    def choice(indicator: Value, held: Value, failed: Value) -> Value:
        return failed + indicator * (held - failed)

    def pinned(self, value: Value) -> Value:
        """With x = a put into each term that has the indicator of that as a factor."""
        for delta in sorted((atom for atom in value.atoms if atom.kind is Kind.EQUAL), reverse=True):
            plain = (atom for atom in sorted(delta.args[0].atoms, reverse=True) if not atom.limit)
            if (solved := self.solution(delta.args[0], plain)) and (line := value.line(delta)):
                try:
                    value = line[1] + delta.value * self.substitute(line[0], dict([solved]))
                except Undefined:
                    continue
        return value

    def absolute(self, value: Value) -> Value:
        constant, factors = self.factor(self.simplified(value))
        parts = (self.raised(self._magnitude(part), exponent) for part, exponent in factors.items())
        return Value.product(parts) * abs(constant)

    def _magnitude(self, factor: Value) -> Value:
        sign, atom = self.sign(factor), factor.atom
        if atom is not None and atom.kind is Kind.EXP:
            return ONE if self.half_turn in atom.args[0].atoms else factor
        if self.is_sign(factor):
            return ONE
        if sign & NEGATIVE and sign & POSITIVE:
            return factor * (1 - self.indicator(factor, NEGATIVE) * 2)
        return -factor if sign & NEGATIVE else factor

    # Logarithms and powers.

    def log(self, value: Value) -> Value:
        """The logarithm of its absolute value."""
        constant, factors = self.factor(self.simplified(value))
        if not constant:
            raise Undefined("it takes the logarithm of zero")
        primes = factorrat(abs(from_fmpq(constant)), limit=_TRIAL_DIVISION)
        parts = {Value.of(int(prime)): int(count) for prime, count in primes.items() if prime != 1} | factors
        return Value.total(self._logarithm(part) * exponent for part, exponent in parts.items())

    def _logarithm(self, factor: Value) -> Value:
        atom = factor.atom
        if atom is not None and atom.kind is Kind.EXP:
            return NOTHING if self.half_turn in atom.args[0].atoms else atom.args[0]
        if atom is not None and atom.kind is Kind.ROOT:
            return self.log(atom.args[0])
        if self.is_sign(factor):
            return NOTHING
        size = factor if self.is_nonnegative(factor) else -factor if self.is_nonnegative(-factor) else None
        sign = ANY if size is None else self.sign(size - 1)
        found = self.intern(Kind.LOG, None, [factor], self.log)
        found.sign = found.sign & sign or found.sign
        return self.value_of(found)

    def complex_log(self, value: Value, is_split: bool) -> Value:
        """A logarithm whose exponential is the value. `is_split` allows any branch, as a whole power does."""
        constant, factors = self.factor(self.simplified(value))
        if not is_split or any(exponent.denominator != 1 for exponent in factors.values()):
            turns = self.indicator(value, NEGATIVE)
        else:
            parts = (self._turns(part) * exponent for part, exponent in factors.items())
            turns = Value.total(parts) + int(constant < 0)
        return self.log(value) + self.half_turn.value * turns

    def _turns(self, factor: Value) -> Value:
        if (atom := factor.atom) is not None and atom.kind is Kind.EXP:
            return (atom.args[0].line(self.half_turn) or (NOTHING,))[0]
        return ONE if self.is_nonnegative(-factor) else self.indicator(factor, NEGATIVE)

    def exp(self, value: Value) -> Value:
        terms = self.simplified(value).terms.items()
        return Value.product(self._exponential(monomial, weight) for monomial, weight in terms)

    def _exponential(self, monomial: Monomial, weight: fmpq) -> Value:
        atoms, exponent = dict(monomial), as_exponent(weight)
        if self.half_turn in atoms:
            rest = Value.term(times(monomial, ((self.half_turn, 1),), -1))
            if weight.q == 1 and rest.is_integer:
                if exponent % 2 == 0:
                    return ONE
                if all(atom.is_indicator for atom in rest.atoms):
                    return 1 - rest * 2
                traits = {"limit": 2, "overflow": ONE, "sign": NONZERO, "is_real": True}
                return self.atom(Kind.EXP, None, [Value.term(monomial)], self.exp, **traits)
        elif indicators := [atom for atom in atoms if atom.is_indicator]:
            others = tuple(power for power in monomial if power[0] is not indicators[0])
            if not any(atom.kind is Kind.LOG and not self.is_nonzero(atom.args[0]) for atom in atoms):
                return self.choice(indicators[0].value, self._exponential(others, weight), ONE)
        term = Value.term(monomial)
        if (only := term.atom) is not None and only.kind is Kind.LOG:
            return self._rational_power(self._magnitude(only.args[0]), exponent)
        if (known := self._exponents.image(term)) is None:
            self._exponents.add(term, term)
        elif known != term:
            return Value.product(self._exponential(m, w * weight) for m, w in known.terms.items())
        sign = ANY if self.half_turn in atoms else NONNEGATIVE if self._has_log_of_zero(term) else POSITIVE
        found = self.intern(Kind.EXP, None, [term], self.exp)
        found.sign &= sign
        if found.limit:  # a whole power of -1, of which this is a root
            return self.opaque_power(found.value, Value.of(exponent))
        return self.raised(self.value_of(found), exponent)

    def _has_log_of_zero(self, exponent: Value) -> bool:
        """Whether its exponential may stand for a power of 0, or for a product with a factor 0."""
        return any(
            self._has_log_of_zero(atom.args[0]) if atom.bound else not self.is_nonzero(atom.args[0])
            for atom in exponent.atoms
            if atom.bound or atom.kind is Kind.LOG
        )

    def _rational_power(self, base: Value, exponent: Exponent) -> Value:
        """Of a base that is not negative, and is not to be factored."""
        whole = floor(exponent)
        if whole == exponent or base == ONE:
            return self.raised(base, whole)
        if (atom := base.atom) is not None and (atom.is_indicator or atom.kind is Kind.EXP):
            return base if atom.is_indicator else Value.term(((atom, exponent),))
        root = self.intern(Kind.ROOT, None, [base], self.absolute, limit=1, overflow=base, sign=NONNEGATIVE)
        root.sign = POSITIVE if self.is_nonzero(base) else root.sign
        return self.raised(base, whole) * Value.term(((root, exponent - whole),))

    def power(self, base: Value, exponent: Value, is_whole: bool = False) -> Value:
        base, exponent = self.simplified(base), self.simplified(exponent)
        if exponent.whole is not None:
            return self.raised(base, exponent.whole)
        if base == ONE or (self.is_zero(base) and self.is_positive(exponent)):
            return base if base == ONE else NOTHING
        if exponent.constant is not None and (self.sign(base) & POSITIVE or not base):
            return self._root(base, as_exponent(exponent.offset))
        if self.is_zero(base) or not self.is_continuous(base):
            return self.opaque_power(base, exponent)
        return self.exp(exponent * self.complex_log(base, is_whole or exponent.is_integer))

    def is_continuous(self, base: Value) -> bool:
        """Whether the base is 0 on no open set."""
        parts = self.factor(base)[1]
        return all(not has_indicator(part) or self.is_sign(part) or self.is_nonzero(part) for part in parts)

    def opaque_power(self, base: Value, exponent: Value) -> Value:
        sign = self.sign(base) if self.is_nonnegative(base) else ANY
        return self.atom(
            Kind.FUNCTION, sympy.Pow, [base, exponent], self.power, sign=sign | (sign & ZERO and POSITIVE)
        )

    def _root(self, base: Value, exponent: Exponent) -> Value:
        """Where it is defined, the base is its own absolute value."""
        constant, factors = self.factor(base)
        if not constant:
            raise Undefined("it divides by zero")
        primes = factorrat(abs(from_fmpq(constant)), limit=_TRIAL_DIVISION)
        powers: list[tuple[Value, Exponent]] = [
            (Value.of(int(prime)), int(count)) for prime, count in primes.items()
        ]
        for part, count in factors.items():
            is_root = part.atom is not None and part.atom.kind is Kind.ROOT
            powers.append((part.atom.args[0] if part.atom and is_root else self._magnitude(part), count))
        return prod((self._rational_power(part, count * exponent) for part, count in powers), start=ONE)


SIGNS = {"<": NEGATIVE, "<=": NONPOSITIVE, "==": ZERO, "!=": NONZERO, ">=": NONNEGATIVE, ">": POSITIVE}
