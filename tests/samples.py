"""Seeded data, and the lists of estimators."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier

from widemargin import SVC, SVDD, SVR, LinearOneClassSVM, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM, PegasosSVC

KERNEL_MACHINES = [SVC, NuSVC, SVR, NuSVR, OneClassSVM, SVDD]
ESTIMATORS = [*KERNEL_MACHINES, LinearSVC, LinearSVR, LinearOneClassSVM, PegasosSVC]


def with_wide_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


CONTAINERS = {
    "float32": lambda X: X.astype(np.float32),
    "fortran": np.asfortranarray,
    "fortran-float32": lambda X: np.asfortranarray(X, np.float32),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "integers": lambda X: X.astype(np.int16),
    "lists": lambda X: X.tolist(),
    "frame": pd.DataFrame,
    "csr": sparse.csr_matrix,
    "csr-float32": lambda X: sparse.csr_array(X, dtype=np.float32),
    "csr-int64": with_wide_indices,
    "csc": sparse.csc_array,
    "coo": sparse.coo_matrix,
}


def column(*values):
    return np.array(values, float)[:, None]


def noisy(rows, features, seed=0):
    """Gaussian rows whose class follows the first feature, with noise."""
    random = np.random.RandomState(seed)
    X = random.randn(rows, features)
    return X, X[:, 0] + 0.5 * random.randn(rows) > 0


def targets_for(model, X, classes=2, seed=0):
    """Labels for a classifier and real targets for anything else, both a noisy function of the rows."""
    random = np.random.RandomState(seed)
    score = np.asarray(X @ random.randn(X.shape[1])).ravel()
    score = (score - score.mean()) / score.std() + 0.4 * random.randn(len(score))
    edges = np.quantile(score, np.arange(1, classes) / classes)
    return np.searchsorted(edges, score) if is_classifier(model) else score


def problem_for(model, rows=80, features=4, classes=2, seed=0):
    X = np.random.RandomState(seed).randn(rows, features)
    return X, targets_for(model, X, classes, seed + 1)


def output(model, X):
    """The model's real-valued output."""
    return model.decision_function(X) if hasattr(model, "decision_function") else model.predict(X)
