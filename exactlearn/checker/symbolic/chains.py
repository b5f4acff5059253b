"""The verdicts on the symbolic steps of one chain, under the usual readings of its notation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from ..findings import Kind
from ..formulas import READINGS, Tree, ambiguities, written_number
from ..formulas import tree as nodes
from ..items import Chain
from ..models.cues import is_provided
from . import cues
from .conditionals import DOTS, asked, given, is_density, is_parameter, members
from .conviction import LONG, FailedStep, is_worked_again
from .equivalences import has_variables, is_up_to_a_constant, likely_variables
from .facts import Fact
from .forms import Background
from .lowering import Lowering
from .problems import FAILURES, QUICK_SECONDS, attempt
from .readings import readings
from .scripts import Choices
from .solving import follows, solution_slip
from .steps import Step, Verdict, unchecked
from .terms import ZERO, Relation, Term, free_keys, has, letter, size, subterms

_MOST_READINGS, _READINGS_WITH_FACTS = 5, 3
_SHORT = 5  # nodes, below which a side is a name or a bound
_NUMERIC_READINGS = ("log", "lg", "square", "angle")
_REASONS = {
    "definition": "a definition or an assignment",
    "condition": "a condition, or an equation being solved",
}


def _is_name(side: Term) -> bool:
    """Whether an equation with this side may give it its meaning: a name, or a function of names."""
    inner = side.args[0] if side.op == "power" and side.args[1].op == "number" else side
    return inner.op == "name" or (inner.op == "call" and all(size(arg) < _SHORT for arg in inner.args[1:]))


def _defines(left: Term, right: Term) -> bool:
    heads = {part.args[0] for part in subterms(right) if part.op == "call"}
    return _is_name(left) and (
        left.args[0] not in heads if left.op == "call" else left.label not in free_keys(right)
    )


def _variables_of(side: Term | None) -> list[list[Term]]:
    """Those of a density or its logarithm; and its parameters, in which it is a likelihood."""
    while side is not None and side.op in ("function", "multiply", "negative") and side.args:
        side = side.args[0]
    if side is None or side.op != "call":
        return [[]]
    found = []
    for items in (asked(side) if side.label else side.args[1:2], given(side)):
        sample = members(items) if items else None
        names = [Term("name", sample[0].label._replace(tag=""))] if sample else items
        names = [each.args[0] if each.op == "power" else each for each in names]
        found.append(names if all(each.op == "name" and each != DOTS for each in names) else [])
    return found if found[1] and is_density(side) and all(map(is_parameter, found[1])) else found[:1]


class ChainJudge:
    def __init__(
        self, chain: Chain, trees: Sequence[Tree | Exception], background: Background, earlier: Sequence[Fact]
    ) -> None:
        """`earlier` are the relations just before it, from which it may follow by solving."""
        self.chain, self.trees, self.earlier = chain, trees, earlier
        self.readings = list(readings([tree for tree in trees if isinstance(tree, Tree)], background.usage))
        self.refusals: dict[int, str] = {}  # of the parts that are taken for unknowns
        self.sides = [
            attempt(QUICK_SECONDS, partial(self._side, at, self.readings[0])) for at in range(len(trees))
        ]
        self.background = background
        self.verdicts: dict[int, Verdict] = {}

    def _side(self, place: int, choices: Choices) -> Term:
        tree = self.trees[place]
        if isinstance(tree, Exception):
            raise tree
        lowering = Lowering(choices)
        side = lowering(tree)
        self.refusals.setdefault(place, lowering.refusal)
        return side

    def _steps(self, first: int, last: int, sign: str) -> Iterator[tuple[Step, str]]:
        """The relation between two sides under each reading, with that reading in words."""
        trees = (tree for tree in (self.trees[first], self.trees[last]) if isinstance(tree, Tree))
        kinds = sorted(frozenset().union(*map(ambiguities, trees)).difference(_NUMERIC_READINGS))
        usual, *others = self.readings
        options = [(replace(usual, reading={**usual.reading, kind: 1}), READINGS[kind][1]) for kind in kinds]
        seen = set()
        for choices, words in [(usual, ""), *options, *((each, "") for each in others)]:
            try:
                claim = Relation(self._side(first, choices), sign, self._side(last, choices))
            except FAILURES:
                if choices is usual:
                    raise
                continue
            if claim not in seen:
                seen.add(claim)
                for variables in self._variables(claim):
                    yield Step(claim, replace(self.background, variables=variables)), words

    def _variables(self, claim: Relation) -> list[list[Term]]:
        """In which its sides may be proportional, or differ by a constant."""
        if not is_up_to_a_constant(claim):
            return [[]]
        found = [each for each in _variables_of(self.sides[0]) if has_variables(claim, each)]
        found = found[-1:] if cues.is_a_likelihood(self.chain) else found
        return found or [[each] for each in likely_variables(claim)[:2]] or [[]]

    def judge(self, place: int) -> Verdict:
        sign = self.chain.signs[place].relation
        is_elided = place and self.trees[place] == nodes.DOTS and self.chain.signs[place - 1].relation == "="
        steps = list(islice(self._steps(place - bool(is_elided), place + 1, sign), _MOST_READINGS))
        step = steps[0][0]
        kind = self._kind(place, step.claim)
        if kind == "condition" and sign != "=" and not self.chain.link:
            is_bare = sum(map(size, step.claim.sides)) < _SHORT
            return (not is_bare and step.quick_proof()) or unchecked("a condition", kind)
        if found := self._proof(steps, kind) or self._otherwise(place, step, kind):
            return found
        if is_elided:
            return unchecked("the steps before it are left out")
        if kind != "claim" and not (place == 0 and is_worked_again(self.chain, step.claim.right)):
            return unchecked(_REASONS[kind], kind)
        statuses = [self.verdicts[at].finding.status if at in self.verdicts else "" for at in range(place)]
        if statuses[-1:] == ["wrong"] and self._recovers(place - 1):
            return unchecked("it undoes the slip in the step before, which is reported there")
        is_sure = self._is_read_surely(step.claim)
        options = [
            FailedStep(each, self.chain, place, self.sides, statuses, is_sure)
            for each, _ in steps[:_READINGS_WITH_FACTS]
        ]
        failed = min(options, key=lambda each: each.diagnosis.distance)
        verdict = failed.verdict(failed.may_be_slip() and self._recovers(place))
        is_open = verdict.finding.status == "unchecked" and not verdict.finding.needs
        if is_open and kind != "claim":
            return unchecked(_REASONS[kind], kind)
        refusal = self.refusals[place] or self.refusals[place + 1]
        return unchecked(refusal) if is_open and refusal else verdict

    def _is_read_surely(self, claim: Relation) -> bool:
        """Not if a name has a raised t or T that may be a power, a transpose or an index."""
        powers = (part for side in claim.sides for part in subterms(side) if part.op == "power")
        return len({choices.transposes for choices in self.readings}) == 1 or not any(
            part.args[0].op == "name"
            and part.args[0].label.stem != "gamma"
            and part.args[1] in map(letter, "tT")
            for part in powers
        )

    @staticmethod
    def _proof(steps: Sequence[tuple[Step, str]], kind: Kind) -> Verdict | None:
        """What looks like a definition is a claim only if some fact rewrites it."""
        for step, words in steps if kind != "definition" else ():
            if found := step.quick_proof():
                return replace(found, reading=words)
        for step, words in steps[:_READINGS_WITH_FACTS]:
            if (kind != "definition" or len(step.forms) > 1) and (found := step.proof()):
                return replace(found, reading=words)
        return None

    def _otherwise(self, place: int, step: Step, kind: Kind) -> Verdict | None:
        """As a rounding, or as a step of solving."""
        tree, sign = self.trees[place + 1], step.claim.sign
        figure = (
            written_number(tree, {}) if isinstance(tree, Tree) and sign == "=" and kind == "claim" else None
        )
        if figure and (found := step.rounding(figure)):
            return found
        solving = step.claim, self.earlier, self.background, self.chain
        return (follows(*solving) or solution_slip(*solving)) if place == 0 and sign != "propto" else None

    def _kind(self, place: int, claim: Relation) -> Kind:
        chain, (left, sign, right) = self.chain, claim
        is_last, is_alone = place == len(chain.signs) - 1, len(chain.signs) == 1
        if sign == "propto":
            is_new = _is_name(left) and not has(right, "call", "query")
            return "definition" if place == 0 and is_new else "claim"
        if sign != "=":
            is_range = all(side is None or size(side) < _SHORT for side in self.sides)
            return (
                "condition" if is_range or (is_provided(chain.before) and not chain.is_displayed) else "claim"
            )
        if (place == 0 and _defines(left, right)) or (
            is_last and right.op == "name" and not free_keys(right) <= free_keys(left)
        ):
            return "definition"
        is_stationary = (
            place and is_last and right == ZERO and self.sides[0] and has(self.sides[0], "derivative")
        )
        is_posed = cues.is_posed(chain) and (is_alone or (is_last and right.op == "number"))
        is_assumed = is_alone and cues.is_introduced(chain) and size(left) < LONG
        return "condition" if is_stationary or is_posed or is_assumed else "claim"

    def _recovers(self, place: int) -> bool:
        """Whether a = b = c holds without its middle."""
        signs = [sign.relation for sign in self.chain.signs[place : place + 2]]
        if (
            len(signs) < 2
            or not set(signs) <= {"=", "propto"}
            or None in (self.sides[place], self.sides[place + 2])
        ):
            return False
        step, _ = next(self._steps(place, place + 2, "propto" if "propto" in signs else "="))
        return bool(step.quick_proof() or step.proof())
