"""Makes every test repeatable."""

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _seeded_peers():
    """Peers that are given no seed draw one from NumPy's global state."""
    np.random.seed(0)  # noqa: NPY002
