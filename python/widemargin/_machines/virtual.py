"""Invariances, through virtual support vectors."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Annotated, Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._base.estimator import status_of
from .._base.kernel_roles import KernelClassifier
from .._base.persistence import machine
from .._common.outcomes import Outcomes
from .._common.rules import CALLABLE, integer, sequence_of, such_as
from .._common.samples import dense, stack
from .._common.types import (
    Array,
    BuiltInKernel,
    ClassWeight,
    Count,
    Data,
    Degree,
    Gamma,
    Jobs,
    Limit,
    Matrix,
    Report,
    ValueShape,
    Verbose,
)
from .._widemargin import Controls
from .svc import solve_as_svc

Transform: TypeAlias = Callable[[Any], Any]
Transforms: TypeAlias = Annotated[Sequence[Transform], sequence_of("list of functions", CALLABLE)]
_SIDES = sequence_of("tuple", integer(1))
Shape: TypeAlias = Annotated[
    Sequence[int], such_as("tuple of two or three positive ints", lambda v: _SIDES.accepts(v) and len(v) in (2, 3))
]


def _shifted(X: Matrix, shape: Sequence[int], down: int, right: int, background: float | None) -> Matrix:
    """Each row's image, moved by some pixels."""
    pixels = np.arange(X.shape[1]).reshape(shape[0], shape[1], -1)
    rows, columns = np.arange(shape[0]) - down, np.arange(shape[1]) - right
    moved = X[:, pixels[np.ix_(rows.clip(0, shape[0] - 1), columns.clip(0, shape[1] - 1))].ravel()]
    if background is None:
        return moved
    border = np.ones(pixels.shape, bool)
    border[np.ix_((rows >= 0) & (rows < shape[0]), (columns >= 0) & (columns < shape[1]))] = False
    is_new = border.ravel()
    if sparse.issparse(X):
        filling = sparse.csr_array(np.full((X.shape[0], 1), background)) @ sparse.csr_array(is_new[None] * 1.0)
        return sparse.csr_array(moved.multiply(~is_new)) + filling
    return np.where(is_new, background, moved)


@machine
class VirtualSVC(KernelClassifier):
    """A support vector classifier that learns to ignore some changes of its input.

    Fits an `SVC`, applies each transform to its support vectors, and fits again on those and their changed copies. A
    copy has the class and the weight of its source, and is left out if it equals that.

    Parameters
    ----------
    transforms
        Functions that keep a row's class. Each takes some rows, as an array or a CSR matrix like X, and returns as
        many changed ones.
    image_shape
        The height, the width and perhaps the channels of the image in each row. It adds shifts to the transforms.
    max_shift
        Images are shifted by up to this many pixels up, down, left and right.
    diagonal_shifts
        Whether they are also shifted along both axes at once.
    background
        The value of the pixels that a shift uncovers. None repeats the image's edge.
    kernel
        The kernel. Both fits use the `gamma` of the first.
    max_time
        Seconds after which each of the two fits stops, warns and keeps what it has.

    Attributes
    ----------
    n_virtual_ : int
        The number of changed copies that the second fit was given.
    support_ : ndarray of shape (n_SV,)
        The training row that each support vector is, or was made from.
    support_transforms_ : ndarray of shape (n_SV,)
        The number of the transform that made each one, with the shifts last; -1 for a row as it was.
    """

    def __init__(
        self,
        transforms: Transforms | None = None,
        *,
        image_shape: Shape | None = None,
        max_shift: Count = 1,
        diagonal_shifts: bool = False,
        background: float | None = None,
        C: float = 1.0,
        kernel: BuiltInKernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        decision_function_shape: ValueShape = "ovr",
        break_ties: bool = False,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _shifts(self, features: int) -> Iterator[Transform]:
        if (shape := self.image_shape) is None:
            return
        if np.prod(shape) != features:
            raise ValueError(f"image_shape={shape!r} has {np.prod(shape)} values, but X has {features} features.")
        if self.max_shift >= max(shape[:2]):
            raise ValueError(f"max_shift={self.max_shift} would move an image of shape {shape!r} out of its frame.")
        if not np.isfinite(self.background or 0):
            raise ValueError(f"background must be finite. Got {self.background}.")
        reaches = (min(self.max_shift, side - 1) for side in shape[:2])
        for down, right in product(*(range(-reach, reach + 1) for reach in reaches)):
            if (down or right) and (self.diagonal_shifts or not (down and right)):
                yield partial(_shifted, shape=shape, down=down, right=right, background=self.background)

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        transforms = [*(() if self.transforms is None else self.transforms), *self._shifts(samples.shape[1])]
        reports = solve_as_svc(self, samples, outcomes, controls)
        rows = np.sort(self._model.support())
        parts, sources = [vectors := samples[rows]], [rows]
        for number, transform in enumerate(transforms if rows.size else ()):
            copies = _checked_copies(transform(vectors.copy()), vectors, number)
            changed = np.flatnonzero((copies != vectors).sum(axis=1))
            parts.append(copies[changed])
            sources.append(rows[changed])
        origins = np.concatenate(sources)
        self.n_virtual_ = len(origins) - len(rows)
        if self.n_virtual_ == 0:
            self._origins = self._model.support(), np.full(len(rows), -1)
            return reports
        weights = None if outcomes.sample_weight is None else outcomes.sample_weight[origins]
        outcomes = outcomes._replace(sample_weight=weights, labels=np.asarray(outcomes.labels)[origins])
        reports = [*reports, *solve_as_svc(self, stack(parts), outcomes, controls, gamma=self._model.gamma)]
        self.fit_status_ = status_of(reports)
        numbers = np.repeat(np.arange(len(sources)) - 1, list(map(len, sources)))
        self._origins = origins[self._model.support()], numbers[self._model.support()]
        return reports

    @cached_property
    def support_(self) -> Array:
        support: Array = self._fitted("_origins")[0].copy()
        return support

    @cached_property
    def support_transforms_(self) -> Array:
        numbers: Array = self._fitted("_origins")[1].copy()
        return numbers


def _checked_copies(copies: Data, vectors: Matrix, number: int) -> Matrix:
    """A transform's result, in the form of its input."""
    if np.shape(copies) != vectors.shape:
        raise ValueError(f"transforms[{number}] was given shape {vectors.shape}, but returned {np.shape(copies)}.")
    copies = check_array(copies, accept_sparse="csr", dtype=vectors.dtype, input_name=f"from transforms[{number}]")
    return type(vectors)(copies) if sparse.issparse(vectors) else dense(copies)
