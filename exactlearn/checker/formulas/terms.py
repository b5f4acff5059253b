"""Arranging the pieces of a term: what multiplies, what divides, and how far each operator reaches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from . import operators
from . import tree as nodes
from .notations import BINOMIAL, GREEK, SPELLINGS
from .operators import is_operator
from .pieces import (
    Bar,
    Bracket,
    Operator,
    Piece,
    Postfixed,
    Scripted,
    applies,
    evaluated,
    finished,
    rescripted,
    scripts,
)
from .readings import choice
from .shapes import Function, Notation, Postfix
from .tree import ONE, Addition, Division, Evaluation, InRound, Name, Negative, Numeral, Tree, Unreadable

_BRACKETED = (InRound, nodes.InSquare, nodes.QueryOf, nodes.Ambiguous, Division)
_UNFINISHED = (Bracket, Scripted, Postfixed, Operator, Name)


def summed(signed_terms: list[tuple[str, list[Piece]]]) -> Tree:
    terms: list[Tree] = []
    for sign, pieces in signed_terms:
        term = finished(pieces[0]) if len(pieces) == 1 and isinstance(pieces[0], Tree) else arranged(pieces)
        if terms and isinstance(term, Evaluation) and is_operator(pieces[-1], Bar):
            terms = _barred(terms, sign, term)
        else:
            terms.append(Negative(term) if sign == "-" else term)
    if len(terms) == 1:
        return terms[0]
    if any(len(pieces) > 1 and any(map(is_operator, pieces)) for _, pieces in signed_terms):
        _check_reach(terms, lambda part: isinstance(part, nodes.Over) and part.notation.below != "variable")
    return Addition(tuple(terms))


def _barred(earlier: list[Tree], sign: str, bar: Evaluation) -> list[Tree]:
    """A bar with limits may belong to the terms before its own, back to the previous evaluation."""
    ends = (at + 1 for at, term in enumerate(earlier) if nodes.holds(term, Evaluation, nodes.Integration))
    done = max(ends, default=0)
    last, body = (Negative(bar), Negative(bar.body)) if sign == "-" else (bar, bar.body)
    if done == len(earlier):
        return [*earlier, last]
    whole = replace(bar, body=Addition((*earlier[done:], body)))
    return [*earlier[:done], choice("bar", whole, Addition((*earlier[done:], last)))]


def _check_reach(parts: Sequence[Tree], binds: Callable[[Tree], bool]) -> None:
    """Refuses a bound variable that turns up again after the reach of its operator."""
    bound: set[Name] = set()
    for part in parts:
        if bound and bound & nodes.free_names(part):
            raise Unreadable("it is not clear how far a sum, limit or integral reaches")
        while isinstance(part, (Negative, nodes.Juxtaposition, nodes.Multiplication)):
            part = part.operand if isinstance(part, Negative) else part.items[-1]
        if isinstance(part, nodes.Scoped) and binds(part):
            bound.add(part.variable)


def arranged(pieces: Sequence[Piece]) -> Tree:
    if not pieces or isinstance(pieces[0], Notation):
        raise Unreadable("an operator has nothing to act on")
    done: list[Piece] = []
    place = 0
    while place < len(pieces):
        piece = pieces[place]
        if not (isinstance(piece, _UNFINISHED) or (isinstance(piece, Numeral) and piece.text == "1")):
            done.append(piece)
            place += 1
        elif is_operator(piece, Bar):
            if not done or isinstance(done[-1], Notation):
                raise Unreadable("an evaluation bar has nothing to act on")
            start = max((at + 1 for at, part in enumerate(done) if isinstance(part, Evaluation)), default=0)
            start += start < len(done) and isinstance(done[start], Notation)
            done[start:] = [evaluated(_multiplied(done[start:] or done), *scripts(piece)[1:])]
            place += 1
        else:
            tree, place = (
                operators.applied(piece, pieces, place, arranged)
                or _called(piece, pieces, place)
                or (finished(piece), place + 1)
            )
            done.append(tree)
    return _multiplied(done)


def _called(piece: Tree, pieces: Sequence[Piece], place: int) -> tuple[Tree, int] | None:
    """A name with the bracket after it."""
    base, below, above = scripts(piece)
    found = (isinstance(base, (Name, Operator)) or base == ONE) and operators.bracket_at(pieces, place + 1)
    if not found:
        return None
    bracket, rewrap = found
    inside, stem = bracket.inside, nodes.stem_of(base)
    if (base == ONE or stem in ("I", "Ind")) and base is piece and isinstance(inside, nodes.EVENTS):
        return rewrap(nodes.IndicatorOf(inside)), place + 2
    if base == ONE or (above and (stem in ("e", "pi") or (stem == "C" and below))):
        return None
    head = finished(rescripted(base, below))
    is_set = bracket.opening == "curly" and not isinstance(inside, Addition)
    arguments = (finished(bracket),) if is_set else nodes.items_of(inside)
    if not isinstance(head, Name):
        return None
    call = nodes.RaisedCall(head, above, arguments) if above else nodes.Call(head, arguments)
    return rewrap(operators.special_function(head, above, arguments) or call), place + 2


def _multiplied(parts: list[Piece]) -> Tree:
    if not isinstance(parts[-1], Tree):
        raise Unreadable("it ends too early")
    if len(parts) == 1:
        return parts[-1]
    kinds = set(map(type, parts))
    if nodes.Dots in kinds:
        if any(isinstance(part, Notation) and part.name != "*" for part in parts):
            raise Unreadable("the pattern before the dots is not certain")
        return nodes.Multiplication(tuple(part for part in parts if isinstance(part, Tree)))
    if nodes.Integration in kinds:
        _check_reach(
            [part for part in parts if isinstance(part, Tree)], lambda part: type(part) is nodes.Integration
        )
    # Runs of factors side by side, each with the operator and the sign before it.
    runs: list[tuple[Notation, bool, list[Tree]]] = [(SPELLINGS["*"], False, [])]
    for part in parts:
        if isinstance(part, Tree):
            runs[-1][2].append(part)
        elif part.terminal == "SIGN":
            runs[-1] = (runs[-1][0], part.name == "-", [])
        else:
            runs.append((part, False, []))
    factors: list[Tree] = []
    starts = [at for at, run in enumerate(runs) if run[0].name != "/"]
    for start, end in zip(starts, [*starts[1:], len(runs)], strict=True):
        fraction, infix = _slashed([run[2] for run in runs[start:end]]), runs[start][0]
        if sum(run[1] for run in runs[start:end]) % 2:
            fraction = Negative(fraction)
        factors = [*factors, fraction] if infix.name == "*" else [infix.of(_times(factors), fraction)]
    return _times(factors)


def _times(factors: list[Tree]) -> Tree:
    return factors[0] if len(factors) == 1 else nodes.Multiplication(tuple(factors))


def _slashed(runs: list[list[Tree]]) -> Tree:
    top = side_by_side(runs[0])
    if len(runs) == 1:
        return top
    if len(runs) == 2:
        return _divided(top, runs[1])
    if len(runs) > 3:
        raise Unreadable("it is not clear which of several slashes comes first")
    left_first = _divided(_divided(top, runs[1]), runs[2])
    if len(runs[1]) > 1:
        return left_first
    return choice("slashes", left_first, Division(top, _divided(runs[1][0], runs[2])))


def _divided(top: Tree, after: list[Tree]) -> Tree:
    whole = Division(top, side_by_side(after))
    first, *rest = after
    if (
        isinstance(first, nodes.Call)
        and len(first.arguments) == 1
        and isinstance(first.arguments[0], Addition)
    ):
        rest, first = [InRound(first.arguments[0]), *rest], first.name
    if not rest:
        return whole
    narrow = nodes.Multiplication((Division(top, first), side_by_side(rest)))
    if isinstance(rest[0], (nodes.Scoped, nodes.Differentiation)):
        return narrow
    following = rest[0].base if isinstance(rest[0], nodes.Power) else rest[0]
    is_bracketed = (
        isinstance(following, _BRACKETED)
        or nodes.has_shape(following, Function)
        or applies(following, BINOMIAL)
    )
    if is_bracketed and isinstance(top, Numeral) and isinstance(first, Numeral):
        return choice("fraction first", narrow, whole)
    return choice("slash", whole, narrow)


def side_by_side(factors: list[Tree]) -> Tree:
    if len(factors) == 1:
        return factors[0]
    kept: list[Tree] = []
    for factor in factors:
        if isinstance(factor, nodes.SetOf) and len(factor.items) == 1:
            factor = InRound(factor.items[0])
        if isinstance(factor, (Addition, Negative)):
            raise Unreadable("braces that do not print hold a sum or a sign")
        both = _joined_numerals(kept[-1], factor) if kept else None
        kept[len(kept) - (both is not None) :] = [both or factor]
    return kept[0] if len(kept) == 1 else nodes.Juxtaposition(tuple(kept))


def _joined_numerals(left: Tree, right: Tree) -> Tree | None:
    """Two neighbours that may be one number. Neighbours that make no sense together are refused."""
    has_tail = isinstance(right, (nodes.Power, nodes.Percent)) or nodes.has_shape(right, Postfix)
    leading = nodes.children(right)[0] if has_tail else right
    if isinstance(leading, Numeral) and (
        isinstance(left, (Numeral, nodes.Repeating, nodes.Percent))
        or (isinstance(left, Name) and not has_tail)
    ):
        raise Unreadable(f"no sign stands before {leading.text[:20]}")
    if not isinstance(left, Numeral):
        return None
    product = nodes.Juxtaposition((left, right))
    if (
        isinstance(right, Division)
        and nodes.is_integer(left)
        and nodes.is_integer(right.top)
        and nodes.is_integer(right.bottom)
    ):
        if right.top.text != "0" and nodes.is_smaller(right.top, right.bottom):
            return choice("mixed", product, InRound(Addition((left, right))))
    elif (
        isinstance(right, InRound)
        and nodes.is_integer(right.operand)
        and "." in left.text
        and "e" not in left.text
    ):
        return choice("repeating", product, nodes.Repeating(left.text, right.operand.text))
    elif isinstance(right, Name) and len(right.stem) > 1 and right.stem not in GREEK and right.stem != "ell":
        raise Unreadable(f'the word "{right.stem}" stands inside it')
    return None
