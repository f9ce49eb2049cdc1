"""Learning with privileged information."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np

from ._docstrings import documented
from ._estimator import Report
from ._inputs import Outcomes
from ._kernel.as_svc import solve_as_svc
from ._kernel.classifiers import SVC, KernelClassifier
from ._kernel.docstrings import COMMON_ATTRIBUTES, ENTRIES
from ._parameters import FLOAT, RULES, Rule
from ._types import ClassWeight, Data, Floats, Gamma, Kernel
from ._widemargin import Controls, privileged

_KERNEL_PARAMETERS = ("kernel", "degree", "gamma", "coef0")


@documented(
    ENTRIES,
    f"classes_ class_weight_ {COMMON_ATTRIBUTES}",
    C="float\nThe cost of a unit of slack.",
    privileged_penalty="""float
        The factor on the slack function's squared norm. A higher one makes the slacks smoother in the privileged
        features.""",
    privileged_kernel="str or callable\nThe kernel of the slack function, with the choices of `kernel`.",
    privileged_degree="int\nIts `degree`.",
    privileged_gamma='{"scale", "auto"} or float\nIts `gamma`.',
    privileged_coef0="float\nIts `coef0`.",
)
class PrivilegedSVC(KernelClassifier):
    """Vapnik's SVM+, which learns from extra features that are known in training alone.

    For each pair of classes, minimises ``|w|^2 / 2 + privileged_penalty |v|^2 / 2 + C sum(weight * slack)`` subject to
    ``y f(x) >= 1 - slack`` and ``slack >= 0``, where ``slack = v . phi(z) + c`` is a function of the privileged
    features z. So they tell the machine which rows are hard, and prediction does not need them.
    """

    _rules: ClassVar[Mapping[str, Rule]] = {
        **RULES,
        **{f"privileged_{name}": RULES[name] for name in _KERNEL_PARAMETERS},
        "privileged_penalty": FLOAT,
    }
    warm_start = False

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        privileged_penalty: float = 1.0,
        privileged_kernel: Kernel = "rbf",
        privileged_degree: int = 3,
        privileged_gamma: Gamma = "scale",
        privileged_coef0: float = 0.0,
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
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.privileged_penalty = privileged_penalty
        self.privileged_kernel = privileged_kernel
        self.privileged_degree = privileged_degree
        self.privileged_gamma = privileged_gamma
        self.privileged_coef0 = privileged_coef0
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.n_jobs = n_jobs
        self.max_time = max_time

    def fit(self, X: Data, y: Data, X_privileged: Data = None, sample_weight: Data = None) -> Self:  # type: ignore[override]
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            The class labels.
        X_privileged : array-like or sparse matrix of shape (n_samples, n_privileged_features), default=None
            The privileged features; a vector is one feature. Without them, each row has a slack of its own, and the
            model is that of `SVC`.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        return self._fit(X, (y, X_privileged), sample_weight)

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        # The privileged features travel in the place that a classifier leaves empty.
        return super()._outcomes(y[0], weights)._replace(targets=y[1])

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        features: Data = outcomes.targets
        if features is None:
            return solve_as_svc(self, samples, outcomes, controls)
        teacher = SVC(**{name: getattr(self, f"privileged_{name}") for name in _KERNEL_PARAMETERS})
        try:
            if not callable(teacher.kernel) and np.ndim(features) == 1:
                features = np.reshape(np.asarray(features), (-1, 1))
            features = teacher._training_samples(features)[1]
        except ValueError as error:
            raise ValueError(f"In X_privileged: {error}") from error
        outcomes = outcomes._replace(targets=None)
        self._model, reports, _ = privileged.fit(self, samples, (features, teacher), outcomes, controls)
        self._record(reports)
        return reports
