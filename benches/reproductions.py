"""Prints the figures of docs/reproductions.md: python benches/reproductions.py DATA_FOLDER [EXPERIMENT ...]"""

from collections import Counter
from copy import deepcopy
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV

from reproduction_data import GRAMMAR, SUBTLER_GRAMMAR, few_per_class, homologues, ocr_words, read, run, sentences
from widemargin import SVC, LinearSVC, PrivilegedSVC, SupportVectorClustering, TransductiveSVC, VirtualSVC
from widemargin.active import ActiveLearner
from widemargin.structured import AlignmentModel, ChainModel, ParseTreeModel, StructuredSVM, TaxonomyModel


def mean_and_error(values: Any, digits: int = 1) -> str:
    return f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.{digits}f}"


def ocr(folder: Path) -> None:
    train, test = ocr_words(folder)
    chain = StructuredSVM(ChainModel(), C=0.1).fit(*train).score(*test)
    alone = LinearSVC(C=0.1).fit(*map(np.concatenate, train)).score(*map(np.concatenate, test))
    print(f"share of right letters: chain {chain:.4f}, letter by letter {alone:.4f}")


def alignment(_: Path) -> None:
    tests = [homologues(100, np.random.RandomState(100 + repeat)) for repeat in range(10)]
    for C, count in product((0.01, 1), (1, 2, 4, 10, 20, 40, 80)):
        machine = StructuredSVM(AlignmentModel(loss="target"), C=C)
        errors = [
            100 * (1 - machine.fit(*homologues(count, np.random.RandomState(repeat))).score(*test))
            for repeat, test in enumerate(tests)
        ]
        print(f"C={C}, {count} examples: {mean_and_error(errors)}% wrong homologues")


def iris(_: Path) -> None:
    X, y = load_iris(return_X_y=True)
    for components, gamma, nu in [(2, 6, 0.6), (3, 7, 0.7), (4, 9, 0.75)]:
        labels = SupportVectorClustering(gamma=gamma, nu=nu).fit_predict(PCA(components).fit_transform(X))
        errors = sum(np.sum(labels == label) - np.bincount(y[labels == label]).max() for label in set(labels))
        print(f"{components} components: {errors} errors, clusters of {np.bincount(labels).tolist()}")


def transductive(folder: Path) -> None:
    for name, C in [("ssl_g241c", 0.01), ("ssl_text", 10)]:
        data = read(folder, name)
        X, y = data["X"], data["y"] > 0
        pairs = {
            "linear": (LinearSVC(C=C), TransductiveSVC(kernel="linear", C=C)),
            "rbf": (SVC(C=10), TransductiveSVC(C=10)),
        }
        for kernel, (plain, machine) in pairs.items():
            errors = []
            for rows in data["labeled100"]:
                hidden = ~np.isin(np.arange(len(y)), rows)
                found = plain.fit(X[rows], y[rows]).predict(X), machine.fit(X, np.where(hidden, -1, y)).transduction_
                errors.append([100 * np.mean((labels != y)[hidden]) for labels in found])
            before, after = np.transpose(errors)
            print(
                f"{name}, {kernel}: plain {mean_and_error(before)}%, transductive {mean_and_error(after)}%, "
                f"better on {np.sum(after < before)} of {len(after)}"
            )


def feedback(_: Path) -> None:
    X, y = load_digits(return_X_y=True)
    X, results = X / 16, {"margin": [], "random": []}
    for seed in range(100):
        random, is_relevant = np.random.RandomState(seed), y == seed % 10
        first = [random.choice(np.flatnonzero(is_relevant == answer)) for answer in (True, False)]
        for strategy, found in results.items():
            learner = ActiveLearner(X, random_state=seed).teach(first, is_relevant[first])
            found.append([])
            for _round in range(4):
                others = np.setdiff1d(np.arange(len(X)), learner.rows_)
                rows = learner.query(10) if strategy == "margin" else random.choice(others, 10, replace=False)
                learner.teach(rows, is_relevant[rows])
                found[-1].append(100 * is_relevant[learner.rank(True)[:100]].mean())
    for strategy, found in results.items():
        print(f"{strategy}: % relevant in the top 100, by round:", ", ".join(map(mean_and_error, np.transpose(found))))


def usps(folder: Path) -> None:
    data = read(folder, "usps")
    for machine in (SVC(C=10), VirtualSVC(C=10, image_shape=(16, 16), background=0)):
        error = 100 * (1 - machine.fit(data["X"], data["y"]).score(data["X_test"], data["y_test"]))
        print(f"{type(machine).__name__}: {error:.2f}% errors, {len(machine.support_)} support vectors")


def taxonomy(folder: Path) -> None:
    data = read(folder, "news20")
    names = data["class_names"]
    # A group's ancestors are the prefixes of its name that it shares with another group.
    prefixes = [[name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1)] for name in names.tolist()]
    counts = Counter(prefix for path in prefixes for prefix in path)
    paths = [[path[0], *(prefix for prefix in path if counts[prefix] > 1), None] for path in prefixes]
    parents = {child: parent for path in paths for child, parent in pairwise(path)}
    heights = {node: max(path.index(node) for path in paths if node in path) for node in [*parents, None]}
    losses = np.array([[heights[next(node for node in a if node in b)] for b in paths] for a in paths])
    for count in (2, 4, 8):
        results = []
        for seed in range(10):
            rows = few_per_class(data["y"], count, np.random.RandomState(seed))
            for tree in (None, parents):
                machine = StructuredSVM(TaxonomyModel(tree, fit_intercept=False), C=10)
                found = np.searchsorted(
                    names, machine.fit(data["X"][rows], names[data["y"][rows]]).predict(data["X_test"])
                )
                results.append([losses[data["y_test"], found].mean(), 100 * np.mean(found == data["y_test"])])
        flat, tree = np.transpose(results[::2]), np.transpose(results[1::2])
        for name, (loss, accuracy) in [("flat", flat), ("tree", tree), ("difference", tree - flat)]:
            print(f"{count} per class, {name}: tree loss {mean_and_error(loss, 3)}, {mean_and_error(accuracy)}% right")


def counted(machine: StructuredSVM, trees: list[Any]) -> StructuredSVM:
    """The same parser, with each rule's weight the logarithm of its share of its symbol's uses."""
    uses, pending = Counter(("", tree[0]) for tree in trees), list(trees)
    while pending:
        symbol, *children = pending.pop()
        is_word = len(children) == 1
        uses[symbol, repr(children[0]) if is_word else " ".join(child[0] for child in children)] += 1
        pending += [] if is_word else children
    totals = Counter(symbol for symbol, _ in uses.elements())
    weights = {f"{symbol} -> {body}".strip(): np.log(count / totals[symbol]) for (symbol, body), count in uses.items()}
    twin = deepcopy(machine)
    twin.coef_ = np.array([weights[rule] for rule in machine.weights_])
    return twin


def parsing(_: Path) -> None:
    for (kind, grammar), count in product([("plain", GRAMMAR), ("subtler", SUBTLER_GRAMMAR)], (100, 1000)):
        test, results = sentences(grammar, 2000, np.random.RandomState(100)), []
        for seed in range(10):
            X, y = sentences(grammar, count, np.random.RandomState(seed))
            machine = StructuredSVM(ParseTreeModel()).fit(X, y)
            for parser in (machine, counted(machine, y)):
                results.append([100 * parser.score(*test), 100 * np.mean(parser.losses(*test) == 0)])
        svm, counts = np.transpose(results[::2]), np.transpose(results[1::2])
        for name, (f1, exact) in [("structured SVM", svm), ("counting", counts), ("difference", svm - counts)]:
            print(f"{kind}, {count} trees, {name}: F1 {mean_and_error(f1, 2)}, {mean_and_error(exact, 2)}% whole")


def privileged(_: Path) -> None:
    errors = []
    for seed in range(40):
        random = np.random.RandomState(seed)
        truth, noise = random.randn(2, 5060, 20)
        margin = truth @ random.randn(20) / np.sqrt(20)
        X, y, train, test = truth + 0.1 * noise, margin > 0, slice(60), slice(60, None)
        plain = GridSearchCV(SVC(kernel="linear"), {"C": [0.01, 0.1, 1, 10]}).fit(X[train], y[train])
        grid = {"C": [0.01, 0.1, 1, 10], "privileged_penalty": [0.01, 1]}
        taught = GridSearchCV(PrivilegedSVC(kernel="linear"), grid)
        taught.fit(X[train], y[train], X_privileged=np.abs(margin[train]))
        errors.append([100 * (1 - machine.score(X[test], y[test])) for machine in (plain, taught)])
    print("% errors: SVC {}, PrivilegedSVC {}".format(*map(mean_and_error, np.transpose(errors))))


if __name__ == "__main__":
    run(__doc__, [ocr, alignment, iris, transductive, feedback, usps, taxonomy, parsing, privileged])
