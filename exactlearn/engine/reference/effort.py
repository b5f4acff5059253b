"""The limit on a recheck. Work is counted, not timed, so a refusal is the same on every machine."""

from exactlearn.errors import TooLarge
from exactlearn.limits.budget import over_budget, raised

STEPS = 50_000_000  # a step is about a microsecond
OUTCOMES = 3_000_000  # held at once
RATIONAL = 4  # steps for an operation on fractions
SYMBOLIC = 200  # steps for an operation in SymPy


def _refusal() -> TooLarge:
    return over_budget(
        "the value stands, but it is too large to recheck by enumeration: "
        "verify the same question with a smaller sample or a law with fewer values"
    )


class Effort:
    def __init__(self) -> None:
        self.left = raised(STEPS)

    def foresee(self, steps: int, outcomes: int = 0) -> None:
        """Refuses now if so much work, or so long a table, lies ahead."""
        if steps > self.left or outcomes > raised(OUTCOMES):
            raise _refusal()

    def spend(self, steps: int) -> None:
        self.foresee(steps)
        self.left -= steps
