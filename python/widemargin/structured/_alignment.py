"""Sequence alignment."""

from collections.abc import Sequence
from itertools import chain
from operator import index
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from .._common.parameters import declared
from .._common.types import Data, Floats
from ._builtin import BuiltinModel, Ragged, f1, numbering, pieces, ragged, sorted_if_possible


class Alignment(NamedTuple):
    """A query's alignment with one of its targets.

    Parameters
    ----------
    pairs : sequence of (int, int)
        Each match's position in the query and in the target. Both ascend.
    target : int, default=0
        Which of the targets it is.
    """

    pairs: Sequence[tuple[int, int]]
    target: int = 0


def _checked(y: Data) -> list[Alignment]:
    alignments = []
    for at, given in enumerate(y):
        pairs, target = given if isinstance(given, Alignment) else (given, 0)
        try:
            alignments.append(Alignment([(index(i), index(j)) for i, j in pairs], index(target)))
        except (TypeError, ValueError):
            raise ValueError(f"y[{at}] must be an Alignment or a list of pairs of positions. Got {given!r}.") from None
        if not all(0 <= number < 2**32 for number in chain([target], *pairs)):
            raise ValueError(f"y[{at}] is not a possible output for X[{at}]")
    return alignments


def _matches(y: Data) -> list[set[Any]]:
    return [{(target, pair) for pair in pairs} for pairs, target in _checked(y)]


@declared
class AlignmentModel(BuiltinModel):
    """Learns the scores of substitutions and gaps. Decoded by the Smith-Waterman or Needleman-Wunsch method.

    Each ``X[i]`` is a query and one or more targets, such as ``("GATTACA", "GCTACA")``; each is a string or a list of
    any letters. ``y[i]`` is an `Alignment`, or just its pairs if the target is the first. A letter that training never
    saw matches anything at a score of zero.

    `StructuredSVM.weights_` holds "substitutions", with a row for the query's letter and a column for the target's,
    "gap" for each skipped letter and "gap_open" for each run of them in one sequence.

    Parameters
    ----------
    local
        Whether the letters before the first match and after the last are skipped for free.
    affine
        Whether to learn "gap_open". Otherwise it is zero.
    loss
        "pairs" counts the matches that only one of two alignments has, and the score is the F1 of the matches.
        "target" is 1 for a wrong target, and the score is the share of right targets. It trains the true alignment to
        beat every alignment with the other targets, which act as decoys.

    Attributes
    ----------
    alphabet_ : list
        The letters seen in `fit`.
    """

    def __init__(self, *, local: bool = True, affine: bool = False, loss: Literal["pairs", "target"] = "pairs") -> None:
        self._store_parameters(locals())

    def _check_inputs(self, machine: Any, X: Data, *, reset: bool) -> list[list[list[Any]]]:
        for at, group in enumerate(X):
            if isinstance(group, str) or not np.iterable(group) or not all(map(np.iterable, group)):
                raise ValueError(f"X[{at}] must hold a query and at least one target. Got {group!r}.")
        return [[part.tolist() if isinstance(part, np.ndarray) else list(part) for part in group] for group in X]

    def _learn(self, X: Any, y: Data) -> None:
        if self.loss == "target" and all(len(group) < 3 for group in X):
            raise ValueError("loss='target' needs decoys, but no example has more than one target.")
        self.alphabet_ = sorted_if_possible(chain.from_iterable(chain.from_iterable(X)))

    def _examples(self, X: Any) -> object:
        letters = numbering(self.alphabet_)
        return SimpleNamespace(
            sequences=ragged([[letters.get(letter, len(letters)) for letter in part] for group in X for part in group]),
            counts=np.fromiter(map(len, X), np.uint32),
            letters=len(letters),
            local=self.local,
            affine=self.affine,
            loss=self.loss,
        )

    def _encode(self, X: Any, y: Data) -> Ragged:
        return ragged([[target, *chain.from_iterable(pairs)] for pairs, target in _checked(y)])

    def _decode(self, X: Any, outputs: Ragged) -> list[Alignment]:
        listed = pieces(outputs[0].tolist(), outputs[1])
        return [Alignment(list(zip(output[1::2], output[2::2], strict=True)), output[0]) for output in listed]

    def _name_weights(self, coef: Floats) -> dict[str, Any]:
        size = len(self.alphabet_)
        gap, gap_open = coef[size * size], coef[-1] if self.affine else 0.0
        return {"substitutions": coef[: size * size].reshape(size, size), "gap": gap, "gap_open": gap_open}

    def _losses(self, y: Data, found: Any) -> Floats:
        if self.loss == "target":
            return np.array([a.target != b.target for a, b in zip(_checked(y), found, strict=True)], float)
        return np.array([len(a ^ b) for a, b in zip(_matches(y), _matches(found), strict=True)], float)

    def _score(self, y: Data, found: Any) -> float:
        return float(1 - self._losses(y, found).mean()) if self.loss == "target" else f1(_matches(y), _matches(found))
