"""Ends each declaration with its block of the document, or with its sentence."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import takewhile

from ..items import Block, Chain, Scope
from . import cues
from .declarations import RIVAL, Declaration, Declarations

_ANCHOR = 24  # so many characters before a formula tell its sentence from others


@dataclass(frozen=True)
class _Outside:
    """What held when a block began."""

    block: Block
    by_name: dict[str, Declaration]
    independent: int
    assumptions: int


@dataclass
class Scopes:
    known: Declarations = field(default_factory=Declarations)
    open: list[_Outside] = field(default_factory=list)
    after_heading: bool = False
    # For each name that has a meaning in this sentence only: the text there, and its meaning outside.
    local: dict[str, tuple[str, Declaration | None]] = field(default_factory=dict)

    def enter(self, scope: Scope) -> None:
        """Leaves the blocks that are not in the scope, and begins the new ones."""
        if not self.after_heading and scope == tuple(each.block for each in self.open):
            return
        self.enter_sentence("")
        while tuple(each.block for each in self.open) != scope[: len(self.open)]:
            self._leave(self.open.pop())
        if self.after_heading and not (scope and scope[-1].kind in ("solution", "proof")):
            self.known, self.open = Declarations(constants_renamed=self.known.constants_renamed), []
        self.after_heading, known = False, self.known
        self.open += [
            _Outside(block, dict(known.by_name), len(known.independent), len(known.assumptions))
            for block in scope[len(self.open) :]
        ]

    def towards(self, scope: Scope) -> Scope:
        """The scope of a directive before text in this one. It holds beyond the blocks that begin there."""
        begun = {each.block for each in self.open}
        return tuple(
            takewhile(lambda block: block in begun or (self.after_heading and block.kind != "item"), scope)
        )

    def _leave(self, outside: _Outside) -> None:
        known = self.known
        changed = [key for key, old in outside.by_name.items() if known.by_name.get(key) is not old]
        known.by_name = outside.by_name
        known.cast_doubt(changed, RIVAL)  # the writer may still have the inner meaning in mind
        del known.independent[outside.independent :], known.assumptions[outside.assumptions :]

    def confine(self, key: str, chain: Chain) -> None:
        """Lets the meaning that the chain is about to give a name end with the sentence."""
        anchor = cues.squeezed(cues.sentence_before(chain)[-_ANCHOR:] + chain.sides[0].written)
        outer = self.local[key][1] if key in self.local else self.known.by_name.get(key)
        self.local[key] = anchor, outer

    def enter_sentence(self, before: str) -> None:
        """`before` is the sentence so far."""
        for key, (anchor, outer) in list(self.local.items()):
            if anchor not in cues.squeezed(before):
                del self.local[key]
                self.known.by_name.pop(key, None)
                if outer:
                    self.known.by_name[key] = outer
                    self.known.cast_doubt([key], RIVAL)
