"""Joint measurability of learning rules, by a table of lemmas and their composition."""
