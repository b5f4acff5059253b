"""Whether a step claims something, names something, or only states a condition."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..findings import Kind
from ..formulas import Tree, written_number
from ..formulas import tree as nodes
from ..formulas.tree import Call, Juxtaposition, Listing, Name, Power, QueryOf, holds, names_in, stem_of, walk
from ..items import Chain
from ..models import cues
from ..models.declarations import Declarations

Trees = Sequence[Tree | Exception]

_CLAUSE = re.compile(
    r"\b(?:then|so(?! that)|thus|hence|therefore|since|because|we|gives|yields)\b|[:;]\s", re.I
)
_ASKS = re.compile(r"\b(?:if|when|whenever|unless|solv\w+|setting|whether|subject to)\b", re.IGNORECASE)
_NAMES = re.compile(r"\b(?:let|defin\w+|denot\w+|where|write)\b", re.IGNORECASE)
_DEDUCES = re.compile(r"\b(?:then|so|thus|hence|therefore|since|because|as|clearly|note that)\W*\Z", re.I)


def is_hypothesis(chain: Chain) -> bool:
    """Whether it stands in a clause that supposes it, or asks when it holds."""
    if chain.case:
        return True
    clause = _CLAUSE.split(cues.sentence_before(chain))[-1]
    # After "if x = 1, ..." comes the conclusion; after "let x = 1, ..." more hypotheses.
    return bool(_ASKS.search(re.split(r",\s(?!and\b)", clause)[-1]) or cues.SUPPOSED_OUTRIGHT.search(clause))


def _is_bound(tree: Tree | Exception) -> bool:
    """A name or a number, as at the end of a range."""
    if isinstance(tree, nodes.Negative):
        return _is_bound(tree.operand)
    return isinstance(tree, Name) or (isinstance(tree, Tree) and not names_in(tree))


def is_range(chain: Chain, place: int, trees: Trees) -> bool:
    """Whether it only says where a letter lies, as in 0 < x < 1."""
    sides = trees[place : place + 2]
    return (
        not any(sign.relation in ("=", "~=") for sign in chain.signs)
        and any(isinstance(side, Name) and stem_of(side) not in ("e", "pi") for side in sides)
        and all(map(_is_bound, sides))
        and not _DEDUCES.search(chain.before)
    )


def _is_name(tree: Tree) -> bool:
    """Also σ², w^0, SE and a list of names."""
    if isinstance(tree, Power) and written_number(tree.exponent, {}):
        return isinstance(tree.base, Name)
    if isinstance(tree, Juxtaposition):
        return all(isinstance(each, Name) and each.stem.isupper() for each in tree.items)
    if isinstance(tree, (Listing, Call)):
        return all(map(_is_name, nodes.children(tree)))
    return isinstance(tree, Name)


def kind_of(chain: Chain, place: int, trees: Trees, known: Declarations) -> Kind:
    """For a step that could not be judged."""
    left, right, relation = trees[place], trees[place + 1], chain.signs[place].relation
    if is_range(chain, place, trees) or chain.case:
        return "condition"
    if place:
        return "claim"
    if relation in ("=", "~=") and isinstance(left, Name) and isinstance(right, Listing):
        return "condition"  # i = 1, ..., n
    is_figure = isinstance(right, Tree) and not names_in(right)
    if len(chain.signs) == 1 and is_figure and isinstance(left, Tree) and known.is_random(left):
        return "condition"
    if relation in ("=", "~=") and isinstance(left, Tree):
        is_new = not isinstance(left, Call) or not known.of(left.name)
        is_plain = is_figure or not isinstance(left, (Power, Juxtaposition)) or _NAMES.search(chain.before)
        if _is_name(left) and is_new and is_plain:
            return "condition" if cues.is_supposed(chain.before) else "definition"
    elif relation in ("=", "~=") and cues.ONLY_WORDS.fullmatch(chain.sides[0].text):
        return "definition"
    if len(chain.signs) == 1 and is_hypothesis(chain):
        return "condition"
    is_arithmetic = isinstance(left, Tree) and not holds(
        left, QueryOf, Call, nodes.Scoped, nodes.Differentiation
    )
    if len(chain.signs) == 1 and is_figure and is_arithmetic and isinstance(left, Tree):
        unknowns = [part for part in walk(left) if isinstance(part, Name) and not known.of(part)]
        if any(stem_of(each) not in ("e", "pi") for each in unknowns) and not (
            chain.link or cues.CONCLUDES.search(chain.before)
        ):
            return "condition"  # 2x + 1 = 5
    return "claim"
