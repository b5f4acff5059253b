"""What `prove` answers, and the deductions from which it is made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sympy import Basic, S

from exactlearn.errors import NoClosedForm
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model import upward


@dataclass(frozen=True, repr=False)
class Verdict:
    """Proved or refuted, with a derivation; or unknown, with the `reason`.

    `counterexample` maps the claim's symbols to exact values at which it fails.
    """

    claim: Basic
    status: Literal["proved", "refuted", "unknown"]
    derivation: Derivation | None = None
    counterexample: Mapping[Any, Any] | None = None
    reason: str = ""

    def __bool__(self) -> bool:
        if self.status == "unknown":
            raise NoClosedForm(f"the claim is neither proved nor refuted: {self.reason}")
        return self.status == "proved"

    def __repr__(self) -> str:
        where = ", ".join(f"{key} = {value}" for key, value in (self.counterexample or {}).items())
        return (
            f"{self.status}: {self.claim}"
            + (f", at {where}" if where else "")
            + (f" ({self.reason})" if self.reason else "")
        )

    def _repr_markdown_(self) -> str:
        return upward.notebook().verdict_markdown(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(upward.notebook().verdict_plain(self))


def deduction(
    claim: Basic,
    holds: bool,
    rule: Rule,
    premises: Iterable[Derivation] = (),
    hypotheses: Iterable[Basic] = (),
) -> Derivation:
    """One step that settles a claim. False means that it fails somewhere, not that it fails everywhere."""
    value = S.true if holds else S.false
    return Derivation(claim, (Step(claim, "=", value, rule, tuple(hypotheses), tuple(premises)),), value)


def proved(derivation: Derivation) -> Verdict:
    return Verdict(derivation.query, "proved", derivation)


def refuted(derivation: Derivation, counterexample: Mapping[Any, Any]) -> Verdict:
    return Verdict(derivation.query, "refuted", derivation, dict(counterexample))


def unknown(claim: Basic, reason: str) -> Verdict:
    return Verdict(claim, "unknown", reason=reason)
