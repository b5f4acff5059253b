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
    r"differentiat|substitut|plugg|becomes|simplif|rewrit|expand|(?:which|this) (?:gives|yields)",
    re.IGNORECASE,
)
_ASKED = re.compile(r"\b(?:show|prove|verify|claim|check|derive)\b", re.IGNORECASE)
_INEXACT = re.compile(
    r"expansion|ignor|omit|up to|(?:a|the|additive|multiplicative|drop\w*) constant|proportional"
    r"|cent(?:e?r|re)ed|standardi[sz]ed|absorb|leave out|same m(?:in|ax)imi|new constant|rescal"
    r"|held (?:fixed|constant)|chang\w+ (?:of )?variable|\btails?,"
    r"|true or false|might (?:think|expect)|tempting|mistake"
    r"|\b(?:is|are) [a-z ]{3,30}, so *$",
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
_RENAMES = re.compile(
    r"\b(?:now|instead),? (?:let|take) \$\\?([A-Za-z]+)\$|\$\\?([A-Za-z]+)\$ be (?:any|an arbitrary)\b",
    re.IGNORECASE,
)
_REDEFINES = re.compile(r"\b(?:now|instead),? (?:let|take|set|define)\b|redefin", re.IGNORECASE)
_IN_GENERAL = re.compile(r"\bin general\b|\bfor a general\b", re.IGNORECASE)
_NO_INDEPENDENCE = re.compile(r"\b(?:drop|without|no longer|not)\b[^.]{0,30}independen", re.IGNORECASE)
_BY_CHANCE = re.compile(r"(?:\W|text|q?quad)*+(?:with prob|w\.p\.)")
_ONLY_SOLVED = re.compile(
    r"solv|rearrang|impl[iy]|sett?ing|equating|(?:which|this) (?:give|yield)|giving", re.I
)
_OTHER_CASE = re.compile(r"\b(?:(?:while|but|whereas) (?:if|when|for)|otherwise)\b")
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


def is_only_solved(chain: Chain) -> bool:
    """Whether nothing else is said to have been done to that equation."""
    return chain.link in ("implies", "iff") or bool(_ONLY_SOLVED.search(_words(chain)))


def is_redefined(chain: Chain) -> bool:
    return bool(_REDEFINES.search(_last_clause(chain)))


def is_in_general(chain: Chain) -> bool:
    """Whether its sentence sets the assumptions aside."""
    return bool(_IN_GENERAL.search(cues.sentence_before(chain)))


def renamed(text: str) -> set[str]:
    """The stems of the names that get a new meaning in words."""
    return {found[1] or found[2] for found in _RENAMES.finditer(text)}


def ends_independence(text: str) -> bool:
    return bool(_NO_INDEPENDENCE.search(text))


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
    """Or whether it rests on a reason in words, or is not asserted."""
    texts = _words(chain).rstrip("$[(\\ \n"), chain.after
    return any(cue.search(text) for cue in (cues.DENIES, cues.EXPANDS, _INEXACT) for text in texts)


def is_a_likelihood(chain: Chain) -> bool:
    return bool(re.search("likelihood|as a function of", chain.before, re.IGNORECASE))


def is_universal(chain: Chain) -> bool:
    return bool(_UNIVERSAL.search(chain.before))


def is_about_one_case(chain: Chain) -> bool:
    return (cues.is_local(chain) or bool(_BY_CHANCE.match(chain.after))) and not (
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
            if not (is_posed(item) or cues.is_local(item)):
                yield item


def mentions(chain: Chain, formula: str) -> bool:
    """Whether the formula stands earlier in its sentence, and in the same case."""
    return cues.squeezed(formula) in cues.squeezed(_OTHER_CASE.split(cues.sentence_before(chain))[-1])


def says_alike(text: str) -> bool:
    """Whether it says that some variables have one law."""
    return bool(_ALIKE.search(text))


def cited(chain: Chain) -> list[str]:
    return _CITED.findall(" ".join([chain.before, *(sign.written for sign in chain.signs)]))
