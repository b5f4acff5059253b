"""Random claims, true and false, against exact evaluation on a grid."""

import operator
from fractions import Fraction as F
from itertools import product

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Abs, Add, Max, Min, Mul, Rational, S, symbols
from sympy.core.relational import Relational

from exactlearn.proof.verb import prove

x, y = symbols("x y", real=True)
GRID = [F(k, 4) for k in range(-8, 9)]
COMPARE = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, "!=": operator.ne, "==": operator.eq}
PLAIN = {Abs: abs, Max: max, Min: min, Add: lambda *terms: sum(terms)}
JOINS = [Add, Mul, Max, Min, operator.sub, lambda a, b: Abs(a) - b, lambda a, b: a**2 + b]

terms = st.recursive(
    st.sampled_from([x, y, 1 - x, x - y, 2 * x - 1, S.Half, S(2), S(-1), 1 / x, 1 / (1 + y)]),
    lambda part: st.builds(lambda join, a, b: join(a, b), st.sampled_from(JOINS), part, part),
    max_leaves=4,
)
ranges = st.sampled_from([[], [x >= 0, x <= 1], [x > 0, y >= 0], [x >= 0, x < 1, y > 0, y <= 1], [x <= y]])


def value(expr, point):
    if expr.is_Rational:
        return F(expr.p, expr.q)
    if expr.is_Symbol:
        return point[expr]
    args = [value(arg, point) for arg in expr.args]
    if expr.is_Mul:
        return args[0] * value(Mul(*expr.args[1:], evaluate=False), point)
    return args[0] ** args[1] if expr.is_Pow else PLAIN[type(expr)](*args)


def truth(relation, point):
    try:
        sign = relation.rel_op
        return COMPARE.get(sign, operator.gt)(value(relation.lhs, point), value(relation.rhs, point))
    except ZeroDivisionError:
        return None


@settings(max_examples=40, deadline=None, derandomize=True)
@given(terms, terms, st.sampled_from(list(COMPARE)), ranges, st.booleans())
def test_verdicts_agree_with_a_grid(left, right, sign, assuming, likely):
    right = left + right**2 if likely else right
    claim = Relational(left, right, sign)
    assume(claim.is_Relational)
    verdict = prove(claim, assuming)
    assume(verdict.claim.is_Relational)
    assert verdict.status != "unknown", verdict.reason
    assert verdict.derivation.verify()
    if verdict.status == "proved":
        points = ({x: a, y: b} for a, b in product(GRID, GRID[::2]))
        assert all(truth(claim, at) is not False for at in points if all(truth(c, at) for c in assuming))
    elif all(isinstance(number, Rational) for number in verdict.counterexample.values()):
        point = {symbol: F(number.p, number.q) for symbol, number in verdict.counterexample.items()}
        assert truth(claim, point) is False and all(truth(condition, point) for condition in assuming)
