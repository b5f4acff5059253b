"""The pieces of a term: brackets, tables and whatever carries a script.

The nodes defined here live only while a term is read. `finished` turns a piece into its lasting tree.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from . import superscripts
from . import tree as nodes
from .notations import ABS, BINOMIAL, DETERMINANT, FACTORIAL, FLOOR, NORM, PRIME, ROOT
from .readings import choice
from .shapes import Accent, Fence, Function, LargeOperator, Notation
from .tree import EVENTS, Application, InRound, Name, Tree, Unreadable, holds, is_integer, items_of, stem_of

Piece = Tree | Notation  # the rows are the signs between factors
Arrange = Callable[[Sequence[Piece]], Tree]
Rewrap = Callable[[Tree], Tree]
Applied = tuple[Tree, int]  # and the place of the next piece


_USUAL_VARIABLES = ("x", "y", "z", "t", "u", "v", "w", "r", "s", "theta")
_WHOLE = (nodes.Addition, nodes.Negative, nodes.Juxtaposition, nodes.Multiplication, InRound, nodes.InSquare)


class Bracket(Tree):
    opening: str  # the name of its row
    inside: Tree
    closing: str
    is_braced: bool = False  # whether braces round it set it apart, as in x^{(i)}


class Scripted(Tree):
    base: Tree
    below: Tree | None
    above: Tree | None


class Postfixed(Tree):
    base: Tree
    notation: Notation


class Operator(Tree):
    """It has yet to find what it acts on."""

    word: str


class Spelled(Operator):
    notation: Notation  # a function, a large operator or a query


class Upright(Operator):
    """E, P or V, in a font that operators have."""

    font: str


class DerivativeSign(Operator):
    steps: tuple[tuple[Tree | None, int], ...]  # each variable with its order, outermost first
    is_gradient: bool = False


class Bar(Operator):
    """The bar that takes limits."""


class Otherwise(Tree):
    """The condition of a last case."""


class Approach(Tree):
    variable: Tree
    point: Tree


def applies(tree: Tree, *rows: Notation) -> bool:
    return isinstance(tree, Application) and tree.notation in rows


def content(piece: Tree) -> Tree:
    return piece.inside if isinstance(piece, Bracket) else piece


def scripts(piece: Any) -> tuple[Tree, Tree | None, Tree | None]:
    return (piece.base, piece.below, piece.above) if isinstance(piece, Scripted) else (piece, None, None)


def is_operator(piece: Piece, kind: type[Operator] = Operator) -> bool:
    return isinstance(piece.base if isinstance(piece, Scripted) else piece, kind)


def core_of(piece: Piece) -> Piece:
    while isinstance(piece, (Scripted, Postfixed)):
        piece = piece.base
    return piece


def large_operator(piece: Piece) -> LargeOperator | None:
    base, below = (piece.base, piece.below) if isinstance(piece, Scripted) else (piece, None)
    row = base.notation if isinstance(base, Spelled) else None
    if isinstance(row, Function):
        return row.over if below else None
    return row if isinstance(row, LargeOperator) else None


def bracket_at(pieces: Sequence[Piece], place: int) -> tuple[Bracket, Rewrap] | None:
    """The bracket at this place, and a way to put its exponent or factorial on another tree."""
    if place >= len(pieces) or not isinstance(piece := pieces[place], Tree):
        return None
    bracket = core_of(piece)
    if not isinstance(bracket, Bracket) or bracket.opening != bracket.closing or _has_limits(*scripts(piece)):
        return None

    def rewrap(tree: Tree, outer: Tree = piece) -> Tree:
        if not isinstance(outer, (Scripted, Postfixed)):
            return tree
        return finished(replace(outer, base=rewrap(tree, outer.base)))

    return bracket, rewrap


def bracket(opening: Notation, inside: Tree, closing: Notation) -> Tree:
    if opening.name == "group":
        # The LaTeX of \sin(x) often has braces round the bracket, which must stay its argument list.
        return Bracket("round", inside.operand, "round", True) if isinstance(inside, InRound) else inside
    if opening is ABS and isinstance(inside, Application) and inside.notation is ABS:
        return NORM.of(*inside.operands)
    return opening.of(inside) if isinstance(opening, Fence) else Bracket(opening.name, inside, closing.name)


def attach(piece: Tree, place: str, script: Tree) -> Tree:
    base, below, above = scripts(piece)
    if (below if place == "below" else above) is not None:
        raise Unreadable("two exponents or two subscripts follow each other")
    if place == "below":
        return Scripted(base, finished(script), above)
    if isinstance(base, Name) and stem_of(script) == "*":
        return rescripted(replace(base, accent=base.accent + "star"), below)
    if isinstance(base, Name) and base.superscript is None and (found := superscripts.index_in(script, base)):
        return rescripted(replace(base, superscript=found[0]), below, found[1])
    return Scripted(base, below, script)


def rescripted(base: Tree, below: Tree | None, above: Tree | None = None) -> Tree:
    return Scripted(base, below, above) if below or above else base


def postfix(piece: Tree, notation: Notation) -> Tree:
    base, below, above = scripts(piece)
    base = finished(base) if isinstance(base, Upright) else base
    if notation is PRIME and isinstance(base, Name) and above is None:
        return rescripted(replace(base, primes=base.primes + 1), below)
    return Postfixed(piece, notation)


def unary(notation: Notation, operand: Tree) -> Tree:
    if not isinstance(notation, Accent):
        return ROOT.of(operand, nodes.TWO) if notation is ROOT else notation.of(operand)
    if notation.name != "bar":  # an estimate of σ², of θ(x) or of se
        match operand:
            case nodes.Power(Name() as base, nodes.TWO):
                return nodes.Power(unary(notation, base), nodes.TWO)
            case nodes.Call(name, arguments):
                return nodes.Call(replace(name, accent=name.accent + notation.name), arguments)
            case nodes.Juxtaposition(items) if all(len(stem_of(item)) == 1 for item in items):
                operand = Name(nodes.spelling(operand))
    if not isinstance(operand, Name):
        return nodes.Accented(operand, notation.name)
    return replace(operand, accent=operand.accent + notation.name)


def table(environment: str, rows: tuple[tuple[Tree, ...], ...]) -> Tree:
    if environment == "cases":
        if any(len(row) != 2 for row in rows):
            raise Unreadable("each case needs a value, & and a condition")
        return nodes.CaseList(tuple((value, _condition(event)) for value, event in rows))
    if len({len(row) for row in rows}) > 1:
        raise Unreadable("the rows of a matrix differ in length")
    return DETERMINANT.of(nodes.MatrixOf(rows)) if environment == "vmatrix" else nodes.MatrixOf(rows)


def _condition(tree: Tree) -> Tree | None:
    if isinstance(tree, Otherwise):
        return None
    first, *others = items_of(tree)
    if others and (sides := nodes.equated(first)) and not any(holds(other, *EVENTS) for other in others):
        return nodes.ElementOf(sides[0], nodes.SetOf((sides[1], *others)))  # k = 0, 1, 2
    return joined(items_of(tree))


def joined(events: tuple[Tree, ...]) -> Tree:
    return events[0] if len(events) == 1 else nodes.Conjunction(events)


def relation(sides: tuple[Tree, ...], signs: tuple[str, ...]) -> Tree:
    if signs == (":",):
        return nodes.IntervalOf("[", sides[0], sides[1], "]")
    if not {"in", "notin", "to", ":"}.intersection(signs):
        return nodes.Comparison(sides, signs)
    if len(signs) > 1:
        raise Unreadable("a membership or a limit stands in a chain of relations")
    element, among = sides
    if signs[0] == "to":
        return Approach(element, among)
    if isinstance(among, (InRound, nodes.InSquare)) and len(ends := items_of(among.operand)) == 2:
        brackets = "()" if isinstance(among, InRound) else "[]"
        among = nodes.IntervalOf(brackets[0], ends[0], ends[1], brackets[1])
    member = nodes.ElementOf(element, among)
    return member if signs[0] == "in" else nodes.Negation(member)


def finished(piece: Tree) -> Tree:
    if isinstance(piece, Bracket):
        return _bracketed(piece.opening, piece.inside, piece.closing)
    if isinstance(piece, Scripted):
        return _scripted(piece.base, piece.below, piece.above)
    if isinstance(piece, Postfixed):
        return piece.notation.of(finished(piece.base))
    if not isinstance(piece, Operator):
        return piece
    if not isinstance(piece, Upright):
        raise Unreadable(f"{piece.word} has nothing to act on")
    return Name(piece.word, font=piece.font)


def _bracketed(opening: str, inside: Tree, closing: str) -> Tree:
    if opening == "blank":
        raise Unreadable("an evaluation bar lacks its limits")
    if opening != closing:
        if len(ends := items_of(inside)) != 2:
            raise Unreadable("a round bracket is paired with a square one")
        left, right = "(]" if opening == "round" else "[)"
        return nodes.IntervalOf(left, ends[0], ends[1], right)
    if opening == "round":
        return InRound(inside)
    if opening == "curly" and isinstance(inside, nodes.MatrixOf) and [*map(len, inside.rows)] == [1, 1]:
        raise Unreadable("a column in braces may be a Stirling number")
    if opening == "curly":
        return inside if isinstance(inside, EVENTS) else nodes.SetOf(items_of(inside))
    plain = nodes.InSquare(inside)
    return choice("square", plain, FLOOR.of(inside)) if _may_be_floor(inside) else plain


def _may_be_floor(inside: Tree) -> bool:
    if holds(inside, nodes.Listing, nodes.MatrixOf, nodes.QueryOf, nodes.Given, nodes.Scoped, *EVENTS):
        return False
    if any(
        isinstance(part, Name) and (part.font == "bold" or part.superscript) for part in nodes.walk(inside)
    ):
        return False
    if isinstance(inside, nodes.Addition) and holds(inside, InRound, nodes.Call):
        return False  # the square brackets are there to tell two levels apart
    return not all(
        is_integer(part) or isinstance(part, _WHOLE) or applies(part, FACTORIAL, BINOMIAL)
        for part in nodes.walk(inside)
    )


def _has_limits(base: Tree, below: Tree | None, above: Tree | None) -> bool:
    """Whether the scripts of a bracket say where it is evaluated, rather than which entry is meant."""
    if not isinstance(base, Bracket) or below is None:
        return False
    if sides := nodes.equated(below):
        return not (above and sides[0] in subscript_names(base.inside))
    is_entry = isinstance(below, nodes.Listing) or re.fullmatch(r"[i-l]{1,2}|\+", nodes.spelling(below))
    return base.opening == "blank" or not (above is None or is_entry or _inverts(above))


def _inverts(exponent: Tree | None) -> bool:
    return exponent == nodes.Negative(nodes.ONE) or (
        isinstance(exponent, Name) and exponent.font == "upright"
    )


def subscript_names(tree: Tree) -> set[Name]:
    """The free names that stand in a subscript or a superscript index."""
    parts = [part for part in nodes.walk(tree) if isinstance(part, (Name, nodes.Subscripted))]
    indices = [part.subscript for part in parts] + [
        part.superscript for part in parts if isinstance(part, Name)
    ]
    return set().union(*map(nodes.free_names, filter(None, indices))) & nodes.free_names(tree)


def _scripted(base: Tree, below: Tree | None, above: Tree | None) -> Tree:
    if _has_limits(base, below, above):
        return evaluated(content(base), below, above)
    if isinstance(base, Bracket) and above and (sides := nodes.equated(below)):  # a family
        indices = nodes.ElementOf(sides[0], nodes.IntervalOf("[", sides[1], above, "]"))
        return nodes.Subscripted(finished(base), indices)
    base = finished(base)
    if below is None:
        return raised(base, above)
    if stem_of(base) == "C" and above is not None and _may_count(base, below, above):
        swapped = is_integer(below) and is_integer(above) and nodes.is_smaller(below, above)
        return BINOMIAL.of(above, below) if swapped else BINOMIAL.of(below, above)
    base = Name(base.text) if isinstance(base, nodes.Numeral) and base.text in ("0", "1") else base
    if stem_of(base) in ("I", "1") and isinstance(below, EVENTS):
        base = nodes.IndicatorOf(below)
    elif (isinstance(base, Name) and base.subscript is None) or (
        nodes.has_shape(base, Fence) and base.notation.subscript
    ):
        base = replace(base, subscript=below)
    else:
        base = base.options[0] if isinstance(base, nodes.Ambiguous) and base.ambiguity == "square" else base
        entry = raised(nodes.Subscripted(base, below), above)
        if _inverts(above) or nodes.is_transposition(above):
            return choice("entry", nodes.Subscripted(raised(base, above), below), entry)
        return entry
    return raised(base, above)


def _may_count(base: Tree, below: Tree, above: Tree) -> bool:
    """C_n^k is a binomial coefficient, but not the inverse or transpose of a matrix C_n."""
    is_bold = isinstance(base, Name) and base.font in ("bold", "script")
    return not (is_bold or stem_of(above) in ("c", "C") or _inverts(above) or nodes.is_transposition(above))


def raised(base: Tree, exponent: Tree | None) -> Tree:
    if exponent is None:
        return base
    if isinstance(base, nodes.Integration):
        raise Unreadable("a superscript is not an exponent")
    if stem_of(exponent) == "*":
        return nodes.Accented(base, "star")
    power = nodes.Power(base, exponent)
    if isinstance(base, Name) and isinstance(exponent, InRound) and superscripts.may_be_index(exponent, base):
        return choice("superscript", replace(base, superscript=exponent.operand), power)
    return power


def evaluated(body: Tree, below: Tree | None, above: Tree | None) -> Tree:
    """The body between two limits, or at a point. Its variable is named there, or is the likely one."""
    if below is None:
        raise Unreadable("an evaluation bar lacks its limits")
    named: set[Name] = set()
    ends = []
    for end in filter(None, (below, above)):
        if (sides := nodes.equated(end)) and isinstance(sides[0], Name):
            named.add(sides[0])
            end = sides[1]
        ends.append(end)
    if not named and above:
        named = nodes.free_names(body).difference(*map(nodes.free_names, ends), map(Name, ("e", "pi")))
        named = named if len(named) < 2 else {each for each in named if each.stem in _USUAL_VARIABLES}
        named = {Name("x")} if Name("x") in named and Name("y") not in named else named
    if len(named) != 1:
        raise Unreadable("it is not clear which variable the limits belong to")
    return nodes.Evaluation(named.pop(), body, ends[0], ends[1] if above else None)
