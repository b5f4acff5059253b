"""Takes away what the two sides of a typed equation share, which leaves the prover less to do."""

from __future__ import annotations

from collections.abc import Sequence

from .terms import ONE, ZERO, Term, has, replaced_at, untyped


def _unshared(left: Sequence[Term], right: Sequence[Term]) -> tuple[list[Term], list[Term]]:
    rest = list(right)
    plain = list(map(untyped, right))
    own = []
    for part in left:
        if (key := untyped(part)) in plain and key != ZERO and not has(key, "indicator", "cases"):
            del rest[plain.index(key)], plain[plain.index(key)]
        else:
            own.append(part)
    return own, rest


def cancelled(left: Term, right: Term) -> tuple[Term, Term]:
    """An equation that says the same, without the terms and the scalar factors that its sides share."""
    if left.op != right.op or (left.shape is None) != (right.shape is None):
        return left, right
    if left.op == "add" or (
        left.op == "multiply" and not any(arg.shape for side in (left, right) for arg in side.args)
    ):
        rests = _unshared(left.args, right.args)
        empty = ZERO._replace(shape=left.shape) if left.op == "add" else ONE
        one, other = (
            rest[0] if len(rest) == 1 else left.with_args(rest) if rest else empty for rest in rests
        )
        return cancelled(one, other) if len(rests[0]) == len(rests[1]) == 1 else (one, other)
    differing = [
        at
        for at, pair in enumerate(zip(left.args, right.args, strict=False))
        if untyped(pair[0]) != untyped(pair[1])
    ]
    if len(differing) != 1 or left.label != right.label or len(left.args) != len(right.args):
        return left, right
    place = differing[0]
    if (left.args[place].shape is None) != (right.args[place].shape is None) or left.args[place].shape:
        return left, right
    if left.op in ("negative", "divide") or (left.op == "function" and left.label in ("exp", "log")):
        return cancelled(left.args[place], right.args[place])
    if (
        place == 1
        and (left.op == "integral" or left.label == "sum")
        and left.args[1].op == right.args[1].op == "add"
    ):
        bodies = (
            left.args[1].with_args(rest) if rest else ZERO
            for rest in _unshared(left.args[1].args, right.args[1].args)
        )
        return replaced_at(left, (1,), next(bodies)), replaced_at(right, (1,), next(bodies))
    return left, right
