"""Seeded data, and the lists of estimators."""

import pickle

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_classifier

import widemargin
from widemargin import (
    LSSVC,
    LSSVR,
    SVC,
    SVDD,
    SVR,
    BayesianSVC,
    CrammerSingerSVC,
    GenSVM,
    LeeLinWahbaSVC,
    LinearOneClassSVM,
    LinearSVC,
    LinearSVR,
    NuSVC,
    NuSVR,
    OneClassSVM,
    PegasosSVC,
    PrivilegedSVC,
    StructuredSVM,
    SupportVectorClustering,
    TransductiveSVC,
    VirtualSVC,
)

KERNEL_MACHINES = [SVC, NuSVC, SVR, NuSVR, OneClassSVM, SVDD]
ESTIMATORS = [*KERNEL_MACHINES, LinearSVC, LinearSVR, LinearOneClassSVM, PegasosSVC]
EVERY_CLASS = [value for name in widemargin.__all__ if isinstance(value := getattr(widemargin, name), type)]

FUNCTION_MACHINES = [CrammerSingerSVC(), LeeLinWahbaSVC(), GenSVM(alpha=0.01), LSSVC(), LSSVR(), BayesianSVC()]
REDUCTIONS = [SVC(multi_class=method) for method in ("ovr", "dag", "ecoc")]
WITH_SEVERAL_FUNCTIONS = [
    *FUNCTION_MACHINES,
    *REDUCTIONS,
    *(SVC(multi_class=method, probability=True) for method in ("ovo", "ovr", "dag", "ecoc")),
    SVC(multi_class="dag", class_order=[2, 0, 3, 1]),
    SVC(multi_class="ecoc", code="sparse", decoding="hamming", kernel="linear"),
    SVR(),
    LSSVR(kernel="linear", C=[1, 2]),
    BayesianSVC(kernel="linear"),
]
"""For `several_functions`."""
SPECIAL_MACHINES = [
    TransductiveSVC(),
    TransductiveSVC(kernel="linear"),
    StructuredSVM(),
    SupportVectorClustering(),
    PrivilegedSVC(),
    VirtualSVC(image_shape=(2, 2)),
]
"""For `fit_special`."""
WHOLE_ROWS = np.random.RandomState(0).randint(-4, 5, (60, 4)).astype(float)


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


def several_functions(model, classes=4):
    """X and a y that takes several functions: columns for a plain `SVC` or a regressor, and otherwise classes."""
    X, y = problem_for(model, classes=classes)
    columns = np.column_stack([y > y.mean(), X[:, 0] > 0, X[:, 1] > 1])
    is_plain = type(model) is SVC and model.multi_class == "ovo"
    return X, 1 * columns if is_plain or not is_classifier(model) else y


def fit_special(model, X, rows=WHOLE_ROWS):
    """Fits three classes that follow the first feature of `rows`, with whatever else the model takes."""
    y = np.digitize(rows[:, 0], [-1, 1])
    if isinstance(model, TransductiveSVC):
        y[len(y) // 2 :] = -1
    return model.fit(X, y, **{"X_privileged": np.abs(rows[:, 0])} if isinstance(model, PrivilegedSVC) else {})


def with_options(model, **options):
    return clone(model).set_params(**options)


def with_known_options(model, **options):
    """A copy with those of the options that it has."""
    return with_options(model, **{name: options[name] for name in options.keys() & model.get_params()})


def reloaded(model, folder):
    """The model back from a file, and from a pickle."""
    model.save(folder / "model")
    return widemargin.load(folder / "model"), pickle.loads(pickle.dumps(model))
