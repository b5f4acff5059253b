"""When an average may be taken over one source at a time: the theorems of Tonelli and Fubini."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from sympy import Abs, And, Basic, Eq, Expr, Mul, S, exp, factorial
from sympy.printing.precedence import PRECEDENCE

from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Cases, Indicator, Maximum
from exactlearn.model.context import Context
from exactlearn.model.laws.formulas import Continuous
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.scope import Source, as_written, sources
from exactlearn.model.structure import all_listable, integrand
from exactlearn.model.supports import is_whole, surely
from exactlearn.model.variables import Seal
from exactlearn.numbers.polynomials import coefficients

from ..integrability import Integrability

if TYPE_CHECKING:
    from ..search import Search

_GREATEST_RATIO = 10**6


class Iterated(Expectation):
    """An expectation whose body is known to be integrable or of one sign, so that it has a value."""

    @property
    def is_finished(self) -> bool:
        return not (self.given or self.bound)

    @property
    def precedence(self) -> int:
        return PRECEDENCE["Add" if self.is_finished else "Atom"]

    def notation(self, pen: Pen) -> str:
        return pen(self.body) if self.is_finished else super().notation(pen)


class DeltaWindow(Scalar):
    """1 where its argument lies in a window at 0, of infinitely small width: a mass or a density."""

    is_real = True

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        (gap,) = args
        return Indicator.assemble(Eq(gap, 0)) if gap.is_number else cls.make(gap)

    def notation(self, pen: Pen) -> str:
        if len(sides := self.args[0].args) == 2 and as_written(self.args[0]) == 0:
            return pen.applied("1", pen.words("the given ") + pen(sides[0].as_coeff_Mul()[1]))
        fixed, random = self.args[0].as_independent(*self.args[0].atoms(Scalar), as_Add=True)
        if random == 0 or random.could_extract_minus_sign():
            fixed, random = (-fixed, -random) if random != 0 else (S.Zero, fixed)
        return pen.applied("1", pen(random) + pen.either(" ~= ", r" \approx ") + pen(-fixed))


def is_underway(question: Binder) -> bool:
    """Whether it is part way through an iterated integral, whose terms need not converge one by one."""
    return isinstance(question, Iterated) and not all_listable(question.bound)


def carried(question: Binder, body: Expr) -> Basic:
    """What is left of an iterated integral, once one of its sources has been averaged over."""
    is_open = question.given or question.random_in(body) or body.has(Indicator, Cases, DeltaWindow)
    return question.ask(Iterated, body) if is_open else body


def factors_of(question: Binder) -> list[Expr]:
    """The factors of the integrand, with an indicator for each part of a conjunction."""
    found = []
    for factor in Mul.make_args(integrand(question)):
        is_event = isinstance(factor, Indicator)
        found += list(map(Indicator.assemble, And.make_args(factor.args[0]))) if is_event else [factor]
    return found


def unconditioned(question: Binder) -> list[Source]:
    """The bound sources on which no condition depends."""
    needed = question.random_in(*question.given)
    return [source for source in question.bound if source not in needed]


def last_sources(question: Binder) -> list[Source]:
    """The bound sources on which no other source and no condition depends."""
    needed = sources(*question.given).union(*(source.parents for source in question.bound))
    return [source for source in question.bound if source not in needed]


def _has_one_sign(question: Binder, factor: Expr, context: Context) -> bool:
    if not question.random_in(factor) or isinstance(factor, (Indicator, DeltaWindow, Abs, exp)):
        return True
    if factor.is_Pow and (factor.exp.is_even or factor.base.is_positive):
        return True
    base = factor.as_base_exp()[0]
    if isinstance(base, factorial) and is_whole(base.args[0]):
        return True  # below 0 its reciprocal vanishes
    if factor.is_Pow and surely(base > 0, context):
        return True
    return surely(factor >= 0, context) or surely(factor <= 0, context)


def _is_bounded_quotient(question: Binder, context: Context) -> bool:
    """Whether it is a bounded ratio of polynomials in variables with densities, which miss its 0/0."""
    if question.given or question.free_symbols or not all(map(_has_own_density, question.bound)):
        return False
    variables = [seal.variables[0] for seal in question.bound]
    top, bottom = question.body.as_numer_denom()
    if not (bottom.has(*variables) and coefficients(bottom, variables) and coefficients(top, variables)):
        return False
    return surely(top**2 <= _GREATEST_RATIO**2 * bottom**2, context)


def _has_own_density(source: Source) -> bool:
    return isinstance(source, Seal) and isinstance(source.law, Continuous) and not source.parents


def may_iterate(question: Binder, context: Context) -> bool:
    if (
        isinstance(question, (Iterated, Probability))
        or len(question.bound) == 1
        or all_listable(question.bound)
    ):
        return True
    return (
        Integrability(context).holds(question.body)
        or all(_has_one_sign(question, factor, context) for factor in Mul.make_args(question.body))
        or _is_bounded_quotient(question, context)
    )


class Elimination(Rule):
    """E[g] = E[E[g | the other sources]], where the order of averaging does not matter."""

    applies_to: ClassVar[Any] = (Expectation, Probability)

    @classmethod
    def eliminated(cls, expr: Any, context: Context) -> Basic | None:
        raise NotImplementedError

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        right = cls.eliminated(expr, work.context)
        return right if right is not None and may_iterate(expr, work.context) else None


class Existence(Rule):
    """E[g] exists if E|g| is finite. Otherwise it is that of its positive part less its negative part."""

    applies_to = Expectation

    @staticmethod
    def _sizes(expr: Expectation) -> list[Basic]:
        """E|g|, and before it E[g^2] where that is a matter of moments."""
        random = [factor for factor in factors_of(expr) if expr.random_in(factor)]
        size = Mul(*(f if isinstance(f, Indicator) else Abs(f, evaluate=False) for f in random))
        square = [expr.ask(Iterated, Mul(*random) ** 2)] if Mul(*random).is_polynomial() else []
        return [*square, expr.ask(Iterated, size)]

    @classmethod
    def _right(cls, expr: Expectation, premise: Derivation) -> Basic | None:
        if premise.query not in (sizes := cls._sizes(expr)):
            return None
        if not premise.value.has(S.Infinity):
            return expr.ask(Iterated, expr.body)
        above, below = (expr.ask(Iterated, Maximum(side * expr.body, S.Zero)) for side in (1, -1))
        return above - below if premise.query == sizes[-1] else None

    @classmethod
    def attempt(cls, expr: Expectation, search: Search) -> Step | None:
        if expr.has(DeltaWindow) or may_iterate(expr, search.context):
            return None
        for premise in map(search.derive, cls._sizes(expr)):
            if (right := cls._right(expr, premise)) is not None:
                return Step(expr, "=", right, cls(), premises=(premise,))
        return None

    def explain(self, step: Step) -> str:
        return (
            "it is integrable"
            if isinstance(step.right, Iterated)
            else "its positive part less its negative part"
        )

    def check(self, step: Step, context: Context) -> bool:
        return isinstance(step.left, Expectation) and any(
            self._right(step.left, p) == step.right for p in step.premises
        )
