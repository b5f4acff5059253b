"""Two seeded fuzzers: random models, and questions aimed at boundaries. `make fuzz` runs many more seeds."""

import os
from contextlib import suppress
from itertools import product
from math import isnan

import pytest
import sympy
from fuzzing.oracle import estimate
from fuzzing.problems import PARAMETERS, problem
from sympy import Eq, Integral, Ne, Rational, Sum, Symbol, oo

import exactlearn as el

SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0:40").split(":")))
SYMBOLS = {name: Symbol(name, real=True) for name in "pqa"} | {"n": Symbol("n", integer=True, positive=True)}
k, t = Symbol("k", integer=True), Symbol("t", real=True)
NO_ANSWER = (el.NoClosedForm, el.TooLarge)
NO_VALUE = (el.Undefined, el.InvalidModel)


def built(case, values):
    """The question, with these symbols or numbers as its parameters."""
    names = {name: getattr(el, name) for name in el.__all__} | values
    names |= {name: getattr(sympy, name) for name in ("Piecewise", "Max", "Min", "floor", "sign")}
    names |= {"R": Rational, "tail_sum": lambda x: Sum(el.Indicator(x >= k), (k, 1, oo))}
    names |= {"tail_integral": lambda x: Integral(el.Indicator(x > t), (t, 0, oo))}
    exec("\n".join(case.model), names)
    fixed = [Eq(names[name], Rational(value)) for name, value in case.fixed.items()]
    for verb, noun in (("E", el.E), ("P", el.P), ("Var", el.Var)):
        names[verb] = lambda body, *given, noun=noun: noun(sympy.S(body), [*fixed, *map(sympy.S, given)])
        names[f"{verb}_by_law"] = lambda body, *given, noun=noun: noun(
            el.rv("W", el.Law(body, list(map(sympy.S, given))))
        )
    try:
        return eval(case.question, names)
    except (TypeError, ValueError, ZeroDivisionError) as error:
        if isinstance(error, el.ExactLearnError):
            raise
        pytest.skip(f"SymPy cannot build it: {error}")


def assert_agrees(value, expected, where):
    mean, error = expected
    if mean is not None:
        assert isnan(mean) == (value is None), f"{where}: {value} against {mean}"
        assert value is None or abs(float(value) - mean) <= error, f"{where}: {value} against {mean}"


def with_numbers(case, point):
    try:
        return el.exact(built(case, {name: Rational(value) for name, value in point.items()}))
    except NO_VALUE:
        return None


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_model_agrees_with_the_oracle(seed):
    case = problem(seed, is_aimed=False)
    with suppress(*NO_ANSWER):
        assert_agrees(with_numbers(case, {}), estimate(case, {}), case)
    with suppress(*NO_ANSWER, *NO_VALUE):
        assert el.derive(built(case, {})).verify(), case


@pytest.mark.parametrize("seed", SEEDS)
def test_a_formula_at_a_boundary_is_the_answer_for_those_numbers(seed):
    case = problem(seed, is_aimed=True)
    names = sorted(
        set(PARAMETERS) & set(compile(";".join([*case.model, case.question]), "", "exec").co_names)
    )
    general = None
    with suppress(*NO_ANSWER, *NO_VALUE):
        general = el.derive(built(case, SYMBOLS))
        assert general.verify(), case
    for place, values in enumerate(product(*(PARAMETERS[name] for name in names))):
        point = dict(zip(names, values, strict=True))
        exactly = {SYMBOLS[name]: Rational(value) for name, value in point.items()}
        expected, where = estimate(case, point), f"{case} at {point}"
        with suppress(*NO_ANSWER):
            value = with_numbers(case, point)
            assert_agrees(value, expected, where)
            if general is None or not all(meets(need, exactly) for need in general.conditions):
                continue
            if not isnan(expected[0] or 0) or general.query.free_symbols >= exactly.keys():
                assert_agrees(general.value.subs(exactly), expected, f"the formula for {where}")
            if place == 0 and value is not None:
                assert el.prove(Ne(general.query, value)).status != "proved", where


def meets(condition, point):
    with suppress(TypeError):  # it has no meaning there
        return condition.subs(point) == sympy.true
