"""An estimator, its data and their splits: what every candidate is judged on."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, get_tags, indexable

from .._common.samples import count
from .._common.types import Array, Data

Candidate: TypeAlias = dict[str, Any]


class Split:
    """One division of the rows, by their numbers from zero."""

    def __init__(self, train: Array, test: Array, rows: int) -> None:
        self.test, self._rows = test, rows
        # The usual training rows are not stored, since leaving one out would then take rows x rows numbers.
        is_rest = len(train) + len(test) == rows and np.array_equal(train, self._rest())
        self._train = None if is_rest else train

    def _rest(self) -> Array:
        is_kept = np.ones(self._rows, bool)
        is_kept[self.test] = False
        return is_kept.nonzero()[0]

    @property
    def train(self) -> Array:
        return self._rest() if self._train is None else self._train


@dataclass
class Task:
    """What a search or a cross-validation was given."""

    estimator: Any
    X: Data
    y: Data
    splits: list[Split]
    fit_params: dict[str, Any] = field(default_factory=dict)
    n_jobs: int | None = None

    @classmethod
    def split_by(cls, cv: Any, estimator: Any, X: Data, y: Data, split_params: dict[str, Any], **rest: Any) -> "Task":
        X, y = indexable(X, y)
        rows = np.arange(count(X))
        splits = check_cv(cv, y, classifier=is_classifier(estimator)).split(X, y, **split_params)
        # Indexing also takes masks and negative numbers, and refuses a row that is not there.
        numbered = [Split(rows[train], rows[test], len(rows)) for train, test in splits]
        if not numbered:
            raise ValueError("No fits were performed. Was the CV iterator empty?")
        return cls(estimator, X, y, numbered, **rest)

    def configured(self, candidate: Candidate) -> Any:
        """An unfitted estimator with these parameters."""
        return clone(self.estimator).set_params(**clone(candidate, safe=False))

    def rows(self, estimator: Any, rows: Array, train: Array) -> tuple[Data, Data]:
        """These rows of X and y. A precomputed kernel keeps the columns of the training rows."""
        X = _safe_indexing(self.X, rows)
        if get_tags(estimator).input_tags.pairwise:
            if getattr(self.X, "shape", None) != (count(self.X),) * 2:
                raise ValueError("X should be a square kernel matrix, as an array or a sparse matrix.")
            X = _safe_indexing(X, train, axis=1)
        return X, None if self.y is None else _safe_indexing(self.y, rows)

    def select(self, params: dict[str, Any], rows: Array) -> dict[str, Any]:
        """These rows of each parameter that has an entry for every row."""

        def is_by_row(value: Any) -> bool:
            is_sequence = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
            return is_sequence and count(value) == count(self.X)

        return {
            name: _safe_indexing(indexable(value)[0], rows) if is_by_row(value) else value
            for name, value in params.items()
        }
