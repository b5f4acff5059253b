"""Works backwards from a claim through the lemmas, or refutes it with a matrix. None of it is trusted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sympy import (
    Basic,
    Determinant,
    DiagMatrix,
    Eq,
    Ge,
    Gt,
    MatAdd,
    MatrixBase,
    MatrixExpr,
    Ne,
    Not,
    Q,
    S,
    Transpose,
)

from exactlearn.errors import InvalidModel, TooLarge
from exactlearn.kernel.derivation import Derivation
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.matrices import require_square
from exactlearn.model.matrix_statements import DEFINITE, KINDS, SEMIDEFINITE, is_real, taken_apart
from exactlearn.model.scope import sources
from exactlearn.model.statistics import Slot
from exactlearn.model.structure import inner_nouns

from ..parameters.search import by_values
from ..verdict import Verdict, deduction, proved, unknown
from . import rules, values
from .algebra import factored
from .completed_squares import completions
from .counterexamples import loose_indices, refutation

if TYPE_CHECKING:
    from ..verb import Prover

_MOST_CLAIMS = 2000


def _factors(matrix: MatrixExpr) -> Iterator[MatrixExpr]:
    for factor in factored(matrix).factors:
        if isinstance(factor, MatAdd):
            yield from (inner for arg in factor.args for inner in _factors(arg))
        else:
            yield factor.arg if isinstance(factor, Transpose) else factor


class BackwardSearch:
    def __init__(self, prover: Prover) -> None:
        self.prover, self.context = prover, prover.context
        self.proved: dict[Basic, Derivation] = {}
        self.granted: dict[Basic, bool] = {}
        # For a claim that failed, the first thing that it lacked; for one that is under way, None.
        self.lacking: dict[Basic, Basic | None] = {}

    def prove(self, claim: Basic) -> Derivation | None:
        """A claim may fail only because one that it needs is under way, so go on while any is won."""
        while True:
            known, self.lacking = len(self.proved), {}
            if self._derive(claim) or len(self.proved) == known:
                return self.proved.get(claim)

    def _is_granted(self, need: Basic) -> bool:
        if need not in self.granted:
            self.granted[need] = self.context.grants(need)
        return self.granted[need]

    def _has(self, need: Basic) -> bool:
        return self._is_granted(need) or self._derive(need)

    def _derive(self, claim: Basic) -> bool:
        if claim in self.proved or claim in self.lacking:
            return claim in self.proved
        if len(self.lacking) > raised(_MOST_CLAIMS):
            raise over_budget(
                "the matrix has too many parts: prove the claim for some, and assume it of them"
            )
        self.lacking[claim] = None
        kind, matrix = taken_apart(claim)
        if kind is None:
            is_advice = claim.free_symbols and not claim.has(Determinant, Eq)
            self.lacking[claim] = claim if is_advice else None
            return self._derive_relation(claim)
        lacking = claim if matrix.is_symbol or isinstance(matrix, DiagMatrix) else None
        for lemma, way in self._ways(claim):
            if claim in way and not self._is_granted(claim):
                continue
            unmet = next((need for need in way if not self._has(need)), None)
            if unmet is None:
                hypotheses = [need for need in way if self._is_granted(need)]
                premises = [self.proved[need] for need in way if need not in hypotheses]
                self.proved[claim] = deduction(claim, True, lemma, premises, hypotheses)
                return True
            lacking = self.lacking.get(unmet) if lacking is None else lacking
        self.lacking[claim] = lacking
        return False

    def _derive_relation(self, relation: Basic) -> bool:
        """The sign of a random weight may follow from its law."""
        if not sources(relation) or relation.has(MatrixExpr, Slot):
            return False
        verdict = self.prover.prove(relation)
        if verdict.status == "proved" and verdict.derivation is not None:
            self.proved[relation] = verdict.derivation
        return relation in self.proved

    def _ways(self, claim: Basic) -> Iterator[tuple[rules.MatrixLemma, list[Basic]]]:
        for lemma in self._lemmas(claim):
            try:
                ways = list(lemma.needs(claim, self.context))
            except TooLarge:
                continue
            yield from ((lemma, way) for way in ways)

    def _lemmas(self, claim: Basic) -> Iterator[rules.MatrixLemma]:
        kind, matrix = taken_apart(claim)
        yield rules.Assumed()
        for implication in rules.IMPLICATIONS:  # the shortest way is from what is known already
            givens = (given(matrix) for given in implication.givens)
            if implication.conclusion == kind and matrix.is_square and all(g in self.proved for g in givens):
                yield implication
        if (entries := values.explicit(matrix)) is not None:
            if kind in (DEFINITE, SEMIDEFINITE):
                yield from completions(entries, kind == DEFINITE, self.context)
            elif kind == Q.invertible and entries.free_symbols:
                yield rules.DEFINITE_IS_INVERTIBLE
            if entries.rows <= values.MOST_MINORS or not entries.free_symbols:
                yield rules.ByEntries()
            if entries is matrix:
                return
        if kind == Q.symmetric:
            yield rules.OwnTranspose()
            squares = (factor for factor in dict.fromkeys(_factors(matrix)) if factor.rows == factor.cols)
            yield rules.OwnTranspose(tuple(factor for factor in squares if self._has(Q.symmetric(factor))))
        yield from (rules.Diagonal(), rules.QuadraticForm(), rules.InvertibleFactors(), rules.LowRank())
        if not matrix.is_symbol or any(fact.has(Transpose(matrix)) for fact in self.context.facts):
            yield rules.Inherited()
        yield from rules.IMPLICATIONS


def attempt(claim: Basic, prover: Prover) -> Verdict | None:
    kind, matrix = taken_apart(claim)
    if kind not in (*KINDS, SEMIDEFINITE):
        return None
    if kind != Q.fullrank:
        require_square(matrix)
    if nouns := inner_nouns(claim):
        return by_values(claim, nouns, prover, prover.prove)
    if not is_real(matrix):
        raise InvalidModel(f"the entries of {matrix} must be real and finite")
    for size in sorted({S(size) for part in matrix.atoms(MatrixExpr) for size in part.shape}, key=str):
        if not prover.context.grants(size >= 0):
            prover.context.require(size >= 0)
    chaining = BackwardSearch(prover)
    _check_assumptions(chaining)
    if derivation := chaining.prove(claim):
        return proved(derivation)
    if loose := loose_indices(claim, prover.context):
        return unknown(
            claim,
            f"an assumption speaks of one index {loose[0]}, not of all: declare the weights with "
            'IndexedBase("w", nonnegative=True), or assume PositiveSemidefinite(DiagMatrix(w))',
        )
    verdict = refutation(claim, prover.context)
    return unknown(claim, _missing(claim, chaining.lacking.get(claim))) if verdict is None else verdict


def _contraries(kind: Any, matrix: MatrixExpr) -> Iterator[Basic]:
    if kind in (DEFINITE, SEMIDEFINITE):
        yield (SEMIDEFINITE if kind == DEFINITE else DEFINITE)(-matrix)
    if kind in (DEFINITE, Q.invertible):
        yield Q.singular(matrix)


def _check_assumptions(chaining: BackwardSearch) -> None:
    """Raises an error if the lemmas show that an assumption about a matrix cannot hold."""
    for fact in chaining.context.facts:
        denied = isinstance(fact, Not)
        kind, matrix = taken_apart(fact.args[0] if denied else fact)
        if kind is None:
            continue
        if kind != Q.fullrank:
            require_square(matrix)
        if isinstance(matrix, MatrixBase) and all(entry.is_number for entry in matrix):
            impossible = values.holds(kind, matrix) == denied
        elif denied or kind == Q.singular:
            impossible = bool(chaining.prove(fact.args[0] if denied else Q.invertible(matrix)))
        else:
            impossible = any(chaining.prove(contrary) for contrary in _contraries(kind, matrix))
        if impossible:
            raise InvalidModel(f"the assumption {fact} cannot hold, or contradicts the others: drop one")


def _missing(claim: Basic, lacking: Basic | None) -> str:
    kind, matrix = taken_apart(claim)
    if (
        kind in (DEFINITE, SEMIDEFINITE)
        and isinstance(matrix, MatrixBase)
        and not values.is_symmetric(matrix)
    ):
        return "the matrix is not symmetric, and texts differ on such matrices: ask about (M + M.T)/2"
    if lacking is None or lacking == claim:
        return "no lemma gives this, and no counterexample was found among small matrices"
    if isinstance(lacking, (Gt, Ge, Ne)) and lacking.rhs == 0:
        return f"the sign of {lacking.lhs} is missing: the argument needs {lacking}"
    return f"this would help, but is neither assumed nor proved: {lacking}"
