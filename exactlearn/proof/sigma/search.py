"""Measurability under a sigma-algebra, and posterior versions: the search for a proof or a witness."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from sympy import Basic, default_sort_key

from exactlearn import decide
from exactlearn.errors import NoClosedForm, TooLarge, Undefined
from exactlearn.kernel.derivation import Derivation
from exactlearn.model.context import Context
from exactlearn.model.scope import substitute

from ..verdict import Verdict, deduction, proved, refuted, unknown
from . import rules

if TYPE_CHECKING:
    from ..verb import Prover

_ARGUMENTS = (
    rules.PointsOfSpace,
    rules.TableOfAtoms,
    rules.Residual,
    rules.ConditionalLawIdentity,
    rules.BothInclusions,
)
_MOST_TRIED = 3  # failures for which values of the parameters are sought


def attempt(claim: Basic, prover: Prover) -> Verdict | None:
    reasons = []
    if (needs := rules.composition_needs(claim)) is not None:
        missing = [need for need in needs if not prover.context.grants(need)]
        if not missing:
            return proved(deduction(claim, True, rules.BorelFunction(), hypotheses=needs))
        reasons.append(f"it would follow from assuming=Borel({missing[0].args[0]})")
    for argument in (each for each in _ARGUMENTS if each.fits(claim)):
        try:
            return _argue(argument, claim, prover)
        except (NoClosedForm, TooLarge) as refusal:
            reasons.append(str(refusal))
        except Undefined as refusal:
            if argument is not rules.Residual:  # which needs a mean that the claim does not
                raise
            reasons.append(str(refusal))
    return unknown(claim, reasons[0]) if reasons else None


def _argue(argument: type[rules.Argument], claim: Basic, prover: Prover) -> Verdict:
    context = prover.context
    try:
        premises = [prover.search.derive(question) for question in argument.questions(claim)]
    except NoClosedForm as refusal:
        raise NoClosedForm(
            f"it does not hold by its form alone, and has no finite table: {refusal}"
        ) from None
    results = {premise.query: premise.value for premise in premises}
    undecided = []
    for failure in islice(rules.open_failures(argument.failures(claim, results), context), _MOST_TRIED):
        found = decide.find_point(Context([*context.conditions, failure.condition]).conditions)
        if found is not None and rules.occurs_at(failure, found, context):
            point = {key: found[key] for key in sorted(found, key=default_sort_key)}
            step = deduction(claim, False, rules.Witness(argument, failure, point), premises)
            return refuted(step, {**point, **{k: _at(v, point) for k, v in failure.witness.items()}})
        undecided.append(failure.condition)
    if undecided:
        raise NoClosedForm(f"cannot tell whether the assumptions allow {undecided[0]}, where it would fail")
    return _discharge(argument, claim, premises, map(prover.prove, argument.obligations(claim, results)))


def _at(part: Any, point: Mapping[Basic, Basic]) -> Any:
    """A part of a witness, with values in place of the parameters."""
    if isinstance(part, dict):
        return {quantity: substitute(value, point) for quantity, value in part.items()}
    return tuple(_at(each, point) for each in part) if isinstance(part, tuple) else substitute(part, point)


def _discharge(
    argument: type[rules.Argument],
    claim: Basic,
    premises: Sequence[Derivation],
    obligations: Iterable[Verdict],
) -> Verdict:
    verdicts = list(obligations)
    for verdict in verdicts:
        if verdict.derivation is not None and verdict.status == "refuted":
            step = deduction(claim, False, rules.FailedObligation(argument), [*premises, verdict.derivation])
            return refuted(step, verdict.counterexample or {})
    proofs = []
    for verdict in verdicts:
        if verdict.derivation is None:
            raise NoClosedForm(f"cannot tell whether {verdict.claim}: {verdict.reason}")
        proofs.append(verdict.derivation)
    return proved(deduction(claim, True, rules.NoFailure(argument), [*premises, *proofs]))
