"""A grid search whose kernels and splits are spread over the workers."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import distributed
import numpy as np

from .. import model_selection
from .._common.types import Array, Data
from ..model_selection._scoring import Cell, Judge, score_candidates
from ..model_selection._task import Candidate, Task
from ._cluster import connected, gathered

_ALONG_A_PATH = ("C", "nu", "epsilon")


class GridSearchCV(model_selection.GridSearchCV):
    """`widemargin.model_selection.GridSearchCV` on a cluster, with its parameters and results.

    Every worker gets all rows. Candidates that share a kernel stay together, so that they still share work.
    """

    def fit(self, X: Data, y: Data = None, *, client: Any = None, **params: Any) -> Self:
        """Score the candidates on the workers, and refit the best in this process.

        Parameters
        ----------
        X : Dask collection or array-like of shape (n_samples, n_features)
            The rows. They are gathered, and sent to every worker.
        y : Dask collection or array-like of shape (n_samples,), default=None
            The labels or targets.
        client : distributed.Client, default=None
            By default the current client or, if there is none, a local cluster that lasts for the call.
        **params : dict
            As for the ordinary search.

        Returns
        -------
        self
            The fitted search.
        """
        with connected(client) as self._client:
            try:
                X, y = gathered(self._client, X), gathered(self._client, y)
                return super().fit(X, y, **{name: gathered(self._client, value) for name, value in params.items()})
            finally:
                del self._client

    def _cells(self, task: Task, judge: Judge, candidates: Sequence[Candidate], progress: Any) -> list[list[Cell]]:
        groups: dict[Hashable, list[int]] = {}
        for number, candidate in enumerate(candidates):
            key = tuple(
                (name, id(value)) for name, value in candidate.items() if name.split("__")[-1] not in _ALONG_A_PATH
            )
            groups.setdefault(key, []).append(number)
        # Splits are divided too while that leaves too few tasks to keep every thread busy.
        pieces = -(-3 * sum(self._client.nthreads().values()) // len(groups))
        batches = np.array_split(np.arange(len(task.splits)), min(max(pieces, 1), len(task.splits)))
        (shared,) = self._client.scatter([(replace(task, n_jobs=1), judge)], broadcast=True, hash=False)
        jobs = {
            self._client.submit(partial(_score, [candidates[at] for at in group], batch), shared, pure=False): (
                group,
                batch,
            )
            for group in groups.values()
            for batch in batches
        }
        cells: dict[tuple[int, int], Cell] = {}
        for job in distributed.as_completed(jobs, loop=self._client.loop):
            group, batch = jobs[job]
            for number, row in zip(group, job.result(), strict=True):
                cells.update({(number, split): cell for split, cell in zip(batch, row, strict=True)})
            if progress:
                progress(len(cells) / len(candidates) / len(task.splits))
        return [[cells[candidate, split] for split in range(len(task.splits))] for candidate in range(len(candidates))]


def _score(candidates: list[Candidate], splits: Array, shared: tuple[Task, Judge]) -> list[list[Cell]]:
    task, judge = shared
    return score_candidates(replace(task, splits=[task.splits[at] for at in splits]), judge, candidates, "all", None)
