"""What the usual letters mean where the text has not defined them, as equations for one step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product

from ..models.laws import conventions_for
from . import densities, entropies
from .conditionals import asked, asking, given, is_chance, is_density
from .facts import Rule, rule_of
from .roles import is_normal
from .terms import (
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Key,
    Meaning,
    Relation,
    Term,
    free_keys,
    function,
    is_letter,
    letter,
    mapped,
    minus,
    query,
    subterms,
    term,
)
from .usage import BAR, LOGISTIC, Usage, key_of


def _averages(parts: Sequence[Term]) -> Iterator[Meaning]:
    """A barred name as the mean of its family, over the range that the step sums it over."""
    sums = [part for part in parts if part.label == "sum" and (len(part.args) == 2 or part.args[2] == ONE)]
    usual = letter("N" if letter("N") in parts and letter("n") not in parts else "n")
    for bar in (part for part in parts if part.op == "name" and part.label.accent.endswith("bar")):
        plain = bar.label._replace(accent=bar.label.accent.removesuffix("bar"), tag="")
        found = (
            (part, series.args[3:])
            for series in sums
            for part in subterms(series.args[1])
            if part.op == "name" and part.args == series.args[:1] and part.label._replace(tag="") == plain
        )
        unsummed = Term("name", plain._replace(tag="#"), (letter("i"),)), ()
        member, ends = min(found, key=lambda each: each[1] != (usual,), default=unsummed)
        count = (*ends, *bar.args, usual)[0]
        if (bar.args == (count,) or not bar.label.tag) and count.label not in (Key("i"), Key("j")):
            total = term("over", member.args[0], member, ONE, count, label="sum")
            yield bar, term("divide", total, count), BAR


def _sample_variances(parts: Sequence[Term]) -> Iterator[Meaning]:
    """s², s_x² and s_xy, in a step that has n - 1."""
    n, i = letter("n"), letter("i")
    bars = {
        p.label.stem: p
        for p in parts
        if p.op == "name" and p.label.accent == "bar" and minus(n, ONE) in parts
    }
    for part in parts:
        is_square = part.op == "power" and part.args[1] == TWO
        name = part.args[0] if is_square else part
        if name.op != "name" or name.label.stem not in ("s", "S") or name.args not in ((), (n,)):
            continue
        stems = "".join(filter(str.isalpha, name.label.tag)) or "".join(bars)
        if len(stems) == 2 - is_square and set(stems) <= {*bars} and (is_square or name.label.tag):
            gaps = [
                minus(Term("name", bars[x].label._replace(accent="", tag="#"), (i,)), bars[x]) for x in stems
            ]
            total = term("over", i, term("multiply", gaps[0], gaps[-1]), ONE, n, label="sum")
            yield part, term("divide", total, minus(n, ONE)), "the sample variance"


def _functions(parts: Sequence[Term]) -> Iterator[Meaning]:
    is_gaussian = letter("pi") in parts or any(part.label == "Phi" for part in parts)
    for call in (part for part in parts if part.op == "call" and not part.label):
        key, points = call.args[0].label, call.args[1:]
        point = points[0]
        if key.stem in ("B", "Beta") and len(points) == 2:
            top = term("multiply", *(function("Gamma", each) for each in points))
            yield call, term("divide", top, function("Gamma", term("add", *points))), "the beta function"
        elif (
            key.stem in "Kk"
            and len(points) == 2
            and all(each.op == "name" and len(each.args) == 1 for each in points)
        ):
            matrices = (part for part in parts if is_letter(part) and part.label.stem == "K")
            for matrix in matrices:
                indices = tuple(each.args[0] for each in points)
                yield (
                    call,
                    Term("name", matrix.label._replace(font="", tag="#,#"), indices),
                    "the Gram matrix",
                )
        elif len(points) > 1:
            continue
        elif (
            key.stem.lower() in ("bias", "mse")
            and point.op in ("name", "call")
            and key_of(point).accent == "hat"
        ):
            error = minus(point, mapped(point, _without_hat))
            value = query("E", error if key.stem.lower() == "bias" else term("power", error, TWO))
            yield call, value, f"the definition of {key.stem}"
        elif key.stem == "M" and len(key.tag) == 1 and key.tag.isupper():
            growth = function("exp", term("multiply", point, letter(key.tag)))
            yield call, query("E", growth), "the moment generating function"
        elif key in (Key("phi"), Key("varphi")) and is_gaussian:
            yield call, term("call", letter("N"), point, ZERO, ONE, label=0), "the standard normal density"
        elif key == Key("sigma") or key.stem == "sigmoid":
            yield (
                call,
                term("divide", ONE, term("add", ONE, function("exp", term("negative", point)))),
                LOGISTIC,
            )
        elif point.op == "call" and len(point.args) == 2 and point.args[0] == _inverse(call.args[0]):
            yield call, point.args[1], "a function undoes its inverse"


def _without_hat(part: Term) -> Term:
    is_estimate = part.op == "name" and part.label.accent == "hat"
    return Term("name", Key(part.label.stem, font=part.label.font)) if is_estimate else part


def _least_squares(parts: Sequence[Term]) -> Iterator[Meaning]:
    """β̂, in a step that has y and the inverse of XᵀX."""
    inverses = [p for p in parts if p.op == "power" and p.args[1] == MINUS_ONE and p.args[0].op == "multiply"]
    responses = [
        part for part in parts if is_letter(part) and part.label._replace(font="") in (Key("y"), Key("Y"))
    ]
    for estimate in (part for part in parts if is_letter(part) and part.label[:2] == ("beta", "hat")):
        for inverse, response in product(inverses, responses):
            first, *others = inverse.args[0].args
            if first.op == "transpose" and others == list(first.args):
                yield estimate, term("multiply", inverse, first, response), "the least squares estimate"


def _inverse(head: Term) -> Term:
    return head._replace(
        label=head.label._replace(accent="" if head.label.accent == "inverse" else "inverse")
    )


def _events(parts: Sequence[Term]) -> Iterator[Meaning]:
    for event in (part for part in parts if part.op == "relation" and part.label[0] in "<>"):
        left, bound = event.args
        if left.op == "over" and left.label == ("max" if "<" in event.label else "min"):
            each = left.with_args([left.args[0], event.with_args([left.args[1], bound]), *left.args[2:]])
            yield event, each._replace(label="intersection"), "an extreme is within a bound if all are"
        elif left.op == "call" and len(left.args) == 2 and left.args[0].label.stem in "FG":
            if any(part.op == "call" and part.args[0] == _inverse(left.args[0]) for part in parts):
                solved = term("call", _inverse(left.args[0]), bound, label=0)
                yield event, event.with_args([left.args[1], solved]), "a distribution function increases"
        elif left.op == "function" and left.label == "Phi":
            yield event, event.with_args([left.args[0], function("probit", bound)]), "Φ increases"
    for part in parts if any(part.label == "Phi" for part in parts) else ():
        event = asked(part)[0] if is_chance(part) and len(asked(part)) == 1 and not given(part) else ZERO
        if event.op == "relation" and event.label[0] in "<>" and event.args[0] == letter("Z"):
            below = function("Phi", event.args[1])
            yield part, below if "<" in event.label else minus(ONE, below), "Z is standard normal"


def covariances(left: Term, right: Term) -> Iterator[Term]:
    """The matrices that normal densities have for their spreads."""
    for call in dict.fromkeys(part for side in (left, right) for part in subterms(side)):
        if call.op == "call" and is_normal(call):
            spread = call.args[3].args[0] if call.args[3].op == "power" else call.args[3]
            if spread.op == "name" and spread.label.font == "bold" and spread.label.stem != "Sigma":
                yield spread


def moments(left: Term, right: Term, words: str) -> Iterator[Relation]:
    """What μ, σ², σ_XY and ρ usually are."""
    parts = list(dict.fromkeys(part for side in (left, right) for part in subterms(side)))
    names = [part for part in parts if part.op == "name" and not part.label.accent]
    averaged = [
        name
        for name in names
        if name.label.stem in "XYZxyz" and any(p.op == "query" and name in subterms(p.args[0]) for p in parts)
    ]
    stems = sorted({name.label.stem for name in averaged})
    for matrix in (name for name in names if name.label.stem == "Sigma" and not name.label.tag):
        yield from (Relation(query("Var", name), "=", matrix) for name in averaged if len(stems) == 1)
    for usual in (name for name in names if name.label.stem in ("mu", "sigma")):
        tag = usual.label.tag.replace(",", "").lower()
        for name in averaged:
            is_own = usual.args == name.args if usual.args else tag in ("", name.label.stem.lower())
            if is_own and (
                tag.isalpha() or (len(stems) == 1 and (name.args or densities.is_first(stems[0], words)))
            ):
                value = usual if usual.label.stem == "mu" else term("power", usual, TWO)
                yield Relation(query("E" if usual.label.stem == "mu" else "Var", name), "=", value)
        if len(averaged) == 2 and usual.label.stem == "sigma" and tag == "".join(stems).lower():
            yield Relation(query("Cov", *averaged), "=", usual)
    spreads = [name for name in names if name.label.stem == "sigma" and len(name.label.tag) == 1]
    for rho in (name for name in names if name.label.stem == "rho" and len(averaged) == len(spreads) == 2):
        yield Relation(query("Cov", *averaged), "=", term("multiply", rho, *spreads))


def meanings(left: Term, right: Term, words: str, usage: Usage) -> Iterator[Meaning]:
    sides = [list(dict.fromkeys(subterms(side))) for side in (left, right)]
    parts = list(dict.fromkeys([*sides[0], *sides[1]]))
    for kind in (_averages, _sample_variances, _functions, _least_squares, _events, entropies.meanings):
        yield from kind(parts)
    yield from densities.meanings(sides, words, usage)


def _pulled_out(part: Term) -> Term:
    """Var(Ay) as A Var(y) Aᵀ."""
    body = part.args[0].args[0] if part.op == "query" and part.label[0] == "Var" else ZERO
    if body.op != "multiply" or body.args[-1].op != "name":
        return part
    matrix = term("multiply", *body.args[:-1])
    return term("multiply", matrix, asking(part, body.args[-1:], given(part)), term("transpose", matrix))


def _as_entry(vectors: Mapping[str, Term], part: Term) -> Term:
    """x_ij and x_j^(i), as entries of the vector x_i or x^(i); and δ_ij."""
    if part.op != "name" or part.label.tag not in ("#,#", "#^#"):
        return part
    key, (first, second) = part.label, part.args
    if key.stem == "delta":
        return term("indicator", term("relation", first, second, label="="))
    if key.tag == "#^#":
        first, second = second, first
    usual = Term("name", key._replace(tag="#" if key.tag == "#,#" else "^#"))
    vector = vectors.get(key.stem, usual if key.stem == "x" else None)
    return term("entry", vector.with_args([first]), second) if vector else part


def _split_at_the_end(part: Term) -> Term:
    """x_{1:t} as x_{1:t-1} and x_t, where t is a letter."""

    def split(items: Sequence[Term]) -> Iterator[Term]:
        for item in items:
            if item.op == "name" and item.label.tag == "#:#" and is_letter(last := item.args[1]):
                yield item.with_args([item.args[0], minus(last, ONE)])
                yield Term("name", item.label._replace(tag="#"), (last,))
            else:
                yield item

    return asking(part, list(split(asked(part))), list(split(given(part)))) if is_density(part) else part


def _as_density(part: Term) -> Term:
    """P(M) beside the density P(x | M)."""
    is_named = is_chance(part) and all(each.op == "name" for each in (*asked(part), *given(part)))
    return asking(term("call", letter("p")), asked(part), given(part)) if is_named else part


def _at(variable: Term, part: Term) -> Term:
    """A law's name with only its parameters, as its density."""
    name = part.args[0].label.stem if part.op == "call" else part.label if part.op == "function" else ""
    parameters = part.args[part.op == "call" :]
    is_law = name and (len(name) > 2 or name == "N") and len(parameters) == 2 and conventions_for(name, 2)
    if not is_law or variable.label in free_keys(part):
        return part
    return term("call", letter("N" if name == "Normal" else name), variable, *parameters, label=0)


def spellings(claim: Relation, variables: Sequence[Term]) -> Iterator[Rule]:
    """Other ways of writing a part, which also serve for what the facts bring in."""
    names = [part for side in claim.sides for part in subterms(side) if part.op == "name"]
    tags = {name.label.tag for name in names}
    if claim.has("query") and any(name.label.stem[0].isupper() for name in names):
        yield rule_of("constants leave a variance", _pulled_out)
    if tags & {"#,#", "#^#"}:
        vectors = {x.label.stem: x for x in names if x.label.tag in ("#", "^#") and x.label.stem.islower()}
        yield rule_of("two indices pick an entry", partial(_as_entry, vectors))
    if claim.has("query") and any(is_density(part) for side in claim.sides for part in subterms(side)):
        yield rule_of("a probability is a mass", _as_density)
    if claim.sign == "propto" and len(variables) == 1:
        yield rule_of("a law stands for its density", partial(_at, variables[0]))
    if "#:#" in tags:
        yield rule_of("a sequence is its members", _split_at_the_end)
