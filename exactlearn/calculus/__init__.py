"""Definite integrals, series, products and limits: existence, then known forms, then SymPy."""

from .entries import confirmed, evaluated, integrate, limit, product, summation
from .result import Result
from .stretches import stretches
from .worker import seconds_allowed, time_limit

__all__ = [
    "Result",
    "confirmed",
    "evaluated",
    "integrate",
    "limit",
    "product",
    "seconds_allowed",
    "stretches",
    "summation",
    "time_limit",
]
