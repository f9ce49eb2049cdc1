"""Prints the accuracies of the multiclass, least-squares and Bayesian machines that papers have also measured.

python benches/published.py DATA_FOLDER [EXPERIMENT ...]
"""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler, scale

from reproduction_data import run
from widemargin import LSSVC, SVC, BayesianSVC, CrammerSingerSVC
from workloads import SIGNED, Workload

HSU_LIN = {
    "dna": {"ovo": (3, -6), "dag": (3, -6), "ovr": (2, -6), "crammer_singer": (1, -6)},
    "satimage": {"ovo": (4, 0), "dag": (4, 0), "ovr": (2, 1), "crammer_singer": (2, 2)},
}
"""The binary logarithms of C and gamma."""


def many_classes(folder: Path) -> None:
    for name, methods in HSU_LIN.items():
        X, y, *test = Workload(name, "SVC", scaler=SIGNED if name == "satimage" else None).load(folder)
        for method, (C, gamma) in methods.items():
            model = CrammerSingerSVC(fit_intercept=False) if method == "crammer_singer" else SVC(multi_class=method)
            print(f"{name} {method}: {model.set_params(C=2.0**C, gamma=2.0**gamma).fit(X, y).score(*test):.3%} right")


def least_squares(folder: Path) -> None:
    X, y, *test = Workload("satimage", "LSSVC", scaler=StandardScaler()).load(folder)
    print(f"satimage least squares: {1 - LSSVC(C=5, gamma=0.25, fit_intercept=False).fit(X, y).score(*test):.2%} wrong")


def bayesian(folder: Path) -> None:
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


if __name__ == "__main__":
    run(__doc__, [many_classes, least_squares, bayesian])
