"""What a reader must be told besides the steps: the model, the conventions and the conditions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sympy import (
    And,
    Basic,
    Expr,
    Function,
    MatrixSymbol,
    Tuple,
    count_ops,
    erf,
    erfc,
    expand_mul,
    factor_terms,
    sqrt,
)
from sympy.core.relational import Relational

from exactlearn.model.branching import Choice
from exactlearn.model.context import ForEvery
from exactlearn.model.laws.countable import Geometric
from exactlearn.model.laws.normal import Normal
from exactlearn.model.printing import abridged
from exactlearn.model.queries import Binder, Law
from exactlearn.model.random_vectors import UnlikeDraw, UnlikeDraws
from exactlearn.model.samples import Sample
from exactlearn.model.statistics import AtLeastScore
from exactlearn.model.unknown_functions import ArbitraryClass
from exactlearn.model.variables import Seal

from .blocks import Maths, Words, listed
from .formula_printer import FormulaPrinter

_MOST_LISTED = 8
Phi = Function("Phi")
_MOST_REWRITTEN = 60  # operations in an answer that is written a second time


def parts_of(*exprs: Basic) -> list[Basic]:
    """Every part once, those inside variables' laws included."""
    seen = dict.fromkeys(exprs)
    pending = list(seen)
    for expr in pending:
        for part in (expr.law,) if isinstance(expr, Seal) else expr.args:
            if not part.is_Number and part not in seen:
                seen[part] = None
                pending.append(part)
    return pending


def model_in_words(parts: Sequence[Basic], printer: FormulaPrinter) -> Words:
    """Let X ~ Bernoulli(0.25). S holds 2 independent draws of X."""
    # A bound copy of a variable or a sample reads as the original does, and is stated once.
    # Of two with one name, the user's own is kept.
    own = (part for part in parts if isinstance(part, Seal) and not (_restates(part) or part.law.is_implicit))
    found = sorted(own, key=lambda seal: not seal.origin)
    seals = sorted({seal.names: seal for seal in found}.values(), key=lambda s: (s.generation, s.names))
    alike: dict[object, list[Seal]] = {}
    for seal in seals:
        alike.setdefault(seal if seal.parents or seal.origin or len(seal.names) > 1 else seal.law, []).append(
            seal
        )
    first, hidden, last = abridged(list(alike.values()), _MOST_LISTED)
    hidden = hidden and len(seals) - sum(map(len, (*first, *last)))
    laws = list(dict.fromkeys(_law(group, printer) for group in (*first, *last)))
    words = [*_shapes(parts, printer)]
    words += ["Let ", *listed([*laws, *_more(hidden, "variables")]), ". "] if laws else []
    unlike = (part for part in parts if isinstance(part, Seal) and isinstance(part.law, UnlikeDraws))
    for seal in sorted(unlike, key=lambda s: (s.generation, s.names))[:_MOST_LISTED]:
        words += _unlike(seal, printer)
    samples = {str(part): part for part in parts if isinstance(part, Sample)}
    for name in sorted(samples)[:_MOST_LISTED]:
        if samples[name].primes and (original := samples.get(name[:-1])) is not None:
            ghost, copied = Maths(printer(samples[name])), Maths(printer(original))
            words += ["The ghost sample ", ghost, " is an independent copy of ", copied, ". "]
        else:
            words += _sample(samples[name], printer)
    for functions in (part for part in parts if isinstance(part, ArbitraryClass)):
        words += _class(functions, printer)
    return tuple(words)


def data_in_words(parts: Sequence[Basic], printer: FormulaPrinter) -> Words:
    """The samples alone, for a claim about all datasets. Laws matter to it only inside an expectation."""
    if any(isinstance(part, Binder) for part in parts):
        return model_in_words(parts, printer)
    words: list[str] = []
    for _, sample in sorted({str(part): part for part in parts if isinstance(part, Sample)}.items()):
        size = ("one value",) if sample.n == 1 else (Maths(printer(sample.n)), " values")
        observed = _one_or_tuple(sample.templates, printer)
        words += ["The data ", Maths(printer(sample)), " are any ", *size, " of ", observed, ". "]
    return tuple(words)


def _shapes(parts: Sequence[Basic], printer: FormulaPrinter) -> Words:
    """Let A, B in R^(n x n) and v in R^n."""
    pen, alike = printer.pen, defaultdict(list)
    for matrix in sorted((part for part in parts if isinstance(part, MatrixSymbol)), key=str):
        alike[matrix.shape[:1] if matrix.cols == 1 else matrix.shape].append(matrix)
    stated = []
    for shape, matrices in list(alike.items())[:_MOST_LISTED]:
        size = pen.either(" x ", r" \times ").join(map(pen.factor if shape[1:] else pen, shape))
        space = pen.either(f"R^{size if size.isalnum() else pen.round(size)}", rf"\mathbb{{R}}^{{{size}}}")
        stated.append((Maths(f"{pen.list(matrices)} {printer.relation('in')} {space}"),))
    return ("Let ", *listed(stated), ". ") if stated else ()


def _unlike(seal: Seal, printer: FormulaPrinter) -> Words:
    law, index, count = map(printer, seal.law.args)
    drawn = _one_or_tuple([UnlikeDraw.make(v, seal.law.args[1]) for v in seal.variables], printer)
    numbers = Maths(f"{index} = 1" + printer.pen.either("..", r", \ldots, ") + count)
    return ("Let ", Maths(f"{drawn} {printer.relation('~')} {law}"), ", independently for ", numbers, ". ")


def _class(functions: ArbitraryClass, printer: FormulaPrinter) -> Words:
    kind = f" is any {'countable ' if functions.is_countable else ''}class of Borel functions"
    bound = () if functions.bound is None else (" bounded by ", Maths(printer(functions.bound)))
    return (Maths(printer(functions)), kind, *bound, ". ")


def _restates(seal: Seal) -> bool:
    """A draw from the conditional law of a variable goes by that variable's name."""
    return bool(seal.origin) and isinstance(seal.law, Law) and str(seal.law.body) == str(seal)


def _more(count: int, what: str) -> list[Words]:
    return [(f"{count} more {what}",)] if count else []


def _one_or_tuple(variables: Sequence[Basic], printer: FormulaPrinter) -> Maths:
    return Maths(printer(variables[0] if len(variables) == 1 else Tuple(*variables)))


def _law(seals: Sequence[Seal], printer: FormulaPrinter) -> Words:
    names = ", ".join(printer.pen.each(seals, lambda seal: _one_or_tuple(seal.variables, printer)))
    stated = Maths(f"{names} {printer.relation('~')} {printer(seals[0].law)}")
    return (stated, " independently") if len(seals) > 1 else (stated,)


def _sample(sample: Sample, printer: FormulaPrinter) -> Words:
    size = ("one draw",) if sample.n == 1 else (Maths(printer(sample.n)), " independent draws")
    given = (", given ", _one_or_tuple(sample.shared, printer)) if sample.shared else ()
    drawn = _one_or_tuple(sample.templates, printer)
    return ("The sample ", Maths(printer(sample)), " is ", *size, " of ", drawn, *given, ". ")


def conventions(parts: Sequence[Basic], printer: FormulaPrinter) -> Words:
    words: Words = ()
    if printer.pen.is_latex and any(isinstance(part, Normal) for part in parts):  # plain text says variance=
        words += ("In ", Maths("N(m, v)"), ", ", Maths("v"), " is the variance. ")
    for start in sorted({part.args[1] for part in parts if isinstance(part, Geometric)}):
        counted = "trials up to and including" if start else "failures before"
        words += (f"With start={start}, a geometric law counts the {counted} the first success. ",)
    if any(isinstance(part, (Choice, AtLeastScore)) for part in parts):
        words += ("Ties go to the earliest. ",)
    return words


def notation_in_words(value: Basic, printer: FormulaPrinter) -> Words:
    """What the working has written that the question did not."""
    from exactlearn.engine import DeltaWindow  # writing a value alone does not need the engine

    words: Words = ()
    if DeltaWindow in printer.kinds:
        sign, width = Maths(printer.relation("≈")), Maths(printer.pen.name("epsilon"))
        words += ("Inside an indicator, ", sign, " means within a window of width ", width, ", which ")
        words += ("shrinks to 0: the window's probability is the mass there, plus ", width)
        words += (" times the density. ",)
    if with_phi(value) is not None:
        words += (Maths(printer.pen.name("Phi")), " is the standard normal distribution function. ")
    return words


def _follows_from(bound: Basic, other: Basic) -> bool:
    """Whether both compare one quantity with a fraction on the same side, and the other is tighter."""
    if not all(isinstance(part, Relational) and part.rel_op not in ("==", "!=") for part in (bound, other)):
        return False
    if bound.lts == other.lts and bound.gts.is_Rational and other.gts.is_Rational:
        slack = bound.gts - other.gts
    elif bound.gts == other.gts and bound.lts.is_Rational and other.lts.is_Rational:
        slack = other.lts - bound.lts
    else:
        return False
    return bool(slack > 0 or (slack == 0 and ("=" in bound.rel_op or "=" not in other.rel_op)))


def _tightest(conditions: Iterable[Basic]) -> list[Basic]:
    kept: list[Basic] = []
    for part in dict.fromkeys(part for condition in conditions for part in And.make_args(condition)):
        if not any(_follows_from(part, other) for other in kept):
            kept = [*(other for other in kept if not _follows_from(other, part)), part]
    return kept


def conditions_in_words(conditions: Iterable[Basic], printer: FormulaPrinter) -> Words:
    """0 <= p <= 1 and n > 2: two bounds on one quantity are joined."""
    lower: dict[Basic, Relational] = {}
    upper: dict[Basic, Relational] = {}
    parts = _tightest(conditions)
    general = {index for part in parts if isinstance(part, ForEvery) for index in part.args}
    parts = [part for part in parts if not isinstance(part, ForEvery)]
    for part in parts:
        if isinstance(part, Relational) and part.rel_op not in ("==", "!="):
            if part.lts.is_number:
                lower.setdefault(part.gts, part)
            elif part.gts.is_number:
                upper.setdefault(part.lts, part)
    ranges = {lower[middle]: upper[middle] for middle in lower if middle in upper}
    joined = set(ranges.values())

    def below(bound: Relational) -> str:
        return f" {printer.relation(bound.rel_op.replace('>', '<'))} {printer(bound.gts)}"

    def written(part: Basic) -> Words:
        text = printer(part.lts) + below(part) + below(ranges[part]) if part in ranges else printer(part)
        indices = sorted(general & part.free_symbols, key=str)
        return (Maths(text), " for every ", Maths(printer.pen.list(indices))) if indices else (Maths(text),)

    first, hidden, last = abridged([part for part in parts if part not in joined], 2 * _MOST_LISTED)
    return listed([*map(written, (*first, *last)), *_more(hidden, "conditions")])


def with_phi(value: Basic) -> Expr | None:
    """The value in terms of the standard normal distribution function, if it is then shorter."""
    if not (isinstance(value, Expr) and value.has(erf, erfc)) or count_ops(value) > _MOST_REWRITTEN:
        return None
    found = value.replace(erf, lambda z: 2 * Phi(sqrt(2) * z) - 1)
    found = found.replace(erfc, lambda z: 2 - 2 * Phi(sqrt(2) * z))
    found = min(factor_terms(found), found, expand_mul(found, deep=False), key=count_ops)
    return found if count_ops(found) < count_ops(value) else None
