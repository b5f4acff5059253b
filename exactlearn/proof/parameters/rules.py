"""Trusted rules that reduce a claim about numbers to others, give the sign of a difference, or refute it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sympy import (
    Add,
    And,
    Basic,
    Dummy,
    Eq,
    Equivalent,
    Expr,
    Ge,
    Gt,
    Implies,
    Le,
    Lt,
    Mul,
    Ne,
    Not,
    Or,
    S,
    Symbol,
    Tuple,
    log,
    ordered,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

from exactlearn import decide
from exactlearn.decide.bounds import (
    NONNEGATIVE,
    POSITIVE,
    Bounds,
    as_sign,
    is_finite_comparison,
    rootless_sign,
)
from exactlearn.decide.cases import cases
from exactlearn.decide.domains import domain, needed_parts, smoothness
from exactlearn.decide.evaluation import as_value, holds, value_at
from exactlearn.decide.logic import INFINITIES, against_infinity, atoms, conjuncts, is_comparison, reduced
from exactlearn.decide.regions import Region
from exactlearn.decide.unknowns import unknowns
from exactlearn.errors import Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.node import Node
from exactlearn.model.printing import Pen
from exactlearn.model.queries import Probability
from exactlearn.model.reading import is_event
from exactlearn.model.scope import sources, substitute
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.polynomials import is_zero
from exactlearn.numbers.quotients import Field

from .meaning import Ways, in_context, is_numerical, known, plain, unpack, where


class Solver(Rule):
    """z3 finds no value that meets the conditions and breaks the claim."""

    reason = "this step rests on the solver z3, which shows that no allowed value breaks it"
    checked_by = "solver"

    def needs(self, claim: Basic, context: Context) -> Ways:
        statement, _, conditions = in_context(claim, context)
        return [[]] if decide.truth(statement, conditions) is True else []


def ways(claim: Basic, own: Sequence[Basic]) -> Ways:
    """Lists of simpler claims, any one list of which gives the claim."""
    if isinstance(claim, Or):
        return [[where(part, own)] for part in claim.args]
    if isinstance(claim, Implies):
        given, then = claim.args
        return [[where(then, (*own, *And.make_args(given)))]] if is_numerical(claim) else [[where(then, own)]]
    if isinstance(claim, Equivalent) and is_numerical(claim):
        pairs = zip(claim.args, (*claim.args[1:], claim.args[0]), strict=True)
        return [[where(then, (*own, *And.make_args(given))) for given, then in pairs]]
    parts = claim.args if isinstance(claim, (And, Equivalent)) else conjuncts(reduced(claim))
    if claim in parts or any(isinstance(part, tuple) for part in parts):
        return []
    return [[where(part, own) for part in parts]]


class ByParts(Rule):
    """All parts of an `and`, one of an `or`, a conclusion under its hypothesis, both ways of an `iff`."""

    def explain(self, step: Step) -> str:
        if isinstance(step.left, Eq):
            return "the two agree in every part"
        return "this is what was just shown" if len(step.premises) == 1 else "each part holds"

    def needs(self, claim: Basic, context: Context) -> Ways:
        return [*ways(*unpack(claim)), *(ways(claim, ()) if isinstance(claim, BooleanFunction) else ())]


class ByCases(Rule):
    """The claim holds on each side of every kink of abs, max, min and Piecewise."""

    def explain(self, step: Step) -> str:
        count = len(step.premises)
        return f"these {count} cases cover all values" if count > 1 else "only this case can occur"

    def needs(self, claim: Basic, context: Context) -> Ways:
        statement, own, conditions = in_context(claim, context)
        found = cases(statement, conditions) if is_comparison(statement) else None
        return [] if found is None else [[where(case, (*own, *more)) for case, more in found]]


def _infinities_apart(claim: Basic) -> Basic:
    """A case for each infinite value inside an operation, which the solver would take for undefined."""
    sides = (side for relation in claim.atoms(Relational) for side in relation.args)
    tables = Tuple(*(side for side in sides if not isinstance(side, Cases))).atoms(Cases)
    in_logarithms = Tuple(*claim.atoms(log)).atoms(Cases)
    found = (
        (table, place)
        for table in ordered(tables)
        for place, option in enumerate(table.options)
        if option in INFINITIES or (option is S.Zero and table in in_logarithms)
    )
    table, place = next(found, (None, 0))
    if table is None:
        return claim
    taken = And(table.events()[place], *map(Not, table.events()[:place]))
    finite = table.with_options(S.One if i == place else option for i, option in enumerate(table.options))
    try:
        there = _infinities_apart(substitute(claim, {table: table.options[place]}))
    except Undefined:
        there = S.true  # nothing is claimed where it has no meaning
    return And(Or(Not(taken), there), Or(taken, _infinities_apart(substitute(claim, {table: finite}))))


def with_values(claim: Basic, values: Mapping[Basic, Basic]) -> Basic:
    """The claim after substitution, still made only where a denominator that has cancelled is not zero."""
    filled = _infinities_apart(substitute(claim, values))
    before, after = (
        domain(side for atom in atoms(reduced(form)) if is_comparison(atom) for side in atom.args)
        for form in (claim, filled)
    )
    needs = (need.func(substitute(need.lhs, values), 0, evaluate=False) for need in before)
    closed = (
        need if isinstance(need, Ne) else need.weak for need in needs if need not in after
    )  # log(0) is -oo
    lost = [need for need in closed if need.func(*need.args) is not S.true]
    return filled if filled is S.true else where(filled, lost)


class Evaluated(Rule):
    """A claim stands or falls with the one in which its nouns, sums and integrals have their values."""

    def explain(self, step: Step) -> str:
        if all(not is_event(premise.query) for premise in step.premises):
            return "by the values found"
        return "with the values found, it is the claim above"

    def check(self, step: Step, context: Context) -> bool:
        values = {premise.query: premise.value for premise in step.premises if not is_event(premise.query)}
        claim = with_values(step.left, values)
        return step.right in (S.true, S.false) and (claim is step.right or step.proves(claim, step.right))


class AlmostSurely(Rule):
    """A relation between random variables holds if and only if its probability is 1."""

    def explain(self, step: Step) -> str:
        return "it holds almost surely" if step.right is S.true else "it fails with positive probability"

    def check(self, step: Step, context: Context) -> bool:
        is_random = bool(sources(step.left)) and is_numerical(step.left)
        return is_random and step.proves(certainty(step.left), step.right)


def certainty(event: Basic) -> Basic:
    return Eq(Probability(event), 1, evaluate=False)


class FailingPart(Rule):
    """An `and` fails where one of its parts does, and the negation of a theorem fails."""

    def explain(self, step: Step) -> str:
        return "what it denies is true" if isinstance(step.left, Not) else "one of its parts fails"

    def check(self, step: Step, context: Context) -> bool:
        claim = step.left
        if step.right is not S.false or not isinstance(claim, BooleanFunction):
            return False
        if isinstance(claim, Not):
            return step.proves(claim.args[0]) and decide.satisfiable(known(context)) is True
        return isinstance(claim, And) and any(step.proves(part, S.false) for part in claim.args)


def obstacle(goal: Basic, context: Context) -> Basic | None:
    """What keeps a point from being a counterexample: a quantity or a fact that its values do not fix."""
    claim, own = unpack(goal)
    parts = (claim, *own, *known(context))
    free = unknowns(atom for part in parts for atom in atoms(reduced(part)))
    symbols = {symbol for part in parts for symbol in part.free_symbols}
    facts = (f for f in context.facts if not is_numerical(plain(f)) and f.free_symbols & symbols)
    return next((part for part in (*free, *facts) if not isinstance(part, Symbol)), None)


@dataclass(frozen=True)
class Counterexample(Rule):
    """Substitution shows that the values meet every condition and break the claim."""

    values: tuple[tuple[Expr, Expr], ...]
    checked_by = "algebra"

    def explain(self, step: Step) -> str:
        return "it fails there" if self._used(step) else "the sides are compared exactly"

    def working(self, step: Step) -> Working:
        claim, point = unpack(step.left)[0], {symbol: as_value(value) for symbol, value in self.values}
        used = self._used(step)
        together = [tuple(Tuple(*column) for column in zip(*used, strict=True))] if len(used) > 1 else used
        taken = [Aside("take", *pair) for pair in together]
        broken = [
            atom for atom in atoms(reduced(claim)) if is_comparison(atom) and holds(atom, point) is False
        ]
        sides = [(side, value_at(side, point)) for atom in broken[:1] for side in atom.args]
        shown = [(side, value) for side, value in sides if value not in (None, side) and side not in point]
        return Working((*taken, *(Aside("also" if i else "then", *pair) for i, pair in enumerate(shown))))

    def _used(self, step: Step) -> list[tuple[Expr, Expr]]:
        return [pair for pair in self.values if pair[0] in step.left.free_symbols]

    def check(self, step: Step, context: Context) -> bool:
        (claim, own), point = unpack(step.left), {symbol: as_value(value) for symbol, value in self.values}
        region = Region(map(reduced, (*known(context), *own)), unknowns(atoms(reduced(claim))))
        return (
            step.right is S.false
            and obstacle(step.left, context) is None
            and all(value.is_number and value.is_real for _, value in self.values)
            and region.facts.keys() <= point.keys()
            and region.contains(point)
            and holds(reduced(claim), point) is False
        )


class Constants(Rule):
    """Constants are compared in exact arithmetic, or by balls that do not overlap."""

    checked_by = "algebra"

    def explain(self, step: Step) -> str:
        claim = unpack(step.left)[0]
        if not claim.is_Relational:
            return "the two sides are the same" if isinstance(step.left, Eq) else "by exact comparison"
        exact = claim.rel_op == "==" or all(s.is_Rational for s in claim.args)
        return "by exact arithmetic" if exact else "by certified bounds on both sides"

    def needs(self, goal: Basic, context: Context) -> Ways:
        claim = unpack(goal)[0]
        return [[]] if not unknowns([claim]) and holds(reduced(claim), {}) is True else []


@dataclass(frozen=True)
class Rewriting(Rule):
    """The difference equals a form whose sign is plain from its shape, the bounds and the premises."""

    form: Expr
    words: str
    checked_by = "algebra"

    def explain(self, step: Step) -> str:
        return self.words

    def working(self, step: Step) -> Working:
        claim = unpack(step.left)[0]
        greater, less = claim.args[:: -1 if claim.rel_op in ("<", "<=") else 1]
        if less is S.Zero:
            return Working(lines=() if self.form == greater else (greater, self.form))
        if self.form is S.Zero or self.form == greater - less:
            return Working()
        return Working(lines=(_minus(greater, less), self.form))

    def check(self, step: Step, context: Context) -> bool:
        claim, own, conditions = in_context(step.left, context)
        if step.right is not S.true or not is_finite_comparison(claim):
            return False
        difference, allowed = as_sign(claim)
        lemmas = [unpack(premise.query) for premise in step.premises if premise.value is S.true]
        proved = [lemma for lemma, its_own in lemmas if set(its_own) <= set(own) and lemma.args[1:] == (0,)]
        bounds = Bounds([*conditions, *domain(claim.args)], claim, proved)
        needs = smoothness(self.form, set(needed_parts([*claim.args, difference])))
        return (
            needs is not None
            and is_zero(difference - self.form)
            and bounds.signs(self.form) <= allowed
            and all(bounds.decides(need) or _divides_a_denominator(need, claim) for need in needs)
        )


def _minus(greater: Expr, less: Expr) -> Expr:
    negated = Mul(-1, less, evaluate=False) if less.is_Add else -less
    return Add(greater, negated, evaluate=False) if greater else negated


def _divides_a_denominator(need: Basic, claim: Basic) -> bool:
    """Then it is not zero where the claim is defined."""
    for condition in domain(claim.args) if isinstance(need, Ne) else ():
        field = Field([need.lhs, condition.lhs])
        part, whole = field.read(need.lhs).top, field.read(condition.lhs).top
        if not part.is_zero() and (whole % part).is_zero():
            return True
    return False


class BelowInfinity(Rule):
    """Arithmetic and smooth functions of real parameters have finite values."""

    reason = "the expression is finite"

    def needs(self, goal: Basic, context: Context) -> Ways:
        claim = unpack(goal)[0]
        found = against_infinity(claim) if is_comparison(claim) else None
        return [[]] if found is not None and found[1] and smoothness(found[0]) is not None else []


class NoRoot(Rule):
    """A polynomial in one unknown keeps its sign on an interval in which it has no root."""

    reason = "root isolation shows that the sides never meet in this range, and it holds at one point"
    checked_by = "algebra"

    def needs(self, goal: Basic, context: Context) -> Ways:
        claim, _, conditions = in_context(goal, context)
        if not is_finite_comparison(claim):
            return []
        difference, allowed = as_sign(claim)
        free = unknowns([difference])
        ends = Bounds(conditions, claim).interval(free[0]) if len(free) == 1 else None
        return [[]] if ends is not None and rootless_sign(difference, free[0], *ends) in allowed else []


class Slope(Node):
    """A derivative as it is written, with args (expression, variable)."""

    def notation(self, pen: Pen) -> str:
        return pen.either("d/d%s ", r"\frac{d}{d%s}") % pen(self.args[1]) + pen.round(pen(self.args[0]))


@dataclass(frozen=True)
class LeastAt(Rule):
    """A smooth difference that falls until `anchor` and rises after it is least there.

    `moving` stands for the variable on the way between the anchor and a value that is allowed.
    """

    variable: Symbol
    anchor: Expr
    moving: Dummy

    reason = "it holds even where the difference is least"

    def working(self, step: Step) -> Working:
        difference, x = as_sign(unpack(step.left)[0])[0], self.variable
        slope = Aside(
            "the difference of the sides has the slope", Slope.make(difference, x), difference.diff(x)
        )
        return Working((slope, Aside("so it is least at", x, self.anchor)))

    def needs(self, goal: Basic, context: Context) -> Ways:
        claim, own, conditions = in_context(goal, context)
        x, a, t = self.variable, self.anchor, self.moving
        if not is_finite_comparison(claim) or not all(isinstance(u, Symbol) for u in unknowns([claim, a])):
            return []
        difference, allowed = as_sign(claim)
        along = difference.xreplace({x: t})
        needs = smoothness(along)
        fresh = type(t) is Dummy and t.assumptions0 == Dummy().assumptions0
        fresh = fresh and not any(part.has(t) for part in (claim, a, *conditions))
        usable = (a.is_Rational or isinstance(a, Symbol)) and a != x and isinstance(x, Symbol)
        if needs is None or not fresh or not usable or allowed not in (POSITIVE, NONNEGATIVE):
            return []
        bounds = Bounds([*conditions, *domain(claim.args)], claim)
        ends = dict(zip((-1, 1), bounds.interval(x), strict=True))
        # Off the anchor, a strict slope gives a strict inequality.
        by_slope = allowed == POSITIVE and 0 not in bounds.signs(x - a)
        start = difference.xreplace({x: a})
        if smoothness(start) is None:
            return []
        lemmas = [where(_at_least_zero(start, allowed == POSITIVE and not by_slope), own)]
        for side in (side for side in (-1, 1) if side in bounds.signs(x - a)):
            before, up_to = (Lt, Le) if side > 0 else (Gt, Ge)
            end = ends[side]
            reached = end.is_finite and 0 in bounds.signs(x - end)
            limit = [(up_to if reached else before)(t, end, evaluate=False)] if end.is_finite else []
            closed = (*own, up_to(a, t, evaluate=False).reversed, *limit)
            lemmas += [where(need, closed) for need in needs]
            inside = (*own, before(a, t, evaluate=False).reversed, *limit)
            lemmas.append(
                where((before if by_slope else up_to)(0, along.diff(t), evaluate=False).reversed, inside)
            )
        return [[lemma for lemma in lemmas if not _is_plain(lemma, conditions)]]


def _at_least_zero(expr: Expr, strict: bool) -> Basic:
    return (Gt if strict else Ge)(expr, 0, evaluate=False)


def _is_plain(goal: Basic, conditions: Sequence[Basic]) -> bool:
    """Whether the bounds alone give the goal."""
    claim, own = unpack(goal)
    return Bounds([*conditions, *own], claim).decides(reduced(claim)) is True
