from exactlearn.numbers.sympy_hooks import install  # noqa: F401  # MOVED
