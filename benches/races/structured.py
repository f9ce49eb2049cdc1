"""Structured outputs. The baseline for a fit is one pass of its own decoder."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from races.data import CLASSES, DENSE, FORMS, Data, Rows
from races.estimators import storing
from races.race import Entrant, Race, Step, installed
from reproduction_data import GRAMMAR, homologues, sentences
from widemargin.structured import AlignmentModel, ChainModel, ParseTreeModel, StructuredSVM, TaxonomyModel

Examples = Callable[[Rows], tuple[Any, Any]]
CHAIN_C, CHAIN_TOL = 0.1, 0.01


def runs(rows: Rows) -> tuple[Any, Any]:
    """Sequences of ten rows, whose labels never fall."""
    orders = [start + np.argsort(rows.many[start : start + 10]) for start in range(0, len(rows.many), 10)]
    return [rows.X[order] for order in orders], [rows.many[order] for order in orders]


def fit_and_use(machine: Any, examples: Examples) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        (X, y), test = examples(data.train), examples(data.test)
        yield Step("fit", partial(machine.fit, X, y), partial(machine.score, *test))
        yield Step("predict", partial(machine.predict, test[0]))
        yield from storing(machine)

    return steps


def one_pass(machine: Any, examples: Examples) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        X, y = examples(data.train)
        yield Step("fit", partial(machine.set_params(max_iter=1).fit(X, y).slacks, X, y))

    return steps


class DlibChain:
    """The chain's problem for dlib, with a NumPy decoder. Its C multiplies the mean loss, whose gap epsilon bounds."""

    def __init__(self, X: Any, y: Any, gap: float) -> None:
        import dlib

        self.vector, self.X, self.y = dlib.vector, X, y
        self.C, self.epsilon = CHAIN_C * len(X), gap / (CHAIN_C * len(X))
        self.num_samples, self.num_dimensions = len(X), (X[0].shape[1] + CLASSES + 2) * CLASSES
        self.solve = partial(dlib.solve_structural_svm_problem, self)

    def features(self, x: Any, labels: Any) -> Any:
        transitions, marks = np.zeros((CLASSES, CLASSES)), np.eye(CLASSES)[labels]
        np.add.at(transitions, (labels[:-1], labels[1:]), 1)
        return self.vector(np.vstack([x.T @ marks, transitions, marks[0], marks[-1]]).ravel().tolist())

    def get_truth_joint_feature_vector(self, at: int) -> Any:
        return self.features(self.X[at], self.y[at])

    def separation_oracle(self, at: int, solution: Any) -> tuple[float, Any]:
        x, truth = self.X[at], self.y[at]
        emissions, transitions, (first, departures) = np.split(
            np.reshape(list(solution), (-1, CLASSES)), [x.shape[1], -2]
        )
        best = x @ emissions - np.eye(CLASSES)[truth]
        best[0] += first
        for item in range(1, len(best)):
            best[item] += (best[item - 1][:, None] + transitions).max(axis=0)
        labels = np.empty(len(best), int)
        for item in reversed(range(len(best))):
            labels[item] = (best[item] + departures).argmax()
            departures = transitions[:, labels[item]]
        return float(np.sum(labels != truth)), self.features(x, labels)


def dlib_chain(data: Data) -> Iterator[Step]:
    X, y = runs(data.train)
    if isinstance(X[0], np.ndarray):
        objective = StructuredSVM(ChainModel(), C=CHAIN_C, tol=CHAIN_TOL).fit(X, y).objective_
        yield Step("fit", DlibChain(X, y, CHAIN_TOL * objective).solve)


def race(name: str, rows: int, model: Any, examples: Examples, forms: tuple[str, ...], **parameters: Any) -> Race:
    ours, baseline = (entrant(StructuredSVM(model, **parameters), examples) for entrant in (fit_and_use, one_pass))
    peers = installed("dlib", {"dlib": dlib_chain}) if examples is runs else {}
    return Race(f"StructuredSVM, {name}", rows, ours, peers, {"one pass": baseline}, forms)


def drawn(draw: Callable[[int, Any], tuple[Any, Any]]) -> Examples:
    """As many examples as there are rows."""
    return lambda rows: draw(len(rows.two), np.random.RandomState(rows.many[:20]))


PARENTS = {label: f"group {label // 3}" for label in range(CLASSES)}
RACES = [
    race("chain", 5000, ChainModel(), runs, FORMS, C=CHAIN_C, tol=CHAIN_TOL),
    race("taxonomy", 2000, TaxonomyModel(PARENTS), lambda rows: (rows.X, rows.many), FORMS),
    race("parse trees", 300, ParseTreeModel(), drawn(partial(sentences, GRAMMAR)), DENSE[:1]),
    race("alignments", 50, AlignmentModel(loss="target"), drawn(homologues), DENSE[:1], C=0.01),
]
