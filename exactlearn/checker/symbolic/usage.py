"""What a document's words and notation have shown of its names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..items import Scope, reaches
from ..models.cues import OTHER_PHI
from .terms import Key, Term, subterms

SCALAR_LETTERS = frozenset(
    "n N m M k K i j l t c d p lambda sigma tau eta gamma alpha rho nu kappa delta ± ...".split()  # noqa: SIM905
)
MATRIX_FUNCTIONS = ("inner", "norm", "trace", "det", "rank", "diag", "entrywise product")
BAR, LOGISTIC = "a bar marks a mean", "the logistic function"
_UNUSUAL = {
    "Phi": OTHER_PHI,
    BAR: re.compile(r"weighted (?:mean|average)|complex conjugate"),
    LOGISTIC: re.compile(r"ReLU|rectif|\\sigma\W{0,6}\w\W{0,6}= *\\(?:max|tanh)"),
}
_BINARY = re.compile(r"\bbern?\b|bernoulli|indicator|binary|\{ ?0, ?1 ?\\\}", re.IGNORECASE)
_SMALL_T = re.compile(r"([A-Za-z])\}?\^\{?t\}?\s*(?:\\\w+\{)?\1(?![A-Za-z_^])|(\([^()]{3,20}\))\s*\2\^t\b")
_ADJACENT_PRIME = re.compile(r"([A-Za-z])\}?'\s*(?:\\\w+\{)?\1(?![A-Za-z_'])|\)'|\)\^\{?\\prime")


@dataclass
class Usage:
    """Each note is on a name, under a heading such as "kind" or "random", and holds within a scope."""

    scope: Scope = ()
    notes: dict[tuple[str, Any], tuple[Any, Scope]] = field(default_factory=dict)

    def note(self, heading: str, name: Any, value: Any = True) -> None:
        self.notes[heading, name] = value, self.scope

    def current(self, heading: str, name: Any = None) -> Any:
        value, scope = self.notes.get((heading, name), (None, ()))
        return value if reaches(scope, self.scope) else None

    def ever(self, heading: str, name: Any = None) -> Any:
        return self.notes.get((heading, name), (None,))[0]

    def is_array(self, key: Key) -> bool:
        """Whether it is declared to be a vector or a matrix."""
        return self.current("kind", key) in ("column", "row", "matrix")

    def observe_text(self, text: str) -> None:
        if _ADJACENT_PRIME.search(text) and not re.search(r"\^\s*\{?\s*(?:T|\\top)|[fgh]'\s*\(", text):
            self.note("primes", None)
        if _BINARY.search(text):
            self.note("binary", None)
        if _SMALL_T.search(text):
            self.note("small t", None)
        for convention, words in _UNUSUAL.items():
            if words.search(text):
                self.note("unusual", convention)

    def observe(self, whole: Term) -> None:
        """Notes the names that are transposed, averaged or applied."""
        for part in subterms(whole):
            if part.op == "transpose" or (part.op == "function" and part.label in MATRIX_FUNCTIONS[:4]):
                for inner in part.args[: 2 if part.label == "inner" else 1]:
                    if inner.op in ("name", "call"):
                        self.note("array", key_of(inner))
            elif part.op == "query":
                for key in sure_variables(part):
                    self.note("random", key)
            elif part.op == "call" and all(arg.op in ("name", "number") for arg in part.args):
                self.note("function", part.args[0].label.stem)


def key_of(part: Term) -> Key:
    return part.args[0].label if part.op == "call" else part.label


def sure_variables(query: Term) -> Iterator[Key]:
    """What is averaged alone or conditioned on, and the left sides of events."""
    for item in (*query.args[0].args, *query.args[1].args):
        pending = [item]
        while pending:
            part = pending.pop()
            if part.op in ("and", "or", "not", "transpose", "negative"):
                pending += part.args
            elif part.op == "power":
                pending.append(part.args[0])
            elif part.op == "relation":
                capitals = [side for side in part.args if side.op == "name" and side.label.stem[0].isupper()]
                pending += capitals[:1] or part.args[: part.label == "="]
            elif part.op == "name" and (
                part.label.stem[0].isupper()
                or part.label.accent
                or part.label.stem in ("epsilon", *"uvwxyz")
                or item in query.args[1].args
            ):
                yield part.label
