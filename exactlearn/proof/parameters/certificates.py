"""Looks for an argument that a reader can follow. Each candidate is put to its rule's own check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from math import lcm, prod

from flint import fmpq_mpoly_ctx
from sympy import Add, Basic, Dummy, Expr, Ge, Gt, Mul, Pow, S, Symbol, cos, exp, log, sin

from exactlearn.decide.bounds import NONNEGATIVE, POSITIVE, Bounds, as_sign, is_finite_comparison
from exactlearn.decide.cases import cases
from exactlearn.decide.domains import domain, smoothness
from exactlearn.decide.evaluation import holds, value_at
from exactlearn.decide.signs import sign
from exactlearn.decide.unknowns import is_unknown, unknowns
from exactlearn.errors import TooLarge, Undefined
from exactlearn.kernel.derivation import Derivation
from exactlearn.kernel.rule import Rule
from exactlearn.limits.budget import raised
from exactlearn.limits.clock import processor_time
from exactlearn.model.context import Context
from exactlearn.numbers.polynomials import coefficients, is_zero
from exactlearn.numbers.quotients import Field, leaves
from exactlearn.numbers.rationals import from_fmpq, to_fmpq

from ..verdict import deduction
from .meaning import known, unpack, where
from .rules import BelowInfinity, ByCases, ByParts, Constants, LeastAt, NoRoot, Rewriting, ways

_MOST_TERMS, _HIGHEST_DEGREE = 2000, 400
_MOST_BERNSTEIN_TERMS = 64
_ELEVATIONS = (0, 1, 2)

Factors = list[tuple[Expr, int]]
_SECONDS = 3.0
_DEEPEST, _TRIALS = 9, 5
_READABLE_TERMS = 6

Candidate = tuple[Rule, Sequence[Derivation]]


def product_of(scale: Expr, factors: Factors) -> Expr:
    """The product as it stands: SymPy would multiply a number into a bracket."""
    parts = [base if power == 1 else Pow(base, power, evaluate=False) for base, power in factors if power]
    return Mul(*([] if scale is S.One and parts else [scale]), *parts, evaluate=False)


def factorised(expr: Expr) -> tuple[Expr, Factors] | None:
    """A rational number, and irreducible factors with their powers."""
    field = Field([expr], max_terms=_MOST_TERMS)
    quotient = field.cancel(field.read(expr))
    if max(quotient.top.total_degree(), quotient.bottom.total_degree()) > _HIGHEST_DEGREE:
        return None
    (top, above), (bottom, below) = quotient.top.factor(), quotient.bottom.factor()
    factors = [(field.write(f), way * int(k)) for way, part in ((1, above), (-1, below)) for f, k in part]
    return from_fmpq(top / bottom), factors


def completed_squares(expr: Expr) -> tuple[list[Expr], Expr]:
    """Positive multiples of squares, and what is left over."""
    squares = []
    for leaf in sorted(leaves([expr]), key=str):
        terms = coefficients(expr, [leaf]) or {}
        (degree,) = max(terms, default=(0,))
        lead, half = terms.get((degree,), S.Zero), degree // 2
        is_quadratic = half and (half,) in terms and terms.keys() <= {(0,), (half,), (2 * half,)}
        if is_quadratic and lead.is_Rational and lead > 0:
            shift = terms[half,] / (2 * lead)
            squares.append(product_of(lead, [(leaf**half + shift, 2)]))
            field = Field([rest := terms.get((0,), S.Zero) - lead * shift**2], max_terms=_MOST_TERMS)
            quotient = field.cancel(field.read(rest))
            expr = field.write(quotient.top) / field.write(quotient.bottom)
    return squares, expr


def bernstein(expr: Expr, bounds: Bounds) -> Expr | None:
    """A sum, with positive weights, of products of the distances to the ends of the unknowns' ranges."""
    free = sorted(leaves([expr]), key=str)
    terms = coefficients(expr, free)
    ends = [bounds.interval(unknown) for unknown in free]
    if not terms or not free or any(low == high for low, high in ends):
        return None
    degrees = [max(powers) for powers in zip(*terms, strict=True)]
    if prod(degree + 1 for degree in degrees) > _MOST_BERNSTEIN_TERMS:
        return None
    ring = fmpq_mpoly_ctx.get(("d", 2 * len(free)), "lex")
    bases, writings = [], []  # the two distances of each unknown; the unknown and 1 in terms of them
    for i, (unknown, (low, high)) in enumerate(zip(free, ends, strict=True)):
        up, down, one = ring.gen(2 * i), ring.gen(2 * i + 1), ring.constant(1)
        bases += [unknown - low if low.is_finite else unknown, high - unknown]
        if low.is_finite and high.is_finite:
            width = to_fmpq(high - low)
            writings.append(((to_fmpq(low) * down + to_fmpq(high) * up) / width, (up + down) / width))
        elif high.is_finite:
            writings.append((to_fmpq(high) - down, one))
        else:
            writings.append((up + to_fmpq(low if low.is_finite else 0), one))
    for extra in _ELEVATIONS:
        total = ring.constant(0)
        for powers, weight in terms.items():
            parts = zip(writings, powers, degrees, strict=True)
            total += to_fmpq(weight) * prod(x**k * one ** (d + extra - k) for (x, one), k, d in parts)
        if all(weight > 0 for weight in total.coeffs()):
            common = lcm(*(int(weight.q) for weight in total.coeffs()))
            products = (
                product_of(from_fmpq(weight * common), list(zip(bases, map(int, powers), strict=True)))
                for powers, weight in total.terms()
            )
            return product_of(S.One / common, [(Add(*products, evaluate=False), 1)])
    return None


class CertificateSearch:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.deadline = processor_time() + raised(_SECONDS)
        self.open: list[Basic] = []

    def certify(self, goal: Basic) -> Derivation | None:
        if goal in self.open or len(self.open) > _DEEPEST or processor_time() > self.deadline:
            return None
        self.open.append(goal)
        try:
            for rule, premises in self._candidates(*unpack(goal)):
                derivation = deduction(goal, True, rule, premises)
                if isinstance(rule, ByCases) or rule.check(derivation.steps[0], self.context):
                    return derivation
        except (TooLarge, Undefined):
            pass  # no certificate of a readable size; the solver may still decide
        finally:
            self.open.pop()
        return None

    def _each(self, goals: Sequence[Basic]) -> list[Derivation] | None:
        proofs = []
        for goal in dict.fromkeys(goals):
            if (proof := self.certify(goal)) is None:
                return None
            proofs.append(proof)
        return proofs

    def _candidates(self, claim: Basic, own: Sequence[Basic]) -> Iterator[Candidate]:
        yield Constants(), ()
        yield BelowInfinity(), ()
        for way in ways(claim, own):
            if (proofs := self._each(way)) is not None:
                yield ByParts(), proofs
        if not is_finite_comparison(claim) or not unknowns([claim]):
            return
        conditions = (*known(self.context), *own)
        bounds = Bounds([*conditions, *domain(claim.args)], claim)
        difference, allowed = as_sign(claim)
        if is_zero(difference):
            yield Rewriting(S.Zero, "the two sides have the same normal form"), ()
        if bounds.signs(difference) <= allowed:
            yield Rewriting(difference, _plain_words(difference)), ()
        if any(holds(claim, point) is False for point in islice(bounds.region.points(), _TRIALS)):
            return
        if (found := cases(claim, conditions)) is not None:
            if (proofs := self._each([where(case, (*own, *more)) for case, more in found])) is not None:
                yield ByCases(), proofs
            return
        if 1 in allowed:
            yield from self._by_factors(difference, 0 not in allowed, own, bounds)
            yield from self._by_sums(difference, 0 not in allowed, own, bounds)
            yield from self._by_slope(claim, own, bounds)

    def _sign(
        self, expr: Expr, strict: bool, own: Sequence[Basic], bounds: Bounds
    ) -> list[Derivation] | None:
        """The lemmas, if any are needed, for expr > 0 or expr >= 0."""
        if bounds.signs(expr) <= (POSITIVE if strict else NONNEGATIVE):
            return []
        return self._each([where((Gt if strict else Ge)(expr, 0, evaluate=False), own)])

    def _by_factors(
        self, expr: Expr, strict: bool, own: Sequence[Basic], bounds: Bounds
    ) -> Iterator[Candidate]:
        scale, factors = factorised(expr) or (S.One, [(expr, 1)])
        if len(factors) == 1 and factors[0][1] == 1:
            return
        lemmas, oriented = [], []
        for factor, power in factors:
            samples = (value_at(factor, point) for point in bounds.region.points())
            for side in list(islice(filter(None, map(sign, filter(None, samples))), 1)) or (1, -1):
                needless = not power % 2 and (power < 0 or not strict)
                found = [] if needless else self._sign(side * factor, strict and power > 0, own, bounds)
                if found is not None:
                    lemmas += found
                    oriented.append((side * factor, power))
                    scale *= side if power % 2 else 1
                    break
            else:
                return
        words = "every factor is positive" if strict else "no factor is negative"
        yield Rewriting(product_of(scale, oriented), words), lemmas

    def _by_sums(self, expr: Expr, strict: bool, own: Sequence[Basic], bounds: Bounds) -> Iterator[Candidate]:
        words = "no term is negative" + (", and they are never all zero" if strict else "")
        squares, rest = completed_squares(expr)
        if squares and (lemmas := self._sign(rest, strict, own, bounds)) is not None:
            form = Add(*squares, *([] if rest is S.Zero else [rest]), evaluate=False)
            yield Rewriting(form, f"with the square completed, {words}"), lemmas
        if all(map(is_unknown, leaves([expr]))):
            if len(Add.make_args(expr)) > _READABLE_TERMS:
                yield NoRoot(), ()
            if (form := bernstein(expr, bounds)) is not None:
                yield Rewriting(form, f"in this form {words}"), ()
            yield NoRoot(), ()

    def _by_slope(self, claim: Basic, own: Sequence[Basic], bounds: Bounds) -> Iterator[Candidate]:
        difference = as_sign(claim)[0]
        symbols = [unknown for unknown in unknowns([difference]) if isinstance(unknown, Symbol)]
        curved = [leaf for leaf in leaves([difference]) if not is_unknown(leaf)]
        variables = [symbol for symbol in symbols if any(leaf.has(symbol) for leaf in curved)]
        if smoothness(difference) is None or not all(u in symbols for u in unknowns([claim])):
            return
        for x in sorted(variables, key=lambda symbol: len(leaves([difference.diff(symbol)]))):
            ends = [end for end in bounds.interval(x) if end.is_finite]
            for anchor in dict.fromkeys([*ends, S.Zero, S.One, S.Half, *symbols]):
                rule = LeastAt(x, anchor, Dummy(x.name))
                for lemmas in rule.needs(where(claim, own), self.context):
                    if (
                        not any(map(self._fails_at_once, lemmas))
                        and (proofs := self._each(lemmas)) is not None
                    ):
                        yield rule, proofs

    def _fails_at_once(self, goal: Basic) -> bool:
        claim, own = unpack(goal)
        region = Bounds((*known(self.context), *own), claim).region
        return processor_time() > self.deadline or any(
            holds(claim, point) is False for point in region.points()
        )


def _plain_words(difference: Expr) -> str:
    if all(is_unknown(term.as_coeff_Mul()[1]) or term.is_Rational for term in Add.make_args(difference)):
        return "by the conditions"
    if difference.has(exp, log) and len(leaves([difference])) == 1:
        return "since exp and log are increasing, with exp(0) = 1"
    if difference.has(sin, cos) and len(leaves([difference])) == 1:
        return "since sin and cos lie between -1 and 1"
    return "by the sign of each " + ("term" if difference.is_Add else "factor")
