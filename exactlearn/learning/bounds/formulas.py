"""A textbook formula in letters, which takes values only once they meet its hypotheses."""

from __future__ import annotations

from typing import Any, ClassVar, Self

from sympy import Basic, Contains, Dummy, Expr, Not, S, Symbol

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.named import Computed
from exactlearn.model.node import Noun, Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.reading import read_expression
from exactlearn.model.scope import sources, substitute
from exactlearn.model.supports import surely

Hypothesis = tuple[Basic, str]  # a claim about the letters, and the same in words


def letters(names: str) -> tuple[Dummy, ...]:
    return tuple(Dummy(name) for name in names.split())


n, delta = letters("n delta")
SIZE: Hypothesis = (Contains(n, S.Naturals), "a whole number of at least 1 for the sample size")
CONFIDENCE: Hypothesis = ((delta > 0) & (delta < 1), "delta in (0, 1)")


class BoundFormula(Computed, Scalar):
    """Its args are the values of its letters. A hypothesis on symbols becomes a condition of the answer."""

    title: ClassVar[str]
    letters: ClassVar[tuple[Dummy, ...]]
    hypotheses: ClassVar[tuple[Hypothesis, ...]]
    shape: ClassVar[Expr]

    @classmethod
    @guarded
    def read(cls, *values: Any) -> Self:
        """The formula at a user's values. Plain numbers are checked at once."""
        formula = cls.make(*map(read_expression, values))
        if not any(value.has(Noun) or sources(value) for value in formula.args):
            formula.check_hypotheses(Context())
        return formula

    def filled(self, template: Basic) -> Basic:
        return substitute(template, dict(zip(self.letters, self.args, strict=True)))

    def _refusal(self, words: str, involved: set[Basic]) -> str:
        pairs = zip(self.letters, self.args, strict=True)
        found = ", ".join(f"{letter.name} = {value}" for letter, value in pairs if letter in involved)
        return f"{self.title} needs {words}, and here {found}"

    def check_hypotheses(self, context: Context) -> None:
        for letter, value in zip(self.letters, self.args, strict=True):
            if value.is_infinite:
                raise InvalidModel(self._refusal("finite values", {letter}))
            if isinstance(value, Cases) and value.options[0] is S.Infinity and not sources(value):
                context.require(Not(value.events()[0]))  # such as a divergence, where it is finite
        for template, words in self.hypotheses:
            claim = self.filled(template)
            if sources(claim):
                if not surely(claim, context):
                    raise NoClosedForm(self._refusal(f"{words} at every outcome", template.free_symbols))
            elif (holds := context.truth(claim)) is False:
                raise InvalidModel(self._refusal(words, template.free_symbols))
            elif holds is None:
                context.require(claim)

    def compute(self, context: Context) -> Basic:
        self.check_hypotheses(context)
        return self.value(context)

    def value(self, context: Context) -> Basic:
        """The value, given the hypotheses."""
        return self.shaped()

    def shaped(self) -> Basic:
        return self.filled(self.shape)

    def notation(self, pen: Pen) -> str:
        return pen.call(type(self).__name__, self.args)


class DisplayedFormula(BoundFormula):
    """A formula that is written out, with the values of its letters after it."""

    meaning = "the hypotheses hold"
    precedence = 30  # it needs brackets even in a sum

    def notation(self, pen: Pen) -> str:
        pairs = zip(self.letters, self.args, strict=True)
        values = pen.either(", ", r",\; ").join(
            f"{pen.name(key.name)} = {pen(value)}" for key, value in pairs
        )
        named = self.shape.xreplace({letter: Symbol(letter.name) for letter in self.letters})
        return pen(named) + pen.words(" with ") + values
