"""Definite integrals, series, products and limits: existence, then known forms, then SymPy."""

from .cases import Result
from .entries import confirmed, evaluated, integrate, limit, product, stretches, summation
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
