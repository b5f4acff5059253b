"""The budget, the guard on time, progress bars, Ctrl-C and threads."""

import io
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import mpmath
import pytest
from flint import ctx
from scipy.stats import binom
from sympy import Eq, Expr, Integer, Poly, Rational, Symbol, exp, factor_cache, sqrt, symbols
from sympy.ntheory import primetest

import exactlearn as el
from exactlearn import E, P, Sample, enclose, exact, rv
from exactlearn.calculus import worker
from exactlearn.decide.regions import Region
from exactlearn.decide.solver import search
from exactlearn.engine.rules.iterated import may_iterate
from exactlearn.errors import InternalError
from exactlearn.limits import budget, clock, guard
from exactlearn.model.context import Context

THIRD = Rational(1, 3)
COIN = rv("B", el.Bernoulli(THIRD))
NORMAL = rv("Z", el.Normal(0, variance=1))


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(guard, "SECONDS", 0.05)
    monkeypatch.setattr(guard, "LEAST_SECONDS", 0.05)
    monkeypatch.setattr(guard, "_TICK", 0.01)


def spin():
    while True:
        try:
            sum(range(1000))
        except Exception:
            continue


def test_the_budget_that_a_refusal_names_allows_the_work():
    query = E(Sample(waiting := rv("T", el.Exponential(rate=1)), 20_500).max(waiting))
    with pytest.raises(el.TooLarge, match="20,500") as refusal:
        exact(query)
    with el.budget(int(re.search(r"el\.budget\((\d+)\)", str(refusal.value))[1])):
        assert float(exact(query)) == pytest.approx(sum(1 / k for k in range(1, 20_501)))
    with pytest.raises(el.TooLarge):
        exact(query)


@pytest.mark.parametrize("factor", [0, -1, float("nan"), float("inf"), "10", None])
def test_a_budget_is_a_positive_number(factor):
    with pytest.raises(el.InvalidModel, match="factor"), el.budget(factor):
        pass


def test_a_lowered_budget_keeps_small_limits_and_names_a_factor_to_add():
    with el.budget(0.1):
        budget.check_count(24, 24, "factors")
        with pytest.raises(el.TooLarge, match=r"el\.budget\(3\)"):
            budget.check_count(500, 2_000, "draws")
        with el.budget(3):
            budget.check_count(500, 2_000, "draws")


def test_endless_work_is_stopped_in_any_thread(hurried):
    with pytest.raises(el.TooLarge, match=r"seconds allowed.*el\.budget"):
        guard.guarded(spin)()
    with ThreadPoolExecutor(2) as pool:
        errors = [job.exception() for job in [pool.submit(guard.guarded(spin)) for _ in range(2)]]
    assert all(isinstance(error, el.TooLarge) for error in errors)


def test_an_inner_query_cannot_swallow_the_end_of_the_time(hurried):
    @guard.guarded
    def persistent():
        while True:
            with pytest.raises(el.TooLarge):
                guard.guarded(spin)()

    with pytest.raises(el.TooLarge):
        persistent()


def test_a_slow_pace_is_refused_before_the_time_is_up():
    done = []

    @guard.guarded
    def slow():
        for item in guard.paced(range(1000), "terms"):
            clock.charge(1)
            done.append(item)

    with pytest.raises(el.TooLarge, match=r"about 1,0\d\d seconds for 1,000 terms"):
        slow()
    assert len(done) < 10


def test_running_out_of_memory_is_a_refusal():
    with pytest.raises(el.TooLarge, match="memory"):
        guard.guarded(bytearray)(2**60)


@pytest.mark.parametrize(("is_terminal", "quiet"), [(True, 0), (False, 0), (True, 1000)])
def test_a_bar_shows_only_for_long_work_in_a_terminal(monkeypatch, is_terminal, quiet):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(guard, "_QUIET_SECONDS", quiet)
    with guard.progress(4, "adding up") as advance:
        advance(2)
    assert ("adding up:  50%" in screen.getvalue()) == (is_terminal and not quiet)


@pytest.mark.parametrize("n", [40_000, 10**9])
def test_a_binomial_tail_is_enclosed_however_it_is_written(n):
    k, sample = n // 3 + int(n**0.5), Sample(COIN, n)
    count = rv("N", el.Binomial(n, THIRD))
    for event in (count >= k, sample.sum(COIN) >= k, sample.mean(COIN) >= Rational(k, n)):
        low, high = enclose(P(event))
        assert float(low) == pytest.approx(binom.sf(k - 1, n, 1 / 3), rel=1e-8)
        assert 0 <= high - low <= low / 10**30


@pytest.mark.parametrize(
    "query",
    [
        lambda: P(Sample(COIN, 10**9).sum(COIN) >= 10**8),
        lambda: E(sqrt(rv("N", el.Binomial(10**6, THIRD)))),
        lambda: P(rv("H", el.Hypergeometric(10**9, 10**8, 10**6)) > 10**5),
    ],
)
def test_a_refusal_gives_an_estimate_and_speaks_of_the_budget(query):
    with pytest.raises(el.TooLarge, match=r"needs .*\d.*el\.budget"):
        exact(query())


@pytest.mark.parametrize("n", [10, Symbol("n", integer=True, positive=True)])
def test_sympy_is_not_asked_for_the_greatest_of_many_normals(monkeypatch, n):
    monkeypatch.setattr(worker, "run", lambda *_: pytest.fail("SymPy was asked"))
    with pytest.raises(el.NoClosedForm):
        exact(E(Sample(NORMAL, n).max(NORMAL)))


def test_a_bounded_ratio_needs_no_integral_to_exist():
    sample = Sample(centred := rv("V", el.Uniform(-1, 1)), 2)
    with worker.time_limit(20):
        assert exact(E(sample.sum(centred**3) / sample.sum(centred**2))) == 0


def test_an_unbounded_ratio_is_not_averaged_in_turn():
    u, v = (rv(name, el.Uniform(0, 1)) for name in "UV")
    assert not may_iterate(E((u**2 - v**2) / (u**2 + v**2) ** 2), Context())  # the orders give +-pi/4


def test_too_many_orders_are_refused_before_any_is_tried():
    feature = rv("U", el.Uniform(0, 1))
    label = rv("Y", el.Bernoulli(feature))
    task = el.Task(feature, label, el.zero_one)
    with pytest.raises(el.NoClosedForm, match=r"about [\d,]+ cases"):
        exact(E(task.risk(task.erm(el.Thresholds(), Sample((feature, label), 3)))))


def test_threads_get_the_answers_that_one_thread_does():
    def work(k):
        return enclose(E(exp(NORMAL / k)), digits=10 * k), exact(P(Sample(COIN, k).sum(COIN) < 1))

    precisions, interval = (ctx.prec, mpmath.mp.prec), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(work, range(1, 13)))
    finally:
        sys.setswitchinterval(interval)
    for k, ((low, high), none) in enumerate(answers, 1):
        assert low < Rational(exp(Rational(1, 2 * k * k)).evalf(200)) < high <= low + high / 10 ** (10 * k)
        assert none == (1 - THIRD) ** k
    assert (ctx.prec, mpmath.mp.prec) == precisions


INTERRUPTED = """
import os, time
from exactlearn.calculus import worker
from exactlearn.engine.rules.iterated import may_iterate
from exactlearn.model.context import Context
try:
    print(worker.run(60, os.getpid), flush=True)
    worker.run(60, time.sleep, 60)
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(os.name != "posix", reason="it signals a process group, as a terminal does")
def test_ctrl_c_leaves_no_worker_and_no_traceback():
    with subprocess.Popen(
        [sys.executable, "-c", f"import signal; signal.signal(2, signal.default_int_handler){INTERRUPTED}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as program:
        worker = int(program.stdout.readline())
        os.killpg(program.pid, signal.SIGINT)
        assert program.communicate(timeout=50) == ("stopped\n", "")
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_waiting_uses_up_no_time(hurried):
    """To the clock, a process that the machine does not run is one that sleeps."""
    rang = []
    with clock.alarm(0.05, lambda: rang.append(True)):
        guard.guarded(time.sleep)(0.2)
    assert not rang
    if hasattr(signal, "setitimer"):
        assert worker.run(0.1, time.sleep, 0.3) is None


@pytest.mark.skipif(not hasattr(time, "pthread_getcpuclockid"), reason="threads have no readable clocks")
def test_another_thread_uses_up_no_time(hurried):
    def busy():
        started = clock.processor_time()
        while clock.processor_time() < started + 0.2:
            pass

    @guard.guarded
    def beside_it():
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(busy)
            while not job.done():
                time.sleep(0.01)

    beside_it()


def test_z3_is_stopped_by_the_clock():
    x, y, z = symbols("x y z", integer=True, positive=True)
    region = Region([], [x, y, z])
    assert search(region, Eq(x**5 + y**5, z**5), clock.processor_time() + 0.1) is None


@pytest.mark.parametrize(
    "fault", [lambda: 1 / 0, lambda: bool(Symbol("x") > 0), lambda: Poly(1 / Symbol("x"), Symbol("x"))]
)
def test_a_fault_of_ours_is_a_refusal_that_no_rule_swallows(fault):
    @guard.guarded
    def trying():
        with suppress(el.NoClosedForm, el.TooLarge, el.InvalidModel, el.Undefined):
            guard.guarded(fault)()

    with pytest.raises(InternalError, match="fault of its own") as refusal:
        trying()
    assert type(refusal.value.__cause__).__name__ in str(refusal.value)


def test_a_call_with_the_wrong_arguments_is_still_a_type_error():
    with pytest.raises(TypeError, match="argument"):
        el.derive()


def test_the_root_of_a_long_integer_is_refused_only_inside_a_query():
    long = 2**80_021 - 1  # of a prime exponent, so it has no small factor
    with pytest.raises(el.TooLarge, match="factors of a number of about 24,0"):
        exact(E(sqrt(long + COIN)))
    assert factor_cache.get(long) is None


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="there is no timer on processor time")
def test_one_long_multiplication_is_stopped(hurried):
    found = {}

    @guard.guarded
    def raising(exponent):
        found["power"] = 3**exponent

    with pytest.raises(el.TooLarge, match="seconds allowed"):
        raising(10**8)
    assert not found


def test_the_sign_of_an_integer_needs_no_test_of_primality(monkeypatch):
    monkeypatch.setattr(primetest, "isprime", lambda _: pytest.fail("it was tested"))
    for fact in ("negative", "nonnegative", "nonpositive", "nonzero", "extended_nonnegative"):
        for number in range(10**40, 10**40 + 20):
            fresh = Expr.__new__(Integer)  # past SymPy's cache
            fresh.p = number
            assert getattr(fresh, f"is_{fact}") == (fact not in ("negative", "nonpositive"))
