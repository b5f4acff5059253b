from .sample_size_filter import screened  # noqa: F401  # MOVED
