"""Independent checks of a fitted kernel model, from its public attributes and in float64."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist


def dense(X):
    return np.asarray(X.toarray() if sparse.issparse(X) else X, float)


def kernel_matrix(model, A, B):
    """Distances come from differences, which scikit-learn's kernels do not guarantee."""
    A, B, gamma = dense(A), dense(B), model._gamma
    return {
        "linear": lambda: A @ B.T,
        "poly": lambda: (gamma * A @ B.T + model.coef0) ** model.degree,
        "sigmoid": lambda: np.tanh(gamma * A @ B.T + model.coef0),
        "rbf": lambda: np.exp(-gamma * distances(A, B, 2)),
        "laplacian": lambda: np.exp(-gamma * distances(A, B, 1)),
    }[model.kernel]()


def distances(A, B, power):
    """Each pair of rows' ``sum(|a - b| ** power)``."""
    metric = {1: "cityblock", 2: "sqeuclidean"}[power]
    if len(A) == 1 or np.count_nonzero(A) > A.size / 50:
        return cdist(A, B, metric)
    # For mostly empty rows: b's distance from zero, corrected in the few columns that a uses.
    columns = np.ascontiguousarray(B.T)
    sizes = np.abs(columns) ** power
    totals, used = sizes.sum(axis=0), map(np.flatnonzero, A)
    parts = (np.abs(a[at, None] - columns[at]) ** power - sizes[at] for a, at in zip(A, used, strict=True))
    return np.array([totals + part.sum(axis=0) for part in parts])


def factor(K):
    """Rows whose products are the kernel matrix."""
    values, vectors = np.linalg.eigh(K)
    kept = values > 1e-13 * values.max()
    return vectors[:, kept] * np.sqrt(values[kept])


@dataclass
class Claim:
    """A claimed minimiser of b'Kb/2 - target'b + epsilon |b| over low <= b <= high with sum b = total."""

    X: np.ndarray
    beta: np.ndarray
    intercept: float
    target: np.ndarray
    low: np.ndarray
    high: np.ndarray
    total: float = 0.0
    epsilon: float = 0.0
    unit: float = 1.0


def claims(model, X, y=None, weights=None):
    X, name = dense(X), type(model).__name__
    w = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    dual = np.zeros((model.dual_coef_.shape[0], len(X)))
    dual[:, model.support_] = dense(model.dual_coef_)
    b = model.intercept_
    if name in ("SVR", "NuSVR"):
        epsilon = model.epsilon if name == "SVR" else model.epsilon_
        yield Claim(X, dual[0], b[0], y, -model.C * w, model.C * w, epsilon=epsilon)
    elif name == "OneClassSVM":
        yield Claim(X, dual[0], b[0], 0 * w, 0 * w, w, total=model.nu * w.sum())
    elif name == "SVDD":
        C = model.C or 1 / (model.nu * w.sum())
        diagonal = np.array([kernel_matrix(model, row, row)[0, 0] for row in X[:, None]])
        yield Claim(X, dual[0], b[0], diagonal / 2, 0 * w, C * w, total=1, unit=min(C, 1))
    else:
        labels = np.searchsorted(model.classes_, y)
        w = w * model.class_weight_[labels]
        flip = -1 if len(model.classes_) == 2 else 1
        for pair, (i, j) in enumerate(combinations(range(len(model.classes_)), 2)):
            rows = np.flatnonzero(((labels == i) | (labels == j)) & (w > 0))
            signs = np.where(labels[rows] == i, 1.0, -1.0)
            beta = flip * np.where(signs > 0, dual[j - 1, rows], dual[i, rows])
            # A nu-SVC solution is a C-SVC solution whose C follows from the sum of its coefficients.
            C = model.C if name == "SVC" else np.abs(beta).sum() / (model.nu * w[rows].sum())
            low, high = np.minimum(signs * C * w[rows], 0), np.maximum(signs * C * w[rows], 0)
            yield Claim(X[rows], beta, flip * b[pair], signs, low, high, unit=1 if name == "SVC" else C)


def kkt_gap(model, X, y=None, weights=None):
    """The worst violation of the optimality conditions, the intercept included, after asserting feasibility."""
    worst = 0.0
    for claim in claims(model, X, y, weights):
        beta, slack = claim.beta, 1e-10 * np.abs(claim.beta).max()
        assert np.all((claim.low - slack <= beta) & (beta <= claim.high + slack))
        assert abs(beta.sum() - claim.total) <= 1e-10 * np.abs(beta).sum()
        residual = kernel_matrix(model, claim.X, claim.X[beta != 0]) @ beta[beta != 0] + claim.intercept - claim.target
        rise = (residual + np.where(beta >= 0, claim.epsilon, -claim.epsilon))[beta < claim.high - slack]
        fall = (residual + np.where(beta > 0, claim.epsilon, -claim.epsilon))[beta > claim.low + slack]
        worst = max(worst, (fall.max(initial=0) - rise.min(initial=0)) / claim.unit)
    return worst


def primal_optimum(model, X, y, weights):
    """The optimum of the primal problem on features F with K = FF', so that a wrong dual cannot hide."""
    import cvxpy as cp

    F = factor(kernel_matrix(model, X, X))
    w, b, r, n = cp.Variable(F.shape[1]), cp.Variable(), cp.Variable(), weights.sum()
    f, norm = F @ w + b, cp.sum_squares(w) / 2
    signs = np.where(y == y.max(), 1, -1)
    objective = {
        "SVC": lambda: norm + model.C * weights @ cp.pos(1 - cp.multiply(signs, f)),
        "NuSVC": lambda: norm - model.nu * n * r + weights @ cp.pos(r - cp.multiply(signs, f)),
        "SVR": lambda: norm + model.C * weights @ cp.pos(cp.abs(y - f) - model.epsilon),
        "NuSVR": lambda: norm + model.C * (model.nu * n * r + weights @ cp.pos(cp.abs(y - f) - r)),
        "OneClassSVM": lambda: norm - model.nu * n * r + weights @ cp.pos(r - F @ w),
        # With r = R^2 - |w|^2, the squared distance less R^2 is linear in w.
        "SVDD": lambda: r + 2 * norm + weights @ cp.pos((F**2).sum(axis=1) - 2 * F @ w - r) / (model.nu * n),
    }[type(model).__name__]()
    return cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL)
