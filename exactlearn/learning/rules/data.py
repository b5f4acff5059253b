from ..examples import Rows, read_examples  # noqa: F401  # MOVED
