"""The Bayesian support vector machine."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np

from ._docstrings import documented
from ._estimator import Report
from ._inputs import Outcomes, check_features, seed_from
from ._kernel import callable_kernel
from ._kernel.classifiers import KernelClassifier
from ._kernel.docstrings import COMMON_ATTRIBUTES, FUNCTION_ENTRIES
from ._kernel.several import FUNCTION_RULES
from ._parameters import BOOL, Rule, integer, one_of
from ._probabilities import LogProbabilities
from ._types import Array, ClassWeight, Data, Floats, Gamma, Kernel, RandomState
from ._widemargin import Controls, bayesian

Inference: TypeAlias = Literal["auto", "vi", "svi", "em", "gibbs"]


@documented(
    FUNCTION_ENTRIES,
    f"classes_ class_weight_ C_ gamma_ inference_ evidence_bound_ coef_covariance_ {COMMON_ATTRIBUTES}",
    C="float\nTwice the prior variance of a weight, so that the posterior's mode is `SVC` with this C.",
    fit_intercept="bool\nWhether each function has an intercept, whose prior is flat.",
    inference="""{"auto", "vi", "svi", "em", "gibbs"}
        Variational inference over all rows or over random batches, expectation maximisation for the mode, or Gibbs's
        sampler. "auto" is "vi", or "svi" beyond 32 batches.""",
    n_inducing="""int
        The most training rows that the functions are expanded over. With at least as many as there are rows, the
        kernel is exact. The linear kernel needs none, unless there are more than 1,024 features and more than this.""",
    batch_size='int\nThe rows in one step of "svi".',
    n_draws='int\nThe draws that "gibbs" keeps. A fifth as many again are discarded first.',
    tune="""bool
        Whether to move C and gamma, by a factor of up to 4,096, to where the evidence bound of up to about 4,096 rows
        is highest.""",
    tol="float\nA pass that gains less than this share of its objective is the last.",
    max_iter="int\nThe most passes over the rows; -1 sets no limit.",
    random_state="int, RandomState or None\nSeeds the batches and the draws. None is a fixed seed.",
    C_="float\nC, as tuned.",
    gamma_="float\nThe coefficient of a built-in kernel, as resolved and tuned.",
    inference_="str\nThe method that was used.",
    evidence_bound_='float\nFor "vi" and "svi": the lower bound on the log-evidence, summed over the functions.',
    coef_covariance_="""ndarray of shape (n_functions, n_features, n_features)
        The posterior covariance of `coef_`, for the linear kernel without inducing points.""",
    support_="ndarray of shape (n_SV,)\nThe inducing points.",
    n_support_="ndarray of shape (1,)\nTheir number.",
    objective_="""ndarray of shape (n_functions,)
        Minus the evidence bound for "vi" and "svi", the objective of `SVC` for "em", and its mean for "gibbs".""",
    optimality_gap_="ndarray of shape (n_functions,)\nThe last pass's gain, as a share of its objective.",
    n_iter_="ndarray of shape (n_functions,)\nThe passes over the rows, or the draws that were kept.",
)
class BayesianSVC(LogProbabilities, KernelClassifier):
    """A support vector classifier with a posterior distribution, after Polson and Scott, and Wenzel and others.

    The weights have the prior ``N(0, C / 2)``, and each row the pseudo-likelihood
    ``exp(-2 weight * max(0, 1 - y f(x)))``. More than two classes have a function each, against the rest.
    """

    _may_hold_weights = True
    _rules: ClassVar[Mapping[str, Rule]] = {
        **FUNCTION_RULES,
        "inference": one_of(*get_args(Inference)),
        "n_draws": integer(1, 2**31 - 1),
        "n_inducing": integer(1),
        "tune": BOOL,
    }

    cache_size = None

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        inference: Inference = "auto",
        n_inducing: int = 256,
        batch_size: int = 2048,
        n_draws: int = 1000,
        tune: bool = False,
        tol: float = 1e-4,
        class_weight: ClassWeight = None,
        random_state: RandomState = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.inference = inference
        self.n_inducing = n_inducing
        self.batch_size = batch_size
        self.n_draws = n_draws
        self.tune = tune
        self.tol = tol
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.max_time = max_time

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        fit, self._spread, self.inference_ = bayesian.fit(
            self, seed_from(self.random_state), samples, outcomes, controls
        )
        reports = self._keep(*fit)
        self.C_ = 2 * self._spread[0]
        self._forget("evidence_bound_", "gamma_")
        if self.inference_ in ("vi", "svi"):
            self.evidence_bound_ = -float(self.objective_.sum())
        if isinstance(self.kernel, str) and self.kernel not in ("linear", "precomputed"):
            self.gamma_ = self._gamma
        return reports

    def _finish_fit(self, X: Data) -> None:
        self._record_diagonal(X)

    def _attach_model(self, model: Any) -> None:
        super()._attach_model(model)
        self._posterior = bayesian.Posterior(super()._detach_model(dict(vars(self))), self._spread)

    def _detach_model(self, state: dict[str, Any]) -> Any:
        del state["_posterior"]
        return super()._detach_model(state)

    @property
    def coef_covariance_(self) -> Floats:
        coefficients = self._fitted("_spread")[1]
        if "_weights" not in vars(self):
            raise AttributeError("coef_covariance_ is only available for a linear kernel without inducing points")
        loadings = coefficients.reshape(len(self.coef_), -1, self.n_features_in_)
        covariances: Floats = loadings.transpose(0, 2, 1) @ loadings
        return covariances

    def _moments(self, X: Data, kernel_diagonal: Data) -> list[Floats]:
        """The means and the variances, with a column for each function."""
        kernel = self._fitted("_fitted_kernel")
        if not callable(kernel):
            X = check_features(self, X, reset=False)
            own = self._precomputed_diagonal(X, kernel_diagonal)
            return np.hsplit(self._posterior.moments(X, self.n_jobs, own), 2)
        own, parts = callable_kernel.diagonal(kernel, callable_kernel.indexable(X)), []
        for block in self._kernel_blocks(X):
            parts.append(self._posterior.moments(block, self.n_jobs, own[: len(block)]))
            own = own[len(block) :]
        return np.hsplit(np.concatenate(parts), 2)

    def _scores(self, X: Data, kernel_diagonal: Data) -> Floats:
        means, variances = self._moments(X, kernel_diagonal)
        return np.ascontiguousarray(means / np.sqrt(1 + variances))

    def predict_latent(self, X: Data, kernel_diagonal: Data = None) -> tuple[Floats, Floats]:
        """Return the posterior mean and variance of each function.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        kernel_diagonal : array-like of shape (n_samples,), default=None
            ``K(x, x)`` for each row. Only a precomputed kernel needs it, and only if its diagonal is not constant.

        Returns
        -------
        mean, variance : ndarray of shape (n_samples,) or (n_samples, n_classes)
        """
        means, variances = self._moments(X, kernel_diagonal)
        return (means[:, 0], variances[:, 0]) if len(self.classes_) == 2 else (means, variances)

    def decision_function(self, X: Data, kernel_diagonal: Data = None) -> Floats:
        """Return ``mean / sqrt(1 + variance)``, for the arguments and results of `predict_latent`."""
        scores = self._scores(X, kernel_diagonal)
        return scores.ravel() if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Data, kernel_diagonal: Data = None) -> Floats:
        """Return each class's probability: the normal distribution function of `decision_function`.

        With more than two classes, a row's are divided by their sum. The arguments are those of `predict_latent`.
        """
        return bayesian.probabilities(self._scores(X, kernel_diagonal))

    def predict(self, X: Data, kernel_diagonal: Data = None) -> Array:
        """Predict the most probable class of each row. The arguments are those of `predict_latent`."""
        if len(self._fitted("classes_")) == 2:
            return super().predict(X)
        winners: Array = self._scores(X, kernel_diagonal).argmax(axis=1)
        return self.classes_.take(winners)
