"""The draws of one simulation, and whether they confirm or refute a value."""

from __future__ import annotations

from contextlib import suppress
from math import inf, isfinite, isnan, nan
from typing import Any

from sympy import Basic

from exactlearn.errors import ExactLearnError, Undefined
from exactlearn.model.queries import Binder

from . import arithmetic, averaging, rounding
from .averaging import Estimate
from .experiment import Experiment
from .result import FALSE_ALARM, LEVEL
from .world import World

_ROUNDING = 1e-9  # the relative error allowed to floats
_PILOT = 1_000  # runs


def _holds(found: Estimate, target: float) -> bool:
    slack = _ROUNDING * abs(target)
    return not (target < found.low - slack or target > found.high + slack)


def _floats(sign: str) -> str:
    return f"Floats cannot judge this value: {sign}."


class Trial:
    def __init__(self, formula: Basic, questions: list[Binder], runs: int | None, seed: Any) -> None:
        self.formula, self.questions, self.wanted, self.seed = formula, questions, runs, seed
        self.experiment, self.runs = Experiment(seed), runs or 0

    def compare(self, target: float, is_undefined: bool) -> tuple[Estimate, bool | None]:
        """The estimate, and whether it agrees. A disagreement must survive a second look."""
        try:
            found = self._combined(self._estimates(1 - LEVEL))
        except Undefined:
            with rounding.watched() as signs, suppress(Undefined):
                self._estimates(1 - LEVEL)
            if is_undefined or not signs:
                raise
            return Estimate(nan, -inf, inf, f"Some runs gave no finite number. {_floats(signs[0])}"), None
        if isnan(target) and not found.doubt:  # the estimate is all that the user will have
            with rounding.watched() as signs, suppress(ExactLearnError):
                Trial(self.formula, self.questions, min(self.runs, _PILOT), self.seed)._estimates(1 - LEVEL)
            return found._replace(doubt=_floats(signs[0]) if signs else ""), None
        if not all(map(isfinite, (found.low, found.high, target))):
            return found, None
        if _holds(found, target):
            return found, True
        doubt = found.doubt or self._excuse(target)
        return found._replace(doubt=doubt), None if doubt else False

    def _excuse(self, target: float) -> str:
        """Why the value may be right, although it lies outside the interval."""
        with rounding.watched() as signs:
            estimates = self._estimates(FALSE_ALARM)
            found = self._combined(estimates)
        if signs:
            return _floats(signs[0])
        if _holds(found, target):
            return "The value lies just outside the interval, as it may by chance: pass more runs=."
        miss, error = FALSE_ALARM / len(estimates), self.experiment.grid_error
        wider = {
            question: averaging.widened(question, each, miss, error) for question, each in estimates.items()
        }
        if _holds(self._combined(wider), target):
            return (
                f"The value lies outside the interval, but rare outcomes{' or the grid' * bool(error)} may "
                "explain that: the true spread of a run is large, infinite or not known."
            )
        return ""

    def _estimates(self, miss: float) -> dict[Any, Estimate]:
        """From the same draws each time. All the intervals hold together, but for the chance `miss`."""
        self.experiment = Experiment(self.seed)
        self.runs, batches = averaging.plan(self.questions, self.experiment, self.wanted)
        return {
            question: averaging.estimate(question, self.experiment, self.runs, batch, miss / len(batches))
            for question, batch in zip(self.questions, batches, strict=True)
        }

    def _combined(self, estimates: dict[Any, Estimate]) -> Estimate:
        return arithmetic.combine(self.formula, estimates, World(self.experiment, (1,), {}))
