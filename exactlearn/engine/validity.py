"""Checks that a model makes sense and a question has a value. A shortcut such as linearity would not look."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, product
from math import prod
from typing import TYPE_CHECKING

from sympy import (
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Indexed,
    Lambda,
    Limit,
    MatrixSymbol,
    Mod,
    Not,
    Pow,
    Product,
    S,
    Subs,
    Sum,
    Tuple,
    log,
)

from exactlearn import decide
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.model.branching import Branching, Cases, Indicator, Select, Surprisal
from exactlearn.model.cancellation import Cancelled
from exactlearn.model.context import Context, Statement
from exactlearn.model.definedness import where_defined
from exactlearn.model.distribution import Distribution, QuantileAt
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.named import Defined
from exactlearn.model.node import Algebraic
from exactlearn.model.queries import Binder, Law
from exactlearn.model.samples import Sample
from exactlearn.model.scope import ancestry, lineage, sources, substitute
from exactlearn.model.statistics import Draw, Ranked, Statistic
from exactlearn.model.structure import all_listable, independent_groups, inner_nouns
from exactlearn.model.supports import surely
from exactlearn.model.variables import Seal

from .piecewise import flattened, where
from .rules.calculus import written_out
from .rules.conditioning import event_of, knowns
from .rules.iterated import DeltaWindow, Iterated
from .rules.local_conditions import has_indexed_nouns
from .rules.normal_forms import is_algebraic

if TYPE_CHECKING:
    from .search import Search

_FEW_VALUES = 32


def _inside_law(law: Distribution) -> tuple[Basic, ...]:
    return (law,) if isinstance(law, Law) else law.args


def _model_parts(query: Basic) -> Iterator[Basic]:
    """Every node of the query and of the laws behind it."""
    seen: set[Basic] = set()
    pending = [query]
    while pending:
        expr = pending.pop()
        if expr in seen or not (expr.args or isinstance(expr, Seal)):
            continue
        seen.add(expr)
        yield expr
        if isinstance(expr, Seal):
            pending.append(expr.law)
        elif isinstance(expr, Defined):
            pending += [expr.definition, *expr.subjects]
        elif isinstance(expr, Statistic):
            pending += [expr.sample, expr.at({template.name: template for template in expr.sample.templates})]
        elif isinstance(expr, (Sum, Product)) and (terms := written_out(expr)) != expr:
            pending.append(terms)
        elif isinstance(expr, Mixture):  # it states its components' requirements, where they have weight
            pending += [*expr.args[0], *(arg for law in expr.args[1] for arg in _inside_law(law))]
        elif has_indexed_nouns(expr) and not is_algebraic(
            expr
        ):  # its terms are checked where their range is known
            pending.append(expr.args[2 if isinstance(expr, Limit) else -1])
        elif isinstance(expr, Subs):
            pending.append(expr.point)
        elif not isinstance(expr, Lambda):
            pending.extend(expr.args)


def possible_values(expr: Basic, search: Search) -> list[Basic]:
    """The values that a random expression can take."""
    law = search.value(Law.over(ancestry(sources(expr)), expr))
    if law.size is None:
        raise NoClosedForm(f"cannot list the values of {expr}")
    return [value for value, mass in law.table() if mass != 0]


def _holds_on_every_branch(condition: Basic) -> bool:
    if condition is S.true:
        return True
    branching = next((arg for arg in condition.args if isinstance(arg, Branching)), None)
    return branching is not None and all(
        _holds_on_every_branch(substitute(condition, {branching: option})) for option in branching.options
    )


def _holds_at_every_value(condition: Basic) -> bool:
    """Tries the variables' own values in all combinations, which needs no law of a chain of ancestors."""
    seals = [seal for seal in sources(condition) if isinstance(seal, Seal) and seal.law.size is not None]
    if (
        not seals
        or len(seals) < len(sources(condition))
        or prod(s.law.size or 0 for s in seals) > _FEW_VALUES
    ):
        return False
    variables = [variable for seal in seals for variable in seal.variables]
    tables = ([v.args if isinstance(v, Tuple) else (v,) for v, _ in seal.law.table()] for seal in seals)
    points = (dict(zip(variables, chain(*values), strict=True)) for values in product(*tables))
    try:
        return all(substitute(condition, point) is S.true for point in points)
    except (InvalidModel, Undefined, TypeError):  # at a combination that may never occur
        return False


def _require(law: Basic, condition: Basic, complaint: str, search: Search) -> None:
    if _holds_on_every_branch(condition):
        return
    if isinstance(condition, Statement):
        search.context.require(condition)
        return
    outcomes = [search.value(condition)]
    if sources(*outcomes):
        if _holds_at_every_value(outcomes[0]):
            return
        if not all_listable(lineage(*outcomes)) and surely(outcomes[0], search.context):
            return
        try:
            outcomes = [
                v.args[0] if v.args else S(bool(v)) for v in possible_values(Indicator(outcomes[0]), search)
            ]
        except NoClosedForm:
            raise NoClosedForm(
                f"cannot show that {law} always makes sense, which needs {condition}: "
                "write the parameter so that this plainly holds"
            ) from None
    for outcome in outcomes:
        if (outcome := where(outcome, search.context)) is S.false:
            problem = "does not make sense at every outcome" if sources(law) else "does not make sense"
            raise InvalidModel(f"{law} {problem}: {complaint}")
        search.context.require(outcome)


def require_valid(query: Basic, search: Search) -> int:
    """Adds the model's conditions to the context, and gives the most decimal places in its laws."""
    decimals = 0
    sealed = set()
    for part in _model_parts(query):
        if isinstance(part, (Algebraic, MatrixSymbol)):
            search.is_algebraic = True
        if isinstance(part, Seal):
            decimals = max(decimals, part.decimals)
            sealed.add(part.law)
        elif isinstance(part, Distribution):
            decimals = max(decimals, 0 if part in sealed else part.decimals)
            for condition, complaint in part.requirements():
                _require(part, condition, complaint, search)
        elif isinstance(part, QuantileAt):
            for inside in (part.args[1] >= 0, part.args[1] <= 1):
                _require(part, inside, "a quantile's level must lie between 0 and 1", search)
        elif isinstance(part, Sample):
            _require(part, part.requirement(), "its size must be a whole number of at least 1", search)
        elif isinstance(part, (Draw, Ranked)):
            position = part.position if isinstance(part, Draw) else part.rank
            if position.is_Integer and part.sample.n.is_Integer and 1 <= position.p <= part.sample.n.p:
                continue
            if not position.free_symbols <= query.free_symbols:
                continue  # a sum binds it
            within = And(position >= 1, position <= part.sample.n)
            _require(part, within, f"positions run from 1 to {part.sample.n}", search)
    return decimals


def check_samples(query: Basic) -> None:
    """Refuses a free index in what is sampled, which reads as the number of the draw."""
    indices = query.free_symbols
    if not indices:
        return
    for part in _model_parts(query):
        if isinstance(part, (Sample, Statistic)):
            drawn = Tuple(*(seal.law for seal in part.seals) if isinstance(part, Sample) else part.bodies)
            for entry in drawn.atoms(Indexed):
                if stray := indices.intersection(Tuple(*entry.indices).free_symbols):
                    raise InvalidModel(
                        f"nothing binds {min(map(str, stray))}, so {entry} would be the same at every draw: "
                        "make a variable for each draw, or write a plain Symbol for one constant"
                    )


def check_consistent(context: Context) -> None:
    if context.conditions and decide.satisfiable(context.conditions) is False:
        raise InvalidModel(
            f"no parameters meet all of {', '.join(map(str, context.conditions))}: these are the "
            "assumptions, the laws' own conditions, and those under which the quantity exists"
        )


def check_defined(question: Binder, search: Search) -> None:
    """Asks whether an outcome without a value can occur. The rules might not meet it, as in 0 * (1/X)."""
    if not question.has(Pow, log, Mod, Surprisal, Cancelled) or question.has(Iterated, DeltaWindow):
        return
    if sources(question) or knowns(question):
        return
    if all_listable(question.bound) and not (question.free_symbols or inner_nouns(question)):
        return  # every outcome is worked out
    defined, context = where_defined(question.body), search.context
    if all(isinstance(s, Seal) and s.law.is_continuous for s in lineage(defined)) or surely(defined, context):
        return
    groups = independent_groups(question, [Not(defined), *And.make_args(event_of(question))])
    failure = And(*next(group for group in groups if Not(defined) in group))  # the others may be null
    try:
        chance = search.value(question.ask(Iterated, Indicator(failure), []))
        never = where(Eq(chance, 0), context)
    except (NoClosedForm, TooLarge):
        return
    if context.grants(never):
        return
    if not chance.has(Cases, Indicator) or never is S.false:
        raise Undefined(
            f"{question.body} does not exist at an outcome that has positive probability: exclude that "
            "outcome with given=, or cover it with a Piecewise"
        )
    points = [Not(equation) for equation in sorted(chance.atoms(Eq), key=str)]
    search.domain += points if Context([*context.conditions, *points]).grants(never) else [never]


def check_answer(query: Basic, value: Basic, search: Search) -> None:
    """Looks for what could not be settled on the way: a selector's range, and cases with no value."""
    dummies = {symbol for symbol in value.free_symbols if isinstance(symbol, Dummy)}
    if dummies and (stray := list(dummies - query.atoms(Dummy) - query.free_symbols)):
        raise NoClosedForm(
            f"no rule gives the value of {query} without the auxiliary variable {stray[0].name}"
        )
    tables = set() if sources(value) else value.atoms(Cases)
    if len(tables) > 1 and isinstance(value, Expr) and value.has(S.Infinity) and not value.is_Matrix:
        tables |= flattened(value, search.context).atoms(Cases)  # two infinities may meet
    for cases in tables:
        for place, (event, option) in enumerate(zip(*cases.args, strict=True)):
            if is_undefined(option):
                there = And(event, *map(Not, cases.events()[:place]))
                raise Undefined(f"the quantity does not exist where {there}: rule that out with assuming=")
    for selector in value.atoms(Select) if sources(value) else ():
        index, keys = selector.args[:2]
        for chosen in possible_values(index, search) if sources(index) else ():
            Select.assemble(chosen, keys, Tuple(*keys))
