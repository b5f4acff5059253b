"""Predictors: a `Lambda` of the features, a table {point: value}, or a constant. A value may be a law."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import Any

from sympy import And, Basic, Dummy, Eq, FunctionClass, Lambda, Symbol, Tuple

from exactlearn.errors import InvalidModel, Undefined
from exactlearn.model.branching import Branching, Cases
from exactlearn.model.cancellation import without_cancelling
from exactlearn.model.distribution import Distribution
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.node import Node
from exactlearn.model.printing import Pen
from exactlearn.model.reading import is_event, protect, read_expression, read_point
from exactlearn.model.scope import in_order, sources, substitute
from exactlearn.model.variables import RandomVariable, Seal

_FEATURE_NAME = re.compile(r"x(_?\d+)?")


class Entry(Node):
    """A predictor that knows its key in a dictionary, so that it can be written f_key."""

    @property
    def predictor(self) -> Basic:
        return self.args[1]

    def notation(self, pen: Pen) -> str:
        key = self.args[0]
        subscript = pen.name(key.name) if key.is_Symbol else pen(key)
        return pen.either(f"f_{subscript}", f"f_{{{subscript}}}")


class Shown(Node):
    """A predictor as it is written inside the name of a risk."""

    def notation(self, pen: Pen) -> str:
        (predictor,) = self.args
        body = body_of(predictor)
        if any(not isinstance(source, Seal) for source in sources(body)) or (
            isinstance(body, Branching) and sources(body)
        ):
            return pen.either("f_hat", r"\hat{f}")
        if not isinstance(predictor, Lambda):
            return pen(predictor)
        variables = pen.list(predictor.variables)
        head = variables if len(predictor.variables) == 1 else pen.round(variables)
        return head + pen.either(" -> ", r" \mapsto ") + pen(body)


def shown(predictor: Basic) -> Basic:
    """An entry is written by its key alone. Its `Lambda` would clash with that of a selector around it."""
    return Entry.make(predictor.args[0]) if isinstance(predictor, Entry) else Shown.make(predictor)


def _tabulated(values: Mapping[Any, Any]) -> Lambda:
    """The function with these values at these points, and none elsewhere."""
    points = [read.args if isinstance(read, Tuple) else (read,) for read in map(read_point, values)]
    if (
        len(set(map(len, points))) != 1
        or not points[0]
        or not all(c.is_number for point in points for c in point)
    ):
        raise InvalidModel(
            "a predictor's table is {point: value}, with at least one point and all of one length"
        )
    options = Tuple(*map(read_expression, values.values()))
    features = feature_symbols(len(points[0]), options)
    events = (
        And(*map(_is_at, features, point)) if point[1:] else _is_at(*features, *point) for point in points
    )
    return Lambda(features, Cases.make(Tuple(*events), options))


def _is_at(feature: Symbol, coordinate: Basic) -> Basic:
    return Eq(feature, coordinate, evaluate=False)


def read_predictor(predictor: Any) -> Basic:
    predictor = getattr(predictor, "as_predictor", predictor)
    if isinstance(predictor, (Entry, Distribution)):
        return predictor
    if isinstance(predictor, Lambda):
        if is_event(predictor.expr):
            raise InvalidModel(f"{predictor} gives an event, not a number: wrap its body in Indicator(...)")
        return protect(predictor)
    if isinstance(predictor, Mapping):
        return _tabulated(predictor)
    if isinstance(predictor, FunctionClass):
        x = Symbol("x", real=True)
        return Lambda(x, predictor(x))
    if callable(predictor) and not isinstance(predictor, Basic):
        raise InvalidModel("a Python function cannot be a predictor: write SymPy's Lambda(x, expression)")
    return read_expression(predictor)


def body_of(predictor: Basic) -> Basic:
    if isinstance(predictor, Entry):
        return body_of(predictor.predictor)
    return predictor.expr if isinstance(predictor, Lambda) else predictor


def check_unbound(
    predictor: Basic, features: Sequence[Basic], model: Basic, beside: Set[str] = frozenset()
) -> None:
    """Refuses a symbol that is written as a feature is, but would be taken for one constant.

    A parameter of the `model` is no such symbol, and with no features every predictor is a constant.
    `beside` holds the names of the arguments of the other predictors in its dictionary.
    """
    function = predictor.predictor if isinstance(predictor, Entry) else predictor
    if not features or function.is_Rational:
        return
    own = function.variables if isinstance(function, Lambda) else ()
    names = {variable.name for variable in own if not isinstance(variable, Dummy)}
    if is_constant := body_of(function).free_symbols.isdisjoint(own):
        names |= {*beside, *(f.name.lower() for f in features if isinstance(f, RandomVariable))}
    for symbol in function.free_symbols:
        if isinstance(symbol, RandomVariable):
            is_stray = isinstance(predictor, Entry) and symbol in features
        else:
            name = symbol.name if isinstance(symbol, Symbol) else ""
            is_stray = name in names or (is_constant and bool(_FEATURE_NAME.fullmatch(name)))
            is_stray = is_stray and symbol not in model.free_symbols
        if is_stray:
            raise InvalidModel(
                f"{symbol} is not an argument of the predictor {function}, so it would be the same at every "
                "point: write Lambda(x, ...) with that very x in its body, or give a parameter another name"
            )


def is_randomised(action: Basic) -> bool:
    if isinstance(action, Branching):
        return any(map(is_randomised, action.options))
    return isinstance(action, Distribution)


def _matched(signature: Basic, value: Basic) -> Iterator[tuple[Basic, Basic]]:
    if not isinstance(signature, Tuple):
        if isinstance(value, Tuple):
            raise InvalidModel(
                f"the one argument {signature} cannot take {value}: give each coordinate its own"
            )
        yield signature, value
        return
    if not isinstance(value, Tuple) or len(value) != len(signature):
        raise InvalidModel(f"a function of {signature} cannot be applied to {value}: match their numbers")
    for part, coordinate in zip(signature, value, strict=True):
        yield from _matched(part, coordinate)


def apply(function: Basic, arguments: Sequence[Basic]) -> Basic:
    """The value of a predictor or a loss. Unlike a call of a `Lambda`, it skips branches ruled out."""
    if isinstance(function, Entry):
        return apply(function.predictor, arguments)
    if not isinstance(function, Lambda):
        return function
    if function.expr.free_symbols.isdisjoint(function.variables):
        return function.expr  # a constant, whatever the number of features
    if not arguments:
        raise InvalidModel(f"{function} needs features, and there are none: pass them as the task's X")
    signature = function.signature
    if len(signature) == 1 < len(arguments) and isinstance(signature[0], Tuple):
        signature = signature[0]
    values = dict(_matched(signature, Tuple(*arguments)))
    # A function inside, such as one in the name of a risk, keeps its own variables.
    closed = {inner: inner for inner in function.expr.atoms(Lambda) if inner.free_symbols.isdisjoint(values)}
    return without_cancelling(function.expr, values | closed)


def defined(value: Basic, function: Basic, point: Sequence[Basic]) -> Basic:
    """The function's value at the point, unless it has none there."""
    if is_undefined(value):
        raise Undefined(
            f"{shown(function)} has no real value at {', '.join(map(str, point))}: keep to its domain"
        )
    return value


def feature_symbols(count: int, *beside: Basic) -> tuple[Symbol, ...]:
    """The arguments of a new predictor, x or x_1, x_2, ..., which capture no parameter beside them."""
    taken = {symbol.name for part in beside for symbol in part.free_symbols if isinstance(symbol, Symbol)}
    names = [f"x_{j + 1}" for j in range(count)] if count > 1 else ["x"]
    return tuple((Dummy if name in taken else Symbol)(name, real=True) for name in names)


def combined(predictors: Sequence[Basic], combine: Callable[[list[Basic]], Basic]) -> Basic:
    """The predictor whose value is a function of the list of these predictors' values."""
    functions = [
        p for p in (q.predictor if isinstance(q, Entry) else q for q in predictors) if isinstance(p, Lambda)
    ]
    features = functions[0].variables if functions else (Symbol("x", real=True),)
    # A feature must not capture a parameter of the same name, in another entry or in the combination.
    private = [Dummy(feature.name, real=True) for feature in features]
    body = combine([apply(predictor, private) for predictor in predictors])
    if body.free_symbols.isdisjoint(features) and all(feature.is_Symbol for feature in features):
        return Lambda(tuple(features), substitute(body, dict(zip(private, features, strict=True))))
    return Lambda(tuple(private), body)


def known_to(predictor: Basic) -> list[Basic]:
    """The samples and free variables in a predictor, and the samples' shared variables."""
    function = predictor.predictor if isinstance(predictor, Entry) else predictor
    body = body_of(function)
    own = function.variables if isinstance(function, Lambda) else ()
    known: list[Basic] = []
    for source in in_order(sources(body)):
        if isinstance(source, Seal):
            known += [v for v in source.variables if v in body.free_symbols and v not in own]
        else:
            known += [source, *source.shared]
    return list(dict.fromkeys(known))
