from exactlearn.numbers.rademacher_averages import *  # noqa: F403  # MOVED
