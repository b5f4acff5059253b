"""Going through a sample atom by atom gives what enumeration gives."""

from itertools import product
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Lambda, Max, Symbol
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, Law, Sample, exact, rv
from exactlearn.engine.finite.meet_in_the_middle import Halves
from exactlearn.engine.finite.nested_sums import Fold

x = Symbol("x", real=True)
QUESTIONS = [
    lambda sums, others: Max(*(abs(total - 1) for total in sums)),
    lambda sums, others: sums[0] * sums[-1] + Max(*sums),
    lambda sums, others: Indicator((sums[0] > sums[1]) | (sums[-1] <= R(1, 2))),
    lambda sums, others: Max(*(abs(one - other) for one, other in zip(sums, others, strict=True))),
]


@given(
    st.lists(st.integers(1, 5), min_size=1, max_size=3),
    st.lists(
        st.lists(st.sampled_from([0, 0, 1, -2, R(1, 2)]), min_size=3, max_size=3), min_size=2, max_size=3
    ),
    st.sampled_from(QUESTIONS),
    st.integers(1, 2),
)
def test_the_fold_agrees_with_enumeration(weights, functions, question, n):
    masses = [R(weight, sum(weights)) for weight in weights]
    expected = {}
    for draws in product(range(len(weights)), repeat=2 * n):
        halves = ([sum(R(f[i]) for i in half) for f in functions] for half in (draws[:n], draws[n:]))
        value = question(*halves)
        expected[value] = expected.get(value, 0) + prod(masses[i] for i in draws)
    X = rv("X", el.Finite(dict(enumerate(masses))))
    S = Sample(X, n)
    bodies = [X + sum((f[i] - i) * Indicator(abs(X - i) < 1) for i in range(3)) for f in functions]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Fold, "if_quicker", Fold)
        found = exact(Law(question(*([sample.sum(body) for body in bodies] for sample in (S, S.ghost())))))
    assert found == el.Finite(expected)


def test_nested_sets_are_folded(monkeypatch):
    X = rv("X", el.Finite({0: "1/4", 1: "1/20", 2: "3/20", 3: "3/20", 4: "1/10", 5: "3/10"}))
    query = E(el.Deviation([Lambda(x, Indicator(x >= t)) for t in range(1, 6)], Sample(X, 20)))
    monkeypatch.setattr("exactlearn.engine.finite.tabulate.joint_table", counted(calls := []))
    folded = exact(query)
    assert max(calls) <= 6
    monkeypatch.setattr(Fold, "if_quicker", lambda *_: None)
    assert exact(query) == folded and max(calls) <= 6
    monkeypatch.setattr(Halves, "if_quicker", lambda *_: None)
    assert exact(query) == folded and max(calls) > 6


def counted(sizes):
    from exactlearn.engine.finite.network import joint_table

    def table(exprs, parts):
        sizes.append(len(found := joint_table(exprs, parts)))
        return found

    return table
