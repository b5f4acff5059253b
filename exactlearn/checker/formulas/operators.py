"""Functions and queries, each with the pieces after it that it acts on."""

from collections.abc import Sequence

from . import derivatives, ranges
from . import tree as nodes
from .notations import ABS, BINOMIAL, GREEK, MEAN, NORM, PERMUTATIONS, PROBABILITY, SPELLINGS, VARIANCE
from .pieces import (
    Applied,
    Arrange,
    Bar,
    DerivativeSign,
    Operator,
    Piece,
    Scripted,
    Spelled,
    applies,
    bracket_at,
    core_of,
    finished,
    is_operator,
    joined,
    large_operator,
    raised,
    scripts,
)
from .readings import choice
from .shapes import Function, LetterFunction, Query
from .tree import ONE, TWO, InRound, Name, Tree, Unreadable, is_integer, items_of, stem_of

_MINUS_ONE = nodes.Negative(ONE)
_LETTERS = {"E": MEAN, "P": PROBABILITY, "V": VARIANCE, "D": VARIANCE}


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
    base = scripts(piece)[0]
    if isinstance(base, Operator) and (large := large_operator(piece)):
        return ranges.applied(large, pieces, place, arrange)
    if isinstance(base, DerivativeSign):
        return derivatives.applied(base, pieces, place, arrange)
    if isinstance(piece, nodes.Differentiation):
        return derivatives.at_point(piece, pieces, place)
    if isinstance(base, Name) and base.font in ("script", "unknown"):
        return None
    word = base.word if isinstance(base, Operator) else stem_of(base)
    row = base.notation if isinstance(base, Spelled) else _LETTERS.get(word)
    if isinstance(row, Function):
        return _function(row, piece, pieces, place, arrange)
    return _query(row, word, piece, pieces, place, arrange) if isinstance(row, Query) else None


def _run_end(pieces: Sequence[Piece], start: int, stops: tuple[str, ...] = ()) -> int:
    """Where the factors side by side end: at a sign, or at the next operator."""
    end = start
    while end < len(pieces) and (is_operator(pieces[end]) or _is_mean_over(pieces[end])):
        if large_operator(pieces[end]):
            return len(pieces)
        end += 1
    end += end < len(pieces) and isinstance(pieces[end], Tree)
    while (
        end < len(pieces) and isinstance(core := core_of(pieces[end]), Tree) and not is_operator(pieces[end])
    ):
        if stem_of(core) in stops or isinstance(pieces[end], (nodes.Integration, nodes.Dots)):
            break
        end += 1
    return end


def _is_mean_over(piece: Piece) -> bool:
    """A plain E with a variable or a law below it. E_1 and E_i are more often events."""
    base, below, above = scripts(piece)
    if stem_of(base) != "E" or below is None or above:
        return False
    names = [part for part in nodes.walk(below) if isinstance(part, Name)]
    letters = (name.stem for name in names if len(name.stem) == 1 or name.stem in GREEK)
    return any(letter not in "ijklmn" for letter in letters)


def _mean_end(pieces: Sequence[Piece], start: int) -> int:
    """A mean without brackets takes in functions and large operators too, up to the next mean."""
    end = _run_end(pieces, start, ("E", "P"))
    while end < len(pieces) and isinstance(head := scripts(pieces[end])[0], Spelled):
        if isinstance(head.notation, Query):
            break
        end = _run_end(pieces, end, ("E", "P"))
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
        inverse = SPELLINGS[row.inverse].of(*arguments)
        return inverse if row.name == "logit" else choice("inverse", inverse, value)

    if found := bracket_at(pieces, place + 1):
        bracket, rewrap = found
        outside = rewrap(of(*items_of(bracket.inside)))
        if pieces[place + 1] is not bracket and row.family:
            return choice("raised argument", outside, of(rewrap(InRound(bracket.inside)))), place + 2
        return outside, place + 2
    starts_with_p = place + 1 < len(pieces) and stem_of(scripts(pieces[place + 1])[0]) == "P"
    end = _run_end(pieces, place + 1, ("E",) if starts_with_p else ("E", "P"))
    is_average = end == place + 2 < len(pieces) and isinstance(pieces[place + 1], nodes.Division)
    if is_average and large_operator(pieces[end]):  # the log of 1/n times a sum
        narrow = arrange([of(arrange(pieces[place + 1 : end])), *pieces[end:]])
        return choice("argument", of(arrange(pieces[place + 1 :])), narrow), len(pieces)
    argument = arrange(pieces[place + 1 : end])
    tree = of(argument)
    factors = argument.items if isinstance(argument, nodes.Juxtaposition) else ()
    if isinstance(argument, nodes.Call) and [*map(type, argument.arguments)] == [nodes.Addition]:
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
    if found and word != "E" and isinstance(base, Name) and _is_matrix(base, found[0].inside):
        return None
    if word in ("V", "D"):
        parts = nodes.walk(found[0]) if found else ()
        looks_random = any(isinstance(part, Name) and part.stem in ("X", "Y", "Z") for part in parts)
        if (
            (isinstance(base, Name) and not looks_random)
            or (word == "D" and above != TWO)
            or above == _MINUS_ONE
        ):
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
        end = _mean_end(pieces, place + 1)
        return of(arrange(pieces[place + 1 : end])), end
    bracket, rewrap = found
    inside = bracket.inside
    tree = rewrap(of(inside))
    if row is MEAN and not isinstance(inside, (Name, nodes.Given)):
        is_sum, is_round = isinstance(inside, nodes.Addition), bracket.opening == "round"
        if is_sum and is_round and _run_end(pieces, place + 1, ("E", "P")) > place + 2:
            end = _run_end(pieces, place + 1, ("E", "P"))
            whole = of(arrange(pieces[place + 1 : end]))
            return choice("mean", whole, arrange([tree, *pieces[place + 2 : end]])), end
        if pieces[place + 1] is not bracket and (is_sum or is_round):
            within = of(rewrap(InRound(inside)))
            tree = (
                choice("moment", within, tree) if is_sum and is_round else choice("raised mean", tree, within)
            )
    return tree, place + 2


def _is_matrix(letter: Name, inside: Tree) -> bool:
    """Whether a P, V or D before a bracket is a factor, as in P(y - Xb)."""
    if nodes.holds(inside, nodes.Given, *nodes.EVENTS):
        return False
    return (letter.stem == "P" and isinstance(inside, nodes.Addition)) or any(
        nodes.is_transposition(part.exponent)
        if isinstance(part, nodes.Power)
        else isinstance(part, Name) and part.font == letter.font == "bold"
        for part in nodes.walk(inside)
    )


def _takes_bare_body(piece: Tree, following: Piece) -> bool:
    first = core_of(following)
    if not isinstance(first, Tree) or is_operator(piece) or _is_mean_over(piece):
        return isinstance(first, Tree)
    if isinstance(first, Name):
        return first.stem[0].isupper() and not isinstance(piece, Scripted)
    return applies(first, ABS, NORM) or (isinstance(first, Operator) and not isinstance(first, Bar))
