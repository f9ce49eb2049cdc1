"""Prints the times of docs/reproductions.md: python benches/beyond_speed.py DATA_FOLDER [EXPERIMENT ...]

The chain's race needs `pip install dlib-bin`.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.preprocessing import scale

from beyond_data import few_per_class, ocr_words, read, run
from widemargin import SVC, SVDD, LinearSVC, PrivilegedSVC, SupportVectorClustering, TransductiveSVC
from widemargin.structured import ChainModel, StructuredSVM


def seconds(call: Callable[..., Any], *arguments: Any, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


class DlibChain:
    """The same problem for dlib, with a NumPy decoder, sparse vectors, and the weights converted once a pass."""

    def __init__(self, X: list[Any], y: list[Any], C: float, epsilon: float) -> None:
        import dlib

        self.dlib, self.X, self.y, self.weights = dlib, X, y, None
        # dlib's C multiplies the mean loss, and its epsilon bounds the gap in that mean.
        self.C, self.epsilon, self.num_samples, self.num_dimensions = C * len(X), epsilon, len(X), (128 + 28) * 26
        self.use_sparse_feature_vectors = True

    def features(self, x: Any, labels: Any) -> Any:
        table = np.zeros((128 + 28, 26))
        table[:128] = x.T @ np.eye(26)[labels]
        np.add.at(table, (128 + labels[:-1], labels[1:]), 1)
        table[-2, labels[0]] = table[-1, labels[-1]] = 1
        places, vector = np.flatnonzero(table), self.dlib.sparse_vector()
        vector.extend(list(map(self.dlib.pair, places.tolist(), table.ravel()[places].tolist())))
        return vector

    def get_truth_joint_feature_vector(self, at: int) -> Any:
        return self.features(self.X[at], self.y[at])

    def separation_oracle(self, at: int, solution: Any) -> tuple[float, Any]:
        if self.weights is None or any(solution[k] != self.weights.flat[k] for k in (1700, 3400, 3700, 4010)):
            self.weights = np.array(solution).reshape(-1, 26)
        table, truth = self.weights, self.y[at]
        best = self.X[at] @ table[:128] - np.eye(26)[truth]
        best[0] += table[-2]
        for item in range(1, len(best)):
            best[item] += (best[item - 1][:, None] + table[128:-2]).max(axis=0)
        labels, departures = np.empty(len(best), int), table[-1]
        for item in reversed(range(len(best))):
            labels[item] = (best[item] + departures).argmax()
            departures = table[128:-2, labels[item]]
        return float(np.sum(labels != truth)), self.features(self.X[at], labels)

    def solve(self) -> None:
        self.solution = np.array(self.dlib.solve_structural_svm_problem(self))


def chain(folder: Path) -> None:
    (X, y), machine = ocr_words(folder)[0], StructuredSVM(ChainModel(), C=0.1)
    for solver, tol in [("auto", 1e-3), ("auto", 1e-2), ("cutting_plane", 1e-2)]:
        took = seconds(machine.set_params(solver=solver, tol=tol).fit, X, y, repeats=3)
        print(f"{solver}, tol={tol}: {took:.2f} s, objective {machine.objective_:.2f}", flush=True)
    peer = DlibChain(X, [labels.astype(int) for labels in y], machine.C, 0.01 * machine.objective_ / machine.C / len(X))
    took, machine.coef_ = seconds(peer.solve), peer.solution
    objective = machine.coef_ @ machine.coef_ / 2 + machine.C * machine.slacks(X, y).sum()
    print(f"dlib, to a gap of 1%: {took:.1f} s, objective {objective:.2f}")


def transductive(folder: Path) -> None:
    data = read(folder, "news20")
    for name, y in [("20 classes", data["y"]), ("2 halves", 1 * (data["y"] < 10))]:
        X, rows = data["X"], few_per_class(data["y"], 5, np.random.RandomState(0))
        is_hidden, machine = ~np.isin(np.arange(len(y)), rows), TransductiveSVC(kernel="linear")
        whole, took = (
            seconds(LinearSVC().fit, X, y, repeats=3),
            seconds(machine.fit, X, np.where(is_hidden, -1, y), repeats=2),
        )
        before, after = (
            np.mean((found == y)[is_hidden])
            for found in (LinearSVC().fit(X[rows], y[rows]).predict(X), machine.transduction_)
        )
        print(f"{name}: {took:.2f} s, {took / whole:.1f} fits of {whole:.3f} s; {before:.1%} right to {after:.1%}")


def clustering(_: Path) -> None:
    rows = 20_000
    sets = {
        "blobs": make_blobs(rows, centers=6, cluster_std=0.5, random_state=0)[0],
        "moons": make_moons(rows, noise=0.07, random_state=0)[0],
        "rings": make_circles(rows, noise=0.05, factor=0.5, random_state=0)[0],
        "one Gaussian": np.random.RandomState(0).randn(rows, 2),
    }
    for name, X in sets.items():
        for gamma, nu in [(10, 0.1), (10, 0.5), (100, 0.1)]:
            machine = SupportVectorClustering(gamma=gamma, nu=nu)
            took, sphere = (
                seconds(model.fit, scale(X)) for model in (machine, SVDD(gamma=gamma, nu=nu, tol=machine.tol))
            )
            print(
                f"{name}, gamma={gamma}, nu={nu}: {took:.2f} s, sphere {sphere:.2f} s, {machine.n_clusters_} clusters",
                flush=True,
            )
    for rows in (5000, 20_000):
        X = make_blobs(rows, 20, centers=5, random_state=0)[0]
        print(f"{rows} rows of 20 features: {seconds(SupportVectorClustering(gamma=0.05).fit, X):.2f} s")


def privileged(_: Path) -> None:
    for rows in (1000, 4000):
        random = np.random.RandomState(0)
        X = random.randn(rows, 10)
        score = X[:, 0] + (X[:, 1] ** 2 - 1) / 2 + 0.3 * random.randn(rows)
        took = seconds(PrivilegedSVC().fit, X, score > 0, np.abs(score))
        print(f"{rows} rows: {took:.2f} s; SVC {seconds(SVC().fit, X, score > 0):.3f} s")


if __name__ == "__main__":
    run(__doc__, [chain, transductive, clustering, privileged])
