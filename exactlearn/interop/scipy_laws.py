"""Laws as frozen `scipy.stats` distributions."""

from __future__ import annotations

from collections.abc import Callable
from math import isnan, nan
from typing import Any

from sympy import Basic, Tuple

from exactlearn.engine import float_function, numeric_law, to_float
from exactlearn.errors import InvalidModel, NoClosedForm, Undefined
from exactlearn.extras import require
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.formulas import ByFormula
from exactlearn.model.queries import E, Law
from exactlearn.model.variables import rv

_DIGITS = 15
_LARGEST_WHOLE = 2**53


def _number(value: Basic) -> Any:
    if isinstance(value, Tuple):
        return [_number(each) for each in value]
    if value.is_Integer and abs(value) <= _LARGEST_WHOLE:
        return int(value)
    if (number := to_float(value)) == 0 and value != 0:
        raise InvalidModel("a number in the law is too small for SciPy's floats: rescale the variable")
    return number


def _listed(stats: Any, law: Distribution) -> Any:
    table = [(_number(value), to_float(mass)) for value, mass in law.table() if mass != 0]
    values, masses = zip(*table, strict=True)
    if len(set(values)) < len(values):
        raise InvalidModel("two of the law's values are the same float: shift or rescale the variable")
    return stats.rv_discrete(values=(values, masses))()


def _by_formulas(stats: Any, law: ByFormula) -> Any:
    """SciPy's generic distribution, with the law's own values: SciPy's quadrature can miss a peak."""
    import numpy as np

    def method(function: Callable[[float], float]) -> Any:
        each = np.vectorize(lambda x: function(float(x)), otypes=[float])
        return lambda self, x: each(x)

    def moment(order: float) -> float:
        try:
            return to_float(E(rv("X", law) ** int(order)))
        except Undefined:
            return nan

    weight = method(float_function(law.pmf if law.is_whole else law.pdf, _DIGITS))
    methods = {
        "_pmf" if law.is_whole else "_pdf": weight,
        "_cdf": method(float_function(law.cdf, _DIGITS)),
        "_sf": method(float_function(lambda x: 1 - law.cdf(x), _DIGITS)),
        "_munp": method(moment),
    }
    kind = type(type(law).__name__, (stats.rv_discrete if law.is_whole else stats.rv_continuous,), methods)
    low, high = map(_number, law.extent)
    return kind(a=low, b=high, name=kind.__name__)()


def to_scipy(law: Any) -> Any:
    """The frozen `scipy.stats` distribution of a law, or of a random expression. Its numbers are floats.

    The law must be of a family that SciPy has, or lie on the line with a table, a density or a mass function.
    """
    stats = require("scipy.stats", "scipy")
    found = numeric_law(law if isinstance(law, Distribution) else Law(law))
    if found.counterparts.scipy:
        twin = found.counterparts.scipy(stats, *map(_number, found.args))
        if found.dimension == 1 and isnan(twin.support()[0]):
            raise InvalidModel(f"SciPy cannot hold {found} in floats: shift or rescale the variable")
        return twin
    if found.size is not None and found.dimension == 1:
        return _listed(stats, found)
    if isinstance(found, ByFormula):
        return _by_formulas(stats, found)
    raise NoClosedForm(
        f"scipy.stats has no twin of this {type(found).__name__}: use the law's own .cdf, .pdf or .pmf"
        + ", or convert one coordinate" * (found.dimension > 1)
    )
