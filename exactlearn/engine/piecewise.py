"""Indicators and nested cases, sorted into one table whose rows can each occur."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sympy import And, Basic, Eq, Expr, Ne, Not, Or, S, Tuple
from sympy.core.relational import Relational

from exactlearn.calculus.cases import serves
from exactlearn.decide.cases import irredundant
from exactlearn.errors import NoClosedForm
from exactlearn.kernel.normal_form import tidy
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import coefficients
from exactlearn.symbolic.pieces import first_comparison
from exactlearn.symbolic.signs import solved

MOST_ROWS = 64


@dataclass(frozen=True)
class Row:
    path: tuple[Basic, ...]  # comparisons that describe it in full
    values: Tuple


def _strict(claim: Basic) -> Basic:
    return claim.strict if getattr(claim, "rel_op", "") in ("<=", ">=") else claim


def _is_never_tied(claim: Basic, continuous: frozenset[Basic]) -> bool:
    """Whether its sides differ almost surely, being unequal polynomials in a continuous symbol."""
    if not isinstance(claim, Relational):
        return False
    found = (
        coefficients(claim.lhs - claim.rhs, [symbol]) or {} for symbol in claim.free_symbols & continuous
    )
    return any(power > 0 and weight.is_nonzero for terms in found for (power,), weight in terms.items())


class _Sorter:
    def __init__(self, context: Context, continuous: frozenset[Basic]) -> None:
        self.context, self.continuous = context, continuous
        self.count = 0

    def _truth(self, claim: Basic, path: tuple[Basic, ...]) -> bool | None:
        def settled(assertion: Basic) -> Basic:
            return _strict(assertion) if _is_never_tied(assertion, self.continuous) else assertion

        context = Context([*self.context.conditions, *map(settled, path)])
        if settled(claim) == claim and settled(Not(claim)) == Not(claim):
            return context.truth(claim)
        # A single value of a continuous variable is no case of its own.
        return (
            False
            if context.truth(settled(claim)) is False
            else context.truth(settled(Not(claim))) is False or None
        )

    def rows(self, values: Tuple, path: tuple[Basic, ...]) -> Iterator[Row]:
        while (question := first_comparison(values)) is not None:
            if (held := self._truth(question, path)) is None:
                break
            values = substitute(values, {question: S.true if held else S.false})
        if question is None:
            self.count += 1
            if self.count > MOST_ROWS:
                raise NoClosedForm(
                    f"the answer has over {MOST_ROWS} cases: add assumptions on the parameters"
                )
            inside = Context([*self.context.conditions, *path])
            yield Row(path, Tuple(*(tidy(value, inside) for value in values)))
            return
        yes, no = (substitute(values, {question: truth}) for truth in (S.true, S.false))
        if isinstance(question, Ne):
            question, yes, no = question.negated, no, yes
        point = solved(question)
        held_rows = list(self.rows(substitute(yes, point), (*path, question)))
        other_rows = list(self.rows(no, (*path, Not(question))))
        if len(held_rows) == len(other_rows) == 1:
            for special, general in ((held_rows[0], other_rows[0]), (other_rows[0], held_rows[0])):
                point = pinned(special.path[-1:], Context([*self.context.conditions, *special.path]))
                if serves(general.values, point, special.values):
                    yield Row(path, general.values)
                    return
        yield from held_rows + other_rows


def pinned(claims: Iterable[Basic], context: Context) -> dict[Basic, Basic]:
    """The values to which the comparisons confine symbols, such as k = 0 for a count below 1."""
    point: dict[Basic, Basic] = {}
    own = list(claims)
    for place, claim in enumerate([*own, *context.conditions]):
        if place == len(own) and not point:
            break  # the conditions confine a second symbol only through the first
        edge = claim
        if isinstance(claim, Relational) and claim.rel_op not in ("==", "!="):
            is_strict = claim.rel_op in ("<", ">")
            if is_strict and not all(symbol.is_integer for symbol in claim.free_symbols):
                continue
            edge = Eq(claim.gts, claim.lts + int(is_strict), evaluate=False)
        if (value := solved(substitute(edge, point))) and (edge is claim or context.truth(edge)):
            point = {key: substitute(old, value) for key, old in point.items()} | value
    return point


def rows_of(values: Tuple, context: Context, continuous: frozenset[Basic] = frozenset()) -> list[Row]:
    """The cases of the values. In the `continuous` symbols they need be right only almost everywhere."""
    return list(_Sorter(context, continuous).rows(values, ()))


def _is_polynomial(claim: Basic) -> bool:
    return all(not isinstance(side, Expr) or side.is_polynomial() for side in claim.args)


def described(claims: tuple[Basic, ...], context: Context) -> Basic:
    """The conjunction, without the claims that the others imply."""

    def is_implied(claim: Basic, others: list[Basic]) -> bool | None:
        # A comparison that holds a logarithm or a root may rely on this one in order to exist.
        return Context([*context.conditions, *filter(_is_polynomial, others)]).truth(claim)

    return And(*(irredundant(claims, is_implied) if claims[1:] else claims))


def where(condition: Basic, context: Context) -> Basic:
    """The condition, in comparisons that hold no cases."""
    if not condition.has(Cases, Indicator):
        return condition
    rows = rows_of(Tuple(Indicator(condition)), context)
    return Or(*(described(row.path, context) for row in rows if row.values[0] == 1))


def table_of(rows: list[tuple[Row, Expr]], context: Context) -> Expr:
    """One value for each row, as cases. Zero, or else the last value, is what holds otherwise."""
    points = [
        pinned(row.path, Context([*context.conditions, *row.path])) if rows[1:] else {} for row, _ in rows
    ]
    general = [value for (_, value), point in zip(rows, points, strict=True) if not point]
    # A row that holds at one point only is put with a row whose formula gives the same there.
    values = [
        next((other for other in general if point and serves(Tuple(other), point, Tuple(value))), value)
        for (_, value), point in zip(rows, points, strict=True)
    ]
    default = S.Zero if S.Zero in values else values[-1]
    events: dict[Expr, list[Basic]] = {}
    for (row, _), value in zip(rows, values, strict=True):
        if value != default:
            events.setdefault(value, []).append(described(row.path, context))
    return Cases([*((value, Or(*found)) for value, found in events.items()), (default, S.true)])


def flattened(value: Expr, context: Context, continuous: frozenset[Basic] = frozenset()) -> Expr:
    if not value.has(Cases, Indicator):
        return tidy(value, context)
    return table_of([(row, row.values[0]) for row in rows_of(Tuple(value), context, continuous)], context)
