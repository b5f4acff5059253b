"""The checked results, numbered and grouped as every format shows them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from exactlearn.worked_examples import load
from exactlearn.worked_examples.results import Outcome, Problem, Result, Theorem


@dataclass(frozen=True)
class Entry:
    number: int  # within its problem
    result: Result
    outcome: Outcome

    @property
    def source(self) -> str:
        return "ours" if self.result.ours else "printed"

    @property
    def verdict(self) -> str | None:
        """For a theorem, the word that stands in place of a value."""
        if not isinstance(self.result, Theorem):
            return None
        return "unknown" if self.outcome.value is None else self.result.status(self.outcome.value)


@dataclass(frozen=True)
class Section:
    title: str
    statement: str
    entries: list[Entry]


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    sections: list[Section]


@dataclass(frozen=True)
class Reproduction:
    chapters: list[Chapter]

    def walk(self) -> Iterator[tuple[Chapter, Section, Entry]]:
        for chapter in self.chapters:
            for section in chapter.sections:
                for entry in section.entries:
                    yield chapter, section, entry

    @property
    def failures(self) -> int:
        return sum(not entry.outcome.ok for *_, entry in self.walk())

    @property
    def summary(self) -> str:
        ours = [entry.result.ours for *_, entry in self.walk()]
        if self.failures:
            return f"{self.failures} of {len(ours)} results failed."
        return (
            f"All {len(ours)} results match: {ours.count(False)} printed in the texts, and {sum(ours)} ours."
        )


def check_examples(names: Iterable[str]) -> Reproduction:
    """Compute, compare and verify every result of the named examples."""
    examples = {name: load(name) for name in names}
    return Reproduction(
        [Chapter(name, e.title, list(map(_check, e.problems))) for name, e in examples.items()]
    )


def _check(problem: Problem) -> Section:
    entries = [Entry(number, result, result.check()) for number, result in enumerate(problem.results, 1)]
    return Section(problem.title, problem.statement, entries)
