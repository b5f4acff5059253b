"""Plain arithmetic on expressions whose expectations and variables are taken as unknown numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from sympy import Add, Basic, Dummy, Expr, Mul, S
from sympy.core.function import AppliedUndef

from exactlearn import decide
from exactlearn.model.alpha_equivalence import signature
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import rebuilt
from exactlearn.model.named import Defined
from exactlearn.model.queries import Binder, Probability
from exactlearn.model.scope import substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.supports import support_of
from exactlearn.model.unknown_functions import MemberValue, Supremum
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.polynomials import is_zero

_ATOMS = (Binder, Defined, RandomVariable, OfSample, Supremum, MemberValue, AppliedUndef)
_HIGHEST_POWER = 12


def multiplied_out(expr: Expr) -> Expr:
    """The expression as a sum of products. Unlike `expand`, it leaves the inside of a noun alone."""
    if expr.is_Add:
        return Add(*map(multiplied_out, expr.args))
    if expr.is_Pow and expr.base.is_Add and expr.exp.is_Integer and 1 < expr.exp <= _HIGHEST_POWER:
        factors = [expr.base] * expr.exp.p
    elif expr.is_Mul:
        factors = list(expr.args)
    else:
        return expr
    product = Mul()
    for factor in map(multiplied_out, factors):
        product = Add(*(one * other for one in Add.make_args(product) for other in Add.make_args(factor)))
    return product


class Unknowns:
    """A real symbol for each atom. Atoms that differ only in their bound variables share one."""

    def __init__(self) -> None:
        self._symbols: dict[Hashable, Dummy] = {}
        self.atoms: dict[Basic, Dummy] = {}

    def hide(self, expr: Basic) -> Basic:
        if isinstance(expr, _ATOMS):
            key = signature(expr)
            if key not in self._symbols:
                self._symbols[key] = self.atoms[expr] = Dummy(f"z{len(self.atoms)}", real=True)
            return self._symbols[key]
        args = list(map(self.hide, expr.args))
        return (
            expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else rebuilt(expr, args)
        )

    def reveal(self, expr: Basic) -> Basic:
        return substitute(expr, {symbol: atom for atom, symbol in self.atoms.items()})

    def ranges(self) -> list[Basic]:
        """What the atoms satisfy by their nature."""
        found: list[Basic] = []
        while len(found) < len(self.atoms):  # a support may mention further variables
            atom, symbol = list(self.atoms.items())[len(found)]
            is_chance = isinstance(atom, Probability)
            found.append((symbol >= 0) & (symbol <= 1) if is_chance else self.hide(support_of(atom)))
        return found


def is_identity(claim: Basic) -> bool:
    """Whether the claim is an equation that algebra alone settles."""
    plain = Unknowns().hide(claim)
    return plain is S.true or (
        plain.is_Equality and isinstance(plain.lhs, Expr) and is_zero(plain.lhs - plain.rhs)
    )


def _setting(unknowns: Unknowns, lemmas: Iterable[Basic], context: Context) -> Context:
    given = list(map(unknowns.hide, lemmas))
    return Context([*context.conditions, *given, *unknowns.ranges()])


def follows(claim: Basic, lemmas: Iterable[Basic], context: Context) -> bool:
    """Whether the claim holds for all finite values of its atoms that meet the lemmas."""
    unknowns = Unknowns()
    plain = unknowns.hide(claim)
    return is_identity(claim) or _setting(unknowns, lemmas, context).truth(plain) is True


def contradict(lemmas: Iterable[Basic], context: Context) -> bool:
    return decide.satisfiable(_setting(Unknowns(), lemmas, context).conditions) is False
