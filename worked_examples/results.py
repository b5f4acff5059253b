"""What an example is made of. Statements and claims are prose, with LaTeX between dollar signs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Literal

from sympy import Basic, S

from exactlearn import Derivation, ExactLearnError, Verdict, calc, derive, prove

from .printed import equal, read_forms


@dataclass(frozen=True)
class Outcome:
    """What came of computing a result. A refusal leaves no value and no derivation."""

    value: Basic | None
    derivation: Derivation | None
    fault: str | None

    @property
    def ok(self) -> bool:
        return self.fault is None


@dataclass(frozen=True)
class Result(ABC):
    """Something that a text prints, or that we add (`ours`), and the way to obtain it from a model."""

    claim: str
    printed: str
    ours: bool = field(default=False, kw_only=True)

    @abstractmethod
    def compute(self) -> tuple[Basic, Derivation]:
        """The answer and its derivation, found without looking at `printed`."""

    @abstractmethod
    def agrees(self, value: Basic) -> bool:
        """Whether the answer is exactly what is printed."""

    def check(self) -> Outcome:
        """Compute the answer, compare it with what is printed, and verify its derivation."""
        value = derivation = fault = None
        try:
            value, derivation = self.compute()
            if not self.agrees(value):
                fault = "the computed value differs from the printed one"
            elif not derivation.verify():
                fault = "the derivation fails its second check"
        except ExactLearnError as error:
            fault = str(error)
        return Outcome(value, derivation, fault)


@dataclass(frozen=True)
class Figure(Result):
    """A number, formula, set, matrix or law: the value of `query`."""

    query: Basic

    def compute(self) -> tuple[Basic, Derivation]:
        derivation = derive(self.query)
        return derivation.value, derivation

    def agrees(self, value: Basic) -> bool:
        return all(equal(value, form) for form in read_forms(self.printed, self.query.free_symbols))


@dataclass(frozen=True)
class Theorem(Result):
    """A claim that `prove` must prove, or refute. An unknown verdict is a failure, with its reason."""

    printed: Literal["proved", "refuted"]
    statement: Any
    assuming: Any = None

    def verdict(self) -> Verdict:
        return prove(self.statement, assuming=self.assuming)

    def compute(self) -> tuple[Basic, Derivation]:
        verdict = self.verdict()
        value = S.true if verdict else S.false  # raises if unknown
        assert verdict.derivation is not None
        return value, verdict.derivation

    def agrees(self, value: Basic) -> bool:
        return self.status(value) == self.printed

    @staticmethod
    def status(value: Basic) -> str:
        return "proved" if value is S.true else "refuted"


@dataclass(frozen=True)
class Chain(Theorem):
    """A theorem whose `statement` lists lines and relations, of which `calc` must prove each step."""

    def verdict(self) -> Verdict:
        return calc(*self.statement, assuming=self.assuming)


@dataclass(frozen=True)
class Problem:
    """One model, stated in words, and the results that come from it."""

    title: str
    statement: str
    results: list[Result]


@dataclass(frozen=True)
class Example:
    """The problems of one text."""

    title: str
    problems: list[Problem]
