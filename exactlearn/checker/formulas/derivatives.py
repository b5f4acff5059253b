"""Derivatives: how they are written, and how far they reach."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from . import tree as nodes
from .normalization import INSIDE
from .notations import FONTS, GREEK, SPELLINGS, TEXTS
from .pieces import (
    Applied,
    Arrange,
    DerivativeSign,
    Piece,
    Scripted,
    bracket_at,
    core_of,
    is_operator,
    large_operator,
    scripts,
)
from .readings import choice
from .shapes import Accent
from .tree import Differentiation, InRound, Name, Power, Tree, Unreadable, is_transposition

_ACCENTS = "|".join(row.words[0][1:] for row in SPELLINGS.values() if isinstance(row, Accent))
_DRESS = rf"\\(?:{FONTS}|{TEXTS}|(?:wide)?(?:{_ACCENTS}))(?![A-Za-z])\s*"
_SYMBOL = rf"\\(?:{'|'.join(sorted(GREEK))}|ell)(?![A-Za-z])|[A-Za-z]"
_SCRIPT = rf"(?:{_DRESS})?(?:\{{{INSIDE}\}}|\\[A-Za-z]+|\w)"
_VARIABLE = (
    rf"(?:(?:{_DRESS}){{1,3}}\{{{INSIDE}\}}|(?:{_DRESS}){{0,3}}(?:{_SYMBOL})|\{{{INSIDE}\}})"
    rf"(?:'|\s*_\s*{_SCRIPT}|\^\{{\([^(){{}}]*\)\}}){{0,4}}+"
)
DIFFERENTIAL = re.compile(rf"d\s*({_VARIABLE})(?![(^_])")
COMPOUND_DIFFERENTIAL = re.compile(rf"d\s*((?:{_VARIABLE})?\s*\((?:[^()]|\([^()]*\))*+\))(?![(^_])")
_D = r"(?P<d>d|\\partial(?![A-Za-z]))\s*+(?:\^\s*(?:(?P<order>[1-9])|\{\s*(?P<braced>[1-9])\s*\}))?+"
_FRACTION = re.compile(
    rf"\\[dt]?frac\s*\{{\s*{_D}(?!\s*[-+_^])(?P<body>{INSIDE})\}}\s*\{{\s*(?P=d)(?P<below>{INSIDE})\}}"
)
_SLASHED = re.compile(
    rf"{_D}\s*(?P<body>(?:{_VARIABLE})?(?:\([^()]*\))?)\s*/\s*(?P=d)\s*(?P<below>{_VARIABLE}(?:\^{_SCRIPT})?)"
)
_AFTER_D = re.compile(rf"\s*({_VARIABLE}(?:\^{_SCRIPT})?|\([^()]*\^[^()]*\)(?:\^{_SCRIPT})?)\s*(?:d|\Z)")


def leibniz(text: str, start: int, read: Callable[[str], Tree]) -> tuple[Tree, int] | None:
    """The dy/dx or d/dx that starts here, and its end."""
    found = _FRACTION.match(text, start) or _SLASHED.match(text, start)
    if found is None:
        return None
    below = found["below"]
    if (early := re.match(r"\s*(\^\{?2\}?)(.*)", below)) and found[
        "d"
    ] != "d":  # the order before the variable
        below = early[2] + early[1]
    written = _AFTER_D.findall(below) if found["d"] == "d" else below.split(r"\partial")
    if found["d"] == "d" and (not written or _AFTER_D.sub("", below)):
        return None  # d is a name
    steps = [(read(each), 1) for each in written]
    order = int(found["order"] or found["braced"] or 1)
    if order != len(steps):
        steps = [_with_order(variable) for variable, _ in steps]
    if order != sum(count for _, count in steps):
        raise Unreadable("the orders of a derivative differ")
    sign = DerivativeSign("a derivative", tuple((_unbracketed(each), count) for each, count in steps))
    return _of(sign, read(found["body"])) if found["body"].strip() else sign, found.end()


def differential_of(tree: Tree) -> Differentiation | None:
    """For F(x) or (2u), its derivative in its one variable."""
    arguments = tree.arguments if isinstance(tree, nodes.Call) else (tree,)
    names = set().union(*map(nodes.free_names, arguments)) - {Name("e"), Name("pi")}
    names -= {part.name for part in nodes.walk(tree) if isinstance(part, nodes.Call)}
    return Differentiation(names.pop(), 1, _unbracketed(tree)) if len(names) == len(arguments) == 1 else None


def _with_order(variable: Tree) -> tuple[Tree, int]:
    if (
        isinstance(variable, Power)
        and nodes.is_integer(variable.exponent)
        and len(variable.exponent.text) == 1
    ):
        return variable.base, int(variable.exponent.text)
    return variable, 1


def _unbracketed(tree: Tree) -> Tree:
    return tree.operand if isinstance(tree, InRound) else tree


def _of(sign: DerivativeSign, body: Tree) -> Tree:
    for variable, order in reversed(sign.steps):
        body = Differentiation(variable, order, body, sign.is_gradient)
    return body


def at_point(tree: Differentiation, pieces: Sequence[Piece], place: int) -> Applied | None:
    """df/dx with a bracket after it, which may hold the arguments of f."""
    found, function = bracket_at(pieces, place + 1), tree.body
    while isinstance(function, Differentiation):
        function = function.body
    if not (found and isinstance(function, Name) and found[0].opening == "round"):
        return None
    (bracket, rewrap), variable = found, tree.variable
    arguments = nodes.items_of(bracket.inside)
    if variable in arguments:
        return rewrap(_with_body(tree, nodes.Call(function, arguments))), place + 2
    if len(arguments) > 1 or not isinstance(variable, Name):
        return None
    derivative = _with_body(tree, nodes.Call(function, (variable,)))
    value = rewrap(nodes.Evaluation(variable, derivative, bracket.inside, None))
    return choice("point", value, nodes.Juxtaposition((tree, rewrap(InRound(bracket.inside))))), place + 2


def _with_body(tree: Tree, body: Tree) -> Tree:
    return replace(tree, body=_with_body(tree.body, body)) if isinstance(tree, Differentiation) else body


def _with_scripts(sign: DerivativeSign, below: Tree | None, above: Tree | None) -> DerivativeSign:
    if sign.steps and not (below or above):
        return sign
    if sign.steps or not (below or sign.is_gradient) or above not in (None, nodes.TWO):
        raise Unreadable(f"the scripts of {sign.word} are not the usual ones")
    if isinstance(below, nodes.Juxtaposition) and len(below.items) == 2:
        return replace(sign, steps=tuple((variable, 1) for variable in below.items))
    return replace(sign, steps=((below, 2 if above else 1),))


def applied(sign: DerivativeSign, pieces: Sequence[Piece], place: int, arrange: Arrange) -> Applied:
    sign, rest = _with_scripts(sign, *scripts(pieces[place])[1:]), list(pieces[place + 1 :])
    head = next((at for at, piece in enumerate(rest) if not is_operator(piece)), len(rest))
    if head == len(rest) or any(map(large_operator, rest[:head])):
        return _of(sign, arrange(rest)), len(pieces)
    variable, first = sign.steps[0][0], core_of(rest[head])
    is_function = isinstance(first, Name) and first != variable
    is_call = is_function and bracket_at(rest, head + 1) is not None
    is_function = is_call or (
        is_function and variable is None and first not in map(core_of, rest[head + 1 :])
    )
    operand, later = rest[: head + 1 + is_call], rest[head + 1 + is_call :]
    last = operand[-1]
    # In ∇f(x)^T, it is the gradient that is transposed.
    if sign.is_gradient and is_function and isinstance(last, Scripted) and is_transposition(last.above):
        bare = replace(last, above=None) if last.below else last.base
        narrow: Tree = Scripted(_of(sign, arrange([*operand[:-1], bare])), None, last.above)
        return arrange([narrow]), place + 1 + len(operand)
    if not later:
        return _of(sign, arrange(rest)), len(pieces)
    has_another = any(is_operator(piece, DerivativeSign) for piece in later)
    if sign.is_gradient and is_function and variable is None:
        return _of(sign, arrange(operand)), place + 1 + len(operand)
    whole = _of(sign, arrange(rest))
    if not (is_call or has_another or sign.is_gradient or bracket_at(rest, head)):
        return whole, len(pieces)
    narrow = arrange([_of(sign, arrange(operand)), *later])
    if is_call and (has_another or sign.is_gradient):
        return choice("gradient", narrow, whole), len(pieces)
    return choice("derivative", whole, narrow), len(pieces)
