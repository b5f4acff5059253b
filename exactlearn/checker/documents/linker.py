"""Links statements into chains across rows and formulas."""

import re
from collections.abc import Iterator

from .separators import NUMBER, ONLY_WORDS, first_operator, last_operator
from .statements import OpenChain, OpenSide

_BRACKET = re.compile(r"[(\[]|\\(?:left|[bB]igg?l?)(?![A-Za-z])|\\\{")


class Linker:
    """Holds the statements that a later row may still continue."""

    def __init__(self) -> None:
        self.open: list[OpenChain] = []

    def close(self) -> list[OpenChain]:
        finished, self.open = self.open, []
        return finished

    def add(self, row: list[OpenChain], new_formula: bool) -> Iterator[OpenChain]:
        """Take a row, and give the statements that nothing can continue any more."""
        first = row[0]
        if self.open and len(row) == 1 and not first.signs and _is_remark(first.parts[0]):
            self.open[0].remarks += first.remarks + first.parts[0].texts
            self.open[0].implication |= first.implication
            if first.implication:
                yield from self.close()
            return
        columns = {each.column: each for each in self.open if each.aligned} if len(self.open) > 1 else {}
        now: list[OpenChain] = []
        for statement in row:
            head = statement.parts[0]
            above = columns.pop(statement.column, None) if not head.texts and statement.aligned else None
            if statement is first:
                target = self._main(statement, above)
                linked = target is not None and _link(target, statement, new_formula)
            else:
                target = above or now[-1]
                linked = statement.aside and not head.texts and _link(target, statement, False)
            if not linked and first_operator(head.texts[0] if head.texts else "") not in ("", "-", "−"):
                head.doubtful = True
            kept = target if linked and target else statement
            if not now or now[-1] is not kept:
                now.append(kept)
        if self.open:
            continued = {id(each) for each in now}
            if len(self.open) == 1 and now[0].implication and now[0].fresh:
                self.open[0].implication = True
            yield from (each for each in self.open if id(each) not in continued)
        self.open = list({id(each): each for each in now}.values()) if len(now) > 1 else now

    def _main(self, statement: OpenChain, above: OpenChain | None) -> OpenChain | None:
        """The statement of the last row that the start of this one would continue."""
        if not self.open or statement.implication:
            return None
        if above is not None and above.aside:
            return above
        main = [each for each in self.open if not each.aside]
        if len(main) == 1:
            return main[0]
        if main and (main[-1].aligned or (main[-1].implication and not any(each.aligned for each in main))):
            return main[-1]
        head = statement.parts[0]
        if main and head.texts and (first_operator(head.texts[0]) or _unfinished(main[-1].parts[-1])):
            return main[-1]
        return None


def _is_remark(part: OpenSide) -> bool:
    return not part.texts or bool(ONLY_WORDS.fullmatch(part.texts[0]))


def _unfinished(part: OpenSide) -> bool:
    return not part.texts or bool(last_operator(part.texts[-1]))


def _link(chain: OpenChain, new: OpenChain, new_formula: bool) -> bool:
    """Add a statement to a chain if it continues it. If that is unclear, put both ends in doubt."""
    tail, head = chain.parts[-1], new.parts[0]
    if not head.texts:
        if not new.signs:
            return False
        if not tail.texts and chain.signs and chain.signs[-1].relation == new.signs[0].relation:
            chain.parts.pop()
            chain.signs.pop()
    elif not tail.texts:
        # On a worksheet, "1+1=" and "2+2=" are separate questions.
        if not chain.signs or new.fresh or (new.signs and (new_formula or new.aligned)):
            return False
        chain.parts[-1] = head
    else:
        verdict = _continues_side(chain, new, new_formula)
        if verdict == "doubt" or (verdict == "join" and new_formula):
            tail.doubtful = head.doubtful = True
        if verdict != "join" or new_formula:
            return False
        operator = last_operator(tail.texts[-1])
        if operator and operator == first_operator(head.texts[0]):
            head.texts[0] = head.texts[0].replace(operator, "", 1)
        tail.texts += head.texts
        tail.end, tail.closed = head.end, head.closed
        tail.doubtful |= head.doubtful
    if not chain.signs:
        chain.column = new.column
    chain.parts += new.parts[1:]
    chain.signs += new.signs
    chain.remarks += new.remarks
    chain.aligned |= new.aligned
    chain.implication |= new.implication
    chain.ignored |= new.ignored
    return True


def _continues_side(chain: OpenChain, new: OpenChain, new_formula: bool) -> str:
    tail, head = chain.parts[-1], new.parts[0]
    if tail.closed or new.fresh:
        return "split"
    if last_operator(tail.texts[-1]):
        return "join"
    operator = first_operator(head.texts[0])
    under_side = new.indented and chain.aligned
    if operator in ("-", "−"):
        if under_side or not (new.signs or new_formula):
            return "join"
        own_left_side = new.aligned and not new.indented
        return "split" if chain.signs and (own_left_side or NUMBER.fullmatch(tail.texts[-1])) else "doubt"
    if operator:
        return "join"
    if new_formula or (new.aligned and not new.indented):
        return "split"
    # Two brackets may be a product that runs over the break.
    product = _BRACKET.match(head.texts[0]) and not (chain.signs and NUMBER.fullmatch(tail.texts[-1]))
    return "doubt" if under_side or product else "split"
