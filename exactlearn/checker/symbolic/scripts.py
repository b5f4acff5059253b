"""The part of lowering that reads names: which scripts are indices, and which are labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..formulas import Tree, spelling
from ..formulas import tree as nodes
from ..formulas.readings import Reading, chosen
from ..formulas.tree import Name, items_of, stem_of
from .terms import (
    Key,
    Term,
    letter,
)

INDEX_LETTERS = frozenset([*"ijklmntrsNMKT", "ell"])
_SAME_LETTERS = {"varepsilon": "epsilon"}


@dataclass(frozen=True)
class Choices:
    """How the notation of one step is read."""

    reading: Reading = field(default_factory=dict)
    factors: frozenset[str] = frozenset()  # the names that multiply a bracket after them
    primes_transpose: bool = False
    transposes: tuple[str, ...] = ("T",)  # the plain letters that mark a transpose when they are raised


class NameLowering:
    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.bound: list[str] = []  # the spellings of the variables of the sums round this place

    def __call__(self, tree: Tree) -> Term:
        raise NotImplementedError

    def each(self, trees: Sequence[Tree]) -> list[Term]:
        return list(map(self, trees))

    def _is_index(self, tree: Tree, owner: Name) -> bool:
        if isinstance(tree, Name):
            is_value = tree.stem in "xyz" and owner.stem in ("mu", "sigma", "s", "f", "F", "p", "P")
            is_bound = spelling(tree) in self.bound and not is_value
            return is_bound or (tree.stem in INDEX_LETTERS and not (tree.font or tree.accent))
        is_arithmetic = isinstance(
            tree, (nodes.Addition, nodes.Negative, nodes.Juxtaposition, nodes.Multiplication)
        )
        return (
            nodes.is_integer(tree)
            or isinstance(tree, nodes.Built)
            or (is_arithmetic and all(self._is_index(p, owner) for p in nodes.children(tree)))
        )

    def _script(self, script: Tree, owner: Name) -> tuple[str, list[Term]]:
        """Its label, with # for each index, and those indices."""
        parts: list[Tree] = []
        for item in items_of(chosen(script, self.choices.reading)):
            if nodes.is_integer(item) and len(item.text) == 2:
                parts += map(nodes.Numeral, item.text)
            elif isinstance(item, nodes.Juxtaposition) and not (
                item.items[0] == nodes.TWO and stem_of(item.items[1]) in "kmn"
            ):
                is_word = len(item.items) > 2 or not all(self._is_index(p, owner) for p in item.items)
                is_word &= all(stem_of(p).isalpha() and stem_of(p) not in self.bound for p in item.items)
                is_word &= not all(stem_of(p) in "ijkl" for p in item.items)
                parts += [Name(spelling(item))] if is_word else item.items
            else:
                parts.append(item)
        labels, indices = [], []
        for part in parts:
            if isinstance(part, nodes.IntervalOf):
                labels.append("#:#")
                indices += self.each([part.low, part.high])
            elif self._is_index(part, owner) and not isinstance(part, nodes.Negative):
                labels.append("#")
                indices.append(self(part))
            else:
                inside = [p for p in nodes.walk(part) if isinstance(p, Name) and self._is_index(p, owner)]
                holes = {spelling(p) for p in inside if len(spelling(p)) == 1}
                label = spelling(part)
                labels.append("".join("#" if sign in holes else sign for sign in label))
                indices += [letter(sign) for sign in label if sign in holes]
        return ",".join(labels), indices

    def _name(self, tree: Name) -> Term:
        tag, indices = self._script(tree.subscript, tree) if tree.subscript else ("", [])
        if tree.superscript:
            label, more = self._script(tree.superscript, tree)
            tag, indices = f"{tag}^{label}", indices + more
        font = "" if tree.font == "upright" else tree.font
        key = Key(_SAME_LETTERS.get(tree.stem, tree.stem), tree.accent, font, tag, tree.primes)
        return Term("name", key, tuple(indices))
