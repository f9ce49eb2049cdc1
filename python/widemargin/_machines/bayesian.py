"""The Bayesian support vector machine."""

from typing import Annotated, Any, Literal

import numpy as np

from .._base.functions import FunctionClassifier
from .._base.kernel import NeedsDiagonal, reads_gamma
from .._base.persistence import machine
from .._base.probabilities import LogProbabilities
from .._common.outcomes import Outcomes
from .._common.parameters import seed_from
from .._common.rules import integer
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
    PositiveLimit,
    RandomState,
    Report,
    Verbose,
)
from .._widemargin import Controls, bayesian


@machine
class BayesianSVC(LogProbabilities, FunctionClassifier, NeedsDiagonal):
    """A support vector classifier with a posterior distribution, after Polson and Scott, and Wenzel and others.

    The weights have the prior ``N(0, C / 2)``, and each row the pseudo-likelihood
    ``exp(-2 weight * max(0, 1 - y f(x)))``. More than two classes have a function each, against the rest.

    Parameters
    ----------
    C
        Twice the prior variance of a weight, so that the posterior's mode is `SVC` with this C.
    fit_intercept
        Whether each function has an intercept, whose prior is flat.
    inference
        Variational inference over all rows or over random batches, expectation maximisation for the mode, or Gibbs's
        sampler. "auto" is "vi", or "svi" beyond 32 batches.
    n_inducing
        The most training rows that the functions are expanded over. With at least as many as there are rows, the
        kernel is exact. The linear kernel needs none, unless there are more than 1,024 features and more than this.
    batch_size
        The rows in one step of "svi".
    n_draws
        The draws that "gibbs" keeps. A fifth as many again are discarded first.
    tune
        Whether to move C and gamma, by a factor of up to 4,096, to where the evidence bound of up to about 4,096 rows
        is highest.
    tol
        A pass that gains less than this share of its objective is the last.
    max_iter
        The most passes over the rows; -1 sets no limit.
    random_state
        Seeds the batches and the draws. None is a fixed seed.

    Attributes
    ----------
    C_ : float
        C, as tuned.
    gamma_ : float
        The coefficient of a built-in kernel, as resolved and tuned.
    inference_ : str
        The method that was used.
    evidence_bound_ : float
        For "vi" and "svi": the lower bound on the log-evidence, summed over the functions.
    coef_covariance_ : ndarray of shape (n_functions, n_features, n_features)
        The posterior covariance of `coef_`, for the linear kernel without inducing points.
    support_ : ndarray of shape (n_SV,)
        The inducing points.
    n_support_ : ndarray of shape (1,)
        Their number.
    objective_ : ndarray of shape (n_functions,)
        Minus the evidence bound for "vi" and "svi", the objective of `SVC` for "em", and its mean for "gibbs".
    optimality_gap_ : ndarray of shape (n_functions,)
        The last pass's gain, as a share of its objective.
    n_iter_ : ndarray of shape (n_functions,)
        The passes over the rows, or the draws that were kept.

    Examples
    --------
    >>> from widemargin import BayesianSVC
    >>> model = BayesianSVC(kernel="linear").fit([[-2], [-1], [1], [2]], [0, 0, 1, 1])
    >>> model.predict_proba([[0]]).round(2).tolist()
    [[0.5, 0.5]]
    """

    cache_size = None

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        inference: Literal["auto", "vi", "svi", "em", "gibbs"] = "auto",
        n_inducing: Count = 256,
        batch_size: Count = 2048,
        n_draws: Annotated[int, integer(1, 2**31 - 1)] = 1000,
        tune: bool = False,
        tol: float = 1e-4,
        class_weight: ClassWeight = None,
        random_state: RandomState = None,
        verbose: Verbose = False,
        max_iter: PositiveLimit = -1,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        seed = seed_from(self.random_state)
        fit, self._spread, self.inference_ = bayesian.fit(self, seed, samples, outcomes, controls)
        reports = self._keep(*fit)
        self.C_ = 2 * self._spread[0]
        self._forget("evidence_bound_", "gamma_")
        if self.inference_ in ("vi", "svi"):
            self.evidence_bound_ = -float(self.objective_.sum())
        if reads_gamma(self.kernel):
            self.gamma_ = self._gamma
        return reports

    def _attach_model(self, model: Any) -> None:
        super()._attach_model(model)
        self._posterior = bayesian.Posterior(self._core_model(), self._spread)

    def _detach_model(self, state: dict[str, Any]) -> Any:
        del state["_posterior"]
        return super()._detach_model(state)

    @property
    def coef_covariance_(self) -> Floats:
        coefficients = self._fitted("_spread")[1]
        if not self._has_weights():
            raise AttributeError("coef_covariance_ is only available for a linear kernel without inducing points")
        loadings = coefficients.reshape(len(self.coef_), -1, self.n_features_in_)
        covariances: Floats = loadings.transpose(0, 2, 1) @ loadings
        return covariances

    def _moments(self, X: Data, kernel_diagonal: Data) -> tuple[Floats, Floats]:
        """The means and the variances, with a column for each function."""
        both = self._evaluate_with_diagonal(self._fitted("_posterior").moments, X, kernel_diagonal)
        functions = both.shape[1] // 2
        return both[:, :functions], both[:, functions:]

    def _scores(self, X: Data, kernel_diagonal: Data) -> Floats:
        means, variances = self._moments(X, kernel_diagonal)
        return np.ascontiguousarray(means / np.sqrt(1 + variances))

    def predict_latent(self, X: Data, kernel_diagonal: Data = None) -> tuple[Floats, Floats]:
        """Return the posterior mean and variance of each function.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        kernel_diagonal : array-like of shape (n_samples,), default=None
            ``K(x, x)`` for each row. Only a precomputed kernel needs it, and only if its diagonal is not constant.

        Returns
        -------
        mean, variance : ndarray of shape (n_samples,) or (n_samples, n_classes)
            Two classes have one function, which is positive for ``classes_[1]``.
        """
        means, variances = self._moments(X, kernel_diagonal)
        return (means[:, 0], variances[:, 0]) if len(self.classes_) == 2 else (means, variances)

    def decision_function(self, X: Data, kernel_diagonal: Data = None) -> Floats:
        """Return each function's mean, shrunk by its doubt.

        Parameters
        ----------
        X, kernel_diagonal : array-like
            As for `predict_latent`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            ``mean / sqrt(1 + variance)``.
        """
        scores = self._scores(X, kernel_diagonal)
        return scores.ravel() if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Data, kernel_diagonal: Data = None) -> Floats:
        """Return each class's probability: the normal distribution function of `decision_function`.

        Parameters
        ----------
        X, kernel_diagonal : array-like
            As for `predict_latent`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            With more than two classes, a row's are divided by their sum.
        """
        return bayesian.probabilities(self._scores(X, kernel_diagonal))

    def predict(self, X: Data, kernel_diagonal: Data = None) -> Array:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X, kernel_diagonal : array-like
            As for `predict_latent`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        if len(self._fitted("classes_")) == 2:
            return super().predict(X)
        winners: Array = self._scores(X, kernel_diagonal).argmax(axis=1)
        return self.classes_.take(winners)
