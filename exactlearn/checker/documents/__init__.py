"""Reads documents: finds their formulas and splits them into chains of relations."""

from .chains import split_chains
from .files import format_named, format_of, guess_format, read_items
from .project import Project

__all__ = ["Project", "format_named", "format_of", "guess_format", "read_items", "split_chains"]
