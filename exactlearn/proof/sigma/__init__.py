"""Measurability under a sigma-algebra, and posterior versions: the search for a proof or a witness."""
