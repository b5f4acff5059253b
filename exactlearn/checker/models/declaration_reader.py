"""Reads declarations out of chains and prose."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeGuard

from exactlearn.errors import ExactLearnError

from ..formulas import Tree, Unreadable, parse, parse_condition, spelling
from ..formulas import tree as nodes
from ..formulas.notations import INFINITY, ROOT
from ..formulas.tree import TWO, Call, CaseList, Dots, Listing, Name, Negative, Power, names_in, stem_of, walk
from ..items import Chain
from . import cues
from .declarations import INDICES, RANDOM, Declaration, Declarations, Kind, sample_key

_GIVEN = re.compile(r"\\mid\b|\\vert\b|\|")
_DEFINING_SIGNS = (":=", r"\coloneqq", r"\triangleq", "def", "≔")
_SIGMA, _DENSITY = Name("sigma"), Name("Density")
_VARIANCE = Power(_SIGMA, TWO)
_RIVAL = "the text considers more than one law or value for it"


def tree_of(text: str) -> Tree | None:
    with suppress(ExactLearnError):
        return parse(text)
    return None


def is_defined_by(tree: Tree | None) -> TypeGuard[Name | Call]:
    """Whether `tree = ...` names something: a name, or a function of names."""
    return all(isinstance(each, Name) for each in (tree.arguments if isinstance(tree, Call) else [tree]))


def _quoted(chain: Chain, first: int, last: int) -> str:
    written = f"{chain.sides[first].written} {chain.signs[last - 1].written} {chain.sides[last].written}"
    return " ".join(written.split())


class DeclarationReader:
    def __init__(self) -> None:
        self.known = Declarations()
        self.prose = ""
        self.cursor = 0
        self.redefinitions: list[tuple[int, str]] = []

    def heading(self) -> None:
        self.known = Declarations(constants_renamed=self.known.constants_renamed)

    def paragraph(self, prose: str) -> None:
        self._pass(len(self.prose) + 1)
        known = self.known
        if known.by_name and cues.NEW_PROBLEM.match(prose):
            known.cast_doubt(known.by_name, "it was declared for an earlier problem")
            known.independent = []
        known.independent += [
            names for names in cues.independence_statements(prose) if names not in known.independent
        ]
        if cues.bears_on_section(prose):
            known.dependent_draws |= cues.denies_independence(prose)
            known.approximating |= bool(cues.APPROXIMATES.search(prose))
            known.other_arithmetic |= bool(cues.OTHER_ARITHMETIC.search(prose))
            known.about_matrices |= bool(cues.MATRICES.search(prose))
        known.phi_from_zero |= bool(cues.PHI_FROM_ZERO.search(prose))
        self.prose, self.cursor = prose, 0
        self.redefinitions = list(cues.redefinitions(prose))[::-1]

    def reach(self, chain: Chain) -> None:
        """Takes in what the paragraph says before the chain."""
        if self.redefinitions:
            found = self.prose.find(chain.sides[0].written, self.cursor)
            sign = self.prose.find(chain.signs[0].written, max(found, self.cursor))
            self.cursor = sign + 1 if found >= 0 and sign >= 0 else len(self.prose)
            self._pass(self.cursor)

    def _pass(self, position: int) -> None:
        while self.redefinitions and self.redefinitions[-1][0] < position:
            self.known.by_name.pop(self.redefinitions.pop()[1], None)

    def obey(self, kind: str, text: str, chains: Sequence[Chain]) -> None:
        """Follows `let` or `assume`."""
        self.known.independent += cues.independence_statements(text)
        if kind == "assume":
            if not list(cues.independence_statements(text)):
                self.known.assumptions.append(parse_condition(text))
            return
        for chain in chains:
            parse(chain.sides[-1].text)  # for its error, which says what cannot be read
        declared = [self.declare(c, [tree_of(side.text) for side in c.sides], told=True) for c in chains]
        if not declared or not all(declared):
            raise Unreadable(r"it declares nothing; write one such as X \sim N(0, 1), n = 2 or f(x) = x^2")

    def declare(
        self, chain: Chain, trees: Sequence[Tree | None], exact: bool = True, told: bool = False
    ) -> bool:
        """Records what the chain declares, and says whether it declares anything.

        `exact` is false if a step of it was rounded or wrong; `told` is true for a directive.
        """
        declared = False
        for place, sign in enumerate(chain.signs):
            defines = sign.relation == "=" or any(mark in sign.written for mark in _DEFINING_SIGNS)
            if sign.relation == "~":
                declared |= declared or self._law(chain, place, told)
            elif defines and is_defined_by(trees[place]) and (place == 0 or isinstance(trees[0], Name)):
                declared |= self._definition(chain, trees, place, exact, told)
            elif place == 0 and sign.relation == "=" and trees[0] == _VARIANCE and trees[-1] is not None:
                sides = [_SIGMA, *[None] * (len(trees) - 2), ROOT.of(trees[-1], TWO)]
                declared |= self._definition(chain, sides, 0, exact, told)
            elif place == 0 and self.known.by_name:
                self._obscured(chain, trees[0])
        if not declared and trees[0] and self.known.is_random(trees[0]) and cues.is_provided(chain.before):
            self.known.supposed_event = _quoted(chain, 0, 1).replace(" ", "")
        return declared

    def _obscured(self, chain: Chain, tree: Tree | None) -> None:
        """`H_0: p = 0.5` or `p \\approx 0.4` may give a name a value that we did not follow."""
        if chain.signs[0].relation in ("=", "~=") and (tree is None or isinstance(tree, (Name, Listing))):
            letters = cues.letters_in(chain.sides[0].text.rpartition(":")[2])
            self.known.cast_doubt(
                (n for n in letters if n in self.known.by_name and self.known.by_name[n].kind == "value"),
                _RIVAL,
            )

    def _store(self, key: str, new: Declaration, chain: Chain, told: bool) -> None:
        old = self.known.by_name.get(key)
        supposed = not told and cues.SUPPOSES.search(chain.before)
        if old and old.tree != new.tree and not new.doubt:
            # X keeps the p that it was declared with if the text only reuses the letter.
            laws = (d for d in self.known.by_name.values() if d.kind in RANDOM)
            in_a_law = new.kind == "value" and any(key in names_in(law.tree) for law in laws)
            if supposed or (in_a_law and not new.introduced):
                new = replace(new, doubt=_RIVAL)
        self.known.by_name.pop(key, None)
        self.known.by_name[key] = new

    def _definition(
        self, chain: Chain, trees: Sequence[Tree | None], place: int, exact: bool, told: bool
    ) -> bool:
        target = trees[place]
        assert is_defined_by(target)
        name, points = (target.name, target.arguments) if isinstance(target, Call) else (target, ())
        key, known = spelling(name), self.known
        last = next(
            (i for i, sign in enumerate(chain.signs) if i > place and sign.relation != "="), len(chain.signs)
        )
        later = {i: tree for i in range(place + 1, last + 1) if (tree := trees[i]) is not None}
        # A number says more than a formula, and the formula more than another name.
        chosen = min(
            later, key=lambda i: (bool(names_in(later[i])), isinstance(later[i], Name)), default=None
        )
        if points:
            chosen = place + 1 if place + 1 in later else None
        tree = None if chosen is None else later[chosen]
        introduced = told or bool(cues.INTRODUCES.search(chain.before))
        if (old := known.of(name)) and old.kind in RANDOM and not points:
            renamed = told or (
                cues.RENAMES.search(chain.before) and tree is not None and known.is_random(tree)
            )
            if not renamed:
                if old.kind == "random" and tree is not None and tree != old.tree and known.is_random(tree):
                    known.cast_doubt([key], _RIVAL)
                return False
        if points and name.stem == "f" and stem_of(name.subscript).isupper():
            self._density(stem_of(name.subscript), points, tree, chain, told)
        if key in ("e", "pi"):
            known.constants_renamed.add(key)
        if tree is None or chosen is None or isinstance(tree, Listing) or key in names_in(tree):
            known.by_name.pop(key, None)
            return False
        parameters = tuple(map(spelling, points))
        kind: Kind = "function" if parameters else "class" if isinstance(tree, nodes.SetOf) else "value"
        doubt = "" if exact else "its value was rounded, or follows a slip"
        if kind == "value" and known.is_random(tree):
            kind = "random"
        if kind == "function" and cues.RESTRICTS.search(chain.after):
            doubt = "it is defined on a part of its domain only"
        self._store(
            key,
            Declaration(kind, tree, _quoted(chain, place, chosen), parameters, None, doubt, introduced),
            chain,
            told,
        )
        return True

    def _density(self, key: str, points: Sequence[Tree], tree: Tree | None, chain: Chain, told: bool) -> None:
        """f_X(x) gives X its law if it is written in cases. The engine sees to it that they total 1."""
        old = self.known.by_name.get(key)
        if old and not (isinstance(old.tree, Call) and old.tree.name == _DENSITY):
            return
        if not isinstance(tree, CaseList) or len(points) != 1:
            self.known.by_name.pop(key, None)
            return
        law = Call(_DENSITY, (points[0], tree, Negative(INFINITY.of()), INFINITY.of()))
        self._store(key, Declaration("law", law, _quoted(chain, 0, 1)), chain, told)

    def _law(self, chain: Chain, place: int, told: bool) -> bool:
        subject, *condition = _GIVEN.split(chain.sides[0].text, maxsplit=1)
        condition = (
            ["=".join([*condition, *(side.text for side in chain.sides[1 : place + 1])])] if condition else []
        )
        named, law = tree_of(subject), tree_of(chain.sides[place + 1].text)
        listed = nodes.items_of(named) if named else ()
        names = [item for item in listed if isinstance(item, Name)]
        if not names or len(names) + sum(isinstance(item, Dots) for item in listed) < len(listed):
            return False
        parameters = self._given(condition[0]) if condition else ()
        sign = chain.signs[place].written
        vague = re.search(r"approx|dot|\{a\}|cdot", sign) or cues.APPROXIMATES.search(
            chain.before + " " + chain.after
        )
        doubt = "the law may be only an approximation" if vague and not told else ""
        if "iid" in sign.replace(".", "") or "ind" in sign:
            self.known.independent.append({name.stem for name in names})
        joint = subject.strip().startswith(("(", r"\left(")) and len(names) > 1
        for key, size in self._subjects(listed, names):
            old = self.known.by_name.get(key) or self.known.of(names[0])
            derived = old is not None and (old.kind == "random" or names[0].accent == "bar")
            if derived and not (told or cues.RENAMES.search(chain.before)):
                continue  # a statement about a variable that the model already determines
            if law is None or parameters is None or joint or (size is not False and self._varies(law, names)):
                self.known.by_name.pop(key, None)
                continue
            kind: Kind = "law" if size is False else "sample"
            self._store(
                key,
                Declaration(
                    kind,
                    law,
                    _quoted(chain, 0, place + 1),
                    parameters,
                    size if isinstance(size, Tree) else None,
                    doubt,
                ),
                chain,
                told,
            )
            if kind == "sample":
                for stale in [k for k in self.known.by_name if k != key and k.startswith(key[:-1])]:
                    del self.known.by_name[stale]
        return law is not None and parameters is not None and not joint

    @staticmethod
    def _subjects(listed: Sequence[Tree], names: Sequence[Name]) -> list[tuple[str, Tree | bool | None]]:
        """Each name with False; or a sample's key, with its size if that was written."""
        stem, subscript = names[-1].stem, names[-1].subscript
        members = all(name.stem == stem and name.subscript for name in names)
        if members and len(listed) > 1:
            return [(sample_key(stem), subscript)]
        if members and isinstance(subscript, Name) and subscript.stem in INDICES and not names[0].accent:
            return [(sample_key(stem), None)]
        return [(spelling(name), False) for name in names]

    @staticmethod
    def _varies(law: Tree, names: Sequence[Name]) -> bool:
        """X_i ~ Bernoulli(p_i) is no sample from one law, but X_i ~ Gamma(k, 1) is."""
        indices = {"i", "j"} | {stem_of(name.subscript) for name in names}.intersection(INDICES)
        in_subscripts = (p.subscript for p in walk(law) if isinstance(p, Name) and p.stem not in ("chi", "t"))
        return any(stem_of(part) in indices for part in walk(law)) or "k" in map(stem_of, in_subscripts)

    @staticmethod
    def _given(text: str) -> tuple[str, ...] | None:
        """For `Y | X = x`, the names x and X. None if the law is given at one value only."""
        sides = [tree_of(side) for side in text.split("=")]
        if not all(isinstance(side, (Name, Listing)) for side in sides) or len(sides) > 2:
            return None
        names = [spelling(side) for side in sides if isinstance(side, Name)]
        return () if len(sides) == 1 else (names[1], names[0]) if len(names) == 2 else None
