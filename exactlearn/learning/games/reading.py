"""Reading the states, actions, losses, data, rules and priors of a decision problem."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from sympy import Basic, Dict, Interval, Lambda, MatrixBase, Range, S, Set, Symbol, Tuple, Union

from exactlearn.errors import InvalidModel
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.finite import Finite
from exactlearn.model.node import Noun
from exactlearn.model.reading import protect, read_expression, read_point
from exactlearn.numbers.reading import is_list, read_list
from exactlearn.symbolic.pieces import inner_point

from ..losses import check_values, outcomes_of, read_loss
from ..predictors import read_predictor

_MOST_LABELS = 2_000
_TABLES = (Mapping, Dict)


def read_label(label: Any) -> Basic:
    """A number, a tuple of numbers, or a name, which becomes a `Symbol`."""
    try:
        return read_point(label)
    except InvalidModel:
        if isinstance(label, str):
            return Symbol(label)
        raise


def read_space(space: Any, kind: str) -> Basic:
    """A `Tuple` of labels, or an infinite set of numbers."""
    if isinstance(space, Set) and not space.is_finite_set:
        if isinstance(space, (Interval, Union, Range)) or space in (S.Integers, S.Naturals, S.Naturals0):
            return protect(space)
    elif is_list(space) and not isinstance(space, (set, frozenset)):
        labels = list(map(read_label, read_list(space, kind, _MOST_LABELS, "give an Interval")))
        if not labels or len(set(labels)) < len(labels):
            raise InvalidModel(f"list at least one of the {kind}, and none twice; got {space}")
        return Tuple(*labels)
    raise InvalidModel(f"the {kind} are a list of numbers or names, or an Interval; got {space}")


def place_of(label: Basic, labels: Basic, kind: str) -> int:
    if label not in labels.args:
        raise InvalidModel(f"{label} is not among the {kind} {labels}: use one of them")
    return int(labels.args.index(label))


def _in_order(entries: Any, labels: Basic, what: str, kind: str) -> Sequence[Any]:
    """One entry for each label, from a dict or from a list in their order."""
    if not isinstance(labels, Tuple):
        raise InvalidModel(f"the {kind} are not listed, so {what} must be a Lambda")
    if isinstance(entries, _TABLES):
        placed = {place_of(read_label(key), labels, kind): entry for key, entry in entries.items()}
        entries = [placed[place] for place in sorted(placed)]
    found = read_list(entries, "entries") if is_list(entries) else []
    if len(found) != len(labels):
        raise InvalidModel(f"{what} needs one entry for each of the {kind} {labels}, and has {len(found)}")
    return found


def _some_members(space: Set) -> Iterable[Basic]:
    if isinstance(space, Union):
        return (member for part in space.args for member in _some_members(part))
    return (
        [inner_point(space.start, space.end)] if isinstance(space, Interval) else islice(space, _MOST_LABELS)
    )


def read_losses(loss: Any, states: Basic, actions: Basic) -> Basic:
    if callable(loss):
        function = read_loss(loss)
        if outcomes_of(function):
            check_values(
                function, states if isinstance(states, Tuple) else _some_members(states), "the state"
            )
        return function
    table = loss.tolist() if isinstance(loss, MatrixBase) else loss
    rows = _in_order(table, actions, "the loss, which has a row for each action,", "actions")
    return Tuple(*(_read_row(row, states) for row in rows))


def _read_row(row: Any, states: Basic) -> Basic:
    if isinstance(row, Lambda):
        return read_predictor(row)
    return Tuple(*map(read_expression, _in_order(row, states, "a row of losses", "states")))


def read_masses(law: Any) -> Distribution:
    if isinstance(law, _TABLES):
        return Finite([(read_label(value), mass) for value, mass in law.items()])
    if not isinstance(law, Distribution):
        raise InvalidModel(f"{law} is not a law: give one such as Bernoulli(p), or a dict of probabilities")
    return law


def read_observation_laws(data: Any, states: Basic) -> Basic:
    if data is None:
        return Tuple()
    if not callable(data):
        return Tuple(*map(read_masses, _in_order(data, states, "data=", "states")))
    if not isinstance(data, Lambda) or not isinstance(data.expr, Distribution):
        raise InvalidModel("data= takes a law for each state, as in Lambda(theta, Binomial(n, theta))")
    return data


def _read_choice(choice: Any) -> Basic:
    if isinstance(choice, Noun) and not isinstance(choice, Distribution) and not choice.is_commutative:
        raise InvalidModel(f"{choice} has yet to be found: pass exact(...) of it")
    return read_masses(choice) if isinstance(choice, (*_TABLES, Distribution)) else read_label(choice)


def read_rule(rule: Any, has_data: bool) -> Basic:
    if callable(rule) and not isinstance(rule, Symbol):
        if not has_data:
            raise InvalidModel("with no data, a rule is an action or a law of actions")
        return read_predictor(rule)
    if has_data and isinstance(rule, _TABLES):
        return Dict(*((read_label(seen), _read_choice(choice)) for seen, choice in rule.items()))
    if has_data and isinstance(rule, list):
        raise InvalidModel("a rule is a dict from observations to actions, or a Lambda of the observation")
    return _read_choice(rule)


def read_prior(prior: Any, states: Basic) -> Distribution:
    if isinstance(prior, (list, tuple, Tuple)) and isinstance(states, Tuple):
        return Finite(zip(states, _in_order(prior, states, "the prior", "states"), strict=True))
    if isinstance(prior, Noun) and not isinstance(prior, Distribution):
        raise InvalidModel(f"{prior} has yet to be found: pass exact(...) of it")
    law = read_masses(prior)
    if isinstance(states, Tuple):
        if law.size is None:
            raise InvalidModel(f"a prior on the states {states} is a list or a dict of their probabilities")
        for state, mass in law.table():
            if mass != 0:
                place_of(state, states, "states")
        return law
    points = [state for state, _ in law.table()] if law.size else []
    spread = Interval.open(*law.extent) if law.is_continuous else S.EmptySet
    if (
        any(states.contains(point) is S.false for point in points)
        or spread.is_subset(states.closure) is False
    ):
        raise InvalidModel(f"the prior {law} goes outside the states {states}: widen them")
    return law
