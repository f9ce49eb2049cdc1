"""Fits on a cluster of worker processes give the local model."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import widemargin
from samples import output, problem_for
from widemargin import distributed, model_selection
from widemargin.distributed import _cluster

BLOCKS = (0, 250, 7, 0, 343, 300)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 3, "threads_per_worker": 1, "host": "127.0.0.1", **_cluster.UNEXPOSED}
    with LocalCluster(**options, silence_logs="CRITICAL") as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def sorted_problem(model, classes=2, features=4):
    X, y = problem_for(model, sum(BLOCKS), features, classes)
    order = np.argsort(y, kind="stable")
    return X[order], y[order]


def in_blocks(X):
    return da.from_array(X, chunks=(BLOCKS, -1), asarray=False)


def assert_same_model(found, local, X):
    assert type(found) is type(local)
    np.testing.assert_allclose(found.objective_, local.objective_, rtol=found.tol, strict=True)
    assert np.max(found.optimality_gap_) <= found.tol
    np.testing.assert_allclose(output(found, X), output(local, X), atol=0.03)


@pytest.mark.parametrize(
    ("name", "options", "classes"),
    [
        ("LinearSVC", {"class_weight": "balanced"}, 3),
        ("LinearSVC", {"loss": "hinge", "intercept_scaling": 1.0}, 2),
        ("LinearSVR", {"epsilon": 0.1}, 0),
        ("SVC", {"class_weight": {1: 2}, "decision_function_shape": "ovo"}, 3),
        ("SVR", {"kernel": "laplacian", "C": 0.3}, 0),
    ],
    ids=str,
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_sorted_uneven_and_empty_blocks_give_the_local_model(client, name, options, classes, container):
    local = getattr(widemargin, name)(**options)
    (X, y), weights = sorted_problem(local, classes), np.arange(sum(BLOCKS)) % 3
    spread = getattr(distributed, name)(**options)
    found = spread.fit(in_blocks(container(X)), da.from_array(y, 400), weights, client=client)
    assert_same_model(pickle.loads(pickle.dumps(found)), local.fit(X, y, weights), X)
    assert len(np.setxor1d(found.support_, local.support_)) < 0.1 * len(local.support_)
    np.testing.assert_array_equal(
        client.compute(spread.predict(in_blocks(container(X)))).result(), found.predict(container(X))
    )


def test_wide_sparse_rows_need_no_hessian(client):
    X = sparse.random(sum(BLOCKS), 6000, 0.002, "csr", random_state=0)
    y = X @ np.random.RandomState(0).randn(6000) > 0
    found = distributed.LinearSVC(C=0.1).fit(in_blocks(X), y, client=client)
    assert_same_model(found, widemargin.LinearSVC(C=0.1).fit(X, y), X)
    assert found.bytes_per_round_ < 20 * 8 * 6000


def test_a_frame_far_from_zero_keeps_its_names_and_labels(client):
    X, y = sorted_problem(widemargin.LinearSVC())
    frame, labels = pd.DataFrame(X + 1e9, columns=list("abcd")), np.array(["no", "yes"])[y]
    found = distributed.LinearSVC().fit(dd.from_pandas(frame, 4), dd.from_pandas(pd.Series(labels), 2), client=client)
    assert_same_model(found, widemargin.LinearSVC().fit(frame, labels), frame)
    lazy = distributed.predict(found, dd.from_pandas(frame, 3))
    np.testing.assert_array_equal(client.compute(lazy).result(), found.predict(frame))


def test_a_search_over_the_workers_gives_the_local_scores(client):
    (X, y), grid = sorted_problem(widemargin.SVR()), {"C": [1, 3], "gamma": [0.1, 1]}
    found = distributed.GridSearchCV(widemargin.SVR(tol=1e-6), grid).fit(in_blocks(X), y, client=client)
    local = model_selection.GridSearchCV(widemargin.SVR(tol=1e-6), grid).fit(X, y)
    np.testing.assert_allclose(found.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"], 1e-4)
    assert pickle.loads(pickle.dumps(found)).best_params_ == local.best_params_


def test_bad_input_and_limits_are_reported(client):
    X, y = sorted_problem(widemargin.SVC())
    for model, rows, labels, message in [
        (distributed.SVC(), X * np.nan, y, "NaN"),
        (distributed.SVC(), X, y[1:], "900 samples"),
        (distributed.SVC(), X, 0 * y, "greater than one"),
        (distributed.SVR(), X, X, "one column of y"),
        (distributed.SVC(C=-1), X, y, "'C' parameter"),
        (distributed.LinearSVC(penalty="l1"), X, y, "penalty='l2'"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(in_blocks(rows), labels, client=client)
    for machine in (distributed.SVC, distributed.LinearSVC):
        with pytest.warns(ConvergenceWarning, match="max_iter=2"):
            assert np.max(machine(max_iter=2, tol=1e-12).fit(in_blocks(X), y, client=client).n_iter_) <= 2


def test_with_no_client_a_cluster_starts_by_itself():
    X, y = sorted_problem(widemargin.LinearSVC())
    assert_same_model(distributed.LinearSVC().fit(X, y), widemargin.LinearSVC().fit(X, y), X)


def made_on_a_worker(block):
    return np.random.RandomState(block).randn(400, 4)


@pytest.mark.parametrize(("name", "options"), [("SVC", {}), ("LinearSVC", {"loss": "hinge"})], ids=["kernel", "linear"])
def test_rows_stay_apart_and_a_killed_worker_changes_nothing(client, monkeypatch, name, options):
    client.wait_for_workers(3)
    X = da.concatenate([da.from_delayed(dask.delayed(made_on_a_worker)(block), (400, 4), float) for block in range(6)])
    whole = np.concatenate([made_on_a_worker(block) for block in range(6)])
    y, one_round, killed = whole[:, 0] + 0.3 * np.sin(9 * whole[:, 1]) > 0, _cluster.Shards.round, []

    def eventful_round(shards, *arguments):
        if shards._rows.rounds == 3:
            holders = [worker for (worker, *_) in client.who_has(shards._parts).values()]
            assert len(set(holders)) > 1
            killed.append(holders[0])
            client.restart_workers([holders[0]])
        replies = one_round(shards, *arguments)
        assert _cluster._size(replies) < whole.nbytes
        return replies

    monkeypatch.setattr(_cluster.Shards, "round", eventful_round)
    found = getattr(distributed, name)(**options).fit(X, y, client=client)
    assert killed[0] not in client.nthreads()
    assert_same_model(found, getattr(widemargin, name)(**options).fit(whole, y), whole)
