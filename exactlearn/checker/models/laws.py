"""Reads the law on the right of a declaration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from inspect import Parameter, signature
from itertools import pairwise
from typing import Any

from sympy import Basic, Dummy, S, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.model.distribution import Convention, Distribution
from exactlearn.model.laws.counts import DiscreteUniform
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.formulas import ByFormula, families
from exactlearn.model.laws.written import Density, Mass, Written
from exactlearn.numbers.polynomials import is_zero

from ..formulas import Builder, Tree, Unreadable, spelling, written_number
from ..formulas import tree as nodes
from ..formulas.readings import chosen
from ..formulas.shapes import Function, Query
from ..formulas.tree import DOTS, TWO, Juxtaposition, Name, items_of, stem_of
from .declarations import Declaration
from .masses import Masses

Build = Callable[[Tree], Basic]
Family = tuple[str, Sequence[Convention]]

_UNIFORM = ("u", "unif", "uniform", "uni", "discreteuniform", "du")
_OPTIONS = ("start", "counts")
_MOMENTS = {"mean", "variance", "var", "std", "sd"}
_MEANINGFUL = ("mean", "rate", "scale", "variance", "var", "std", "sd", "precision")


def _ends(elements: Sequence[Tree], build: Build) -> tuple[Basic, Basic]:
    """Of the integers 1, 2, ..., n, or 1, 2, ... without end."""
    values, place = [build(element) for element in elements if element != DOTS], elements.index(DOTS)
    runs = (values[:place], values[place:])
    if (
        not place
        or len(values) + 1 < len(elements)
        or any(b - a != 1 for run in runs for a, b in pairwise(run))
    ):
        raise Unreadable("the dots do not run over consecutive integers")
    return values[0], values[-1] if runs[1] else S.Infinity


def _uniform_on(elements: Sequence[Tree], build: Build) -> Distribution:
    """Unif{1, 4, 9} or Unif{1, 2, ..., n}."""
    return (
        DiscreteUniform(*_ends(elements, build))
        if DOTS in elements
        else Finite.uniform([*map(build, elements)])
    )


def _with_masses(law: Masses, builder: Builder) -> Distribution:
    def mass_at(point: Basic, mass: Tree) -> Basic:
        if law.variable is None:
            return builder.build(mass)
        with builder.binding(law.variable, point):
            return builder.build(mass)

    if len(law.rows) == 1 and DOTS in law.rows[0][0]:
        (values, mass), index = law.rows[0], Dummy("k", integer=True)
        return Mass(index, mass_at(index, mass), _ends(values, builder.build))
    points = [(builder.build(value), mass) for values, mass in law.rows for value in values]
    return Finite([(tuple(at) if isinstance(at, Tuple) else at, mass_at(at, mass)) for at, mass in points])


def _word(tree: Tree) -> str:
    """The letters or digits of a word that may have been read as a product."""
    if isinstance(tree, nodes.Numeral):
        return tree.text
    letters = tree.items if isinstance(tree, Juxtaposition) else [tree]
    return "".join(spelling(letter) for letter in letters if isinstance(letter, Name)).lower()


def _keyword(argument: Tree) -> tuple[str, Tree | None]:
    """The name and the value in `std = 2`; sigma^2 is the variance. An option, as start=0, has no value."""
    if not isinstance(argument, nodes.Comparison) or set(argument.signs) != {"="}:
        return "", argument
    label, *values = argument.sides
    value = min(values, key=lambda each: bool(nodes.names_in(each)))  # in μ = np = 4.6, the first number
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
        case nodes.Application(row, arguments) if row.name == "binomial":
            return "binomial", arguments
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


def _families() -> dict[tuple[str, int], Family]:
    kinds: tuple[Any, ...] = tuple(families(Distribution))
    return _by_spelling(kinds)


@lru_cache(maxsize=4096)
def parameter_counts(word: str) -> dict[int, str]:
    """Each number of parameters that the word can take, with the name of the law that it then stands for."""
    return {count: family for (spelt, count), (family, _) in _families().items() if spelt == word}


def conventions_for(name: str, count: int) -> Sequence[Convention]:
    """Those of the law that is spelt so, and has so many parameters."""
    return _families().get((_spelt(name), count), ("", ()))[1]


def _spelt(name: str) -> str:
    return name.lower().replace(" ", "").replace("-", "")


def law_named(tree: Tree) -> str:
    """The name of the law that the tree stands for, if any."""
    with suppress(Unreadable):
        name, arguments = _call(tree)
        counts = parameter_counts(_spelt(name))
        return counts.get(len(arguments)) or next(iter(counts.values()), "")
    return ""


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


def _last_one_last(
    labelled: list[tuple[str, Tree | None]], labels: Sequence[Tree], conventions: Sequence[Convention]
) -> list[tuple[str, Tree | None]]:
    """Two parameters that are both named may come in either order, as in "rate 3 and shape 2"."""
    said = {value: keyword for keyword, value in map(_keyword, labels)}
    named = [(keyword or said.get(value, ""), value) for keyword, value in labelled]
    last = {name for each in conventions for name in _names(each)[0]}
    is_reversed = [name in last for name, value in named if name and value] == [True, False]
    return named[::-1] if len(named) == 2 and is_reversed else labelled


def _with_labels(
    labelled: list[tuple[str, Tree | None]], labels: Sequence[Tree], conventions: Sequence[Convention]
) -> list[str]:
    """The names of the parameters, with what the words beside the law say of the last one."""
    keywords, known = (
        [keyword for keyword, _ in labelled],
        {n for each in conventions for n in _names(each)[0]},
    )
    said = {
        (keyword, value is None)
        for keyword, value in map(_keyword, labels)
        if keyword in known and labelled and value in (None, labelled[-1][1])
    }
    if len(said) != 1 or any("=" in keyword for keyword in keywords):
        return keywords
    ((keyword, is_option),) = said
    return [*keywords[: None if is_option else -1], keyword]


def _has_moments(law: Distribution, convention: Convention, named: Mapping[str, Basic]) -> bool:
    """A parameter that is called the mean or the spread must be so, unless the convention has that name."""
    for label in (_MOMENTS & named.keys()).difference(*_names(convention)):
        moment = law.moment(1) if label == "mean" else law.moment(2) - law.moment(1) ** 2
        if not is_zero(moment - named[label] ** (2 if label in ("std", "sd") else 1)):
            return False
    return True


def read_law(
    declaration: Declaration, builder: Builder, reading: Mapping[str, int], met: dict[str, Sequence[str]]
) -> Distribution:
    """The law that is declared. Conventions between which it could choose are noted in `met`."""
    if isinstance(declaration.tree, Masses):
        return _with_masses(declaration.tree, builder)
    name, arguments = _call(declaration.tree)
    word = _spelt(name)
    if word in _UNIFORM and len(arguments) == 1 and isinstance(arguments[0], nodes.SetOf):
        return _uniform_on(arguments[0].items, builder.build)
    if word == "density" and len(arguments) > 2:
        return _density(arguments, builder)
    labelled = [_keyword(argument) for argument in arguments]
    count = sum(value is not None for _, value in labelled)
    if (found := _families().get((word, count))) is None:
        raise Unreadable(f"no law called {name} with {count} parameter(s) is known")
    family, conventions = found
    if {keyword for keyword, _ in labelled} in ({"n", "p"}, {"mean", "variance"}, {"mean", "std"}):
        labelled.sort(key=lambda each: each[0])  # named so, they may come in either order
    labelled = _last_one_last(labelled, declaration.labels, conventions)
    values = [builder.build(value) for _, value in labelled if value is not None]
    keywords = _with_labels(labelled, declaration.labels, conventions)
    if "variance" in conventions[0].keywords and not keywords[-1] and is_square(arguments[-1]):
        keywords[-1] = "variance"
    named = dict(zip((keyword for keyword in keywords if "=" not in keyword), values, strict=True))
    left_open = _left_open(conventions, keywords)
    laws: dict[Distribution, str] = {}
    refusals = []
    for convention in [
        each for each in left_open if each.words not in declaration.reading.ruled_out
    ] or left_open:
        try:
            if not _has_moments(law := convention.build(*values), convention, named):
                raise Unreadable("its law is given by its moments, and not by its usual parameters")
            laws.setdefault(law, convention.words)
        except InvalidModel as refusal:
            refusals.append(refusal)
    if not laws:
        raise refusals[0]
    kind = f"{family} {' '.join(laws.values())}"
    if len(laws) > 1:
        met[kind] = list(laws.values())
    return list(laws)[reading.get(kind, 0)]
