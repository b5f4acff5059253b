"""Reads the law on the right of a declaration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from inspect import Parameter, signature
from itertools import pairwise
from typing import Any

from sympy import Basic, Dummy

from exactlearn.errors import InvalidModel
from exactlearn.model.distribution import Convention, Distribution
from exactlearn.model.laws.counts import DiscreteUniform
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.formulas import ByFormula, families
from exactlearn.model.laws.written import Density, Written

from ..formulas import Builder, Tree, Unreadable, spelling, written_number
from ..formulas import tree as nodes
from ..formulas.readings import chosen
from ..formulas.shapes import Function, Query
from ..formulas.tree import DOTS, TWO, Juxtaposition, Name, equated, items_of, stem_of

Build = Callable[[Tree], Basic]
Family = tuple[str, Sequence[Convention]]

_UNIFORM = ("u", "unif", "uniform", "uni", "discreteuniform", "du")
_OPTIONS = ("start", "counts")
_MEANINGFUL = ("mean", "rate", "scale", "variance", "var", "std", "sd", "precision")


def _uniform_on(elements: Sequence[Tree], build: Build) -> Distribution:
    """Unif{1, 4, 9} or Unif{1, 2, ..., n}."""
    values = [build(element) for element in elements if element != DOTS]
    if len(values) == len(elements):
        return Finite.uniform(values)
    place = elements.index(DOTS)
    runs = (values[:place], values[place:])
    if (
        not all(runs)
        or len(values) + 1 < len(elements)
        or any(b - a != 1 for run in runs for a, b in pairwise(run))
    ):
        raise Unreadable("the dots do not run over consecutive integers")
    return DiscreteUniform(values[0], values[-1])


def _word(tree: Tree) -> str:
    """The letters or digits of a word that may have been read as a product."""
    if isinstance(tree, nodes.Numeral):
        return tree.text
    letters = tree.items if isinstance(tree, Juxtaposition) else [tree]
    return "".join(spelling(letter) for letter in letters if isinstance(letter, Name)).lower()


def _keyword(argument: Tree) -> tuple[str, Tree | None]:
    """The name and the value in `std = 2`; sigma^2 is the variance. An option, as start=0, has no value."""
    if not (sides := equated(argument)):
        return "", argument
    label, value = sides
    if _word(label) in _OPTIONS:
        return f"{_word(label)}={_word(value)}", None
    return "variance" if is_square(label) else _word(label), value


def is_square(tree: Tree) -> bool:
    return isinstance(tree, nodes.Power) and written_number(tree.exponent, {}) is not None


def _listed(tree: Tree) -> tuple[Tree, ...]:
    """The parameters in a subscript or an interval: (5), [0,1] or [0,1)."""
    tree = chosen(tree, {"pair": 1})
    if isinstance(tree, (nodes.InRound, nodes.InSquare)):
        return _listed(tree.operand)
    return (tree.low, tree.high) if isinstance(tree, nodes.IntervalOf) else items_of(tree)


def _call(tree: Tree) -> tuple[str, tuple[Tree, ...]]:
    """A law's name and parameters, from a tree that was read as arithmetic."""
    match tree:
        case Name(stem, subscript):
            return stem, () if subscript is None else _listed(subscript)
        case nodes.Call(name, arguments) if stem_of(name):
            is_uniform = name.stem.lower() in _UNIFORM and len(arguments) == 1
            return name.stem, _listed(arguments[0]) if is_uniform else arguments
        case nodes.Application(Function("exp"), arguments):
            return "exp", arguments
        case nodes.Application(Function("log" | "ln"), (inner,)):
            word, arguments = _call(inner)
            return "log" + word, arguments
        case nodes.QueryOf(Query("E" | "P" as letter), None, bodies, ()):
            return letter, bodies
        case nodes.Power(Name("chi") as name, order) | nodes.RaisedCall(Name("chi") as name, order) if (
            order == TWO
        ):
            return "ChiSquared", _call(name)[1] + (
                tree.arguments if isinstance(tree, nodes.RaisedCall) else ()
            )
        case Juxtaposition(letters) if all(map(stem_of, letters)):
            return "".join(map(stem_of, letters)), ()  # a bare word was read letter by letter
        case Juxtaposition((first, rest)) if stem_of(first):
            word, arguments = ("", _listed(rest)) if isinstance(rest, nodes.IntervalOf) else _call(rest)
            return stem_of(first) + word, arguments  # Po(3), NB(r, p), U[0, 1)
    raise Unreadable("its law is not written as a name with parameters")


def _density(arguments: Sequence[Tree], builder: Builder) -> Distribution:
    """Density(x, 3x^2, (0, 1)), or with the ends as two arguments."""
    variable, formula, *ends = arguments
    extent = [builder.build(end) for each in ends for end in _listed(each)]
    if not isinstance(variable, Name) or len(extent) != 2:
        raise Unreadable("write a density as in Density(x, 3x^2, 0, 1)")
    point = Dummy(spelling(variable), real=True)
    with builder.binding(variable, point):
        return Density(point, builder.build(formula), extent)


def conventions_of(kind: type[Distribution]) -> list[tuple[int, Convention]]:
    """Each with its number of parameters. A law that declares none has one for each keyword that it takes."""
    if kind.conventions:
        return [(len(signature(each.build).parameters), each) for each in kind.conventions]
    parameters = signature(kind).parameters.values()
    count = sum(each.kind is Parameter.POSITIONAL_OR_KEYWORD for each in parameters)

    def naming_last(key: str) -> Convention:
        return Convention(lambda *all_: kind(*all_[:-1], **{key: all_[-1]}), f"{kind.__name__}({key}=)", key)

    keys = [each.name for each in parameters if each.kind is Parameter.KEYWORD_ONLY]
    return [(count + 1, naming_last(key)) for key in keys] or [(count, Convention(kind))]


def _is_spelt(kind: type[Distribution]) -> bool:
    """Whether documents can name it: it says so, or it is a particular law with numbers as parameters."""
    is_plain = issubclass(kind, ByFormula) and not issubclass(kind, Written) and not kind.__subclasses__()
    return bool(kind.spellings or kind.conventions) or (is_plain and kind.__new__ is not Basic.__new__)


@lru_cache(maxsize=1)
def _by_spelling(kinds: tuple[Any, ...]) -> dict[tuple[str, int], Family]:
    """For each word and number of parameters, the law's name and its conventions."""
    found: dict[tuple[str, int], Family] = {}
    for kind in filter(_is_spelt, kinds):
        name, own = kind.__name__.lower(), defaultdict(list)
        for count, convention in conventions_of(kind):
            for word in (convention.spellings or f"{name} {kind.spellings}").split():
                own[word, count].append(convention)
        found.update((key, (name, conventions)) for key, conventions in own.items())
    return found


def _names(convention: Convention) -> list[list[str]]:
    """Those of each parameter, from the last."""
    return [names.split() for names in reversed(convention.keywords.split(","))]


def _left_open(conventions: Sequence[Convention], keywords: Sequence[str]) -> Sequence[Convention]:
    """The conventions that the names of the parameters allow."""
    known = {name for each in conventions for names in _names(each) for name in names}
    labels = enumerate(keyword for keyword in reversed(keywords) if "=" not in keyword)
    settling = [(0, keyword) for keyword in keywords if "=" in keyword] or [
        (place, label)
        for place, label in labels
        if label in known or (known and place == 0 and label in _MEANINGFUL)
    ]
    for place, label in reversed(settling):
        conventions = [
            each for each in conventions if any(label in n for n in _names(each)[place : place + 1])
        ]
        if not conventions and place:
            raise Unreadable(f"its {label} must be its last parameter")
    if not conventions:
        raise Unreadable(f"its law does not take {' with '.join(label for _, label in settling)}")
    return conventions


def read_law(
    tree: Tree, builder: Builder, reading: Mapping[str, int], met: dict[str, Sequence[str]]
) -> Distribution:
    """The law that a tree names. Conventions between which it could choose are noted in `met`."""
    name, arguments = _call(tree)
    word = name.lower().replace(" ", "").replace("-", "")
    if word in _UNIFORM and len(arguments) == 1 and isinstance(arguments[0], nodes.SetOf):
        return _uniform_on(arguments[0].items, builder.build)
    if word == "density" and len(arguments) > 2:
        return _density(arguments, builder)
    labelled = [_keyword(argument) for argument in arguments]
    values = [builder.build(value) for _, value in labelled if value is not None]
    kinds: tuple[Any, ...] = tuple(families(Distribution))
    if (found := _by_spelling(kinds).get((word, len(values)))) is None:
        raise Unreadable(f"no law called {name} with {len(values)} parameter(s) is known")
    family, conventions = found
    keywords = [keyword for keyword, _ in labelled]
    if "variance" in conventions[0].keywords and not keywords[-1] and is_square(arguments[-1]):
        keywords[-1] = "variance"
    laws: dict[Distribution, str] = {}
    refusals = []
    for convention in _left_open(conventions, keywords):
        try:
            laws.setdefault(convention.build(*values), convention.words)
        except InvalidModel as refusal:
            refusals.append(refusal)
    if not laws:
        raise refusals[0]
    kind = f"{family} {len(laws)}"
    if len(laws) > 1:
        met[kind] = list(laws.values())
    return list(laws)[reading.get(kind, 0)]
