"""Two readings of one formula: in exactlearn's symbols, and by plain arithmetic at a point."""

from functools import reduce
from itertools import product
from operator import add

import numpy as np
import sympy
from sympy import ImmutableMatrix, IndexedBase, MatrixSymbol, Rational, S, Symbol

import exactlearn as el

n, d = sympy.symbols("n d", integer=True, positive=True)
a, b = sympy.symbols("a b", real=True)
t, h = Symbol("t", positive=True), Symbol("h", nonnegative=True)
m = Symbol("m", integer=True, nonnegative=True)
z, q, r = IndexedBase("z", real=True), IndexedBase("q", real=True), IndexedBase("r", positive=True)
SHAPES = {"A": (n, n), "B": (n, n), "X": (n, d), "W": (n, d), "D": (d, d), "u": (n, 1), "v": (n, 1)}
MATRICES = {name: MatrixSymbol(name, *shape) for name, shape in SHAPES.items()}
JOINT = el.Arbitrary(name="twins")
U, V = el.rv("U V", JOINT)
F, G = el.events("F G")
CELLS = [F & G, F & ~G, ~F & G, ~F & ~G]
NUMBERS = [0, 0, 1, -1, 2, -2, 3, -7, Rational(1, 2), Rational(-1, 3)]
SHARED = {name: getattr(sympy, name) for name in ("exp", "Abs", "Max", "Min", "binomial", "Rational")}


class NoValue(Exception):
    """The formula is not defined at this point."""


def _ranged(kind):
    def build(term, low, high):
        index = Symbol(term.__code__.co_varnames[0], integer=True)
        body = sympy.sympify(term(index))
        return (el.MatrixSum if body.is_Matrix else kind)(body, (index, low, high))

    return build


SYMBOLIC = {
    **SHARED,
    **MATRICES,
    **{str(each): each for each in (n, d, a, b, t, h, m, z, q, r, U, V, F, G)},
    "one": S.One,
    "I": sympy.Identity(n),
    "Id": sympy.Identity(d),
    "log": sympy.log,
    "sqrt": sympy.sqrt,
    "gamma": sympy.gamma,
    "over": lambda top, bottom: top / bottom,
    "power": sympy.Pow,
    "case": lambda test, held, failed: sympy.Piecewise((held(), test), (failed(), True)),
    "ne": sympy.Ne,
    "total": _ranged(sympy.Sum),
    "product": _ranged(sympy.Product),
    "inv": sympy.Inverse,
    "tr": sympy.Trace,
    "det": sympy.Determinant,
    "dot": el.Dot,
    "norm": el.Norm,
    "blocks": sympy.BlockMatrix,
    "slope": lambda function: sympy.Derivative(function(a), a),
    "gradient": lambda function, at: el.Gradient(function(at), at),
    "E": el.E,
    "P": el.P,
    "Var": el.Var,
    "Cov": el.Cov,
    "ind": el.Indicator,
}


def _needing(is_defined, function):
    def checked(*args):
        if is_defined(*args) is False:
            raise NoValue
        return function(*args)

    return checked


def sign(value):
    """None if it has a symbol in it, as it does while it is differentiated."""
    if (value := S(value)).free_symbols:
        return None
    number = value if value.is_Rational else value.evalf(60, chop=Rational(1, 10**40))
    if not number.is_real:
        raise NoValue
    return int(sympy.sign(number))


def _total(term, low, high):
    if high < low - 1:
        return -_total(term, high + 1, low - 1)
    terms = [term(sympy.Integer(k)) for k in range(low, high + 1)]
    return reduce(add, terms) if terms else S.Zero


def _gradient(function, at):
    letters = ImmutableMatrix(*at.shape, lambda *_: sympy.Dummy(real=True))
    value, point = S(function(letters)), dict(zip(letters, at, strict=True))
    return letters.applyfunc(lambda letter: value.diff(letter).xreplace(point))


class _Data:
    def __init__(self, base, value):
        self.base, self.value = base, value

    def __getitem__(self, place):
        return self.value(self.base[place])


def _probability(random, point):
    """Each variable and event is an array over the outcomes."""
    law = next((value for value in point.values() if isinstance(value, el.Finite)), None)
    pairs = law.table() if law else [((random.choice(NUMBERS), k % 3), Rational(k + 1, 10)) for k in range(4)]
    chances = [point.get(el.P(cell)) for cell in CELLS]
    if all(chance is None for chance in chances):
        margin = point.get(el.P(F), point.get(el.P(G)))
        weights = [random.choice([0, 1, 2, 3, 500]) for _ in range(3)] + [random.choice([1, 500])]
        chances = [Rational(weight, sum(weights)) for weight in weights]
        chances = chances if margin is None else [margin, 0, 0, 1 - margin]
    cells = zip(product([True, False], repeat=2), chances, strict=True)
    rows = [(*map(S, xy), *fg, p * c) for (xy, p), (fg, c) in product(pairs, cells) if c]
    u, v, f, g, mass = (np.array(column) for column in zip(*rows, strict=True))

    def mean(values, given=None):
        if given is not None and given.dtype != bool:
            return np.array([mean(values, given == each) for each in given])
        weights = mass if given is None else mass * indicator(given)
        if not weights.sum():
            raise NoValue
        return (weights * values).sum() / weights.sum()

    def indicator(event):
        return np.array([S(int(bool(each))) for each in event])

    def covariance(x, y, given=None):
        return mean((x - mean(x, given)) * (y - mean(y, given)), given)

    return {
        "U": u,
        "V": v,
        "F": f,
        "G": g,
        "E": mean,
        "Cov": covariance,
        "ind": indicator,
        "P": lambda event, given=None: mean(indicator(event), given),
        "Var": lambda x, given=None: covariance(x, x, given),
    }


def plain(random, chosen=None):
    """The names at a point. What `chosen` leaves out is drawn, with zeros and singular matrices."""
    point = dict(chosen or {})

    def value(key):
        options = [S(x) for x in NUMBERS if all(getattr(S(x), f"is_{k}") for k in declared(key))]
        return point.setdefault(key, random.choice(options))

    def declared(key):
        return [k for k in ("integer", "positive", "nonnegative") if getattr(key, f"is_{k}")]

    def matrix(symbol):
        shape = [value(size) if size.is_Symbol else size for size in symbol.shape]
        return point.setdefault(symbol, ImmutableMatrix(*shape, lambda *_: random.randint(-2, 2)))

    def norm(x, order=2):
        return sympy.sqrt(sum(e**2 for e in x)) if order == 2 else sum(abs(e) for e in x)

    return {
        **SHARED,
        **_probability(random, point),
        **{str(each): value(each) for each in (n, d, a, b, t, h, m)},
        **{str(base): _Data(base, value) for base in (z, q, r)},
        **{name: matrix(symbol) for name, symbol in MATRICES.items()},
        "one": S.One,
        "I": sympy.eye(value(n)).as_immutable(),
        "Id": sympy.eye(value(d)).as_immutable(),
        "log": _needing(lambda x: sign(x) in (1, None), sympy.log),
        "sqrt": _needing(lambda x: sign(x) != -1, sympy.sqrt),
        "gamma": sympy.gamma,
        "over": _needing(lambda _, bottom: sign(bottom) != 0, lambda top, bottom: top / S(bottom)),
        "power": _needing(lambda x, k: sign(x) != -1 or bool(S(k).is_integer), sympy.Pow),
        "case": lambda test, held, failed: held() if test else failed(),
        "ne": lambda x, y: sign(x - y) != 0,
        "total": _total,
        "product": lambda term, low, high: sympy.Mul(*(term(S(k)) for k in range(low, high + 1))),
        "inv": _needing(lambda x: x.det() != 0, lambda x: x.adjugate() / x.det()),
        "tr": lambda x: x.trace(),
        "det": lambda x: x.det(method="berkowitz"),
        "dot": lambda x, y: (x.T * y).trace(),
        "norm": norm,
        "blocks": lambda rows: ImmutableMatrix.vstack(*(ImmutableMatrix.hstack(*row) for row in rows)),
        "slope": lambda function: _gradient(lambda x: function(x[0]), ImmutableMatrix([value(a)]))[0],
        "gradient": _gradient,
    }


def holds(left, relation, right, names):
    """Whether the relation holds at the point; None where a side is not defined."""
    try:
        gap = eval(left, names) - eval(right, names)
        signs = {sign(entry) for entry in (gap if getattr(gap, "is_Matrix", False) else [gap])}
    except NoValue:
        return None
    return signs <= {"=": {0}, "<=": {-1, 0}, "<": {-1}}[relation]
