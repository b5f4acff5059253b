from exactlearn.numbers.bit_size import *  # noqa: F403  # MOVED
