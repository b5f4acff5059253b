from exactlearn.numbers.sympy_hooks import limit_factoring  # noqa: F401  # MOVED
