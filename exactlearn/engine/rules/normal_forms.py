"""Values of gradients, norms, and expectations under laws that are only partly given, by `algebra/`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from sympy import Abs, And, Basic, Dummy, Expr, Indexed, Integral, Lt, MatrixSymbol, Or, S, Sum, Symbol, Tuple
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn import calculus, decide
from exactlearn.errors import ExactLearnError, InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.normal_form import tidy
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import processor_time
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context, Statement
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.matrices import MatrixAggregate, Norm, typed
from exactlearn.model.node import Algebraic, Noun
from exactlearn.model.printing import Pen
from exactlearn.model.queries import Binder, Expectation
from exactlearn.model.random_vectors import ArbitraryJoint, RandomColumn, UnlikeDraw
from exactlearn.model.reading import is_event, protect
from exactlearn.model.scope import lineage, sources
from exactlearn.model.structure import distinct_parts
from exactlearn.model.unlike_samples import as_variables
from exactlearn.model.variables import Seal

from ..integrability import Integrability

if TYPE_CHECKING:
    from exactlearn.algebra import Algebra, Setting

    from ..search import Search

_SECONDS = 10
_INFINITE = (S.Infinity, S.NegativeInfinity, S.NaN)


def _laws(*exprs: Basic) -> list[Basic]:
    seals = (seal for expr in exprs for seal in expr.atoms(Seal))
    return [source.law for source in lineage(*seals) if isinstance(source, Seal)]


def is_algebraic(*exprs: Basic) -> bool:
    """Whether there is a node or a law that no other rule knows."""
    return any(part.has(Algebraic) for part in (*exprs, *_laws(*exprs)))


def _is_partly_given(expr: Basic) -> bool:
    return any(type(part) in (Arbitrary, ArbitraryJoint) for part in distinct_parts(_laws(expr)))


def _degree(product: Expr) -> int:
    return sum(int(power) for power in product.as_powers_dict().values() if power.is_Integer)


def _finite_mean(body: Expr) -> list[Basic]:
    """For a product of columns' entries, by Hölder's inequality."""
    is_square = all(power.is_even for power in body.as_powers_dict().values())
    sizes = [body if is_square or body.is_nonnegative else Abs(body, evaluate=False)]
    if all(
        isinstance(base, MatrixElement) and isinstance(base.parent, RandomColumn)
        for base in body.as_powers_dict()
    ):
        sizes = [Norm(column) ** _degree(body) for column in sorted(body.atoms(RandomColumn), key=str)]
    return [Lt(Expectation(size), S.Infinity, evaluate=False) for size in sizes]


def _is_bounded_by_squares(body: Expr, needs: list[Basic]) -> bool:
    """By the Cauchy-Schwarz inequality, and Jensen's for a conditional mean."""
    opened = {base: base.opened() for base in body.as_powers_dict() if isinstance(base, Expectation)}
    bases = (inside[0] if (inside := opened.get(base)) else base for base in body.as_powers_dict())
    is_whole = all(power in (1, 2) for power in body.as_powers_dict().values())
    return is_whole and _degree(body) <= 2 and all(_finite_mean(base**2)[0] in needs for base in bases)


def _with_plain_indices(value: Expr, query: Expr) -> Expr:
    """The query's own indices first, and then letters that it does not use."""
    used = value.atoms(Symbol)
    own = sorted(
        (s for s in query.atoms(Symbol) - query.free_symbols - used if s.is_integer and not s.is_Dummy),
        key=str,
    )
    taken = {str(symbol) for symbol in query.atoms(Symbol) | used if not symbol.is_Dummy}
    letters = [*own, *(Symbol(name, integer=True) for name in "ijklmr" if name not in taken)]
    indices = sorted(
        (x for x in value.atoms(Dummy) - query.atoms(Dummy) if x.is_integer), key=lambda x: x.dummy_index
    )
    return value.xreplace(dict(zip(indices, letters, strict=False)))


class AbsolutelyConvergent(Statement):
    """What Fubini's theorem needs."""

    def notation(self, pen: Pen) -> str:
        return pen.words("the iterated sums and integrals converge absolutely")


class EngineValues:
    """Gives the normal forms the engine's values, and keeps their derivations and conditions."""

    def __init__(self, context: Context, written: Basic, answer: Callable[[Basic], Derivation]) -> None:
        self.context, self.written, self.answer = context, written, answer
        self.premises: dict[Basic, Derivation] = {}
        self.required: dict[Basic, None] = {}  # for a part that is written to exist
        self.finite: dict[Basic, None] = {}  # for a value that was used to be finite
        self.divergent: list[Basic] = []
        self._values: dict[Basic, Basic | None] = {}

    @classmethod
    def asking(cls, search: Search, written: Basic, seconds: float = 0) -> EngineValues:
        """SymPy's own calculus has so many seconds for each integral or series."""

        def answer(query: Basic) -> Derivation:
            own = search.within(Context(c for c in search.context.conditions if not c.has(Sum, Integral)))
            own.is_algebraic = False
            with calculus.time_limit(seconds):
                return own.answer(query)

        return cls(search.context, written, answer)

    def setting(self, assumptions: Iterable[Basic], general: set[Basic], seconds: float) -> Setting:
        from exactlearn.algebra import Setting  # most questions never need it

        return Setting(
            list(map(typed, map(protect, assumptions))), general, self, processor_time() + seconds_of(seconds)
        )

    def __call__(self, query: Basic) -> Basic | None:
        if query not in self._values:
            self._values[query] = self._value(query)
        return self._values[query]

    def _value(self, query: Basic) -> Basic | None:
        if is_algebraic(query) or query.has(MatrixSymbol, AppliedUndef):
            return None
        context = self.context
        try:
            found = self.answer(query)
        except Undefined:
            self.divergent.append(query)
            return None
        except (NoClosedForm, TooLarge, InvalidModel):
            return None
        value = protect(found.value)
        finite = S.true
        if isinstance(value, Cases):  # it is used only where it is finite
            rows = list(zip(value.options, value.events(), strict=True))
            kept = list(takewhile(lambda row: not row[0].has(*_INFINITE), rows))
            if kept and all(option.has(*_INFINITE) for option, _ in rows[len(kept) :]) and kept != rows:
                value, finite = Cases(kept), Or(*(event for _, event in kept))
        if value in _INFINITE:
            self.divergent.append(query)
        new = [condition for condition in found.conditions if not context.grants(condition)]
        if self.written.has(UnlikeDraw):  # the law of each draw is known to be one
            new = [condition for condition in new if not condition.has(Indexed)]
        is_written = self.written.has(query) and query.free_symbols <= self.written.free_symbols
        if value.has(*_INFINITE) or (new and not is_written):
            return None
        if not context.grants(finite):
            if not (finite.has(Indexed) or finite.free_symbols <= self.written.free_symbols):
                return None
            self.finite[finite] = None
        self.premises[query] = found
        self.required.update(dict.fromkeys(new))
        return value

    def not_finite(self) -> NoClosedForm:
        cases = _with_plain_indices(And(*self.finite), self.written)
        return NoClosedForm(f"a mean here is finite only if {cases}: state that with assuming=")

    def _has_mean(self, body: Expr) -> bool:
        body = as_variables(body) if len({draw.args[1] for draw in body.atoms(UnlikeDraw)}) == 1 else body
        return not (is_algebraic(body) or _is_partly_given(body)) and self(Expectation(body)) is not None

    def unproved_conditions(self, algebra: Algebra) -> list[Basic]:
        """That what was averaged or exchanged converges, if that is unknown. What diverges is refused."""
        context = self.context
        needs: list[Basic] = []
        terms = (term for term in algebra.averaged if not all(atom.is_indicator for atom in term.atoms))
        for body in sorted(map(algebra.write, terms), key=lambda b: (b.has(Binder), -_degree(b), b.is_Mul)):
            if _is_bounded_by_squares(body, [*needs, *context.facts]):
                continue
            finite = Integrability(Context([*context.conditions, *context.facts, *needs]))
            if not finite.holds(body) and not self._has_mean(body):
                needs += [need for need in _finite_mean(body) if need not in finite.context.facts]
        for part in distinct_parts([self.written], (Binder,)):
            is_improper = isinstance(part, Integral) or (
                isinstance(part, Sum) and Tuple(*part.limits).has(*_INFINITE)
            )
            if is_improper and not part.has(Indexed) and all(len(limits) == 3 for limits in part.limits):
                self(part)
        if self.divergent:
            raise NoClosedForm(
                f"{self.divergent[0]} has no finite value, so the rules of algebra do not apply"
            )
        self.finite = {need: None for need in self.finite if algebra.read(need).constant != 1}
        if any(need.has(Indexed) for need in self.finite):  # it is no condition that a reader could check
            raise self.not_finite()
        needs += [*self.finite, *(algebra.write(length) >= 0 for length in algebra.lengths)]
        added = Context([*self.required, *needs]).conditions
        if added and decide.satisfiable([*context.conditions, *added]) is False:
            raise NoClosedForm(f"no values meet all of {', '.join(map(str, added))}: take each case apart")
        needs += [AbsolutelyConvergent.make()] * algebra.needs_absolute_convergence
        return [need for need in needs if not context.grants(need)]


class NormalForm(Rule):
    """An expression = its normal form, by linearity, the laws' moments and the assumptions."""

    reason = "linearity, and the algebra of sums and matrices"
    tidies = is_final = has_cases = True

    @classmethod
    def attempt(cls, expr: Any, search: Search) -> Step | None:
        if not search.is_algebraic or is_event(expr) or not isinstance(expr, Expr):
            return None
        if not (expr.has(Noun) or (expr.has(MatrixSymbol) and expr.has(Sum, Integral, MatrixAggregate))):
            return None
        if not is_algebraic(expr, *search.context.facts) and not expr.has(MatrixSymbol):
            return None
        values = EngineValues.asking(search, expr, calculus.seconds_allowed())
        right = cls.value(expr, values)
        for condition in values.required:
            search.context.require(condition)
        return Step(expr, "=", right, cls(), tuple(values.required), tuple(values.premises.values()))

    @staticmethod
    def value(expr: Expr, values: EngineValues) -> Expr:
        from exactlearn.algebra import general_symbols

        context, expr = values.context, typed(expr)
        assumptions = [*context.conditions, *context.facts]
        setting = values.setting(assumptions, general_symbols([expr], assumptions), _SECONDS)
        left_open: Basic = expr
        for algebra in setting.algebras(expr):
            with suppress(NoClosedForm):
                right = _with_plain_indices(typed(protect(algebra.normal_form(expr))), expr)
                if right.has(Noun):
                    left_open = next(part for part in distinct_parts([right]) if isinstance(part, Noun))
                    continue
                needs = values.unproved_conditions(algebra)
                # Under given laws, whether a mean is finite is a fact, and so no condition.
                values.finite |= {c: None for c in needs if c.has(Expectation) and not _is_partly_given(c)}
                if not values.finite:
                    values.required.update(dict.fromkeys(needs))
                    return right if right.is_Matrix or sources(right) else tidy(right, context)
            if values.finite:
                raise values.not_finite()
        if values.divergent:
            raise NoClosedForm(f"an entry or a term of {expr} has no finite value")
        raise NoClosedForm(
            f"the laws and the assumptions do not give {left_open}: state it with assuming=, give the law "
            "mean= and variance=, or use prove for a claim about it"
        )

    def check(self, step: Step, context: Context) -> bool:
        values = EngineValues(context, step.left, Workspace.given(context, step.premises).derive)
        try:
            right = self.value(step.left, values)
        except ExactLearnError:
            return False
        return right == step.right and all(map(context.grants, values.required))
