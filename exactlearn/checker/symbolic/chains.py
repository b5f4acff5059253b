"""The verdicts on the symbolic steps of one chain, under the usual readings of its notation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

from ..findings import Finding, Kind
from ..formulas import READINGS, Tree, ambiguities, written_number
from ..items import Chain
from ..models.cues import is_provided
from . import cues
from .facts import Fact, Form, distance
from .lowering import Choices, Lowering
from .questions import FAILURES, MISFIT, Relation, attempt
from .solving import follows, solution_slip
from .terms import ZERO, Op, Term, along, free_keys, has, is_alike, matches, size, subterms
from .verdicts import Background, Step, Verdict

SIGNS = ("=", "<", "<=", ">", ">=", "propto")
_MOST_READINGS = 5
_LONG = 9  # nodes, from which a side is a worked formula, and no longer a short statement
_OPERATORS: tuple[Op, ...] = ("query", "over", "integral", "derivative", "at")
_NOT_SHOWN = "it does not follow from what the text has stated"


def unchecked(reason: str, kind: Kind = "claim", needs: str = "") -> Verdict:
    return Verdict(Finding("unchecked", reason, kind=kind, needs=needs))


def is_name(side: Term) -> bool:
    """Whether an equation with this side may give it its meaning: a name, or a function of names."""
    inner = side.args[0] if side.op == "power" and side.args[1].op == "number" else side
    return inner.op == "name" or (inner.op == "call" and all(size(arg) < 5 for arg in inner.args[1:]))


class ChainJudge:
    def __init__(
        self, chain: Chain, trees: Sequence[Tree | Exception], background: Background, earlier: Sequence[Fact]
    ) -> None:
        """`earlier` are the relations just before it, from which it may follow by solving."""
        self.chain, self.trees, self.background, self.earlier = chain, trees, background, earlier
        self.readings = list(background.usage.readings([tree for tree in trees if isinstance(tree, Tree)]))
        self.background = replace(background, variables=self._proportional_in())
        self.verdicts: dict[int, Verdict] = {}

    def side(self, place: int, choices: Choices | None = None) -> Term:
        tree = self.trees[place]
        if isinstance(tree, Exception):
            raise tree
        return Lowering(choices or self.readings[0])(tree)

    @cached_property
    def sides(self) -> list[Term | None]:
        return [attempt(1, partial(self.side, place)) for place in range(len(self.trees))]

    def _steps(self, first: int, last: int, sign: str) -> Iterator[tuple[Step, str]]:
        """The relation between two sides under each reading, with that reading in words."""
        kinds = sorted(
            frozenset().union(
                *(ambiguities(t) for t in (self.trees[first], self.trees[last]) if isinstance(t, Tree))
            )
        )
        usual = self.readings[0]
        options = [(usual, "")]
        options += [
            (replace(usual, reading={kind: 1}), READINGS[kind][1])
            for kind in kinds
            if kind not in ("log", "lg", "square", "angle")
        ]
        options += [(choices, "") for choices in self.readings[1:]]
        seen = set()
        for choices, words in options:
            try:
                claim = Relation(self.side(first, choices), sign, self.side(last, choices))
            except FAILURES:
                if choices is usual:
                    raise
                continue
            if claim not in seen:
                seen.add(claim)
                yield Step(claim, self.background), words

    def _proportional_in(self) -> tuple[Term, ...]:
        """The variables of the density or likelihood with which the chain starts."""
        head = self.sides[0]
        while head is not None and head.op in ("function", "multiply", "negative") and head.args:
            head = head.args[0]
        variables = head.args[1 : (head.label or 1) + 1] if head is not None and head.op == "call" else ()
        return variables if all(each.op == "name" for each in variables) else ()

    def judge(self, place: int) -> Verdict:
        self.verdicts[place] = self._verdict(place)
        return self.verdicts[place]

    def _verdict(self, place: int) -> Verdict:
        sign = self.chain.signs[place].relation
        steps = list(islice(self._steps(place, place + 1, sign), _MOST_READINGS))
        step = steps[0][0]
        left, right = self.side(place), self.side(place + 1)
        kind = self._kind(place, left, right)
        if kind == "condition" and sign != "=" and not self.chain.link:
            return (size(left) + size(right) > 4 and step.quick_proof()) or unchecked("a condition", kind)
        for each, words in steps if kind != "definition" else ():
            if found := each.quick_proof():
                return replace(found, reading=words)
        for each, words in steps[:3]:
            if (kind != "definition" or len(each.forms) > 1) and (found := each.proof()):
                return replace(found, reading=words)
        figure = written_number(tree, {}) if isinstance(tree := self.trees[place + 1], Tree) else None
        if figure and sign == "=" and kind == "claim" and (found := step.rounding(figure)):
            return found
        if (
            place == 0
            and sign != "propto"
            and (found := follows(step.claim, self.earlier, self.background, self.chain))
        ):
            return found
        if place == 0 and (found := solution_slip(step.claim, self.earlier, self.background, self.chain)):
            return found
        if kind != "claim" and not (place == 0 and self._restates(step)):
            return unchecked(
                "a definition or an assignment"
                if kind == "definition"
                else "a condition, or an equation being solved",
                kind,
            )
        return self._failure(place, step)

    def _kind(self, place: int, left: Term, right: Term) -> Kind:
        chain = self.chain
        is_last = place == len(chain.signs) - 1
        if chain.signs[place].relation == "propto":
            return "definition" if place == 0 and is_name(left) and not has(right, "call") else "claim"
        if chain.signs[place].relation != "=":
            is_short = all(side is None or size(side) < 5 for side in self.sides)
            return (
                "condition" if is_short or (is_provided(chain.before) and not chain.is_displayed) else "claim"
            )
        if (
            place == 0
            and is_name(left)
            and left.label not in free_keys(right)
            and not (
                left.op == "call"
                and any(p.op == "call" and p.args[0] == left.args[0] for p in subterms(right))
            )
        ):
            return "definition"
        if is_last and is_name(right) and right.op == "name" and not free_keys(right) <= free_keys(left):
            return "definition"
        if is_last and place and right == ZERO and self.sides[0] and has(self.sides[0], "derivative"):
            return "condition"
        is_posed = cues.is_posed(chain) and (len(chain.signs) == 1 or (is_last and right.op == "number"))
        return (
            "condition"
            if is_posed or (len(chain.signs) == 1 and cues.is_introduced(chain) and size(left) < _LONG)
            else "claim"
        )

    def _restates(self, step: Step) -> bool:
        """Whether it works out again what has a formula already."""
        return cues.is_concluded(self.chain) and size(step.claim.right) >= _LONG - 2

    def _recovers(self, place: int) -> bool:
        """Whether a = b = c holds without its middle."""
        signs = [sign.relation for sign in self.chain.signs[place : place + 2]]
        if signs != ["=", "="] or self.sides[place + 2] is None:
            return False
        step, _ = next(self._steps(place, place + 2, "="))
        return bool(step.quick_proof() or step.proof())

    def _status(self, place: int) -> str:
        return self.verdicts[place].finding.status if place in self.verdicts else ""

    def _failure(self, place: int, step: Step) -> Verdict:
        """The verdict on a step that is not proved."""
        if self._status(place - 1) == "wrong" and self._recovers(place - 1):
            return unchecked("it undoes the slip in the step before, which is reported there")
        refusal = step.plain.refusal()
        if not (step.suspects or refusal == MISFIT):
            return unchecked(refusal or _NOT_SHOWN)
        needs, recovers = step.needs() if step.suspects else "", self._recovers(place)
        if self._may_be_wrong(place, step, recovers) and (found := self._slip(place, step, recovers, needs)):
            return found
        return (
            unchecked(step.suspects[0][1].counterexample(), needs=needs)
            if needs
            else unchecked(refusal or _NOT_SHOWN)
        )

    def _may_be_wrong(self, place: int, step: Step, recovers: bool) -> bool:
        """Whether it was meant as an exact calculation, and all its notation is known."""
        chain, (left, _, right) = self.chain, step.claim
        parts = [*subterms(left), *subterms(right)]
        if any(
            p.label in ("argmin", "argmax") or (p.op == "name" and p.label.font == "unknown") for p in parts
        ):
            return False
        if len({choices.transposes for choices in self.readings}) > 1:
            return False
        if recovers:
            return True
        is_long = min(size(left), size(right)) >= _LONG
        is_last = place == len(chain.signs) - 1
        if (
            left.op == "number"
            or right == ZERO
            or cues.may_be_inexact(chain)
            or (is_last and not is_long and cues.is_equated(chain))
        ):
            return False
        if right.op == "number":
            return step.is_closed() or (place > 0 and has(left, "add", "multiply", "divide", "over"))
        is_worked = has(left, *_OPERATORS, "function") or cues.is_universal(chain) or self._restates(step)
        return len(chain.signs) > 1 or is_long or is_worked

    def _is_plainly_false(self, place: int, step: Step) -> bool:
        """Whether it is a calculation in which no fact that we have missed could play a part."""
        (left, _, right), first = step.claim, self.sides[0]
        if cues.is_universal(self.chain) and step.suspects and step.suspects[0][1].is_exact:
            return distance(step.claim) == 0 and not has(left, "call")
        if not step.is_closed() or right.op == "number" or not (place or has(left, *_OPERATORS)):
            return False
        is_named = first is not None and has(first, "call", *_OPERATORS)
        return (
            len(free_keys(left)) > 1 or is_named or "ok" in map(self._status, self.verdicts)
        )  # y = 3x + 1 = x^2 is an equation

    def _may_convict(self, place: int, step: Step, form: Form) -> bool:
        """Not if the step may give its left side a new meaning or new values, where a fact gave it others."""
        left = step.claim.left
        if not any(matches(rule.pattern, left, rule.variables, {}) for rule in form.rules):
            return True
        if left.op not in ("name", "call", "query", "derivative", "at", "power"):
            return False
        return place > 0 or (self._restates(step) and not any(fact.is_convention for fact in form.used))

    def _slip(self, place: int, step: Step, recovers: bool, needs: str) -> Verdict | None:
        """A hypothesis that a change of sign or factor can replace would remove a term, and is no excuse."""
        left, sign, right = step.claim
        is_settled = self._status(place - 1) == "ok"
        is_open = (
            any(self._may_convict(place, step, form) for form, _ in step.suspects)
            if step.suspects
            else is_settled
        )
        if not (recovers or is_open):
            return None
        kinds = ("transpose",) if not step.suspects else ("sign", "factor") if needs and not recovers else ()
        slip, form = "", step.suspects[0][0] if step.suspects else Form(step.claim)
        for side, other in [(right, left)] if is_settled else [(right, left), (left, right)]:
            if found := step.mending(
                side is right, kinds, self.sides[place + 2 : place + 3] if recovers else ()
            ):
                edit, form = found
                if not recovers and is_alike(edit.applied(side), other):
                    return None  # the change is all that the step does, so it states a property
                if (
                    not recovers
                    and edit.kind == "index"
                    and any(part.op == "query" for part in along(side, edit.path))
                ):
                    return None  # the variables may have one law
                slip = edit.words(side)
                break
        if not (slip or (not needs and self._is_plainly_false(place, step))) or not (
            recovers or self._may_convict(place, step, form)
        ):
            return None
        detail = step.counterexample(form) if step.suspects else "the shapes of its matrices do not fit"
        if not detail or step.is_excused():
            return None
        return Verdict(
            Finding("wrong", "the ratio of the sides is not constant" if sign == "propto" else detail, slip),
            form.used,
        )
