"""Reproduces published figures of the multiclass, least-squares and Bayesian machines, and times them beside peers."""

import argparse
import importlib
import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale

from compare import KERNEL_LIBRARIES, seconds
from widemargin import LSSVC, LSSVR, SVC, BayesianSVC, CrammerSingerSVC
from workloads import COVTYPE, SIGNED, Workload

HSU_LIN = {
    "dna": {"ovo": (3, -6), "dag": (3, -6), "ovr": (2, -6), "crammer_singer": (1, -6)},
    "satimage": {"ovo": (4, 0), "dag": (4, 0), "ovr": (2, 1), "crammer_singer": (2, 2)},
}
"""The binary logarithms of C and gamma."""
TIMED = {
    "usps": Workload("usps", "SVC", {"C": 10, "gamma": 0.03}, MinMaxScaler()),
    "letter": Workload("letter", "SVC", {"C": 16, "gamma": 4}, SIGNED),
}


def published(folder: Path) -> None:
    for name, methods in HSU_LIN.items():
        X, y, *test = Workload(name, "SVC", scaler=SIGNED if name == "satimage" else None).load(folder)
        for method, (C, gamma) in methods.items():
            model = CrammerSingerSVC(fit_intercept=False) if method == "crammer_singer" else SVC(multi_class=method)
            print(f"{name} {method}: {model.set_params(C=2.0**C, gamma=2.0**gamma).fit(X, y).score(*test):.3%} right")
    X, y, *test = Workload("satimage", "LSSVC", scaler=StandardScaler()).load(folder)
    print(f"satimage least squares: {1 - LSSVC(C=5, gamma=0.25, fit_intercept=False).fit(X, y).score(*test):.2%} wrong")
    X, y = load_svmlight_file(folder / "heart_scale")
    models = {
        "the paper's": BayesianSVC(
            C=2, gamma=1 / 25, inference="svi", batch_size=10, n_inducing=48, fit_intercept=False
        ),
        "default": BayesianSVC(),
        "tuned": BayesianSVC(tune=True),
    }
    for name, model in models.items():
        shares = cross_val_predict(model, scale(X.toarray()), y, cv=10, method="predict_proba")[:, 1]
        print(f"heart, {name} settings: error {np.mean((shares > 0.5) != (y > 0)):.3f}", end=", ")
        print(f"Brier score {brier_score_loss(y, shares):.3f}")


def race(name: str, model: Any, X: Any, y: Any, *test: Any) -> None:
    print(f"{name}: {seconds(partial(model.fit, X, y), 1.0):.3f} s, score {model.score(*test):.4f}", flush=True)


def reductions(folder: Path) -> None:
    for name, workload in TIMED.items():
        X, y, X_test, y_test = workload.load(folder)
        for method in ("ovr", "ecoc"):
            race(f"{name} {method}", SVC(multi_class=method, **workload.parameters), X, y, X_test, y_test)
        race(f"{name} Crammer-Singer", CrammerSingerSVC(**workload.parameters), X, y, X_test, y_test)
        for method in ("ovo", "dag"):
            model = SVC(multi_class=method, **workload.parameters).fit(X, y)
            print(f"{name} {method} predict: {1e3 * seconds(partial(model.predict, X_test), 0.3):.1f} ms")


def wrappers(folder: Path) -> None:
    for name, workload in TIMED.items():
        X, y, X_test, y_test = workload.load(folder)
        classes = len(np.unique(y))
        columns = np.ceil(10 * np.log2(classes))
        for library, module, dtype in KERNEL_LIBRARIES[1:]:
            if importlib.util.find_spec(module.partition(".")[0]):
                peer = importlib.import_module(module).SVC(cache_size=2000, **workload.parameters)
                data = X.astype(dtype), y, X_test.astype(dtype), y_test
                race(f"{name} ovr, {library}", OneVsRestClassifier(peer), *data)
                by_code = OutputCodeClassifier(peer, code_size=(columns + 0.5) / classes, random_state=0)
                race(f"{name} ecoc, {library}", by_code, *data)


def least_squares(folder: Path) -> None:
    data = Workload("kin40k", "LSSVR", rows=15_000).load(folder)
    race("LSSVR", LSSVR(), *data)
    race("LSSVR C=1000", LSSVR(C=1000, gamma=0.25), *data)
    race("KernelRidge", KernelRidge(1e-3, kernel="rbf", gamma=0.25), *data)


def stochastic(folder: Path) -> None:
    X, y, X_test, y_test = Workload(estimator="BayesianSVC", **COVTYPE).load(folder)
    X, y = np.vstack([X, X_test]), np.r_[y, y_test]
    for rows in (len(y) // 8, len(y) // 4, len(y)):
        model = BayesianSVC(inference="svi")
        race(f"{rows} rows", model, X[:rows], y[:rows], X[:10_000], y[:10_000])
        print(f"in {model.n_iter_[0]} passes")


PARTS: list[Callable[[Path], None]] = [published, reductions, wrappers, least_squares, stochastic]

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the data sets in LIBSVM's text format")
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.folder)
