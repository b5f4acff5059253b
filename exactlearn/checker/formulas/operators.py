"""Functions, queries and large operators, each with the pieces after it that it acts on."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from . import tree as nodes
from .notations import (
    ABS,
    BINOMIAL,
    INFINITY,
    MEAN,
    NORM,
    PERMUTATIONS,
    PROBABILITY,
    PRODUCT,
    SPELLINGS,
    VARIANCE,
)
from .pieces import (
    Approach,
    Bar,
    Bracket,
    DerivativeSign,
    Operator,
    Piece,
    Postfixed,
    Scripted,
    Spelled,
    applies,
    finished,
    joined,
    raised,
    scripts,
)
from .readings import choice
from .shapes import Function, LargeOperator, LetterFunction, Query
from .tree import ONE, TWO, InRound, IntervalOf, Name, Over, Tree, Unreadable, is_integer, items_of, stem_of

Arrange = Callable[[Sequence[Piece]], Tree]
Rewrap = Callable[[Tree], Tree]
Applied = tuple[Tree, int]  # and the place of the next piece

_MINUS_ONE = nodes.Negative(ONE)
_LETTERS = {"E": MEAN, "P": PROBABILITY, "V": VARIANCE, "D": VARIANCE}


def is_operator(piece: Piece, kind: type[Operator] = Operator) -> bool:
    return isinstance(piece.base if isinstance(piece, Scripted) else piece, kind)


def is_series(tree: Tree) -> bool:
    return isinstance(tree, Over) and tree.notation.below == "range"


def _core(piece: Piece) -> Piece:
    while isinstance(piece, (Scripted, Postfixed)):
        piece = piece.base
    return piece


def _large(piece: Piece) -> LargeOperator | None:
    base, below = (piece.base, piece.below) if isinstance(piece, Scripted) else (piece, None)
    row = base.notation if isinstance(base, Spelled) else None
    if isinstance(row, Function):
        return row.over if below else None
    return row if isinstance(row, LargeOperator) else None


def bracket_at(pieces: Sequence[Piece], place: int) -> tuple[Bracket, Rewrap] | None:
    """The bracket at this place, and a way to put its exponent or factorial on another tree."""
    if place >= len(pieces) or not isinstance(piece := pieces[place], Tree):
        return None
    bracket = _core(piece)
    if not isinstance(bracket, Bracket) or bracket.opening != bracket.closing or scripts(piece)[1]:
        return None

    def rewrap(tree: Tree, outer: Tree = piece) -> Tree:
        if not isinstance(outer, (Scripted, Postfixed)):
            return tree
        return finished(replace(outer, base=rewrap(tree, outer.base)))

    return bracket, rewrap


def special_function(head: Name, above: Tree | None, arguments: tuple[Tree, ...]) -> Tree | None:
    """Letters that are a known function when their arguments fit."""
    stem = stem_of(head)
    if stem == "C" and above is None and len(arguments) == 2 and all(map(is_integer, arguments)):
        return BINOMIAL.of(*arguments)
    row = SPELLINGS.get(stem)
    if not isinstance(row, LetterFunction) or len(arguments) != 1:
        return None
    if row.inverse and above == _MINUS_ONE:
        return SPELLINGS[row.inverse].of(*arguments)
    return raised(row.of(*arguments), above)


def applied(piece: Tree, pieces: Sequence[Piece], place: int, arrange: Arrange) -> Applied | None:
    """The operator at this place with what it acts on; None if the piece is no operator."""
    base, below, above = scripts(piece)
    if isinstance(base, Operator) and (large := _large(piece)):
        return _over(large, below, above, arrange(pieces[place + 1 :])), len(pieces)
    if isinstance(base, DerivativeSign):
        body = arrange(pieces[place + 1 :])
        if below or above:
            raise Unreadable("the scripts of an operator are not the usual ones")
        if bracket_at(pieces, place + 1) and len(pieces) > place + 2:
            raise Unreadable("it is not clear how far a derivative reaches")
        return nodes.Differentiation(base.variable, base.order, body), len(pieces)
    word = base.word if isinstance(base, Operator) else stem_of(base)
    row = base.notation if isinstance(base, Spelled) else _LETTERS.get(word)
    if isinstance(row, Function):
        return _function(row, piece, pieces, place, arrange)
    return _query(row, word, piece, pieces, place, arrange) if isinstance(row, Query) else None


def _over(row: LargeOperator, below: Tree | None, above: Tree | None, body: Tree) -> Over:
    if row.below == "range" or (row.below == "variable" and above):
        return _series(row, below, above, body)
    if above or not below:
        raise Unreadable("the scripts of an operator are not the usual ones")
    if row.below == "variable":
        variable, domain = _domain(below)
        return Over(variable, body, row, domain)
    if not (isinstance(below, Approach) and isinstance(below.variable, Name)):
        raise Unreadable("a limit does not say what tends to what")
    point, side = below.point, "+-"
    if isinstance(point, nodes.Power) and stem_of(point.exponent) in ("+", "-"):
        side, point = stem_of(point.exponent), point.base
    return Over(below.variable, body, row, nodes.Towards(point, side))


def _domain(below: Tree) -> tuple[Name, Tree | None]:
    variable, domain = below, None
    match below:
        case nodes.ElementOf():
            variable, domain = below.element, below.among
        case nodes.Comparison((low, variable, high), ("<" | "<=" as first, "<" | "<=" as second)):
            domain = IntervalOf("(" if first == "<" else "[", low, high, ")" if second == "<" else "]")
        case nodes.Comparison((variable, low), (">" | ">=" as sign,)):
            domain = IntervalOf("(" if sign == ">" else "[", low, INFINITY.of(), ")")
        case nodes.Listing((nodes.Comparison((variable, value), ("=",)), *others)):
            domain = nodes.SetOf((value, *others))
    if not isinstance(variable, Name):
        raise Unreadable("it is not clear what an index runs over")
    return variable, domain


def _series(row: LargeOperator, below: Tree | None, above: Tree | None, body: Tree) -> Over:
    variable: Tree | None = None
    domain: Tree | None = None
    if below and not above:
        variable, domain = _domain(below)
    elif above and (sides := nodes.equated(below)):
        variable, domain = sides[0], IntervalOf("[", sides[1], above, "]")
    if not isinstance(variable, Name) or domain is None:
        raise Unreadable("a sum or product does not say what its index runs over")
    if row is PRODUCT and isinstance(body, (nodes.Multiplication, nodes.Juxtaposition)):
        last = body.items[-1]
        is_apart = isinstance(body, nodes.Multiplication) or is_series(last)
        if is_apart and variable not in nodes.free_names(last):
            raise Unreadable("it is not clear how far a product reaches")
    return Over(variable, body, row, domain)


def _run_end(pieces: Sequence[Piece], start: int, stops: tuple[str, ...] = ()) -> int:
    """Where the factors side by side end: at a sign, or at the next operator."""
    end = start
    while end < len(pieces) and is_operator(pieces[end]):
        if _large(pieces[end]):
            return len(pieces)
        end += 1
    end += end < len(pieces) and isinstance(pieces[end], Tree)
    while end < len(pieces) and isinstance(core := _core(pieces[end]), Tree) and not is_operator(pieces[end]):
        if stem_of(core) in stops or isinstance(pieces[end], (nodes.Integration, nodes.Dots)):
            break
        end += 1
    return end


def _function(row: Function, piece: Tree, pieces: Sequence[Piece], place: int, arrange: Arrange) -> Applied:
    _, below, above = scripts(piece)
    if below and not row.subscript:
        raise Unreadable(f"{row.name} has a subscript")

    def of(*arguments: Tree) -> Tree:
        value = raised(nodes.Application(row, arguments, below), above)
        if above != _MINUS_ONE:
            return value
        if not row.inverse:
            raise Unreadable(f"the power -1 of {row.name} may be its inverse")
        return choice("inverse", SPELLINGS[row.inverse].of(*arguments), value)

    if found := bracket_at(pieces, place + 1):
        bracket, rewrap = found
        outside = rewrap(of(*items_of(bracket.inside)))
        if pieces[place + 1] is not bracket and row.family:
            return choice("raised argument", outside, of(rewrap(InRound(bracket.inside)))), place + 2
        return outside, place + 2
    end = _run_end(pieces, place + 1, ("E", "P"))
    argument = arrange(pieces[place + 1 : end])
    tree = of(argument)
    factors = argument.items if isinstance(argument, nodes.Juxtaposition) else ()
    if isinstance(argument, nodes.Call) and len(argument.arguments) == 1:
        factors = argument.name, InRound(argument.arguments[0])
    if factors:
        tree = choice("argument", tree, nodes.Juxtaposition((of(factors[0]), *factors[1:])))
    if end < len(pieces) and pieces[end] is SPELLINGS["/"] and _run_end(pieces, end + 1) == end + 2:
        divisor = pieces[end + 1]
        if isinstance(divisor, Tree) and not is_operator(divisor):
            divisor = finished(divisor)
            options = nodes.Division(tree, divisor), of(nodes.Division(argument, divisor))
            return choice("divided argument", *options), end + 2
    return tree, end


def _query(
    row: Query, word: str, piece: Tree, pieces: Sequence[Piece], place: int, arrange: Arrange
) -> Applied | None:
    base, below, above = scripts(piece)
    found = bracket_at(pieces, place + 1)
    if word in ("V", "D"):
        parts = nodes.walk(found[0]) if found else ()
        looks_random = any(isinstance(part, Name) and part.stem in ("X", "Y", "Z") for part in parts)
        if (isinstance(base, Name) and not looks_random) or (word == "D" and above != TWO):
            return None
        above = None if word == "D" else above

    def of(inside: Tree) -> Tree:
        bodies, given = items_of(inside), tuple[Tree, ...]()
        if isinstance(inside, nodes.Given):
            bodies, given = items_of(inside.asked), items_of(inside.condition)
        if row is PROBABILITY and len(bodies) == 2 and all(map(is_integer, bodies)) and not (given or below):
            return raised(PERMUTATIONS.of(*bodies), above)
        return raised(
            nodes.QueryOf(row, below, (joined(bodies),) if row is PROBABILITY else bodies, given), above
        )

    if found is None:
        if row is PROBABILITY or place + 1 == len(pieces) or not _takes_bare_body(piece, pieces[place + 1]):
            return None
        end = _run_end(pieces, place + 1, ("E", "P"))
        return of(arrange(pieces[place + 1 : end])), end
    bracket, rewrap = found
    inside = bracket.inside
    tree = rewrap(of(inside))
    if row is MEAN and not isinstance(inside, (Name, nodes.Given)):
        is_sum, is_round = isinstance(inside, nodes.Addition), bracket.opening == "round"
        if is_sum and is_round and bracket_at(pieces, place + 2):
            raise Unreadable("it is not clear how far E reaches")
        if pieces[place + 1] is not bracket and (is_sum or is_round):
            within = of(rewrap(InRound(inside)))
            tree = (
                choice("moment", within, tree) if is_sum and is_round else choice("raised mean", tree, within)
            )
    return tree, place + 2


def _takes_bare_body(piece: Tree, following: Piece) -> bool:
    first = _core(following)
    if not isinstance(first, Tree) or is_operator(piece):
        return isinstance(first, Tree)
    if isinstance(first, Name):
        return first.stem[0].isupper() and not isinstance(piece, Scripted)
    return applies(first, ABS, NORM) or (isinstance(first, Operator) and not isinstance(first, Bar))
