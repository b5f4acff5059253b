from .delta_elimination import WIDTH, OnAtoms, Sift  # noqa: F401  # MOVED
