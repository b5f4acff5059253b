from .formula_printer import FormulaPrinter as Scribe  # noqa: F401  # MOVED
