"""Masses, rational or symbolic. Work on them is counted, not timed, so a refusal is the same everywhere."""

from __future__ import annotations

from typing import TypeAlias

from flint import fmpq
from sympy import Add, Expr, Mul, S

from exactlearn.errors import TooLarge
from exactlearn.limits.budget import over_budget, raised
from exactlearn.numbers.rationals import from_fmpq, to_fmpq

STEPS = 50_000_000  # a step is about a microsecond
OUTCOMES = 3_000_000  # held at once
RATIONAL = 4  # steps for an operation on fractions
SYMBOLIC = 200  # steps for an operation in SymPy
_BITS = 32  # of each exponent in a monomial


def _refusal() -> TooLarge:
    return over_budget(
        "the value stands, but it is too large to recheck by enumeration: "
        "verify the same question with a smaller sample or a law with fewer values"
    )


class Effort:
    def __init__(self) -> None:
        self.left = raised(STEPS)

    def foresee(self, steps: int, outcomes: int = 0) -> None:
        """Refuses now if so much work, or so long a table, lies ahead."""
        if steps > self.left or outcomes > raised(OUTCOMES):
            raise _refusal()

    def spend(self, steps: int) -> None:
        self.foresee(steps)
        self.left -= steps


class Polynomial:
    """Coefficients by monomial. A monomial is one integer with a field for each exponent.

    Nested SymPy sums would do, but they double in size with each link of a chain.
    """

    def __init__(self, terms: dict[int, fmpq], effort: Effort) -> None:
        self.terms, self.effort = terms, effort

    def __iadd__(self, other: Mass | int) -> Polynomial:
        for monomial, coefficient in _terms(other).items():
            self.terms[monomial] = self.terms.get(monomial, 0) + coefficient
        return self

    def __radd__(self, other: fmpq | int) -> Polynomial:
        return Polynomial(dict(self.terms), self.effort).__iadd__(other)

    def __mul__(self, other: Mass | int) -> Polynomial:
        factor = _terms(other)
        self.effort.spend(3 + 2 * len(self.terms) * len(factor))
        terms: dict[int, fmpq] = {}
        for first, one in self.terms.items():
            for second, another in factor.items():
                terms[first + second] = terms.get(first + second, 0) + one * another
        return Polynomial(terms, self.effort)

    __rmul__ = __mul__


Mass: TypeAlias = fmpq | Polynomial
CERTAIN = fmpq(1)


def _terms(mass: Mass | int) -> dict[int, fmpq]:
    return mass.terms if isinstance(mass, Polynomial) else {0: fmpq(mass)} if mass else {}


class Masses:
    """Converts masses from and to SymPy. Each symbolic factor, such as 1 - p, is one unknown."""

    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.unknowns: dict[Expr, int] = {}

    def read(self, mass: Expr) -> Mass:
        if mass.is_Rational:
            return to_fmpq(mass)
        coefficient, rest = mass.as_coeff_Mul()
        monomial = 0
        for factor in Mul.make_args(rest):
            whole_power = factor.is_Pow and factor.exp.is_Integer and factor.exp.p > 0
            base, exponent = factor.args if whole_power else (factor, S.One)
            monomial += exponent.p << _BITS * self.unknowns.setdefault(base, len(self.unknowns))
        return Polynomial({monomial: to_fmpq(coefficient)}, self.effort)

    def write(self, mass: Mass) -> Expr:
        if not isinstance(mass, Polynomial):
            return from_fmpq(mass)
        self.effort.spend(SYMBOLIC * len(mass.terms))
        return Add(*(Mul(from_fmpq(c), *self._powers(monomial)) for monomial, c in mass.terms.items()))

    def _powers(self, monomial: int) -> list[Expr]:
        exponents = ((base, (monomial >> _BITS * place) % 2**_BITS) for base, place in self.unknowns.items())
        return [base**exponent for base, exponent in exponents if exponent]
