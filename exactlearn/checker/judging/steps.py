"""The verdicts on the steps of one chain, under one reading."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

from sympy import Basic, Expr, MatrixBase, Tuple
from sympy.core.function import AppliedUndef

from exactlearn.errors import ExactLearnError, InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import processor_time
from exactlearn.limits.guard import guarded, within
from exactlearn.model.scope import sources

from ..findings import Finding
from ..formulas import Tree, Unreadable, lone_names, written_number
from ..formulas import tree as nodes
from ..formulas.numerals import Shifts, WrittenDecimal
from ..formulas.readings import chosen
from ..formulas.tree import Call, Division, InRound, Listing, MatrixOf, Over, QueryOf, holds, stem_of, walk
from ..items import Chain
from ..models.declaration_reader import is_defined_by
from ..models.declarations import Declaration
from ..models.model_builder import FormulaSetting
from . import alternative_readings as alternatives
from .kinds import is_range
from .numeric import OK, NumericStep, Slack, entries, order, slack_of
from .parametric import ParametricStep
from .sides import ENCLOSED_DIGITS, Value, evaluate, plain_value

JUDGED = ("=", "~=", "<", "<=", ">", ">=", "!=")
_SIGNIFICANT_IF_ROUNDED = 3
_LONGEST_REASON = 200
_PARTS_TRIED = 200
_STEP_SECONDS = 3.0  # for all its readings together
# SymPy's own ways of giving up on a formula that nobody foresaw.
_GIVING_UP = (ArithmeticError, TypeError, ValueError, NotImplementedError, RecursionError, AttributeError)
_PYTHON = re.compile(
    r"\*|\b(?:Piecewise|Dummy|oo|zoo|nan|True|False|None|pass|budget)\b|\b_\w|\w\w\(|\w=|[&~]"
)
_REFUSALS = {
    TooLarge: "it is too large to work out",
    Undefined: "it has no value",
    NoClosedForm: "no exact value was found for it",
    InvalidModel: "a law or a formula in it is not well formed",
}


@dataclass(frozen=True, slots=True)
class Judged:
    finding: Finding
    declarations: tuple[Declaration, ...] = ()
    is_refused: bool = False  # by the engine, perhaps after seconds of work
    is_settled: bool = False  # its sides were worked out, or have no value, so algebra has nothing to add
    may_hold: bool = False  # its time ran out, or it holds in some cases


def unchecked(reason: str) -> Judged:
    return Judged(Finding("unchecked", reason))


def reason_of(error: Exception) -> str:
    """The engine's own words serve unless they spell a formula, or give advice, as Python does."""
    text = str(error)
    if not isinstance(error, Unreadable) and _PYTHON.search(text) and ": it " in text:
        text = text[text.rindex(": it ") + 2 :]
    if not isinstance(error, Unreadable) and (_PYTHON.search(text) or not isinstance(error, ExactLearnError)):
        return next(
            (words for kind, words in _REFUSALS.items() if isinstance(error, kind)),
            "it could not be worked out",
        )
    return text if len(text) <= _LONGEST_REASON else text[:_LONGEST_REASON] + "..."


@dataclass
class ChainJudge:
    chain: Chain
    trees: Sequence[Tree | Exception]
    setting: FormulaSetting
    rounded_earlier: Collection[WrittenDecimal]  # short decimals that the document has shown to be rounded
    spent: dict[int, float] = field(default_factory=dict)  # the seconds on each step, under any reading
    shown_exact: set[WrittenDecimal] = field(default_factory=set)
    values: dict[tuple[int, bool, frozenset[str]], Value] = field(default_factory=dict)
    done: list[Judged] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.plain = [plain_value(tree) if isinstance(tree, Tree) else None for tree in self.trees]

    def judge(self) -> list[Judged]:
        for place, sign in enumerate(self.chain.signs):
            judge = self._verdict if self.plain[place] and self.plain[place + 1] else self._in_time
            self.done.append(judge(place) if sign.relation in JUDGED else unchecked("it is no step"))
        for place in range(1, len(self.done)):
            if self.done[place - 1].finding.status == self.done[
                place
            ].finding.status == "wrong" and self._recovers(place):
                self.done[place] = unchecked("it undoes the slip in the step before, which is reported there")
        return self.done

    def _in_time(self, place: int) -> Judged:
        start, left = processor_time(), seconds_of(_STEP_SECONDS) - self.spent.get(place, 0)
        try:
            if left > 0:
                return guarded(within)(left, lambda: self._verdict(place))
        except TooLarge:
            pass
        except ExactLearnError as error:
            return unchecked(reason_of(error))
        finally:
            self.spent[place] = self.spent.get(place, 0) + processor_time() - start
        return replace(unchecked(_REFUSALS[TooLarge]), is_refused=True, may_hold=True)

    def _verdict(self, place: int) -> Judged:
        try:
            return self._step(place)
        except TooLarge as refusal:
            return replace(unchecked(reason_of(refusal)), is_refused=True, may_hold=True)
        except NoClosedForm as refusal:
            return self._by_bounds(place) or replace(unchecked(reason_of(refusal)), is_refused=True)
        except (ExactLearnError, *_GIVING_UP) as error:
            return replace(unchecked(reason_of(error)), is_settled=isinstance(error, Undefined))

    def _by_bounds(self, place: int) -> Judged | None:
        """The verdict on a value with no closed form beside a written number, if both its bounds give it."""
        trees = self.trees[place : place + 2]
        if self.setting.bound is not None or not any(
            isinstance(tree, Tree) and written_number(tree, self.setting.reading) for tree in trees
        ):
            return None
        judges = [replace(self, setting=replace(self.setting, bound=end), values={}) for end in (0, 1)]
        with suppress(ExactLearnError, *_GIVING_UP):
            low, high = (judge._step(place) for judge in judges)
            orders = {
                order(*(judge._value(at, judge.setting).value for at in (place, place + 1)))
                for judge in judges
            }
            if len(orders) > 1:
                return unchecked(f"the sides agree to {ENCLOSED_DIGITS} digits, but were not proved equal")
            return low if low.finding.status == high.finding.status else None
        return None

    def _tree(self, place: int) -> Tree:
        tree = self.trees[place]
        if isinstance(tree, Exception):
            raise tree
        return tree

    def _value(self, place: int, setting: FormulaSetting) -> Value:
        if plain := self.plain[place]:
            return plain
        key = (place, setting.with_values, setting.factors)
        if key not in self.values:
            self.values[key] = evaluate(self._tree(place), setting)
        return self.values[key]

    def _is_calculation(self) -> bool:
        """Whether the chain works something out, and so is no equation that is being solved."""
        first = self.trees[0]
        named = isinstance(first, (Call, QueryOf)) or (
            isinstance(first, Over) and first.notation.below == "variable"
        )
        named = named or any(value.is_calculus for (place, *_), value in self.values.items() if place == 0)
        has_held = any(step.finding.status == "ok" for step in self.done)
        return (named or has_held) and not alternatives.is_solving(self.chain)

    def _recovers(self, place: int) -> bool:
        """Whether a = b = c holds without its middle."""
        signs = self.chain.signs
        if signs[place - 1].relation != "=" or signs[place].relation not in ("=", "~="):
            return False
        sides, trees = self.chain.sides, self.trees
        shorter = replace(self.chain, sides=(sides[place - 1], sides[place + 1]), signs=(signs[place],))
        (step,) = ChainJudge(
            shorter, (trees[place - 1], trees[place + 1]), self.setting, self.rounded_earlier
        ).judge()
        return step.finding.status in ("ok", "rounded")

    def _step(self, place: int) -> Judged:
        if self.plain[place] and self.plain[place + 1]:
            return self._compare(place, self.setting)
        relation, known = self.chain.signs[place].relation, self.setting.known
        first = self.trees[place]
        if self.chain.case and place == 0:
            return replace(unchecked("a hypothesis"), is_settled=True)
        if relation == "=" and place == 0 and isinstance(first, Tree) and self._names_something(first):
            return unchecked("an event" if known.is_random(first) else "a definition or an assignment")
        trees = self._tree(place), self._tree(place + 1)
        if reason := alternatives.before_judging(trees):
            return unchecked(reason)
        if is_range(self.chain, place, self.trees):
            return unchecked("a condition")
        lone = lone_names(trees[0]) | lone_names(trees[1])
        setting = replace(self.setting, factors=lone) if lone else self.setting
        # Algebra is judged for all values of its symbols first: a declared value could hide a slip.
        general = None
        if (
            known.by_name
            and (lone or any(holds(t, Call) for t in trees))
            and not any(map(known.is_modelled, trees))
        ):
            try:
                general = self._compare(place, replace(setting, with_values=False))
            except NoClosedForm as refusal:  # such as the integral of a function whose formula is declared
                general = unchecked(reason_of(refusal))
            if general.finding.status == "ok" and any(holds(tree, Division) for tree in trees):
                with suppress(NoClosedForm, TooLarge):  # but the declared values may make it divide by zero
                    self._compare(place, setting)
            if general.finding.status != "unchecked":
                return general
        particular = self._compare(place, setting)
        if general and particular.finding.status not in ("ok", "rounded"):
            only_functions = all(each.kind == "function" for each in particular.declarations)
            follows = alternatives.follows_from(self.chain, particular.declarations)
            if particular.declarations and not (follows or (only_functions and self._is_calculation())):
                return unchecked("it may be an equation, and not a calculation with the declared values")
        return particular

    def _names_something(self, tree: Tree) -> bool:
        if stem_of(tree) in ("e", "pi"):
            return not alternatives.is_near_constant(stem_of(tree), self.trees[1], self.setting)
        return is_defined_by(tree) or alternatives.has_index_above(tree)

    def _compare(self, place: int, setting: FormulaSetting) -> Judged:
        left, right = self._value(place, setting), self._value(place + 1, setting)
        used = tuple(dict.fromkeys(left.declarations + right.declarations))
        if left.value.is_Rational and left.value == right.value and self.chain.signs[place].relation == "=":
            self._note_exact(left, right)
            return Judged(OK, used)
        if not _alike(left.value, right.value):
            return unchecked("the sides are not numbers, or matrices, of one shape")
        if any(side.value.free_symbols or side.value.has(AppliedUndef) for side in (left, right)):
            return replace(self._symbolic(place, left, right), declarations=used)
        finding = self._numeric(place, left, right, setting).judge()
        if finding.status == "ok" and self.chain.signs[place].relation == "=":
            self._note_exact(left, right)
        if finding.status == "wrong":
            finding = alternatives.weigh(
                finding, self.chain, place, (left, right), (self._tree(place), self._tree(place + 1)), setting
            )
        return Judged(finding, used, is_settled=left.is_modelled or right.is_modelled or not used)

    def _note_exact(self, left: Value, right: Value) -> None:
        if right.decimals and not self._open(left):
            self.shown_exact.update(right.decimals)

    def _open(self, side: Value) -> set[WrittenDecimal]:
        """The decimals that may have been rounded. Beside 0.969, so may 0.007, to the same three places."""
        units = {
            decimal.unit for decimal, digits in side.decimals.items() if digits >= _SIGNIFICANT_IF_ROUNDED
        }
        return {
            decimal
            for decimal, digits in side.decimals.items()
            if decimal not in self.shown_exact
            and (
                digits >= _SIGNIFICANT_IF_ROUNDED
                or decimal in self.rounded_earlier
                or (decimal.unit in units and decimal.unit * 1000 <= 1)
            )
        }

    def _numeric(self, place: int, left: Value, right: Value, setting: FormulaSetting) -> NumericStep:
        relation, trees = self.chain.signs[place].relation, (self._tree(place), self._tree(place + 1))
        left_number, right_number = (written_number(tree, setting.reading) for tree in trees)
        if relation == "=" and not (
            self._open(left) or (place and self.done[-1].finding.status == "rounded")
        ):
            left_number = None
        if relation == "~=" and right_number:
            left_number = left_number if self._open(left) else None
        is_equation = relation in ("=", "~=")
        lists_numbers = is_equation and _lists_numbers(trees[1], setting)
        relation = "=" if lists_numbers else relation

        def inputs() -> set[WrittenDecimal]:
            found = set() if left_number and is_equation else self._open(left)
            if not (right_number and is_equation):
                found |= self._open(right) | self._roundings(trees[0], right, setting)
            found |= set(right.decimals) if lists_numbers else set()
            return found | alternatives.table_arguments((left, right))

        def sides_at(shifts: Shifts) -> tuple[Basic, Basic]:
            moved = replace(setting, shifts=shifts)
            return (
                left.value if left_number and is_equation else evaluate(trees[0], moved).value,
                right.value if right_number and is_equation else evaluate(trees[1], moved).value,
            )

        return NumericStep(
            left.value,
            relation,
            right.value,
            left_number,
            right_number,
            cache(inputs),
            sides_at,
            alternatives.is_about_spread(self.chain),
            lambda: _miscopies(trees, setting),
        )

    def _roundings(self, left: Tree, right: Value, setting: FormulaSetting) -> set[WrittenDecimal]:
        """The short decimals on the right that stand for a part of the left side, as 0.0024 for 0.1204/50."""
        short = [d for d, digits in right.decimals.items() if digits == _SIGNIFICANT_IF_ROUNDED - 1]
        found = set()
        for part in islice(walk(left), _PARTS_TRIED) if short else ():
            with suppress(ExactLearnError, *_GIVING_UP):
                value = evaluate(part, setting).value
                if (
                    isinstance(value, Expr)
                    and value.is_number
                    and written_number(part, setting.reading) is None
                ):
                    gaps = {decimal: abs(value) - decimal.value for decimal in short}
                    found |= {
                        d
                        for d, gap in gaps.items()
                        if gap != 0 and Slack(d.unit / 2, d.unit / 2).reaches(gap, gap)
                    }
        return found

    def _symbolic(self, place: int, left: Value, right: Value) -> Judged:
        relation, is_random = self.chain.signs[place].relation, bool(sources(left.value, right.value))
        if not (left.is_modelled or right.is_modelled):
            return unchecked("it is symbolic")
        if is_random and relation not in ("=", "~="):
            return unchecked("an event")
        conditions = tuple(dict.fromkeys(left.conditions + right.conditions))
        pairs = zip(entries(left.value), entries(right.value), strict=True)
        steps = (ParametricStep(one, relation, other, conditions) for one, other in pairs)
        step = next((step for step in steps if not step.is_proved()), None)
        if step is None:
            return Judged(OK)
        if is_random:
            return unchecked("an event")
        if relation not in ("=", "~="):
            return unchecked("it is not true of all values, and may be a condition on them")
        if relation != "=" or step.left.free_symbols != step.right.free_symbols:
            return unchecked("it may be an equation or a definition: the sides have different symbols")
        if len(entries(left.value)) == 1 and step.is_proved_in_range():
            return Judged(Finding("ok", "it holds within the range of the law"))
        if not self._is_calculation() or alternatives.about_parameters(
            self.chain, (left, right), self.setting
        ):
            return unchecked("it was not shown to be an identity, and may be an equation")
        if detail := step.counterexample():
            return Judged(Finding("wrong", detail))
        return replace(unchecked("it may hold for some values of its symbols only"), may_hold=True)


def _replaced(left: Tree, right: Tree, setting: FormulaSetting) -> list[tuple[Tree, Tree]]:
    """The smallest parts in which two formulas differ."""
    left, right = chosen(left, setting.reading), chosen(right, setting.reading)
    parts, others = nodes.children(left), nodes.children(right)
    is_alike = type(left) is type(right) and getattr(left, "notation", 0) is getattr(right, "notation", 0)
    if left == right or not (is_alike and parts and len(parts) == len(others)):
        return [(left, right)] * (left != right)
    return [pair for one, other in zip(parts, others, strict=True) for pair in _replaced(one, other, setting)]


def _miscopies(trees: tuple[Tree, Tree], setting: FormulaSetting) -> bool:
    """Whether the right side only puts decimals for parts of the left, and just one of them does not fit."""
    misfits = 0
    for part, figure in _replaced(*trees, setting):
        number = written_number(figure, setting.reading)
        if not number or number.is_integer or number.digits < _SIGNIFICANT_IF_ROUNDED:
            return False
        gap = evaluate(part, setting).value - number.value
        misfits += not slack_of(number, "~=").reaches(gap, gap)
    return misfits == 1


def _lists_numbers(tree: Tree, setting: FormulaSetting) -> bool:
    """Whether it is a matrix or tuple of written numbers, each of which may be rounded."""
    tree = chosen(tree, setting.reading)
    if isinstance(tree, InRound):
        return _lists_numbers(tree.operand, setting)
    return isinstance(tree, (MatrixOf, Listing)) and all(
        written_number(part, setting.reading) for part in nodes.children(tree)
    )


def _alike(left: Basic, right: Basic) -> bool:
    if not all(
        isinstance(entry, Expr) and not entry.is_Matrix for side in (left, right) for entry in entries(side)
    ):
        return False
    if isinstance(left, MatrixBase) and isinstance(right, MatrixBase):
        return left.shape == right.shape
    single = len(entries(left)) == len(entries(right)) == 1
    return single or (isinstance(left, Tuple) and isinstance(right, Tuple) and len(left) == len(right))
