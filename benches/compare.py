"""Times widemargin beside each installed peer, and prints the seconds as CSV."""

import argparse
import csv
import importlib
import importlib.util
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import linear_race
from workloads import WORKLOADS, Workload

KERNEL_LIBRARIES = [
    ("widemargin", "widemargin", np.float64),
    ("scikit-learn", "sklearn.svm", np.float64),
    ("scikit-learn-intelex float64", "sklearnex.svm", np.float64),
    ("scikit-learn-intelex float32", "sklearnex.svm", np.float32),
]


def seconds(work: Callable[[], Any], patience: float = 2.0) -> float:
    """The best of as many runs as start within `patience` seconds."""
    times: list[float] = []
    while sum(times) < patience:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def kernel_rows(workload: Workload, X: Any, y: Any, X_test: Any, y_test: Any) -> Iterator[dict[str, Any]]:
    for name, module, dtype in KERNEL_LIBRARIES:
        package = module.partition(".")[0]
        if not importlib.util.find_spec(package) or not hasattr(importlib.import_module(module), workload.estimator):
            continue
        # scikit-learn-intelex is much faster on arrays, so it gets narrow sparse data converted for free.
        densify = package == "sklearnex" and sparse.issparse(X) and X.shape[1] < 1000
        train, test = ((A.toarray() if densify else A).astype(dtype) for A in (X, X_test))
        model = getattr(importlib.import_module(module), workload.estimator)(cache_size=2000, **workload.parameters)
        yield {
            "library": name,
            "fit": seconds(partial(model.fit, train, y)),
            "predict": seconds(partial(model.predict, test)),
            "one_row": seconds(partial(model.predict, test[:1]), 0.2),
            "score": model.score(test, y_test) if hasattr(model, "score") else np.mean(model.predict(test) > 0),
        }


def linear_rows(workload: Workload, X: Any, y: Any, *_: Any) -> Iterator[dict[str, Any]]:
    for name, fit in linear_race.entrants(workload.estimator, workload.parameters, X, y):
        yield {"library": name, "fit": seconds(fit)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the data files")
    parser.add_argument("names", nargs="*", help=f"default: each that has its file, of {', '.join(WORKLOADS)}")
    arguments = parser.parse_args()
    available = [name for name, workload in WORKLOADS.items() if (arguments.folder / workload.file).exists()]
    if missing := [name for name in arguments.names or ([] if available else WORKLOADS) if name not in available]:
        parser.error(f"unknown, or without a file in {arguments.folder}: {', '.join(missing)}")
    warnings.simplefilter("ignore")
    table = csv.DictWriter(
        sys.stdout, ["workload", "library", "fit", "predict", "one_row", "score"], lineterminator="\n"
    )
    table.writeheader()
    for name in arguments.names or available:
        workload = WORKLOADS[name]
        rows = linear_rows if workload.estimator.startswith("Linear") else kernel_rows
        for row in rows(workload, *workload.load(arguments.folder)):
            table.writerow({"workload": name, **row})
            sys.stdout.flush()


if __name__ == "__main__":
    main()
