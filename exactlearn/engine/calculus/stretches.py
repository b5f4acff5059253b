from .entries import Stretch, stretches  # noqa: F401  # MOVED
