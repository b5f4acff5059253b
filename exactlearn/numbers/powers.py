"""Powers and logarithms: roots of long integers, and the identities that arithmetic on leaves cannot see."""

from collections import defaultdict
from collections.abc import Iterable

from flint import fmpz
from sympy import Add, Expr, Integer, Mul, Pow, S, exp, factorrat, log

from exactlearn.limits.budget import MOST_BITS

from .bit_size import check_growth

_MOST_GATHERED_BITS = 20_000
_TRIAL_DIVISION = 2**15
_MAX_LOGARITHMS = 300
_MAX_WHOLE_EXPONENT = 10_000


def exponential(exponent: Expr, limit: int = MOST_BITS) -> Expr:
    """`exp`, with a root for each prime where one root for all would be of a long integer.

    SymPy gathers the primes of 20**(-1/n) under one n-th root, of an integer with about n digits.
    """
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


def logarithm_rewrites(found: Iterable[Expr]) -> dict[Expr, Expr]:
    """Logarithms of rationals as sums of logarithms of coprime integers, which are independent."""
    logs = [leaf for leaf in found if type(leaf) is log and leaf.args[0].is_Rational and leaf.args[0].p > 0]
    if len(logs) > _MAX_LOGARITHMS:
        return {}
    basis = _coprime_basis(fmpz(part) for leaf in logs for part in (leaf.args[0].p, leaf.args[0].q))
    rewrites = {}
    for leaf in logs:
        top, bottom = fmpz(leaf.args[0].p), fmpz(leaf.args[0].q)
        counts = ((b, _divide_out(top, b)[1] - _divide_out(bottom, b)[1]) for b in basis)
        rewritten = Add(*(count * log(Integer(int(b))) for b, count in counts if count))
        if rewritten != leaf:
            rewrites[leaf] = rewritten
    return rewrites


def power_rewrites(found: Iterable[Expr]) -> dict[Expr, Expr]:
    """b**(s + t) as b**s * b**t for positive b, and x**(3/2) as x * x**(1/2)."""
    rewrites = {}
    for leaf in found:
        if type(leaf) not in (Pow, exp):
            continue
        if leaf.exp.is_Rational and leaf.base is not S.Exp1:
            whole = Integer(leaf.exp.p // leaf.exp.q)
            parts = [whole, leaf.exp - whole] if whole else []
        else:
            positive = leaf.base is S.Exp1 or (leaf.base.is_Rational and leaf.base.p > 0)
            parts = list(leaf.exp.args) if positive and leaf.exp.is_Add else []
        if parts and all(abs(part) <= _MAX_WHOLE_EXPONENT for part in parts if part.is_Rational):
            rewrites[leaf] = Mul(*(leaf.base**part for part in parts), evaluate=False)
    return rewrites


def _coprime_basis(numbers: Iterable[fmpz]) -> list[fmpz]:
    """Pairwise coprime integers of whose powers each number is a product. Nothing is factored."""
    basis: list[fmpz] = []
    pending = list(numbers)
    while pending:
        number = pending.pop()
        if number == 1:
            continue
        for index, member in enumerate(basis):
            common = number.gcd(member)
            if common != 1:
                del basis[index]
                pending += [common, _divide_out(member, common)[0], _divide_out(number, common)[0]]
                break
        else:
            basis.append(number)
    return basis


def _divide_out(number: fmpz, divisor: fmpz) -> tuple[fmpz, int]:
    """(rest, k) with number = rest * divisor**k and k largest."""
    if number % divisor:
        return number, 0
    rest, pairs = _divide_out(number, divisor * divisor)
    return (rest, 2 * pairs) if rest % divisor else (rest // divisor, 2 * pairs + 1)
