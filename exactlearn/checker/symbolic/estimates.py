"""Both sides of a typed step in floats, at pseudo-random values.

That is many times quicker than a proof or an exact instance. It tells which of those to try. No `ok` rests on
it, but a `wrong` may: where floats refute the step and the mended step is proved.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, reduce
from math import prod
from typing import Any

import numpy as np
from sympy import Basic, Dummy

from exactlearn.simulation.functions import OPERATIONS

from ..models.laws import conventions_for
from .conditionals import given
from .expressions import NOTATIONS, function_value
from .float_names import FloatNames, NoEstimate, Place, Value, along_axis
from .problems import FAILURES
from .roles import Roles, conventions_of, is_normal
from .shapes import Size
from .terms import EVENTS, MINUS_ONE, MOMENT, Key, Term, free_keys, letter, subterms, untyped

TRIALS = range(3)
_SAME, _DIFFERENT = 2e-6, 1e-3  # relative gaps
_STEP = 2e-4  # of a central difference, which may be taken twice
_TERMS, _FORMAL_TERMS, _MOST_POINTS = 100, 3, 40_000
_NODES = np.linspace(-3.5, 3.5, 85)  # of double exponential quadrature
_FAR = 1e9
_ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_ORDERS |= {"=": np.equal, "!=": np.not_equal}
_REDUCTIONS: dict[str, Any] = {
    "sum": (np.sum, 0),
    "prod": (np.prod, 1),
    "max": (np.max, -np.inf),
    "min": (np.min, np.inf),
}
_REDUCTIONS |= {"sup": _REDUCTIONS["max"], "inf": _REDUCTIONS["min"]}


def agreement(
    roles: Roles,
    signs: Sequence[str],
    symmetric: Collection[Key],
    trials: range,
    is_formal: bool,
) -> bool | None:
    """Whether the first of the typed relations holds where the others do. None if floats do not show it.

    `is_formal` allows unknown functions to vanish beyond the terms that are taken, which a shift would upset.
    """
    found = None
    for trial in trials:
        with suppress(*FAILURES), np.errstate(all="ignore"):
            estimate = Estimate(roles, symmetric, trial)
            holds, *assumed = (
                estimate.holds(left, sign, right)
                for (left, right), sign in zip(roles.typing.groups, signs, strict=True)
            )
            if (
                holds is False
                and all(assumed)
                and (not estimate.is_rough or (is_formal and estimate.is_formal))
            ):
                return False
            if holds and signs[0] == "=":
                return True
            found = found or holds or None
            if holds is False and (estimate.is_formal or not all(assumed)):
                break
    return found


@lru_cache(maxsize=256)
def _formula(build: Callable[..., Basic], count: int, *options: Any) -> tuple[Basic, list[Dummy]]:
    symbols = [Dummy(positive=True) for _ in range(count)]
    return build(*options, *symbols), symbols


def _of_law(stem: str, order: int | None, *args: Basic) -> Basic:
    """A moment; or with no order, the density at the first argument."""
    parameters = args if order else args[1:]
    law = conventions_for(stem, len(parameters))[0].build(*parameters)
    return law.moment(order) if order else law.weight(args[0])


def _applied(build: Callable[..., Basic], options: Sequence[Any], args: Sequence[Value]) -> Value:
    formula, symbols = _formula(build, len(args), *options)
    values = dict(zip(symbols, args, strict=True))

    def value(part: Basic) -> Value:
        if not part.args:
            return values[part] if part in values else float(part)
        return OPERATIONS[type(part)](*map(value, part.args))

    return value(formula)


def _transposed(value: Value) -> Value:
    return np.swapaxes(value, -1, -2) if np.ndim(value) else value


def _total(value: Value) -> Value:
    return value.sum(axis=(-2, -1), keepdims=True) if np.ndim(value) else value


def _inverse(matrix: Value) -> Value:
    if not np.all(np.linalg.cond(matrix) < 1e7):
        raise NoEstimate
    return np.linalg.inv(matrix)


def _determinant(matrix: Value) -> Value:
    return np.asarray(np.linalg.det(matrix))[..., None, None]


class Estimate(FloatNames):
    is_rough = False  # whether something was cut off or has not converged, so that a gap shows nothing
    is_formal = False  # whether that is so in every trial
    _depth, _points, _has_slopes = 0, 1, False

    def __call__(self, part: Term) -> Value:
        if part.op == "name" and part[:3] in self.bound:
            return self.bound[part[:3]]
        return getattr(self, "_" + part.op)(part)

    def holds(self, left: Term, sign: str, right: Term) -> bool | None:
        one, other = self(left), self(right)
        gap = (one - other) / (np.max(abs(one)) + np.max(abs(other)) + 1e-12)
        if not np.all(np.isfinite(gap)) or (sign != "=" and left.shape):
            return None
        excess = np.max(abs(gap) if sign == "=" else gap if "<" in sign else -gap)
        is_noise = np.max(abs(one - other)) < 1e-7 and not (np.all(one) and np.all(other))
        if excess < _SAME * (100 if self.is_rough else 1) or is_noise:
            return True
        return (
            False
            if excess > _DIFFERENT and np.max(abs(one - other)) > 1e-7 * bool(self._has_slopes)
            else None
        )

    # Arithmetic.

    def _number(self, part: Term) -> Value:
        rows, cols = self.grid(part)
        return np.float64(part.label) + 0 * rows * cols

    def _add(self, part: Term) -> Value:
        return reduce(np.add, map(self, part.args))

    def _negative(self, part: Term) -> Value:
        return -self(part.args[0])

    def _multiply(self, part: Term) -> Value:
        arrays = [self(arg) for arg in part.args if arg.shape]
        scalar = prod(self(arg) for arg in part.args if not arg.shape)
        return scalar * reduce(np.matmul, arrays) if arrays else scalar

    def _divide(self, part: Term) -> Value:
        return np.divide(*map(self, part.args))

    def _power(self, part: Term) -> Value:
        base, exponent = map(self, part.args)
        if not part.shape:
            return np.power(base, exponent)
        if part.args[1] == MINUS_ONE:
            return _inverse(base)
        values, vectors = np.linalg.eig(base)
        return np.real(vectors * (values[..., None, :] + 0j) ** exponent @ np.linalg.inv(vectors))

    def _transpose(self, part: Term) -> Value:
        return _transposed(self(part.args[0]))

    def _opaque(self, name: object, part: Term, points: Sequence[Value]) -> Value:
        rows, cols = self.grid(part)
        return self.noise(name, points) + 0.3 * np.sin(self.noise(name, points) * (rows + 3 * cols))

    def _list(self, part: Term) -> Value:
        return self._opaque("list", part, list(map(self._point, part.args)))

    def _point(self, part: Term) -> Value:
        if part.op in EVENTS:
            return self.noise(part[:2], list(map(self._point, part.args)))
        return self(part)

    def _call(self, part: Term) -> Value:
        head, *args = part.args
        if conventions_of(part):
            x, *values = map(self, args)
            if not is_normal(part):
                return _applied(_of_law, (head.label.stem, None), [x, *values])
            gap, spread = x - values[0], values[1]
            if not args[0].shape:
                return np.exp(-(gap**2) / (2 * spread)) / np.sqrt(2 * np.pi * spread)
            form = _transposed(gap) @ _inverse(spread) @ gap
            return np.exp(-form / 2) / np.sqrt(_determinant(2 * np.pi * spread))
        if self.roles.is_density(part):
            return self._density(head, args, given(part))
        slot = self.typing.slot(part)
        member = [self.bound[head[:3]]] if head[:3] in self.bound else []
        points = [*map(self._point, (*(() if slot.indices else head.args), *args)), *member]
        return self.value(Place(slot, points, *self.grid(part)))

    def _density(self, head: Term, items: Sequence[Term], given: Sequence[Term]) -> Value:
        top, bottom = (
            prod(self.noise(name, list(map(self._point, at))) for name, at in self.roles.joint(head, each))
            for each in (items, given)
        )
        return top / bottom

    def _function(self, part: Term) -> Value:
        name, first = part.label, part.args[0]
        if (
            name == "abs"
            and first.op == "name"
            and (first.label in self.roles.sets or first.label.font == "script")
        ):
            return float(_FORMAL_TERMS)
        if name == "norm":
            order = part.args[-1]
            size, power = abs(self(first)), 2 if order[:3] == letter("F")[:3] else self(order)
            return (
                np.max(size, (-2, -1), keepdims=True)
                if power == np.inf
                else _total(size**power) ** (1 / power)
            )
        args = list(map(self._point, part.args))
        if name.startswith(MOMENT):
            return _applied(_of_law, (name.removeprefix(MOMENT), first.label), args[1:])
        if name in ("inner", "entrywise product"):
            return _total(prod(args)) if name == "inner" else prod(args)
        if name in ("trace", "det", "abs", "diag") and len(args) == 1:
            return self._of_matrix(name, first, args[0])
        if name in ("log", "exp") and len(args) == 1:
            return getattr(np, name)(args[0])
        if name in ("max", "min", "sup", "inf") and len(args) > 1:
            return reduce(np.maximum if name in ("max", "sup") else np.minimum, args)
        if name not in NOTATIONS or name in (*_REDUCTIONS, "rank") or (name == "binomial" and len(args) > 2):
            return self._opaque(name, part, args)
        return _applied(function_value, [name], args)

    def _of_matrix(self, name: str, part: Term, value: Value) -> Value:
        if not part.shape:
            return abs(value) if name == "abs" else value
        is_vector, unit = 1 in value.shape[-2:], np.eye(max(value.shape[-2:]))
        if name in ("trace", "diag"):
            return _total(value * unit) if name == "trace" else value * unit
        return np.sqrt(_total(value**2)) if is_vector else _determinant(value)

    def _entry(self, part: Term) -> Value:
        matrix, *indices = part.args
        places = [each for each in self.grid(matrix) if each.size > 1]
        picked = prod(at == self(index) for at, index in zip(places, indices, strict=True))
        return _total(self(matrix) * picked) / _total(picked * 1.0)

    def _matrix(self, part: Term) -> Value:
        cells = [np.atleast_2d(self(cell)) for cell in part.args]
        front = np.broadcast_shapes(*(cell.shape[:-2] for cell in cells))
        cells = [np.broadcast_to(cell, front + cell.shape[-2:]) for cell in cells]
        return np.block([cells[at : at + part.label] for at in range(0, len(cells), part.label)])

    # What binds a variable.

    @contextmanager
    def _binding(self, variable: Term, value: Value, count: int = 0) -> Iterator[None]:
        """A count is that of the values on a new axis."""
        outer = self.bound, self._depth, self._points
        self.bound = {**self.bound, variable[:3]: value}
        self._depth, self._points = self._depth + bool(count), self._points * max(count, 1)
        try:
            if self._points > _MOST_POINTS:
                raise NoEstimate
            yield
        finally:
            self.bound, self._depth, self._points = outer

    def _axis(self, values: Any) -> Value:
        return along_axis(values, self._depth + 4)

    def _terms(self, part: Term, points: Value) -> Value:
        """The body at these values of the variable, which lie along the new axis."""
        with self._binding(part.args[0], points, np.shape(points)[-self._depth - 4]):
            return self(part.args[1]) + 0 * points[..., :1, :1]

    def _is_explicit(self, part: Term) -> bool:
        """Whether no unknown function of the variable stands in the body, so that it may converge."""
        key = part.args[0].label
        return not any(
            (inner.op in ("name", "query") or (inner.op == "call" and not conventions_of(inner)))
            and any(key in free_keys(untyped(arg)) for arg in inner.args)
            for inner in subterms(part.args[1])
        )

    def _over(self, part: Term) -> Value:
        (variable, body, *ends), kind = part.args, part.label or "sum"
        axis, is_index = -self._depth - 4, variable.label in self.roles.indices
        is_listed = kind in ("sum", "prod") or (kind in _REDUCTIONS and is_index)
        limits = self.roles.range_of(part) if is_listed and part.op == "over" else None
        if kind.startswith("lim") and self._is_explicit(part):
            self.is_rough = True
            with self._binding(variable, np.clip(self(ends[0]) + 1 / _FAR, -_FAR, _FAR)):
                return self(body)
        if kind not in _REDUCTIONS or not (
            is_listed or (ends and ends[0].op == "name" and ends[0].label.font)
        ):
            with self._binding(variable, self._opaque(len(self.bound), variable, [])):
                return self._opaque(kind, part, [self(body), *(self(end) for end in ends if len(ends) == 2)])
        combine, neutral = _REDUCTIONS[kind]
        if limits is None:
            region = ends[0] if ends and ends[0].op != "list" else letter(variable.label.stem)
            head = region.args[0] if region.op == "call" else region
            points = [self(arg) for arg in (*head.args, *region.args[1:] * (region.op == "call"))]
            places = self._axis(np.arange(1.0, _FORMAL_TERMS + 1))
            members = places if is_index else self._opaque(head.label, variable, [*points, places])
            return combine(self._terms(part, members), axis, keepdims=True)
        low, high = (1.0, self.size(limits)) if isinstance(limits, Size) else map(self, limits)
        is_endless, is_formal = np.max(high) == np.inf, False
        low = np.maximum(low, -1.0) if np.min(low) == -np.inf and not self._is_explicit(part) else low
        if is_endless:
            self.is_formal |= (is_formal := not self._is_explicit(part))
            high = _FORMAL_TERMS + 1 if is_formal else _TERMS
        if np.any(low % 1) or np.any(high % 1) or not np.max(high) - np.min(low) <= 2 * _TERMS:
            raise NoEstimate
        places = self._axis(np.arange(np.min(low), max(np.max(high), np.min(low)) + 1))
        terms = np.where((low <= places) & (places <= high), self._terms(part, places), neutral)
        found = combine(terms, axis, keepdims=True)
        if is_endless:
            self.is_rough |= is_formal or not np.all(abs(np.take(terms, [-1], axis)) <= 1e-8 * abs(found))
        return found

    def _integral(self, part: Term) -> Value:
        ends = part.args[2:]
        if len(ends) < 2:
            if self.roles.is_antiderivative(part):
                raise NoEstimate
            return self._over(part)
        (low, high), axis = map(self, ends), -self._depth - 4
        is_open = [bool(np.all(np.isinf(end))) for end in (low, high)]
        if any(is_open) and not self._is_explicit(part):
            self.is_rough = self.is_formal = True
            points = self.noise("node", [self._axis(np.arange(3.0))])
            weight = self.noise("range", [np.clip(end, -9, 9) for end in (low, high)])
            return weight * self._terms(part, points).sum(axis, keepdims=True)
        t = self._axis(_NODES)
        u, slope = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t) * (_NODES[1] - _NODES[0])
        if all(is_open):
            points, weights = np.sinh(u / 2), np.cosh(u / 2) / 2 * np.sign(high - low)
        elif any(is_open):
            start, end = (high, low) if is_open[0] else (low, high)
            points, weights = start + np.sign(end) * np.exp(u), np.exp(u) * np.sign(high - low)
        else:
            points, weights = low + (high - low) / (1 + np.exp(-2 * u)), (high - low) / 2 / np.cosh(u) ** 2
        terms = self._terms(part, points) * weights * slope
        terms = np.where(~np.isfinite(terms) & (abs(t) > 1.5), 0, terms)
        found, size = terms.sum(axis, keepdims=True), abs(terms).sum(axis, keepdims=True)
        coarse = 2 * np.take(terms, range(0, len(_NODES), 2), axis).sum(axis, keepdims=True)
        tails = abs(np.take(terms, [0, 6, -7, -1], axis)).max(axis, keepdims=True)
        self.is_rough |= not np.all((abs(found - coarse) <= 1e-4 * size) & (tails <= 1e-5 * size))
        return found

    def _at(self, part: Term) -> Value:
        variable, body, point = part.args
        where = self(point)
        if np.any(np.isinf(where)):
            self.is_rough |= not self._is_explicit(part)
        with self._binding(variable, np.clip(where, -_FAR, _FAR)):
            return self(body)

    def _derivative(self, part: Term) -> Value:
        variable, body = part.args
        self._has_slopes = True
        if variable.op != "name" or variable.label in self.roles.random:
            raise NoEstimate
        rows, cols = self.grid(variable)
        count = np.size(rows * cols)
        picked = self._axis(np.arange(count)) == np.arange(count).reshape(np.shape(rows * cols) or (1, 1))
        slopes = (self._moved(part, picked, _STEP) - self._moved(part, picked, -_STEP)) / (2 * _STEP)
        if body.shape and variable.shape:  # a Hessian
            slopes = slopes if body.shape[1].is_one else _transposed(slopes)
            return (slopes * _transposed(picked)).sum(-self._depth - 4, keepdims=True)
        found = (slopes * picked).sum(-self._depth - 4, keepdims=True)
        is_turned = variable.shape and part.shape[0].root is not variable.shape[0].root
        return _transposed(found) if is_turned else found

    def _moved(self, part: Term, picked: Value, step: float) -> Value:
        """The body, with one entry of the variable moved for each place on the new axis."""
        variable, body = part.args
        outer, count = self.shifts, len(picked)
        if variable[:3] in self.bound:
            with self._binding(variable, self(variable) + step * picked, count):
                return self(body)
        place = self.place(variable)
        rows, cols = (_total(each * picked * 1.0) for each in (place.rows, place.cols))
        self.shifts = [*outer, (place._replace(rows=rows, cols=cols), step)]
        try:
            with self._binding(letter(""), 0, count):
                return self(body)
        finally:
            self.shifts = outer

    # Events and questions.

    def event(self, part: Term) -> Value:
        match part.op:
            case "relation" if not part.args[0].shape:
                left, right = map(self, part.args)
                if part.label in ("=", "!=") and (np.any(left % 1) or np.any(right % 1)):
                    raise NoEstimate  # it would never happen
                return _ORDERS[part.label](left, right) * 1.0
            case "and" | "multiply" | "list":
                return prod(map(self.event, part.args))
            case "or":
                return 1 - prod(1 - self.event(arg) for arg in part.args)
            case "not":
                return 1 - self.event(part.args[0])
            case "power" if part.args[1] in (letter("c"), letter("C")):
                return 1 - self.event(part.args[0])
            case "name" if not (part.shape or part.label.accent or part.label.stem in ("Omega", "emptyset")):
                value = self(part)
                return (value > np.mean(value)) * 1.0
        raise NoEstimate

    def _indicator(self, part: Term) -> Value:
        return self.event(part.args[0])

    def _cases(self, part: Term) -> Value:
        events = [*(self.event(arg) > 0 for arg in part.args[1::2]), True]
        found: Value = np.nan
        for event, value in list(zip(events, part.args[::2], strict=False))[::-1]:
            found = np.where(event, self(value), found)
        return found

    def _query(self, part: Term) -> Value:
        name, (bodies, conditions) = part.label[0], (each.args for each in part.args)
        if self.roles.has_masses_only:
            events = [item for event in bodies for item in (event.args if event.op == "and" else [event])]
            return self._density(letter("P"), [*events, *conditions], conditions)
        if self.roles.has_several_laws:
            raise NoEstimate
        masses, kinds = self.masses, np.zeros_like(self.outcomes)
        for item in conditions:
            if name == "P" or item.op in EVENTS:
                masses = masses * self.event(item)
            elif item.op == "name":
                kinds = kinds * 16 + self.draw(self.typing.slot(item), ())
            else:
                raise NoEstimate
        alike = (kinds == np.unique(kinds)).squeeze(1) * 1.0  # by outcome, then by value of the conditions

        def total(value: Value) -> Value:
            if alike.shape[1] == 1:
                return value.sum(-3, keepdims=True)
            return np.moveaxis(np.moveaxis(value, -3, -1) @ alike @ alike.T, -1, -3)

        def mean(value: Value) -> Value:
            return total(value * masses) / total(masses)

        if name in ("P", "E"):
            return mean(self.event(bodies[0]) if name == "P" else self(bodies[0]))
        gaps = [value - mean(value) for value in map(self, bodies)]
        return mean(gaps[0] * _transposed(gaps[-1]))
