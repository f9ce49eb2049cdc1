"""Classification into a tree of classes."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from .._common.features import check_features
from .._common.outcomes import check_labels
from .._common.parameters import declared
from .._common.types import Array, Data, Floats, Matrix
from ._builtin import BuiltinModel, Ragged, numbering


@declared
class TaxonomyModel(BuiltinModel):
    """Classes in a tree. Each node has a linear function, and a class's score is the sum along its path.

    X is an array or sparse matrix of shape (n_samples, n_features), and y lists the classes. The classes that can be
    predicted are the tree's leaves and any other node that y names. The score is the accuracy.

    `StructuredSVM.weights_` holds "coef" of shape (n_nodes, n_features) and "intercept", in the order of `nodes_`.

    Parameters
    ----------
    parents
        Each node's parent. Nodes without one hang from a common root. None gives every class in y the root as its
        parent, which is Crammer and Singer's multiclass machine.
    loss
        Whether an error costs the height of the two classes' lowest common ancestor, or 1.
    fit_intercept
        Whether each node has a constant. It is penalised like any weight.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes that can be predicted.
    nodes_ : list
        All nodes, each after its parent.
    """

    def __init__(
        self,
        parents: Mapping[Any, Any] | None = None,
        *,
        loss: Literal["tree", "zero_one"] = "tree",
        fit_intercept: bool = True,
    ) -> None:
        self._store_parameters(locals())

    def _check_inputs(self, machine: Any, X: Data, *, reset: bool) -> Matrix:
        return check_features(machine, X, reset=reset)

    def _learn(self, X: Any, y: Data) -> None:
        seen = check_labels(self, y)[0]
        parents = dict.fromkeys(seen.tolist()) if self.parents is None else self.parents
        graph = {node: () if parent is None else (parent,) for node, parent in parents.items()}
        try:
            self.nodes_ = list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            raise ValueError(f"parents has a cycle: {error.args[1]!r}.") from None
        numbers = numbering(self.nodes_)
        self._parents = [numbers.get(parents.get(node)) for node in self.nodes_]
        named = set(self._numbers(seen).tolist())
        self._class_nodes = sorted(named | set(numbers.values()).difference(self._parents))
        classes = [self.nodes_[node] for node in self._class_nodes]
        self.classes_ = np.fromiter(classes, object)
        if all(
            np.asarray(label).dtype.kind == np.asarray(classes[0]).dtype.kind and np.isscalar(label)
            for label in classes
        ):
            self.classes_ = np.array(classes, seen.dtype if len(named) == len(classes) else None)

    def _numbers(self, y: Data) -> Array:
        (present, positions), numbers = check_labels(self, y), numbering(self.nodes_)
        try:
            return np.array([numbers[label] for label in present.tolist()], np.uint32)[positions]
        except KeyError as error:
            raise ValueError(f"y holds the label {error.args[0]!r}, which is not in the taxonomy.") from None

    def _examples(self, X: Any) -> object:
        return SimpleNamespace(
            x=X,
            parents=self._parents,
            classes=self._class_nodes,
            tree_loss=self.loss == "tree",
            intercept=self.fit_intercept,
        )

    def _encode(self, X: Any, y: Data) -> Ragged:
        numbers = self._numbers(y)
        return numbers, np.ones_like(numbers)

    def _decode(self, X: Any, outputs: Ragged) -> Array:
        return self.classes_.take(np.searchsorted(self._class_nodes, outputs[0]))

    def _name_weights(self, coef: Floats) -> dict[str, Any]:
        table = coef.reshape(-1, len(self.nodes_))
        if self.fit_intercept:
            return {"coef": table[:-1].T, "intercept": table[-1]}
        return {"coef": table.T, "intercept": np.zeros(len(self.nodes_))}

    def _are_wrong(self, y: Data, found: Any) -> Array:
        present, positions = check_labels(self, y)
        wrong: Array = present.astype(object)[positions] != found.astype(object)
        return wrong

    def _losses(self, y: Data, found: Any) -> Floats:
        if self.loss == "zero_one" or self.parents is None:
            return self._are_wrong(y, found).astype(float)
        heights: dict[int | None, int] = {}
        for node in reversed(range(len(self.nodes_))):
            heights[self._parents[node]] = max(heights.get(self._parents[node], 0), heights.get(node, 0) + 1)

        def loss(first: Any, second: Any) -> int:
            # Of two different nodes, the later one is no ancestor of the other.
            while first != second and None not in (first, second):
                first, second = min(first, second), self._parents[max(first, second)]
            return heights[first if first == second else None]

        numbers = numbering(self.nodes_)
        pairs = list(zip(self._numbers(y).tolist(), map(numbers.get, found.tolist()), strict=True))
        costs = {pair: pair[0] != pair[1] and loss(*pair) for pair in set(pairs)}
        return np.array([costs[pair] for pair in pairs], float)

    def _score(self, y: Data, found: Any) -> float:
        return float(1 - self._are_wrong(y, found).mean())
