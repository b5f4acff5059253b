"""What the words round a chain say of its purpose."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..items import Chain, Item
from ..models import cues

_MARKUP = re.compile(r"\\(?:begin|end|label|eqref|ref|cite\w*)\s*\{[^{}]*\}|\]\([^()\s]*\)")
_POSES = re.compile(
    r"\b(?:solv(?:e|ing)|sett?(?:ing)?|equat(?:e|ing)|such that|so that|want|need|requir\w+|iff|"
    r"only (?:if|when)|whether|satisf\w+|must|for which|constraints?|conditions?)\b",
    re.IGNORECASE,
)
_EQUATES = re.compile(
    r"\b(?:solv(?:e|ing)|sett?(?:ing)?|equat(?:e|ing)|such that|so that|for which|must|want|need)\b",
    re.IGNORECASE,
)
_SOLVED = re.compile(r"\b(?:gives|giving|yields?|solv\w+|rearrang\w+|implies)\b", re.IGNORECASE)
_WORKED_OUT = re.compile(
    r"differentiat|substitut|plugg|becomes|simplif|rewrit|expand|gives|yields", re.IGNORECASE
)
_ASKED = re.compile(r"\b(?:show|prove|verify|claim|check|derive)\b", re.IGNORECASE)
_INEXACT = re.compile(
    r"expansion|ignor|omit|up to|(?:a|the|additive|multiplicative|drop\w*) constant|proportional",
    re.IGNORECASE,
)
_UNIVERSAL = re.compile(
    r"\bfor (?:any|all) (?:two )?(?:events|random variables|real|matrices|vectors)", re.IGNORECASE
)
_RANGE = r"(?:all|every|each|any|\\forall|\$?[a-z] ?(?:= ?[01] ?,|\\in))"
_RANGE_AFTER = re.compile(rf"(?:\W|q?quad|text)*+(?:for\W*+)?{_RANGE}")
_RANGE_BEFORE = re.compile(rf"\bfor {_RANGE}", re.IGNORECASE)
_DISTINCT = re.compile(r"\b[ijkl] ?(?:\\neq?|<|≠) ?[ijkl]\b")
_ALIKE = re.compile(r"\bi\.?\s?i\.?\s?d\b|identically distributed|random sample", re.IGNORECASE)
_CITED = re.compile(r"\\(?:eq)?ref\{([^{}]+)\}")
_EXPLAINS = re.compile(r"\b(?:where|with|since|because|using|used|here|defin\w+)\b", re.IGNORECASE)
_NEAR = 60  # characters


def _words(chain: Chain) -> str:
    return _MARKUP.sub(" ", chain.before)


def _last_clause(chain: Chain) -> str:
    return cues.CONCLUDES.split(_words(chain))[-1]


def is_posed(chain: Chain) -> bool:
    """Whether it is an equation to be solved or met, and not one that is said to hold."""
    return is_to_be_solved(chain) or cues.is_supposed(_words(chain))


def is_equated(chain: Chain) -> bool:
    """Whether its last step may set a formula equal to a value."""
    return chain.implication or bool(_EQUATES.search(_words(chain))) or cues.is_supposed(_words(chain))


def is_to_be_solved(chain: Chain) -> bool:
    return chain.implication or bool(_POSES.search(_words(chain)))


def is_introduced(chain: Chain) -> bool:
    return bool(cues.INTRODUCES.search(_last_clause(chain)[-_NEAR // 2 :]))


def is_solved(chain: Chain) -> bool:
    """Whether it is said to come from the equation before it."""
    return chain.link in ("implies", "iff") or bool(_SOLVED.search(_words(chain)))


def is_concluded(chain: Chain) -> bool:
    words = _words(chain)
    is_said = chain.link == "row" or cues.CONCLUDES.search(words) or _WORKED_OUT.search(words)
    return bool(is_said) and not is_introduced(chain) and not is_posed(chain)


def is_goal(chain: Chain) -> bool:
    """Whether it is what an exercise asks to be shown, or what a theorem concludes."""
    words = _words(chain)
    is_theorem = bool(chain.scope) and chain.scope[-1].kind == "theorem" and chain.is_displayed
    starts = [found.end() for found in (cues.CONCLUDES if is_theorem else _ASKED).finditer(words)]
    return bool(starts) and not re.search(
        r"\b(?:where|with|let|if)\b", words[starts[-1] :][-_NEAR:], re.IGNORECASE
    )


def may_be_inexact(chain: Chain) -> bool:
    words = f"{_words(chain)} {chain.after}"
    return any(cue.search(words) for cue in (cues.DENIES, cues.EXPANDS, _INEXACT))


def is_universal(chain: Chain) -> bool:
    return bool(_UNIVERSAL.search(chain.before))


def is_about_one_case(chain: Chain) -> bool:
    return cues.is_local(chain) and not (
        _RANGE_AFTER.match(chain.after) or _RANGE_BEFORE.search(chain.before)
    )


def needs_distinct_indices(chain: Chain) -> bool:
    return bool(_DISTINCT.search(f"{chain.before[-_NEAR:]} {chain.after[:_NEAR]}"))


def reasons_for(chain: Chain, ahead: Sequence[Item]) -> Iterator[Chain]:
    """The chains that explain this one, as in "..., where A = log Z"."""
    for item in ahead:
        if isinstance(item, Chain):
            if item.scope != chain.scope or not _EXPLAINS.search(_last_clause(item)[-2 * _NEAR :]):
                return
            yield item


def mentions(chain: Chain, formula: str) -> bool:
    """Whether the formula stands earlier in its sentence."""
    return cues.squeezed(formula) in cues.squeezed(cues.sentence_before(chain))


def says_alike(text: str) -> bool:
    """Whether it says that some variables have one law."""
    return bool(_ALIKE.search(text))


def cited(chain: Chain) -> list[str]:
    return _CITED.findall(" ".join([chain.before, *(sign.written for sign in chain.signs)]))
