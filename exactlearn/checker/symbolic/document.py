"""Follows a document: judges each chain under the facts in scope, and then adds what the chain states."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from exactlearn.errors import ExactLearnError, InternalError
from exactlearn.limits.guard import guarded

from ..formulas import Tree, parse_condition
from ..formulas.tree import Name, QueryOf, holds
from ..items import Chain, Prose, Scope, reaches
from ..judging.steps import Judged, reason_of
from ..models.cues import MATRICES, has_proviso, independence_statements
from ..models.declarations import Declarations
from . import cues
from .chains import ChainJudge
from .facts import Fact
from .forms import Background
from .roles import Independence
from .statements import read_law, read_membership, read_prose, term_of
from .steps import Verdict, unchecked
from .terms import FACTOR, Relation, Term, free_keys, letter, term, unread
from .usage import Usage
from .writing import written

Trees = Sequence[Tree | Exception]

FAILED = "exactlearn failed on it, which says nothing of the step"
_SIGNS = ("=", "<", "<=", ">", ">=", "propto")
_MOST_FACTS, _MOST_PARAGRAPHS, _MOST_WORDS = 300, 6, 4000
_NOWHERE = -1


@dataclass(frozen=True)
class _Stated:
    fact: Fact
    paragraph: int | None = None  # with which it ends, if it is about one case
    is_goal: bool = False  # it is yet to be proved
    name: Name | None = None  # if it gives this name a number, it lasts as long as that declaration
    is_solved: bool = False  # it is the solution of an equation, and holds only there
    is_ended: bool = False  # a name in it has a new meaning


def _has_names(trees: Trees) -> bool:
    return any(isinstance(tree, Tree) and holds(tree, Name, QueryOf) for tree in trees)


class SymbolicJudge:
    def __init__(self) -> None:
        self.usage = Usage()
        self.stated: list[_Stated] = []
        self.independent: list[tuple[frozenset[str], bool, Scope]] = []  # each with whether they have one law
        self.doubted: set[Fact] = set()  # these had a part in a wrong step, which is reported only once
        self.earlier: list[tuple[_Stated, int]] = []  # the last relations, with their paragraphs
        self.paragraph = 0
        self.paragraphs: deque[Prose] = deque(maxlen=_MOST_PARAGRAPHS)

    def prose(self, prose: Prose) -> None:
        self.paragraph += 1
        self.paragraphs.append(prose)
        self.usage.scope = prose.scope
        if MATRICES.search(prose.text):
            self.usage.note("matrices", None)
        self.usage.observe_text(prose.text)
        if renamed := cues.renamed(prose.text):
            self._end(lambda fact: any(key.stem in renamed for key in fact.keys))
        self._note_properties(read_prose(prose.text, self.usage), prose.scope)
        self._note_independence(prose.text)
        if cues.ends_independence(prose.text):
            self.independent.clear()

    def assume(self, text: str) -> None:
        """Follows a directive."""
        found = term_of(text, parse_condition)
        for part in (found.args if found.op == "and" else [found]) if found else ():
            if part.op == "relation" and part.label in _SIGNS:
                self.stated.append(
                    _Stated(Fact(Relation(part.args[0], part.label, part.args[1]), text, self.usage.scope))
                )
        self._note_independence(text)

    def _note_independence(self, text: str) -> None:
        for names in independence_statements(text):
            self.independent.append((frozenset(names), cues.says_alike(text), self.usage.scope))

    def _end(self, is_ended: Callable[[Fact], bool]) -> None:
        self.stated = [replace(each, is_ended=True) if is_ended(each.fact) else each for each in self.stated]
        self.earlier = [each for each in self.earlier if not is_ended(each[0].fact)]

    def _note_properties(self, relations: Iterable[Relation], scope: Scope) -> None:
        for each in relations:
            text = f"{written(each.left)} = {written(each.right)}"
            self.stated.append(_Stated(Fact(each, text, scope, is_property=True)))

    def _background(self, chain: Chain, known: Declarations, reasons: Iterable[_Stated]) -> Background:
        """A formula stays true outside its scope, though its names may have changed; a value does not."""
        del self.stated[:-_MOST_FACTS], self.independent[:-_MOST_FACTS]
        self.doubted &= {stated.fact for stated in self.stated}
        facts, older, stale, cited = [], [], set(), cues.cited(chain)
        is_general = cues.is_in_general(chain)
        for stated in self.stated:
            fact, is_reached = stated.fact, reaches(stated.fact.scope, chain.scope)
            is_current = is_reached and stated.paragraph in (None, self.paragraph)
            is_current &= stated.paragraph is None or cues.mentions(chain, fact.text)
            is_current &= stated.name is None or known.of(stated.name) is not None
            if stated.is_ended or (stated.is_goal and is_reached) or (is_general and fact.is_property):
                older.append(fact)
            elif is_current or not set(cited).isdisjoint(fact.labels):
                facts.append(fact)
                stale.update([fact] * stated.is_solved)
            else:
                (facts if fact.is_formula else older).append(fact)
                if stated.paragraph is not None or not _outlasts_its_item(fact, chain.scope):
                    stale.add(fact)
        figures = Counter(
            fact.relation.left
            for fact in {s.fact.relation: s.fact for s in self.stated}.values()
            if fact.relation.sign == "=" and not free_keys(fact.relation.right)
        )
        stale.update(fact for fact in facts if figures[fact.relation.left] > 1)  # it has had several values
        latest = {fact.relation.left: fact for fact in facts if not fact.is_derived}
        stale.update(
            fact
            for fact in facts
            if not reaches(fact.scope, chain.scope) and latest.get(fact.relation.left, fact) is not fact
        )
        current = [each for each in self.independent if reaches(each[2], chain.scope) and not is_general]
        independence = Independence(
            tuple(dict.fromkeys(names for names, _, _ in current)),
            tuple(names for names, is_alike, _ in current if is_alike),
        )
        facts += [stated.fact for stated in reasons]
        words = " ".join(each.text for each in self.paragraphs if reaches(each.scope, chain.scope))
        unsure = frozenset(stale | self.doubted)
        return Background(self.usage, independence, facts, older, unsure, cited, (), words[-_MOST_WORDS:])

    def chain(
        self,
        chain: Chain,
        trees: Trees,
        steps: Sequence[Judged],
        known: Declarations,
        reasons: Iterable[tuple[Chain, Trees]],
    ) -> dict[int, Verdict]:
        """The verdicts on the open steps. `reasons` are the chains that follow it, after "where" or so."""
        if not _has_names(trees):
            return {}
        self.usage.scope = chain.scope
        bare = Background(self.usage, Independence())
        judges = (ChainJudge(each, own, bare, ()) for each, own in reasons)
        background = self._background(chain, known, (s for judge in judges for s in self._statements(judge)))
        near = (
            stated.fact
            for stated, paragraph in self.earlier
            if paragraph >= self.paragraph - 2
            and (chain.link or not (stated.name or stated.is_goal or stated.paragraph == paragraph))
        )
        judge = ChainJudge(
            chain, trees, background, [fact for fact in near if reaches(fact.scope, chain.scope)]
        )
        for side in filter(None, judge.sides):
            self.usage.observe(side)
        found = {}
        for place, (sign, step) in enumerate(zip(chain.signs, steps, strict=True)):
            pair = trees[place : place + 2]
            keys = {key for side in filter(None, judge.sides[place : place + 2]) for key in free_keys(side)}
            is_misread = not step.declarations and sum(map(self.usage.is_array, keys)) > 1  # as scalars
            if (step.finding.status != "unchecked" or step.is_settled) and not is_misread:
                judge.verdicts[place] = Verdict(step.finding)
            elif (
                sign.relation in _SIGNS and all(isinstance(tree, Tree) for tree in pair) and _has_names(pair)
            ):
                try:
                    found[place] = guarded(judge.judge)(place)
                except InternalError:
                    found[place] = unchecked(FAILED)
                except ExactLearnError as error:
                    found[place] = unchecked(reason_of(error))
                judge.verdicts[place] = found[place]
        self._record(judge)
        return found

    def _record(self, judge: ChainJudge) -> None:
        chain, signs = judge.chain, [sign.relation for sign in judge.chain.signs]
        if chain.signs[-1].written in (r"\in", "∈"):
            read_membership(chain.sides[0].text, chain.sides[-1].text, self.usage)
        law = judge.sides[signs.index("~") + 1] if "~" in signs else None
        if law:
            self._note_properties(read_law(chain.sides[0].text, law, self.usage), chain.scope)
        if law and (subject := judge.sides[0]):
            written_sign = chain.signs[signs.index("~")].written.replace(".", "")
            if mark := re.search("iid|ind", written_sign + "iid" * (letter("...") in subject.args)):
                stems = frozenset(key.stem for key in free_keys(subject))
                self.independent.append((stems, mark[0] == "iid", chain.scope))
        stated = list(self._statements(judge))
        defined = judge.sides[0] if signs[0] in ("=", ":=") and cues.is_redefined(chain) else None
        if defined and defined.op in ("name", "call"):
            self._end(lambda fact: fact.relation.left == defined and fact.relation.sign == "=")
        for verdict in judge.verdicts.values():
            if verdict.finding.status == "wrong":
                self.doubted.update(verdict.used, (each.fact for each in stated))
        self.stated += stated
        self.earlier = [*((each, self.paragraph) for each in stated[:-3:-1]), *self.earlier][:3]

    def _statements(self, judge: ChainJudge) -> Iterator[_Stated]:
        """What the chain says, but for identities, which the prover knows already."""
        chain = judge.chain
        is_goal, is_one_case = cues.is_goal(chain), bool(chain.case) or cues.is_about_one_case(chain)
        is_general = not (cues.needs_distinct_indices(chain) or (is_one_case and has_proviso(chain)))
        yield from _proportional(judge) if not is_goal else ()
        for first, last, sign in _pairs(judge):
            left, right, verdict = judge.sides[first], judge.sides[last], judge.verdicts.get(last - 1)
            if left is None or right is None or not _says_something(left, right):
                continue
            if last == first + 1 and verdict and verdict.finding.status == "ok" and not verdict.used:
                continue
            is_derived = verdict is not None and verdict.finding.status == "ok"
            text = f"{chain.sides[first].written} {chain.signs[last - 1].written} {chain.sides[last].written}"
            fact = Fact(
                Relation(left, sign, right),
                " ".join(text.split()),
                chain.scope,
                is_general,
                chain.labels,
                is_derived,
            )
            is_posed = (
                verdict
                and verdict.finding.kind == "condition"
                and sign == "="
                and cues.is_to_be_solved(chain)
            )
            name = judge.trees[first]
            is_value = sign == "=" and not free_keys(right) and right.op != "matrix"
            yield _Stated(
                fact,
                self.paragraph if is_one_case else _NOWHERE if is_posed else None,
                is_goal and not (is_derived and last > first + 1),
                name if is_value and isinstance(name, Name) and fact.keys == {left.label} else None,
                sign == "="
                and left.op == "name"
                and not first
                and (right.op == "name" or cues.is_only_solved(chain)),
            )


def _outlasts_its_item(fact: Fact, scope: Scope) -> bool:
    """A list often defines names for the text after it."""
    blocks = tuple(block for block in fact.scope if block.kind != "item" or block in scope)
    return fact.is_formula and fact.relation.left.op == "name" and reaches(blocks, scope)


def _says_something(left: Term, right: Term) -> bool:
    """Unlike i = 1, ..., n or a = const."""
    keys = free_keys(left) | free_keys(right)
    is_index = left.op == "name" and left.label.stem in "ijk" and not left.args and right.op == "number"
    is_vague = any(key.stem.lower().startswith(("const", "±")) for key in keys)
    return bool(keys) and "list" not in (left.op, right.op) and not (is_index or is_vague)


def _proportional(judge: ChainJudge) -> Iterator[_Stated]:
    """A density that is proportional to a formula is that formula times a constant of its own."""
    chain, first, last = judge.chain, judge.sides[0], judge.sides[-1]
    signs = {sign.relation for sign in chain.signs}
    is_sound = all(verdict.finding.status != "wrong" for verdict in judge.verdicts.values())
    if first and last and first.op == "call" and signs - {"="} == {"propto"} and is_sound:
        constant = Term("name", unread(first).label._replace(accent=FACTOR))
        relation = Relation(first, "=", term("multiply", constant, last))
        text = " ".join(f"{chain.sides[0].written} ∝ {chain.sides[-1].written}".split())
        yield _Stated(Fact(relation, text, chain.scope, labels=chain.labels, is_derived=len(signs) > 1))


def _pairs(judge: ChainJudge) -> Iterator[tuple[int, int, str]]:
    """Each step; and the first side with later ones, up to a step that is not exact."""
    signs = ["=" if sign.relation == ":=" else sign.relation for sign in judge.chain.signs]
    overall = "="
    for place, sign in enumerate(signs):
        status = judge.verdicts[place].finding.status if place in judge.verdicts else ""
        is_exact = status not in ("wrong", "rounded") and sign in _SIGNS and sign != "propto"
        directions = (
            {each[0] for each in (overall, sign) if each != "="} if overall and is_exact else {"<", ">"}
        )
        overall = "" if len(directions) > 1 else "".join(directions) + "="
        if is_exact:
            yield place, place + 1, sign
        if (
            place
            and overall
            and (place == len(signs) - 1 or (overall == "=" and not 2 < place < len(signs) - 2))
        ):
            yield 0, place + 1, overall
