"""The steps that settle a claim about a whole rule. With the lemmas, they are what must be trusted."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sympy import (
    Basic,
    Contains,
    Dummy,
    Expr,
    Function,
    Integer,
    Ne,
    S,
    Symbol,
    Tuple,
    expand,
    ordered,
    preorder_traversal,
)
from sympy.core.symbol import Str

from exactlearn import decide
from exactlearn.engine import Search, require_valid
from exactlearn.errors import InvalidModel, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.named import Defined
from exactlearn.model.node import Noun
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Source, sources, substitute
from exactlearn.model.statistics import Draw, Ranked, Statistic
from exactlearn.model.unknown_functions import OfFunction
from exactlearn.model.working import Aside, Working

from .domains import always, is_total
from .lemmas import Inference, Needs, about, is_evident
from .statements import JointlyMeasurable, MeasurableMap, NonBorelSet, OfRule, has_data, subject

_MOST_TERMS = 1000


def draws_of(sample: Sample) -> list[dict[str, Basic]]:
    """The coordinates of each draw, by variable name."""
    if not sample.n.is_Integer:
        raise InvalidModel(f"the size {sample.n} is not a number")
    _check_terms(sample.n.p)
    return [
        {v.name: Draw.make(sample, Integer(position + 1), Str(v.name)) for v in sample.templates}
        for position in range(sample.n.p)
    ]


def _check_terms(count: int) -> None:
    if count > (limit := raised(_MOST_TERMS)):
        raise over_budget(
            f"a section through the non-Borel set would have over {limit} terms: use a smaller or a "
            "symbolic sample size",
            count,
            limit,
        )


def _outermost(expr: Basic) -> set[Basic]:
    if isinstance(expr, (Statistic, Defined)):
        return {expr}
    return set() if isinstance(expr, (Source, Noun)) else set().union(*map(_outermost, expr.args))


def written_out(expr: Basic, values: Mapping[Basic, Basic], repeats: int = 1) -> Basic:
    """The expression with these values for its draws and features."""
    found = dict(values)
    for part in _outermost(expr):
        if isinstance(part, Defined):
            found[part] = written_out(part.definition, values, repeats)
            continue
        draws = draws_of(part.sample)
        terms = repeats * len(draws)
        _check_terms(terms * len(draws) if isinstance(part, Ranked) else terms)
        rows = (part.at({name: values.get(c, c) for name, c in draw.items()}) for draw in draws)
        found[part] = part.combine([written_out(row, values, terms) for row in rows])
    return substitute(expr, found)


def _fresh(name: str, expr: Basic) -> Symbol:
    while any(symbol.name == name for symbol in expr.atoms(Symbol)):
        name += "'"
    return Symbol(name, real=True)


def _call(name: str, *args: Basic) -> Basic:
    return Function(name)(*args)


def memberships(expr: Basic) -> list[Contains]:
    """The events in the expression that say that something lies in a non-Borel set."""
    return list(ordered(event for event in expr.atoms(Contains) if isinstance(event.args[1], NonBorelSet)))


def _either_way(expr: Basic, event: Basic) -> tuple[Basic, Basic]:
    return substitute(expr, {event: S.true}), substitute(expr, {event: S.false})


class Evident(Inference):
    """A constant is measurable, and so is a feature."""

    def requirements(self, claim: Basic, context: Context) -> Needs | None:
        return Needs() if isinstance(claim, OfRule) and is_evident(claim.evaluation) else None

    def explain(self, step: Step) -> str:
        claim = step.left.evaluation
        if claim.varies(claim.expr):
            return "it is a coordinate of the features"
        return "it is constant" if step.left.is_joint else "each of these predictors is constant"


class Parameterization(Inference):
    """If a(d) and phi(t, x) are measurable, so is phi(a(d), x)."""

    reason = "by the parameterization theorem, as the fit and the prediction map are both measurable"

    def _fitted(self, expr: Basic, claim: MeasurableMap) -> Iterator[Basic]:
        if isinstance(expr, Expr) and not expr.is_Matrix and not claim.has_variables(expr):
            yield from [expr] if has_data(expr) else []
        elif not isinstance(expr, Statistic):
            for arg in expr.args:
                yield from self._fitted(arg, claim)

    def _split(self, claim: MeasurableMap) -> tuple[dict[Basic, Basic], Basic]:
        fitted = list(ordered(set(self._fitted(claim.expr, claim))))
        names = ["t"] if len(fitted) == 1 else [f"t_{j + 1}" for j in range(len(fitted))]
        taken = Tuple(claim.expr, claim.variables)
        symbols = {fit: _fresh(name, taken) for fit, name in zip(fitted, names, strict=True)}
        return symbols, substitute(claim.expr, symbols)

    def requirements(self, claim: Basic, context: Context) -> Needs | None:
        if not isinstance(claim, JointlyMeasurable):
            return None
        whole = claim.evaluation
        symbols, phi = self._split(whole)
        if not symbols or has_data(phi) or not whole.has_variables(phi):
            return None
        prediction = MeasurableMap.of(phi, Tuple(*symbols.values(), *whole.variables), False)
        return Needs((*(about(whole, fit) for fit in symbols), prediction))

    def working(self, step: Step) -> Working:
        whole = step.left.evaluation
        symbols, phi = self._split(whole)
        fit = Tuple(*symbols) if len(symbols) > 1 else next(iter(symbols))
        return Working(
            before=(
                Aside("take the fit", _call("a", Symbol("d")), fit),
                Aside("take the prediction map", _call("phi", *symbols.values(), *whole.variables), phi),
            )
        )


class SameEitherWay(Inference):
    """An event has no bearing on an expression that is the same whether or not it holds."""

    reason = "it is the same measurable map inside the non-Borel set and outside it"

    def requirements(self, claim: Basic, context: Context) -> Needs | None:
        claim = subject(claim)
        if not isinstance(claim, MeasurableMap) or not isinstance(claim.expr, Expr):
            return None
        for event in memberships(claim.expr):
            # An event about a bound draw or index is many events, which need not hold together.
            if event not in _unbound(claim.expr) or not is_total(event):
                continue
            try:
                inside, outside = _either_way(claim.expr, event)
            except (InvalidModel, Undefined):
                continue
            if inside == outside or expand(inside - outside) == 0:
                return Needs((about(claim, inside), about(claim, outside)))
        return None


def _unbound(expr: Basic) -> set[Basic]:
    """The memberships of the expression, if it binds nothing that they mention."""
    bound = set()
    for node in preorder_traversal(expr):
        bound |= set(
            node.slots.values() if isinstance(node, Statistic) else getattr(node, "bound_symbols", ())
        )
    return {event for event in memberships(expr) if event.free_symbols.isdisjoint(bound)}


def _fits(symbol: Basic, value: Basic) -> bool:
    asked = symbol.assumptions0.items() if symbol.is_Symbol else ()
    return bool(value.is_number and value.is_real) and all(getattr(value, f"is_{k}") == v for k, v in asked)


def _is_coordinate(key: Basic, whole: MeasurableMap) -> bool:
    return bool(
        key.position.is_Integer if isinstance(key, Draw) else key.is_Symbol and key in whole.variables.args
    )


def _is_whole_line(coordinate: Basic) -> bool:
    return (
        not coordinate.is_Symbol or coordinate.assumptions0.items() <= Dummy(real=True).assumptions0.items()
    )


def _polynomial(expr: Basic, t: Symbol) -> list[Basic]:
    """The coefficients, highest first, of a real polynomial in t that is not 0; else none."""
    polynomial = expr.as_poly(t) if isinstance(expr, Expr) and expr.free_symbols <= {t} else None
    coefficients = [] if polynomial is None else polynomial.all_coeffs()
    real = coefficients and all(c.is_number and c.is_real for c in coefficients)
    return coefficients if real and decide.sign(coefficients[0]) else []


@dataclass(frozen=True)
class Section(Inference):
    """Fix all but one real coordinate t, and let the rule be g(t) where at + b is in N and h(t) elsewhere.

    Let g and h be Borel, and differ at all but finitely many t. Were the section Borel, so would be the
    set where it equals g, and hence N.
    """

    concludes = S.false
    parameters: Mapping[Basic, Basic]
    coordinate: Basic
    others: Mapping[Basic, Basic]

    def _allowed(self, whole: MeasurableMap, context: Context) -> bool:
        laws = Search(Context())
        require_valid(whole.expr, laws)
        conditions = (*context.conditions, *laws.context.conditions)
        return (
            all(isinstance(fact, OfFunction) for fact in (*context.facts, *laws.context.facts))
            and all(symbol.is_Symbol and symbol not in whole.variables.args for symbol in self.parameters)
            and all(_is_coordinate(key, whole) for key in (self.coordinate, *self.others))
            and all(_fits(*pair) for pair in (*self.parameters.items(), *self.others.items()))
            and all(Context().truth(substitute(c, self.parameters)) is True for c in conditions)
            and whole.varies(self.coordinate)
            and _is_whole_line(self.coordinate)
        )

    def _along(self, whole: MeasurableMap) -> tuple[Symbol, Basic]:
        t = _fresh("t", Tuple(whole.expr, whole.variables))
        return t, written_out(substitute(whole.expr, self.parameters), {**self.others, self.coordinate: t})

    def requirements(self, claim: Basic, context: Context) -> Needs | None:
        if not isinstance(claim, OfRule):
            return None
        try:
            t, section = self._along(claim.evaluation)
            events = [event for event in memberships(section) if event.has(t)]
            if len(events) != 1 or len(_polynomial(events[0].args[0], t)) != 2:
                return None
            inside, outside = _either_way(section, events[0])
            if not isinstance(section, Expr) or section.is_Matrix or sources(section):
                return None
            gap = expand(inside - outside)
            if is_undefined(gap) or not section.free_symbols <= {t}:
                return None
            differ = _polynomial(gap, t) or always(Ne(gap, 0), S.true, Tuple(t), Context())
            if not differ or not self._allowed(claim.evaluation, context):
                return None
        except (InvalidModel, Undefined):
            return None
        return Needs(tuple(MeasurableMap.of(side, Tuple(t), False) for side in (inside, outside)))

    def working(self, step: Step) -> Working:
        t, section = self._along(step.left.evaluation)
        fixed = {**self.parameters, **self.others}
        sides = [Tuple(*side) if len(fixed) > 1 else side[0] for side in zip(*fixed.items(), strict=True)]
        return Working(
            before=(
                *([Aside("fix", *sides)] if fixed else []),
                Aside("let one coordinate vary:", self.coordinate, t),
                Aside("this leaves the section", _call("s", t), section),
            )
        )

    def explain(self, step: Step) -> str:
        return (
            "sections of a measurable map are Borel, and this one is not, since its values tell the points "
            "of a non-Borel set from the others"
        )
