from exactlearn.numbers.packed import pack  # noqa: F401  # MOVED
