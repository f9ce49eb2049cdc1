"""Blocks of rows on Dask's workers, and rounds of work on them.

Each round's task is a pure function of a block, the last round's state and one message. So when a worker dies, Dask
rebuilds its share by running those tasks again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import dask
import dask.array
import distributed
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._common.features import FLOATS, readable
from .._common.types import Array, Data, Floats, Matrix
from .._widemargin import default_threads

_BLOCK_ROWS = 200_000
"""Data that are not yet a Dask collection are cut into blocks of at most this many rows."""
UNEXPOSED = {
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}
"""Dask serves HTTP even with no dashboard, and by default on every interface."""


@contextmanager
def connected(client: Any) -> Iterator[Any]:
    """The given client, or the current one, or that of a cluster of threads that lasts for the call."""
    try:
        client = distributed.get_client() if client is None else client
    except ValueError:
        # Threads need no guard in the user's script, and the core runs without the GIL.
        options: Any = {"processes": False, "n_workers": 1, "set_as_default": False, **UNEXPOSED}
        client = distributed.Client(threads_per_worker=default_threads(), **options)
    else:
        yield client
        return
    with client:
        yield client


def row_blocks(X: Data) -> list[Any]:
    """A Dask array's or data frame's blocks of whole rows, as delayed values."""
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, but it has {X.ndim}.")
    return list(X.rechunk({1: -1}).to_delayed().ravel() if isinstance(X, dask.array.Array) else X.to_delayed())


def as_matrix(block: Data) -> Matrix:
    """One block, as the core reads it."""
    block = block.tocsr() if hasattr(block, "tocsr") else block
    return check_array(block, accept_sparse="csr", dtype=FLOATS, order="C", ensure_min_samples=0)


def gathered(client: Any, values: Data) -> Data:
    """Targets or weights, in this process."""
    return client.compute(values).result() if dask.is_dask_collection(values) else values


class Shard(NamedTuple):
    """One block's part in one problem."""

    X: Matrix
    targets: Floats
    weights: Floats
    rows: Array
    """Their numbers among all rows, ascending."""


class Rows:
    """All blocks of X, and the count of what is sent about them."""

    def __init__(self, client: Any, X: Data) -> None:
        self.client, self.rounds, self.bytes = client, 0, 0
        names = list(getattr(X, "columns", ()))
        self.names = np.array(names, object) if names and all(isinstance(name, str) for name in names) else None
        if dask.is_dask_collection(X):
            self.blocks = client.compute([dask.delayed(as_matrix)(block) for block in row_blocks(X)])
        else:
            X = as_matrix(X)
            size = min(X.shape[0] // max(sum(client.nthreads().values()), 1) + 1, _BLOCK_ROWS)
            self.blocks = client.scatter([X[at : at + size] for at in range(0, max(X.shape[0], 1), size)], hash=False)
        shapes = client.gather(client.map(np.shape, self.blocks))
        self.edges = np.cumsum([0, *(shape[0] for shape in shapes)])
        self.shape = (int(self.edges[-1]), shapes[0][1])
        if any(shape[1] != self.shape[1] for shape in shapes):
            raise ValueError(f"The blocks of X have different numbers of features: {sorted({s[1] for s in shapes})}.")
        if self.shape[0] == 0:
            raise ValueError("X has 0 samples, but at least one is needed")

    def shards(self, targets: Floats, weights: Floats) -> "Shards":
        """The rows of positive weight, with their targets."""
        parts, sizes = [], []
        for block, start, end in zip(self.blocks, self.edges, self.edges[1:], strict=False):
            if size := int(np.count_nonzero(weights[start:end])):
                make = partial(_shard, targets[start:end], weights[start:end], start)
                parts.append(self.client.submit(make, block, pure=False))
                sizes.append(size)
        return Shards(self, parts, sizes)


def _shard(targets: Floats, weights: Floats, start: int, X: Matrix) -> Shard:
    kept = np.flatnonzero(weights)
    return Shard(X if len(kept) == len(weights) else X[kept], targets[kept], weights[kept], start + kept)


class Shards:
    """The shards of one problem, each with a state."""

    def __init__(self, rows: Rows, parts: list[Any], sizes: list[int]) -> None:
        self._rows, self._parts, self.sizes = rows, parts, sizes
        self._outcomes: list[Any] = [None] * len(parts)

    def round(self, step: Callable[..., tuple[Any, Any]], *message: Any) -> list[Any]:
        """Run ``step(shard, state, *message)``, which returns the new state and a reply. The first state is None."""
        client = self._rows.client
        self._outcomes = client.map(partial(_advance, step, message), self._parts, self._outcomes, pure=False)
        replies: list[Any] = client.gather(client.map(itemgetter(1), self._outcomes, pure=False))
        self._rows.rounds += 1
        self._rows.bytes += len(replies) * _size(message) + _size(replies)
        return replies

    def ask_first(self, question: Callable[[Shard, None], Any]) -> Any:
        return self._rows.client.submit(partial(_advance, question, ()), self._parts[0], None, pure=False).result()


def _advance(step: Callable[..., tuple[Any, Any]], message: tuple[Any, ...], shard: Shard, last: Any) -> Any:
    return step(*_aligned((shard, last and last[0], *message)))


def _aligned(value: Any) -> Any:
    """Arrays that came over the network may start at any byte, and the core cannot read those."""
    if isinstance(value, tuple):
        return type(value)(*map(_aligned, value)) if hasattr(value, "_fields") else tuple(map(_aligned, value))
    return readable(value) if isinstance(value, np.ndarray) or sparse.issparse(value) else value


def _size(value: Any) -> int:
    """The bytes in a message's arrays."""
    if sparse.issparse(value):
        return _size([value.data, value.indices, value.indptr])
    return sum(map(_size, value)) if isinstance(value, list | tuple) else int(getattr(value, "nbytes", 8))
