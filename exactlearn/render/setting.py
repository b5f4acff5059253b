from .preamble import model_in_words, parts_of  # noqa: F401  # MOVED
