"""Support vector classification, with a cost C or a share nu."""

from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from sklearn.exceptions import NotFittedError

from .._base.kernel_roles import KernelClassifier
from .._base.persistence import machine
from .._base.probabilities import ClassProbabilities, wants_probabilities
from .._common.outcomes import Outcomes, as_table
from .._common.parameters import seed_from
from .._common.rules import such_as
from .._common.types import (
    Array,
    ClassWeight,
    Count,
    Data,
    Degree,
    Floats,
    Gamma,
    Jobs,
    Kernel,
    KernelSolver,
    Limit,
    Probability,
    RandomState,
    Report,
    ValueShape,
    Verbose,
)
from .._widemargin import Controls
from .reductions import Reduction, label_outcomes, reduction_of

ArrayLike: TypeAlias = Annotated[Any, such_as("array-like", lambda v: isinstance(v, list | tuple) or np.ndim(v) > 0)]


class MarginClassifier(ClassProbabilities, KernelClassifier):
    """What `SVC` and `NuSVC` share.

    Parameters
    ----------
    probability
        Whether to calibrate `predict_proba`, by Platt's method on five folds. Each intercept then moves to where its
        pair's probability is a half, and with more than two classes the class scores are log-probabilities.

    Attributes
    ----------
    margin_ : ndarray of shape (n_pairs,)
        The distance in feature space from the boundary to the margin.
    """

    _width_attribute = "margin_"

    random_state: RandomState

    def _probability_seed(self) -> int | None:
        return seed_from(self.random_state) if wants_probabilities(self) else None

    def _probabilities(self, X: Data) -> Floats:
        if self._fitted("_model").calibration() is None:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")
        # LIBSVM's coupling stops early, at a point that depends on the order of its classes.
        order = self._tie_order.tolist() if "_tie_order" in self.__dict__ else None
        return self._evaluate(lambda model, rows, n_jobs: model.probabilities(rows, n_jobs, order), X)


@machine
class SVC(MarginClassifier):
    """C-support vector classification.

    Minimises ``|w|^2 / 2 + C sum(weight * max(0, 1 - y f(x)))`` for each pair of classes, or for each of the binary
    problems that `multi_class` makes. A y with a column of 0 and 1 for each label has a machine for each. Where there
    are no pairs, the attributes have an entry, and `dual_coef_` a row, for each machine.

    Parameters
    ----------
    random_state
        Seeds the folds of ``probability=True``, and a random code. None is a fixed seed.
    multi_class
        A machine for each pair of classes and a vote; for each class against the rest; for each pair, of which a row
        meets only ``n_classes - 1``; or for each column of `code`. Two classes always have one machine.
    class_order : array-like of shape (n_classes,) or None
        For "dag", the labels in a list whose first meets its last, until one is left. None is `classes_`.
    code : {'dense', 'sparse', 'exhaustive'} or array-like of shape (n_classes, n_columns)
        For "ecoc": ``10 log2(n_classes)`` random splits of all classes, ``15 log2(n_classes)`` of half of them, all
        splits of up to 12 classes, or a matrix of -1, 1 and, to leave a class out, 0.
    decoding
        For "ecoc", whether a class's distance sums the machines' hinge losses or counts their wrong signs.

    Attributes
    ----------
    code_ : ndarray of shape (n_classes, n_columns)
        For "ecoc", the output code.

    Examples
    --------
    >>> from widemargin import SVC
    >>> model = SVC(kernel="linear", C=10).fit([[0], [1], [3], [4]], ["low", "low", "high", "high"])
    >>> model.predict([[1.5], [2.5]]).tolist()
    ['low', 'high']
    >>> model.support_vectors_.tolist()
    [[3.0], [1.0]]
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: Probability = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        decision_function_shape: ValueShape = "ovr",
        break_ties: bool = False,
        random_state: RandomState = None,
        multi_class: Literal["ovo", "ovr", "dag", "ecoc"] = "ovo",
        class_order: ArrayLike | None = None,
        code: Literal["dense", "sparse", "exhaustive"] | ArrayLike = "dense",
        decoding: Literal["hinge", "hamming"] = "hinge",
        solver: KernelSolver = "auto",
        rank: Count | None = None,
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return "svc", [self.C]

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        self._forget("_label_type", "_tie_order")
        if (table := as_table(y)) is None:
            return super()._outcomes(y, weights)
        self._label_type = table.dtype.str
        return label_outcomes(self, table, weights)

    def _reduction(self) -> Reduction | None:
        return None if self.multi_class == "ovo" else reduction_of(self)

    @property
    def code_(self) -> Array:
        if (code := self._vector_model().code()) is None:
            raise AttributeError("code_ is only available with multi_class='ecoc' and more than two classes")
        return np.array(code[0], np.int8)

    def predict(self, X: Data) -> Array:
        if "_label_type" in self.__dict__:
            return (self._values(X) > 0).astype(self._label_type)
        return super().predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@machine
class NuSVC(MarginClassifier):
    """Nu-support vector classification.

    For each pair of classes, minimises ``|w|^2 / 2 - nu n r + sum(weight * max(0, r - y f(x)))``, where n is the
    total weight, and then divides f by r. `tol`, `objective_` and `optimality_gap_` refer to the problem before that
    division. Class weights act as sample weights.

    Parameters
    ----------
    nu
        An upper bound on the share of margin errors, and a lower bound on the share of support vectors.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from widemargin import NuSVC
    >>> X, y = load_iris(return_X_y=True)
    >>> len(NuSVC(nu=0.4).fit(X, y).support_) >= 0.4 * len(X)
    True
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: Probability = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        decision_function_shape: ValueShape = "ovr",
        break_ties: bool = False,
        random_state: RandomState = None,
        solver: KernelSolver = "auto",
        rank: Count | None = None,
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return "nu_svc", [self.nu]


def solve_as_svc(
    estimator: KernelClassifier, samples: Any, outcomes: Outcomes, controls: Controls, **changes: Any
) -> list[Report]:
    """Give `estimator` the model of an `SVC` that has the parameters which the two share."""
    shared = {name: getattr(estimator, name) for name in estimator._parameters if name in SVC._parameters}
    plain = SVC(**(shared | changes))
    reports = plain._solve(samples, outcomes, controls)
    return estimator._keep(plain._model, reports)
