"""Keeps track of the sections, statements, proofs and list items that are open at a place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from ..items import Block, BlockKind, Scope
from .limits import MAX_BLOCK_NESTING
from .source import FILLER, Mark

_NAMES: dict[BlockKind, str] = {
    "exercise": "exercise|exercice|exercício|ejercicio|esercizio|exer|exo|exr|exc|ex|problem|problème"
    "|problema|prob|question|task|aufgabe|übung|задача|упражнение|guided practice",
    "example": "example|exemple|ejemplo|exemplo|esempio|exmp|exm|beispiel|пример",
    "theorem": "theorem|théorème|teorema|thm|lemma|lemme|lem|proposition|prop|prp|corollary|corollaire|cor"
    "|claim|conjecture|satz|теорема|лемма",
    "definition": "definition|définition|definición|defn|dfn|def|определение",
    "proof": "proof|pf|preuve|démonstration|demostración|beweis|доказательство",
    "solution": "solution|solución|solução|soluzione|soln|sol|answer|ans|lösung|решение|ответ",
    "other": "remark|remarque|bemerkung|замечание",
}
_WORD = "|".join(f"(?P<{kind}>{names})" for kind, names in _NAMES.items())
_NUMBER = r"[A-Z]?\d{1,4}(?:[.-]\d{1,4}){0,3}"
_TITLE = re.compile(rf"[\W\d_]*+(?:worked |alternative |sample |homework )?(?:{_WORD})(?![^\W\d])", re.I)
# The name of an environment or a macro, as in "homeworkProblem", "nexample" or "solutionorbox".
_NAME = re.compile(
    rf"(?:my|n|titled|bonus|homework|hw|sub|named|prf:|callout-)?(?:{_WORD})"
    r"(?:or\w+|box|wrap|env|-start)?\*?",
    re.I,
)
_EMPHASIS = (
    r"\*{1,3}|_{1,3}|<(?:b|strong|em|i|u)>|\\(?:textbf|textit|textsc|emph|underline)\{|\{\\(?:bf|it|em|sc)\b"
)
_LEAD = re.compile(
    rf"^[ \t{FILLER}]*+(?:\\(?:noindent|medskip|bigskip|smallskip)\b[ \t]*+){{0,3}}(?:"
    rf"(?P<emphasis>(?:(?:{_EMPHASIS})[ \t]*+){{1,2}})?(?P<title>(?=[^\Wa-z])(?i:(?:worked )?(?:{_WORD}))"
    rf"(?:\.?[ ~]?#?{_NUMBER}[a-z]?| (?:of|to) [^\n.:*}}]{{1,40}})?)(?: ?\([^()\n]{{1,80}}\))?[ ]?"
    r"(?:[.:](?!\d)|$|(?(emphasis)[*_}<–—-]|(?!)))"
    rf"|(?:{_EMPHASIS})?(?:Part )?(?P<label>\((?:[a-z]|[ivx]{{2,4}})\)|(?:[a-z]|[ivx]{{2,4}})\)|[a-h]\.(?= ))"
    r"(?=[ \t~*_}:.]|$))",
    re.MULTILINE,
)
_ENDS_SENTENCE = re.compile(rf"(?:\A|\n[ \t{FILLER}]*\n|[.:?!$}}\]>*]|\\\\)[\s{FILLER}]*\Z")
_STATEMENTS = ("exercise", "example", "theorem")
_ANSWERS = ("proof", "solution")


def _kind(match: re.Match[str] | None) -> BlockKind | None:
    return next((kind for kind in _NAMES if match[kind]), None) if match else None


def kind_of_name(name: str) -> BlockKind | None:
    return _kind(_NAME.fullmatch(name))


def kind_of_title(title: str) -> BlockKind | None:
    return _kind(_TITLE.match(title))


def is_answer(title: str) -> bool:
    return kind_of_title(title) in _ANSWERS


def leads(text: str) -> Iterator[Mark]:
    """The lines that open with words such as "Problem 3." or with a label such as "(a)"."""
    for match in _LEAD.finditer(text):
        start, label = match.start(), match["label"]
        # A line of a wrapped sentence may start with "Theorem 2." or "(a)" too.
        if not (match["emphasis"] or _ENDS_SENTENCE.search(text, max(0, start - 80), start)):
            continue
        if label:
            yield Mark("item", start, start, name="i" if label.strip("().")[0] in "ivx" else "a")
        else:
            yield Mark("lead", start, start, match["title"])


@dataclass(slots=True)
class _Frame:
    block: Block | None  # a list as a whole is none
    mark: Mark  # which opened it
    title: str
    is_answered: bool = False
    takes_answer: bool = True  # a solution after unanswered items is to all of them, not to the last


class Outline:
    """Follows the marks of structure.

    An "open" mark lasts until its "close"; a "section", a "lead" or an "item" until the next of its rank.
    """

    def __init__(self) -> None:
        self.scope: Scope = ()
        self.titles: dict[str, str] = {}  # of the environments that \newtheorem declares
        self._frames: list[_Frame] = []
        self._numbers = count(1)
        self._closed: tuple[Scope, _Frame] | None = None  # the last statement, and the scope round it

    def follow(self, mark: Mark) -> None:
        if mark.kind == "close":
            self._close(mark)
        elif mark.kind == "theorem":
            self.titles[mark.name] = mark.text
        elif len(self._frames) < MAX_BLOCK_NESTING:
            self._open(mark)
        self.scope = self._blocks()

    def _blocks(self) -> Scope:
        return tuple(each.block for each in self._frames if each.block)

    def _close(self, mark: Mark) -> None:
        index = next((i for i, each in enumerate(self._frames) if each.mark is mark.opener), None)
        if index is not None:
            frame = self._frames[index]
            del self._frames[index:]
            if frame.block and frame.block.kind in _STATEMENTS:
                self._closed = self._blocks(), frame

    def _kind(self, mark: Mark) -> BlockKind | None:
        if mark.kind == "item" or mark.name == "item":
            return "item"
        if mark.name == "list":
            return None
        named = kind_of_title(self.titles.get(mark.name, "")) or kind_of_name(mark.name)
        # An admonition's type is only its colour, but an environment's title may be "Proof of ...".
        kind = kind_of_title(mark.text) if named is None or is_answer(mark.text) else named
        return kind or ("section" if mark.kind == "section" else "other")

    def _open(self, mark: Mark) -> None:
        frames, kind = self._frames, self._kind(mark)
        # Nothing ends from inside a block that has a closing mark of its own.
        floor = next((i + 1 for i in reversed(range(len(frames))) if frames[i].mark.kind == "open"), 0)
        ended = None
        if not (kind in _ANSWERS and self._enter_statement(mark, floor)):
            index = next((i for i in range(floor, len(frames)) if _ends(mark, frames[i].mark)), len(frames))
            ended = frames[index] if index < len(frames) else None
            del frames[index:]
            if kind in _STATEMENTS or kind == "section":
                self._closed = None
        block = Block(kind, next(self._numbers)) if kind else None
        frames.append(
            _Frame(block, mark, mark.text, takes_answer=kind != "item" or not ended or ended.is_answered)
        )

    def _enter_statement(self, mark: Mark, floor: int) -> bool:
        """Makes the statement that a proof or a solution answers the innermost block, if there is one."""
        frames = self._frames
        if self._closed and self._closed[0] == self._blocks() and _answers(mark, self._closed[1]):
            frames.append(replace(self._closed[1], mark=mark, is_answered=True))
            return True
        for index in reversed(range(floor, len(frames))):
            frame = frames[index]
            kind = frame.block and frame.block.kind
            is_part = kind == "item" and frame.takes_answer
            if is_part or kind in _STATEMENTS:
                if not (is_part or _answers(mark, frame)):
                    return False
                frame.is_answered = True
                del frames[index + 1 :]
                return True
        return False


def _answers(mark: Mark, statement: _Frame) -> bool:
    own, other = (re.search(_NUMBER, each) for each in (mark.text, statement.title))
    if own and other:
        return own[0] == other[0]
    return not (statement.is_answered and (own or " of " in mark.text or "\\ref" in mark.text))


def _ends(new: Mark, old: Mark) -> bool:
    if new.kind == "section":
        return old.kind != "section" or old.level >= new.level
    if new.kind == "lead":
        return old.kind != "section"
    return new.kind == old.kind == "item" and new.name == old.name
