"""Sweeps, in this process and on executors, against binomial sums."""

import itertools
import multiprocessing
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction
from math import comb

import pytest
from sympy import Integral, Matrix, Max, Piecewise, Symbol, atan, log, pi
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, P, Sample, exact, rv, sweep
from exactlearn.calculus import time_limit

n, p, x = Symbol("n", integer=True, positive=True), Symbol("p"), Symbol("x", real=True)
X = rv("X", el.Bernoulli(p))
GAP = E(abs(Sample(X, n).mean(X) - p))
DIE = rv("D", el.DiscreteUniform(1, 6))


def gap(size, chance):
    masses = (comb(size, k) * chance**k * (1 - chance) ** (size - k) for k in range(size + 1))
    return R(sum(mass * abs(Fraction(k, size) - chance) for k, mass in enumerate(masses)))


@pytest.fixture(scope="module", params=["none", "threads", "processes", "dask"])
def executor(request):
    if request.param == "none":
        yield None
    elif request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    elif request.param == "processes":
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        dask = pytest.importorskip("distributed")
        loopback = {"host": "127.0.0.1", "dashboard_address": None}
        # Without a dashboard the scheduler still serves HTTP, by default on a fixed port.
        quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        with (
            dask.LocalCluster(
                n_workers=1, threads_per_worker=2, scheduler_kwargs=quiet, **loopback
            ) as cluster,
            dask.Client(cluster) as client,
        ):
            yield client.get_executor()


class TestOnEachExecutor:
    def test_a_grid_comes_in_the_order_given(self, executor):
        table = sweep(GAP, {n: [9, 2, 5], "p": [0.25, "1/3"]}, executor=executor)
        points = itertools.product([9, 2, 5], [Fraction(1, 4), Fraction(1, 3)])
        assert list(table) == [(size, R(chance), gap(size, chance)) for size, chance in points]
        assert table[2, "1/4"] == table[2, 0.25] == R(9, 32)

    def test_a_local_function_with_several_columns(self, executor):
        def heads(size):
            total = Sample(X, size).sum(X)
            return {"law": el.Law(total), "some": P(total > 0)}

        law, some = sweep(heads, {"size": [1, 2]}, executor=executor)[1]
        assert law == el.Finite({0: 1 - p, 1: p}) and some == p

    def test_digits(self, executor):
        table = sweep(lambda m: el.HoldoutBound(m, 0, "1/20"), {"m": [50]}, digits=20, executor=executor)
        low, high = table[50]
        assert (1 - high) ** 50 <= R(1, 20) <= (1 - low) ** 50 and high - low < R(1, 10**20)

    def test_a_refusal_names_its_point_and_keeps_its_kind(self, executor):
        with pytest.raises(el.Singular, match=r"^at x = 0: X'X is singular") as caught:
            sweep(el.Ridge(x).coefficients([[1, 1]], [1]), {x: [1, 0, 2]}, executor=executor)
        assert caught.value.null_vector == Matrix([-1, 1])

    def test_the_budget_is_the_callers(self, executor):
        query = P(Sample(DIE, n).sum(DIE) > 300)
        with el.budget(1e-7), pytest.raises(el.TooLarge, match="at n = 90"):
            sweep(query, {n: [90]}, executor=executor)
        assert 0 < sweep(query, {n: [90]}, executor=executor)[90] < 1

    def test_a_worker_can_start_the_calculus_process(self, executor):
        with time_limit(60):
            table = sweep(Integral(atan(x), (x, 0, n)), {n: [1]}, executor=executor)
        assert table[1] == pi / 4 - log(2) / 2

    def test_a_learning_curve(self, executor):
        task = el.Task(None, DIE, el.squared)
        curve = task.learning_curve(lambda data: data.mean(DIE), [4, 1, n], executor=executor)
        assert executor is None or not curve.has(E)
        assert (
            (exact(curve) - Matrix([[k, R(35, 12) * (1 + R(1) / k)] for k in (4, 1, n)]))
            .expand()
            .is_zero_matrix
        )


class Stalled(Executor):
    """Ends its second task with an error, and never starts the others."""

    def __init__(self, error):
        self.error, self.futures = error, []

    def submit(self, job):
        self.futures.append(Future())
        if len(self.futures) == 2:
            self.futures[1].set_exception(self.error)
        return self.futures[-1]


@pytest.mark.parametrize("kind", [el.TooLarge, KeyboardInterrupt, RuntimeError])
def test_pending_work_is_cancelled(kind):
    stalled = Stalled(kind("stop"))
    with pytest.raises(kind):
        sweep(GAP, {n: [1, 2, 3]}, executor=stalled)
    assert [future.cancelled() for future in stalled.futures] == [True, False, True]


def test_parameters_that_vary_together_and_assumptions():
    assert sweep(GAP, {(n, p): [(1, 0.5), (2, 0.25)]}).column("value") == (R(1, 2), R(9, 32))
    assert sweep(E(abs(X - x * n)), {n: [2]}, assuming=x * n >= 1)[2] == 2 * x - p


def test_values_are_as_exact_gives_them_and_long_ones_print():
    query = E(Max(DIE, x * n)) + Piecewise((1, x > 0), (0, True))
    assert sweep(query, {n: [1]})[1] == exact(query.subs(n, 1))
    assert "1/4 = 0.25" in sweep(P(Sample(X, n).min(X) > 0), {n: [2, 20_000], p: [0.5]}).text()


@pytest.mark.parametrize(
    ("over", "options", "message"),
    [
        ([1, 2], {}, "by symbol or by name"),
        ({n: 5}, {}, "list of values"),
        ({n: []}, {}, "list of values"),
        ({n: [1], "n": [2]}, {}, "twice"),
        ({(n, p): [1]}, {}, "tuple of 2"),
        ({Symbol("n"): [1]}, {}, "very symbol"),
        ({n: ["1/2"]}, {}, "at n = 1/2: n is declared with integer=True"),
        ({n: [1], p: [2]}, {}, "at n = 1, p = 2: .* between 0 and 1"),
        ({n: [1, 3]}, {"assuming": n > 2}, "at n = 1: .*assum"),
        ({n: [1]}, {"executor": 4}, "concurrent.futures"),
        ({n: [1]}, {"digits": 5, "assuming": p > 0}, "leave assuming= out"),
    ],
)
def test_bad_input(over, options, message):
    with pytest.raises(el.InvalidModel, match=message):
        sweep(GAP, over, **options)


def test_too_many_points_are_refused_before_any_work():
    with pytest.raises(el.TooLarge, match="points"):
        sweep(GAP, {n: range(1, 1000), p: [R(1, k) for k in range(1, 1000)]})
