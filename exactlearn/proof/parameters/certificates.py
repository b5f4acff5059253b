"""Looks for an argument that a reader can follow. Each candidate is put to its rule's own check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from sympy import Add, Basic, Dummy, Expr, Ge, Gt, S, Symbol, cos, exp, log, sin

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
from exactlearn.numbers.polynomials import is_zero
from exactlearn.numbers.quotients import leaves

from ..verdict import deduction
from .forms import bernstein, completed_squares, factorised, product_of
from .meaning import known, unpack, where
from .rules import ByCases, ByParts, ways
from .sign_rules import BelowInfinity, Constants, LeastAt, NoRoot, Rewriting

_SECONDS = 3.0
_DEEPEST, _TRIALS = 9, 5
_READABLE_TERMS = 6

Candidate = tuple[Rule, Sequence[Derivation]]


class Certifier:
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
