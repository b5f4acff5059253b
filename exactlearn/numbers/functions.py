"""The one table of real functions. A row serves `enclose`, `simulate`, `verify`, ranges and domains.

To add a function, add its row. `tests/numbers/test_functions.py` checks every claim of every row.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal, NamedTuple

import sympy
from flint import acb, arb, fmpq
from sympy import Basic, Eq, Expr, Piecewise, S, cos, exp, floor, gamma, oo, pi, sin

from . import special
from .special import NOWHERE


class Span(NamedTuple):
    """An interval. `brackets` says which ends belong to it."""

    low: Expr
    high: Expr
    brackets: str = "()"

    def limits(self) -> list[tuple[str, Expr]]:
        """How a member compares with each finite end."""
        above, below = ">=" if self.brackets[0] == "[" else ">", "<=" if self.brackets[1] == "]" else "<"
        return [(relation, end) for relation, end in ((above, self.low), (below, self.high)) if end.is_finite]


REALS, POSITIVE, NONNEGATIVE = Span(-oo, oo), Span(S.Zero, oo), Span(S.Zero, oo, "[)")
_UNIT, _OPEN_UNIT, _FROM_ONE = Span(-S.One, S.One, "[]"), Span(-S.One, S.One), Span(S.One, oo, "[)")
_ANGLES, _HALF_TURN = Span(-pi / 2, pi / 2, "[]"), Span(S.Zero, pi, "[]")
_ABOVE_MINUS_ONE, _SHARE = Span(-S.One, oo), Span(S.Zero, S.One, "[]")


@dataclass(frozen=True)
class Row:
    """What is known of one function. The empty row claims nothing.

    It is finite and real where all its arguments are in `domain` and `poles` is not 0. Unless `is_wider`,
    it is so nowhere else, and at an open end of the domain it is infinite.
    """

    arity: int = 1  # a call with a further, optional argument has the numerical forms only
    domain: Span | None = None
    poles: Callable[..., Expr] | None = None
    is_wider: bool = False
    values: Span = REALS  # holds all its finite values
    direction: int = 0  # 1 or -1 if it rises or falls, strictly if it is smooth
    shape: Literal["smooth", "kinks", "jumps"] = "smooth"  # inside the domain
    is_sensitive: bool = False  # to the rounding of its argument, so that SymPy's digits can be wrong
    definition: Callable[..., Expr] | None = None  # by other rows; it serves for a missing form on balls
    rational: Callable[..., fmpq] | None = None  # if it takes fractions to fractions
    ball: Callable[..., arb] | None = None
    analytic: Callable[..., acb] | None = None  # in its last argument, as `analytic.py` requires
    mpmath: Any = None  # takes mpmath's context first
    floats: Callable[..., Any] | None = None  # takes NumPy first; without it, mpmath goes point by point

    @property
    def is_total(self) -> bool:
        return self.domain == REALS and self.poles is None


FUNCTIONS: dict[Any, Row] = {}
_UNKNOWN = Row()


def row_of(expr: Basic) -> Row:
    """The row of the outermost function, or the empty row."""
    row = FUNCTIONS.get(type(expr), _UNKNOWN)
    return row if len(expr.args) == row.arity or isinstance(expr, (sympy.Max, sympy.Min)) else _UNKNOWN


def by_definitions(expr: Expr, x: Expr) -> Expr:
    """The expression with only those functions of `x` that have an analytic form."""

    def unfolded(part: Basic) -> Basic:
        definition = row_of(part).definition
        return by_definitions(definition(*part.args), x) if definition and part.has(x) else part

    return expr.replace(lambda part: type(part) in FUNCTIONS, unfolded)


def _add(kind: type, flint: str = "", *, mpmath: Any = "", floats: Any = None, **known: Any) -> None:
    """A string names a form in its library; the default is SymPy's name. FLINT takes the last argument first.

    The default analytic form is FLINT's, in the strip above and below the domain: it must have no cut there.
    """
    flint, row = flint or kind.__name__, Row(**{"domain": REALS, **known})

    def method(*args: Any) -> Any:
        return getattr(args[-1], flint)(*args[:-1])

    def named(form: Any) -> Any:
        return (lambda library, *args: getattr(library, form)(*args)) if isinstance(form, str) else form

    FUNCTIONS[kind] = replace(
        row,
        ball=row.ball or (method if hasattr(arb, flint) else None),
        analytic=row.analytic or (None if row.definition else _in_strip(row.domain or REALS, method)),
        mpmath=named(mpmath or kind.__name__),
        floats=named(floats),
    )


def _in_strip(span: Span, function: Callable[..., acb]) -> Callable[..., acb]:
    """The function where the real part of its last argument lies inside the span, whose ends are whole."""
    low, high = (arb(float(end)) for end in span[:2])
    return function if span == REALS else lambda *z: function(*z) if low < z[-1].real < high else NOWHERE


def _entire_if_whole(function: Callable[[acb, acb], acb]) -> Callable[[acb, acb], acb]:
    """For an order that is not whole, the negative axis is a cut."""
    return lambda k, z: function(z, k) if z.real > 0 or k.real.is_integer() else NOWHERE


def _off_kinks(function: Callable[..., acb]) -> Callable[[acb], acb]:
    return lambda z: function(z, analytic=not z.imag.is_zero())


def _each(function: Callable[..., float]) -> Callable[..., Any]:
    """A function of Python's floats, on arrays."""

    def guarded(*values: float) -> float:
        try:
            return function(*values)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.nan

    return lambda np, *arrays: np.vectorize(guarded, otypes=[float])(*arrays)


def _of_reciprocal(kind: type, inner: type, **known: Any) -> None:
    """kind(u) = inner(1/u)."""
    row: Any = FUNCTIONS[inner]
    usual = {"poles": _itself, "values": row.values, "definition": lambda u: inner(1 / u)}
    _add(kind, floats=lambda np, u: row.floats(np, 1 / (u + 0.0)), **usual | known)  # -0.0 + 0.0 is 0.0


def _extreme(kind: type, relation: type, ball: Any, number: Any, array: str) -> None:
    _add(
        kind,
        arity=2,
        shape="kinks",
        definition=lambda *args: reduce(lambda u, v: Piecewise((u, relation(u, v)), (v, True)), args),
        rational=number,
        ball=lambda *args: reduce(ball, args),
        mpmath=lambda _, *args: number(args),
        floats=lambda np, *args: reduce(getattr(np, array), args),
    )


def _itself(u: Expr) -> Expr:
    return u


# The table is laid out by hand: a row gives its properties first, then its forms.
# fmt: off

# Exponentials and their inverses
_add(exp, values=POSITIVE, direction=1, floats="exp")
_add(sympy.log, is_sensitive=True, domain=POSITIVE, direction=1, ball=special.log, floats="log")
_add(sympy.sinh, direction=1, definition=lambda u: (exp(u) - exp(-u)) / 2, floats="sinh")
_add(sympy.cosh, values=_FROM_ONE, definition=lambda u: (exp(u) + exp(-u)) / 2, floats="cosh")
_add(sympy.tanh, values=_OPEN_UNIT, direction=1, floats="tanh")
_add(sympy.coth, poles=_itself, definition=lambda u: 1 / sympy.tanh(u), floats=lambda np, u: 1 / np.tanh(u))
_add(sympy.sech, values=Span(S.Zero, S.One, "(]"),
     definition=lambda u: 1 / sympy.cosh(u), floats=lambda np, u: 1 / np.cosh(u))
_add(sympy.csch, poles=_itself, definition=lambda u: 1 / sympy.sinh(u), floats=lambda np, u: 1 / np.sinh(u))
_add(sympy.asinh, direction=1, analytic=special.asinh, floats="arcsinh")
_add(sympy.acosh, is_sensitive=True, domain=_FROM_ONE, values=NONNEGATIVE, direction=1, floats="arccosh")
_add(sympy.atanh, is_sensitive=True, domain=_OPEN_UNIT, direction=1, floats="arctanh")
_of_reciprocal(sympy.acoth, sympy.atanh, is_sensitive=True, domain=Span(S.One, oo), poles=None, is_wider=True)
_of_reciprocal(sympy.asech, sympy.acosh, is_sensitive=True,
               domain=Span(S.Zero, S.One, "(]"), poles=None, direction=-1)
_of_reciprocal(sympy.acsch, sympy.asinh)
_add(sympy.LambertW, "lambertw", domain=NONNEGATIVE, is_wider=True, ball=special.lambert,
     mpmath=lambda mp, u, branch=0: mp.lambertw(u, int(branch)))

# Circular functions and their inverses
_add(sin, values=_UNIT, floats="sin")
_add(cos, values=_UNIT, floats="cos")
_add(sympy.tan, is_sensitive=True, poles=cos, floats="tan")
_add(sympy.cot, is_sensitive=True, poles=sin, floats=lambda np, u: 1 / np.tan(u))
_add(sympy.sec, is_sensitive=True, poles=cos, floats=lambda np, u: 1 / np.cos(u))
_add(sympy.csc, is_sensitive=True, poles=sin, floats=lambda np, u: 1 / np.sin(u))
_add(sympy.sinc, values=_UNIT, floats=lambda np, u: np.sinc(u / np.pi))
_add(sympy.asin, is_sensitive=True, domain=_UNIT, values=_ANGLES, direction=1, floats="arcsin")
_add(sympy.acos, is_sensitive=True, domain=_UNIT, values=_HALF_TURN, direction=-1, floats="arccos")
_add(sympy.atan, values=Span(-pi / 2, pi / 2), direction=1, analytic=special.atan, floats="arctan")
_of_reciprocal(sympy.acot, sympy.atan, poles=None, values=_ANGLES, shape="jumps",
               definition=lambda u: Piecewise((pi / 2, Eq(u, 0)), (sympy.atan(1 / u), True)))
_of_reciprocal(sympy.asec, sympy.acos, is_sensitive=True, domain=_FROM_ONE, poles=None, is_wider=True)
_of_reciprocal(sympy.acsc, sympy.asin, is_sensitive=True, domain=_FROM_ONE, poles=None, is_wider=True)
_add(sympy.atan2, arity=2, poles=lambda y, x: y**2 + x**2, values=Span(-pi, pi, "(]"), shape="jumps",
     definition=lambda y, x: Piecewise(
         (pi / 2 - sympy.atan(x / y), y > abs(x)), (-pi / 2 - sympy.atan(x / y), y < -abs(x)),
         (sympy.atan(y / x), x > 0), (sympy.atan(y / x) + pi, y >= 0), (sympy.atan(y / x) - pi, True)),
     ball=arb.atan2, floats="arctan2")

# Kinks and jumps. In a simulation, `add`, `floor` and `order` allow for ties that rounding has broken.
_add(sympy.Abs, values=NONNEGATIVE, shape="kinks",
     rational=abs, ball=abs, analytic=_off_kinks(acb.real_abs), mpmath="fabs", floats="abs")
_extreme(sympy.Max, sympy.Ge, arb.max, max, "maximum")
_extreme(sympy.Min, sympy.Le, arb.min, min, "minimum")
_add(sympy.sign, "sgn", values=_UNIT, direction=1, shape="jumps", rational=lambda u: fmpq((u > 0) - (u < 0)),
     analytic=_off_kinks(acb.real_sgn), floats=lambda np, u: np.order(u, 0.0))
_add(sympy.Heaviside, arity=2, shape="jumps",
     definition=lambda u, middle: Piecewise((1, u > 0), (0, u < 0), (middle, True)),
     mpmath=lambda _, u, middle: middle if u == 0 else int(u > 0),
     floats=lambda np, u, middle: np.heaviside(np.order(u, 0.0), middle))
_add(sympy.KroneckerDelta, arity=2, values=_SHARE, shape="jumps",
     definition=lambda u, v: Piecewise((1, Eq(u, v)), (0, True)),
     mpmath=lambda _, u, v: int(u == v), floats=lambda np, u, v: 1 - abs(np.order(u, v)))
_add(floor, direction=1, shape="jumps",
     rational=lambda u: fmpq(u.floor()), analytic=_off_kinks(acb.real_floor), floats="floor")
_add(sympy.ceiling, "ceil", direction=1, shape="jumps", rational=lambda u: fmpq(u.ceil()),
     definition=lambda u: -floor(-u, evaluate=False), mpmath="ceil", floats=lambda np, u: -np.floor(-u))
_add(sympy.frac, values=Span(S.Zero, S.One, "[)"), shape="jumps", definition=lambda u: u - floor(u),
     mpmath=lambda mp, u: u - mp.floor(u), floats=lambda np, u: np.add(u, -np.floor(u)))
_add(sympy.Mod, arity=2, poles=lambda _, m: m, shape="jumps", definition=lambda u, m: u - m * floor(u / m),
     mpmath=lambda _, u, m: u % m, floats=lambda np, u, m: np.add(u, -m * np.floor(u / m)))

# The error function and other integrals
_add(sympy.erf, values=_OPEN_UNIT, direction=1, floats=_each(math.erf))
_add(sympy.erfc, is_sensitive=True, values=Span(S.Zero, S(2)), direction=-1, floats=_each(math.erfc))
_add(sympy.erfi, direction=1)
_add(sympy.erfinv, is_sensitive=True, domain=_OPEN_UNIT, direction=1, analytic=special.inverse_erf)
_add(sympy.erfcinv, is_sensitive=True, domain=Span(S.Zero, S(2)), direction=-1,
     definition=lambda u: sympy.erfinv(1 - u), mpmath=lambda mp, u: mp.erfinv(1 - u))
_add(sympy.Ei, "ei", poles=_itself, mpmath="ei",
     analytic=lambda z: z.ei() if z.real > 0 else -(-z).expint(1) if z.real < 0 else NOWHERE)
_add(sympy.li, domain=NONNEGATIVE, poles=lambda u: u - 1, definition=lambda u: sympy.Ei(sympy.log(u)))
_add(sympy.expint, arity=2, domain=POSITIVE, is_wider=True)
_add(sympy.Si, "si", values=Span(-S(2), S(2)), mpmath="si")
_add(sympy.Ci, "ci", domain=POSITIVE, mpmath="ci")
_add(sympy.Shi, "shi", direction=1, mpmath="shi")
_add(sympy.Chi, "chi", domain=POSITIVE, direction=1, mpmath="chi")
_add(sympy.fresnels, "fresnel_s", values=_OPEN_UNIT)
_add(sympy.fresnelc, "fresnel_c", values=_OPEN_UNIT)
_add(sympy.besseli, "bessel_i", arity=2, domain=POSITIVE, is_wider=True,
     analytic=_entire_if_whole(acb.bessel_i))
_add(sympy.besselj, "bessel_j", arity=2, domain=POSITIVE, is_wider=True,
     analytic=_entire_if_whole(acb.bessel_j))
_add(sympy.besselk, "bessel_k", arity=2, domain=POSITIVE, is_wider=True)
_add(sympy.bessely, "bessel_y", arity=2, domain=POSITIVE, is_wider=True)

# The gamma function and its kin
_add(gamma, is_sensitive=True, domain=POSITIVE, is_wider=True, analytic=acb.gamma, floats=_each(math.gamma))
_add(sympy.loggamma, "lgamma", is_sensitive=True, domain=POSITIVE,
     floats=_each(lambda u: math.lgamma(u) if u > 0 else math.nan))
_add(sympy.factorial, domain=_ABOVE_MINUS_ONE, is_wider=True,
     definition=lambda u: gamma(u + 1), floats=_each(lambda u: math.gamma(u + 1)))
_add(sympy.binomial, arity=2, domain=NONNEGATIVE, is_wider=True,
     definition=lambda n, k: gamma(n + 1, evaluate=False) / (gamma(k + 1) * gamma(n - k + 1)),
     ball=lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
     floats=_each(special.binomial))
_add(sympy.beta, arity=2, domain=POSITIVE, is_wider=True,
     definition=lambda a, b: gamma(a) * gamma(b) / gamma(a + b),
     ball=lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma())
_add(sympy.catalan, domain=NONNEGATIVE, is_wider=True,  # SymPy writes beta(u, u + 1) with it
     definition=lambda u: 4**u * gamma(u + S.Half) / (gamma(u + 2) * sympy.sqrt(pi)),
     mpmath=lambda mp, u: 4**u * mp.gamma(u + 0.5) * mp.rgamma(u + 2) / mp.sqrt(mp.pi))
_add(sympy.RisingFactorial, arity=2, domain=POSITIVE, is_wider=True,
     definition=lambda u, k: gamma(u + k) / gamma(u), ball=arb.rising, mpmath="rf")
_add(sympy.FallingFactorial, arity=2, domain=POSITIVE, is_wider=True,
     definition=lambda u, k: gamma(u + 1) / gamma(u - k + 1),
     ball=lambda u, k: (u - k + 1).rising(k), mpmath="ff")
_add(sympy.lowergamma, "gamma_lower", arity=2, domain=POSITIVE, is_wider=True,
     ball=lambda s, u: special.gamma_below(s, u) * s.gamma(), mpmath=lambda mp, s, u: mp.gammainc(s, 0, u))
_add(sympy.uppergamma, "gamma_upper", arity=2, domain=POSITIVE, is_wider=True, mpmath="gammainc")
_add(sympy.betainc, arity=4, domain=None,
     definition=lambda a, b, low, high: sympy.beta(a, b) * sympy.betainc_regularized(a, b, low, high),
     ball=lambda a, b, low, high: special.beta_from_zero(a, b, high) - special.beta_from_zero(a, b, low))
_add(sympy.betainc_regularized, arity=4, domain=None,
     ball=lambda a, b, low, high: special.beta_below(a, b, high) - special.beta_below(a, b, low),
     analytic=_in_strip(_SHARE, lambda a, b, low, z: z.beta_lower(a, b, 1) if low == 0 else NOWHERE),
     mpmath=lambda mp, *args: mp.betainc(*args, regularized=True))
_add(sympy.digamma, domain=POSITIVE, is_wider=True, analytic=acb.digamma)
_add(sympy.trigamma, domain=POSITIVE, is_wider=True,
     definition=lambda u: sympy.polygamma(1, u), mpmath=lambda mp, u: mp.psi(1, u))
_add(sympy.polygamma, arity=2, domain=None,
     ball=special.polygamma, analytic=_in_strip(POSITIVE, lambda k, z: z.polygamma(k)), mpmath="psi")
_add(sympy.harmonic, domain=_ABOVE_MINUS_ONE, is_wider=True,
     definition=lambda u: sympy.polygamma(0, u + 1) + S.EulerGamma, ball=special.harmonic,
     mpmath=lambda mp, u, s=1: mp.harmonic(u) if s == 1 else mp.zeta(s) - mp.zeta(s, u + 1))
_add(sympy.zeta, is_sensitive=True, poles=lambda s: s - 1, ball=arb.zeta)
_add(sympy.polylog, arity=2, domain=None, analytic=_in_strip(Span(-oo, S.One), lambda s, z: z.polylog(s)))
# fmt: on
