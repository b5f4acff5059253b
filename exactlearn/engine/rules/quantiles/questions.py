"""The two ends of the set of quantiles at a level, and what the rules for them share."""

from __future__ import annotations

from sympy import Basic, Eq, Expr, S, default_sort_key

from exactlearn.errors import NoClosedForm
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Cases
from exactlearn.model.laws.base import QuantileAt
from exactlearn.model.laws.written import Written
from exactlearn.model.scope import substitute
from exactlearn.model.supports import coordinate_values
from exactlearn.model.variables import RandomVariable

_MOST_VALUES = 12


class UpperQuantileAt(QuantileAt):
    """The greatest quantile at a level below 1. It is not the least if the cdf rests at the level."""

    function, meaning = "upper_quantile", "the distribution function never rests, so the quantile is unique"

    def formula(self) -> Expr | None:
        law = self.args[0]
        return QuantileAt.make(*self.args) if law.is_continuous and not isinstance(law, Written) else None


def reaches(total: Expr, question: QuantileAt) -> Basic:
    """Whether the quantile lies at or below a point where the cdf is `total`. Level 0 asks for some mass."""
    level = question.args[1]
    if isinstance(question, UpperQuantileAt) or level == 0:
        return total > level
    return total >= level if level.is_positive else (total >= level) & (total > 0)


def for_each_value(question: Basic) -> Basic | None:
    """The question at each value of a random parameter, if one has just a few."""
    for variable in sorted(question.free_symbols, key=default_sort_key):
        if isinstance(variable, RandomVariable) and 0 < (variable.source.law.size or 0) <= _MOST_VALUES:
            values = list(dict.fromkeys(coordinate_values(variable)))
            if all(value.is_number for value in values):
                events = [*(Eq(variable, value) for value in values[:-1]), S.true]
                return Cases(zip((substitute(question, {variable: v}) for v in values), events, strict=True))
    return None


class EachValue(Rule):
    """Q(law(T), u) = the sum of 1{T = t} Q(law(t), u), over the few values t of T."""

    applies_to = QuantileAt
    reason = "one case for each value of the parameter"

    @classmethod
    def rewrite(cls, expr: QuantileAt, work: Workspace) -> Basic | None:
        return for_each_value(expr)


def no_formula(question: QuantileAt) -> NoClosedForm:
    way_out = "give numbers for its symbols, and then " if question.free_symbols else ""
    return NoClosedForm(f"no rule gives {question} in closed form: {way_out}use enclose for its digits")
