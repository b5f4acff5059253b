"""Claims with parameters: both sides are evaluated, and the relation is decided for every value allowed.

What must be trusted is in `rules.py` and `meaning.py`; the rest only searches.
"""
