from exactlearn.simulation.fallbacks import *  # noqa: F403  # MOVED
