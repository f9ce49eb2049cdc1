"""Kernel classifiers."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from .._docstrings import documented
from .._inputs import Outcomes, check_features, class_outcomes, seed_from
from .._parameters import Rule
from .._probabilities import LogProbabilities, has_probabilities, wants_probabilities
from .._types import Array, ClassWeight, Data, Floats, Gamma, Kernel, KernelSolver, RandomState
from .._widemargin import KernelModel, linear_classes
from .base import KernelMachine
from .docstrings import COMMON_ATTRIBUTES, ENTRIES, REDUCTION_ENTRIES
from .several import REDUCTION_RULES, Reduction, as_table, label_outcomes, reduction_of

_ATTRIBUTES = f"classes_ class_weight_ margin_ {COMMON_ATTRIBUTES}"


class KernelClassifier(ClassifierMixin, KernelMachine):
    """A machine for each pair of classes, or a function for each class."""

    _width_attribute = "margin_"

    classes_: Array
    class_weight: ClassWeight
    decision_function_shape: Literal["ovr", "ovo"] = "ovr"
    break_ties: bool = False

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,)
            The class labels. `SVC` also takes a column of 0 and 1 for each of several labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        self._forget("_tie_order")
        before, outcomes = vars(self).get("classes_", ()), class_outcomes(self, y, weights)
        if self.warm_start and not np.array_equal(before, self.classes_):
            self._forget("_model")
        return outcomes

    def _has_pairs(self) -> bool:
        return "_weights" not in vars(self) and not self._fitted("_model").has_functions

    def _sign(self) -> float:
        return -1.0 if self._has_pairs() and len(self.classes_) == 2 else 1.0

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
        if self._has_pairs():
            by_class = len(self.classes_) > 2 and self.decision_function_shape == "ovr"
        else:
            by_class = len(self.classes_) > 2 and "_weights" not in vars(self)
        return self._evaluate(KernelModel.class_scores, X) if by_class else self._sign() * self._values(X)

    def predict(self, X: Data) -> Array:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        has_pairs = self._has_pairs()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if "_weights" in vars(self):
            winners: Array = linear_classes(self._flat_weights(), check_features(self, X, reset=False), self.n_jobs)
        elif has_pairs and self.break_ties and len(self.classes_) > 2:
            winners = self._evaluate(KernelModel.class_scores, X).argmax(axis=1)
        elif (
            order := vars(self).get("_tie_order")
        ) is not None:  # a model from LIBSVM gives ties to its earliest label
            winners = order[np.rint(self._evaluate(KernelModel.class_scores, X))[:, order].argmax(axis=1)]
        else:
            winners = self._evaluate(KernelModel.classify, X)
        return self.classes_.take(winners)


class CalibratableClassifier(LogProbabilities, KernelClassifier):
    """A classifier that can give probabilities."""

    probability: bool
    random_state: RandomState

    def _probability_seed(self) -> int | None:
        return seed_from(self.random_state) if wants_probabilities(self) else None

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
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


@documented(
    ENTRIES | REDUCTION_ENTRIES,
    f"code_ {_ATTRIBUTES}",
    C="float\nThe cost of a margin error. ``inf`` gives the hard margin.",
)
class SVC(CalibratableClassifier):
    """C-support vector classification.

    Minimises ``|w|^2 / 2 + C sum(weight * max(0, 1 - y f(x)))`` for each pair of classes, or for each of the binary
    problems that `multi_class` makes. A y with a column of 0 and 1 for each label has a machine for each. Where there
    are no pairs, the attributes have an entry, and `dual_coef_` a row, for each machine.
    """

    _rules: ClassVar[Mapping[str, Rule]] = REDUCTION_RULES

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
        multi_class: Literal["ovo", "ovr", "dag", "ecoc"] = "ovo",
        class_order: Data = None,
        code: Literal["dense", "sparse", "exhaustive"] | Data = "dense",
        decoding: Literal["hinge", "hamming"] = "hinge",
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
        self.multi_class = multi_class
        self.class_order = class_order
        self.code = code
        self.decoding = decoding
        self.solver = solver
        self.rank = rank
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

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
        """Predict the class of each row or, if y had a column for each label, which labels it has.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_labels)
        """
        return (self._values(X) > 0).astype(self._label_type) if "_label_type" in vars(self) else super().predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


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
