"""Sequence labelling."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from .._common.features import check_features
from .._common.outcomes import check_labels
from .._common.samples import stack
from .._common.types import Array, Data, Floats, Matrix, Numbers
from ._builtin import BuiltinModel, Ragged, pieces


def _check_lengths(y: Data, lengths: Any) -> list[Array]:
    labels = [np.asarray(sequence) for sequence in y]
    for at, (sequence, length) in enumerate(zip(labels, lengths, strict=True)):
        if sequence.shape != (length,):
            raise ValueError(f"X[{at}] has {length} items, so y[{at}] must list as many labels. Got {sequence!r}.")
    return labels


def _all_labels(y: Data, lengths: Numbers) -> Array:
    # An empty list has the type of floats, which would spread to the rest.
    return np.concatenate([sequence for sequence in _check_lengths(y, lengths) if len(sequence)])


class ChainModel(BuiltinModel):
    """Labels each item of a sequence, from its features and its neighbours' labels. Decoded by Viterbi's method.

    Each ``X[i]`` is an array or sparse matrix of shape (n_items, n_features), and ``y[i]`` lists a label for each
    item. The loss is the number of wrong labels, and the score is the share of right ones.

    `StructuredSVM.weights_` holds "emissions" of shape (n_classes, n_features), "transitions" from the row's label to
    the column's, and "first" and "last" for the labels at the two ends.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.

    Examples
    --------
    >>> from widemargin.structured import ChainModel, StructuredSVM
    >>> X, y = [[[1], [0], [0]], [[-1], [0], [0]]], [["a", "a", "a"], ["b", "b", "b"]]
    >>> StructuredSVM(ChainModel(), C=10).fit(X, y).predict([[[-1], [0]]])[0].tolist()
    ['b', 'b']
    """

    def _check_inputs(self, machine: Any, X: Data, *, reset: bool) -> tuple[Matrix, Numbers]:
        parts = [part if hasattr(part, "shape") else np.asarray(part) for part in X]
        filled = [(at, part) for at, part in enumerate(parts) if part.shape[:1] != (0,)]
        for at, part in filled:
            if len(part.shape) != 2:
                raise ValueError(f"X[{at}] must have shape (n_items, n_features). Got shape {part.shape}.")
            if part.shape[1] != (width := filled[0][1].shape[1]):
                raise ValueError(f"X[{at}] has {part.shape[1]} features, but X[{filled[0][0]}] has {width}.")
        if not filled:
            raise ValueError("X has no items, but at least one is needed.")
        items = stack([part for _, part in filled])
        return check_features(machine, items, reset=reset), np.array([part.shape[0] for part in parts], np.uint32)

    def _learn(self, X: Any, y: Data) -> None:
        self.classes_ = check_labels(self, _all_labels(y, X[1]))[0]

    def _examples(self, X: Any) -> object:
        return SimpleNamespace(x=X[0], lengths=X[1], labels=len(self.classes_))

    def _encode(self, X: Any, y: Data) -> Ragged:
        present, positions = check_labels(self, _all_labels(y, X[1]))
        if unseen := set(present.tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"y holds the label {min(unseen)!r}, which was not seen in fit.")
        return np.searchsorted(self.classes_, present).astype(np.uint32)[positions], X[1]

    def _decode(self, X: Any, outputs: Ragged) -> list[Array]:
        return pieces(self.classes_.take(outputs[0]), outputs[1])

    def _name_weights(self, coef: Floats) -> dict[str, Any]:
        count = len(self.classes_)
        table = coef.reshape(-1, count)
        emissions, transitions = table[: -count - 2].T, table[-count - 2 : -2]
        return {"emissions": emissions, "transitions": transitions, "first": table[-2], "last": table[-1]}

    def _losses(self, y: Data, found: Any) -> Floats:
        truths = _check_lengths(y, map(len, found))
        return np.array([np.count_nonzero(a != b) for a, b in zip(truths, found, strict=True)], float)

    def _score(self, y: Data, found: Any) -> float:
        return float(1 - self._losses(y, found).sum() / sum(map(len, found)))
