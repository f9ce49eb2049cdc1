"""Models that are written in Python."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from scipy import sparse

from .._common.types import Data, Floats, Numbers

Input = TypeVar("Input", contravariant=True)
Output = TypeVar("Output")


@runtime_checkable
class StructuredModel(Protocol[Input, Output]):
    """What `StructuredSVM` needs of a model. Inputs and outputs may be any objects.

    The methods are called on the calling thread. The duality gap is a certificate only if `most_violated` is exact.
    """

    def joint_feature(self, x: Input, y: Output, /) -> Data:
        """Describe an input and an output together.

        Parameters
        ----------
        x : object
            An input.
        y : object
            An output.

        Returns
        -------
        array-like of shape (n_weights,), or sparse matrix of shape (1, n_weights)
            Always of one size.
        """

    def loss(self, y_true: Output, y: Output, /) -> float:
        """Return the cost of an answer.

        Parameters
        ----------
        y_true : object
            The true output.
        y : object
            The answer.

        Returns
        -------
        float
            Never negative, and zero for `y_true`.
        """

    def decode(self, x: Input, w: Floats, /) -> Output:
        """Find the best output.

        Parameters
        ----------
        x : object
            An input.
        w : ndarray of shape (n_weights,)
            The weights, read-only.

        Returns
        -------
        object
            The y with the highest ``w @ joint_feature(x, y)``.
        """

    def most_violated(self, x: Input, y_true: Output, w: Floats, /) -> Output:
        """Find the true output's strongest rival.

        Parameters
        ----------
        x : object
            An input.
        y_true : object
            The true output.
        w : ndarray of shape (n_weights,)
            The weights, read-only.

        Returns
        -------
        object
            The y with the highest ``loss(y_true, y) + w @ joint_feature(x, y)``.
        """


class Rivals:
    """Answers the core's questions about a training set."""

    def __init__(self, model: StructuredModel[Any, Any], X: Sequence[Any], y: Sequence[Any]) -> None:
        self._model, self._X, self._y = model, X, y
        self.dimensions = 0
        self._truths = [self._features(example, output) for example, output in enumerate(y)]

    def _features(self, example: int, output: Any) -> tuple[Numbers, Floats]:
        features: Any = self._model.joint_feature(self._X[example], output)
        features = features if sparse.issparse(features) else np.asarray(features, np.float64)
        shape = features.shape
        self.dimensions = self.dimensions or (shape[-1] if shape else 0)
        if shape not in [(self.dimensions,), (1, self.dimensions)]:
            raise ValueError(
                f"joint_feature must return vectors of one size, but example {example} has shape {shape}"
                + (f" where the first has {self.dimensions} entries." if example else ".")
            )
        if sparse.issparse(features):
            entries = sparse.coo_array(features)
            return entries.col.astype(np.uint32), entries.data.astype(np.float64)
        places = np.flatnonzero(features)
        return places.astype(np.uint32), features.ravel()[places]

    def __call__(self, examples: Sequence[int], weights: Floats) -> list[tuple[float, Numbers, Floats]]:
        """Each example's highest loss plus score, as that loss and the terms of its difference from the truth."""
        weights = read_only(weights)
        rivals = []
        for example in examples:
            truth, (true_places, true_values) = self._y[example], self._truths[example]
            rival = self._model.most_violated(self._X[example], truth, weights)
            (places, values), loss = self._features(example, rival), float(self._model.loss(truth, rival))
            rivals.append((loss, np.concatenate([true_places, places]), np.concatenate([true_values, -values])))
        return rivals


def read_only(weights: Floats) -> Floats:
    view = weights.view()
    view.flags.writeable = False
    return view
