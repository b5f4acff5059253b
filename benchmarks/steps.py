"""The CPU time of `calc` on single steps, beside SymPy's `simplify` and `equals` on those it can state."""

import signal
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from sympy import (
    Abs,
    Add,
    Derivative,
    Determinant,
    Eq,
    Identity,
    IndexedBase,
    MatAdd,
    MatMul,
    MatrixSymbol,
    Product,
    Q,
    Sum,
    Trace,
    ZeroMatrix,
    cos,
    exp,
    gamma,
    log,
    simplify,
    sin,
    symbols,
)
from sympy.core.cache import clear_cache

import exactlearn as el
from exactlearn import Dot, E, Gradient, Norm, P, Var, rv
from exactlearn.model.node import Node

from .measuring import import_everything
from .options import Options, headings, row

n, d = symbols("n d", integer=True, positive=True)
i, j = symbols("i j", integer=True)
a, m, x = symbols("a m x", real=True)
lam = symbols("lambda", positive=True)
z, q, r = IndexedBase("z", real=True), IndexedBase("q", real=True), IndexedBase("r", positive=True)
X, y, w = MatrixSymbol("X", n, d), MatrixSymbol("y", n, 1), MatrixSymbol("w", d, 1)
A, B, u = MatrixSymbol("A", n, n), MatrixSymbol("B", n, n), MatrixSymbol("u", n, 1)


class Step(NamedTuple):
    name: str
    left: Any
    sign: str
    right: Any
    assuming: Any = None


def total(term: Any, index: Any = i) -> Sum:
    return Sum(term, (index, 1, n))


def typical() -> Iterator[Step]:
    mean, hat = total(z[i]) / n, X * (X.T * X).I * X.T
    noise = rv("epsilon", el.MultivariateNormal(ZeroMatrix(n, 1), lam * Identity(n)))
    (U, V), (F, G) = rv("U V", el.Arbitrary()), el.events("F G")
    yield Step(
        "Squares about a mean", total((z[i] - m) ** 2), "=", total((z[i] - mean) ** 2) + n * (mean - m) ** 2
    )
    yield Step("Telescoping", total(z[i + 1] - z[i]), "=", z[n + 1] - z[1])
    yield Step("Log of a product", log(Product(r[i] ** z[i], (i, 1, n))), "=", total(z[i] * log(r[i])))
    yield Step(
        "Weights that total 1", total(q[i] * (z[i] - a)), "=", total(q[i] * z[i]) - a, Eq(total(q[i]), 1)
    )
    yield Step("Gamma recurrence", gamma(lam + 2), "=", lam * (lam + 1) * gamma(lam))
    yield Step("Expanding a product", A * (A + B), "=", A * A + A * B)
    yield Step("Trace of the hat matrix", Trace(hat), "=", d, Q.invertible(X.T * X))
    yield Step(
        "Push-through", (X.T * X + lam * Identity(d)).I * X.T, "=", X.T * (X * X.T + lam * Identity(n)).I
    )
    yield Step("Determinant lemma", Determinant(A + u * y.T), "=", Determinant(A) * (1 + y.T * A.I * u))
    yield Step("Derivative of a sum", Derivative(total((z[i] - a) ** 2), a), "=", -2 * total(z[i] - a))
    yield Step("Gradient of squares", Gradient(Norm(y - X * w) ** 2, w), "=", 2 * X.T * (X * w - y))
    yield Step("Mean of a quadratic form", E(Norm(hat * noise) ** 2), "=", lam * d)
    yield Step("Total variance", Var(V), "=", E(Var(V, given=U)) + Var(E(V, given=U)))
    yield Step("Bayes' rule", P(F, given=G), "=", P(G, given=F) * P(F) / P(G))
    yield Step("Cauchy-Schwarz", Dot(u, y), "<=", Norm(u) * Norm(y))
    yield Step("Triangle inequality", Abs(total(z[i])), "<=", total(Abs(z[i])))
    yield Step("Jensen", total(log(r[i])) / n, "<=", log(total(r[i]) / n))
    yield Step("Union bound", P(F | G), "<=", P(F) + P(G))


def with_slip(step: Step) -> Step:
    """An equation with its right side doubled, or an inequality the wrong way round."""
    return step._replace(right=2 * step.right) if step.sign == "=" else step._replace(sign=">=")


def large() -> Iterator[Step]:
    """Ten times the two or three terms that a step usually has."""
    factors = [MatrixSymbol(f"A{k}", n, n) for k in range(30)]
    data = [IndexedBase(f"z{k}", real=True)[i] for k in range(20)]
    columns = [MatrixSymbol(f"u{k}", n, 1) for k in range(20)]
    yield Step("Trace of 30 factors", Trace(MatMul(*factors)), "=", Trace(MatMul(*factors[7:], *factors[:7])))
    yield Step(
        "Square of 20 indexed terms",
        total(Add(*data) ** 2),
        "=",
        Add(*(total(one * other) for one in data for other in data)),
    )
    yield Step(
        "Gradient of 20 squared distances",
        Gradient(Add(*(Norm(y - column) ** 2 for column in columns)), y),
        "=",
        40 * y - 2 * MatAdd(*columns),
    )
    yield Step("Triangle inequality, 20 terms", Norm(MatAdd(*columns)), "<=", Add(*map(Norm, columns)))


def hopeless() -> Iterator[Step]:
    """True, by theorems that no rule knows."""
    definite = [Q.positive_definite(A), Q.positive_definite(B)]
    partial_mean = Sum(r[j], (j, 1, i)) / i
    yield Step("Hardy's inequality", total(partial_mean**2), "<=", 4 * total(r[i] ** 2))
    yield Step("Hilbert's inequality", total(total(r[i] * r[j] / (i + j), j)), "<=", 4 * total(r[i] ** 2))
    yield Step(
        "Minkowski's determinants", Determinant(A) + Determinant(B), "<=", Determinant(A + B), definite
    )
    yield Step("A sum of sines", Abs(total(sin(i))), "<=", 3 + exp(-n) * cos(x) ** 2)


def _timed(work: Callable[[], str], repeats: int) -> tuple[str, float]:
    times = []
    for _ in range(repeats):
        clear_cache()
        start = time.process_time()
        answer = work()
        times.append(1000 * (time.process_time() - start))
    return answer, statistics.median(times)


def _ours(step: Step) -> str:
    return el.calc(step.left, step.sign, step.right, assuming=step.assuming).status


class _OutOfTime(BaseException):
    """Not an `Exception`, which SymPy would catch."""


def _stop(*_: object) -> None:
    raise _OutOfTime


def _sympys(step: Step, limit: float) -> str:
    signal.signal(signal.SIGALRM, _stop)
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        gap = simplify((step.left - step.right).doit().expand())
        if gap == 0 or getattr(gap, "is_ZeroMatrix", False):
            return "proved"
        if gap.is_Matrix:  # its `equals` lists the entries, which needs a number for the size
            return "unknown"
        return {True: "proved", False: "refuted"}.get(step.left.equals(step.right), "unknown")
    except _OutOfTime:
        return "stopped"
    except Exception:  # SymPy's errors share no base class
        return "error"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _beside(step: Step, options: Options) -> tuple[str, str]:
    if (
        not options.peers
        or step.sign != "="
        or step.assuming is not None
        or step.left.has(Node)
        or step.right.has(Node)
    ):
        return "", ""
    answer, milliseconds = _timed(partial(_sympys, step, options.limit), 1)
    return answer, f"{milliseconds:.0f}"


def run(options: Options) -> bool:
    import_everything()
    right = True
    groups = (
        ("Typical", {"proved"}, [*typical()]),
        ("With a slip", {"refuted"}, [*map(with_slip, typical())]),
        ("Large", {"proved", "unknown"}, [*large()]),
        ("Hopeless", {"proved", "unknown"}, [*hopeless()]),
    )
    for title, expected, steps in groups:
        headings(title, "Verdict", "CPU ms:", "SymPy", "CPU ms:")
        times = []
        for step in steps:
            status, milliseconds = _timed(partial(_ours, step), options.repeats)
            row(step.name, status, f"{milliseconds:.1f}", *_beside(step, options))
            times.append(milliseconds)
            right &= status in expected
        row("Median", "", f"{statistics.median(times):.1f}", "", "")
        print()
    return right
