"""What a simulation found, beside the exact value."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from math import floor, isfinite, log10
from typing import Any

from exactlearn.model.escaping import visible, without_commands
from exactlearn.numbers.digits import leading_digits

LEVEL = 0.999
FALSE_ALARM = 1e-6  # the chance allowed of refuting a right value
_LONGEST_VALUE = 60
_DIGITS = 8


@dataclass(frozen=True, repr=False)
class Simulation:
    """The result of `simulate`: the float `estimate`, and its `interval` at the confidence `level`.

    `exact` is the exact value. If there is none, `bounds` holds certified bounds, or else `refusal` says why
    not. `agrees` is whether the value lies in the interval, or None if the simulation cannot tell. `notes`
    says what limits the comparison.
    """

    query: Any
    estimate: float
    interval: tuple[float, float]
    runs: int
    seed: int | None
    exact: Any
    bounds: tuple[Any, Any] | None
    refusal: str
    agrees: bool | None
    notes: tuple[str, ...]
    level: float = LEVEL

    def _rounded(self, value: float) -> str:
        """To the second digit of the interval's width."""
        width = self.interval[1] - self.interval[0]
        if not (value and isfinite(value) and 0 < width < float("inf")):
            return f"{value + 0.0:.6g}"
        digits = floor(log10(abs(value))) - floor(log10(width)) + 2
        return f"{value:#.{min(max(digits, 2), 15)}g}".replace(".e", "e").rstrip(".")

    def _known(self) -> tuple[str, str]:
        if self.bounds is not None:
            low, high = map(_decimal, self.bounds)
            return "certified", f"{low} (no closed form was found)" if low == high else f"{low} to {high}"
        if self.exact is None:
            return "exact", f"none: {self.refusal}"
        if not (self.exact.is_number and self.exact.is_finite):
            return "exact", shortened(self.exact)
        written, decimal = shortened(self.exact), _decimal(self.exact)
        if written.endswith("..."):
            return "exact", f"about {decimal} (in full in .exact)"
        is_plain = self.exact.is_Integer
        return "exact", written if is_plain else f"{written}, about {decimal}"

    def _rows(self) -> list[tuple[str, str]]:
        low, high = map(self._rounded, self.interval)
        verdicts = {
            True: "they agree: the value lies in the interval",
            False: "THEY DISAGREE: the value lies further out than chance or rounding explains",
            None: "the simulation cannot confirm or refute a value",
        }
        seed = "unseeded" if self.seed is None else f"seed {self.seed}"
        return [
            ("query", shortened(self.query, 2 * _LONGEST_VALUE)),
            ("simulated", f"{self._rounded(self.estimate)} ({self.runs:,} runs, {seed})"),
            ("interval", f"{low} to {high} ({self.level:.1%} confidence)"),
            self._known(),
            ("verdict", verdicts[self.agrees]),
            *(("note", note) for note in self.notes),
        ]

    def __repr__(self) -> str:
        return without_commands("\n".join(f"{label:<11}{visible(text)}" for label, text in self._rows()))

    def _repr_html_(self) -> str:
        row = '<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>'
        rows = "".join(row.format(label, escape(text)) for label, text in self._rows())
        return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'


def shortened(value: Any, longest: int = _LONGEST_VALUE) -> str:
    try:
        text = str(value)
    except ValueError:  # Python refuses to print an integer of over 4,300 digits
        text = "a formula with very long numbers..."
    return text if len(text) <= longest else text[: longest - 3] + "..."


def _decimal(value: Any) -> str:
    mantissa, power = leading_digits(value, _DIGITS)
    return f"{float(f'{mantissa}e{power}'):.{_DIGITS}g}" if abs(power) < 300 else f"{mantissa}e{power}"
