"""Seeded properties: ways of presenting the same problem give the same model."""

import numpy as np
import pytest
from scipy import sparse

from samples import CONTAINERS, ESTIMATORS, SPECIAL_MACHINES, WHOLE_ROWS, fit_special, output, problem_for, with_options
from widemargin import PegasosSVC


@pytest.fixture(
    params=[(machine, seed) for machine in ESTIMATORS if machine is not PegasosSVC for seed in range(5)], ids=str
)
def case(request):
    machine, seed = request.param
    random, model = np.random.RandomState(seed), machine(tol=1e-10)
    X, y = problem_for(model, random.randint(40, 400), random.randint(2, 30), random.randint(2, 4), seed)
    X = np.round(X * 16).clip(0) / 16
    return model, X, y, random, output(model.fit(X, y), X)


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4 * max(1, np.abs(expected).max()))


def test_row_order(case):
    model, X, y, random, expected = case
    order = random.permutation(len(y))
    assert_same(output(model.fit(X[order], y[order]), X), expected)


def test_column_order(case):
    model, X, y, random, expected = case
    X = X[:, random.permutation(X.shape[1])]
    assert_same(output(model.fit(X, y), X), expected)


def test_weights_are_repeated_rows(case):
    model, X, y, random, _ = case
    counts = random.randint(0, 4, len(y))
    assert_same(output(model.fit(X, y, counts), X), output(model.fit(X.repeat(counts, axis=0), y.repeat(counts)), X))


@pytest.mark.parametrize("container", [sparse.csr_array, np.float32])
def test_container_and_precision(case, container):
    model, X, y, _, expected = case
    assert_same(output(model.fit(container(X), y), container(X)), expected)


def test_a_row_predicts_the_same_alone_and_in_a_batch(case):
    model, X, _, _, expected = case
    np.testing.assert_array_equal(np.concatenate([output(model, row) for row in X[:20, None]]), expected[:20])


@pytest.mark.parametrize("model", SPECIAL_MACHINES, ids=str)
def test_every_container_gives_the_same_special_machine(model):
    model = with_options(model, tol=1e-9)
    expected = output(fit_special(model, WHOLE_ROWS), WHOLE_ROWS)
    for container in CONTAINERS.values():
        X = container(WHOLE_ROWS)
        np.testing.assert_allclose(output(fit_special(model, X), X), expected, atol=1e-4)
