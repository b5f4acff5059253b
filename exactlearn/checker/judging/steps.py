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
from . import algebra
from . import alternative_readings as alternatives
from .kinds import is_range
from .numeric import OK, NumericStep, Slack, entries, order, shown, slack_of
from .sides import ENCLOSED_DIGITS, Value, evaluate, plain_value

JUDGED = ("=", "~=", "<", "<=", ">", ">=", "!=")
_SIGNIFICANT_IF_ROUNDED = 3
_LONGEST_REASON = 200
_PARTS_TRIED = 200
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
    is_identity: bool = False
    is_refused: bool = False  # by the engine, perhaps after seconds of work
    is_settled: bool = False  # its sides were worked out, or have no value, so algebra has nothing to add
    false_algebra: Finding | None = None  # the verdict, if the chain turns out to be a calculation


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
    shown_exact: set[WrittenDecimal] = field(default_factory=set)
    values: dict[tuple[int, bool, frozenset[str]], Value] = field(default_factory=dict)
    done: list[Judged] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.plain = [plain_value(tree) if isinstance(tree, Tree) else None for tree in self.trees]

    def judge(self) -> list[Judged]:
        for place, sign in enumerate(self.chain.signs):
            try:
                self.done.append(self._step(place) if sign.relation in JUDGED else unchecked("it is no step"))
            except (NoClosedForm, TooLarge) as refusal:
                bounded = self._by_bounds(place) if isinstance(refusal, NoClosedForm) else None
                self.done.append(bounded or replace(unchecked(reason_of(refusal)), is_refused=True))
            except (ExactLearnError, *_GIVING_UP) as error:
                self.done.append(
                    replace(unchecked(reason_of(error)), is_settled=isinstance(error, Undefined))
                )
        if any(step.false_algebra for step in self.done) and self._is_calculation():
            self.done = [replace(step, finding=step.false_algebra or step.finding) for step in self.done]
        for place in range(1, len(self.done)):
            if self.done[place - 1].finding.status == self.done[
                place
            ].finding.status == "wrong" and self._recovers(place):
                self.done[place] = unchecked("it undoes the slip in the step before, which is reported there")
        return self.done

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
        unread_name = isinstance(first, Exception) and alternatives.looks_named(self.chain.sides[0].text)
        return (
            named or unread_name or any(step.is_identity for step in self.done)
        ) and not alternatives.is_solving(self.chain)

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
            if general.false_algebra:
                return general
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
        relation = self.chain.signs[place].relation
        conditions = tuple(dict.fromkeys(left.conditions + right.conditions))
        pairs = list(zip(entries(left.value), entries(right.value), strict=True))
        if not (left.is_modelled or right.is_modelled):
            return unchecked("it is symbolic")
        if relation not in ("=", "~=") and sources(left.value, right.value):
            return unchecked("an event")
        if relation not in ("=", "~="):
            holds = len(pairs) == 1 and algebra.always_holds(pairs[0][0], relation, pairs[0][1], conditions)
            return (
                Judged(OK)
                if holds
                else unchecked("it is not true of all values, and may be a condition on them")
            )
        open_pairs = [pair for pair in pairs if not algebra.is_identity(*pair, conditions)]
        if open_pairs and sources(left.value, right.value):
            return (
                Judged(OK, is_identity=True)
                if algebra.agree_at_every_draw(open_pairs)
                else unchecked("an event")
            )
        for one, other in open_pairs:
            if relation != "=" or one.free_symbols != other.free_symbols:
                return unchecked("it may be an equation or a definition: the sides have different symbols")
            trials = algebra.trials(one, other, conditions)
            if not trials or any(trial.holds for trial in trials):
                if all(trial.holds for trial in trials) and algebra.is_proved(
                    one, other, conditions, bool(trials)
                ):
                    continue
                return unchecked("it could not be shown to hold for all values of its symbols")
            equation = unchecked("it is no identity, and may be an equation")
            if algebra.holds_by_convention(one, other) or alternatives.about_algebra(
                self.chain, place, (left, right), self.setting
            ):
                return equation
            trial = trials[0]
            point = ", ".join(f"{symbol} = {value}" for symbol, value in trial.point.items())
            detail = (
                f"at {point} the left side is {shown(trial.left)}, and the right side is {shown(trial.right)}"
            )
            slip = "a sign is wrong" if algebra.is_identity(one, -other, ()) else ""
            return replace(equation, false_algebra=Finding("wrong", detail, slip))
        return Judged(OK, is_identity=True)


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
