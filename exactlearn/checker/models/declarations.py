"""What a document has declared so far, and how sure we are that it still holds."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from exactlearn.errors import ExactLearnError

from ..formulas import Tree, parse, spelling
from ..formulas.tree import Name, QueryOf, children, walk

Kind = Literal["law", "sample", "random", "value", "function", "class"]
INDICES = ("i", "j", "k")
RANDOM: tuple[Kind, ...] = ("law", "sample", "random")
RIVAL = "the text considers more than one law or value for it"


def tree_of(text: str) -> Tree | None:
    with suppress(ExactLearnError):
        return parse(text)
    return None


@dataclass
class LawReading:
    """What the steps so far have shown of the convention in which a law is written."""

    ruled_out: set[str] = field(default_factory=set)  # the words of each such convention
    words: str = ""  # of the one taken, if it is not the first


@dataclass(frozen=True)
class Declaration:
    """Its tree is built only when it is used, so `X ~ Bernoulli(p)` may come before `p = 0.3`."""

    kind: Kind
    tree: Tree
    text: str
    parameters: tuple[str, ...] = ()  # of a function; for a law given X = x, the names x and X
    size: Tree | None = None  # of a sample whose members were listed
    doubt: str = ""  # why a step that disagrees with it is not therefore wrong
    introduced: bool = False  # whether words such as "let" came before it
    labels: tuple[Tree, ...] = ()  # what the words beside a law call its parameters, such as rate = 2
    coordinates: tuple[str, ...] = ()  # all the variables of a joint law
    is_stated: bool = False  # whether a law was given by equations for P(X = x)
    reading: LawReading = field(default_factory=LawReading, compare=False)


def sample_key(stem: str) -> str:
    return f"{stem}_*"


@dataclass
class Declarations:
    """What holds at one place. `Scopes` takes out what has ended; the cues last until a heading."""

    by_name: dict[str, Declaration] = field(default_factory=dict)
    assumptions: list[Tree] = field(default_factory=list)
    independent: list[set[str]] = field(default_factory=list)  # an empty set stands for all names
    built_samples: dict[Any, Any] = field(default_factory=dict)  # so that both sides mean the same data
    answers: dict[Any, Any] = field(default_factory=dict)  # what the engine gave, or its refusal
    supposed_event: str = ""  # the last event that came after a word such as "if", without spaces
    laws_mentioned: set[str] = field(default_factory=set)  # in the words of this paragraph
    about_matrices: bool = False
    other_phi: bool = False
    dependent_draws: bool = False
    approximating: bool = False
    other_arithmetic: bool = False
    constants_renamed: set[str] = field(default_factory=set)  # e and pi, once they are given other values

    def of(self, name: Name) -> Declaration | None:
        """The declaration that gives a name its meaning: its own, its sample's, or that of its original."""
        own = self.by_name.get(spelling(name))
        is_of_sample = name.accent == "bar" or (name.subscript and not name.accent)
        if own is None and is_of_sample and not name.superscript:
            own = self.by_name.get(sample_key(name.stem))
        if own is None and name.primes:
            original = self.of(replace(name, primes=0))
            own = original if original and original.kind in RANDOM else None
        return own

    def is_random(self, tree: Tree) -> bool:
        """Whether a random variable stands in the tree outside every expectation and probability."""
        if isinstance(tree, Name):
            return (found := self.of(tree)) is not None and found.kind in RANDOM
        return (
            bool(self.by_name) and not isinstance(tree, QueryOf) and any(map(self.is_random, children(tree)))
        )

    def is_modelled(self, tree: Tree) -> bool:
        """Whether the tree asks about, or mentions, a random variable."""
        return any(
            isinstance(part, QueryOf)
            or (isinstance(part, Name) and (self.is_random(part) or (part.stem == "P" and self.samples())))
            for part in walk(tree)
        )

    def samples(self) -> list[str]:
        """The stems of the declared samples, the latest last."""
        return [key.removesuffix("_*") for key, found in self.by_name.items() if found.kind == "sample"]

    def is_conditioned(self, before: str) -> bool:
        """Whether an event earlier in the sentence may condition what follows: "if X = 0, then ..."."""
        return bool(self.supposed_event) and self.supposed_event in "".join(before.split())

    def cast_doubt(self, names: Any, reason: str) -> None:
        for name in list(names):
            if name in self.by_name and not self.by_name[name].doubt:
                self.by_name[name] = replace(self.by_name[name], doubt=reason)

    def are_independent(self, stems: set[str]) -> bool:
        return any(not named or stems <= named for named in self.independent)
