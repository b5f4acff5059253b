"""Reads documents: finds their formulas and splits them into chains of relations."""

from exactlearn.checker.documents.chains import split_chains
from exactlearn.checker.documents.files import format_named, format_of, guess_format, read_items
from exactlearn.checker.documents.project import Project

__all__ = ["Project", "format_named", "format_of", "guess_format", "read_items", "split_chains"]
