"""Keeps the text of the macros that an outside file lent out of the findings."""

import re
from collections.abc import Iterable
from dataclasses import replace

from .documents.macros import Macro
from .findings import Claim

_WORD = re.compile(r"\\?[^\W_]+(?:\.\d+)?")
_SHORTEST = 3
_SHORTEST_PART = 6  # of a word that a message has cut short


class Redactor:
    def __init__(self, lent: Iterable[Macro]) -> None:
        self.texts = [f"{macro.body} {macro.default or ''}".casefold() for macro in lent]
        self.words = {word for text in self.texts for word in _WORD.findall(text)}

    def text(self, message: str, written: str = "", hides_numbers: bool = False) -> str:
        """The message with dots for each lent word, except those that the user has `written` too."""

        def shown(found: re.Match[str]) -> str:
            word = found[0].casefold()
            is_lent = word in self.words or (
                len(word) >= _SHORTEST_PART and any(word in w for w in self.words)
            )
            is_lent = is_lent or (hides_numbers and word[0].isdigit())
            return (
                "[...]" if is_lent and len(word) >= _SHORTEST and word not in written.casefold() else found[0]
            )

        return _WORD.sub(shown, message)

    def claim(self, claim: Claim) -> Claim:
        if not self.texts:
            return claim
        written = f"{claim.left} {claim.right}"
        expanded = _WORD.findall(" ".join(side.text for side in claim.chain.sides)) if claim.chain else []
        # A value worked out from a lent number would give that number away.
        uses_number = any(word[0].isdigit() and self.text(word, written) != word for word in expanded)
        detail, slip, needs = (
            self.text(text, written, uses_number) for text in (claim.detail, claim.slip, claim.needs)
        )
        if chain := claim.chain:  # a page typesets the sides, and must not expand their macros
            chain = replace(chain, sides=tuple(replace(side, text=side.written) for side in chain.sides))
        return replace(claim, detail=detail, slip=slip, needs=needs, chain=chain)
