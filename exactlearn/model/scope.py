"""Sources of randomness, the binders that close over them, and substitution that respects both.

Every source carries a scope. Users' variables and samples have scope 0. `E`, `P` and `Law` copy the
sources that they average over into a scope of their own, higher than any inside them, so a variable
that is substituted later stays free.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Any

from sympy import (
    Abs,
    And,
    Basic,
    Derivative,
    Dummy,
    Integral,
    Lambda,
    Limit,
    Mul,
    Or,
    S,
    Subs,
    Tuple,
)
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.relational import Relational

from exactlearn.errors import InvalidModel, Undefined

from .branching import Cases, Indicator
from .constructors import sorted_conjunction
from .extended_reals import rebuilt
from .node import Node

FREE = 0
TEMPLATE = -1  # the scope of the variables that describe one draw of a sample


_INDEX_BINDERS = (ExprWithLimits, Limit, Lambda, Subs)
_FIRST_RENAMED = 5 * 10**6  # fixed indices make a renamed variable the same when a step is checked


class Source(Basic):
    """An independent piece of randomness, given its parents: a variable's seal, or a sample."""

    scope: int
    parents: frozenset[Source]
    generation: int  # greater than that of every parent
    depth: int  # the highest scope that it mentions
    parameters: tuple[Basic, ...]
    label: str  # as it is printed
    has_operations: bool  # whether its law holds a sum, product, integral or limit

    def rewritten(self, rewrite: Substitution, scope: int) -> Source:
        """This source in another scope, with the substitution applied to its law."""
        raise NotImplementedError

    def claims(self) -> Iterable[tuple[object, object, str]]:
        """Triples (name, meaning, complaint): one name may not have two meanings in one binder."""
        raise NotImplementedError


class Coordinate(Node):
    """A node that reads a value off a source."""

    @property
    def source(self) -> Source:
        raise NotImplementedError

    def of(self, source: Source) -> Basic:
        raise NotImplementedError


class Guarded(Node):
    """A node with parts that a substitution must leave alone once it has ruled them out."""

    def substituted(self, rewrite: Substitution) -> Basic:
        raise NotImplementedError


class Scoped(Node):
    """A node whose first arg is a scope: a binder, a statistic, or a statistic's current draw."""

    @property
    def scope(self) -> int:
        return self.args[0].p

    def binds(self, leaf: Basic) -> bool:
        """Whether this node closes over the source, or over the draw, wherever it occurs inside."""
        return False

    @cached_property
    def findings(self) -> dict[object, Any]:
        """What other modules have worked out about this node, kept for as long as it lives."""
        return {}

    @cached_property
    def bound(self) -> tuple[Source, ...]:
        """The sources that this node closes over, parents first."""
        return tuple(source for source in ancestry(sources(*self.args)) if self.binds(source))

    @cached_property
    def free_sources(self) -> frozenset[Source]:
        # Not `self.bound`: before Python 3.12 each cached property has a lock, and threads would deadlock.
        mentioned = sources(*self.args)
        bound = [source for source in with_ancestors(mentioned) if self.binds(source)]
        return mentioned.union(*(source.parents for source in bound)).difference(bound)

    @cached_property
    def depth(self) -> int:
        return max(self.scope, depth_of(*self.args))


def sources(*exprs: Basic) -> frozenset[Source]:
    """The free sources that the expressions mention directly."""
    found: set[Source] = set()
    pending = list(exprs)
    while pending:
        expr = pending.pop()
        if isinstance(expr, Source):
            found.add(expr)
        elif isinstance(expr, Scoped):
            found |= expr.free_sources
        else:
            pending.extend(expr.args)
    return frozenset(found)


def depth_of(*exprs: Basic) -> int:
    """The highest scope that the expressions mention, free or bound."""
    depth = FREE
    pending = list(exprs)
    while pending:
        expr = pending.pop()
        if isinstance(expr, (Source, Scoped)):
            depth = max(depth, expr.depth)
        else:
            pending.extend(expr.args)
    return depth


def in_order(found: Iterable[Source]) -> list[Source]:
    """Parents before children, and otherwise by name, so that results do not depend on hashing."""
    return sorted(found, key=lambda source: (source.generation, source.label, source.scope))


def ancestry(start: Iterable[Source]) -> list[Source]:
    """The sources and all their ancestors, parents first."""
    return in_order(with_ancestors(start))


def with_ancestors(start: Iterable[Source]) -> set[Source]:
    seen = set(start)
    pending = list(seen)
    while pending:
        new = pending.pop().parents - seen
        seen |= new
        pending.extend(new)
    return seen


def lineage(*exprs: Basic) -> frozenset[Source]:
    """The free sources on which the expressions depend, ancestors included."""
    return frozenset(with_ancestors(sources(*exprs)))


def check_names(found: Iterable[Source]) -> None:
    meanings: dict[object, object] = {}
    for source in found:
        for name, meaning, complaint in source.claims():
            if meanings.setdefault(name, meaning) != meaning:
                raise InvalidModel(complaint)


class Substitution:
    """Replaces subexpressions and moves sources between scopes, inside laws as well."""

    def __init__(
        self, values: Mapping[Basic, Basic] | None = None, scopes: Mapping[Source, int] | None = None
    ) -> None:
        self.values = values or {}
        self.scopes = scopes or {}
        self.done: dict[Basic, Basic] = dict(self.values)
        self.value_scopes = {key.scope for key in self.values if isinstance(key, Scoped)} | {
            source.scope for source in sources(*self.values)
        }

    def __call__(self, expr: Basic) -> Basic:
        if expr in self.done:
            return self.done[expr]
        if isinstance(expr, Source):
            return self._source(expr)
        if not expr.args:
            return expr
        self.done[expr] = result = self._compound(expr)
        return result

    def without(self, keys: Iterable[Basic]) -> Substitution:
        """The substitution under a binder of these keys."""
        hidden = self.values.keys() & keys
        if not hidden:
            return self
        return Substitution({k: value for k, value in self.values.items() if k not in hidden}, self.scopes)

    def _with_values(self, values: Mapping[Basic, Basic]) -> Substitution:
        Substitution.__init__(other := copy(self), values, self.scopes)
        return other

    def _source(self, target: Source) -> Basic:
        # Parents first and without recursion, since a chain can be thousands of variables long.
        pending = [target]
        while pending:
            source = pending[-1]
            if waiting := [parent for parent in source.parents if parent not in self.done]:
                pending.extend(waiting)
            elif pending.pop() not in self.done:
                self.done[source] = source.rewritten(self, self.scopes.get(source, source.scope))
        return self.done[target]

    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, Coordinate):
            source = self(expr.source)
            return expr if source is expr.source else expr.of(source)
        if isinstance(expr, Cases):
            return self._cases(expr)
        if isinstance(expr, Guarded) and self.values:
            new = expr.substituted(self)
            return expr if new == expr else new
        if isinstance(expr, Mul) and self._gives(S.Zero, (a for a in expr.args if isinstance(a, Indicator))):
            return S.Zero
        if self.values and isinstance(expr, (And, Or)) and self._gives(expr.zero, expr.args):
            return expr.zero
        if self.values and isinstance(expr, (Derivative, Integral)) and (moving := self._moving_in(expr)):
            rest = self._with_values({key: value for key, value in self.values.items() if key not in moving})
            return Subs(rest(expr), moving, [self.values[key] for key in moving])
        if self.values and isinstance(expr, _INDEX_BINDERS):
            return self._under_indices(expr)
        inner = self._inside(expr) if isinstance(expr, Scoped) else self
        args = [inner(arg) for arg in expr.args]
        if all(new is old for new, old in zip(args, expr.args, strict=True)):
            return expr
        if self.scopes and not self.values:  # renaming decides nothing, and trying is slow
            if isinstance(expr, (Abs, Relational)):
                return expr.func(*args, evaluate=False)
            if isinstance(expr, Node):
                return expr.make(*args)
            if isinstance(expr, And) and [isinstance(source, Node) for source in sources(expr)] == [True]:
                return sorted_conjunction(args)  # events on one sample keep their order
        return rebuilt(expr, args)

    def _gives(self, absorbing: Basic, parts: Iterable[Basic]) -> bool:
        """Whether one of the parts takes this value, which outweighs another that is undefined."""
        for part in parts:
            try:
                if self(part) is absorbing:
                    return True
            except Undefined:
                continue
        return False

    def _cases(self, expr: Cases) -> Basic:
        """Options that are ruled out are left alone: they may be meaningless at these values."""
        pairs = []
        for event, option in zip(*expr.args, strict=True):
            if (new_event := self(event)) is not S.false:
                pairs.append((self(option), new_event))
            if new_event is S.true:
                break
        return Cases(pairs) if pairs else S.NaN

    def _moving_in(self, expr: Derivative | Integral) -> list[Basic]:
        """The variables of a derivative or an antiderivative that are to take values, which they do last."""
        own = expr.variables if isinstance(expr, Derivative) else [x for x, *ends in expr.limits if not ends]
        return [variable for variable in dict.fromkeys(own) if variable in self.values]

    def _under_indices(self, expr: Basic) -> Basic:
        """SymPy's binders: an index is not replaced, and is renamed where it would capture a value."""
        indices = indices_of(expr)
        values = {key: value for key, value in self.values.items() if key not in indices}
        for index in indices:
            arriving = (
                key for key, value in values.items() if index in value.free_symbols - key.free_symbols
            )
            if any(key in expr.free_symbols or expr.has(key) for key in arriving):
                values[index] = renamed(index, expr)
        inner = self if values == self.values else self._with_values(values)
        args = [inner(arg) for arg in expr.args]
        if isinstance(expr, ExprWithLimits):  # the outermost limits lie outside
            args[-1] = Tuple(args[-1][0], *map(self, expr.args[-1][1:]))
        elif not isinstance(expr, Lambda):
            args[2] = self(expr.args[2])
        return expr if tuple(args) == expr.args else rebuilt(expr, args)

    def _inside(self, node: Scoped) -> Substitution:
        """A binder hides the variables of an outer binder that has the same scope."""
        if node.scope not in self.value_scopes:
            return self
        return self.without(
            k for k in self.values if node.binds(k.source if isinstance(k, Coordinate) else k)
        )


def indices_of(expr: Basic) -> tuple[Basic, ...]:
    """The symbols that a `Sum`, `Product`, `Integral`, `Limit`, `Lambda` or `Subs` binds."""
    if isinstance(expr, Limit):
        return (expr.args[1],)
    return tuple(expr.bound_symbols) if isinstance(expr, _INDEX_BINDERS) else ()


def renamed(index: Basic, expr: Basic) -> Dummy:
    last = max((dummy.dummy_index for dummy in expr.atoms(Dummy) if dummy.name == index.name), default=0)
    return Dummy(index.name, dummy_index=max(last + 1, _FIRST_RENAMED), **index.assumptions0)


def substitute(expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
    return Substitution(values)(expr) if values else expr


def move(expr: Basic, found: Iterable[Source], scope: int) -> Basic:
    """The expression with these sources moved to the scope."""
    return Substitution(scopes=dict.fromkeys(found, scope))(expr)


def as_written(expr: Basic) -> Basic:
    """The expression with every source that it leaves free back in the users' scope."""
    return move(expr, ancestry(sources(expr)), FREE)
