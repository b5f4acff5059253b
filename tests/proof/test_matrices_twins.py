"""Random claims, each compared with SymPy's arithmetic on small explicit matrices."""

from itertools import combinations
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Identity, ImmutableMatrix, MatrixSymbol, Q, Symbol, eye

from exactlearn.model.matrix_statements import PositiveSemidefinite
from exactlearn.proof.verb import prove

n = Symbol("n", integer=True, positive=True)
lam, mu, t = Symbol("lambda", positive=True), Symbol("mu", nonnegative=True), Symbol("t", real=True)
A, K, W, x = (
    MatrixSymbol("A", n, n),
    MatrixSymbol("K", n, n),
    MatrixSymbol("W", n, n),
    MatrixSymbol("x", n, 1),
)
ASSUMED = [PositiveSemidefinite(K), Q.positive_definite(W)]


def minors(matrix):
    subsets = (list(s) for order in range(matrix.rows) for s in combinations(range(matrix.rows), order + 1))
    return [matrix.extract(subset, subset).det() for subset in subsets]


PLAIN = {
    Q.positive_definite: lambda m: m == m.T and all(minor > 0 for minor in minors(m)),
    PositiveSemidefinite: lambda m: m == m.T and all(minor >= 0 for minor in minors(m)),
    Q.invertible: lambda m: m.det() != 0,
    Q.singular: lambda m: m.det() == 0,
    Q.symmetric: lambda m: m == m.T,
}
kinds = st.sampled_from(list(PLAIN))
weights = st.sampled_from(
    [lambda v: v[lam], lambda v: v[mu], lambda v: v[t], lambda v: v[t] ** 2, lambda v: -1]
)

# A recipe builds the same expression from symbols or from their values.
recipes = st.recursive(
    st.sampled_from(
        [lambda v: v["I"], lambda v: v[K], lambda v: v[W], lambda v: v[A], lambda v: v[x] * v[x].T]
    ),
    lambda inner: st.one_of(
        st.builds(lambda p, q: lambda v: p(v) + q(v), inner, inner),
        st.builds(lambda p, q: lambda v: p(v) * q(v), inner, inner),
        st.builds(lambda p, q: lambda v: p(v).T * q(v) * p(v), inner, inner),
        st.builds(lambda p, c: lambda v: c(v) * p(v), inner, weights),
        st.builds(lambda p, c: lambda v: p(v) + c(v) * v["I"], inner, weights),
        st.builds(lambda p: lambda v: v[W] ** -1 * p(v).T * v[W] ** -1, inner),
    ),
    max_leaves=4,
)


def points(size):
    random = Random(size)

    def drawn(cols=size):
        return ImmutableMatrix(size, cols, lambda i, j: random.randint(-1, 1))

    for _ in range(5):
        root, other = drawn(), drawn()
        numbers = {lam: random.choice([1, 2]), mu: random.choice([0, 1]), t: random.choice([-1, 0, 1])}
        yield numbers | {A: drawn(), K: root.T * root, W: other.T * other + eye(size), x: drawn(1)}


def agrees(kind, recipe, symbolic, sizes, assuming):
    verdict = prove(kind(recipe(symbolic)), assuming)
    assert verdict.status == "unknown" or verdict.derivation.verify()
    if verdict.status == "proved":
        for size in sizes:
            assert all(PLAIN[kind](recipe(point | {"I": eye(size)})) for point in points(size))
    if verdict.status == "refuted":
        size = int(verdict.counterexample.get(n, sizes[0]))
        point = next(points(size)) | verdict.counterexample | {"I": eye(size)}
        assert PLAIN[PositiveSemidefinite](point[K]) and PLAIN[Q.positive_definite](point[W])
        assert point[lam] > 0 and point[mu] >= 0
        assert not PLAIN[kind](recipe(point).expand())


@settings(max_examples=60)
@given(kinds, recipes)
def test_verdicts_for_every_size(kind, recipe):
    symbolic = {s: s for s in (lam, mu, t, A, K, W, x)} | {"I": Identity(n)}
    agrees(kind, recipe, symbolic, (1, 2), ASSUMED)


entries = st.sampled_from([lambda v: 0, lambda v: 1, lambda v: -2, lambda v: v[t], lambda v: v[mu]])


@given(kinds, st.lists(entries, min_size=4, max_size=4), weights, weights, st.booleans())
def test_verdicts_for_explicit_matrices(kind, cells, scale, shift, is_gram):
    def recipe(v):
        root = ImmutableMatrix(2, 2, [cell(v) for cell in cells])
        return scale(v) * (root.T * root if is_gram else root + root.T) + shift(v) * eye(2)

    agrees(kind, recipe, {s: s for s in (lam, mu, t)}, (2,), None)
