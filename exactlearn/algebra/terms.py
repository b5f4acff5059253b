"""The data of a normal form: polynomials in atoms, and sums of words in matrices with such coefficients."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any, TypeAlias

from flint import fmpq
from sympy import Basic, Expr

from exactlearn.limits.budget import check_size

# A sign is the set of the signs that a value may have.
NEGATIVE, ZERO, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = NEGATIVE | ZERO, NEGATIVE | POSITIVE, ZERO | POSITIVE, 7

_MOST_PRODUCTS = 60_000
_serials = count()


class Kind(Enum):
    """What an atom is. Its label is in square brackets here, and its args are in round ones."""

    SYMBOL = auto()  # [a Symbol or a constant]
    INDEX = auto()  # [level] (low, high): a bound integer
    POINT = auto()  # [level] (low, high): a variable of integration
    ENTRY = auto()  # [IndexedBase] (positions)
    FUNCTION = auto()  # [one of SymPy's functions] (arguments)
    UNKNOWN = auto()  # [name, arity, slots of partial derivatives] (arguments, positions in those slots)
    OPAQUE = auto()  # [expression, its bound symbols] (their values)
    RECIPROCAL = auto()  # (an irreducible polynomial)
    ROOT = auto()  # (a nonnegative value), with an exponent between 0 and 1
    EXP = auto()  # (a monomial), with any rational exponent
    LOG = auto()  # (p), for log |p|
    BELOW = auto()  # (p), the indicator of p < 0
    EQUAL = auto()  # (p), the indicator of p = 0
    SUM = auto()  # (a monomial), over the bound indices or point
    PRODUCT = auto()  # (a value), over the bound index
    GREATEST = auto()  # (a value), over the bound index
    TRACE = auto()  # (a word); a 1 by 1 word is its own trace
    DETERMINANT = auto()  # (a matrix)
    VARIABLE = auto()  # [RandomVariable or Event]
    DRAW = auto()  # [Sample and a name, or the variable of unlike draws and ""] (position)
    MEAN = auto()  # [what is given] (a monomial)
    # The letters of words:
    MATRIX = auto()  # [MatrixSymbol or RandomColumn]
    TRANSPOSE = auto()  # (a letter)
    UNIT = auto()  # (position from 1): a column or row of the identity
    ONES = auto()  # a column or row of ones
    BLOCK = auto()  # [sizes, place, is transposed]: the columns of the identity for one block
    INVERSE = auto()  # (a matrix)
    POWER = auto()  # (a matrix, an exponent)
    MOMENT = auto()  # [columns, what is given]: E[x] or E[x y']
    PROBE = auto()  # any matrix H; a matrix M is known by the scalar tr(M H)
    MATRIX_SUM = auto()  # (the SUM atom that is its trace against a PROBE)


class Atom(int):
    """An indeterminate. Atoms are ordered by age, and one `Ring` makes each only once."""

    kind: Kind
    label: Any
    args: tuple[Any, ...]
    build: Callable[..., Any]  # the value for other args; a binder's new indices come first
    free: frozenset[Atom]  # the atoms in it, itself too, but those that depend on what it binds
    positions: frozenset[Value]  # at which it reads indexed data
    random: frozenset[Basic]  # the variables, samples and events that determine it
    bound: tuple[Atom, ...] = ()
    shape: tuple[Expr, Expr] | None = None
    sign = ANY
    is_integer = False
    is_real = True  # only a power of a negative number has parts that are not
    limit: int | None = None  # its power of this order is `overflow`
    overflow: Value
    excludes: Atom | None = None  # an indicator whose product with this one is 0
    facts: tuple[Value, ...] = ()  # each is at least 0
    transposed: Callable[[], Matrix] | None = None

    def __new__(cls) -> Atom:
        return super().__new__(cls, next(_serials))

    @cached_property
    def value(self) -> Value:
        return Value({((self, 1),): fmpq(1)})

    @property
    def is_indicator(self) -> bool:
        return self.limit == 2 and self.overflow is self.value


Exponent: TypeAlias = int | Fraction
Monomial: TypeAlias = tuple[tuple[Atom, Exponent], ...]
Word: TypeAlias = tuple[Atom, ...]


def times(one: Monomial, other: Monomial, power: int = 1) -> Monomial:
    """`one` times a power of `other`, with no limit on an exponent."""
    if not other or (not one and power == 1):
        return one or other
    powers = dict(one)
    for atom, exponent in other:
        powers[atom] = powers.get(atom, 0) + power * exponent
    return tuple(sorted(item for item in powers.items() if item[1]))


def quotient(one: Monomial, other: Monomial) -> Monomial | None:
    """None unless `other` divides `one`."""
    powers = dict(one)
    fits = all(0 < exponent <= powers.get(atom, 0) for atom, exponent in other)
    return times(one, other, -1) if fits else None


def graded(monomial: Monomial) -> tuple[Exponent, Monomial]:
    """The key of a monomial order: by degree, and then by the newest atom."""
    return sum(exponent for _, exponent in monomial), monomial[::-1]


class Value:
    """A sum of rational multiples of monomials. Equal values may differ, where they hold reciprocals."""

    def __init__(self, terms: dict[Monomial, fmpq]) -> None:
        self.terms = terms

    @classmethod
    def of(cls, number: Value | int | fmpq | Fraction) -> Value:
        if isinstance(number, Value):
            return number
        weight = fmpq(number.numerator, number.denominator) if isinstance(number, Fraction) else fmpq(number)
        return cls({(): weight} if weight else {})

    @classmethod
    def term(cls, monomial: Monomial, weight: fmpq | int = 1) -> Value:
        """With each power that has reached its atom's limit multiplied out."""
        for place, (atom, exponent) in enumerate(monomial):
            if atom.excludes is not None and any(other is atom.excludes for other, _ in monomial):
                return cls({})
            if atom.limit is not None and exponent >= atom.limit:
                rest = ((atom, exponent - atom.limit),) if exponent > atom.limit else ()
                return cls.term(monomial[:place] + rest + monomial[place + 1 :], weight) * atom.overflow
        return cls({monomial: fmpq(weight)})

    @classmethod
    def total(cls, values: Iterable[Value]) -> Value:
        terms: dict[Monomial, fmpq] = {}
        for value in values:
            for monomial, weight in value.terms.items():
                terms[monomial] = terms[monomial] + weight if monomial in terms else weight
        return cls({monomial: weight for monomial, weight in terms.items() if weight})

    @classmethod
    def product(cls, values: Iterable[Value]) -> Value:
        result = ONE
        for value in values:
            result = result * value
        return result

    @cached_property
    def key(self) -> Hashable:
        return frozenset((monomial, int(weight.p), int(weight.q)) for monomial, weight in self.terms.items())

    @cached_property
    def atoms(self) -> frozenset[Atom]:
        return frozenset(atom for monomial in self.terms for atom, _ in monomial)

    @cached_property
    def free(self) -> frozenset[Atom]:
        return frozenset().union(*(atom.free for atom in self.atoms))

    @cached_property
    def _has_limits(self) -> bool:
        return any(atom.limit for atom in self.atoms)

    @property
    def constant(self) -> fmpq | None:
        """The rational that it is, if it is one."""
        return None if self.atoms else self.offset

    @property
    def offset(self) -> fmpq:
        return self.terms.get((), fmpq(0))

    @property
    def whole(self) -> int | None:
        """The integer that it is, if it is one."""
        return int(self.offset.p) if not self.atoms and self.offset.q == 1 else None

    @property
    def atom(self) -> Atom | None:
        """The atom that it is, if it is one."""
        only = next(iter(self.atoms)) if len(self.atoms) == 1 else None
        return only if only is not None and self.terms == only.value.terms else None

    @property
    def is_integer(self) -> bool:
        powers = (power for monomial in self.terms for power in monomial)
        return all(w.q == 1 for w in self.terms.values()) and all(a.is_integer and e > 0 for a, e in powers)

    def split(self, is_inside: Callable[[Atom], Any]) -> dict[Monomial, Value]:
        """The coefficient of each monomial in the chosen atoms."""
        chosen = set(filter(is_inside, self.atoms))
        groups: dict[Monomial, dict[Monomial, fmpq]] = {}
        for monomial, weight in self.terms.items():
            inside = tuple(power for power in monomial if power[0] in chosen)
            groups.setdefault(inside, {})[tuple(p for p in monomial if p[0] not in chosen)] = weight
        return {inside: Value(terms) for inside, terms in groups.items()}

    def line(self, atom: Atom) -> tuple[Value, Value] | None:
        """The slope and the intercept, if it is linear in the atom."""
        parts = self.split(lambda other: atom in other.free)
        slope, intercept = parts.pop(((atom, 1),), None), parts.pop((), NOTHING)
        return None if slope is None or parts else (slope, intercept)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.key)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __neg__(self) -> Value:
        return Value({monomial: -weight for monomial, weight in self.terms.items()})

    def __add__(self, other: Value | int | fmpq) -> Value:
        return Value.total((self, Value.of(other)))

    def __sub__(self, other: Value | int | fmpq) -> Value:
        return self + -other

    def __rsub__(self, other: int) -> Value:
        return -self + other

    def __mul__(self, other: Value | int | fmpq | Fraction) -> Value:
        other = Value.of(other)
        if self is ONE or other is ONE:
            return other if self is ONE else self
        if (needed := len(self.terms) * len(other.terms)) > _MOST_PRODUCTS:
            check_size(needed, _MOST_PRODUCTS, "terms", "name some parts with symbols, or take smaller steps")
        terms: dict[Monomial, fmpq] = {}
        for one, first in self.terms.items():
            for two, second in other.terms.items():
                monomial = times(one, two)
                terms[monomial] = terms[monomial] + first * second if monomial in terms else first * second
        if self._has_limits and other._has_limits:
            return Value.total(Value.term(*term) for term in terms.items())
        return Value({monomial: weight for monomial, weight in terms.items() if weight})

    def __pow__(self, exponent: int) -> Value:
        if exponent < 2:
            return self if exponent else ONE
        if len(self.terms) > 1:  # squaring would multiply two long polynomials
            check_size(exponent, 200, "products", "lower the power")
            return Value.product([self] * exponent)
        check_size(exponent, 10**5, "products", "lower the power")
        half = self ** (exponent // 2)
        return half * half * (self if exponent % 2 else ONE)


NOTHING, HALF, ONE = Value({}), Value.of(fmpq(1, 2)), Value.of(1)


class Matrix:
    """A sum of multiples of words. The empty word is the identity."""

    def __init__(self, rows: Expr, cols: Expr, terms: Iterable[tuple[Word, Value]] = ()) -> None:
        self.rows, self.cols = rows, cols
        weights: dict[Word, Value] = {}
        for word, weight in terms:
            weights[word] = weights[word] + weight if word in weights else weight
        self.terms = {word: weight for word, weight in weights.items() if weight}

    @classmethod
    def of(cls, word: Word, size: Expr | None = None) -> Matrix:
        """`size` is that of an empty word."""
        rows, cols = (shape_of(word[0])[0], shape_of(word[-1])[1]) if word else (size, size)
        return cls(rows, cols, [(word, ONE)])

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.rows, self.cols

    @cached_property
    def key(self) -> Hashable:
        return self.shape, frozenset(self.terms.items())

    @cached_property
    def atoms(self) -> frozenset[Atom]:
        return frozenset().union(*self.terms, *(weight.atoms for weight in self.terms.values()))

    @cached_property
    def free(self) -> frozenset[Atom]:
        return frozenset().union(*(atom.free for atom in self.atoms))

    @property
    def atom(self) -> Atom | None:
        """The letter that it is, if it is one."""
        (word, weight), *others = self.terms.items() or [((), ONE)]
        return word[0] if len(word) == 1 and weight == ONE and not others else None

    def __iter__(self) -> Iterator[tuple[Word, Value]]:
        return iter(self.terms.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Matrix) -> Matrix:
        return Matrix(*self.shape, [*self, *other])

    def __sub__(self, other: Matrix) -> Matrix:
        return self + other * -ONE

    def __mul__(self, scale: Value) -> Matrix:
        return Matrix(*self.shape, ((word, weight * scale) for word, weight in self))


def shape_of(letter: Atom) -> tuple[Expr, Expr]:
    assert letter.shape is not None
    return letter.shape


def by_length(word: Word) -> tuple[int, Word]:
    """The key of an order on words that products keep."""
    return len(word), word
