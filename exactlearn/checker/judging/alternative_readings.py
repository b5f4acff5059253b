"""Reasons not to call a false step wrong: the writer may mean something that we do not see."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sympy import Basic, E, Expr, Integer, Rational, S, erf, erfc, pi

from exactlearn.errors import ExactLearnError, InvalidModel, Undefined

from ..documents.source import HOLE
from ..findings import Finding
from ..formulas import Tree, unit_of, written_number
from ..formulas.numerals import WrittenDecimal
from ..formulas.tree import (
    Application,
    Built,
    Comparison,
    Multiplication,
    Name,
    Numeral,
    Power,
    holds,
    is_integer,
    is_smaller,
    names_in,
    rewritten,
    walk,
)
from ..items import Chain
from ..models import cues
from ..models.declarations import Declaration
from ..models.laws import law_named
from ..models.model_builder import FormulaSetting
from . import textbook_approximations
from .kinds import is_hypothesis
from .numeric import Slack, sign, slack_of
from .sides import Value, evaluate

_SPREAD = re.compile(r"[Vv]ar|\\sigma|σ|SD|sd|\\mathbb\W*V")
_PI_AS_PROBABILITY = re.compile(r"1\s*[-−]\s*(?:\\pi|π)(?![A-Za-z])\s*(?![/^]|\\frac)")
_CONVERSIONS = [Integer(10) ** power for power in range(1, 10)] + [
    Integer(k) for k in (7, 12, 24, 60, 365, 3600)
]
_ENDLESS_NINES = re.compile(r"99\s*(?:\\[lc]?dots|\.\.\.|…)")
_ENTRY = re.compile(r"(?<![A-Za-z])P\s*(?:\\left)?\(\s*\d+\s*[,;]")
_IN_THOUSANDS = re.compile(r"\d{3,}0")
_THOUSANDTH = Rational(1, 1000)
_ROUNDED_WHOLE = range(2, 10)  # its number of digits
_HUNDREDTH = Rational(1, 100)


def is_solving(chain: Chain) -> bool:
    is_linked = chain.implication or any("arrow" in sign.written for sign in chain.signs)
    return is_linked or bool(cues.SOLVES.search(chain.before) or cues.is_supposed(chain.before))


def is_about_spread(chain: Chain) -> bool:
    return any(_SPREAD.search(side.text) for side in chain.sides)


def before_judging(trees: Sequence[Tree]) -> str:
    counts = (p for tree in trees for p in walk(tree) if isinstance(p, Application) and len(p.operands) == 2)
    for count in (each for each in counts if each.notation.name == "permutations"):
        top, bottom = count.operands
        if is_integer(top) and is_integer(bottom) and is_smaller(top, bottom):
            return f"P({top.text}, {bottom.text}) may be an entry of a matrix, or a value of a function"
    left, right = map(unit_of, trees)
    return "its sides have different units" if left and right and left != right else ""


def has_index_above(tree: Tree) -> bool:
    """Nobody writes w^0 alone for 1."""
    return (
        isinstance(tree, Power)
        and isinstance(tree.base, Name)
        and tree.base.stem != "e"
        and tree.exponent == Numeral("0")
    )


def is_near_constant(name: str, right: Tree | Exception, setting: FormulaSetting) -> bool:
    """Whether `\\pi = 3.1416` gives the constant's value, and not a new meaning to its letter."""
    number = None if isinstance(right, Exception) else written_number(right, setting.reading)
    constant = pi if name == "pi" else E
    return (
        number is not None and not number.is_integer and bool(abs(number.value - constant) < Rational(1, 10))
    )


def follows_from(chain: Chain, used: Iterable[Declaration]) -> bool:
    """Whether the words plainly say "let n = 10; then ...", and the step only puts in such values."""
    return (
        bool(cues.CONCLUDES.search(chain.before))
        and not is_solving(chain)
        and all(each.introduced for each in used)
    )


def table_arguments(sides: Sequence[Value]) -> set[WrittenDecimal]:
    """Normal tables are entered with two decimal places, so 0.67 there may stand for 2/3."""
    looked_up = (side for side in sides if side.value.has(erf, erfc))
    return {decimal for side in looked_up for decimal in side.decimals if decimal.unit == _HUNDREDTH}


def about_parameters(chain: Chain, sides: Sequence[Value], setting: FormulaSetting) -> bool:
    """Whether a false identity under a law may have another meaning, such as q = 1 - p or i² = -1."""
    letters = {str(symbol) for side in sides for symbol in side.value.free_symbols}
    return (
        {"p", "q"} <= letters
        or not letters.isdisjoint("ij")
        or bool(cues.EXPANDS.search(f"{chain.before} {chain.after}"))
        or (all(side.is_modelled for side in sides) and len(chain.signs) == 1)
        or any(digits >= 3 for side in sides for digits in side.decimals.values())
        or cues.has_proviso(chain)
        or any(_doubts_on_laws(chain, sides, setting))
    )


def weigh(
    finding: Finding,
    chain: Chain,
    place: int,
    sides: Sequence[Value],
    trees: Sequence[Tree],
    setting: FormulaSetting,
) -> Finding:
    """A false step between numbers: wrong, or unchecked if something speaks for another meaning."""
    if chain.signs[place].relation in ("=", "~=") and all(_is_real(side.value) for side in sides):
        for one, other in ((0, 1), (1, 0)):
            fits = partial(_gives, sides[other], trees[other], setting)
            if found := textbook_approximations.explained(finding, sides[one], trees[one], setting, fits):
                return found
    if chain.signs[place].relation == "=" and _is_round_figure(sides[0], trees[1], setting):
        return Finding("rounded", finding.detail)
    if reason := next(filter(None, _excuses(chain, place, sides, trees, setting)), ""):
        return Finding("unchecked", f"{finding.detail}, but {reason}")
    return replace(finding, slip=_strictness_slip(chain, place, sides, trees, setting) or finding.slip)


def _doubts_on_laws(chain: Chain, sides: Sequence[Value], setting: FormulaSetting) -> Iterable[str]:
    known = setting.known
    yield from (declaration.doubt for side in sides for declaration in side.declarations)
    if cues.DENIES.search(chain.after) or cues.DENIES.search(chain.before):
        yield "the text itself says that something here is false"
    if not any(side.is_modelled for side in sides):
        return
    if known.approximating:
        yield "the text speaks of approximating the law"
    if cues.CONDITIONS.search(chain.before) or known.is_conditioned(chain.before):
        yield "the sentence may condition on an event"
    if is_hypothesis(chain) and len(chain.signs) == 1:
        yield "it may be a hypothesis"
    others = known.laws_mentioned - {law_named(each.tree) for each in known.by_name.values()}
    if others and any(law_named(each.tree) for side in sides for each in side.declarations):
        yield f"the text also speaks of the {min(others)} law"


def _excuses(
    chain: Chain, place: int, sides: Sequence[Value], trees: Sequence[Tree], setting: FormulaSetting
) -> Iterable[str]:
    left, right = sides
    known, texts = setting.known, [side.text for side in chain.sides[place : place + 2]]
    yield from _doubts_on_laws(chain, sides, setting)
    if any(has_index_above(part) for tree in trees for part in walk(tree)):
        yield "the superscript may be an index"
    if any(map(_ENTRY.search, texts)) and (
        known.about_matrices or not right.value.is_Integer or right.value in (0, 1)
    ):
        yield "P may be a matrix, or a function"
    if cues.EXPANDS.search(chain.before) and not written_number(trees[1], setting.reading):
        yield "the text announces an approximation"
    if known.other_arithmetic and left.value.is_Integer and right.value.is_Integer:
        yield "the text works modulo a number, or in another base"
    if any(_PI_AS_PROBABILITY.search(side.text) for side in chain.sides):
        yield "π may be a probability here"
    if any(_ENDLESS_NINES.search(text) for text in texts):
        yield "the dots may stand for endless nines"
    if known.other_phi and any(r"\Phi" in text or "Φ" in text for text in texts):
        yield "Φ may be the integral from 0 here, or some other function"
    is_approximate, is_modelled = chain.signs[place].relation == "~=", left.is_modelled or right.is_modelled
    if is_modelled and is_approximate and HOLE in chain.before and _are_near(left.value, right.value):
        yield "the figure may come from a simulation in the code before it"
    if is_modelled and _is_real(left.value) and _is_real(right.value):
        yield from _other_models(sides, trees, setting)
        yield from _other_models(sides[::-1], trees[::-1], setting)
    if (left.declarations or right.declarations) and cues.has_proviso(chain):
        yield "a condition follows it"
    if not (left.value.is_number and right.value.is_number):
        return
    thousands = {
        d: d.value * 1000 for side in sides for d in side.decimals if d.unit == _THOUSANDTH and d.value >= 1
    }
    if thousands and len({evaluate(tree, replace(setting, shifts=thousands)).value for tree in trees}) == 1:
        yield "a point may stand between thousands"
    if any(map(unit_of, trees)) and any(
        _fits(left.value * k, right, trees[1], setting) for c in _CONVERSIONS for k in (c, 1 / c)
    ):
        yield "a unit may have been converted"
    if (
        "%" in texts[1]
        and ("100" in texts[0] and "%" not in texts[0])
        and _fits(left.value / 100, right, trees[1], setting)
    ):
        yield "the percent sign may be meant as a unit"


def _other_models(sides: Sequence[Value], trees: Sequence[Tree], setting: FormulaSetting) -> Iterable[str]:
    """The ways in which the first side would give the second."""
    if not sides[0].is_modelled or sides[1].value == 0:
        return
    gives = partial(_gives, sides[1], trees[1], setting)
    if any(law_named(each.tree) == "uniform" for each in sides[0].declarations):
        with suppress(InvalidModel, Undefined):
            if gives(evaluate(trees[0], replace(setting, on_integers=True)).value):
                yield "the uniform law may be meant on the integers"
    written = (p for tree in (trees[0], *(each.tree for each in sides[0].declarations)) for p in walk(tree))
    if any(is_integer(part) and _IN_THOUSANDS.fullmatch(part.text) for part in written):
        for factor in (k for each in (1000, 10**6) for k in (Integer(each), Rational(1, each))):
            with suppress(InvalidModel, Undefined):
                scaled = evaluate(rewritten(trees[0], partial(_with_bounds_times, factor)), setting).value
                values = [scaled] if holds(trees[0], Comparison) else [scaled * factor, scaled * factor**2]
                if sides[1].value != 1 and any(map(gives, values)):
                    yield "the law and the step may count in different units, such as thousands"


def _with_bounds_times(factor: Rational, tree: Tree) -> Tree:
    if not isinstance(tree, Comparison):
        return tree
    sides = (side if names_in(side) else Multiplication((Built(factor), side)) for side in tree.sides)
    return replace(tree, sides=tuple(sides))


def _is_round_figure(left: Value, right: Tree, setting: FormulaSetting) -> bool:
    """Work with decimals or roots may well end in a whole number of dollars; and 10^12 is a round figure."""
    if (
        isinstance(right, Power)
        and right.base == Numeral("10")
        and is_integer(right.exponent)
        and _is_real(left.value)
    ):
        return _are_near(left.value, evaluate(right, setting).value)
    number = written_number(right, setting.reading)
    if not (number and number.is_integer and number.digits in _ROUNDED_WHOLE and _is_real(left.value)):
        return False
    gap = left.value - number.value
    return bool(left.decimals or not left.value.is_Rational) and Slack(S.Half, S.Half).reaches(gap, gap)


def _are_near(one: Basic, other: Basic) -> bool:
    """Whether they are numbers that differ by less than a twentieth."""
    return _is_real(one) and _is_real(other) and sign(abs(other) / 20 - abs(one - other)) > 0


def _is_real(value: Basic) -> bool:
    return bool(isinstance(value, Expr) and value.is_number and not value.is_infinite)


def _gives(side: Value, tree: Tree, setting: FormulaSetting, value: Expr) -> bool:
    """Whether the side is this value, or it rounded to two digits or more."""
    number, gap = written_number(tree, setting.reading), (value - side.value).rewrite(erf).expand()
    return gap == 0 or (number is not None and number.digits > 1 and slack_of(number, "=").reaches(gap, gap))


def _fits(value: Rational, right: Value, tree: Tree, setting: FormulaSetting) -> bool:
    number, gap = written_number(tree, setting.reading), value - right.value
    return gap == 0 or (
        number is not None
        and gap.is_finite
        and slack_of(number, "~=" if not number.is_integer else "=").reaches(gap, gap)
    )


def _strictness_slip(
    chain: Chain, place: int, sides: Sequence[Value], trees: Sequence[Tree], setting: FormulaSetting
) -> str:
    """Whether the figure is that of the event with < and <= exchanged."""
    if not sides[0].is_modelled or not holds(trees[0], Comparison):
        return ""
    try:
        other = evaluate(trees[0], replace(setting, strictness_exchanged=True)).value
    except ExactLearnError:
        return ""
    fits = other != sides[0].value and other.is_number and _fits(other, sides[1], trees[1], setting)
    return "< and ≤ were exchanged: the end point is counted wrongly" if fits else ""
