"""Decides `Independent`: from the laws and the assumptions, or by an equation that says the same."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

from sympy import Basic, Eq, Expr, Mul, S, Symbol, Tuple, exp

from exactlearn.algebra import equations_of
from exactlearn.algebra.reader import is_owner, owners_in
from exactlearn.engine import EngineValues, Search
from exactlearn.errors import Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.context import Context
from exactlearn.model.events import Independent
from exactlearn.model.laws.joint import MultivariateNormal
from exactlearn.model.laws.normal import Normal
from exactlearn.model.queries import Cov, E
from exactlearn.model.random_vectors import NormalColumn
from exactlearn.model.reading import is_event
from exactlearn.model.scope import lineage, sources

from ..verdict import Verdict, deduction, proved, refuted, unknown
from .rules import SECONDS, assumptions_of
from .search import Judge

if TYPE_CHECKING:
    from ..verb import Prover

_TRIALS = 25


class SeparateSources(Rule):
    """Functions of independent variables are independent."""

    reason = "they are independent variables, or functions of such"

    def check(self, step: Step, context: Context) -> bool:
        if not isinstance(claim := step.left, Independent) or step.right is not S.true:
            return False
        if claim in context.facts:
            return True
        items, given = claim.args
        algebra = (
            EngineValues.asking(Search(context), claim).setting(*assumptions_of(context), SECONDS).algebra()
        )
        groups = [owners_in(item) - set(given) for item in items]
        return all(is_owner(item) and not is_event(item) for item in given) and algebra.are_independent(
            groups, frozenset(given)
        )


class Factorises(Rule):
    """Independence, from events' chances, a joint generating function, or jointly normal covariances."""

    def needs(self, claim: Basic, context: Context) -> Iterator[Sequence[Basic]]:
        if not isinstance(claim, Independent):
            return
        items, given = claim.args
        if all(map(is_event, items)):
            yield list(equations_of(claim))
        elif not given and all(isinstance(item, Expr) for item in items):
            if _are_jointly_normal(items, context):
                yield list(equations_of(claim))
            elif not any(item.is_Matrix for item in items):
                taken = {str(symbol) for symbol in Tuple(claim, *context.conditions).free_symbols}
                names = (name for k in range(len(items) + len(taken)) if (name := f"s_{k + 1}") not in taken)
                terms = [
                    exp(Symbol(name, negative=True) * item) for name, item in zip(names, items, strict=False)
                ]
                yield [Eq(E(Mul(*terms)), Mul(*map(E, terms)), evaluate=False)]

    def explain(self, step: Step) -> str:
        if all(map(is_event, step.left.args[0])):
            return "their probabilities multiply"
        is_transform = any(premise.query.has(exp) for premise in step.premises)
        return (
            "their joint generating function is a product"
            if is_transform
            else "they are jointly normal, and uncorrelated"
        )


class Correlated(Rule):
    """Independent variables have no covariance."""

    reason = "their covariance is not 0"

    def check(self, step: Step, context: Context) -> bool:
        return step.right is S.false and any(
            premise.query in _zero_covariances(step.left)
            and premise.value is S.false
            and all(map(Context(premise.conditions).grants, (*context.conditions, *context.facts)))
            for premise in step.premises
        )


def _zero_covariances(claim: Basic) -> list[Basic]:
    items = claim.args[0] if isinstance(claim, Independent) and not claim.args[1] else ()
    scalars = [item for item in items if isinstance(item, Expr) and not (item.is_Matrix or is_event(item))]
    return [Eq(Cov(*pair), 0, evaluate=False) for pair in combinations(scalars, 2)]


def _are_jointly_normal(items: Tuple, context: Context) -> bool:
    """Whether they are affine in independent normal variables and columns."""
    laws = [getattr(source, "law", None) for source in lineage(items)]
    if not all(
        isinstance(law, (Normal, MultivariateNormal, NormalColumn)) and not sources(law) for law in laws
    ):
        return False
    algebra = EngineValues.asking(Search(context), items).setting(*assumptions_of(context), SECONDS).algebra()
    return all(algebra.is_affine(algebra.probed(algebra.read_matrix(item))) for item in items)


def attempt(claim: Basic, prover: Prover) -> Verdict | None:
    if not isinstance(claim, Independent):
        return None
    context, rule = prover.context, Factorises()
    derivation = deduction(claim, True, SeparateSources())
    if SeparateSources().check(derivation.steps[0], context):
        return proved(derivation)
    for way in rule.needs(claim, context):
        verdicts = [Judge(need, prover.search).proof() for need in way]
        if all(verdict is not None for verdict in verdicts):
            return proved(
                deduction(
                    claim, True, rule, [v.derivation for v in verdicts if v is not None and v.derivation]
                )
            )
    if (found := Judge(claim, prover.search).refutation(0, _TRIALS)) is not None:
        return found
    for equation in _zero_covariances(claim):
        with suppress(Undefined):  # there may be no covariance
            if (verdict := prover.prove(equation)).status == "refuted" and verdict.derivation:
                premise = replace(verdict.derivation, conditions=(*context.conditions, *context.facts))
                return refuted(deduction(claim, False, Correlated(), [premise]), verdict.counterexample or {})
    return unknown(claim, "neither the laws nor the assumptions give it, and no small law refutes it")
