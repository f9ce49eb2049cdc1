"""Measures search and probabilities beside scikit-learn. docs/selection.md has the figures."""

import argparse
import importlib
import importlib.util
import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import sklearn.model_selection
import sklearn.svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import widemargin
from compare import seconds
from widemargin.model_selection import BayesSearchCV, GridSearchCV
from workloads import CADATA, SIGNED, WORKLOADS, Workload


def grid(C: range, gamma: range) -> dict[str, list[float]]:
    return {"C": [2.0**power for power in C], "gamma": [2.0**power for power in gamma]}


GRIDS = [
    Workload("ijcnn1", "SVC", grid(range(-1, 8, 2), range(-5, 2, 2)), rows=8000),
    Workload("usps", "SVC", grid(range(-1, 8, 2), range(-9, -2, 2)), MinMaxScaler(), rows=3000),
    Workload(estimator="SVR", parameters=grid(range(-3, 4, 2), range(-5, 0, 2)), rows=5000, **CADATA),
]
TUNED = [
    Workload("svmguide1", "SVC", scaler=SIGNED),
    Workload("satimage", "SVC", scaler=SIGNED),
    Workload("dna", "SVC"),
]
CALIBRATED = [
    WORKLOADS["a9a"],
    WORKLOADS["ijcnn1"],
    Workload("satimage", "SVC", {"C": 16, "gamma": 1}, SIGNED),
    Workload("usps", "SVC", {"C": 10, "gamma": 2**-5}, MinMaxScaler()),
]


def time_grids(folder: Path, in_pipeline: bool) -> None:
    peers = [name for name in ("sklearn", "sklearnex") if importlib.util.find_spec(name)]
    for workload in GRIDS:
        X, y, *_ = workload.load(folder)
        prefix = f"{workload.estimator.lower()}__" if in_pipeline else ""
        values = {prefix + name: choices for name, choices in workload.parameters.items()}
        for library in ["widemargin", *peers]:
            module = importlib.import_module(library if library == "widemargin" else f"{library}.svm")
            model = getattr(module, workload.estimator)(cache_size=2000)
            search = (GridSearchCV if library == "widemargin" else sklearn.model_selection.GridSearchCV)(
                make_pipeline(StandardScaler(), model) if in_pipeline else model, values, cv=5, n_jobs=os.cpu_count()
            )
            elapsed = seconds(partial(search.fit, X.astype(np.float32) if library == "sklearnex" else X, y))
            print(f"{workload.file} {library}: {elapsed:.2f} s, best score {search.best_score_:.4f}", flush=True)


def compare_bayes(folder: Path) -> None:
    for workload in TUNED:
        X, y, *_ = workload.load(folder)
        folds = sklearn.model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
        whole = GridSearchCV(widemargin.SVC(), cv=folds, refit=False)
        elapsed = seconds(partial(whole.fit, X, y), 1e-9)
        searches = (BayesSearchCV(widemargin.SVC(), cv=folds, refit=False, random_state=seed) for seed in range(5))
        found = [search.fit(X, y).best_score_ for search in searches]
        print(
            f"{workload.file}: grid {whole.best_score_:.4f} in {elapsed:.1f} s, Bayes {np.median(found):.4f}",
            flush=True,
        )


def compare_probabilities(folder: Path) -> None:
    for workload in CALIBRATED:
        X, y, X_test, y_test = workload.load(folder)
        plain, ours = (widemargin.SVC(probability=on, **workload.parameters) for on in (False, True))
        cost = seconds(partial(ours.fit, X, y), 1) / seconds(partial(plain.fit, X, y), 1)
        reference = CalibratedClassifierCV(plain, ensemble=False).fit(X, y)
        losses = [log_loss(y_test, model.predict_proba(X_test)) for model in (ours, reference)]
        print(f"{workload.file}: {cost:.2f} plain fits, log-loss {losses[0]:.4f} against {losses[1]:.4f}", flush=True)


MEASURES = {
    "grid": partial(time_grids, in_pipeline=False),
    "pipeline": partial(time_grids, in_pipeline=True),
    "bayes": compare_bayes,
    "probability": compare_probabilities,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the data files")
    parser.add_argument("measure", choices=MEASURES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    MEASURES[arguments.measure](arguments.folder)
