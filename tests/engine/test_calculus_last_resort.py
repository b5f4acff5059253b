"""SymPy in its worker: believed only after a numerical check, and stopped when time is up."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sympy import Function, IndexedBase, Integral, Sum, atan, cos, exp, log, oo, pi, sin, symbols

from exactlearn import NoClosedForm, derive, exact
from exactlearn.calculus import time_limit, worker

x, k = symbols("x k")
PATIENT = 60


def patiently(query):
    with time_limit(PATIENT):
        return derive(query)


def test_a_worker_that_was_restarted_after_idling_is_stopped_too(monkeypatch):
    monkeypatch.setattr(worker, "_IDLE_SECONDS", 0.05)
    own = worker._Worker()
    process = own.run(PATIENT, os.getpid)
    while process in own.pool._processes:
        time.sleep(0.05)
    with pytest.raises(NoClosedForm, match="no value within"):
        own.run(0.05, sum, range(10**12))


def test_threads_share_the_worker_and_the_step_says_what_it_rests_on():
    queries = [Integral(atan(x), (x, 0, 1)), Sum((-1) ** k / (2 * k + 1), (k, 0, oo))]
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(patiently, queries))
    assert [one.value - pi / 4 for one in found] == [-log(2) / 2, 0]
    assert all("checked numerically" in one.steps[0].rule.explain(one.steps[0]) for one in found)


def test_an_answer_across_a_hidden_pole_is_not_believed():
    with pytest.raises(NoClosedForm, match="confirmed"):
        patiently(Integral(1 / (sin(x) + cos(x)) ** 2, (x, 0, 4)))


def test_a_pole_that_can_be_found_makes_the_integral_diverge():
    assert exact(Integral(1 / (1 + cos(x)), (x, 0, 4))) == oo


@pytest.mark.parametrize(
    "query", [Integral(Function("f")(x), (x, 0, 1)), Sum(IndexedBase("z")[k], (k, 1, symbols("n")))], ids=str
)
def test_an_unknown_function_is_not_taken_for_a_constant(query):
    with pytest.raises(NoClosedForm, match="not known"):
        patiently(query)


def test_a_slow_integral_is_refused():
    slow = Integral(exp(sin(x)) * log(1 + x**3) * atan(x) / (1 + x**5), (x, 0, 1))
    with time_limit(0.2), pytest.raises(NoClosedForm, match="seconds"):
        exact(slow)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(
        "import sys, sympy, exactlearn\n"
        "from exactlearn.calculus import time_limit\n"
        "x = sympy.Symbol('x')\n"
        "print(exactlearn.exact(sympy.Integral(x, (x, 0, 2))), 'loky' in sys.modules)\n"
        f"with time_limit({PATIENT}):\n"
        "    print(exactlearn.exact(sympy.Integral(sympy.asin(x), (x, 0, 1))))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120, check=True)
    assert (done.stdout.splitlines(), done.stderr) == (["2 False", "-1 + pi/2"], "")


def test_a_thread_of_a_main_without_a_file_leaves_no_process_and_no_noise():
    program = (
        "import multiprocessing, os, threading\n"
        "from exactlearn.calculus import worker\n"
        "multiprocessing.set_start_method('spawn')\n"
        f"thread = threading.Thread(target=lambda: print(worker.run({PATIENT}, os.getpid)))\n"
        "thread.start()\n"
        "thread.join()\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=True
    )
    assert done.stderr == ""
    if os.name == "posix":
        with pytest.raises(ProcessLookupError):
            os.kill(int(done.stdout), 0)
