"""The rules about sigma-algebras that must be trusted.

The joint laws on which they rest are premises, which `verify` rechecks by plain enumeration.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import sympy
from sympy import And, Basic, Contains, Eq, FiniteSet, Lambda, Ne, Not, Or, S, Tuple
from sympy.core.assumptions import check_assumptions
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

from exactlearn.errors import NoClosedForm, TooLarge, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Indicator, StandIn
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.finite import Dirac
from exactlearn.model.named import Defined
from exactlearn.model.queries import Binder, E, Known, Law
from exactlearn.model.reading import coordinates
from exactlearn.model.samples import Sample
from exactlearn.model.scope import FREE, sources, substitute
from exactlearn.model.sigma import FiniteSpace, SigmaAlgebra, as_number, read_quantities, sigma
from exactlearn.model.statistics import Mean, OfSample, Slot, Total
from exactlearn.model.structure import is_evaluated
from exactlearn.model.unknown_functions import Borel, OfFunction
from exactlearn.model.variables import RandomVariable
from exactlearn.model.working import Working
from exactlearn.numbers.functions import FUNCTIONS
from exactlearn.numbers.polynomials import is_zero

from . import wording
from .statements import Measurable, PosteriorVersion, applied, columns, mentioned

_MOST_COMPARISONS = 500  # of symbolic values or masses

_BOREL_OPERATIONS = (
    *(sympy.Add, sympy.Mul, sympy.Pow, *FUNCTIONS, Tuple, Relational, BooleanFunction),
    *(Indicator, StandIn, OfSample, Distribution, Known),
)


def _is_borel_set(found: Basic) -> bool:
    if isinstance(found, (sympy.Union, sympy.Intersection, sympy.Complement)):
        return all(map(_is_borel_set, found.args))
    plain = isinstance(found, (sympy.Interval, FiniteSet, sympy.Range)) and not _varies(found)
    return plain or found in (S.Integers, S.Naturals, S.Naturals0, S.Rationals)


def _varies(expr: Basic) -> bool:
    return bool(sources(expr)) or any(isinstance(symbol, Slot) for symbol in expr.free_symbols)


def _equivalents(generator: Basic) -> Iterator[Basic]:
    """The generator, and what plainly says the same."""
    yield generator
    if isinstance(generator, Indicator):
        yield from (generator.args[0], Not(generator.args[0]))
    elif isinstance(generator, Total):
        yield from (kind.make(*generator.args) for kind in (Total, Mean))
    elif isinstance(generator, RandomVariable) and isinstance(generator.source.law, Dirac):
        yield from _equivalents(_named(generator))


def _named(variable: RandomVariable) -> Basic:
    return coordinates(variable.source.law.args[0])[variable.args[1]]


class Composition:
    """Reads an expression as a Borel function of generators, and notes the unknown functions in it."""

    def __init__(self, generators: Iterable[Basic]) -> None:
        self.known = {same for generator in generators for same in _equivalents(as_number(generator))}
        self.needs: dict[Basic, None] = {}
        self.seen: dict[Basic, bool] = {}

    def reads(self, expr: Basic) -> bool:
        if expr not in self.seen:
            plain = expr in self.known or not _varies(expr)
            self.seen[expr] = plain or self._is_composed(expr) or self._is_combination(expr)
        return self.seen[expr]

    def _is_composed(self, expr: Basic) -> bool:
        if isinstance(expr, Slot):
            return True  # its statistic is read only if the sample is
        if isinstance(expr, Sample):
            return expr.scope != FREE  # it is averaged over
        if isinstance(expr, RandomVariable):
            is_named = isinstance(expr.source.law, Dirac)
            return expr.source.scope != FREE or (is_named and self.reads(_named(expr)))
        if isinstance(expr, Defined):
            return self.reads(expr.definition)
        if isinstance(expr, Binder):
            return self._is_average(expr)
        if isinstance(expr, Contains):
            return _is_borel_set(expr.args[1]) and self.reads(expr.args[0])
        if isinstance(expr, AppliedUndef) and all(map(self.reads, expr.args)):
            self.needs[Borel(expr.func)] = None
            return True
        return isinstance(expr, _BOREL_OPERATIONS) and all(map(self.reads, expr.args))

    def _is_average(self, question: Binder) -> bool:
        """E[g(X, Z) | Y] is a Borel function of Y and the free Z, if the law of X does not involve Z."""
        own_laws = all(parent.scope != FREE for source in question.bound for parent in source.parents)
        laws = (seal.law for source in question.bound for seal in getattr(source, "seals", [source]))
        plain_laws = not any(isinstance(symbol, Slot) for law in laws for symbol in law.free_symbols)
        return own_laws and plain_laws and all(map(self.reads, question.args))

    def _is_combination(self, expr: Basic) -> bool:
        """Whether it is a rational linear combination of finite generators, plus a number."""
        if not isinstance(expr, sympy.Expr):
            return False
        sums = [known for known in self.known if isinstance(known, sympy.Expr) and known.is_real]
        rows = [each.as_coefficients_dict() for each in (*sums, expr)]
        terms = {term for row in rows for term in row if term is not S.One}
        if not sums or not terms or not all(weight.is_Rational for row in rows for weight in row.values()):
            return False
        if not all(term is S.One or any(term in row for row in rows[:-1]) for term in rows[-1]):
            return False
        weights = sympy.Matrix([[row.get(term, 0) for term in terms] for row in rows]).to_DM()
        return bool(weights.rank() == weights[:-1, :].rank())


def composition_needs(claim: Basic) -> tuple[Basic, ...] | None:
    """The hypotheses under which the claim holds by composition; None if it does not."""
    if not isinstance(claim, Measurable) or isinstance(claim.algebra, FiniteSpace):
        return None
    composition = Composition(claim.algebra.args)
    return tuple(composition.needs) if all(map(composition.reads, read_quantities(claim.subject))) else None


class BorelFunction(Rule):
    """A Borel function of the generators is measurable, whatever their law."""

    reason = "it is a Borel function of the generators"

    def explain(self, step: Step) -> str:
        return wording.NESTED if isinstance(step.left.subject, SigmaAlgebra) else self.reason

    def needs(self, claim: Basic, context: Context) -> Iterable[Sequence[Basic]]:
        return [] if (hypotheses := composition_needs(claim)) is None else [hypotheses]


@dataclass(frozen=True)
class Failure:
    """A way in which a claim would be false, and the condition on the parameters under which it is."""

    condition: Basic
    witness: Mapping[str, Any]
    masses: tuple[Basic, ...] = ()


Results = Mapping[Basic, Basic]
Row = tuple[Hashable, tuple[Basic, ...], Basic, Any]  # atom, the subject's values, mass, outcome


def _differ(first: Sequence[Basic], second: Sequence[Basic]) -> Basic:
    pairs = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
    if any(a.is_Rational and b.is_Rational for a, b in pairs):
        return S.true
    return Or(*(Ne(a, b, evaluate=False) for a, b in pairs if not is_zero(a - b)))


def _are_rational(points: Iterable[Sequence[Basic]]) -> bool:
    return all(value.is_Rational for point in points for value in point)


def _atoms(question: Basic, results: Results) -> dict[tuple[Basic, ...], Basic]:
    law = results.get(question)
    if not isinstance(law, Distribution) or law.size is None or sources(law):
        raise NoClosedForm(f"{question} has no finite table of values")
    return {coordinates(value): mass for value, mass in law.table() if mass is not S.Zero}


class Argument:
    """A complete list of the ways in which a claim could fail, read off the answers to some questions."""

    @classmethod
    def fits(cls, claim: Basic) -> bool:
        raise NotImplementedError

    @classmethod
    def questions(cls, claim: Any) -> Sequence[Basic]:
        return ()

    @classmethod
    def failures(cls, claim: Any, results: Results) -> Iterator[Failure]:
        raise NotImplementedError

    @classmethod
    def obligations(cls, claim: Any, results: Results) -> Sequence[Basic]:
        """Further claims that must hold; where none of the failures occurs, they are necessary too."""
        return ()


def _conflicts(rows: Iterable[Row]) -> Iterator[tuple[Row, Row]]:
    """The pairs of outcomes in one atom whose values are written differently."""
    atoms: dict[Hashable, dict[tuple[Basic, ...], list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        atoms[row[0]][row[1]].append(row)
    for atom in atoms.values():
        for some, others in combinations(atom.values(), 2):
            yield from ((one, other) for one in some for other in others)


class PointsOfSpace(Argument):
    """On a finite space, a function is measurable just if it is constant on each atom."""

    @classmethod
    def fits(cls, claim: Basic) -> bool:
        return isinstance(claim, Measurable) and isinstance(claim.algebra, FiniteSpace)

    @staticmethod
    def values(subject: Basic, space: FiniteSpace) -> dict[Basic, tuple[Basic, ...]]:
        if isinstance(subject, FiniteSpace):
            numbers = {label: S(place) for place, label in enumerate(dict.fromkeys(subject.labels.values()))}
            return {point: (numbers[label],) for point, label in subject.labels.items()}
        if not isinstance(subject, Lambda):
            members = set(subject)
            return {point: (S(int(point in members)),) for point in space.labels}
        values = {
            p: tuple(map(as_number, coordinates(applied(subject, coordinates(p))))) for p in space.labels
        }
        for point, value in values.items():
            if any(map(is_undefined, value)):
                raise Undefined(f"{subject} has no value at {point}: give it one with a Piecewise")
            if not is_evaluated(Tuple(*value)):
                raise NoClosedForm(f"{subject} holds a quantity that is not worked out: apply exact to it")
        return values

    @classmethod
    def failures(cls, claim: Measurable, results: Results) -> Iterator[Failure]:
        values = cls.values(claim.subject, claim.algebra)
        rows = ((label, values[point], S.One, point) for point, label in claim.algebra.labels.items())
        for one, other in _conflicts(rows):
            yield Failure(_differ(one[1], other[1]), {"outcomes": (one[3], other[3])})


class TableOfAtoms(Argument):
    """A quantity is measurable just if no two possible outcomes agree on the generators and differ on it."""

    @classmethod
    def fits(cls, claim: Basic) -> bool:
        return isinstance(claim, Measurable) and not isinstance(claim.algebra, FiniteSpace)

    @classmethod
    def questions(cls, claim: Measurable) -> Sequence[Basic]:
        return [Law(list(dict.fromkeys(columns([*claim.algebra.args, *read_quantities(claim.subject)]))))]

    @classmethod
    def failures(cls, claim: Measurable, results: Results) -> Iterator[Failure]:
        given = dict.fromkeys(columns(claim.algebra.args))
        headings, width = list(given | dict.fromkeys(columns(read_quantities(claim.subject)))), len(given)
        table = _atoms(cls.questions(claim)[0], results)
        apart = _are_rational(row[:width] for row in table)  # else two ways of writing may be one atom
        rows = ((row[:width] if apart else (), row[width:], mass, row) for row, mass in table.items())
        for one, other in _conflicts(rows):
            together = Not(_differ(one[3][:width], other[3][:width]))
            outcomes = tuple(dict(zip(headings, row[3], strict=True)) for row in (one, other))
            condition = And(one[2] > 0, other[2] > 0, together, _differ(one[1], other[1]))
            yield Failure(condition, {"outcomes": outcomes}, (one[2], other[2]))


class Residual(TableOfAtoms):
    """X is measurable under G just if E[(X - E[X | G])^2] = 0."""

    @classmethod
    def fits(cls, claim: Basic) -> bool:
        """Expectations presume that what they average is a random variable, so that is shown first."""
        if not super().fits(claim):
            return False
        parts = Tuple(*claim.algebra.args, *read_quantities(claim.subject))
        return composition_needs(Measurable(parts, sigma(mentioned(parts)))) == ()

    @classmethod
    def questions(cls, claim: Measurable) -> Sequence[Basic]:
        return [E((part - E(part, claim.algebra)) ** 2) for part in columns(read_quantities(claim.subject))]

    @classmethod
    def failures(cls, claim: Measurable, results: Results) -> Iterator[Failure]:
        for question in cls.questions(claim):
            value = results.get(question)
            if value is None or not is_evaluated(value) or sources(value) or value.has(S.Infinity):
                raise NoClosedForm(f"{question} has no finite value")
            yield Failure(_differ([value], [S.Zero]), {}, (value,))


class ConditionalLawIdentity(Argument):
    """With T' drawn from K, E[K(Y, A) 1{Y in B}] is P(T' in A, Y in B); and single points add up to sets."""

    @classmethod
    def fits(cls, claim: Basic) -> bool:
        return isinstance(claim, PosteriorVersion)

    @classmethod
    def questions(cls, claim: PosteriorVersion) -> Sequence[Basic]:
        drawn, targets, observed = claim.args
        return [Law([*columns(observed), *values]) for values in (targets, drawn)]

    @classmethod
    def failures(cls, claim: PosteriorVersion, results: Results) -> Iterator[Failure]:
        questions, width = cls.questions(claim), len(claim.args[1])
        true, claimed = (_atoms(question, results) for question in questions)
        apart = _are_rational(points := true | claimed)
        for row in points:
            if apart:
                masses = true.get(row, S.Zero), claimed.get(row, S.Zero)
            else:
                masses = tuple(results[question].mass_at(_point(row)) for question in questions)
            if (condition := _differ(masses[:1], masses[1:])) is not S.false:
                sets = {"A": FiniteSet(_point(row[-width:])), "B": FiniteSet(_point(row[:-width]))}
                yield Failure(condition, sets, masses)

    @classmethod
    def obligations(cls, claim: PosteriorVersion, results: Results) -> Sequence[Basic]:
        """The identity alone would let a kernel look at more than Y, even at T itself."""
        algebra, width = sigma(claim.args[2]), len(claim.args[1])
        composition = Composition(algebra.args)
        if composition.reads(claim.kernel) and not composition.needs:
            return ()
        values = dict.fromkeys(_point(row[-width:]) for row in _atoms(cls.questions(claim)[0], results))
        return [Measurable([claim.kernel.pmf(value) for value in values], algebra)]


def _point(values: Sequence[Basic]) -> Basic:
    return values[0] if len(values) == 1 else Tuple(*values)


class BothInclusions(Argument):
    """Two sigma-algebras are equal just if each lies inside the other."""

    @classmethod
    def fits(cls, claim: Basic) -> bool:
        return isinstance(claim, Eq) and all(isinstance(side, SigmaAlgebra) for side in claim.args)

    @classmethod
    def failures(cls, claim: Eq, results: Results) -> Iterator[Failure]:
        return iter(())

    @classmethod
    def obligations(cls, claim: Eq, results: Results) -> Sequence[Basic]:
        return [Measurable(claim.lhs, claim.rhs), Measurable(claim.rhs, claim.lhs)]


def open_failures(failures: Iterable[Failure], context: Context) -> Iterator[Failure]:
    """The failures that the conditions are not known to rule out."""
    for count, failure in enumerate(failures):
        if count == raised(_MOST_COMPARISONS):
            raise over_budget(
                f"this needs over {count:,} comparisons of symbolic values: give numbers for them"
            )
        if context.truth(failure.condition) is not False:
            yield failure


def occurs_at(failure: Failure, point: Mapping[Basic, Basic], context: Context) -> bool:
    """Whether substitution shows that the point is allowed, and that the claim fails there."""
    for key, value in point.items():
        is_free = key.is_Symbol or (isinstance(key, AppliedUndef) and _are_rational([key.args]))
        if not (is_free and value.is_number and value.is_real):
            return False
        if check_assumptions(value, **key.assumptions0) is not True:
            return False
    # Finitely many values never keep a function from being Borel or bounded; other facts are not checked.
    if not all(isinstance(fact, OfFunction) for fact in context.facts):
        return False
    conditions = [substitute(condition, point) for condition in (*context.conditions, failure.condition)]
    return all(not condition.free_symbols and Context().truth(condition) for condition in conditions)


@dataclass(frozen=True)
class NoFailure(Rule):
    """A claim holds if the conditions rule out each way of failing, and its obligations are proved."""

    argument: type[Argument]

    def explain(self, step: Step) -> str:
        return wording.why_true(step)

    def working(self, step: Step) -> Working:
        return wording.atoms_of_space(step.left)

    def check(self, step: Step, context: Context) -> bool:
        claim, results = step.left, step.found
        return (
            step.right is S.true
            and _is_answered(self.argument, claim, results)
            and not any(open_failures(self.argument.failures(claim, results), context))
            and all(step.proves(part) for part in self.argument.obligations(claim, results))
        )


@dataclass(frozen=True, eq=False)
class Witness(Rule):
    """A claim is false if one of its ways of failing occurs at exact values that the conditions allow."""

    argument: type[Argument]
    failure: Failure
    point: Mapping[Basic, Basic]

    def explain(self, step: Step) -> str:
        return wording.why_false(step.left, self.failure.witness)

    def working(self, step: Step) -> Working:
        return wording.show_failure(step.left, self.failure.witness, self.failure.masses, self.point)

    def check(self, step: Step, context: Context) -> bool:
        claim, results = step.left, step.found
        return (
            step.right is S.false
            and _is_answered(self.argument, claim, results)
            and self.failure in self.argument.failures(claim, results)
            and occurs_at(self.failure, self.point, context)
        )


@dataclass(frozen=True)
class FailedObligation(Rule):
    """A claim is false if something that it implies is."""

    argument: type[Argument]

    def explain(self, step: Step) -> str:
        return wording.PEEKING if isinstance(step.left, PosteriorVersion) else wording.NOT_NESTED

    def check(self, step: Step, context: Context) -> bool:
        claim, results = step.left, step.found
        return (
            step.right is S.false
            and _is_answered(self.argument, claim, results)
            and any(results.get(part) is S.false for part in self.argument.obligations(claim, results))
        )


def _is_answered(argument: type[Argument], claim: Basic, results: Results) -> bool:
    try:
        return argument.fits(claim) and all(question in results for question in argument.questions(claim))
    except (NoClosedForm, TooLarge):  # the argument cannot even be put for this claim
        return False
