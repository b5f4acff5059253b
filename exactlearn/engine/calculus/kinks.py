from exactlearn.symbolic.pieces import crossings, inner_point  # noqa: F401  # MOVED
