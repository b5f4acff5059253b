from exactlearn.numbers.flint_matrices import *  # noqa: F403  # MOVED
