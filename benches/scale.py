"""Measures fits on all of covtype: exact, at a low rank, and on a cluster. docs/scaling.md has the figures."""

import argparse
import importlib
import resource
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import widemargin
from workloads import COVTYPE, Workload

SETTING = {"C": 32, "gamma": 32}
SIZES = (10_000, 25_000, 50_000, 100_000, 200_000, 464_810)


def report(name: str, model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> float:
    start = time.perf_counter()
    model.fit(X, y)
    elapsed, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{name}: {elapsed:.2f} s, peak so far {peak:.2f} GB, accuracy {model.score(X_test, y_test):.4f}", flush=True)
    return elapsed


def exact(X: Any, y: Any, *test: Any) -> None:
    for rows in SIZES:
        report(f"{rows} rows", widemargin.SVC(**SETTING), X[:rows], y[:rows], *test)


def exact_peer(X: Any, y: Any, X_test: Any, y_test: Any, patience: float = 30) -> None:
    model = importlib.import_module("sklearnex.svm").SVC(cache_size=2000, **SETTING)
    X, X_test = X.astype(np.float32), X_test.astype(np.float32)
    for rows in SIZES:
        if report(f"{rows} rows", model, X[:rows], y[:rows], X_test[:10_000], y_test[:10_000]) > patience:
            break


def low_rank(*data: Any) -> None:
    report("rank 1000", widemargin.SVC(rank=1000, **SETTING), *data)


def low_rank_peer(*data: Any) -> None:
    features = Nystroem(gamma=SETTING["gamma"], n_components=1000, random_state=0)
    report("Nystroem", make_pipeline(features, LinearSVC(C=SETTING["C"])), *data)


def five_million(X: Any, y: Any, *test: Any) -> None:
    """Rows drawn from covtype, with a little noise on the ten measurements."""
    random = np.random.default_rng(0)
    drawn = random.integers(len(y), size=5_000_000)
    X = X[drawn]
    X[:, :10] += 0.01 * random.standard_normal((len(X), 10), np.float32)
    report("rank 1000", widemargin.SVC(rank=1000, **SETTING), X, y[drawn], *test)


def on_cluster(model: Any, X: Any, y: Any, workers: int, processes: bool) -> tuple[float, Any]:
    import dask.array
    from distributed import Client, wait

    options = {"threads_per_worker": 1, "memory_limit": None, "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=workers, processes=processes, **options) as client:
        client.run(lambda: importlib.import_module("widemargin.distributed") and None)
        blocks = np.array_split(X, workers)
        held = [client.scatter(block, workers=[name]) for block, name in zip(blocks, client.nthreads(), strict=True)]
        parts = [dask.array.from_delayed(*pair, X.dtype) for pair in zip(held, map(np.shape, blocks), strict=True)]
        wait(held)
        start = time.perf_counter()
        fitted = model.fit(dask.array.concatenate(parts), y, client=client)
        return time.perf_counter() - start, fitted


def speed_up(X: Any, y: Any, *_: Any) -> None:
    from widemargin import distributed

    for name, model, rows, labels in [
        (
            "LinearSVC, hinge, covtype four times",
            distributed.LinearSVC(loss="hinge"),
            np.tile(X, (4, 1)),
            np.tile(y, 4),
        ),
        ("SVC, 50,000 rows", distributed.SVC(n_jobs=1, **SETTING), X[:50_000], y[:50_000]),
    ]:
        one, two = (on_cluster(model, rows, labels, workers, processes=True)[0] for workers in (1, 2))
        print(f"{name}: {one:.1f} s on one worker, {two:.1f} s on two", flush=True)


def traffic(X: Any, y: Any, *_: Any) -> None:
    from widemargin import distributed

    for model, rows in [
        (distributed.LinearSVC(), len(y)),
        (distributed.LinearSVC(loss="hinge"), len(y)),
        (distributed.SVC(gamma=1), 20_000),
    ]:
        for workers in (1, 2, 4, 8):
            fitted = on_cluster(model, X[:rows], y[:rows], workers, processes=False)[1]
            print(f"{model} on {workers}: {fitted.n_rounds_} rounds of {fitted.bytes_per_round_} bytes", flush=True)


MEASURES = {f.__name__: f for f in (exact, exact_peer, low_rank, low_rank_peer, five_million, speed_up, traffic)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the file covtype")
    parser.add_argument("measure", choices=MEASURES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    MEASURES[arguments.measure](*Workload(estimator="SVC", **COVTYPE).load(arguments.folder))
