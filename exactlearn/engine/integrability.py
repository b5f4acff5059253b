"""Which expressions are measurable and have finite means. Proofs and iterated integrals rest on this."""

from __future__ import annotations

from collections.abc import Iterable

import sympy
from sympy import Basic, Expr, Indexed, Rational, S, Symbol, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom, BooleanFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.decide.cases import Kink, as_cases
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.alpha_equivalence import same
from exactlearn.model.branching import Branching, Cases, Indicator, Minimum, Select
from exactlearn.model.cancellation import Cancelled
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.events import Event
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.matrices import Norm
from exactlearn.model.named import Computed, Defined
from exactlearn.model.queries import Binder, Covariance, Expectation, Known, Probability, Variance
from exactlearn.model.random_vectors import ArbitraryJoint, RandomColumn, UnlikeDraw
from exactlearn.model.reading import is_event
from exactlearn.model.scope import as_written, lineage, sources
from exactlearn.model.statistics import Draw, SampleProduct, Statistic
from exactlearn.model.supports import coordinate_values, surely
from exactlearn.model.unknown_functions import Borel, Bounded, MemberValue, Supremum
from exactlearn.model.unlike_samples import as_variables
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.functions import FUNCTIONS

BOUNDED = S.Infinity
_EVERY_ORDER = S(10**6)  # finite, since a product with an unbounded factor loses some
_ORDERS_TRIED = (16, 8, 4, 2)
_BOUNDED_FUNCTIONS = frozenset(
    kind
    for kind, row in FUNCTIONS.items()
    if row.is_total and row.shape == "smooth" and len(row.values.limits()) == 2
)
_OF_LINEAR_GROWTH = (sympy.Abs, sympy.floor, sympy.ceiling, Minimum)
_BOREL_SETS = (sympy.Interval, sympy.FiniteSet, sympy.Range, type(S.Integers), Defined)


class MissingHypothesis(NoClosedForm):
    """Says what a rule needs and the claim does not give."""


class Integrability:
    """`order(g)` is an r with E|g|^r finite: 0 if none is known, and infinite if g is bounded.

    It raises unless g is shown to be a measurable real number at almost every outcome.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.used: dict[Basic, None] = {}  # the assumptions that were needed
        self._orders: dict[Basic, Expr] = {}

    def require(self, expr: Basic, order: int = 1) -> None:
        if self.order(expr) < order:
            power = "" if order == 1 else f"**{order}"
            raise MissingHypothesis(
                f"{expr}{power} is not known to have a finite mean: give the laws a mean=, variance= or "
                f"bounded support=, bound the functions, or assume E(abs({expr}){power}) < oo"
            )

    def holds(self, *exprs: Basic, order: int = 1) -> bool:
        try:
            return all(self.order(expr) >= order for expr in exprs)
        except MissingHypothesis:
            return False

    def order(self, expr: Basic) -> Expr:
        if expr not in self._orders:
            order = self._by_form(expr)
            self._orders[expr] = order if order is BOUNDED else self._assumed(expr, order)
        return self._orders[expr]

    def _least(self, exprs: Iterable[Basic]) -> Expr:
        return min(map(self.order, exprs), default=BOUNDED)

    def _assumed(self, expr: Basic, order: Expr) -> Expr:
        """Reads assumptions such as E(X**2) < oo, or E(abs(X)) <= 3."""
        for fact in self.context.facts:
            if not isinstance(fact, Relational) or fact.rel_op in ("==", "!="):
                continue
            question = fact.lts
            finite = fact.rel_op in ("<", ">") if fact.gts is S.Infinity else fact.gts.is_real
            if not (finite and isinstance(question, Expectation)) or question.given or sources(question):
                continue
            base, power = as_written(question.body).as_base_exp()
            if not (
                power.is_Rational and power > order and (power.is_even or isinstance(base, (sympy.Abs, Norm)))
            ):
                continue
            if same(base.args[0] if isinstance(base, sympy.Abs) else base, as_written(expr)):
                order, self.used[fact] = power, None
        return order

    def _by_form(self, expr: Basic) -> Expr:
        if isinstance(expr, (Symbol, Indexed, BooleanAtom, type(S.EmptySet))) or (
            expr.is_number and expr.is_real
        ):
            return BOUNDED
        if isinstance(expr, (Relational, BooleanFunction, Indicator)) or type(expr) in _BOUNDED_FUNCTIONS:
            self._least(expr.args)
            return BOUNDED
        if isinstance(expr, Event) or (expr.has(sympy.MatrixSymbol, sympy.Sum) and not sources(expr)):
            return BOUNDED
        if isinstance(expr, UnlikeDraw):
            return self.order(as_variables(expr))
        if isinstance(expr, MatrixElement) and isinstance(expr.parent, RandomColumn):
            return self.order(Norm(expr.parent))
        if isinstance(expr, Norm) and isinstance(expr.args[0], RandomColumn):
            return self.order(expr.args[0].args[0])
        if isinstance(expr, Cancelled):
            self._least(expr.parts)
            return BOUNDED
        if isinstance(expr, Defined):
            return self.order(expr.definition)
        if isinstance(expr, RandomVariable):
            return self._of_variable(expr)
        if isinstance(expr, Draw):
            return self.order(next(v for v in expr.sample.variables if v.name == expr.name))
        if isinstance(expr, Statistic):
            # Its terms are many, so only a bound is kept by a product.
            order = self._least(expr.at({v.name: v for v in expr.sample.variables}))
            return order if order is BOUNDED or self._is_separable(expr) else S.Zero
        if isinstance(expr, Binder):
            return self._of_question(expr)
        if isinstance(expr, (MemberValue, Supremum)):
            return self._over_class(expr)
        if isinstance(expr, Branching):
            self._least(expr.events())
            self._require_total(expr)
            return self._least(expr.options)
        if isinstance(expr, AppliedUndef):
            return self._of_unknown_function(expr)
        if expr.is_Add or isinstance(expr, (Tuple, *_OF_LINEAR_GROWTH)):
            return self._least(expr.args)
        if isinstance(kink := as_cases(expr), Kink):
            self.order(kink.switch)
            return self._least([kink.below, kink.at, kink.above])
        if expr.is_Mul:
            return self._of_product(expr.args)
        if expr.is_Pow or isinstance(expr, (sympy.exp, sympy.log)):
            return self._of_power(expr)
        if isinstance(expr, (Computed, sympy.FiniteSet)) and not isinstance(expr, Expr):
            self._least(arg for arg in expr.args if not isinstance(arg, sympy.Set))
            return S.Zero
        if isinstance(expr, sympy.Contains) and isinstance(expr.args[1], _BOREL_SETS):
            self._least([expr.args[0], *(expr.args[1:] if isinstance(expr.args[1], Defined) else ())])
            return BOUNDED
        raise MissingHypothesis(f"no lemma says that {expr} is a finite, measurable quantity")

    @staticmethod
    def _is_separable(statistic: Statistic) -> bool:
        """Whether a term has the law of the body at a fresh draw, and the terms are added or compared."""
        outside = lineage(*statistic.bodies)
        own = {statistic.sample, *sources(statistic.sample.variables)}
        return not isinstance(statistic, SampleProduct) and outside.isdisjoint(own)

    def _of_variable(self, variable: RandomVariable) -> Expr:
        law = variable.source.law
        if isinstance(law, ArbitraryJoint):
            return S.Zero if sources(law) else law.finite_moments
        if isinstance(law, Binder):
            return self.order(law.body[variable.args[1]] if law.dimension > 1 else law.body)
        ends = coordinate_values(variable) if law.dimension > 1 and law.size else law.extent
        if not any(end.is_infinite for end in ends):
            return self._least(ends)
        if (sizes := law.moment_scales) is not None:
            return min(_EVERY_ORDER, self._least(filter(sources, sizes)))
        if isinstance(law, Arbitrary) and not sources(law):
            return law.finite_moments
        return next((S(order) for order in _ORDERS_TRIED if self._has_moment(law, order)), S.Zero)

    def _has_moment(self, law: Distribution, order: int) -> bool:
        try:
            moment = law.moment(order) if law.dimension == 1 else S.NaN
        except (NoClosedForm, Undefined):
            return False
        return not is_undefined(moment) and self.holds(self.context.resolve(moment))

    def _of_question(self, question: Binder) -> Expr:
        if not isinstance(question, (Expectation, Probability, Variance, Covariance)):
            raise MissingHypothesis(f"no rule for every law speaks of {question}")
        self._least(item for item in question.given if not isinstance(item, Known))
        self._least(c.bound for c in question.given if isinstance(c, Known) and isinstance(c.bound, Expr))
        degree = 2 if isinstance(question, (Variance, Covariance)) else 1
        for body in question.body if isinstance(question.body, Tuple) else [question.body]:
            self.require(body, degree)
        order = self.order(question.body)
        if order is BOUNDED:
            return BOUNDED
        events = [item for item in question.given if not (isinstance(item, Known) and item.is_twin)]
        if events and not (len(events) == len(question.given) and self._are_possible(events)):
            raise MissingHypothesis(f"{question} is not known to be finite: bound what is averaged")
        return order / degree if sources(question) else BOUNDED

    def _are_possible(self, conditions: list[Basic]) -> bool:
        chance = Probability(as_written(sympy.And(*conditions))) if all(map(is_event, conditions)) else S.Zero
        return any(same(chance > 0, fact) for fact in self.context.facts)

    def _over_class(self, expr: MemberValue | Supremum) -> Expr:
        functions = expr.functions
        if functions.bound is None:
            raise MissingHypothesis(f"the class {functions} is not known to be bounded: give it a bound=")
        if isinstance(expr, MemberValue):
            self._least(expr.args[1:])
            return BOUNDED
        if not functions.is_countable:
            raise MissingHypothesis(
                f"a supremum over {functions} is not known to be measurable: pass countable=True"
            )
        if self.order(expr.args[0]) is not BOUNDED or any(
            part.is_Pow and not part.exp.is_nonnegative and part.has(MemberValue)
            for part in sympy.preorder_traversal(expr.args[0])
        ):
            raise MissingHypothesis(f"{expr} is not known to be finite: keep what is inside it bounded")
        return BOUNDED

    def _of_unknown_function(self, value: AppliedUndef) -> Expr:
        self._least(value.args)
        if not sources(value) and not value.has(MemberValue):
            return BOUNDED
        if not self._grants(Borel(value.func)):
            raise MissingHypothesis(f"{value.func} is not known to be measurable: assume Borel({value.func})")
        return BOUNDED if self._grants(Bounded(value.func)) else S.Zero

    def _grants(self, fact: Basic) -> bool:
        if granted := self.context.grants(fact):
            self.used[fact] = None
        return granted

    def _require_total(self, branching: Branching) -> None:
        if isinstance(branching, (Cases, Select)) and not self._surely(sympy.Or(*branching.events())):
            raise MissingHypothesis(f"the cases of {branching} are not known to cover every outcome")
        # A rule would use an option at parameters where only another one is defined.
        for part in branching.options.atoms(sympy.Pow, sympy.log):
            is_total = part.is_Pow and part.exp.is_Integer and part.exp > 0
            if not (is_total or sources(part) or self._surely(part.args[0] > 0)):
                raise MissingHypothesis(f"{part} may not exist in every case: rule that out with assuming=")

    def _surely(self, event: Basic) -> bool:
        return surely(event, self.context)

    def _of_product(self, factors: tuple[Expr, ...]) -> Expr:
        """Hölder's inequality within a group of dependent factors; the least order across groups."""
        groups: list[tuple[frozenset[Basic], Expr]] = []
        for factor in factors:
            order, shared = self.order(factor), lineage(factor)
            if order is BOUNDED:
                continue
            cost = 1 / order if order else S.Infinity
            joined = [group for group in groups if not group[0].isdisjoint(shared)]
            groups = [group for group in groups if group not in joined]
            groups.append((shared.union(*(g[0] for g in joined)), cost + sum(g[1] for g in joined)))
        return min((1 / cost for _, cost in groups), default=BOUNDED)

    def _of_power(self, expr: Expr) -> Expr:
        base, exponent = (expr.args[0], None) if isinstance(expr, sympy.log) else expr.as_base_exp()
        order = self._least(expr.args)
        if not sources(expr) and not expr.has(MemberValue):
            return BOUNDED  # a claim ranges only over the parameters at which it is defined
        if not sources(base) and not base.has(MemberValue) and self._surely(base > 0):
            is_capped = order is BOUNDED or (base is S.Exp1 and self._surely(expr.args[-1] <= 0))
            return BOUNDED if is_capped else S.Zero
        if exponent is not None and exponent.is_Rational and exponent > 0:
            if exponent.is_Integer or self._surely(base >= 0):
                return order / exponent
        elif exponent is None or exponent.is_Rational:
            if any(self._surely(base >= floor) for floor in self._floors(base)):
                return order if exponent is None else BOUNDED
            if self._surely(base > 0):
                return S.Zero
        raise MissingHypothesis(f"{expr} is not known to be a real number at every outcome: narrow support=")

    def _floors(self, base: Expr) -> list[Expr]:
        """Positive constants below which the base might never fall."""
        ends = [base.source.law.extent[0]] if isinstance(base, RandomVariable) else []
        return [Rational(1, 10**9), *(end for end in ends if not sources(end) and self._surely(end > 0))]
