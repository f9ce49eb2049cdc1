"""Decimal scaling."""

import numpy as np
import pytest
from scipy import sparse

from oracles import dense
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


@pytest.mark.parametrize("container", [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("powers", [[0, 3, 9], [-20, -1, 30]])
def test_many_rows_with_gaps_scale_by_their_largest_value(container, dtype, powers):
    random = np.random.RandomState(0)
    X = random.uniform(-0.09, 0.09, (7001, 3)) * (random.rand(7001, 3) < 0.5)
    X[[0, 3500, 7000], [0, 1, 2]], X[5::100] = [0.5, -0.5, 0.5], np.nan
    X = (X * 10.0 ** np.array(powers)).astype(dtype)
    given = container(X)
    scaler = DecimalScaler().fit(given)
    scaled = scaler.transform(given)
    assert (list(scaler.exponent_), type(scaled), scaled.dtype) == (powers, type(given), dtype)
    np.testing.assert_array_equal(dense(scaled), (X / scaler.scale_).astype(dtype))
    np.testing.assert_array_equal(dense(given), X)
    X[9, 1] = -np.inf
    for method in (scaler.transform, scaler.inverse_transform, DecimalScaler().fit):
        with pytest.raises(ValueError, match="infinity"):
            method(container(X))


def test_repeated_sparse_entries_count_as_their_sum():
    assert list(DecimalScaler().fit(sparse.csr_array(([0.6, 0.6], [0, 0], [0, 2]))).exponent_) == [1]
