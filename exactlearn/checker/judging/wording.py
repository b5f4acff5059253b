"""Values as they are quoted in a verdict."""

from sympy import Basic

from exactlearn.errors import ExactLearnError
from exactlearn.render import text_value
from exactlearn.render.rounding import exact_decimal, significant

_SHORT = 40


def shown(value: Basic, digits: int = 6) -> str:
    """0.375, or 2/3 (about 0.666667): exactly where that is short, and with enough digits to compare."""
    is_short = value.is_Rational and abs(value.p) + value.q < 10**_SHORT
    if is_short and (decimal := exact_decimal(value, max(8, digits))):
        return decimal
    exactly = text_value(value)
    if not getattr(value, "is_number", False) or value.is_infinite:
        return exactly
    try:
        about = f"about {significant(value, digits).text(smallest=-5)}"
    except ExactLearnError:
        return exactly
    return f"{exactly} ({about})" if len(exactly) <= _SHORT else about
