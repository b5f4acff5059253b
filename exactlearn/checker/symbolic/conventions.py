"""What the usual notation means, as equations for one step: sample means, and integrals of densities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .conditionals import asked, conjuncts, given, is_chance, is_density, members, without_case
from .terms import (
    ONE,
    TWO,
    ZERO,
    Key,
    Relation,
    Term,
    all_keys,
    factors,
    free_keys,
    function,
    letter,
    minus,
    query,
    substituted,
    subterms,
    term,
)
from .usage import BAR, LOGISTIC, Usage

Meaning = tuple[Term, Term, str]  # a part of a side, what it equals, and why

_EVERYWHERE = (term("negative", letter("infinity")), letter("infinity"))


def _is_total(part: Term) -> bool:
    """Whether it is a sum or an integral over all the values of its variable."""
    is_linear = part.op == "integral" or (part.op == "over" and part.label == "sum")
    if is_linear and len(part.args) == 3:
        key = part.args[2].label
        return (
            isinstance(key, Key)
            and not key.tag
            and (
                key.font in ("script", "blackboard")
                or key.stem in ("Omega", "Theta", part.args[0].label.stem.upper())
            )
        )
    return is_linear and part.args[2:] in ((), _EVERYWHERE)


def _owners(density: Term) -> dict[Term, Term]:
    """For a density or a mass, each point with the variable whose value it is."""
    if is_chance(density):
        parts = conjuncts(density.args[0].args)
        return (
            {part.args[1]: part.args[0] for part in parts} if all(part.label == "=" for part in parts) else {}
        )
    if (
        density.op != "call"
        or density.args[0].label.stem not in ("f", "p", "q")
        or density.args[0].label.accent
    ):
        return {}
    tag, points = (
        density.args[0].label.tag,
        density.args[1 : density.label + 1] if density.label else density.args[1:],
    )
    letters = tag.partition("|")[0].replace(",", "")
    if any(point.op != "name" for point in points):
        return {}
    if len(letters) == len(points) and letters.isupper():
        return dict(zip(points, map(letter, letters), strict=True))
    return {x: x._replace(label=x.label._replace(stem=x.label.stem.upper())) for x in points if not tag}


def _as_mean(whole: Term, means: Sequence[Term]) -> Term | None:
    """∫ g(x) f_X(x) dx as E[g(X)]. A plain f or q is a density only if the step has such a mean."""
    bound, body = [], whole
    while _is_total(body):
        bound.append(body.args[0])
        body = body.args[1]
    parts = body.args if body.op == "multiply" else (body,)
    averaged = frozenset().union(*map(free_keys, means))
    for place, density in enumerate(parts):
        owners, rest = _owners(density), term("multiply", *parts[:place], *parts[place + 1 :])
        if not owners or set(owners) != set(bound):
            continue
        head = None if is_chance(density) else density.args[0].label
        is_named = head is None or bool(head.tag)
        values = {x: owner if is_named or owner.label in averaged else x for x, owner in owners.items()}
        labels = [mean.label[1] for mean in means if head and head.stem in mean.label[1]]
        if head and not (
            is_named or head.stem == "p" or labels or all(v.label in averaged for v in values.values())
        ):
            continue
        if not rest.args:
            return ONE
        # E[Y | X = x] is the value of E[Y | X].
        rest = substituted(
            rest,
            {
                term("relation", owner, x, label="="): owner
                for x, owner in owners.items()
                if _conditions_on(rest, owner, x)
            },
        )
        if any(part.op == "query" and free_keys(part) & {x.label for x in bound} for part in subterms(rest)):
            return None
        conditions = density.args[1].args if head is None else _given(density) if density.label else ()
        return term(
            "query",
            term("list", substituted(rest, values)),
            term("list", *conditions),
            label=("E", next(iter(labels), "")),
        )
    return None


def _conditions_on(whole: Term, owner: Term, point: Term) -> bool:
    """Whether `owner = point` stands in it only as a condition."""
    event = term("relation", owner, point, label="=")
    conditions = [item for part in subterms(whole) if part.op == "query" for item in part.args[1].args]
    return conditions.count(event) == list(subterms(whole)).count(event)


def _given(density: Term) -> Iterator[Term]:
    """The conditions of f_{Y|X}(y|x), or of p(y|x)."""
    owners, points = (
        density.args[0].label.tag.partition("|")[2].replace(",", ""),
        density.args[density.label + 1 :],
    )
    if len(owners) == len(points):
        return (
            term("relation", letter(owner), x, label="=") for owner, x in zip(owners, points, strict=True)
        )
    return iter(points)


def totals(left: Term, right: Term) -> Iterator[Term]:
    """Sums and integrals that are 1: those of the densities that stand in the step's own."""
    for whole in filter(_is_total, (part for side in (left, right) for part in subterms(side))):
        variable, body, *ends = whole.args
        for factor in factors(body):
            if list(_owners(factor)) == [variable] and (
                is_chance(factor) or factor.args[0].label != Key("f")
            ):
                yield whole.with_args([variable, factor, *ends])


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


def _functions(parts: Sequence[Term]) -> Iterator[Meaning]:
    for call in (part for part in parts if part.op == "call" and not part.label):
        key, points = call.args[0].label, call.args[1:]
        if key.stem in ("B", "Beta") and len(points) == 2:
            top = term("multiply", *(function("Gamma", each) for each in points))
            yield call, term("divide", top, function("Gamma", term("add", *points))), "the beta function"
        elif len(points) > 1:
            continue
        elif key.stem.lower() == "bias" and points[0].op == "name" and points[0].label.accent == "hat":
            yield call, minus(query("E", *points), letter(points[0].label.stem)), "the definition of bias"
        elif key.stem == "F" and not key.accent:
            averaged = {
                name for part in parts if is_chance(part) for name in free_keys(part) if name.stem.isupper()
            }
            owners = (
                [key.tag]
                if len(key.tag) == 1 and key.tag.isupper()
                else [name.stem for name in averaged if not key.tag]
            )
            if len(owners) == 1:
                yield (
                    call,
                    query("P", term("relation", letter(owners[0]), *points, label="<=")),
                    "the definition of F",
                )
        elif key == Key("sigma") and points[0].op != "add":
            yield (
                call,
                term("divide", ONE, term("add", ONE, function("exp", term("negative", *points)))),
                LOGISTIC,
            )


def _marginals(whole: Term, others: Sequence[Term]) -> Iterator[Meaning]:
    """A density or a chance among the others, as the total of the joint one over this variable."""
    variable, body, *ends = whole.args
    inside = list(subterms(body))
    heads = {p.args[0] for p in inside if p.op == "call" and variable in p.args[1:] and len(p.args) > 2}
    events = [e for p in inside if is_chance(p) for e in conjuncts([*p.args[0].args, *p.args[1].args])]
    event = next((e for e in events if e.label == "=" and e.args[1] == variable and whole.op == "over"), None)
    for part in (part for part in others if variable.label not in all_keys(part)):
        if part.op == "call" and part.args[0] in heads and part.args[0].label.stem in ("p", "q", "f"):
            joint = term("call", part.args[0], variable, *part.args[1:], label=part.label and part.label + 1)
            yield part, whole.with_args([variable, joint, *ends]), "a marginal density"
        elif event and is_chance(part) and event.args[0].label not in free_keys(part):
            joint = part.with_args([term("list", term("and", event, *part.args[0].args)), part.args[1]])
            yield part, whole.with_args([variable, joint, *ends]), "the law of total probability"


def _over_all_cases(whole: Term) -> Iterator[Meaning]:
    """The sum of P(A | C_j) P(C_j) over a whole family."""
    is_whole = len(whole.args) == 2 or (whole.args[2] in (ZERO, ONE) and whole.args[-1].op == "name")
    for case, total in without_case(whole.args[1]) if whole.label == "sum" and is_whole else ():
        if whole.args[0].label in free_keys(case) - free_keys(total):
            yield whole, total, "the law of total probability"


def _of_declared_laws(parts: Sequence[Term], usage: Usage) -> Iterator[Meaning]:
    """p(y | θ) is the density of the law of y, if that law is in terms of what is given."""
    counts = [letter("N")] if letter("N") in parts and letter("n") not in parts else []
    for part in parts:
        if not (is_density(part) or is_chance(part)):
            continue
        items, conditions = asked(part), [each for each in given(part)]
        sample = members(items)
        item = sample[0] if sample else items[0]
        name, point = item.args if item.op == "relation" and item.label == "=" else (item, item)
        declared = (
            name.op == "name"
            and (sample or len(items) == 1)
            and usage.current("law", name.label.stem.lower())
        )
        if not declared or (is_chance(part) and name is point):
            continue
        subject, law = declared
        stems = {key.stem.lower() for key in free_keys(law)}
        if any(
            each.op == "relation"
            or not {key.stem.lower() for key in free_keys(each)} - {"i", "n", "..."} <= stems
            for each in conditions
        ):
            continue
        if subject.args and not name.args and name.label.stem.islower():  # the whole sample
            sample = (
                subject._replace(label=subject.label._replace(stem=name.label.stem)),
                (*counts, letter("n"))[0],
            )
            yield part, _density_of(law, sample[0], sample[1]), "the declared law"
            yield part, _density_of(law, point), "the declared law"
        elif len(subject.args) in (0, len(name.args)):
            law = substituted(law, dict(zip(subject.args, name.args, strict=False)))
            yield part, _density_of(law, point, sample and sample[1]), "the declared law"


def _density_of(law: Term, point: Term, count: Term | None = None) -> Term:
    density = term("call", law.args[0], point, *law.args[1:], label=0)
    return term("over", point.args[0], density, ONE, count, label="prod") if count else density


def covariances(left: Term, right: Term) -> Iterator[Term]:
    """The matrices that normal densities have for their spreads."""
    for call in dict.fromkeys(part for side in (left, right) for part in subterms(side)):
        if call.op == "call" and call.args[0].label.stem == "N" and len(call.args) == 4:
            spread = call.args[3].args[0] if call.args[3].op == "power" else call.args[3]
            if spread.op == "name" and spread.label.font == "bold" and spread.label.stem != "Sigma":
                yield spread


def moments(left: Term, right: Term) -> Iterator[tuple[Key, Relation]]:
    """What μ, σ², σ_XY and ρ usually are, each with its letter."""
    parts = list(dict.fromkeys(part for side in (left, right) for part in subterms(side)))
    names = [part for part in parts if part.op == "name" and not part.label.accent]
    averaged = [
        name
        for name in names
        if name.label.stem in "XYZxyz" and any(p.op == "query" and name in subterms(p.args[0]) for p in parts)
    ]
    stems = sorted({name.label.stem for name in averaged})
    for usual in (name for name in names if name.label.stem in ("mu", "sigma")):
        tag = usual.label.tag.replace(",", "").lower()
        for name in averaged:
            is_own = usual.args == name.args if usual.args else tag in ("", name.label.stem.lower())
            if is_own and (len(stems) == 1 or tag.isalpha()):
                value = usual if usual.label.stem == "mu" else term("power", usual, TWO)
                yield (
                    usual.label,
                    Relation(query("E" if usual.label.stem == "mu" else "Var", name), "=", value),
                )
        if len(averaged) == 2 and usual.label.stem == "sigma" and tag == "".join(stems).lower():
            yield usual.label, Relation(query("Cov", *averaged), "=", usual)


def meanings(left: Term, right: Term, usage: Usage) -> Iterator[Meaning]:
    sides = [list(dict.fromkeys(subterms(side))) for side in (left, right)]
    parts = list(dict.fromkeys([*sides[0], *sides[1]]))
    yield from _averages(parts)
    yield from _functions(parts)
    yield from _of_declared_laws(parts, usage)
    for own, others in (sides, sides[::-1]):
        for whole in (part for part in own if part.op == "over"):
            yield from _over_all_cases(whole)
        for whole in filter(_is_total, own):
            if mean := _as_mean(whole, [part for part in parts if part.op == "query"]):
                yield whole, mean, "the definition of a mean"
            yield from _marginals(whole, others)
