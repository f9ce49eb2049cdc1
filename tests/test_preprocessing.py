"""Decimal scaling."""

import numpy as np
import pytest
from scipy import sparse

from widemargin.preprocessing import DecimalScaler


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, sparse.csc_matrix, np.float32])
def test_decimal_scaling_moves_the_point(container):
    X = container(np.array([[917, 0.01, 0, 1.0], [-986, 0.002, 0, -0.5]]))
    scaler = DecimalScaler().fit(X)
    assert list(scaler.exponent_) == [3, -1, 0, 1]
    scaled = scaler.transform(X)
    np.testing.assert_allclose(
        sparse.csr_array(scaled).toarray(), [[0.917, 0.1, 0, 0.1], [-0.986, 0.02, 0, -0.05]], 1e-6
    )
    assert abs(scaler.inverse_transform(scaled) - X).max() < 1e-4
