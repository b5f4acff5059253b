"""Runs a problem's text on weighted outcomes in floats. It shares no code with exactlearn or SymPy.

Each discrete variable has an axis of its own, and the continuous ones share the first, on Sobol points.
NaN stands for an outcome at which a number, or an event, does not exist.
"""

import operator
from functools import reduce

import numpy as np
from scipy import stats

POINTS, AXES, TAIL = 2**12, 8, 70


class Invalid(Exception):
    """A parameter is outside its law's range."""


def plain(value):
    return value.array if isinstance(value, Values) else np.asarray(value, dtype=float)


def strict(function):
    """The function on arrays, with no value wherever an argument has none."""

    def lifted(*args):
        arrays = list(map(plain, args))
        with np.errstate(all="ignore"):
            result = np.asarray(function(*arrays), dtype=float)
        return Values(np.where(np.isnan(sum(arrays)) | np.isinf(result), np.nan, result))

    return lifted


def compared(relation):
    return strict(lambda a, b: relation(np.round(a - b, 11), 0))


def absorbing(zero):
    def join(first, second):
        a, b = plain(first), plain(second)
        return Values(np.where((a == zero) | (b == zero), zero, a + b - (1 - zero)))

    return join


class Values:
    def __init__(self, array, is_indicator=False):
        self.array, self.is_indicator = array, is_indicator

    def __mul__(self, other):
        product = strict(operator.mul)(self, other).array
        for factor in (self, other):
            if getattr(factor, "is_indicator", False):
                product = np.where(factor.array == 0, 0, product)
        return Values(product)

    __rmul__ = __mul__
    __and__, __or__ = absorbing(0), absorbing(1)
    __invert__, __neg__, __abs__ = strict(lambda a: 1 - a), strict(np.negative), strict(np.abs)


for name in ("add", "sub", "truediv", "pow", "mod"):
    function = strict(getattr(operator, name))
    setattr(Values, f"__{name}__", function)
    setattr(Values, f"__r{name}__", lambda a, b, function=function: function(b, a))
for name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Values, f"__{name}__", compared(getattr(operator, name)))


def piecewise(*rows):
    result = np.nan
    for option, event in reversed(rows):
        held = plain(event)
        result = np.where(held == 1, plain(option), np.where(held == 0, result, np.nan))
    return Values(result)


def in_range(*conditions):
    if not all(np.all(condition) for condition in conditions):
        raise Invalid


def binomial(n, p):
    in_range(plain(p) >= 0, plain(p) <= 1, plain(n) >= 0)
    return stats.binom(plain(n), plain(p)), range(int(plain(n).max()) + 1)


def poisson(rate):
    in_range(plain(rate) >= 0)
    return stats.poisson(plain(rate)), range(TAIL)


def geometric(p, start):
    in_range(plain(p) > 0, plain(p) <= 1)
    return stats.nbinom(1, plain(p), loc=start), range(TAIL)


def continuous(family, location, scale, *shapes):
    in_range(plain(scale) > 0, *(plain(shape) > 0 for shape in shapes))
    return family(*map(plain, shapes), loc=plain(location), scale=plain(scale)), None


class Draws:
    def __init__(self, draws):
        self.draws, self.n = draws, len(draws)

    def draw(self, position):
        return self.draws[position - 1]

    def sum(self, _):
        return sum(self.draws)

    def mean(self, _):
        return sum(self.draws) / self.n

    def max(self, _):
        return reduce(strict(np.maximum), self.draws)

    def min(self, _):
        return reduce(strict(np.minimum), self.draws)

    def variance(self, variable, ddof):
        return sum((draw - self.mean(variable)) ** 2 for draw in self.draws) / (self.n - ddof)


class World:
    """`fixed` gives continuous variables the values on which the question is conditioned."""

    def __init__(self, fixed):
        self.fixed, self.weights, self.axis, self.is_rough = fixed, np.ones([1] * AXES), 0, False
        self.uniforms = iter(stats.qmc.Sobol(AXES, seed=0).random(POINTS).T)

    def rv(self, name, law):
        frozen, atoms = law
        if atoms is not None:
            self.axis += 1
            array = np.array(atoms, dtype=float).reshape([-1 if a == self.axis else 1 for a in range(AXES)])
            self.weights = self.weights * frozen.pmf(array)
        elif name in self.fixed:
            array = np.full([1] * AXES, self.fixed[name])
            self.weights = self.weights * frozen.pdf(array)
        else:
            array, self.is_rough = frozen.ppf(next(self.uniforms).reshape(-1, *[1] * (AXES - 1))), True
        variable = Values(array)
        variable.law = law
        return variable

    def sample(self, variable, n):
        return Draws([self.rv("", variable.law) for _ in range(int(plain(n)))])

    def mean(self, body, given=True):
        """The mean and a bound on its error. It is NaN if it does not exist, and None if it is in doubt."""
        values, held, weights = np.broadcast_arrays(plain(body), plain(given), self.weights)
        if np.isnan(held[weights > 0]).any():
            return np.nan, 0
        kept = (weights > 0) & (held == 1)
        share = weights[kept].sum() / weights.sum() if kept.any() else 0
        if self.is_rough and share < 0.03:
            return None, 0
        if not share:
            return np.nan, 0
        mean = np.average(values[kept], weights=weights[kept])
        spread = np.sqrt(np.average((values[kept] - mean) ** 2, weights=weights[kept]))
        noise = 4 * spread / np.sqrt(POINTS * share) + 2e-3 * (1 + abs(mean)) if self.is_rough else 0
        return mean, noise + 1e-7 * (1 + abs(mean))

    def variance(self, body, given=True):
        mean, error = self.mean(body, given)
        variance, own = (mean, 0) if mean is None else self.mean((Values(plain(body)) - mean) ** 2, given)
        return variance, own + error**2

    def names(self):
        return {
            "rv": self.rv,
            "Sample": self.sample,
            "E": self.mean,
            "P": self.mean,
            "Var": self.variance,
            "E_by_law": self.mean,
            "Var_by_law": self.variance,
            "R": operator.truediv,
            "Bernoulli": lambda p: binomial(1, p),
            "Binomial": binomial,
            "Poisson": poisson,
            "Geometric": geometric,
            "DiscreteUniform": lambda a, b: (
                stats.randint(a, plain(b) + 1),
                range(a, int(plain(b).max()) + 1),
            ),
            "Uniform": lambda low, high: continuous(stats.uniform, low, high - low),
            "Exponential": lambda mean: continuous(stats.expon, 0, mean),
            "Normal": lambda mean, std: continuous(stats.norm, mean, std),
            "Beta": lambda a, b: continuous(stats.beta, 0, 1, a, b),
            "Max": strict(np.maximum),
            "Min": strict(np.minimum),
            "floor": strict(lambda a: np.floor(a + 1e-11)),
            "sign": strict(lambda a: np.sign(np.round(a, 11))),
            "Piecewise": piecewise,
            "Indicator": lambda event: Values(plain(event), is_indicator=True),
            "tail_sum": strict(lambda a: np.maximum(np.floor(a + 1e-11), 0)),
            "tail_integral": strict(lambda a: np.maximum(a, 0)),
        }


def estimate(problem, point):
    """The problem's value at these parameters, with a bound on the error, as `World.mean` gives it."""
    world = World(problem.fixed)
    names = world.names() | {name: Values(plain(value)) for name, value in point.items()}
    try:
        exec("\n".join(problem.model), names)
    except Invalid:
        return np.nan, 0
    return eval(problem.question, names)
