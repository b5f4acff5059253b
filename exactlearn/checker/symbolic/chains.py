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
from .facts import Fact, distance
from .lowering import Choices, Lowering
from .questions import FAILURES, Relation, attempt
from .slips import Edit
from .solving import follows, solution_slip
from .terms import ZERO, Term, free_keys, has, is_alike, matches, size, subterms
from .verdicts import Background, Step, Verdict

SIGNS = ("=", "<", "<=", ">", ">=", "propto")
_MOST_READINGS = 5
_LONG = 9  # nodes, from which a side is a worked formula, and no longer a short statement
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
        while head is not None and head.op in ("function", "multiply") and head.args:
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
        if not step.suspects:
            _ = step.plain.likeliest  # for its refusal, which says what is not read
            return unchecked(_NOT_SHOWN)
        if needs := step.needs():
            return unchecked(step.suspects[0][1].counterexample(), needs=needs)
        return self._slip(place, step) or unchecked(_NOT_SHOWN, kind)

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
        if [sign.relation for sign in self.chain.signs[place : place + 2]] != ["=", "="] or self.sides[
            place + 2
        ] is None:
            return False
        step, _ = next(self._steps(place, place + 2, "="))
        return bool(step.quick_proof() or step.proof())

    def _slip(self, place: int, step: Step) -> Verdict | None:
        chain, (left, _, right) = self.chain, step.claim
        if (
            place
            and self.verdicts.get(place - 1, unchecked("")).finding.status == "wrong"
            and self._recovers(place - 1)
        ):
            return unchecked("it undoes the slip in the step before, which is reported there")
        if any(p.op == "over" and p.label.startswith("arg") for s in (left, right) for p in subterms(s)):
            return None
        if any(key.font == "unknown" for key in free_keys(left) | free_keys(right)) or (
            left.op == "number"
            or (
                right.op == "number"
                and not step.is_closed()
                and not (place and has(left, "add", "multiply", "divide"))
            )
        ):
            return None
        recovers = self._recovers(place)
        is_calculation = (
            place > 0
            or len(chain.signs) > 1
            or has(left, "query", "over", "integral", "derivative", "at", "function")
            or cues.is_universal(chain)
            or min(size(left), size(right)) >= _LONG
            or self._restates(step)
        )
        if not recovers and (not is_calculation or ZERO in (left, right) or cues.may_be_inexact(chain)):
            return None
        is_proportion = chain.signs[place].relation == "propto"
        slip, form = "", step.suspects[0][0]
        is_settled = place > 0 and self.verdicts.get(place - 1, unchecked("")).finding.status == "ok"
        for is_right in (True,) if is_settled else (True, False):
            if found := step.mending(is_right):
                side, other = (right, left) if is_right else (left, right)
                if not recovers and _is_the_point(found[0], side, other):
                    return None
                slip, form = found[0].words(side), found[1]
                break
        is_plain = (
            step.is_closed()
            and (place > 0 or has(left, "integral", "derivative", "over", "at"))
            and right.op != "number"
        )
        if len(free_keys(left)) == 1 and not (
            self.sides[0] and has(self.sides[0], "call", "query", "integral", "derivative", "over", "at")
        ):
            is_plain &= any(
                each.finding.status == "ok" for each in self.verdicts.values()
            )  # else it may be an equation
        is_plain |= (
            cues.is_universal(chain)
            and step.suspects[0][1].is_exact
            and distance(form.claim) == 0
            and not has(left, "call")
        )
        is_restated = place == 0 and any(
            matches(rule.pattern, left, rule.variables, {}) for rule in form.rules
        )
        if not recovers and (
            (is_restated and not self._restates(step))
            or (cues.is_posed(chain) and min(size(left), size(right)) < _LONG)
        ):
            return None
        if not (slip or is_plain) or not (detail := step.counterexample(form)) or step.is_excused():
            return None
        detail = "the ratio of the sides is not constant" if is_proportion else detail
        return Verdict(Finding("wrong", detail, slip), form.used)


def _is_the_point(edit: Edit, side: Term, other: Term) -> bool:
    """Whether the edit only undoes all that the step does, so that the step states a property."""
    return is_alike(edit.applied(side), other)
