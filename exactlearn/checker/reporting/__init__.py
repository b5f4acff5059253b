"""Findings for a terminal, a program, GitHub or a browser."""
