"""Proves an inequality from signs, the table of lemmas, and monotone rewriting. It is trusted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from sympy import Add, Basic, Dummy, Expr, Ge, Gt, Integral, Mul, Product, S, Sum, exp, log

from exactlearn.algebra import Algebra
from exactlearn.algebra.reader import Scope
from exactlearn.algebra.signs import Fact
from exactlearn.algebra.terms import NEGATIVE, NONZERO, NOTHING, ONE, POSITIVE, ZERO, Atom, Kind, Value
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.limits.clock import time_cap
from exactlearn.model.context import Context
from exactlearn.model.matrices import Norm
from exactlearn.model.scope import substitute
from exactlearn.numbers.functions import FUNCTIONS

from .lemmas import LEMMAS
from .measures import Aggregate, Instantiation, aggregates, outer_parts, unfolded

Reasons = list[str]
_DEPTH, _MOST_CASES, _MOST_FACTS = 5, 6, 30
_SOLVER_SECONDS = 0.3
_ELEMENTARY = (Kind.EXP, Kind.LOG, Kind.ROOT, Kind.RECIPROCAL, Kind.BELOW, Kind.EQUAL, Kind.FUNCTION)
SOLVER = "the solver shows this for all values of its parts"
BY_SIGNS, ASSUMED = "a nonnegative term is left out", "the assumptions"


class Comparison:
    def __init__(self, algebra: Algebra, uses_solver: bool) -> None:
        self.algebra, self.uses_solver = algebra, uses_solver

    def proof(self, pairs: Sequence[Sequence[Expr]], is_strict: bool) -> Reasons | None:
        """That the first of each pair is at most the second."""
        algebra, reasons = self.algebra, []
        for _ in range(2):  # the second reading has the signs that the first one found
            algebra.gap(*pairs[0])
        if not algebra.holds_at_zeros(is_strict):
            return None
        for small, large in pairs:  # a part that a lemma reads may stand in a case that does not occur
            if (found := self.at_most(small, large, is_strict, Scope(may_not_occur=True))) is None:
                return None
            reasons += found
        return reasons if algebra.holds_at_zeros(is_strict) else None

    def at_most(
        self, small: Expr, large: Expr, is_strict: bool, scope: Scope, depth: int = _DEPTH
    ) -> Reasons | None:
        """Why the one is at most the other; an empty list if signs alone show it."""
        algebra = self.algebra
        algebra.check_time()
        gap = algebra.simplified(algebra.read(large, scope) - algebra.read(small, scope))
        if not is_strict and algebra.vanishes(gap):
            return []
        if (found := self._from_facts(gap, [], is_strict)) is not None or not depth:
            return found
        written = dict(algebra.averaged)
        try:
            return self._argued(small, large, gap, is_strict, scope, depth - 1)
        finally:  # the means that a lemma brings in have cancelled, or it was not used
            algebra.averaged = written

    def _argued(
        self, small: Expr, large: Expr, gap: Value, is_strict: bool, scope: Scope, depth: int
    ) -> Reasons | None:
        def is_nonnegative(expr: Expr, inner: Scope) -> bool:
            return (
                Comparison(self.algebra, False).at_most(S.Zero, expr, False, inner, min(depth, 1)) is not None
            )

        shared = set(Add.make_args(small)) & set(Add.make_args(large))
        low, high = (
            Add(*(term for term in Add.make_args(side) if term not in shared)) for side in (small, large)
        )
        is_alike = low.func is high.func and (
            low.is_Function or low.is_Pow or isinstance(low, (Sum, Integral))
        )
        if is_alike and (found := self._rises(low, high, is_strict, scope, depth)) is not None:
            return found or ["monotonicity"]
        claim, facts = Instantiation(self.algebra, (small, large), scope, is_nonnegative), []
        for reason, lemma in LEMMAS.items():
            own: list[Fact] = []
            with suppress(NoClosedForm, Undefined):
                own.extend(Fact(self.algebra.simplified(value), False, reason) for value in lemma(claim))
            own = [fact for fact in dict.fromkeys(own) if not fact.value.atoms.isdisjoint(gap.atoms)]
            if own and (found := self._from_facts(gap, own, is_strict, 2)) is not None:
                return found
            facts += own
        facts.sort(key=lambda fact: len(fact.value.atoms - gap.atoms))
        if (found := self._term_by_term(large - small, is_strict, scope, depth)) is not None:
            return found
        monotone = list(self._monotone(small, large, is_strict, scope, depth))
        every = [*monotone, *facts][:_MOST_FACTS]
        for chosen, steps in ((monotone, 3), (every, 0), (every, 3)):
            if chosen and (found := self._from_facts(gap, chosen, is_strict, steps)) is not None:
                return found
        if (found := self._by_cases(gap, [], is_strict, _MOST_CASES)) is not None:
            return found
        if not is_strict and (found := self._at_greatest(small, large, gap, scope, depth)) is not None:
            return found
        has_root = depth == _DEPTH - 1 and any(atom.kind is Kind.ROOT for atom in gap.atoms)
        if (
            has_root
            and is_nonnegative(large, scope)
            and (found := self.at_most(small**2, large**2, is_strict, scope, depth - 1)) is not None
        ):
            return found or ["comparing their squares"]
        return self._by_solver(gap, [*monotone, *facts], is_strict) if self.uses_solver else None

    def _from_facts(self, gap: Value, facts: list[Fact], is_strict: bool, depth: int = 0) -> Reasons | None:
        """By so many of the facts; at a depth of 0, by one, with every means of finding a sign."""
        known = [fact._replace(reason=ASSUMED) for fact in self.algebra.facts_about(gap)]
        used = self.algebra.combination(gap, [*facts, *known], is_strict, depth or 1, not depth)
        reasons = None if used is None else list(dict.fromkeys(fact.reason for fact in used))
        return reasons and (
            [reason for reason in reasons if reason not in (ASSUMED, BY_SIGNS)] or reasons[:1]
        )

    def _by_cases(self, gap: Value, facts: list[Fact], is_strict: bool, depth: int) -> Reasons | None:
        """Each indicator is 0 or 1."""
        if facts and (
            self._from_facts(gap, facts, is_strict, 3) is not None or self._is_contradictory(facts)
        ):
            return []
        atom = max((atom for atom in gap.atoms if atom.is_indicator), default=None)
        if atom is None or not depth:
            return self._from_facts(gap, [], is_strict)
        if atom.kind is Kind.EQUAL and self.algebra.doubtful_divisors():
            return None
        tested = atom.args[0] if atom.kind in (Kind.BELOW, Kind.EQUAL) else ONE
        held = (
            [Fact(-tested, True)]
            if atom.kind is Kind.BELOW
            else [Fact(tested), Fact(-tested)] * (tested != ONE)
        )
        for case, known in ((ONE, held), (NOTHING, [Fact(tested)] * (atom.kind is Kind.BELOW))):
            rest = self.algebra.substitute(gap, {atom: case})
            if self._by_cases(rest, [*facts, *known], is_strict, depth - 1) is None:
                return None
        return ["it holds in each case"]

    def _is_contradictory(self, facts: list[Fact]) -> bool:
        return (
            bool(facts)
            and self._from_facts(-facts[-1].value, facts[:-1], not facts[-1].is_strict, 2) is not None
        )

    def _term_by_term(self, gap: Expr, is_strict: bool, scope: Scope, depth: int) -> Reasons | None:
        found = (each for part in outer_parts(gap) for each in aggregates(part, self.algebra, scope))
        for each in {each.measure: each for each in found}.values():
            is_empty = not all(self.algebra.runs_upwards(index, True) for index in each.measure.indices)
            values = dict(each.scope.values)
            body = self._integrand(gap, each, scope, values)
            if body is not None and not (is_strict and is_empty):
                reasons = self.at_most(S.Zero, body, is_strict, each.scope.binding(values), depth)
                if reasons is not None:
                    plain = [reason for reason in reasons if reason != "it holds in each case"]
                    return [*plain, "term by term" if each.measure.indices else "monotonicity of expectation"]
        return None

    def _integrand(
        self, expr: Basic, like: Aggregate, scope: Scope, values: dict[Basic, Value]
    ) -> Expr | None:
        """That of which the expression is the measure. `values` gets its bound symbols."""
        expr, measure = unfolded(expr), like.measure
        if expr.is_Add:
            terms = [self._integrand(term, like, scope, values) for term in expr.args]
            return None if None in terms else Add(*terms)
        factors = list(Mul.make_args(expr))
        for place, factor in enumerate(factors):
            is_square = (
                factor.is_Pow and isinstance(factor.base, Norm) and factor.exp == 2 == factor.base.args[1]
            )
            inner = None
            if factor.is_Add or unfolded(factor) != factor:
                inner = (
                    self._integrand(factor, like, scope, values) if self._has(factor, like, scope) else None
                )
            elif is_square or not isinstance(factor, Norm):
                for each in aggregates(factor.base if is_square else factor, self.algebra, scope):
                    if each.measure == measure and inner is None:
                        new = {
                            key: Dummy(key.name, **key.assumptions0)
                            for key, value in each.scope.values.items()
                            if scope.values.get(key) != value
                        }
                        values.update({name: each.scope.values[key] for key, name in new.items()})
                        inner = substitute(each.body, new)
            if inner is not None:
                return self._constant(
                    Mul(*factors[:place], *factors[place + 1 :]), like, scope, values, inner
                )
        if any(self.algebra.length(index) is None for index in measure.indices):
            return S.Zero if expr is S.Zero else None
        mass = measure(ONE)
        if not self.algebra.is_nonzero(mass):
            return None
        values[share := Dummy("share", real=True)] = self.algebra.reciprocal(mass)
        return self._constant(expr, like, scope, values, share)

    def _has(self, expr: Basic, like: Aggregate, scope: Scope) -> bool:
        return any(
            each.measure == like.measure
            for part in outer_parts(expr)
            for each in aggregates(part, self.algebra, scope)
        )

    def _constant(
        self, factor: Expr, like: Aggregate, scope: Scope, values: dict[Basic, Value], rest: Expr
    ) -> Expr | None:
        """The factor goes inside the measure, unless it would vary there."""
        is_captured = any(symbol in values and symbol not in scope.values for symbol in factor.free_symbols)
        return None if is_captured or like.measure.varies(self.algebra.read(factor, scope)) else factor * rest

    def _monotone(
        self, small: Expr, large: Expr, is_strict: bool, scope: Scope, depth: int
    ) -> Iterator[Fact]:
        """f(a) <= f(b), for parts of the two sides that are one rising function of what can be compared."""
        first, second = ([*dict.fromkeys(outer_parts(side))] for side in (small, large))
        pairs = product((p for p in first if p not in second), (p for p in second if p not in first))
        for pair in pairs:
            for low, high in (pair, pair[::-1]):
                with suppress(NoClosedForm, Undefined):
                    for strictly in (True, False) if is_strict else (False,):
                        if (reasons := self._rises(low, high, strictly, scope, depth)) is not None:
                            gap = self.algebra.read(high, scope) - self.algebra.read(low, scope)
                            yield Fact(
                                self.algebra.simplified(gap), strictly, ", ".join(reasons) or "monotonicity"
                            )
                            break

    def _rises(self, low: Expr, high: Expr, is_strict: bool, scope: Scope, depth: int) -> Reasons | None:
        algebra = self.algebra

        def compared(one: Expr, other: Expr, floor: int = 0, inner: Scope = scope) -> Reasons | None:
            if floor and self.at_most(S.Zero, one, floor == POSITIVE, inner, min(depth, 1)) is None:
                return None
            return self.at_most(one, other, is_strict, inner, depth)

        row = FUNCTIONS.get(type(low))
        if (
            type(low) is type(high)
            and row
            and row.direction
            and row.shape == "smooth"
            and (row.is_total or low.func is log)
        ):
            first, second = (low.args[0], high.args[0])[:: row.direction]
            return compared(first, second, POSITIVE * (low.func is log))
        if low.is_Pow and high.is_Pow and low.exp == high.exp:
            sign = algebra.sign(algebra.read(low.exp, scope))
            if sign in (POSITIVE, NEGATIVE):
                return (
                    compared(low.base, high.base, ZERO)
                    if sign == POSITIVE
                    else compared(high.base, low.base, POSITIVE)
                )
        if (
            low.is_Pow
            and high.is_Pow
            and low.base == high.base
            and algebra.is_positive(base := algebra.read(low.base, scope))
        ):
            side = algebra.sign(base - 1)
            if not (side & NEGATIVE and side & POSITIVE) and not (is_strict and side & ZERO):
                return compared(*(low.exp, high.exp)[:: 1 if side & POSITIVE else -1])
        if is_strict:
            return None
        if low.is_Pow and isinstance(high, exp) and algebra.is_positive(algebra.read(low.exp, scope)):
            return compared(low.base, exp(high.args[0] / low.exp), ZERO)
        if isinstance(low, Product) and isinstance(high, (Product, exp)):
            for each in aggregates(Sum(*low.args), algebra, scope):
                values = dict(each.scope.values)
                whole = Sum(*high.args) if isinstance(high, Product) else high.args[0]
                is_alike = isinstance(high, exp) or self._has(whole, each, scope)
                if is_alike and (term := self._integrand(whole, each, scope, values)) is not None:
                    term = exp(term) if isinstance(high, exp) else term
                    reasons = compared(low.function, term, ZERO, each.scope.binding(values))
                    return None if reasons is None else [*reasons, "factor by factor"]
        if (
            isinstance(low, Norm)
            or not any(aggregates(low, algebra, scope))
            or not any(aggregates(high, algebra, scope))
        ):
            return None
        return self._term_by_term(high - low, False, scope, depth)

    def _at_greatest(self, small: Expr, large: Expr, gap: Value, scope: Scope, depth: int) -> Reasons | None:
        """What bounds every term bounds the greatest."""
        algebra = self.algebra
        for atom in (atom for atom in sorted(gap.atoms) if atom.kind is Kind.GREATEST):
            line = gap.line(atom)
            if line is None or not algebra.is_nonnegative(-line[0]):
                continue
            (index,), term = algebra.opened(atom, gap.free | scope.atoms)
            rest, facts = line[1] + line[0] * term, []
            for other in sorted(rest.atoms):
                if other.bound and len(other.bound) == 1 and other.bound[0].args == index.args:
                    own = algebra.substitute(other.args[0], {other.bound[0]: index.value})
                    if other.kind is Kind.GREATEST or (
                        other.kind is Kind.SUM and algebra.is_nonnegative(own)
                    ):
                        facts.append(Fact(other.value - own, False, "term by term"))
            if (
                self._from_facts(rest, facts, False, 3) is not None
                or self._by_cases(rest, facts, False, _MOST_CASES) is not None
            ):
                return ["a bound on every term bounds the greatest"]
            if self.uses_solver and self._by_solver(rest, facts, False):
                return ["a bound on every term bounds the greatest"]
        return None

    def _is_elementary(self, atom: Atom) -> bool:
        """Whether its formula is right at every point."""
        if atom.kind is Kind.LOG:
            return self.algebra.is_nonzero(atom.args[0])
        return atom.sign == POSITIVE if atom.kind is Kind.EXP else atom.kind in _ELEMENTARY

    def _by_solver(self, gap: Value, lemmas: list[Fact], is_strict: bool) -> Reasons | None:
        """Each sum, trace and mean is an unknown number."""
        algebra = self.algebra
        for chosen in [[], lemmas[:_MOST_FACTS]] if lemmas else [[]]:
            facts = [*chosen, *algebra.facts_about(Value.total(atom.value for atom in gap.free))]
            atoms = gap.free.union(*(fact.value.free for fact in facts))
            if not all(atom.is_real for atom in atoms) or algebra.doubtful_divisors():
                return None  # the solver would leave out the points where a formula has no value
            hidden = (a for a in sorted(atoms) if a.shape is None and not self._is_elementary(a))
            names = {a: Dummy(real=True) for a in hidden if a.kind is not Kind.SYMBOL or a.label.is_Symbol}
            facts += [
                Fact(atom.value * side, not atom.sign & ZERO)
                for atom in names
                for side, sign in ((1, NEGATIVE), (-1, POSITIVE))
                if not atom.sign & sign
            ]
            facts += [
                Fact(atom.value * (atom.value - 1) * side)
                for atom in names
                if atom.is_indicator
                for side in (1, -1)
            ]
            facts += [Fact(atom.value**2, True) for atom in names if atom.sign == NONZERO]
            known = [
                (Gt if f.is_strict else Ge)(algebra.write(f.value, names), 0, evaluate=False) for f in facts
            ]
            with time_cap(_SOLVER_SECONDS):
                if Context(known).truth(
                    (Gt if is_strict else Ge)(algebra.write(gap, names), 0, evaluate=False)
                ):
                    return [SOLVER]
        return None
