"""Reads declarations out of chains and prose."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeGuard

from exactlearn.errors import ExactLearnError

from ..formulas import Builder, Tree, Unreadable, parse, parse_condition, spelling
from ..formulas import tree as nodes
from ..formulas.notations import ROOT
from ..formulas.tree import TWO, Call, CaseList, Dots, Listing, Name, Power, names_in, stem_of, walk
from ..items import Chain, Prose, Scope, Table
from . import cues, masses, prose_laws
from .declarations import INDICES, RANDOM, RIVAL, Declaration, Declarations, Kind, sample_key, tree_of
from .domains import domain_of
from .laws import law_named
from .scopes import Scopes

_GIVEN = re.compile(r"\\mid\b|\\vert\b|\|")
_DEFINING_SIGNS = (":=", r"\coloneqq", r"\triangleq", "def", "≔")
_SIGMA = Name("sigma")
_VARIANCE = Power(_SIGMA, TWO)
_MOST_MASSES = 40
_ONE_CASE = "the law may hold in one case only"


def is_defined_by(tree: Tree | None) -> TypeGuard[Name | Call]:
    """Whether `tree = ...` names something: a name, or a function of names."""
    return all(isinstance(each, Name) for each in (tree.arguments if isinstance(tree, Call) else [tree]))


def _quoted(chain: Chain, first: int, last: int) -> str:
    written = f"{chain.sides[first].written} {chain.signs[last - 1].written} {chain.sides[last].written}"
    return " ".join(written.split())


class DeclarationReader:
    def __init__(self) -> None:
        self.scopes = Scopes()
        self.prose = ""
        self.cursor = 0
        self.pending: list[tuple[int, Callable[[], object]]] = []  # what the paragraph says, the next last
        self.stated: dict[Name, masses.Masses | None] = {}  # the masses that it has given one by one

    @property
    def known(self) -> Declarations:
        return self.scopes.known

    def heading(self) -> None:
        self._pass(len(self.prose) + 1)
        self.scopes.after_heading = True

    def enter(self, scope: Scope) -> None:
        """Takes in the rest of the paragraph, and moves on."""
        self._pass(len(self.prose) + 1)
        self.scopes.enter(scope)

    def table(self, table: Table) -> None:
        self.enter(table.scope)
        for names, law in masses.laws_in_table(table):
            keys = tuple(map(spelling, names))
            new = Declaration(
                "law", law, f"the table of {' and '.join(keys)}", coordinates=keys * (len(keys) > 1)
            )
            for name in names:
                if not self._is_determined(name):
                    self._store(spelling(name), new, "")

    def paragraph(self, paragraph: Prose) -> None:
        self.enter(paragraph.scope)
        prose = paragraph.text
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
        known.other_phi |= bool(cues.OTHER_PHI.search(prose))
        known.laws_mentioned = prose_laws.laws_mentioned(prose)
        self.prose, self.cursor, self.stated = prose, 0, {}
        self.pending = [(at, partial(self._forget, key)) for at, key in cues.redefinitions(prose)]
        self.pending += [
            (law.end, partial(self._law_in_words, law)) for law in prose_laws.laws_in_prose(prose)
        ]
        self.pending.sort(key=lambda each: -each[0])

    def reach(self, chain: Chain) -> None:
        """Takes in what the paragraph says before the chain, and lets go of what has ended."""
        if self.pending:
            found = self.prose.find(" ".join(chain.sides[0].written.split()), self.cursor)
            sign = self.prose.find(chain.signs[0].written, max(found, self.cursor))
            self.cursor = sign + 1 if found >= 0 and sign >= 0 else len(self.prose)
            earlier = dict(self.known.by_name)
            self._pass(self.cursor)
            if found < 0 or sign < 0:
                new = [key for key, each in self.known.by_name.items() if earlier.get(key) is not each]
                self.known.cast_doubt(new, "it may be declared only later")
        self.scopes.enter(chain.scope)
        self.scopes.enter_sentence(cues.sentence_before(chain))
        if self.known.by_name and len(chain.signs) == 1 and chain.signs[0].relation == "=":
            restated = masses.point_mass(tree_of(chain.sides[0].text))
            old = restated and self.known.of(restated[0])
            if restated and old and old.is_stated:  # this may well be the first mass of another law
                self.known.cast_doubt([spelling(restated[0])], RIVAL)

    def _pass(self, position: int) -> None:
        while self.pending and self.pending[-1][0] < position:
            self.pending.pop()[1]()

    def _forget(self, key: str) -> None:
        self.known.by_name.pop(key, None)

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
        if chain.case and chain.signs[0].relation != "~":
            self._obscured(chain, None)
            return False
        declared = self._formula_for_law(chain, trees, told)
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

    def _is_determined(self, name: Name) -> bool:
        """Whether a law for it would be a claim about a variable that the model already determines."""
        old = self.known.of(name)
        return old is not None and (old.kind == "random" or name.accent == "bar")

    def _formula_for_law(self, chain: Chain, trees: Sequence[Tree | None], told: bool) -> bool:
        """P(X = k) = ..., or a density, gives X its law unless it has one by name."""
        if any(sign.relation != "=" for sign in chain.signs):
            return False
        if isinstance(trees[0], Call):  # a law may have been given by an earlier formula for this function
            start, laws = f"{chain.sides[0].written} =", self.known.by_name.items()
            self.known.cast_doubt([k for k, d in laws if d.kind == "law" and d.text.startswith(start)], RIVAL)
        whose = masses.whose_formula(chain, trees[0])
        if not whose:
            return self._single_masses(chain, trees)
        name, letter, is_mass = whose
        old = self.known.of(name)
        if (
            old
            and (self._is_determined(name) or law_named(old.tree))
            and not cues.RENAMES.search(chain.before)
        ):
            return False
        law = trees[-1] and masses.law_of_formula(chain, trees[-1], letter, is_mass)
        is_probability = isinstance(trees[0], nodes.QueryOf)
        if not law:
            if not is_probability:
                self._forget(spelling(name))
            return False
        doubt = RIVAL if cues.CONDITIONS.search(chain.before) or (old and is_probability) else ""
        new = Declaration(
            "law", law, _quoted(chain, 0, len(chain.signs)), doubt=doubt, is_stated=is_probability
        )
        self._store(spelling(name), new, "" if told else chain.before)
        return True

    def _single_masses(self, chain: Chain, trees: Sequence[Tree | None]) -> bool:
        """P(X = 0) = 0.3 and P(X = 1) = 0.7 give X its law, once they total 1."""
        for name, value in filter(None, map(masses.point_mass, trees)):
            if self.known.of(name) or not trees[-1] or cues.is_local(chain) or chain.implication:
                break
            law = self.stated[name] = masses.with_mass(self.stated.get(name), value, trees[-1])
            with suppress(ExactLearnError):
                listed = tuple(mass for _, mass in law.rows) if law else ()
                if law and 1 < len(listed) < _MOST_MASSES and Builder().build(nodes.Addition(listed)) == 1:
                    self._store(
                        spelling(name),
                        Declaration("law", law, f"the masses of {spelling(name)}", is_stated=True),
                        chain.before,
                    )
                    return True
        return False

    def _obscured(self, chain: Chain, tree: Tree | None) -> None:
        """`H_0: p = 0.5` or `p \\approx 0.4` may give a name a value that we did not follow."""
        if chain.signs[0].relation in ("=", "~=") and (tree is None or isinstance(tree, (Name, Listing))):
            letters = cues.letters_in(chain.sides[0].text.rpartition(":")[2])
            self.known.cast_doubt(
                (n for n in letters if n in self.known.by_name and self.known.by_name[n].kind == "value"),
                RIVAL,
            )

    def _store(self, key: str, new: Declaration, before: str) -> None:
        old = self.known.by_name.get(key)
        supposed = cues.SUPPOSES.search(before) and key not in self.scopes.local
        if old and old.tree != new.tree and not new.doubt:
            # X keeps the p that it was declared with if the text only reuses the letter.
            laws = (d for d in self.known.by_name.values() if d.kind in RANDOM)
            in_a_law = new.kind == "value" and any(key in names_in(law.tree) for law in laws)
            if supposed or (in_a_law and not new.introduced):
                new = replace(new, doubt=RIVAL)
        if new.kind in ("law", "sample") and not new.doubt and cues.IN_ONE_CASE.search(before):
            new = replace(new, doubt=_ONE_CASE)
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
        # Two names that are each "const." need not be equal.
        formulas = (
            i for i in range(place + 1, last + 1) if not cues.ONLY_WORDS.fullmatch(chain.sides[i].text)
        )
        later = {i: tree for i in formulas if (tree := trees[i]) is not None}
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
                    known.cast_doubt([key], RIVAL)
                return False
        if key in ("e", "pi"):
            known.constants_renamed.add(key)
        parameters = tuple(map(spelling, points))
        is_solved = not told and (chain.implication or bool(points and cues.SOLVES.search(chain.before)))
        is_local = (
            cues.FOR_EXAMPLE.search(chain.before) and not introduced if points else cues.is_local(chain)
        )
        if is_local and not told and not (tree and known.is_random(tree)):
            self.scopes.confine(key, chain)
        if tree is not None and points:
            tree = self._on_its_domain(chain, tree, points)
        if tree is None or chosen is None or is_solved or isinstance(tree, Listing) or key in names_in(tree):
            self._forget(key)
            return False
        kind: Kind = "function" if parameters else "class" if isinstance(tree, nodes.SetOf) else "value"
        doubt = "" if exact else "its value was rounded, or follows a slip"
        if kind == "value" and known.is_random(tree):
            kind = "random"
        if kind == "value" and key not in self.scopes.local and names_in(tree) & self.scopes.local.keys():
            self.scopes.confine(key, chain)
        new = Declaration(kind, tree, _quoted(chain, place, chosen), parameters, None, doubt, introduced)
        self._store(key, new, "" if told else chain.before)
        return True

    @staticmethod
    def _on_its_domain(chain: Chain, formula: Tree, points: Sequence[Tree]) -> Tree | None:
        """A formula under a condition is one case. None if it is an equation, or the condition is unclear."""
        letters = [point for point in points if isinstance(point, Name)]
        domains = {domain_of(chain, letter) for letter in letters} - {False}
        if len(set(letters)) < len(letters) or len(domains) > 1 or True in domains:
            return None
        if isinstance(domain := next(iter(domains), None), Tree):
            otherwise = ((nodes.Numeral("0"), None),) if cues.ZERO_ELSEWHERE.search(chain.after) else ()
            return CaseList(((formula, domain), *otherwise))
        is_constant = not names_in(formula) & set(map(spelling, letters))
        return (
            None if is_constant and not (cues.RENAMES.search(chain.before) or not chain.before) else formula
        )

    def _law(self, chain: Chain, place: int, told: bool) -> bool:
        subject, *condition = _GIVEN.split(chain.sides[0].text, maxsplit=1)
        condition = (
            ["=".join([*condition, *(side.text for side in chain.sides[1 : place + 1])])] if condition else []
        )
        named, law = tree_of(subject), tree_of(chain.sides[place + 1].text)
        listed = nodes.items_of(named) if named else ()
        parameters = self._given(condition[0]) if condition else ()
        sign = chain.signs[place].written
        vague = re.search(r"approx|dot|\{a\}|cdot", sign) or cues.APPROXIMATES.search(
            chain.before + " " + chain.after
        )
        if "iid" in sign.replace(".", "") or "ind" in sign:
            self.known.independent.append({name.stem for name in listed if isinstance(name, Name)})
        joint = subject.strip().startswith(("(", r"\left(")) and len(listed) > 1
        new = None
        if law is not None and parameters is not None and not joint:
            doubt = cues.VAGUE_LAW if vague and not told else ""
            doubt = doubt or (_ONE_CASE if chain.case else "")
            before = cues.sentence_before(chain)
            before = "" if r"\sim" in before else before  # those words may be about the other law
            labels = prose_laws.labels_beside(before, chain.after.partition(r"\sim")[0])
            new = Declaration(
                "law", law, _quoted(chain, 0, place + 1), parameters, doubt=doubt, labels=labels
            )
        return self._give_law(listed, new, "let" if told else chain.before)

    def _law_in_words(self, said: prose_laws.ProseLaw) -> None:
        labels = prose_laws.labels_beside(said.before, said.after)
        new = Declaration("law", said.law, said.text, doubt=said.doubt, labels=labels) if said.law else None
        are_draws = any(isinstance(each, Name) and each.subscript for each in said.subjects)
        if are_draws and not cues.SAMPLE.search(said.before + said.after):
            self.known.dependent_draws = True
        self._give_law(said.subjects, new, said.before)

    def _give_law(self, listed: Sequence[Tree], new: Declaration | None, before: str) -> bool:
        """Gives the listed variables this law, or one that cannot be read."""
        names = [item for item in listed if isinstance(item, Name)]
        if not names or len(names) + sum(isinstance(item, Dots) for item in listed) < len(listed):
            return False
        if any(name.subscript and name.superscript for name in names):  # one of several samples
            return False
        for key, size in self._subjects(listed, names):
            name = next((name for name in names if spelling(name) == key), names[0])
            if self._is_determined(name) and not cues.RENAMES.search(before):
                continue
            if new is None or (size is not False and self._varies(new.tree, names)):
                self._forget(key)
            elif size is False:
                self._store(key, new, before)
            else:
                self._store(
                    key, replace(new, kind="sample", size=size if isinstance(size, Tree) else None), before
                )
                for stale in [k for k in self.known.by_name if k != key and k.startswith(key[:-1])]:
                    self._forget(stale)
        return new is not None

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
