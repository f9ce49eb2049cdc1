"""The data and the command line of reproductions.py and published.py. docs/reproductions.md describes the files."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.structured import Alignment


def run(usage: str, experiments: list[Callable[[Path], None]]) -> None:
    """Run the experiments that the command names after the data folder, or else all."""
    by_name = {experiment.__name__: experiment for experiment in experiments}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= by_name.keys():
        sys.exit(f"{usage}\nExperiments: {' '.join(by_name)}")
    for name in sys.argv[2:] or by_name:
        print(f"# {name}", flush=True)
        by_name[name](Path(sys.argv[1]))


def read(folder: Path, name: str) -> dict[str, Any]:
    """The arrays of `<name>.npz`, with X and X_test as floats, and as CSR matrices if they are stored in parts."""
    arrays = dict(np.load(folder / f"{name}.npz"))
    for key in ("X", "X_test"):
        if f"{key}_data" in arrays:
            parts = tuple(arrays[f"{key}_{part}"] for part in ("data", "indices", "indptr"))
            arrays[key] = sparse.csr_matrix(parts, tuple(arrays[f"{key}_shape"]))
        if key in arrays:
            arrays[key] = arrays[key].astype(float)
    arrays["y"] = arrays["y"].astype(int)
    return arrays


def ocr_words(folder: Path) -> list[tuple[list[Any], list[Any]]]:
    """The words of fold 1 with their letters, and then those of the other nine."""
    data = read(folder, "ocr_letters")
    words, letters = (np.split(data[key], np.cumsum(data["lengths"])[:-1]) for key in ("X", "y"))
    folds = np.flatnonzero(data["folds"] == 1), np.flatnonzero(data["folds"] != 1)
    return [([words[at] for at in fold], [letters[at] for at in fold]) for fold in folds]


def few_per_class(y: Any, count: int, random: np.random.RandomState) -> Any:
    return np.concatenate([random.choice(np.flatnonzero(y == label), count, replace=False) for label in np.unique(y)])


def homologues(count: int, random: np.random.RandomState) -> tuple[list[Any], list[Alignment]]:
    """Tsochantaridis and others' task: a sequence, ten decoys, and a homologue made by 30 edits of a part of it."""
    length, edits = 50, 30

    def letters(size: int) -> list[int]:
        return (1 + random.choice(20, size, p=np.arange(1, 21) / 210)).tolist()

    X, y = [], []
    for _ in range(count):
        native = letters(length)
        steps = random.choice(["match", "substitute", "insert", "delete"], edits, p=[0.2, 0.4, 0.2, 0.2])
        at = random.randint(length - np.sum(steps != "insert") + 1)
        homologue, pairs = letters(random.randint(length - np.sum(steps != "delete") + 1)), []
        for step in steps:
            if step in ("match", "substitute"):
                pairs.append((at, len(homologue)))
                homologue.append(native[at] if step == "match" else native[at] % 20 + 1)
            homologue += letters(1) if step == "insert" else []
            at += step != "insert"
        targets, place = [letters(length) for _ in range(10)], random.randint(11)
        targets.insert(place, homologue + letters(length - len(homologue)))
        X.append([native, *targets])
        y.append(Alignment(pairs, place))
    return X, y


# Attachment, coordination and compounds make its sentences ambiguous, and so do words with two parts of speech.
GRAMMAR = {
    "S": {"NP VP": 0.9, "S CS": 0.1},
    "CS": {"Conj S": 1},
    "NP": {"Det N": 0.5, "NP PP": 0.2, "NP CNP": 0.05, "she": 0.1, "they": 0.05, "fish": 0.05, "time": 0.05},
    "CNP": {"Conj NP": 1},
    "VP": {"V NP": 0.5, "VP PP": 0.25, "V S": 0.05, "sleeps": 0.1, "flies": 0.05, "fish": 0.05},
    "PP": {"P NP": 1},
    "N": {"Adj N": 0.15, "N N": 0.1, "dog": 0.2, "park": 0.15, "saw": 0.1, "fish": 0.1, "flies": 0.1, "light": 0.1},
    "V": {"saw": 0.4, "likes": 0.3, "like": 0.1, "park": 0.1, "time": 0.1},
    "P": {"in": 0.4, "with": 0.4, "like": 0.2},
    "Det": {"the": 0.6, "a": 0.4},
    "Adj": {"old": 0.6, "light": 0.4},
    "Conj": {"and": 1},
}
# The same, but with kinds of noun phrase that the trees do not tell apart: a subject often has a prepositional phrase,
# and an object seldom does.
SUBTLER_GRAMMAR = {
    **GRAMMAR,
    "S": {"NP.subject VP": 0.9, "S CS": 0.1},
    "NP.subject": {"Det N": 0.2, "NP.subject PP": 0.5, "NP CNP": 0.05, "she": 0.15, "they": 0.1},
    "NP": {"Det N": 0.75, "NP PP": 0.05, "NP CNP": 0.05, "fish": 0.1, "time": 0.05},
}


def sentences(
    grammar: Any, count: int, random: np.random.RandomState, longest: int = 15
) -> tuple[list[Any], list[Any]]:
    """Sentences and their trees, drawn from a grammar. A label is its symbol up to any dot."""

    def draw(symbol: str, words: list[str]) -> Any:
        parts = str(random.choice(list(grammar[symbol]), p=list(grammar[symbol].values()))).split()
        label = symbol.partition(".")[0]
        if len(parts) == 1 or len(words) > longest:
            words.append(parts[0])
            return label, parts[0]
        return label, *(draw(part, words) for part in parts)

    X, y = [], []
    while len(X) < count:
        tree = draw("S", words := [])
        if len(words) <= longest:
            X.append(words)
            y.append(tree)
    return X, y
