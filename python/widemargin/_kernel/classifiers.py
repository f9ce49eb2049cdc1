"""Kernel classifiers."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from .._docstrings import documented
from .._inputs import Outcomes, class_outcomes, seed_from
from .._types import Array, ClassWeight, Data, Floats, Gamma, Kernel, KernelSolver, RandomState
from .._widemargin import KernelModel
from .base import KernelMachine
from .docstrings import COMMON_ATTRIBUTES, ENTRIES

_ATTRIBUTES = f"classes_ class_weight_ margin_ {COMMON_ATTRIBUTES}"


class KernelClassifier(ClassifierMixin, KernelMachine):
    """One machine for each pair of classes, and a vote among them."""

    _width_attribute = "margin_"

    classes_: Array
    class_weight: ClassWeight
    decision_function_shape: Literal["ovr", "ovo"]
    break_ties: bool

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        before, outcomes = vars(self).get("classes_", ()), class_outcomes(self, y, weights)
        if self.warm_start and not np.array_equal(before, self.classes_):
            self.__dict__.pop("_model", None)
        return outcomes

    def _sign(self) -> float:
        return -1.0 if len(self.classes_) == 2 else 1.0

    def decision_function(self, X: Data) -> Floats:
        """Evaluate the decision function, in float64.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,), (n_samples, n_classes) or (n_samples, n_pairs)
            With two classes, a positive value means ``classes_[1]``. With more, see `decision_function_shape`; a
            pair's positive value means its first class.
        """
        self._fitted("_model")
        if len(self.classes_) == 2:
            return -self._evaluate(KernelModel.values, X).ravel()
        by_class = self.decision_function_shape == "ovr"
        return self._evaluate(KernelModel.class_scores if by_class else KernelModel.values, X)

    def predict(self, X: Data) -> Array:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        self._fitted("_model")
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and len(self.classes_) > 2:
            winners: Array = self._evaluate(KernelModel.class_scores, X).argmax(axis=1)
        else:
            winners = self._evaluate(KernelModel.classify, X)
        return self.classes_.take(winners)


def _has_probabilities(estimator: Any) -> bool:
    if estimator.probability is not True and estimator.probability is not np.True_:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class CalibratableClassifier(KernelClassifier):
    """A classifier that can give probabilities."""

    probability: bool
    random_state: RandomState

    def _probability_seed(self) -> int | None:
        return seed_from(self.random_state) if hasattr(self, "predict_proba") else None

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Data) -> Floats:
        """Estimate each class's probability. The most probable class is the one that `predict` gives.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        if self._fitted("_model").calibration() is None:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")
        return self._evaluate(KernelModel.probabilities, X)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Data) -> Floats:
        """Return the logarithm of `predict_proba`."""
        logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms


@documented(ENTRIES, _ATTRIBUTES, C="float\nThe cost of a margin error. ``inf`` gives the hard margin.")
class SVC(CalibratableClassifier):
    """C-support vector classification.

    For each pair of classes, minimises ``|w|^2 / 2 + C sum(weight * max(0, 1 - y f(x)))``.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: RandomState = None,
        solver: KernelSolver = "auto",
        rank: int | None = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.solver = solver
        self.rank = rank
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _machine(self) -> tuple[str, list[float]]:
        return "svc", [self.C]


@documented(
    ENTRIES,
    _ATTRIBUTES,
    nu="float\nAn upper bound on the share of margin errors, and a lower bound on the share of support vectors.",
)
class NuSVC(CalibratableClassifier):
    """nu-support vector classification.

    For each pair of classes, minimises ``|w|^2 / 2 - nu n r + sum(weight * max(0, r - y f(x)))``, where n is the
    total weight, and then divides f by r. `tol`, `objective_` and `optimality_gap_` refer to the problem before that
    division. Class weights act as sample weights.
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: RandomState = None,
        solver: KernelSolver = "auto",
        rank: int | None = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.solver = solver
        self.rank = rank
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _machine(self) -> tuple[str, list[float]]:
        return "nu_svc", [self.nu]
