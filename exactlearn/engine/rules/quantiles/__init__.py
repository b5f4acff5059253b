"""Inverting a distribution function."""

from ..base import Move
from .inversion import Endless, FirstInteger, InvertCdf
from .questions import EachValue

RULES: tuple[type[Move], ...] = (EachValue, Endless, FirstInteger, InvertCdf)
