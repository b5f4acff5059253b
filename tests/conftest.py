import gc

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="module")
def _short_collections():
    """A full collection of all that earlier modules left can outlast a proof's time limit."""
    gc.freeze()
