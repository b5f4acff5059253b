"""Ways in which SymPy could silently change a model."""

import copy
import pickle
import subprocess
import sys

import pytest
from sympy import (
    Basic,
    Contains,
    Eq,
    Function,
    Identity,
    ImmutableMatrix,
    IndexedBase,
    Integers,
    Integral,
    Interval,
    Lambda,
    MatrixSymbol,
    Max,
    Piecewise,
    Reals,
    Sum,
    Symbol,
    ZeroMatrix,
    diff,
    expand,
    latex,
    log,
    oo,
    piecewise_fold,
    pretty,
    simplify,
    symbols,
)
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, Law, P, Sample, Var, exact, rv
from exactlearn.engine.rules.iterated import DeltaWindow, Iterated
from exactlearn.learning.optima import best_quantiles
from exactlearn.model.laws.bounded import UniformSum
from exactlearn.model.laws.kolmogorov import KolmogorovDensity
from exactlearn.model.matrices import UnknownMatrix
from exactlearn.model.node import Node
from exactlearn.model.variables import Seal
from exactlearn.proof.parameters.meaning import Where
from exactlearn.proof.parameters.rules import Slope

p, q = symbols("p q")
c, x = symbols("c x", real=True)


def specimens():
    """Objects that between them hold every kind of node, each with the parameter p in it if it can."""
    X, Y = rv("X", el.Bernoulli(p)), rv("Y", el.Normal(p, std=2))
    K = rv("K", el.Binomial(3, Piecewise((p, Eq(X, 1)), (R(1, 2), True))))
    S = Sample((X, K), 2, name="train")
    F = el.Dictionary({"low": 0, 2: Lambda(x, p * x)})
    task = el.Task(X, K, el.squared)
    law = el.Finite({0: p, 2: 1 - p})
    ridge = el.Ridge(p)
    return [
        E(Y**2), E(Indicator(X > 0)), E(Y) - E(Y), 0 * E(Y), E(Y + 1) / E(Y + 1),
        P(K > 1, given=X), Var(K, given=Eq(X, 1)), el.Cov(X, K), Law(K), law.pmf(0), law.cdf(1),
        law.quantile("1/2"), el.Normal(p, variance=1).pdf(0), el.Dirac(p), el.Rademacher(),
        el.DiscreteUniform(1, 3), el.Hypergeometric(5, 2, 2), el.Multinomial(2, [p, 1 - p]),
        el.Arbitrary(mean=p, support=(0, 1)),
        el.Mixture([(p, el.Dirac(0)), (1 - p, el.Dirac(1))]),
        *(E(s) for s in (S.sum(X), S.ghost().mean(X * K), S.product(K), S.max(K), S.min(K), S.order(1, K))),
        E(S.argmin(X, K)), E(S.variance(K, ddof=1)), E(S.draw(1)[0]), E(Max(X, K) + el.log_loss(p, X)),
        task.empirical_risk(p, [(0, 1)]),
        task, E(task.risk(task.erm(F, S))), task.oracle_risk(F), task.oracles(F), task.bayes_risk(),
        task.risk(el.Dictionary([0, 1]).select(1 + X)), F.argmin([p, 1]), E(el.Deviation(F, Sample(X, 2))),
        E(el.GhostDeviation(F, Sample(X, 2))), el.RademacherComplexity(F, [1, 2]),
        el.BayesActions(law, el.squared), ridge, ridge.coefficients([[1, 2], [3, 4]], [1, 0]),
        el.Determinant(ridge.matrix([[1, 2]])),
    ]  # fmt: skip


def further_specimens():
    """The same for laws that are not finite, and for what only `prove` or a rule can use."""
    n, i, g = Symbol("n", integer=True, positive=True), Symbol("i", integer=True), Function("g")
    X, Y, Psi = rv("X", el.Bernoulli(p)), rv("Y", el.Arbitrary()), MatrixSymbol("Psi", n, 2)
    Z = rv("Z", el.Normal(p, std=1))
    fitted = el.JointlyMeasurable(el.Ridge(p, intercept=True).fit(Sample((X, Y), n), X, Y))
    return [
        el.Borel(g), el.Bounded(g), el.Deviation(el.ArbitraryClass(bound=p), Sample(Y, n)),
        el.PositiveSemidefinite(el.MatrixSum(Psi[i, :].T * Psi[i, :], (i, 0, n - 1))),
        el.Norm(Integral(x * Psi, (x, 0, 1))),
        el.Members(el.sigma(X > 0)), el.Atoms(el.MeasurableSpace([0, 1]) ** 2),
        el.Measurable(X, el.sigma(X > 0)), el.PosteriorVersion(el.Bernoulli(p), X, el.sigma()),
        fitted, fitted.evaluation,
        el.MeasurableSections(Lambda(x, Indicator(Contains(x, el.NonBorelSet("N"))))),
        el.Poisson(p).mgf(1), el.Geometric(p, start=1), el.NegativeBinomial(2, p, counts="trials"),
        el.Uniform(0, p), el.Compound(n, el.Poisson(p)),
        el.Exponential(mean=p), el.Gamma(p, scale=2), el.ChiSquared(p), el.Beta(p, 2), el.Laplace(p, 1),
        el.Cauchy(p, 1), el.StudentT(p), el.Density(x, p * x ** (p - 1), (0, 1)), el.Mass(i, 2**-i, (1, oo)),
        el.LogNormal(p, log_std=2), el.Pareto(p, minimum=1), el.Weibull(p, scale=2), el.FisherF(p, 3),
        el.MultivariateNormal([0, p], [[1, q], [q, 1]]), el.Dirichlet([p, 2, 3]),
        el.Density((x, c), 8 * x * c, ((0, 1), (0, x))),
        el.BayesActions(el.Normal(0, std=1), el.absolute), el.Task(None, Z, el.absolute).bayes_risk(),
        el.Task(Z, rv("B", el.Bernoulli(1 / (1 + Z**2))), el.zero_one).bayes_risk(),
        best_quantiles(el.Poisson(1), R(1, 2), Reals), DeltaWindow.make(Z - p), Iterated(Z * p),
        UniformSum.make(R(3)), el.Task(None, rv("C", el.Bernoulli("1/3")), el.squared).oracle_risk(range(40)),
        Where.make(x >= 0, x <= 1), Slope.make(x**2, x),
    ]  # fmt: skip


def theory_specimens():
    """The same for classes, learning rules, bounds, ridge regression and decision problems."""
    n, half, tenth = Symbol("n", integer=True, positive=True), R(1, 2), R(1, 10)
    U, K = rv("U", el.Uniform(0, 1)), rv("K", el.DiscreteUniform(1, 3))
    Y, cuts = rv("Y", el.Bernoulli(U)), el.Thresholds()
    task, labelled = el.Task(U, Y, el.squared), el.Task(K, rv("L", el.Bernoulli(K / 4)), el.zero_one)
    S, rows = task.sample(3), [(0, 0), (1, 1), (2, 1)]
    f = task.least_squares(S, "constant")
    B = rv("B", el.Bernoulli(R(1, 4)))
    high, far = Sample(B, 4).mean(B) >= R(3, 4), el.Deviation(cuts, Sample(U, 4)) >= half
    tails = [el.Markov, el.Chebyshev, el.Cantelli, el.Hoeffding, el.Bernstein, el.Chernoff]
    divergence = el.KL(el.Bernoulli(half), el.Bernoulli(tenth))
    ridge, design, targets = el.Ridge(p, True), [[1, 0], [1, 1], [2, 5]], [1, 2, 2]
    fixed = ridge.fixed_design(design, [1, 1], noise_variance=1)
    coins = [el.Bernoulli("0.7"), el.Bernoulli("0.4")]
    game = el.DecisionProblem([1, 2], [1, 2, 3], [(0, 12), (10, 1), (5, 6)], coins)
    wide = el.DecisionProblem([0, 1], range(6), el.squared, [el.Binomial(9, tenth), el.Binomial(9, half)])
    rule, prior = {0: 3, 1: 3}, [half, half]
    return [
        el.Growth(el.Intervals(2), n), el.Growth(el.HalfSpaces(2), [(0, 0), (1, 1)]), el.VCDimension(cuts),
        el.Labellings(cuts, [1, 2]), el.Shatters(cuts, [1]), el.RademacherComplexity(cuts, [1, 2]),
        el.RademacherComplexity(cuts, Sample(U, n)), el.GhostDeviation(cuts, Sample(U, 3)),
        el.Kolmogorov(n).cdf_inside(x), el.Kolmogorov(n).moment(1), KolmogorovDensity.make(R(2), x),
        el.RademacherComplexity([{i: i % 3 for i in range(9)}, 1], range(9)),
        labelled.oracle_risk(cuts), labelled.loss_class(cuts),
        task.excess_risk(f), task.generalisation_gap(f), task.squared_bias(f), task.variance(f), task.noise(),
        task.average_predictor(f)(x), task.bayes_predictor()(x), task.leave_one_out(lambda d: d.mean(Y), S),
        task.leave_one_out(task.nearest_neighbour, rows), task.nearest_neighbour(rows, 2)(x),
        task.nearest_neighbour(S, 2)(x), task.expected_risk(task.nearest_neighbour(S, 2)),
        task.risk(task.gibbs([0, 1], rows, 1)),
        *(kind(high) for kind in tails),
        el.UnionBound([high, B > 0]), el.UnionBound(el.Deviation([Lambda(x, x)], Sample(B, 4)) >= half),
        el.DKW(far), el.VCBound(far), el.HoldoutBound(3, 1, tenth), el.Least(n, 1 / n < tenth),
        el.ClopperPearson(3, 1, tenth).lower, el.ClopperPearson(3, 1, tenth).upper, el.KLInverse(0, 1),
        *(el.OccamBound(3, 0, tenth, half, form=form) for form in ("binomial", "hoeffding")),
        *(el.RademacherBound(0, half, 9, tenth, expected=each) for each in (False, True)),
        el.PACBayesBound(0, divergence, 9, tenth), el.McAllesterBound(0, divergence, 9, tenth),
        *(el.SauerBound(2, 5, form) for form in ("sum", "exponential", "polynomial")),
        el.VCGeneralisationBound(0, 2, 9, tenth), el.MassartBound(cuts, range(3)),
        ridge.leave_one_out_error(design, targets), ridge.residuals(design, targets)[0],
        ridge.degrees_of_freedom(design), fixed.risk(), fixed.risk("predictions"), fixed.covariance(),
        ridge.coefficients(design, [Y, 0, 1])[0], ridge.predictions(design, [Y, 0, 1])[0],
        ridge.leave_one_out_error(design, [Y, 0, 1]),
        game, game.minimax_risk(), game.minimax_risk(False), game.minimax_rule(), game.pure_minimax_rules(),
        game.least_favourable_prior(), game.pure_risks(), game.maximum_risk(rule), game.is_admissible(rule),
        game.dominating_rule(rule), game.admissible_rules(), game.bayes_risk(prior), game.bayes_rules(prior),
        game.bayes_risk(prior, rule), wide.bayes_risk(prior), wide.bayes_rules(prior),
        el.DecisionProblem(Interval(0, 1), Reals, el.squared, Lambda(c, el.Binomial(2, c))).maximum_risk(0),
        el.DecisionProblem([0, 1], [0, 1], el.zero_one, Lambda(c, el.Normal(c, std=1))).bayes_risk(prior),
        el.BayesActions(el.Poisson(2), el.squared, over=Integers),
        el.BayesActions(el.Bernoulli(p), el.log_loss),
    ]  # fmt: skip


def algebra_specimens():
    """The same for matrices of any size, random columns, named events and unlike draws."""
    n, i, rate = Symbol("n", integer=True, positive=True), Symbol("i", integer=True), IndexedBase("r")
    A, w = MatrixSymbol("A", n, n), MatrixSymbol("w", n, 1)
    noise = rv("e", el.MultivariateNormal(p * w, Identity(n)))
    column = rv("x", el.Arbitrary(mean=p * w, variance=A))
    U, V = rv("U V", el.Arbitrary(mean=[p, 0], variance=[[2, 1], [1, 3]]))
    F, G = el.events("F G")
    T = rv("T", el.Exponential(rate=p * rate[i]))
    S = Sample(T, n, index=i)
    return [
        UnknownMatrix.of("h", [p], *w.shape),
        el.Norm(p * w), el.Norm(w, 1), el.Dot(w, p * A * w), 1 + p * w.T * w,
        el.Gradient(el.Norm(p * w) ** 2, w), el.Hessian(el.Norm(p * w) ** 2, w),
        E(noise), Var(column), el.Cov(noise, column), E(el.Norm(noise) ** 2), el.Cov(U, U + V),
        P(F | G), P(F, given=~G), el.Independent(F, G), el.Independent(U, V, given=F),
        E(S.sum(T)), E(S.min(T)), E(S.product(T)), E(S.draw(1)),
    ]  # fmt: skip


def nodes_of(expr):
    yield expr
    for part in [expr.law] if isinstance(expr, Seal) else expr.args:
        yield from nodes_of(part)


NODES = list(
    {
        node
        for specimen in specimens() + further_specimens() + theory_specimens() + algebra_specimens()
        for node in nodes_of(specimen)
        if isinstance(node, Node)
    }
)


def subclasses(kind):
    return {each for direct in kind.__subclasses__() for each in {direct} | subclasses(direct)}


def test_the_specimens_cover_every_kind_of_node():
    final = {kind for kind in subclasses(Node) if not kind.__subclasses__()}
    final = {kind for kind in final if kind.__module__.startswith("exactlearn")}
    markers = {"PythonInequality", "KnownTwin"}  # never part of what a user builds
    markers |= {"Product", "_Form", "_Squared", "_Positive", "_Assignments", "Letter"}  # only printed
    markers |= {"Partial", "ForEvery", "AbsolutelyConvergent", "EntrywiseDerivative"}  # only inside a proof
    assert {kind.__name__ for kind in final - {type(node) for node in NODES}} - markers == set()


def test_all_state_is_in_args():
    for node in NODES:
        assert all(isinstance(arg, Basic) for arg in node.args), node
        assert node.func(*node.args) == node, node


def test_nodes_survive_copying_and_pickling():
    for node in NODES:
        for twin in (copy.copy(node), copy.deepcopy(node), pickle.loads(pickle.dumps(node))):
            assert twin == node and hash(twin) == hash(node), node


def test_nodes_print():
    for node in NODES:
        for written in (str(node), latex(node), pretty(node)):
            assert written and "Str(" not in written and "object at" not in written


def test_substitution_commutes_with_evaluation():
    for specimen in specimens():
        if isinstance(specimen, (el.Task, el.Ridge)):
            continue
        early = exact(specimen.subs(p, R(1, 3)))
        late = exact(exact(specimen).subs(p, R(1, 3)))
        assert early == late or simplify(early - late) == 0, specimen


def test_substitution_reaches_sizes_and_the_laws_of_columns():
    n, i = Symbol("n", integer=True, positive=True), Symbol("i", integer=True)
    w, chance = MatrixSymbol("w", n, 1), IndexedBase("c")
    noise = rv("e", el.MultivariateNormal(ZeroMatrix(n, 1), p * Identity(n)))
    assert exact(E(el.Norm(noise) ** 2).subs({n: 3, p: 2})) == 6
    assert el.Gradient(el.Norm(w) ** 2, w).subs(n, 3).shape == (3, 1)
    assert exact(el.Norm(w).subs(n, 2).subs(w.subs(n, 2), ImmutableMatrix([3, 4]))) == 5
    B = rv("B", el.Bernoulli(chance[i]))
    total = E(Sample(B, n, index=i).sum(B))
    assert exact(total.subs(i, 7).subs(n, 2)) == chance[1] + chance[2]


def test_a_gradient_is_taken_before_its_variable_gets_a_value():
    w = MatrixSymbol("w", 2, 1)
    at = el.Gradient(el.Norm(w) ** 2, w).subs(w, ImmutableMatrix([3, 4]))
    assert exact(at) == ImmutableMatrix([6, 8])


def test_a_pickle_means_the_same_in_another_process():
    X = rv("X", el.Bernoulli("1/4"))
    S = Sample(X, 2)
    program = "import pickle, sys, exactlearn as el; print(el.exact(pickle.load(sys.stdin.buffer)))"
    stored = pickle.dumps(E(abs(S.mean(X) - S.ghost().mean(X))))
    assert (
        subprocess.run([sys.executable, "-c", program], input=stored, capture_output=True).stdout.strip()
        == b"39/128"
    )


def test_a_long_chain_pickles():
    X = rv("X0", el.Rademacher())
    for step in range(1, 600):
        X = rv(f"X{step}", el.Dirac(-X))
    assert pickle.loads(pickle.dumps(X)) == X


def test_merging_two_values_keeps_their_mass():
    assert el.Finite({p: "1/2", q: "1/2"}).subs(q, p) == el.Finite({p: 1})


def test_expand_and_folding_leave_a_variable_alone():
    X = rv("X", el.Bernoulli("1/2"))
    Y = rv("Y", el.Bernoulli(Piecewise(((1 - p) ** 2, Eq(X, 1)), (p, True))))
    assert expand(Y) == Y == piecewise_fold(Y) == simplify(Y)


def test_subs_and_diff_reach_the_parameters_of_ancestors():
    X = rv("X", el.Bernoulli(p))
    Y = rv("Y", el.Bernoulli(X / 2))
    assert exact(E(Y).subs(p, R(1, 3))) == R(1, 6)
    assert exact(diff(Var(Y), p)) == (1 - p) / 2
    with pytest.raises(el.InvalidModel, match="between 0 and 1"):
        E(Y).subs(p, 2)


def test_a_piecewise_does_not_fold_out_of_a_noun():
    X = rv("X", el.Bernoulli("1/4"))
    for query in (E(Piecewise((4, X > 0), (0, True))), E(c * X).subs(c, Piecewise((4, x > 0), (4, x <= 0)))):
        assert exact(piecewise_fold(query)) == 1


def test_a_variable_substituted_later_stays_free():
    X = rv("X", el.Bernoulli("1/2"))
    S = Sample(X, 3)
    assert exact(E(Lambda(x, S.mean(abs(X - x)))(X))) == R(1, 2)
    assert exact(Var(E(X * c).subs(c, X))) == R(1, 16)
    assert exact(E(X).subs(X, 7)) == R(1, 2)
    assert exact(E((S.mean(X) + X).subs(X, 1))) == R(3, 2)


def test_a_binder_may_be_substituted_into_its_own_kind():
    X = rv("X", el.Bernoulli("1/4"))
    S = Sample(X, 2)
    assert exact(E((X - c) ** 2).subs(c, E(X))) == R(3, 16)
    assert exact(E(S.mean((X - c) ** 2).subs(c, S.mean(X)))) == R(3, 32)


def test_a_parameter_can_become_random():
    coin = rv("C", el.Finite.uniform([0, "1/2"]))
    X = rv("X", el.Bernoulli(p))
    assert exact(Var(E(X).subs(p, coin))) == R(1, 16)


def test_a_sum_over_nouns_is_taken_term_by_term():
    k = Symbol("k", integer=True)
    X = rv("X", el.Binomial(3, "1/2"))
    assert exact(Sum(k * P(Eq(X, k)), (k, 0, 3))) == R(3, 2)
    assert exact(E(Sum(Sample(X, 3).draw(k), (k, 1, 3)))) == R(9, 2)


def test_floats_are_read_before_sympy_adds_them():
    X = rv("X", el.Bernoulli(1))
    assert exact(E(0.1 * X + 0.2 * X)) == R(3, 10)
    assert exact(E(c * X).subs(c, 0.3)) == R(3, 10)
    assert exact(P(X * 0.3 >= 0.3)) == 1


def test_an_expectation_is_not_known_to_be_finite():
    assert (E(rv("X", el.Rademacher())) < oo).is_Relational


def test_doit_and_simplify_evaluate():
    X = rv("X", el.Bernoulli("1/4"))
    assert E(X).doit() == simplify(E(X)) == R(1, 4)
    assert simplify(E(abs(X - E(X)))) == R(3, 8)


def test_a_very_long_answer_prints():
    X = rv("X", el.Bernoulli("1/7"))
    assert len(str(exact(P(Eq(Sample(X, 6000).max(X), 0))))) > 9_000


def test_a_sum_over_draws_is_differentiated_term_by_term():
    n = Symbol("n", integer=True, positive=True)
    X = rv("X", el.Exponential(rate=2))
    likelihood = Sample(X, n).sum(log(p) - p * X)
    assert exact(E(-diff(likelihood, p, 2))) == n / p**2
    assert exact(E(diff(likelihood, p)).subs(p, 2)) == 0


def test_a_drawn_value_stays_fixed_while_its_parameter_moves():
    n, mean = Symbol("n", integer=True, positive=True), Symbol("mu", real=True)
    X = rv("X", el.Normal(mean, std=2))
    S = Sample(X, n)
    assert exact(E(diff(-((X - mean) ** 2) / 8, mean) ** 2)) == R(1, 4)
    assert exact(E(-diff(S.sum(-((X - mean) ** 2) / 8), mean, 2))) == n / 4
    assert exact(diff(E(S.sum(X)), mean)) == n


def test_our_max_and_min_mean_sympys():
    X, Y = (rv(name, el.DiscreteUniform(1, 6)) for name in "XY")
    rolls = [(i, j) for i in range(1, 7) for j in range(1, 7)]
    greatest = R(sum(max(2 * i, 2 * j, 5) for i, j in rolls), 72)
    assert exact(E(el.Max(X, Y, 2.5))) == greatest == exact(E(Max(X, Y, R(5, 2))))
    assert exact(E(el.Min(X, Y))) == R(sum(map(min, rolls)), 36)
    with pytest.raises(el.InvalidModel, match="at least one"):
        el.Max()


def test_a_long_table_of_cases_keeps_each_value():
    X = rv("X", el.Bernoulli("1/4"))
    table = exact(Piecewise(*((E(X) * k**2, x <= k) for k in range(30)), (-1, True)))
    assert len(table.args) == 31
    assert [table.subs(x, at) for at in (-1, R(7, 2), 12, 29, 31)] == [0, 4, 36, R(841, 4), -1]
