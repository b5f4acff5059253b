"""The symbols and variables in which the tables of steps are written."""

import sympy
from sympy import Function, Identity, IndexedBase, MatrixSymbol, OneMatrix, Sum, Symbol, ZeroMatrix, symbols

import exactlearn as el
from exactlearn import Norm, Sample, rv

R = sympy.Rational
n, d, N = symbols("n d N", integer=True, positive=True)
i, j, k = symbols("i j k", integer=True)
count = Symbol("c", integer=True, nonnegative=True)
a, b, c, m, mu, s, x = symbols("a b gamma m mu s x", real=True)
lam, sigma, t, eta = symbols("lambda sigma t eta", positive=True)
h = Symbol("h", nonnegative=True)
z, q, o = (IndexedBase(name, real=True) for name in "zqo")
r, p = IndexedBase("r", positive=True), IndexedBase("p")
f, g = Function("f"), Function("g")

A, B, C = (MatrixSymbol(name, n, n) for name in "ABC")
D, K, O = (MatrixSymbol(name, d, d) for name in "DKO")  # noqa: E741
X, W = (MatrixSymbol(name, n, d) for name in "XW")
u, v, y = (MatrixSymbol(name, n, 1) for name in "uvy")
w = MatrixSymbol("w", d, 1)
In, Id, ones = Identity(n), Identity(d), OneMatrix(n, 1)
H, Schur = X * (X.T * X).I * X.T, D - X.T * A.I * X
J = Norm(y - X * w) ** 2 + lam * Norm(w) ** 2

noise = rv("epsilon", el.MultivariateNormal(ZeroMatrix(n, 1), sigma**2 * In))
column = rv("xi", el.Arbitrary(mean=u, variance=C))
x1, x2 = rv("x1 x2", el.Arbitrary(size=(n, d)))
U, V = rv("U V", el.Arbitrary(mean=[mu, m], variance=[[sigma**2, c], [c, t]]))
U1, U2, U3 = rv("U1 U2 U3", el.Arbitrary())
Y = rv("Y", el.Arbitrary(mean=mu, variance=sigma**2))
Z = rv("Z", el.Arbitrary(mean=mu, support=(0, sympy.oo)))
coin, T = rv("B", el.Bernoulli(p[i])), rv("T", el.Exponential(rate=r[i]))
data, coins, times = Sample(Y, n), Sample(coin, n, index=i), Sample(T, n, index=i)
F, G, L = el.events("F G L")
functions = el.ArbitraryClass("F", countable=True, bound=1)


def S1(term, index=i):
    return Sum(term, (index, 1, n))


def S0(term, index=i):
    return Sum(term, (index, 0, n - 1))


mean = S1(z[i]) / n
NAMES = {**vars(sympy), **{name: getattr(el, name) for name in el.__all__}, **globals()}
NAMES |= {"Max": sympy.Max, "Min": sympy.Min, "Determinant": sympy.Determinant}


def rows(table):
    return [row.strip() for row in table.strip().splitlines()]


def read(row):
    """A row is `left ; relation ; right`, and then any assumptions."""
    left, relation, right, *assumptions = row.split(" ; ")
    return eval(left, NAMES), relation, eval(right, NAMES), [eval(each, NAMES) for each in assumptions]


def judged(row):
    *chain, assumptions = read(row)
    with el.budget(10):  # so that no verdict depends on the machine's speed
        return el.calc(*chain, assuming=assumptions)
