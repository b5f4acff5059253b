"""Identities among powers, logarithms and gamma functions, used where they make a formula shorter."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from flint import fmpq, fmpz
from sympy import (
    Add,
    Basic,
    Expr,
    Mul,
    Pow,
    S,
    atan,
    binomial,
    erf,
    erfc,
    exp,
    factorial,
    factorint,
    gamma,
    harmonic,
    log,
    multiplicity,
    polygamma,
)

from exactlearn.model.scope import substitute
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import normal_form
from exactlearn.numbers.presentation import expression_length
from exactlearn.numbers.quotients import is_arithmetic, leaves
from exactlearn.numbers.rationals import from_fmpq

_MOST_TERMS = 40
_MOST_GAP = 60
_LARGEST_BASE = 10**6
_LARGEST_LOGARITHM = 1000

Powers = dict[Expr, Expr]  # exponents, by base
_MOST_FACTORS = 60
_LONGEST = 200
_FUNCTIONS = (exp, Pow, log, erf, erfc, atan, gamma, factorial)


def signs(expr: Basic) -> int:
    """Roughly how many signs it takes to write, exponents and arguments included."""
    if expr.is_Rational:
        return int(expr is not S.NegativeOne) + max(expr.p.bit_length(), expr.q.bit_length()) // 16
    if not expr.args:
        return 1
    return sum(map(signs, expr.args)) + int(not is_arithmetic(expr) or expr.is_Add)


def _is_power(expr: Expr) -> bool:
    return type(expr) is exp or expr is S.Exp1 or (type(expr) is Pow and not expr.exp.is_number)


def _terms(expr: Expr) -> list[Expr]:
    """The terms, with only those sums multiplied out that hold a power."""
    if not (expr.is_Add or expr.is_Mul) or not any(map(_is_power, leaves([expr]))):
        return [expr]
    options = [_terms(arg) for arg in expr.args]
    if (sum if expr.is_Add else prod)(map(len, options)) > _MOST_TERMS:
        return [expr]
    if expr.is_Add:
        return [term for terms in options for term in terms]
    found = [S.One]
    for terms in options:
        found = [one * other for one in found for other in terms]
    return found


def _bases(base: Expr, exponent: Expr) -> list[tuple[Expr, Expr]]:
    """A base as a product of powers of simpler ones, as far as the exponent can be shared out."""
    if base.is_Rational and base.p and max(abs(base.p), base.q) <= _LARGEST_BASE:
        return [
            (S(b), S(k * n)) for part, k in ((base.p, 1), (base.q, -1)) for b, n in factorint(part).items()
        ]
    if base.is_Mul and (exponent.is_integer or all(arg.is_positive for arg in base.args)):
        return [pair for arg in base.args for pair in _bases(arg, exponent)]
    if base.is_Pow and (base.base.is_positive or (exponent.is_integer and base.exp.is_Integer)):
        return [(b, k * base.exp) for b, k in _bases(base.base, exponent)]
    return [(S.Exp1, base.exp)] if type(base) is exp and base.exp.is_real else [(base, S.One)]


def _taken_apart(term: Expr) -> tuple[Expr, Powers]:
    others, powers = [], {}  # type: tuple[list[Expr], Powers]
    for factor in Mul.make_args(term):
        if not _is_power(factor):
            others.append(factor)
            continue
        base, exponent = factor.as_base_exp()
        for part, count in _bases(base, exponent):
            powers[part] = powers.get(part, S.Zero) + count * exponent
    return Mul(*others), {base: normal_form(exponent) for base, exponent in powers.items()}


def _whole_part(base: Expr, exponent: Expr) -> Expr:
    constant = exponent.as_coeff_Add()[0]
    return constant if base is not S.Exp1 and constant.is_Integer and abs(constant) <= _MOST_GAP else S.Zero


def _put_together(weight: Expr, powers: Powers) -> Expr:
    """The product, in which each power takes in the factors of its own base."""
    number, rest = weight.primitive() if weight.is_Add else weight.as_coeff_Mul(rational=True)
    if rest.is_Add and all(term.could_extract_minus_sign() for term in rest.args):
        number, rest = -number, -rest
    plain: Powers = {}
    for base, count in (part.as_base_exp() for part in Mul.make_args(rest)):
        plain[base] = plain.get(base, S.Zero) + count
    moved = {}
    for base, exponent in powers.items():
        if base in plain and (plain[base].is_Integer or base.is_positive):
            powers = {**powers, base: exponent + plain.pop(base)}
        if base.is_Integer and base > 1 and number:
            moved[base] = powers[base] + multiplicity(base, abs(number.p)) - multiplicity(base, number.q)
    rest = Mul(*(base**count for base, count in plain.items()))
    left = number * Mul(*(base ** (powers[base] - exponent) for base, exponent in moved.items()))
    return min(_joined(powers | moved, left, rest), _joined(powers, number, rest), key=signs)


def _joined(powers: Powers, *weights: Expr) -> Expr:
    """a^k b^k as (ab)^k, and 2^(2k) 3^(-k) as (4/3)^k."""
    bases: dict[Expr, Expr] = {}
    apart = []
    for base, exponent in powers.items():
        count, rest = exponent.as_coeff_Mul(rational=True)
        if base.is_Integer and base > 1 and count.is_Integer and abs(count) <= _MOST_GAP and rest != 1:
            bases[rest] = bases.get(rest, S.One) * base**count
        elif base is not S.Exp1 and (exponent.is_integer or base.is_positive):
            bases[exponent] = bases.get(exponent, S.One) * base
        else:
            apart.append(base**exponent)
    for exponent, base in bases.items():
        apart.append((1 / base) ** -exponent if base.is_Rational and base.p == 1 else base**exponent)
    return Mul(*weights, *apart)


def _collected(terms: list[Expr]) -> Expr:
    """b^(s+1) beside b^s as b b^s. The least exponent is kept, so that no division is added."""
    families: dict[frozenset[tuple[Expr, Expr]], list[tuple[Expr, Powers]]] = {}
    for weight, powers in map(_taken_apart, terms):
        weight *= Mul(*(base**k for base, k in powers.items() if k.is_Integer and _whole_part(base, k) == k))
        powers = {base: k for base, k in powers.items() if _whole_part(base, k) != k}
        key = frozenset((base, k - _whole_part(base, k)) for base, k in powers.items())
        families.setdefault(key, []).append((weight, powers))
    found = []
    for family in families.values():
        least = {
            base: rest - _whole_part(base, rest)
            if base.is_Integer and base
            else min((powers[base] for _, powers in family), key=lambda k: _whole_part(base, k))
            for base, rest in family[0][1].items()
        }
        weights = (w * Mul(*(b ** (powers[b] - k) for b, k in least.items())) for w, powers in family)
        found.append(_put_together(normal_form(Add(*weights)), least))
    return Add(*found)


def _merged_within(expr: Expr) -> Expr:
    if not is_arithmetic(expr) or not any(map(_is_power, leaves([expr]))):
        return expr
    expr = expr.func(*map(_merged_within, expr.args))
    return expr if expr.is_Pow else _collected(list(Add.make_args(expr)))


def merged_powers(value: Expr) -> Expr:
    powers = [leaf for leaf in leaves([value]) if _is_power(leaf)]
    if all(power.is_number for power in powers) or value.has(S.Infinity, S.NegativeInfinity):
        return value
    if len(powers) == 1 and type(powers[0]) is exp:
        return value
    collected = _collected(_terms(value))
    return min(collected, value, _merged_within(value), normal_form(collected), key=signs)


def merged_logarithms(value: Expr) -> Expr:
    """log(2) + log(3) as log(6), while the number stays small."""
    if not value.is_Add:
        return value.func(*map(merged_logarithms, value.args)) if is_arithmetic(value) else value
    pairs = {term: term.as_coeff_Mul(rational=True) for term in value.args}
    logs = {
        term: pair for term, pair in pairs.items() if type(pair[1]) is log and pair[1].args[0].is_Rational
    }
    unit = min((abs(weight) for weight, _ in logs.values()), default=S.One)
    counts = [(part.args[0], weight / unit) for weight, part in logs.values()]
    if len(logs) < 2 or not all(count.is_Integer and abs(count) <= _MOST_GAP for _, count in counts):
        return value
    number = Mul(*(base**count for base, count in counts))
    if max(number.p, number.q) > _LARGEST_LOGARITHM:
        return value
    merged = unit * log(number) if number > 1 else -unit * log(1 / number)
    return Add(merged, *(term for term in pairs if term not in logs))


def rising(start: Expr, count: int) -> Expr:
    """Gamma(start + count) / Gamma(start)."""
    return Mul(*(start + i for i in range(count))) / Mul(*(start - i for i in range(1, 1 - count)))


def gamma_quotient(above: Sequence[Expr], below: Sequence[Expr]) -> Expr:
    for arg in (*above, *below):
        check_growth(gamma, [arg])
    whole, parts = [fmpz(1), fmpz(1)], []
    for place, args in enumerate((above, below)):
        for arg in args:
            if arg.is_Integer and arg > 0:
                whole[place] *= fmpz.fac_ui(fmpz(int(arg) - 1))
            else:
                parts.append(gamma(arg) ** (1 - 2 * place))
    return Mul(from_fmpq(fmpq(*whole)), *parts)


def _cancel_gammas(value: Expr) -> Expr:
    """Gamma(a + 2) / Gamma(a) as a (a + 1). Each is written by the least of its family."""
    found = {
        part: part.args[0] + int(isinstance(part, factorial))
        for part in value.atoms(gamma, factorial)
        if not part.is_number or not part.args[0].is_Integer
    }
    rewrites = {}
    for part, arg in found.items():
        gaps = [(gap, other) for other in found if (gap := normal_form(arg - found[other])).is_Integer]
        gap, least = max(gaps, key=lambda pair: (pair[0], isinstance(pair[1], factorial)))
        if least != part and gap <= _MOST_FACTORS:
            rewrites[part] = least * rising(found[least], int(gap))
    if not rewrites:
        return value
    # Where 1/Gamma is zero at a pole, the longer form would divide by zero.
    shorter = normal_form(substitute(value, rewrites))
    if all(arg.is_positive for arg in found.values()):
        return min(shorter, value, key=signs)
    return shorter if len(shorter.atoms(gamma, factorial)) < len(found) - len(rewrites) else value


def _cancel_binomials(value: Expr) -> Expr:
    """Binomial coefficients as factorials, if some of these then cancel."""
    found = [leaf for leaf in leaves([value]) if type(leaf) is binomial and leaf.args[0].is_nonnegative]
    if not found:
        return value
    rewrites = {
        c: factorial(c.args[0]) / factorial(c.args[1]) / factorial(c.args[0] - c.args[1]) for c in found
    }
    return min(value, _cancel_gammas(normal_form(substitute(value, rewrites))), key=signs)


def _tidy_leaf(leaf: Expr) -> Expr:
    if type(leaf) is polygamma and leaf.args[0] == 0 and leaf.args[1].is_integer:
        return harmonic(leaf.args[1] - 1) - S.EulerGamma
    if type(leaf) is polygamma and leaf.args[0] == 1 and leaf.args[1].is_integer:
        return S.Pi**2 / 6 - harmonic(leaf.args[1] - 1, 2)
    if type(leaf) is gamma and leaf.args[0].is_integer:
        return factorial(leaf.args[0] - 1)
    if type(leaf) not in _FUNCTIONS:
        return leaf
    args = tuple(min(arg, normal_form(arg), key=signs) for arg in leaf.args)
    return leaf if args == leaf.args else leaf.func(*args)


def cancelled(value: Expr) -> Expr:
    """The normal form, after the identities among exponentials, powers, factorials and logarithms."""
    if not isinstance(value, Expr) or value.is_Atom:
        return value
    rewrites = {leaf: new for leaf in leaves([value]) if (new := _tidy_leaf(leaf)) != leaf}
    value = _cancel_binomials(_cancel_gammas(normal_form(substitute(value, rewrites))))
    if not is_arithmetic(value) or expression_length(value) > _LONGEST:
        return value
    value = merged_powers(value)
    return merged_logarithms(value) if sum(type(leaf) is log for leaf in leaves([value])) > 1 else value
