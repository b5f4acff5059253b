"""`verify` and `evidence`: the kernel's audit, with a second opinion on each theorem."""

from functools import partial

from sympy import Basic

from exactlearn.engine import Search, require_valid
from exactlearn.kernel.derivation import Derivation
from exactlearn.kernel.verify import audit
from exactlearn.limits.budget import raised
from exactlearn.limits.clock import processor_time
from exactlearn.limits.guard import guarded
from exactlearn.model.context import Context

from .second_opinion import second_opinion

_SECONDS = 8  # for the second opinions on one derivation; any further theorems stay as such


def _validity(query: Basic) -> tuple[Basic, ...]:
    require_valid(query, search := Search(Context()))
    return search.context.conditions


@guarded
def evidence(derivation: Derivation) -> frozenset[str] | None:
    """Raises `TooLarge`, rather than guess, if a step is beyond the plain means of checking it."""
    return audit(derivation, _validity, partial(second_opinion, deadline=processor_time() + raised(_SECONDS)))
