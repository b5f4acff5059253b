from exactlearn.symbolic.polynomials import is_rational, polynomial  # noqa: F401  # MOVED
