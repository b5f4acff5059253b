"""Which names of a step are random."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from .terms import CONSTANTS, Key, Term, free_keys, subterms
from .usage import SCALAR_LETTERS, Usage, key_of, sure_variables

_NOISE = frozenset(["epsilon", "xi", "zeta", *"XYZ"])
_VARIABLES = frozenset(map(Key, "XYZ"))


def random_keys(terms: Sequence[Term], usage: Usage, matrices: Collection[Key] = ()) -> set[Key]:
    """The names that E, Var and P average over: known to be random, or seen only inside them."""
    queries = [part for each in terms for part in subterms(each) if part.op == "query"]
    if not queries:
        return set()
    outside = {key_of(part) for each in terms for part in _values(each, enters_queries=False)}
    found = {key for query in queries for key in sure_variables(query)}
    # In the fact E[β] = 0, β is random, even if the step has it outside every mean.
    for left, right in zip(terms[::2], terms[1::2], strict=True):
        subjects = left.args[0].args if left.op == "query" else ()
        found |= {each.label for each in subjects if each.op == "name"} - free_keys(right)
    for query in queries:
        names = list(_values(query.args[0]))
        keys = [key_of(part) for part in names]
        drawn = query.label[1].rpartition("~")[0].split(",")  # as in E_{z ~ q}
        found |= {
            key for key in free_keys(query.args[0]) if key.stem in drawn or usage.current("random", key)
        }
        found |= {key for key in keys if key.stem == "P" and key.tag == "#"}  # an empirical measure
        if query.args[1].args:
            found |= {key for key in keys if key in _VARIABLES and key not in matrices}
        found |= {
            key_of(part)
            for part in names
            if key_of(part) not in outside
            and (part.op == "name" or part.args[0].label.accent)
            and not usage.current("constant", key_of(part))
            and _may_be_random(key_of(part))
            and key_of(part) not in matrices
        }
        if found.isdisjoint(keys):
            inside = [key for key in keys if key not in outside]
            likely = [key for key in inside if key.stem not in SCALAR_LETTERS] or inside
            found |= set(likely or (key for key in keys if key.stem in _NOISE))
    return found & frozenset().union(*map(free_keys, terms))


def _may_be_random(key: Key) -> bool:
    return (
        key.stem in _NOISE
        or key.stem in "uvxyz"
        or bool(key.accent)
        or (key.stem in "DFGHLQRSTUVW" and len(key.stem) == 1)
    )


def _values(whole: Term, enters_queries: bool = True) -> Iterator[Term]:
    """The names and calls that are not bound, and are no indices or limits."""
    if whole.op == "call" or (whole.op == "name" and whole.label.stem not in (*CONSTANTS, "0", "1", "·")):
        yield whole
    if whole.op in ("over", "integral", "at"):
        yield from (part for part in _values(whole.args[1], enters_queries) if part != whole.args[0])
    elif whole.op != "name" and (enters_queries or whole.op != "query"):
        for arg in whole.args[whole.op == "call" : 1 if whole.op == "entry" else None]:
            yield from _values(arg, enters_queries)
