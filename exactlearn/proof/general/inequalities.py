"""Inequalities between expectations that hold for every law. These checks are trusted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from sympy import Abs, Add, Basic, Expr, Mul, S, exp, log
from sympy.core.relational import Relational

from exactlearn.engine import Integrability
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.alpha_equivalence import same
from exactlearn.model.branching import Maximum, Minimum
from exactlearn.model.context import Context
from exactlearn.model.named import unfolded
from exactlearn.model.queries import Variance
from exactlearn.model.reading import is_event
from exactlearn.model.unknown_functions import Supremum

from .arithmetic import follows, is_identity
from .identities import KnownValues
from .questions import Given, average, is_known, opened, opened_average, parts


def related(left: Basic, sign: str, right: Basic) -> Basic:
    return Relational(left, right, "==" if sign == "=" else sign, evaluate=False)


def _curvature(body: Expr, context: Context) -> int:
    """1 if the body is a convex function of its operands, -1 if it is a concave one, and otherwise 0."""
    if isinstance(body, (Abs, exp, Maximum, Supremum)):
        return 1
    if isinstance(body, Minimum):
        return -1
    if isinstance(body, log):
        return -1 if follows(body.args[0] > 0, (), context) else 0
    if not (body.is_Pow and body.exp.is_Rational):
        return 0
    if body.exp.is_even and body.exp > 0:
        return 1
    in_domain = follows(body.base >= 0 if body.exp > 0 else body.base > 0, (), context)
    return 0 if not in_domain else -1 if 0 < body.exp < 1 else 1


def _operands(expr: Basic) -> tuple[Expr, ...]:
    return expr.args[:1] if expr.is_Pow or isinstance(expr, Supremum) else expr.args


def _with_operands(expr: Basic, operands: list[Expr]) -> Expr:
    if isinstance(expr, Abs):
        return Abs(*operands, evaluate=False)
    return expr.func(*operands, *expr.args[len(operands) :])


def pushed(expr: Expr, side: int, context: Context) -> Expr:
    """A bound from below (side 1) or above (-1), with each expectation one function further in."""
    if question := opened_average(expr):
        body, given = unfolded(question.integrand), question.given
        if is_known(body, given) or _curvature(body, context) != side:
            return expr
        return _with_operands(body, [average(operand, given) for operand in _operands(body)])
    if expr.is_Mul:
        factor, rest = expr.as_coeff_Mul()
        return expr if rest.is_Mul else factor * pushed(rest, side if factor > 0 else -side, context)
    if expr.is_Add or isinstance(expr, (Minimum, Supremum, exp)):  # these rise with their operands
        return _with_operands(expr, [pushed(operand, side, context) for operand in _operands(expr)])
    return expr


class Jensen(Rule):
    """f(E[X | G]) <= E[f(X) | G] for a convex f, such as a supremum over a countable class."""

    relations = ("<=", ">=")

    def explain(self, step: Step) -> str:
        questions = [question for question in map(opened_average, parts(step.right)) if question]
        if isinstance(unfolded(questions[0].body), (Maximum, Supremum)):
            return "a supremum of expectations is at most the expectation of the supremum"
        return "conditional Jensen" if questions[0].given else "Jensen's inequality"

    def check(self, step: Step, context: Context) -> bool:
        side = 1 if step.relation == "<=" else -1
        finite = Integrability(context).holds(step.left, step.right, order=0)
        return finite and same(pushed(step.right, side, context), step.left)


def as_average(side: Expr, given: Given, opening: bool = True) -> Expr | None:
    """A g for which side = E[g | given], by linearity. Without `opening`, g is the side itself."""
    terms = []
    for term in Add.make_args(unfolded(side) if opening else side):
        factors = [unfolded(factor) for factor in Mul.make_args(term)] if opening else [term]
        inside = [_integrand(factor, given) if opening else None for factor in factors]
        place = next((i for i, body in enumerate(inside) if body is not None), None)
        if not all(is_known(factor, given) for i, factor in enumerate(factors) if i != place):
            return None
        rest = Mul(*(factor for i, factor in enumerate(factors) if i != place))
        terms.append(term if place is None else rest * inside[place])
    return Add(*terms)


def _integrand(expr: Expr, given: Given) -> Expr | None:
    question = opened(expr)
    if question is None or set(question.given) != set(given) or any(map(is_event, given)):
        return None
    if question.kind is Variance:
        return (question.body - average(question.body, given)) ** 2
    return question.integrand if question.is_average else None


@dataclass(frozen=True)
class Monotonicity(Rule):
    """If U <= V almost surely, then E[U | H] <= E[V | H]; so too if E[U | G] <= E[V | G] for a finer G."""

    relations = ("=", "<=", "<", ">=", ">")

    bodies: tuple[Expr, Expr]
    given: Given
    finer: Given | None = None

    def compared(self) -> Iterator[Expr]:
        """The two sides of the premise."""
        for body in self.bodies:
            yield body if self.finer is None or is_known(body, self.finer) else average(body, self.finer)

    def explain(self, step: Step) -> str:
        tower = self.finer is not None and tuple(self.compared()) != self.bodies
        return "taking expectations of both sides" + (", by the tower property" if tower else "")

    def check(self, step: Step, context: Context) -> bool:
        left, right = self.compared()
        needed = related(left, step.relation, right)
        return (
            any(premise.value is S.true and same(premise.query, needed) for premise in step.premises)
            and (self.finer is None or all(is_known(item, self.finer) for item in self.given))
            and not any(map(is_event, self.finer or ()))
            and all(map(self._averages, (step.left, step.right), self.bodies))
            and Integrability(context).holds(
                *self.bodies, *(t for b in self.bodies for t in Add.make_args(b))
            )
        )

    def _averages(self, side: Expr, body: Expr) -> bool:
        forms = (as_average(side, self.given, opening) for opening in (True, False))
        return any(form is not None and same(form, body) for form in forms)


@dataclass(frozen=True)
class CauchySchwarz(Rule):
    """E[UV | G]^2 <= E[U^2 | G] E[V^2 | G]"""

    reason = "the Cauchy-Schwarz inequality"
    relations = ("<=",)

    factors: tuple[Expr, Expr]
    given: Given

    def sides(self) -> tuple[Expr, Expr]:
        first, second = self.factors
        return average(first * second, self.given) ** 2, Mul(
            *(average(f**2, self.given) for f in self.factors)
        )

    def check(self, step: Step, context: Context) -> bool:
        fits = all(map(same, self.sides(), (step.left, step.right))) and not any(map(is_event, self.given))
        return fits and Integrability(context).holds(*self.factors, order=2)


@dataclass(frozen=True)
class Consequence(Rule):
    """The claim follows from the premises for all finite values of the expectations and variables in it."""

    relations = ("=", "<=", "<", ">=", ">")

    by_solver: bool

    def explain(self, step: Step) -> str:
        if not self.by_solver:
            return "by the above" if step.premises else "by algebra"
        if step.premises or step.hypotheses:
            return "the solver shows that this follows from the above"
        return "the solver shows this for all values that the variables can take"

    def check(self, step: Step, context: Context) -> bool:
        claim = step.left if step.right is S.true else related(step.left, step.relation, step.right)
        shown = [p.query for p in step.premises if is_event(p.query) and p.value is S.true]
        assumed = [fact for fact in step.hypotheses if fact.is_Relational and not fact.has(S.Infinity)]
        if not Integrability(context).holds(claim, *shown, *assumed, order=0):
            return False
        claim, *lemmas = (KnownValues.applied(part, step.premises) for part in (claim, *shown, *assumed))
        return follows(claim, lemmas, context) if self.by_solver else is_identity(claim)
