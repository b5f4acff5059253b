"""Builds a formula with the meanings that the document has given to its names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from sympy import Add, And, Basic, Contains, Dummy, Expr, Product, Rational, S, Sum, Symbol
from sympy.core.function import AppliedUndef

from exactlearn.model.branching import Maximum, Minimum
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.bounded import Uniform
from exactlearn.model.laws.counts import DiscreteUniform
from exactlearn.model.queries import E
from exactlearn.model.reading import is_event
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Source, sources
from exactlearn.model.statistics import Draw
from exactlearn.model.variables import RandomVariable, rv

from ..formulas import Builder, Tree, Unreadable, lone_names, spelling
from ..formulas import tree as nodes
from ..formulas.notations import MEAN, PROBABILITY
from ..formulas.numerals import Shifts, WrittenDecimal
from ..formulas.tree import Name
from .declarations import Declaration, Declarations, sample_key
from .laws import read_law
from .statistics import EXTREMES, as_statistics, check_independence, extreme_of_draws

_EXCHANGED = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_NOISE = ("epsilon", "varepsilon", "eta", "xi", "zeta")
_BAR = "\N{COMBINING MACRON}"
_MOST_NESTED = 30
_MOST_EXPANSIONS = 50_000
_MOST_AVERAGED = 1_000


@dataclass(frozen=True)
class FormulaSetting:
    """All that the meaning of a formula depends on, apart from its own text."""

    known: Declarations
    reading: Mapping[str, int] = field(default_factory=dict)
    factors: frozenset[str] = frozenset()
    with_values: bool = True
    shifts: Shifts = field(default_factory=dict)
    strictness_exchanged: bool = False
    on_integers: bool = False  # whether U(a, b) is taken as discrete
    approximation: Callable[[Basic], Basic] | None = None  # of each event whose probability is asked
    bound: int | None = None  # 0 or 1, for the lower or the upper bound of a value that has no closed form
    conventions_met: dict[str, Sequence[str]] = field(default_factory=dict)  # filled in as laws are read


class ModelBuilder(Builder):
    def __init__(self, setting: FormulaSetting) -> None:
        super().__init__(setting.reading, setting.factors or None)
        self.setting, self.known = setting, setting.known
        self.decimals: dict[WrittenDecimal, int] = {}
        self.used: dict[Declaration, None] = {}
        self.families: dict[Source, str] = {}
        self.is_modelled = False
        self.unfolding: list[Declaration] = []
        self.expansions = 0
        self.primes = 0  # K' is K on the primed copies of its variables
        self.members: dict[str, str] = {}  # for sup over f in F: the function that f now stands for

    def assumptions(self, expr: Basic) -> tuple[Basic, ...]:
        """Those that the text states, and that a letter which ends a sum counts its terms."""
        if not (expr.free_symbols or self.is_modelled):
            return ()
        ranges = (limits for series in expr.atoms(Sum, Product) for limits in series.limits)
        counts = [
            condition
            for _, low, high in ranges
            if low.is_Integer and high.free_symbols and high.free_symbols <= expr.free_symbols
            for condition in (Contains(high, S.Integers), high >= low)
        ]
        return (*map(self.build, self.known.assumptions), *counts)

    def decimal(self, value: Rational, unit: Rational, digits: int) -> Expr:
        written = WrittenDecimal(value, unit)
        self.decimals[written] = digits
        return self.setting.shifts.get(written, value) if self.setting.shifts else value

    @contextmanager
    def _inside(self, declaration: Declaration, bound: Mapping[str, Expr], primes: int = 0) -> Iterator[None]:
        """A declaration sees its own parameters, and none of the indices around its use."""
        self.expansions += 1
        if (
            declaration in self.unfolding
            or len(self.unfolding) > _MOST_NESTED
            or self.expansions > _MOST_EXPANSIONS
        ):
            raise Unreadable(
                f"the declaration {declaration.text} leads back to itself, or through too many others"
            )
        self.used[declaration] = None
        outer = self.bound, self.factors, self.primes
        self.bound, self.primes = dict(bound), primes
        self.factors = lone_names(declaration.tree)
        self.unfolding.append(declaration)
        try:
            yield
        finally:
            self.unfolding.pop()
            self.bound, self.factors, self.primes = outer

    def on_name(self, tree: Name) -> Any:
        known = self.known
        if (not known.by_name and not known.constants_renamed) or spelling(tree) in self.bound:
            return super().on_name(tree)
        found, primes = known.of(tree), tree.primes
        if found and found.kind == "sample":
            return self._of_sample(tree, found)
        plain = (
            Symbol(tree.stem, real=True)
            if spelling(tree) in known.constants_renamed
            else super().on_name(tree)
        )
        key = spelling(replace(tree, primes=0))
        if found is None and plain.is_Symbol:  # p_i under a sum is p_1, p_2, ...
            found, key = known.by_name.get(plain.name), plain.name
        if (
            found is None
            or found.kind in ("function", "class")
            or (found.kind == "value" and not self.setting.with_values)
        ):
            return plain
        if known.by_name.get(spelling(tree)) is found:
            key, primes = spelling(tree), 0
        if found.kind == "law":
            names, marks = found.coordinates or (key,), "'" * (primes + self.primes)
            variable = rv(" ".join(name + marks for name in names), self._law(found))
            variable = variable[names.index(key)] if found.coordinates else variable
            if primes + self.primes and variable.source.parents:
                raise Unreadable(f"it is not clear what the copy of {key} shares with it")
            self.families[variable.source] = names[0]
            return variable
        with self._inside(found, {}, primes + self.primes):
            return self.build(found.tree)

    def _law(self, declaration: Declaration) -> Distribution:
        self.is_modelled = True
        with self._inside(declaration, {}):
            if declaration.parameters:
                value, variable = declaration.parameters
                self.bound[value] = self.on_name(Name(variable))
            law = read_law(declaration, self, self.setting.reading, self.setting.conventions_met)
        is_discrete = self.setting.on_integers and isinstance(law, Uniform) and law.args != (0, 1)
        return DiscreteUniform(*law.args) if is_discrete else law

    def _sample(self, stem: str, primes: int) -> Sample:
        declaration = self.known.by_name[sample_key(stem)]
        variable = rv(stem, self._law(declaration))
        outer, self.bound = self.bound, {}
        size = self.build(declaration.size or Name("n"))
        self.bound = outer
        shared = sorted(
            (s for s in variable.source.law.free_symbols if isinstance(s, RandomVariable)), key=str
        )
        if (variable, size) not in self.known.built_samples:
            self.known.built_samples[variable, size] = Sample(variable, size, given=shared)
        sample = self.known.built_samples[variable, size]
        for _ in range(primes + self.primes):
            sample = sample.ghost()
        self.families[sample] = sample_key(stem)
        return sample

    def _of_sample(self, tree: Name, declaration: Declaration) -> Expr:
        stem, subscript, sample = tree.stem, tree.subscript, self._sample(tree.stem, tree.primes)
        if subscript and tree.accent != "bar":
            place = self.build(subscript)
            return (
                sample.order(place, sample.variables[0])
                if type(subscript) is nodes.InRound
                else sample.draw(place)
            )
        if subscript is None and declaration.size is None and "n" in lone_names(declaration.tree):
            raise Unreadable(f"the text does not say how many draws the mean of {stem} is over")
        return self._average(sample, subscript, lambda draw: draw)

    def _average(self, sample: Sample, size: Tree | None, function: Any) -> Expr:
        count = sample.n if size is None else self.build(size)
        if count == sample.n:
            return sample.mean(function(sample.variables[0]))
        if not (count.is_Integer and 0 < count <= _MOST_AVERAGED):
            raise Unreadable(f"the sample has {sample.n} draws, and this averages over {count}")
        return Add(*(function(sample.draw(i + 1)) for i in range(count))) / count

    def _function(self, name: Tree) -> Declaration | None:
        key = spelling(name)
        found = None if key in self.bound else self.known.by_name.get(self.members.get(key, key))
        return found if found and found.kind == "function" and self.setting.with_values else None

    def is_factor(self, name: Name) -> bool:
        found = None if spelling(name) in self.bound else self.known.of(name)
        if self._function(name) or (found and found.kind == "function"):
            return False
        return (found is not None and found.kind == "value") or super().is_factor(name)

    def _applied(self, function: Declaration, arguments: Sequence[Expr]) -> Any:
        if len(arguments) != len(function.parameters):
            raise Unreadable(f"{function.text} takes {len(function.parameters)} argument(s)")
        with self._inside(function, dict(zip(function.parameters, arguments, strict=True))):
            tree = function.tree
            if isinstance(tree, nodes.CaseList) and tree.cases[-1][1] is not None:
                elsewhere = nodes.Built(Dummy("unknown", real=True))
                tree = nodes.CaseList((*tree.cases, (elsewhere, None)))
            return self.build(tree)

    def on_call(self, tree: nodes.Call) -> Any:
        name, arguments = tree.name, tree.arguments
        if function := self._function(name):
            return self._applied(function, [self.build(argument) for argument in arguments])
        variable = name.subscript if name == Name("F", name.subscript) and len(arguments) == 1 else None
        if isinstance(variable, Name) and self.known.is_random(variable):  # its distribution function
            event = nodes.Comparison((variable, arguments[0]), ("<=",))
            return self.build(nodes.QueryOf(PROBABILITY, None, (event,), ()))
        mean = self._measure(name, arguments[0]) if len(arguments) == 1 else None
        return super().on_call(tree) if mean is None else mean

    def _measure(self, measure: Tree, name: Tree) -> Expr | None:
        """Pf, P_n f or P_n' f."""
        if not (
            isinstance(measure, Name)
            and measure.stem == "P"
            and isinstance(name, Name)
            and self.known.samples()
        ):
            return None
        function = self._function(name)
        if function is None or len(self.known.samples()) > 1:
            raise Unreadable(f"it is not declared what {spelling(name)} is, or which sample P refers to")
        size, sample = measure.subscript, self._sample(self.known.samples()[0], measure.primes)
        if size is None:
            return E(self._applied(function, sample.variables), given=sample.shared)
        return self._average(sample, size, lambda draw: self._applied(function, [draw]))

    def on_juxtaposition(self, tree: nodes.Juxtaposition) -> Any:
        if not self.known.by_name:
            return super().on_juxtaposition(tree)
        factors: list[Tree] = []
        for factor in tree.items:
            mean = self._measure(factors[-1], factor) if factors else None
            factors[len(factors) - (mean is not None) :] = [factor if mean is None else nodes.Built(mean)]
        if len(factors) == 1:
            return self.build(factors[0])
        return super().on_juxtaposition(nodes.Juxtaposition(tuple(factors)))

    def on_application(self, tree: nodes.Application) -> Any:
        extreme = extreme_of_draws(tree, self, self.known)
        return super().on_application(tree) if extreme is None else extreme

    def on_over(self, tree: nodes.Over) -> Any:
        if (extreme := extreme_of_draws(tree, self, self.known)) is not None:
            return extreme
        is_over_class = tree.notation.name in EXTREMES and isinstance(tree.domain, Name)
        found = self.known.by_name.get(spelling(tree.domain)) if tree.domain and is_over_class else None
        if found is None or found.kind != "class":
            return super().on_over(tree)
        self.used[found] = None
        members = nodes.children(found.tree)
        if not all(isinstance(member, Name) and self._function(member) for member in members):
            return super().on_over(replace(tree, domain=found.tree))
        outer, values = self.members, []
        for member in members:
            self.members = {**outer, spelling(tree.variable): spelling(member)}
            values.append(self.build(tree.body))
        self.members = outer
        return (Maximum if EXTREMES[tree.notation.name] == "max" else Minimum)(*values)

    def on_comparison(self, tree: nodes.Comparison) -> Any:
        if self.setting.strictness_exchanged:
            tree = replace(tree, signs=tuple(_EXCHANGED.get(sign, sign) for sign in tree.signs))
        return super().on_comparison(tree)

    def on_query_of(self, tree: nodes.QueryOf) -> Any:
        row, expansions = tree.notation, self.expansions
        asked = [as_statistics(self.build(body)) for body in tree.bodies]
        conditions = [as_statistics(self.build(item)) for item in tree.given]
        self._check_declared([*asked, *conditions], tree.subscript)
        if not sources(*asked) and Name("e") in nodes.walk(tree):
            raise Unreadable("no law is declared for e")
        if self.expansions > expansions and not self.is_modelled:
            raise Unreadable("a name in it was given a value, which may be one observation of a variable")
        if row is PROBABILITY and not all(map(is_event, asked)):
            raise Unreadable("the text does not say which event this is")
        check_independence([*asked, *conditions], row is MEAN and not conditions, self.families, self.known)
        if row is PROBABILITY:
            approximation = None if conditions else self.setting.approximation
            asked = [approximation(And(*asked)) if approximation else And(*asked)]
        if len(asked) != row.bodies:
            raise Unreadable(f"{row.name} has the wrong number of arguments")
        return row.meaning(*asked, conditions)

    def _check_declared(self, parts: Sequence[Basic], subscript: Tree | None) -> None:
        """A name without a declaration is a parameter, unless it looks as if it could be random."""
        symbols = {symbol for part in parts for symbol in part.free_symbols}
        variables = {symbol.name for symbol in symbols if isinstance(symbol, (RandomVariable, Draw))}
        in_laws = {
            s
            for source in sources(*parts)
            for s in source.free_symbols | set(getattr(source, "parameters", ()))
        }
        lower_case = any(name[0].islower() and len(name.partition("_")[0]) == 1 for name in variables)
        for symbol in sorted(
            (s for s in symbols - in_laws if s.is_Symbol and s not in self.bound.values()), key=str
        ):
            stem = symbol.name.partition("_")[0].rstrip("'")
            if (
                not sources(*parts)
                or stem[0].isupper()
                or stem in _NOISE
                or (lower_case and stem in "uvwxyz")
            ):
                raise Unreadable(f"no law is declared for {symbol.name.replace('bar', _BAR)}")
        if unknown := sorted((call for part in parts for call in part.atoms(AppliedUndef)), key=str):
            raise Unreadable(f"it is not declared what {str(unknown[0].func).rstrip('_')} is")
        if subscript is not None:
            label = spelling(subscript) if isinstance(subscript, Name) else ""
            if variables != {label} and label not in map(str, in_laws):
                raise Unreadable("its subscript may choose another law")
