"""Within one problem, the model is stated and each lemma is worked once; later results refer back."""

from dataclasses import dataclass, replace

from sympy import Basic

from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.render.formula_printer import FormulaPrinter
from exactlearn.render.preamble import model_in_words, parts_of


@dataclass(frozen=True)
class _Recalled(Rule):
    """A pointer for the reader. It stands only in a copy for display, which is never verified."""

    number: int

    def explain(self, step: Step) -> str:
        return f"as in result {self.number}"


class Reader:
    """What the reader of one problem has seen so far."""

    def __init__(self) -> None:
        self._lemmas: dict[tuple[Basic, Basic], int] = {}
        self._model: set[str] = set()

    def needs_model(self, derivation: Derivation) -> bool:
        """Whether these laws and samples go beyond the ones stated last."""
        model = set(model_in_words(parts_of(derivation.query), FormulaPrinter(False)))
        if model <= self._model:
            return False
        self._model = model
        return True

    def shortened(self, derivation: Derivation, number: int) -> Derivation:
        """The derivation of this result, with references in place of what earlier results worked out."""
        copies: dict[Derivation, Derivation] = {}  # a lemma used twice must stay one object

        def copy(lemma: Derivation) -> Derivation:
            if lemma not in copies:
                first = self._lemmas.setdefault((lemma.query, lemma.value), number)
                if first < number and lemma.steps and all(step.relation == "=" for step in lemma.steps):
                    # A number is worth a line of reminder; a formula is about to be written out anyway.
                    reminds = lemma is derivation or lemma.value.is_number
                    steps = [Step(lemma.query, "=", lemma.value, _Recalled(first))] if reminds else []
                else:
                    steps = [replace(step, premises=tuple(map(copy, step.premises))) for step in lemma.steps]
                copies[lemma] = replace(lemma, steps=tuple(steps))
            return copies[lemma]

        return copy(derivation)
