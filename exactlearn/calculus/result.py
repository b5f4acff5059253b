"""What a calculation gives back."""

from collections.abc import Iterable
from dataclasses import dataclass

from sympy import Add, Dummy, Expr, S

from exactlearn.errors import Undefined

# The table's own names for the bound variable, so that no condition on a parameter can be about it.
X = Dummy("x", real=True)
K = Dummy("k", integer=True)


@dataclass(frozen=True)
class Result:
    """A value, the forms that gave it, and an antiderivative if one serves the whole range."""

    value: Expr
    reasons: tuple[str, ...] = ()
    antiderivative: Expr | None = None

    @property
    def reason(self) -> str:
        return "; ".join(dict.fromkeys(self.reasons))

    def times(self, factor: Expr) -> "Result":
        primitive = None if self.antiderivative is None else factor * self.antiderivative
        return Result(factor * self.value, self.reasons, primitive)

    def after(self, reason: str) -> "Result":
        """The same value, reached by way of a step that leaves no single antiderivative."""
        return Result(self.value, (reason, *self.reasons))


def total(results: Iterable[Result]) -> Result:
    parts = list(results)
    infinite = {part.value for part in parts} & {S.Infinity, S.NegativeInfinity}
    if len(infinite) == 2:
        raise Undefined("its positive and negative parts are both infinite")
    primitives = [part.antiderivative for part in parts]
    return Result(
        infinite.pop() if infinite else Add(*(part.value for part in parts)),
        tuple(reason for part in parts for reason in part.reasons),
        None if any(primitive is None for primitive in primitives) else Add(*primitives),
    )
