"""Lays a derivation out as a lecturer would: the model, the lemmas, and the chain with its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from sympy import AppliedPredicate, Basic, Indexed, MatrixBase, MatrixSymbol, S

from exactlearn.kernel.derivation import Derivation, Step, composed
from exactlearn.model.branching import Indicator
from exactlearn.model.context import is_fact
from exactlearn.model.printing import abridged
from exactlearn.model.reading import is_event
from exactlearn.model.working import Aside, Filled, Outcomes, Working

from .blocks import Alignment, Block, Line, Maths, Sentence, Tabular, Words, listed
from .formula_printer import FormulaPrinter
from .preamble import (
    conditions_in_words,
    conventions,
    data_in_words,
    model_in_words,
    notation_in_words,
    parts_of,
    with_phi,
)
from .rounding import is_constant

_MOST_PREMISES, _MOST_STEPS = 8, 30  # of one chain
_MOST_WORKED, _DEEPEST_WORKED = 24, 8  # further lemmas are stated without their working
_SHORT_LINE, _SHORT_REASON = 0.97, 0.3  # shares of a line; a longer reason can be wrapped
_MOST_ROWS, _MOST_COLUMNS = 12, 10
_PADDING = 0.04  # of a line, for each column
_LONG_HEADING = 0.12


def lay_out(derivation: Derivation, printer: FormulaPrinter, full: bool, model: bool) -> list[Block]:
    """The blocks of a derivation, with the model first if asked, and the answer in full if asked."""
    parts = parts_of(derivation.query)
    page = _Page(printer, derivation.conditions)
    in_words = data_in_words if getattr(derivation.query, "is_about_all_data", False) else model_in_words
    if printer.options.detail == "answer":
        page.conclude(derivation, printer.for_answer(full))
    else:
        page.work(derivation, 0, printer.for_answer(full))
    working, page.blocks = page.blocks, []  # the opening explains the notation that the working has used
    page.say(
        *(in_words(parts, printer) if model else ()),
        *conventions(parts, printer),
        *notation_in_words(derivation.value, printer),
    )
    page.blocks += working
    if derivation.conditions:
        lead = "The claim ranges over " if derivation.value is S.false else "This holds for "
        if any(is_fact(c) or c.has(AppliedPredicate, Indexed, MatrixSymbol) for c in derivation.conditions):
            lead = "The claim assumes that " if derivation.value is S.false else "This holds if "
        page.say(lead, *conditions_in_words(derivation.conditions, printer), ".")
    return page.blocks


def _spliced(derivation: Derivation) -> Iterator[Step]:
    """The steps, with a lemma that is a whole step written in that step's place."""
    pending = list(reversed(derivation.steps))
    while pending:
        step = pending.pop()
        lemma = step.premises[0] if len(step.premises) == 1 and not step.hypotheses else None
        if lemma and lemma.steps and lemma.query == step.left and lemma.value == step.right:
            pending.extend(reversed(lemma.steps))
        else:
            yield step


class _Page:
    def __init__(self, printer: FormulaPrinter, conditions: Sequence[Basic]) -> None:
        self.printer = printer
        self.blocks: list[Block] = []
        self.stated = set(conditions)
        self.shown: set[object] = set()  # lemmas, tables and written results: two lemmas may read the same
        self.named: dict[Basic, Basic] = {}  # the long matrix that each letter stands for
        self.worked = 0
        self.shows_working = printer.options.detail == "working"
        self.in_list = False  # whether the last block is a list of one-line results

    def say(self, *words: str) -> None:
        if words:
            last = words[-1] if isinstance(words[-1], Maths) else words[-1].rstrip()
            self.add(Sentence((*words[:-1], last)))

    def add(self, block: Block) -> None:
        self.blocks.append(block)
        self.in_list = False

    def conclude(self, derivation: Derivation, answering: FormulaPrinter) -> None:
        """Adds the question and its answer alone."""
        query, value = self.printer(derivation.query), derivation.value
        if value is S.true or value is S.false:
            self.say(f"It is {str(value).lower()} that ", Maths(query), ".")
        elif is_event(derivation.query):
            self.say("The claim ", Maths(query), " comes to ", Maths(self.printer(value)), ".")
        else:
            chain = _Lines(self.printer, query)
            chain.finish(value, answering)
            self._chain(chain.take(), is_main=True)

    def _working(self, step: Step) -> Working:
        return step.rule.working(step) if self.shows_working else Working()

    def work(self, derivation: Derivation, depth: int, answering: FormulaPrinter | None = None) -> None:
        """Adds a lemma or, given the printer for its answer, the main chain."""
        if is_event(derivation.query) and derivation.steps and not derivation.runs_between_sides:
            self._deduce(derivation, depth)
            return
        printer = self.printer
        answering = None if derivation.runs_between_sides else answering
        first, hidden, last = abridged(list(_spliced(derivation)), _MOST_STEPS)
        steps = [*first, *last]
        if self.shows_working:
            self._lemmas([premise for step in steps for premise in step.premises], depth + 1)
        hypotheses = [hypothesis for step in steps for hypothesis in step.hypotheses]
        while len(steps) > len(first if hidden else ()) + 1 and self._is_idle(steps[-1]):
            steps.pop()  # or the answer would be written twice
        chain = _Lines(printer, printer(steps[0].left if steps else derivation.query))
        for position, step in enumerate(steps):
            if hidden and position == len(first):
                chain.skip(hidden, step.left)
            working = self._working(step)
            if before := self._unseen(working.before):
                # The main chain pauses for its table. A lemma is short, and reads better in one piece.
                self._chain(chain.take() if answering else [], is_main=True)
                for block in before:
                    self.add(block)
            sides = [*map(printer, working.lines), printer(step.right)]
            if answering and position == len(steps) - 1:
                sides = _ending_in_answer(sides, derivation.value, answering)
            chain.step(step.relation, sides, step.rule.explain(step))
        if answering:
            chain.finish(derivation.value, answering)
        elif depth == 0 and not chain.lines:
            chain.step(derivation.relation or "=", [chain.left], "both sides are written alike", is_kept=True)
        self.shown.update(chain.results())
        self._chain(chain.take(), is_main=depth == 0)
        self._hypotheses(hypotheses)

    def _deduce(self, derivation: Derivation, depth: int) -> None:
        """A claim that is settled by a rule: its premises, its working, and the conclusion in a sentence."""
        printer = self.printer
        for step in derivation.steps:
            refutes = step.right is S.false  # a counterexample is named before it is worked through
            working = step.rule.working(step) if refutes else self._working(step)
            self._lemmas(() if refutes else step.premises, depth + 1)
            for block in self._unseen(working.before):
                self.add(block)
            self._lemmas(step.premises if refutes else (), depth + 1)
            if working.lines:
                chain = _Lines(printer, printer(working.lines[0]))
                chain.step("=", list(map(printer, working.lines[1:])), "")
                self._chain(chain.take())
            claim, reason = Maths(printer(self._shortened(step.left))), step.rule.explain(step)
            if step.right is S.true:
                self.say(*(("So ",) if depth == 0 else ()), claim, f": {reason}.")
            elif step.right is S.false:
                self.say("It is false that ", claim, f": {reason}.")
            else:
                self.say("The claim ", claim, " comes to ", Maths(printer(step.right)), f": {reason}.")
            self._hypotheses(step.hypotheses)

    def _shortened(self, claim: Basic) -> Basic | Filled:
        """The claim with the letters that earlier lines gave to its matrices."""
        taken = set(map(str, claim.free_symbols))
        names = {long: name for name, long in self.named.items() if name.name not in taken}
        return Filled(claim, names) if names and isinstance(claim, AppliedPredicate) else claim

    def _is_idle(self, step: Step) -> bool:
        return step.relation == "=" and self.printer(step.left) == self.printer(step.right)

    def _lemmas(self, premises: Sequence[Derivation], depth: int) -> None:
        new = [lemma for lemma in dict.fromkeys(premises) if lemma.steps and lemma not in self.shown]
        first, hidden, last = abridged(new, _MOST_PREMISES)
        for position, lemma in enumerate((*first, *last)):
            if hidden and position == len(first):
                self.say(f"({hidden} more results are not shown.)")
            is_known = not lemma.case and (self.printer(lemma.query), self.printer(lemma.value)) in self.shown
            if lemma in self.shown or is_known:
                continue
            if lemma.case:
                self.say("Where ", *conditions_in_words(lemma.case, self.printer), ":")
            self.shown.add(lemma)
            self.worked += 1
            if self.worked <= _MOST_WORKED and depth <= _DEEPEST_WORKED:
                self.work(lemma, depth)
            elif is_event(lemma.query):
                self.say(
                    Maths(self.printer(lemma.query)), f" is {str(lemma.value).lower()} (working not shown)."
                )
            else:
                sign = lemma.relation or "="
                sides = self.printer(lemma.query), self.printer.relation(sign), self.printer(lemma.value)
                self._chain([Line(*sides, "working not shown")])

    def _unseen(self, items: Sequence[Outcomes | Aside]) -> list[Block]:
        blocks: list[Block] = []
        for words, group in groupby(items, lambda item: None if isinstance(item, Outcomes) else item.words):
            alike: list[Any] = list(group)
            if words is None:
                pieces = [lay_out_table(table, self.printer) for table in alike]
            else:
                pieces = [[_sentence(words, list(map(self._equation, alike)))]]
            for laid_out in pieces:
                if tuple(laid_out) not in self.shown:
                    self.shown.add(tuple(laid_out))
                    blocks += laid_out
        return blocks

    def _equation(self, aside: Aside) -> Maths:
        if isinstance(aside.left, MatrixSymbol):
            self.named = {name: long for name, long in self.named.items() if name.name != aside.left.name}
            if not isinstance(aside.right, MatrixBase):
                self.named[aside.left] = aside.right
        is_irrational = aside.right.is_number and not aside.right.is_Rational
        value = _answer(aside.right, self.printer) if is_irrational else self.printer(aside.right)
        return Maths(f"{self.printer(aside.left)} = {value}")

    def _chain(self, lines: Sequence[Line], is_main: bool = False) -> None:
        chain = Alignment(tuple(lines))
        if not lines:
            return
        joins_list = len(lines) == 1 and not is_main
        if joins_list and self.in_list and isinstance(previous := self.blocks[-1], Alignment):
            self.blocks[-1] = Alignment(previous.lines + chain.lines)
        else:
            self.add(chain)
        self.in_list = joins_list

    def _hypotheses(self, hypotheses: Sequence[Basic]) -> None:
        if new := [hypothesis for hypothesis in hypotheses if hypothesis not in self.stated]:
            self.stated.update(new)
            self.say("This uses ", *conditions_in_words(new, self.printer), ".")


def _sentence(words: str, equations: Sequence[Maths]) -> Sentence:
    """Take n = 2 and a = 1."""
    # A letter that stands alone may be a user's name, whose case matters.
    words = words[0].upper() + words[1:] if words[:2].isalpha() else words
    stop = "" if equations[-1].endswith(("...", r"\ldots")) else "."
    return Sentence((f"{words} ", *listed((equation,) for equation in equations), stop))


def _ending_in_answer(sides: Sequence[str], value: Basic, answering: FormulaPrinter) -> list[str]:
    """The last step's sides, with the exact answer and its decimal in place of the plain value."""
    return [*(side for side in sides if side != sides[-1]), _answer(value, answering)]


def _answer(value: Basic, answering: FormulaPrinter) -> str:
    written = answering.result(value)
    if (normal := with_phi(value)) is not None:
        written += f" = {answering(normal)}"
    constant = is_constant(value) and value.is_real
    if constant and (decimal := answering.numerals.in_decimals(value)):
        return f"{written} {answering.relation(decimal[0])} {decimal[1]}"
    return written


class _Lines:
    """The lines of one chain. After a table has interrupted it, it starts again from its left side."""

    def __init__(self, printer: FormulaPrinter, left: str) -> None:
        self.printer = printer
        self.left = self.latest = left
        self.lines: list[Line] = []
        self.relations: list[str] = []
        self.sides = [left]

    def take(self) -> list[Line]:
        lines, self.lines = self.lines, []
        if composed(self.relations) != "=":
            self.left, self.relations, self.sides = self.latest, [], [self.latest]
        return lines

    def step(self, relation: str, sides: Sequence[str], reason: str, is_kept: bool = False) -> None:
        """The relation and the reason go with the first side that says something new."""
        for side in sides:
            if side != self.latest or relation != "=" or is_kept:
                self._append(relation, side, reason)
                relation, reason = "=", ""

    def skip(self, count: int, reached: Basic) -> None:
        self.step("…", [self.printer(reached)], f"after {count} more steps")

    def finish(self, value: Basic, answering: FormulaPrinter) -> None:
        """Where no step has said anything, the answer is still given."""
        if not self.lines:
            answer = _answer(value, answering)
            self._append("=", answer.removeprefix(f"{self.left} = "), "")

    def results(self) -> list[tuple[str, str]]:
        """The equations that a reader now knows: each side with the last."""
        return [(side, self.latest) for side in self.sides] if composed(self.relations) == "=" else []

    def _append(self, relation: str, side: str, reason: str) -> None:
        sign = self.printer.relation(relation)
        self.relations.append(relation)
        self.latest = side
        self.sides.append(side)
        if self.lines and not reason:
            longer = f"{self.lines[-1].right} {sign} {side}"
            words = self.printer.share(self.printer.pen.words(self.lines[-1].reason))
            if self.printer.share(f"{self.left} = {longer}  ") + min(words, _SHORT_REASON) <= _SHORT_LINE:
                self.lines[-1] = replace(self.lines[-1], right=longer)
                return
        self.lines.append(Line("" if self.lines else self.left, sign, side, reason))


def lay_out_table(outcomes: Outcomes, printer: FormulaPrinter) -> list[Block]:
    """Sideways if there is room; else upright, with a key to long headings; else an outcome to a line."""
    if _says_nothing(outcomes, printer):
        return []
    columns, notes = _columns(outcomes, printer)
    sideways = len(columns) <= len(columns[0]) and _fits(list(zip(*columns, strict=True)), printer)
    if sideways:
        return [Tabular(tuple(map(tuple, columns)), sideways=True), *notes]
    if _fits(columns, printer):
        return [Tabular(tuple(zip(*columns, strict=True))), *notes]
    keyed = []
    key: list[Words] = []
    for heading, *cells in columns[:-1]:
        if printer.share(heading) > _LONG_HEADING:
            label = f"({len(key) + 1})"
            key.append((f"column {label} is ", Maths(heading)))
            heading = label
        keyed.append([heading, *cells])
    if _fits([*keyed, columns[-1]], printer):
        legend = Sentence(("In the table, ", *listed(key), "."))
        return [legend, Tabular(tuple(zip(*keyed, columns[-1], strict=True))), *notes]
    (*headings, _), *rows = zip(*columns, strict=True)
    return [*(_in_words(headings, row) for row in rows if row[-1] != _dots(printer)), *notes]


def _says_nothing(outcomes: Outcomes, printer: FormulaPrinter) -> bool:
    """Whether it only gives an event's probability, too long to print, which the next line gives again."""
    is_event = len(outcomes.headings) == 1 and isinstance(outcomes.headings[0], Indicator)
    return is_event and all(
        mass.is_Rational and printer.numerals.is_cut_short(mass) for mass in outcomes.masses
    )


def _dots(printer: FormulaPrinter) -> str:
    return printer.pen.either("...", r"\cdots")


def _columns(outcomes: Outcomes, printer: FormulaPrinter) -> tuple[list[list[str]], list[Block]]:
    """Each column under its heading, the probabilities last; and a note of what is left out."""
    top, hidden_rows, bottom = abridged(range(len(outcomes.rows)), _MOST_ROWS)
    left, hidden_columns, right = abridged(range(len(outcomes.headings)), _MOST_COLUMNS)
    shown = [*top, *bottom]
    entries = [(printer(outcomes.headings[j]), [outcomes.rows[i][j] for i in shown]) for j in (*left, *right)]
    entries.append((printer.pen.words("probability"), [outcomes.masses[i] for i in shown]))
    columns = []
    for heading, values in entries:
        cells = [written.text for written in printer.column(values)]
        cells[len(top) : len(top)] = [_dots(printer)] if hidden_rows else []
        columns.append([heading, *cells])
    counts = (
        (hidden_rows, len(outcomes.rows), "outcomes"),
        (hidden_columns, len(outcomes.headings), "quantities"),
    )
    left_out = [(f"{hidden} of the {total} {what}",) for hidden, total, what in counts if hidden]
    return columns, [Sentence(("(", *listed(left_out), " are not shown.)"))] if left_out else []


def _fits(columns: Sequence[Sequence[str]], printer: FormulaPrinter) -> bool:
    return sum(_PADDING + max(map(printer.share, column)) for column in columns) <= 1


def _in_words(headings: Sequence[str], row: Sequence[str]) -> Sentence:
    values = ((Maths(f"{heading} = {cell}"),) for heading, cell in zip(headings, row, strict=False))
    return Sentence(("With probability ", Maths(row[-1]), ", ", *listed(values), "."))
