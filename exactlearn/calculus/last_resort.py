"""SymPy's own calculus, under a time limit. Its answer counts only if the numbers bear it out."""

from __future__ import annotations

from itertools import islice

from sympy import (
    Basic,
    Dummy,
    Expr,
    Function,
    Ge,
    Gt,
    Integral,
    Le,
    Limit,
    Lt,
    Pow,
    Product,
    S,
    Sum,
    erf,
    erfc,
    gamma,
    log,
    lowergamma,
    uppergamma,
)

from exactlearn.errors import NoClosedForm
from exactlearn.limits.clock import processor_time
from exactlearn.model.branching import public_form
from exactlearn.model.context import Context
from exactlearn.model.reading import protect
from exactlearn.model.scope import substitute
from exactlearn.symbolic.signs import is_infinite

from . import worker
from .cases import Case, K, Result, X
from .comparison import agrees_numerically, parameters_of
from .numerical import is_computable

_SPECIAL = (erf, erfc, lowergamma, uppergamma)
_HIGHEST_POWER = 1_000
REASON = "found by SymPy and checked numerically, not proved"
_SIGNS = ((Gt, "positive"), (Lt, "negative"), (Ge, "nonnegative"), (Le, "nonpositive"))


def _stand_in(unknown: Expr, known: Case) -> Dummy:
    """A plain symbol that tells SymPy what the conditions say of the unknown's sign."""
    signs = (name for kind, name in _SIGNS if known.proves(kind(unknown, 0, evaluate=False)))
    return Dummy(real=True, integer=unknown.is_integer, **dict.fromkeys(islice(signs, 1), True))


def _attempt(problem: Expr, conditions: tuple[Basic, ...], absolutely: bool) -> Expr | str:
    """Runs in the worker. A string says why there is no answer."""
    context = Context(conditions)
    try:
        value = context.resolve(protect(public_form(problem).doit()))
        if value.has(Integral, Sum, Product, Limit, S.NaN, S.ComplexInfinity) or not isinstance(value, Expr):
            return "neither the known forms nor SymPy give its value for all the parameters allowed"
        if value.has(S.ImaginaryUnit) or not is_computable(value):
            return "SymPy's answer is not a real closed form"
        if agrees_numerically(problem, value, context, absolutely, everywhere=True):
            return value
    except Exception:  # SymPy fails in many ways, and each means that it has no answer
        return "neither the known forms nor SymPy give its value"
    return "SymPy's answer could not be confirmed numerically"


def _require_defined(value: Expr, known: Case) -> None:
    """A formula that fails at some parameters leaves them to a case of their own."""
    for part in sorted(value.atoms(Pow, Function), key=str):
        if part.is_number:
            continue
        if part.is_Pow and part.exp.is_integer:
            fails = not part.exp.is_nonnegative and known.zero(part.base)
        elif part.is_Pow and part.exp.is_positive:
            fails = known.positive(-part.base)
        else:
            fails = isinstance(part, (Pow, log, gamma)) and not known.positive(part.args[0])
        if fails:
            raise NoClosedForm("SymPy's formula does not hold")


def _is_hopeless(problem: Expr) -> bool:
    """High powers, such as that of the cdf in the greatest of many normals, only use up SymPy's time."""
    for power in problem.atoms(Pow):
        if power.base.has(X, K):
            is_special = any(part.has(X, K) for part in power.base.atoms(*_SPECIAL))
            if power.exp.is_Integer and abs(power.exp) > (2 if is_special else _HIGHEST_POWER):
                return True
            if is_special and not power.exp.is_number:
                return True
    return False


def ask_sympy(problem: Expr, known: Case) -> Result:
    seconds = min(worker.seconds_allowed(), known.deadline - processor_time())
    if known.changes or seconds <= 0 or _is_hopeless(problem):
        raise NoClosedForm("it is not one of the known forms")
    if not is_computable(problem):
        raise NoClosedForm("it holds a function whose values are not known")
    names = {
        unknown: _stand_in(unknown, known) for unknown in parameters_of(problem, *known.context.conditions)
    }
    conditions = tuple(substitute(condition, names) for condition in known.context.conditions)
    answer = worker.run(seconds, _attempt, substitute(problem, names), conditions, known.absolutely)
    if isinstance(answer, str):
        raise NoClosedForm(answer)
    value = substitute(answer, {new: old for old, new in names.items()})
    if not is_infinite(value):
        _require_defined(value, known)
    return Result(value, (REASON,))
