"""Laws that are given in words, as in "X is exponential with rate 2". The laws supply their names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..formulas import Tree, Unreadable
from ..formulas import tree as nodes
from ..formulas.tree import Call, Comparison, Name, Numeral
from . import cues
from .declarations import tree_of
from .laws import law_named, parameter_counts

_MATH = r"(?:\$[^$]+\$|\\\((?:(?!\\\))[^$]){1,200}\\\))"
_NUMBER = r"[-−]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:/\d+)?(?:\\?%)?"
_ASSIGNED = rf"[^\W\d_] ?= ?{_NUMBER}"
_TOKEN = re.compile(
    rf"\\\$|{_MATH}|{_ASSIGNED}|{_NUMBER}|[(\[][^()\[\]]{{1,60}}[)\]]|(?:\w\.){{2,}}\w?|[A-Za-z]+|[^\s-]"
)
_MARKUP = re.compile(
    rf"(\\\$|{_MATH})|\[([A-Za-z][-A-Za-z' ]{{2,80}})\]?|\\(?:emph|textbf|textit)\{{([^{{}}$]*)\}}|[*_~]"
)
_SUBJECT = re.compile(
    rf"(\\\$)|({_MATH}(?:(?:,|,? and) {_MATH}){{0,5}})"
    r"(?: +(?:each |both |all |also )?(be|is|are|has|have|follows?)\b)?"
)
_PART_OF = re.compile(
    r"(?:(?<!distribution )(?<!law )\bof|\b(?:given|and|or|on|to|by|from|in|with|plus|minus|times)|[-+/|])"
    r"\s*\Z"
)
_UNSURE = re.compile(
    r"\b(?:whether|conditional|conditioned|conditionally|given|neither|either|not)\b", re.IGNORECASE
)
# What may follow a law. Anything else may go on with a parameter, or qualify the law.
_ENDING = re.compile(
    r"(?:\s*(?:distribut(?:ed|ions?)|law|random|variables?|r\.?v\.?'?s?|(?:degrees? )?of freedom)\b)*+"
    r"\s*(?:\Z|[.;:?](?!\d)|\\end\b|\\\\|<br|\((?:that is|i\.e|so|see)\b|,?\s*(?:and )?"
    r"(?:then|so|let|where|which|we|find|what|compute|i\.e|that is|since|because|independent|suppose|the)\b"
    r"|(?:,|,? and) (?:that )?(?:\$|\\\()[^$]*?[A-Z][^$]*(?:\$|\\\)))"
)
_ATTACHED = re.compile(r"[\s$,]*(?:\\[)\]])?[\s,(]*(?:with|where|having|i\.e|that is|rate|mean|scale)\b[^;]*")
_VAGUE = "approximately|roughly|nearly|asymptotically"
_BEFORE_LAW = re.compile(
    r"an?|the|two|three|also|again|both|each|,|and|independent(?:ly)?|identically|iid|continuous|random|rvs?"
    r"|variables?|distribut(?:ed|ion)|as|according|to|drawn|sample[ds]?|from|with|having|following|exactly"
    rf"|standard|{_VAGUE}"
)
_BEFORE_VALUE = re.compile(
    r"distribut(?:ed|ions?)|law|random|variables?|rvs?|with|having|and|,|an?|the|of|parameters?|equal|to|is|="
    r"|on|over|between|from|interval|set|success|probability|\\\$"
)
_NO_UNIT = re.compile(
    r"\w|half|third|times|out|in|plus|minus|over|squared|thousand|[mb]illion|percent|or|less|more"
)
_NEAR = 48
_NOUNS = ("distribution", "random", "rv")
_TIME = re.compile(r"\b(second|minute|hour|day|week|month|year)s?\b")
_SYMBOLS = {"t": "t", r"\chi^2": "chisquared", r"\chi^{2}": "chisquared", "F": "fisher"}
_WORDS = {"zero": "0", "one": "1", "unit": "1"}
# The usual words for the names that parameters bear in formulas.
_LABELS = {
    "standard deviation": "std", "sd": "std", "expected value": "mean", "expectation": "mean",
    **{word: word for word in ("mean", "variance", "rate", "scale", "shape", "location", "precision")},
}  # fmt: skip
_LABELLED = re.compile(
    rf"\b({'|'.join(_LABELS)})(?: parameter)?(?: of| is| equal to| ?=)? ?({_MATH}|{_NUMBER})"
    rf"|({_MATH}|{_NUMBER}) (?:is|being|as) (?:the|its) ({'|'.join(_LABELS)})"
)
_COUNTED = re.compile(
    r"number of (?:(failures)|(?:\w+ )?(?:trials|tosses|flips|rolls) (?:until|up to|needed|required))"
)


@dataclass(frozen=True)
class ProseLaw:
    end: int  # of its subject, in the paragraph
    subjects: tuple[Tree, ...]
    law: Tree | None  # None if the words go on beyond what is read
    text: str
    before: str  # the sentence so far
    after: str  # the rest of it
    doubt: str


def _plain(prose: str) -> str:
    """Without links and emphasis, and as long as before."""
    return _MARKUP.sub(lambda match: (match[1] or match[2] or match[3] or "").ljust(len(match[0])), prose)


def _formula(token: str) -> str:
    """What a formula or a number holds; nothing for a word."""
    if token.startswith(r"\("):
        return token[2:-2].strip()
    is_value = re.fullmatch(f"{_ASSIGNED}|{_NUMBER}", token) or (token[0] in "$([" and len(token) > 1)
    return token.replace("$", "").strip() if is_value else _WORDS.get(token, "")


def _value(token: str) -> Tree | None:
    """A parameter, which may come with its letter: 2, or λ = 2."""
    sides = [tree_of(side) for side in _formula(token).split("=")]
    trees = [side for side in sides if side is not None]
    is_variable = any(name[0].isupper() and name != "N" for tree in trees for name in nodes.names_in(tree))
    if len(trees) < len(sides) or is_variable:
        return None
    return trees[0] if len(trees) == 1 else Comparison(tuple(trees), ("=",) * (len(trees) - 1))


def _labelled(label: str, value: Tree) -> Tree:
    sides = value.sides[1:] if isinstance(value, Comparison) else (value,)
    return Comparison((Name(label), *sides), ("=",) * len(sides))


def labels_beside(before: str, after: str) -> tuple[Tree, ...]:
    """What the words call a law's parameters, as a formula would: rate = 2, or counts = failures."""
    attached = _ATTACHED.match(after)
    near = f"{before[-_NEAR:]} {attached[0] if attached else ''}"
    found = [
        _labelled(_LABELS[match[1] or match[4]], value)
        for match in _LABELLED.finditer(" ".join(_plain(near).split()))
        if (value := _value(match[2] or match[3]))
    ]
    counts = {"failures" if match[1] else "trials" for match in _COUNTED.finditer(f"{before} {after}")}
    return (*found, _labelled("counts", Name(counts.pop()))) if len(counts) == 1 else tuple(found)


def _family(words: Sequence[str]) -> tuple[str, int]:
    """The law that the words begin with, and how many of them name it."""
    for count in (3, 2, 1):
        word = "".join(_SYMBOLS.get(_formula(each), each) for each in words[:count]).replace("'s", "")
        for spelt in (word, word.removesuffix("ly"), word.removesuffix("ally"), word.removesuffix("s")):
            is_called = count < len(words) and _formula(words[count]).startswith("(")
            if parameter_counts(spelt) and (len(spelt) > 3 or spelt == "t" or is_called):
                return spelt, min(count, len(words))
    return "", 0


def laws_mentioned(prose: str) -> set[str]:
    """The laws that are spoken of, as in "for an exponential distribution"."""
    words = re.findall(r"[a-z]+", prose.lower())
    places = (at for at, word in enumerate(words) if word in _NOUNS and at)
    spelt = (_family(words[max(at - 2, 0) : at])[0] or _family(words[at - 1 : at])[0] for at in places)
    return {name for word in spelt if word for name in parameter_counts(word).values()}


def _parameters(tokens: Sequence[str], words: Sequence[str], most: int) -> tuple[list[Tree], int, list[str]]:
    """The parameters that the tokens begin with, the number of tokens that they take up, and their units."""
    values: list[Tree] = []
    units: list[str] = []
    label, place, end = "", 0, 0
    while place < len(tokens) and len(values) < most:
        word, pair = words[place], " ".join(words[place : place + 2])
        if pair in _LABELS or word in _LABELS:
            label = _LABELS.get(pair) or _LABELS[word]
            place += pair in _LABELS
        elif not _BEFORE_VALUE.fullmatch(word):
            if (value := _value(tokens[place])) is None:
                break
            following = words[place + 1] if place + 1 < len(words) else ""
            if following in _LABELS and not label:  # zero mean and unit variance
                label, place = _LABELS[following], place + 1
            elif _NO_UNIT.fullmatch(following) or (following and _formula(following)):
                raise Unreadable("the parameter goes on in words")
            elif following.isalpha() and not _BEFORE_VALUE.fullmatch(following) and following not in _LABELS:
                units, place = [*units, following], place + 1
            values.append(_labelled(label, value) if label else value)
            label, end = "", place + 1
            if nodes.holds(value, nodes.Listing, nodes.IntervalOf, nodes.SetOf):
                break
        place += 1
    return values, end, units


def _law(tokens: Sequence[str]) -> tuple[Tree | None, int, str] | None:
    """The law that the tokens after a verb give, how many of them give it, and any doubt."""
    words = [token if _formula(token) else token.lower().replace(".", "") or "." for token in tokens]
    start = next((at for at, word in enumerate(words) if not _BEFORE_LAW.fullmatch(word)), None)
    if start is None:
        return None
    doubt = cues.VAGUE_LAW if re.search(_VAGUE, " ".join(words[:start])) else ""
    name, length = _family(words[start:])
    place = start + length
    if not name or (place < len(tokens) and _formula(tokens[place]).startswith(("(", r"\left("))):
        written = rf"\text{{{name}}}{_formula(tokens[place])}" if name else _formula(tokens[start])
        law = tree_of(written)
        is_law = law is not None and "(" in written and law_named(law) and (name or len(tokens[start]) > 6)
        return (law, place + 1, doubt) if law and is_law else None
    counts = parameter_counts(name)
    try:
        values, end, units = _parameters(tokens[place:], words[place:], max(counts))
    except Unreadable:
        return None, place, ""
    if not values and "standard" in words[:start]:
        values = [Numeral(digit) for digit in "01"[-max(counts) :]]
    if not values and 0 not in counts:
        return None
    if len(set(units) - {"trials"}) > 1:
        doubt = "a parameter may be in another unit"
    return Call(Name(name), tuple(values)), place + end, doubt


def laws_in_prose(prose: str) -> Iterator[ProseLaw]:
    plain = _plain(prose) if "$" in prose or r"\(" in prose else ""
    has_two_times = len(set(_TIME.findall(plain))) > 1
    for match in _SUBJECT.finditer(plain.replace("$$", "  ")):
        written = [_formula(each) for each in re.findall(_MATH, match[2] or "")]
        if (
            written and not match[3] and written[-1].endswith(r"\sim")
        ):  # the law's name stands outside the dollars
            written = [written[-1].removesuffix(r"\sim")]
        elif not match[3]:
            continue
        before = cues.SENTENCE_END.split(plain[max(match.start() - 300, 0) : match.start()])[-1]
        rest = cues.SENTENCE_END.split(plain[match.end() : match.end() + 400], maxsplit=1)[0]
        tokens = list(_TOKEN.finditer(rest))
        subjects = [*map(tree_of, written)]
        is_and = before.endswith("and ") and match[3] not in ("are", "have", "follow")
        if (_PART_OF.search(before) and not is_and) or _UNSURE.search(before) or not all(subjects):
            continue
        if found := _law([token[0] for token in tokens]):
            law, length, doubt = found
            end = tokens[length - 1].end()
            is_whole = _ENDING.match(rest[end:]) and "respectively" not in rest
            if "%" in rest[:end] or (_TIME.search(rest[:end]) and has_two_times):
                doubt = "a parameter may be in another unit"
            listed = tuple(item for each in subjects if each for item in nodes.items_of(each))
            text = " ".join((match[0] + rest[:end]).replace("$", "").split())
            yield ProseLaw(match.end(), listed, law if is_whole else None, text, before, rest, doubt)
