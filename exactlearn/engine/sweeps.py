"""One question at many sample sizes or parameters, in this process or on any executor."""

from __future__ import annotations

import contextvars
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from sympy import Basic, Symbol, Tuple, false
from sympy.core.assumptions import check_assumptions

from exactlearn import calculus
from exactlearn.errors import ExactLearnError, InvalidModel
from exactlearn.limits.budget import budget, check_size, share
from exactlearn.limits.guard import progress
from exactlearn.model.cancellation import without_cancelling
from exactlearn.model.reading import read_query
from exactlearn.model.table import Table
from exactlearn.numbers.digits import allow_printing
from exactlearn.numbers.reading import is_list, read_list

from .enclosure import enclose
from .verbs import exact, read_assumptions

_MOST_POINTS = 100_000

Point = tuple[Basic, ...]


@dataclass(frozen=True)
class _Job:
    """The work at one point, with the limits that were in force where it was made."""

    place: str
    queries: Sequence[Basic]
    assumptions: Sequence[Basic] = ()
    digits: int | None = None
    share: float = field(default_factory=share)
    seconds: float = field(default_factory=calculus.seconds_allowed)
    # Dask merges equal tasks, so that cancelling one sweep would cancel part of another.
    identity: UUID = field(default_factory=uuid4)

    def __call__(self) -> list[Basic]:
        # A fresh context, since a forked worker has inherited the limits of some earlier moment.
        return contextvars.Context().run(self._values)

    def _values(self) -> list[Basic]:
        with budget(self.share), calculus.time_limit(self.seconds):
            if self.digits is None:
                return [exact(query, self.assumptions) for query in self.queries]
            return [bound for query in self.queries for bound in enclose(query, self.digits)]


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except ExactLearnError as error:
        error.args = (f"at {place}: {error}",)
        raise
    except Exception as error:
        error.add_note(f"The sweep was at {place}.")
        raise


def _results(jobs: Sequence[_Job], executor: Executor | None) -> list[list[Basic]]:
    results = []
    futures: dict[Future[list[Basic]], _Job] = {}
    with progress(len(jobs), "sweep") as advance:
        if executor is None:
            for job in jobs:
                with at(job.place):
                    results.append(job())
                advance()
            return results
        try:
            for job in jobs:
                futures[executor.submit(job)] = job
            for future in as_completed(futures):
                with at(futures[future].place):
                    future.result()
                advance()
        finally:
            for future in futures:
                future.cancel()
    return [future.result() for future in futures]


def _read_axis(key: Any, values: Any) -> list[Point]:
    """The values of one parameter, or of a tuple of them that vary together."""
    is_listed = is_list(values) and not isinstance(values, Mapping)
    listed = list(map(read_query, read_list(values, "points", _MOST_POINTS))) if is_listed else []
    if not listed:
        raise InvalidModel(f"a sweep needs a list of values for {key}, such as [1, 2, 5]; got {values!r}")
    if not isinstance(key, tuple):
        return [(value,) for value in listed]
    if any(not isinstance(value, Tuple) or len(value) != len(key) for value in listed):
        raise InvalidModel(f"each value for {key} must be a tuple of {len(key)}")
    return [value.args for value in listed]


def _read_grid(over: Any) -> tuple[list[Any], list[Point]]:
    keys = over if isinstance(over, Mapping) else ()
    names = [name for key in keys for name in (key if isinstance(key, tuple) else [key])]
    if not names or not all(isinstance(name, Symbol | str) for name in names):
        raise InvalidModel('give a sweep its values by symbol or by name, as {n: [1, 2]} or {"n": [1, 2]}')
    if len(set(map(str, names))) < len(names):
        raise InvalidModel(f"a parameter comes twice among {names}: give each one list of values")
    axes = [_read_axis(key, values) for key, values in over.items()]
    check_size(prod(map(len, axes)), _MOST_POINTS, "points or more", "sweep over fewer values")
    return names, [sum(parts, ()) for parts in product(*axes)]


def _columns(query: Any) -> dict[Any, Basic]:
    named = query if isinstance(query, Mapping) else {"value": query}
    if not named or any(each is None for each in named.values()):
        raise InvalidModel("there is nothing to evaluate: give a query, or a function that returns one")
    return {heading: read_query(each) for heading, each in named.items()}


def _symbol(name: Symbol | str, present: set[Symbol]) -> Symbol:
    found = [symbol for symbol in present if name in (symbol, symbol.name)]
    if len(found) != 1:
        raise InvalidModel(
            f"the query has {len(found) or 'no'} symbols that are {name}: pass the very symbol that the "
            f"model was built with (it has {', '.join(sorted(map(str, present))) or 'none'})"
        )
    return found[0]


def _assignment(symbols: Sequence[Symbol], point: Point) -> dict[Basic, Basic]:
    """SymPy has already used what each symbol was declared to be, so a value must be that too."""
    for symbol, value in zip(symbols, point, strict=True):
        if not check_assumptions(value, symbol):
            declared = ", ".join(f"{fact}={holds}" for fact, holds in symbol._assumptions_orig.items())
            raise InvalidModel(f"{symbol} is declared with {declared}: change the value, or the declaration")
    return dict(zip(symbols, point, strict=True))


def _asker(
    query: Any, names: Sequence[Any], assumptions: Tuple
) -> Callable[[Point], tuple[dict[Any, Basic], Tuple]]:
    """From a point to its queries, by heading, and its assumptions."""
    if callable(query) and not isinstance(query, Basic):
        swept = set(map(str, names))
        if clash := sorted(swept & set(map(str, assumptions.free_symbols))):
            raise InvalidModel(f"{clash[0]} is passed to the function: leave it out of assuming=")
        return lambda point: (_columns(query(*point)), assumptions)
    columns = _columns(query)
    present = {s for s in Tuple(*columns.values(), assumptions).free_symbols if isinstance(s, Symbol)}
    symbols = [_symbol(name, present) for name in names]

    def substituted(point: Point) -> tuple[dict[Any, Basic], Tuple]:
        values = _assignment(symbols, point)
        return {key: without_cancelling(each, values) for key, each in columns.items()}, without_cancelling(
            assumptions, values
        )

    return substituted


class Question(NamedTuple):
    """The queries at one point of a sweep, by heading. `place` names the point in an error."""

    point: Point
    place: str
    columns: dict[Any, Basic]
    assumptions: Sequence[Basic]


def questions(query: Any, over: Any, assuming: Any = None) -> tuple[list[Any], list[Question]]:
    """The parameters of a sweep, and what it asks at each point, unevaluated."""
    names, points = _read_grid(over)
    ask = _asker(query, names, Tuple(*read_assumptions(assuming)))
    headings: list[Any] = []
    asked = []
    for point in points:
        allow_printing(Tuple(*point))
        place = ", ".join(f"{name} = {value}" for name, value in zip(names, point, strict=True))
        with at(place):
            columns, assumptions = ask(point)
            if false in assumptions:
                raise InvalidModel("the assumptions are false here: leave this point out")
            headings = headings or list(columns)
            if set(columns) != set(headings):
                raise InvalidModel(f"the function must give the same headings at each point: {headings}")
        asked.append(Question(point, place, {key: columns[key] for key in headings}, assumptions.args))
    return names, asked


def sweep(
    query: Any,
    over: Mapping[Any, Iterable[Any]],
    *,
    executor: Executor | None = None,
    digits: int | None = None,
    assuming: Any = None,
) -> Table:
    """A table of the query's exact value at each combination of the values in `over`, in their order.

    `query` has the symbols in it, or is a function that builds a query from their values; a dict of queries
    gives a column each. With `digits`, each value is the two bounds of `enclose`. The queries are built in
    this process, and evaluated on the `executor` if there is one. The first refusal cancels the rest.
    """
    if executor is not None and not isinstance(executor, Executor):
        raise InvalidModel(
            "executor= takes a concurrent.futures executor, such as ProcessPoolExecutor() or, for Dask, "
            f"client.get_executor(); got {executor!r}"
        )
    if digits is not None and assuming is not None:
        raise InvalidModel("digits= needs a number for every symbol: leave assuming= out")
    names, asked = questions(query, over, assuming)
    headings: list[Any] = list(asked[0].columns)
    jobs = [_Job(each.place, list(each.columns.values()), each.assumptions, digits) for each in asked]
    rows = [(*each.point, *values) for each, values in zip(asked, _results(jobs, executor), strict=True)]
    for row in rows:
        allow_printing(Tuple(*row))
    if digits is not None:
        headings = [f"{heading}, {side}" for heading in headings for side in ("from", "to")]
    return Table([*names, *headings], rows, keys=len(names))
