"""An equation in the integrand fixes one variable, and leaves its mass or density there as a factor."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Abs, Add, Basic, Contains, Dummy, Eq, Expr, Mul, Ne, Not, S

from exactlearn.decide.cases import fork, kinked_types
from exactlearn.errors import NoClosedForm
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.limits.budget import MOST_DRAWS
from exactlearn.model.branching import Indicator, Minimum
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.formulas import ByFormula, line
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.scope import lineage, sources, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.structure import all_listable
from exactlearn.model.supports import is_whole, surely
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.roots import Unsolved, roots

from .iterated import DeltaWindow, Iterated, factors_of, unconditioned

# The width of a `DeltaWindow`. A density comes multiplied by it, so that a mass outweighs a density.
WIDTH = Dummy("epsilon", positive=True, dummy_index=10**6)


def _indicator(event: Basic) -> Expr:
    return Indicator.assemble(event.canonical if event.is_Relational else event)


def _weight(law: Distribution, point: Expr) -> Expr:
    """The mass, or the density times the width, with its conditions as indicator factors."""
    if not law.is_continuous and (not law.is_whole or (law.size and point.is_number)):
        return law.mass_at(point)
    low, high = law.extent
    conditions = [S.true if low.is_infinite else point >= low, S.true if high.is_infinite else point <= high]
    conditions += [Contains(point, S.Integers)] if law.is_whole and not is_whole(point) else []
    if S.false in conditions:
        return S.Zero
    return Mul(*map(_indicator, conditions)) * law.weight(point) * (1 if law.is_whole else WIDTH)


def _is_discrete(source: Basic) -> bool:
    if not isinstance(source, Seal):
        return all(map(_is_discrete, source.seals))
    law = source.law
    return law.is_whole or (law.is_table and (law.size is None or not sources(*(v for v, _ in law.table()))))


def _has_long_formula(question: Binder) -> bool:
    """Whether it is about one variable whose mass at a point is far quicker than its table."""
    law = question.bound[0].law if len(question.bound) == 1 and isinstance(question.bound[0], Seal) else None
    return isinstance(law, ByFormula) and (law.size or 0) > MOST_DRAWS


def _gap(factor: Expr) -> Expr | None:
    if isinstance(factor, DeltaWindow):
        return factor.args[0]
    event = factor.args[0] if isinstance(factor, Indicator) else None
    return event.lhs - event.rhs if isinstance(event, Eq) else None


def _in_windows(question: Binder, factors: list[Expr]) -> frozenset[Basic]:
    """The sources with densities that a window holds."""
    found = question.random_in(*(factor for factor in factors if isinstance(factor, DeltaWindow)))
    return frozenset(source for source in found if not _is_discrete(source))


def _waits(factor: Expr, windows: frozenset[Basic]) -> bool:
    """An equation has no mass, unless a window fixes its variable: so that window goes first."""
    is_equation = isinstance(factor, Indicator) and isinstance(factor.args[0], Eq)
    return bool(windows) and is_equation and not windows.isdisjoint(sources(factor))


def _solvable(question: Binder, gap: Expr) -> list[RandomVariable]:
    """The scalar variables in the gap on which nothing else in it depends, latest first."""
    present = sources(gap)
    ancestors = lineage(*(parent for source in present for parent in source.parents))
    inside = sources(*gap.atoms(OfSample))
    seals = (s for s in reversed(unconditioned(question)) if s in present and s not in ancestors | inside)
    return [seal.variables[0] for seal in seals if isinstance(seal, Seal) and len(seal.names) == 1]


def _branches(gap: Expr, question: Binder) -> list[tuple[Expr, Basic]] | None:
    """The gap without its outermost kink, on each side of that kink."""
    kinds = kinked_types()
    kinks = [part for part in gap.atoms(*kinds) if isinstance(part, Expr) and question.random_in(part)]
    if not kinks:
        return None
    kink = min(kinks, key=lambda part: (-len(part.atoms(*kinds)), part.sort_key()))
    if isinstance(kink, Minimum):  # one argument against all the rest, so that n of them make n cases
        then, otherwise = kink.args[0], kink.assemble(*kink.args[1:])
        test = then <= otherwise if kink.direction > 0 else then >= otherwise
    else:
        test, then, otherwise = fork(kink)
    sides = [(then, test)] if otherwise is S.NaN else [(then, test), (otherwise, Not(test))]
    return [(substitute(gap, {kink: value}), event) for value, event in sides]


class OnAtoms(Rule):
    """E[h Near(g)] = E[h 1{g = 0}], where g takes only isolated values."""

    applies_to = Expectation
    reason = "it has masses, and no density"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        events = {}
        for near in (factor for factor in Mul.make_args(expr.body) if isinstance(factor, DeltaWindow)):
            (gap,) = near.args
            random = Add(*(term for term in Add.make_args(gap) if expr.random_in(term)))
            if is_whole(random) or all(_is_discrete(source) for source in sources(gap) if expr.binds(source)):
                events[near] = Indicator.assemble(_equation(gap, random))
        return expr.ask(type(expr), substitute(expr.body, events)) if events else None


class DeltaElimination(Rule):
    """E[h 1{X = x}] = E[h(x) P(X = x | the rest)], and likewise with a density and a change of variable."""

    applies_to = (Expectation, Probability)

    def explain(self, step: Step) -> str:
        if step.right.has(DeltaWindow) and not step.right.has(WIDTH) and step.right.is_Add:
            return "one term for each branch"
        if step.right.has(WIDTH):
            return "the density at the value that the equation fixes, times the window's width"
        return "the mass at the value that the equation fixes" if step.right != 0 else "it has no mass there"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        factors = factors_of(expr)
        if all_listable(expr.bound) and not _has_long_formula(expr):
            return None
        terms = cls._observed(expr, factors)
        windows = _in_windows(expr, factors)
        for place, factor in enumerate(factors):
            if terms is None and (gap := _gap(factor)) is not None and not _waits(factor, windows):
                rest = Mul(*factors[:place], *factors[place + 1 :])
                terms = (
                    cls._near(expr, gap, rest)
                    if isinstance(factor, DeltaWindow)
                    else cls._equal(expr, gap, rest)
                )
        kind = Expectation if type(expr) is Expectation else Iterated
        return None if terms is None else Add(*(expr.ask(kind, term) for term in terms if term != 0))

    @staticmethod
    def _observed(question: Binder, factors: list[Expr]) -> list[Expr] | None:
        """All the equations that give a variable a plain value, at once: there may be thousands."""
        free, values, rest = set(unconditioned(question)), {}, []
        windows = _in_windows(question, factors)
        for factor in factors:
            gap = None if _waits(factor, windows) else _gap(factor)
            random = [] if gap is None else [term for term in Add.make_args(gap) if question.random_in(term)]
            variable = random[0] if len(random) == 1 and isinstance(random[0], RandomVariable) else None
            if (
                variable is None
                or variable in values
                or variable.source not in free
                or len(variable.source.names) > 1
            ):
                rest.append(factor)
            elif variable.source.law.is_continuous and not isinstance(factor, DeltaWindow):
                return []
            elif variable.source.law.is_continuous or variable.source.law.is_whole:
                values[variable] = variable - gap
            else:
                rest.append(factor)
        if not values:
            return None
        weights = Mul(*(_weight(variable.source.law, value) for variable, value in values.items()))
        return [] if weights == 0 else [_at(weights, Mul(*rest), values)]

    @staticmethod
    def _equal(question: Binder, gap: Expr, rest: Expr) -> list[Expr] | None:
        for variable in _solvable(question, gap):
            law, found = variable.source.law, line(gap, variable)
            if found and found[0].is_number and found[0] != 0 and (law.is_continuous or law.is_whole):
                root = normal_form(-found[1] / found[0])
                return [] if law.is_continuous else [_at(_weight(law, root), rest, {variable: root})]
        return None

    @staticmethod
    def _near(question: Binder, gap: Expr, rest: Expr) -> list[Expr] | None:
        present = [source for source in sources(gap) if question.binds(source)]
        if branches := _branches(gap, question):
            return [rest * DeltaWindow.assemble(part) * _indicator(event) for part, event in branches]
        variables = [v for v in _solvable(question, gap) if v.source.law.is_continuous]
        refusal = None
        for variable in sorted(variables, key=lambda variable: _difficulty(gap, variable)):
            try:
                return list(_changed(gap, variable, rest))
            except NoClosedForm as error:
                refusal = error
        if refusal and not any(source.law.size for source in present if isinstance(source, Seal)):
            raise refusal
        return None


def _equation(gap: Expr, random: Expr) -> Basic:
    """gap = 0, with these terms on the left, or else with its constant on the right."""
    random = random or gap.as_coeff_Add()[1]
    side = -1 if random.could_extract_minus_sign() else 1
    return Eq(side * random, side * (random - gap))


def _at(weight: Expr, rest: Expr, values: dict[Basic, Basic]) -> Expr:
    """Where the weight is 0 the values may be impossible, and the rest is not worked out."""
    weight = substitute(weight, values)
    return S.Zero if weight == 0 else weight * substitute(rest, values)


def _difficulty(gap: Expr, variable: Expr) -> int:
    found = line(gap, variable)
    return 2 if found is None else 0 if found[0].is_number else 1


def _size(slope: Expr) -> Expr:
    """Its absolute value. SymPy's would take a real number that it knows little of for a complex one."""
    powers = (factor.as_base_exp() for factor in Mul.make_args(slope))
    return Mul(
        *(
            (
                base
                if base.is_positive or power.is_even or not power.is_integer
                else Abs(base, evaluate=base.is_number)
            )
            ** power
            for base, power in powers
        )
    )


def _changed(gap: Expr, variable: RandomVariable, rest: Expr) -> Iterator[Expr]:
    """A term for each root, and one for the outcomes at which the variable drops out of the equation."""
    law, x = variable.source.law, Dummy("x", real=True)
    function = substitute(gap, {variable: x})
    fixed, moving = function.as_independent(x, as_Add=True)
    scale, core = normal_form(moving).as_independent(x, as_Add=False)
    if any(map(sources, _may_vanish(normal_form(core.diff(x)).as_independent(x, as_Add=False)[0]))):
        raise NoClosedForm(f"{gap} may not depend on {variable} at every outcome: ask for its cdf or a mean")
    try:
        found = roots(function, S.Zero, x, law.extent, simple=True)
    except Unsolved as refusal:
        raise NoClosedForm(f"{refusal}, which its density needs: ask for its cdf or a mean instead") from None
    for root, guards in found:
        stretch = _size(normal_form(substitute(function.diff(x), {x: root})))
        weight = Mul(*map(_indicator, guards)) * _weight(law, root) / stretch
        yield _at(weight, rest, {variable: root})
    if _may_vanish(scale):
        yield Indicator.assemble(Eq(scale, 0)) * DeltaWindow.assemble(fixed) * rest


def _may_vanish(product: Expr) -> list[Expr]:
    """The factors that may be zero with positive probability."""
    powers = (factor.as_base_exp() for factor in Mul.make_args(product))
    bases = (base for base, power in powers if power.is_positive and Eq(base, 0) is not S.false)
    return [
        base
        for base in bases
        if not any(isinstance(v, RandomVariable) and v.source.law.is_continuous for v in base.free_symbols)
        and not (sources(base) and surely(Ne(base, 0), Context()))
    ]
