"""The grammar. It finds brackets, signs and scripts; `terms` then settles how far each operator reaches."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from . import pieces, ranges, terms
from . import tree as nodes
from .lexer import Lexer
from .normalization import clean, split_unit
from .notations import ROOT
from .readings import choice
from .scanner import NO_DIFFERENTIAL, Token
from .tree import EVENTS, ONE, Conjunction, Given, Listing, Negative, Numeral, Tree, Unreadable, children
from .words import COMPOUND

MAX_LENGTH = 10_000
MAX_DEPTH = 80  # of the tree, which signs and scripts deepen as well as brackets

# Half of all sides are just a number, which needs no parser.
_WHOLE = "(?:0|[1-9][0-9]*)"
_PLAIN_NUMBER = re.compile(rf"(-?)(?:({_WHOLE}(?:\.[0-9]+)?)|\\frac\{{({_WHOLE})\}}\{{({_WHOLE})\}})")

# Where a rule could end or go on, Lark goes on: a**b^c is a**(b^c), and a**b**c is a**(b**c).
# Each level that an operand passes through takes time, so the commonest skip some: a sum is at once a
# start, and an ATOM a piece or a term. The priority .2 prefers these short ways.
GRAMMAR = """
?start.2: sum | items | items _MID items -> given | items OVER items -> over
?items: either | either (_COMMA either)+ -> listed
?either: both | either _OR both -> either
?both: claim | both _AND claim -> both
?claim: sum | sum (RELATION sum)+ -> relation | _NOT claim -> negation
sum: signed_terms
signed_terms: term | SIGN term | signed_terms SIGN term | signed_terms SIGN SIGN term -> signed_twice
term.2: ATOM -> lone_atom | piece | term piece | term TIMES piece | term TIMES SIGN piece
?piece: ATOM -> atom | compound
      | piece script -> attach | piece POSTFIX -> postfix | piece _RAISE exponent -> raised
?exponent: piece | SIGN piece -> signed
script: _SUP argument -> above | _SUB argument -> below
?argument: atom | SIGN atom -> signed
?atom: ATOM -> atom | compound
?compound: OPEN start CLOSE -> bracket
     | UNARY atom -> unary
     | BINARY atom atom -> binary
     | INTEGRAL script* [sum] DIFFERENTIAL -> integral
     | BEGIN row (_ROW row)* END -> table
row: items (_CELL items)*
%declare ATOM OPEN CLOSE UNARY BINARY INTEGRAL DIFFERENTIAL BEGIN END SIGN TIMES POSTFIX RELATION OVER
%declare _MID _COMMA _OR _AND _NOT _RAISE _SUP _SUB _ROW _CELL
"""


class _Token(NamedTuple):
    """All that the parser needs of a token. Lark's own take several times as long to make."""

    type: str
    value: Any
    written: str


_END = _Token("$END", None, "")


class _Actions:
    """What each rule builds, from the values of its parts."""

    def atom(self, parts: list[Any]) -> Tree:
        return parts[0].value

    def lone_atom(self, parts: list[Any]) -> list[Tree]:
        return [parts[0].value]

    def term(self, parts: list[Any]) -> list[Any]:
        if len(parts) == 1:
            return parts
        so_far, *signs, piece = parts
        so_far += [sign.value for sign in signs]
        so_far.append(piece)
        return so_far

    def signed_terms(self, parts: list[Any]) -> list[tuple[str, list[Any]]]:
        so_far = parts[0] if len(parts) == 3 else []
        so_far.append((parts[-2].value.name if len(parts) > 1 else "+", parts[-1]))
        return so_far

    def signed_twice(self, parts: list[Any]) -> list[tuple[str, list[Any]]]:
        so_far, first, second, term = parts
        if {first.value.name, second.value.name} - {"+", "-"}:
            raise Unreadable(f"unexpected {second.written}")
        return [*so_far, ("+" if first.value is second.value else "-", term)]

    def sum(self, parts: list[Any]) -> Tree:
        return terms.summed(parts[0])

    def signed(self, parts: list[Any]) -> Tree:
        return terms.signed(parts[0].value.name, pieces.finished(parts[1]))

    def raised(self, parts: list[Any]) -> Tree:
        return pieces.attach(parts[0], *self.above(parts[1:]))

    def above(self, parts: list[Any]) -> tuple[str, Tree]:
        script = parts[0]
        is_typed = isinstance(script, pieces.Bracket) and script.opening == "round" and not script.is_braced
        if is_typed and isinstance(script.inside, nodes.Addition):  # x^(n+1) is a power
            return "above", script.inside
        return "above", pieces.finished(script)

    def below(self, parts: list[Any]) -> tuple[str, Tree]:
        return "below", pieces.finished(parts[0])

    def attach(self, parts: list[Any]) -> Tree:
        return pieces.attach(parts[0], *parts[1])

    def postfix(self, parts: list[Any]) -> Tree:
        return pieces.postfix(parts[0], parts[1].value)

    def bracket(self, parts: list[Any]) -> Tree:
        return pieces.bracket(parts[0].value, parts[1], parts[2].value)

    def unary(self, parts: list[Any]) -> Tree:
        return pieces.unary(parts[0].value, pieces.finished(parts[1]))

    def binary(self, parts: list[Any]) -> Tree:
        if parts[0].value is ROOT:
            return ROOT.of(pieces.finished(parts[2]), pieces.content(parts[1]))
        return parts[0].value.of(pieces.finished(parts[1]), pieces.finished(parts[2]))

    def over(self, parts: list[Any]) -> Tree:
        return parts[1].value.of(parts[0], parts[2])

    def integral(self, parts: list[Any]) -> Tree:
        _, *scripts, body, variables = parts
        limits = dict(scripts)
        if len(limits) != len(scripts) or [*limits] == ["above"]:
            raise Unreadable("the limits of an integral are not the usual ones")
        slopes = [each for each in variables.value if isinstance(each, nodes.Differentiation)]
        first, *others = (each.variable if each in slopes else each for each in variables.value)
        body = nodes.Multiplication((body or ONE, *slopes)) if slopes else body
        low = limits.get("below")
        if len({first, *others}) <= len(others):
            raise Unreadable("an integral has the same differential twice")
        match low:
            case nodes.Comparison((variable, end), ("=",)) | nodes.ElementOf(variable, end) if (
                variable == first
            ):
                low = end
            case _ if low == first and "above" not in limits:
                low = None
        tree = nodes.Integration(first, body or ONE, low, limits.get("above"))
        for variable in others:
            tree = nodes.Integration(variable, tree, None, None)
        return tree

    def row(self, parts: list[Any]) -> tuple[Tree, ...]:
        return tuple(parts)

    def table(self, parts: list[Any]) -> Tree:
        return pieces.table(parts[0].value, tuple(parts[1:-1]))

    def relation(self, parts: list[Any]) -> Tree:
        return pieces.relation(tuple(parts[::2]), tuple(sign.value.name for sign in parts[1::2]))

    def negation(self, parts: list[Any]) -> Tree:
        return nodes.Negation(parts[0])

    def both(self, parts: list[Any]) -> Tree:
        return ranges.gathered(parts, Conjunction)

    def either(self, parts: list[Any]) -> Tree:
        return ranges.gathered(parts, nodes.Disjunction)

    def listed(self, parts: list[Any]) -> Tree:
        return Listing(tuple(parts))

    def given(self, parts: list[Any]) -> Tree:
        return Given(*parts)


@cache
def _parser() -> Callable[[list[Token]], Tree]:
    from lark import Lark, UnexpectedToken

    lark = Lark(GRAMMAR, parser="lalr", lexer="basic", transformer=_Actions())
    start: Any = lark.parse_interactive("").parser_state

    def run(tokens: list[Token]) -> Tree:
        feed = start.copy().feed_token
        try:
            for token in map(_Token._make, tokens):
                feed(token)
            return feed(_END, is_end=True)
        except UnexpectedToken as error:
            ended = error.token is _END
            raise Unreadable("it ends too early" if ended else f"unexpected {error.token.written}") from None

    return run


def _read(text: str, others: frozenset[str] = frozenset(), settled: frozenset[str] = frozenset()) -> Tree:
    """Notation that changes the tokens themselves is parsed once for each reading."""
    lexer = Lexer(text, others, _read)
    options, refusal = [], None
    try:
        options.append(_parser()(lexer.run()))
    except Unreadable as error:
        refusal = error
        if str(error) == NO_DIFFERENTIAL and COMPOUND not in others:
            return _read(text, others | {COMPOUND}, settled)
    if notation := min(lexer.met - settled, default=""):
        options.clear()
        for taken in (others, others | {notation}):
            try:
                options.append(_read(text, taken, settled | {notation}))
            except Unreadable as error:
                refusal = refusal or error
    if not options:
        raise refusal or Unreadable("it cannot be read")
    return choice(notation, *options)


def _check_depth(tree: Tree) -> None:
    level = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for part in level for child in children(part)]
        if not level:
            return
    raise Unreadable(f"it is nested more than {MAX_DEPTH} deep")


def _parse(text: str) -> Tree:
    if len(text) > MAX_LENGTH:
        raise Unreadable(f"it is longer than {MAX_LENGTH:,} characters")
    if plain := _PLAIN_NUMBER.fullmatch(text):
        size = Numeral(plain[2]) if plain[2] else nodes.Division(Numeral(plain[3]), Numeral(plain[4]))
        return Negative(size) if plain[1] else size
    text, unit = split_unit(clean(" ".join(text.split()) + " "))
    if "\\" in text and (
        cut := re.fullmatch(r"(\s*-?\s*\d*(?:[.,]|\{,\})\d+)\s*\\[lc]?dots\s*(\\?%)?\s*", text)
    ):
        text = cut[1] + (cut[2] or "")
    if not text.strip():
        raise Unreadable("it is empty")
    try:
        tree = _read(text)
    except RecursionError:
        raise Unreadable(f"it is nested more than {MAX_DEPTH} deep") from None
    if len(text) > MAX_DEPTH:
        _check_depth(tree)
    return nodes.WithUnit(tree, unit) if unit else tree


def _is_condition(tree: Tree) -> bool:
    return (
        any(map(_is_condition, children(tree)))
        if isinstance(tree, (nodes.Ambiguous, Listing))
        else isinstance(tree, EVENTS)
    )


def parse(text: str) -> Tree:
    """One side of a step, read whole."""
    tree = _parse(text)
    if isinstance(tree, Given) or (
        _is_condition(tree) and nodes.holds(tree, nodes.Comparison, nodes.ElementOf)
    ):
        raise Unreadable("it is a statement, not a value")
    return tree


def parse_condition(text: str) -> Tree:
    """A relation or a membership, or several of them. Commas mean "and"."""
    tree = _parse(text)
    if not _is_condition(tree):
        raise Unreadable("it is not a condition")
    return Conjunction(tree.items) if isinstance(tree, Listing) else tree
