"""A kernel model that was found elsewhere, by scikit-learn or on a cluster."""

from typing import NamedTuple

from scipy import sparse

from .._common.types import Array, Floats, Matrix
from .._widemargin import assemble_kernel_model
from .kernel import KernelMachine


class KernelParts(NamedTuple):
    """A kernel model as the core takes it."""

    task: str
    kernel: tuple[str, float, float, int]
    vectors: Matrix | None
    samples: int
    support: Array
    class_sizes: list[int]
    coefficients: Floats
    intercepts: list[float]
    calibration: tuple[list[float], list[float]] | None

    def give_to(self, estimator: KernelMachine, shape: tuple[int, ...]) -> None:
        """Make this the estimator's model, as if it had been fitted on data of that shape."""
        estimator._attach_model(assemble_kernel_model(self))
        estimator._record_source(shape, sparse.issparse(self.vectors))
