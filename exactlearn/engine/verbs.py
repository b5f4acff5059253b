"""`exact` and `derive`: one search, of which the first keeps the value and the second the record."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sympy import Basic, Tuple

from exactlearn.errors import InvalidModel, TooLarge
from exactlearn.kernel.derivation import Derivation
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import public_form
from exactlearn.model.context import Context
from exactlearn.model.events import Independent
from exactlearn.model.queries import Binder
from exactlearn.model.reading import read_event, read_query
from exactlearn.model.scope import sources
from exactlearn.numbers.digits import allow_printing

from .search import Search
from .validity import check_samples


def read_assumptions(assuming: Any) -> Iterator[Basic]:
    if isinstance(assuming, (list, tuple, set, Tuple)):
        for item in assuming:
            yield from read_assumptions(item)
    elif assuming is not None:
        assumption = read_event(assuming)
        is_moment = assumption.is_Equality and isinstance(assumption.lhs, Binder)  # such as E[Y | X] = 2 X
        is_moment = is_moment and sources(assumption) == sources(assumption.lhs)
        if sources(assumption) and not (is_moment or isinstance(assumption, Independent)):
            raise InvalidModel(f"{assumption} is about random variables: pass it as given=, not assuming=")
        yield assumption


@guarded
def derive(query: Any, assuming: Any = None) -> Derivation:
    """The exact value with its working: `.value`, `.conditions`, `.steps`, `.latex()`, `.verify()`."""
    search = Search(Context())
    try:
        check_samples(query := read_query(query))
        for assumption in read_assumptions(assuming):
            search.assume(assumption)
        derivation = search.answer(query)
    except RecursionError:
        raise TooLarge(
            "the expression is nested too deeply: name its parts with rv(name, Dirac(...))"
        ) from None
    value = public_form(derivation.value)
    allow_printing(value)
    return replace(derivation, value=value)


def exact(query: Any, assuming: Any = None) -> Any:
    """The value of the query: a number, formula, set, matrix or law, with nothing left to evaluate.

    It holds wherever the laws' own conditions and the assumptions do; `derive` lists them.
    """
    return derive(query, assuming).value
