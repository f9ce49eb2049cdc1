"""A kernel that is a Python function. Its samples may be anything that can be indexed, such as strings."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._common.samples import count, dense, take
from .._common.types import Array, Data, Floats

_BLOCK_ENTRIES = 2**22
_DIAGONAL_BLOCK = 32


def evaluate(kernel: Callable[[Any, Any], Any], left: Data, right: Data) -> Floats:
    block = np.require(dense(kernel(left, right)), np.float64, ["C", "A", "E"])
    if block.shape != (count(left), count(right)):
        raise ValueError(
            f"The kernel must return one row for each of its first argument's {count(left)} samples and one column "
            f"for each of its second's {count(right)}. Got shape {block.shape}."
        )
    return np.asarray(block)


def for_core(kernel: Callable[[Any, Any], Any], samples: Data) -> tuple[int, Callable[[Array, Array], Floats]]:
    """The training samples as the core takes them: their number, and a function from positions to a flat block."""
    return count(samples), lambda rows, columns: evaluate(kernel, take(samples, rows), take(samples, columns)).ravel()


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
    """`blocks` for the result of `for_core`."""
    total, block = samples
    for rows in _parts(np.arange(total), _BLOCK_ENTRIES // len(support) + 1):
        yield block(rows, support).reshape(len(rows), -1)


def diagonal(kernel: Callable[[Any, Any], Any], samples: Data) -> Floats:
    return np.concatenate([evaluate(kernel, part, part).diagonal() for part in _parts(samples, _DIAGONAL_BLOCK)])
