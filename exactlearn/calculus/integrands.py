"""One term of an integrand on a stretch without kinks or poles, taken apart for the table."""

from __future__ import annotations

from dataclasses import dataclass, field

from sympy import Add, Expr, Mul, Pow, S, exp, log

from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.pieces import inner_point
from exactlearn.symbolic.polynomials import factors, is_rational, linear, polynomial
from exactlearn.symbolic.signs import is_infinite

from .cases import Case, Result, X
from .growth import T, approaching, growth, limit_at_infinity


@dataclass
class Integrand:
    """weights(x) * product of |x - root|**power * exp(exponent) * product of others, from low to high."""

    low: Expr
    high: Expr
    known: Case
    rational: Expr
    kernel: Expr
    weights: list[Expr] = field(default_factory=list)
    powers: dict[Expr, Expr] = field(default_factory=dict)
    exponent: Expr = S.Zero
    others: list[Expr] = field(default_factory=list)

    @classmethod
    def of(cls, rational: Expr, kernel: Expr, low: Expr, high: Expr, known: Case) -> Integrand:
        term = cls(low, high, known, rational, kernel)
        top, bottom = rational, S.One
        if (weights := polynomial(rational, X)) is None:
            top, bottom = normal_form(rational).as_numer_denom()
            weights = polynomial(top, X) or []
        scale = term._take_power(bottom, S.NegativeOne)
        for part in Mul.make_args(kernel):
            base, power = part.as_base_exp()
            if not part.has(X):
                scale *= part
            elif not base.has(X):
                term.exponent += power * log(base)
            elif not power.has(X) and polynomial(base, X):
                scale *= term._take_power(base, power)
            else:
                term.others.append(part)
        constant, term.exponent = term.exponent.as_independent(X, as_Add=True)
        term.weights = [weight * scale * exp(constant) for weight in weights]
        return term

    def _take_power(self, base: Expr, power: Expr) -> Expr:
        """Files a power of a polynomial under its roots, and gives the constant that is left."""
        constant, found = factors(base, X)
        for factor, count in found:
            line = linear(factor, X)
            if line is None or self.known.zero(line[0]):
                side = self.known.sign(substitute(factor, {X: inner_point(self.low, self.high)}))
                self.others.append((side * factor) ** (count * power))
                constant *= side**count
            else:
                root = normal_form(-line[1] / line[0])
                self.powers[root] = self.powers.get(root, S.Zero) + count * power
                constant *= (line[0] * self.side(root)) ** count
        return constant**power

    def side(self, root: Expr) -> int:
        """1 if the stretch lies above the root, -1 if below."""
        return -1 if self.known.less(self.low, root) else 1

    def distance(self, root: Expr) -> Expr:
        return self.side(root) * (X - root)

    def monomial(self, expr: Expr, root: Expr) -> tuple[Expr, Expr] | None:
        """(c, p) such that the expression is c * |x - root|**p."""
        if not expr.has(X):
            return expr, S.Zero
        if expr.is_Mul:
            parts = [found for arg in expr.args if (found := self.monomial(arg, root))]
            is_whole = len(parts) == len(expr.args)
            return (Mul(*(c for c, _ in parts)), Add(*(p for _, p in parts))) if is_whole else None
        if expr.is_Pow and not expr.exp.has(X):
            inner = self.monomial(expr.base, root)
            return None if inner is None else (inner[0] ** expr.exp, inner[1] * expr.exp)
        line = linear(expr, X)
        if line and normal_form(line[0] * root + line[1]) is S.Zero:
            return line[0] * self.side(root), S.One
        return None

    def between(self, primitive: Expr | None) -> Result | None:
        """F(high) - F(low), for an integral that is known to converge."""
        if primitive is None:
            return None
        ends = [self._at(primitive, self.high, -1), self._at(primitive, self.low, 1)]
        return None if ends[0] is None or ends[1] is None else Result(ends[0] - ends[1], (), primitive)

    def _at(self, primitive: Expr, end: Expr, side: int) -> Expr | None:
        values = []
        for term in Add.make_args(primitive):
            is_regular = not is_infinite(end) and (is_rational(term, X) or self._is_regular(term, end))
            value = substitute(term, {X: end}) if is_regular else S.NaN
            if is_undefined(value) or value.has(S.Infinity, S.NegativeInfinity):
                value = self._finite_part(approaching(term, X, end, side))
            if value is None:
                return None
            values.append(value)
        return Add(*values)

    def _is_regular(self, term: Expr, end: Expr) -> bool:
        bases = [part.args[0] for part in term.atoms(log)]
        bases += [part.base for part in term.atoms(Pow) if not part.exp.is_positive]
        return not any(self.known.zero(substitute(base, {X: end})) for base in bases if base.has(X))

    def _finite_part(self, term: Expr) -> Expr | None:
        """The limit, without any multiple of log(t): in a convergent integral these add up to zero."""
        scale, core = term.as_independent(T, as_Add=False)
        if isinstance(core, log) and is_rational(core.args[0], T):
            found = growth(core.args[0], self.known, sharp=True)
            return None if found is None else scale * log(found.coefficient)
        value = limit_at_infinity(term, self.known)
        return None if value is None or is_infinite(value) else value
