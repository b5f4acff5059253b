"""Looks for a counterexample among small, simple values. `MatrixCounterexample` checks what is found."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random
from typing import Any

from sympy import (
    Basic,
    Expr,
    ImmutableMatrix,
    Indexed,
    Integer,
    Lambda,
    MatrixExpr,
    MatrixSymbol,
    Rational,
    S,
    Sum,
    Symbol,
    Tuple,
    sqrt,
)
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn import decide
from exactlearn.decide.unknowns import facts, meets
from exactlearn.engine import Search
from exactlearn.errors import ExactLearnError
from exactlearn.kernel.derivation import Derivation
from exactlearn.model.context import Context
from exactlearn.model.matrices import MatrixSum
from exactlearn.model.matrix_statements import taken_apart
from exactlearn.model.queries import P
from exactlearn.model.samples import Sample
from exactlearn.model.scope import ancestry, sources

from ..verdict import Verdict, deduction, refuted
from . import values
from .rules import MatrixCounterexample

_TRIES, _RANDOM_TRIES, _MOST_WORK, _LARGEST_DENSE = 150, 40, 60_000, 36
_PLAIN_TRIES = 15
_MOST_RANDOM = 16  # rows times random variables
_NUMBERS = (*map(Integer, (1, -1, 0, 2, -2, 3)), S.Half, -S.Half)
_SIZES = tuple(map(Integer, (2, 1, 2, 1, 3, 2, 1, 0)))


class _Trial(dict[Any, Any]):
    """A point whose values are drawn when they are first asked for. The first trial is the plainest."""

    def __init__(
        self, number: int, start: dict[Any, Any], sizes: set[Basic], hints: list[Expr], arity: dict[Any, int]
    ) -> None:
        super().__init__(start)
        self.number, self.random, self.sizes, self.hints = number, Random(number), sizes, hints
        self.arity = arity

    def _pick(self, options: Any) -> Any:
        return self.random.choice(options) if self.number else options[0]

    def _numbers(self) -> list[Expr]:
        """Later trials add values that could cancel a constant or a parameter."""
        drawn = [value for key, value in self.items() if value.is_Rational and key not in self.sizes]
        seen = drawn * 2 + self.hints
        if self.number > _PLAIN_TRIES and seen and self.random.random() < 0.5:
            return [other for value in seen for other in (-value, sqrt(abs(value)))]
        return list(_NUMBERS)

    def _scalar(self, unknown: Expr) -> Expr:
        options = _SIZES if unknown in self.sizes else self._numbers()
        return self._pick([value for value in options if meets(value, facts(unknown))] or options)

    def _matrix(self, rows: int, cols: int) -> ImmutableMatrix:
        scale = self._pick(self._numbers()) if self.number % 3 else S.One
        patterns = [lambda i, j: 1, lambda i, j: int(i == j), lambda i, j: int(i == j == 0)]
        if rows * cols <= _LARGEST_DENSE:
            patterns.append(lambda i, j: self.random.randint(-1, 2))
        if rows == cols and rows * cols <= _LARGEST_DENSE:  # positive definite, which assumptions may ask
            lift = [self.random.randint(-1, 2) for _ in range(rows)]
            patterns.append(lambda i, j: lift[i] * lift[j] + int(i == j))
        pattern = self._pick(patterns)
        return ImmutableMatrix([[scale * pattern(i, j) for j in range(cols)] for i in range(rows)])

    def __missing__(self, unknown: Any) -> Any:
        if isinstance(unknown, MatrixSymbol):
            value = self._matrix(*map(values.AtPoint(self), unknown.shape))
        elif isinstance(unknown, Basic):
            value = self._scalar(unknown)
        else:
            arguments = tuple(Symbol(f"x_{at + 1}" if at else "x") for at in range(self.arity[unknown]))
            value = Lambda(arguments, self._scalar(unknown(*arguments)))
        self[unknown] = value
        return value


def loose_indices(claim: Basic, context: Context) -> list[Basic]:
    """Indices in assumptions such as w[i] >= 0, which speak of one i though they may be meant for all."""
    assumed = Tuple(*context.conditions, *context.facts)
    places = Tuple(*(Tuple(*entry.args[1:]) for entry in assumed.atoms(Indexed, MatrixElement, AppliedUndef)))
    return sorted((places.atoms(Symbol) & assumed.free_symbols) - claim.free_symbols, key=str)


def _sizes(expr: Basic) -> set[Basic]:
    shapes = [S(size) for matrix in expr.atoms(MatrixExpr) for size in matrix.shape]
    counts = [sample.n for sample in sources(expr) if isinstance(sample, Sample)]
    limits = [limit for total in expr.atoms(Sum) for limit in total.limits]
    limits += [total.args[1] for total in expr.atoms(MatrixSum)]
    return Tuple(*shapes, *counts, *(limit[-1] for limit in limits)).atoms(Symbol)


def _starts(claim: Basic, context: Context, sizes: set[Basic]) -> Iterator[dict[Any, Any]]:
    """Values from the solver: where an explicit matrix fails, and where the conditions hold."""
    kind, matrix = taken_apart(claim)
    conditions = [*context.conditions, *(size >= 1 for size in sorted(sizes, key=str))]
    entries = values.explicit(matrix)
    wanted = [conditions] if context.conditions else []
    if entries is not None and entries.rows <= values.MOST_MINORS and not sources(entries):
        wanted.insert(0, [*conditions, values.failure(kind, entries)])
    for relations in wanted:
        point = decide.find_point(relations) or {}
        yield {key: value for key, value in point.items() if isinstance(key, (Symbol, Indexed))}


def _chance_of(event: Basic) -> list[Derivation] | None:
    """What shows that the event has positive probability, if it is sure or the laws are finite."""
    if event is S.true:
        return []
    found = ancestry(sources(event))
    seals = [seal for source in found for seal in (source.seals if isinstance(source, Sample) else [source])]
    if not seals or any(seal.law.size is None for seal in seals):
        return None
    chance = Search(Context()).derive(P(event))
    return [chance] if chance.value.is_number and chance.value > 0 else None


def _is_manageable(entries: ImmutableMatrix) -> bool:
    """Whether minors of the matrix are quick to find."""
    if all(entry.is_Rational for entry in entries.flat()):
        return True
    return entries.rows <= values.MOST_MINORS and entries.rows * len(entries.free_symbols) <= _MOST_RANDOM


def refutation(claim: Basic, context: Context) -> Verdict | None:
    kind, matrix = taken_apart(claim)
    everything = Tuple(matrix, *context.conditions, *context.facts)
    sizes, hints = _sizes(everything), sorted(everything.atoms(Rational), key=abs)[-4:]
    symbols = sorted(
        (s for s in matrix.free_symbols if isinstance(s, Symbol)), key=lambda s: (s not in sizes, str(s))
    )
    labels = {part.base.label for part in matrix.atoms(Indexed)}
    arity = {applied.func: len(applied.args) for applied in everything.atoms(AppliedUndef)}
    starts, work = [*_starts(claim, context, sizes), {}], 0
    for number in range(_RANDOM_TRIES if sources(matrix) else _TRIES):
        start = starts[number % len(starts)]
        if number >= len(starts):  # keep only some of the solver's values
            start = {key: value for key, value in start.items() if Random(f"{number}{key}").random() < 0.8}
        trial = _Trial(number // len(starts), start, sizes, hints, arity)
        at, premises = values.AtPoint(trial), None
        try:
            for symbol in symbols:
                if symbol not in labels:
                    at(symbol)
            if values.is_allowed(at, context):
                entries = at(matrix)
                work += len(entries)
                if not _is_manageable(entries):
                    work += len(entries) * entries.rows
                elif sources(entries):
                    premises = _chance_of(values.failure(kind, entries))
                elif values.fails(kind, entries):
                    premises = []
        except ExactLearnError:
            premises = None
        if premises is not None:
            return refuted(deduction(claim, False, MatrixCounterexample(dict(trial)), premises), trial)
        work += sum(len(value) for value in trial.values() if value.is_Matrix)
        if work > _MOST_WORK or not trial:
            break
    return None
