"""The law of an expression in variables that are not all finite."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from math import prod

from sympy import Abs, Add, And, Basic, Contains, Eq, Expr, Mul, S, Tuple, ceiling, exp, floor, sift

from exactlearn.calculus import time_limit
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Branching, Cases, Indicator, Minimum
from exactlearn.model.context import Context
from exactlearn.model.distribution import (
    CdfAt,
    DensityAt,
    Distribution,
    GeneratingFunctionAt,
    MassAt,
    at_most,
    equals,
)
from exactlearn.model.extended_reals import rebuilt
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.laws.written import Density, Mass, written_law
from exactlearn.model.queries import Expectation, Law, Probability
from exactlearn.model.scope import sources, substitute
from exactlearn.model.structure import all_listable
from exactlearn.model.supports import coordinate_values, is_whole, surely
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.symbolic.signs import solved

from ..piecewise import described, flattened, rows_of, table_of
from .delta_elimination import WIDTH
from .densities import Evidence, by_width, is_positive, quotient, stand_in
from .integration import interval
from .iterated import DeltaWindow, Iterated
from .parameters import Parameters, unused_letter
from .recognition import Shape, named_law, shape_on_integers, shape_on_line

_MOST_VALUES = 200
_LONGEST_TABLE = 2_000


def _possible_values(expr: Basic) -> list[Basic] | None:
    """A short list that holds every value of the expression."""
    if not sources(expr):
        return [expr]
    if isinstance(expr, Indicator):
        return [S.Zero, S.One]
    if isinstance(expr, RandomVariable):
        law = expr.source.law
        is_short = law.size is not None and (isinstance(law, Finite) or not law.is_whole or law.size == 2)
        options = coordinate_values(expr) if is_short and (law.size or 0) <= _MOST_VALUES else None
    else:
        options = list(expr.options) if isinstance(expr, Branching) else None
    is_built = isinstance(expr, Tuple) or expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function
    if options is None and not is_built:
        return None
    parts = expr.args if options is None else options
    if len(found := [values for part in parts if (values := _possible_values(part))]) < len(parts):
        return None
    if options is not None:
        return list(dict.fromkeys(value for values in found for value in values))
    if prod(map(len, found)) > _MOST_VALUES:
        return None
    return list(dict.fromkeys(rebuilt(expr, list(args)) for args in product(*found)))


class ByValues(Rule):
    """Law(g) = {v: P(g = v)}, if g has a short list of values."""

    applies_to = Law
    reason = "the probability of each value"

    @classmethod
    def rewrite(cls, expr: Law, work: Workspace) -> Basic | None:
        values = None if all_listable(expr.bound) else _possible_values(expr.body)
        if values is None or (
            len(values) > 1 and not all(value.is_number or isinstance(value, Tuple) for value in values)
        ):
            return None
        return Finite.make(
            Tuple(*values), Tuple(*(expr.ask(Probability, equals(expr.body, v)) for v in values))
        )


class OfLaw(Rule):
    """Law(g).cdf(x) = P(g <= x), and likewise for its mass and generating function, with no law found."""

    applies_to = (CdfAt, MassAt, GeneratingFunctionAt)

    @classmethod
    def rewrite(cls, expr: Basic, work: Workspace) -> Basic | None:
        law, point = expr.args
        if not isinstance(law, Law) or law.is_table or sources(point):
            return None
        if isinstance(expr, GeneratingFunctionAt):
            return law.ask(Expectation, exp(point * law.body))
        return law.ask(Probability, (at_most if isinstance(expr, CdfAt) else equals)(law.body, point))

    def explain(self, step: Step) -> str:
        return "by definition"


class _Kernel:
    """Works a law out from E[g near x; the conditions], which `value` evaluates."""

    def __init__(self, question: Law, context: Context, value: Callable[[Basic], Expr]) -> None:
        self.question, self.context, self.value = question, context, value
        self.evidence = Evidence.of(question)
        body = question.body
        self.prior = body.source.law if isinstance(body, RandomVariable) and question.given else None
        name = body.name.lower() if isinstance(body, RandomVariable) else "k" if is_whole(body) else "x"
        self.x = stand_in(body, unused_letter(question, name), 99)
        self.condition: Basic = S.true

    def law(self) -> Distribution:
        body = self.question.body
        # The sign of x spares the integrals some cases.
        sign = (
            Indicator.assemble(self.x >= 0)
            if len(self.question.bound) > 1 and surely(body >= 0, self.context)
            else 1
        )
        kernel = self.value(self.evidence.joint(sign * DeltaWindow.assemble(body - self.x)))
        if self.question.given and (law := self._conjugate(kernel)):
            return law
        if self.question.given:
            kernel = self._normalised(kernel)
        fixed = Parameters(kernel, self.context, [self.condition])
        return self.evidence.restored(fixed.reveal(self._from_normalised(fixed.hide(kernel), fixed.context)))

    def _shape(self, kernel: Expr, context: Context) -> Shape | None:
        return (shape_on_integers if self.x.is_integer else shape_on_line)(kernel, self.x, context)

    def _conjugate(self, kernel: Expr) -> Distribution | None:
        """A named law, recognised before the kernel is normalised."""
        if self.prior is None or not (self.prior.is_continuous or self.prior.is_whole):
            return None
        fixed = Parameters(kernel, self.context)
        rows = [
            row
            for row in rows_of(fixed.hide(Tuple(kernel)), fixed.context, fixed.continuous)
            if row.values[0] != 0
        ]
        if len(rows) != 1 or len(parts := by_width(rows[0].values[0])) != 1:
            return None
        inside, outside = sift(rows[0].path, lambda claim: claim.has(self.x), binary=True)
        (formula,) = parts.values()
        if (bounds := interval(And(*inside), self.x, Context())) and list(map(len, bounds)) == [1, 1]:
            # Where the condition is possible, the range is not empty.
            outside.append(bounds[0][0] <= bounds[1][0] if self.x.is_integer else bounds[0][0] < bounds[1][0])
        context = Context([*fixed.context.conditions, *outside])
        shape = self._shape(formula * Mul(*map(Indicator.assemble, inside)), context)
        if shape is None or (law := named_law(shape, self.x, self.prior)) is None:
            return None
        if not (self.evidence.is_random or fixed.symbols):
            constant = formula.as_independent(self.x, as_Add=False)[0]
            proper = (claim for claim, _ in law.requirements())
            self.condition = described((*outside, is_positive(constant, context), *proper), self.context)
        return self.evidence.restored(fixed.reveal(law))

    def _normalised(self, kernel: Expr) -> Expr:
        marginal = self.value(self.evidence.joint(S.One))
        _, self.condition = quotient(marginal, marginal, self.evidence, self.context)
        fixed = Parameters(marginal, self.context, [self.condition])
        rows = [
            row
            for row in rows_of(fixed.hide(Tuple(marginal)), fixed.context, fixed.continuous)
            if row.values[0] not in (0, S.Infinity)
        ]
        leading = [min(by_width(row.values[0]).items()) for row in rows]
        if len({power for power, _ in leading}) > 1 or any(
            len(by_width(row.values[0])) > 1 and row.values[0].free_symbols - {WIDTH} for row in rows
        ):
            raise NoClosedForm(
                f"what is given in {self.question} has an atom for some parameters only: give numbers"
            )
        mass = fixed.reveal(
            table_of([(row, m) for row, (_, m) in zip(rows, leading, strict=True)], fixed.context)
        )
        return kernel / (mass * WIDTH ** leading[0][0])

    def _from_normalised(self, kernel: Expr, context: Context) -> Distribution:
        x = self.x
        masses = _part(kernel, 0)
        if x.is_integer:
            return self._one_kind(masses, context)
        points = {solved(claim).get(x, S.NaN) for claim in masses.atoms(Eq) if claim.has(x)}
        if (
            S.NaN in points
            or masses.has(Contains)
            or (len(points) > 1 and not all(p.is_number for p in points))
        ):
            raise NoClosedForm(f"the atoms of {self.question} cannot be listed: ask for its cdf or its mean")
        atoms = [(point, flattened(substitute(masses, {x: point}), context)) for point in points]
        share = flattened(Add(*(mass for _, mass in atoms)), context)
        if share == 0:
            return self._one_kind(_part(kernel, 1), context)
        if share.has(Cases):
            raise NoClosedForm(
                f"{self.question} has atoms of total mass {share}: choose one of these cases with assuming="
            )
        discrete = Finite.of((point, flattened(mass / share, context)) for point, mass in atoms)
        if share == 1:
            return discrete
        continuous = self._one_kind(_part(kernel, 1) / (1 - share), context)
        return Mixture.make(Tuple(share, 1 - share), Tuple(discrete, continuous))

    def _one_kind(self, weight: Expr, context: Context) -> Distribution:
        if (shape := self._shape(weight, context)) is None:
            raise NoClosedForm(f"{self.question} has neither masses nor a density that a rule finds")
        formula, low, high = shape
        if law := named_law(shape, self.x, self.prior):
            return law
        if self.x.is_integer and (high - low).is_Integer and high - low < _LONGEST_TABLE and low.is_Integer:
            values = map(S, range(low, high + 1))
            return Finite.of((k, flattened(substitute(formula, {self.x: k}), context)) for k in values)
        return written_law(formula, self.x, low, high)


def _part(kernel: Expr, power: int) -> Expr:
    """The masses (power 0) or the density (1) in a normalised kernel."""
    return Add(*(part for exponent, part in _graded(kernel) if exponent == power))


def _graded(expr: Expr) -> list[tuple[int, Expr]]:
    """Terms without the width, each with its power of it. Cases are looked into."""
    if not expr.has(WIDTH):
        return [(0, expr)]
    if expr.is_Add:
        return [term for arg in expr.args for term in _graded(arg)]
    if expr.is_Mul:
        choices = product(*map(_graded, expr.args))
        return [(sum(power for power, _ in choice), Mul(*(part for _, part in choice))) for choice in choices]
    if isinstance(expr, Cases):
        options = [_graded(option) for option in expr.options]
        powers = sorted({power for terms in options for power, _ in terms})
        return [
            (p, expr.with_options(Add(*(t for q, t in terms if q == p)) for terms in options)) for p in powers
        ]
    base, power = expr.as_base_exp()
    if base == WIDTH:
        return [(int(power), S.One)]
    return list(by_width(expr).items())


class LawFromKernel(Rule):
    """The mass or density of g at x is in proportion to E[g near x; the conditions]."""

    applies_to = Law

    @classmethod
    def rewrite(cls, expr: Law, work: Workspace) -> Basic | None:
        if all_listable(expr.bound) or expr.dimension > 1:
            return None
        kernel = _Kernel(expr, work.context, work.ask)
        law = kernel.law()
        work.required += [c for c in And.make_args(kernel.condition) if work.context.truth(c) is not True]
        return law

    def explain(self, step: Step) -> str:
        if isinstance(step.right, (Finite, Mixture, Density, Mass)):
            return "reading off the masses and the density" + (
                ", scaled to total 1" if step.left.given else ""
            )
        return f"{'masses' if step.right.is_whole else 'a density'} of this law's form" + (
            ", up to a constant factor" if step.left.given else ""
        )


def _is_smooth(law: Law) -> bool:
    """Whether it is that of a quotient or a product of several continuous variables."""
    seals = [source for source in law.bound if isinstance(source, Seal) and source.law.is_continuous]
    has_kinks = law.body.has(Abs, Minimum, Branching, Indicator, floor, ceiling)
    return len(seals) == len(law.bound) > 1 and law.body.is_Mul and not has_kinks


class DensityAtPoint(Rule):
    """f(x) = P(g near x) / width: quicker than the whole law, whose closed form may not exist."""

    applies_to = DensityAt
    reason = "the probability of a window, over its width"

    @classmethod
    def rewrite(cls, expr: DensityAt, work: Workspace) -> Basic | None:
        law, point = expr.args
        if not isinstance(law, Law) or law.is_table or law.given or law.dimension > 1 or not point.is_number:
            return None
        if not _is_smooth(law):  # its density may jump, and the law knows its value there
            with suppress(NoClosedForm), time_limit(0):
                work.ask(law)
                return None
        if 0 in (parts := by_width(work.ask(law.ask(Iterated, DeltaWindow.assemble(law.body - point))))):
            raise Undefined(f"{law} has an atom at {point}, so it has no density: use .pmf")
        return parts.get(1, S.Zero)
