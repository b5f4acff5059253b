"""What the usual notation means, as equations for one step: sample means, and integrals of densities."""

from __future__ import annotations

from collections.abc import Iterator

from .terms import (
    ONE,
    Key,
    Term,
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

_EVERYWHERE = (term("negative", letter("infinity")), letter("infinity"))


def _variables(factor: Term) -> dict[Term, Term]:
    """For a density or a mass with no condition, each argument with the variable whose value it is."""
    if factor.op == "query" and factor.label[0] == "P" and not factor.args[1].args:
        event = factor.args[0].args[0]
        parts = event.args if event.op == "and" else [event]
        return (
            {part.args[1]: part.args[0] for part in parts} if all(part.label == "=" for part in parts) else {}
        )
    if factor.op != "call" or factor.label or any(arg.op != "name" for arg in factor.args[1:]):
        return {}
    key, points = factor.args[0].label, factor.args[1:]
    owners = key.tag.split(",") if "," in key.tag else list(key.tag)
    if key.stem in "fp" and len(owners) == len(points) and all(owner.isupper() for owner in owners):
        return dict(zip(points, map(letter, owners), strict=True))
    capitals = (point._replace(label=point.label._replace(stem=point.label.stem.upper())) for point in points)
    return (
        dict(zip(points, capitals, strict=True)) if key.stem in "fp" and not (key.tag or key.accent) else {}
    )


def _is_total(part: Term) -> bool:
    """Whether it is a sum or an integral over all the values of its variable."""
    is_linear = part.op == "integral" or (part.op == "over" and part.label == "sum")
    return is_linear and (len(part.args) < 4 or part.args[2:] == _EVERYWHERE)


def _as_mean(whole: Term, present: frozenset[Key]) -> Term | None:
    """∫ g(x) f_X(x) dx as E[g(X)]."""
    bound, body = [], whole
    while _is_total(body):
        bound.append(body.args[0])
        body = body.args[1]
    factors = body.args if body.op == "multiply" else (body,)
    for place, factor in enumerate(factors):
        if (variables := _variables(factor)) and set(variables) == set(bound):
            rest = factors[:place] + factors[place + 1 :]
            is_named = factor.op == "query" or factor.args[0].label.tag
            named = {x: owner if is_named or owner.label in present else x for x, owner in variables.items()}
            is_density = (
                is_named
                or factor.args[0].label.stem == "p"
                or (rest and all(o.label in present for o in named.values()))
            )
            if is_density:
                return query("E", substituted(term("multiply", *rest), named)) if rest else ONE
    return None


def totals(left: Term, right: Term) -> Iterator[Term]:
    """Sums and integrals that are 1: those of the densities that stand in the step's own."""
    for whole in filter(_is_total, (part for side in (left, right) for part in subterms(side))):
        variable, body, *ends = whole.args
        for factor in factors(body):
            is_named = (
                factor.op == "call" and factor.args[0].label.stem in ("p", "q") and factor.args[1] == variable
            )
            if (is_named and (factor.label == 1 or len(factor.args) == 2)) or (
                factor.op == "query" and list(_variables(factor)) == [variable]
            ):
                yield whole.with_args([variable, factor, *ends])


def _averages(left: Term, right: Term) -> Iterator[tuple[Term, Term, str]]:
    """A barred name as the mean of its family, over the range that the step sums it over."""
    parts = list(dict.fromkeys(part for side in (left, right) for part in subterms(side)))
    sums = [part for part in parts if part.label == "sum" and (len(part.args) == 2 or part.args[2] == ONE)]
    for bar in (part for part in parts if part.op == "name" and part.label.accent.endswith("bar")):
        plain = bar.label._replace(accent=bar.label.accent.removesuffix("bar"), tag="")
        members = (
            (s, p)
            for s in sums
            for p in subterms(s.args[1])
            if p.args == s.args[:1] and p.op == "name" and p.label._replace(tag="") == plain
        )
        count = (
            bar.args[0]
            if bar.args
            else letter("N" if letter("N") in parts and letter("n") not in parts else "n")
        )
        series, member = next(members, (None, Term("name", plain._replace(tag="#"), (letter("i"),))))
        if series is not None and len(series.args) == 4:
            count = series.args[3]
        if bar.args in ((), (count,)) and count.label != Key("i") and (not bar.label.tag or bar.args):
            total = term("over", member.args[0], member, ONE, count, label="sum")
            yield bar, term("divide", total, count), "a bar marks a mean"


def meanings(left: Term, right: Term) -> Iterator[tuple[Term, Term, str]]:
    """Parts of the sides, each with what it equals, and why."""
    present = frozenset(
        key
        for side in (left, right)
        for part in subterms(side)
        if part.op == "query"
        for key in free_keys(part)
    )
    yield from _averages(left, right)
    for call in dict.fromkeys(p for side in (left, right) for p in subterms(side) if p.op == "call"):
        stem, points = call.args[0].label.stem, call.args[1:]
        if stem in ("B", "Beta") and len(points) == 2 and not call.label:
            top = term("multiply", *(function("Gamma", each) for each in points))
            yield call, term("divide", top, function("Gamma", term("add", *points))), "the beta function"
        if (
            stem.lower() == "bias"
            and len(points) == 1
            and points[0].op == "name"
            and points[0].label.accent == "hat"
        ):
            target = letter(points[0].label.stem)
            yield call, minus(query("E", points[0]), target), "the definition of bias"
    for side, other in ((left, right), (right, left)):
        for whole in dict.fromkeys(filter(_is_total, subterms(side))):
            if mean := _as_mean(whole, present):
                yield whole, mean, "the definition of a mean"
            variable, body, *ends = whole.args
            calls = [part for part in subterms(body) if part.op == "call" and variable in part.args[1:]]
            heads = {call.args[0] for call in calls if call.label or len(call.args) > 2}
            for margin in dict.fromkeys(p for p in subterms(other) if p.op == "call" and p.args[0] in heads):
                if margin.args[0].label.stem in "pqf" and variable.label not in free_keys(margin):
                    joint = term(
                        "call",
                        margin.args[0],
                        variable,
                        *margin.args[1:],
                        label=margin.label and margin.label + 1,
                    )
                    yield margin, whole.with_args([variable, joint, *ends]), "a marginal density"
            masses = [part for part in subterms(body) if part.op == "query" and part.label[0] == "P"]
            events = [
                item
                for mass in masses
                for group in mass.args
                for each in group.args
                for item in (each.args if each.op == "and" else [each])
            ]
            for event in dict.fromkeys(
                e for e in events if e.label == "=" and e.args[1] == variable and whole.op == "over"
            ):
                for margin in dict.fromkeys(
                    p for p in subterms(other) if p.op == "query" and p.label[0] == "P"
                ):
                    if not free_keys(event) & free_keys(margin):
                        joint = margin.with_args(
                            [term("list", term("and", event, *margin.args[0].args)), margin.args[1]]
                        )
                        yield (
                            margin,
                            whole.with_args([variable, joint, *ends]),
                            "the law of total probability",
                        )
