"""Whatever a public name is given, it answers or refuses: it raises nothing of SymPy's or of Python's."""

import inspect
from functools import partial

import numpy as np
import pytest
from sympy import Basic, Interval, Lambda, Matrix, S, Symbol, oo, zoo

import exactlearn as el
from exactlearn.errors import InternalError

x, n = Symbol("x", real=True), Symbol("n", integer=True, positive=True)
X, Y = el.rv("X Y", el.Finite.uniform([(0, 0), (0, 1), (1, 1)]))
COIN, SAMPLE, ROWS = el.Bernoulli("1/3"), el.Sample((X, Y), 2), [(0, 0), (1, 1), (2, 1)]
SINGLE = el.Sample(el.rv("B", COIN), 2)
IDENTITY = Lambda(x, x)
F = el.Dictionary([0, IDENTITY])
TASK, RIDGE = el.Task(X, Y, el.squared), el.Ridge(1, intercept=True)
GAME = el.DecisionProblem([0, 1], [0, 1], el.zero_one, [COIN, el.Bernoulli("1/2")])
ESTIMATION = el.DecisionProblem(Interval(0, 1), S.Reals, el.squared, Lambda(x, el.Bernoulli(x)))
DESIGN = RIDGE.fixed_design([0, 1], [1], noise_variance=1)
TAIL, FAR = X >= 1, el.Deviation(el.Thresholds(), SINGLE) >= 1

JUNK = [
    *(None, "text", b"\xff", -1, 2.5, True, object(), len, int, float("nan"), oo, zoo, 1j),
    *([], [None], [[1], [1, 2]], {}, {"a": None}, {1, 2}, np.array(1), np.array([1, 2]), Matrix([1, 2])),
    *(Symbol("s"), X, X > 0, S.true, COIN, SAMPLE, Interval(0, 1), S.EmptySet, F, el.Thresholds()),
    *(Lambda((), 1), Lambda(x, (x, x)), Lambda((x, n), x > n), Lambda((x, n), (x, n))),
]


def constant(data):
    return 0


def call(function, *args, **options):
    return partial(function, *args, **options)


# Calls that work, each of whose arguments is replaced in turn.
CALLS = [
    call(el.Task, X, Y, el.squared),
    call(el.Dictionary, [0, 1]),
    call(el.pinball, "1/4"),
    call(el.PosteriorRisk, COIN, el.squared, 0),
    call(el.BayesActions, COIN, el.squared, [0, 1]),
    call(el.Determinant, [[1]]),
    call(el.Deviation, F, SINGLE),
    call(el.RademacherComplexity, F, [0, 1], absolute=False),
    call(el.RademacherComplexity, el.Thresholds(), [0, 1]),
    call(el.MassartBound, F, [0, 1], absolute=False),
    *(call(noun, el.Thresholds(), [0, 1]) for noun in (el.Labellings, el.Shatters)),
    call(el.Growth, F, 2, domain=[0, 1]),
    call(el.Growth, el.Thresholds(), 2),
    call(el.VCDimension, F, domain=[0, 1]),
    *(call(noun, 2) for noun in (el.HalfSpaces, el.Intervals, el.Kolmogorov, el.Smirnov)),
    call(el.Thresholds().on, [0, 1]),
    *(call(bound, TAIL) for bound in (el.Markov, el.Chebyshev, el.Cantelli)),
    *(call(bound, TAIL, within=(0, 1)) for bound in (el.Hoeffding, el.Bernstein, el.Chernoff)),
    *(call(bound, FAR) for bound in (el.DKW, el.VCBound)),
    call(el.UnionBound, [TAIL], each=el.P, within=None),
    call(el.compare_bounds, TAIL, None),
    *(call(bound, 3, 0, "1/2") for bound in (el.HoldoutBound, el.ClopperPearson)),
    call(el.OccamBound, 3, 0, "1/2", 1, form="hoeffding"),
    call(el.RademacherBound, 0, 1, 3, "1/2", expected=False),
    *(call(bound, 0, 1, 3, "1/2") for bound in (el.PACBayesBound, el.McAllesterBound)),
    call(el.VCGeneralisationBound, 0, 1, 3, "1/2"),
    call(el.SauerBound, 1, 3, form="sum"),
    call(el.KL, COIN, COIN),
    call(el.KLInverse, 0, 1),
    call(el.Least, n, n > 2),
    *(call(method, 1) for method in (F.select, F.entry, F.__getitem__, F.argmin([1, 2]))),
    *(call(method, [1, 2]) for method in (F.argmin, F.aggregate)),
    *(call(method, IDENTITY) for method in (TASK.risk, TASK.risk_law, TASK.expected_risk)),
    call(TASK.average_predictor, IDENTITY),
    *(call(method, IDENTITY, ROWS) for method in (TASK.empirical_risk, TASK.generalisation_gap)),
    *(call(method, IDENTITY, over=F) for method in (TASK.excess_risk, TASK.expected_excess_risk)),
    *(call(method, IDENTITY, at=0) for method in (TASK.squared_bias, TASK.variance, TASK.noise)),
    *(call(method, F) for method in (TASK.oracles, TASK.loss_class)),
    call(TASK.oracle_risk, F, given=None),
    call(TASK.bayes_risk, given=None),
    call(TASK.erm, F, ROWS),
    call(TASK.erm, el.Thresholds(), ROWS),
    call(TASK.risk_table, F, ROWS, assuming=None),
    call(TASK.sample, 2, given=None, name=None),
    call(TASK.nearest_neighbour, ROWS, k=2, vote=None),
    call(TASK.least_squares, ROWS, model="line", penalty=0),
    *(call(method, F, ROWS, 1, [1, 1]) for method in (TASK.gibbs, TASK.exponential_weights)),
    call(TASK.leave_one_out, constant, ROWS),
    call(TASK.learning_curve, constant, [1], of=TASK.risk, given=None, executor=None),
    call(el.Ridge, 1, intercept=False),
    *(call(method, [0, 1], None) for method in (RIDGE.matrix, RIDGE.hat_matrix, RIDGE.degrees_of_freedom)),
    *(call(method, [0, 1], [1, 2], None) for method in (RIDGE.intercept, RIDGE.leave_one_out_error)),
    call(RIDGE.predictor, [0, 1], [1, 2], None),
    call(RIDGE.predictions, [0, 1], [1, 2], at=[3]),
    call(RIDGE.fit, SAMPLE, X, Y, None),
    call(RIDGE.fixed_design, [0, 1], [1], None, noise_variance=1, intercept=0, means=None),
    *(call(method, of="predictions", at=[3]) for method in (DESIGN.risk, DESIGN.covariance)),
    call(el.DecisionProblem, [0, 1], [0, 1], [[0, 1], [1, 0]], [COIN, COIN]),
    *(call(problem.risk, IDENTITY, 0) for problem in (GAME, ESTIMATION)),
    *(call(problem.maximum_risk, IDENTITY) for problem in (GAME, ESTIMATION)),
    *(call(problem.bayes_risk, COIN, IDENTITY) for problem in (GAME, ESTIMATION)),
    *(call(problem.bayes_actions, COIN, 0) for problem in (GAME, ESTIMATION)),
    call(GAME.bayes_rules, COIN),
    call(GAME.dominates, 0, 1),
    call(GAME.is_admissible, 0, randomised=True),
    *(call(method, randomised=True) for method in (GAME.minimax_risk, GAME.admissible_rules)),
]


def run(function, *args, **options):
    result = function(*args, **options)
    if isinstance(result, Basic) and not isinstance(result, Lambda):
        el.exact(result)


def fault(function, *args, **options):
    try:
        run(function, *args, **options)
    except Exception as error:
        if isinstance(error, InternalError) or not isinstance(error, el.ExactLearnError):
            return f"{error.__cause__ or error!r}"
    return None


def name_of(working):
    return getattr(working.func, "__qualname__", "a selected key")


@pytest.mark.parametrize("working", CALLS, ids=name_of)
def test_one_argument_is_junk(working):
    function, args, options = working.func, working.args, working.keywords
    run(function, *args, **options)
    faults = {}
    takes_functions = any(value in (constant, el.P) for value in filter(callable, [*args, *options.values()]))
    for junk in JUNK:
        if takes_functions and (junk is len or junk is int):
            continue  # what a user's own function raises is left as it is
        for place in range(len(args)):
            faults[place, repr(junk)] = fault(function, *args[:place], junk, *args[place + 1 :], **options)
        for key in options:
            faults[key, repr(junk)] = fault(function, *args, **options | {key: junk})
    assert not {where: error for where, error in faults.items() if error}


def is_callable_name(name):
    value = getattr(el, name)
    is_error = isinstance(value, type) and issubclass(value, Exception)
    return callable(value) and not is_error and not isinstance(value, Basic) and name != "init_notebook"


@pytest.mark.parametrize("name", list(filter(is_callable_name, el.__all__)))
def test_every_argument_is_junk(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(el, name)
    parameters = inspect.signature(function).parameters.values()
    needed = [p for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    faults = {
        repr(junk): fault(
            function,
            *(junk for p in needed if p.kind is not p.KEYWORD_ONLY),
            **{p.name: junk for p in needed if p.kind is p.KEYWORD_ONLY},
        )
        for junk in JUNK
    }
    assert not {junk: error for junk, error in faults.items() if error}
