"""What a claim says in comparisons of numbers. The rules' checks rest on this file."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from sympy import (
    And,
    Basic,
    Complement,
    Contains,
    Eq,
    Expr,
    FiniteSet,
    Intersection,
    Interval,
    MatrixBase,
    Mul,
    Ne,
    Not,
    Or,
    Piecewise,
    S,
    Tuple,
    Union,
)

from exactlearn.decide.logic import INFINITIES, atoms, is_comparison, reduced
from exactlearn.model.branching import Branching, Indicator, Minimum, StandIn, Surprisal
from exactlearn.model.context import Context, Statement
from exactlearn.model.distribution import Distribution
from exactlearn.model.node import Noun
from exactlearn.model.printing import Pen
from exactlearn.model.scope import Coordinate

from .equal_laws import MOST_SYMBOLIC_POINTS, all_equal, same_law

Ways = list[list[Basic]]


class Where(Statement):
    """A claim, made only at the values that meet some further conditions."""

    def notation(self, pen: Pen) -> str:
        claim, *conditions = map(pen, self.args)
        return claim + pen.words(" where ") + pen.words(" and ").join(conditions)


def where(claim: Basic, conditions: Sequence[Basic]) -> Basic:
    return Where.make(claim, *dict.fromkeys(conditions)) if conditions else claim


def unpack(goal: Basic) -> tuple[Basic, tuple[Basic, ...]]:
    """The claim in plain terms, and its own conditions."""
    claim, *conditions = map(plain, goal.args if isinstance(goal, Where) else [goal])
    return claim, tuple(conditions)


def in_context(goal: Basic, context: Context) -> tuple[Basic, tuple[Basic, ...], tuple[Basic, ...]]:
    """The claim in plain terms, its own conditions, and those with the context's."""
    claim, own = unpack(goal)
    return claim, own, (*known(context), *own)


def known(context: Context) -> tuple[Basic, ...]:
    """The conditions, with those facts that compare numbers."""
    return (*context.conditions, *filter(is_numerical, map(plain, context.facts)))


def is_numerical(claim: Basic) -> bool:
    return all(is_comparison(atom) or atom in (S.true, S.false) for atom in atoms(reduced(claim)))


def plain(claim: Basic) -> Basic:
    """The claim in SymPy's own terms, with equalities of laws, sets and matrices spelt out."""
    # A surprisal may be infinite, which a logarithm cannot say.
    return _plain(claim, (Branching, Minimum) if claim.has(*INFINITIES) else (Branching, Minimum, Surprisal))


def _plain(node: Basic, kinds: tuple[type[StandIn], ...]) -> Basic:
    if not node.args or isinstance(node, (Noun, Coordinate, Statement)):
        return node
    if (spelt := _spelt_out(node)) is not None:
        return _plain(spelt, kinds)
    factors = node.args if type(node) is Mul else [node]
    if indicator := next((factor for factor in factors if isinstance(factor, Indicator)), None):
        rest = Mul(*(factor for factor in factors if factor is not indicator))
        return Piecewise((_plain(rest, kinds), _plain(indicator.args[0], kinds)), (0, True))
    args = [_plain(arg, kinds) for arg in node.args]
    if isinstance(node, kinds):
        return node.make(*args).public()
    if all(new is old for new, old in zip(args, node.args, strict=True)):
        return node
    if node.is_Relational:
        return node.func(*args, evaluate=False)
    return node.func(*args)


def _spelt_out(claim: Basic) -> Basic | None:
    if isinstance(claim, Contains) and isinstance(claim.args[1], (Branching, Piecewise)):
        return _member(*claim.args)
    if not isinstance(claim, (Eq, Ne)) or (same := _equality(*claim.args)) is None:
        return None
    return same if isinstance(claim, Eq) else Not(same)


def _equality(one: Basic, other: Basic) -> Basic | None:
    if isinstance(one, Noun) or isinstance(other, Noun):
        return None
    if isinstance(one, MatrixBase) and isinstance(other, MatrixBase):
        return all_equal(one.flat(), other.flat()) if one.shape == other.shape else S.false
    if isinstance(one, Tuple) and isinstance(other, Tuple):
        return all_equal(one.args, other.args) if len(one) == len(other) else S.false
    if isinstance(one, Distribution) and isinstance(other, Distribution):
        return same_law(one, other)
    return _same_set(one, other)


def _same_set(one: Basic, other: Basic) -> Basic | None:
    """Sets made of points and intervals are equal if they agree at, between and beyond their ends."""
    ends = None if isinstance(one, Tuple) or isinstance(other, Tuple) else _ends(Tuple(one, other))
    if ends is None:
        return None
    points = list(dict.fromkeys(ends))
    if any(part.has(Interval, S.Reals) for part in (one, other)):
        if len(points) > MOST_SYMBOLIC_POINTS:
            return None
        beyond = [end + step for end in points for step in (-1, 1)]
        points += [S.Zero, *beyond, *((a + b) / 2 for a, b in combinations(points, 2))]
    pairs = [(_member(point, one), _member(point, other)) for point in dict.fromkeys(points)]
    return And(*(Or(Not(a), b) for pair in pairs for a, b in (pair, pair[::-1])))


def _ends(node: Basic) -> list[Expr] | None:
    if isinstance(node, (FiniteSet, Interval)) or node is S.EmptySet:
        ends = (
            [e for e in (node.start, node.end) if e not in INFINITIES]
            if isinstance(node, Interval)
            else node.args
        )
        usable = all(isinstance(end, Expr) and not end.is_Matrix and not end.has(*INFINITIES) for end in ends)
        return list(ends) if usable else None
    if isinstance(node, (Branching, Piecewise)):
        parts = [option for option, _ in _branches(node)]
    elif isinstance(node, (Tuple, Union, Intersection, Complement)):
        parts = list(node.args)
    else:
        return None
    found = [_ends(part) for part in parts]
    return None if None in found else [end for part in found for end in part or ()]


def _branches(node: Branching | Piecewise) -> list[tuple[Basic, Basic]]:
    if isinstance(node, Piecewise):
        return [pair.args for pair in node.args]
    return list(zip(node.options, node.events(), strict=True))


def _member(point: Basic, inside: Basic) -> Basic:
    if isinstance(inside, (Branching, Piecewise)):
        result = S.false
        for option, event in reversed(_branches(inside)):
            result = Or(And(event, _member(point, option)), And(Not(event), result))
        return result
    if isinstance(inside, (Union, Intersection, Complement)):
        first, *others = (_member(point, part) for part in inside.args)
        join = Or if isinstance(inside, Union) else And
        return join(first, *(map(Not, others) if isinstance(inside, Complement) else others))
    if isinstance(inside, FiniteSet):
        return Or(*(Eq(point, member) for member in inside.args))
    return S.false if inside is S.EmptySet else Contains(point, inside, evaluate=False)
