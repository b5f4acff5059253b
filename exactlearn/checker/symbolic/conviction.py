"""When a step that is not proved is called wrong. A text may always rest on a fact that we did not see."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..findings import Finding
from ..items import Chain
from . import cues
from .densities import DENSITY_OF_F
from .diagnosis import Diagnosis
from .edits import Edit
from .questions import MISFIT
from .rewriting import Form, distance
from .steps import Step, Verdict, unchecked
from .terms import ZERO, Key, Op, Term, along, free_keys, has, is_alike, letter, matches, size, subterms
from .usage import BAR

LONG = 9  # nodes, from which a side is a worked formula, and no longer a short statement
_OPERATORS: tuple[Op, ...] = ("query", "over", "integral", "derivative", "at")
_NAMED: tuple[Op, ...] = ("name", "call", "query", "derivative", "at", "power")
_NOT_SHOWN = "it does not follow from what the text has stated"


def is_worked_again(chain: Chain, right: Term) -> bool:
    """Whether a first step may work out what has a formula already, and not define it anew."""
    return cues.is_concluded(chain) and size(right) >= LONG - 2


@dataclass
class FailedStep:
    step: Step
    chain: Chain
    place: int
    sides: Sequence[Term | None]  # of the whole chain
    statuses: Sequence[str]  # of the steps before it
    is_read_surely: bool

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.step)

    def may_be_slip(self) -> bool:
        return bool(self.diagnosis.refuted) or self.step.plain.refusal == MISFIT

    def verdict(self, recovers: bool) -> Verdict:
        """`recovers` says whether the chain holds without this step's right side."""
        needs = self.diagnosis.needs()
        is_bare = all(side.op == "name" for side in self.step.claim.sides)
        if self.may_be_slip() and self._is_known() and not is_bare and (recovers or self._is_calculation()):
            found = self._slip(recovers, needs)
            if found is not None:
                return found
        if needs:
            refuted = (each.counterexample() for each in self.diagnosis.refuted.values() if each.is_refuted)
            return unchecked(next(refuted, _NOT_SHOWN), needs=needs)
        return unchecked(self.step.plain.refusal or _NOT_SHOWN)

    def _is_known(self) -> bool:
        """Whether all its notation has one meaning for us."""
        parts = (part for side in self.step.claim.sides for part in subterms(side))
        others = ("argmin", "argmax", *["Phi"] * bool(self.step.background.usage.current("unusual", "Phi")))
        return self.is_read_surely and not any(
            part.label in others or any(map(_is_unknown_macro, _may_be_operators(part))) for part in parts
        )

    def _drops_bars(self) -> bool:
        """The sign of what stood between them depends on the case."""
        left, right = ([part.label for part in subterms(side)].count("abs") for side in self.step.claim.sides)
        return left != right

    def _may_be_equation(self) -> bool:
        is_last, is_long = (
            self.place == len(self.chain.signs) - 1,
            min(map(size, self.step.claim.sides)) >= LONG,
        )
        return is_last and not is_long and cues.is_equated(self.chain)

    def _is_calculation(self) -> bool:
        """Whether it is meant to be exact and to hold in general, unlike an equation or an expansion."""
        chain, (left, right) = self.chain, self.step.claim.sides
        is_long = min(size(left), size(right)) >= LONG
        is_posed = self._may_be_equation() and (
            not self.place or right.op == "number" or distance(self.step.claim) > 1
        )
        if left.op == "number" or right == ZERO or is_posed or cues.may_be_inexact(chain):
            return False
        if right.op == "number" or (left.op == "name" and not free_keys(right) and size(right) < 4):
            return self.place > 0 and has(left, "add", "multiply", "divide", "over", "function")
        is_worked = (
            has(left, *_OPERATORS, "function") or cues.is_universal(chain) or is_worked_again(chain, right)
        )
        return len(chain.signs) > 1 or is_long or is_worked

    def _is_plainly_false(self) -> bool:
        """Whether no fact that we have missed could play a part, so that no edit need be found."""
        claim, first = self.step.claim, self.sides[0]
        if self._drops_bars() or Key("Delta") in claim.keys or self._may_be_equation():
            return False
        if cues.is_universal(self.chain) and self.diagnosis.exact_problem():
            return distance(claim) == 0 and not claim.has("call")
        if (
            claim.sign == "propto"
            or not self.diagnosis.is_closed()
            or not (self.place or has(claim.left, *_OPERATORS))
        ):
            return False
        if Key("C") in claim.keys or (first and first.op == "integral" and len(first.args) == 2):
            return False  # a constant of integration absorbs others
        # y = 3x + 1 = x^2 is an equation.
        return (
            len(free_keys(claim.left)) > 1
            or "ok" in self.statuses
            or bool(first and has(first, "call", *_OPERATORS))
        )

    def _may_convict(self, form: Form) -> bool:
        """Not if the step may give its left side a new meaning or new values, where a fact gave it others."""
        left, right = self.step.claim.sides
        if not any(matches(rule.pattern, left, rule.variables, {}) for rule in form.rules):
            return True
        is_own = not any(fact.is_convention for fact in form.used)
        return left.op in _NAMED and (self.place > 0 or (is_own and is_worked_again(self.chain, right)))

    def _slip(self, recovers: bool, needs: str) -> Verdict | None:
        diagnosis, claim = self.diagnosis, self.step.claim
        refuted, is_left_sound = list(diagnosis.refuted), self.statuses[-1:] == ["ok"]
        if not (recovers or (any(map(self._may_convict, refuted)) if refuted else is_left_sound)):
            return None
        # A hypothesis that a change of sign or factor can replace would remove a term, and is no excuse.
        kinds = ("transpose",) if not refuted else ("sign", "factor") if needs and not recovers else ()
        nearby = [side for side in self.sides[self.place + 2 : self.place + 3] if side and recovers]
        slip, edit, form = "", None, Form(claim)
        for is_right in (True,) if is_left_sound else (True, False):
            side, other = claim.sides[:: -1 if is_right else 1]
            if found := diagnosis.mending(is_right, kinds, nearby):
                if _may_be_another_convention(*found):
                    return None
                is_a_case = found[0].kind == "sign" and self._drops_bars()
                if not recovers and (
                    is_a_case or _states_a_property(found[0], side, other) or not self._may_convict(found[1])
                ):
                    return None
                slip, (edit, form) = found[0].words(side), found
                break
        if not (slip or (not needs and self._is_plainly_false())):
            return None
        detail = diagnosis.counterexample(form, edit) if refuted else "the shapes of its matrices do not fit"
        if not detail or diagnosis.is_excused():
            return None
        detail = "the ratio of the sides is not constant" if claim.sign == "propto" else detail
        return Verdict(Finding("wrong", detail, slip), form.used)


def _may_be_another_convention(edit: Edit, form: Form) -> bool:
    """Texts differ in the order of two indices, and in what F is."""
    conventions = {fact.text for fact in form.used if fact.is_convention} - {BAR}
    return bool(conventions) and (edit.kind == "index" or DENSITY_OF_F in conventions)


def _states_a_property(edit: Edit, side: Term, other: Term) -> bool:
    """Whether the edit undoes the step, as in f(-x) = f(x), swaps variables of one law, rescales a C, or
    counts the terms of a sum that has no range."""
    outer = list(along(side, edit.path))[:-1]
    is_averaged = any(part.op == "query" or (part.op == "call" and part.label) for part in outer)
    is_swap = is_averaged and any(part.op == "name" for part in outer) and edit.old.op != "add"
    is_a_value = any(part.op == "call" for part in outer) and not free_keys(other)
    is_absorbed = free_keys(edit.old) == {Key("C")}
    is_erased = has(side, "call") and any(  # lim f(2x) is lim f(x)
        part.op == "over" and part.label not in ("sum", "prod") and part.args[0].label in free_keys(outer[-1])
        for part in outer
    )
    has_no_range = any(part.op == "over" and len(part.args) == 2 for part in subterms(other))
    is_count = has_no_range and any(letter("n") in part.args for part in outer[-2:])
    return (
        is_alike(edit.applied(side), other) or is_swap or is_absorbed or is_count or is_a_value or is_erased
    )


def _may_be_operators(part: Term) -> Sequence[Term]:
    """What stands before a factor, or is raised."""
    heads = [each.args[0] if each.op == "power" else each for each in part.args[:-1]]
    return heads if part.op == "multiply" else part.args[1:] if part.op == "power" else ()


def _is_unknown_macro(part: Term) -> bool:
    return part.op == "name" and part.label.font == "unknown"
