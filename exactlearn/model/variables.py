"""Random variables: a name with a law."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

from sympy import Atom, Basic, ImmutableMatrix, Integer, Limit, MatrixSymbol, Symbol
from sympy.concrete.expr_with_limits import ExprWithLimits

from exactlearn.errors import InvalidModel

from .distribution import Distribution
from .node import Scalar
from .printing import Pen
from .scope import FREE, Coordinate, Source, Substitution, ancestry, depth_of, sources


class Seal(Source, Atom):
    """The names and the law of a variable, hidden from SymPy, which would rewrite them.

    Equal seals are one object, so comparing and hashing never walk up a chain of parents.
    """

    _living: WeakValueDictionary[tuple[Any, ...], Seal] = WeakValueDictionary()
    _lock = threading.RLock()
    _serials = itertools.count()

    names: tuple[str, ...]
    law: Distribution
    origin: str  # tells a sample's draw from a user's variable of the same name
    serial: int
    decimals: int  # how many decimal places its law was last written with; only for display

    def __new__(cls, names: tuple[str, ...], law: Distribution, scope: int, origin: str = "") -> Seal:
        key = (names, law, scope, origin)
        with cls._lock:
            seal = cls._living.get(key)
            if seal is None:
                seal = cls._living[key] = super().__new__(cls)
                seal._describe(names, law, scope, origin)
        return seal

    def _describe(self, names: tuple[str, ...], law: Distribution, scope: int, origin: str) -> None:
        self.names, self.law, self.scope, self.origin = names, law, scope, origin
        self.label = " ".join(names)
        self.serial = next(self._serials)
        self.decimals = law.decimals
        self.parents = sources(law)
        self.generation = 1 + max((parent.generation for parent in self.parents), default=0)
        self.depth = max(scope, depth_of(law))
        symbols = (symbol for symbol in law.free_symbols if isinstance(symbol, (Symbol, MatrixSymbol)))
        self.parameters = tuple(sorted(symbols, key=lambda symbol: symbol.sort_key()))

    @cached_property
    def has_operations(self) -> bool:  # type: ignore[override]
        return bool(self.law.has(ExprWithLimits, Limit))

    @property
    def variables(self) -> tuple[RandomVariable, ...]:
        return tuple(
            RandomVariable.make(self, Integer(index), *self.parameters) for index in range(len(self.names))
        )

    def rewritten(self, rewrite: Substitution, scope: int) -> Seal:
        law = rewrite(self.law) if rewrite.values or self.parents else self.law
        if law is self.law and scope == self.scope:
            return self
        return _seal(self.names, law, scope, self.origin, self.decimals)

    def claims(self) -> Iterable[tuple[object, object, str]]:
        for name in self.names:
            complaint = f"the name {name} has two laws here: rename one, or rebuild what used the old one"
            yield name, (self.names, self.law), complaint

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.names, self.scope, self.serial

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        # Ancestors go first, so that pickling a long chain does not recurse along it.
        state = (self.names, self.law, self.scope, self.origin, self.decimals)
        return _unpickle, (tuple(ancestry(self.parents)), state)

    def __deepcopy__(self, memo: Any) -> Seal:
        return self

    def _sympystr(self, printer: Any) -> str:
        return self.label


def _seal(names: tuple[str, ...], law: Distribution, scope: int, origin: str, decimals: int) -> Seal:
    seal = Seal(names, law, scope, origin)
    seal.decimals = decimals
    return seal


def _unpickle(_ancestors: tuple[Source, ...], state: tuple[Any, ...]) -> Seal:
    return _seal(*state)


class RandomVariable(Coordinate, Scalar):
    """One coordinate of a seal, with args (seal, index, *parameters).

    The parameters of its law stand in `args` so that `subs` and `diff` find them.
    """

    is_symbol = True
    is_real = True
    _diff_wrt = True

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        seal, index, *parameters = args
        changed = {old: new for old, new in zip(seal.parameters, parameters, strict=True) if old != new}
        return (Substitution(changed)(seal) if changed else seal).variables[index]

    @property
    def source(self) -> Seal:
        return self.args[0]

    def of(self, source: Any) -> Basic:
        return source.variables[self.args[1]]

    @property
    def name(self) -> str:
        return self.source.names[self.args[1]]

    @property
    def free_symbols(self) -> set[Basic]:
        return {self, *self.source.parameters}

    def sort_key(self, order: Any = None) -> Any:
        name, _, exponent, coefficient = Symbol(self.name).sort_key(order)
        return name, (1, (self.name, f"{self.source.scope} {self.source.serial}")), exponent, coefficient

    def _eval_derivative(self, symbol: Basic) -> Basic | None:
        # The drawn value is held fixed while a parameter of its law moves, as in a likelihood.
        return Integer(1 if symbol == self else 0)

    def doit(self, **hints: Any) -> Basic:
        return self

    def notation(self, pen: Pen) -> str:
        name = pen.name(self.name)
        return f"{{{name}}}" if pen.is_latex and "'" in name else name


def rv(names: str, law: Distribution) -> Any:
    """A random variable with this name and law; for a joint law, one for each of the names.

    With one name, a normal or arbitrary law of several coordinates gives a column.
    A variable is its name and its law, so calling this twice gives the same variable. Given the
    parameters of its law, it is independent of all earlier variables.
    """
    if not isinstance(names, str):
        raise InvalidModel('rv takes the name first, as in rv("X", Bernoulli(p))')
    if not isinstance(law, Distribution):
        raise InvalidModel(
            f"{law} is not a law: use one such as Bernoulli(p) or Finite({{value: mass}}), Dirac(expression) "
            "to name an expression, or Mixture to choose between laws"
        )
    split = tuple(names.replace(",", " ").split())
    law = law.with_names(len(split))
    is_column = len(split) == 1 < law.dimension and law.is_vector
    split = tuple(f"{split[0]}_{place + 1}" for place in range(law.dimension)) if is_column else split
    if len(split) != law.dimension or len(set(split)) != len(split):
        raise InvalidModel(
            f"this law has {law.dimension} coordinate(s), and needs that many different names, "
            f"separated by spaces; got {names!r}"
        )
    if not "".join(split).isprintable():
        raise InvalidModel(f"the name {names!r} holds a control character: use visible ones")
    variables = tuple(law.named(_seal(split, law, FREE, "", law.decimals).variables))
    return ImmutableMatrix(variables) if is_column else variables[0] if len(variables) == 1 else variables
