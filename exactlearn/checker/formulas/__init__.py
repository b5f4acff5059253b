"""Reading formulas: from text to a tree, and from a tree and a reading to a value."""

from .builder import Builder
from .normalization import unit_of
from .numerals import WrittenNumber, written_number
from .parser import parse, parse_condition
from .readings import READINGS, ambiguities
from .tree import Tree, Unreadable, lone_names, spelling

__all__ = [
    "READINGS",
    "Builder",
    "Tree",
    "Unreadable",
    "WrittenNumber",
    "ambiguities",
    "lone_names",
    "parse",
    "parse_condition",
    "spelling",
    "unit_of",
    "written_number",
]
