"""The lattice rule beside the plain moments of SciPy's laws."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sympy import Rational

import exactlearn as el
from exactlearn.simulation.experiment import Experiment
from exactlearn.simulation.lattice import Lattice
from exactlearn.simulation.world import World

SIZES = st.integers(2, 40).map(lambda count: Rational(count, 4))
LAWS = st.one_of(
    st.builds(lambda a, b: (el.Gamma(a, scale=b), stats.gamma(float(a), scale=float(b))), SIZES, SIZES),
    st.builds(lambda a, b: (el.Beta(a, b), stats.beta(float(a), float(b))), SIZES, SIZES),
    st.builds(lambda a, b: (el.Normal(a, std=b), stats.norm(float(a), float(b))), SIZES, SIZES),
    st.builds(lambda a: (el.Poisson(a), stats.poisson(float(a))), SIZES),
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(LAWS, LAWS)
def test_the_weighted_points_give_the_mean_of_a_product(one, other):
    first, second = el.rv("X", one[0]), el.rv("Y", other[0])
    lattice = Lattice(8191, Experiment(0))
    world = World(lattice, lattice.weights.shape, {})
    with np.errstate(all="ignore"):
        world.draw([first.source, second.source])
    mean = np.average(world(first * second), weights=lattice.weights)
    scale = np.sqrt(one[1].moment(2) * other[1].moment(2))
    assert lattice.is_quadrature and abs(mean - one[1].mean() * other[1].mean()) < 3e-4 * scale
