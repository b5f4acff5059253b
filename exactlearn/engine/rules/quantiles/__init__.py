"""Inverting a distribution function."""

from exactlearn.kernel.rule import Rule

from .inversion import Endless, FirstInteger, InvertCdf
from .questions import EachValue

RULES: tuple[type[Rule], ...] = (EachValue, Endless, FirstInteger, InvertCdf)
