"""Plants an error of 1% in each law's formulas and each rule in turn, and counts what `verify()` rejects.

The questions are those that the tests ask. For each place, the first few that use it are taken, in the order
of a hash of their text and the seed.
"""

import pickle
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from hashlib import sha256
from io import StringIO
from multiprocessing import get_context
from typing import Any

from sympy import Basic, Expr, Rational, Tuple

import exactlearn as el
from exactlearn.engine import rules
from exactlearn.engine.rules.substitution import Arithmetic, Substitute
from exactlearn.engine.search import Search
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.normal_form import agree
from exactlearn.limits.clock import processor_time
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.formulas import families
from exactlearn.model.reading import protect

from .measuring import import_everything
from .options import Options, headings, row

Place = tuple[Any, str]  # a class, and the name of its method
Question = tuple[Any, Any]  # a query and its assumptions

_FACTOR = Rational(101, 100)
_QUESTIONS = 4  # for each place
_MOST_TRIED = 12  # as an error may leave an answer unchanged, or lead to a refusal
_SECONDS = 0.5  # for a question to be kept
_TESTS = ("tests/engine", "tests/model", "tests/learning", "--ignore=tests/engine/test_limits.py")
_FORMULAS = (
    *("weight", "table", "moment", "mixed_moment", "mgf_at", "cdf_inside", "cdf_at", "mass_at", "density_at"),
    *("quantile_at", "scaled", "plus", "repeated", "from_log_derivative", "from_mass_ratio"),
)


def _places() -> list[Place]:
    laws = dict.fromkeys([Distribution, *families(Distribution)])
    tried = (
        *rules.BEFORE_PARTS,
        *rules.WITH_PARTS_KNOWN,
        *rules.ON_PLAIN_EXPRESSIONS,
        Substitute,
        Arithmetic,
    )
    formulas = [(law, name) for law in laws for name in _FORMULAS if name in vars(law)]
    return [*formulas, *((rule, "attempt") for rule in dict.fromkeys(tried))]


def _intercept(place: Place, change: Callable[[Any], Any]) -> None:
    """Passes each result of the method through `change`. A rule's subclasses are rules of their own."""
    owner, name = place
    found = next(vars(kind)[name] for kind in owner.__mro__ if name in vars(kind))
    original = getattr(found, "__func__", found)

    def method(subject: Any, *args: Any) -> Any:
        result = original(subject, *args)
        return result if result is None or (name == "attempt" and subject is not owner) else change(result)

    setattr(owner, name, classmethod(method) if isinstance(found, classmethod) else method)


def _mistaken(value: Any) -> Any:
    if isinstance(value, Step):
        return replace(value, right=_mistaken(value.right))
    if isinstance(value, list):  # a table
        return [(point, _FACTOR * mass) for point, mass in value]
    if isinstance(value, el.Law):
        return value.ask(el.Law, _mistaken(value.body))
    if isinstance(value, Tuple):
        return Tuple(*map(_mistaken, value))
    if isinstance(value, Distribution):
        return next((law for law in _neighbours(value) if law != value), value)
    return _FACTOR * value if isinstance(value, Expr) else value


def _neighbours(law: Distribution) -> Iterator[Basic]:
    for place, parameter in enumerate(law.args):
        with suppress(el.ExactLearnError):
            yield law.assemble(*law.args[:place], _mistaken(parameter), *law.args[place + 1 :])


def _record() -> dict[Place, dict[str, bytes]]:
    """The questions that use each place, by their text."""
    import pytest

    uses: dict[Place, dict[str, bytes]] = defaultdict(dict)
    used: set[Place] = set()

    def noted(place: Place, result: Any) -> Any:
        used.add(place)
        return result

    for place in _places():
        _intercept(place, partial(noted, place))

    def answer(search: Search, query: Basic, depth: int = 0) -> Derivation:
        if sys._getframe(1).f_code.co_name != "derive":  # it is part of another question
            return original(search, query, depth)
        assumed, start = [*search.context.conditions, *search.context.facts], processor_time()
        used.clear()
        found = original(search, query, depth)
        if processor_time() - start < _SECONDS:
            with suppress(pickle.PicklingError, AttributeError, ValueError):  # as for a test's own class
                text, question = f"{query} {assumed}", pickle.dumps((query, assumed))
                for place in used:
                    uses[place][text] = question
        return found

    original = Search.answer
    Search.answer = answer  # type: ignore[assignment]
    with redirect_stdout(StringIO()):
        pytest.main(["-q", "-p", "no:cacheprovider", *_TESTS])
    return uses


def _right_value(question: bytes) -> Basic | None:
    with suppress(el.ExactLearnError, ImportError):
        derivation = el.derive(*pickle.loads(question))
        return derivation.value if derivation.verify() else None
    return None


def _outcome(place: Place, question: bytes, right: Basic) -> str | None:
    """None if the error does not change the answer."""
    _intercept(place, _mistaken)
    if place[1] == "attempt":
        # A check that runs the rule again would repeat the error, so it is made to pass.
        rule, check = place[0], place[0].check
        rule.check = lambda self, step, context: (
            (type(self) is rule and self.evidence(step) == "theorem") or check(self, step, context)
        )
    try:
        derivation = el.derive(*pickle.loads(question))
        if agree(protect(derivation.value), protect(right), Context(derivation.conditions)):
            return None
    except (el.ExactLearnError, AttributeError):  # as for a multiple of a table of sets
        return None
    with suppress(el.ExactLearnError):
        return "passed" if derivation.verify() else "rejected"
    return "refused"  # a fault of ours is a refusal too


def _apart(function: Callable[..., Any], *args: Any) -> Any:
    """In a process of its own, so that no error and no cached value outlives the call."""
    with get_context("fork").Pool(1) as pool:
        return pool.apply(function, args)


def trials(place: Place, questions: dict[str, bytes], seed: int) -> Iterator[tuple[str, str]]:
    chosen = sorted(questions, key=lambda text: sha256(f"{seed} {text}".encode()).digest())
    count = 0
    for text in chosen[:_MOST_TRIED]:
        right = _apart(_right_value, questions[text]) if count < _QUESTIONS else None
        if right is not None and (outcome := _apart(_outcome, place, questions[text], right)):
            count += 1
            yield text, outcome


def _listed_trials(place: Place, questions: dict[str, bytes], seed: int) -> list[tuple[str, str]]:
    return list(trials(place, questions, seed))


def run(options: Options) -> bool:
    import_everything()
    uses, totals = _apart(_record), defaultdict[str, Counter[str]](Counter)
    headings("Error in", "Answers changed:", "Not rejected:", "For example")
    places = _places()
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        results = [*pool.map(partial(_listed_trials, seed=options.seed), places, [uses[p] for p in places])]
    for place, outcomes in zip(places, results, strict=True):
        total = totals["rules" if place[1] == "attempt" else "laws' formulas"]
        total.update(["places", *["reached"] * bool(outcomes), *(outcome for _, outcome in outcomes)])
        if missed := [text for text, outcome in outcomes if outcome != "rejected"]:
            name = f"{place[0].__name__}.{place[1]}".removesuffix(".attempt")
            row(name, str(len(outcomes)), str(len(missed)), missed[0].removesuffix(" []")[:100])
    print()
    headings("Errors in", "Places:", "Reached:", "Rejected:", "Passed:", "Refused:")
    for name, total in totals.items():
        row(name, *(str(total[key]) for key in ("places", "reached", "rejected", "passed", "refused")))
    return True
