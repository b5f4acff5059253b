"""What a derivation says and shows for a claim about sigma-algebras. Nothing here needs to be trusted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Any

from sympy import And, Basic, Eq, Function, Lambda, Symbol, Tuple

from exactlearn.kernel.derivation import Step
from exactlearn.model.queries import Expectation, P
from exactlearn.model.reading import coordinates
from exactlearn.model.scope import substitute
from exactlearn.model.sigma import FiniteSpace, SigmaAlgebra
from exactlearn.model.working import Aside, Outcomes, Working

from .atoms import Atoms, partition
from .statements import Measurable, PosteriorVersion, applied, columns

NESTED = "each generator of the first is a Borel function of those of the second"
NOT_NESTED = "one of them holds a set that the other lacks"
PEEKING = "the kernel depends on more than what is given"
_GROUPING = "Grouping the points that no generator tells apart gives"
_MOST_POINTS_SHOWN = 64


def why_true(step: Step) -> str:
    claim = step.left
    if isinstance(claim, PosteriorVersion):
        return (
            "the kernel depends only on what is given, and putting a draw from it in the target's place "
            "leaves the joint law unchanged, which is the conditional-law identity for all sets A and B"
        )
    if not isinstance(claim, Measurable):
        return "each lies inside the other"
    if any(isinstance(premise.query, Expectation) for premise in step.premises):
        return "it equals its conditional expectation almost surely"
    if isinstance(claim.subject, SigmaAlgebra):
        return "each atom of the second lies inside an atom of the first"
    if isinstance(claim.algebra, FiniteSpace):
        return (
            "it is constant on each atom" if isinstance(claim.subject, Lambda) else "it is a union of atoms"
        )
    return "possible outcomes that agree on the generators agree on it too"


def why_false(claim: Basic, witness: Mapping[str, Any]) -> str:
    if isinstance(claim, PosteriorVersion):
        return "the conditional-law identity fails for these sets"
    if not witness:
        return "it differs from its conditional expectation with positive probability"
    subject, algebra = claim.args
    if not isinstance(algebra, FiniteSpace):
        if isinstance(subject, SigmaAlgebra):
            return "these two possible outcomes lie in one atom of the second, but not of the first"
        return "these two possible outcomes agree on the generators, so lie in one atom, yet differ on it"
    points = "the points {} and {} lie in one atom".format(*witness["outcomes"])
    if isinstance(subject, SigmaAlgebra):
        return f"{points} of the second, but not of the first"
    return points + (
        ", and its values there differ" if isinstance(subject, Lambda) else ", and it holds only one"
    )


def atoms_of_space(claim: Basic) -> Working:
    sides = claim.args if isinstance(claim, Measurable) else ()
    spaces = (s for s in sides if isinstance(s, FiniteSpace) and len(s.labels) <= _MOST_POINTS_SHOWN)
    return Working(tuple(Aside(_GROUPING, Atoms(s), partition(s.labels.items())) for s in spaces))


def show_failure(
    claim: Basic, witness: Mapping[str, Any], masses: Sequence[Basic], point: Mapping[Basic, Basic]
) -> Working:
    def at_point(value: Basic) -> Basic:
        return substitute(value, point)

    shown: list[Outcomes | Aside] = [*atoms_of_space(claim).before]
    if point:
        sides = (part[0] if len(part) == 1 else Tuple(*part) for part in (list(point), list(point.values())))
        shown.append(Aside("Take", *sides))
    if isinstance(claim, PosteriorVersion):
        drawn, targets, observed = claim.args
        (a,), (b,) = sets = at_point(witness["A"]), at_point(witness["B"])
        values = (*coordinates(b), *coordinates(a))
        events = [
            And(*(Eq(q, v, evaluate=False) for q, v in zip([*columns(observed), *side], values, strict=True)))
            for side in (targets, drawn)
        ]
        shown += [
            Aside(
                "For the target and for what is given, take the sets", Tuple(*map(Symbol, "AB")), Tuple(*sets)
            ),
            Aside("The model has", P(events[0]), at_point(masses[0])),
            Aside("A draw from the kernel has", P(events[1]), at_point(masses[1])),
        ]
    elif isinstance(claim.algebra, FiniteSpace) and isinstance(claim.subject, Lambda):
        arguments = list(map(coordinates, witness["outcomes"]))
        taken = Tuple(*(at_point(applied(claim.subject, each)) for each in arguments))
        shown.append(Aside("Call the function h. Then", Tuple(*starmap(Function("h"), arguments)), taken))
    elif witness and masses:
        rows = tuple(tuple(map(at_point, outcome.values())) for outcome in witness["outcomes"])
        shown.append(Outcomes(tuple(witness["outcomes"][0]), rows, tuple(map(at_point, masses))))
    return Working(tuple(shown))
