"""A list of instructions, run on every outcome at once. Outcomes merge as their values are dropped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .datasets import Row, Table, add
from .masses import CERTAIN, RATIONAL, SYMBOLIC, Effort, Mass
from .values import Operation, Value


@dataclass(frozen=True, eq=False)
class Cell:
    """A value that is known from this stage on."""

    stage: int


@dataclass
class Stage:
    """A random choice, whose law depends on some cells, and what can be worked out after it."""

    law: Callable[[Row], Table]
    inputs: Sequence[Cell]
    outputs: Sequence[Cell]
    instructions: list[tuple[Operation, Sequence[Cell], Cell]] = field(default_factory=list)


class Program:
    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.stages = [Stage(lambda _: {(): CERTAIN}, [], [])]
        # Outcomes hold the positions of their values in this list, since fractions are slow to hash.
        self._values: list[Value] = []
        self._codes: dict[Value, int] = {}
        self._constants: dict[Cell, int] = {}

    def constant(self, value: Value) -> Cell:
        cell = Cell(0)
        self._constants[cell] = self._code(value)
        return cell

    def choose(self, law: Callable[[Row], Table], inputs: Sequence[Cell], width: int) -> list[Cell]:
        outputs = [Cell(len(self.stages)) for _ in range(width)]
        self.stages.append(Stage(law, inputs, outputs))
        return outputs

    def compute(self, operation: Operation, inputs: Sequence[Cell]) -> Cell:
        cell = Cell(max((each.stage for each in inputs), default=0))
        self.stages[cell.stage].instructions.append((operation, inputs, cell))
        return cell

    def run(self, results: Sequence[Cell]) -> Table:
        """The joint law of the cells."""
        last_use = {}
        for number, stage in enumerate(self.stages):
            for cells in (stage.inputs, *(inputs for _, inputs, _ in stage.instructions)):
                last_use.update(dict.fromkeys(cells, number))
        last_use.update(dict.fromkeys(results, len(self.stages)))
        held: list[Cell] = []
        table: Table = {(): CERTAIN}
        for number, stage in enumerate(self.stages):
            known = [*held, *stage.outputs, *(cell for _, _, cell in stage.instructions)]
            kept = [cell for cell in known if last_use.get(cell, 0) > number]
            table, held = self._advance(table, stage, held, kept), kept
        law: Table = {}
        for outcome, mass in table.items():
            law[self._read(results, dict(zip(held, outcome, strict=True)))] = mass
        return law

    def _code(self, value: Value) -> int:
        code = self._codes.setdefault(value, len(self._values))
        if code == len(self._values):
            self._values.append(value)
        return code

    def _read(self, cells: Sequence[Cell], codes: dict[Cell, int]) -> Row:
        return tuple(self._values[codes[cell] if cell in codes else self._constants[cell]] for cell in cells)

    def _branches(self, table: Table, stage: Stage, held: list[Cell]) -> list[list[tuple[Row, Mass]]]:
        """For each outcome so far, the outcomes of the stage's choice."""
        places = [place for place, cell in enumerate(held) if cell in stage.inputs]
        laws: dict[Row, list[tuple[Row, Mass]]] = {}
        branches, rows = [], 0
        steps = 3 + len(held) // 8 + len(stage.instructions)
        for outcome in table:
            key = tuple(outcome[place] for place in places)
            if key not in laws:
                law = stage.law(self._read(stage.inputs, dict(zip(held, outcome, strict=True))))
                laws[key] = [(tuple(map(self._code, row)), mass) for row, mass in law.items()]
            branches.append(laws[key])
            rows += len(laws[key])
            self.effort.foresee(rows * steps)
        self.effort.spend(rows * steps)
        return branches

    def _advance(self, table: Table, stage: Stage, held: list[Cell], kept: list[Cell]) -> Table:
        used = {cell for _, inputs, _ in stage.instructions for cell in inputs}
        constants = [cell for cell in used if cell in self._constants]
        layout = [*constants, *held, *stage.outputs, *(cell for _, _, cell in stage.instructions)]
        place = {cell: position for position, cell in enumerate(layout)}
        steps: list[tuple[Operation, list[int], dict[Row, int]]] = [
            (operation, [place[cell] for cell in inputs], {}) for operation, inputs, _ in stage.instructions
        ]
        start, wanted = [self._constants[cell] for cell in constants], [place[cell] for cell in kept]
        after: Table = {}
        for (outcome, mass), branch in zip(table.items(), self._branches(table, stage, held), strict=True):
            for choice, chance in branch:
                codes = [*start, *outcome, *choice]
                for operation, inputs, done in steps:
                    key = tuple(map(codes.__getitem__, inputs))
                    if key not in done:
                        done[key] = self._apply(operation, key)
                    codes.append(done[key])
                add(after, tuple(map(codes.__getitem__, wanted)), mass * chance)
            self.effort.foresee(0, len(after))
        return after

    def _apply(self, operation: Operation, codes: Row) -> int:
        values = [self._values[code] for code in codes]
        symbolic = any(getattr(value, "args", ()) or getattr(value, "is_Symbol", False) for value in values)
        self.effort.spend(SYMBOLIC if symbolic else RATIONAL + len(values))
        return self._code(operation(values))
