from exactlearn.numbers.digits import bits_for, decimal_bounds  # noqa: F401  # MOVED
