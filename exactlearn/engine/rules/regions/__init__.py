"""Piecewise polynomials over regions."""

from exactlearn.kernel.rule import Rule

from .rule import OverRegions

RULES: tuple[type[Rule], ...] = (OverRegions,)
"""The rules, in the order in which they are tried."""
