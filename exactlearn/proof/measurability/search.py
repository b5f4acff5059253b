"""Composes the lemmas, or looks for a section that is not Borel. Nothing here needs to be trusted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import TYPE_CHECKING

from sympy import Basic, Contains, Integer, Ne, S, Symbol, Tuple, ordered

from exactlearn import decide
from exactlearn.engine import require_valid
from exactlearn.errors import InvalidModel, Undefined
from exactlearn.kernel.derivation import Derivation
from exactlearn.model.branching import Branching, Indicator
from exactlearn.model.named import unfolded
from exactlearn.model.samples import Sample
from exactlearn.model.scope import in_order, sources, substitute
from exactlearn.model.statistics import Draw

from ..verdict import Verdict, deduction, proved, refuted, unknown
from .lemmas import LEMMAS, Inference, is_defined, is_evident
from .rules import Evident, Parameterization, SameEitherWay, Section, draws_of, memberships
from .statements import MeasurableMap, OfRule, subject

if TYPE_CHECKING:
    from ..verb import Prover

_VALUES = tuple(map(Integer, (0, 1, -1, 2)))
_MOST_COORDINATES = 6
_TABLE = (*LEMMAS, SameEitherWay())


class _Missing(Exception):
    """Says which lemma or assumption a proof lacks."""


class LemmaSearch:
    def __init__(self, prover: Prover) -> None:
        self.prover, self.context = prover, prover.context
        self.found: dict[Basic, Derivation | _Missing] = {}

    def settle(self, claim: OfRule) -> Verdict:
        # A choice among predictors reads better as a partition than as a parameter.
        selects = isinstance(claim.evaluation.expr, Branching)
        try:
            return proved(
                self._first(claim, [Evident(), *([] if selects else [Parameterization()]), *_TABLE])
            )
        except _Missing as missing:
            reason = str(missing)
        for section in self._sections(claim.evaluation):
            try:
                return refuted(self._first(claim, [section]), {**section.parameters, **section.others})
            except _Missing:
                continue
        return unknown(claim, reason)

    def _first(self, claim: Basic, rules: Iterable[Inference]) -> Derivation:
        missing = None
        for rule in rules:
            try:
                if derivation := self._apply(rule, claim):
                    return derivation
            except _Missing as latest:
                # What blocks a parameterization may not block the rule, so it is no reason to give.
                missing = None if isinstance(rule, Parameterization) else missing or latest
        raise missing or _Missing(_no_lemma(subject(claim)))

    def _apply(self, rule: Inference, claim: Basic) -> Derivation | None:
        if (needs := rule.requirements(claim, self.context)) is None:
            return None
        for hypothesis in needs.hypotheses:
            if not self.context.grants(hypothesis):
                name = hypothesis.args[0].name
                raise _Missing(f"{name} is not known to be measurable: pass assuming=Borel({name})")
        premises = [self._derive(part) for part in dict.fromkeys(needs.claims) if not is_evident(part)]
        if not is_defined(claim, needs, self.context):
            raise _Missing(
                f"{subject(claim).expr} is defined only where {needs.domain}, which is not shown for "
                "all real data and features: give the other cases a value with Piecewise, or assume more"
            )
        return deduction(claim, rule.concludes is S.true, rule, premises, needs.hypotheses)

    def _derive(self, claim: Basic) -> Derivation:
        if claim not in self.found:
            try:
                is_map = isinstance(claim, MeasurableMap)
                self.found[claim] = self._first(claim, _TABLE) if is_map else self._invertible(claim)
            except _Missing as missing:
                self.found[claim] = missing
        if isinstance(outcome := self.found[claim], _Missing):
            raise outcome
        return outcome

    def _invertible(self, claim: Basic) -> Derivation:
        verdict = self.prover.prove(claim)
        if verdict.status != "proved" or verdict.derivation is None:
            raise _Missing(
                f"the matrix {claim.arguments[0]} is not shown to be invertible for every dataset: "
                "add a penalty that is known to be positive"
            )
        return verdict.derivation

    def _parameters(self, whole: MeasurableMap) -> Iterator[dict[Basic, Basic]]:
        """Values for the parameters: any that are allowed, then some that are not 0."""
        conditions = self.context.conditions
        mentioned = (whole.expr.free_symbols - set(whole.variables)) | Tuple(*conditions).free_symbols
        symbols = list(ordered(symbol for symbol in mentioned if isinstance(symbol, Symbol)))
        if not symbols:
            yield {}
            return
        for wishes in ([], [Ne(s, 0) for s in symbols], [Ne(s * (s - 1), 0) for s in symbols]):
            if (point := decide.find_point([*conditions, *wishes])) is not None:
                yield {symbol: point.get(symbol, _plain_value(symbol, S.One)) for symbol in symbols}

    def _sections(self, whole: MeasurableMap) -> Iterator[Section]:
        for parameters in self._parameters(whole) if memberships(whole.expr) else ():
            try:
                body = substitute(whole.expr, parameters)
                samples = [source for source in in_order(sources(body)) if isinstance(source, Sample)]
                data = [c for sample in samples for draw in draws_of(sample) for c in draw.values()]
            except (InvalidModel, Undefined):
                continue
            inside = Tuple(*memberships(body))
            likely = [*ordered(inside.atoms(Draw)), *filter(inside.has, whole.variables), *data]
            for coordinate in islice(dict.fromkeys(likely), _MOST_COORDINATES):
                for datum, feature in product(_VALUES[: 1 if len(data) > 20 else None], _VALUES):
                    others = dict.fromkeys(data, datum) | {
                        v: _plain_value(v, feature) for v in whole.variables
                    }
                    others.pop(coordinate, None)
                    yield Section(parameters, coordinate, others)


def _plain_value(symbol: Basic, wish: Basic) -> Basic:
    """The wish, unless the symbol is declared to have another sign."""
    return -abs(wish) - 1 if symbol.is_nonpositive else abs(wish) + 1 if symbol.is_positive else wish


def _no_lemma(claim: MeasurableMap) -> str:
    expr = unfolded(claim.expr)
    event = expr.args[0] if isinstance(expr, Indicator) else expr
    if isinstance(event, Contains):
        return (
            f"{event.args[1]} is not known to be a Borel set, and no section was found along which the rule "
            "tells its points from the others"
        )
    return f"no lemma shows that {claim.expr} is a measurable real function ({type(expr).__name__})"


def attempt(claim: Basic, prover: Prover) -> Verdict | None:
    if not isinstance(claim, OfRule):
        return None
    require_valid(claim.evaluation.expr, prover.search)
    return LemmaSearch(prover).settle(claim)
