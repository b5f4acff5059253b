"""The values of its variable for which a formula is stated, as in "for 0 < x < 1" or "k = 0, 1, 2"."""

from __future__ import annotations

import re
from contextlib import suppress

from exactlearn.errors import ExactLearnError

from ..formulas import Tree, parse_condition
from ..formulas import tree as nodes
from ..formulas.readings import chosen
from ..formulas.tree import Comparison, Conjunction, ElementOf, Name, equated, items_of, walk
from ..items import Chain
from . import cues

_GAP = r"(?:[\s$,;:&~{}]|\\[,;:! ()\]]|\\q?quad|\\(?:text\w*|mbox|mathrm)|\\(?:hspace|end)\{[^{}]*\})*+"
_FORMULA = r"((?:(?!\\(?:text|mbox|end|q?quad|[\\)\]])|\.(?!\d|\.)(?<!\.\.))[^$])++)"
_AFTER = re.compile(rf"{_GAP}(?:(for(?: all| any| each)?|if|when(?:ever)?|where|on|over)\b{_GAP})?{_FORMULA}")
_BEFORE = re.compile(
    r"\b(?:for(?: all| any)?|if|when(?:ever)?|on|case)\W{1,3}?(?:\$|\\\()([^$]+?)(?:\$|\\\))", re.I
)
_IS_CONDITION = re.compile(r"[<>=≤≥∈]|\\(?:[lg]eq?|[lg]t|in|neq?)(?![a-z])")
_RESTRICTS = re.compile(
    r"^\W*(?:(?:text|quad|mbox)\W+)*(?:for(?! all| any| every)|if|when|on)\b|otherwise|elsewhere"
)
_EVERYWHERE = re.compile(r"\\in\s*\\(?:math\w+\W*)?R\b|-\s*\\infty\s*<[^<]*<\s*\+?\\infty")


def domain_of(chain: Chain, variable: Name) -> Tree | bool:
    """The condition on the variable; or else whether the formula may hold for some of its values only."""
    texts = _BEFORE.findall(cues.sentence_before(chain))[-1:]
    if after := _AFTER.match(chain.after):
        is_interval = after[1] in ("on", "over") and after[2][0] in "[("
        texts.append(rf"{variable.stem} \in {after[2]}" if is_interval else after[2])
    texts = [text for text in texts if _IS_CONDITION.search(text) and variable.stem in cues.letters_in(text)]
    if len(texts) == 1:
        if _EVERYWHERE.search(texts[0]):
            return False
        with suppress(ExactLearnError):
            condition = parse_condition(texts[0].strip(" ,;"))
            if any(isinstance(part, (nodes.Call, nodes.QueryOf)) for part in walk(condition)):
                return False  # the next definition in a list
            if values := listed_values(condition, variable):
                return ElementOf(variable, nodes.SetOf(values))
            return condition if variable in walk(condition) else True
    return bool(texts or _RESTRICTS.search(chain.after))


def listed_values(condition: Tree, variable: Name) -> tuple[Tree, ...]:
    """Those in `k = 0, 1, ..., n` or `k ∈ {1, 2}`; nothing for another condition."""
    if isinstance(condition, ElementOf) and isinstance(condition.among, nodes.SetOf):
        return condition.among.items if condition.element == variable else ()
    first, *others = condition.items if isinstance(condition, Conjunction) else (condition,)
    if equated(first)[:1] != (variable,) or any(isinstance(each, (Comparison, ElementOf)) for each in others):
        return ()
    return tuple(
        item for each in (equated(first)[1], *others) for item in items_of(chosen(each, {"pair": 1}))
    )
