"""Arranging the pieces of a term: what multiplies, what divides, and how far each operator reaches."""

from collections.abc import Sequence
from dataclasses import replace

from . import operators, ranges
from . import tree as nodes
from .notations import BINOMIAL, GREEK, SPELLINGS
from .pieces import (
    Bar,
    Bracket,
    DerivativeSign,
    Operator,
    Piece,
    Postfixed,
    Scripted,
    applies,
    bracket_at,
    evaluated,
    finished,
    is_operator,
    large_operator,
    rescripted,
    scripts,
)
from .readings import choice
from .shapes import Function, Notation, Postfix
from .superscripts import may_be_index
from .tree import ONE, Addition, Division, Evaluation, InRound, Name, Negative, Numeral, Tree, Unreadable

_BRACKETED = (InRound, nodes.InSquare, nodes.QueryOf, nodes.Ambiguous, Division)
_UNFINISHED = (Bracket, Scripted, Postfixed, Operator, Name, nodes.Differentiation, nodes.Integration)


def signed(sign: str, tree: Tree) -> Tree:
    if sign in "±∓":
        tree = nodes.PlusOrMinus(tree)
    return Negative(tree) if sign in "-∓" else tree


def summed(signed_terms: list[tuple[str, list[Piece]]]) -> Tree:
    terms: list[Tree] = []
    for place, (sign, pieces) in enumerate(signed_terms, 1):
        if isinstance(pieces[-1], (Scripted, Operator)) and place < len(signed_terms) and _awaits(pieces[-1]):
            inner, body = signed_terms[place]  # the sign belongs to the operator's body
            signed_terms[place] = sign, [*pieces, SPELLINGS[inner], *body]
            continue
        term = finished(pieces[0]) if len(pieces) == 1 and isinstance(pieces[0], Tree) else arranged(pieces)
        if terms and isinstance(term, Evaluation) and is_operator(pieces[-1], Bar):
            terms = _barred(terms, sign, term)
        else:
            terms.append(term if sign == "+" else signed(sign, term))
    if len(terms) == 1:
        return terms[0]
    if any(len(pieces) > 1 and any(map(is_operator, pieces)) for _, pieces in signed_terms):
        return ranges.gathered(terms, Addition)
    return Addition(tuple(terms))


def _awaits(piece: Piece) -> bool:
    return bool(large_operator(piece)) or is_operator(piece, DerivativeSign)


def _barred(earlier: list[Tree], sign: str, bar: Evaluation) -> list[Tree]:
    """A bar with limits may belong to the terms before its own, back to the previous evaluation."""
    ends = (at + 1 for at, term in enumerate(earlier) if nodes.holds(term, Evaluation, nodes.Integration))
    done = max(ends, default=0)
    last, body = signed(sign, bar), signed(sign, bar.body)
    if done == len(earlier):
        return [*earlier, last]
    whole = replace(bar, body=Addition((*earlier[done:], body)))
    return [*earlier[:done], choice("bar", whole, Addition((*earlier[done:], last)))]


def _integrated(integral: nodes.Integration, later: Sequence[Piece]) -> Tree | None:
    """An integral whose differentials come first, with the factors after them."""
    if isinstance(integral.body, nodes.Integration):
        inner = _integrated(integral.body, later)
        return inner and replace(integral, body=inner)
    if integral.body is not ONE or not later or not isinstance(later[0], Tree):
        return None
    if Name("d") in later:
        raise Unreadable("it is not clear which d begins the differential")
    return replace(integral, body=arranged(later))


def arranged(pieces: Sequence[Piece]) -> Tree:
    if pieces and isinstance(pieces[0], Notation) and pieces[0].terminal == "SIGN":
        return signed(pieces[0].name, arranged(pieces[1:]))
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
        elif isinstance(piece, nodes.Integration) and (integral := _integrated(piece, pieces[place + 1 :])):
            done.append(integral)
            break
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
    found = (isinstance(base, (Name, Operator)) or base == ONE) and bracket_at(pieces, place + 1)
    if not found:
        return None
    bracket, rewrap = found
    inside, stem = bracket.inside, nodes.stem_of(base)
    if (base == ONE or stem in ("I", "Ind", "1")) and base is piece and isinstance(inside, nodes.EVENTS):
        return rewrap(nodes.IndicatorOf(inside)), place + 2
    if base == ONE or (above and (stem in ("e", "pi") or (stem == "C" and below))):
        return None
    head = finished(rescripted(base, below))
    is_set = bracket.opening == "curly" and not isinstance(inside, Addition) and stem != "diag"
    arguments = (finished(bracket),) if is_set else nodes.items_of(inside)
    if not isinstance(head, Name):
        return None
    if isinstance(above, InRound) and may_be_index(above, head):
        index = nodes.Call(replace(head, superscript=above.operand), arguments)
        return rewrap(choice("superscript", index, nodes.RaisedCall(head, above, arguments))), place + 2
    call = nodes.RaisedCall(head, above, arguments) if above else nodes.Call(head, arguments)
    is_vector = head.font == "bold" or nodes.is_transposition(scripts(pieces[place + 1])[2])
    return rewrap(
        call if is_vector else operators.special_function(head, above, arguments) or call
    ), place + 2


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
    # Runs of factors side by side, each with the operator and the sign before it.
    runs: list[tuple[Notation, bool, list[Tree]]] = [(SPELLINGS["*"], False, [])]
    for part in parts:
        if isinstance(part, Tree):
            runs[-1][2].append(part)
        elif part.terminal == "SIGN":
            if part.name in "±∓":
                raise Unreadable(f"unexpected {part.words[0]}")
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
        or (isinstance(left, Name) and not (has_tail or left.primes) and left.stem not in nodes.MARKS)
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
    elif isinstance(right, Name) and _may_be_prose(right):
        raise Unreadable(f'the word "{right.stem}" stands inside it')
    return None


def _may_be_prose(name: Name) -> bool:
    word = nodes.stem_of(name)
    is_abbreviation = word.isupper() and len(word) > 2 and word != "AND"
    return len(word) > 1 and word not in (*GREEK, "ell") and name.font != "unknown" and not is_abbreviation
