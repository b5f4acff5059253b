"""Whether two expressions differ only in the names and scopes of what they average over."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping

from sympy import Abs, And, Basic, Or

from .branching import Minimum
from .queries import Binder, Known
from .samples import Sample
from .scope import Source
from .statistics import Slot, Statistic
from .variables import RandomVariable, Seal

Labels = Mapping[object, Hashable]  # of the bound sources, and of the scopes of statistics


def same(first: Basic, second: Basic) -> bool:
    """If true, the two are equal at every outcome."""
    return first is second or signature(first) == signature(second)


def signature(expr: Basic, labels: Labels | None = None, level: int = 0) -> Hashable:
    """A key that names each bound source by its place, and describes it by its law."""
    if level or labels or not isinstance(expr, Binder):
        return _signature(expr, labels or {}, level)
    if "signature" not in (kept := expr.findings):  # a proof compares the same expectations many times
        kept["signature"] = _signature(expr, {}, 0)
    return kept["signature"]


def _signature(expr: Basic, labels: Labels, level: int) -> Hashable:
    if isinstance(expr, Source):
        return "source", labels.get(expr), None if expr in labels else expr
    if isinstance(expr, Slot):
        return "slot", labels.get(expr.scope, ("free", expr.scope)), expr.name
    if not expr.args:
        return "leaf", expr  # in a tuple, or SymPy would convert whatever it is compared with
    kind: object = Known if isinstance(expr, Known) else type(expr)
    parts = expr.args
    laws: tuple[Hashable, ...] = ()
    if isinstance(expr, RandomVariable):
        parts = parts[:2]
    elif isinstance(expr, Statistic):
        labels, level, parts = {**labels, expr.scope: level}, level + 1, parts[1:]
    elif isinstance(expr, Binder):
        labels = {**labels, **{source: (level, place) for place, source in enumerate(expr.bound)}}
        level, parts = level + 1, parts[1:]
        laws = tuple(_law(source, labels, level) for source in expr.bound)
    elif isinstance(expr, Abs):
        return kind, frozenset(signature(side, labels, level) for side in (parts[0], -parts[0]))
    keys = tuple(signature(part, labels, level) for part in parts)
    commutes = isinstance(expr, (And, Or, Minimum)) or ((expr.is_Add or expr.is_Mul) and expr.is_commutative)
    return kind, laws, frozenset(Counter(keys).items()) if commutes else keys


def _law(source: Source, labels: Labels, level: int) -> Hashable:
    if isinstance(source, Seal):
        return signature(source.law, labels, level)
    assert isinstance(source, Sample)
    labels = {**labels, **{seal: ("drawn", seal.names) for seal in source.seals}}
    parts = (source.n, source.templates, *(seal.law for seal in source.seals))
    return tuple(signature(part, labels, level) for part in parts)
