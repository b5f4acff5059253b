"""Small random matrices, functions and laws with rational entries, of each kind that may be assumed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from random import Random
from typing import Any

from sympy import Add, Dummy, Expr, ImmutableMatrix, Rational, S, exp, eye

from exactlearn.errors import NoClosedForm
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.laws.finite import Finite
from exactlearn.numbers.matrices import solve

from ..general.instances import fits, small_laws

Rows = list[tuple[Any, Expr]]
_MOST_COORDINATES, _FEW_POINTS, _MOST_VALUES = 6, 6, 12


def dense(random: Random, rows: int, cols: int, low: int = -2) -> ImmutableMatrix:
    return ImmutableMatrix([[random.randint(low, 3) for _ in range(cols)] for _ in range(rows)])


def matrices(
    random: Random, rows: int, cols: int, is_signed: bool, scale: int, has_root: bool
) -> Iterator[ImmutableMatrix]:
    """Any; definite; with orthonormal rows or columns; a projection; diagonal; skew."""
    if not (has_root and rows == cols):
        yield dense(random, rows, cols, -2 if is_signed else 1) / scale
    if rows == cols:
        definite = (factor := dense(random, rows, rows, -1)).T * factor + eye(rows)
        yield definite**2 if has_root else definite
    size = max(rows, cols)
    skew = (square := dense(random, size, size, -1)) - square.T
    orthogonal = solve(eye(size) + skew, eye(size) - skew)  # Cayley's transform
    yield orthogonal[:rows, :cols]
    if rows == cols:
        part = orthogonal[:, : random.randint(1, max(rows - 1, 1))]
        yield from (part * part.T, ImmutableMatrix.diag(*dense(random, rows, 1, 1)), skew)


def formula(random: Random, count: int, is_signed: bool, decay: int) -> tuple[tuple[Dummy, ...], Expr]:
    """A polynomial with no symmetry, times exp(-x^decay) if that is not 0."""
    points = tuple(Dummy(f"x_{k + 1}" if count > 1 else "x", real=True) for k in range(count))
    line, other = (Add(*(random.randint(1, 3) * x for x in points)) for _ in range(2))
    body = random.randint(1, 3) + (line + 1) ** 2 + (other**3 if is_signed else other**2)
    return points, body * exp(-Add(*(x**decay for x in points if decay)))


def _weighted(random: Random, grid: Sequence[Sequence[Any]], is_product: bool) -> Rows:
    points = list(product(*grid))
    if is_product:
        weights = [prod(each) for each in product(*([random.randint(1, 3) for _ in axis] for axis in grid))]
    else:
        weights = [random.randint(1, 5) for _ in points]
    return [(point, Rational(weight, sum(weights))) for point, weight in zip(points, weights, strict=True)]


def outcomes(random: Random, count: int, is_product: bool) -> Rows:
    """The binary digits of an outcome say which of the events occur."""
    _check(count)
    return [
        (outcome, mass) for outcome, (_, mass) in enumerate(_weighted(random, [(0, 1)] * count, is_product))
    ]


def any_law(random: Random, count: int, constants: Sequence[Expr], is_product: bool) -> Rows:
    """It can take the constants, which events may ask about."""
    if count > 3 and not is_product:
        points = dict.fromkeys(tuple(dense(random, count, 1)) for _ in range(_FEW_POINTS))
        return [(point, mass) for (point,), mass in _weighted(random, [list(points)], False)]
    _check(count)
    others = sorted({-1, 0, 1, 2, 3} - {*constants})
    asked = constants[: _MOST_VALUES if count == 1 else 2]
    axes = ([*asked, *random.sample(others, min(3, len(others)))] for _ in range(count))
    length = max(3, len(asked) + 1) if count < 3 else 2
    rows = _weighted(random, [axis[:length] for axis in axes], is_product)
    return [(point if count > 1 else point[0], mass) for point, mass in rows]


def given_first(rows: Rows, places: Sequence[int]) -> Rows:
    """The law given that these coordinates are as at its first point."""
    kept = [(point, mass) for point, mass in rows if all(point[k] == rows[0][0][k] for k in places)]
    return [(point, mass / sum(mass for _, mass in kept)) for point, mass in kept]


def on_line(random: Random, law: Arbitrary) -> Finite:
    return random.choice([each for each in small_laws(law) if fits(each, law)])


def with_moments(random: Random, mean: Any, covariance: Any) -> Finite:
    """By the LDL' decomposition, with a law on two points for each variance."""
    _check(count := (mean if covariance is None else covariance).rows)
    factor = dense(random, count, count, -1)
    rest = (factor * factor.T + eye(count) if covariance is None else covariance).as_mutable()
    rows = [(dense(random, count, 1) if mean is None else mean, S.One)]
    for place in range(count):
        if variance := rest[place, place]:
            column = rest[:, place] / variance
            rest -= column * column.T * variance
            steps = ((-1, variance / (1 + variance)), (variance, 1 / (1 + variance)))
            rows = [(point + step * column, mass * share) for point, mass in rows for step, share in steps]
    return Finite([(tuple(point) if count > 1 else point[0], mass) for point, mass in rows])


def _check(count: int) -> None:
    if count > _MOST_COORDINATES:
        raise NoClosedForm("the law has too many coordinates to list")
