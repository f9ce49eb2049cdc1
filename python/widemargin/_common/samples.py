"""Counts, picks and joins samples in any container, be they rows of numbers or objects such as strings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config

from .types import Array, Data, Matrix


def count(samples: Data) -> int:
    return int(samples.shape[0]) if hasattr(samples, "shape") else len(samples)


def indexable(samples: Data) -> Data:
    samples = samples.tocsr() if sparse.issparse(samples) else samples
    if not (hasattr(samples, "shape") or hasattr(samples, "__len__")) or count(samples) == 0:
        raise ValueError(f"X must be a sequence of at least one sample. Got {samples!r}.")
    return samples


def take(samples: Data, rows: Array) -> Data:
    """Return some rows, in the container that the samples came in."""
    if hasattr(samples, "iloc"):
        return samples.iloc[rows]
    return samples[rows] if hasattr(samples, "shape") else [samples[row] for row in rows]


def stack(blocks: Sequence[Data]) -> Matrix:
    """Return the blocks' rows in one matrix, which is CSR if any block is sparse."""
    if not any(map(sparse.issparse, blocks)):
        return np.concatenate(blocks)
    return sparse.vstack([b if sparse.issparse(b) else sparse.csr_array(np.asarray(b)) for b in blocks], "csr")


def dense(matrix: Data) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def csr(*arguments: Any, **options: Any) -> Matrix:
    """Make a CSR container of the kind that scikit-learn is set to return."""
    kind = sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix
    return kind(*arguments, **options)
