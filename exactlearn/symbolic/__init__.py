"""Algorithms on plain SymPy expressions, each written once: cases, roots, ranges and minima."""
