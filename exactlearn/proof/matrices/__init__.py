"""Claims about real matrices of any size, proved through the quadratic form or refuted with a matrix."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sympy import Basic, Ge, Gt, MatrixBase, MatrixExpr, Ne, Not, Q, S

from exactlearn.errors import InvalidModel
from exactlearn.model.structure import inner_nouns

from ..parameters.claims import by_values
from ..verdict import Verdict, proved, unknown
from . import values
from .chaining import Chaining
from .refuting import loose_indices, refutation
from .statements import DEFINITE, KINDS, SEMIDEFINITE, is_real, require_square, taken_apart

if TYPE_CHECKING:
    from ..proving import Prover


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
    chaining = Chaining(prover)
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


def _check_assumptions(chaining: Chaining) -> None:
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
