"""SymPy expressions as quotients of FLINT polynomials in whatever is not a sum, product or whole power.

Every operation estimates the size of its result first, and raises `TooLarge` instead of starting.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cmp_to_key, reduce
from math import comb, gcd, lcm, prod

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy import Add, Basic, Expr, Mul, Pow, Rational, S, exp

from exactlearn.errors import TooLarge, Undefined

from .rationals import from_fmpq, to_fmpq

MAX_TERMS = 200_000
MAX_GENERATORS = 2_000
_MAX_GCD_DEGREE = 20_000
_BITS_PER_TERM = 4_000
_PRODUCTS_PER_TERM = 500
_NOT_FINITE = (S.Infinity, S.NegativeInfinity, S.ComplexInfinity, S.NaN)


@dataclass(frozen=True, slots=True)
class Quotient:
    """top/bottom, not always in lowest terms."""

    top: fmpq_mpoly
    bottom: fmpq_mpoly


def is_arithmetic(expr: Expr) -> bool:
    """Whether this node is a sum, a product or a whole power. Matrix sums and products are not."""
    kind = type(expr)
    return kind is Add or kind is Mul or (kind is Pow and expr.exp.is_Integer)


def leaves(
    exprs: Iterable[Expr], rewrites: Mapping[Expr, Expr] | None = None, kept: Collection[Expr] = ()
) -> list[Expr]:
    """The subexpressions, other than rationals, that arithmetic joins into `exprs`."""
    found, seen, pending = [], set(), list(exprs)
    while pending:
        expr = pending.pop()
        if expr.is_Rational or expr in seen:
            continue
        seen.add(expr)
        if rewrites and expr in rewrites:
            pending.append(rewrites[expr])
        elif is_arithmetic(expr) and expr not in kept:
            pending.extend(expr.args)
        else:
            found.append(expr)
    return found


class Field:
    """The rational functions in the leaves of some expressions.

    Powers that are whole powers of one another, such as exp(-2) and exp(-4), share a generator. Those in
    `kept` are the first generators, as they stand. A leaf in `rewrites` is read as its equal given there.
    Raises `Undefined` for leaves that do not obey the laws of a field, such as oo.
    """

    def __init__(
        self,
        exprs: Iterable[Expr],
        *,
        kept: Iterable[Expr] = (),
        rewrites: Mapping[Expr, Expr] | None = None,
        max_terms: int = MAX_TERMS,
        max_generators: int = MAX_GENERATORS,
    ) -> None:
        self._max_terms = max_terms
        self._rewrites = rewrites or {}
        powers = {leaf: (leaf, 1) for leaf in kept}
        first = list(powers)
        others = [leaf for leaf in leaves(exprs, rewrites, powers) if leaf not in powers]
        if any(leaf in _NOT_FINITE or leaf.is_commutative is False for leaf in others):
            raise Undefined("Arithmetic needs finite real numbers. Replace the infinite or matrix entries.")
        powers.update(_shared_generators(others))
        rest = dict.fromkeys(powers[leaf][0] for leaf in others if powers[leaf][0] not in first)
        self.generators: list[Expr] = first + sorted(rest, key=_order)
        if len(self.generators) > max_generators:
            raise _too_large()
        self._context = fmpq_mpoly_ctx.get(("x", max(len(self.generators), 1)), "lex")
        self.one = self._context.constant(1)
        variables = {g: Quotient(self._context.gen(i), self.one) for i, g in enumerate(self.generators)}
        self._known = {leaf: self.power(variables[g], k) for leaf, (g, k) in powers.items()}

    def constant(self, value: fmpq | int) -> Quotient:
        return Quotient(self._context.constant(value), self.one)

    def read(self, expr: Expr) -> Quotient:
        if expr.is_Rational:
            return self.constant(to_fmpq(expr))
        if expr not in self._known:
            if expr in self._rewrites:
                self._known[expr] = self.read(self._rewrites[expr])
            elif expr.is_Pow:
                self._known[expr] = self.power(self.read(expr.base), int(expr.exp))
            else:
                join = self.add if expr.is_Add else self.multiply
                self._known[expr] = reduce(join, map(self.read, expr.args))
        return self._known[expr]

    def write(self, polynomial: fmpq_mpoly) -> Expr:
        """The polynomial as an expanded SymPy expression."""
        if all(generator.is_Symbol for generator in self.generators):
            return _in_order(Add, [self._write_monomial(*term) for term in polynomial.terms()])
        return Add(*(self._write_term(exponents, weight) for exponents, weight in polynomial.terms()))

    def _write_monomial(self, exponents: Iterable[int], weight: fmpq) -> Expr:
        pairs = zip(self.generators, exponents, strict=False)
        powers = [g if k == 1 else Pow(g, int(k), evaluate=False) for g, k in pairs if k]
        return _in_order(Mul, powers if weight == 1 else [from_fmpq(weight), *powers])

    def _write_term(self, exponents: Iterable[int], weight: fmpq) -> Expr:
        powers = (g ** int(k) for g, k in zip(self.generators, exponents, strict=False) if k)
        return Mul(from_fmpq(weight), *powers)

    def add(self, left: Quotient, right: Quotient) -> Quotient:
        if left.bottom == right.bottom:
            total = Quotient(left.top + right.top, left.bottom)
        else:
            extra = self.cancel(Quotient(right.bottom, left.bottom))
            top = self.times(left.top, extra.top) + self.times(right.top, extra.bottom)
            total = Quotient(top, self.times(left.bottom, extra.top))
        if len(total.top) > self._max_terms:
            raise _too_large()
        return total

    def multiply(self, left: Quotient, right: Quotient) -> Quotient:
        return Quotient(self.times(left.top, right.top), self.times(left.bottom, right.bottom))

    def power(self, base: Quotient, exponent: int) -> Quotient:
        if exponent >= 0:
            return Quotient(self._raised(base.top, exponent), self._raised(base.bottom, exponent))
        if base.top.is_zero():
            raise Undefined("A denominator is identically zero. Remove the division by zero.")
        return self.power(Quotient(base.bottom, base.top), -exponent)

    def cancel(self, quotient: Quotient) -> Quotient:
        """Lowest terms, with a denominator whose leading coefficient is 1."""
        top, bottom = quotient.top, quotient.bottom
        if not (top.is_constant() or bottom.is_constant()):
            if max(top.total_degree(), bottom.total_degree()) > _MAX_GCD_DEGREE:
                raise _too_large()
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
        if top.is_zero():
            return Quotient(top, self.one)
        scale = bottom.leading_coefficient()
        return Quotient(top / scale, bottom / scale)

    def cleared(self, entries: Sequence[Quotient]) -> tuple[list[fmpq_mpoly], fmpq_mpoly]:
        """The numerators over the least common denominator, and that denominator."""
        common = reduce(lambda a, b: self.times(a, b / a.gcd(b)), (entry.bottom for entry in entries))
        return [self.times(entry.top, common / entry.bottom) for entry in entries], common

    def times(self, left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
        products = len(left) * len(right)
        if products > self._max_terms:
            degrees = [a + b for a, b in zip(left.degrees(), right.degrees(), strict=True)]
            terms = _monomials(degrees, left.total_degree() + right.total_degree())
            # Sparse products often merge far below any bound, so modest ones are tried and then measured.
            if products > self._max_terms * (_PRODUCTS_PER_TERM if terms <= self._max_terms else 10):
                raise _too_large()
        result = left * right
        if len(result) > self._max_terms:
            raise _too_large()
        return result

    def _raised(self, base: fmpq_mpoly, exponent: int) -> fmpq_mpoly:
        if exponent == 1 or base.is_one():
            return base
        if exponent > 1 and not base.is_zero():
            bits = exponent * (height(base) - 1 + (len(base) - 1).bit_length())
            budget = self._max_terms * _BITS_PER_TERM
            if bits > budget or (len(base) > 1 and exponent > self._max_terms):
                raise _too_large()
            dense = _monomials([exponent * d for d in base.degrees()], exponent * base.total_degree())
            terms = min(dense, comb(exponent + len(base) - 1, len(base) - 1))
            if terms > self._max_terms or terms * bits > budget:
                raise _too_large()
        return base**exponent


def _in_order(operation: type[Expr], parts: list[Expr]) -> Expr:
    """The sum or product of parts of which no two combine, without SymPy's search for such pairs."""
    numbers = [part for part in parts if part.is_Rational]
    others = sorted((part for part in parts if not part.is_Rational), key=cmp_to_key(Basic.compare))
    return operation(*numbers, *others, evaluate=False)


def height(polynomial: fmpq_mpoly) -> int:
    """The bits of the longest numerator or denominator among the coefficients."""
    return max((weight.height_bits() for weight in polynomial.coeffs()), default=0)


def _monomials(degrees: Iterable[int], total_degree: int) -> int:
    """How many monomials there are within these degrees, at most."""
    used = [int(degree) for degree in degrees if degree > 0]
    return min(prod(degree + 1 for degree in used), comb(int(total_degree) + len(used), len(used)))


def _shared_generators(found: Iterable[Expr]) -> dict[Expr, tuple[Expr, int]]:
    """Each leaf as (generator, whole power), by b**(k*t) = (b**t)**k."""
    families: dict[tuple[Expr, Expr], dict[Expr, Rational]] = {}
    powers = {}
    for leaf in found:
        powers[leaf] = (leaf, 1)
        if leaf is S.Exp1 or type(leaf) in (Pow, exp):
            base, exponent = (leaf.base, leaf.exp) if leaf.args else (leaf, S.One)
            multiple, rest = exponent.as_coeff_Mul(rational=True)
            families.setdefault((base, rest), {})[leaf] = multiple
    for (base, rest), family in families.items():
        multiples = family.values()
        unit = Rational(gcd(*(m.p for m in multiples)), lcm(*(m.q for m in multiples)))
        if all(m.p < 0 for m in multiples):
            unit = -unit
        if len(family) > 1 and all(abs(m / unit) <= _MAX_GCD_DEGREE for m in multiples):
            generator = base ** (unit * rest)
            powers.update({leaf: (generator, int(m / unit)) for leaf, m in family.items()})
    return powers


def _order(generator: Expr) -> tuple[int, str]:
    """Symbols by name, then the rest as they were met: `sort_key` would look inside opaque nodes."""
    return (0, generator.name) if generator.is_Symbol else (1, "")


def _too_large() -> TooLarge:
    return TooLarge("A formula would be too long to expand. Give numbers to some symbols, or lower a power.")
