"""Lists that are endless, or no lists at all."""

from itertools import count

import numpy as np
import pytest
from sympy import FiniteSet, Interval, Range, S, Symbol, Tuple, Union

import exactlearn as el
from exactlearn.numbers.reading import read_list


@pytest.mark.parametrize(
    "values", [range(1, 3), iter([1, 2]), np.array([1, 2]), FiniteSet(1, 2), Tuple(1, 2)]
)
def test_any_finite_iterable_is_read(values):
    assert read_list(values, "points", most=2) == [1, 2]


@pytest.mark.parametrize(
    "value",
    [
        5,
        "12",
        b"12",
        None,
        np.array(1),
        Union(Interval(0, 1), FiniteSet(2)),
        Range(Symbol("n", integer=True)),
    ],
    ids=repr,
)
def test_what_is_no_list_is_refused(value):
    with pytest.raises(el.InvalidModel, match="a list of points"):
        read_list(value, "points")


@pytest.mark.parametrize(
    "values", [count(), range(10**9), range(10**30), S.Naturals, Range(10**30)], ids=repr
)
def test_a_long_list_is_refused_unread(values):
    with pytest.raises(el.TooLarge, match="limit is 100:"):
        read_list(values, "points", most=100)


def test_the_limit_follows_the_budget():
    with el.budget(2):
        assert len(read_list(iter(range(200)), "points", most=100)) == 200
