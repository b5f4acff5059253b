"""From a tree to a term: which bracket is a call, which script an index, and which T a transpose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from sympy import Dummy, Expr, S

from ..formulas import Builder, Tree, Unreadable, spelling
from ..formulas import tree as nodes
from ..formulas.numerals import read_numeral
from ..formulas.patterns import pattern
from ..formulas.readings import chosen, may_be_binomial
from ..formulas.tree import Name, items_of, stem_of
from . import terms
from .conditionals import DOTS, members
from .progressions import progression
from .scripts import INDEX_LETTERS, NameLowering
from .terms import (
    EVENTS,
    HALF,
    MINUS_ONE,
    ONE,
    PARAMETER,
    TWO,
    Key,
    Op,
    Term,
    function,
    letter,
    minus,
    number,
    term,
)

_PARAMETERS = ("theta", "phi", "beta", "lambda", "alpha", "w")
_FUNCTIONS = ("f", "g", "h")
_ARGUMENTS = [letter(stem) for stem in ("x", "t", "s", "z", "u", "y", "theta")]
_MONOMIAL = ("multiply", "power", "number")
_WHOLE_SPACES = ("X", "Y", "Z", "Theta")  # below an integral
_LONGEST_NUMERAL = 40
_ALIASES = {"ln": "log", "inner product": "inner", "Phi^-1": "probit"}


def _from_expression(expr: Expr) -> Term:
    if expr.is_Rational:
        return number(Fraction(expr.p, expr.q))
    if expr.is_Symbol and expr.name.isalpha():
        return letter(expr.name)
    if expr is S.Infinity:
        return letter("infinity")
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow):
        raise Unreadable("the pattern before the dots is not certain")
    return term(
        "add" if expr.is_Add else "multiply" if expr.is_Mul else "power", *map(_from_expression, expr.args)
    )


class Lowering(NameLowering):
    means = 0  # how many stand round this place
    refusal = ""  # why the first part that is not read is not

    def __call__(self, tree: Tree) -> Term:
        """A part that is not read is an unknown function of its names, so that the rest may be judged."""
        method = getattr(self, tree.method, None)
        if method is None:
            raise Unreadable(
                "the dots have no pattern" if tree == nodes.DOTS else "a part of it is not a value"
            )
        bound = list(self.bound)
        try:
            return method(tree)
        except Unreadable as error:
            self.refusal, self.bound = self.refusal or str(error), bound
            head, names = terms.unread(tree), sorted(nodes.free_names(tree), key=repr)
            return term("call", head, *map(self._name, names), label=0) if names else head

    def on_numeral(self, tree: nodes.Numeral) -> Term:
        if len(tree.text) > _LONGEST_NUMERAL or len(tree.text.partition("e")[2]) > 3:
            raise Unreadable("a number in it is too long")
        return _from_expression(read_numeral(tree.text).value)

    def on_built(self, tree: nodes.Built) -> Term:
        return _from_expression(tree.value)

    def on_percent(self, tree: nodes.Percent) -> Term:
        return term("divide", self(tree.operand), number(100))

    def on_ambiguous(self, tree: nodes.Ambiguous) -> Term:
        return self(chosen(tree, self.choices.reading))

    def on_in_round(self, tree: nodes.Unary) -> Term:
        return self(tree.operand)

    on_in_square = on_in_round

    def on_set_of(self, tree: nodes.SetOf) -> Term:
        if len(tree.items) > 1:
            raise Unreadable("it is a set")
        return self(tree.items[0])

    def on_listing(self, tree: nodes.Listing) -> Term:
        return term("list", *self._listed(tree.items))

    def _listed(self, items: Sequence[Tree]) -> list[Term]:
        return [letter("...") if item == nodes.DOTS else self(item) for item in items]

    def on_name(self, tree: Name) -> Term:
        if tree.stem in ("1", "I") and (event := _event_below(tree)) and (tree.stem == "1" or self.means):
            return term("indicator", self(event))
        name = self._name(tree)
        if tree.primes == 1 and self.choices.primes_transpose and tree.stem not in INDEX_LETTERS:
            return term("transpose", name._replace(label=name.label._replace(primes=0)))
        return name

    def on_accented(self, tree: nodes.Accented) -> Term:
        operand = self(tree.operand)
        if (operand.op in EVENTS or is_set(operand)) and tree.accent == "bar":
            return term("not", operand)
        if tree.accent == "bar" and all(
            terms.is_letter(p) or p.op in _MONOMIAL for p in terms.subterms(operand)
        ):
            i, n = letter("i"), letter("n")  # the mean of x², or of xy
            member = terms.mapped(
                operand, lambda p: Term("name", p.label._replace(tag="#"), (i,)) if p.op == "name" else p
            )
            return term("divide", term("over", i, member, ONE, n, label="sum"), n)
        raise Unreadable("an accent stands on something other than a name")

    def on_subscripted(self, tree: nodes.Subscripted) -> Term:
        operand = self(tree.operand)
        if stem_of(tree.subscript) == "+":
            return function("max", operand, terms.ZERO)
        if operand.op == "function" and operand.label == "inner" and len(operand.args) == 1:
            return term(
                "query", term("list", *operand.args), term("list"), label=("E", spelling(tree.subscript))
            )
        label, indices = self._script(tree.subscript, Name(""))
        if label not in ("#", "#,#"):
            raise Unreadable("a subscript stands on something other than a name")
        return term("entry", operand, *indices)

    # Calls and products.

    def _split(self, tree: Tree) -> tuple[Tree, Tree] | None:
        """The name and the bracket of a call that is a product."""
        if not isinstance(tree, (nodes.Call, nodes.RaisedCall)) or len(tree.arguments) > 1:
            return None
        is_transposed = isinstance(tree, nodes.RaisedCall) and self._is_transposition(tree.exponent)
        is_bound = spelling(tree.name) in self.bound
        is_factor = (
            tree.name.stem not in _FUNCTIONS if is_bound else spelling(tree.name) in self.choices.factors
        )
        is_plain = isinstance(tree.arguments[0], Name) and not is_factor
        if isinstance(tree.arguments[0], (nodes.Given, *nodes.EVENTS)) or not (
            is_factor or (is_transposed and not is_plain)
        ):
            return None
        head = tree.name if isinstance(tree, nodes.Call) else nodes.Power(tree.name, tree.exponent)
        return head, nodes.InRound(tree.arguments[0])

    def _factors(self, tree: Tree) -> Iterator[Term]:
        """A power or a factorial after a(b + c) belongs to the bracket."""
        tree = chosen(tree, self.choices.reading)
        inner = nodes.children(tree)[0] if isinstance(tree, nodes.Power) or _is_postfix(tree) else tree
        if split := self._split(inner):
            yield self(split[0])
            if isinstance(tree, nodes.Power):
                yield self(nodes.Power(split[1], tree.exponent))
            else:
                yield self(tree.notation.of(split[1]) if isinstance(tree, nodes.Application) else split[1])
        elif isinstance(tree, (nodes.Juxtaposition, nodes.Multiplication)) and not nodes.has_dots(tree.items):
            for item in tree.items:
                yield from self._factors(item)
        else:
            yield self(tree)

    def _call(self, name: Name, arguments: Sequence[Tree]) -> Term:
        given = arguments[0] if isinstance(arguments[0], nodes.Given) else None
        asked = items_of(given.asked) if given else arguments
        points = self._listed([*asked, *(items_of(given.condition) if given else ())])
        head = self._name(name)
        if isinstance(below := name.subscript, Name) and below.stem in _PARAMETERS and not name.primes:
            # h_θ(x) is a function of θ too.
            points.append(self(below))
            head = self._name(Name(name.stem, None, 0, name.accent, name.font, name.superscript))
            head = head._replace(label=head.label._replace(tag=head.label.tag + PARAMETER))
            return term("call", head, *points, label=len(asked) if given or name.stem in "pq" else 0)
        if name == Name("p") and all(map(_is_event, points)):
            parts = term("and", *points[: len(asked)]) if len(asked) > 1 else points[0]
            return term("query", term("list", parts), term("list", *points[len(asked) :]), label=("P", ""))
        if not name.primes or len(points) > 1 or self.choices.primes_transpose:
            return term("call", head, *points, label=len(asked) if given else 0)
        variable = letter("·")
        slope = term("call", head._replace(label=head.label._replace(primes=0)), variable, label=0)
        for _ in range(name.primes):
            slope = term("derivative", variable, slope, label=False)
        return term("at", variable, slope, points[0])

    def on_call(self, tree: nodes.Call) -> Term:
        return (
            term("multiply", *self._factors(tree))
            if self._split(tree)
            else self._call(tree.name, tree.arguments)
        )

    def on_raised_call(self, tree: nodes.RaisedCall) -> Term:
        if self._split(tree):
            return term("multiply", *self._factors(tree))
        if tree.exponent == nodes.Negative(nodes.ONE):
            return self._call(
                Name(**{**vars(tree.name), "accent": tree.name.accent + "inverse"}), tree.arguments
            )
        return self._raised(self._call(tree.name, tree.arguments), tree.exponent)

    def _dotted(self, operator: str, items: Sequence[Tree]) -> list[Term]:
        try:
            before, general, last, after = pattern(items, Builder().build)
        except Unreadable:
            listed = [part for item in items for part in self._pieces(operator, item)]
            if found := progression(operator, listed):
                return found
            raise
        index = Dummy("iota", integer=True)
        self.bound.append(index.name)
        body = self(general(index - 1))
        self.bound.pop()
        whole = term("over", letter(index.name), body, ONE, _from_expression(last + 1), label=operator)
        return [*self.each(before), whole, *self.each(after)]

    def _pieces(self, operator: str, item: Tree) -> list[Term]:
        """The n(n - 1) before dots is two factors."""
        if (
            operator == "prod"
            and isinstance(item, nodes.Call)
            and item.name in nodes.free_names(item.arguments[0])
        ):
            return self.each([item.name, *item.arguments])
        return self._listed([item])

    def on_addition(self, tree: nodes.Addition) -> Term:
        return term(
            "add", *(self._dotted("sum", tree.items) if nodes.has_dots(tree.items) else self.each(tree.items))
        )

    def on_multiplication(self, tree: nodes.Several) -> Term:
        if nodes.has_dots(tree.items):
            return term("multiply", *self._dotted("prod", tree.items))
        *others, last = self._factors(tree)
        is_measure = (
            others[-1].op == "name" and others[-1].label.stem == "P" and others[-1].label.font != "bold"
        )
        if is_measure and last.op == "name" and last.label.stem in _FUNCTIONS:
            last = term("call", others.pop(), last, label=0)  # P_n f is a mean of f
        return term("multiply", *others, last) if others else last

    on_juxtaposition = on_multiplication

    def on_negative(self, tree: nodes.Negative) -> Term:
        return term("negative", self(tree.operand))

    def on_plus_or_minus(self, tree: nodes.PlusOrMinus) -> Term:
        return term("multiply", letter("±"), self(tree.operand))

    def on_division(self, tree: nodes.Division) -> Term:
        return term("divide", self(tree.top), self(tree.bottom))

    def _is_transposition(self, exponent: Tree) -> bool:
        if not isinstance(exponent, Name) or stem_of(exponent) not in ("T", "t"):
            return False
        is_marked = exponent.font == "upright"
        return is_marked or (exponent.stem in self.choices.transposes and exponent.stem not in self.bound)

    def _raised(self, base: Term, exponent: Tree) -> Term:
        exponent = chosen(exponent, self.choices.reading)
        if base == letter("e"):
            return function("exp", self(exponent))
        if self._is_transposition(exponent):
            is_row = base.op == "list" and DOTS not in base.args
            return term("transpose", term("matrix", *base.args, label=len(base.args)) if is_row else base)
        if isinstance(exponent, nodes.Negative) and self._is_transposition(exponent.operand):
            return term("transpose", term("power", base, MINUS_ONE))
        if stem_of(exponent) in ("dagger", "+", "-", "*"):
            return term("call", letter(stem_of(exponent)), base, label=0)
        return term("power", base, self(exponent))

    def on_power(self, tree: nodes.Power) -> Term:
        if self._split(tree.base):
            return term("multiply", *self._factors(tree))
        return self._raised(self(tree.base), tree.exponent)

    def on_application(self, tree: nodes.Application) -> Term:
        name = _ALIASES.get(tree.notation.name, tree.notation.name)
        if _is_postfix(tree) and self._split(tree.operands[0]):
            return term("multiply", *self._factors(tree))
        args = self._listed([item for operand in tree.operands for item in items_of(operand)])
        if name in ("max", "min") and (sample := members(args)):
            return term("over", letter("i"), sample[0], ONE, sample[1], label=name)
        if name == "infinity":
            return letter(name)
        if name == "transpose":
            variables = [each for each in _ARGUMENTS if each.label in terms.free_keys(args[0])]
            if variables and not self.choices.primes_transpose:
                return term("derivative", variables[0], *args, label=False)
            return term("transpose", *args)
        if name in ("root", "sqrt"):
            return term(
                "power", args[0], term("divide", ONE, args[1]) if args[1:] not in ([], [TWO]) else HALF
            )
        if name == "inner" and len(args) == 1:
            label = "E", spelling(tree.subscript) if tree.subscript else ""
            return term("query", term("list", *args), term("list"), label=label)
        if name == "norm":
            order = tree.subscript or nodes.TWO
            return function(name, *args, letter(spelling(order)) if isinstance(order, Name) else self(order))
        if name == "log" and tree.subscript and stem_of(tree.subscript) != "e":
            return term("divide", function(name, *args), function(name, self(tree.subscript)))
        if name == "inner" and tree.subscript:
            return term("call", letter(f"inner {spelling(tree.subscript)}"), *args, label=0)
        return function(name, *args)

    def on_matrix_of(self, tree: nodes.MatrixOf) -> Term:
        entries = [self(entry) for row in tree.rows for entry in row]
        if self.choices.reading.get("column") and may_be_binomial(tree):
            return function("binomial", *entries)
        return term("matrix", *entries, label=len(tree.rows[0]))

    # What binds a variable.

    def _inside(self, variable: Name, *trees: Tree) -> list[Term]:
        self.bound.append(spelling(variable))
        try:
            return self.each(trees)
        finally:
            self.bound.pop()

    def on_over(self, tree: nodes.Over) -> Term:
        name, domain = tree.notation.name, tree.domain
        body, *condition = self._inside(tree.variable, tree.body, *filter(None, [tree.condition]))
        if condition:
            guard = term("indicator", *condition)
            body = (
                term("multiply", guard, body)
                if name == "sum"
                else term("power", body, guard)
                if name == "prod"
                else function("restricted", body, guard)
            )
        if isinstance(domain, nodes.IntervalOf):
            low, high = self(domain.low), self(domain.high)
            is_counted = tree.notation.below == "range"
            ends = [
                term("add", low, ONE) if is_counted and domain.opening == "(" else low,
                minus(high, ONE)
                if is_counted and domain.closing == ")" and high != letter("infinity")
                else high,
            ]
        elif (
            isinstance(domain, nodes.SetOf)
            and nodes.has_dots(domain.items)
            and nodes.is_integer(domain.items[0])
        ):
            if len(domain.items) > 3 and domain.items[1] != nodes.Numeral(str(int(domain.items[0].text) + 1)):
                raise Unreadable("the dots do not run over consecutive integers")
            ends = [
                self(domain.items[0]),
                letter("infinity") if domain.items[-1] == nodes.DOTS else self(domain.items[-1]),
            ]
        elif isinstance(domain, nodes.SetOf) and name in ("sum", "prod") and not nodes.has_dots(domain.items):
            values = (
                terms.substituted(body, {self(tree.variable): value}) for value in self.each(domain.items)
            )
            return term("add" if name == "sum" else "multiply", *values)
        elif isinstance(domain, nodes.Towards):
            name, ends = name + domain.side, [self(domain.point)]
        else:
            ends = [] if domain is None else [self._region(domain)]
        return term("over", self._name(tree.variable), body, *ends, label=name)

    def _region(self, tree: Tree) -> Term:
        if isinstance(tree, (Name, nodes.Call)) and (found := self(tree)).op in ("name", "call"):
            return found
        names = sorted(
            (name for name in nodes.free_names(tree) if spelling(name) in self.bound), key=spelling
        )
        return Term("name", Key(spelling(tree), tag=",".join("#" * len(names))), tuple(self.each(names)))

    def on_integration(self, tree: nodes.Integration) -> Term:
        ends = (
            self.each([tree.low, tree.high])
            if tree.low and tree.high
            else [self._region(tree.low)]
            if tree.low and stem_of(tree.low) not in _WHOLE_SPACES
            else []
        )
        return term("integral", self._name(tree.variable), self(tree.body), *ends)

    def on_evaluation(self, tree: nodes.Evaluation) -> Term:
        variable, body = self._name(tree.variable), self(tree.body)
        low, *high = (term("at", variable, body, self(end)) for end in (tree.low, tree.high) if end)
        return minus(high[0], low) if high else low

    def on_differentiation(self, tree: nodes.Differentiation) -> Term:
        body, point = self(tree.body), None
        if tree.variable is not None:
            variable = self(tree.variable)
        elif body.op == "call" and len(body.args) == 2:  # ∇f(y) is the gradient of f, at y
            variable, point = letter("·"), body.args[1]
            body = body.with_args([body.args[0], variable])
        else:
            raise Unreadable("it is not said what the gradient is taken in")
        if variable.op == "name" and variable.label not in (keys := terms.free_keys(body)):
            bold = variable.label._replace(font="bold")  # its font is often forgotten
            variable = variable._replace(label=bold) if bold in keys else variable
        for _ in range(tree.order):
            body = term("derivative", variable, body, label=tree.is_gradient)
        return body if point is None else term("at", variable, body, point)

    # Events and questions.

    def on_query_of(self, tree: nodes.QueryOf) -> Term:
        name, label = tree.notation.name, spelling(tree.subscript) if tree.subscript else ""
        asks = tree.bodies[0].items if isinstance(tree.bodies[0], nodes.Conjunction) else ()
        if name == "P" and nodes.has_dots(asks) and isinstance(asks[0], Name) and _is_value(self(asks[0])):
            return self._call(Name("p"), [nodes.Given(*map(nodes.Listing, (asks, tree.given)))])
        self.means += 1
        bodies, given = self.each(tree.bodies), self._listed(tree.given)
        self.means -= 1
        items = [item for body in bodies for item in (body.args if body.op == "and" else [body])]
        if name == "P" and any(
            _is_value(item) for item in (*items, *given)
        ):  # a density, written with a capital
            head = self._name(Name("p", tree.subscript))
            return term("call", head, *items, *given, label=len(items) if given else 0)

        def asked(name: str, *parts: Term) -> Term:
            return term("query", term("list", *parts), term("list", *given), label=(name, label))

        if name == "SD":
            return term("power", asked("Var", *bodies), HALF)
        if name == "Corr" and len(bodies) == 2:
            spreads = (term("power", asked("Var", body), HALF) for body in bodies)
            return term("divide", asked("Cov", *bodies), term("multiply", *spreads))
        name = "Var" if name == "Cov" and len(bodies) == 1 else name
        if len(bodies) != (2 if name == "Cov" else 1) or name == "Corr":
            raise Unreadable(f"{name} has the wrong number of arguments")
        return asked(name, *bodies)

    def on_comparison(self, tree: nodes.Comparison) -> Term:
        sides = self.each(tree.sides)
        parts = [term("relation", *sides[at : at + 2], label=sign) for at, sign in enumerate(tree.signs)]
        return parts[0] if len(parts) == 1 else term("and", *parts)

    def on_element_of(self, tree: nodes.ElementOf) -> Term:
        among = tree.among
        if isinstance(among, nodes.IntervalOf):
            signs = ("<" if among.opening == "(" else "<=", "<" if among.closing == ")" else "<=")
            return self(nodes.Comparison((among.low, tree.element, among.high), signs))
        region = self._region(among)
        member = term(
            "call", *(region.args if region.op == "call" else [region]), self(tree.element), label=0
        )
        return term("relation", member, terms.ZERO, label=">")

    def _joined(self, op: Op, operator: str, tree: nodes.Several) -> Term:
        items = [item for each in tree.items for item in (each.items if type(each) is type(tree) else [each])]
        items = [item for each in items for item in (each.items if type(each) is type(tree) else [each])]
        return term(op, *(self._dotted(operator, items) if nodes.has_dots(items) else self.each(items)))

    def on_conjunction(self, tree: nodes.Conjunction) -> Term:
        return self._joined("and", "intersection", tree)

    def on_disjunction(self, tree: nodes.Disjunction) -> Term:
        return self._joined("or", "union", tree)

    def on_negation(self, tree: nodes.Negation) -> Term:
        return term("not", self(tree.operand))

    def on_indicator_of(self, tree: nodes.IndicatorOf) -> Term:
        return term("indicator", self(tree.operand))

    def on_case_list(self, tree: nodes.CaseList) -> Term:
        return term("cases", *(self(part) for case in tree.cases for part in case if part is not None))


def _event_below(name: Name) -> Tree | None:
    below = name.subscript
    is_event = isinstance(below, Name) and below.stem in "ABCEF" and not name.superscript
    return below if is_event or isinstance(below, nodes.EVENTS) else None


def _is_postfix(tree: Any) -> bool:
    return isinstance(tree, nodes.Application) and tree.notation.terminal == "POSTFIX"


def _is_event(item: Term) -> bool:
    """Whether it is surely one."""
    if item.op == "relation":
        return any(key.stem[0].isupper() for key in terms.free_keys(item))
    if item.op == "power" and item.args[1] in (letter("c"), letter("C")):
        return _is_event(item.args[0])
    if item.op == "name":
        return item.label.stem in ("A", "B", "C", "E", "Omega", "emptyset") and item.label.font != "bold"
    return is_set(item)


def is_set(item: Term) -> bool:
    return item.op in EVENTS[1:] or item.label in ("union", "intersection", "set difference")


def _is_value(item: Term) -> bool:
    """Whether it cannot be an event."""
    if item.op == "power" and item.args[1] in (letter("c"), letter("C")):
        return False
    if item.op == "name":
        return (
            (item.label.stem[0].islower() and len(item.label.stem) == 1)
            or item.label.font == "bold"
            or item.label.stem in _PARAMETERS
        )
    return item.op not in (*EVENTS, "over", "multiply", "function")
