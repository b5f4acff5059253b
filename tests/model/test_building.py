"""The quick constructors give what SymPy's own do."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Abs, Add, And, Eq, Ge, Gt, Lambda, Le, Lt, Ne, Rational, Sum, Symbol, expand, symbols

import exactlearn as el
from exactlearn.model.constructors import absolute_value, comparison
from exactlearn.model.laws.multinomial import compositions
from exactlearn.numbers.quotients import Field

x, y = symbols("x y", real=True)
s, k = Symbol("s", positive=True), Symbol("k", integer=True)
X, Y = el.rv("X Y", el.Finite({(0, 1): "1/2", (2, 3): "1/2"}))

fractions = st.builds(Rational, st.integers(-3, 3), st.integers(1, 2))


def sums(*terms):
    pairs = st.lists(st.tuples(fractions, st.sampled_from([1, *terms])), max_size=3)
    return pairs.map(lambda found: Add(*(weight * term for weight, term in found)))


sides = sums(x, y, s, k, X, x * y, x**2, s * x, Abs(x - 1), y * Abs(x), 1 / s)
quick = settings(max_examples=80, deadline=None, derandomize=True)


@quick
@given(st.sampled_from([Eq, Ne, Lt, Le, Gt, Ge]), sides | fractions, sides | fractions)
def test_comparisons(kind, left, right):
    assert comparison(kind, left, right) == kind(left, right)


@quick
@given(sides)
def test_absolute_values(expr):
    assert absolute_value(expr) == Abs(expr)


@quick
@given(sums(x, s, k, x * y, x**2, s * x**3, k**2 * y), sums(x, y, s))
def test_polynomials_are_written_as_sympy_writes_them(first, second):
    field = Field([first * second])
    assert field.write(field.read(first * second).top).args == expand(first * second).args


@pytest.mark.parametrize("last", [Rational(-1, 2), x + 1])
def test_observations_are_in_sympys_order(last):
    sample = el.Sample((Y, X), 12)
    event = sample.observed([(last, 7), *((i % 3, -i) for i in range(11))])
    for conjunction in (event, el.P(event).body):
        assert conjunction.args == And(*conjunction.args).args
        assert conjunction & (x > 0) == And(x > 0, *conjunction.args)


def test_a_noun_has_what_sympy_finds_in_it():
    noun = el.E(Abs(X - x))
    assert noun.has(Sum, Abs) and noun.has(x) and not noun.has(Sum) and not noun.has(y, Sum)


def test_a_lambda_may_put_a_python_number_in_a_law():
    assert Lambda(x, el.Dirac(x))(0) == el.Dirac(0)


def test_a_long_chain_is_checked_link_by_link():
    link, chance = el.rv("X0", el.Bernoulli("1/2")), Rational(1, 2)
    for i in range(1, 40):
        link, chance = el.rv(f"X{i}", el.Bernoulli((3 + 4 * link) / 12)), (3 + 4 * chance) / 12
    assert el.exact(el.P(Eq(link, 1))) == chance
    with pytest.raises(el.InvalidModel):
        el.exact(el.E(el.rv("Z", el.Bernoulli(2 * link))))


def test_a_script_loads_only_what_it_uses():
    script = (
        "import sys, exactlearn as el; el.exact(el.E(el.rv('X', el.Bernoulli(0.5))));"
        "print('prove' in dir(el), {m.split('.')[1] for m in sys.modules if m.startswith('exactlearn.')}"
        " & {'proof', 'checker', 'learning', 'render'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "True set()"


def test_every_public_name_is_found():
    from exactlearn import public

    assert {name: getattr(el, name) for name in el.__all__} == {
        n: value for n, value in vars(public).items() if not n.startswith("_")
    }


def test_a_density_is_printed_when_its_parameters_take_every_usual_letter():
    width = sum(symbols("x u v w y z xi", positive=True))
    assert str(el.Density(s, 1 / width, (0, width))).startswith("Density(x_1, ")


def test_counts_are_listed_for_over_a_thousand_categories():
    assert len(set(compositions(1, 1100))) == 1100
