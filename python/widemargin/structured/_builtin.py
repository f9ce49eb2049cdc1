"""What the built-in models share. They number labels, symbols and letters for the core, which does the decoding."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from .._common.parameters import Parametrized
from .._common.types import Data, Floats, Numbers

Ragged: TypeAlias = tuple[Numbers, Numbers]
"""Lists of numbers: all values, and each list's length."""


def ragged(lists: Sequence[Collection[int]]) -> Ragged:
    return np.fromiter(chain.from_iterable(lists), np.uint32), np.fromiter(map(len, lists), np.uint32)


def pieces(values: Any, lengths: Numbers) -> list[Any]:
    """Undo `ragged`."""
    ends = np.cumsum(lengths).tolist()
    return [values[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def numbering(items: Iterable[Any]) -> dict[Any, int]:
    """Each distinct item's position, in order of first appearance."""
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def sorted_if_possible(items: Iterable[Any]) -> list[Any]:
    """The distinct items, in an order that does not depend on that of the examples unless their types are mixed."""
    distinct = list(dict.fromkeys(items))
    try:
        return sorted(distinct)
    except TypeError:
        return distinct


def f1(true_sets: Sequence[set[Any]], found_sets: Sequence[set[Any]]) -> float:
    shared = sum(len(true & found) for true, found in zip(true_sets, found_sets, strict=True))
    total = sum(map(len, true_sets)) + sum(map(len, found_sets))
    return 2 * shared / total if total else 1.0


class BuiltinModel(Parametrized):
    """Base of the models whose decoders are in the core."""

    def _check_inputs(self, machine: Any, X: Data, *, reset: bool) -> Any:
        """X in the form that the other methods take. It may record or compare the machine's number of features."""
        return X

    def _learn(self, X: Any, y: Data) -> None:
        """Record the labels, rules or letters of the training set."""
        raise NotImplementedError

    def _examples(self, X: Any) -> object:
        """X as the core reads it."""
        raise NotImplementedError

    def _encode(self, X: Any, y: Data) -> Ragged:
        """y as the core reads it."""
        raise NotImplementedError

    def _decode(self, X: Any, outputs: Ragged) -> Any:
        """Undo `_encode`."""
        raise NotImplementedError

    def _name_weights(self, coef: Floats) -> dict[str, Any]:
        """The parts of the weight vector."""
        raise NotImplementedError

    def _losses(self, y: Data, found: Any) -> Floats:
        """Each example's loss. Unlike the core, it accepts labels and rules that training never saw."""
        raise NotImplementedError

    def _score(self, y: Data, found: Any) -> float:
        """The usual measure of success for this kind of output, between 0 and 1."""
        raise NotImplementedError
