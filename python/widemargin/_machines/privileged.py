"""Learning with privileged information."""

from functools import partial
from typing import Any, Self

import numpy as np

from .._base.kernel_roles import KernelClassifier
from .._base.persistence import machine
from .._common.outcomes import Outcomes
from .._common.types import ClassWeight, Data, Degree, Gamma, Jobs, Kernel, Limit, Report, ValueShape, Verbose
from .._widemargin import Controls, privileged
from .svc import SVC, solve_as_svc


@machine
class PrivilegedSVC(KernelClassifier):
    """Vapnik's SVM+, which learns from extra features that are known in training alone.

    For each pair of classes, minimises ``|w|^2 / 2 + privileged_penalty |v|^2 / 2 + C sum(weight * slack)`` subject to
    ``y f(x) >= 1 - slack`` and ``slack >= 0``, where ``slack = v . phi(z) + c`` is a function of the privileged
    features z. So they tell the machine which rows are hard, and prediction does not need them.

    Parameters
    ----------
    C
        The cost of a unit of slack.
    privileged_penalty
        The factor on the slack function's squared norm. A higher one makes the slacks smoother in the privileged
        features.
    privileged_kernel
        The kernel of the slack function, with the choices of `kernel`.
    privileged_degree
        Its `degree`.
    privileged_gamma
        Its `gamma`.
    privileged_coef0
        Its `coef0`.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        privileged_penalty: float = 1.0,
        privileged_kernel: Kernel = "rbf",
        privileged_degree: Degree = 3,
        privileged_gamma: Gamma = "scale",
        privileged_coef0: float = 0.0,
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

    def fit(self, X: Data, y: Data, X_privileged: Data = None, sample_weight: Data = None) -> Self:  # type: ignore[override]
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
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
            The fitted estimator.
        """
        return self._fit(partial(self._train, solve=partial(self._solve_with, X_privileged)), X, y, sample_weight)

    def _solve_with(self, features: Data, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        if features is None:
            return solve_as_svc(self, samples, outcomes, controls)
        teacher = SVC(**{name: getattr(self, f"privileged_{name}") for name in ("kernel", "degree", "gamma", "coef0")})
        try:
            if not callable(teacher.kernel) and np.ndim(features) == 1:
                features = np.reshape(np.asarray(features), (-1, 1))
            features = teacher._training_samples(features)[1]
        except ValueError as error:
            raise ValueError(f"In X_privileged: {error}") from error
        return self._keep(*privileged.fit(self, samples, (features, teacher), outcomes, controls)[:2])
