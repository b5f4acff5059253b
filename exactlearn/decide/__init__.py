"""Signs and inequalities of plain SymPy expressions. An answer is proved, or else it is None."""

from .claims import find_point, satisfiable, truth
from .known_cases import resolve
from .signs import sign

__all__ = ["find_point", "resolve", "satisfiable", "sign", "truth"]
