from .simplification import cancelled, rising  # noqa: F401  # MOVED
