"""Laws on the line that one formula gives: a density, or a mass function on the integers."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, TypeVar

from flint import fmpq, fmpz
from sympy import (
    Add,
    And,
    Basic,
    Contains,
    Dummy,
    Eq,
    Expr,
    Function,
    Integer,
    Integral,
    Pow,
    S,
    Sum,
    binomial,
    exp,
    floor,
)

from exactlearn.errors import InvalidModel
from exactlearn.limits.budget import check_bits, over_budget, raised
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import coefficients, normal_form
from exactlearn.numbers.rationals import from_fmpq, to_fmpq

from ..branching import Cases
from ..distribution import Distribution, Requirement
from ..printing import Pen

# A fixed index makes a formula the same each time that it is written.
_REAL = Dummy("t", real=True, dummy_index=10**6)
_INDEX = Dummy("j", integer=True, dummy_index=10**6)
LONGEST_TABLE = 100
_MOST_RATIONAL_TERMS = 20_000
MOST_TERMS = 500

_Kind = TypeVar("_Kind", bound=Distribution)


def positive(parameter: Expr, name: str) -> Requirement:
    return parameter > 0, f"its {name} must be positive, not {parameter}"


def just_one(law: str, unnamed: tuple[Any, ...], **keywords: Any) -> tuple[str, Any]:
    """The one keyword that was given, where books disagree on a parameter."""
    given = [(name, value) for name, value in keywords.items() if value is not None]
    if unnamed or len(given) != 1:
        choices = " or ".join(f"{name}=" for name in keywords)
        advice = f"name it with {choices}" + ", and give just one" * (len(keywords) > 1)
        raise InvalidModel(f"books differ on the parameter of {law}: {advice}")
    return given[0]


@lru_cache(maxsize=256)  # several families ask it of one density
def line(expr: Expr, x: Expr) -> tuple[Expr, Expr] | None:
    """(slope, intercept), if the expression cancels to a polynomial of degree at most one."""
    terms = coefficients(normal_form(expr), [x])
    if terms is None or max(terms, default=(0,)) > (1,):
        return None
    return normal_form(terms.get((1,), S.Zero)), normal_form(terms.get((0,), S.Zero))


def is_algebraic(expr: Expr, x: Expr) -> bool:
    """Whether x occurs only in sums, products and powers."""
    return not any(part.has(x) for part in expr.atoms(Function))


def choose(n: Expr, k: Expr) -> Expr:
    check_growth(binomial, [n, k])
    if n.is_Integer and k.is_Integer and 0 <= k <= n <= sys.maxsize:
        return Integer(int(fmpz.bin_uiui(n.p, k.p)))  # SymPy multiplies one factor at a time
    return binomial(n, k)


def power(base: Expr, exponent: Expr) -> Expr:
    """The power of a base that is not negative, so that a pole is +oo."""
    if base == 0 and not exponent.is_nonnegative:  # SymPy would write 0**-k as zoo**k
        return Cases([(S.Infinity, exponent < 0), (S.One, Eq(exponent, 0)), (S.Zero, S.true)])
    check_growth(Pow, [base, exponent])
    return base**exponent


def first_terms(count: int, x: Expr, rising: Expr | None = None) -> Expr:
    """So many terms of the series of exp(x), or of (1 - x)^(-rising)."""
    is_rational = x.is_Rational and (rising is None or rising.is_Rational)
    if count > (limit := raised(_MOST_RATIONAL_TERMS if is_rational else MOST_TERMS)):
        raise over_budget(
            f"this cdf is a sum of over {limit:,} terms: use enclose for its digits", count, limit
        )
    if not is_rational:
        terms = [S.One]
        for j in range(1, count):
            terms.append(terms[-1] * x * (1 if rising is None else rising + j - 1) / j)
        return Add(*terms)
    step, start = to_fmpq(x), None if rising is None else to_fmpq(rising)
    check_bits(count * (step.height_bits() + (0 if start is None else start.height_bits())), "this cdf")
    return from_fmpq(
        _running_products(lambda j: step / j * (1 if start is None else start + j - 1), 1, count)[0] + 1
    )


def _running_products(ratio: Callable[[int], fmpq], low: int, high: int) -> tuple[fmpq, fmpq]:
    """The sum of r(low), r(low) r(low + 1), ..., and its last term. Halving keeps most numbers short."""
    if high - low <= 1:
        return (ratio(low), ratio(low)) if high > low else (fmpq(0), fmpq(1))
    middle = (low + high) // 2
    (head, link), (tail, last) = _running_products(ratio, low, middle), _running_products(ratio, middle, high)
    return head + link * tail, link * last


def within(point: Expr, low: Expr, high: Expr) -> Iterator[Basic]:
    """The conditions for a point to lie between two ends, which may be infinite."""
    yield from () if low.is_infinite else [point >= low]
    yield from () if high.is_infinite else [point <= high]


def on_support(inside: Basic, formula: Callable[[], Expr]) -> Expr:
    """The formula where the condition holds, and 0 elsewhere. Outside, it may not be buildable."""
    return S.Zero if inside is S.false else Cases([(formula(), inside), (S.Zero, S.true)])


def finite_where(condition: Basic, value: Expr, otherwise: Expr = S.Infinity) -> Expr:
    return Cases([(value, condition), (otherwise, S.true)])


class ByFormula(Distribution):
    """A law that says where it lives and gives its `weight`. The rest it may leave to sums and integrals."""

    keywords: tuple[str, ...] = ()  # the names with which its last parameters are written

    def limits(self, point: Expr) -> Iterator[Basic]:
        """The conditions for a point to lie within the extent."""
        return within(point, *self.extent)

    def average(self, function: Any, up_to: Expr | None = None) -> Expr:
        """The unevaluated sum or integral of a function against the law, as far as a point."""
        raise NotImplementedError

    def moment(self, order: int) -> Expr:
        return self.average(lambda point: point**order)

    def mgf_at(self, t: Expr) -> Expr:
        return self.average(lambda point: exp(t * point))

    def cdf_inside(self, point: Expr) -> Expr:
        """The cdf at a point within the extent."""
        return self.average(lambda _: S.One, point)

    def cdf_at(self, point: Basic) -> Expr:
        if point.is_infinite:
            return S.One if point is S.Infinity else S.Zero
        low, high = self.extent
        below = S.false if low.is_infinite else point <= low if self.is_continuous else point < low
        above = S.false if high.is_infinite else point >= high
        inside = S.NaN if S.true in (below, above) else self.cdf_inside(point)
        return Cases([(S.Zero, below), (S.One, above), (inside, S.true)])

    def notation(self, pen: Pen) -> str:
        labels = [""] * (len(self.args) - len(self.keywords)) + [pen.words(f"{k}=") for k in self.keywords]
        written = (label + pen(arg) for label, arg in zip(labels, self.args, strict=True))
        return pen.operator(type(self).__name__) + pen.round(", ".join(written))


class Continuous(ByFormula):
    is_continuous = True

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        """The law of this family, if any, that lives from low to high and has f'(x) / f(x) = score."""
        return None

    def average(self, function: Any, up_to: Expr | None = None) -> Expr:
        low, high = self.extent
        return Integral(function(_REAL) * self.weight(_REAL), (_REAL, low, high if up_to is None else up_to))

    def mass_at(self, point: Basic) -> Expr:
        return S.Zero

    def density_at(self, point: Expr) -> Expr:
        inside = S.false if point.is_infinite else And(*self.limits(point))
        return on_support(inside, lambda: self.weight(point))


class OnIntegers(ByFormula):
    is_whole = True

    @classmethod
    def from_mass_ratio(cls, ratio: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        """The law of this family, if any, that lives from low to high and has f(x + 1) / f(x) = ratio."""
        return None

    def average(self, function: Any, up_to: Expr | None = None) -> Expr:
        low, high = self.extent
        return Sum(
            function(_INDEX) * self.weight(_INDEX), (_INDEX, low, high if up_to is None else floor(up_to))
        )

    def mass_at(self, point: Basic) -> Expr:
        return on_support(And(Contains(point, S.Integers), *self.limits(point)), lambda: self.weight(point))

    def cdf_at(self, point: Basic) -> Expr:
        listed = self.size is not None and (self.size <= LONGEST_TABLE or point.is_number)
        return (Distribution if listed else ByFormula).cdf_at(self, point)


@cache
def _import_laws() -> None:
    for module in iter_modules([str(Path(__file__).parent)]):
        import_module(f".{module.name}", __package__)


def families(kind: type[_Kind]) -> list[type[_Kind]]:
    """Every law of this kind, ours or a user's: special cases before the families that hold them."""
    _import_laws()
    directs = sorted(kind.__subclasses__(), key=lambda law: law.__module__)  # whichever was imported first
    return list(dict.fromkeys(family for direct in directs for family in (*families(direct), direct)))
