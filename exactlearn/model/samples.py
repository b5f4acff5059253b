"""Samples: independent copies of some variables."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from sympy import And, Basic, Contains, Eq, Expr, Integer, S, Symbol, Tuple
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel

from . import statistics
from .constructors import sorted_conjunction
from .data.listed import read_data
from .node import Algebraic, Node
from .printing import Pen
from .reading import read_expression
from .scope import (
    FREE,
    TEMPLATE,
    Source,
    Substitution,
    ancestry,
    check_names,
    depth_of,
    in_order,
    move,
    sources,
    substitute,
)
from .unlike_samples import UnlikeSample
from .variables import RandomVariable, Seal

_unnamed = itertools.count()


def _read_variables(variables: Any, role: str) -> list[RandomVariable]:
    listed = list(variables) if isinstance(variables, (tuple, list, Tuple)) else [variables]
    for variable in listed:
        if not isinstance(variable, RandomVariable):
            raise InvalidModel(
                f"{role} must be made by rv(name, law), and {variable} is not; "
                "list the variables, and write expressions in the statistics"
            )
    if len(set(listed)) != len(listed):
        raise InvalidModel(f"{role} hold one variable twice: list each once")
    return listed


def _check_dependence(listed: set[Source], shared: Sequence[RandomVariable]) -> None:
    for variable in shared:
        if listed.intersection(ancestry([variable.source])):
            raise InvalidModel(
                f"{variable} cannot be shared by all draws, since it depends on what is drawn afresh: "
                "leave it out of given=, or sample from Law(..., given=...) instead"
            )
    allowed = listed | sources(*shared)
    for seal in in_order(listed):
        for parent in in_order(seal.parents - allowed):
            if isinstance(parent, Sample):
                raise InvalidModel(
                    f"{seal} depends on the sample {parent}: name the statistic with "
                    "rv(name, Dirac(statistic)), and pass that as given="
                )
            raise InvalidModel(
                f"{seal} depends on {parent}: list {parent} too, to draw it afresh each time, "
                f"or pass given={parent} to share it between all draws"
            )


class Sample(Source, Node):
    """`n` independent copies of the variables.

    Statistics are written in the original variables, which stay a fresh test point. The variables in
    `given` are shared by all draws, the ghost and the test point. Samples with different names are
    independent. With `index`, a Symbol in the variables' laws, that Symbol is the number of the draw: such
    a sample has `sum`, `mean`, `product`, `max`, `min` and `draw`.
    """

    # args: (name, serial, templates, n, shared, ghosts, scope). Only an unnamed sample has a serial.

    def __new__(
        cls, variables: Any, n: Any, given: Any = None, name: str | None = None, index: Any = None
    ) -> Any:
        listed = _read_variables(variables, "a sample's variables")
        shared = _read_variables(() if given is None else given, "a sample's shared variables")
        if not listed:
            raise InvalidModel("a sample needs at least one variable")
        if name is not None and not (isinstance(name, str) and name and name.isprintable()):
            raise InvalidModel(f"a sample's name must be visible text, not {name!r}")
        seals = set(sources(*listed))
        check_names(ancestry(sources(*listed, *shared)))
        _check_dependence(seals, shared)
        if index is not None:
            return UnlikeSample(listed, read_expression(n), index, name)
        if any(isinstance(seal.law, Algebraic) for seal in seals):
            raise InvalidModel("no sample is drawn from a joint Arbitrary law: give it a listed or named law")
        serial = "" if name else f"{next(_unnamed):09} {uuid.uuid4().hex}"
        templates = move(Tuple(*listed), seals, TEMPLATE)
        size = read_expression(n)
        return cls.assemble(
            Str(name or ""), Str(serial), templates, size, Tuple(*shared), S.Zero, Integer(FREE)
        )

    @classmethod
    def assemble(cls, *args: Basic) -> Sample:
        name, serial, templates, size, shared, ghosts, scope = args
        if sources(size):
            raise InvalidModel(
                f"a sample's size cannot be random, as {size} is: give a number or a symbol, "
                f"or for a random sum write rv(name, Compound({size}, law))"
            )
        if size.is_integer is False or size.is_positive is False:
            raise InvalidModel(f"a sample's size must be a whole number of at least 1, not {size}")
        still_random = Tuple(*(variable for variable in shared if isinstance(variable, RandomVariable)))
        return cls.make(name, serial, templates, size, still_random, ghosts, scope)

    def _with(self, **changes: Basic) -> Sample:
        fields = ("name", "serial", "templates", "n", "shared", "ghosts", "scope")
        return self.assemble(*(changes.get(field, arg) for field, arg in zip(fields, self.args, strict=True)))

    @property
    def name(self) -> str:
        return self.args[0].name

    @property
    def templates(self) -> Tuple:
        """The variables of one draw, in a scope of their own."""
        return self.args[2]

    @property
    def n(self) -> Expr:
        return self.args[3]

    @property
    def primes(self) -> str:
        return "'" * self.args[5].p

    @cached_property
    def label(self) -> str:  # type: ignore[override]
        return (self.name or "S") + self.primes

    @cached_property
    def scope(self) -> int:  # type: ignore[override]
        return self.args[6].p

    @cached_property
    def seals(self) -> tuple[Seal, ...]:
        """The sources of one draw, parents first."""
        return tuple(s for s in ancestry(sources(self.templates)) if s.scope == TEMPLATE)

    @cached_property
    def parents(self) -> frozenset[Source]:  # type: ignore[override]
        reached = sources(self.args[4]).union(*(seal.parents for seal in self.seals))
        return reached.difference(self.seals)

    @property
    def has_operations(self) -> bool:  # type: ignore[override]
        return any(seal.has_operations for seal in self.seals)

    @cached_property
    def generation(self) -> int:  # type: ignore[override]
        return 1 + max((parent.generation for parent in self.parents), default=0)

    @cached_property
    def depth(self) -> int:  # type: ignore[override]
        return max(self.scope, depth_of(*self.args))

    @cached_property
    def variables(self) -> Tuple:
        """The sampled variables, as the user wrote them."""
        return move(self.templates, self.seals, FREE)

    @property
    def shared(self) -> tuple[Basic, ...]:
        """The variables that all draws have in common."""
        named = self.args[4].args
        others = in_order(self.parents - sources(*named))
        return (*named, *(v for s in others for v in (s.variables if isinstance(s, Seal) else [s])))

    @property
    def free_symbols(self) -> set[Basic]:
        return set(self._free_symbols)

    @cached_property
    def _free_symbols(self) -> set[Basic]:
        return {symbol for arg in self.args for symbol in arg.free_symbols if isinstance(symbol, Symbol)}

    def requirement(self) -> Basic:
        return Contains(self.n, S.Naturals)

    def rewritten(self, rewrite: Substitution, scope: int) -> Sample:
        args = (*map(rewrite, self.args[:-1]), Integer(scope))
        return self if args == self.args else self.assemble(*args)

    def claims(self) -> Iterable[tuple[object, object, str]]:
        for seal in sources(self.variables):
            yield from seal.claims()
        if self.name:
            complaint = f"two samples are named {self.name}, with different variables or sizes: rename one"
            yield ("sample", self.name), self.args[2:4], complaint
            return
        for seal in self.seals:
            complaint = (
                f"two unnamed samples of {seal} meet here, and may or may not be the same data: "
                "reuse one Sample, or give each a name= to make them independent"
            )
            yield ("sample of", seal.names), self.args[1], complaint

    def _eval_subs(self, old: Basic, new: Basic) -> Basic | None:
        return self if isinstance(old, RandomVariable) else None

    def doit(self, **hints: Any) -> Basic:
        return self

    def notation(self, pen: Pen) -> str:
        return pen.name(self.name or "S") + self.primes

    def ghost(self) -> Sample:
        """An independent sample of the same size and law: always the same one."""
        return self._with(ghosts=self.args[5] + 1)

    def resized(self, n: Expr) -> Sample:
        return self._with(n=n)

    def fresh_draw(self, subscript: str, scope: int) -> tuple[list[Seal], dict[str, RandomVariable]]:
        """One draw as plain variables: their seals, and the variables by their original names."""
        copies: dict[Basic, Basic] = {}
        seals = []
        for seal in self.seals:
            names = tuple(statistics.draw_name(name, self, subscript) for name in seal.names)
            origin = f"{self.name} {self.args[1]} {self.primes} {subscript} of {self.n}"
            seals.append(Seal(names, substitute(seal.law, copies), scope, origin))
            copies.update(zip(seal.variables, seals[-1].variables, strict=True))
        return seals, {template.name: copies[template] for template in self.templates}

    def _statistic(self, kind: type[statistics.Statistic], *bodies: Any, extra: tuple[Expr, ...] = ()) -> Any:
        exprs = Tuple(*map(read_expression, bodies))
        check_names(s for s in ancestry(sources(exprs, self.variables)) if isinstance(s, Seal))
        scope = Integer(1 + depth_of(exprs, self))
        slots = {variable: statistics.Slot.make(scope, Str(variable.name)) for variable in self.variables}
        listed = sources(self.variables)
        for seal in in_order(sources(exprs)):
            for variable in seal.variables if isinstance(seal, Seal) else ():
                unlisted = variable not in slots and variable in exprs.free_symbols
                if unlisted and listed.intersection(ancestry([seal])):
                    raise InvalidModel(
                        f"{variable} depends on the sampled variables but is not one of them: "
                        f"list {variable} in the Sample too"
                    )
        return kind.assemble(scope, self, *substitute(exprs, slots), *extra)

    def sum(self, expr: Any) -> Expr:
        """The sum of the expression over the draws."""
        return self._statistic(statistics.Total, expr)

    def mean(self, expr: Any) -> Expr:
        """The average of the expression over the draws."""
        return self._statistic(statistics.Mean, expr)

    def product(self, expr: Any) -> Expr:
        """The product of the expression over the draws."""
        return self._statistic(statistics.SampleProduct, expr)

    def max(self, expr: Any) -> Expr:
        """The greatest value of the expression among the draws."""
        return self._statistic(statistics.Greatest, expr)

    def min(self, expr: Any) -> Expr:
        """The least value of the expression among the draws."""
        return self._statistic(statistics.Smallest, expr)

    def order(self, k: Any, expr: Any) -> Expr:
        """The k-th least value of the expression among the draws, counted from 1."""
        return self._statistic(statistics.Ranked, expr, extra=(read_expression(k),))

    def argmin(self, score: Any, value: Any) -> Expr:
        """`value` at the draw whose `score` is least. Ties go to the earliest draw."""
        return self._statistic(statistics.AtLeastScore, score, value)

    def variance(self, expr: Any, *, ddof: Any = None) -> Expr:
        """The sum of squares about the sample mean, over n - ddof."""
        if ddof is None:
            raise InvalidModel("books differ on the sample variance: pass ddof=0 (over n) or ddof=1 (n - 1)")
        body, divisor = read_expression(expr), self.n - read_expression(ddof)
        if divisor.is_positive is False:
            raise InvalidModel(f"ddof={ddof} leaves no degrees of freedom in {self.n} draw(s): lower it")
        return statistics.SampleVariance.make(
            (self.sum(body**2) - self.sum(body) ** 2 / self.n) / divisor, self.mean(body), divisor
        )

    def draw(self, i: Any) -> Any:
        """The i-th draw, counted from 1: a variable, or a `Tuple` of them."""
        position = read_expression(i)
        drawn = [statistics.Draw.assemble(self, position, Str(v.name)) for v in self.templates]
        return drawn[0] if len(drawn) == 1 else Tuple(*drawn)

    def observed(self, values: Iterable[Any]) -> Basic:
        """The event that the draws are these rows, in this order. Headings are matched to the variables."""
        rows = read_data(values, "the observed values").for_variables(self.variables).rows()
        if self.n != len(rows) or any(len(row) != len(self.templates) for row in rows):
            raise InvalidModel(
                f"this sample has {self.n} draw(s) of {len(self.templates)} variable(s): give that many "
                f"values, not {len(rows)} of width {len(rows[0])}"
            )
        columns = sorted((template.name, place) for place, template in enumerate(self.templates))
        equations = [
            Eq(statistics.Draw.make(self, Integer(position), Str(name)), row[place], evaluate=False)
            for position, row in enumerate(rows, start=1)
            for name, place in columns
        ]
        is_sorted = all(equation.rhs.is_Rational for equation in equations)  # SymPy sorts by size first
        return sorted_conjunction(equations) if is_sorted else And(*equations)
