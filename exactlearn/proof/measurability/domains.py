"""Where a formula is defined. Every judgement here is about all real data, whatever their law."""

from __future__ import annotations

from sympy import And, Basic, Contains, Dummy, Eq, Inverse, MatPow, Ne, Or, S, Symbol, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.decide.domains import evaluated, sufficient
from exactlearn.model.branching import Cases, Select, Surprisal
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import rebuilt
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.named import Defined
from exactlearn.model.node import Noun
from exactlearn.model.samples import Sample
from exactlearn.model.scope import FREE, TEMPLATE, sources
from exactlearn.model.statistics import OfSample, SampleVariance, Slot, Statistic
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.functions import FUNCTIONS

from .statements import NonBorelSet, SolvesSystem

# Each of these is a Borel function on the set that `domain` gives.
PARTIAL = {Surprisal, *(kind for kind, row in FUNCTIONS.items() if row.domain is not None)}


def domain(expr: Basic) -> Basic:
    """What the outermost operation asks of its real arguments."""
    if isinstance(expr, Cases):
        return Or(*expr.events())
    if isinstance(expr, Select):
        return Or(*(Eq(expr.args[0], key, evaluate=False) for key in expr.args[1]))
    if isinstance(expr, Surprisal):
        return And(expr.args[0] > 0, expr.args[0] <= 1)
    if (needs := sufficient(expr)) is None:
        return S.false if type(expr) in FUNCTIONS else S.true
    return And(*(need if isinstance(need, Ne) and expr.is_Pow else evaluated(need) for need in needs))


def is_total(expr: Basic) -> bool:
    """Whether no operation in the expression asks anything of its arguments."""
    if isinstance(expr, (SolvesSystem, Inverse, MatPow)):
        return False
    if isinstance(expr, Defined):
        return is_total(expr.definition)
    return isinstance(expr, Sample) or (domain(expr) is S.true and all(map(is_total, expr.args)))


def always(claim: Basic, guard: Basic, variables: Tuple, context: Context) -> bool:
    """Whether the claim holds for all real data and variables that meet the guard."""
    if claim is S.true:
        return True
    # A condition on a parameter says nothing of a variable that happens to have its name.
    conditions = [c for c in context.conditions if c.free_symbols.isdisjoint(variables)]
    forget = _Forgetting(variables, context)
    return Context(map(forget, [*conditions, guard])).truth(forget(claim)) is True


class _Forgetting:
    """Puts a real unknown in place of each draw, statistic and noun, and keeps only its sign."""

    def __init__(self, variables: Tuple, context: Context) -> None:
        self.variables, self.context = variables, context
        self.done: dict[Basic, Basic] = {}

    def __call__(self, expr: Basic) -> Basic:
        if expr not in self.done:
            self.done[expr] = self._plain(expr)
        return self.done[expr]

    def _plain(self, expr: Basic) -> Basic:
        if isinstance(expr, SampleVariance):
            return Dummy(nonnegative=True) / self(expr.parts[1])
        if isinstance(expr, Defined):
            return self(expr.definition)
        if isinstance(expr, Statistic):
            # SymPy turns the comparisons in a Piecewise's conditions round, and not those in its values.
            turned = expr.xreplace({r: r.canonical for r in expr.atoms(Relational)})
            if turned not in self.done:
                self.done[turned] = self._signed_like(expr.bodies[-1])
            return self.done[turned]
        if isinstance(expr, (OfSample, Slot, RandomVariable, Noun, AppliedUndef, MatrixElement)):
            return Dummy(real=True)
        if isinstance(expr, Contains) and expr.has(NonBorelSet):
            return Dummy(real=True) > 0
        if isinstance(expr, Symbol):
            return expr if expr.is_real else Dummy(real=True)
        return rebuilt(expr, [self(arg) for arg in expr.args]) if expr.args else expr

    def _signed_like(self, body: Basic) -> Dummy:
        if always(body > 0, S.true, self.variables, self.context):
            return Dummy(positive=True)
        if always(body >= 0, S.true, self.variables, self.context):
            return Dummy(nonnegative=True)
        return Dummy(real=True)


def under_any_law(expr: Basic) -> Basic:
    """The expression on data of an arbitrary law: what holds of it almost surely holds for all data."""

    def arbitrary(variable: RandomVariable, scope: int) -> RandomVariable:
        return Seal((variable.name,), Arbitrary(), scope).variables[0]

    changes: dict[Basic, Basic] = {}
    for source in sources(expr):
        if isinstance(source, Sample):
            name, serial, templates, size, _, ghosts, scope = source.args
            drawn = Tuple(*(arbitrary(template, TEMPLATE) for template in templates))
            changes[source] = Sample.make(name, serial, drawn, size, Tuple(), ghosts, scope)
        else:
            changes |= {variable: arbitrary(variable, FREE) for variable in source.variables}
    return expr.xreplace(changes)
