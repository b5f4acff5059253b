"""A formula under one reading, as a first-order term: the form that is matched, rewritten and typed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, count
from typing import Any, Literal, NamedTuple
from zlib import crc32

# Each with its [label] and (arguments).
Op = Literal[
    "number",  # [an int or a Fraction]
    "name",  # [a Key] (indices)
    "call",  # [how many arguments stand before a conditioning bar, or 0] (a name, arguments)
    "add",
    "negative",
    "multiply",
    "divide",
    "power",
    "transpose",
    "function",  # [its name in the table of notations]
    "entry",  # (a matrix, indices)
    "matrix",  # [how many columns] (entries, by rows)
    "list",
    "over",  # [sum, prod, max, ...] (variable, body, then two limits, a set, or nothing)
    "integral",  # likewise
    "at",  # (variable, body, point)
    "derivative",  # [whether it is written as a gradient] (variable, body); the variable stays free
    "query",  # [E, P, Var or Cov, and its subscript] (a list of bodies, a list of conditions)
    "relation",  # [its sign]
    "and",
    "or",
    "not",
    "indicator",
    "cases",  # (value, event, value, event, ...), where the last value may stand alone
]
BINDERS = ("over", "integral", "at")
EVENTS = ("relation", "and", "or", "not")
PARAMETER = "@"  # in the tag of a function whose last argument was written as its subscript
MOMENT = "moment of "  # with a law's name, a function of the order and the parameters
UNREAD = "unread"  # the font of a name that stands for a part which is not read
FACTOR = "constant"  # the accent of such a name, if it is a factor of proportionality
CONSTANTS = ("e", "pi", "infinity")


class Key(NamedTuple):
    """A name without its indices. In `tag`, the rest of its scripts, # stands for each index."""

    stem: str
    accent: str = ""
    font: str = ""
    tag: str = ""
    primes: int = 0


class Term(NamedTuple):
    op: Op
    label: Any = None
    args: tuple[Term, ...] = ()
    shape: Any = None  # once it is typed: its two sizes, unless it is a scalar

    def with_args(self, args: Iterable[Term]) -> Term:
        return Term(self.op, self.label, tuple(args), self.shape)


class Relation(NamedTuple):
    left: Term
    sign: str
    right: Term

    @property
    def sides(self) -> tuple[Term, Term]:
        return self.left, self.right

    @property
    def keys(self) -> frozenset[Key]:
        return free_keys(self.left) | free_keys(self.right)

    def has(self, *ops: Op) -> bool:
        return has(self.left, *ops) or has(self.right, *ops)


Path = tuple[int, ...]
Meaning = tuple[Term, Term, str]  # a part of a side, what it equals, and why


def term(op: Op, *args: Term, label: Any = None) -> Term:
    return Term(op, label, args)


def number(value: int | Fraction) -> Term:
    return Term("number", int(value) if value.denominator == 1 else value)


def letter(stem: str) -> Term:
    return Term("name", Key(stem))


def unread(part: object) -> Term:
    """A name of its own for a tree or a term."""
    return Term("name", Key(f"part{crc32(repr(part).encode())}", font=UNREAD))


def function(name: str, *args: Term) -> Term:
    return Term("function", name, args)


def query(name: str, *bodies: Term) -> Term:
    return term("query", term("list", *bodies), term("list"), label=(name, ""))


def minus(left: Term, right: Term) -> Term:
    return term("add", left, term("negative", right))


ZERO, ONE, TWO, HALF = number(0), number(1), number(2), number(Fraction(1, 2))
MINUS_ONE = term("negative", ONE)
IDENTITY, INFINITY = letter("I"), letter("infinity")
EVERYWHERE = term("negative", INFINITY), INFINITY


def symmetric(matrix: Term) -> Relation:
    return Relation(term("transpose", matrix), "=", matrix)


def is_letter(part: Term) -> bool:
    return part.op == "name" and not part.args


def subterms(whole: Term) -> Iterator[Term]:
    pending = [whole]
    while pending:
        yield (part := pending.pop())
        pending += reversed(part.args)


def located(whole: Term, path: Path = ()) -> Iterator[tuple[Path, Term]]:
    yield path, whole
    for place, arg in enumerate(whole.args):
        yield from located(arg, (*path, place))


def along(whole: Term, path: Path) -> Iterator[Term]:
    """The parts that enclose the one at the end of the path, and that one."""
    return accumulate(path, lambda part, place: part.args[place], initial=whole)


def replaced_at(whole: Term, path: Path, new: Term) -> Term:
    if not path:
        return new
    args = list(whole.args)
    args[path[0]] = replaced_at(args[path[0]], path[1:], new)
    return whole.with_args(args)


@lru_cache(maxsize=20_000)
def size(whole: Term) -> int:
    return 1 + sum(map(size, whole.args))


def has(whole: Term, *ops: Op) -> bool:
    return any(part.op in ops for part in subterms(whole))


def has_decimals(whole: Term) -> bool:
    """Whether a number in it may have been rounded."""
    return any(part.op == "number" and part.label.denominator > 4 for part in subterms(whole))


def mapped(whole: Term, change: Callable[[Term], Term]) -> Term:
    """Changed from the leaves upwards."""
    return change(whole.with_args(mapped(arg, change) for arg in whole.args) if whole.args else whole)


@lru_cache(maxsize=20_000)
def free_keys(whole: Term) -> frozenset[Key]:
    inner = [free_keys(arg) for arg in whole.args]
    if whole.op in BINDERS and is_letter(whole.args[0]):
        inner[:2] = [inner[1] - inner[0]]
    is_own = whole.op == "name" and not (
        whole.label.stem in CONSTANTS and whole.label == Key(whole.label.stem)
    )
    return frozenset([whole.label] if is_own else ()).union(*inner)


@lru_cache(maxsize=20_000)
def all_keys(whole: Term) -> frozenset[Key]:
    return frozenset([whole.label] if whole.op == "name" else ()).union(*map(all_keys, whole.args))


def fresh(like: Term, *avoided: Term) -> Term:
    taken = frozenset().union(*map(all_keys, avoided))
    keys = (like.label._replace(primes=like.label.primes + k) for k in count(1))
    return like._replace(label=next(key for key in keys if key not in taken))


def substituted(whole: Term, values: Mapping[Term, Term]) -> Term:
    """With values for names, none of whose own names is captured."""
    if whole in values:
        return values[whole]
    if whole.op in BINDERS:
        variable, body, *others = whole.args
        inner = {
            old: new for old, new in values.items() if old != variable and free_keys(old) <= free_keys(body)
        }
        if any(variable.label in free_keys(new) for new in inner.values()):
            inner[variable] = fresh(variable, body, *inner.values())
        rest = (substituted(other, values) for other in others)
        return whole.with_args([inner.get(variable, variable), substituted(body, inner), *rest])
    if whole.op == "derivative" and (point := values.get(whole.args[0])) and point.op != "name":
        variable = fresh(whole.args[0], whole, *values.values())
        return term("at", variable, substituted(whole, {**values, whole.args[0]: variable}), point)
    if whole.op == "call" and whole.args[0] in values and values[whole.args[0]].op != "name":
        return whole.with_args([whole.args[0], *(substituted(arg, values) for arg in whole.args[1:])])
    return whole.with_args(substituted(arg, values) for arg in whole.args) if whole.args else whole


def matches(pattern: Term, found: Term, variables: frozenset[Term], values: dict[Term, Term]) -> bool:
    """Whether some values of the variables make them alike, but for the names of what they bind."""
    if pattern in variables:
        return values.setdefault(pattern, found) == found
    if pattern.op != found.op or pattern.label != found.label or len(pattern.args) != len(found.args):
        return False
    if pattern.op in BINDERS and pattern.args[0] != found.args[0]:
        own = fresh(pattern.args[0], pattern, found)
        pattern, found = (
            each.with_args([own, substituted(each.args[1], {each.args[0]: own}), *each.args[2:]])
            for each in (pattern, found)
        )
    return all(
        matches(one, other, variables, values) for one, other in zip(pattern.args, found.args, strict=True)
    )


def is_alike(one: Term, other: Term) -> bool:
    return matches(one, other, frozenset(), {})


def untyped(part: Term) -> Term:
    return Term(part.op, part.label if part.op != "list" else None, tuple(map(untyped, part.args)))


def factors(whole: Term) -> Iterator[Term]:
    """Those of a product or a quotient, whatever their signs."""
    if whole.op in ("multiply", "divide", "negative"):
        for arg in whole.args:
            yield from factors(arg)
    else:
        yield whole
