"""The Bayesian machine, against quadrature, cvxpy and its formulas in NumPy."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import logsumexp, ndtr
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import brier_score_loss

from oracles import kernel_matrix
from samples import noisy, problem_for
from widemargin import SVC, BayesianSVC

WEIGHTS = np.arange(20) % 3 * 0.75 + 0.25


def quadrature(intercept):
    """A posterior over two weights, or one and an intercept: its data, log-evidence, mean and covariance."""
    X, y = noisy(20, 2 - intercept)
    axis = np.linspace(-6, 6, 401)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    margins = grid @ (np.column_stack([X, np.ones(20)])[:, :2] * (2 * y - 1)[:, None]).T
    priors = -(grid[:, : X.shape[1]] ** 2) / 3 - np.log(3 * np.pi) / 2
    density = priors.sum(axis=1) - 2 * np.maximum(1 - margins, 0) @ WEIGHTS
    shares = np.exp(density - logsumexp(density))
    return X, y, logsumexp(density) + 2 * np.log(0.03), shares @ grid, np.cov(grid.T, aweights=shares, ddof=0)


@pytest.mark.parametrize("intercept", [False, True])
def test_the_sampler_matches_quadrature(intercept):
    X, y, _, mean, covariance = quadrature(intercept)
    model = BayesianSVC(C=3, kernel="linear", fit_intercept=intercept, inference="gibbs", n_draws=60_000)
    new = noisy(9, X.shape[1], seed=3)[0]
    means, variances = model.fit(X, y, WEIGHTS).predict_latent(new)
    rows = np.column_stack([new, np.ones(9)])[:, :2]
    np.testing.assert_allclose(means, rows @ mean, atol=0.03)
    np.testing.assert_allclose(variances, (rows @ covariance * rows).sum(axis=1), rtol=0.06)
    np.testing.assert_allclose(model.coef_covariance_[0], covariance[: X.shape[1], : X.shape[1]], atol=0.01)


@pytest.mark.parametrize("intercept", [False, True])
def test_the_bound_rises_and_stays_below_the_evidence(intercept):
    X, y, evidence, *_ = quadrature(intercept)
    model = BayesianSVC(C=3, kernel="linear", fit_intercept=intercept, tol=1e-14)
    with pytest.warns(ConvergenceWarning):
        bounds = [clone(model).set_params(max_iter=steps).fit(X, y, WEIGHTS).evidence_bound_ for steps in range(1, 9)]
    assert (np.diff(bounds) > 0).all()
    assert bounds[-1] < model.fit(X, y, WEIGHTS).evidence_bound_ < evidence < model.evidence_bound_ + 2.5


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("intercept", [False, True])
def test_the_mode_is_the_support_vector_machine(intercept, kernel):
    X, y = noisy(20, 3)
    model = BayesianSVC(C=3, kernel=kernel, fit_intercept=intercept, inference="em", tol=1e-11).fit(X, y, WEIGHTS)
    features = X if kernel == "linear" else np.linalg.cholesky(kernel_matrix(model, X, X))
    w, b = cp.Variable(features.shape[1]), cp.Variable()
    values = features @ w + intercept * b
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + 3 * WEIGHTS @ cp.pos(1 - cp.multiply(2 * y - 1, values))))
    np.testing.assert_allclose(model.objective_, problem.solve(cp.CLARABEL), rtol=1e-6)
    np.testing.assert_allclose(model.predict_latent(X)[0], values.value, atol=1e-3)


@pytest.mark.parametrize("inducing", [8, 30])
def test_variational_inference_is_its_formulas(inducing):
    (X, y), new = noisy(30, 2), 2 * noisy(20, 2, seed=1)[0]
    model = BayesianSVC(C=3, gamma=2, fit_intercept=False, n_inducing=inducing, tol=1e-15).fit(X, y)
    points, signs, omega = model.support_vectors_, 2 * y - 1, np.ones(30)
    inverse = np.linalg.inv(1.5 * kernel_matrix(model, points, points))

    def moments(rows):
        cross = 1.5 * kernel_matrix(model, rows, points)
        kappa = cross @ inverse
        return kappa @ mu, 1.5 - (kappa * cross).sum(axis=1) + (kappa @ S * kappa).sum(axis=1)

    Z = signs[:, None] * 1.5 * kernel_matrix(model, X, points) @ inverse
    for _ in range(200):
        S = np.linalg.inv(inverse + Z.T * omega @ Z)
        mu = S @ Z.T @ (1 + omega)
        means, variances = moments(X)
        omega = ((1 - signs * means) ** 2 + variances) ** -0.5
    divergence = (np.trace(inverse @ S) + mu @ inverse @ mu - len(mu) - np.linalg.slogdet(inverse @ S)[1]) / 2
    assert model.evidence_bound_ == pytest.approx((signs * means - 1 - 1 / omega).sum() - divergence, rel=1e-8)
    means, variances = moments(new)
    np.testing.assert_allclose(model.predict_latent(new), (means, variances), atol=1e-5)
    np.testing.assert_allclose(model.predict_proba(new)[:, 1], ndtr(means / np.sqrt(1 + variances)), atol=1e-5)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_stochastic_inference_is_variational_inference(kernel):
    X, y = problem_for(SVC(), rows=50, classes=3)
    whole, batch = (BayesianSVC(kernel=kernel, inference=method, tol=1e-15).fit(X, y) for method in ("vi", "svi"))
    np.testing.assert_allclose(batch.predict_latent(X + 1), whole.predict_latent(X + 1), atol=1e-5)
    X, y = make_moons(6000, noise=0.3, random_state=0)
    whole, batch = (BayesianSVC(kernel=kernel, n_inducing=20, batch_size=size).fit(X, y) for size in (6000, 100))
    assert (whole.inference_, batch.inference_) == ("vi", "svi")
    assert batch.evidence_bound_ == pytest.approx(whole.evidence_bound_, rel=0.01)
    np.testing.assert_allclose(batch.predict_proba(X), whole.predict_proba(X), atol=0.1)


def test_tuning_finds_the_highest_bound():
    X, y = make_moons(1150, noise=0.2, random_state=0)
    poor = BayesianSVC(C=0.1, gamma=0.01, n_inducing=30).fit(X[:150], y[:150])
    tuned = clone(poor).set_params(tune=True).fit(X[:150], y[:150])
    for C, gamma in [(2, 1), (0.5, 1), (1, 2), (1, 0.5)]:
        other = clone(poor).set_params(C=C * tuned.C_, gamma=gamma * tuned.gamma_).fit(X[:150], y[:150])
        assert other.evidence_bound_ < tuned.evidence_bound_
    scores = [brier_score_loss(y[150:], model.predict_proba(X[150:])[:, 1]) for model in (tuned, poor)]
    assert scores[0] < 0.05 < 0.2 < scores[1]


def test_a_precomputed_kernel_needs_its_diagonal():
    X, y = problem_for(SVC(), rows=40, classes=3)
    model = BayesianSVC(kernel="precomputed", tol=1e-14).fit(X @ X.T, y)
    with pytest.raises(ValueError, match="kernel_diagonal"):
        model.predict_proba(X @ X.T)
    expected = BayesianSVC(kernel="linear", tol=1e-14).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X @ X.T, (X**2).sum(axis=1)), expected, atol=1e-6)
