"""The two ways in which a noun of a higher layer tells the engine what it means."""

from __future__ import annotations

from typing import Any, ClassVar

from sympy import Basic, Rational, Set

from .context import Context
from .node import Noun
from .printing import Pen
from .working import WeightedSum, Working


class Labelled(Noun):
    """A noun that is written by filling its parts into a template."""

    text: ClassVar[str]
    latex: ClassVar[str]
    meaning: ClassVar[str]  # the reason that a derivation gives for the step
    checked_by: ClassVar[str] = "theorem"  # as for a `Rule`

    @property
    def parts(self) -> tuple[Basic, ...]:
        return self.args

    def working(self, value: Basic) -> Working:
        """What a derivation shows on the way to the definition or the value."""
        return Working()

    def notation(self, pen: Pen) -> str:
        return pen.either(self.text, self.latex) % tuple(map(pen, self.parts))


class Defined(Labelled):
    """A name for an expression in other nouns, with args (definition, *parts of the name)."""

    @property
    def definition(self) -> Basic:
        return self.args[0]

    @property
    def parts(self) -> tuple[Basic, ...]:
        return self.args[1:]

    @property
    def subjects(self) -> tuple[Basic, ...]:
        """Nouns that it speaks of, whose models must be valid even if they drop out of the definition."""
        return ()

    @property
    def free_symbols(self) -> set[Basic]:
        return self.definition.free_symbols

    def check(self, value: Basic, context: Context) -> bool:
        return bool(value == self.definition)


class ListedAverage(Defined):
    """The average of the values in its last arg, which the working shows and the name leaves out."""

    @property
    def parts(self) -> tuple[Basic, ...]:
        return self.args[1:-1]

    def working(self, value: Basic) -> Working:
        terms = self.args[-1]
        return Working(lines=(WeightedSum(tuple((Rational(1, len(terms)), term) for term in terms)),))


class Computed(Labelled):
    """A noun that cannot be unfolded, and so brings its own rule and check.

    The engine evaluates the nouns in its args first, and fixes any random variables in them.
    """

    def compute(self, context: Context) -> Basic:
        """The value, or an expression in other nouns."""
        raise NotImplementedError

    def check(self, value: Basic, context: Context) -> bool:
        """Whether that is the value. A noun that applies a theorem applies it again; others override this."""
        return bool(self.compute(context) == value)


class Searched(Computed):
    """A computed noun that binds a symbol of the nouns inside it, and so evaluates them itself."""

    def admits(self, value: Basic) -> bool:
        """Whether a number passes a test of the answer that does not use the search."""
        raise NotImplementedError


class SetValued(Set):
    """For nouns whose value is a set, of which SymPy can know nothing until it is evaluated."""

    def _contains(self, other: Any) -> None:
        return None


def unfolded(expr: Basic) -> Basic:
    """The expression without a name at its head."""
    return unfolded(expr.definition) if isinstance(expr, Defined) else expr
