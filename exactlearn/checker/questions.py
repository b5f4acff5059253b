"""Reads one formula, with declarations, as a question for the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import Basic

from exactlearn.numbers.digits import terminating_places

from .documents import split_chains
from .formulas import READINGS, Unreadable, ambiguities, parse, parse_condition
from .models.declaration_reader import DeclarationReader
from .models.model_builder import FormulaSetting, ModelBuilder


@dataclass(frozen=True)
class Question:
    query: Basic
    assuming: tuple[Basic, ...]
    notes: tuple[str, ...]  # how ambiguous notation was read
    decimals: int


def read_question(formula: str, declarations: Sequence[str]) -> Question:
    """Variables that are declared separately are independent. A declaration may also be a condition."""
    reader = DeclarationReader()
    reader.known.independent.append(set())
    for text in declarations:
        chains = split_chains(text)
        is_condition = bool(chains) and all(
            sign.relation in ("<", "<=", ">", ">=", "!=") for c in chains for sign in c.signs
        )
        try:
            reader.obey("assume" if is_condition else "let", text, chains)
        except Unreadable as error:
            raise Unreadable(f"cannot read the declaration {text}: {error}") from None
    try:
        tree = parse_condition(formula) if split_chains(formula) else parse(formula)
        setting = FormulaSetting(reader.known)
        builder = ModelBuilder(setting)
        query = builder.build(tree)
    except Unreadable as error:
        raise Unreadable(f"cannot read the formula: {error}") from None
    taken = [READINGS[kind][0] for kind in sorted(ambiguities(tree))] + [
        w[0] for w in setting.conventions_met.values()
    ]
    places = [terminating_places(decimal.unit) or 0 for decimal in builder.decimals]
    notes = tuple(f"read as {words}" for words in taken)
    return Question(query, builder.assumptions(query), notes, max(places, default=0))
