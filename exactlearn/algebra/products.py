"""Products and greatest terms over an index."""

from __future__ import annotations

from collections.abc import Sequence

from .ring import unsupported
from .sums import MOST_TERMS, Sums
from .terms import (
    ANY,
    NONNEGATIVE,
    NOTHING,
    ZERO,
    Atom,
    Kind,
    Value,
)


class Products(Sums):
    def product(self, indices: Sequence[Atom], body: Value) -> Value:
        """exp of the sum of logarithms, but for the factors that may be 0 on an open set."""
        (index,), body = indices, self.simplified(body)
        if (length := self.length(index)) is None:
            raise unsupported("an infinite product")
        if length.whole is not None and 0 <= length.whole <= MOST_TERMS:
            return Value.product(
                self.substitute(body, {index: index.args[0] + k}) for k in range(length.whole)
            )
        if index not in body.free:
            return self.power(body, length, is_whole=True)
        rough = {p: e for p, e in self.factor(body)[1].items() if not self.is_continuous(p) and e > 0}
        smooth = Value.product(self.raised(p, e) for p, e in self.factor(body)[1].items() if p not in rough)
        value = self.exp(self.total(index, self.complex_log(smooth * self.factor(body)[0], True)))
        for part, exponent in rough.items():
            bound, term = self._renamed(indices, self.raised(part, exponent))
            sign = NONNEGATIVE if self.is_nonnegative(term) else ANY
            traits = {"limit": 2} if term * term == term and self.runs_upwards(index) else {}
            value *= self.atom(Kind.PRODUCT, None, [term], self.product, bound=bound, sign=sign, **traits)
        return value

    def greatest(self, indices: Sequence[Atom], body: Value) -> Value:
        """With what does not vary, and a positive factor, taken outside."""
        (index,), body = indices, self.simplified(body)
        constant = body.split(lambda atom: index in atom.free).get((), NOTHING)
        if not (body := body - constant):
            return constant
        number, factors = self.factor(body)
        outside = (
            self.raised(p, e) for p, e in factors.items() if index not in p.free and self.is_positive(p)
        )
        scale = Value.product(outside) * abs(number)
        bound, term = self._renamed(indices, body * self.reciprocal(scale))
        atom = self.intern(Kind.GREATEST, None, [term], self.greatest, bound=bound)
        atom.sign &= self.sign(term) | ZERO
        return constant + scale * self.value_of(atom)
