"""Large operators: which variables they bind, over what, and how far they reach."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from . import tree as nodes
from .notations import INFINITY, PRODUCT
from .pieces import (
    Applied,
    Approach,
    Arrange,
    Piece,
    bracket_at,
    joined,
    large_operator,
    scripts,
    subscript_names,
)
from .readings import choice
from .shapes import LargeOperator
from .tree import (
    INDEX_LETTERS,
    Ambiguous,
    Comparison,
    ElementOf,
    IntervalOf,
    Name,
    Over,
    Tree,
    Unreadable,
    equated,
    free_names,
    items_of,
    stem_of,
)

_UNSAID = "it is not clear what an index runs over"
_USUAL_INDICES = INDEX_LETTERS | {"m", "n", "t"}
_FIRST_INDEX = Ambiguous("first index", (nodes.ONE, nodes.Numeral("0")))
_RISING = {"<", "<="}


class Range(NamedTuple):
    variable: Name
    domain: Tree | None = None
    condition: Tree | None = None


def applied(row: LargeOperator, pieces: Sequence[Piece], place: int, arrange: Arrange) -> Applied:
    _, below, above = scripts(pieces[place])
    rest = pieces[place + 1 :]
    end = _last_use(_named(below), rest)
    following = next((piece for piece in rest[end:] if isinstance(piece, Tree)), None)
    rival = following and large_operator(following)
    is_repeated = rival and _named(scripts(following)[1]) & _named(below)
    if is_repeated or (rival and row.below != "range"):
        return _over(row, below, above, arrange(rest[:end])), place + 1 + end
    whole = _over(row, below, above, arrange(rest))
    if row is not PRODUCT or following is None:
        return whole, len(pieces)
    narrow = arrange([_over(row, below, above, arrange(rest[:end])), *rest[end:]])
    if rest[end] is following and not (rival or bracket_at(rest, end + 1)):
        return choice("long product", whole, narrow), len(pieces)
    return choice("product", narrow, whole), len(pieces)


def _named(below: Tree | None) -> set[Name]:
    """The names that an operator with this subscript may bind. With none, it is an index letter."""
    if below is None or isinstance(below, nodes.Numeral):
        return set(map(Name, INDEX_LETTERS))
    subjects = [nodes.children(item)[0] if equated(item) else item for item in items_of(below)]
    return set().union(
        *(free_names(each.variable if isinstance(each, Approach) else each) for each in subjects)
    )


def _last_use(variables: set[Name], pieces: Sequence[Piece]) -> int:
    """The end of the last factor that holds one of the variables before they are bound anew."""
    end, stems = 0, {name.stem for name in variables}
    inner: set[str] = set()
    for place, piece in enumerate(pieces):
        if not isinstance(piece, Tree):
            continue
        if large_operator(piece):
            named = {name.stem for name in _named(scripts(piece)[1])}
            if end and named <= stems:
                break
            inner |= named
        if any(name.stem in stems for name in free_names(piece)):
            stems |= inner
            end = place + 1 + (isinstance(scripts(piece)[0], Name) and bool(bracket_at(pieces, place + 1)))
    return end or len(pieces)


def _over(row: LargeOperator, below: Tree | None, above: Tree | None, body: Tree) -> Tree:
    if row.below == "limit":
        return _limit(row, below, above, body)
    ranges = _with_limits(below, above, body) if above or not below else _ranges(below, body)
    tree = _nested(row, ranges, body)
    if (
        isinstance(below, Comparison)
        and len(ranges) == 2
        and list(below.sides) == [r.variable for r in ranges]
    ):
        return choice("two indices", tree, Over(ranges[0].variable, body, row, None, below))
    return tree


def _nested(row: LargeOperator, ranges: Sequence[Range], body: Tree) -> Tree:
    for variable, domain, condition in reversed(ranges):
        body = Over(variable, _with_bound(variable, body), row, domain, condition)
    return body


def _with_bound(variable: Name, body: Tree) -> Tree:
    """Inside a sum over j, one over i < j is over i alone."""

    def settled(part: Tree) -> Tree:
        if isinstance(part, Ambiguous) and part.ambiguity == "two indices":
            return part.options[1] if variable in free_names(part.options[1]) else part
        return part

    is_open = any(
        isinstance(part, Ambiguous) and part.ambiguity == "two indices" for part in nodes.walk(body)
    )
    return nodes.rewritten(body, settled) if is_open else body


def _limit(row: LargeOperator, below: Tree | None, above: Tree | None, body: Tree) -> Over:
    if above or not (isinstance(below, Approach) and isinstance(below.variable, Name)):
        raise Unreadable("a limit does not say what tends to what")
    point, side = below.point, "+-"
    if isinstance(point, nodes.Power) and stem_of(point.exponent) in ("+", "-"):
        side, point = stem_of(point.exponent), point.base
    return Over(below.variable, body, row, nodes.Towards(point, side))


def _names(trees: Sequence[Tree]) -> list[Name]:
    names = [tree for tree in trees if isinstance(tree, Name)]
    if not names or len(names) < len(trees):
        raise Unreadable(_UNSAID)
    return names


def _usual_index(body: Tree, *limits: Tree) -> Name:
    for names in (subscript_names(body), free_names(body) if limits else set()):
        names = names.difference(*map(free_names, limits))
        for letters in (INDEX_LETTERS, _USUAL_INDICES):
            found = [name for name in names if stem_of(name) in letters]
            counts = Counter(part for part in nodes.walk(body) if part in found)
            found = [name for name in found if counts[name] == max(counts.values())]
            if len(found) > 1 or (len(counts) > 1 and found != [Name("i")]):
                raise Unreadable(_UNSAID)
            if found:
                return found[0]
    raise Unreadable(_UNSAID)


def _with_limits(below: Tree | None, above: Tree | None, body: Tree) -> list[Range]:
    if above is None:
        return [Range(_usual_index(body))]
    items = items_of(below) if below else ()
    is_variable = isinstance(below, Name) and (below in free_names(body) or below.stem in INDEX_LETTERS)
    if is_variable or (len(items) > 1 and not nodes.holds(nodes.Listing(items), Comparison)):
        return [Range(name, IntervalOf("[", _FIRST_INDEX, above, "]")) for name in _names(items)]
    if not any(nodes.holds(item, *nodes.EVENTS, nodes.Given) for item in items):
        low = below or _FIRST_INDEX
        return [Range(_usual_index(body, low, above), IntervalOf("[", low, above, "]"))]
    ranges: list[Range] = []
    waiting: list[Tree] = []
    conditions: list[Tree] = []
    for item in items:
        sides = equated(item)
        if sides and not (ranges and sides[0] not in free_names(body)) and not conditions:
            domain = IntervalOf("[", sides[1], above, "]")
            ranges += [Range(name, domain) for name in _names([*waiting, sides[0]])]
            waiting = []
        elif isinstance(item, nodes.EVENTS):
            conditions.append(item)
        else:
            waiting.append(item)
    if waiting or not ranges:
        raise Unreadable(_UNSAID)
    return _provided(ranges, conditions)


def _provided(ranges: list[Range], conditions: Sequence[Tree]) -> list[Range]:
    *outer, last = ranges
    conditions = [*filter(None, [last.condition]), *conditions]
    return [*outer, last._replace(condition=joined(tuple(conditions)))] if conditions else ranges


def _ranges(below: Tree, body: Tree) -> list[Range]:
    """Those of an operator with nothing above it."""
    match below:
        case nodes.Given(subject, condition):
            return _provided(_ranges(subject, body), items_of(condition))
        case nodes.Listing((Comparison((Name() as variable, value), ("=",)), *others)) if not any(
            isinstance(other, nodes.EVENTS) for other in others
        ):
            return [Range(variable, nodes.SetOf((value, *others)))]
        case Comparison((Name() as variable, nodes.Numeral() as first), ("=",)) if not variable.subscript:
            return [Range(variable, None, Comparison((variable, first), (">=",)))]  # its end is left out
        case nodes.Listing(items):
            return _listed(items, body)
        case nodes.InRound(nodes.Listing(items)) | nodes.Juxtaposition(items):
            return [Range(name) for name in _names(items)]
        case ElementOf(Name() as variable, among) if not _picks_index(below, variable, body):
            return [Range(variable, among)]
        case Comparison((Name() as variable, low), (">" | ">=" as sign,)) if (
            stem_of(low) not in INDEX_LETTERS
        ):
            if not _picks_index(below, variable, body):
                return [Range(variable, IntervalOf("(" if sign == ">" else "[", low, INFINITY.of(), ")"))]
        case Comparison((low, *middle, high), signs) if middle and set(signs) <= _RISING:
            if not all(stem_of(side) in INDEX_LETTERS for side in below.sides):
                domain = IntervalOf(
                    "(" if signs[0] == "<" else "[", low, high, ")" if signs[-1] == "<" else "]"
                )
                order = [Comparison(tuple(middle), signs[1:-1])] if middle[1:] else []
                return _provided([Range(name, domain) for name in _names(middle)], order)
    if not isinstance(below, nodes.EVENTS):
        return [Range(*_names([below]))]
    return _provided([Range(name) for name in _constrained(below, body)], [below])


def _listed(items: Sequence[Tree], body: Tree) -> list[Range]:
    """In "x, y in S" both run over S. A later item about the same variables is a condition."""
    ranges: list[Range] = []
    for item in items:
        if isinstance(item, nodes.Dots):
            raise Unreadable(_UNSAID)
        bound = {each.variable for each in ranges}
        if isinstance(item, nodes.EVENTS) and bound & free_names(nodes.children(item)[0]):
            ranges = _provided(ranges, [item])
            continue
        found = [each for each in _ranges(item, body) if each.variable not in bound]
        if not found or (isinstance(item, Comparison) and not found[-1].domain and not found[-1].condition):
            ranges = _provided(ranges + found, [item])
            continue
        if isinstance(item, ElementOf) and all(each == Range(each.variable) for each in ranges):
            ranges = [Range(each.variable, found[0].domain) for each in ranges]
        ranges += found
    return ranges


def _picks_index(condition: Tree, subject: Name, body: Tree) -> bool:
    """Whether a condition on y_i chooses the indices i, as opposed to values for y_i."""
    if stem_of(subject.subscript) not in _USUAL_INDICES:
        return False
    if isinstance(condition, ElementOf):
        among = condition.among
        if not isinstance(among, Name) or among.font in ("script", "blackboard"):
            return False
    return subject.subscript in free_names(body)


def _constrained(condition: Tree, body: Tree) -> list[Name]:
    """The variables that a condition alone brings in."""
    if not isinstance(condition, nodes.EVENTS):
        raise Unreadable(_UNSAID)
    subject, used = nodes.children(condition)[0], free_names(body)
    if not isinstance(condition, (Comparison, ElementOf)):
        return _constrained(subject, body)
    if isinstance(subject, Name) and _picks_index(condition, subject, body):
        return _names(nodes.children(subject)[:1])
    if isinstance(condition, Comparison) and set(condition.signs) <= {*_RISING, "!="}:
        letters = [stem_of(side) for side in condition.sides]
        if (
            INDEX_LETTERS.issuperset(letters)
            and letters == sorted(set(letters))
            and used >= {*condition.sides}
        ):
            return _names(condition.sides)
    if isinstance(subject, Name):
        return [subject]
    if isinstance(subject, nodes.InRound):
        return _names(items_of(subject.operand))
    indices = subscript_names(subject) & used
    names = {name for name in indices if name.stem in INDEX_LETTERS} or free_names(subject) & used - indices
    if len(names) > 1 and not all(name.stem in _USUAL_INDICES for name in names):
        raise Unreadable(_UNSAID)
    return _names(sorted(names, key=nodes.spelling))


def _extended(tree: Tree, later: Sequence[Tree], join: type[nodes.Several]) -> tuple[Tree, int]:
    """Its last operators take in the later items that hold their variables. Also gives how many."""
    if isinstance(tree, nodes.Negative):
        operand, count = _extended(tree.operand, later, join)
        return nodes.Negative(operand), count
    if isinstance(tree, (nodes.Juxtaposition, nodes.Multiplication)):
        last, count = _extended(tree.items[-1], later, join)
        return type(tree)((*tree.items[:-1], last)), count
    if isinstance(tree, Ambiguous):
        options, counts = zip(*(_extended(option, later, join) for option in tree.options), strict=True)
        if len(set(counts)) > 1:
            return tree, 0
        return Ambiguous(tree.ambiguity, options), counts[0]
    if not isinstance(tree, Over):
        return tree, 0
    body, count = _extended(tree.body, later, join)
    end = max((at + 1 for at in range(count, len(later)) if _uses(later[at], tree)), default=count)
    return replace(tree, body=join((body, *later[count:end])) if end > count else body), end


def _uses(later: Tree, operator: Over) -> bool:
    """A minimum over β is one over each β_j too."""
    variable, names = operator.variable, free_names(later)
    is_optimum = operator.notation.below == "variable" and variable.subscript is None
    return variable in names or (is_optimum and any(name.stem == variable.stem for name in names))


def gathered(items: Sequence[Tree], join: type[nodes.Several]) -> Tree:
    """The terms of a sum or union. An operator may reach over later ones in which its variable turns up."""
    reached: list[Tree] = []
    for item in reversed(items):
        tree, count = _extended(item, reached, join)
        reached = [tree if count else item, *reached[count:]]
    if len(reached) == len(items):
        return join(tuple(items))
    return choice(
        "later terms", reached[0] if len(reached) == 1 else join(tuple(reached)), join(tuple(items))
    )
