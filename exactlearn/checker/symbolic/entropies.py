"""Entropies, mutual informations and divergences, in terms of joint entropies or of densities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .conditionals import asked, asking, given, is_density
from .densities import is_total
from .terms import ZERO, Meaning, Term, function, letter, minus, term


def _joint(names: Sequence[Term]) -> Term:
    """H(X, Y), H(Y, X) and H(x, y) are one."""
    plain = {x._replace(label=x.label._replace(stem=x.label.stem.upper(), font="")) for x in names}
    return term("call", letter("joint entropy"), *sorted(plain), label=0) if names else ZERO


def _entropy(names: Sequence[Term], conditions: Sequence[Term]) -> Term:
    return minus(_joint([*names, *conditions]), _joint(conditions))


def _as_entropy(whole: Term) -> Term | None:
    """For the total of p(x, y) log p(y | x)."""
    bound, body = [], whole
    while is_total(body):
        bound.append(body.args[0])
        body = body.args[1]
    *weights, log = body.args if body.op == "multiply" else [body]
    if log.label != "log" or len(weights) != 1 or not is_density(inner := log.args[0]):
        return None
    is_joint = (
        weights[0].args[:1] == inner.args[:1] and not weights[0].label and {*asked(weights[0])} == {*bound}
    )
    if is_joint and {*inner.args[1:]} <= {*bound}:
        return term("negative", _entropy(asked(inner), given(inner)))
    return None


def _divergence(call: Term, total: Term) -> Term | None:
    """As a sum, an integral or a mean, like one that the step has."""
    x = total.args[0] if total.op != "query" else ZERO
    one, other = (term("call", law, x, label=0) if law.op == "name" else law for law in call.args[1:])
    if one.op != "call" or other.op != "call":
        return None
    log = function("log", term("divide", one, other))
    if total.op == "query":
        return (
            asking(total, [log], [])
            if one.args[0].label.stem in total.label[1] and x not in one.args
            else None
        )
    return total.with_args([x, term("multiply", one, log), *total.args[2:]])


def meanings(parts: Sequence[Term]) -> Iterator[Meaning]:
    calls = [part for part in parts if part.op == "call" and not part.args[0].args]
    totals = list(filter(is_total, parts))
    has_entropy = False
    for call in calls:
        key, names = call.args[0].label, asked(call)
        are_variables = all(x.op == "name" and x.label.stem.upper() in "XYZWUVABC" for x in call.args[1:])
        if key.stem == "H" and are_variables:
            has_entropy = True
            yield call, _entropy(names, given(call)), "the definition of entropy"
        elif key.stem == "I" and are_variables and len(names) == 2:
            has_entropy = True
            value = minus(_entropy(names[:1], given(call)), _entropy(names[:1], [names[1], *given(call)]))
            yield call, value, "the definition of mutual information"
        elif "KL" in (key.stem, key.tag.replace(",", "")) and len(call.args) == 3:
            like = [*totals, *(part for part in parts if part.op == "query")]
            divergence = _divergence(call, like[0]) if like else None
            if divergence:
                yield call, divergence, "the definition of KL"
    for whole in totals if has_entropy else ():
        if entropy := _as_entropy(whole):
            yield whole, entropy, "the definition of entropy"
