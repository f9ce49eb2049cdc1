"""Invariances, through virtual support vectors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ._docstrings import documented
from ._estimator import Report
from ._inputs import Outcomes
from ._kernel.as_svc import solve_as_svc
from ._kernel.classifiers import KernelClassifier
from ._kernel.docstrings import COMMON_ATTRIBUTES, ENTRIES
from ._parameters import BOOL, FLOAT, NONE, RULES, Rule, integer, one_of
from ._types import Array, ClassWeight, Data, Gamma, Matrix
from ._widemargin import Controls

Transform = Callable[[Any], Any]

_SHAPE = Rule(
    "a tuple of a height, a width and perhaps a number of channels",
    lambda value: isinstance(value, tuple | list) and len(value) in (2, 3) and all(map(integer(1).accepts, value)),
)
_FUNCTIONS = Rule("a list of functions", lambda value: isinstance(value, tuple | list) and all(map(callable, value)))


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


@documented(
    ENTRIES,
    f"classes_ class_weight_ n_virtual_ support_transforms_ {COMMON_ATTRIBUTES}",
    transforms="""list of callables or None
        Functions that keep a row's class. Each takes some rows, as an array or a CSR matrix like X, and returns as
        many changed ones.""",
    image_shape="""tuple of int or None
        The height, the width and perhaps the channels of the image in each row. It adds shifts to the transforms.""",
    max_shift="int\nImages are shifted by up to this many pixels up, down, left and right.",
    diagonal_shifts="bool\nWhether they are also shifted along both axes at once.",
    background="float or None\nThe value of the pixels that a shift uncovers. None repeats the image's edge.",
    C="float\nThe cost of a margin error. ``inf`` gives the hard margin.",
    kernel='{"linear", "poly", "rbf", "sigmoid", "laplacian"}\nThe kernel. Both fits use the `gamma` of the first.',
    max_time="float or None\nSeconds after which each of the two fits stops, warns and keeps what it has.",
    n_virtual_="int\nThe number of changed copies that the second fit was given.",
    support_="ndarray of shape (n_SV,)\nThe training row that each support vector is, or was made from.",
    support_transforms_="""ndarray of shape (n_SV,)
        The number of the transform that made each one, with the shifts last; -1 for a row as it was.""",
)
class VirtualSVC(KernelClassifier):
    """A support vector classifier that learns to ignore some changes of its input.

    Fits an `SVC`, applies each transform to its support vectors, and fits again on those and their changed copies. A
    copy has the class and the weight of its source, and is left out if it equals that.
    """

    _rules: ClassVar[Mapping[str, Rule]] = {
        **RULES,
        "transforms": NONE | _FUNCTIONS,
        "image_shape": NONE | _SHAPE,
        "max_shift": integer(1),
        "diagonal_shifts": BOOL,
        "background": NONE | FLOAT,
        "kernel": one_of("linear", "poly", "rbf", "sigmoid", "laplacian"),
    }
    warm_start = False

    def __init__(
        self,
        transforms: Sequence[Transform] | None = None,
        *,
        image_shape: Sequence[int] | None = None,
        max_shift: int = 1,
        diagonal_shifts: bool = False,
        background: float | None = None,
        C: float = 1.0,
        kernel: Literal["linear", "poly", "rbf", "sigmoid", "laplacian"] = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self.transforms = transforms
        self.image_shape = image_shape
        self.max_shift = max_shift
        self.diagonal_shifts = diagonal_shifts
        self.background = background
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.n_jobs = n_jobs
        self.max_time = max_time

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
        transforms = [*(self.transforms or ()), *self._shifts(samples.shape[1])]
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
        X = sparse.vstack(parts, "csr") if sparse.issparse(samples) else np.concatenate(parts)
        weights = None if outcomes.sample_weight is None else outcomes.sample_weight[origins]
        outcomes = outcomes._replace(sample_weight=weights, labels=np.asarray(outcomes.labels)[origins])
        reports = [*reports, *solve_as_svc(self, X, outcomes, controls, gamma=self._model.gamma)]
        self.fit_status_ = int(any(report[0] != "converged" for report in reports))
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
    if sparse.issparse(vectors):
        return type(vectors)(copies)
    return copies.toarray() if sparse.issparse(copies) else copies
