"""Support vector clustering, against cvxpy and a test of every segment."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs, make_circles
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from oracles import factor
from widemargin import SupportVectorClustering


def by_every_segment(model, X):
    """The clusters of the rows inside, numbered in order of first row."""
    inside, vectors, weights = X[~model.outlier_mask_], model.support_vectors_, model.dual_coef_[0]
    level, (a, b) = (0.5 - model.intercept_[0]) * (1 - model.tol / 2), np.triu_indices(len(inside), 1)
    for stop in sorted(np.linspace(0, 1, model.n_segment_points + 2)[1:-1], key=lambda stop: abs(stop - 0.5)):
        points = inside[a] + stop * (inside[b] - inside[a])
        kept = np.exp(-model._gamma * cdist(points, vectors, "sqeuclidean")) @ weights >= level
        a, b = a[kept], b[kept]
    return connected_components(sparse.coo_array((np.ones(len(a)), (a, b)), (len(inside),) * 2), directed=False)[1]


@pytest.mark.parametrize("seed", range(24))
def test_labels_are_those_of_every_segment(seed):
    random = np.random.RandomState(seed)
    features = [1, 2, 2, 3, 4, 5, 9, 30][seed % 8]
    X = make_blobs(random.randint(60, 140), features, centers=4, center_box=(-4, 4), random_state=seed)[0]
    X = X.round() if seed % 5 == 0 else X
    gamma, nu, points = 10 ** random.uniform(0, 1) / features, random.uniform(0.02, 0.6), random.choice([1, 5, 20])
    model = SupportVectorClustering(gamma=gamma, nu=nu, n_segment_points=points).fit(X)
    np.testing.assert_array_equal(model.labels_[~model.outlier_mask_], by_every_segment(model, X))
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("padding", [0, 4])
def test_many_small_clusters_are_exact_on_any_number_of_threads(padding):
    X = np.pad(np.random.RandomState(0).randn(300, 2), [(0, 0), (0, padding)])
    one, three = (SupportVectorClustering(gamma=18, nu=0.2, n_jobs=threads).fit(X) for threads in (1, 3))
    assert one.n_clusters_ > 20
    np.testing.assert_array_equal(one.labels_, three.labels_)
    np.testing.assert_array_equal(one.labels_[~one.outlier_mask_], by_every_segment(one, X))


def test_the_two_searches_agree_on_thousands_of_rows():
    X = make_circles(1500, noise=0.07, factor=0.4, random_state=0)[0]
    few, many = (
        SupportVectorClustering(gamma=60, nu=0.1, tol=1e-6).fit(np.pad(X, [(0, 0), (0, pad)])) for pad in (0, 3)
    )
    assert few.n_clusters_ > 1
    np.testing.assert_array_equal(few.labels_, many.labels_)


def test_the_sphere_matches_cvxpy():
    import cvxpy as cp

    X = np.random.RandomState(0).randn(25, 2)
    model = SupportVectorClustering(gamma=0.7, nu=0.4, tol=1e-9).fit(X)
    F = factor(np.exp(-0.7 * cdist(X, X, "sqeuclidean")))
    centre, squared_radius = cp.Variable(25), cp.Variable()
    excess = cp.hstack([cp.sum_squares(row - centre) for row in F]) - squared_radius
    optimum = cp.Problem(cp.Minimize(squared_radius + cp.sum(cp.pos(excess)) / (0.4 * 25))).solve(cp.CLARABEL)
    assert (model.objective_, model.radius_**2) == pytest.approx((optimum, float(squared_radius.value)), abs=1e-5)
    np.testing.assert_allclose(model.decision_function(X), -excess.value, atol=1e-4)


@pytest.mark.parametrize(
    ("components", "gamma", "nu", "clusters", "errors"), [(2, 6, 0.6, 4, 3), (3, 7, 0.7, 3, 4), (4, 9, 0.75, 3, 14)]
)
def test_ben_hurs_iris_clusters(components, gamma, nu, clusters, errors):
    X, y = load_iris(return_X_y=True)
    labels = SupportVectorClustering(gamma=gamma, nu=nu).fit_predict(PCA(components).fit_transform(X))
    assert labels.max() + 1 == clusters
    assert len(y) - sum(np.bincount(y[labels == label]).max() for label in range(clusters)) <= errors


@pytest.mark.parametrize("features", [2, 8])
def test_outliers_and_new_rows(features):
    X, y = make_blobs(300, features, centers=np.eye(3, features) * 15, random_state=0)
    model = SupportVectorClustering(gamma=0.2 / features, nu=0.2).fit(X[:200])
    assert adjusted_rand_score(y, model.predict(X)) == 1
    assert 0.1 < model.outlier_mask_.mean() <= 0.2
    nearest = model.labels_
    model.set_params(outliers="noise").fit(X[:200])
    np.testing.assert_array_equal(model.labels_, np.where(model.outlier_mask_, -1, nearest))
    np.testing.assert_array_equal(model.predict(X) == -1, model.decision_function(X) < 0)


@pytest.mark.parametrize("features", [2, 40])
def test_sparse_shifted_and_weighted_rows(features):
    random = np.random.RandomState(0)
    X = random.randint(-16, 17, (80, features)) / 8 * (random.rand(80, features) < 3 / features)
    X[:, 0] += 6 * random.randint(3, size=80)
    model, counts = SupportVectorClustering(gamma=0.3, nu=0.3, tol=1e-8), random.randint(3, size=80)
    expected = model.fit(X).labels_
    assert model.n_clusters_ > 1
    for twin in (sparse.csr_array(X), X + 1.7e9, sparse.csr_array(X + 1.7e9 * (np.arange(features) == 0))):
        np.testing.assert_array_equal(model.fit(twin).labels_, expected)
    expected = model.fit(X.repeat(counts, axis=0)).predict(X)
    np.testing.assert_array_equal(model.fit(X, sample_weight=counts).labels_, expected)


@pytest.mark.parametrize("features", [2, 6])
@pytest.mark.parametrize(
    ("gamma", "nu", "clusters"), [(0.0, 0.5, 1), (1e-12, 0.5, 1), (1e200, 0.5, 20), (0.01, 1.0, 1)]
)
def test_extreme_parameters(features, gamma, nu, clusters):
    X = np.random.RandomState(0).randn(20, features).repeat(2, axis=0)
    assert SupportVectorClustering(gamma=gamma, nu=nu).fit(X).n_clusters_ == clusters


def test_running_out_of_time_warns():
    with pytest.warns(ConvergenceWarning, match="max_time"):
        SupportVectorClustering(max_time=1e-9).fit(np.random.RandomState(0).randn(50, 2))
