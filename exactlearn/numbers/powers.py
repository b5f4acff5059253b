"""Powers of rationals whose exponents have long denominators.

SymPy gathers the primes of 20**(-1/n) under one n-th root, of an integer with about n digits.
"""

from collections import defaultdict

from sympy import Add, Expr, Integer, Mul, S, exp, factorrat, log

from exactlearn.numbers.growth import MOST_BITS, check_growth

_MOST_GATHERED_BITS = 20_000
_TRIAL_DIVISION = 2**15


def exponential(exponent: Expr, limit: int = MOST_BITS) -> Expr:
    """`exp`, with a root for each prime where one root for all would be of a long integer."""
    check_growth(exp, [exponent], limit)
    terms = {term: term.as_coeff_Mul(rational=True) for term in Add.make_args(exponent)}
    logs = {
        term: (part.args[0], weight)
        for term, (weight, part) in terms.items()
        if isinstance(part, log) and part.args[0].is_Rational and part.args[0].p > 0
    }
    if all(
        weight.q * (base.p * base.q).bit_length() <= _MOST_GATHERED_BITS for base, weight in logs.values()
    ):
        return exp(exponent)
    counts: dict[int, Expr] = defaultdict(lambda: S.Zero)
    for base, weight in logs.values():
        for factor, count in factorrat(base, limit=_TRIAL_DIVISION).items():
            counts[factor] += count * weight
    roots = (Integer(factor) ** count for factor, count in counts.items())
    return Mul(*roots, exp(Add(*(term for term in terms if term not in logs))))


def root(base: Expr, order: Expr) -> Expr:
    """The root of a positive base."""
    return exponential(log(base) / order) if base.is_Rational and order.is_Integer else base ** (1 / order)
