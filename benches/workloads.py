"""The benchmark's problems, read from files in LIBSVM's text format. docs/benchmarks.md says where to get them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_files
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler

DENSE_ABOVE = 0.15
"""Data with a larger share of non-zeros go to every library as an array."""


@dataclass
class Workload:
    file: str
    estimator: str
    parameters: dict[str, Any] = field(default_factory=dict)
    scaler: Any = None
    target: Callable[[Any], Any] = np.asarray
    rows: int | None = None

    def load(self, folder: Path) -> tuple[Any, Any, Any, Any]:
        """Return X, y, and their test counterparts: those of `<file>.t`, or else a fifth of the rows."""
        paths = [path for path in (folder / self.file, folder / f"{self.file}.t") if path.exists()]
        X, y, *held_out = load_svmlight_files(paths)
        if held_out:
            X_test, y_test = held_out
        else:
            X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
        if self.scaler or X.nnz > DENSE_ABOVE * X.shape[0] * X.shape[1]:
            X, X_test = X.toarray(), X_test.toarray()
        else:
            # scikit-learn's solvers take 32-bit indices only.
            X, X_test = (sparse.csr_matrix((A.data, A.indices, A.indptr), A.shape) for A in (X, X_test))
        if self.scaler:
            X, X_test = self.scaler.fit_transform(X), self.scaler.transform(X_test)
        return X[: self.rows], self.target(y[: self.rows]), X_test, self.target(y_test)


COVTYPE = {"file": "covtype", "scaler": MinMaxScaler(), "target": lambda y: y == 2}
CADATA = {"file": "cadata", "scaler": StandardScaler(), "target": lambda y: y / 1e5}
NEWS_HALVES = {"file": "news20", "target": lambda y: y < np.min(y) + 10}
SIGNED = MinMaxScaler((-1, 1))

WORKLOADS = {
    "a9a": Workload("a9a", "SVC", {"C": 32, "gamma": 2**-7}),
    "a9a-linear-kernel": Workload("a9a", "SVC", {"kernel": "linear"}),
    "w8a": Workload("w8a", "SVC", {"C": 8, "gamma": 0.05}),
    "ijcnn1": Workload("ijcnn1", "SVC", {"C": 32, "gamma": 2}),
    "covtype-50k": Workload(estimator="SVC", parameters={"C": 32, "gamma": 32}, rows=50_000, **COVTYPE),
    "fashion-20k": Workload("fashion", "SVC", {"C": 10, "gamma": 0.01}, MinMaxScaler(), rows=20_000),
    "letter": Workload("letter", "SVC", {"C": 16, "gamma": 4}, SIGNED),
    "shuttle": Workload("shuttle", "SVC", {"C": 2048, "gamma": 8}, SIGNED),
    "usps-poly": Workload("usps", "SVC", {"C": 10, "kernel": "poly", "gamma": 0.02, "coef0": 1}, MinMaxScaler()),
    "news20-rbf": Workload(estimator="SVC", parameters={"C": 4, "gamma": 0.5}, **NEWS_HALVES),
    "cod-rna-nu": Workload("cod-rna", "NuSVC", {"nu": 0.15, "gamma": 0.125}, StandardScaler()),
    "ijcnn1-one-class": Workload("ijcnn1", "OneClassSVM", {"nu": 0.1, "gamma": 1}),
    "cadata-svr": Workload(estimator="SVR", parameters={"C": 8, "gamma": 0.25}, **CADATA),
    "kin40k-svr": Workload("kin40k", "SVR", {"C": 4, "gamma": 0.25}),
    "dna-300": Workload("dna", "SVC", {"C": 8, "gamma": 2**-6}, rows=300),
    "covtype-sq": Workload(estimator="LinearSVC", **COVTYPE),
    "covtype-hinge": Workload(estimator="LinearSVC", parameters={"loss": "hinge"}, **COVTYPE),
    "fashion-ovr": Workload("fashion", "LinearSVC", {"C": 0.01}, MinMaxScaler(), rows=30_000),
    "a9a-hinge": Workload("a9a", "LinearSVC", {"loss": "hinge"}),
    "w8a-sq": Workload("w8a", "LinearSVC"),
    "news20-ovr": Workload("news20", "LinearSVC"),
    "news20-l1": Workload(estimator="LinearSVC", parameters={"penalty": "l1"}, **NEWS_HALVES),
    "cadata-linear-svr": Workload(estimator="LinearSVR", parameters={"epsilon": 0.1}, **CADATA),
}
