from exactlearn.symbolic.roots import roots  # noqa: F401  # MOVED
