"""The mean of the greatest of many linear forms in independent variables, such as random signs.

No two outcomes need give the same values, so there is nothing to merge. The variables are split in two
halves, and each outcome of one half meets all those of the other in a few passes over short integers.
Forms that agree on the variables still to come are merged on the way, so a pass serves many outcomes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from math import lcm, prod
from typing import Any

import flint
import numpy as np
from sympy import Abs, Add, Basic, Expr, Rational, S

from exactlearn.limits.budget import check_work
from exactlearn.limits.guard import progress
from exactlearn.model.branching import Minimum
from exactlearn.model.scope import Source
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.rationals import ratio

from .columns import INT64_SAFE, Array, Scaled, groups, narrowest, objects
from .table import Table

_ROW = 2**16  # outcomes in the half that is passed over, so that it stays in the processor's cache
_PASSES_PER_TERM = 2_000  # how many cost as much as one term of a generating polynomial
_PASSES_PER_OPERATION = 200
_PASSES_PER_SUM = 8
_CALL = 30_000  # bytes that could be passed over in the time that NumPy takes to start
_HELD = 2**24  # values of all the forms at once

Part = tuple[Array, Array]  # a variable: what each value adds to each form, and each value's weight
Branch = tuple[int, list[list[tuple[int, int]]]]


def _forms(extreme: Minimum) -> list[dict[Basic, Rational]] | None:
    """The linear forms, signed so that the greatest is wanted. The key 1 holds a form's constant."""
    forms = []
    for arg in extreme.args:
        factor, core = arg.as_coeff_Mul()
        has_bars = isinstance(core, Abs) and factor * extreme.direction < 0
        form = {}
        for term in Add.make_args(core.args[0] if has_bars else arg):
            coefficient, variable = term.as_coeff_Mul()
            if not (variable is S.One or isinstance(variable, RandomVariable)) or not coefficient.is_Rational:
                return None
            form[variable] = coefficient * factor if has_bars else coefficient
        sides = (1, -1) if has_bars else (-extreme.direction,)
        forms += [form if side > 0 else {key: -value for key, value in form.items()} for side in sides]
    return forms


def _outcomes(parts: Sequence[Part], start: Array) -> tuple[Array, Array]:
    """Each form's value, and the weight, at every outcome of these variables."""
    values, weights = start[:, None], np.ones(1, dtype=np.int64)
    for moves, masses in parts:
        values = (values[:, None, :] + moves[:, :, None]).reshape(len(start), -1)
        weights = np.outer(masses, weights).ravel()
    return values, weights


def _branches(parts: Sequence[Part], count: int) -> list[list[Branch]]:
    """For each variable and each of its values, the forms that become one, with what each of them gains."""
    classes, levels = [np.zeros(count, dtype=np.int64)], []
    for moves, _ in reversed(parts):
        classes.append(groups([Scaled(classes[-1]), *map(Scaled, moves.T)], count)[1])
    classes[-1] = np.arange(count)
    for (moves, masses), (before, after) in zip(parts, pairwise(reversed(classes)), strict=True):
        members: list[list[tuple[int, int]]] = [[] for _ in range(after.max() + 1)]
        for place, form in enumerate(np.unique(before, return_index=True)[1]):
            members[after[form]].append((place, form))
        levels.append(
            [
                (mass, [[(place, gains[form]) for place, form in each] for each in members])
                for mass, gains in zip(masses.tolist(), moves.T.tolist(), strict=True)
            ]
        )
    return levels


def _passes(levels: Sequence[Sequence[Branch]]) -> int:
    passes = _PASSES_PER_SUM
    for level in reversed(levels):
        passes = sum(
            passes + sum(len(each) - 1 + sum(gain != 0 for _, gain in each) for each in members)
            for _, members in level
        )
    return passes


def _weighted_total(parts: Sequence[Part], start: Array) -> int:
    sizes = np.cumprod([len(masses) for _, masses in parts], dtype=object)
    cut = int(np.searchsorted(sizes, min(_ROW, _HELD // len(start)), side="right"))
    levels = _branches(parts[cut:], len(start))
    row = int(sizes[cut - 1]) if cut else 1
    check_work(_passes(levels) * (row * start.itemsize + _CALL) // _PASSES_PER_OPERATION)
    inner, weights = _outcomes(parts[:cut], start)
    is_even = not (weights - 1).any()

    def total(depth: int, rows: Any) -> int:
        if depth == len(levels):
            best = reduce(np.maximum, rows)
            advance()
            return int(
                best.sum(dtype=np.int32 if best.itemsize == 1 else np.int64) if is_even else weights @ best
            )
        return sum(
            mass * total(depth + 1, [merged(rows, each) for each in members])
            for mass, members in levels[depth]
        )

    def merged(rows: Any, members: Sequence[tuple[int, int]]) -> Array:
        return reduce(np.maximum, [rows[place] + gain if gain else rows[place] for place, gain in members])

    with progress(prod(map(len, levels)), "blocks of outcomes") as advance:
        return total(0, list(inner))


def _dimensions(forms: Array) -> int:
    """How many quantities a table must follow: the independent forms, or the unfinished and the best."""
    used = forms[:, :-1] != 0
    begun, to_come = used.cumsum(axis=1) > 0, used.cumsum(axis=1) < used.sum(axis=1)[:, None]
    return min(flint.fmpz_mat(forms.tolist()).rank(), 1 + int((begun & to_come).sum(axis=0).max()))


def mean_of_greatest(forms: Array, laws: Sequence[Table]) -> Rational | None:
    """A form is a whole coefficient for a variable with each law, then a constant.

    None if the numbers are too long, or if a generating polynomial would be quicker.
    """
    outcomes = prod(map(len, laws))
    if any(law.exponents or not isinstance(law.columns[0], Scaled) for law in laws) or outcomes >> 64:
        return None
    if outcomes > _PASSES_PER_TERM * (len(laws) + 1) ** _dimensions(forms):
        return None
    step = lcm(*(law.columns[0].denominator for law in laws))
    atoms = [law.columns[0].over(step).astype(object) for law in laws]
    # What most forms share is linear, and leaves zeros that cost no pass. So does each first value.
    shared = objects(Counter(column).most_common(1)[0][0] for column in forms.T[:-1])
    rest = forms[:, :-1] - shared
    start = rest @ objects(values[0] for values in atoms) + forms[:, -1] * step
    moves = [np.outer(column, values - values[0]) for column, values in zip(rest.T, atoms, strict=True)]
    reach = abs(rest) @ objects(abs(values).max() for values in atoms) + abs(forms[:, -1]) * step
    bound = max(reach.max(), *(abs(each).max() for each in moves), 1)
    denominator = prod(law.denominator for law in laws)
    if bound * denominator >= INT64_SAFE:
        return None
    kind = narrowest(bound)
    parts = [(each.astype(kind), law.weights) for each, law in zip(moves, laws, strict=True)]
    total = _weighted_total(parts, start.astype(kind))
    for factor, values, law in zip(shared, atoms, laws, strict=True):
        total += factor * int(values @ law.weights.astype(object)) * (denominator // law.denominator)
    return ratio(total, denominator * step)


def mean_of_extreme(expr: Expr, random: Sequence[Source]) -> Expr | None:
    """None if the expression has another form, or if a generating polynomial would be quicker."""
    seals = [s for s in random if isinstance(s, Seal) and not s.parents and s.law.size and len(s.names) == 1]
    if not isinstance(expr, Minimum) or len(seals) < len(random) or (forms := _forms(expr)) is None:
        return None
    keys = [*(seal.variables[0] for seal in seals), S.One]
    if not seals or not set(keys).issuperset(key for form in forms for key in form):
        return None
    if prod(seal.law.size or 0 for seal in seals) >> 64:
        return None
    unit = lcm(*(value.q for form in forms for value in form.values()))
    matrix = [[(v := form.get(key, S.Zero)).p * (unit // v.q) for key in keys] for form in forms]
    laws = {law: Table.listing([0], law.table()) for law in {seal.law for seal in seals}}
    mean = mean_of_greatest(np.array(matrix, dtype=object), [laws[seal.law] for seal in seals])
    return None if mean is None else -expr.direction * mean / unit
