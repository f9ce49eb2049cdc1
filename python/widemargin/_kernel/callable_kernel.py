"""A kernel that is a Python function. Its samples may be anything that can be indexed, such as strings."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._types import Array, Data, Floats

_BLOCK_ENTRIES = 2**22
_DIAGONAL_BLOCK = 32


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


def evaluate(kernel: Callable[[Any, Any], Any], left: Data, right: Data) -> Floats:
    block = kernel(left, right)
    block = np.require(block.toarray() if sparse.issparse(block) else block, np.float64, ["C", "A", "E"])
    if block.shape != (count(left), count(right)):
        raise ValueError(
            f"The kernel must return one row for each of its first argument's {count(left)} samples and one column "
            f"for each of its second's {count(right)}. Got shape {block.shape}."
        )
    return np.asarray(block)


def _parts(samples: Data, size: int) -> Iterator[Data]:
    total = count(samples)
    return (take(samples, np.arange(start, min(start + size, total))) for start in range(0, total, size))


def blocks(kernel: Callable[[Any, Any], Any], samples: Data, vectors: Data) -> Iterator[Floats]:
    """Yield the kernel between the samples and the vectors, a block of rows at a time."""
    if count(vectors) == 0:
        yield np.empty((count(samples), 0))
    else:
        yield from (evaluate(kernel, part, vectors) for part in _parts(samples, _BLOCK_ENTRIES // count(vectors) + 1))


def against_support(samples: tuple[int, Callable[[Array, Array], Floats]], support: Array) -> Iterator[Floats]:
    """`blocks` for the training samples, in the form in which the core takes them."""
    total, block = samples
    for rows in _parts(np.arange(total), _BLOCK_ENTRIES // len(support) + 1):
        yield block(rows, support).reshape(len(rows), -1)


def diagonal(kernel: Callable[[Any, Any], Any], samples: Data) -> Floats:
    return np.concatenate([evaluate(kernel, part, part).diagonal() for part in _parts(samples, _DIAGONAL_BLOCK)])
