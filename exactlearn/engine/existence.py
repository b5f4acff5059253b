"""Checks that a question has a value at every outcome, and its answer in every case."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import (
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Mod,
    Not,
    Pow,
    S,
    Tuple,
    log,
)

from exactlearn.errors import NoClosedForm, TooLarge, Undefined
from exactlearn.model.branching import Cases, Indicator, Select, Surprisal
from exactlearn.model.cancellation import Cancelled
from exactlearn.model.context import Context
from exactlearn.model.definedness import where_defined
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.queries import Binder
from exactlearn.model.scope import lineage, sources
from exactlearn.model.structure import all_listable, independent_groups, inner_nouns
from exactlearn.model.supports import surely
from exactlearn.model.variables import Seal

from .piecewise import flattened, where
from .rules.conditioning import event_of, knowns
from .rules.iterated import Iterated, Near
from .validity import possible_values

if TYPE_CHECKING:
    from .search import Search


def check_defined(question: Binder, search: Search) -> None:
    """Asks whether an outcome without a value can occur. The rules might not meet it, as in 0 * (1/X)."""
    if not question.has(Pow, log, Mod, Surprisal, Cancelled) or question.has(Iterated, Near):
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
