"""From a tree to its value, under one reading. Subclasses give names and questions their meanings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy
from flint import fmpz
from sympy import And, Eq, Expr, ImmutableMatrix, Integer, Not, Or, Rational, Rel, S, Symbol, Tuple
from sympy.core.function import AppliedUndef

from exactlearn.errors import TooLarge, Undefined
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.reading import is_event

from . import arithmetic, functions
from . import tree as nodes
from .arithmetic import add, is_matrix, multiply, scalar, sign_of
from .bound_variables import MAX_TERMS, VariableBuilder
from .notations import SPELLINGS
from .numerals import read_numeral, read_repeating
from .readings import Reading, chosen, may_be_binomial
from .shapes import Function, Postfix, Superscript
from .tree import Name, Tree, Unreadable, free_names, lone_names, spelling, stem_of

MAX_WORK = 800_000  # in steps of short arithmetic, which is a few seconds
_SYMBOLIC_WORK = 15
_FUNCTION_WORK = 250
_CONSTANTS = {"e": S.Exp1, "pi": S.Pi}
_T = Symbol("T", real=True)
_MOST_MEMBERS = 500
_CHECKED = (Name, nodes.Call, nodes.RaisedCall, nodes.Over)
_NO_VALUE: dict[type[Tree], str] = {
    nodes.Dots: "the dots have no pattern",
    nodes.PlusOrMinus: "± gives it two values",
    nodes.Accented: "an accent stands on something other than a name",
    nodes.Subscripted: "a subscript stands on something other than a name",
    nodes.Given: "it is conditional on something, outside a probability or a mean",
}


def _check_plain(tree: Tree) -> None:
    """Refuses the marks on a name or an operator that its value would leave out."""
    if isinstance(tree, nodes.Over) and tree.condition:
        raise Unreadable("it is not said which indices meet a condition")
    if isinstance(tree, nodes.RaisedCall) and nodes.is_transposition(tree.exponent):
        raise Unreadable("it may be the transpose of a matrix that is not given")
    name = tree.name if isinstance(tree, (nodes.Call, nodes.RaisedCall)) else tree
    if not isinstance(name, Name):
        return
    if name.font == "unknown":
        raise Unreadable("unknown command \\" + name.stem.partition("{")[0])
    if name.superscript:
        raise Unreadable("a superscript may be an index, a label or a derivative")
    if name.stem.isdigit():
        raise Unreadable(f"this {name.stem} may be a vector or an indicator")
    if name.stem in nodes.MARKS or name.stem == "emptyset":
        raise Unreadable(f"the mark {name.stem} is not a value")


class Builder(VariableBuilder):
    """`factors` are the names that multiply a bracket after them; by default, the tree's lone names."""

    def __init__(self, reading: Reading | None = None, factors: frozenset[str] | None = None) -> None:
        self.reading = reading or {}
        self.factors = factors
        self.bound = {}
        self._root: Tree | None = None
        self._in_angle = False

    def build(self, tree: Tree) -> Any:
        if self._root is None:
            self._root, self.terms_left, self._work = tree, MAX_TERMS, 0
            try:
                return self.build(tree)
            except RecursionError:
                raise TooLarge("it is nested too deeply") from None
            finally:
                self._root = None
        method = getattr(self, tree.method, None)
        if method is None:
            raise Unreadable(_NO_VALUE.get(type(tree), "a part of it is not a value"))
        if isinstance(tree, _CHECKED):
            _check_plain(tree)
        value = method(tree)
        if isinstance(value, Rational):
            self._work += 1 + (int(arithmetic.bits(value) ** 1.5) >> 16)
        elif (
            type(tree) is Name
            and tree.font == "bold"
            and (type(value) is Symbol or isinstance(value, AppliedUndef))
        ):
            raise Unreadable(
                f"the bold {spelling(tree)} may be a vector or a matrix, and its entries are not given"
            )
        else:
            self._work += _FUNCTION_WORK if isinstance(tree, nodes.Application) else _SYMBOLIC_WORK
        if self._work > MAX_WORK:
            raise TooLarge("it takes too long to work out")
        return value

    def decimal(self, value: Rational, unit: Rational, digits: int) -> Expr:
        """What a decimal stands for, given the unit of its last digit and its significant digits."""
        return value

    def is_factor(self, name: Name) -> bool:
        """Whether this name multiplies a bracket after it, rather than being a function."""
        factors = lone_names(self._root or name) if self.factors is None else self.factors
        return spelling(name) in factors or spelling(name) in self.bound

    def on_numeral(self, tree: nodes.Numeral) -> Any:
        if tree.text.isdigit():
            return Integer(int(tree.text if len(tree.text) < 1000 else fmpz(tree.text)))
        return self.decimal(*read_numeral(tree.text)[:3])

    def on_percent(self, tree: nodes.Percent) -> Any:
        operand = chosen(tree.operand, self.reading)
        if isinstance(operand, nodes.Numeral):
            return self.decimal(*read_numeral(operand.text, -2)[:3])
        return self.number(operand) / 100

    def on_repeating(self, tree: nodes.Repeating) -> Any:
        return read_repeating(tree.text, tree.period)

    def on_built(self, tree: nodes.Built) -> Any:
        return tree.value

    def on_ambiguous(self, tree: nodes.Ambiguous) -> Any:
        return self.build(chosen(tree, self.reading))

    def on_in_round(self, tree: nodes.Unary) -> Any:
        return self.build(tree.operand)

    on_in_square = on_with_unit = on_in_round

    def on_degrees(self, tree: nodes.Degrees) -> Any:
        value = self.number(tree.operand)
        return value * S.Pi / 180 if self._in_angle else value

    def on_name(self, tree: Name) -> Any:
        key = spelling(tree)
        if key in self.bound:
            return self.bound[key]
        indices = self._indices(tree.subscript)
        if indices is None:
            return (tree.font != "bold" and _CONSTANTS.get(key)) or Symbol(key, real=True)
        if not all(index.is_Integer and abs(index.p) < 10**18 for index in indices):
            return sympy.Function(spelling(tree, lambda _: ""), real=True)(*indices)
        is_list = isinstance(tree.subscript, nodes.Listing) or any(not 0 <= index.p < 10 for index in indices)
        key = spelling(tree, lambda _: ("," if is_list else "").join(map(str, indices)))
        return self.bound.get(key, Symbol(key, real=True))

    def _indices(self, below: Tree | None) -> list[Expr] | None:
        """The values in a subscript that holds a bound variable."""
        if below is None or isinstance(below, nodes.Numeral):
            return None
        if not (isinstance(below, nodes.Built) or any(spelling(n) in self.bound for n in free_names(below))):
            return None
        if isinstance(below, nodes.Juxtaposition) and _lists_indices(below.items):
            return [self.number(part) for part in below.items]
        return [self.number(part) for part in nodes.items_of(below)]

    def _unknown_function(self, name: Name, arguments: Sequence[Tree], mark: str = "") -> Expr:
        indices = self._indices(name.subscript)
        label = spelling(name) if indices is None else spelling(name, lambda _: "")
        return sympy.Function(label + mark, real=True)(*(indices or ()), *map(self.number, arguments))

    def _as_factors(self, tree: Tree) -> tuple[Tree, Tree] | None:
        """The name and the bracket of a call that is a product."""
        if not isinstance(tree, (nodes.Call, nodes.RaisedCall)):
            return None
        inside, *others = tree.arguments
        if others or not self.is_factor(tree.name):
            return None
        head = tree.name if isinstance(tree, nodes.Call) else nodes.Power(tree.name, tree.exponent)
        if isinstance(inside, nodes.SetOf) and len(inside.items) == 1:
            inside = inside.items[0]
        return head, nodes.InRound(inside)

    def on_call(self, tree: nodes.Call) -> Any:
        if split := self._as_factors(tree):
            return self.combined(multiply, split)
        return self._unknown_function(tree.name, tree.arguments)

    def on_raised_call(self, tree: nodes.RaisedCall) -> Any:
        if split := self._as_factors(tree):
            return self.combined(multiply, split)
        return self._unknown_function(tree.name, (tree.exponent, *tree.arguments), "^")

    def on_addition(self, tree: nodes.Addition) -> Any:
        return self.combined(add, tree.items)

    def on_negative(self, tree: nodes.Negative) -> Any:
        value = self.build(tree.operand)
        return -(value if is_matrix(value) else scalar(value))

    def on_juxtaposition(self, tree: nodes.Juxtaposition) -> Any:
        if isinstance(tree.items[-1], nodes.Numeral) and isinstance(tree.items[-2], Name):
            raise Unreadable(f"no sign stands before {tree.items[-1].text[:20]}")
        return multiply([self.build(factor) for factor in tree.items])

    def on_multiplication(self, tree: nodes.Multiplication) -> Any:
        return self.combined(multiply, tree.items)

    def on_division(self, tree: nodes.Division) -> Any:
        top, bottom = self.build(tree.top), self.build(tree.bottom)
        if type(top) is type(bottom) is Integer and bottom.p.bit_length() + top.p.bit_length() < 1000:
            return Rational(top.p, bottom.p)
        return multiply([top, arithmetic.reciprocal(bottom)])

    def on_power(self, tree: nodes.Power) -> Any:
        if split := self._as_factors(tree.base):  # p(1-p)^2
            return self.combined(multiply, (split[0], replace(tree, base=split[1])))
        base, mark = self.build(tree.base), stem_of(tree.exponent)
        row = SPELLINGS.get("^" + mark)
        if isinstance(row, Superscript) and mark not in self.bound and row.fits(base):
            return row.meaning(base)
        exponent = self.build(tree.exponent)
        is_mark = isinstance(tree.exponent, Name) and tree.exponent.font == "upright"
        if exponent in (_T, -_T) and (is_mark or not scalar(base).is_number or base == 1):
            raise Unreadable("it may be the transpose of a matrix that is not given")
        return arithmetic.power(base, exponent)

    def on_application(self, tree: nodes.Application) -> Any:
        row, outer = tree.notation, self._in_angle
        if isinstance(row, Postfix) and (split := self._as_factors(tree.operands[0])):  # n(n-1)!
            return self.combined(multiply, (split[0], row.of(split[1])))
        self._in_angle = row.family == "circular" if isinstance(row, Function) else outer
        try:
            return row.meaning(self, tree)
        finally:
            self._in_angle = outer

    def on_over(self, tree: nodes.Over) -> Any:
        return tree.notation.meaning(self, tree)

    def on_query_of(self, tree: nodes.QueryOf) -> Any:
        raise Unreadable(f"{tree.notation.name} needs a declared model")

    def on_matrix_of(self, tree: nodes.MatrixOf) -> Any:
        if max(len(tree.rows), len(tree.rows[0])) > arithmetic.MOST_ROWS:
            raise TooLarge(f"a matrix has more than {arithmetic.MOST_ROWS} rows or columns")
        matrix = ImmutableMatrix([[self.number(entry) for entry in row] for row in tree.rows])
        return functions.binomial(*matrix) if self.reading.get("column") and may_be_binomial(tree) else matrix

    def on_listing(self, tree: nodes.Listing) -> Any:
        return Tuple(*self.elements(tree.items))

    def on_set_of(self, tree: nodes.SetOf) -> Any:
        """Curly brackets round a sum are brackets. Sets are not values."""
        if len(tree.items) > 1 or not isinstance(tree.items[0], nodes.Addition):
            raise Unreadable("it is a set")
        return self.build(tree.items[0])

    def event(self, tree: Tree) -> Any:
        value = self.build(tree)
        if isinstance(value, Tuple) and all(map(is_event, value)):
            return And(*value)
        if not is_event(value):
            raise Unreadable("the text does not say which event this is")
        return value

    def on_comparison(self, tree: nodes.Comparison) -> Any:
        if "~" in tree.signs:
            raise Unreadable("a law stands in a subscript")
        sides = [self.number(side) for side in tree.sides]
        return And(*map(_compared, sides, tree.signs, sides[1:]))

    def on_element_of(self, tree: nodes.ElementOf) -> Any:
        among = tree.among
        if isinstance(among, nodes.IntervalOf):
            signs = ("<" if among.opening == "(" else "<=", "<" if among.closing == ")" else "<=")
            return self.build(nodes.Comparison((among.low, tree.element, among.high), signs))
        if not isinstance(among, nodes.SetOf):
            raise Unreadable("the elements of a set are not listed")
        value, members = self.number(tree.element), self.elements(among.items)
        if len(members) > _MOST_MEMBERS:
            raise TooLarge(f"a set has more than {_MOST_MEMBERS} elements")
        return Or(*(Eq(value, scalar(member)) for member in members))

    def on_conjunction(self, tree: nodes.Conjunction) -> Any:
        return And(*map(self.event, tree.items))

    def on_disjunction(self, tree: nodes.Disjunction) -> Any:
        return Or(*map(self.event, tree.items))

    def on_negation(self, tree: nodes.Negation) -> Any:
        return Not(self.event(tree.operand))

    def on_indicator_of(self, tree: nodes.IndicatorOf) -> Any:
        return Indicator(self.event(tree.operand))

    def on_case_list(self, tree: nodes.CaseList) -> Any:
        pairs = []
        for value, condition in tree.cases:
            event = S.true if condition is None else self.event(condition)
            # A case that does not apply may well be undefined, so it is not built.
            if event is not S.false:
                pairs.append((self.number(value), event))
            if event is S.true:
                break
        if not pairs:
            raise Undefined("none of its cases applies")
        return Cases(pairs)


def _lists_indices(items: Sequence[Tree]) -> bool:
    """True of ij, i1 and 1i, but 2i is a product."""
    is_product = isinstance(items[0], nodes.Numeral) and items[0].text not in ("0", "1")
    return not is_product and all(isinstance(item, (Name, nodes.Numeral)) for item in items)


def _compared(left: Expr, relation: str, right: Expr) -> Any:
    relation = "==" if relation == "=" else relation
    order = sign_of(left - right) if left.is_number and right.is_number and left != right else None
    try:
        return Rel(left, right, relation) if order is None else Rel(order, 0, relation)
    except TypeError:
        raise Undefined("it compares something that is not a real number") from None
