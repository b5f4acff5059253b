"""What is known about the parameters while a question is answered."""

from collections.abc import Iterable

from sympy import And, AppliedPredicate, Basic, Eq, Integer, Integral, Limit, Mul, Ne, Product, S, Sum
from sympy.logic.boolalg import Boolean

from exactlearn import decide

from .branching import Branching, Cases, Indicator, Minimum, public_form
from .matrices import OneByOne
from .node import Node, Noun
from .printing import Pen
from .reading import protect
from .scope import Scoped, Substitution, depth_of, sources, substitute


class Statement(Node, Boolean):
    """A claim that is no relation between numbers, such as that a function is Borel."""


class ForEvery(Statement):
    """That the assumptions hold whatever these symbols are."""

    def notation(self, pen: Pen) -> str:
        return pen.words("the assumptions hold for every ") + pen.list(self.args)


def is_fact(condition: Basic) -> bool:
    about_matrices = (predicate.arguments[0].is_Matrix for predicate in condition.atoms(AppliedPredicate))
    is_equation = isinstance(condition, (Eq, Ne)) and condition.lhs.is_Matrix
    return is_equation or condition.has(Statement, Noun, OneByOne) or any(about_matrices)


class _IndicatorsAsCases(Substitution):
    def _compound(self, expr: Basic) -> Basic:
        factors = expr.args if expr.is_Mul else (expr,)
        if indicator := next((factor for factor in factors if isinstance(factor, Indicator)), None):
            rest = Mul(*(factor for factor in factors if factor is not indicator))
            return Cases([(self(rest), self(indicator.args[0])), (S.Zero, S.true)])
        return expr if isinstance(expr, Scoped) else super()._compound(expr)


def plain(claim: Basic) -> Basic:
    """The claim in SymPy's own terms, which `decide` can look into."""
    return public_form(_IndicatorsAsCases()(claim) if claim.has(Indicator) else claim)


class Context:
    """The conditions under which an answer holds: the assumptions, and what the model requires."""

    def __init__(self, conditions: Iterable[Basic] = ()) -> None:
        self.conditions: tuple[Basic, ...] = ()  # on numbers, which `decide` can use
        self.facts: tuple[Basic, ...] = ()  # on functions, matrices and expectations, which only rules use
        self.restrictions: tuple[Basic, ...] = ()  # the conditions that only a rule's formula needs
        for condition in conditions:
            self.require(condition)

    def require(self, condition: Basic) -> None:
        """Adds a condition without which the model is not valid, or the quantity does not exist."""
        if is_fact(condition):
            parts = condition.args if isinstance(condition, And) else ()
            self.facts += () if parts or condition in self.facts else (condition,)
            for part in parts:
                self.require(part)
            return
        for part in And.make_args(plain(condition)):
            if part is not S.true and part not in self.conditions:
                self.conditions += (part,)

    def restrict(self, condition: Basic) -> None:
        """Adds a condition that a rule needs, though the quantity may exist without it."""
        before = {*self.conditions, *self.facts}
        self.require(condition)
        self.restrictions += tuple(c for c in (*self.conditions, *self.facts) if c not in before)

    def truth(self, claim: Basic) -> bool | None:
        """Whether the claim holds at all or at none of the parameters allowed; else None."""
        if claim is S.true or claim is S.false:
            return bool(claim)
        return decide.truth(plain(claim), self.conditions)

    def grants(self, claim: Basic) -> bool:
        """Whether the claim is one of the conditions, or follows from them."""
        if is_fact(claim):
            return claim in self.facts
        return plain(claim) in self.conditions or self.truth(claim) is True

    def resolve(self, value: Basic) -> Basic:
        """The value without the `abs`, `max` and cases that the conditions decide."""
        # SymPy would fold a Piecewise out of an integral, and so free its variable.
        if value.is_Rational or depth_of(value) or sources(value) or value.has(Integral, Sum, Product, Limit):
            return value
        verdicts = {indicator: self.truth(indicator.args[0]) for indicator in value.atoms(Indicator)}
        value = substitute(value, {key: Integer(held) for key, held in verdicts.items() if held is not None})
        return protect(decide.resolve(public_form(value, (Branching, Minimum)), self.conditions))
